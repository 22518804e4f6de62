"""The capstone's experiment, its scores and its films, which the lander studies share."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from agents import NeuralExpectedSarsa
from environments import LunarLander
from experiments import Experiment, Measure, Result, Study, Trial
from experiments.harness.plotting.animation import episode_frames, gif
from experiments.harness.seeding import Seeds

LAST = 50  # episodes that make the final score
SOLVED = 200  # Gymnasium's mark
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


def flight(seeds: Seeds, episode: int, compiled: bool, **settings: Any) -> dict[str, Any]:
    """Train up to an episode, and film that episode."""
    agent, lander = replace(CAPSTONE, episodes=episode - 1, **settings).train(seeds=seeds, compiled=compiled)
    frames = episode_frames(agent, lander, lander.time_limit, compiled=compiled)
    movie = gif(islice(frames, 0, None, FRAME_STRIDE), frames_per_second=100 / FRAME_STRIDE)
    return {
        "gif": np.frombuffer(movie, np.uint8),
        "steps": lander.steps,
        "return": agent.agent_message("get_sum_reward"),
    }


def film(study: Study, name: str, experiment: Experiment, episode: int | None = None) -> dict[str, Any]:
    """Publish an episode of the first run, by default its last, as a GIF. Return what a report says of it."""
    episode = episode or experiment.episodes
    settings = {"episode": episode, "env_info": experiment.env_info, "agent_info": experiment.agent_info}
    [result] = study.results([Trial(flight, settings, runs=1, seed=experiment.seed)])
    study.keep(f"{name}-flight", result, arrays=["steps", "return"])
    made = {key: values[0] for key, values in result.measures.items()}
    return made | {"episode": episode, "gif": study.figure(f"{name}.gif", made["gif"].tobytes(), f"Episode {episode}")}
