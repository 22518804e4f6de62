"""Linear Dyna with prioritised sweeping on Mountain Car.

First as the Stuttgart exercise sets it: choose p, and compare with other methods. Then over step sizes and features.
"""

import re
from typing import Any

from experiments import Study
from experiments.harness.search.screening import Row
from experiments.linear_dyna import design, figures, tables
from experiments.linear_dyna.design import FEATURE_SETS, STAND_IN
from experiments.linear_dyna.findings import Performance, against_dyna, as_assigned, backups_per_step, tune

DURATION = "4 min"


def study(study: Study) -> None:
    study.quick_size(runs=3, episodes=6, max_steps=15, env_info={"start": (0.4, 0.015)})  # just below the goal
    names = study.pick(list(design.contenders(STAND_IN)), list(figures.DRAWN))
    assigned = as_assigned(names, study.results)
    findings = [tune(features, names, study.results) for features in FEATURE_SETS]

    study.summary["assigned"] = _keep(study, "assigned", assigned.methods) | {
        "tried": _tried([*assigned.by_p.values()])
    }
    for tuned in findings:
        tried = {name: _tried(rows) for name, rows in tuned.tried.items()}
        study.summary[tuned.features.key] = _keep(study, tuned.features.key, tuned.methods) | {"tried": tried}
    study.figure("planning_steps.png", figures.planning_steps(assigned).compact_png(), "Each p against no planning")
    study.figure("step_sizes.png", figures.step_sizes(findings).compact_png(), "Each step size and p")
    study.figure("episodes.png", figures.against_episodes(findings).compact_png(), "The tuned methods")
    study.report(
        design=design,
        tables=tables,
        assigned=assigned,
        findings=findings,
        against_dyna=against_dyna,
        backups_per_step=backups_per_step,
    )


def _keep(study: Study, group: str, methods: dict[str, Performance]) -> dict[str, Any]:
    """Keep each method's fresh runs, and return their settings for the summary."""
    for name, method in methods.items():
        study.keep(re.sub(r"[^a-z0-9.]+", "-", f"{group} {name}".lower()).strip("-"), method.result)
    return {"chosen": {name: method.settings for name, method in methods.items()}}


def _tried(rows: list[Row]) -> list[dict[str, Any]]:
    return [
        {**row.settings, "steps": None if row.failures else row.estimate.mean, "diverged": row.result.diverged.sum()}
        for row in rows
    ]
