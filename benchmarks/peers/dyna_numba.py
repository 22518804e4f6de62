"""Dyna-Q and the maze fused into one hand-written Numba loop: the speed that the general classes are held to.

The arguments are those of `dyna_q`, with the moves as JSON. Compilation is not timed.
"""

import json
import sys
import time

import numba
import numpy as np


@numba.njit(error_model="numpy")
def dyna_q(
    moves: np.ndarray, start: int, goal: int, steps: int, planning_steps: int, rng: np.random.Generator
) -> tuple[int, np.ndarray]:
    """Take `steps` real steps with α = 0.1, ε = 0.1, γ = 0.95 and initial values 1. Return the goals reached and Q."""
    cells = len(moves)
    q = np.ones((cells, 4))
    q[goal] = 0.0
    rewards, successors = np.zeros((cells, 4)), np.zeros((cells, 4), np.uint32)
    known, tried = np.zeros((cells, 4), np.bool_), np.zeros((cells, 4), np.uint32)
    seen, num_tried = np.zeros(cells, np.uint32), np.zeros(cells, np.uint32)
    num_seen = goals = 0
    state = start
    for _ in range(steps):
        if rng.random() < 0.1:
            action = int(rng.random() * 4)
        else:
            action, ties = 0, 1
            for other in range(1, 4):
                if q[state, other] > q[state, action]:
                    action, ties = other, 1
                elif q[state, other] == q[state, action]:
                    ties += 1
                    if rng.random() * ties < 1:
                        action = other
        following = moves[state, action]
        reward = 1.0 if following == goal else 0.0
        best = max(q[following, 0], q[following, 1], q[following, 2], q[following, 3])
        q[state, action] += 0.1 * (reward + 0.95 * best - q[state, action])
        if not known[state, action]:
            if num_tried[state] == 0:
                seen[num_seen] = state
                num_seen += 1
            known[state, action] = True
            tried[state, num_tried[state]] = action
            num_tried[state] += 1
        rewards[state, action], successors[state, action] = reward, following
        for _ in range(planning_steps):
            draw = rng.random() * num_seen
            s = seen[int(draw)]
            a = tried[s, int((draw - int(draw)) * num_tried[s])]
            after = successors[s, a]
            best = max(q[after, 0], q[after, 1], q[after, 2], q[after, 3])
            q[s, a] += 0.1 * (rewards[s, a] + 0.95 * best - q[s, a])
        goals += following == goal
        state = start if following == goal else following
    return goals, q


if __name__ == "__main__":
    task = np.array(json.loads(sys.argv[1])), *map(int, sys.argv[2:])
    times = []
    for _ in range(4):
        began = time.process_time()
        goals, _ = dyna_q(*task, np.random.default_rng(0))
        times.append(time.process_time() - began)
    print(json.dumps({"seconds": np.median(times[1:]), "goals": goals}))
