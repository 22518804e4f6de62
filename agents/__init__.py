"""The algorithms, one to a file."""

from agents.expected_sarsa import ExpectedSarsa
from agents.q_learning import QLearning
from agents.random_agent import RandomAgent
from agents.sarsa import Sarsa

__all__ = [
    "ExpectedSarsa",
    "QLearning",
    "RandomAgent",
    "Sarsa",
]
