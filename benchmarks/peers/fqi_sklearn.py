"""Car on the hill with NumPy and scikit-learn, as a student would write it. Each job prints one JSON line.

simulator      500 random episodes side by side, until there are 60,000 transitions
trees FILE N   one Q iteration with ExtraTreesRegressor(N) on (p, s, u), for the transitions and targets in FILE
network FILE   MLPRegressor 3-64-64-1 with Adam at batch 32, on the same
"""

import json
import sys
import time
import warnings

import numpy as np


def simulator(wanted: int = 60_000, cars: int = 500) -> dict[str, float]:
    rng, made, began = np.random.default_rng(0), 0, time.perf_counter()
    while made < wanted:
        p, s = rng.uniform(-0.1, 0.1, cars), np.zeros(cars)
        while len(p):
            u = rng.choice([-4.0, 4.0], len(p))
            for _ in range(100):
                z = 1 + 5 * p * p
                slope = np.where(p < 0, 2 * p + 1, 1 / (z * np.sqrt(z)))
                bend = np.where(p < 0, 2, -15 * p * slope / z)
                p, s = p + 0.001 * s, s + 0.001 * (u - 9.81 * slope - s * s * slope * bend) / (1 + slope**2)
            made += len(p)
            alive = (abs(p) <= 1) & (abs(s) <= 3)
            p, s = p[alive], s[alive]
    return {"steps_per_s": made / (time.perf_counter() - began)}


def trees(file: str, num_trees: str) -> dict[str, float]:
    from sklearn.ensemble import ExtraTreesRegressor

    data = np.load(file)
    inputs, targets, after = data["inputs"], data["targets"], data["next_states"]
    following = np.concatenate([np.column_stack([after, np.full(len(after), u)]) for u in (-4, 4)])
    times = []
    for seed in range(3):
        began = time.perf_counter()
        ExtraTreesRegressor(int(num_trees), random_state=seed).fit(inputs, targets).predict(following)
        times.append(time.perf_counter() - began)
    return {"iterations_per_s": 1 / float(np.median(times))}


def network(file: str, epochs: int = 3) -> dict[str, float]:
    from sklearn.neural_network import MLPRegressor

    data = np.load(file)
    inputs, targets = (data["inputs"] / [1, 3, 4]).astype(np.float32), data["targets"].astype(np.float32)
    model = MLPRegressor(hidden_layer_sizes=(64, 64), batch_size=32, max_iter=epochs, random_state=0)
    began = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):  # a fixed number of epochs is meant
        model.fit(inputs, targets)
    return {"samples_per_s": len(inputs) * model.n_iter_ / (time.perf_counter() - began)}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
