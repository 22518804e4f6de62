"""Early error against the step size, for a family of methods: the form of Figures 7.2, 9.2, 12.3, 12.6 and 12.8."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents import TD
from environments import RandomWalk
from experiments import RMSVE, Experiment, Study
from experiments.harness.analysis.statistics import Estimate, estimate
from experiments.harness.gallery import Anchor
from experiments.harness.plotting.figures import draw_curve

# Every setting meets the same walks, since run i always has the same seeds.
WALK = Experiment(RandomWalk, TD, runs=100, episodes=10, measures={"error": RMSVE("uniform")})
ALPHAS = (0.0, 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
TOP = 0.55  # of the chart: the error of values that stay at 0
NOTE = "Mean of 100 runs on the same walks; band: pointwise 95% confidence interval"


class Curve(NamedTuple):
    """Each run's error, averaged over its episodes, in a column for each step size."""

    alphas: np.ndarray
    errors: np.ndarray

    def least(self) -> tuple[Estimate, float]:
        """The lowest point of the curve, and its step size."""
        best = np.nanargmin(self.errors.mean(axis=0))
        return estimate(self.errors[:, best]), float(self.alphas[best])

    def anchor(self, label: str, independent: str) -> Anchor:
        error, alpha = self.least()
        return Anchor(f"least error, {label}", f"{error} at α = {alpha:g}", independent=independent)


def error_curve(study: Study, plan: Experiment, setting: Mapping[str, Any]) -> Curve:
    """Try ever larger step sizes with this setting, until the curve has left the chart or a run has diverged."""
    alphas, columns = study.pick(ALPHAS, (0.0, 0.1)), []
    for alpha in alphas:
        variant = plan.varied({**setting, "alpha": alpha})
        columns += study.summaries([variant], lambda result: result.measures["error"].mean(axis=1))
        if not columns[-1].mean() <= TOP:
            break
    return Curve(np.array(alphas[: len(columns)]), np.transpose(columns))


def draw_curves(axes: Any, curves: Mapping[str, Curve]) -> None:
    """Draw each curve under its label."""
    for position, (label, curve) in enumerate(curves.items()):
        draw_curve(axes, curve.alphas, curve.errors, label, position)
    axes.set(xlabel="Step size α", ylabel="RMS error, averaged over the first 10 episodes")
    axes.set(xlim=(0, 1), ylim=(0.22, TOP))
