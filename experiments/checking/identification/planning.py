"""Dyna: after the direct update, the rest of each change must be so many updates from the reference's model."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import agents
from experiments.checking.identification.linear import Identity
from experiments.checking.identification.lives import Event, live
from experiments.checking.identification.names import TITLES, Wanted
from experiments.checking.identification.references import agree
from experiments.checking.identification.values import begin_alike
from experiments.checking.inspection import shown
from experiments.checking.report import Fault, Skip
from rlglue import Spec

Pair = tuple[int, int]
Change = Callable[[Any], None]  # alters a reference once it has stored a real transition


def _past_the_end(agent: Any) -> None:
    agent.q[agent.terminal] = agent.q[agent.terminal - 1]  # the index −1 is the last state's


def _first_outcomes(agent: Any) -> None:
    if not hasattr(agent, "firsts"):
        agent.firsts = {}
    pair, model = (agent.state, agent.action), agent.model
    model.store(*pair, *agent.firsts.setdefault(pair, (model.rewards[pair], model.next_states[pair])))


def _bonus(of: Callable[[int], float]) -> Change:
    def change(agent: Any) -> None:
        agent.planning_reward = lambda *pair: (
            agent.model.rewards[pair] + getattr(agent, "kappa", 0) * of(agent.clock - agent.last_tried[pair])
        )

    return change


def _untried_since_first_step(agent: Any) -> None:
    np.maximum(agent.last_tried, 1, out=agent.last_tried)


_MISTAKES: list[tuple[str, str, Change]] = [
    ("bootstraps-past-end", "planning takes the terminal state −1 for the last state", _past_the_end),
    ("wrong-planning", "the model keeps each pair's first outcome, and not its latest", _first_outcomes),
]
_BONUS_MISTAKES: list[tuple[str, str, Change]] = [
    ("wrong-planning", "planning adds no bonus, or τ never grows", _bonus(lambda tau: 0)),
    ("wrong-planning", "the bonus is κτ, with no square root", _bonus(lambda tau: tau)),
    ("wrong-planning", "the bonus is subtracted", _bonus(lambda tau: -(tau**0.5))),
    ("wrong-planning", "τ is one too large: add 1 to all, and then reset one", _bonus(lambda tau: (tau + 1) ** 0.5)),
    ("wrong-planning", "τ is never reset", lambda agent: agent.last_tried.fill(0)),
]


class Replayed(NamedTuple):
    """A pair that planning updated, and how it stood in the model then."""

    state: int
    action: int
    is_tried: bool
    is_latest_state: bool
    is_latest_action: bool
    ends: bool


class _Planner:
    """A life with so many planning steps, and the search for the pairs that were replayed."""

    def __init__(self, identity: Identity, name: str, count: int, steps: int, is_tame: bool = False) -> None:
        self.setup, self.name, self.count = identity.setup.but(planning=count), name, count
        self.log = live(begin_alike(self.setup), identity.read, steps, is_episodic=True, is_tame=is_tame)
        self.replayed: list[Replayed] = []

    def departure(self, change: Change = lambda agent: None) -> str:
        """The first change that no choice of pairs explains, in words."""
        setup, (states, actions) = self.setup, self.log[0].before[0].shape
        agent: Any = agents.DynaQPlus() if self.name == "dyna-q-plus" else agents.DynaQ()
        settings = {"alpha": setup.value("step_size"), "gamma": setup.value("discount"), "planning_steps": 0}
        settings |= {"kappa": setup.value("kappa") or 0.0} if self.name == "dyna-q-plus" else {}
        agent.agent_init({"spec": Spec(num_actions=actions, num_states=states), "seed": 0, **settings})
        tried: dict[int, list[int]] = {}
        self.replayed = []
        for at, event in enumerate(self.log):
            if not event.is_transition:
                continue
            agent.q[:states], agent.q[states], actual = event.before[0], 0.0, event.after[0]
            agent.state, agent.action = event.state, event.action
            agent.learn(event.reward, agent.terminal if event.method == "agent_end" else event.following)
            tried.setdefault(event.state, []).append(event.action)
            change(agent)
            if (pairs := _search(agent, actual, self.count)) is None:
                return f"{setup.describe(self.log, at)}, with planning_steps={self.count}: {self.words(agent, event)}"
            for state, action in filter(None, pairs):
                taken, ends = tried[state], agent.model.next_states[state, action] == agent.terminal
                latest = state == event.state, action == taken[-1]
                self.replayed.append(Replayed(state, action, action in taken, *latest, ends))
        return ""

    def words(self, agent: Any, event: Event) -> str:
        direct, actual = agent.q[:-1].copy(), event.after[0]
        places = [tuple(place) for place in np.argwhere(~agree(actual, direct)).tolist()]
        if not places:
            return "planning changed no value"
        if len(places) > self.count:
            return f"planning changed {len(places)} values"
        state, action = pair = places[0]
        start = f"planning moved the value of state {shown(self.setup.observations[state])} and action {action}"
        if not agent.model.known[pair]:
            return f"{start}, which the model should not hold"
        _replay(agent, pair)
        return f"{start} from {direct[pair]:.6g} to {actual[pair]:.6g}, where one update gives {agent.q[pair]:.6g}"


def _replay(agent: Any, pair: Any) -> None:
    agent.update(*pair, agent.planning_reward(*pair), agent.model.next_states[pair])


def _search(agent: Any, actual: np.ndarray, count: int) -> list[Any] | None:
    """`count` pairs whose updates give these values, with None for one that changed nothing and so is unknown."""
    differs = ~agree(actual, agent.q[:-1])
    if differs.sum() > count or not count:
        return None if differs.any() else []
    pairs = np.argwhere(agent.model.known & (differs if differs.sum() == count else True)).tolist()
    for pair in map(tuple, pairs):
        old = agent.q[pair]
        _replay(agent, pair)
        rest, is_idle = _search(agent, actual, count - 1), abs(agent.q[pair] - old) < 1e-3
        agent.q[pair] = old
        if rest is not None:
            return [None if is_idle else pair, *rest]
    return None


def identify(identity: Identity, wanted: Wanted) -> Identity:
    """An agent that is Q-learning without planning: is it Dyna-Q, or Dyna-Q+, with it?"""
    setup, [view] = identity.setup, identity.views
    if view.width > 1 or view.distinct < view.features.shape[0] or None in map(setup.value, ("step_size", "discount")):
        raise Skip("it is Q-learning without planning, but its planning can be followed only with a table")
    name = "dyna-q-plus" if setup.value("kappa") is not None or wanted.names == ("dyna-q-plus",) else "dyna-q"
    meant = [lambda agent: None, _untried_since_first_step][: 1 + (name == "dyna-q-plus")]
    for count, steps in ((1, 200), (3, 25)):
        planner = _Planner(identity, name, count, steps)
        if all(map(planner.departure, meant)):
            raise _verdict(identity, planner, wanted)
        if count == 1 and (gap := _neglected(planner)):
            raise Fault("wrong-planning", f"In {steps} planning updates it never replayed {gap}")
    return identity._replace(name=name, title=TITLES[name])


def _neglected(planner: _Planner) -> str:
    """A part of the model that a uniform choice would surely have reached."""
    seen, states = planner.replayed, len(planner.setup.observations)
    if len(seen) < 80 or states < 4 or planner.setup.subject.num_actions < 2:
        return ""
    kinds = {
        "more than two states": len({each.state for each in seen}) > 2,
        "more than one action of a state": len({each[:2] for each in seen}) > len({each.state for each in seen}),
        "a state other than the latest": not all(each.is_latest_state for each in seen),
        "an action other than the latest in its state": not all(each.is_latest_action for each in seen),
        "a transition that ends an episode": any(each.ends for each in seen),
        "a transition that does not end an episode": not all(each.ends for each in seen),
    }
    if planner.name == "dyna-q-plus" and not _tries_all_early(planner):
        kinds["an action that it had not yet tried"] = not all(each.is_tried for each in seen)
    return next((kind for kind, is_seen in kinds.items() if not is_seen), "")


def _tries_all_early(planner: _Planner) -> bool:
    """Whether untried actions were too few for their absence to mean anything."""
    tried: set[Pair] = set()
    chances = 0.0
    for event in (event for event in planner.log if event.is_transition):
        tried.add((event.state, event.action))
        chances += 1 - np.mean(list(Counter(state for state, _ in tried).values())) / event.before[0].shape[1]
    return chances < 14


def _verdict(identity: Identity, planner: _Planner, wanted: Wanted) -> Exception:
    account = f"Its direct update is right, and it is nearest to {TITLES[planner.name]}. {planner.departure()}"
    for diagnosis, words, change in _MISTAKES + _BONUS_MISTAKES * (planner.name == "dyna-q-plus"):
        if not planner.departure(change):
            return Fault(diagnosis, f"{account}. It looks as if {words}")
    if not wanted.is_strict:
        if others := identity.setup.other_settings:
            return Skip(f"its planning is not Dyna's, which may be meant, since it reads {others[0]}. {account}")
        is_random = planner.name == "dyna-q" and planner.count == 1
        if is_random and not _Planner(identity, planner.name, 1, 200, is_tame=True).departure():
            return Skip(f"its planning is Dyna's only where nothing is random, which may be meant. {account}")
    return Fault("wrong-planning", account)
