"""What the linear Dyna study runs and measures. A run's score is its mean steps per episode."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from experiments import Result
from experiments.harness.analysis.statistics import Estimate, corrected, estimate
from experiments.harness.analysis.verdicts import Contrast
from experiments.harness.search.screening import Row, RunAll, ranked, screen
from experiments.harness.search.spaces import settings_in
from experiments.linear_dyna import design
from experiments.linear_dyna.design import DYNA, LAST, NO_PLANNING, SELECTION_RUNS, FeatureSet


class Performance(NamedTuple):
    """One method's chosen settings, and its runs on fresh seeds."""

    settings: dict[str, Any]
    result: Result

    @property
    def scores(self) -> np.ndarray:
        return self.result.scores("steps")

    @property
    def steps(self) -> Estimate:
        return estimate(self.scores)

    @property
    def final_steps(self) -> Estimate:
        return estimate(self.result.steps[:, -LAST:].mean(axis=1))


def backups_per_step(result: Result) -> float:
    return float(np.nansum(result.measures.get("backups", 0)) / np.nansum(result.steps))


def against_dyna(methods: dict[str, Performance]) -> dict[str, Contrast]:
    """Linear Dyna less each other method, paired by seed. The intervals hold together at 95%."""
    level = corrected(0.95, len(methods) - 1)
    return {
        name: Contrast.between({DYNA: methods[DYNA].scores, name: other.scores}, level=level, lower_is_better=True)
        for name, other in methods.items()
        if name != DYNA
    }


class Assigned(NamedTuple):
    """The assignment as it is set: each p on the selection seeds, then every method at the same step size."""

    by_p: dict[int, Row]
    methods: dict[str, Performance]


class Tuned(NamedTuple):
    """One set of features: each method's settings on the selection seeds, and its best on fresh ones."""

    features: FeatureSet
    tried: dict[str, list[Row]]
    methods: dict[str, Performance]

    def by_alpha(self, p: int) -> dict[float, Row]:
        rows = self.tried[DYNA if p else NO_PLANNING]
        return {row.settings["alpha"]: row for row in rows if row.settings.get("planning_steps", 0) == p}

    def gain(self, alpha: float, p: int) -> Contrast:
        """Planning against none, at one step size. The intervals of one set of features hold together at 95%."""
        scores = {"with": self.by_alpha(p)[alpha].scores, "without": self.by_alpha(0)[alpha].scores}
        return Contrast.between(scores, level=corrected(0.95, len(self.tried[DYNA])), lower_is_better=True)


def as_assigned(names: Sequence[str], run: RunAll) -> Assigned:
    contenders, alpha = design.contenders(design.STAND_IN), {"alpha": design.ASSIGNED_ALPHA}
    every_p = [*design.FEWER_P, *design.ASSIGNED_P]
    rows = screen(contenders[DYNA][0].varied, [alpha | {"planning_steps": p} for p in every_p], SELECTION_RUNS, run=run)
    by_p = dict(zip(every_p, rows, strict=True))
    chosen = dict.fromkeys(names, alpha) | {DYNA: ranked(by_p[p] for p in design.ASSIGNED_P)[0].settings}
    return Assigned(by_p, _on_fresh_seeds(design.STAND_IN, chosen, run))


def tune(features: FeatureSet, names: Sequence[str], run: RunAll) -> Tuned:
    tried = {
        name: screen(experiment.varied, settings_in(grid, None, 0), SELECTION_RUNS, run=run)
        for name, (experiment, grid) in design.contenders(features).items()
        if name in names
    }
    chosen = {name: ranked(rows)[0].settings for name, rows in tried.items()}
    return Tuned(features, tried, _on_fresh_seeds(features, chosen, run))


def _on_fresh_seeds(features: FeatureSet, chosen: dict[str, dict[str, Any]], run: RunAll) -> dict[str, Performance]:
    contenders = design.contenders(features)
    results = run([contenders[name][0].varied(settings) for name, settings in chosen.items()])
    return {name: Performance(chosen[name], result) for name, result in zip(chosen, results, strict=True)}
