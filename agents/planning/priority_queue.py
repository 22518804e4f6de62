"""The queue of prioritised sweeping: Sutton and Barto, 2nd edition, section 8.4."""

import numpy as np

from rlglue import compiled


@compiled(checked=False)
class PriorityQueue:
    """A binary heap of the items 0 to size − 1, each held at most once. Of equal priorities the lower item is first.

    Attributes:
        count: How many items wait.
        priorities: Each item's, or `threshold` for one that is not waiting.
    """

    def __init__(self, size: int, threshold: float = 0.0) -> None:
        self.threshold = threshold
        self.priorities = np.full(size, threshold, float)
        self.heap: np.ndarray = np.zeros(size, np.uint32)
        self.places = np.zeros(size, np.uint32)
        self.count = 0

    def push(self, item: int, priority: float) -> None:
        """Queue an item whose priority exceeds the threshold. One that already waits keeps the larger priority."""
        if priority > self.priorities[item]:
            if self.priorities[item] == self.threshold:
                self.places[item] = self.count
                self.count += 1
            self.priorities[item] = priority
            place = np.int64(self.places[item])
            while place > 0 and self.precedes(item, self.heap[(place - 1) >> 1]):
                self.put(self.heap[(place - 1) >> 1], place)
                place = (place - 1) >> 1
            self.put(item, place)

    def pop(self) -> int:
        """Remove and return the item of the highest priority."""
        if not self.count:
            raise IndexError("The priority queue is empty.")
        self.count -= 1
        top, last = self.heap[0], self.heap[self.count]
        place, child = 0, 1
        while child < self.count:
            if child + 1 < self.count and self.precedes(self.heap[child + 1], self.heap[child]):
                child += 1
            if self.precedes(last, self.heap[child]):
                break
            self.put(self.heap[child], place)
            place, child = child, 2 * child + 1
        self.put(last, place)
        self.priorities[top] = self.threshold
        return top

    def precedes(self, item: int, other: int) -> bool:
        ours, theirs = self.priorities[item], self.priorities[other]
        return ours > theirs or (ours == theirs and item < other)

    def put(self, item: int, place: np.int64 | int) -> None:
        self.heap[place], self.places[item] = item, place
