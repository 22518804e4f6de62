"""Several agents on several environments, tuned alike and reported on fresh seeds."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from experiments.harness.analysis.aggregates import Bounds
from experiments.harness.analysis.scores import Score, ScoreLike, default_score
from experiments.harness.execution.isolation import untrained
from experiments.harness.execution.preflight import without_foreign_settings
from experiments.harness.plan import Plan, split_condition
from experiments.harness.result import Result
from experiments.harness.search.benchmark_results import Benchmark
from experiments.harness.search.screening import Candidate, best_across
from experiments.harness.search.spaces import Space, check_size, settings_in
from experiments.harness.search.sweep_files import Index, folder_names
from experiments.harness.search.sweep_results import Tuned
from experiments.harness.search.tuning import Contest, refuse_unequal
from experiments.harness.search.tuning import tune as hold
from experiments.harness.seeding import named_seed
from experiments.harness.storage.files import BENCHMARK
from rlglue import SettingsError
from rlglue.errors import suggestion


class Entrant(NamedTuple):
    """An agent's class, the settings to choose among, and those that it always has."""

    agent: type
    space: Space | None = None
    settings: Mapping[str, Any] | None = None


def benchmark(
    environments: Mapping[str, Plan] | Sequence[Plan],
    agents: Mapping[Any, Any] | Sequence[type],
    *,
    tune: Tuned = "each",
    samples: int | None = None,
    selection_runs: int | None = None,
    score: ScoreLike = None,
    bounds: Mapping[str, Bounds] | None = None,
    store: str | Path | None = None,
    **options: Any,
) -> Benchmark:
    """Tune every agent with the same budget, then run it on every environment, on seeds that took no part in that.

    Args:
        environments: An `Experiment` for each, by name. Its agent is replaced, and each agent takes those of its
            `agent_info` that it has. Its seed is mixed with the name, so that no two environments share their luck.
        agents: `{Class: space}`, with a space as `sweep` takes it, or {} for nothing to tune. For a name of your own,
            or settings that are not tuned: `{"name": (Class, space)}` or `{"name": (Class, space, settings)}`.
        tune: Choose an agent's settings for "each" environment, or "once" for all.
        samples, selection_runs: As for `sweep`. All agents with a choice must have the same number of settings.
        score: For all environments. By default each has its experiment's, or the default for its task.
        bounds: For any environment, the two scores that are normalised to 0 and 1, in either order. By default they are
            those of its worst and its best fresh run.
        store, **options: As for `Experiment.run`.
    """
    if tune not in ("each", "once"):
        raise SettingsError(f'tune must be "each" or "once", not {tune!r}.')
    tasks, entrants = tasks_of(environments, score), entrants_of(agents)
    given_bounds = _checked_bounds(bounds or {}, tasks)
    settings = _settings_to_try(entrants, samples, next(iter(tasks.values())), selection_runs, len(tasks))
    folders = {
        task: {agent: f"{outer}/{inner}" for agent, inner in zip(entrants, folder_names(entrants), strict=True)}
        for task, outer in zip(tasks, folder_names(tasks), strict=True)
    }
    contests = [
        Contest(plan, settings[agent], folders[task][agent], tuned=tune)
        for task in tasks
        for agent, plan in _plans_on(task, tasks[task], entrants, settings).items()
    ]
    count = len(entrants)  # the contests are in rows of this many, one row for each environment

    def scoring(results: list[list[Result]]) -> list[Score]:
        pools = [[result for own in results[at : at + count] for result in own] for at in range(0, len(results), count)]
        return [found for pool in pools for found in [default_score(pool)] * count]

    sweeps = iter(
        hold(
            contests,
            scoring=scoring,
            choosing=lambda rows: winners(rows, count, tune),
            selection_runs=selection_runs,
            store=store,
            index=Index(BENCHMARK, {"tune": tune, "bounds": given_bounds, "environments": folders}),
            options=options,
        )
    )
    return Benchmark({task: {agent: next(sweeps) for agent in entrants} for task in tasks}, tune, given_bounds)


def winners(rows: Sequence[Sequence[Candidate]], agents: int, tune: Tuned) -> list[int | None]:
    """The position of each contest's winner. The contests go through all agents, one environment after another."""
    if tune == "each":
        return [best_across([own]) if own else None for own in rows]
    return [best_across(rows[at::agents]) if rows[at] else None for at in range(agents)] * (len(rows) // agents)


def _named(pairs: Sequence[tuple[str, Any]], what: str) -> dict[str, Any]:
    if not pairs:
        raise SettingsError(f"A benchmark needs at least one {what}.")
    if twice := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise SettingsError(f"Two {what}s are called {twice[0]}. Give each a name of its own.")
    return dict(pairs)


def tasks_of(environments: Any, score: ScoreLike = None) -> dict[str, Plan]:
    """The environments by name, from any form that `benchmark` takes."""
    is_listed = isinstance(environments, list | tuple)
    plans: Any = environments if is_listed else environments.values() if isinstance(environments, Mapping) else [None]
    if not all(isinstance(plan, Plan) for plan in plans):
        raise SettingsError('Give each environment as an experiment: {"maze": Experiment(Maze, Sarsa, episodes=50)}.')
    names = [plan.name or plan.environment.__name__ for plan in plans] if is_listed else map(str, environments)
    tasks = _named(list(zip(names, plans, strict=True)), "environment")
    if len({plan.runs for plan in plans}) > 1:
        counts = ", ".join(f"{plan.runs} on {name}" for name, plan in tasks.items())
        raise SettingsError(f"The environments count alike only if they have the same number of runs, not {counts}.")
    return tasks if score is None else {name: replace(plan, score=score) for name, plan in tasks.items()}


def entrants_of(agents: Any) -> dict[str, Entrant]:
    """The agents likewise."""
    forms = 'Give the agents as {Class: grid}, {"name": (Class, grid)} or {"name": (Class, grid, settings)}'
    if not isinstance(agents, Mapping | list | tuple):
        raise SettingsError(f"{forms}, not as {agents!r}.")
    pairs = []
    for key, value in agents.items() if isinstance(agents, Mapping) else [(agent, None) for agent in agents]:
        parts = (key, value) if isinstance(key, type) else value if isinstance(value, tuple) else (value,)
        if not (0 < len(parts) <= 3 and isinstance(parts[0], type)):
            raise SettingsError(f"{forms}. {key!r} has no class.")
        pairs.append((key.__name__ if isinstance(key, type) else str(key), Entrant(*parts)))
    return _named(pairs, "agent")


def _checked_bounds(bounds: Mapping[str, Any], tasks: Mapping[str, Plan]) -> dict[str, Bounds]:
    if not isinstance(bounds, Mapping):
        raise SettingsError('Give the bounds by environment, as in bounds={"maze": (0, 0.07)}.')
    checked = {}
    for name, pair in bounds.items():
        if name not in tasks:
            raise SettingsError(
                f"There are bounds for {name!r}, which is no environment.{suggestion(str(name), tasks)}"
            )
        ends = list(pair) if hasattr(pair, "__len__") else []
        if (
            len(ends) != 2
            or not all(isinstance(end, Real) and math.isfinite(end) for end in ends)
            or ends[0] == ends[1]
        ):
            raise SettingsError(f"The bounds of {name} must be two different finite numbers, not {pair!r}.")
        checked[name] = float(min(ends)), float(max(ends))
    return checked


def _settings_to_try(
    entrants: Mapping[str, Entrant], samples: int | None, plan: Plan, selection_runs: int | None, environments: int
) -> dict[str, list[dict[str, Any]]]:
    """Each agent's settings, which are the same on every environment."""
    settings: dict[str, list[dict[str, Any]]] = {}
    for name, (_, space, fixed) in entrants.items():
        settings[name] = settings_in(space, samples, plan.seed) if space else []
        check_size(environments * sum(len(own) or 1 for own in settings.values()), "benchmark")
        keys = {key: None for setting in settings[name] for key in setting}
        if conditions := split_condition(keys | dict(fixed or {}))[0]:
            raise SettingsError(
                f"{name} cannot choose {min(conditions)}: all face the same task. Make each value an environment."
            )
        if twice := keys.keys() & (fixed or {}).keys():
            raise SettingsError(f"{name} has {min(twice)} both in its grid and among its fixed settings.")
    refuse_unequal({name: (len(own), selection_runs or plan.runs) for name, own in settings.items() if len(own) > 1})
    return settings


def _plans_on(
    name: str, task: Plan, entrants: Mapping[str, Entrant], settings: Mapping[str, Sequence[dict[str, Any]]]
) -> dict[str, Plan]:
    """Each agent's experiment on one environment, with those of the task's settings for agents that it has."""
    plans, unread = {}, set(task.agent_info)
    for label, (agent, _, fixed) in entrants.items():
        plan = replace(task, agent=agent, name=label, seed=named_seed(task.seed, name))
        lacking: list[str] = []
        if task.agent_info:
            with untrained(agent):
                _, lacking = without_foreign_settings(plan.varied({**(fixed or {}), **[*settings[label], {}][0]}))
        unread &= set(lacking)
        own = {key: value for key, value in task.agent_info.items() if key not in lacking}
        plans[label] = replace(plan, agent_info=own).varied(fixed or {})
    if unread:
        raise SettingsError(f"{name} gives the agents the setting {min(unread)!r}, and none of them has it.")
    return plans
