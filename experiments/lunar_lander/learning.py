"""The capstone agent on Lunar Lander, against a random one."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents import RandomAgent
from environments import LunarLander
from experiments import Contrast, Measure, Result, Study, compare, plot
from experiments.harness.analysis.statistics import estimate
from experiments.harness.plotting.figures import Figure
from experiments.lunar_lander.capstone import CAPSTONE, LAST, QUICK_SIZE, SOLVED, film, final, final_episodes

NAME = "lunarlander"
DURATION = "3 min"
COURSE_RUNS = (24, 151)  # the lowest and highest final score of three saved runs of the course's notebook


def out_of_fuel(agent: object, environment: LunarLander) -> bool:
    return environment.fuel <= 0


AGENT = replace(CAPSTONE, name="Expected Sarsa")
RANDOM = replace(CAPSTONE, agent=RandomAgent, agent_info={}, name="Random")
OWN_REWARD = replace(
    AGENT, env_info={"reward": "capstone"}, measures={**AGENT.measures, "out_of_fuel": Measure(out_of_fuel)}, runs=10
)


def study(study: Study) -> None:
    study.quick_size(**QUICK_SIZE)
    experiment = study.sized(AGENT)
    agent, random, sparse = study.run_all({"agent": AGENT, "random": RANDOM, "capstone-reward": OWN_REWARD}).values()
    flights = [film(study, "early", experiment, study.pick(10, 2)), film(study, "late", experiment)]

    curve = plot(agent, random, smooth=10, title="The capstone agent on Lunar Lander")
    study.figure("learning_curve.png", curve, "Learning curve")
    curve = plot(agent, random, smooth=101, title="The same runs, smoothed as in the course")
    study.figure("course_curve.png", curve, "The course's curve")
    rewards = {"shaped reward": agent, "capstone's reward": sparse, "random agent": random}
    study.figure("rewards.png", _landings_figure(rewards), "Safe landings")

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


def _landings_figure(results: dict[str, Result]) -> Figure:
    figure = plot(results, measure="landed", smooth=25, title="Safe landings by the capstone's rules")
    figure.axes[0].set_ylabel("Share of episodes with a safe landing")
    figure.axes[0].lines[-1].set_linestyle(":")  # it may lie on another line
    figure.legends.clear()
    figure.legend_below()
    return figure
