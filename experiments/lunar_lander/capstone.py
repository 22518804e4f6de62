"""The capstone's experiment, its scores and its films, which the lander studies share."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from agents import NeuralExpectedSarsa
from environments import LunarLander
from experiments import Experiment, Measure, Result, Study, Trial
from experiments.harness.plotting.animation import episode_frames, gif
from experiments.harness.seeding import Seeds, seeds_of

LAST = 50  # episodes that make the final score
SOLVED = 200  # Gymnasium's mark
GOOD = 100  # coming to rest pays 100 and a crash −100, so an ending above this is all but surely a landing
FRAME_STRIDE = 4
QUICK_SIZE = {"episodes": 3, "env_info": {"time_limit": 40}}


def landed(agent: object, environment: LunarLander) -> bool:
    return environment.landed


CAPSTONE = Experiment(
    LunarLander,
    NeuralExpectedSarsa,
    agent_info={"optimizer_config": {"step_size": 0.001}, "tau": 0.001, "n_step": 1},
    runs=30,
    episodes=300,
    measures={"landed": Measure(landed)},
)


def overall(result: Result) -> np.ndarray:
    """Each run's mean return over all its episodes: the course's measure in its parameter study."""
    return result.returns.mean(axis=1)


def final(result: Result) -> np.ndarray:
    """Each run's mean return over its last 50 episodes."""
    return result.returns[:, -LAST:].mean(axis=1)


def final_episodes(experiment: Experiment) -> str:
    """Such as "episodes 251 to 300"."""
    last = experiment.episodes or 0
    return f"episodes {max(last - LAST, 0) + 1} to {last}"


def flight(seeds: Seeds, episode: int, compiled: bool, of_run: Any = None, **settings: Any) -> dict[str, Any]:
    """Train up to an episode, and film that episode. `of_run` is an experiment's (seed, run), in place of `seeds`."""
    seeds = seeds_of(*of_run) if of_run else seeds
    agent, lander = replace(CAPSTONE, episodes=episode - 1, **settings).train(seeds=seeds, compiled=compiled)
    frames = episode_frames(agent, lander, lander.time_limit, compiled=compiled)
    movie = gif(islice(frames, 0, None, FRAME_STRIDE), frames_per_second=100 / FRAME_STRIDE)
    return {
        "gif": np.frombuffer(movie, np.uint8),
        "steps": lander.steps,
        "return": agent.agent_message("get_sum_reward"),
    }


def film(
    study: Study, name: str, experiment: Experiment, episode: int | None = None, run: int | None = None
) -> dict[str, Any]:
    """Publish an episode as a GIF, by default the first run's last. Return what a report says of it."""
    episode = episode or experiment.episodes
    settings: dict[str, Any] = {
        "episode": episode,
        "env_info": experiment.env_info,
        "agent_info": experiment.agent_info,
    }
    if run is not None:
        settings["of_run"] = (experiment.seed, run)
    [result] = study.results([Trial(flight, settings, runs=1, seed=experiment.seed)])
    study.keep(f"{name}-flight", result, arrays=["steps", "return"])
    made = {key: values[0] for key, values in result.measures.items()}
    return made | {"episode": episode, "gif": study.figure(f"{name}.gif", made["gif"].tobytes(), f"Episode {episode}")}


def typical(result: Result) -> tuple[int, int]:
    """The run with the median final score, and of its final episodes the one with the median return, from 1."""
    run = int(np.argsort(final(result))[result.runs // 2])
    last = result.returns[run, -LAST:]
    return run, result.returns.shape[1] - len(last) + int(np.argsort(last)[len(last) // 2]) + 1


def endings(result: Result) -> dict[str, np.ndarray]:
    """For each way in which an episode can end, its percentage of each run's final episodes."""
    cut_off, is_good = result.cut_off[:, -LAST:], result.returns[:, -LAST:] > GOOD
    shares = {"ends well": ~cut_off & is_good, "runs out of time": cut_off, "ends badly": ~cut_off & ~is_good}
    return {ending: 100 * happened.mean(axis=1) for ending, happened in shares.items()}
