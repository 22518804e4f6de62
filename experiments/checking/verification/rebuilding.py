"""From a stored description back to an experiment. Nothing in a folder ever causes an import."""

import ast
import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass
from enum import Enum
from functools import cached_property
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from environments import course
from experiments.harness.analysis.tables import is_object
from experiments.harness.classes import Role, built_ins, classes_in, marked
from experiments.harness.evaluation import Evaluation
from experiments.harness.plan import AnyPlan, Measure, Plan, Start, TrialPlan
from experiments.harness.saved_agents import start_of
from experiments.harness.storage.format_1 import with_early_defaults, with_old_defaults
from experiments.harness.storage.identity import LENGTHS, fingerprints_only, is_users, jsonable
from experiments.harness.value_error import RMSVE
from rlglue import RLGlueError, Spec
from rlglue.fingerprint import reach
from rlglue.marks import is_in_our_packages

MOST_GUESSES = 12  # at which functions were the measures
_MACHINERY = ("rlglue.", "experiments.harness.", "experiments.checking.", "experiments.cli")  # no folder may call these
_OUR_MEASURES: dict[str, Any] = {"Evaluation": Evaluation, "RMSVE": RMSVE}
_NON_FINITE = ("inf", "-inf", "nan")


class NotRebuilt(RLGlueError):
    """The description names something that is not at hand."""


@dataclass
class Library:
    """The code that may be rerun: ours, and that of the files which the user named.

    Attributes:
        used: The named files' classes that some result needed.
    """

    named: Sequence[ModuleType]
    used: set[Any] = field(default_factory=set)

    def members(self, ours: bool) -> Iterator[Any]:
        """What our loaded modules define, or what the named files hold."""
        loaded = [module for name, module in list(sys.modules.items()) if is_in_our_packages(name)]
        for module in loaded if ours else self.named:
            for member in list(vars(module).values()):
                if not ours or getattr(member, "__module__", None) == module.__name__:
                    yield member

    @cached_property
    def _built_ins(self) -> list[type]:
        return [*built_ins("agent").values(), *(built_ins("environment") | classes_in(course, "environment")).values()]

    def find_class(self, side: Mapping[str, Any], role: Role) -> type:
        name = side["class"]
        for ours in (True, False):
            pool = [*self._built_ins, *self.members(ours)] if ours else self.members(ours)
            found = [member for member in pool if isinstance(member, type) and member.__name__ == name]
            if ours and not is_in_our_packages(side["module"]):
                continue
            if found:
                found = [marked(member) if side["compiled"] else member for member in found]  # as --compile does
                cls = max(found, key=lambda member: reach(member).digest == side["code"])
                self.used |= set() if ours else {cls}
                return cls
        raise NotRebuilt(f"the {role} {name} is not built in. Name the file that defines it after the folder")

    def find_functions(self, name: str, code: str, arguments: int) -> list[Any]:
        """The function with this fingerprint. Failing that, as under another Python, those that may be it."""

        def candidates(ours: bool) -> list[Any]:
            members = [member.function if isinstance(member, Measure) else member for member in self.members(ours)]
            functions = [member for member in members if isinstance(member, FunctionType)]
            return [function for function in dict.fromkeys(functions) if _takes(function, arguments)]

        named = candidates(ours=False)
        ours = [function for function in candidates(ours=True) if not function.__module__.startswith(_MACHINERY)]
        namesakes = [function for function in named + ours if function.__name__.strip("_") == name]
        exact = (function for function in namesakes + named + ours if reach(function).digest == code)
        return list(itertools.islice(exact, 1)) or namesakes or named

    def value_of(self, value: Any, sequence: Any, key: str = "") -> Any:
        """The inverse of `jsonable`, with `sequence` making the lists."""
        if isinstance(value, list):
            return sequence([self.value_of(item, sequence, key) for item in value])
        if not isinstance(value, dict):
            return float(value) if value in _NON_FINITE else value
        if is_object(value):
            members = [*self.members(False), *self.members(True)]
            namesakes = [
                member for member in members if getattr(member, "__name__", type(member).__name__) == value["object"]
            ]
            built = self._built(value, sequence, key)
            for member in (*namesakes, *built):
                if fingerprints_only(jsonable(member)) == fingerprints_only(value):
                    return member
            if built:  # its class has been edited since
                return built[0]
            if len(namesakes) == 1 and isinstance(namesakes[0], FunctionType | type):  # edited since
                return namesakes[0]
            raise NotRebuilt(f"its setting {key} is the object {value['object']}, which no named file holds")
        items = {name: self.value_of(item, sequence, name) for name, item in value.items()}
        return Spec(**items) if key == "spec" else items

    def settings_of(self, side: Mapping[str, Any], sequence: Any) -> Any:
        """A class's or a trial's settings, with the members of enums that JSON holds as their values."""
        if "settings_with_enums" in side:
            settings = self.value_of(side["settings_with_enums"], sequence)
            if fingerprints_only(jsonable(settings)) == fingerprints_only(side["settings"]):
                return settings
        return self.value_of(side["settings"], sequence)

    @cached_property
    def _users_classes(self) -> list[type]:
        """Those that the named files hold, and those that their code uses."""
        held = [item for item in self.members(ours=False) if isinstance(item, type | FunctionType) and is_users(item)]
        used = [code for item in held for code in reach(item).code]
        return [cls for cls in dict.fromkeys(held + used) if isinstance(cls, type) and is_users(cls)]

    def _built(self, stored: Mapping[str, Any], sequence: Any, key: str) -> list[Any]:
        """The enum's member or the dataclass, from each of the user's classes of its name."""
        built: list[Any] = []
        for cls in self._users_classes:
            if cls.__name__ != stored["object"]:
                continue
            if issubclass(cls, Enum) and stored.get("member") in cls.__members__:
                built.append(cls[stored["member"]])
            elif is_dataclass(cls) and "fields" in stored:
                for kind in dict.fromkeys((sequence, list, tuple, _array)):
                    with suppress(TypeError, ValueError):
                        built.append(cls(**self.value_of(stored["fields"], kind, key)))
        return built

    def trials(self, description: Mapping[str, Any]) -> list[TrialPlan]:
        side = description["function"]
        is_ours = is_in_our_packages(side["module"])
        members = [member for member in self.members(is_ours) if isinstance(member, FunctionType)]
        namesakes = [member for member in members if member.__name__ == side["class"]]
        if is_ours:  # a folder may name only what a study runs, and nothing else of ours
            namesakes = [member for member in namesakes if member.__module__ == side["module"] and _takes_seeds(member)]
        if not namesakes:
            raise NotRebuilt(
                f"the function {side['class']} is not built in. Name the file that defines it after the folder"
            )
        self.used |= set() if is_ours else {namesakes[0]}
        readings = [self.settings_of(side, kind) for kind in (tuple, list, _array)]
        variants = {repr(settings): settings for settings in (*readings, *map(_with_literal_keys, readings))}
        return [
            TrialPlan(namesakes[0], settings, seed=description["seed"], name=description["name"])
            for settings in variants.values()
        ]

    def derivations(self, description: Mapping[str, Any]) -> dict[str, Any]:
        """The functions at hand behind a thinned result's derived measures."""
        found: dict[str, Any] = {}
        for name, stored in description.get("thinned", {}).get("derived", {}).items():
            functions = self.find_functions(stored["function"].strip("_"), stored["code"], 1)
            if functions and functions[0].__name__ == stored["function"]:
                found[name] = functions[0]
        return found

    def measures(self, name: str, stored: Mapping[str, Any]) -> list[Measure]:
        """What a stored measure may have been."""
        if settings := self.value_of(stored.get("settings", {}), list):
            return [_OUR_MEASURES[settings.pop("class")](every=stored["every"], **settings)]
        options = {key: stored[key] for key in ("lower_is_better", "from_start") if key in stored}
        options["bounds"] = self.value_of(stored.get("bounds", [None, None]), tuple)
        functions = self.find_functions(name, stored["code"], 2)
        return [Measure(function, stored["every"], **options) for function in functions]

    def experiments(self, description: Mapping[str, Any], folder: Path = Path()) -> Sequence[AnyPlan]:
        """The experiment, with the measures that are at hand.

        JSON cannot tell a list from a tuple or an array, nor the key 3 from "3". A user's class might, so it gets an
        experiment for each.
        """
        if "function" in description:
            return self.trials(description)
        if description["format"] == 1:
            return self._plans(with_old_defaults(dict(description)), folder)
        early = with_early_defaults(dict(description))
        readings = [description] if early == description else [description, early]
        return [plan for reading in readings for plan in self._plans(reading, folder)]

    def _plans(self, description: Mapping[str, Any], folder: Path) -> list[Plan]:
        sides = [description["environment"], description["agent"]]
        classes = [self.find_class(sides[0], "environment"), self.find_class(sides[1], "agent")]
        registrar = str(sides[0]["settings"].get("id")).rpartition(":")[0]
        if hasattr(classes[0], "look_up") and registrar not in (
            "",
            *(Path(str(module.__file__)).stem for module in self.named),
        ):
            raise NotRebuilt(f"the id {sides[0]['settings']['id']!r} needs a module. Name its file after the folder")
        self.used |= {classes[0]} if registrar else set()
        choices = [
            [(name, measure) for measure in self.measures(name, stored)]
            for name, stored in description["measures"].items()
        ]
        start = _start_of(description, folder)
        variants = {}
        for measures in itertools.islice(itertools.product(*filter(None, choices)), MOST_GUESSES):
            for sequence in (list, tuple, _array) if self.used.intersection(classes) else (list,):
                infos = [self.settings_of(side, sequence) for side in sides]
                for env_info, agent_info in (infos, map(_with_literal_keys, infos)):
                    variants[repr((env_info, agent_info, measures))] = Plan(
                        *classes,
                        env_info=env_info,
                        agent_info=agent_info,
                        measures=dict(measures),
                        start_from=start,
                        **{key: description[key] for key in (*LENGTHS, "seed", "name")},
                    )
        return list(variants.values())


def _start_of(description: Mapping[str, Any], folder: Path) -> Start | None:
    """The saved agents that it started from. Their path is tried from here, and from each folder above the result."""
    if "start_from" not in description:
        return None
    if source := description.get("start_source"):
        for place in (Path(), *folder.resolve().parents):
            with suppress(RLGlueError, OSError):
                if (start := start_of(place / Path(source).expanduser())).digest == description["start_from"]:
                    return start
    raise NotRebuilt(f"it started from a saved agent, which is not in {source or 'any file'}")


def _with_literal_keys(value: Any) -> Any:
    """The same, but that keys such as "3" and "(0, 1)" are the numbers and tuples that they spell."""
    if isinstance(value, dict):
        return {_literal(key): _with_literal_keys(item) for key, item in value.items()}
    return type(value)(map(_with_literal_keys, value)) if isinstance(value, list | tuple) else value


def _literal(key: str) -> Any:
    with suppress(ValueError, SyntaxError, TypeError):
        if isinstance(value := ast.literal_eval(key), int | float | tuple):
            return value
    return key


def _takes_seeds(function: FunctionType) -> bool:
    return function.__code__.co_varnames[:1] == ("seeds",)


def _takes(function: FunctionType, arguments: int) -> bool:
    most = function.__code__.co_argcount
    return most - len(function.__defaults__ or ()) <= arguments <= most


def _array(items: list[Any]) -> Any:
    try:
        return np.array(items)
    except ValueError:
        return items
