"""Untuned one-step Q-learning on the original thrust car, in NumPy, vectorised over the batch.

It is given every advantage: no trigonometry, separable features, and a new game as soon as one ends.
Arguments: the batch size, and the moves that each car makes.
"""

import json
import sys
import time

import numpy as np

G, D2, C, PUSH, DT = 10.0, 1e4, 1e7, 0.3, 0.01
ALPHA, GAMMA, INTERVALS, NITER = 0.3, 0.99, 20, 100


def move(x: np.ndarray, v: np.ndarray, push: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    for _ in range(100):
        x2 = x * x
        flatness = (C + D2) / (C + x2)
        flatness *= flatness
        half = 1 - flatness
        slope = 2 * x * half
        curvature = 2 * half + 8 * x2 * flatness / (C + x2)
        secant2 = 1 + slope * slope
        gain = (push * np.sqrt(secant2) - slope * (G + curvature * v * v)) / secant2 * DT
        x, v = x + (v + 0.5 * gain) * DT, v + gain
    return x, v


def features(x: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places = (x + 150) * (INTERVALS / 150), (v + 20) * (INTERVALS / 40)
    along_x, along_v = (np.exp(-((place[:, None] - np.arange(INTERVALS + 1)) ** 2)) for place in places)
    return along_x, along_v


def learn(batch: int, moves: int) -> np.ndarray:
    """The reward of every move, shape (moves, batch)."""
    rng, cars = np.random.default_rng(0), np.arange(batch)
    weights, rewards = np.zeros((batch, 3, INTERVALS + 1, INTERVALS + 1)), np.empty((moves, batch))

    def values(along_x: np.ndarray, along_v: np.ndarray) -> np.ndarray:
        partial = weights.reshape(batch, -1, INTERVALS + 1) @ along_v[:, :, None]
        return (partial.reshape(batch, 3, -1) @ along_x[:, :, None])[:, :, 0]

    x, v, age = rng.uniform(-130, -70, batch), rng.uniform(-5, 5, batch), np.zeros(batch, int)
    for step in range(moves):
        along_x, along_v = features(x, v)
        q = values(along_x, along_v)
        action = ((q == q.max(axis=1, keepdims=True)) * rng.random(q.shape)).argmax(axis=1)
        x, v = move(x, v, PUSH * (action - 1))
        won = x >= 0
        rewards[step] = np.where(won, 1, -0.1)
        delta = rewards[step] + GAMMA * ~won * values(*features(x, v)).max(axis=1) - q[cars, action]
        weights[cars, action] += (ALPHA * delta[:, None] * along_x)[:, :, None] * along_v[:, None, :]
        age += 1
        over = np.flatnonzero(won | (age == NITER))
        x[over], v[over], age[over] = rng.uniform(-130, -70, len(over)), rng.uniform(-5, 5, len(over)), 0
    return rewards


if __name__ == "__main__":
    began = time.process_time()
    made = learn(*map(int, sys.argv[1:]))
    print(json.dumps({"steps_per_second": made.size / (time.process_time() - began)}))
