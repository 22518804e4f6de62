"""The steps that a policy has taken since it last changed, to be gone through in shuffled minibatches."""

import numpy as np

from agents.policies import uniform_index
from agents.replay.buffer import MAX_NUMBERS
from rlglue import SettingsError, compiled


@compiled(checked=False)
class RolloutBatch:
    """Room for `size` steps of a `Rollout`. The first `rows` of them are in use."""

    def __init__(self, size: int, state_dim: int, action_dim: int) -> None:
        self.states, self.actions = np.zeros((size, state_dim), np.float32), np.zeros((size, action_dim))
        self.log_probabilities, self.advantages, self.returns = np.zeros(size), np.zeros(size), np.zeros(size)
        self.rows = size


@compiled(checked=False)
class Rollout:
    """Room for `length` consecutive steps, which may span episodes. The agent writes into row `filled`.

    Attributes:
        actions: A row of real numbers for each step, or of one number that is the action's index.
        log_probabilities, values: ln π(A | S) and v(S), as they were when the step was taken.
        deltas: The TD errors.
        is_last: Whether the step's episode ended with it, by termination or by a cut-off.
    """

    def __init__(self, length: int, state_dim: int, action_dim: int) -> None:
        if length * (state_dim + 2 * action_dim + 13) > MAX_NUMBERS:
            raise SettingsError(f"A rollout cannot hold {length} steps with states of {state_dim}.")
        self.states, self.actions = np.zeros((length, state_dim), np.float32), np.zeros((length, action_dim))
        self.log_probabilities, self.values, self.deltas = np.zeros(length), np.zeros(length), np.zeros(length)
        self.advantages, self.returns = np.zeros(length), np.zeros(length)
        self.is_last = np.zeros(length, np.bool_)
        self.order = np.arange(length)
        self.length, self.filled = length, 0

    def end_episode(self) -> None:
        """No advantage reaches back past this point."""
        if self.filled:
            self.is_last[self.filled - 1] = True

    def shuffle(self, rng: np.random.Generator) -> None:
        """Draw a new order, by Fisher and Yates's method."""
        order = self.order
        for i in range(self.length - 1, 0, -1):
            j = uniform_index(rng, i + 1)
            order[i], order[j] = order[j], order[i]

    def gather(self, start: int, batch: RolloutBatch) -> None:
        """Fill `batch` with the steps from place `start` of the order on, or with as many as are left."""
        batch.rows = min(len(batch.states), self.length - start)
        for row in range(batch.rows):
            step = self.order[start + row]
            for i in range(self.states.shape[1]):
                batch.states[row, i] = self.states[step, i]
            for i in range(self.actions.shape[1]):
                batch.actions[row, i] = self.actions[step, i]
            batch.log_probabilities[row] = self.log_probabilities[step]
            batch.advantages[row], batch.returns[row] = self.advantages[step], self.returns[step]
