"""Experiments, their statistics and the studies.

The names below are imported on first use, so that `rlglue --help` need not load NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from experiments.harness.output import spell_out_missing_characters

if TYPE_CHECKING:
    from experiments.harness.analysis.comparison import compare
    from experiments.harness.analysis.tables import Table
    from experiments.harness.analysis.verdicts import Contrast
    from experiments.harness.evaluation import collect, expected_return
    from experiments.harness.experiment import Experiment
    from experiments.harness.plan import Measure
    from experiments.harness.plotting.plots import plot
    from experiments.harness.result import Result
    from experiments.harness.search.spaces import Integers, LogUniform, Uniform
    from experiments.harness.search.sweeps import Sweep, load, sweep, sweep_each
    from experiments.harness.study import Study
    from experiments.harness.trial import Trial

__all__ = [
    "Contrast",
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
    "collect",
    "compare",
    "expected_return",
    "load",
    "plot",
    "sweep",
    "sweep_each",
]

_HOMES = {
    "analysis.comparison": ("compare",),
    "evaluation": ("collect", "expected_return"),
    "experiment": ("Experiment",),
    "plan": ("Measure",),
    "study": ("Study",),
    "trial": ("Trial",),
    "analysis.verdicts": ("Contrast",),
    "analysis.tables": ("Table",),
    "plotting.plots": ("plot",),
    "result": ("Result",),
    "search.spaces": ("Integers", "LogUniform", "Uniform"),
    "search.sweeps": ("Sweep", "load", "sweep", "sweep_each"),
}

spell_out_missing_characters()


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"experiments.harness.{module}"), name)
    raise AttributeError(f"module 'experiments' has no attribute {name!r}")
