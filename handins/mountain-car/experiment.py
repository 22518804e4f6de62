"""Run both settings. Writes default.png, alternate.png and statistics.txt into the current folder."""

import argparse
from pathlib import Path

import numpy as np
from agent import ExpectedSarsa, TileCoder
from environment import MountainCar
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

TILES = {
    "default": {"memory_size": 4096, "num_tilings": 8, "num_tiles": 8},
    "alternate": {"memory_size": 4096, "num_tilings": 64, "num_tiles": 6},
}
LEARNING = {
    "default": {"alpha": 0.1 / 8, "epsilon": 0.0, "gamma": 1.0, "initial_weights": (-0.001, 0.0)},
    "alternate": {"alpha": 1.748 / 64, "epsilon": 0.0, "gamma": 1.0, "initial_weights": (-0.365, -0.364)},
}


def episode(car: MountainCar, agent: ExpectedSarsa) -> int:
    """Play one episode, and return its number of steps."""
    throttle, steps = agent.agent_start(car.env_start()), 0
    while True:
        reward, state, has_ended = car.env_step(throttle)
        steps += 1
        if has_ended:
            agent.agent_end(reward)
            return steps
        throttle = agent.agent_step(reward, state)


def experiment(name: str, runs: int, episodes: int) -> np.ndarray:
    """The steps of each episode of each run. Every run has a new agent and a seed of its own."""
    coder, steps = TileCoder(**TILES[name]), np.zeros((runs, episodes))
    for run in range(runs):
        car_rng, agent_rng = np.random.default_rng(run).spawn(2)
        car, agent = MountainCar(car_rng), ExpectedSarsa(coder, agent_rng, **LEARNING[name])
        steps[run] = [episode(car, agent) for _ in range(episodes)]
    return steps


def standard_error(runs: np.ndarray) -> np.ndarray:
    return runs.std(axis=0, ddof=1) / np.sqrt(len(runs))


def plot(name: str, steps: np.ndarray) -> None:
    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes, episodes = figure.subplots(), np.arange(1, steps.shape[1] + 1)
    mean, error = steps.mean(axis=0), standard_error(steps)
    axes.plot(episodes, mean)
    axes.fill_between(episodes, mean - error, mean + error, alpha=0.25)
    axes.set_title(f"Expected Sarsa on Mountain Car, {name} settings\nMean of {len(steps)} runs; band: standard error")
    axes.set(xlabel="Episode", ylabel="Steps per episode (log scale)", yscale="log", ylim=(80, 5000))
    axes.set_yticks([100, 200, 500, 1000, 2000, 5000])
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.grid(alpha=0.25)
    figure.savefig(f"{name}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--episodes", type=int, default=200)
    size = parser.parse_args()
    if size.runs < 2 or size.episodes < 1:
        parser.error("a standard error needs at least 2 runs of at least 1 episode")

    lines, means, errors = [], {}, {}
    for name in TILES:
        print(f"Running the {name} settings...", flush=True)
        steps = experiment(name, size.runs, size.episodes)
        plot(name, steps)
        totals = -steps.sum(axis=1)
        means[name], errors[name] = totals.mean(), standard_error(totals)
        lines += [
            f"{name.capitalize()} settings",
            *(f"  {key} = {value}" for key, value in (TILES[name] | LEARNING[name]).items()),
            f"  Total reward in {size.episodes} episodes: mean {means[name]:.1f}, "
            f"standard error {errors[name]:.1f}, {size.runs} runs",
        ]
    gain = (means["alternate"] - means["default"]) / max(errors.values())
    lines.append(f"The alternate settings gain {gain:.1f} times the larger standard error. The test asks for 2.5.")
    Path("statistics.txt").write_text("\n".join(lines) + "\n")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
