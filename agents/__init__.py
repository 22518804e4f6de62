"""The algorithms, one to a file."""

from agents.actor_critic import ActorCritic
from agents.differential_sarsa import DifferentialSarsa
from agents.double_q_learning import DoubleQLearning
from agents.dqn import DQN
from agents.dyna_q import DynaQ
from agents.dyna_q_plus import DynaQPlus
from agents.dynamic_programming import policy_evaluation, policy_iteration, value_iteration
from agents.emphatic_td import EmphaticTD
from agents.epsilon_greedy_bandit import EpsilonGreedyBandit
from agents.expected_sarsa import ExpectedSarsa
from agents.fitted_q_iteration import FittedQIteration
from agents.fixed_policy import FixedPolicy
from agents.gradient_bandit import GradientBandit
from agents.gtd2 import GTD2
from agents.lambda_return import OfflineLambdaReturn
from agents.linear_dyna import LinearDyna
from agents.lstd import LSTD
from agents.monte_carlo_control import MonteCarloControl
from agents.monte_carlo_prediction import MonteCarloPrediction
from agents.n_step_sarsa import NStepSarsa
from agents.neural_expected_sarsa import NeuralExpectedSarsa
from agents.neural_td import NeuralTD
from agents.parametric_q_learning import ParametricQLearning
from agents.ppo import PPO
from agents.prioritised_sweeping import PrioritisedSweeping
from agents.q_learning import QLearning
from agents.random_agent import RandomAgent
from agents.reinforce import Reinforce
from agents.sarsa import Sarsa
from agents.td import TD
from agents.tdc import TDC
from agents.tree_backup import TreeBackup
from agents.ucb import UCB

__all__ = [
    "DQN",
    "GTD2",
    "LSTD",
    "PPO",
    "TD",
    "TDC",
    "UCB",
    "ActorCritic",
    "DifferentialSarsa",
    "DoubleQLearning",
    "DynaQ",
    "DynaQPlus",
    "EmphaticTD",
    "EpsilonGreedyBandit",
    "ExpectedSarsa",
    "FittedQIteration",
    "FixedPolicy",
    "GradientBandit",
    "LinearDyna",
    "MonteCarloControl",
    "MonteCarloPrediction",
    "NStepSarsa",
    "NeuralExpectedSarsa",
    "NeuralTD",
    "OfflineLambdaReturn",
    "ParametricQLearning",
    "PrioritisedSweeping",
    "QLearning",
    "RandomAgent",
    "Reinforce",
    "Sarsa",
    "TreeBackup",
    "policy_evaluation",
    "policy_iteration",
    "value_iteration",
]
