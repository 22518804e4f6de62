"""A gradient bandit with Weight Change and Autostep in NumPy, vectorised over runs. It shares no code with ours.

Usage: python -m benchmarks.peers.intrinsic_numpy PROBLEM RUNS STEPS
"""

import json
import sys
import time

import numpy as np

# For each target: noise variance, drift variance, start range. Then the target that jumps, if any.
TABLES = {
    "drifter_distractor": ([1, 0, 0, 1], [0, 0.1, 0, 0], [0, 0, 50, 0], None),
    "jumpy": ([0.1, 0.5, 1, 0.01, 0.01, 0.1, 0, 0], [0, 0, 0, 0.01, 0.1, 0, 0, 0], [0, 0, 0, 0, 0, 0, 50, 50], 5),
}
ALPHA, BASELINE_RATE, KAPPA, TAU, BOUND = 2**-8, 1e-3, 0.1, 1e4, 50.0


def simulate(problem: str, runs: int, steps: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Each run's RMSE and final probabilities. Arrays are [action, run], which NumPy reduces fastest."""
    noise, drift, start = (np.array(column, float) for column in TABLES[problem][:3])
    noise, drift, jumpy = np.sqrt(noise), np.sqrt(drift), TABLES[problem][3]
    rng, count, every = np.random.default_rng(seed), len(noise), np.arange(runs)
    means = start[:, None] * rng.uniform(-1, 1, (count, runs))
    preferences, weights = np.zeros((2, count, runs))
    flat_preferences, flat_weights, flat_means = preferences.ravel(), weights.ravel(), means.ravel()
    alphas, traces, normalisers = np.ones(count * runs), np.zeros(count * runs), np.zeros(count * runs)
    baseline, total, direction, correction = np.zeros(runs), np.zeros(runs), np.ones(runs), 0.0
    drifters = np.flatnonzero(drift)
    for _ in range(steps):
        policy = np.exp(preferences - preferences.max(axis=0))
        policy /= policy.sum(axis=0)
        actions = (policy[:-1].cumsum(axis=0) < rng.random(runs)).sum(axis=0)
        at = actions * runs + every
        error = flat_means[at] + noise[actions] * rng.standard_normal(runs) - flat_weights[at]
        alpha, trace, normaliser = alphas[at], traces[at], normalisers[at]
        gradient = error * trace
        size = np.abs(gradient)
        normaliser = np.maximum(size, normaliser + alpha / TAU * (size - normaliser))
        alpha = np.minimum(alpha * np.exp(KAPPA * gradient / (normaliser + 1e-300)), 1.0)
        change = alpha * error
        flat_weights[at] += change
        alphas[at], traces[at], normalisers[at] = alpha, (1 - alpha) * trace + change, normaliser

        advantage = np.abs(change) - baseline
        preferences -= ALPHA * advantage * policy
        flat_preferences[at] += ALPHA * advantage
        correction += BASELINE_RATE * (1 - correction)
        baseline += BASELINE_RATE / correction * advantage

        gaps = weights - means
        total += np.sqrt((gaps * gaps).sum(axis=0) / count)
        for target in drifters:
            means[target] += drift[target] * rng.standard_normal(runs)
        if jumpy is not None and len(jumping := np.flatnonzero(rng.random(runs) < 0.005)):
            means[jumpy, jumping] += direction[jumping] * rng.normal(10, 1, len(jumping))
            direction[np.abs(means[jumpy]) > BOUND] *= -1
        np.minimum(np.maximum(means, -BOUND, out=means), BOUND, out=means)
    return total / steps, policy.T


if __name__ == "__main__":
    runs, steps = map(int, sys.argv[2:])
    began = time.perf_counter()
    errors, _ = simulate(sys.argv[1], runs, steps)
    print(json.dumps({"steps_per_second": runs * steps / (time.perf_counter() - began), "rmse": errors.mean()}))
