"""A trial: any seeded function, run as an experiment is."""

from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from experiments.harness.execution.jobs import run_all
from experiments.harness.plan import TrialPlan
from experiments.harness.result import Result


@dataclass(frozen=True)
class Trial(TrialPlan):
    """Independent calls of `function(seeds, **settings)`, which returns a dict of numbers and arrays.

    It suits work that is no agent playing episodes, such as collect, fit and evaluate. `np.random.default_rng(seeds)`
    is the run's generator, and `seeds.agent` and `seeds.environment` are those of an experiment's same run. A function
    with a parameter `compiled` is told the job's mode. The arrays are the result's `measures`, and one called "score"
    is what `compare` and `sweep` use unless `score` says otherwise. A call that raises `Diverged` is a failed run.
    """

    def run(
        self,
        *,
        workers: int | None = None,
        compiled: bool = True,
        store: str | Path | None = None,
        executor: Executor | None = None,
    ) -> Result:
        """Make the runs. The options are those of `Experiment.run`."""
        return run_all([self], [store], workers=workers, compiled=compiled, executor=executor)[0]
