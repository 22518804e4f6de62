"""The algorithms, one to a file."""

from agents.dyna_q import DynaQ
from agents.dyna_q_plus import DynaQPlus
from agents.dynamic_programming import policy_evaluation, policy_iteration, value_iteration
from agents.expected_sarsa import ExpectedSarsa
from agents.fitted_q_iteration import FittedQIteration
from agents.fixed_policy import FixedPolicy
from agents.gradient_bandit import GradientBandit
from agents.linear_dyna import LinearDyna
from agents.neural_expected_sarsa import NeuralExpectedSarsa
from agents.parametric_q_learning import ParametricQLearning
from agents.q_learning import QLearning
from agents.random_agent import RandomAgent
from agents.sarsa import Sarsa

__all__ = [
    "DynaQ",
    "DynaQPlus",
    "ExpectedSarsa",
    "FittedQIteration",
    "FixedPolicy",
    "GradientBandit",
    "LinearDyna",
    "NeuralExpectedSarsa",
    "ParametricQLearning",
    "QLearning",
    "RandomAgent",
    "Sarsa",
    "policy_evaluation",
    "policy_iteration",
    "value_iteration",
]
