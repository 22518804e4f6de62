"""Keep only part of a large result, in a form that `verify` can make again."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from experiments.harness.record import EPISODE_COLUMNS, RUN_COLUMNS
from experiments.harness.result import Result
from rlglue import SettingsError
from rlglue.errors import suggestion
from rlglue.fingerprint import reach

Derivations = Mapping[str, Callable[[Result], Any]]


def thinned(result: Result, arrays: Iterable[str] = (), derived: Derivations | None = None) -> Result:
    """The result with each run's totals of steps, reward and cut-offs, and little else.

    Args:
        arrays: What to keep whole: "steps", "returns", "cut_off", "cumulative_reward", or the names of measures.
        derived: More measures, each a function from a result to a row for each run. For `verify` to find one, it must
            be defined at the top of its file.
    """
    names = {key: key.partition(".")[2] or key for key in result.data if key not in RUN_COLUMNS}
    arrays, derived = sorted(arrays), derived or {}
    for name in arrays:
        if name not in names.values() and not result.failures:
            raise SettingsError(f"{result.name} has no array {name!r} to keep.{suggestion(name, names.values())}")
    data = {key: result.data[key] for key in (*RUN_COLUMNS, *(key for key in names if names[key] in arrays))}
    if result.has_episodes:
        data |= {f"total.{name}": result.total(name) for name in EPISODE_COLUMNS}
    for name, function in derived.items():
        data[f"array.{name}"] = np.asarray(function(result))
        if data[f"array.{name}"].shape[:1] != (result.runs,):
            raise SettingsError(f"The derived measure {name!r} must have a row for each run.")
    functions = {
        name: {"function": function.__name__, "code": reach(function).digest} for name, function in derived.items()
    }
    return Result(result.description | {"thinned": {"arrays": arrays, "derived": functions}}, data, result.remembered)
