"""Features for the linear agents, and the settings that choose among them."""

from agents.features.choice import Features, FeatureSettings, make_features
from agents.features.rbf import GaussianGrid
from agents.features.table import Table
from agents.features.tiles import TileCoder
from agents.features.vectors import BinaryVector, FeatureVector, RealVector

__all__ = [
    "BinaryVector",
    "FeatureSettings",
    "FeatureVector",
    "Features",
    "GaussianGrid",
    "RealVector",
    "Table",
    "TileCoder",
    "make_features",
]
