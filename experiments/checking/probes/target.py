"""What is the update's target? With a step size of 1 a table stores it, so it can be set up and read back."""

import math
from collections.abc import Sequence

import numpy as np

from experiments.checking.inspection import same
from experiments.checking.probes.learner import Learner
from experiments.checking.probes.subject import STATES
from experiments.checking.report import Fault, Skip

EPSILON, DISCOUNT = 0.4, 0.8
LOW, TOLERANCE = -1.0, 0.012
LEAD = 14  # a vote goes wrong with a probability below 3**-14


class ValueTable:
    """Writes and reads the action values of a table-like agent through the RL-Glue methods alone."""

    def __init__(self, learner: Learner, discount: float) -> None:
        learner.need("step_size"), learner.need("epsilon")
        self.subject, self.actions = learner.subject, range(learner.subject.num_actions)
        self.player = learner.subject.begin(step_size=1.0, epsilon=EPSILON, discount=discount)

    def take(self, state: int, action: int) -> None:
        """Start episodes until the agent explores its way to that action."""
        for _ in range(100 * len(self.actions)):
            if self.player.start(state) == action:
                return
            self.player.cut_off()
        raise Skip("it explores too little")

    def write(self, state: int, action: int, value: float, by_step: bool = False) -> None:
        self.take(state, action)
        if by_step:
            self.player.step(value, 2)
        self.player.end(0.0 if by_step else value)

    def fill(self, state: int, values: Sequence[float], by_step: bool = False) -> None:
        """Write a value for each action. The last one given serves for the rest."""
        for action in self.actions:
            self.write(state, action, values[min(action, len(values) - 1)], by_step)

    def prefers_first(self, state: int) -> bool:
        """Whether action 0 is worth more than action 1, the others being worth less."""
        if self.subject.has_values:
            return bool(np.subtract(*self.player.values(state)[:2]) > 0)
        lead = 0
        for _ in range(100 * LEAD):
            lead += {0: 1, 1: -1}.get(self.player.ask(state), 0)
            if abs(lead) == LEAD:
                break
        return lead > 0

    def read(self, state: int) -> float:
        """The value of action 0. Without `action_values`, it is weighed against known values of action 1."""
        if self.subject.has_values:
            return float(self.player.values(state)[0])
        low, high = LOW, math.pi  # no midpoint is a round number, so the two never tie
        while high - low > TOLERANCE:
            self.write(state, 1, middle := (low + high) / 2)
            low, high = (middle, high) if self.prefers_first(state) else (low, middle)
        return (low + high) / 2


def _is_table(learner: Learner) -> bool:
    """Whether a step size of 1 makes each update overwrite one value, and leave other states alone."""
    try:
        table = ValueTable(learner, discount=0.0)
        for trial in range(12):
            before, margin = (1.0 if trial % 2 else -1.0), (0.005 if trial // 2 % 2 else -0.005)
            table.fill(0, (before, -before, LOW), by_step=True)
            table.fill(0, (0.5 + margin, 0.5, LOW), by_step=True)
            table.fill(1, (-before, before, LOW), by_step=True)
            if table.prefers_first(0) != (margin > 0):
                return False
        return not learner.subject.has_values or abs(table.read(0) - 0.5) < TOLERANCE
    except (Skip, ArithmeticError):
        return False


def termination(learner: Learner) -> None:
    subject = learner.subject
    plans = bool(subject.keys("planning")) and subject.held.get("planning") != 0
    if not (plans or subject.stage.is_real or subject.reads_state_values) and _is_table(learner):
        table = ValueTable(learner, DISCOUNT)
        for state in range(STATES):
            table.fill(state, [LOW])
        table.write(0, 1, 0.6)
        for state in range(1, STATES):
            table.fill(state, [1.0])
        for value in (1.0, 1.0, 0.5):
            table.write(0, 0, value)
        for action in table.actions[2:]:
            table.write(0, action, 10 * LOW)
        if table.prefers_first(0):
            what = "With a step size of 1, an ending that paid 0.5 was valued above one that paid 0.6"
            raise Fault("bootstraps-past-end", what)
        return
    key = learner.need("discount")
    if subject.keys("planning") and subject.has_values:
        return _termination_of_model(learner, key)
    if plans and ("kappa" in subject.asked or "plus" in subject.cls.__name__.lower()):
        raise Skip("it plans with transitions that it never saw")
    twins = [subject.begin(discount=discount) for discount in (0.1, 0.95)]
    if subject.has_values and not same(twins[0].values(0), twins[1].values(0)):
        raise Skip("its initial values depend on the discount")
    if not learner.differ({}, {"pay": (1, -1)}, length=1):
        raise Skip("it learns nothing from episodes of one step")
    if learner.differ({"discount": 0.1}, {"discount": 0.95}, length=1, steps=3 * learner.patience):
        raise Fault("bootstraps-past-end", f"In episodes of a single step, {key} changed what it learned")


def _termination_of_model(learner: Learner, key: str) -> None:
    """A model may start by expecting transitions that never come. Then the discount matters, but less and less."""
    twins = [learner.subject.begin(discount=discount, step_size=0.5, epsilon=1.0) for discount in (0.1, 0.95)]
    gaps = []
    for visits in (10, 100):
        for player in twins:
            for episode in range(visits * STATES * learner.subject.num_actions):
                player.start(episode % STATES)
                player.end(1.0)
        gaps.append(np.abs(twins[0].values(0) - twins[1].values(0)).max())
    if gaps[1] > max(0.1, gaps[0] / 2):
        what = f"In episodes of a single step that paid 1, {key} changed a value by {gaps[1]:.2g}"
        raise Fault("bootstraps-past-end", what)
    if gaps[1] > 0.1:
        raise Skip("its model learns too slowly to tell")


def _target(table: ValueTable, reward: float, next_values: np.ndarray) -> tuple[float, int]:
    """The target of a step from state 0 to state 1, and the action that the agent took there."""
    table.fill(0, [LOW])
    for _ in range(2):  # the second write removes the rounding of the first, which would break a tie
        table.fill(1, next_values.tolist())
    table.take(0, 0)
    action = table.player.step(reward, 1)
    table.player.end(next_values[action])
    return table.read(0), action


def target(learner: Learner) -> None:
    """The next state must be worth its best value (Q-learning), that of A′ (Sarsa), or the policy's expectation."""
    learner.need("discount"), learner.need("epsilon"), learner.need("step_size")
    if learner.subject.keys("planning") and learner.subject.held.get("planning") != 0:
        raise Skip("planning mixes its targets")
    if not _is_table(learner):
        raise Skip("a step size of 1 does not make it store its target, as a table would")
    table = ValueTable(learner, DISCOUNT)
    count = len(table.actions)
    if abs((found := _target(table, 0.5, np.zeros(count))[0]) - 0.5) > TOLERANCE:
        raise Fault("wrong-target", f"For a reward of 0.5 and a next state worth 0, its target was {found:.2f}")
    distinct = np.roll(np.linspace(0.9, 0.3, count), 1)  # the best is not action 0, with which state 0 is left
    for q in (distinct, np.array([0.9, 0.9] + [0.3] * (count - 2))):
        trials = [_target(table, 0.0, q)]
        while len(trials) < 30 and len({q[action] for _, action in trials}) < min(2, len(set(q))):
            trials.append(_target(table, 0.0, q))
        _judge(table, q, np.array([found for found, _ in trials]) / DISCOUNT, [action for _, action in trials])


def _judge(table: ValueTable, q: np.ndarray, worth: np.ndarray, actions: list[int]) -> None:
    """`worth` holds what the next state was worth in each trial, and `actions` the A′ of each."""

    def is_near(wanted: float | np.ndarray) -> np.ndarray:
        return np.abs(worth - wanted) < TOLERANCE / DISCOUNT

    expected = (1 - EPSILON) * q.max() + EPSILON * q.mean()
    if any(is_near(wanted).all() for wanted in (q.max(), q[actions], expected)):
        return
    others = [rest for rest in (np.sort(q)[:-1], q[q < q.max()]) if len(rest)]
    is_of_others = any(is_near((1 - EPSILON) * q.max() + EPSILON * rest.mean()).all() for rest in others)
    if is_of_others and _explores_only_others(table):
        return
    values = ", ".join(f"{value:.2g}" for value in q)
    facts = f"With next values {values} and ε={EPSILON}, it took the next state to be worth"
    if np.any([is_near(value) for value in q], axis=0).all() and not is_near(q.mean()).all():
        trial = int(np.argmin(is_near(q[actions])))
        raise Fault("wrong-target", f"{facts} {worth[trial]:.2f}, although it chose action {actions[trial]} there")
    is_greedier = np.all((expected < worth) & (worth < q.max()))
    if is_greedier or (np.ptp(worth) > 2 * TOLERANCE and q.min() <= worth.min() < q.max()):
        raise Skip("its target is that of neither Q-learning, Sarsa nor ε-greedy Expected Sarsa, but could be meant")
    raise Fault("wrong-expectation", f"{facts} {worth[0]:.2f}, where the expectation is {expected:.2f}")


def _explores_only_others(table: ValueTable) -> bool:
    """Whether the greedy action's probability is 1 − ε, without a share of ε. The margin is 5 standard errors."""
    table.fill(1, [1.0, LOW])
    return bool(np.mean([table.player.ask(1) == 0 for _ in range(1500)]) < 1 - EPSILON + 0.065)
