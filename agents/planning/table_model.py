"""The model of tabular Dyna: Sutton and Barto, 2nd edition, section 8.2."""

import numpy as np

from rlglue import compiled


@compiled(checked=False)
class TableModel:
    """The latest outcome of each state and action. Storing and sampling take constant time.

    Attributes:
        states: The first `num_seen` are the states with an outcome.
        actions: The first `num_known[s]` of row s are the actions with an outcome in state s.
    """

    def __init__(self, num_states: int, num_actions: int) -> None:
        self.rewards = np.zeros((num_states, num_actions))
        self.next_states = np.zeros((num_states, num_actions), np.uint32)
        self.known = np.zeros((num_states, num_actions), bool)
        self.states: np.ndarray = np.zeros(num_states, np.uint32)
        self.actions: np.ndarray = np.zeros((num_states, num_actions), np.uint32)
        self.num_known = np.zeros(num_states, np.uint32)
        self.num_seen = 0

    def store(self, state: int, action: int, reward: float, next_state: int) -> None:
        """Model(S, A) ← R, S′."""
        if not self.known[state, action]:
            if not self.num_known[state]:
                self.states[self.num_seen] = state
                self.num_seen += 1
            self.known[state, action] = True
            self.actions[state, self.num_known[state]] = action
            self.num_known[state] += 1
        self.rewards[state, action], self.next_states[state, action] = reward, next_state

    def sample(self, rng: np.random.Generator) -> tuple[int, int]:
        """A state with an outcome, then one of its actions with an outcome, each uniformly."""
        draw = rng.random() * self.num_seen
        whole = np.uint32(draw)
        state = self.states[whole]
        # The fraction is uniform too, and independent of the whole part, which spares a second draw.
        return state, self.actions[state, np.uint32((draw - whole) * self.num_known[state])]

    def samples(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """`count` rows of (state, action). Drawing all before any is used lets the processor overlap the look-ups."""
        pairs = np.empty((count, 2), np.uint32)
        for row in range(count):
            pairs[row, 0], pairs[row, 1] = self.sample(rng)
        return pairs
