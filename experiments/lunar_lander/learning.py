"""The capstone agent's learning curve against a random agent's, two of its flights, and the capstone's own reward."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from agents.random_agent import RandomAgent
from environments.lunar_lander import LunarLander
from experiments import Experiment, Measure, Result, compare, plot
from experiments.harness.analysis.statistics import difference, estimate
from experiments.harness.analysis.tables import Table
from experiments.harness.plotting.animation import episode_frames, gif
from experiments.harness.study import Study
from experiments.lunar_lander.capstone import LAST, SOLVED, capstone, final, final_episodes

AGENT, RANDOM = "Expected Sarsa", "Random"
EARLY = 10  # the episode of the first GIF
FRAME_STRIDE = 4
COURSE_RUNS = (24, 151)  # the lowest and highest final score of three saved runs of the course's notebook


def study(study: Study) -> None:
    """results/lunarlander/learning."""
    experiment = replace(capstone(study.quick), name=AGENT)
    random = replace(experiment, agent=RandomAgent, agent_info={}, name=RANDOM)
    results = {AGENT: study.run("agent", experiment), RANDOM: study.run("random", random)}
    study.write("learning_curve.png", plot(results, smooth=10, title="The capstone agent on Lunar Lander"))
    study.write("course_curve.png", plot(results, smooth=101, title="The same runs, smoothed as in the course"))
    study.report(
        "Lunar Lander: the capstone agent",
        *_learning(study, experiment, results),
        "![Learning curve](learning_curve.png)",
        "[course_curve.png](course_curve.png) has the course's trailing mean of 101 episodes.",
        "## Early and late flights",
        *_flights(study, experiment),
        "## Learning from the capstone's own reward",
        *_own_reward(study, experiment, results),
    )


def _learning(study: Study, experiment: Experiment, results: dict[str, Result]) -> list[str]:
    agent, window = results[AGENT], final_episodes(experiment)
    comparison = compare(results, score=final, score_name=f"mean return, {window}")
    [gap], mean, finals = comparison.contrasts, agent.estimate(final), agent.scores(final)
    study.summary.update(final_return=mean._asdict(), against_random=comparison.summary())
    low, high = COURSE_RUNS
    verdict = {AGENT: "learns", RANDOM: "does worse than chance", None: "does not clearly learn"}[gap.winner]
    blocks = [slice(start, start + LAST) for start in range(0, agent.returns.shape[1], LAST)]
    rows = [
        [
            f"{block.start + 1} to {min(block.stop, agent.returns.shape[1])}",
            *(estimate(result.returns[:, block].mean(axis=1)) for result in results.values()),
            f"{agent.steps[:, block].mean():.0f}",
            f"{agent.cut_off[:, block].mean():.0%}",
        ]
        for block in blocks
    ]
    header = ["episodes", f"{AGENT} ± s.e.", f"{RANDOM} ± s.e.", "agent's steps an episode", "agent's episodes cut off"]
    return [
        f"**The agent {verdict}.** Over {window} of {agent.runs} runs its mean return is {mean} (95% interval "
        f"{mean.interval}), against {results[RANDOM].estimate(final)} for a random agent. The paired difference is "
        f"{gap.difference.mean:.0f} ({gap.difference.interval}). Single runs end between {finals.min():.0f} and "
        f"{finals.max():.0f}, and {(finals >= SOLVED).sum()} of {agent.runs} reach the {SOLVED} that counts as solved.",
        Table(header, rows, comparison.notices).markdown(),
        f"Three saved runs of the course's notebook, all of one seed and on LunarLander-v2, end between {low} and "
        f"{high}. Of ours, {(finals < low).sum()} end below that range and {(finals > high).sum()} above it. A run "
        "that is often cut off has learned not to crash, but not yet to land.",
    ]


def flight(experiment: Experiment, episode: int, compiled: bool) -> dict[str, np.ndarray]:
    """Repeat the first run up to an episode, and film that episode."""
    agent, environment = replace(experiment, episodes=episode - 1).train(compiled=compiled)
    frames = episode_frames(agent, environment, environment.time_limit, compiled=compiled)
    film = gif(islice(frames, 0, None, FRAME_STRIDE), frames_per_second=100 / FRAME_STRIDE)
    total = agent.agent_message("get_sum_reward")
    return {"gif": np.frombuffer(film, np.uint8), "total": np.array(total), "steps": np.array(environment.steps)}


def _flights(study: Study, experiment: Experiment) -> list[str]:
    paragraphs = ["Both are from the first run, whatever it did, at twice the real speed."]
    for name, episode in (("early", 2 if study.quick else EARLY), ("late", experiment.episodes)):
        found = study.cached(flight, experiment, episode, study.options.get("compiled", True))
        study.write(f"{name}.gif", found["gif"].tobytes())
        paragraphs += [
            f"Episode {episode} lasts {found['steps']} steps, and its return is {found['total']:.0f}.",
            f"![Episode {episode}]({name}.gif)",
        ]
    return paragraphs


def out_of_fuel(agent: Any, environment: LunarLander) -> bool:
    return environment.fuel <= 0


def _landings(result: Result) -> np.ndarray:
    return 100 * result.measures["landed"][:, -LAST:].mean(axis=1)


def _own_reward(study: Study, experiment: Experiment, results: dict[str, Result]) -> list[str]:
    own = replace(
        experiment,
        env_info={**experiment.env_info, "reward": "capstone"},
        measures={**experiment.measures, "out_of_fuel": Measure(out_of_fuel)},
        runs=min(experiment.runs, 10),
    )
    sparse = study.run("capstone-reward", own)
    entries = {"shaped reward": results[AGENT], "capstone's reward": sparse, "random agent": results[RANDOM]}
    figure = plot(entries, measure="landed", smooth=25, title="Safe landings by the capstone's rules")
    figure.axes[0].set_ylabel("Share of episodes with a safe landing")
    figure.axes[0].lines[-1].set_linestyle(":")  # it may lie on another line
    figure.legends.clear()
    figure.legend_below()
    study.write("rewards.png", figure)
    rates = {name: result.estimate(_landings) for name, result in entries.items()}
    gap = difference(results[AGENT].scores(_landings), sparse.scores(_landings), paired=True)
    study.summary["safe_landings_percent"] = {name: rate._asdict() for name, rate in rates.items()}
    verdict = "The shaped reward teaches more" if gap.low > 0 else "The capstone's reward teaches more"
    if not (gap.low > 0 or gap.high < 0):
        verdict = "Neither reward clearly teaches more"
    rows = [[name, entries[name].runs, rate, rate.interval] for name, rate in rates.items()]
    notes = ["An interval of 0 to 0 says only that no run had a safe landing."] * any(
        not it.mean for it in rates.values()
    )
    empty = sparse.measures["out_of_fuel"][:, -LAST:].mean()
    return [
        "The capstone's first assignment pays −10,000 for a crash, the fuel left for a safe landing, and otherwise "
        "nothing. Returns under two rewards are not comparable, so both are judged by its rules: a first touch on the "
        "pad, slow and within 5° of upright, before the fuel runs out. The agent's settings are the same under both.",
        f"**{verdict} safe landings.** Over {final_episodes(experiment)}, shaped less capstone's is {gap.mean:.1f} "
        f"percentage points (95% interval {gap.interval}). Under the capstone's reward the agent met a safe landing, "
        f"the only ending that differs from −10,000, in {np.nansum(sparse.measures['landed']):.0f} of its "
        f"{sparse.returns.size:,} episodes, and {empty:.0%} of those final episodes ended with an empty tank.",
        Table(["", "runs", "% safe landings ± s.e.", "95% interval"], rows, sparse.notices() + notes).markdown(),
        "![Safe landings](rewards.png)",
    ]
