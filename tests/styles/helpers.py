"""What a notebook imports from the file beside it."""

import numpy as np


def argmax(q_values):
    """The index of the largest value in a list or an array, with ties broken at random."""
    best = float("-inf")
    ties = []
    for i in range(len(q_values)):
        if q_values[i] > best:
            best = q_values[i]
            ties = []
        if q_values[i] == best:
            ties.append(i)
    return np.random.choice(ties)
