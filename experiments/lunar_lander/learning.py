"""The capstone agent on Lunar Lander, against a random one."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents import RandomAgent
from environments import LunarLander
from experiments import Contrast, Measure, Result, Study, Trial, compare, plot
from experiments.harness.analysis.statistics import estimate
from experiments.harness.plotting.figures import COLOURS, Figure, new_figure
from experiments.lunar_lander.capstone import (
    CAPSTONE,
    GOOD,
    LAST,
    QUICK_SIZE,
    SOLVED,
    endings,
    film,
    final,
    final_episodes,
    typical,
)
from experiments.lunar_lander.published import FIRST_RETURNS, PublishedWeights, first_returns

NAME = "lunarlander"
DURATION = "6 min"
COURSE_RUNS = (24, 151)  # the lowest and highest final score of three saved runs of the course's notebook


def out_of_fuel(agent: object, environment: LunarLander) -> bool:
    return environment.fuel <= 0


AGENT = replace(CAPSTONE, name="Expected Sarsa")
RANDOM = replace(CAPSTONE, agent=RandomAgent, agent_info={}, name="Random")
OWN_REWARD = replace(
    AGENT, env_info={"reward": "capstone"}, measures={**AGENT.measures, "out_of_fuel": Measure(out_of_fuel)}, runs=10
)
SAME_START = replace(AGENT, agent=PublishedWeights, runs=10, name="From the published first weights")


def study(study: Study) -> None:
    study.quick_size(**QUICK_SIZE)
    experiment = study.sized(AGENT)
    plans = {"agent": AGENT, "random": RANDOM, "capstone-reward": OWN_REWARD, "published-weights": SAME_START}
    agent, random, sparse, same_start = study.run_all(plans).values()
    repeated = study.run("published-streams", Trial(first_returns, {"episodes": study.pick(5, 1)}, runs=1))
    run, episode = typical(agent)
    flights = [
        film(study, "early", experiment, study.pick(10, 2), run),
        film(study, "late", experiment, max(episode, 2), run),
    ]

    curve = plot(agent, random, smooth=10, title="The capstone agent on Lunar Lander")
    study.figure("learning_curve.png", curve, "Learning curve")
    curve = plot(agent, random, smooth=101, title="The same runs, smoothed as in the course")
    study.figure("course_curve.png", curve, "The course's curve")
    rewards = {"Gymnasium's shaped reward": agent, "the capstone's reward": sparse, "no learning": random}
    study.figure("rewards.png", _landings_figure(rewards, final_episodes(experiment)), "Safe landings")

    comparison = compare(agent, random, score=final)
    rates = {label: result.estimate(landings) for label, result in rewards.items()}
    study.summary.update(
        final_return=agent.estimate(final)._asdict(),
        against_random=comparison.summary(),
        safe_landings_percent={label: rate._asdict() for label, rate in rates.items()},
    )
    finals, (lowest, highest) = agent.scores(final), COURSE_RUNS
    study.report(
        window=final_episodes(experiment),
        comparison=comparison,
        finals=finals,
        mark=SOLVED,
        course={"low": lowest, "high": highest, "below": sum(finals < lowest), "above": sum(finals > highest)},
        blocks=[_block(agent, random, start) for start in range(0, agent.returns.shape[1], LAST)],
        flights=flights,
        run=run,
        endings={ending: shares.mean() for ending, shares in endings(agent).items()},
        good=GOOD,
        repeated=list(zip(FIRST_RETURNS, repeated.measures["returns"][0], strict=False)),
        same_start={"mean": same_start.estimate(final), "finals": same_start.scores(final)},
        rewards=rewards,
        rates=rates,
        shaping=Contrast.between({"shaped": agent.scores(landings), "capstone's": sparse.scores(landings)}),
        sparse=sparse,
        sparse_landings=int(np.nansum(sparse.measures["landed"])),
        empty_tanks=sparse.measures["out_of_fuel"][:, -LAST:].mean(),
    )


def landings(result: Result) -> np.ndarray:
    """The percentage of each run's final episodes with a safe landing."""
    return 100 * result.measures["landed"][:, -LAST:].mean(axis=1)


def _block(agent: Result, random: Result, start: int) -> dict[str, Any]:
    """The means over `LAST` episodes."""
    episodes = slice(start, min(start + LAST, agent.returns.shape[1]))
    return {
        "first": start + 1,
        "last": episodes.stop,
        "agent": estimate(agent.returns[:, episodes].mean(axis=1)),
        "random": estimate(random.returns[:, episodes].mean(axis=1)),
        "steps": agent.steps[:, episodes].mean(),
        "cut_off": agent.cut_off[:, episodes].mean(),
    }


def _landings_figure(results: dict[str, Result], window: str) -> Figure:
    counts = " or ".join(map(str, sorted({result.runs for result in results.values()})))
    note = f"A dot for each of {counts} runs; black: their mean with its 95% confidence interval"
    figure, axes = new_figure("Which reward teaches safe landings?", note, size=(7.5, 3.8))
    for place, result in enumerate(results.values()):
        axes.plot(landings(result), place + np.linspace(-0.25, 0.25, result.runs), "o", color=COLOURS[0], alpha=0.5)
        mean, _, low, high = result.estimate(landings)
        axes.errorbar(mean, place + 0.38, xerr=[[mean - max(low, 0)], [high - mean]], fmt="s", color="black", capsize=3)
    axes.set_yticks(range(len(results)), list(results))
    axes.set(xlabel=f"Safe landings in {window}, %", ylabel="Learned from")
    axes.invert_yaxis()
    return figure
