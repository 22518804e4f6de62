"""Small methods give Python's result, error and attributes to the last bit when compiled, or are refused."""

import importlib
import importlib.util
import os
import random
import sys
import warnings

import numpy as np
import pytest
from effort import size
from language.generator import source_of

from rlglue import CompileError
from rlglue.compiler.mirror import Mirror
from rlglue.state import Snapshot

TOPICS = ("numbers", "flow", "containers", "arrays", "draws", "objects", "corners")
GROUP = 12  # methods compiled together
REFUSED = {
    "flow.generator_function": "Append its values to a list",
    "flow.keywords_and_defaults": "number of these arguments is not known",
    "flow.keywords_from_a_dict": "Write them out",
    "flow.closures_bind_late": "i=i",
    "flow.nested_function": "`nonlocal` does not compile",
    "flow.recursion": "top level of the file",
    "flow.try_except_else_finally": "`finally` does not compile",
    "flow.raise_in_a_handler": "Leave out `as`",
    "flow.match_sequences": "Write the case with `if`",
    "objects.container_protocol": "an __iter__",
    "corners.filter_in_a_loop": "Put list",
    "corners.iterator_used_twice": "only once",
    "corners.generator_that_sees_its_list": "used up at once",
    "corners.closure_through_a_closure": "changes after this function is made",
    "corners.cached_draw": "Remove the cache",
    "corners.method_called_through_its_class": "own method",
    "objects.hasattr_and_getattr": "must be written out",
    "objects.match_classes": "Write the case with `if`",
    "objects.functions_in_attributes": "`def` or `lambda`",
    "arrays.unusual_indices": "Give it an integer",
}


def cases_of(cls):
    return [name for name, member in vars(cls).items() if callable(member) and not name.startswith("_")]


def history(module, name, group=None):
    """The state after each of six calls, compiled along with `group` if there is one. No comparison steps in."""
    np.random.seed(1)
    random.seed(1)
    cases = module.Cases()
    classes = [it for it in vars(module).values() if isinstance(it, type) and it.__module__ == module.__name__]
    numbers = [(it, key, value) for it in (module, *classes) for key, value in vars(it).items() if type(value) is int]
    shared = Snapshot(tuple(value for key, value in vars(module).items() if key.isupper()))
    mirror = group and Mirror(cases, dict.fromkeys(group, [(0,)]), (cases,))  # noqa: RUF024
    states = []
    try:
        for k in range(6):
            try:
                if mirror:
                    with mirror:
                        outcome = mirror.call(name, k)
                else:
                    outcome = getattr(cases, name)(k)
            except CompileError:
                raise
            except Exception as error:
                outcome = type(error)
            states.append(Snapshot((outcome, cases, np.random.mtrand._rand, random._inst)))
    finally:
        shared.restore()
        for holder, key, value in numbers:
            setattr(holder, key, value)
    return states


def differences(module, group):
    with warnings.catch_warnings(action="ignore"):
        pairs = {name: zip(history(module, name), history(module, name, group), strict=True) for name in group}
    found = {name: [plain.difference(fast) for plain, fast in it] for name, it in pairs.items()}
    return {name: next(filter(None, it)) for name, it in found.items() if any(it)}


def groups():
    for topic in TOPICS:
        module = importlib.import_module(f"language.{topic}")
        names = [name for name in cases_of(module.Cases) if f"{topic}.{name}" not in REFUSED]
        for start in range(0, len(names), GROUP):
            yield pytest.param(module, names[start : start + GROUP], id=f"{topic}.{names[start]}")


@pytest.mark.parametrize(("module", "group"), list(groups()))
def test_written_cases(module, group):
    assert differences(module, group) == {}


@pytest.mark.parametrize("case", REFUSED)
def test_the_rest_are_refused_with_advice(case):
    topic, name = case.split(".")
    with pytest.raises(CompileError, match=REFUSED[case]):
        history(importlib.import_module(f"language.{topic}"), name, [name])


@pytest.mark.parametrize("seed", range(int(os.environ.get("LANGUAGE_SEEDS", size(1, 6)))))
def test_generated_methods(seed, tmp_path, monkeypatch):
    file = tmp_path / f"generated_{seed}.py"
    file.write_text(source_of(seed, 5))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    monkeypatch.setitem(sys.modules, file.stem, module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    assert differences(module, cases_of(module.Cases)) == {}
