"""A model that counts outcomes, for planning backward: Sutton and Barto, 2nd edition, section 8.4."""

import numpy as np

from rlglue import compiled

NONE = -1
PAIR, NEXT_STATE, COUNT, NEXT_OUT, NEXT_IN = range(5)  # the columns of `edges`


@compiled(checked=False)
class CountModel:
    """How often each pair has led to each state. A pair is state × num_actions + action.

    It also keeps each pair's sum of the values that followed it up to date, so an expectation takes constant time.

    Attributes:
        edges: A row for each pair and next state seen. NEXT_OUT links those of one pair, from `first_out`, and NEXT_IN
            those into one state, from `first_in`.
        values: V(s), as last given to `revalue`.
    """

    def __init__(self, values: np.ndarray, num_pairs: int) -> None:
        self.values = values
        self.tries = np.zeros(num_pairs, np.int64)
        self.reward_sums, self.value_sums = np.zeros(num_pairs), np.zeros(num_pairs)
        self.first_out, self.first_in = np.full(num_pairs, NONE), np.full(len(values), NONE)
        self.edges, self.num_edges = np.zeros((64, 5), np.int64), 0

    def store(self, pair: int, reward: float, next_state: int) -> None:
        """Count a real transition."""
        edge = self.first_out[pair]
        while edge != NONE and self.edges[edge, NEXT_STATE] != next_state:
            edge = self.edges[edge, NEXT_OUT]
        if edge == NONE:
            edge = self.add_edge(pair, next_state)
        self.edges[edge, COUNT] += 1
        self.tries[pair] += 1
        self.reward_sums[pair] += reward
        self.value_sums[pair] += self.values[next_state]

    def forget(self, pair: int) -> None:
        """Count the pair as never tried."""
        self.tries[pair], self.reward_sums[pair], self.value_sums[pair] = 0, 0.0, 0.0
        edge = self.first_out[pair]
        while edge != NONE:
            self.edges[edge, COUNT] = 0
            edge = self.edges[edge, NEXT_OUT]

    def add_edge(self, pair: int, next_state: int) -> int:
        edge = self.num_edges
        if edge == len(self.edges):
            self.edges = np.concatenate((self.edges, np.zeros_like(self.edges)))
        self.edges[edge, PAIR], self.edges[edge, NEXT_STATE] = pair, next_state
        self.edges[edge, NEXT_OUT], self.edges[edge, NEXT_IN] = self.first_out[pair], self.first_in[next_state]
        self.first_out[pair] = self.first_in[next_state] = edge
        self.num_edges += 1
        return edge

    def expected_return(self, pair: int, gamma: float) -> float:
        """Σ_{s′, r} p̂(s′, r | s, a) [r + γ V(s′)], for a pair that has been tried."""
        return (self.reward_sums[pair] + gamma * self.value_sums[pair]) / self.tries[pair]

    def revalue(self, state: int, value: float) -> list[int]:
        """Set V(state), and return the pairs that are known to lead there."""
        change, self.values[state] = value - self.values[state], value
        pairs, edge = [], self.first_in[state]
        while edge != NONE:
            if self.edges[edge, COUNT]:
                pairs.append(int(self.edges[edge, PAIR]))
                self.value_sums[pairs[-1]] += self.edges[edge, COUNT] * change
            edge = self.edges[edge, NEXT_IN]
        return pairs
