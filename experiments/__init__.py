"""Experiments, their statistics and the studies.

The names below are imported on first use, so that `rlglue --help` need not load NumPy.
"""

from typing import TYPE_CHECKING

from experiments.harness.lazy import lazy_names
from experiments.harness.output import spell_out_missing_characters

if TYPE_CHECKING:
    from experiments.harness.analysis.comparison import compare as compare
    from experiments.harness.analysis.scores import lower_is_better as lower_is_better
    from experiments.harness.analysis.tables import Table as Table
    from experiments.harness.analysis.verdicts import Contrast as Contrast
    from experiments.harness.evaluation import Evaluation as Evaluation
    from experiments.harness.evaluation import collect as collect
    from experiments.harness.evaluation import evaluate as evaluate
    from experiments.harness.evaluation import expected_return as expected_return
    from experiments.harness.experiment import Experiment as Experiment
    from experiments.harness.loading import load as load
    from experiments.harness.plan import Measure as Measure
    from experiments.harness.plotting.plots import plot as plot
    from experiments.harness.plotting.sensitivity import plot_sensitivity as plot_sensitivity
    from experiments.harness.result import Result as Result
    from experiments.harness.saved_agents import load_agent as load_agent
    from experiments.harness.saved_agents import save_agent as save_agent
    from experiments.harness.search.benchmark_results import Benchmark as Benchmark
    from experiments.harness.search.benchmarks import benchmark as benchmark
    from experiments.harness.search.conditions import Conditions as Conditions
    from experiments.harness.search.spaces import Integers as Integers
    from experiments.harness.search.spaces import LogUniform as LogUniform
    from experiments.harness.search.spaces import Uniform as Uniform
    from experiments.harness.search.sweep_results import Sweep as Sweep
    from experiments.harness.search.sweeps import sweep as sweep
    from experiments.harness.search.sweeps import sweep_each as sweep_each
    from experiments.harness.study import Study as Study
    from experiments.harness.tracing import trace as trace
    from experiments.harness.trial import Trial as Trial
    from experiments.harness.value_error import RMSVE as RMSVE

__all__, __getattr__ = lazy_names(__name__, __file__)

spell_out_missing_characters()
