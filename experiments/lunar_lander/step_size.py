"""The capstone's parameter study: Adam's step size, at the course's 13 values."""

from dataclasses import replace

import numpy as np

from experiments import Result, compare
from experiments.harness.analysis.tables import Table
from experiments.harness.plotting.figures import COLOURS, Figure, new_figure
from experiments.harness.study import Study
from experiments.lunar_lander.capstone import capstone, final, final_episodes, overall

POWERS = range(-9, 4)  # the step size is 0.001 · 2^k
DEFAULT, COURSE_PEAK = 0.001, 0.0005
RUNS = 10


def step_size_study(study: Study) -> None:
    """results/lunarlander/stepsize."""
    sizes = [DEFAULT * 2.0**k for k in ((-1, 0, 1) if study.quick else POWERS)]
    base = capstone(study.quick)
    runs, window = min(base.runs, RUNS), final_episodes(base)
    made = study.run_all({f"{size:.3g}": replace(capstone(study.quick, size), runs=runs) for size in sizes})
    results = dict(zip(sizes, made.values(), strict=True))
    study.write("step_size.png", _figure(results, window))

    means = {name: np.nan_to_num(result.estimate(overall).mean, nan=-np.inf) for name, result in made.items()}
    best, course, default = max(means, key=means.__getitem__), f"{COURSE_PEAK:.3g}", f"{DEFAULT:.3g}"
    # The best was picked from the data, so the correction covers every pair and not only its own.
    contrasts = [it for it in compare(made, score=overall).contrasts if best in (it.first, it.second)]
    beaten = {it.first if it.second == best else it.second for it in contrasts if it.winner == best}
    level = [name for name in made if name != best and name not in beaten]
    study.summary.update(
        best_step_size=float(best),
        not_clearly_worse=list(map(float, level)),
        mean_return={name: result.estimate(overall)._asdict() for name, result in made.items()},
    )
    rows = [
        [name, (mean := result.estimate(overall)), mean.interval, result.estimate(final), "yes" * (name in beaten)]
        for name, result in made.items()
    ]
    header = ["step size", "all episodes ± s.e.", "95% interval", f"{window} ± s.e.", "clearly below the peak"]
    notices = [f"{name}: {result.failures}." for name, result in made.items() if result.failures]
    study.report(
        "Lunar Lander: the step size",
        f"**The mean return over all {base.episodes} episodes peaks at a step size of {best}**, with "
        f"{made[best].estimate(overall)} over {runs} runs. "
        + (f"These runs cannot tell it from {', '.join(level)}. " if level else "Every other is clearly worse. ")
        + f"The course's figure peaks near {course}, which here is {_standing(course, best, beaten)}. "
        f"Its default, {default}, is {_standing(default, best, beaten)}.",
        "![Return against step size](step_size.png)",
        Table(header, rows, notices).markdown(),
        "All step sizes share their seeds. “Clearly” means that the paired 95% interval excludes zero after "
        f"Bonferroni's correction for all {len(made) * (len(made) - 1) // 2} pairs. The peak was picked on these runs, "
        "so its own mean is a little too good. The course does not state how many episodes its figure covers, so the "
        "heights of the two curves are not comparable.",
    )


def _standing(name: str, best: str, beaten: set[str]) -> str:
    return "the peak" if name == best else "clearly below the peak" if name in beaten else "not clearly below the peak"


def _figure(results: dict[float, Result], window: str) -> Figure:
    runs = next(iter(results.values())).runs
    figure, axes = new_figure(
        "The capstone agent's sensitivity to its step size", f"Mean of {runs} runs, with 95% confidence intervals"
    )
    for colour, label, score in zip(COLOURS, ("all episodes", window), (overall, final), strict=False):
        mean, _, low, high = np.array([result.estimate(score) for result in results.values()]).T
        axes.errorbar(list(results), mean, [mean - low, high - mean], fmt="o-", color=colour, capsize=2, label=label)
    axes.axvline(COURSE_PEAK, color="grey", linestyle=":", label="peak of the course's figure")
    axes.set(xscale="log", xlabel="Adam's step size (log scale)", ylabel="Mean return per episode")
    axes.grid(visible=True, alpha=0.25)
    figure.legend_below()
    return figure
