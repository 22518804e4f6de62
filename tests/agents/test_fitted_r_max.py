"""The planner over a least-squares model."""

import numpy as np
import pytest
from effort import exhaustive
from scipy.interpolate import RegularGridInterpolator

from agents.fitted_r_max import FittedRMax
from agents.planning.lattice import Lattice
from agents.planning.motion_model import MotionModel
from environments import MountainCar
from experiments import Experiment
from rlglue import ContractError, Diverged, SettingsError, Spec


def test_the_model_is_the_ridge_regression_of_each_actions_moves():
    rng, model = np.random.default_rng(0), MotionModel(2, 2, num_centres=3, width_scale=2.0, ridge=0.01)
    points, moves = rng.random((2, 20, 2))
    for point, move in zip(points, moves, strict=True):
        model.learn(point, 1, point + move)
    x = np.exp(-np.square(points[:, None] - Lattice(2, 3).points).sum(axis=2))
    np.testing.assert_allclose(model.weights[1], np.linalg.solve(x.T @ x + 0.01 * np.eye(9), x.T @ moves), atol=1e-8)
    assert not model.weights[0].any()


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_the_lattice_interpolates_as_scipy_does(dimensions):
    rng, lattice = np.random.default_rng(0), Lattice(dimensions, 4)
    values, corners, shares = rng.random(lattice.size), np.zeros(2**dimensions, int), np.zeros(2**dimensions)
    reference = RegularGridInterpolator([np.linspace(0, 1, 4)] * dimensions, values.reshape([4] * dimensions))
    for point in rng.uniform(-0.2, 1.2, (20, dimensions)):
        lattice.surround(point, corners, shares)
        assert shares @ values[corners] == pytest.approx(reference(point.clip(0, 1)).item())
        assert lattice.nearest(point) == np.square(lattice.points - point).sum(axis=1).argmin()


def test_a_plan_on_paper():
    """Two steps right pay −1 and then 10, which ends the episode. The last node is never visited."""
    agent, spec = FittedRMax(), Spec(num_actions=1, low=(0,), high=(4,))
    agent.agent_init({"spec": spec, "num_nodes": 5, "gamma": 0.5, "unknown_value": 7.0})
    agent.agent_start(np.array([1.0]))
    agent.agent_step(-1.0, np.array([2.0]))
    agent.agent_end(10.0)
    agent.plan()
    np.testing.assert_allclose(agent.values, [7, -1 + 0.5 * 10, 10, 7, 7], atol=1e-3)
    assert agent.action_values(np.array([1.0])) == pytest.approx([4], abs=1e-3)


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        (Spec(num_actions=2, num_states=3), "needs vector observations"),
        (Spec(num_actions=2, low=(0,) * 8, high=(1,) * 8), "smaller num_nodes"),
    ],
)
def test_a_task_that_does_not_suit_is_refused(spec, reason):
    with pytest.raises(SettingsError, match=reason):
        FittedRMax().agent_init({"spec": spec})


@pytest.mark.parametrize("observation", [[np.nan, 0], [np.inf, 0], [0.5]])
def test_a_faulty_observation_is_refused(observation):
    agent = FittedRMax()
    agent.agent_init({"spec": Spec(num_actions=1, low=(0, 0), high=(1, 1)), "num_nodes": 2})
    agent.agent_start(np.array([0.5, 0.5]))
    with pytest.raises(ContractError, match="2 finite numbers"):
        agent.agent_step(0.0, np.array(observation))


def test_nan_never_becomes_a_node():
    with pytest.raises(Diverged):
        Lattice(1, 4).nearest(np.array([np.nan]))


@exhaustive
def test_it_drives_well_within_a_few_episodes():
    result = Experiment(MountainCar, FittedRMax, runs=3, episodes=15).run(workers=1)
    assert result.steps[:, 5:].mean() < 130
