"""Lists that grow inside one preallocated array, which is quicker than allocating as they go."""

import numpy as np

from rlglue import SettingsError, compiled

FIRST_ROOM = 2


@compiled(checked=False)
class Lists:
    """`size` lists of indices, each index with `width` numbers beside it. List k fills the slots `slots(k)`.

    A list that outgrows its room moves to the end of the pool, into twice as much. Untouched slots take no memory.
    """

    def __init__(self, size: int, capacity: int, width: int, dtype: type) -> None:
        self.capacity = capacity
        self.used = FIRST_ROOM * size
        self.starts: np.ndarray = np.arange(0, self.used, FIRST_ROOM, dtype=np.int64)
        self.lengths: np.ndarray = np.zeros(size, np.int64)
        self.rooms: np.ndarray = np.full(size, FIRST_ROOM, np.int64)
        self.indices: np.ndarray = np.zeros(self.used + capacity, np.uint32)
        self.data: np.ndarray = np.zeros((self.used + capacity, width), dtype)

    def slots(self, k: int) -> range:
        return range(self.starts[k], self.starts[k] + self.lengths[k])

    def insert(self, k: int, index: int, *, in_order: bool) -> int:
        """Add an index to list k, in rising order or else at its end, and return its slot, whose data are zero."""
        if self.lengths[k] == self.rooms[k]:
            self.grow(k)
        slot = self.starts[k] + self.lengths[k]
        while in_order and slot > self.starts[k] and self.indices[slot - 1] > index:
            self.copy(slot - 1, slot)
            slot -= 1
        self.lengths[k] += 1
        self.indices[slot] = index
        for field in range(self.data.shape[1]):
            self.data[slot, field] = 0
        return slot

    def grow(self, k: int) -> None:
        if self.used + 2 * self.rooms[k] > len(self.indices):
            raise SettingsError(
                f"The sparse model is full at model_size={self.capacity}. Raise model_size, or model_cutoff."
            )
        for offset in range(self.lengths[k]):
            self.copy(self.starts[k] + offset, self.used + offset)
        self.starts[k] = self.used
        self.rooms[k] *= 2
        self.used += self.rooms[k]

    def copy(self, source: int, target: int) -> None:
        self.indices[target] = self.indices[source]
        for field in range(self.data.shape[1]):
            self.data[target, field] = self.data[source, field]
