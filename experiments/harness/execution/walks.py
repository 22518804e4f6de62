"""Follow a policy, and write down each transition."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from experiments.harness.execution.judging import Rule, check_policy
from experiments.harness.seeding import Seeds, global_generators, global_generators_restored, run_settings
from rlglue import SettingsError, compiled
from rlglue.loop import Loop, mirror_in, runnable, running
from rlglue.pairing import create, spec_of

PAGE = 4096  # transitions made between two returns to Python
MAX_ENTRIES = 2 * 10**7


class Transitions(NamedTuple):
    """One-step transitions in the order they were made, a row each. A cut-off is not terminal."""

    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    next_states: np.ndarray
    terminal: np.ndarray

    def first(self, count: int) -> Transitions:
        return Transitions(*(column[:count] for column in self))


class Limits(NamedTuple):
    transitions: int
    episodes: int
    max_steps: int


@compiled(checked=False)
class Walk(Loop):
    """Plays episodes, and writes each transition on a page. A `width` of 0 keeps no states."""

    takes_notes = True

    def __init__(self, environment: Any, agent: Any, width: int, episodes: int, cap: int) -> None:
        super().__init__(environment, agent)
        self.width, self.episodes_left, self.cap, self.row = width, episodes, cap, 0
        self.latest = np.zeros(width)  # the observation, as a row
        self.states, self.next_states = np.zeros((PAGE, width)), np.zeros((PAGE, width))
        spec = spec_of(environment)
        self.actions = np.zeros((PAGE, len(spec.action_low)) if spec and spec.action_low else PAGE)
        self.times = np.zeros(PAGE, np.int64)
        self.rewards, self.ends = np.zeros(PAGE), np.zeros(PAGE, bool)

    def fill(self, rows: int, stops_at_ends: bool) -> int:
        """Write up to so many rows, and return how many."""
        self.row = 0
        while self.row < rows and self.episodes_left:
            if self.episode(rows - self.row, self.cap, 0.0):
                self.episodes_left -= 1
                if stops_at_ends:
                    break
        return self.row

    def one_step(self) -> tuple[int, bool]:
        return 1, False

    def note_start(self, observation: Any) -> None:
        if self.width:
            self.latest[:] = observation

    def note(self, time: int, action: Any, reward: float, observation: Any, terminal: bool) -> None:
        row = self.row
        self.times[row], self.rewards[row], self.ends[row] = time, reward, terminal
        if self.width:
            self.actions[row], self.states[row] = action, self.latest
            if observation is not None:  # course environments may end with None
                self.latest[:] = observation
            self.next_states[row] = self.latest
        self.row += 1


def follow(
    cls: type,
    policy: Any,
    info: Mapping[str, Any],
    seeds: Seeds,
    limits: Limits,
    compiled: bool,
    *,
    keeps_states: bool = False,
    after_episode: Callable[[], None] | None = None,
) -> dict[str, np.ndarray]:
    """The columns of the transitions made."""
    check_policy(policy)
    with global_generators_restored(), global_generators(seeds):
        environment, agent = create(cls, lambda: policy if hasattr(policy, "agent_start") else Rule(policy))
        environment.env_init(run_settings(info, seeds.environment))
        spec, left, width = spec_of(environment), limits.transitions, 0
        if keeps_states:
            width = len(spec.low) if spec and spec.low else 1 if spec else np.size(environment.env_start())
        walk = Walk(environment, agent, width, limits.episodes, limits.max_steps)
        names = ("states", "actions", "rewards", "next_states", "ends", "times")
        pages = []
        mirror = runnable(walk, "fill", compiled)
        image = mirror_in(walk, mirror)
        with running(walk, "fill", mirror) as fill:
            while rows := fill(min(left, PAGE), after_episode is not None):
                if after_episode:
                    with image.paused() if image else nullcontext():
                        if walk.over:
                            after_episode()
                pages.append([getattr(walk, name)[:rows].copy() for name in names])
                left -= rows
                if limits.transitions - left > MAX_ENTRIES:
                    raise SettingsError(f"The episodes ran past {MAX_ENTRIES:,} transitions. Give max_steps.")
        environment.env_cleanup()
    made = dict(zip((*Transitions._fields, "times"), map(np.concatenate, zip(*pages, strict=True)), strict=True))
    if made["actions"].ndim == 1 and not (made["actions"] % 1).any():  # with no spec, they may have been real numbers
        made["actions"] = made["actions"].astype(np.int64)
    return made
