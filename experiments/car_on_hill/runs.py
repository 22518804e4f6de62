"""One training run of each kind. Each returns arrays, so that a study can cache it."""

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


def score(agent: Any, starts: list[tuple[float, float]], seeds: Seeds, compiled: bool) -> float:
    """The simulated return of the agent's greedy policy, averaged over the starts."""
    policy = greedy_policy(agent, seeds.planning)
    return expected_return(CarOnHill, policy, gamma=GAMMA, starts=starts, compiled=compiled).values.mean()


def q_map(agent: Any, resolution: float) -> np.ndarray:
    """Q over the state space, indexed by speed, position and action."""
    p, s = np.meshgrid(*(np.linspace(-edge, edge, round(2 * edge / resolution) + 1) for edge in SPEC.high))
    return agent.values(np.column_stack([p.ravel(), s.ravel()])).reshape(*p.shape, 2).astype(np.float32)


def _fitted(settings: dict[str, Any], seeds: Seeds, compiled: bool) -> FittedQIteration:
    agent = FittedQIteration()
    agent.agent_init({**settings, "spec": SPEC, "seed": seeds.agent, "threads": 1, "compile_network": compiled})
    return agent


def stopping_run(
    settings: dict[str, Any], strategy: str, size: int, seed: int, run: int, judge: dict[str, Any], compiled: bool
) -> dict[str, Any]:
    """One sequence Q_1, Q_2, ..., judged where each rule stops it, and at its first small change ("dip")."""
    seeds = seeds_of(seed, run)
    data, agent = gather(strategy, size, seeds, compiled), _fitted(settings, seeds, compiled)
    found: dict[str, Any] = {"transitions": len(data.rewards), "wins": (data.rewards > 0).sum()}
    found |= {"dip_n": np.nan, "dip_starts": np.nan}
    starts = assignment_starts(judge["starts"])
    for n in agent.iterate(data):
        if np.isnan(found["dip_n"]) and agent.changes[-1] < agent.settings.threshold:
            found |= {"dip_n": n, "dip_starts": score(agent, starts, seeds, compiled)}
        for rule in RULES:
            if f"{rule}_n" not in found and agent.has_stopped(rule):
                found[f"{rule}_n"] = n
                found[f"{rule}_starts"] = score(agent, starts, seeds, compiled)
                found[f"{rule}_grid"] = score(agent, grid_starts(judge["grid"]), seeds, compiled)
                if run == 0:
                    found[f"{rule}_map"] = q_map(agent, judge["resolution"])
        if all(f"{rule}_n" in found for rule in RULES):
            break
    return {**found, "changes": np.array(agent.changes)}


def fitted_curve(
    settings: dict[str, Any], sizes: list[int], seed: int, run: int, judge: dict[str, Any], compiled: bool
) -> dict[str, Any]:
    """The return of fitted Q iteration on the first so many uniform transitions, for each size."""
    seeds, returns = seeds_of(seed, run), np.full(len(sizes), np.nan)
    data = gather(UNIFORM, sizes[-1], seeds, compiled)
    for i, size in enumerate(sizes):
        agent = _fitted(settings, seeds, compiled)
        try:
            agent.fit(data.first(size))
        except Diverged:
            continue
        returns[i] = score(agent, assignment_starts(judge["starts"]), seeds, compiled)
    return {"returns": returns}


def learning_curve(
    settings: dict[str, Any], sizes: list[int], seed: int, run: int, judge: dict[str, Any], compiled: bool
) -> dict[str, Any]:
    """The same for Q-learning on the same transitions, or, given an `epsilon`, on episodes that it plays itself."""
    seeds, agent = seeds_of(seed, run), ParametricQLearning()
    agent.agent_init({**settings, "spec": SPEC, "seed": seeds.agent})
    data = gather(UNIFORM, sizes[-1], seeds, compiled)
    found = {"returns": np.full(len(sizes), np.nan)}
    try:
        for i, (first, last) in enumerate(zip([0, *sizes], sizes, strict=False)):
            if "epsilon" in settings:
                stretch = seeds_of(seeds.environment, i).environment
                collect(CarOnHill, agent, transitions=last - first, seed=stretch, compiled=compiled)
            else:
                callable_side(agent, ("learn_from",), compiled).learn_from(*(column[first:last] for column in data))
            found["returns"][i] = score(agent, assignment_starts(judge["starts"]), seeds, compiled)
    except Diverged:
        return found
    return found | {"map": q_map(agent, judge["resolution"])} if run == 0 and "resolution" in judge else found
