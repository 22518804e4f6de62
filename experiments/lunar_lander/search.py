"""Beyond the course: a search for settings that solve Lunar Lander within 300 episodes."""

from dataclasses import replace

from experiments import plot
from experiments.harness.analysis.tables import markdown_text, settings_text
from experiments.harness.plan import merged
from experiments.harness.study import Study
from experiments.lunar_lander.capstone import SOLVED, capstone, final, final_episodes
from experiments.lunar_lander.learning import flight

# From the n-step study, and from informal trials on yet another seed. Deep and narrow networks did better there than
# the course's wide one.
HELD = {"n_step": 5, "minibatch_sz": 32, "num_replay_updates_per_step": 2, "network_config.num_hidden_units": 64}
GRID: dict[str, list[float]] = {
    "network_config.num_hidden_layers": [2, 3, 4],
    "optimizer_config.step_size": [0.001, 0.002],
    "tau": [0.001, 0.1],
}
SELECTION_RUNS = 10
SEED = 1  # the other studies' seed shaped the grid, so it cannot judge them


def search_study(study: Study) -> None:
    """results/lunarlander/search."""
    course = capstone(study.quick)
    experiment = replace(course, agent_info=merged(course.agent_info, HELD), seed=SEED, name="Tuned Expected Sarsa")
    grid = {key: values[:1] if study.quick and "layers" in key else values for key, values in GRID.items()}
    window = final_episodes(experiment)
    runs = min(SELECTION_RUNS, experiment.runs)
    found = study.sweep(experiment, grid, selection_runs=runs, score=final, score_name=f"mean return, {window}")
    study.keep("winner", found.result)
    mean, finals = found.result.estimate(final), found.result.scores(final)
    study.summary.update(settings=HELD | found.settings, final_return=mean._asdict())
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
        f"reach {SOLVED} by themselves. The setting is {markdown_text(settings_text(HELD | found.settings))}, and "
        "all else as in the course.",
        "![Learning curve](learning_curve.png)",
        f"The last episode of the first run lasts {film['steps']} steps, and its return is {film['total']:.0f}.",
        "![The last episode](late.gif)",
        "## The search",
        f"The grid, and the settings that it holds fixed, were placed after informal trials on another seed. {runs} "
        "runs rank close settings only roughly, so better ones may well exist. "
        "The [n-step study](../nstep/report.md) shows what changing n alone achieves.",
        found.table().markdown(),
    )
