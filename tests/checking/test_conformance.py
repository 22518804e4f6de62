"""Every built-in class goes through `check`.

Here most run as plain Python, since each one's own tests compare the two modes.
"""

import pytest
from effort import check_seeds

from experiments.checking import check
from experiments.harness.classes import built_ins

BUILT_INS = built_ins("agent") | built_ins("environment")
# Small enough for plain Python, and early enough for a batch method's learning to be seen.
SMALL = {
    "FittedQIteration": {"refit_every": 40, "regressor": "linear", "max_iterations": 3},
    "DQN": {"hidden_units": (4,), "batch_size": 2, "warm_up": 0, "update_period": 2, "n_step": 1, "alpha": 0.05},
    "PPO": {"hidden_units": (), "rollout_steps": 16, "batch_size": 16, "epochs": 1, "alpha": 0.05},
    "LinearDyna": {"planning_steps": 1},
    "NeuralExpectedSarsa": {
        "network_config": {"num_hidden_units": 4},
        "minibatch_sz": 1,
        "num_replay_updates_per_step": 1,
    },
    "ParametricQLearning": {"hidden_units": (4,)},
}
SLOW = {"CarOnHill", "LinearDyna", "LunarLander", "NeuralExpectedSarsa", "ParametricQLearning", "ThrustCar"}
SLOW |= {"DQN", "PPO"}
NOT_LEARNERS = {"FixedPolicy", "RandomAgent"}


def checked(name, settings=None, **options):
    if name in ("GymnasiumEnvironment", "LunarLander"):
        pytest.importorskip("Box2D" if name == "LunarLander" else "gymnasium")
    return check(BUILT_INS[name], SMALL.get(name, {}) | (settings or {}), **{"compiled": False} | options)


@pytest.mark.parametrize("name", BUILT_INS)
def test_no_finding_over_many_seeds(name):
    for seed in check_seeds(name, 1, 3 if name in SLOW else 20):
        report = checked(name, seed=seed)
        assert report
    if name in built_ins("agent") and name not in NOT_LEARNERS:
        assert report.algorithm or {"learning", "step-reward"} <= set(report.probes("passed")), report


@pytest.mark.parametrize("name", ["Sarsa", "QLearning", "ExpectedSarsa"])
@pytest.mark.parametrize("settings", [{}, {"trace": "true_online"}, {"features": "tiles"}], ids=str)
def test_the_linear_agents_are_identified(name, settings):
    report = checked(name, settings, expect=name)
    assert {"update", "policy", "ties"} <= set(report.probes("passed")), report


@pytest.mark.parametrize("name", ["MountainCar", "QLearning"])
def test_compiled(name):
    report = checked(name, compiled=True)
    assert report
    assert "modes" in report.probes("passed")
