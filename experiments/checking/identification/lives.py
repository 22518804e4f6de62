"""Give an agent settings at which no mistake cancels out, and lead it through scripted transitions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from experiments.checking.inspection import error_text, leaf_at, leaves, shown
from experiments.checking.probes.subject import AgentSubject, Player
from experiments.checking.report import Skip
from experiments.checking.settings import KNOBS, Asked, declared, flattened
from experiments.harness.plan import merged
from rlglue.fingerprint import reach

# Each quantity's value here, and the names of its setting.
GENERIC: dict[str, tuple[Any, tuple[str, ...]]] = {
    "step_size": (0.3, KNOBS["step_size"]),
    "discount": (0.8, KNOBS["discount"]),
    "epsilon": (0.45, KNOBS["epsilon"]),
    "trace_decay": (0.0, KNOBS["trace_decay"]),
    "planning": (0, KNOBS["planning"]),
    "kappa": (0.07, ("kappa",)),
    "tau": (0.6, ("tau", "temperature")),
    "actor": (0.2, ("actor_step_size", "actor_alpha", "actor_lr", "alpha_theta", "alpha_actor")),
    "critic": (0.35, ("critic_step_size", "critic_alpha", "critic_lr", "alpha_w", "alpha_critic")),
    "average": (0.15, ("avg_reward_step_size", "average_reward_step_size", "alpha_r")),
}
# Words in the names of settings that have no bearing on the update.
_HARMLESS = ("seed", "num_", "n_actions", "n_states", "size", "initial", "spec", "policy", "low", "high", "tiles")
Values = list[np.ndarray]


class Event(NamedTuple):
    """One call. The agent had taken `action` in `state`, was shown `following`, and answered with `choice`."""

    method: str
    state: int
    action: int
    reward: float
    following: int
    choice: int
    before: Values
    after: Values

    @property
    def is_transition(self) -> bool:
        return self.method in ("agent_step", "agent_end")

    def is_greedy(self, values: Values) -> bool:
        q = values[0][self.following]
        return not q[self.choice] < q.max() - 1e-5


class Setup:
    """An agent class at generic settings, or at those in `changes`. It gets only the ones that it reads."""

    def __init__(self, subject: AgentSubject, observations: list[Any] | None = None, **changes: Any) -> None:
        self.original, self.changes = subject, changes
        self.observations = list({repr(each): each for each in observations or subject.stage.observations}.values())
        given = Asked({**subject.stage.facts, **subject.settings}, set(), set())
        groups = subject.asked & {"network_config", "optimizer_config"} - declared(subject.cls)
        own = {**subject.settings, **{key: given[key] for key in groups}}
        nested = {key for key in flattened(own) if "." in key and key.partition(".")[0] in subject.asked}
        self.reads = subject.asked | nested
        self.turned: dict[str, Any] = {}
        settings = {}
        for knob, value in ({knob: value for knob, (value, _) in GENERIC.items()} | changes).items():
            names = GENERIC[knob][1] if knob in GENERIC else (knob,)
            for key in self.reads if value is not None else ():
                if key in names or key.rpartition(".")[2] in names:
                    settings[key] = self.turned[knob] = value
        stage = replace(subject.stage, observations=self.observations)
        self.subject = replace(subject, settings=merged(own, settings), stage=stage, is_fast=False)

    def but(self, observations: list[Any] | None = None, **changes: Any) -> Setup:
        """The same with some changes. None leaves a setting as the user has it."""
        return Setup(self.original, observations or self.observations, **self.changes | changes)

    def begin(self) -> Player:
        try:
            return self.subject.begin()
        except Exception as error:  # it does start at the user's own settings
            raise Skip(f"given {shown(self.turned)}, it {error_text(error)}") from None

    @cached_property
    def held(self) -> Mapping[tuple[Any, ...], np.ndarray]:
        """The numbers in a new agent."""
        return leaves(self.begin().instance)

    def value(self, knob: str, *other_names: str) -> Any:
        """What the agent was given, or else what it keeps in an attribute of that name, or None."""
        names = (*GENERIC[knob][1], *other_names) if knob in GENERIC else other_names
        kept = (leaf.item() for path, leaf in self.held.items() if path[-1] in names and not leaf.ndim)
        return self.turned.get(knob, next(kept, None))

    def has_changed(self, player: Player, knob: str) -> bool:
        """Whether an attribute that began as that setting has another value by now."""
        starts = [path for path, leaf in self.held.items() if not leaf.ndim and leaf == self.turned.get(knob)]
        return any(leaf_at(player.instance, path) != self.turned[knob] for path in starts)

    def answers(self, message: str) -> bool:
        return message in reach(self.subject.cls).strings

    @property
    def other_settings(self) -> list[str]:
        """Those that it reads and no reference with a table has."""
        known = {name for knob, (_, names) in GENERIC.items() if knob != "tau" for name in names}
        return sorted(key for key in self.reads - known if not any(word in key for word in _HARMLESS))

    def describe(self, log: list[Event], at: int) -> str:
        """An event in words, with the settings that bear on it."""
        event, symbols = log[at], {"step_size": "α", "discount": "γ", "epsilon": "ε", "kappa": "κ", "tau": "τ"}
        given = ", ".join(f"{symbol}={self.turned[knob]}" for knob, symbol in symbols.items() if knob in self.turned)
        start = f"With {given}, it" if given else "It"
        if not event.is_transition:
            return f"{start} first departs in {event.method}"
        number = sum(each.is_transition for each in log[: at + 1])
        to = "the end" if event.method == "agent_end" else f"state {shown(self.observations[event.following])}"
        origin = f"state {shown(self.observations[event.state])}, action {event.action}, reward {event.reward:g}"
        return f"{start} first departs at transition {number}, in {event.method} ({origin}, then {to})"


def live(
    player: Player,
    read: Callable[[Player], Values],
    steps: int,
    *,
    is_episodic: bool,
    is_tame: bool = False,
    with_tie: bool = False,
    pay: Callable[[float], float] = float,
) -> list[Event]:
    """Its calls in so many transitions. Some episodes are cut off.

    Args:
        is_tame: Let each state and action have one outcome.
        with_tie: First make two actions best with equal values, and then lead it to their state.
        pay: Turns the script's rewards into those that are paid.
    """
    log: list[Event] = []
    values, state, action = read(player), 0, 0
    for method, reward, following in _script(player.subject, log, steps, is_episodic, is_tame, with_tie):
        if method == "agent_start":
            choice = player.start(following)
        elif method == "agent_step":
            choice = player.step(pay(reward), following)
        else:
            player.end(pay(reward)) if method == "agent_end" else player.cut_off()
            choice = 0
        log.append(Event(method, state, action, pay(reward), following, choice, values, values := read(player)))
        state, action = following, choice
    return log


def _script(
    subject: AgentSubject, log: list[Event], steps: int, is_episodic: bool, is_tame: bool, with_tie: bool
) -> Iterator[tuple[str, float, int]]:
    """The calls to make. Each is in the log by the time the next is asked for."""
    rng, count = np.random.default_rng(subject.seed), len(subject.stage.observations)
    if with_tie and is_episodic:
        for action in (0, 1):
            for _ in range(30 * subject.num_actions):
                yield "agent_start", 0.0, count - 1
                if log[-1].choice == action:
                    yield "agent_end", 1.5, 0
                    break
                yield "agent_truncate", 0.0, 0
        yield from [("agent_start", 0.0, 0), ("agent_step", -0.7, count - 1), ("agent_end", -0.4, 0)]
    yield "agent_start", 0.0, 0
    for clock in range(steps):
        state, action = log[-1].following, log[-1].choice
        mean = (-1.5, 1.5)[clock // 25 % 2]  # so that a state's values are at times all below zero
        reward, following, ends = round(rng.normal(mean, 1.5), 1) + 0.03, int(rng.integers(count)), rng.random() < 0.25
        if is_tame:
            reward, following, ends = (-1.0) ** (state + action), (state + action + 1) % count, state == action
        yield "agent_end" if ends and is_episodic else "agent_step", reward, following
        if is_episodic and (ends or clock % 9 == 8):
            yield from [] if ends else [("agent_truncate", 0.0, 0)]
            yield "agent_start", 0.0, int(rng.integers(count))
