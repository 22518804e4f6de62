"""One training run of each kind, as the function of a `Trial`.

Their settings `starts` and `grid` are for `assignment_starts` and `grid_starts`, and `resolution` is for `q_map`. Those
that a function does not name are the agent's.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from agents.fitted_q_iteration import FittedQIteration
from agents.fixed_policy import greedy_policy
from agents.parametric_q_learning import ParametricQLearning
from agents.random_agent import RandomAgent
from environments.car_on_hill import GAMMA, SPEC, CarOnHill
from experiments.harness.evaluation import Transitions, collect, expected_return
from experiments.harness.seeding import Seeds, seeds_of
from rlglue import Diverged
from rlglue.pairing import callable_side

RULES = ("bound", "plateau")
EPISODES, UNIFORM = "episodes", "uniform"
STOPPING_MEASURES = (  # all but the maps, which are large
    *("transitions", "wins", "changes", "dip_n", "dip_starts"),
    *(f"{rule}_{measure}" for rule in RULES for measure in ("n", "starts", "grid")),
)
Agent = FittedQIteration | ParametricQLearning


def assignment_starts(count: int) -> list[tuple[float, float]]:
    """The midpoints of equal slices of the start distribution: a stratified sample, the same for every policy."""
    return [(0.2 * (i + 0.5) / count - 0.1, 0.0) for i in range(count)]


def grid_starts(half: int) -> list[tuple[float, float]]:
    """With `half` = 8, the 289 states on which Ernst et al. score a policy."""
    return [(i / half, 3 * j / half) for i in range(-half, half + 1) for j in range(-half, half + 1)]


def gather(strategy: str, size: int, seeds: Seeds, compiled: bool = True) -> Transitions:
    """Random actions: in `size` whole episodes from the valley floor, or once in each of `size` uniform states."""
    policy = RandomAgent()
    policy.agent_init({"spec": SPEC, "seed": seeds.acting})
    how: dict[str, Any] = {"episodes": size, "env_info": {"start": (-0.5, 0.0)}}
    if strategy == UNIFORM:
        how = {"transitions": size, "max_steps": 1, "env_info": {"start": "anywhere"}}
    return collect(CarOnHill, policy, seed=seeds.environment, compiled=compiled, **how)


def score(agent: Agent, starts: list[tuple[float, float]], seeds: Seeds, compiled: bool) -> float:
    """The simulated return of the agent's greedy policy, averaged over the starts."""
    policy = greedy_policy(agent, seeds.planning)
    return expected_return(CarOnHill, policy, gamma=GAMMA, starts=starts, compiled=compiled).values.mean()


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
            found |= {"dip_n": float(n), "dip_starts": score(agent, assignment_starts(starts), seeds, compiled)}
        for rule in RULES:
            if f"{rule}_n" not in found and agent.has_stopped(rule):
                found[f"{rule}_n"] = n
                found[f"{rule}_starts"] = score(agent, assignment_starts(starts), seeds, compiled)
                found[f"{rule}_grid"] = score(agent, grid_starts(grid), seeds, compiled)
                found[f"{rule}_map"] = q_map(agent, resolution)
        if all(f"{rule}_n" in found for rule in RULES):
            break
    return found | {"changes": agent.changes}


def fitted_curve(seeds: Seeds, sizes: Sequence[int], starts: int, compiled: bool, **settings: Any) -> dict[str, Any]:
    """The return of fitted Q iteration on the first so many uniform transitions, for each size. NaN if it diverged."""
    data, returns = gather(UNIFORM, sizes[-1], seeds, compiled), np.full(len(sizes), np.nan)
    for i, size in enumerate(sizes):
        agent = _fitted(settings, seeds, compiled)
        with suppress(Diverged):
            agent.fit(data.first(size))
            returns[i] = score(agent, assignment_starts(starts), seeds, compiled)
    return {"returns": returns}


def learning_curve(
    seeds: Seeds, sizes: Sequence[int], starts: int, compiled: bool, resolution: float | None = None, **settings: Any
) -> dict[str, Any]:
    """The same for Q-learning on the same transitions, or, given an `epsilon`, on episodes that it plays itself."""
    agent = ParametricQLearning()
    agent.agent_init({**settings, "spec": SPEC, "seed": seeds.agent})
    data, found = gather(UNIFORM, sizes[-1], seeds, compiled), {"returns": np.full(len(sizes), np.nan)}
    with suppress(Diverged):  # the curve up to there still counts
        for i, (first, last) in enumerate(pairwise([0, *sizes])):
            if "epsilon" in settings:
                stretch = seeds_of(seeds.environment, i).environment
                collect(CarOnHill, agent, transitions=last - first, seed=stretch, compiled=compiled)
            else:
                callable_side(agent, ("learn_from",), compiled).learn_from(*(column[first:last] for column in data))
            found["returns"][i] = score(agent, assignment_starts(starts), seeds, compiled)
        if resolution:
            found["map"] = q_map(agent, resolution)
    return found
