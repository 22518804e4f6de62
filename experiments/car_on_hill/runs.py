"""One training run of each kind, as the function of a `Trial`.

Their settings `starts` and `grid` are for `assignment_starts` and `grid_starts`, and `resolution` is for `q_map`. Those
that a function does not name are the agent's.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from agents.fitted_q_iteration import FittedQIteration
from agents.parametric_q_learning import ParametricQLearning
from agents.random_agent import RandomAgent
from environments.car_on_hill import GAMMA, SPEC, CarOnHill
from environments.car_on_hill.ground import MAX_SPEED
from experiments.car_on_hill.fleet import Endings, Fleet
from experiments.harness.evaluation import Transitions, collect
from experiments.harness.seeding import Seeds
from rlglue import Diverged
from rlglue.pairing import callable_side

RULES = ("bound", "plateau")
EPISODES, UNIFORM = "episodes", "uniform"
STOPPING_MEASURES = (  # all but the maps, which are large
    *("transitions", "wins", "changes", "dip_n", "dip_starts"),
    *(f"{rule}_{measure}" for rule in RULES for measure in ("n", "starts", "grid")),
)
CURVE_MEASURES = ("returns", "largest", "won", "lost", "raising", "ending", "ending_error")
ADDITIONS = ("nothing", "wins", "too_fast_left", "too_fast_right")
POOL = 10_000  # uniform transitions, of which some hundreds end in each way
Agent = FittedQIteration | ParametricQLearning


def assignment_starts(count: int) -> list[tuple[float, float]]:
    """The midpoints of equal slices of the start distribution: a stratified sample, the same for every policy."""
    return [(0.2 * (i + 0.5) / count - 0.1, 0.0) for i in range(count)]


def grid_starts(half: int) -> list[tuple[float, float]]:
    """With `half` = 8, the 289 states on which Ernst et al. score a policy."""
    return [(i / half, 3 * j / half) for i in range(-half, half + 1) for j in range(-half, half + 1)]


def gather(strategy: str, size: int, seeds: Seeds, compiled: bool = True) -> Transitions:
    """Random actions: in `size` whole episodes from the valley floor, or once in each of `size` uniform states."""
    if strategy == UNIFORM:
        draws = np.random.default_rng(seeds.environment).random((size, 3))  # a larger set begins with the smaller
        return Fleet().step((2 * draws[:, :2] - 1) * SPEC.high, (draws[:, 2] < 0.5).astype(int))
    policy = RandomAgent()
    policy.agent_init({"spec": SPEC, "seed": seeds.acting})
    valley = {"start": (-0.5, 0.0)}
    return collect(CarOnHill, policy, episodes=size, env_info=valley, seed=seeds.environment, compiled=compiled)


def play(agent: Agent, starts: list[tuple[float, float]], seeds: Seeds) -> Endings:
    return Fleet().play(agent.values, starts, np.random.default_rng(seeds.planning))


def score(agent: Agent, starts: list[tuple[float, float]], seeds: Seeds) -> float:
    """The simulated return of the agent's greedy policy, averaged over the starts."""
    return play(agent, starts, seeds).returns.mean()


def q_map(agent: Agent, resolution: float) -> np.ndarray:
    """Q over the state space, indexed by speed, position and action."""
    p, s = np.meshgrid(*(np.linspace(-edge, edge, round(2 * edge / resolution) + 1) for edge in SPEC.high))
    return agent.values(np.column_stack([p.ravel(), s.ravel()])).reshape(*p.shape, 2).astype(np.float32)


def _fitted(settings: dict[str, Any], seeds: Seeds, compiled: bool) -> FittedQIteration:
    agent = FittedQIteration()
    agent.agent_init({**settings, "spec": SPEC, "seed": seeds.agent, "threads": 1, "compile_network": compiled})
    return agent


def stopping_run(
    seeds: Seeds, strategy: str, size: int, starts: int, grid: int, resolution: float, compiled: bool, **settings: Any
) -> dict[str, Any]:
    """One sequence Q_1, Q_2, ..., judged where each rule stops it, and at its first small change ("dip")."""
    data, agent = gather(strategy, size, seeds, compiled), _fitted(settings, seeds, compiled)
    found: dict[str, Any] = {"transitions": len(data.rewards), "wins": (data.rewards > 0).sum()}
    found |= {"dip_n": np.nan, "dip_starts": np.nan}
    for n in agent.iterate(data):
        if np.isnan(found["dip_n"]) and agent.changes[-1] < agent.settings.threshold:
            found |= {"dip_n": float(n), "dip_starts": score(agent, assignment_starts(starts), seeds)}
        for rule in RULES:
            if f"{rule}_n" not in found and agent.has_stopped(rule):
                found[f"{rule}_n"] = n
                found[f"{rule}_starts"] = score(agent, assignment_starts(starts), seeds)
                found[f"{rule}_grid"] = score(agent, grid_starts(grid), seeds)
                found[f"{rule}_map"] = q_map(agent, resolution)
        if all(f"{rule}_n" in found for rule in RULES):
            break
    return found | {"changes": agent.changes}


def kinds_of(data: Transitions) -> dict[str, np.ndarray]:
    """For each of `ADDITIONS`, which transitions are of that kind."""
    speeds = data.next_states[:, 1]
    kinds = (np.zeros(len(speeds), bool), data.rewards > 0, speeds < -MAX_SPEED, speeds > MAX_SPEED)
    return dict(zip(ADDITIONS, kinds, strict=True))


def enriched_run(seeds: Seeds, size: int, extra: int, grid: int, compiled: bool, **settings: Any) -> dict[str, Any]:
    """Fit to one set of episodes with `extra` more transitions of each kind in turn. Each array has a row a kind."""
    episodes, pool = gather(EPISODES, size, seeds, compiled), gather(UNIFORM, POOL, seeds, compiled)
    endings = []
    for is_of_kind in kinds_of(pool).values():
        added, agent = np.flatnonzero(is_of_kind)[:extra], _fitted(settings, seeds, compiled)
        agent.fit([np.concatenate([own, more[added]]) for own, more in zip(episodes, pool, strict=True)])
        endings.append(play(agent, grid_starts(grid), seeds))
    return {
        "held": [is_of_kind.sum() for is_of_kind in kinds_of(episodes).values()],
        "returns": [own.returns.mean() for own in endings],
        "lost": [own.returns < 0 for own in endings],
        "too_fast_right": [own.states[:, 1] > MAX_SPEED for own in endings],
    }


def fitted_curve(seeds: Seeds, sizes: Sequence[int], starts: int, compiled: bool, **settings: Any) -> dict[str, Any]:
    """The return of fitted Q iteration on the first so many uniform transitions, for each size. NaN if it diverged."""
    data, returns = gather(UNIFORM, sizes[-1], seeds, compiled), np.full(len(sizes), np.nan)
    for i, size in enumerate(sizes):
        agent = _fitted(settings, seeds, compiled)
        with suppress(Diverged):
            agent.fit(data.first(size))
            returns[i] = score(agent, assignment_starts(starts), seeds)
    return {"returns": returns}


def learning_curve(
    seeds: Seeds,
    sizes: Sequence[int],
    starts: int,
    halved_after: float | None,
    compiled: bool,
    resolution: float | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The same for Q-learning on the same transitions, or, given an `epsilon`, on episodes that it plays itself.

    It starts anew for each size, and its step size has halved after the share `halved_after` of the transitions.
    "largest" is the largest |Q| among the first states of the stream. The other measures are taken at the last size.
    """
    data = gather(UNIFORM, sizes[-1], seeds, compiled)
    sample = data.first(POOL)
    found: dict[str, Any] = dict.fromkeys(CURVE_MEASURES, np.nan)
    found |= {"returns": np.full(len(sizes), np.nan), "largest": np.full(len(sizes), np.nan)}
    for i, size in enumerate(sizes):
        agent, halved_at = ParametricQLearning(), halved_after and round(halved_after * size)
        agent.agent_init({**settings, "alpha_halved_at": halved_at, "spec": SPEC, "seed": seeds.agent})
        with suppress(Diverged):
            if "epsilon" in settings:
                collect(CarOnHill, agent, transitions=size, seed=seeds.environment, compiled=compiled)
            else:
                callable_side(agent, ("learn_from",), compiled).learn_from(*data.first(size))
            returns = play(agent, assignment_starts(starts), seeds).returns
            found["returns"][i], found["largest"][i] = returns.mean(), np.abs(agent.values(sample.states)).max()
            if size == sizes[-1]:
                found |= {"won": (returns > 0).mean(), "lost": (returns < 0).mean()} | _td_errors(agent, sample)
                found |= {"map": q_map(agent, resolution)} if resolution else {}
    return found


def _td_errors(agent: Agent, data: Transitions) -> dict[str, float]:
    """The share of transitions whose δ would raise Q, the share that end an episode, and the mean δ of those."""
    targets = data.rewards + GAMMA * ~data.terminal * agent.values(data.next_states).max(axis=1)
    deltas = targets - agent.values(data.states)[np.arange(len(targets)), data.actions]
    ending_error = deltas[data.terminal].mean() if data.terminal.any() else np.nan
    return {"raising": (deltas > 0).mean(), "ending": data.terminal.mean(), "ending_error": ending_error}
