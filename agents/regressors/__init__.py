"""Supervised learners for fitted Q iteration. Any other object with `fit` and `predict` serves as well."""

from agents.regressors.choice import Regressor, RegressorSettings, make_regressor
from agents.regressors.linear import LinearRegressor
from agents.regressors.network import NetworkRegressor
from agents.regressors.trees import ExtraTrees

__all__ = ["ExtraTrees", "LinearRegressor", "NetworkRegressor", "Regressor", "RegressorSettings", "make_regressor"]
