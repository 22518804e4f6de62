"""Choose settings on one set of seeds, and report the winner on another."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.scores import TOTAL_REWARD, Score, ScoreLike, default_score, score_of, why_chosen
from experiments.harness.analysis.tables import Table, settings_text
from experiments.harness.execution.isolation import untrained
from experiments.harness.execution.jobs import run_all
from experiments.harness.execution.preflight import UnusedSettingWarning, check_memory, runner_for, unused_settings
from experiments.harness.plan import AnyPlan, Plan
from experiments.harness.result import Result
from experiments.harness.search.screening import Row, all_tie, doubts, no_winner, ranked, rows_table, screen
from experiments.harness.search.spaces import Space, settings_in
from experiments.harness.seeding import global_generators_restored
from experiments.harness.storage.files import FORMAT_VERSION, MANIFEST, SWEEP, Unfinished, locked, read_json, write_json
from experiments.harness.storage.identity import describe, jsonable, task_key
from experiments.harness.storage.store import load_result, read_manifest, refuse_occupied, refuse_other_task
from rlglue import RLGlueError, SettingsError

BUDGET_PER_EPISODE, LEAST_BUDGET = 10_000, 1_000_000


@dataclass(frozen=True, repr=False)
class Sweep:
    """Every setting tried, and the winner's runs on fresh seeds.

    Attributes:
        rows: In the order tried. The best row's own score is too good, having been chosen for it: report `result`.
        fresh: The winner's row on fresh seeds, or None if no setting can win.
    """

    rows: list[Row]
    fresh: Row | None

    @property
    def score(self) -> Score:
        """What the settings were ranked by."""
        return self.rows[0].score

    @property
    def score_name(self) -> str:
        return self.score.label

    @property
    def _winner(self) -> Row:
        if self.fresh is None:
            raise RLGlueError(f"The sweep has no winner: {no_winner(self.rows)}.")
        return self.fresh

    @property
    def settings(self) -> dict[str, Any]:
        """The winning values of the settings that were varied."""
        return self._winner.settings

    @property
    def result(self) -> Result:
        """The winner's runs on fresh seeds."""
        return self._winner.result

    def notices(self) -> list[str]:
        if self.fresh is None:
            return [f"There is no winner: {no_winner(self.rows)}."]
        is_default = self.score == default_score(row.result for row in self.rows)
        chosen = why_chosen(self.score) if is_default else []
        return chosen + doubts(self.rows) + self.result.notices(self.fresh.scores, self.score.sign)

    def ranked(self) -> list[Row]:
        """The rows from best to worst, with the failed ones last."""
        return ranked(self.rows)

    def table(self, most: int | None = None) -> Table:
        """The settings from best to worst, or only the `most` best."""
        first = self.rows[0].result
        budget = first.description["step_budget"]
        notes = [
            f"{len(self.rows)} settings of {first.name}, {first.runs} runs each on the selection seeds"
            + (f", at most {budget:,} steps a run." if budget else ".")
        ]
        if self.fresh:
            found = self.fresh.estimate
            outcome = "All runs tie, so nothing was chosen. The first" if all_tie(self.rows) else "Winner"
            notes.append(
                f"{outcome}: {settings_text(self.settings)}. On {self.result.runs} fresh seeds: {found} "
                f"(95% interval {found.interval})."
            )
        return rows_table(self.ranked()[:most], self.score_name, notes + self.notices())

    def plot(self, path: str | Path | None = None, **options: Any) -> Any:
        """A sensitivity curve for each setting, and a heat map of two. See `sweep_plots.plot_sweep`."""
        from experiments.harness.plotting.sweep_plots import plot_sweep

        return plot_sweep(self.rows, path, **options)

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_() + self.plot().as_html()


def sweep(
    experiment: AnyPlan,
    space: Space,
    *,
    samples: int | None = None,
    selection_runs: int | None = None,
    score: ScoreLike = None,
    score_name: str | None = None,
    translate: Callable[[Mapping[str, Any]], Mapping[str, Any]] | None = None,
    store: str | Path | None = None,
    **options: Any,
) -> Sweep:
    """Find the agent's best settings, then run them on the experiment's own seeds, which took no part in the choice.

    A setting with a run that diverges or exhausts the step budget stays in the table and cannot win. Where nothing
    else bounds a run, the budget is 10,000 steps for each episode, and at least a million.

    Args:
        space: A dict of lists, or with `samples` also of ranges such as `LogUniform`. Or a list of settings.
        samples: Try this many random settings in place of the whole grid.
        selection_runs: Runs for each setting; by default the experiment's.
        score: A name, or a function from a result to one number for each run, higher being better. The default is the
            total reward, or where the task fixes that a score that can differ.
        translate: From a point of the space to the settings that it stands for, if those are not its own keys.
        store, **options: As for `Experiment.run`.
    """
    settings = settings_in(space, samples, experiment.seed)
    score = score and score_of(score)
    if isinstance(experiment, Plan) and experiment.episodes and not (experiment.max_steps or experiment.step_budget):
        experiment = replace(experiment, step_budget=max(BUDGET_PER_EPISODE * experiment.episodes, LEAST_BUDGET))
    runs = experiment.runs if selection_runs is None else selection_runs

    def build(setting: Mapping[str, Any]) -> AnyPlan:
        return experiment.varied(translate(setting) if translate else setting)

    check_memory([replace(experiment, runs=runs)], times=len(settings))
    _refuse_unread_keys(build(settings[0]), settings[0])
    folder = None if store is None else Path(store).expanduser()
    compiled = options.get("compiled", True)
    names: dict[str, list[str]] = {}

    def run(within: str, experiments: Sequence[AnyPlan]) -> list[Result]:
        if folder is None:
            return run_all(experiments, **options)
        names[within] = _folder_names(folder, within, [describe(plan, compiled) for plan in experiments])
        return run_all(experiments, [folder / name for name in names[within]], lock=False, **options)

    with locked(folder) if folder else nullcontext(), warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusedSettingWarning)
        manifest = _claim(folder, describe(experiment, compiled)) if folder else {}
        rows = screen(build, settings, runs, score, partial(run, "settings"))
        chosen, fresh = score_of(rows[0].score, score_name), None
        rows = [replace(row, score=chosen) for row in rows]
        if (
            all_tie(rows)
            and chosen.name == TOTAL_REWARD.name != (better := default_score(row.result for row in rows)).name
        ):
            raise SettingsError(f"The task fixes the total reward, so it can rank nothing. Use score={better.name!r}.")
        if not no_winner(rows):
            best = ranked(rows)[0].settings
            [result] = run("fresh", [build(best)])
            fresh = Row(best, result.scores(chosen), chosen, result)
        found = Sweep(rows, fresh)
        if folder:
            stored = {
                "rows": list(map(_stored, rows, names["settings"])),
                "fresh": fresh and _stored(fresh, *names["fresh"]),
            }
            manifest["is_translated"] = translate is not None
            write_json(folder / SWEEP, {**manifest, "score": chosen.name, "score_name": chosen.label, **stored})
    return found


def sweep_each(
    contenders: Mapping[str, tuple[AnyPlan, Space]],
    *,
    samples: int | None = None,
    store: str | Path | None = None,
    **options: Any,
) -> dict[str, Sweep]:
    """Tune several agents with the same budget of settings and runs, ready for `compare`. The options are `sweep`'s."""
    budgets = {
        name: (len(settings_in(space, samples, experiment.seed)), options.get("selection_runs") or experiment.runs)
        for name, (experiment, space) in contenders.items()
    }
    if len(set(budgets.values())) > 1:
        listed = "; ".join(f"{name}: {size} settings × {runs} runs" for name, (size, runs) in budgets.items())
        raise SettingsError(f"The tuning budgets differ ({listed}). Give the same number of samples and runs to all.")
    return {
        name: sweep(experiment, space, samples=samples, store=store and Path(store) / name, **options)
        for name, (experiment, space) in contenders.items()
    }


def _refuse_unread_keys(trial: AnyPlan, setting: Mapping[str, Any]) -> None:
    if not isinstance(trial, Plan):
        return
    with global_generators_restored(), untrained(trial.agent):
        for key, message in unused_settings(runner_for(trial, compiled=False)):
            if key in {name.partition(".")[0] for name in setting}:
                raise SettingsError(message)
            warnings.warn(message, UnusedSettingWarning, stacklevel=3)


def _claim(folder: Path, description: dict[str, Any]) -> dict[str, Any]:
    """Make sure that the folder is this sweep's. Each setting has a folder of its own, so a grid may grow."""
    manifest = {"format": FORMAT_VERSION, "experiment": description}
    if (folder / SWEEP).exists() and (folder / "settings").exists():
        stored = read_json(folder / SWEEP, "format", "experiment")
        refuse_other_task(folder, {**stored["experiment"], "format": stored["format"]}, description)
    else:
        if (folder / SWEEP).exists():
            read_json(folder / SWEEP, "format", "experiment")
        refuse_occupied(folder, MANIFEST)
        write_json(folder / SWEEP, manifest)
    return manifest


def _folder_names(folder: Path, within: str, descriptions: Sequence[dict[str, Any]]) -> list[str]:
    """A folder for each experiment: the one that holds its task already, or a new one. Twins get one each."""
    existing: dict[str, list[str]] = defaultdict(list)
    for file in sorted(folder.glob(f"{within}/*/{MANIFEST}")):
        existing[task_key(read_manifest(file.parent))].append(file.parent.name)
    taken, names = {name for found in existing.values() for name in found}, []
    for key in map(task_key, descriptions):
        unused = (name for name in chain([key], (f"{key}-{number}" for number in count(2))) if name not in taken)
        names.append(existing[key].pop(0) if existing[key] else next(unused))
        taken.add(names[-1])
    return [f"{within}/{name}" for name in names]


def stored_score(stored: Mapping[str, Any]) -> Score:
    """The score of a stored sweep. Format 1 kept only its label."""
    name = stored.get("score", "total_reward" if stored["score_name"] == "total reward" else None)
    return score_of(name, stored["score_name"]) if name else Score(None, stored["score_name"], None)


def _stored(row: Row, folder: str) -> dict[str, Any]:
    scores = [score if np.isfinite(score) else None for score in row.scores.tolist()]
    return {"settings": jsonable(row.settings), "folder": folder, "scores": scores}


def load(folder: str | Path) -> Any:
    """The `Result` or `Sweep` stored in a folder. Nothing is imported or unpickled."""
    folder = Path(folder).expanduser()
    if not (folder / SWEEP).is_file():
        return load_result(folder)
    stored = read_json(folder / SWEEP, "experiment")
    if "rows" not in stored:
        raise Unfinished(f"The sweep in {folder} has not finished. Run the same command again to complete it.")

    def row(entry: dict[str, Any]) -> Row:
        scores, result = np.array(entry["scores"], float), load_result(folder / entry["folder"])
        return Row(entry["settings"], scores, stored_score(stored), result.first(len(scores)))

    return Sweep(list(map(row, stored["rows"])), stored["fresh"] and row(stored["fresh"]))
