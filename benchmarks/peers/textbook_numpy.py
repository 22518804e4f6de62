"""Three of the textbook's experiments as a student would write them: plain loops over runs and steps, with NumPy.

Usage: python -m benchmarks.peers.textbook_numpy FIGURE RUNS
"""

import json
import sys
import time

import numpy as np

rng = np.random.default_rng(0)


def greedy(q: np.ndarray) -> int:
    return int(rng.choice(np.flatnonzero(q == q.max())))


def epsilon_greedy(q: np.ndarray, epsilon: float) -> int:
    return int(rng.integers(len(q)) if rng.random() < epsilon else greedy(q))


def bandit(method: str) -> float:
    """Figure 2.6: a run's mean reward, at the method's best setting."""
    means, counts, total = rng.normal(size=10), np.zeros(10), 0.0
    q = np.full(10, float(method == "optimistic"))
    for t in range(1, 1001):
        if method == "gradient":
            pi = np.exp(q) / np.exp(q).sum()
            arm = rng.choice(10, p=pi)
        elif method == "ucb":
            arm = greedy(q + np.sqrt(np.log(t + 1) / (counts + 1e-9)))
        else:
            arm = epsilon_greedy(q, 1 / 16) if method == "epsilon" else greedy(q)
        reward = rng.normal(means[arm])
        counts[arm] += 1
        total += reward
        if method == "gradient":
            q += 0.25 * (reward - total / t) * ((np.arange(10) == arm) - pi)
        else:
            q[arm] += (0.1 if method == "optimistic" else 1 / counts[arm]) * (reward - q[arm])
    return total / 1000


def cliff(method: str) -> tuple[int, float]:
    """Figure 6.3: a run's steps and mean return in 100 episodes, with α = 0.5."""
    q, steps, total = np.zeros((4, 12, 4)), 0, 0.0
    for _ in range(100):
        state = (3, 0)
        action = epsilon_greedy(q[state], 0.1)
        while state != (3, 11):
            down, right = ((-1, 0), (0, 1), (1, 0), (0, -1))[action]
            reward, reached = -1, (min(max(state[0] + down, 0), 3), min(max(state[1] + right, 0), 11))
            if reached[0] == 3 and 0 < reached[1] < 11:
                reward, reached = -100, (3, 0)
            next_action = epsilon_greedy(q[reached], 0.1)
            if method == "sarsa":
                worth = q[reached][next_action]
            else:
                worth = q[reached].max() if method == "q" else 0.9 * q[reached].max() + 0.1 * q[reached].mean()
            q[state][action] += 0.5 * (reward + worth - q[state][action])
            state, action, steps, total = reached, next_action, steps + 1, total + reward
    return steps, total / 100


def walk(basis: str, episodes: int = 500) -> tuple[int, float]:
    """Figure 9.5: a run's steps and last error, with order 10. The error is unweighted, against a straight line."""
    x, i = np.arange(1, 1001)[:, None] / 1000, np.arange(11)
    features, alpha = (x**i, 1e-4) if basis == "polynomial" else (np.cos(np.pi * i * x), 5e-5)
    w, truth, steps, errors = np.zeros(11), np.linspace(-0.922, 0.922, 1000), 0, []
    for _ in range(episodes):
        state, visited = 499, []
        while 0 <= state < 1000:
            visited.append(state)
            state += int(rng.integers(1, 101) * (1 if rng.random() < 0.5 else -1))
        reward = -1 if state < 0 else 1
        for state in visited:
            w += alpha * (reward - features[state] @ w) * features[state]
        steps += len(visited)
        errors.append(np.sqrt(np.mean((features @ w - truth) ** 2)))
    return steps, errors[-1]


FIGURES = {
    "2.6": lambda: [(1000, bandit(method)) for method in ("epsilon", "gradient", "ucb", "optimistic")],
    "6.3": lambda: [cliff(method) for method in ("sarsa", "q", "expected")],
    "9.5": lambda: [walk(basis) for basis in ("polynomial", "fourier")],
}

if __name__ == "__main__":
    began = time.process_time()
    runs = np.array([FIGURES[sys.argv[1]]() for _ in range(int(sys.argv[2]))])
    rate = runs[..., 0].sum() / (time.process_time() - began)
    print(json.dumps({"steps_per_second": rate, "scores": runs[..., 1].mean(axis=0).tolist()}))
