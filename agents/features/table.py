"""One feature for each discrete state, which makes a linear method tabular."""

from agents.features.vectors import BinaryVector
from rlglue import ContractError, compiled


@compiled(checked=False)
class Table:
    """x_i(s) = 1 if i = s."""

    def __init__(self, num_states: int) -> None:
        self.size = num_states
        self.step_divisor = self.total = 1.0

    def new_vector(self) -> BinaryVector:
        return BinaryVector(1)

    def encode(self, observation: int, x: BinaryVector) -> None:
        x.indices[0] = state_index(observation, self.size)


def state_index(observation: int, num_states: int) -> int:
    """The observation as an index into a table, or an error if it is none."""
    if not 0 <= observation < num_states or observation % 1:
        raise ContractError(f"The observation {observation} is not one of the states 0 to {num_states - 1}.")
    return int(observation)
