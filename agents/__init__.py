"""The algorithms, one to a file. Each is imported on first use."""

lazy from agents.actor_critic import ActorCritic
lazy from agents.differential_sarsa import DifferentialSarsa
lazy from agents.double_q_learning import DoubleQLearning
lazy from agents.dqn import DQN
lazy from agents.dyna_q import DynaQ
lazy from agents.dyna_q_plus import DynaQPlus
lazy from agents.dynamic_programming import policy_evaluation, policy_iteration, value_iteration
lazy from agents.emphatic_td import EmphaticTD
lazy from agents.epsilon_greedy_bandit import EpsilonGreedyBandit
lazy from agents.expected_sarsa import ExpectedSarsa
lazy from agents.fitted_q_iteration import FittedQIteration
lazy from agents.fixed_policy import FixedPolicy
lazy from agents.gradient_bandit import GradientBandit
lazy from agents.gtd2 import GTD2
lazy from agents.lambda_return import OfflineLambdaReturn
lazy from agents.linear_dyna import LinearDyna
lazy from agents.lstd import LSTD
lazy from agents.monte_carlo_control import MonteCarloControl
lazy from agents.monte_carlo_prediction import MonteCarloPrediction
lazy from agents.n_step_sarsa import NStepSarsa
lazy from agents.neural_expected_sarsa import NeuralExpectedSarsa
lazy from agents.neural_td import NeuralTD
lazy from agents.parametric_q_learning import ParametricQLearning
lazy from agents.ppo import PPO
lazy from agents.prioritised_sweeping import PrioritisedSweeping
lazy from agents.q_learning import QLearning
lazy from agents.random_agent import RandomAgent
lazy from agents.reinforce import Reinforce
lazy from agents.sarsa import Sarsa
lazy from agents.td import TD
lazy from agents.tdc import TDC
lazy from agents.tree_backup import TreeBackup
lazy from agents.ucb import UCB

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
