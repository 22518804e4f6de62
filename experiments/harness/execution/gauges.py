"""Measures that are taken inside the compiled loop, with no return to Python."""

import math
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from experiments.harness.plan import Measure, Plan
from rlglue import ContractError, compiled
from rlglue.fingerprint import instructions, reach
from rlglue.loop import UNLIMITED
from rlglue.marks import is_marked

OFTEN = 250  # times in a run. Below this, compiling a measure would take longer than it could save.
ROOM = 1024  # for values, where their number cannot be known
EACH_EPISODE, AT_THE_END = -1, -2
_COMPILED_LIBRARIES = {"builtins", "math", "numpy", "statistics", "typing", "abc", "pydantic", "collections"}


def compiled_measures(plan: Plan) -> tuple[str, ...]:
    """The measures that are worth compiling. It depends on one run alone, so the number of runs changes no number."""
    return tuple(name for name, measure in plan.measures.items() if _is_worth_compiling(measure, plan))


def _is_worth_compiling(measure: Measure, plan: Plan) -> bool:
    function = measure.function
    if is_marked(function if isinstance(function, type) else type(function)):
        return True
    if measure.settings or _times_taken(measure, plan) < OFTEN or not isinstance(function, FunctionType):
        return False
    found = reach(function)
    # One that assigns attributes steers the run, and might resize what unchecked code relies on.
    only_reads = all(operation != "STORE_ATTR" for operation, _ in instructions(function.__code__))
    return only_reads and found.libraries <= _COMPILED_LIBRARIES and not found.imports


def _times_taken(measure: Measure, plan: Plan) -> int:
    """Where the length of an episode matters, it is taken to be a hundred steps."""
    if measure.every == "run":
        return 1
    if measure.every == "episode":
        return plan.episodes or (plan.total_steps or 0) // 100
    return (plan.total_steps or 100 * (plan.episodes or 0)) // measure.every


@compiled(checked=False)
class Sensor:
    """Holds a measure's function. A user's gets index checks, and so would all else in the object that holds it."""

    def __init__(self, function: Callable[[Any, Any], Any]) -> None:
        self.function = function

    def read(self, agent: Any, environment: Any) -> Any:
        return self.function(agent, environment)


@compiled(checked=False)
class Gauge:
    """Takes one measure, and lays its values end to end on a page that grows.

    Attributes:
        period: In steps, or else `EACH_EPISODE` or `AT_THE_END`.
        due: The clock's reading at which it is next taken.
        shape: That of one value: its number of dimensions, and then their lengths.
        room_for_numbers: How many plain numbers the page holds. It is 0 until the first is taken.
    """

    def __init__(self, name: str, function: Callable[[Any, Any], Any], measure: Measure, plan: Plan) -> None:
        self.name, self.sensor, self.from_start = name, Sensor(function), measure.from_start
        every = measure.every
        self.period = every if isinstance(every, int) else EACH_EPISODE if every == "episode" else AT_THE_END
        self.due = self.period if self.period > 0 else UNLIMITED
        is_known = plan.total_steps if self.period > 0 else plan.episodes
        self.page = np.empty(1 + (_times_taken(measure, plan) if is_known else ROOM))
        self.shape = np.zeros(33, np.int64)
        self.room_for_numbers = self.count = 0

    def take(self, agent: Any, environment: Any) -> None:
        value = self.sensor.read(agent, environment)
        if isinstance(value, (int, float, np.integer, np.floating, np.bool_)):
            if self.count >= self.room_for_numbers:
                self.make_room_for_numbers()
            self.page[self.count] = value
        elif isinstance(value, (np.ndarray, list, tuple)):
            self.take_array(np.asarray(value, np.float64))
        else:
            raise ContractError(f"The measure {self.name!r} must return a number or an array of numbers, not {value}.")
        self.count += 1

    def take_array(self, array: np.ndarray) -> None:
        for place, length in enumerate((array.ndim, *array.shape)):
            if self.count and self.shape[place] != length:
                self.refuse_shape()
            self.shape[place] = length
        first, last = self.count * array.size, (self.count + 1) * array.size
        self.make_room(last)
        self.page[first:last] = array.ravel()

    def make_room_for_numbers(self) -> None:
        if self.shape[0]:
            self.refuse_shape()
        self.make_room(self.count + 1)
        self.room_for_numbers = len(self.page)

    def make_room(self, size: int) -> None:
        if size > len(self.page):
            self.page = np.concatenate((self.page, np.empty(size)))

    def refuse_shape(self) -> None:
        raise ContractError(f"The measure {self.name!r} must return the same shape every time.")

    def values(self) -> np.ndarray:
        """A row for each time that it was taken."""
        shape = self.count, *self.shape[1 : 1 + self.shape[0]].tolist()
        return self.page[: math.prod(shape)].reshape(shape)

    def go_on_from(self, values: np.ndarray, clock: int) -> None:
        """Hold these rows, taken by the time that the clock read so."""
        self.page, self.room_for_numbers, self.count = values.ravel().copy(), 0, len(values)
        self.shape[: values.ndim] = values.ndim - 1, *values.shape[1:]
        if self.period > 0:
            self.due = clock + self.period - clock % self.period
