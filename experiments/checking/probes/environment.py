"""Play an environment with fixed actions, and examine what it returns."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from experiments.checking.inspection import generators_of, same, shown
from experiments.checking.report import Fault, Skip
from experiments.harness.seeding import global_generators, run_settings, seeds_of
from rlglue import BaseAgent, ContractError, Spec
from rlglue.actions import real_actions
from rlglue.breaches import check_first_observation, is_number, states_of, wrong_outcome
from rlglue.generators import generator_state, rewind
from rlglue.pairing import ENVIRONMENT_METHODS, callable_side, create, spec_of
from rlglue.protocols import Environment

TOUR, EPISODE = 2000, 400  # steps in all, and at most in one episode
MOST_ACTIONS = 10  # for an environment that has no spec and refuses none


class Player(NamedTuple):
    """An environment, and what is called in its place: itself, or its machine code."""

    instance: Environment
    side: Environment


class Step(NamedTuple):
    """What one call gave. `env_start` gives an observation alone."""

    reward: Any
    observation: Any
    terminal: Any
    is_start: bool = False
    action: Any = None


class _Chooser:
    """Draws actions that the spec allows, and holds each for a while."""

    def __init__(self, spec: Spec | None, num_actions: int, rng: np.random.Generator) -> None:
        self.spec, self.rng, self.count = spec, rng, spec.num_actions if spec else num_actions
        self.real, self.legal = real_actions(spec), spec.legal_table() if spec else None
        self.action: Any = 0 if self.real is None else np.zeros(len(self.real.low))

    def choose(self, state: Any, change: float) -> Any:
        """The action held so far, or with probability `change` a new one."""
        is_new = self.rng.random() < change
        if self.real is not None:
            if is_new:  # a little beyond the range, so that clipping gives its ends too
                low = np.where(np.isfinite(self.real.low), self.real.low, np.minimum(self.real.high, 1) - 2)
                high = np.where(np.isfinite(self.real.high), self.real.high, low + 2)
                self.action = low + (high - low) * self.rng.uniform(-0.1, 1.1, len(low))
            return self.real.admit(self.action)
        if is_new:
            self.action = int(self.rng.integers(self.count))
        if self.legal is not None and is_state(state, self.spec) and not self.legal[int(state), self.action]:
            if not self.legal[int(state)].any():
                raise Fault("dead-end", f"No action is legal in state {state}, and yet the episode went on there")
            self.action = int(self.rng.choice(np.flatnonzero(self.legal[int(state)])))
        return self.action


@dataclass
class EnvironmentSubject:
    """An environment class with its settings. `num_actions` serves where it has no spec."""

    cls: type
    settings: Mapping[str, Any]
    num_actions: int
    seed: int
    compiled: bool

    def begin(self, run: int = 0, *, reuse: Environment | None = None, compiled: bool = False) -> Player:
        seeds = seeds_of(self.seed, run)
        with global_generators(seeds):
            instance = create(self.cls, BaseAgent)[0] if reuse is None else reuse
            try:
                instance.env_init(run_settings(self.settings, seeds.environment))
            except KeyError as error:
                raise Fault("missing-setting", f"env_init looked for {error} and did not find it") from None
        return Player(instance, callable_side(instance, ENVIRONMENT_METHODS, compiled))

    def play(self, player: Player, steps: int, episodes: int = TOUR, held: list[Any] | None = None) -> list[Step]:
        """Copies of what it returns; `held` gets the observations themselves. Actions are held to reach far states."""
        spec, rng = spec_of(player.instance), np.random.default_rng(self.seed)
        chooser = _Chooser(spec, self.num_actions, rng)
        record: list[Step] = []
        age = EPISODE
        for clock in range(steps):
            if age == EPISODE:
                if not episodes:
                    break
                player.instance.truncated, age, episodes = False, 0, episodes - 1
                step = Step(0.0, player.side.env_start(), terminal=False, is_start=True)
            else:
                action = chooser.choose(record[-1].observation, change=(1.0, 0.2, 0.02)[clock // 100 % 3])
                step = _unpacked(player.side.env_step(action), action)
                is_terminal = step.terminal is not False and np.all(step.terminal)
                age = EPISODE if is_terminal or player.instance.truncated else age + 1
            is_plain = type(step.observation) is int  # copying would take longer than the step
            record.append(step if is_plain else step._replace(observation=copy.deepcopy(step.observation)))
            if held is not None:
                held.append(step.observation)
        return record

    def record(self, player: Player) -> list[Any]:
        return [step[:3] for step in self.play(player, 300)]

    @cached_property
    def spec(self) -> Spec | None:
        return spec_of(self.begin().instance)

    @cached_property
    def tour(self) -> list[Step]:
        return self.play(self.begin(), TOUR)

    @cached_property
    def observations(self) -> list[Any]:
        """Those that an agent gets, which the terminal ones are not."""
        return [step.observation for step in self.tour if not step.terminal]


def _unpacked(outcome: Any, action: Any) -> Step:
    if outcome is not None and not isinstance(outcome, tuple | list):
        raise Fault("wrong-return", f"env_step returned {shown(outcome)}, not three values")
    if outcome is None or len(outcome) != 3:
        raise Fault("wrong-return", str(wrong_outcome(None if outcome is None else len(outcome))))
    return Step(*outcome, action=action)  # type: ignore[misc]


def _is_flag(value: Any) -> bool:
    return is_number(value) and value in (0, 1)


def is_state(value: Any, spec: Spec | None) -> bool:
    """Whether it can be the number of a state."""
    if spec and spec.num_states:
        return is_number(value) and 0 <= value < spec.num_states and not value % 1
    return isinstance(value, Integral) and int(value) >= 0


def with_accepted_actions(subject: EnvironmentSubject) -> EnvironmentSubject:
    """The same, with every action up to the first that it refuses. A slip of the pen is no refusal."""
    for count in range(3, MOST_ACTIONS + 1):
        wider = replace(subject, num_actions=count)
        try:
            if not all(is_number(step.reward) and math.isfinite(step.reward) for step in wider.tour):
                return subject
        except (Exception, SystemExit) as error:
            is_slip = isinstance(error, NameError | AttributeError) and not isinstance(error, UnboundLocalError)
            return wider if is_slip or _takes(subject, count) else subject
        subject = wider
    return subject


def _takes(subject: EnvironmentSubject, action: int) -> bool:
    """Whether it takes this action, though not the one before, as a first step."""
    outcomes = []
    for tried in (action - 1, action):
        side = subject.begin().side
        try:
            side.env_start()
            outcomes.append(side.env_step(tried) is not None)
        except Exception, SystemExit:
            outcomes.append(False)
    return outcomes == [False, True]


def returns(subject: EnvironmentSubject) -> None:
    start = subject.begin().side.env_start()
    try:
        check_first_observation(start)
    except ContractError as error:
        raise Fault("wrong-return", str(error)) from None
    steps = [step for step in subject.tour if not step.is_start]
    for step in steps:
        if not is_number(step.reward) or not _is_flag(step.terminal):
            is_shuffled = any(map(_is_flag, step[:3])) and sum(map(is_number, step[:3])) > 1
            is_shuffled &= np.size(step.reward) > 1 or is_number(step.reward)
            what = f"env_step gave {shown(step.reward)} as the reward and {shown(step.terminal)} as terminal"
            raise Fault("wrong-order" if is_shuffled and step.terminal is not None else "wrong-return", what)
    if is_state(start, subject.spec):
        strays = [step for step in steps if not step.terminal and not is_state(step.observation, subject.spec)]
        if (
            subject.spec
            and subject.spec.num_states
            and len({shown(step.observation) for step in steps if not step.terminal}) == 1
        ):
            strays += [step for step in steps if step.reward != step.observation]  # a reward of 0 passes for a state
        is_swapped = all(isinstance(step.reward, Integral) and is_state(step.reward, subject.spec) for step in steps)
        if (
            strays
            and is_swapped
            and len({step.reward for step in steps}) > len({shown(step.observation) for step in steps})
        ):
            raise Fault("wrong-order", f"env_step gave {shown(strays[0][:3])}, with the state first")
    if start is None and any(observation is not None for observation in subject.observations):
        raise Fault("wrong-return", "env_start returned None, although env_step returns observations")


def _shape(observation: Any) -> Any:
    try:
        return np.shape(observation)
    except ValueError:  # a tuple of unlike parts
        return (len(observation),)


def shape(subject: EnvironmentSubject) -> None:
    spec, first = subject.spec, subject.observations[0]
    is_declared = spec is not None and bool(spec.low or spec.num_states)
    wanted = ((len(spec.low),) if spec.low else ()) if spec and is_declared else _shape(first)
    for observation in subject.observations:
        if _shape(observation) != wanted or (observation is None and (is_declared or first is not None)):
            if spec and spec.num_states and not spec.low:
                raise Fault("wrong-shape", f"It gave the observation {shown(observation)}, but {states_of(spec)}")
            source = "its spec declares" if is_declared else f"the first, {shown(first)}, had"
            raise Fault("wrong-shape", f"It gave the observation {shown(observation)}, but {source} shape {wanted}")


def bounds(subject: EnvironmentSubject) -> None:
    spec = subject.spec
    if spec is None or not (spec.low or spec.num_states):
        raise Skip("it declares no bounds in self.spec")
    low, high = np.array(spec.low), np.array(spec.high)
    for observation in subject.observations:
        if spec.num_states:
            if not is_state(observation, spec):
                raise Fault("out-of-bounds", f"It gave {shown(observation)}, not a state 0 to {spec.num_states - 1}")
            continue
        values = np.asarray(observation, float)  # bounds are nominal, so a whole range's width beyond them is allowed
        for entry in np.flatnonzero(~((low - (high - low) <= values) & (values <= high + (high - low)))):
            what = f"Entry {entry} of an observation was {values[entry]:g}"
            raise Fault("out-of-bounds", f"{what}, far outside the declared {low[entry]:g} to {high[entry]:g}")


def rewards(subject: EnvironmentSubject) -> None:
    for call, step in enumerate(subject.tour, 1):
        if not math.isfinite(step.reward):
            raise Fault("reward-not-finite", f"Call {call} gave the reward {step.reward}")


def observation_copies(subject: EnvironmentSubject) -> None:
    held: list[Any] = []
    record = subject.play(subject.begin(), 500, held=held)
    if all(observation is None or np.isscalar(observation) for observation in held):
        raise Skip("its observations are not arrays")
    for step, observation in zip(record, held, strict=True):
        if not same(step.observation, observation):
            what = f"The observation {shown(step.observation)} turned into {shown(observation)} after it was returned"
            raise Fault("reused-observation", what)


def episodes(subject: EnvironmentSubject) -> None:
    """The second episode, with the same random numbers, after a first one of no steps and after longer ones."""
    seconds = []
    for steps in (0, 25, EPISODE):
        player = subject.begin()
        player.side.env_start()
        states = list(map(generator_state, generators_of(player.instance)))
        player = subject.begin()
        subject.play(player, 1 + steps, episodes=1)
        for generator, state in zip(generators_of(player.instance), states, strict=False):
            rewind(generator, state)
        seconds.append(subject.play(player, EPISODE, episodes=1))
    clean, *others = seconds
    for other in others:
        if not same(clean[0], other[0]):
            starts = f"{shown(other[0].observation)} in place of {shown(clean[0].observation)}"
            raise Fault("episode-leak", f"After an earlier episode, the next began at {starts}")
    if not same(clean, others[0]) and min(len(clean), len(others[0])) < EPISODE and _ends_differ(clean, others[0]):
        lengths = f"{len(others[0]) - 1} steps in place of {len(clean) - 1}"
        raise Fault("episode-leak", f"After an earlier episode, the same actions and random numbers took {lengths}")
    if not all(same(clean, other) for other in others):
        raise Skip("episodes start alike and differ later, which is right only if the world is meant to change")


def _ends_differ(first: list[Step], second: list[Step]) -> bool:
    """Whether one episode ended early on the very path that the other went on along."""
    shorter = min(len(first), len(second)) - 1
    return len(first) != len(second) and same(
        [step.observation for step in first[:shorter]], [step.observation for step in second[:shorter]]
    )
