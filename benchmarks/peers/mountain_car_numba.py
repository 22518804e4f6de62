"""Mountain car, Expected Sarsa (epsilon 0), 8 tilings of 8x8, as one hand-written Numba loop.

Same tiles, seeds and arithmetic as mountain_car_jax.py. Everything is hard-coded: a ceiling, not a framework.
"""

import json
import math
import time

import numba
import numpy as np

RUNS, EPISODES, TILINGS, SIDE, ALPHA = 50, 200, 8, 10, 0.1 / 8


@numba.njit(inline="always")
def greedy(w: np.ndarray, x: float, v: float, active: np.ndarray) -> tuple[int, float]:
    qx = math.floor(x * (64 / 1.7)) + 46
    qv = math.floor(v * (64 / 0.14)) + 32
    q0 = q1 = q2 = 0.0
    for k in range(TILINGS):
        i = np.uint32((k * SIDE + ((qx + ((k + 2) & 7)) >> 3)) * SIDE + ((qv + ((3 * k) & 7)) >> 3))
        active[k] = i
        q0 += w[i, 0]
        q1 += w[i, 1]
        q2 += w[i, 2]
    if q0 >= q1 and q0 >= q2:
        return 0, q0
    return (1, q1) if q1 >= q2 else (2, q2)


@numba.njit
def job(weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    lengths = np.zeros((RUNS, EPISODES), np.int64)
    active, following = np.empty(TILINGS, np.uint32), np.empty(TILINGS, np.uint32)
    for run in range(RUNS):
        w = weights[run].copy()
        for episode in range(EPISODES):
            x, v, done = starts[run, episode], 0.0, False
            action, _ = greedy(w, x, v, active)
            while not done:
                v = min(max(v + 0.001 * (action - 1) - 0.0025 * math.cos(3 * x), -0.07), 0.07)
                x += v
                if x < -1.2:
                    x, v = -1.2, 0.0
                done = x >= 0.5
                lengths[run, episode] += 1
                next_action, value = (0, 0.0) if done else greedy(w, x, v, following)
                q = 0.0
                for k in range(TILINGS):
                    q += w[active[k], action]
                change = ALPHA * (-1 + value - q)
                for k in range(TILINGS):
                    w[active[k], action] += change
                    active[k] = following[k]
                action = next_action
    return lengths


rng = np.random.default_rng(0)
weights = rng.uniform(-0.001, 0, (RUNS, TILINGS * SIDE * SIDE, 3))
starts = rng.uniform(-0.6, -0.4, (RUNS, EPISODES + 1))
began = time.process_time()
job.compile((numba.typeof(weights), numba.typeof(starts)))
compile_seconds = time.process_time() - began
times = []
for _ in range(15):
    began = time.process_time()
    totals = job(weights, starts).sum(1)
    times.append(time.process_time() - began)
steps, seconds = int(totals.sum()), float(np.median(times))
print(
    json.dumps(
        {
            "peer": "numba",
            "runs": RUNS,
            "steps": steps,
            "seconds": seconds,
            "steps_per_s": steps / seconds,
            "seconds_range": [min(times), max(times)],
            "compile_seconds": compile_seconds,
            "cold_process_seconds": time.process_time() - sum(times[1:]),
            "mean_total_reward": -totals.mean(),
            "standard_error": totals.std(ddof=1) / RUNS**0.5,
        }
    )
)
