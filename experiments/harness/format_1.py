"""The defaults under which results of format 1 were made, where today's differ."""

from typing import Any

FORMAT_1_DEFAULTS: dict[str, dict[str, Any]] = {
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
}
