"""`verify`: are the stored numbers what the code gives?"""

import re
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
from experiments.checking.verification.tunings import benchmark_edits, condition_edits, row_edits, winner_edits
from experiments.checking.verification.verdicts import MATCH, MISMATCH, NOT_RERUN, Verdict, Verification
from experiments.harness.analysis.scores import Score
from experiments.harness.catalogue import studies
from experiments.harness.classes import import_file, split_reference
from experiments.harness.gallery import pages_of
from experiments.harness.plan import whole_number
from experiments.harness.result import Result
from experiments.harness.search.sweep_files import inside, read_finished, stored_score
from experiments.harness.seeding import global_generators_restored, seeds_of
from experiments.harness.storage.files import (
    BENCHMARK,
    MANIFEST,
    RUNS,
    SUMMARY,
    SWEEP,
    StoreError,
    Unfinished,
    read_arrays,
    read_json,
)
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
        folder: A result, a sweep, a benchmark, a study, or a folder of those.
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
        raise SettingsError(f"{files[references.index(None)]} is no .py file or notebook. Verify one folder at a time.")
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
        if (folder / BENCHMARK).is_file():
            self.benchmark(folder)
        elif (folder / SWEEP).is_file():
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
            entry = studies().get(re.split("-part|-figure", summary["study"])[0])
            if entry and hasattr(import_module(entry.module), "publish_gallery"):  # they define classes and measures
                pages_of(entry.module)
            kept = {name: inside(folder, f"data/{name}") for name in summary["results"]}
            edits = [f"{name} is missing" for name in summary["files"] if not inside(folder, name).is_file()]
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

    def sweep(self, folder: Path, is_part: bool = False) -> None:
        """One of many shows only its own verdict and its winner's, unless another has something to say."""
        with self.judging(folder) as verdict:
            stored = read_finished(folder / SWEEP, "rows", "conditions")
            if "conditions" in stored:
                edits = condition_edits(stored, self.sweeps(folder, stored["conditions"]))
                return verdict.compare(edits, f"its {len(stored['conditions'])} conditions vary one experiment")
            rows, fresh, score = stored["rows"], stored["fresh"], stored_score(stored)
            best, edits = winner_edits(stored)
            chosen = {best, *self.rng.permutation(len(rows))[: self.sample].tolist()}
            for at, row in enumerate([*rows, fresh] if fresh else rows):
                is_rerun = row is fresh or at in chosen
                if result := self.result(inside(folder, row["folder"]), self.sample if is_rerun else 0):
                    edits += row_edits(row, result, stored)
                if row is not fresh and (is_part or not is_rerun) and self.found.verdicts[-1].status == MATCH:
                    self.found.verdicts.pop()
            rerun_rows = len(chosen - {None}) if self.sample != 0 else 0
            verdict.compare(edits, f"its {len(rows)} settings agree with their runs; {rerun_rows} were run again")
            if not (score.function or score.code):
                verdict.add(NOT_RERUN, f"the scores ({stored['score_name']}) come from a function that is not stored")

    def sweeps(self, folder: Path, names: list[str]) -> dict[str, dict[str, Any]]:
        """Judge the sweeps that a folder lists, and return what each has stored."""
        for name in names:
            self.sweep(inside(folder, name), is_part=True)
        listed = {inside(folder, name) for name in names}
        found = {file.parent for depth in ("*", "*/*") for file in folder.glob(f"{depth}/{SWEEP}")}
        if others := ", ".join(str(inner.relative_to(folder)) for inner in sorted(found - listed)):
            self.found.notes.append(f"{folder} also holds sweeps that it does not report: {others}.")
        return {name: read_finished(inside(folder, name) / SWEEP, "rows") for name in names}

    def benchmark(self, folder: Path) -> None:
        with self.judging(folder) as verdict:
            stored = read_finished(folder / BENCHMARK, "environments")
            names = [name for row in stored["environments"].values() for name in row.values()]
            edits = benchmark_edits(stored, self.sweeps(folder, names))
            verdict.compare(
                edits, "on each environment all agents had the same task and budget, and the winners follow"
            )


def _outputs(result: Result) -> set[str]:
    """The measures that a trial's function returned itself."""
    derived = result.description.get("thinned", {}).get("derived", {})
    return set() if result.has_episodes else result.measures.keys() - derived


def _dropped_runs(folder: Path, result: Result) -> list[str]:
    """Runs are numbered from 0, and their seeds follow from the numbers."""
    arrays = read_arrays(folder / RUNS)
    wanted = [[run, *seeds_of(result.description["seed"], run)[:2]] for run in range(result.runs)]
    stored = np.column_stack([arrays[key] for key in ("run", "agent_seed", "environment_seed")]).tolist()
    return [] if stored == wanted else [f"{RUNS}: these are not runs 0 to {result.runs - 1} of the stored seed"]
