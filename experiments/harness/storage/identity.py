"""What tells one experiment from another, as JSON.

The *task* is what the user asked for: classes, settings, lengths and seed. All else is how it was computed.
"""

import dataclasses
import functools
import math
import platform
import sys
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.tables import CONTENTS, is_object
from experiments.harness.plan import AnyPlan, Measure, all_settings
from experiments.harness.storage.data_files import file_hash
from rlglue import Spec
from rlglue.fingerprint import Reach, digest, is_installed, is_library, reach
from rlglue.marks import is_compiled, is_in_our_packages
from rlglue.platforms import obstacle

LIBRARIES = ("rlglue-lab", "numpy", "llvmlite", "scipy", "scikit-learn", "gymnasium", "box2d", "box2d-py")
LENGTHS = ("episodes", "total_steps", "max_steps", "step_budget")
MOST_PARTS = 64  # of a dataclass, or of a list in it, whose contents are stored
_SPEC_ALWAYS = ("num_actions", "num_states", "low", "high", "names")  # its other fields are stored only when given


@functools.cache
def versions() -> dict[str, str]:
    """Python's version, and those of the installed libraries that can change a number."""
    found = {"python": ".".join(platform.python_version_tuple()[:2])}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def users_modules() -> dict[str, Path]:
    """The source file of each loaded module that is neither ours nor installed."""
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return {
        name: Path(str(file))
        for name, file in files.items()
        if str(file).endswith(".py") and not is_installed(str(file)) and not is_in_our_packages(name)
    }


def _source_hashes() -> dict[str, str | None]:
    """A script goes by its file's name, under which another command would import it."""
    files = {file.stem if name.endswith("_main__") else name: file for name, file in users_modules().items()}
    return {name: file_hash(file) for name, file in sorted(files.items()) if name not in ("__main__", "rlglue")}


def jsonable(value: Any, with_enums: bool = False) -> Any:
    """A value as plain JSON. An object that JSON cannot hold becomes its class name and a fingerprint.

    Args:
        with_enums: So does a member of a user's `StrEnum` or `IntEnum`, which is otherwise just its value.
    """
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Spec):
        value = {key: item for key, item in vars(value).items() if key in _SPEC_ALWAYS or item not in (None, ())}
    if isinstance(value, Mapping):
        return {str(key): jsonable(item, with_enums) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [jsonable(item, with_enums) for item in value]
    if isinstance(value, Path) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    is_member = with_enums and isinstance(value, Enum) and is_users(type(value))
    if not is_member and (value is None or isinstance(value, bool | int | float | str)):
        return value
    return {
        "object": getattr(value, "__name__", type(value).__name__),
        "fingerprint": Reach(value, with_streams=True).digest,
        **_contents(value),
    }


def is_users(code: Any) -> bool:
    """Whether a class or a function is neither ours nor a library's."""
    return not (is_in_our_packages(str(code.__module__)) or is_library(code.__module__))


def _contents(value: Any) -> dict[str, Any]:
    """What tables show of an enum's member or a small dataclass, and what `verify` builds it from."""
    if isinstance(value, Enum):
        return {"member": value.name}
    if (fields := _fields(value)) is not None and _is_small(value):
        return {"fields": jsonable(fields, with_enums=True)}
    return {}


def _fields(value: Any) -> dict[str, Any] | None:
    if not dataclasses.is_dataclass(value) or isinstance(value, type):
        return None
    return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value) if field.init}


def _is_small(value: Any, depth: int = 4) -> bool:
    parts = _fields(value) or value
    if isinstance(parts, np.ndarray):
        return parts.size <= MOST_PARTS
    if not isinstance(parts, Mapping | list | tuple | range):
        return True
    items = parts.values() if isinstance(parts, Mapping) else parts
    return depth > 0 and len(parts) <= MOST_PARTS and all(_is_small(item, depth - 1) for item in items)


def fingerprints_only(value: Any) -> Any:
    """Stored settings without the contents of their objects, which earlier folders lack."""
    if isinstance(value, dict):
        left_out = CONTENTS if is_object(value) else ()
        return {key: fingerprints_only(item) for key, item in value.items() if key not in left_out}
    return list(map(fingerprints_only, value)) if isinstance(value, list) else value


def _file_hashes(info: Mapping[str, Any]) -> dict[str, str]:
    """For each setting that names a file, such as a map, a hash of what the file holds."""
    return {key: found for key, value in info.items() if isinstance(value, str | Path) and (found := file_hash(value))}


def _reach_now(root: Any) -> Reach:
    """A kept reach does not notice what changes inside a library's object."""
    return Reach(root) if reach(root).library_objects else reach(root)


def describe(plan: AnyPlan, compiled: bool) -> dict[str, Any]:
    """The experiment as it is stored. docs/formats.md lists the keys."""
    reaches = {root: _reach_now(root) for root in plan.code()}
    borrowed = plan.borrowed_settings()

    def side(cls: Any, info: Mapping[str, Any], more_code: Any) -> dict[str, Any]:
        given = {key: value for key, value in info.items() if key != "seed"}
        settings, with_enums = jsonable(given), jsonable(given, with_enums=True)
        return {
            "class": cls.__name__,
            "module": cls.__module__,
            "settings": settings,
            **({} if with_enums == settings else {"settings_with_enums": with_enums}),
            "files": _file_hashes(info),
            "code": digest(reaches[cls].digest, Reach(more_code).digest) if more_code else reaches[cls].digest,
            "compiled": compiled and (is_compiled(cls) if isinstance(cls, type) else not obstacle()),
        }

    found = [*reaches.values(), Reach(all_settings(plan))]
    has_users_code = any(not is_in_our_packages(name) for part in found for name in part.modules)
    libraries = {name for part in found for name in part.libraries} - sys.stdlib_module_names - {"sklearn", "Box2D"}
    reached = {name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(libraries)}
    return {
        "name": plan.label,
        **{role: side(*part, borrowed if role == "environment" else None) for role, part in plan.parts().items()},
        **{key: getattr(plan, key) for key in ("runs", *LENGTHS, "seed")},
        "measures": {
            key: _measure_facts(measure) | {"code": reaches[measure.function].digest}
            for key, measure in plan.measures.items()
        },
        **_agents_facts(plan),
        "versions": versions()
        | {name: str(version) for name, version in reached.items() if version and has_users_code},
        "sources": _source_hashes() if has_users_code else {},
        "undescribed": sorted({name for part in found for name in part.undescribed}),
    }


def _agents_facts(plan: AnyPlan) -> dict[str, Any]:
    """Whether it keeps its agents, and which it starts from."""
    facts: dict[str, Any] = {"keep_agents": True} if getattr(plan, "keep_agents", False) else {}
    if start := getattr(plan, "start_from", None):
        facts |= {"start_from": start.digest, "start_source": start.source}
    return facts


def _measure_facts(measure: Measure) -> dict[str, Any]:
    """Its period, and whatever else departs from the default."""
    facts = {
        "from_start": measure.from_start,
        "settings": jsonable(measure.settings),
        "lower_is_better": measure.lower_is_better,
        "bounds": None if measure.bounds == (None, None) else jsonable(measure.bounds),
    }
    return {"every": measure.every} | {key: fact for key, fact in facts.items() if fact}


def roles_of(description: Mapping[str, Any]) -> tuple[str, ...]:
    """The keys under which it has a class, or a trial's function, with settings."""
    return ("function",) if "function" in description else ("environment", "agent")


def is_compiled_in(description: Mapping[str, Any]) -> bool:
    return any(description[role]["compiled"] for role in roles_of(description))


def task_of(description: Mapping[str, Any]) -> dict[str, Any]:
    """What no other experiment shares. Of an object in the settings, only its name counts."""

    def names_only(value: Any) -> Any:
        if isinstance(value, dict):
            return value["object"] if is_object(value) else {key: names_only(item) for key, item in value.items()}
        return list(map(names_only, value)) if isinstance(value, list) else value

    return {
        **{
            side: {"class": description[side]["class"], "settings": names_only(description[side]["settings"])}
            for side in roles_of(description)
        },
        **{key: description[key] for key in (*LENGTHS, "seed")},
        "measures": {
            name: {key: names_only(measure[key]) for key in ("every", "from_start", "settings") if key in measure}
            for name, measure in description["measures"].items()
        },
        "thinned": "thinned" in description,
        **{key: description[key] for key in ("keep_agents", "start_from") if key in description},
    }


def task_key(description: Mapping[str, Any]) -> str:
    """A short name for the task, and for the objects in its settings."""
    settings = [description[side]["settings"] for side in roles_of(description)]
    return digest(task_of(description), fingerprints_only(settings))[:12]


def key_of(description: Mapping[str, Any]) -> str:
    """A short name that also differs with the code."""
    return digest([item for item in description.items() if item[0] not in ("name", "runs", "sources")])[:12]


def code_changes(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    """What has changed in the code, objects and files that the same task is known to use."""
    changes = []
    for side in roles_of(stored):
        old, new = fingerprints_only([stored[side], wanted[side]])
        if old["code"] != new["code"]:
            changes.append(f"{side} code has changed")
        if old["compiled"] != new["compiled"]:
            changes.append(f"the {side} was {'compiled' if old['compiled'] else 'plain Python'}")
        changes += [f"{side} setting {key} has changed" for key in _differing(old["settings"], new["settings"])]
        changes += [f"the file of {side} setting {key} has changed" for key in _differing(old["files"], new["files"])]
    changes += [f"measure {name} has changed" for name in _differing(stored["measures"], wanted["measures"])]
    changes += [
        f"{name} has changed" for name in _differing(stored.get("data_files", {}), wanted.get("data_files", {}))
    ]
    return changes + [f"it uses a {name}, which cannot be compared" for name in wanted["undescribed"]]


def version_changes(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    old, new = stored["versions"], wanted["versions"]
    return [f"{name} was {old[name]} and is now {new[name]}" for name in _differing(old, new)]


def source_changes(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    """The user's loaded modules that have been edited, whether or not the experiment is known to use them."""
    return [f"the module {name} has been edited" for name in _differing(stored["sources"], wanted["sources"])]


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The keys that both have, with other values."""
    return [key for key in old if key in new and old[key] != new[key]]


def differences(stored: Mapping[str, Any], wanted: Mapping[str, Any], within: str = "") -> list[tuple[str, Any, Any]]:
    """Each place at which two nested dicts differ, with what each has there."""
    found = []
    for key in {**stored, **wanted}:
        old, new = stored.get(key, "unset"), wanted.get(key, "unset")
        if isinstance(old, dict) and isinstance(new, dict):
            found += differences(old, new, f"{within}{key} ")
        elif old != new:
            found.append((f"{within}{key}", "unset" if old is None else old, "unset" if new is None else new))
    return found
