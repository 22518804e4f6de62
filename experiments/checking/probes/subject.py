"""An agent under test. Probes stand in for the environment, and show it five states with rewards of their choosing."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np

from experiments.checking.inspection import error_text, shown
from experiments.checking.report import Fault, Skip
from experiments.checking.settings import KNOBS, Asked, declared, flattened
from experiments.harness.plan import merged
from experiments.harness.seeding import agent_settings, global_generators, seeds_of
from rlglue import BaseEnvironment, Diverged, Spec
from rlglue.breaches import actions_of, has_form_of_action, is_number
from rlglue.pairing import AGENT_METHODS, callable_side, create
from rlglue.protocols import Agent

STATES = 5


@dataclass(frozen=True)
class Stage:
    """What the agent is told of its environment, and the observation for each of the probes' states."""

    about: str
    facts: dict[str, Any]
    observations: list[Any]
    num_actions: int

    @property
    def is_real(self) -> bool:
        """Whether actions are real-valued."""
        return not self.num_actions

    @property
    def legal_actions(self) -> Any:
        return getattr(self.facts.get("spec"), "legal_actions", None)

    def allows(self, state: int, action: int) -> bool:
        return self.legal_actions is None or self.legal_actions[self.observations[state]][action]

    def unrestricted(self) -> Stage:
        """The same, with every action legal in the probes' states, as the probes of learning rules assume."""
        if self.legal_actions is None:
            return self
        legal = np.array(self.legal_actions)
        legal[self.observations] = True
        return replace(self, facts=self.facts | {"spec": replace(self.facts["spec"], legal_actions=legal)})

    @classmethod
    def of(cls, spec: Spec) -> Stage:
        facts: dict[str, Any] = {"spec": spec} | ({"num_actions": spec.num_actions} if spec.num_actions else {})
        if not spec.low:
            count = spec.num_states or 1
            live = live_states(spec)
            states = [live[place % len(live)] for place in (1, 2, 3, 0, -1)]  # the ends are where a stray index lands
            return cls(f"{count} discrete states", facts | {"num_states": count}, states, spec.num_actions)
        low, high = np.nan_to_num([spec.low, spec.high], posinf=1.0, neginf=-1.0)
        places = [(0.05, 0.05), (0.95, 0.95), (0.05, 0.95), (0.95, 0.05), (0.5, 0.5)]  # far apart, to share no feature
        if len(low) == 1:
            places = [(place, place) for place in (0.02, 0.98, 0.26, 0.74, 0.5)]
        points = [low + (high - low) * np.resize(place, len(low)) for place in places]
        return cls(f"observations of {len(low)} numbers", facts, points, spec.num_actions)


def live_states(spec: Spec) -> Sequence[int]:
    """Those in which there is something to choose."""
    live = [state for state, row in enumerate(spec.legal_actions or ()) if any(row)]
    return live or range(spec.num_states or 1)


class Player:
    """One initialised agent, addressed by the number of a state. A real-valued action is told as its sum."""

    def __init__(self, subject: AgentSubject, instance: Agent, compiled: bool) -> None:
        self.subject, self.instance = subject, instance
        self.side: Agent = callable_side(instance, AGENT_METHODS, compiled)

    def observe(self, state: int) -> Any:
        return copy.copy(self.subject.stage.observations[state])

    def start(self, state: int) -> Any:
        return self._legal(self.side.agent_start(self.observe(state)), state, "agent_start")

    def step(self, reward: float, state: int) -> Any:
        return self._legal(self.side.agent_step(float(reward), self.observe(state)), state, "agent_step")

    def end(self, reward: float) -> None:
        self.side.agent_end(float(reward))

    def cut_off(self) -> None:
        self.side.agent_truncate()

    def ask(self, state: int) -> Any:
        """The action that it takes in a state, with no transition to learn from."""
        action = self.start(state)
        self.cut_off()
        return action

    def values(self, state: int) -> np.ndarray:
        values = self.instance.action_values(self.observe(state))  # type: ignore[attr-defined]
        if np.size(values) != self.subject.num_actions and self.subject.knows_actions:
            raise Fault("wrong-action-values", f"For {self.subject.num_actions} actions it gave {shown(values)}")
        values, stage = np.array(values, float).ravel(), self.subject.stage
        return values if stage.legal_actions is None else values[list(stage.legal_actions[stage.observations[state]])]

    def state_value(self, state: int) -> float:
        value = self.instance.state_value(self.observe(state))  # type: ignore[attr-defined]
        if not is_number(value):
            raise Fault("wrong-state-value", f"state_value gave {shown(value)}")
        return float(value)

    def greedy_action(self, state: int) -> Any:
        action = self.instance.greedy_action(self.observe(state))  # type: ignore[attr-defined]
        return self._legal(action, state, "greedy_action")

    def _legal(self, action: Any, state: int, method: str) -> Any:
        subject = self.subject
        if subject.stage.is_real:
            spec = subject.stage.facts["spec"]
            if not has_form_of_action(action, spec):
                raise Fault("illegal-action", f"{method} returned {shown(action)}, but {actions_of(spec)}")
            if not np.isfinite(action).all():
                raise Diverged(f"{method} returned {shown(action)}")
            subject.seen_actions.add(0)
            return float(np.sum(action))
        if action is None and not subject.knows_actions:  # prediction needs no actions
            return 0
        is_whole = isinstance(action, Integral) or (np.ndim(action) == 0 and _is_whole(action))
        if not is_whole or action < 0 or (subject.knows_actions and action >= subject.num_actions):
            among = f", where there are {subject.num_actions} actions" if subject.knows_actions else ""
            raise Fault("illegal-action", f"{method} returned {shown(action)}{among}")
        if not subject.stage.allows(state, int(action)):
            what = f"{method} returned {action} in state {self.observe(state)}, where that action is illegal"
            raise Fault("legal-actions-ignored", what)
        subject.seen_actions.add(int(action))
        return int(action)


def _is_whole(action: Any) -> bool:
    return np.asarray(action).dtype.kind in "biuf" and float(action).is_integer()


@dataclass
class AgentSubject:
    """An agent class with its settings, on one stage.

    Attributes:
        has_action_count: Whether the user gave the number of actions. An agent that never asks may have its instance.
        held: Knobs that all probes set, unless they vary them.
        is_fast: Whether the probes run it as machine code.
        message: The question to which a prediction agent answers with its state values.
        asked, unanswered: The settings that it looked up, and those for which it got None.
    """

    cls: type
    settings: Mapping[str, Any]
    stage: Stage
    seed: int
    compiled: bool
    has_action_count: bool
    held: dict[str, Any] = field(default_factory=dict)
    is_fast: bool = False
    message: str = ""
    asked: set[str] = field(default_factory=set)
    unanswered: set[str] = field(default_factory=set)
    seen_actions: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.asked |= declared(self.cls)
        self.has_values = callable(getattr(self.cls, "action_values", None))
        self.has_state_values = callable(getattr(self.cls, "state_value", None))

    @property
    def knows_actions(self) -> bool:
        return self.has_action_count or "num_actions" in self.asked or "spec" in self.asked

    @property
    def num_actions(self) -> int:
        return self.stage.num_actions if self.knows_actions else max(self.seen_actions | {1}) + 1

    def keys(self, knob: str) -> list[str]:
        """The names under which the agent reads one of the `KNOBS`."""
        if knob == "epsilon" and "beta_m" in self.asked:  # there it is Adam's
            return []
        nested = {key for key in flattened(self.settings) if "." in key and key.partition(".")[0] in self.asked}
        return [key for key in KNOBS[knob] if key in self.asked or key in nested]

    def begin(self, run: int = 0, *, reuse: Agent | None = None, compiled: bool = False, **knobs: Any) -> Player:
        """An agent ready for a run. Knobs that it does not read are left out."""
        turned = {key: value for knob, value in (self.held | knobs).items() for key in self.keys(knob)}
        seeds = seeds_of(self.seed, run)
        info = agent_settings(self.cls, merged({**self.stage.facts, **self.settings}, turned), seeds)
        with global_generators(seeds):
            instance = create(BaseEnvironment, self.cls)[1] if reuse is None else reuse
            try:
                instance.agent_init(Asked(info, self.asked, self.unanswered))
            except Exception as error:
                if turned:
                    raise Skip(f"given {shown(turned)}, it {error_text(error)}") from None
                if isinstance(error, KeyError):
                    raise Fault("missing-setting", f"agent_init looked for {error} and did not find it") from None
                raise
        return Player(self, instance, compiled=compiled or self.is_fast)

    def record(self, player: Player, steps: int = 40, length: int = 4, pay: tuple[int, int] = (1, 1)) -> list[Any]:
        """Its actions in episodes of `length` steps, and then its action values.

        The rewards are noisy and mostly negative, which keeps the actions' values close, so that any change in the
        learning rule soon changes a choice. `pay` multiplies those of agent_step and of agent_end.
        """
        noise = np.random.default_rng(self.seed).normal(size=(steps, STATES))
        state = 0
        record: list[Any] = [player.start(state)]
        for clock in range(steps):
            choice = int(record[-1] > 0) if self.stage.is_real else record[-1]
            reward = noise[clock, choice % STATES] - state / 2
            if (clock + 1) % length:
                state = (state + 1 + choice) % STATES
                record.append(player.step(pay[0] * reward, state))
            else:
                player.end(pay[1] * reward)
                state = (clock + 1) // length % STATES
                record.append(player.start(state))
        player.cut_off()
        if self.message:
            record.append(copy.deepcopy(player.instance.agent_message(self.message)))
        if self.has_state_values:
            record += map(player.state_value, range(STATES))
        return record + [player.values(state) for state in range(STATES) if self.has_values]
