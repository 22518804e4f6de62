"""One run, from its seeds to its record."""

import io
import math
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np

from experiments.harness.execution.recorder import Recorder
from experiments.harness.experiment import Experiment
from experiments.harness.seeding import (
    Seeds,
    agent_settings,
    global_generators,
    global_generators_restored,
    run_settings,
    seeds_of,
)
from rlglue import ContractError, Diverged, SettingsError
from rlglue.breaches import raise_breach
from rlglue.errors import Unforeseen
from rlglue.loop import FIRST_STRETCH, UNLIMITED, in_stretches, mirror_in, runnable, running
from rlglue.marks import is_compiled, is_ours, is_trusted
from rlglue.pairing import create, with_spec

FINISHED, DIVERGED, EXHAUSTED = "finished", "diverged", "exhausted"
PATIENCE = 10  # seconds


@dataclass
class Record:
    """What one run produced. `arrays` holds steps, returns, cut_off, cumulative_reward and the measures."""

    run: int
    status: str
    seconds: float
    arrays: dict[str, np.ndarray]


class Stopped(Exception):
    """The job was interrupted, so this run is dropped unfinished."""


def runs_without_python(experiment: Experiment, compiled: bool) -> bool:
    """Whether runs can go on threads: all is machine code that calls no Python and shares nothing with other runs."""
    if not (compiled and is_compiled(experiment.agent) and is_compiled(experiment.environment)):
        return False
    if _is_built_in(experiment) or experiment.measures:  # a user's classes then take turns, for the measures' sake
        return True
    seeds = seeds_of(experiment.seed, 0)
    with blamed_on(experiment, 0, seeds), global_generators(seeds), redirect_stdout(io.StringIO()):
        trial = _Run(experiment, *initialise(experiment, seeds), compiled, None)
        with running(trial.recorder, "advance", trial.mirror):
            is_alone = trial.is_self_contained
        trial.environment.env_cleanup()
    return is_alone


def _is_built_in(experiment: Experiment) -> bool:
    """Our own classes keep nothing in globals, and draw no global random numbers."""
    return all(is_ours(cls) and is_trusted(cls) for cls in (experiment.agent, experiment.environment))


@contextmanager
def blamed_on(experiment: Experiment, run: int, seeds: Seeds) -> Iterator[None]:
    """Add to any error what is needed to repeat it."""
    try:
        yield
    except SettingsError:
        raise  # no seed is to blame
    except (Exception, SystemExit) as error:
        error.add_note(
            f"In run {run} of seed {experiment.seed} (agent seed {seeds.agent}, environment seed {seeds.environment})."
        )
        raise


def initialise(experiment: Experiment, seeds: Seeds, wrap: Any = dict) -> tuple[Any, Any]:
    """A new environment and agent, ready for a run. Each side's settings pass through `wrap`."""
    environment, agent = create(experiment.environment, experiment.agent)
    try:
        environment.env_init(wrap(run_settings(experiment.env_info, seeds.environment)))
        agent.agent_init(wrap(with_spec(agent_settings(experiment.agent, experiment.agent_info, seeds), environment)))
    except TypeError as error:
        raise_breach(error, environment, agent)
        raise
    return environment, agent


def make_run(experiment: Experiment, run: int, compiled: bool, stop: threading.Event | None = None) -> Record:
    """Make run number `run`."""
    with _finished_run(experiment, run, compiled, stop) as made:
        made.environment.env_cleanup()
        made.agent.agent_cleanup()
        return Record(run, made.status, made.seconds, made.arrays())


def train(experiment: Experiment, run: int, compiled: bool) -> tuple[Any, Any]:
    """Make a run, and return its agent and environment without cleaning them up."""
    with global_generators_restored(), _finished_run(experiment, run, compiled, None) as made:
        if made.status == DIVERGED:
            raise Diverged(f"Run {run} diverged, so it leaves no trained agent.")
        return made.agent, made.environment


@contextmanager
def _finished_run(experiment: Experiment, run: int, compiled: bool, stop: Any) -> Iterator["_Run"]:
    seeds = seeds_of(experiment.seed, run)
    while True:
        with blamed_on(experiment, run, seeds), ExitStack() as seeded:
            if not _is_built_in(experiment):
                seeded.enter_context(global_generators(seeds))
            made = _Run(experiment, *initialise(experiment, seeds), compiled, stop)
            try:
                made.play(let_others_in=seeded.close)
            except Unforeseen:  # the compiler has learned from it, and the seeds give the same run again
                continue
            yield made
            return


class _Run:
    """Drives the recorder in stretches. In between it empties the page, takes measures and watches for NaN."""

    def __init__(self, experiment: Experiment, environment: Any, agent: Any, compiled: bool, stop: Any) -> None:
        self.experiment, self.environment, self.agent, self.stop = experiment, environment, agent, stop
        self.recorder = Recorder(environment, agent, experiment)
        self.mirror = runnable(self.recorder, "advance", compiled, is_watched=bool(experiment.measures))
        self.image = mirror_in(self.recorder, self.mirror)
        self.last_step = min(experiment.total_steps or UNLIMITED, experiment.step_budget or UNLIMITED)
        self.periods = [it.every for it in experiment.measures.values() if isinstance(it.every, int)]
        by_episode = any(it.every == "episode" for it in experiment.measures.values())
        self.page = 1 if by_episode else len(self.recorder.lengths)
        self.episodes_left = experiment.episodes or UNLIMITED
        self.clock = self.filled = 0
        self.pages: tuple[list[np.ndarray], ...] = ([], [], [])
        self.measured: dict[str, list[np.ndarray]] = {name: [] for name in experiment.measures}
        # The built-in agents raise Diverged themselves. Others are watched, but for NaNs that they start with.
        self.initial_nans = None if is_trusted(type(agent)) else _count_nans(agent, 4)
        self.next_look = time.monotonic() + 0.05
        self.status = FINISHED
        self.last_ending = math.inf  # the clock starts with the first stretch, which may compile

    @property
    def is_self_contained(self) -> bool:
        return self.mirror is not None and self.mirror.is_self_contained and not self.experiment.measures

    def play(self, let_others_in: Callable[[], None]) -> None:
        began = time.thread_time()
        try:
            with running(self.recorder, "advance", self.mirror) as self.advance:
                began = time.thread_time()
                if self.stop is not None and self.is_self_contained:
                    self.mirror.take_generators_along()
                    let_others_in()
                in_stretches(self.stretch)
            self.measure("run")
        except Diverged:
            self.status = DIVERGED
        except Exception as error:
            raise_breach(error, self.environment, self.agent)
            raise
        self.seconds = time.thread_time() - began

    def stretch(self, steps: int) -> bool:
        if self.stop is not None and self.stop.is_set():
            raise Stopped
        end, episodes_to_go = min(self.clock + steps, self.last_step), self.episodes_left - self.filled
        while self.clock < end and self.episodes_left:
            stop = min([end] + [self.clock + period - self.clock % period for period in self.periods])
            room = min(self.page, self.episodes_left)
            try:
                self.clock, self.filled = self.advance(stop, self.filled, room)
            except Diverged:
                self.bring_up_to_date()
                self.filled = self.recorder.filled
                self.turn_page()
                raise
            if self.measured:
                self.measure(*(period for period in self.periods if self.clock % period == 0))
                if self.filled == room:
                    self.measure("episode")
            if self.filled == room:
                self.turn_page()
        is_over = self.clock >= self.last_step or not self.episodes_left
        if self.has_new_nans(is_over):
            self.pages = ([], [], [])  # when it happened is unknown, so no episode can be vouched for
            self.measured = {name: [] for name in self.measured}
            self.recorder.curve[:], self.filled = np.nan, 0
            self.turn_page()
            raise Diverged
        if not is_over:
            self.watch_for_endless_episode(has_ended_one=self.episodes_left - self.filled < episodes_to_go)
            return False
        self.turn_page()
        if self.episodes_left and self.clock != self.experiment.total_steps:
            self.status = EXHAUSTED
        return True

    def bring_up_to_date(self) -> None:
        if self.image:
            self.image.store()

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
        elif self.last_step == self.recorder.cap == UNLIMITED and time.monotonic() - self.last_ending > PATIENCE:
            self.last_ending = math.inf
            advice = "A greedy agent can be stuck for ever: let it explore, or cut episodes off with max_steps."
            warnings.warn(f"An episode has lasted {PATIENCE} seconds, and may never end. {advice}", stacklevel=1)

    def turn_page(self) -> None:
        if self.filled or not self.pages[0]:
            columns = (self.recorder.lengths, self.recorder.returns, self.recorder.cut_off)
            for pages, column in zip(self.pages, columns, strict=True):
                pages.append(column[: self.filled].copy())
            if not math.isfinite(self.pages[1][-1].sum()):
                raise ContractError(f"{type(self.environment).__name__} returned a reward that is not finite.")
            self.episodes_left -= self.filled
            self.filled = 0

    def measure(self, *moments: object) -> None:
        due = [(name, measure) for name, measure in self.experiment.measures.items() if measure.every in moments]
        if due:
            with self.image.paused() if self.image else nullcontext():  # a measure may also change the objects
                for name, measure in due:
                    self.measured[name].append(np.array(measure.function(self.agent, self.environment), float))

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = dict(zip(("steps", "returns", "cut_off"), map(np.concatenate, self.pages), strict=True))
        if self.experiment.total_steps:
            arrays["cumulative_reward"] = self.recorder.curve
        for name, values in self.measured.items():
            if len({value.shape for value in values}) > 1:
                raise ContractError(f"The measure {name!r} must return the same shape every time.")
            arrays[f"measure.{name}"] = np.array(values)
        return arrays


def _count_nans(value: Any, depth: int) -> int:
    """The NaNs in the arrays and dicts that an agent holds, a few levels deep. Long lists are skipped."""
    if isinstance(value, np.ndarray):
        return int(np.isnan(value).sum()) if value.dtype.kind == "f" else 0
    if isinstance(value, float):
        return int(depth < 3 and value != value)  # a lone attribute may well be NaN for "none yet"
    items = value if isinstance(value, list | tuple | dict) else getattr(value, "__dict__", ())
    if depth < 0 or callable(value) or len(items) > 256:
        return 0
    return sum(_count_nans(item, depth - 1) for item in (items.values() if isinstance(items, dict) else items))
