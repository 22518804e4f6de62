"""One run under way: the recorder is driven in stretches, and Python does its part in between."""

import math
import time
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Self

import numpy as np

from experiments.harness.execution.gauges import Gauge
from experiments.harness.execution.processor import processor_name
from experiments.harness.execution.recorder import PAGE, MeasuringRecorder, Recorder
from experiments.harness.plan import Measure, RunStart
from experiments.harness.record import DIVERGED, EPISODE_COLUMNS, EXHAUSTED, FINISHED, NO_EPISODES, UNDER_WAY, Record
from rlglue import ContractError, Diverged
from rlglue.breaches import raise_breach
from rlglue.loop import FIRST_STRETCH, UNLIMITED, in_stretches, mirror_in, runnable, running
from rlglue.marks import is_trusted

PATIENCE = 10  # seconds
_HOLD_NO_FLOAT = {int, bool, str, type(None), np.int64, np.random.Generator, np.random.RandomState}


class Run:
    """Between stretches it empties the recorder's page, takes measures and watches for NaN.

    Args:
        gauged: The measures that are taken in machine code.
    """

    def __init__(self, start: RunStart, gauged: tuple[str, ...] = ()) -> None:
        plan, self.number, self.seeds, environment, agent, self.is_compiled = start
        self.start, self.plan, self.environment, self.agent = start, plan, environment, agent
        self.gauges: dict[str, Gauge] = {}
        self.meters: dict[str, Callable[[Any, Any], Any]] = {}
        self.measured: dict[str, list[np.ndarray]] = {}  # in Python
        self.periods: list[int] = []
        self.page = PAGE
        for name, measure in plan.measures.items():
            self._prepare(name, measure, measure.for_run(start), is_gauged=name in gauged)
        self.recorder = (
            MeasuringRecorder(environment, agent, plan, tuple(self.gauges.values()))
            if self.gauges
            else Recorder(environment, agent, plan)
        )
        self.last_step = min(plan.total_steps or UNLIMITED, plan.step_budget or UNLIMITED)
        self.episodes_left = plan.episodes or UNLIMITED
        self.clock = self.filled = 0
        self.pages: list[tuple[np.ndarray, ...]] = []
        # The built-in agents raise Diverged themselves. Others are watched, but for NaNs that they start with.
        self.initial_nans = None if is_trusted(type(agent)) else _count_nans(agent, 4)
        self.next_look = time.monotonic() + 0.05
        self.status = UNDER_WAY
        self.seconds = self.began = 0.0
        self.last_ending = math.inf  # the clock starts with the first stretch, which may compile

    def _prepare(self, name: str, measure: Measure, function: Callable[[Any, Any], Any], is_gauged: bool) -> None:
        if is_gauged:
            self.gauges[name] = Gauge(name, function, measure, self.plan)
            return
        self.meters[name], self.measured[name] = function, []
        if isinstance(measure.every, int):
            self.periods.append(measure.every)
        elif measure.every == "episode":
            self.page = 1

    def opened(self, guess: Any = None) -> Self:
        """Compile what can be compiled, unless an earlier run's program fits. Play the run inside `with` this."""
        options: Any = {}
        if self.gauges:
            options = {"more_methods": ("conclude",), "onlookers": [gauge.sensor for gauge in self.gauges.values()]}
        self.mirror = runnable(self.recorder, "advance", self.is_compiled, bool(self.meters), guess=guess, **options)
        self.image = mirror_in(self.recorder, self.mirror)
        self.session = running(self.recorder, "advance", self.mirror)
        return self

    def __enter__(self) -> None:
        try:
            self.advance = self.session.__enter__()
        except Exception as error:
            raise_breach(error, self.environment, self.agent)
            raise

    def __exit__(self, cls: Any, error: BaseException | None, traceback: Any) -> None:
        self.session.__exit__(cls, error, traceback)
        if isinstance(error, Exception):
            raise_breach(error, self.environment, self.agent)

    @property
    def needs_python(self) -> bool:
        return self.mirror is None or not self.mirror.is_self_contained or bool(self.meters)

    def play(self, goes_on: Callable[[], bool]) -> None:
        """Play to the end, or until `goes_on`, which is asked between stretches, says no."""
        self.began = time.thread_time()
        try:
            if self.meters and not self.clock:
                self.measure([name for name in self.meters if self.plan.measures[name].from_start])
            in_stretches(lambda steps: self.stretch(steps) or not goes_on())
            if self.status != UNDER_WAY and self.plan.measures:
                self.measure(self.due("run"))
                if self.gauges:
                    self.mirror.call("conclude")
        except Diverged:
            self.status = DIVERGED

    def stretch(self, steps: int) -> bool:
        """Make up to so many transitions, and say whether the run is over."""
        end, episodes_to_go = min(self.clock + steps, self.last_step), self.episodes_left - self.filled
        is_stuck = False
        while self.clock < end and self.episodes_left and not is_stuck:
            stop = end
            for period in self.periods:
                stop = min(stop, self.clock + period - self.clock % period)
            room = min(self.page, self.episodes_left)
            try:
                self.clock, self.filled, earned = self.advance(stop, self.filled, room)
            except Diverged:
                self.bring_up_to_date()
                self.require_finite(self.recorder.earned)
                self.filled = self.recorder.filled
                self.turn_page()
                raise
            self.require_finite(earned)
            is_stuck = self.clock < stop and self.filled < room
            if self.meters and not is_stuck:
                self.measure(self.due(*(period for period in self.periods if self.clock % period == 0)))
                if self.filled == room:
                    self.measure(self.due("episode"))
            if self.filled == room:
                self.turn_page()
        is_over = is_stuck or self.clock >= self.last_step or not self.episodes_left
        if self.has_new_nans(is_over):
            self.pages = []  # when it happened is unknown, so no episode can be vouched for
            with self.paused():
                self.hold({name: rows[: self.plan.measures[name].from_start] for name, rows in self.taken().items()})
            self.recorder.curve[:], self.filled = np.nan, 0
            raise Diverged
        if not is_over:
            self.watch_for_endless_episode(has_ended_one=self.episodes_left - self.filled < episodes_to_go)
            return False
        self.turn_page()
        self.status = EXHAUSTED if self.episodes_left and self.clock != self.plan.total_steps else FINISHED
        return True

    def bring_up_to_date(self) -> None:
        if self.image:
            self.image.store()

    def paused(self) -> Any:
        """Meanwhile Python sees the objects up to date, and may change them."""
        return self.image.paused() if self.image else nullcontext()

    def has_new_nans(self, is_over: bool) -> bool:
        """Look at the end, and meanwhile as often as takes a twentieth of the time."""
        if self.initial_nans is None or (not is_over and time.monotonic() < self.next_look):
            return False
        began = time.monotonic()
        self.bring_up_to_date()
        count = _count_nans(self.agent, 4)
        self.next_look = began + 20 * (time.monotonic() - began)
        return count > self.initial_nans

    def watch_for_endless_episode(self, has_ended_one: bool) -> None:
        if has_ended_one or self.clock <= FIRST_STRETCH:
            self.last_ending = time.monotonic()
        elif self.plan.episode_budget and time.monotonic() - self.last_ending > PATIENCE:
            self.last_ending = math.inf
            warnings.warn(
                f"An episode has lasted {PATIENCE} seconds, and may never end. Its run is given up at "
                f"{self.plan.episode_budget:,} steps. To cut episodes off sooner, set max_steps.",
                stacklevel=1,
            )

    def require_finite(self, earned: float) -> None:
        if not math.isfinite(earned):
            raise ContractError(f"{type(self.environment).__name__} returned a reward that is not finite.")

    def turn_page(self) -> None:
        if filled := self.filled:
            recorder = self.recorder
            self.pages.append(
                (recorder.lengths[:filled].copy(), recorder.returns[:filled].copy(), recorder.cut_off[:filled].copy())
            )
            self.episodes_left -= filled
            self.filled = 0

    def due(self, *moments: object) -> list[str]:
        return [name for name in self.meters if self.plan.measures[name].every in moments]

    def measure(self, names: list[str]) -> None:
        if names:
            with self.paused():
                for name in names:
                    self.measured[name].append(_numbers(name, self.meters[name](self.agent, self.environment)))

    def taken(self) -> dict[str, np.ndarray]:
        """A row for each time that each measure has been taken, with any from before the start."""
        for name, values in self.measured.items():
            if len({value.shape for value in values}) > 1:
                raise ContractError(f"The measure {name!r} must return the same shape every time.")
        return {
            name: self.gauges[name].values() if name in self.gauges else np.array(self.measured[name])
            for name in self.plan.measures
        }

    def hold(self, taken: dict[str, np.ndarray]) -> None:
        """The inverse of `taken`."""
        self.measured = {name: list(taken[name]) for name in self.measured}
        for name, gauge in self.gauges.items():
            gauge.go_on_from(taken[name], self.clock)

    def record(self) -> Record:
        """What the run has produced so far. The recorder must be up to date."""
        self.turn_page()
        pages = self.pages or [tuple(NO_EPISODES.values())]
        columns = pages[0] if len(pages) == 1 else map(np.concatenate, zip(*pages, strict=True))
        arrays = dict(zip(EPISODE_COLUMNS, columns, strict=True))
        if self.plan.total_steps:
            arrays["cumulative_reward"] = self.recorder.curve
        for name, rows in self.taken().items() if self.plan.measures else ():
            if self.plan.measures[name].from_start and len(rows):
                arrays[f"initial.{name}"], rows = rows[0, ...], rows[1:]
            arrays[f"measure.{name}"] = rows if len(rows) else np.empty(0)
        seconds = self.seconds + time.thread_time() - self.began
        return Record(self.number, self.status, seconds, processor_name(self.is_compiled), arrays)

    def take_up(self, record: Record, progress: dict[str, Any]) -> None:
        """Go on from an earlier `record`, and the recorder's `progress` at that moment."""
        vars(self.recorder).update(progress)
        self.pages = [tuple(record.arrays[name] for name in EPISODE_COLUMNS)]
        self.clock, self.seconds = self.recorder.clock, record.seconds
        self.episodes_left -= record.episodes
        taken = {name: record.arrays[f"measure.{name}"] for name in self.plan.measures}
        for name in taken:
            if (initial := record.arrays.get(f"initial.{name}")) is not None:
                taken[name] = np.array([initial, *taken[name]])
        self.hold(taken)


def _numbers(name: str, value: Any) -> np.ndarray:
    """What a measure returned, as floats. NumPy alone would take None for NaN."""
    try:
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            return array.astype(float)
        if array.dtype.kind == "O":
            return np.vectorize(float, otypes=[float])(array)
    except TypeError, ValueError:
        pass
    raise ContractError(f"The measure {name!r} must return a number or an array of numbers, not {value!r:.80}.")


def _count_nans(value: Any, depth: int) -> int:
    """The NaNs in the arrays and dicts that an agent holds, a few levels deep. Long lists are skipped."""
    items: Any = value if isinstance(value, (list, tuple, dict)) else getattr(value, "__dict__", ())
    if depth < 0 or callable(value) or len(items) > 256:
        return 0
    count = 0
    for item in items.values() if isinstance(items, dict) else items:
        if isinstance(item, np.ndarray):
            count += int(np.count_nonzero(np.isnan(item))) if item.dtype.kind == "f" else 0
        elif isinstance(item, float):
            count += depth < 4 and item != item  # a lone attribute may well be NaN for "none yet"
        elif type(item) not in _HOLD_NO_FLOAT:
            count += _count_nans(item, depth - 1)
    return count
