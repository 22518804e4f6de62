"""What the choice of features means for an agent's weights and traces."""

import numpy as np

from agents.features.bases import Basis, Fourier
from agents.features.choice import Features
from agents.features.rows import Matrix
from rlglue import SettingsError


def constant_weights(features: Features, value: float) -> np.ndarray:
    """The weights that give every state this value, or as nearly as the features allow."""
    if isinstance(features, Basis):
        return np.where(np.arange(features.size) == 0, value, 0.0)
    if isinstance(features, Matrix) and value != 0:
        return np.linalg.lstsq(features.matrix, np.full(len(features.matrix), value), rcond=None)[0]
    return np.full(features.size, value / features.total)


def check_replacing(features: Features) -> None:
    """Refuse replacing traces where z ← max(z, x) would lose a feature."""
    if isinstance(features, Fourier) or (isinstance(features, Matrix) and features.matrix.min() < 0):
        raise SettingsError("Replacing traces need features that are never negative. Set trace='true_online'.")
