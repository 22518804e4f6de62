"""Choose settings on one set of seeds, and report the winner on another."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments.harness.analysis.scores import TOTAL_REWARD, Score, ScoreLike, chosen_score, score_of
from experiments.harness.plan import AnyPlan, require_plan
from experiments.harness.result import Result
from experiments.harness.search.conditions import Conditions
from experiments.harness.search.screening import best_of
from experiments.harness.search.spaces import Space, check_size, settings_by_condition
from experiments.harness.search.sweep_files import Index, folder_names
from experiments.harness.search.sweep_results import Sweep, condition_text
from experiments.harness.search.tuning import Contest, Translate, refuse_unequal, tune
from experiments.harness.storage.files import SWEEP
from experiments.harness.storage.identity import describe
from rlglue import SettingsError

__all__ = ["Conditions", "Sweep", "sweep", "sweep_each"]


def sweep(
    experiment: AnyPlan,
    space: Space,
    *,
    samples: int | None = None,
    selection_runs: int | None = None,
    score: ScoreLike = None,
    score_name: str | None = None,
    translate: Translate | None = None,
    store: str | Path | None = None,
    **options: Any,
) -> Any:
    """Find the agent's best settings, then run them on the experiment's own seeds, which took no part in the choice.

    A setting with a run that diverges or exhausts the step budget stays in the table and cannot win. Where nothing
    else bounds a run, the budget is 10,000 steps for each episode, and at least a million.

    Args:
        space: A dict of lists, or with `samples` also of ranges such as `LogUniform`. Or a list of settings. A key such
            as "env.noise" is the environment's. Its values are conditions, and each gets a winner of its own.
        samples: Try this many random settings of the agent in place of the whole grid, the same under each condition.
        selection_runs: Runs for each setting; by default the experiment's.
        score: A name, or a function from a result to one number for each run. The default is the experiment's, else
            the total reward, or where the task fixes that a score that can differ.
        translate: From a point of the agent's space to the settings that it stands for, if those are not its own keys.
        store, **options: As for `Experiment.run`.

    Returns:
        A `Sweep`, or if the space has keys of the environment, `Conditions`.
    """
    require_plan(experiment)
    groups = settings_by_condition(space, samples, experiment.seed)
    replace(experiment, score=score)  # raises for a score that its runs could not have
    has_conditions = any(condition for condition, _ in groups)
    labels = [condition_text(condition) for condition, _ in groups]
    if twins := [label for label, count in Counter(labels).items() if count > 1]:
        raise SettingsError(f"Two conditions would both be called {twins[0]}. Give values that can be told apart.")
    contests = [
        Contest(experiment, settings, folder if has_conditions else "", condition, translate)
        for (condition, settings), folder in zip(groups, folder_names(labels), strict=True)
    ]
    index = None
    if has_conditions and store is not None:
        listing = {"conditions": [contest.folder for contest in contests]}
        index = Index(SWEEP, listing, describe(experiment, options.get("compiled", True)))

    def scoring(results: list[list[Result]]) -> list[Score]:
        """One score for all. If any condition fixes the total reward, that cannot be it."""
        own = [chosen_score(score, under_one) for under_one in results]
        return [score_of(next((found for found in own if found != TOTAL_REWARD), own[0]), score_name)] * len(own)

    sweeps = tune(
        contests,
        scoring=scoring,
        choosing=lambda rows: list(map(best_of, rows)),
        selection_runs=selection_runs,
        store=store,
        index=index,
        options=options,
    )
    return Conditions(sweeps) if has_conditions else sweeps[0]


def sweep_each(
    contenders: Mapping[str, tuple[AnyPlan, Space]],
    *,
    samples: int | None = None,
    store: str | Path | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Tune several agents with the same budget of settings and runs, ready for `compare`. The options are `sweep`'s."""
    budgets = {}
    for name, (experiment, space) in contenders.items():
        require_plan(experiment)
        size = sum(len(settings) for _, settings in settings_by_condition(space, samples, experiment.seed))
        budgets[name] = size, options.get("selection_runs") or experiment.runs
    refuse_unequal(budgets)
    check_size(sum(size for size, _ in budgets.values()), "sweep")
    return {
        name: sweep(experiment, space, samples=samples, store=store and Path(store) / name, **options)
        for name, (experiment, space) in contenders.items()
    }
