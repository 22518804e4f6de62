"""The capstone agent at the course's 13 step sizes."""

import numpy as np

from experiments import Result, Study, compare
from experiments.harness.plotting.figures import COLOURS, Figure, new_figure
from experiments.lunar_lander.capstone import CAPSTONE, QUICK_SIZE, final, final_episodes, overall

DURATION = "25 min"
DEFAULT, COURSE_PEAK = 0.001, 0.0005
POWERS = range(-9, 4)  # the step size is 0.001 · 2^k


def study(study: Study) -> None:
    study.quick_size(**QUICK_SIZE)
    experiment = study.sized(CAPSTONE)
    sizes = [DEFAULT * 2.0**power for power in study.pick(POWERS, range(-1, 2))]
    plans = {f"{size:.3g}": experiment.varied({"optimizer_config.step_size": size}) for size in sizes}
    results = study.run_all(plans)

    # The best is picked from the data, so the correction covers every pair and not only its own.
    comparison = compare(results, score=overall)
    means = comparison.estimates
    best = max(means, key=lambda size: np.nan_to_num(means[size].mean, nan=-np.inf))
    outcomes = {size: comparison.contrast(size, best).outcome for size in results if size != best}
    rivals = [size for size, outcome in outcomes.items() if outcome != "worse"]

    window = final_episodes(experiment)
    study.figure("step_size.png", _sensitivity(sizes, list(results.values()), window), "Return against step size")
    study.summary.update(
        best_step_size=float(best),
        not_clearly_worse=list(map(float, rivals)),
        mean_return={size: mean._asdict() for size, mean in means.items()},
    )
    study.report(
        experiment=experiment,
        comparison=comparison,
        finals={size: result.estimate(final) for size, result in results.items()},
        window=window,
        best=best,
        rivals=rivals,
        course_peak=f"{COURSE_PEAK:.3g}",
        default=f"{DEFAULT:.3g}",
    )


def _sensitivity(sizes: list[float], results: list[Result], window: str) -> Figure:
    note = f"Mean of {results[0].runs} runs, with 95% confidence intervals"
    figure, axes = new_figure("The capstone agent's sensitivity to its step size", note)
    for colour, label, score in zip(COLOURS, ("all episodes", window), (overall, final), strict=False):
        mean, _, low, high = np.array([result.estimate(score) for result in results]).T
        axes.errorbar(sizes, mean, [mean - low, high - mean], fmt="o-", color=colour, capsize=2, label=label)
    axes.axvline(COURSE_PEAK, color="grey", linestyle=":", label="peak of the course's figure")
    axes.set(xscale="log", xlabel="Adam's step size (log scale)", ylabel="Mean return per episode")
    axes.grid(visible=True, alpha=0.25)
    figure.legend_below()
    return figure
