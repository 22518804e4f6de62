"""Experiments, their statistics and the studies.

The names below are imported on first use, so that `rlglue --help` need not load NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from experiments.output import spell_out_missing_characters

if TYPE_CHECKING:
    from experiments.harness.comparison import compare
    from experiments.harness.evaluation import collect, expected_return
    from experiments.harness.experiment import Experiment, Measure
    from experiments.harness.plots import plot
    from experiments.harness.result import Result
    from experiments.harness.spaces import Integers, LogUniform, Uniform
    from experiments.harness.sweeps import Sweep, load, sweep, sweep_each

__all__ = [
    "Experiment",
    "Integers",
    "LogUniform",
    "Measure",
    "Result",
    "Sweep",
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
    "comparison": ("compare",),
    "evaluation": ("collect", "expected_return"),
    "experiment": ("Experiment", "Measure"),
    "plots": ("plot",),
    "result": ("Result",),
    "spaces": ("Integers", "LogUniform", "Uniform"),
    "sweeps": ("Sweep", "load", "sweep", "sweep_each"),
}

spell_out_missing_characters()


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"experiments.harness.{module}"), name)
    raise AttributeError(f"module 'experiments' has no attribute {name!r}")
