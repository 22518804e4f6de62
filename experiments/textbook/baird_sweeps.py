"""Expected updates on Baird's counterexample. A sweep applies the mean over the seven states at once.

The target policy always leads to the lower state and nothing pays, so the expected TD errors are `DELTAS @ w`.
Each function of sweeps returns the weights at the start and after each one.
"""

import numpy as np

from environments.baird import COUNTEREXAMPLE, FEATURES, LOWER

GAMMA, SWEEPS = 0.99, 1000
X = np.array(FEATURES, float)
DELTAS = GAMMA * X[LOWER] - X
START = np.array(COUNTEREXAMPLE["initial_weights"], float)


def td_sweeps(alpha: float) -> np.ndarray:
    """w ← w + α E[δ x]   (equation 11.9)"""
    history = [w := START]
    for _ in range(SWEEPS):
        w = w + alpha * (DELTAS @ w) @ X / 7
        history.append(w)
    return np.array(history)


def tdc_sweeps(alpha: float, beta: float) -> np.ndarray:
    """w ← w + α E[δ x − γ x′ x·v];  v ← v + β E[(δ − x·v) x]"""
    history, v = [w := START], np.zeros(8)
    for _ in range(SWEEPS):
        deltas = DELTAS @ w
        w = w + alpha * (deltas @ X / 7 - GAMMA * X[LOWER] * np.mean(X @ v))
        v = v + beta * (deltas - X @ v) @ X / 7
        history.append(w)
    return np.array(history)


def emphatic_sweeps(alpha: float, fixed_emphasis: float | None = None) -> np.ndarray:
    """w ← w + α E[M δ x], where M ← γ ρ M + 1.

    Only ρ = 0 leads to an upper state, so there M is 1. The lower one is reached with ρ = 7 from any state.
    """
    history, emphasis = [w := START], np.ones(7)
    for _ in range(SWEEPS):
        emphasis[LOWER] = fixed_emphasis or emphasis[LOWER]
        w = w + alpha * (emphasis * (DELTAS @ w)) @ X / 7
        emphasis[LOWER] = GAMMA * 7 * emphasis.mean() + 1
        history.append(w)
    return np.array(history)


def root_ve(w: np.ndarray) -> np.ndarray:
    """The error of the values, whose truth is 0. The weights lie along the last axis."""
    return np.sqrt(np.mean((w @ X.T) ** 2, axis=-1))


def root_pbe(w: np.ndarray) -> np.ndarray:
    """The projected Bellman error. These features can make any seven values, so projecting changes nothing."""
    return np.sqrt(np.mean((w @ DELTAS.T) ** 2, axis=-1))
