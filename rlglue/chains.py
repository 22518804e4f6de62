"""Markov chains, each given as a sparse matrix `moves` of chances. What a row lacks of 1 is its chance of ending."""

from typing import Any

import numpy as np

LARGEST_FACTORISED = 2000  # states


def solve(matrix: Any, constants: np.ndarray) -> np.ndarray:
    """The x for which x = constants + matrix · x."""
    from scipy import sparse
    from scipy.sparse.linalg import gmres, spsolve

    if not len(constants):
        return constants
    system = sparse.csc_array(sparse.identity(len(constants)) - matrix)
    if len(constants) > LARGEST_FACTORISED:
        # A tangled chain takes minutes to factorise, but it mixes fast, and so an iteration soon ends.
        solution, is_unfinished = gmres(system, constants, rtol=1e-12, restart=50, maxiter=6)
        if not is_unfinished:
            return solution
    return np.atleast_1d(spsolve(system, constants))


def can_end_at_once(moves: Any) -> np.ndarray:
    return moves.sum(axis=1) < 1 - 1e-12


def steps_to(moves: Any, targets: np.ndarray) -> np.ndarray:
    """For each state, the fewest steps in which it can reach one of the targets, or infinity."""
    from scipy.sparse.csgraph import dijkstra

    if not targets.any():
        return np.full(len(targets), np.inf)
    return dijkstra(moves.T, indices=np.flatnonzero(targets), unweighted=True, min_only=True)


def leading_to(moves: Any, targets: np.ndarray) -> np.ndarray:
    """Whether each state can reach one of the targets."""
    return np.isfinite(steps_to(moves, targets))


def traps(moves: Any) -> np.ndarray:
    """A trap is a set of states that the chain circles in for ever. For each state, the number of its trap, or −1."""
    from scipy.sparse.csgraph import connected_components

    _, groups = connected_components(moves, connection="strong")
    sources, targets = moves.nonzero()
    has_exit = can_end_at_once(moves)
    has_exit[sources[groups[sources] != groups[targets]]] = True
    return np.where(np.isin(groups, groups[has_exit]), -1, groups)


def paid_for_ever(moves: Any, rewards: np.ndarray) -> np.ndarray:
    """Whether each state can reach a trap with rewards, so that their plain sum has no limit."""
    return leading_to(moves, (traps(moves) >= 0) & (rewards != 0))


def lap_rewards(moves: Any, rewards: np.ndarray) -> np.ndarray:
    """For the first state of each trap, the expected reward until the chain is back there. For all others, 0."""
    trap = traps(moves)
    inside = np.flatnonzero(trap >= 0)
    is_first = np.zeros(len(inside), bool)
    is_first[np.unique(trap[inside], return_index=True)[1]] = True
    laps = np.zeros(len(rewards))
    laps[inside] = is_first * solve(moves[inside][:, inside] * ~is_first, rewards[inside])
    return laps
