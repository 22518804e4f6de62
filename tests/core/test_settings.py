"""What all settings share: truth values are no numbers, and the discount comes from the environment."""

import numpy as np
import pytest

from agents import DynaQ, LinearDyna, NeuralExpectedSarsa, ParametricQLearning, Sarsa
from environments import MountainCar, PredictionTargets
from rlglue import SettingsError, Spec


@pytest.mark.parametrize(
    ("cls", "key", "value"),
    [
        (Sarsa, "alpha", True),
        (Sarsa, "epsilon", np.False_),
        (Sarsa, "seed", True),
        (Sarsa, "num_tiles", (4, True)),
        (Sarsa, "initial_weights", [np.False_, 1]),
        (ParametricQLearning, "error_clip", True),
        (NeuralExpectedSarsa, "optimizer_config", {"step_size": True}),
        (MountainCar, "start", np.array([False, False])),
        (PredictionTargets, "targets", [{"noise_variance": True}]),
    ],
)
def test_a_truth_value_is_no_number(cls, key, value):
    with pytest.raises(SettingsError, match=f"{key}=.* has a truth value where a number belongs"):
        cls.Settings.read(cls(), {key: value})


def test_a_flag_takes_truth_values_and_their_numbers():
    assert all(Sarsa.Settings.read(Sarsa(), {"hashing": value}).hashing for value in (True, np.True_, 1))


@pytest.mark.parametrize("discount", [-0.1, 1.5, float("nan"), True, "0.9"])
def test_a_bad_discount_is_refused(discount):
    with pytest.raises(SettingsError, match="discount must be a number from 0 to 1"):
        Spec(num_actions=2, discount=discount)


@pytest.mark.parametrize(
    ("cls", "discount", "given", "gamma"),
    [
        (Sarsa, 0.5, {}, 0.5),
        (Sarsa, 0, {}, 0),
        (Sarsa, 1, {}, 1),
        (Sarsa, None, {}, 0.99),
        (Sarsa, 0.5, {"gamma": 0.99}, 0.99),
        (DynaQ, 0.5, {}, 0.5),
        (DynaQ, None, {}, 0.95),
        (LinearDyna, 0.5, {}, 0.5),
        (LinearDyna, 1, {}, 0.99),
        (LinearDyna, 1, {"gamma": 1}, 1),
    ],
)
def test_gamma_is_the_users_or_the_environments_or_the_agents_own(cls, discount, given, gamma):
    facts = {"num_actions": 2, "num_states": 3, "discount": discount}
    for spec in (Spec(**facts), facts):
        agent = cls()
        agent.agent_init({"spec": spec, **given})
        assert agent.gamma == gamma
