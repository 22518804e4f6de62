"""The packages import one another in one direction, and no module imports itself by any route."""

import ast
import graphlib
from pathlib import Path

import pytest

from experiments.harness.catalogue import studies
from rlglue.marks import OUR_PACKAGES

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for package in OUR_PACKAGES
    for file in (ROOT / package).rglob("*.py")
}


def imports_of(file):
    """Our modules that a file imports, inside functions and for type checking too."""
    found = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, file
            inner = [f"{node.module}.{alias.name}" for alias in node.names]
            found |= {name if name in MODULES else node.module for name in inner}
    return found & MODULES.keys()


IMPORTS = {name: imports_of(file) for name, file in MODULES.items()}
STUDIES = {".".join(entry.module.split(".")[:2]) for entry in studies().values()}


def test_there_is_no_cycle():
    assert len(list(graphlib.TopologicalSorter(IMPORTS).static_order())) == len(MODULES)


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("rlglue", {"agents", "environments", "experiments"}),
        ("agents", {"environments", "experiments"}),
        ("environments", {"agents", "experiments"}),
        ("experiments.harness", {"agents", "environments", "experiments.checking", "experiments.cli", *STUDIES}),
        ("experiments.checking", {"experiments.cli", *STUDIES}),
    ],
)
def test_import_directions(package, forbidden):
    imported = {name for module, names in IMPORTS.items() if f"{module}.".startswith(f"{package}.") for name in names}
    assert imported and not {name for name in imported for other in forbidden if f"{name}.".startswith(f"{other}.")}


def test_experiments_holds_only_studies_beside_the_harness_the_checker_and_the_command_line():
    found = {name for name in MODULES if name.count(".") == 1 and name.startswith("experiments.")}
    assert found - STUDIES == {f"experiments.{name}" for name in ("harness", "checking", "cli", "__main__")}
