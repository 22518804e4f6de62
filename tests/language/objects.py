"""Classes, attributes and globals. A case that writes shared state sets it before reading it."""

import math
from collections import namedtuple
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

GAMMA = 0.9
REWARDS = np.array([0.0, -1.0, 10.0])
SCRATCH = np.zeros(2)
LATEST = 0

Cell = namedtuple("Cell", "row column")


class Transition(NamedTuple):
    state: int
    reward: float
    terminal: bool = False


class Phase(Enum):
    EXPLORE = "explore"
    EXPLOIT = "exploit"


class Action(IntEnum):
    LEFT = 0
    STAY = 1
    RIGHT = 2


@dataclass(frozen=True, order=True)
class State:
    x: int
    y: int = 0


@dataclass
class Node:
    value: float = 0
    parent: Node | None = None
    rewards: list = field(default_factory=list)

    def __post_init__(self):
        self.depth = 0 if self.parent is None else self.parent.depth + 1


class Buffer:
    def __init__(self):
        self.items = []

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        return self.items[index]

    def __setitem__(self, index, item):
        self.items[index] = item


class Vector:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, scale):
        return Vector(scale * self.x, scale * self.y)

    def __eq__(self, other):
        return (self.x, self.y) == (other.x, other.y)


class Constant:
    floor = 0.1

    def __init__(self, rate):
        self.rate = rate

    def __call__(self, t):
        return max(self.floor, self.at(t))

    def at(self, t):
        return self.rate

    @classmethod
    def halved(cls, rate):
        return cls(rate / 2)


class Decaying(Constant):
    floor = 0.25

    def __init__(self, rate):
        super().__init__(2 * rate)
        self.calls = 0

    def at(self, t):
        self.calls += 1
        return super().at(t) / t


def relu(x):
    return max(x, 0)


class Cases:
    _limit = 3

    def __init__(self):
        self._epsilon = 0.5
        self.phase = Phase.EXPLORE
        self.root = self.node = Node()
        self.buffer = Buffer()
        self.schedules = [Constant(1), Decaying(0.5)]
        self.schedule = self.schedules[1]
        self.activation = relu
        self.rate_at = self.schedule.at
        self.functions = {"tanh": np.tanh, "sqrt": math.sqrt, "double": lambda x: 2 * x, "cap": partial(min, 2.5)}
        self.table = {}
        self.pending = None

    @property
    def _exploration(self):
        return self._epsilon / 2

    @_exploration.setter
    def _exploration(self, value):
        if value > 1:
            raise ValueError("not a probability")
        self._epsilon = 2 * value

    @staticmethod
    def _discount(steps):
        return GAMMA**steps

    @classmethod
    def _capped(cls, k):
        return min(k, cls._limit)

    def properties(self, k):
        self._exploration += k / 10
        return self._exploration

    def static_and_class_methods(self, k):
        return self._discount(k), Cases._discount(-k), self._capped(k), Constant.halved(k).rate, Decaying.halved(k).rate

    def instance_shadows_class_attribute(self, k):
        if k > 2:
            self._limit += k
        return self._limit, Cases._limit, self._capped(k)

    def overriding_and_super(self, k):
        return [schedule(k) for schedule in self.schedules], self.schedule.calls, Constant.at(self.schedule, k)

    def attribute_changes_class(self, k):
        self.schedule = Decaying(k) if k % 2 else Constant(k)
        return self.schedule(2), self.schedule.calls

    def dataclass_defaults(self, k):
        a, b = Node(k), Node(value=2.0)
        equal = a == b
        a.rewards.append(k)
        return equal, a == b, a is b, a, b.rewards

    def frozen_dataclasses(self, k):
        state = State(k % 2, y=k // 4)
        self.table[state] = self.table.get(state, 0) + 1
        if k == 3:
            state.x = 0
        return replace(state, y=k), state < State(1), len(self.table)

    def linked_objects(self, k):
        node = self.node = Node(k, self.node)
        while node is not None:
            node.value += GAMMA**node.depth
            node = node.parent
        return self.root.value, self.node.parent.parent.depth

    def copies_of_objects(self, k):
        shallow, deep = copy(self.root), deepcopy(self.root)
        shallow.value = k
        shallow.rewards.append(k)
        return shallow, deep

    def namedtuples(self, k):
        cell = Cell(k, column=k / 2)
        row, column = cell
        return cell, cell.row, cell[-1], row + column, cell == (2, 1), cell._replace(row=0), cell[k % 3]

    def batches_of_namedtuples(self, k):
        self.buffer.items.append(Transition(k, -1.0) if k < 5 else Transition(k, 1, terminal=True))
        batch = Transition(*zip(*self.buffer.items, strict=True))
        return batch.state, np.array(batch.reward), any(batch.terminal)

    def enums(self, k):
        if k == 3:
            self.phase = Phase.EXPLOIT
        return self.phase, self.phase is Phase.EXPLORE, self.phase == "explore", self.phase.value, self.phase.name

    def int_enums(self, k):
        action = Action(k - 1)
        return action, action - 1, action == 2, bool(action), REWARDS[action], [a for a in Action if a < k], len(Action)

    def container_protocol(self, k):
        empty = not self.buffer
        self.buffer.items.append(k)
        self.buffer[0] += 0.5
        return empty, len(self.buffer), list(self.buffer), 2 in self.buffer, self.buffer[2 * k - 1]

    def operators(self, k):
        v = before = Vector(k, 1)
        v += 0.5 * Vector(2, k)
        return v.x, v.y, before.x, v == Vector(3, 2), v != before

    def attribute_first_set_in_a_step(self, k):
        if k == 2:
            self.late = (0.0, k, False)
        return self.late

    def hasattr_and_getattr(self, k):
        if k % 3 == 2:
            del self.count
        elif k < 4:
            self.count = getattr(self, "count", 0) + k
        return hasattr(self, "count"), hasattr(self.schedules[k % 2], "calls"), getattr(State(k), "xy"[k % 2])

    def placeholder_comes_and_goes(self, k):
        before = self.pending
        self.pending = None if k % 3 == 2 else np.array([k, 1.0])
        return before is None, before.sum() if k % 2 else before[0]

    def isinstance_of_numbers(self, k):
        x = (1, True, 1.0, np.float64(1), np.int64(1), np.True_)[k]
        return isinstance(x, int), isinstance(x, float), isinstance(x, (bool, np.integer)), type(x) is float

    def isinstance_of_objects(self, k):
        x = (None, Cell(k, k), [k], REWARDS, self.schedule, Action.LEFT)[k]
        return isinstance(x, tuple | list), isinstance(x, np.ndarray), isinstance(x, Constant), callable(x)

    def match_classes(self, k):
        match State(k % 3, k) if k % 2 else Cell(k, 0):
            case State(x=0, y=y):
                return y
            case Cell(row, 0) if row:
                return row / 2

    def globals_are_read(self, k):
        return GAMMA * k, np.pi * k, math.tau / (k + 1), np.iinfo(np.int8).max - k, REWARDS[k]

    def globals_are_written(self, k):
        global LATEST
        LATEST = k / 2
        SCRATCH[:] = k, LATEST
        return LATEST, SCRATCH.sum()

    def functions_in_attributes(self, k):
        result = self.activation(k - 2.5)
        self.activation = abs if k % 2 else relu
        return result, self.functions["cap"](k), [f(k) for f in self.functions.values()]

    def bound_methods_in_attributes(self, k):
        result = self.rate_at(k + 1)
        self.rate_at = self.schedules[k % 2].at
        add = self.buffer.items.append
        add(result)
        return result, self.schedule.calls
