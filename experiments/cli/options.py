"""The flags that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

if TYPE_CHECKING:
    from experiments.harness.experiment import Experiment

DEFAULT_EPISODES = 200
Compile = Annotated[bool, Parameter(negative="")]


def refuse_both(compile: bool, no_compile: bool) -> None:
    from rlglue import SettingsError

    if compile and no_compile:
        raise SettingsError("Give --compile or --no-compile, not both.")


@Parameter(name="*")
@dataclass(kw_only=True)
class Task:
    """
    Args:
        env: A built-in environment, or file.py:Class.
        set: An agent's setting as key=value. Repeat it for more.
        env_set: An environment's setting as key=value.
        episodes: Episodes in a run; 200 unless --total-steps is given.
        total_steps: Steps in a run, in place of --episodes.
        max_steps: Cut an episode off after this many steps.
        step_budget: Give a run up after this many steps; by default when one episode reaches a million.
        seed: The experiment's seed, from which each run draws its own.
        score: What runs are ranked by: total_reward, mean_return, final_return, reward_rate or steps.
    """

    env: str
    set: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    env_set: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    episodes: int | None = None
    total_steps: int | None = None
    max_steps: int | None = None
    step_budget: int | None = None
    seed: int = 0
    score: str | None = None

    def experiment(self, agent: str, runs: int, compile: bool = False) -> "Experiment":
        import warnings

        from experiments.cli.values import read_settings
        from experiments.harness.classes import find_class, find_environment, marked
        from experiments.harness.execution.preflight import UnusedSettingWarning
        from experiments.harness.experiment import Experiment

        warnings.simplefilter("error", UnusedSettingWarning)  # one typed by hand is a typo
        environment, implied = find_environment(self.env)
        pair = environment, find_class(agent, "agent")
        return Experiment(
            *(map(marked, pair) if compile else pair),
            env_info=implied | read_settings(self.env_set, "--env-set"),
            agent_info=read_settings(self.set, "--set"),
            runs=runs,
            episodes=DEFAULT_EPISODES if self.episodes is None and self.total_steps is None else self.episodes,
            **{key: getattr(self, key) for key in ("total_steps", "max_steps", "step_budget", "seed", "score")},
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
            from experiments.harness.execution.cluster import connect

            with connect(self.cluster) as executor:
                yield options | {"executor": executor}
