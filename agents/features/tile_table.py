"""Indices for the tiles of a grid too large to store."""

import numpy as np

from rlglue import SettingsError, compiled

_PRIME = 2**31 - 1


@compiled(checked=False)
class TileTable:
    """Gives out 0, 1, 2, ... on first visit, as tiles3's IHT does, in a hash table with linear probing.

    Once it is full, a new tile is an error, or with `hashing` shares the index of another.
    """

    def __init__(self, size: int, grid: int, hashing: bool) -> None:
        self.size = size
        self.grid = grid
        self.hashing = hashing
        self.used = 0
        self.bits = (2 * size).bit_length()  # at most half full, so probes stay short
        self.slots = np.zeros((2**self.bits, 2), np.int64)  # tile + 1, or 0 when empty; its index

    def index_of(self, tile: int) -> int:
        # Multiplicative hashing, in steps that stay within 64 bits so that plain Python agrees.
        folded = ((tile & _PRIME) + (tile >> 31) * 40503) & _PRIME
        mixed = folded * 2654435761 & 0xFFFFFFFF
        slot = mixed >> (32 - self.bits)
        while self.slots[slot, 0]:
            if self.slots[slot, 0] == tile + 1:
                return self.slots[slot, 1]
            slot = (slot + 1) & (len(self.slots) - 1)
        if self.used < self.size:
            self.slots[slot, 0], self.slots[slot, 1] = tile + 1, self.used
            self.used += 1
            return self.used - 1
        if not self.hashing:
            raise SettingsError(
                f"The tile table is full at iht_size={self.size}. Set iht_size={self.grid} to hold every tile, "
                "or hashing=True to let tiles share weights."
            )
        return mixed * self.size >> 32
