"""The flags that several commands share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any

from cyclopts import Parameter

lazy from experiments.checking.assignments import find_assignment
lazy from experiments.cli.values import read_settings
lazy from experiments.harness.classes import find_class, find_environment, marked
lazy from experiments.harness.execution.cluster import connect
lazy from experiments.harness.execution.preflight import UnusedSettingWarning
lazy from experiments.harness.experiment import Experiment
lazy from rlglue import SettingsError

DEFAULT_EPISODES = 200
Compile = Annotated[bool, Parameter(negative="")]


def refuse_both(compile: bool, no_compile: bool) -> None:
    if compile and no_compile:
        raise SettingsError("Give --compile or --no-compile, not both.")


@Parameter(name="*")
@dataclass(kw_only=True)
class Task:
    """
    Args:
        env: A built-in environment, file.py:Class or notebook.ipynb:Class.
        assignment: One of the course's, such as q-learning. It supplies the environment, settings and length.
        set: An agent's setting as key=value. Repeat it for more.
        env_set: An environment's setting as key=value.
        episodes: Episodes in a run; 200 unless --total-steps is given.
        total_steps: Steps in a run, in place of --episodes.
        max_steps: Cut an episode off after this many steps.
        step_budget: Give a run up after this many steps; by default when one episode reaches a million.
        seed: The experiment's seed, from which each run draws its own.
        score: What runs are ranked by: total_reward, mean_return, final_return, reward_rate or steps.
    """

    env: Annotated[str, Parameter(show_default=False)] = ""
    assignment: str | None = None
    set: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    env_set: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    episodes: int | None = None
    total_steps: int | None = None
    max_steps: int | None = None
    step_budget: int | None = None
    seed: int = 0
    score: str | None = None

    def experiment(self, agent: str, runs: int, compile: bool = False) -> Experiment:
        warnings.simplefilter("error", UnusedSettingWarning)  # one typed by hand is a typo
        if not (self.env or self.assignment):
            raise SettingsError("Name an environment with --env, or one of the course's assignments with --assignment.")
        course = find_assignment(self.assignment) if self.assignment else None
        environment, implied = (course.environment, {}) if course and not self.env else find_environment(self.env)
        pair = environment, find_class(agent, "agent")
        env_info, agent_info = implied | read_settings(self.env_set, "--env-set"), read_settings(self.set, "--set")
        length: dict[str, Any] = {"episodes": DEFAULT_EPISODES}
        if course:
            typed = {*env_info, *agent_info}
            env_info, agent_info = course.settings_for(pair[0], env_info), course.settings_for(pair[1], agent_info)
            for key in {*env_info, *agent_info} - typed:
                warnings.filterwarnings("default", f".* the setting {key!r}", UnusedSettingWarning)
            length = dict(course.length)
            if unread := course.unread_by(pair[1]):
                warnings.warn(f"{pair[1].__name__} does not read the assignment's {', '.join(unread)}.", stacklevel=2)
        if self.episodes is not None or self.total_steps is not None:
            length |= {"episodes": self.episodes, "total_steps": self.total_steps}
        if self.max_steps is not None:
            length["max_steps"] = self.max_steps
        return Experiment(
            marked(pair[0]) if compile else pair[0],
            marked(pair[1]) if compile else pair[1],
            env_info=env_info,
            agent_info=agent_info,
            runs=runs,
            **{key: getattr(self, key) for key in ("step_budget", "seed", "score")},
            **length,
        )


@Parameter(name="*")
@dataclass(kw_only=True)
class Where:
    """
    Args:
        workers: Runs at a time; by default one for each core.
        no_compile: Run @compiled classes as plain Python.
        cluster: The address of a Dask scheduler to run on, such as tcp://host:8786.
    """

    workers: int | None = None
    no_compile: bool = False
    cluster: str | None = None

    @contextmanager
    def options(self) -> Iterator[dict[str, Any]]:
        """The keyword arguments for `Experiment.run`, with a cluster connected meanwhile."""
        options: dict[str, Any] = {"workers": self.workers, "compiled": not self.no_compile}
        if self.cluster is None:
            yield options
        else:
            with connect(self.cluster) as executor:
                yield options | {"executor": executor}
