"""A saved agent as the bytes of an .npz file. docs/formats.md describes the format."""

import io
import json
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from typing import Any

import numpy as np

from experiments.harness.seeding import Seeds, agent_settings, global_generators, global_generators_restored, seeds_of
from experiments.harness.storage.files import FORMAT_VERSION, StoreError, arrays_as_bytes
from experiments.harness.storage.identity import jsonable
from rlglue import BaseEnvironment, RLGlueError, Spec
from rlglue.fingerprint import attributes_of, instructions, is_library, reach
from rlglue.generators import GENERATORS, is_global_generator
from rlglue.marks import is_in_our_packages
from rlglue.naming import Names
from rlglue.origins import LOST, Origin, note_origin
from rlglue.pairing import create, with_spec
from rlglue.saving import Catalogue, Unsaved

KIND = "rlglue-lab agent"
_OPTIONAL = ("is_users_environment", "earlier_stages")  # of an origin
_DAMAGE = (OSError, ValueError, EOFError, LookupError, TypeError, AttributeError, zipfile.BadZipFile, zlib.error)


def agent_bytes(agent: Any, origin: Origin | None, environment: Any = None, streams: Any = None) -> bytes:
    """The agent. With its environment and the global generators' `streams`, its run can go on exactly."""
    cls = type(agent)
    header: dict[str, Any] = {"kind": KIND, "format": FORMAT_VERSION, "class": cls.__name__, "code": reach(cls).digest}
    header["parts"], arrays = {}, {}
    if not is_in_our_packages(cls.__module__):
        header["is_users_class"] = True

    def add(name: str, roots: dict[str, Any], code: type) -> None:
        header["parts"][name], memory = _catalogue(code).save(roots, sets_keep_order=False)
        arrays[name] = np.frombuffer(memory, np.uint8)

    add("agent", _with_its_globals(agent, "agent"), cls)
    if origin:
        header["origin"] = {"environment": origin.environment, "spec": jsonable(origin.spec), "seeds": origin.seeds}
        header["origin"] |= {key: getattr(origin, key) for key in _OPTIONAL if getattr(origin, key)}
        for role, info in (("agent_info", origin.agent_info), ("env_info", origin.env_info)):
            header["origin"][role] = list(info)
            for place, value in enumerate(info.values()):
                with suppress(Unsaved):  # it is then LOST, and whoever needs it is asked for it
                    add(f"{role}.{place}", {"setting": value}, cls)
    if environment is not None:
        add("streams", {"streams": streams}, cls)
        with suppress(Unsaved):  # as Box2D's world. A new environment then serves.
            add("environment", _with_its_globals(environment, "environment"), type(environment))
    return arrays_as_bytes({"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays})


def _catalogue(cls: type) -> Catalogue:
    return Catalogue(names=Names([cls, create, Spec]))


def _with_its_globals(side: Any, role: str) -> dict[str, Any]:
    return {role: side} | {key: _members(holder)[name] for key, holder, name in _variables(type(side))}


def _members(holder: Any) -> Mapping[str, Any]:
    return holder if isinstance(holder, dict) else vars(holder)


def _variables(cls: type) -> Iterator[tuple[str, Any, str]]:
    """The globals and class attributes in which a user's class may keep what it learns, each with a lasting key."""
    found = reach(cls)
    steps = [step for function in found.functions for step in instructions(function.__code__)]
    assigned = {name for operation, name in steps if operation in ("STORE_GLOBAL", "STORE_ATTR")}
    for holder, names in found.places:
        if not isinstance(holder, dict | type):
            continue
        module = holder.get("__name__") if isinstance(holder, dict) else holder.__module__
        if is_in_our_packages(module):
            continue
        owner = holder.__qualname__ if isinstance(holder, type) else "" if module == cls.__module__ else module
        for name in [
            name for name in (vars(holder) if isinstance(holder, type) else names) if name in _members(holder)
        ]:
            if not name.startswith(("_abc_", "__")) and _can_change(_members(holder)[name], name in assigned):
                yield f"{owner}.{name}", holder, name


def _can_change(value: Any, is_assigned: bool) -> bool:
    if isinstance(value, GENERATORS):
        return not is_global_generator(value)
    if isinstance(value, int | float | str | tuple | np.generic | None):
        return is_assigned
    is_own_object = not (is_library(type(value).__module__) or isinstance(value, type | Enum))
    return is_own_object or isinstance(value, list | dict | set | deque | np.ndarray)


class AgentFile:
    """Reads such bytes. No code in them is run, and nothing is imported.

    Args:
        label: What messages call the file.
    """

    def __init__(self, content: bytes, label: str) -> None:
        self.label = label
        try:
            with np.load(io.BytesIO(content), allow_pickle=False) as archive:
                self.arrays = dict(archive)
            self.header = json.loads(self.arrays["header"].tobytes())
            is_ours = self.header["kind"] == KIND
            self.class_name: str = self.header["class"]
            self.is_users_class: bool = self.header.get("is_users_class", False)
        except _DAMAGE:
            is_ours = False
        if not is_ours:
            raise StoreError(f"{label} is damaged, or is no agent that save_agent wrote.")
        if self.header.get("format") not in range(1, FORMAT_VERSION + 1):
            raise StoreError(f"{label} was written by a newer rlglue-lab. Upgrade this one.")

    def has(self, part: str) -> bool:
        return part in self.header["parts"]

    def part(self, name: str, cls: type) -> dict[str, Any]:
        try:
            return _catalogue(cls).restore(self.header["parts"][name], self.arrays[name].tobytes())
        except RLGlueError as reason:
            raise StoreError(f"{self.label} does not fit {cls.__name__}: {reason}.") from None
        except _DAMAGE:
            raise StoreError(f"{self.label} is damaged.") from None

    def origin(self, cls: type) -> Origin | None:
        if (stored := self.header.get("origin")) is None:
            return None
        agent_info, env_info = (
            {
                key: self.part(f"{role}.{place}", cls)["setting"] if self.has(f"{role}.{place}") else LOST
                for place, key in enumerate(stored[role])
            }
            for role in ("agent_info", "env_info")
        )
        spec, seeds = stored["spec"] and Spec(**stored["spec"]), stored["seeds"] and Seeds(*stored["seeds"])
        optional = {key: stored[key] for key in _OPTIONAL if key in stored}
        return Origin(agent_info, stored["environment"], env_info, spec, seeds, **optional)

    def side(self, role: str, cls: type) -> Any:
        """The agent or the environment. What its class kept in globals is put back there."""
        roots = self.part(role, cls)
        for key, holder, name in list(_variables(cls)):
            if key in roots:
                holder.update({name: roots[key]}) if isinstance(holder, dict) else setattr(holder, name, roots[key])
        return roots[role]

    def agent(self, cls: type) -> Any:
        if cls.__name__ != self.class_name:
            raise StoreError(f"{self.label} holds a {self.class_name}, not {cls.__name__}.")
        origin, example = self.origin(cls), None
        if origin and origin.has_agent_info and reach(cls).digest != self.header["code"]:
            example = untrained_like(cls, origin, {})
        agent = self.side("agent", cls)
        if missing := example is not None and _missing_attribute(example, agent, set()):
            raise StoreError(f"{self.label} is from another version of {cls.__name__}: it lacks self{missing}.")
        if origin:
            note_origin(agent, origin)
        return agent


def untrained_like(cls: type, origin: Origin, changes: Mapping[str, Any], wrap: Any = dict) -> Any:
    """An agent initialised as a saved one was, but for some changes, and always on the same seeds."""
    environment, agent = create(BaseEnvironment, cls)
    vars(environment).update(spec=origin.spec)
    seeds = seeds_of(0, 0)
    info = agent_settings(cls, {**origin.agent_info, **changes}, seeds)
    with global_generators_restored(), global_generators(seeds):
        agent.agent_init(wrap(with_spec(info, environment)))
    return agent


def _missing_attribute(example: Any, agent: Any, seen: set[int]) -> str:
    """The path of an attribute that today's initialisation sets and the saved agent lacks, or nothing."""
    if type(example) is not type(agent) or is_library(type(agent).__module__) or id(agent) in seen:
        return ""
    seen.add(id(agent))
    saved = attributes_of(agent)
    for name, value in attributes_of(example).items():
        if name not in saved or (inner := _missing_attribute(value, saved[name], seen)):
            return f".{name}{inner if name in saved else ''}"
    return ""
