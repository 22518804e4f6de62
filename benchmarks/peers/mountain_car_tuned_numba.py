"""The tuned or the best settings of the Mountain Car study, as one hand-written Numba loop.

The argument is tuned or best. Every number is compiled in, and the loop draws no random numbers and breaks no ties: a
ceiling, not a framework. As in ours, sums go four terms at a time, and traces are a list of what is eligible.
"""

import json
import math
import sys
import time

import numba
import numpy as np

RUNS, EPISODES, CUTOFF = 10, 200, 1e-4
TILINGS, X_TILES, V_TILES, ALPHA, INITIAL_VALUE, LAMBDA = {
    "tuned": (256, 6, 6, 1.748, -23.27, 0.0),
    "best": (64, 7, 6, 1.56, -27.66, 0.872),
}[sys.argv[1]]
X_STRIDE = 3 * (V_TILES + 1)  # the weights are one flat array, with a tile's three side by side
TILING_STRIDE = (X_TILES + 1) * X_STRIDE
SIZE = TILINGS * TILING_STRIDE
SHIFT = TILINGS.bit_length() - 1
ONE, TWO = np.uint64(1), np.uint64(2)  # unsigned indices need no test for being negative


@numba.njit(inline="always")
def four(w: np.ndarray, active: np.ndarray, k: int, action: np.uint64) -> float:
    left = w[active[k] + action] + w[active[k + 1] + action]
    return left + (w[active[k + 2] + action] + w[active[k + 3] + action])


@numba.njit(inline="always")
def greedy(w: np.ndarray, x: float, v: float, active: np.ndarray) -> tuple[int, float]:
    qx = np.int32((x + 1.2) * (TILINGS * X_TILES / 1.7))
    qv = np.int32((v + 0.07) * (TILINGS * V_TILES / 0.14))
    for k in range(TILINGS):
        row, column = np.int32(qx + k) >> SHIFT, np.int32(qv + (3 * k & (TILINGS - 1))) >> SHIFT
        active[k] = k * TILING_STRIDE + row * X_STRIDE + column * 3
    q0 = q1 = q2 = 0.0
    for group in range(TILINGS // 4):
        q0 += four(w, active, 4 * group, np.uint64(0))
        q1 += four(w, active, 4 * group, ONE)
        q2 += four(w, active, 4 * group, TWO)
    if q0 >= q1 and q0 >= q2:
        return 0, q0
    return (1, q1) if q1 >= q2 else (2, q2)


@numba.njit(inline="always")
def prune(pairs: np.ndarray, z: np.ndarray, entry_of: np.ndarray, length: int, cutoff: float) -> int:
    """Drop the small traces, and return the list's new length. Its entry 0 is not used."""
    kept = np.uint64(1)
    for entry in range(1, length):
        pair, trace = pairs[entry], z[entry]
        pairs[kept], z[kept], entry_of[pair] = pair, trace, kept if trace > cutoff else np.uint64(0)
        kept += np.uint64(trace > cutoff)
    return int(np.int64(kept))


@numba.njit
def job(weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    lengths = np.zeros((RUNS, EPISODES), np.int64)
    active, following = np.empty(TILINGS, np.uint32), np.empty(TILINGS, np.uint32)
    pairs, z, entry_of = np.zeros(SIZE + 1, np.uint32), np.zeros(SIZE + 1), np.zeros(SIZE, np.uint32)
    length, steps = 1, 0
    for run in range(RUNS):
        w = weights[run].copy()
        for episode in range(EPISODES):
            x, v, done = starts[run, episode], 0.0, False
            length = prune(pairs, z, entry_of, length, math.inf)
            action, _ = greedy(w, x, v, active)
            while not done:
                v = min(max(v + 0.001 * (action - 1) - 0.0025 * math.cos(3 * x), -0.07), 0.07)
                x += v
                if x < -1.2:
                    x, v = -1.2, 0.0
                done = x >= 0.5
                lengths[run, episode] += 1
                next_action, value = (0, 0.0) if done else greedy(w, x, v, following)
                q, taken = 0.0, np.uint64(action)
                for group in range(TILINGS // 4):
                    q += four(w, active, 4 * group, taken)
                change = ALPHA / TILINGS * (-1 + value - q)
                if LAMBDA == 0:
                    for k in range(TILINGS):
                        w[active[k] + taken] += change
                else:
                    for entry in range(length):
                        z[entry] *= LAMBDA
                    steps += 1
                    if steps % 8 == 0:
                        length = prune(pairs, z, entry_of, length, CUTOFF)
                    for k in range(TILINGS):
                        pair = active[k] + taken
                        if not entry_of[pair]:
                            entry_of[pair], pairs[np.uint64(length)] = length, pair
                            length += 1
                        z[entry_of[pair]] = 1.0
                    for entry in range(1, length):
                        w[pairs[entry]] += change * z[entry]
                for k in range(TILINGS):
                    active[k] = following[k]
                action = next_action
    return lengths


rng = np.random.default_rng(0)
weights = rng.uniform(-0.001, 0, (RUNS, SIZE)) + INITIAL_VALUE / TILINGS
starts = rng.uniform(-0.6, -0.4, (RUNS, EPISODES))
job.compile((numba.typeof(weights), numba.typeof(starts)))
times = []
for _ in range(5):
    began = time.process_time()
    totals = job(weights, starts).sum(1)
    times.append(time.process_time() - began)
print(json.dumps({"steps_per_s": totals.sum() / np.median(times), "mean_total_reward": -totals.mean()}))
