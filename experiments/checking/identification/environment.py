"""Compare an environment, transition by transition, with one of ours."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

import environments
from experiments.checking.inspection import error_text, shown
from experiments.checking.probes.environment import EnvironmentSubject, Step, is_state
from experiments.checking.probes.model import CERTAIN, doubts
from experiments.checking.report import Fault
from experiments.checking.settings import declared
from rlglue import Model

STEPS, EPISODE = 12_000, 300


def compare(subject: EnvironmentSubject, cls: type) -> None:
    try:
        what = _difference(subject, cls)
    except Exception as error:
        what = f"Given that one's actions, it {error_text(error)}"
    if what:
        raise Fault("wrong-dynamics", f"It should be {cls.__name__}. {what}")


def _difference(subject: EnvironmentSubject, cls: type) -> str:
    """It may also follow the course's conventions: another order of actions, states from 1, no last reward."""
    settings = {key: value for key, value in subject.settings.items() if key in declared(cls)}
    is_course_walk = cls is environments.RandomWalk and not settings.keys() - {"seed"} and subject.spec is None
    if is_course_walk:
        settings = {"states": subject.settings.get("num_states", 500), "jump": 100, "steered": True}
    reference = cls()
    reference.env_init(settings | {"seed": subject.seed})
    spec = reference.spec
    if hasattr(reference, "model") and spec.num_states == reference.model().num_states:
        model, orders = reference.model(), [list(range(spec.num_actions))]
        orders += [[0, 3, 2, 1]] if cls is environments.CliffWalking else []
        firsts = (1, 0) if is_course_walk else (0,)
        tour = list(_explore(subject, model, min([STEPS, *getattr(reference, "changes", ())])))
        accounts = [_against_model(tour, _renumbered(model, order, first)) for order in orders for first in firsts]
        return max(accounts, key=lambda account: account[0])[1]
    if spec.num_actions and spec.names and all(hasattr(reference, name) for name in spec.names):
        return _against_steps(subject, reference)
    return "That one has no model, and its state is more than its observation, so the two cannot be compared"


def _renumbered(model: Model, order: list[int], first: int) -> Model:
    chances, rewards, states = (
        np.pad(array[:, order], ((first, 0), (0, 0), (0, 0)))
        for array in (model.probabilities, model.rewards, model.next_states + first * (model.next_states != Model.END))
    )
    return Model(chances, rewards, states, np.pad(model.start, (first, 0)))


def _explore(subject: EnvironmentSubject, model: Model, steps: int) -> Iterator[Step]:
    """Heads for the actions that it has not tried lately, and so reaches corners that a random walk would miss."""
    side, rng = subject.begin().side, np.random.default_rng(subject.seed)
    costs: dict[str, np.ndarray] = defaultdict(lambda: rng.random(model.num_actions))
    legal = model.legal_actions if subject.spec and subject.spec.legal_actions else None
    step = Step(0.0, None, terminal=True)
    for clock in range(steps if (model.probabilities % 1).any() else min(steps, 40 * model.start.size)):
        if step.terminal or clock % EPISODE == 0:
            yield (step := Step(0.0, side.env_start(), terminal=False, is_start=True))
        row = costs[str(step.observation)]
        action = int((row if legal is None else np.where(legal[step.observation], row, np.inf)).argmin())
        yield (step := Step(*side.env_step(action))._replace(action=action))
        row[action] = 1 + (row[action] if step.terminal else max(row[action], costs[str(step.observation)].min()))


def _against_model(tour: list[Step], model: Model) -> tuple[int, str]:
    """How many calls agree, and the first that does not."""
    goes_on = np.append(model.legal_actions.any(axis=1), False)
    for at, step in enumerate(tour):
        state = tour[at - 1].observation
        if not step.terminal and not (is_state(step.observation, None) and step.observation < model.num_states):
            return at, f"It gave the observation {shown(step.observation)}, which is not one of that one's states"
        if step.is_start:
            if not model.start[step.observation]:
                return at, f"An episode began in state {step.observation}, and not in {model.start.argmax()}"
            continue
        chances, rewards, states = (
            part[state, step.action] for part in (model.probabilities, model.rewards, model.next_states)
        )
        states = np.where(goes_on[states], states, Model.END)
        fits = (chances > 0) & (states == (Model.END if step.terminal else step.observation))
        if len(chances) == 1 and not (fits[0] and abs(rewards[0] - step.reward) < 1e-6):
            due = rewards[0].item(), "the end" if states[0] == Model.END else states[0].item()
            return at, f"In state {state}, action {step.action} gave {_told(*step[:3])}, and not {_told(*due)}"
        if not fits.any():
            return at, f"In state {state}, action {step.action} gave {_told(*step[:3])}, which cannot happen"
    worst = max(doubts(model, tour))
    return (len(tour), worst.what) if worst.surprise >= CERTAIN else (len(tour) + 1, "")


def _told(reward: float, observation: Any, terminal: bool = False) -> str:
    is_end = terminal or isinstance(observation, str)
    return f"the reward {reward:g} and " + ("the end" if is_end else f"state {shown(observation)}")


def _against_steps(subject: EnvironmentSubject, reference: Any) -> str:
    """Ours is put in each state that the other reaches. Pushing the way that it moves takes it to the limits."""
    side, spec, rng = subject.begin().side, reference.spec, np.random.default_rng(subject.seed)
    span = np.subtract(spec.high, spec.low)
    starts = np.array([reference.env_start() for _ in range(300)])
    margin = 0.1 * np.ptp(starts, axis=0) + 1e-6
    for episode in range(16):
        steps = [Step(0.0, np.array(side.env_start(), float), terminal=False)]
        state = steps[0].observation
        if (
            state.shape != span.shape
            or (state < starts.min(0) - margin).any()
            or (state > starts.max(0) + margin).any()
        ):
            return f"An episode began at {shown(state)}, where that one never starts"
        while len(steps) < EPISODE and not steps[-1].terminal:
            push = (spec.num_actions - 1) * int(steps[-1].observation[-1] > 0)
            action = int(rng.integers(spec.num_actions)) if rng.random() < episode % 4 / 8 else push
            reward, observation, terminal = side.env_step(action)
            steps.append(Step(reward, None if terminal else np.array(observation, float), terminal, action=action))
        for before, step in pairwise(steps):
            vars(reference).update(zip(spec.names, before.observation.tolist(), strict=True))
            reward, observation, terminal = reference.env_step(step.action)
            is_paid = abs(reward - step.reward) < 1e-5 or (terminal and step.reward == 0)
            gaps = 0 * span if terminal or step.terminal else np.abs(step.observation - observation) / span
            is_near = (gaps < 1e-6) | ((np.array(spec.names) == "angle") & (np.abs(gaps - 1) < 1e-6))
            if not (is_paid and bool(terminal) == bool(step.terminal) and is_near.all()):
                due = _told(reward, observation, terminal)
                return f"At {shown(before.observation)}, action {step.action} gave {_told(*step[:3])}, and not {due}"
    return ""
