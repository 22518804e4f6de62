"""Read folders of format 1, which knew no processor, and left out settings whose defaults have since changed."""

from typing import Any

UNKNOWN_PROCESSOR = "unknown"
Defaults = dict[str, dict[str, Any]]
# These changed after format 2 began, so a folder of that format may have been made with the old value or the new.
EARLY_FORMAT_2_DEFAULTS: Defaults = {"PredictionTargets": {"deviation_offset": 1e-6}}
FORMAT_1_DEFAULTS: Defaults = EARLY_FORMAT_2_DEFAULTS | {
    "DynaQ": {"gamma": 0.95},
    "DynaQPlus": {"gamma": 0.95},
    "ExpectedSarsa": {"epsilon": 0.0, "gamma": 1.0, "initial_weights": [-0.001, 0.0]},
    "FittedQIteration": {"gamma": 0.95},
    "GradientBandit": {"ignore_observations": True},
    "LinearDyna": {"beta": 0.1, "gamma": 0.99, "initial_reward": 0.0},
    "NeuralExpectedSarsa": {"gamma": 0.99, "scale_beyond": None, "tau": 0.001},
    "ParametricQLearning": {"alpha": 0.01, "batch_size": 1, "gamma": 0.95, "optimizer": "sgd", "replay_size": 1},
    "QLearning": {"epsilon": 0.0, "gamma": 1.0, "initial_weights": [-0.001, 0.0]},
    "Sarsa": {"epsilon": 0.0, "gamma": 1.0, "initial_weights": [-0.001, 0.0]},
    "GymnasiumEnvironment": {"max_states": 0},
}


def upgraded(description: dict[str, Any]) -> dict[str, Any]:
    """A stored description with every key of today's."""
    return {"sources": {}, "undescribed": []} | description


def with_old_defaults(description: dict[str, Any]) -> dict[str, Any]:
    """The description with the defaults of that time spelled out, so that today's classes do as they did."""
    completed = dict(description)
    for role in ("environment", "agent"):
        side = description.get(role)
        if side and side["module"].startswith(f"{role}s."):
            tiles = {"iht_size": 4096} if side["settings"].keys() & {"num_tilings", "num_tiles", "hashing"} else {}
            completed[role] = side | {"settings": FORMAT_1_DEFAULTS.get(side["class"], {}) | tiles | side["settings"]}
    return completed


def with_early_defaults(description: dict[str, Any]) -> dict[str, Any]:
    """A description of format 2, as it would be meant if it is from before its environment's defaults changed."""
    side = description["environment"]
    old = EARLY_FORMAT_2_DEFAULTS.get(side["class"], {}) if side["module"].startswith("environments.") else {}
    return description | {"environment": side | {"settings": old | side["settings"]}}
