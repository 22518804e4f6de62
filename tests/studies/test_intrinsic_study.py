"""The sweep, the study and the notebook on intrinsic rewards."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pytest
from effort import exhaustive
from nbclient import NotebookClient

from environments.prediction.reconstruction import PROBLEMS
from experiments import Result, cli, load
from experiments.checking import verify
from experiments.harness.execution.jobs import run_all
from experiments.harness.record import FINISHED
from experiments.intrinsic.calibration import PUBLISHED, miss, start_of
from experiments.intrinsic.claims import favours
from experiments.intrinsic.design import FULL, QUICK, UNIFORM, Condition, search
from experiments.intrinsic.outcomes import FAMILIES, excess, run_fresh, verdict
from rlglue import RLGlueError

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "intrinsic_reward.ipynb"
CONDITION = Condition("switched", "fixed", "expected_error")
CHOSEN = {"weight_change": {"step_size": 0.5, "alpha": 0.01}, UNIFORM: {"step_size": 0.25}}


def scored_by(error, seen):
    """A runner that makes no runs: the error is a function of the settings."""

    def result(experiment):
        runs = experiment.runs
        errors = np.full(runs, error({**experiment.env_info, **experiment.agent_info, "runs": runs}))
        return Result({}, {"run": np.arange(runs), "status": np.full(runs, FINISHED), "array.rmse": errors})

    def run(experiments):
        seen.extend(experiments)
        return [result(experiment) for experiment in experiments]

    return run


def test_search_finds_the_bottom_of_a_bowl_on_other_seeds():
    best, seen = {"step_size": 0.125, "alpha": 2**-6, "baseline_rate": 0.001, "beta": 1e-5}, []
    found = search(CONDITION, FULL, scored_by(lambda it: sum(np.log(it[k] / best[k]) ** 2 for k in best), seen))
    assert found.settings == best
    assert CONDITION.experiment(best).seed not in {it.seed for it in seen}


def test_more_runs_overrule_a_lucky_screening():
    run = scored_by(lambda it: it["step_size"] * (1 if it["runs"] == FULL.effort.screening_runs else -1), [])
    found = search(CONDITION._replace(reward=UNIFORM), FULL, run)
    assert (found.screened[0].settings, found.settings) == ({"step_size": 2**-7}, {"step_size": 2**-4})


def test_a_diverged_setting_cannot_win():
    run = scored_by(lambda it: np.nan if it["alpha"] > 0.01 else -it["alpha"], [])
    assert search(CONDITION, FULL, run).settings["alpha"] == 2**-7
    with pytest.raises(RLGlueError, match="no winner"):
        search(CONDITION, FULL, run, alpha=0.25)


def test_outcomes():
    group = {it: run_fresh(Condition("switched", "fixed", it), settings, QUICK) for it, settings in CHOSEN.items()}
    outcome = group["weight_change"]
    assert outcome.error_curves.mean(axis=1) == pytest.approx(outcome.errors)
    assert excess(group, "weight_change").difference.mean == pytest.approx(
        (outcome.errors - group[UNIFORM].errors).mean()
    )

    def verdict_at(factor):
        errors = group[UNIFORM].errors.mean() * (factor - 1 + np.array([-1e-7, 0, 1e-7])) + group[UNIFORM].errors
        result = replace(outcome.result, data=outcome.result.data | {"measure.rmse": errors[:, None]})
        return verdict(group | {"weight_change": replace(outcome, result=result)}, "weight_change")

    assert [verdict_at(factor) for factor in (0.9, 1.0001, 1.1)] == ["better", "about the same", "worse"]

    chances = np.where((outcome.steps <= QUICK.switch_step)[:, None], [0.1, 0.7, 0.1, 0.1], [0.7, 0.1, 0.1, 0.1])
    made_up = replace(outcome, result=replace(outcome.result, data={"measure.probabilities": chances[None]}))
    assert favours(made_up, "drifter", phase=0)
    assert not favours(made_up, "drifter", phase=1)  # it found only one of the two


@pytest.mark.parametrize("problem", PROBLEMS)
def test_families_hold_each_target_once_and_name_its_kinds(problem):
    kinds = list(zip(*PROBLEMS[problem].phases, strict=True))
    assert sorted(action for actions in FAMILIES[problem].values() for action in actions) == list(range(len(kinds)))
    for name, actions in FAMILIES[problem].items():
        assert all(", then ".join(kinds[it]).replace("noise", "noisy").split()[-1] in name for it in actions)


def test_a_published_row_counts_each_distractor_apart():
    drifter, distractor, constant = PUBLISHED["weight_change", "fixed"]
    chances = np.array([[distractor - 0.1, drifter + 0.03, constant, distractor + 0.1]])
    assert miss(Condition("drifter_distractor", "fixed", "weight_change"), chances) == pytest.approx(0.03)


@pytest.mark.parametrize("reward", ["unexpected_demon_error", "variance_of_prediction"])
def test_the_gentle_start_keeps_the_bandit_from_locking(reward):
    first, calibrated = (
        start_of(Condition("drifter_distractor", "autostep", reward, it), FULL._replace(runs=20), run_all)
        for it in ("guessed", "calibrated")
    )
    assert first.locked >= 8 and calibrated.locked == 0


def test_quick_study(tmp_path):
    cli.main(["study", "intrinsic", "--quick", "--workers", "1", "--out", str(tmp_path)])
    summary, report = json.loads((tmp_path / "summary.json").read_text()), (tmp_path / "report.md").read_text()
    assert "reconstruction" in report and "assumption" in report
    assert all(f"]({name})" in report for name in summary["files"] if name.endswith(".png"))
    assert len(summary["winners"]) == 3 * 2 * 3
    with (tmp_path / "data/sweeps.csv").open() as file:
        finalists = [row for row in csv.DictReader(file) if row["reading"] == "calibrated"]
        for key, winner in summary["winners"].items():
            kept = load(tmp_path / "data" / key).measures
            assert kept["rmse"].mean() == pytest.approx(winner["rmse"]["mean"])
            ends = np.array(winner["probabilities_at_phase_ends"])
            assert kept["phase_ends"].mean(axis=0) == pytest.approx(ends, abs=2e-3)
            rows = [row for row in finalists if key == f"{row['problem']}.{row['learner']}.{row['reward']}"]
            [row] = [it for it in rows if all(float(it[k]) == v for k, v in winner["settings"].items())]
            assert float(row["rmse"]) == min(float(it["rmse"]) for it in rows)
    assert verify(tmp_path, sample=1, workers=1)


@exhaustive
def test_notebook_runs_away_from_the_checkout(monkeypatch, tmp_path):
    monkeypatch.setenv("RLGLUE_QUICK", "1")
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in data for data in outputs) >= 4
