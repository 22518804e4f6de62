"""The report of the linear Dyna study. Its sentences follow from the numbers."""

from typing import Any

import numpy as np

from experiments.harness.analysis.comparison import Comparison, compare
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import Table, settings_text
from experiments.harness.result import Result
from experiments.harness.search.sweeps import Sweep
from experiments.harness.study import Study
from experiments.linear_dyna.design import BASE, DYNA, EPISODES, MAX_STEPS, NO_PLANNING, OWN_STEP, Findings
from experiments.linear_dyna.figures import seconds_per_step

LAST = 10  # episodes that show the final level


def write(study: Study, findings: list[Findings], stresses: dict[str, Result]) -> None:
    """Write report.md, and the study's part of summary.json."""
    first = findings[0].tuned[DYNA].rows
    study.report(
        "Linear Dyna on Mountain Car",
        "The assignment takes its settings from an earlier homework that could not be found. **The stand-in is an "
        "assumption:** 4 × 8 Gaussians with standard deviations 0.2 and 0.02, and α = 0.001. Beside it stand "
        "well-conditioned features: 8 × 8 Gaussians with a standard deviation of half their spacing, scaled to sum to "
        f"1, and α = 0.1. Throughout, ε = {BASE['epsilon']}, γ = {BASE['gamma']} and F starts at 0.1 I.",
        f"A run has {EPISODES} episodes, each cut off at {MAX_STEPS:,} steps. The total reward is minus its steps. "
        "Entries are means over runs ± one standard error. A setting with a diverged run has no mean and cannot win.",
        "## Choosing p",
        "![The best p against no planning](planning_steps.png)",
        *(paragraph for it in findings for paragraph in _untuned(study, it)),
        "## Every method tuned with the same budget",
        f"Each method tries {len(first)} settings with {first[0].result.runs} runs each on the selection seeds, and "
        "its winner runs on fresh ones. Linear Dyna spends its settings on three step sizes and three values of p. "
        "Its variant with its own planning α departs from the assignment, which has one α for everything. The grids "
        "are narrow, and were placed after trial runs.",
        "![Against episodes](episodes.png)",
        "![Against computation](computation.png)",
        "Processor times depend on the machine and its load.",
        *(paragraph for it in findings for paragraph in _tuned(study, it)),
        "![The tuning](step_sizes.png)",
        "## Divergence",
        *_stability(stresses),
    )


def _rows(found: Sweep) -> list[dict[str, Any]]:
    """Every setting tried, as JSON."""
    return [
        {
            **row.settings,
            "total_reward": None if row.result.failures else row.estimate.mean,
            "runs_diverged": int(row.result.diverged.sum()),
        }
        for row in found.rows
    ]


def _untuned(study: Study, it: Findings) -> list[str]:
    comparison = compare(it.untuned)
    [gap], best = comparison.contrasts, it.planning.settings["planning_steps"]
    study.summary[it.features.key] = {
        "untuned": {"tried": _rows(it.planning), "best_p": best, **comparison.summary()[0]}
    }
    scores = [row.estimate for row in it.planning.rows]
    is_flat = max(score.low for score in scores) <= min(score.high for score in scores)
    tried = [[row.settings["planning_steps"], row.result.failures or row.estimate] for row in it.planning.rows]
    verdict = {None: "makes no clear difference", NO_PLANNING: "hurts"}.get(gap.winner, "helps")
    failures = it.planning.result.failures or it.unplanned.failures
    return [
        f"### {it.features.label}, α = {it.features.alpha:g}",
        Table(["p", "total reward on the selection seeds"], tried).markdown(),
        f"The best is p = {best}{', though all the intervals overlap' * bool(is_flat)}. "
        + (
            f"On fresh seeds {failures}, so there is no verdict."
            if failures
            else f"On {it.unplanned.runs} fresh seeds it earns {it.planning.result.estimate()}, against "
            f"{it.unplanned.estimate()} for p = 0. **At this step size planning {verdict}** "
            f"(95% interval of the difference: {gap.difference.interval})."
        ),
    ]


def _tuned(study: Study, it: Findings) -> list[str]:
    rows = []
    for name, result in it.winners.items():
        found, backups = it.tuned[name], result.measures.get("backups", np.zeros(1))
        rows.append(
            [
                name,
                settings_text(found.settings),
                result.failures or result.estimate(),
                estimate(result.steps[:, -LAST:].mean(axis=1)),
                int(result.cut_off.sum()),
                "undefined" if result.failures else f"{backups.sum() / result.steps.sum():,.0f}",
                f"{1e6 * seconds_per_step(result):.2f}",
                sum(bool(row.result.failures) for row in found.rows),
            ]
        )
    header = ["", "winner", "total reward", f"steps, last {LAST} episodes", "cut-offs", "planning updates a step"]
    notes = [f"{name}: {notice}" for name, found in it.tuned.items() for notice in found.notices()]
    paragraphs = [f"### {it.features.label}", Table([*header, "µs a step", "settings that diverged"], rows).markdown()]
    summary = study.summary[it.features.key]
    summary["tuned"] = {
        name: {"winner": found.fresh and found.settings, "tried": _rows(found)} for name, found in it.tuned.items()
    }
    if DYNA in it.winners:
        comparison = compare(it.winners, baseline=DYNA)
        summary["contrasts"] = comparison.summary()
        paragraphs += [comparison.tables()[1].markdown(), _conclusion(comparison)]
    return [*paragraphs, "\n".join(f"- {note}" for note in notes)]


def _conclusion(comparison: Comparison) -> str:
    groups = {
        "is clearly ahead of": [it.first for it in comparison.contrasts if it.winner == DYNA],
        "is clearly behind": [it.first for it in comparison.contrasts if it.winner == it.first],
        "cannot be told from": [it.first for it in comparison.contrasts if it.winner is None],
    }
    sentences = [f"Tuned linear Dyna {verb}: {'; '.join(names)}." for verb, names in groups.items() if names]
    results = comparison.results
    if {OWN_STEP, NO_PLANNING} <= results.keys():
        [gap] = compare({name: results[name] for name in (OWN_STEP, NO_PLANNING)}).contrasts
        verb = {OWN_STEP: "beats", NO_PLANNING: "loses to", None: "cannot be told from"}[gap.winner]
        sentences.append(f"With its own planning α it {verb} p = 0 (95% interval {gap.difference.interval}).")
    ratio = seconds_per_step(results[DYNA]) / min(map(seconds_per_step, results.values()))
    return " ".join([*sentences, f"A step of linear Dyna costs {ratio:,.0f} times that of the cheapest method."])


def _stability(stresses: dict[str, Result]) -> list[str]:
    rows = [
        [
            label,
            result.runs,
            result.steps.shape[1],
            int(result.diverged.sum()),
            int(result.cut_off[:, -LAST:].all(axis=1).sum()),
            estimate(result.steps[:, -LAST:].mean(axis=1)),
        ]
        for label, result in stresses.items()
    ]
    header = ["p = 10", "runs", "episodes", "diverged", "stuck", f"steps, last {LAST} episodes"]
    failed = sum(int(result.diverged.sum()) for label, result in stresses.items() if label.startswith("defaults"))
    return [
        "With overlapping features no real state looks like a unit vector, the maximum over actions is taken for each "
        "feature apart, and nothing keeps F from expanding. A run has diverged when an update is no longer finite. "
        f"It is stuck when its last {LAST} episodes were all cut off. The defaults are those of `LinearDyna`, "
        "but for the start of the model, which is F = 0.1 I and b = 0 throughout this study.",
        Table(header, rows).markdown(),
        f"**{failed} runs with the defaults diverged.**" if failed else "No run with the defaults diverged.",
    ]
