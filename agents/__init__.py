"""The algorithms, one to a file."""

from importlib import import_module
from pathlib import Path
from typing import Any

_HOMES = {
    "DynaQ": "dyna_q",
    "DynaQPlus": "dyna_q_plus",
    "ExpectedSarsa": "expected_sarsa",
    "FittedQIteration": "fitted_q_iteration",
    "FixedPolicy": "fixed_policy",
    "GradientBandit": "gradient_bandit",
    "LinearDyna": "linear_dyna",
    "NeuralExpectedSarsa": "neural_expected_sarsa",
    "ParametricQLearning": "parametric_q_learning",
    "QLearning": "q_learning",
    "RandomAgent": "random_agent",
    "Sarsa": "sarsa",
}
__all__ = [name for name, home in _HOMES.items() if Path(__file__).with_name(f"{home}.py").exists()]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
