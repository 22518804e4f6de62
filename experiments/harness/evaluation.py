"""Follow a policy on any environment: collect its transitions, or estimate its discounted return.

A policy is a function from an observation to an action, or an initialised agent.
"""

import copy
import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from experiments.harness.analysis.statistics import Estimate, estimate
from experiments.harness.execution.isolation import SharedState
from experiments.harness.plan import whole_number
from experiments.harness.seeding import Seeds, global_generators, global_generators_restored, run_settings, seeds_of
from rlglue import BaseAgent, ContractError, Diverged, SettingsError, compiled
from rlglue.fingerprint import Reach
from rlglue.loop import UNLIMITED, Loop, mirror_in, runnable, running
from rlglue.marks import is_ours
from rlglue.pairing import create, spec_of
from rlglue.state import Snapshot

PAGE = 4096  # transitions made between two returns to Python
MAX_ENTRIES = 2 * 10**7


class Transitions(NamedTuple):
    """One-step transitions in the order they were made, a row each. A cut-off is not terminal."""

    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    next_states: np.ndarray
    terminal: np.ndarray

    def first(self, count: int) -> "Transitions":
        return Transitions(*(column[:count] for column in self))


class Returns(NamedTuple):
    """`curves[i, n]` is J_n of episode i: the sum of γᵗ r_t over t < n. The first reward is undiscounted."""

    curves: np.ndarray

    @property
    def values(self) -> np.ndarray:
        """Each episode's return at the full horizon."""
        return self.curves[:, -1]

    @property
    def estimate(self) -> Estimate:
        """Their mean, with the error of sampling these episodes. It says nothing about another training run."""
        return estimate(self.values)


def horizon_for(gamma: float, tolerance: float = 0.01, reward_bound: float = 1.0) -> int:
    """The least N at which the neglected tail of a return, at most γᴺ B / (1 − γ), is within the tolerance."""
    if not (0 <= gamma < 1 and 0 < tolerance < math.inf and 0 < reward_bound < math.inf):
        raise SettingsError(
            "The error bound needs 0 ≤ gamma < 1 and a positive tolerance and reward bound, not "
            f"{gamma}, {tolerance} and {reward_bound}. Without a discount, give the horizon itself."
        )
    return max(1, math.ceil(math.log(tolerance * (1 - gamma) / reward_bound, gamma))) if gamma else 1


def expected_return(
    environment: type,
    policy: Any,
    *,
    gamma: float,
    episodes: int = 50,
    starts: Iterable[Any] | None = None,
    horizon: int | None = None,
    env_info: Mapping[str, Any] | None = None,
    seed: int = 0,
    compiled: bool = True,
) -> Returns:
    """The Monte Carlo estimate of a policy's discounted return. The policy is left as it was.

    An agent with `action_values` is judged by its greedy policy. Any other plays as it usually does, and what it learns
    is taken back after each episode.

    Args:
        episodes: How many to play from the environment's own start distribution.
        starts: Play one episode from each of these instead, through the environment's setting `start`.
        horizon: Where episodes are cut off. The default, `horizon_for(gamma)`, suits rewards within ±1.
    """
    if not 0 <= gamma <= 1:
        raise SettingsError(f"gamma must lie between 0 and 1, not {gamma}.")
    horizon = horizon_for(gamma) if horizon is None else whole_number("horizon", horizon, 1)
    info = dict(env_info or {})
    infos = [info] if starts is None else [{**info, "start": start} for start in starts]
    each = whole_number("episodes", episodes, 1) if starts is None else 1
    if not 0 < len(infos) * each * horizon <= MAX_ENTRIES:
        raise SettingsError(
            f"Episodes times horizon must be 1 to {MAX_ENTRIES:,}, not {len(infos) * each * horizon:,}."
        )
    rewards = np.zeros((len(infos), each, horizon + 1))
    with _borrowed(policy, seeds_of(seed, 0).acting) as (judged, forget):
        for run, own in enumerate(infos):
            limits = _Limits(UNLIMITED, each, horizon)
            made = _follow(environment, judged, own, seeds_of(seed, run), limits, compiled, after_episode=forget)
            times = made["times"]
            rewards[run, np.cumsum(times == 0) - 1, times + 1] = made["rewards"] * gamma**times
    return Returns(rewards.reshape(-1, horizon + 1).cumsum(axis=1))


def collect(
    environment: type,
    policy: Any,
    *,
    transitions: int | None = None,
    episodes: int | None = None,
    max_steps: int | None = None,
    env_info: Mapping[str, Any] | None = None,
    seed: int = 0,
    compiled: bool = True,
) -> Transitions:
    """Record a policy's episodes, until there are so many `transitions` or `episodes`, whichever comes first.

    An agent plays as usual, and so goes on learning. States are rows of floats, of length one for a discrete
    environment. `max_steps` cuts each episode off.
    """
    if transitions is None and episodes is None:
        raise SettingsError("Say how much to collect, as transitions or episodes.")
    given = {"transitions": transitions, "episodes": episodes, "max_steps": max_steps}
    limits = _Limits(*(UNLIMITED if limit is None else whole_number(name, limit, 1) for name, limit in given.items()))
    if (transitions or episodes or 0) > MAX_ENTRIES:
        raise SettingsError(f"At most {MAX_ENTRIES:,} transitions can be collected.")
    made = _follow(environment, policy, env_info or {}, seeds_of(seed, 0), limits, compiled, keeps_states=True)
    return Transitions(*(made[name] for name in Transitions._fields))


class _Limits(NamedTuple):
    transitions: int
    episodes: int
    max_steps: int


def _check_policy(policy: Any) -> None:
    if isinstance(policy, type) or not (hasattr(policy, "agent_start") or callable(policy)):
        raise ContractError(f"A policy is a function of the observation or an initialised agent, not {policy!r}.")


@contextmanager
def _borrowed(policy: Any, seed: int) -> Iterator[tuple[Any, Callable[[], None] | None]]:
    """The policy to judge, and if it may learn, a function that makes it forget. Afterwards all is as it was."""
    _check_policy(policy)
    is_agent = hasattr(policy, "agent_start")
    if is_agent and not (is_ours(policy) or hasattr(policy, "action_values")) and Reach(policy).library_objects:
        policy = copy.deepcopy(policy)  # a snapshot cannot see into a library's objects, such as a PyTorch network
    code = getattr(policy, "__func__", policy) if inspect.isroutine(policy) else type(policy)
    before = Snapshot((policy, SharedState([code]).roots))
    try:
        if hasattr(policy, "action_values"):
            yield _greedy(policy, np.random.default_rng(seed)), None
        else:
            yield policy, partial(before.undo, sparing=before.generators) if is_agent else None
    finally:
        before.undo()


def _greedy(agent: Any, rng: np.random.Generator) -> Callable[[Any], int]:
    def choose(observation: Any) -> int:
        q = np.asarray(agent.action_values(observation))
        if np.isnan(q).any():
            raise Diverged("The action values are no longer finite.")
        best = np.flatnonzero(q == q.max())
        return int(best[0] if len(best) == 1 else rng.choice(best))

    return choose


class _Rule(BaseAgent):
    def __init__(self, rule: Callable[[Any], Any]) -> None:
        self.rule = rule

    def agent_start(self, observation: Any) -> Any:
        return self.rule(observation)

    def agent_step(self, reward: float, observation: Any) -> Any:
        return self.rule(observation)


@compiled(checked=False)
class _Walk(Loop):
    """Plays episodes, and writes each transition on a page. A `width` of 0 keeps no states."""

    takes_notes = True

    def __init__(self, environment: Any, agent: Any, width: int, episodes: int, cap: int) -> None:
        super().__init__(environment, agent)
        self.width, self.episodes_left, self.cap, self.row = width, episodes, cap, 0
        self.state, self.states, self.next_states = np.zeros(width), np.zeros((PAGE, width)), np.zeros((PAGE, width))
        self.actions, self.times = np.zeros(PAGE, np.int64), np.zeros(PAGE, np.int64)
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
            self.state[:] = observation

    def note(self, time: int, action: Any, reward: float, observation: Any, terminal: bool) -> None:
        row = self.row
        self.times[row], self.rewards[row], self.ends[row] = time, reward, terminal
        if self.width:
            self.actions[row], self.states[row] = action, self.state
            if observation is not None:  # course environments may end with None
                self.state[:] = observation
            self.next_states[row] = self.state
        self.row += 1


def _follow(
    cls: type,
    policy: Any,
    info: Mapping[str, Any],
    seeds: Seeds,
    limits: _Limits,
    compiled: bool,
    *,
    keeps_states: bool = False,
    after_episode: Callable[[], None] | None = None,
) -> dict[str, np.ndarray]:
    """The columns of the transitions made."""
    _check_policy(policy)
    with global_generators_restored(), global_generators(seeds):
        environment, agent = create(cls, lambda: policy if hasattr(policy, "agent_start") else _Rule(policy))
        environment.env_init(run_settings(info, seeds.environment))
        spec, left, width = spec_of(environment), limits.transitions, 0
        if keeps_states:
            width = len(spec.low) if spec and spec.low else 1 if spec else np.size(environment.env_start())
        walk = _Walk(environment, agent, width, limits.episodes, limits.max_steps)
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
    return dict(zip((*Transitions._fields, "times"), map(np.concatenate, zip(*pages, strict=True)), strict=True))
