"""Features for the linear agents, and the settings that choose among them."""

from agents.features.aggregation import Aggregation
from agents.features.bases import Fourier, Polynomials
from agents.features.choice import Features, FeatureSettings, make_features
from agents.features.rbf import GaussianGrid
from agents.features.rows import Matrix
from agents.features.table import Table
from agents.features.tiles import TileCoder
from agents.features.vectors import BinaryVector, FeatureVector, RealVector
from agents.features.weights import check_replacing, constant_weights
from agents.features.wrapping import WrappingTileCoder

__all__ = [
    "Aggregation",
    "BinaryVector",
    "FeatureSettings",
    "FeatureVector",
    "Features",
    "Fourier",
    "GaussianGrid",
    "Matrix",
    "Polynomials",
    "RealVector",
    "Table",
    "TileCoder",
    "WrappingTileCoder",
    "check_replacing",
    "constant_weights",
    "make_features",
]
