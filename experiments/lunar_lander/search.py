"""A search for settings that solve Lunar Lander within 300 episodes, in every run."""

from dataclasses import replace

import numpy as np

from agents import NeuralExpectedSarsa
from experiments import Measure, Result, Study, Table, plot
from experiments.harness.plotting.figures import COLOURS, Figure, new_figure
from experiments.harness.seeding import selection_seed
from experiments.lunar_lander.capstone import CAPSTONE, QUICK_SIZE, SOLVED, film, final, final_episodes

DURATION = "13 min"
# From the n-step study, and from searches on other seeds. Deep and narrow networks did better there than the course's
# wide one.
HELD = {
    "n_step": 5,
    "minibatch_sz": 32,
    "num_replay_updates_per_step": 2,
    "network_config.num_hidden_units": 64,
    "network_config.num_hidden_layers": 3,
}
TEMPERATURES = [0.1, 0.3, 1.0]
# Seeds 0 and 1 shaped these settings, so they cannot judge them.
TUNED = replace(CAPSTONE.varied(HELD), seed=2, name="Tuned Expected Sarsa")
MAIN_ENGINE = 2
RARELY = 0.02  # of all steps


def engine_share(agent: NeuralExpectedSarsa, environment: object) -> float:
    """How often the agent has fired the main engine so far."""
    _, actions = _experience(agent)
    return float(np.mean(actions == MAIN_ENGINE))


def engine_gap(agent: NeuralExpectedSarsa, environment: object) -> float:
    """How far the agent rates the main engine below its best action, in the states that it has met."""
    states, _ = _experience(agent)
    q = np.array([agent.action_values(state) for state in states[::25]])
    return float(np.mean(q.max(axis=1) - q[:, MAIN_ENGINE]))


def _experience(agent: NeuralExpectedSarsa) -> tuple[np.ndarray, np.ndarray]:
    rows, width = agent.buffer.rows[: agent.buffer.size], agent.buffer.state_dim
    return rows[:, :width], rows[:, 2 * width]


def capped_final(result: Result) -> np.ndarray:
    """Each run's final return, counted only up to the mark. A brilliant run then cannot make up for a failed one."""
    return np.minimum(final(result), SOLVED)


EARLY = replace(
    TUNED,
    seed=selection_seed(TUNED.seed),
    episodes=None,
    total_steps=5000,
    measures={"engine_share": Measure(engine_share, "run"), "engine_gap": Measure(engine_gap, "run")},
)


def study(study: Study) -> None:
    study.quick_size(**QUICK_SIZE, total_steps=100)
    early = {tau: study.run(f"early-{tau:g}", EARLY.varied({"tau": tau})) for tau in [0.001, *TEMPERATURES]}
    study.figure("engine.png", engine_figure(early), "Use of the main engine")

    experiment = study.sized(TUNED)
    window = final_episodes(experiment)
    label = f"mean return, {window}, counted up to {SOLVED}"
    found = study.sweep(experiment, {"tau": TEMPERATURES}, selection_runs=15, score=capped_final, score_name=label)
    study.keep("winner", found.result)
    flight = film(study, "late", experiment.varied(found.settings))

    curve = plot(found, measure="returns", smooth=10, title="The tuned agent on Lunar Lander, on fresh seeds")
    study.figure("learning_curve.png", curve, "Learning curve")
    settings, score, finals = HELD | found.settings, found.result.estimate(final), found.result.scores(final)
    study.summary.update(settings=settings, final_return=score._asdict())
    study.report(
        found=found,
        settings=settings,
        score=score,
        finals=np.sort(finals),
        window=window,
        mark=SOLVED,
        flight=flight,
        early=study.sized(EARLY),
        stuck=stuck_table(early),
    )


def stuck_table(early: dict[float, Result]) -> Table:
    """For each temperature, the runs that rarely fire the main engine."""
    rows = []
    for tau, result in early.items():
        is_stuck = result.measures["engine_share"] < RARELY
        facts = (result.measures["engine_gap"], result.scores("steps"), result.scores("mean_return"))
        means = [f"{values[is_stuck].mean():.0f}" if is_stuck.any() else "" for values in facts]
        rows.append([f"{tau:g}", f"{is_stuck.sum()} of {result.runs}", *means])
    stuck = f"runs that fire it on under {RARELY:.0%} of steps"
    return Table(["τ", stuck, "their gap in value", "their steps per episode", "their return"], rows)


def engine_figure(early: dict[float, Result]) -> Figure:
    first = next(iter(early.values()))
    note = (
        f"A dot for each of {first.runs} runs, over its first {first.description['total_steps']:,} steps; no interval"
    )
    figure, axes = new_figure("A cold policy can stop trying the main engine", note)
    for place, result in enumerate(early.values()):
        x = place + np.linspace(-0.2, 0.2, result.runs)
        axes.plot(x, 100 * result.measures["engine_share"], "o", color=COLOURS[0], alpha=0.6)
    axes.set_xticks(range(len(early)), [f"{tau:g}" for tau in early])
    axes.set(xlabel="Temperature τ of the softmax policy", ylabel="Steps with the main engine on, %")
    return figure
