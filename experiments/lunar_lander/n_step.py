"""Does the capstone agent gain from n-step returns? Project 3 of the Alberta handout."""

import numpy as np

from experiments import Study, Table, compare, plot
from experiments.harness.analysis.comparison import Comparison
from experiments.harness.analysis.statistics import estimate
from experiments.harness.plotting.figures import COLOURS, Figure, new_figure
from experiments.lunar_lander.capstone import CAPSTONE, GOOD, QUICK_SIZE, endings, final, final_episodes, overall

DURATION = "12 min"
STEPS = (1, 2, 4, 8, 16)
BASELINE = "n = 1"


def study(study: Study) -> None:
    study.quick_size(**QUICK_SIZE)
    made = study.run_all({f"n{n}": CAPSTONE.varied({"n_step": n}) for n in STEPS})
    results = {f"n = {n}": made[f"n{n}"] for n in STEPS}
    window = final_episodes(study.sized(CAPSTONE))
    main = compare(results, score=overall, score_name="mean return, all episodes", baseline=BASELINE)
    late = compare(results, score=final, score_name=f"mean return, {window}", baseline=BASELINE)

    curves = plot(results, smooth=20, title="n-step Expected Sarsa on Lunar Lander")
    study.figure("learning_curves.png", curves, "Learning curves")
    study.figure("differences.png", _differences(main, late), f"Differences from {BASELINE}")
    study.summary.update(all_episodes=main.summary(), final_episodes=late.summary())
    ends = {label: endings(result) for label, result in results.items()}
    rows = [[label, *map(estimate, shares.values())] for label, shares in ends.items()]
    table = Table(["", *(f"{ending}, %" for ending in ends[BASELINE])], rows)
    study.report(endings=table, good=GOOD, main=main, late=late, window=window, baseline=BASELINE)


def _differences(*comparisons: Comparison) -> Figure:
    runs = comparisons[0].results[BASELINE].runs
    note = f"Paired differences over {runs} runs; the four 95% intervals of each colour hold together (Bonferroni)"
    figure, axes = new_figure("What n-step returns gain over one-step returns", note)
    x = np.arange(len(STEPS) - 1)
    for colour, shift, comparison in zip(COLOURS, (-0.08, 0.08), comparisons, strict=False):
        mean, _, low, high = np.array([contrast.difference for contrast in comparison.contrasts]).T
        errors = [mean - low, high - mean]
        axes.errorbar(x + shift, mean, errors, fmt="o", color=colour, capsize=3, label=comparison.score_name)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_xticks(x, map(str, STEPS[1:]))
    axes.set(xlabel="n", ylabel=f"Mean return less that of {BASELINE}")
    axes.grid(visible=True, alpha=0.25)
    figure.legend_below()
    return figure
