"""Experiments, their statistics and the studies.

The names below are imported on first use, so that `rlglue --help` need not load NumPy.
"""

from experiments.harness.output import spell_out_missing_characters
lazy from experiments.harness.analysis.comparison import compare
lazy from experiments.harness.analysis.scores import lower_is_better
lazy from experiments.harness.analysis.tables import Table
lazy from experiments.harness.analysis.verdicts import Contrast
lazy from experiments.harness.evaluation import Evaluation, collect, evaluate, expected_return
lazy from experiments.harness.experiment import Experiment
lazy from experiments.harness.loading import load
lazy from experiments.harness.plan import Measure
lazy from experiments.harness.plotting.plots import plot
lazy from experiments.harness.plotting.sensitivity import plot_sensitivity
lazy from experiments.harness.result import Result
lazy from experiments.harness.saved_agents import load_agent, save_agent
lazy from experiments.harness.search.benchmark_results import Benchmark
lazy from experiments.harness.search.benchmarks import benchmark
lazy from experiments.harness.search.conditions import Conditions
lazy from experiments.harness.search.spaces import Integers, LogUniform, Uniform
lazy from experiments.harness.search.sweep_results import Sweep
lazy from experiments.harness.search.sweeps import sweep, sweep_each
lazy from experiments.harness.study import Study
lazy from experiments.harness.tracing import trace
lazy from experiments.harness.trial import Trial
lazy from experiments.harness.value_error import RMSVE

__all__ = [
    "RMSVE",
    "Benchmark",
    "Conditions",
    "Contrast",
    "Evaluation",
    "Experiment",
    "Integers",
    "LogUniform",
    "Measure",
    "Result",
    "Study",
    "Sweep",
    "Table",
    "Trial",
    "Uniform",
    "benchmark",
    "collect",
    "compare",
    "evaluate",
    "expected_return",
    "load",
    "load_agent",
    "lower_is_better",
    "plot",
    "plot_sensitivity",
    "save_agent",
    "sweep",
    "sweep_each",
    "trace",
]

spell_out_missing_characters()
