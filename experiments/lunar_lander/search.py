"""Beyond the course: a small search for settings that solve Lunar Lander within 300 episodes."""

from dataclasses import replace

from experiments import plot
from experiments.harness.study import Study
from experiments.harness.tables import markdown_text, settings_text
from experiments.lunar_lander.capstone import SOLVED, capstone, final, final_episodes
from experiments.lunar_lander.learning import flight

# n = 4 did best in the n-step study. Smaller steps or larger batches calm the updates, and a discount nearer 1
# brings the reward for landing within sight of a lander that hovers.
GAMMAS = (0.99, 0.995, 0.998)
CANDIDATES = [
    {"n_step": 4, "optimizer_config.step_size": step_size, "minibatch_sz": batch, "gamma": gamma}
    for step_size, batch, gammas in ((0.00025, 8, GAMMAS), (0.0005, 32, GAMMAS), (0.001, 32, (0.995,)))
    for gamma in gammas
]
SELECTION_RUNS = 3
SEED = 1  # the other studies' seed shaped the candidates, so it cannot judge them


def search_study(study: Study) -> None:
    """results/lunarlander/search."""
    experiment = replace(capstone(study.quick), seed=SEED, name="Tuned Expected Sarsa")
    window = final_episodes(experiment)
    runs = min(SELECTION_RUNS, experiment.runs)
    found = study.sweep(experiment, CANDIDATES, selection_runs=runs, score=final, score_name=f"mean return, {window}")
    study.keep("winner", found.result)
    mean, finals = found.result.estimate(final), found.result.scores(final)
    study.summary.update(settings=found.settings, final_return=mean._asdict())
    study.write("learning_curve.png", plot(found, smooth=10, title="The tuned agent on Lunar Lander, on fresh seeds"))
    winner = replace(experiment, agent_info=found.result.description["agent"]["settings"])
    film = study.cached(flight, winner, experiment.episodes, study.options.get("compiled", True))
    study.write("late.gif", film["gif"].tobytes())

    verdict = "reaches" if mean.mean >= SOLVED else "misses"
    doubt = f" The interval includes {SOLVED}." * bool(mean.low < SOLVED < mean.high)
    study.report(
        "Lunar Lander: a search for better settings",
        f"**The chosen setting {verdict} the mark of {SOLVED}.** Over {window} of {len(finals)} runs on fresh seeds, "
        f"its mean return is {mean} (95% interval {mean.interval}).{doubt} {(finals >= SOLVED).sum()} of the runs "
        f"reach {SOLVED} by themselves. The setting is {markdown_text(settings_text(found.settings))}, and all else "
        "as in the course.",
        "![Learning curve](learning_curve.png)",
        f"The last episode of the first run lasts {film['steps']} steps, and its return is {film['total']:.0f}.",
        "![The last episode](late.gif)",
        "## The search",
        f"It is small, and {runs} runs rank close settings only roughly, so better ones may well exist. "
        "The [n-step study](../nstep/report.md) shows what changing n alone achieves.",
        found.table().markdown(),
    )
