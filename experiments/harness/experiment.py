"""An experiment: describe it, and run it."""

from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from experiments.harness.execution.experiment_runner import ExperimentRunner
from experiments.harness.execution.jobs import run_all
from experiments.harness.plan import Plan
from experiments.harness.result import Result
from experiments.harness.saved_agents import start_of
from experiments.harness.seeding import Seeds, seeds_of


@dataclass(frozen=True)
class Experiment(Plan):
    """Independent runs of one agent class on one environment class. Vary it with `dataclasses.replace`.

    Attributes:
        env_info, agent_info: The classes' settings. Each run adds its own seeds.
        episodes, total_steps: The length of a run; give one of them.
        max_steps: Cut an episode off after exactly this many transitions. There is no cap by default.
        step_budget: Give a run up once it has made this many transitions. It then has no score. If nothing else bounds
            a run, it is given up when one episode reaches a million transitions.
        seed: Run i draws its seeds from this and i alone, so it never depends on the number of runs or workers.
        measures: What to record beside steps and returns, by name.
        name: The label in plots and tables. By default it is the agent's class name.
        score: What runs are ranked by: a score's name, or a function from a result to one number for each run.
        keep_agents: Keep each run's trained agent in the result, for `load_agent`.
        start_from: A trained agent or its file, from which every run starts. Or a result that kept its agents, or its
            folder, and then each run goes on from the run of the same number.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start_from is not None:
            object.__setattr__(self, "start_from", start_of(self.start_from))

    def run(
        self,
        *,
        workers: int | None = None,
        compiled: bool = True,
        store: str | Path | None = None,
        executor: Executor | None = None,
    ) -> Result:
        """Make the runs. The numbers do not depend on `workers` or `executor`.

        Args:
            workers: How many runs at a time; by default one for each core.
            compiled: False runs `@compiled` classes as plain Python. With one worker a debugger can then step in.
            store: A folder that keeps finished runs, and checkpoints of long ones. Work that it holds is not redone.
            executor: Make the runs there, for example on a Dask cluster.
        """
        return run_all([self], [store], workers=workers, compiled=compiled, executor=executor)[0]

    def train(self, run: int = 0, *, seeds: Seeds | None = None, compiled: bool = True) -> tuple[Any, Any]:
        """Make one run here, and return (agent, environment) as it leaves them. A `Trial` passes its own `seeds`."""
        return ExperimentRunner(self, compiled).train(run, seeds or seeds_of(self.seed, run))
