"""Project 3 of the Alberta handout: does the capstone agent gain from using more of the observed reward?"""

from experiments import compare, plot
from experiments.harness.analysis.comparison import Comparison
from experiments.harness.plotting.figures import COLOURS, Figure, new_figure
from experiments.harness.study import Study
from experiments.lunar_lander.capstone import capstone, final, final_episodes, overall

STEPS = (1, 2, 4, 8, 16)
BASELINE = "n = 1"


def n_step_study(study: Study) -> None:
    """results/lunarlander/nstep."""
    made = study.run_all({f"n{n}": capstone(study.quick, n_step=n) for n in STEPS})
    results = {f"n = {n}": result for n, result in zip(STEPS, made.values(), strict=True)}
    window = final_episodes(capstone(study.quick))
    main, late = (
        compare(results, score=score, score_name=f"mean return, {name}", baseline=BASELINE)
        for score, name in ((overall, "all episodes"), (final, window))
    )
    study.summary.update(all_episodes=main.summary(), final_episodes=late.summary())
    study.write("learning_curves.png", plot(results, smooth=20, title="n-step Expected Sarsa on Lunar Lander"))
    study.write("differences.png", _figure(main, late))

    better, worse = _sides(main)
    answer = "Yes." if better and not worse else "It depends on n." if better else "No." if worse else "Not clearly."
    study.report(
        "Lunar Lander: n-step Expected Sarsa",
        f"**Does using more observed reward help? {answer}** Over all episodes, {_finding(main)} "
        f"Over {window}, {_finding(late)}",
        "![Learning curves](learning_curves.png)",
        "Only n differs from the capstone agent. Run i has the same seeds for every n, so the differences are paired. "
        "Replayed returns are not corrected for the change of policy since they were earned. The step size was not "
        "tuned for any n, so the answer holds for the course's settings and this length of run.",
        "![Differences from n = 1](differences.png)",
        "## All episodes, the main measure",
        main.markdown(),
        f"## {window.capitalize()}",
        late.markdown(),
    )


def _sides(comparison: Comparison) -> tuple[list[str], list[str]]:
    """Those clearly better than the baseline, and those clearly worse."""
    better = [it.first for it in comparison.contrasts if it.winner == it.first]
    return better, [it.first for it in comparison.contrasts if it.winner == BASELINE]


def _finding(comparison: Comparison) -> str:
    better, worse = _sides(comparison)
    unclear = [it.first for it in comparison.contrasts if it.winner is None]
    groups = ((better, "clearly higher"), (worse, "clearly lower"), (unclear, "not clearly different"))
    clauses = [f"{words} for n = {', '.join(it[4:] for it in names)}" for names, words in groups if names]
    top = max(comparison.contrasts, key=lambda it: it.difference.mean)
    return (
        f"the mean return is {comparison.estimates[BASELINE]} for {BASELINE}, and {'; '.join(clauses)}. "
        f"The best difference is {top.difference.mean:+.0f}, at {top.first} (corrected interval "
        f"{top.difference.interval})."
    )


def _figure(*comparisons: Comparison) -> Figure:
    runs = comparisons[0].results[BASELINE].runs
    note = f"Paired differences over {runs} runs; the four 95% intervals of each colour hold together (Bonferroni)"
    figure, axes = new_figure("What n-step returns gain over one-step returns", note)
    for position, comparison in enumerate(comparisons):
        gaps = [it.difference for it in comparison.contrasts]
        x = [at + 0.16 * position - 0.08 for at in range(len(gaps))]
        errors = [[it.mean - it.low for it in gaps], [it.high - it.mean for it in gaps]]
        means = [it.mean for it in gaps]
        axes.errorbar(x, means, errors, fmt="o", color=COLOURS[position], capsize=3, label=comparison.score_name)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_xticks(range(len(STEPS) - 1), map(str, STEPS[1:]))
    axes.set(xlabel="n", ylabel=f"Mean return less that of {BASELINE}")
    axes.grid(visible=True, alpha=0.25)
    figure.legend_below()
    return figure
