"""What the linear Dyna study measures."""

from typing import Any, NamedTuple

import numpy as np

from experiments import Result, Sweep, compare
from experiments.harness.analysis.comparison import Comparison
from experiments.harness.analysis.statistics import Estimate, estimate
from experiments.linear_dyna.design import DYNA, LAST, NO_PLANNING, OWN_STEP, FeatureSet


class Performance(NamedTuple):
    """How well one method's runs end, and what they cost."""

    result: Result

    @property
    def final_steps(self) -> Estimate:
        return estimate(self.result.steps[:, -LAST:].mean(axis=1))

    @property
    def stuck_runs(self) -> int:
        return int(self.result.cut_off[:, -LAST:].all(axis=1).sum())

    @property
    def backups_per_step(self) -> float:
        return np.sum(self.result.measures.get("backups", 0)) / self.result.steps.sum()

    @property
    def seconds_per_step(self) -> float:
        """The processor time of a real step with its planning. The median leaves out the run that compiles."""
        return float(np.median(self.result.seconds / self.result.total("steps").clip(1)))


class Findings(NamedTuple):
    """What was measured on one set of features.

    Attributes:
        planning, unplanned: At the untuned step size, the sweep over p and the result of p = 0.
        tuned: Each contender's sweep.
    """

    features: FeatureSet
    planning: Sweep
    unplanned: Result
    tuned: dict[str, Sweep]

    @property
    def untuned(self) -> Comparison:
        """The best p against p = 0, on fresh seeds."""
        return compare({f"{DYNA}, best p": self.planning.result, NO_PLANNING: self.unplanned})

    @property
    def every_p_overlaps(self) -> bool:
        scores = [row.estimate for row in self.planning.rows]
        return all(one.low <= other.high for one in scores for other in scores)

    @property
    def winners(self) -> dict[str, Result]:
        """Each contender's best setting on fresh seeds. One whose every setting diverged is missing."""
        return {name: found.result for name, found in self.tuned.items() if found.fresh}

    @property
    def performances(self) -> dict[str, Performance]:
        return {name: Performance(result) for name, result in self.winners.items()}

    @property
    def against_dyna(self) -> Comparison | None:
        return compare(self.winners, baseline=DYNA) if DYNA in self.winners else None

    @property
    def own_step(self) -> Comparison | None:
        """Planning with a step size of its own against no planning."""
        pair = {name: self.winners[name] for name in (OWN_STEP, NO_PLANNING) if name in self.winners}
        return compare(pair) if len(pair) == 2 else None

    def summary(self) -> dict[str, Any]:
        best_p = self.planning.settings["planning_steps"]
        return {
            "untuned": {"tried": _tried(self.planning), "best_p": best_p, **self.untuned.summary()[0]},
            "tuned": {
                name: {"winner": found.fresh and found.settings, "tried": _tried(found)}
                for name, found in self.tuned.items()
            },
            "contrasts": self.against_dyna.summary() if self.against_dyna else [],
        }


def _tried(found: Sweep) -> list[dict[str, Any]]:
    """Every setting tried, as JSON."""
    return [
        {
            **row.settings,
            "total_reward": None if row.failures else row.estimate.mean,
            "runs_diverged": int(row.result.diverged.sum()),
        }
        for row in found.rows
    ]
