"""Course 3: the average-reward actor-critic on the pendulum."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from agents import ActorCritic
from environments import Pendulum
from experiments import Experiment, Measure, Result, Study
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import COLOURS, Figure, draw_curve, new_figure

RATE = 0.01  # of the exponential average
ACCEPTED = {100: (-2.96, -2.82), 1000: (-1.41, -1.07), 5000: (-0.102, -0.011), 20_000: (-0.016, -0.009)}


def latest_reward(agent: ActorCritic, pendulum: Pendulum) -> float:
    return -abs(pendulum.angle)


TILES = {"num_tilings": 32, "num_tiles": 8, "wrap": (True, False), "iht_size": 4096}
COURSE = Experiment(
    Pendulum,
    ActorCritic,
    agent_info=TILES | {"average_reward": True, "alpha": 0.25, "critic_alpha": 2.0, "beta": 2**-6},
    runs=50,
    total_steps=20_000,
    measures={"reward": Measure(latest_reward, every=1)},
)
GAUSSIAN = replace(COURSE, env_info={"real_torque": True}).varied({"alpha": 2**-4, "critic_alpha": 1.5})


def average_reward(result: Result) -> np.ndarray:
    """Each run's exponential average of its rewards, corrected for starting at 0 (exercise 2.7)."""
    rewards = result.measures["reward"]
    return lfilter([RATE], [1, RATE - 1], rewards) / (1 - (1 - RATE) ** np.arange(1, rewards.shape[1] + 1))


def figure_pendulum(study: Study) -> Exhibit:
    """The softmax actor-critic swings the pendulum up."""
    result = study.run("pendulum", COURSE, arrays=[])
    medians = np.median(average_reward(result), axis=0)
    anchors = [
        Anchor(f"median average reward at step {step:,}", medians[step - 1], f"{low} to {high}")
        for step, (low, high) in ACCEPTED.items()
        if step <= len(medians)
    ]
    anchors.append(Anchor("total reward", estimate(result.cumulative_reward[:, -1]), "about -5,000"))
    return Exhibit(_curves("The softmax actor-critic on the pendulum", result), anchors)


def figure_pendulum_real_torque(study: Study) -> Exhibit:
    """A Gaussian policy does the same with any torque."""
    result = study.run("pendulum-real-torque", GAUSSIAN, arrays=[])
    last = average_reward(result)[:, -1]
    anchors = [
        Anchor("median average reward at the end", np.median(last)),
        Anchor("runs that end above -0.1", f"{(last > -0.1).sum()} of {len(last)}"),
        Anchor("total reward", estimate(result.cumulative_reward[:, -1])),
    ]
    return Exhibit(_curves("The Gaussian actor-critic on the pendulum", result), anchors)


def _curves(title: str, result: Result) -> Figure:
    note = f"{result.runs} runs; band: pointwise 95% confidence interval of the mean"
    figure, (total, average) = new_figure(title, note, columns=2, size=(10, 4.5))
    draw_curve(total, result.curve_steps, result.cumulative_reward, "mean")
    averages = average_reward(result)[:, 19::20]
    steps = 20 * np.arange(1, averages.shape[1] + 1)
    draw_curve(average, steps, averages, "mean")
    average.plot(steps, np.median(averages, axis=0), color=COLOURS[1], lw=1.4, label="median")
    for axes, label in ((total, "Total reward"), (average, "Exponential average of the reward")):
        axes.set(xlabel="Step", ylabel=label)
        axes.locator_params(axis="x", nbins=5)
    figure.legend_below()
    return figure
