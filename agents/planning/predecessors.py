"""The pairs that lead to each state, for planning backward."""

import numpy as np

from rlglue import compiled

NONE = -1


@compiled(checked=False)
class Predecessors:
    """For each state, a linked list of the pairs whose latest outcome it is. A pair is state × num_actions + action.

    Attributes:
        first: Each state's first pair, or `NONE`.
        following, preceding: Each pair's neighbours in its list.
        successors: The state in whose list each pair is.
    """

    def __init__(self, num_states: int, num_pairs: int) -> None:
        self.first = np.full(num_states, NONE, np.int32)
        self.following = np.full(num_pairs, NONE, np.int32)
        self.preceding = np.full(num_pairs, NONE, np.int32)
        self.successors = np.full(num_pairs, NONE, np.int32)

    def link(self, pair: int, state: int) -> None:
        """Note that the pair now leads to this state, and no longer to another."""
        if self.successors[pair] == state:
            return
        if self.successors[pair] != NONE:
            self.unlink(pair)
        head = self.first[state]
        if head != NONE:
            self.preceding[head] = pair
        self.preceding[pair], self.following[pair] = NONE, head
        self.first[state], self.successors[pair] = pair, state

    def unlink(self, pair: int) -> None:
        before, after = self.preceding[pair], self.following[pair]
        if before == NONE:
            self.first[self.successors[pair]] = after
        else:
            self.following[before] = after
        if after != NONE:
            self.preceding[after] = before
