"""Adapting behaviour by intrinsic reward.

This reconstructs the three experiments of Linke et al. For each problem, learner and reward it searches for the lowest
prediction error, then runs the winner on fresh seeds.
"""

from typing import Any

from environments.prediction.reconstruction import PROBLEMS, RANGES
from environments.prediction.rewards import REWARDS
from experiments.harness.analysis.statistics import estimate
from experiments.harness.study import Study
from experiments.intrinsic import assumptions, calibration, claims, figures, outcomes, tables
from experiments.intrinsic.design import FULL, LEARNERS, QUICK, UNIFORM
from experiments.intrinsic.findings import Findings, investigate
from experiments.intrinsic.outcomes import Outcome, phase_ends

DURATION = "4 min"
QUICK_REWARDS = ("weight_change", "squared_error")


def study(study: Study) -> None:
    study.quick_size(runs=QUICK.runs)
    size = study.pick(FULL, QUICK)
    found = investigate(study.pick(tuple(REWARDS), QUICK_REWARDS), size, study.results)
    tested = claims.claims(found.groups)

    _keep(study, found)
    study.summary["claims"] = [claim._asdict() for claim in tested]
    study.write("data/sweeps.csv", tables.sweeps_csv(found.searches))
    for name, figure, caption in figures.all_figures(found):
        study.figure(f"{name}.png", figure.compact_png(), caption)
    searches = {condition: it for condition, it in found.searches.items() if condition.reward != UNIFORM}
    used = [it for condition, it in searches.items() if condition.reading == "calibrated"]
    study.report(
        found=found,
        by_problem={problem: {it: found.groups[problem, it] for it in LEARNERS} for problem in PROBLEMS},
        size=size,
        tested=tested,
        agreeing={reading: sum(map(calibration.agrees, rows)) for reading, rows in found.readings.items()},
        fitted=sum(map(calibration.agrees, found.fitted)),
        settings_tried=[len(it.screened) for it in used],
        with_lowest_alpha=sum(it.settings["alpha"] == min(RANGES["alpha"]) for it in used),
        assumptions=assumptions,
        calibration=calibration,
        claims=claims,
        outcomes=outcomes,
        tables=tables,
    )


def _keep(study: Study, found: Findings) -> None:
    """Summarise every outcome. Keep the runs of the published rows and of the curves that are drawn."""
    winners = {outcome.condition.key: outcome for group in found.groups.values() for outcome in group.values()}
    fitted = {f"fitted.{outcome.condition.key}": outcome for outcome in found.fitted}
    drawn = {key: it for key, it in winners.items() if it.condition.reward in (*figures.SHOWN, UNIFORM)}
    published = {outcome.condition.key: outcome for outcome in found.readings["calibrated"]}
    for key, outcome in (drawn | published | fitted).items():
        study.keep(key, outcome.result, arrays=["rmse"], derived={"phase_ends": phase_ends})
    study.summary["winners"] = {key: _summary(outcome) for key, outcome in winners.items()}
    study.summary["fitted"] = {key: _summary(outcome) for key, outcome in fitted.items()}


def _summary(outcome: Outcome) -> dict[str, Any]:
    return {
        "settings": outcome.settings,
        "runs": outcome.result.runs,
        "rmse": estimate(outcome.errors)._asdict(),
        "probabilities_at_phase_ends": outcome.ends.mean(axis=0, dtype=float).round(4),
    }
