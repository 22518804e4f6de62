"""One small multilayer perceptron, and the optimisers that train it."""

from agents.network.optimizers import SGD, Adam
from agents.network.perceptron import Network
from agents.network.scaling import Scaling
from agents.network.training import SemiGradient, TargetNetwork

__all__ = ["SGD", "Adam", "Network", "Scaling", "SemiGradient", "TargetNetwork"]
