"""Choose settings on one set of seeds, and report the winner on another."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.tables import Table, settings_text
from experiments.harness.execution.jobs import run_all
from experiments.harness.execution.preflight import UnusedSettingWarning, check_memory, unused_settings
from experiments.harness.experiment import Experiment
from experiments.harness.result import Result, Score
from experiments.harness.search.screening import Row, doubts, ranked, rows_table, screen
from experiments.harness.search.spaces import Space, merged, settings_in
from experiments.harness.seeding import global_generators_restored
from experiments.harness.storage.files import FORMAT_VERSION, StoreError, locked, read_json, write_json
from experiments.harness.storage.identity import code_roots, describe, jsonable, key_of
from experiments.harness.storage.store import MANIFEST, SWEEP, load_result, refuse_mixing, refuse_occupied
from rlglue import RLGlueError, SettingsError
from rlglue.fingerprint import own_changes_ignored

BUDGET_PER_EPISODE, LEAST_BUDGET = 10_000, 1_000_000


@dataclass(frozen=True, repr=False)
class Sweep:
    """Every setting tried, and the winner's runs on fresh seeds.

    Attributes:
        rows: In the order tried. The best row's own score is too good, having been chosen for it: report `result`.
        fresh: The winner's row on fresh seeds, or None if no setting finished all its runs.
    """

    rows: list[Row]
    fresh: Row | None
    score_name: str

    @property
    def _winner(self) -> Row:
        if self.fresh is None:
            raise RLGlueError("The sweep has no winner: in every setting some run diverged or exhausted the budget.")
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
            return ["No setting finished all its runs, so there is no winner."]
        return doubts(self.rows) + self.result.notices()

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
            notes.append(
                f"Winner: {settings_text(self.settings)}. On {self.result.runs} fresh seeds: {found} "
                f"(95% interval {found.interval})."
            )
        return rows_table(self.ranked()[:most], self.score_name, notes + self.notices())

    def plot(self, path: str | Path | None = None, **options: Any) -> Any:
        """A sensitivity curve for each setting, and a heat map of two. See `sweep_plots.plot_sweep`."""
        from experiments.harness.plotting.sweep_plots import plot_sweep

        return plot_sweep(self, path, **options)

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_() + self.plot().as_html()


def sweep(
    experiment: Experiment,
    space: Space,
    *,
    samples: int | None = None,
    selection_runs: int | None = None,
    score: Score = None,
    score_name: str | None = None,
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
        score: A function from a result to one number for each run, higher being better. The default is total reward.
        store, **options: As for `Experiment.run`.
    """
    settings = settings_in(space, samples, experiment.seed)
    if experiment.episodes and not (experiment.max_steps or experiment.step_budget):
        experiment = replace(experiment, step_budget=max(BUDGET_PER_EPISODE * experiment.episodes, LEAST_BUDGET))
    runs = experiment.runs if selection_runs is None else selection_runs

    def build(setting: Mapping[str, Any]) -> Experiment:
        return replace(experiment, agent_info=merged(experiment.agent_info, setting))

    check_memory([replace(experiment, runs=runs)], times=len(settings))
    _refuse_unread_keys(build(settings[0]), settings[0])
    folder = None if store is None else Path(store).expanduser()
    compiled = options.get("compiled", True)
    names: dict[str, list[str]] = {}

    def run(within: str, experiments: Sequence[Experiment]) -> list[Result]:
        keys = [f"{within}/{key_of(describe(it, compiled))}" if folder else "" for it in experiments]
        firsts = {key: at for at, key in reversed(list(enumerate(keys)))}
        names[within] = [key if firsts[key] == at else f"{key}-{at}" for at, key in enumerate(keys)]
        return run_all(experiments, [folder and folder / name for name in names[within]], lock=False, **options)

    with locked(folder) if folder else nullcontext(), warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusedSettingWarning)
        manifest = _claim(folder, describe(experiment, compiled)) if folder else {}
        rows = screen(build, settings, runs, score, partial(run, "settings"))
        best, fresh = ranked(rows)[0], None
        if not np.isnan(best.scores).any():
            [result] = run("fresh", [build(best.settings)])
            fresh = Row(best.settings, result.scores(score), result)
        found = Sweep(rows, fresh, score_name or ("score" if score else "total reward"))
        if folder:
            stored = {
                "rows": list(map(_stored, rows, names["settings"])),
                "fresh": fresh and _stored(fresh, *names["fresh"]),
            }
            write_json(folder / SWEEP, {**manifest, "score_name": found.score_name, **stored})
    return found


def sweep_each(
    contenders: Mapping[str, tuple[Experiment, Space]],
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
        listed = "; ".join(f"{name}: {count} settings × {runs} runs" for name, (count, runs) in budgets.items())
        raise SettingsError(f"The tuning budgets differ ({listed}). Give the same number of samples and runs to all.")
    return {
        name: sweep(experiment, space, samples=samples, store=store and Path(store) / name, **options)
        for name, (experiment, space) in contenders.items()
    }


def _refuse_unread_keys(trial: Experiment, setting: Mapping[str, Any]) -> None:
    with global_generators_restored(), own_changes_ignored(code_roots(trial)):
        for key, message in unused_settings(trial):
            if key in {name.partition(".")[0] for name in setting}:
                raise SettingsError(message)
            warnings.warn(message, UnusedSettingWarning, stacklevel=3)


def _claim(folder: Path, description: dict[str, Any]) -> dict[str, Any]:
    """Make sure that the folder is this sweep's. Each setting has a folder of its own, so a grid may grow."""
    manifest = {"format": FORMAT_VERSION, "experiment": description}
    if (folder / SWEEP).exists() and (folder / "settings").exists():
        refuse_mixing(folder, read_json(folder / SWEEP, "experiment")["experiment"], description)
    else:
        if (folder / SWEEP).exists():
            read_json(folder / SWEEP, "format", "experiment")
        refuse_occupied(folder, MANIFEST)
        write_json(folder / SWEEP, manifest)
    return manifest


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
        raise StoreError(f"The sweep in {folder} has not finished. Run the same command again to complete it.")

    def row(entry: dict[str, Any]) -> Row:
        scores, result = np.array(entry["scores"], float), load_result(folder / entry["folder"])
        return Row(entry["settings"], scores, result.first(len(scores)))

    return Sweep(list(map(row, stored["rows"])), stored["fresh"] and row(stored["fresh"]), stored["score_name"])
