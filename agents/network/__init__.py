"""One small multilayer perceptron, and the optimisers that train it."""

from agents.network.optimizers import SGD, Adam
from agents.network.perceptron import Network

__all__ = ["SGD", "Adam", "Network"]
