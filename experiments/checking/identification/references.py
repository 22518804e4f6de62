"""Our own agents as references. Each is put in the other agent's place before every call, and makes the same call."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import agents
from experiments.checking.identification.lives import Event, Setup, Values
from experiments.checking.identification.values import View
from rlglue import BaseAgent, Diverged, Spec

TOLERANCE = 1e-5  # enough for an agent that computes in float32
_EVERY_VISIT = " that counts every visit"
_ONE_STEP = {"q-learning": agents.QLearning, "sarsa": agents.Sarsa, "expected-sarsa": agents.ExpectedSarsa}


class Reference(NamedTuple):
    """An algorithm, and the views that would hold what it learns. The step size of each goes with its overlap."""

    name: str
    cls: type
    settings: dict[str, Any]
    views: list[View]
    scales: list[tuple[float, np.ndarray]]
    detail: str = ""
    chooses_first: bool = False

    def create(self) -> Any:
        states, actions = self.views[0].shape[0], max(view.shape[1] for view in self.views)
        agent = self.cls()
        agent.agent_init({"spec": Spec(num_actions=actions, num_states=states), "seed": 0, **self.settings})
        if self.detail == _EVERY_VISIT:
            agent.visits = None
        return agent


class Departure(NamedTuple):
    """A call after which the values of one view were not the reference's."""

    at: int
    part: int
    expected: np.ndarray


def references(setup: Setup, views: list[View], is_episodic: bool) -> Iterator[Reference]:
    """Every algorithm that one of the views could belong to. The simplest come first."""
    gamma, epsilon, decay = (setup.value(knob) for knob in ("discount", "epsilon", "trace_decay"))
    shared: dict[str, Any] = {"gamma": 1.0 if gamma is None else gamma}
    lengths = dict.fromkeys([int(setup.value("n", "n", "n_step", "n_steps", "num_steps") or 2), 2, 3, 4, 5])
    averages = [view for view in views if view.features.shape[1] == 1 and view.shape[1] == 1 and _is_average(view)]
    beta = setup.value("average", "beta")
    for view in views:
        scale = view.scaled(setup.value("step_size"))

        offer: Any = partial(_single, view, scale)
        is_blind = view.distinct <= view.shape[1] and len(setup.observations) > 1 and "num_groups" not in setup.reads
        if view.is_actor or "actor" in setup.turned:
            continue
        if view.shape[1] > 1 and gamma is None and (is_blind or len(setup.observations) == 1):
            yield offer("bandit-average", agents.EpsilonGreedyBandit, alpha=None, ignore_observations=True)
            if scale[0] < 0.99:  # nobody means to keep only the latest reward
                yield offer("bandit-constant", agents.EpsilonGreedyBandit, ignore_observations=True)
        elif view.shape[1] > 1 and is_episodic:
            control: dict[str, Any] = shared | {"epsilon": epsilon or 0.0}
            for trace in ("accumulating", "replacing", "clearing", "true_online") if decay else ():
                traced = control | {"lambda_": decay, "trace": trace, "trace_cutoff": 0}
                yield from (offer(*each, f", with {trace} traces where λ > 0", **traced) for each in _ONE_STEP.items())
            yield from (offer(*each, **control) for each in _ONE_STEP.items() if not decay)
            yield from (offer("n-step-sarsa", agents.NStepSarsa, n=n, **control) for n in lengths if n > 1)
            yield offer("monte-carlo", agents.NStepSarsa, n=10**6, **control)
            for alpha, visits in product((scale[0], None), ("", _EVERY_VISIT)):
                yield offer("monte-carlo", agents.MonteCarloControl, visits, alpha=alpha, **control)
        elif view.shape[1] > 1:
            for average in averages:
                rate, overlap = average.scaled(beta)
                own = offer("differential-sarsa", agents.DifferentialSarsa, beta=min(rate, 1.0))
                yield own._replace(views=[view, average], scales=[scale, (rate, overlap)])
        elif "epsilon" not in setup.turned and not is_blind and not any(other.is_actor for other in views):
            for trace in ("accumulating", "replacing", "true_online") if decay else ():
                yield offer("td", agents.TD, f", with {trace} traces where λ > 0", lambda_=decay, trace=trace, **shared)
            yield from [] if decay else [offer("td", agents.TD, **shared)]
            yield from (offer("n-step-td", agents.TD, n=n, **shared) for n in lengths if n > 1)
            for alpha, visits in product((scale[0], None), ("every", "first")):
                yield offer("monte-carlo", agents.MonteCarloPrediction, alpha=alpha, visits=visits, **shared)
    if "epsilon" not in setup.turned:
        yield from _actor_critics(setup, views, averages[:1], None if not is_episodic else shared["gamma"])


def _single(
    view: View, scale: tuple[float, np.ndarray], name: str, cls: type, detail: str = "", **own: Any
) -> Reference:
    return Reference(name, cls, {"alpha": scale[0]} | own, [view], [scale], detail)


def _is_average(view: View) -> bool:
    return any(word in view.store.lower() for word in ("avg", "average", "bar", "rho", "mean"))


def _actor_critics(setup: Setup, views: list[View], averages: list[View], gamma: float | None) -> Iterator[Reference]:
    critics = [view for view in views if view.shape[1] == 1 and view.distinct > 1]
    for critic in critics:
        for actor in (view for view in views if view.shape[1] > 1 and view.distinct > 1 and view.store != critic.store):
            if not (actor.is_actor or "actor" in setup.turned):
                continue
            rate = setup.turned.get("actor", setup.turned.get("step_size"))
            scales = [critic.scaled(setup.turned.get("critic")), actor.scaled(rate, 1 - 1 / actor.shape[1])]
            settings: dict[str, Any] = {"critic_alpha": scales[0][0], "alpha": scales[1][0]}
            goals: list[dict[str, Any]] = [{"gamma": gamma, "discount_updates": fades} for fades in (False, True)]
            parts = [critic, actor]
            if gamma is None:
                parts += averages
                scales += [average.scaled(setup.value("average", "beta")) for average in averages]
                beta = scales[2][0] if averages else setup.value("average", "beta") or 0.0
                goals = [{"average_reward": True, "beta": min(beta, 1.0)}]
            detail = " with average reward" if gamma is None else ""
            for goal in goals:
                for order in (False, True):
                    yield Reference("actor-critic", agents.ActorCritic, settings | goal, parts, scales, detail, order)


def _tables(agent: Any) -> Values:
    """Windows on what a reference learns, in the order of its views."""
    if isinstance(agent, agents.EpsilonGreedyBandit):
        return [agent.estimates.q[None]]
    if isinstance(agent, agents.ActorCritic):
        tables = [agent.critic.weights, agent.actor.weights]
    else:
        tables = [agent.weights.reshape(len(agent.weights), -1)]
    if hasattr(agent, "average_reward"):
        agent.average_reward = np.zeros(())  # `+=` now changes it in place
        tables.append(agent.average_reward.reshape(1, 1))
    return tables


def agree(actual: np.ndarray, expected: np.ndarray) -> Any:
    """For each entry, whether it is the same but for rounding."""
    return np.abs(actual - expected) <= TOLERANCE * (1 + np.abs(expected).max())


def departures(
    reference: Reference, log: list[Event], cls: type, of: Callable[[Values], Values]
) -> Iterator[Departure]:
    """Where an agent of class `cls` differed. `of` picks the reference's views out of an event's values."""
    agent = reference.create()
    tables, choice, preferences = _tables(agent), 0, np.zeros(0)
    if hasattr(agent, "policy"):
        agent.policy.choose = agent.policy.draw = lambda *_: choice
    heeds_cut_offs = getattr(cls, "agent_truncate", None) not in (None, BaseAgent.agent_truncate)
    for at, event in enumerate(log):
        before, after, choice = of(event.before), of(event.after), event.choice
        for table, values in zip(tables, before, strict=False):
            table[:] = values[: len(table)]
        if isinstance(agent, agents.ActorCritic):  # π(S) as it is now, or as it was before the latest update
            preferences = preferences if reference.chooses_first and at else before[1][event.state]
            agent.slopes = agent.policy.slopes(preferences.copy(), event.state, event.action)
            preferences = before[1][event.following]
        arguments: dict[str, list[float]] = {"agent_start": [event.following], "agent_end": [event.reward]}
        arguments["agent_step"] = [event.reward, event.following]
        try:
            if event.method != "agent_truncate" or heeds_cut_offs:
                getattr(agent, event.method)(*arguments.get(event.method, []))
        except Diverged:
            return
        if isinstance(agent, agents.EpsilonGreedyBandit):
            agent.action = choice
        for part, (table, values) in enumerate(zip(tables, before, strict=False)):
            expected = values + reference.scales[part][1][:, : len(table)] @ (table - values[: len(table)])
            if not agree(after[part], expected).all():
                yield Departure(at, part, expected)
                break
