"""`verify`: are the stored numbers what the code gives?"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from experiments.checking.inspection import error_text
from experiments.checking.verification.rebuilding import Library, NotRebuilt
from experiments.checking.verification.rerunning import changes_since, json_differences, rerun
from experiments.checking.verification.scoring import score_at_hand, score_differences
from experiments.checking.verification.verdicts import MATCH, MISMATCH, NOT_RERUN, Verdict, Verification
from experiments.harness.analysis.scores import Score
from experiments.harness.catalogue import studies
from experiments.harness.classes import import_file, split_reference
from experiments.harness.plan import merged, whole_number
from experiments.harness.result import Result
from experiments.harness.search.screening import Candidate, no_winner, ranked
from experiments.harness.search.sweeps import stored_score
from experiments.harness.seeding import global_generators_restored, seeds_of, selection_seed
from experiments.harness.storage.files import (
    MANIFEST,
    RUNS,
    SUMMARY,
    SWEEP,
    StoreError,
    Unfinished,
    read_arrays,
    read_json,
)
from experiments.harness.storage.identity import jsonable, roles_of, task_of
from experiments.harness.storage.store import load_result
from rlglue import RLGlueError, SettingsError


def verify(
    folder: str | Path,
    *files: str | Path,
    sample: int | None = 3,
    seed: int | None = None,
    workers: int | None = None,
) -> Verification:
    """Recompute a folder's summaries from its per-run data, and make some of its runs again.

    Args:
        folder: A result, a sweep, a study, or a folder of those.
        files: The Python files that define any classes and measures that are not built in. No other is imported.
        sample: How many runs of each result to make again; None for all.
        seed: Fixes the sample. By default nobody can know beforehand which runs it holds.
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise StoreError(f"There is no folder {folder}.")
    sample = sample if sample is None else whole_number("sample", sample, 0)
    workers = workers if workers is None else whole_number("workers", workers, 1)
    rng = np.random.default_rng(seed if seed is None else whole_number("seed", seed, 0))
    references = [split_reference(str(file)) for file in files]
    if None in references:
        raise SettingsError(f"{files[references.index(None)]} is no .py file. Verify one folder at a time.")
    library = Library([import_file(reference[0]) for reference in references if reference])
    verifier = _Verifier(library, sample, rng, workers)
    with global_generators_restored(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        verifier.visit(folder)
    if not verifier.found.verdicts:
        raise StoreError(f"{folder} holds no stored result, sweep or study.")
    if files and not library.used:
        verifier.found.notes.append("No class of the named files was run: these results do not come from them.")
    return verifier.found


@dataclass
class _Verifier:
    library: Library
    sample: int | None
    rng: np.random.Generator
    workers: int | None
    found: Verification = field(default_factory=Verification)

    @contextmanager
    def judging(self, folder: Path) -> Iterator[Verdict]:
        """A new verdict. Files that cannot be read are a mismatch, and spoil no other folder's verdict."""
        verdict = Verdict(str(folder))
        self.found.verdicts.append(verdict)
        try:
            yield verdict
        except RLGlueError as error:
            verdict.add(NOT_RERUN if isinstance(error, Unfinished) else MISMATCH, str(error))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            verdict.add(MISMATCH, f"its files are damaged or edited ({type(error).__name__}: {error})")

    def visit(self, folder: Path) -> None:
        if (folder / SWEEP).is_file():
            self.sweep(folder)
        elif (folder / MANIFEST).is_file():
            self.result(folder, self.sample)
        elif (folder / SUMMARY).is_file():
            self.study(folder)
        else:
            for inner in sorted(folder.iterdir()):
                if inner.is_dir() and not inner.is_symlink() and not inner.name.startswith("."):
                    self.visit(inner)

    def result(self, folder: Path, sample: int | None) -> Result | None:
        with self.judging(folder) as verdict:
            result = load_result(folder)
            edits = json_differences(read_json(folder / SUMMARY), result.summary(), f"{SUMMARY}: ")
            verdict.compare(edits + _dropped_runs(folder, result), f"the summary follows from its {result.runs} runs")
            score = self.score(result, verdict) if result.remembered else None
            count = result.runs if sample is None else min(sample, result.runs)
            if count:
                self.rerun(result, sorted(self.rng.choice(result.runs, count, replace=False).tolist()), score, verdict)
            elif self.sample == 0:
                verdict.add(NOT_RERUN, "no run was made again, as asked")
            return result
        return None

    def score(self, result: Result, verdict: Verdict) -> Score | None:
        """Recompute the remembered score, and return it. A thinned result's is confirmed by the runs made again."""
        score = score_at_hand(result, self.library)
        if score is None:
            verdict.add(NOT_RERUN, f"the scores ({result.score.label}) come from a function that no named file holds")
        elif "thinned" not in result.description:
            edits = list(score_differences(result, result, score, range(result.runs)).values())
            verdict.compare(edits[:3], f"the scores ({score.label}) follow from the runs")
        return score

    def rerun(self, result: Result, runs: list[int], score: Score | None, verdict: Verdict) -> None:
        try:
            experiments = self.library.experiments(result.description, Path(verdict.folder))
        except NotRebuilt as reason:
            return verdict.add(NOT_RERUN, f"no run was made again: {reason}")
        derived = self.library.derivations(result.description)
        attempts: list[dict[int, str]] = []
        crashes = []
        for experiment in experiments:
            try:
                attempts.append(rerun(experiment, result, derived, runs, self.workers, score))
            except ImportError as error:
                return verdict.add(NOT_RERUN, f"no run was made again: {error}")
            except (Exception, SystemExit) as error:
                crashes.append(f"run again, it {error_text(error)}")
            if {} in attempts:
                break
        experiment, closest = experiments[0], min(attempts, key=len, default={})
        differing = [f"run {run}: {text}" for run, text in closest.items()] if attempts else crashes[:1]
        changes = changes_since(result, experiment, list(closest) or runs)
        changed = "; ".join(change for kind in changes.values() for change in kind)
        missing = ", ".join(sorted(result.measures.keys() - {*experiment.measures, *derived} - _outputs(result)))
        which = (
            f"all {len(runs)} runs"
            if len(runs) == result.runs
            else f"{'runs' if len(runs) > 1 else 'run'} {', '.join(map(str, runs))}"
        )
        if not differing:
            pair = " on ".join(code.__name__ for code, _ in reversed(experiment.parts().values()))
            verdict.add(MATCH, f"{which} of {pair} came out the same" + (f", although {changed}" if changed else ""))
        elif changes:
            verdict.add(f"{next(iter(changes))} changed", *differing, f"this may be why: {changed}")
        else:
            verdict.add(MISMATCH, *differing, "the code, the library versions and the processor are the same as then")
        if missing:
            verdict.add(NOT_RERUN, f"these measures were not taken again, as no code at hand is theirs: {missing}")

    def study(self, folder: Path) -> None:
        kept: dict[str, Any] = {}
        with self.judging(folder) as verdict:
            summary = read_json(folder / SUMMARY, "study", "results", "files")
            if entry := studies().get(summary["study"].partition("-part")[0]):  # it may define classes and measures
                import_module(entry.module)
            kept = {name: _inside(folder, f"data/{name}") for name in summary["results"]}
            edits = [f"{name} is missing" for name in summary["files"] if not _inside(folder, name).is_file()]
            stored = {file.parent for file in (folder / "data").rglob(MANIFEST)}
            edits += [f"{SUMMARY} leaves out {inner}" for inner in sorted(stored - set(kept.values()))]
            for name, inner in kept.items():
                if result := self.result(inner, self.sample):
                    edits += json_differences(summary["results"][name], result.summary(), f"{SUMMARY}: {name} ")
            verdict.compare(edits, f"the {len(kept)} summaries under `results` follow from their runs")
            if not kept:
                verdict.add(NOT_RERUN, "the study keeps no result that can be run again by itself")
            self.found.notes.append(
                f"{folder}: the report, figures and the study's own entries in {SUMMARY} are not recomputed. "
                "To confirm those, run the study again."
            )

    def sweep(self, folder: Path) -> None:
        with self.judging(folder) as verdict:
            stored = read_json(folder / SWEEP, "experiment")
            if "rows" not in stored:
                raise Unfinished(f"The sweep in {folder} has not finished.")
            rows, fresh, base = stored["rows"], stored["fresh"], stored["experiment"]
            score = stored_score(stored)
            candidates = [Candidate(row["settings"], np.array(row["scores"], float), score) for row in rows]
            best = None if no_winner(candidates) else candidates.index(ranked(candidates)[0])
            chosen = {best, *self.rng.permutation(len(rows))[: self.sample].tolist()}
            edits = []
            if (fresh and fresh["settings"]) != (None if best is None else rows[best]["settings"]):
                edits.append(f"{SWEEP}: the winner is not the setting with the best scores")
            for at, row in enumerate([*rows, fresh] if fresh else rows):
                is_rerun = row is fresh or at in chosen
                if result := self.result(_inside(folder, row["folder"]), self.sample if is_rerun else 0):
                    seed = base["seed"] if row is fresh else selection_seed(base["seed"])
                    edits += _row_edits(row, result, base, seed, score, stored.get("is_translated", False))
                if not is_rerun and self.found.verdicts[-1].status == MATCH:
                    self.found.verdicts.pop()
            rerun_rows = len(chosen - {None}) if self.sample != 0 else 0
            verdict.compare(edits, f"its {len(rows)} settings agree with their runs; {rerun_rows} were run again")
            if score.function is None:
                verdict.add(NOT_RERUN, f"the scores ({stored['score_name']}) come from a function that is not stored")


def _outputs(result: Result) -> set[str]:
    """The measures that a trial's function returned itself."""
    derived = result.description.get("thinned", {}).get("derived", {})
    return set() if result.has_episodes else result.measures.keys() - derived


def _inside(folder: Path, name: str) -> Path:
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise StoreError(f"it refers to {name}, which lies outside it")
    return folder / name


def _dropped_runs(folder: Path, result: Result) -> list[str]:
    """Runs are numbered from 0, and their seeds follow from the numbers."""
    arrays = read_arrays(folder / RUNS)
    wanted = [[run, *seeds_of(result.description["seed"], run)[:2]] for run in range(result.runs)]
    stored = np.column_stack([arrays[key] for key in ("run", "agent_seed", "environment_seed")]).tolist()
    return [] if stored == wanted else [f"{RUNS}: these are not runs 0 to {result.runs - 1} of the stored seed"]


def _row_edits(
    row: dict[str, Any], result: Result, base: dict[str, Any], seed: int, score: Score, is_translated: bool
) -> list[str]:
    """Where a sweep's row is not what its folder holds."""
    label, description = f"{SWEEP}: {row['folder']} ", result.description
    claimed = {key: value for key, value in task_of(base).items() if key not in ("agent", "function")} | {"seed": seed}
    if not is_translated:
        claimed["settings"] = jsonable(merged(base[roles_of(base)[-1]]["settings"], row["settings"]))
    held = {**task_of(description), "settings": result.settings}
    edits = json_differences(claimed, {key: held[key] for key in claimed}, label)
    if score.function:
        scores = result.first(len(row["scores"])).scores(score)
        edits += json_differences(
            row["scores"], [None if np.isnan(value) else value for value in scores.tolist()], f"{label}score "
        )
    return edits
