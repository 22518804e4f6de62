"""What makes two runs the same run: classes, code, settings, seed and library versions, as JSON."""

import dataclasses
import functools
import math
import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.data_files import file_hash
from experiments.harness.experiment import Experiment
from rlglue import Spec
from rlglue.fingerprint import Reach, digest, reach
from rlglue.marks import is_compiled

LIBRARIES = ("rlglue-lab", "numpy", "llvmlite", "scipy", "scikit-learn", "gymnasium", "box2d", "box2d-py")
_COSMETIC = ("name", "runs")


@functools.cache
def versions() -> dict[str, str]:
    """Python's version, and those of the installed libraries that can change a number."""
    found = {"python": ".".join(platform.python_version_tuple()[:2])}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def jsonable(value: Any) -> Any:
    """A value as plain JSON. An object that JSON cannot hold becomes its class name and a fingerprint."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Spec):
        value = dataclasses.asdict(value)
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [jsonable(item) for item in value]
    if isinstance(value, Path) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    return {"object": getattr(value, "__name__", type(value).__name__), "fingerprint": Reach(value).digest}


def code_roots(experiment: Experiment) -> list[Any]:
    """The classes and functions whose code decides the numbers."""
    return [experiment.environment, experiment.agent, *(it.function for it in experiment.measures.values())]


def _file_hashes(info: Mapping[str, Any]) -> dict[str, str]:
    """For each setting that names a file, such as a map, a hash of what the file holds."""
    return {key: found for key, it in info.items() if isinstance(it, str | Path) and (found := file_hash(it))}


def describe(experiment: Experiment, compiled: bool) -> dict[str, Any]:
    """The experiment as it is stored. docs/results.md lists the keys."""

    def side(cls: type, info: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "class": cls.__name__,
            "module": cls.__module__,
            "settings": jsonable({key: value for key, value in info.items() if key != "seed"}),
            "files": _file_hashes(info),
            "code": reach(cls).digest,
            "compiled": compiled and is_compiled(cls),
        }

    lengths = ("runs", "episodes", "total_steps", "max_steps", "step_budget", "seed")
    return {
        "name": experiment.name or experiment.agent.__name__,
        "environment": side(experiment.environment, experiment.env_info),
        "agent": side(experiment.agent, experiment.agent_info),
        **{key: getattr(experiment, key) for key in lengths},
        "measures": {
            key: {"every": it.every, "code": reach(it.function).digest} for key, it in experiment.measures.items()
        },
        "versions": versions(),
    }


def key_of(description: Mapping[str, Any]) -> str:
    """A short name that differs whenever the runs could."""
    return digest([item for item in description.items() if item[0] not in _COSMETIC])[:12]


def differences(stored: Mapping[str, Any], wanted: Mapping[str, Any], within: str = "") -> list[str]:
    """How two descriptions differ in anything that could change a run."""
    found = []
    for key in {**stored, **wanted}:
        old, new = stored.get(key), wanted.get(key)
        is_cosmetic = key in _COSMETIC if not within else key == "module" and "settings" not in within
        if old == new or is_cosmetic or (within == "versions " and None in (old, new)):
            continue
        if isinstance(old, dict) and isinstance(new, dict):
            found += differences(old, new, f"{within}{key} ")
        elif (key == "code" and "settings" not in within) or within.endswith("files "):
            found.append(f"{within}{key} has changed")
        else:
            found.append(
                f"{within}{key} was {'unset' if old is None else old} and is now {'unset' if new is None else new}"
            )
    return found
