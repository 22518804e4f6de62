"""A search for settings that solve Lunar Lander within 300 episodes."""

from dataclasses import replace

from experiments import Study, plot
from experiments.lunar_lander.capstone import CAPSTONE, QUICK_SIZE, SOLVED, film, final, final_episodes

DURATION = "10 min"
# From the n-step study, and from informal trials on yet another seed. Deep and narrow networks did better there than
# the course's wide one.
HELD = {"n_step": 5, "minibatch_sz": 32, "num_replay_updates_per_step": 2, "network_config.num_hidden_units": 64}
GRID = {
    "network_config.num_hidden_layers": [2, 3, 4],
    "optimizer_config.step_size": [0.001, 0.002],
    "tau": [0.001, 0.1],
}
# The other studies' seed shaped the grid, so it cannot judge it.
TUNED = replace(CAPSTONE.varied(HELD), seed=1, name="Tuned Expected Sarsa")


def study(study: Study) -> None:
    study.quick_size(**QUICK_SIZE)
    experiment = study.sized(TUNED)
    window = final_episodes(experiment)
    found = study.sweep(experiment, GRID, selection_runs=10, score=final, score_name=f"mean return, {window}")
    study.keep("winner", found.result)
    flight = film(study, "late", experiment.varied(found.settings))

    curve = plot(found, smooth=10, title="The tuned agent on Lunar Lander, on fresh seeds")
    study.figure("learning_curve.png", curve, "Learning curve")
    settings, score, finals = HELD | found.settings, found.result.estimate(final), found.result.scores(final)
    study.summary.update(settings=settings, final_return=score._asdict())
    study.report(found=found, settings=settings, score=score, finals=finals, window=window, mark=SOLVED, flight=flight)
