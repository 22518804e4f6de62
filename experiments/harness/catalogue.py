"""Find the built-in studies by their place: any module under experiments/ with a function `study`.

Nothing is imported, so this is quick, and `make help` can run it before anything is installed.
"""

import ast
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
NO_STUDIES = ("harness", "checking", "cli")


class Entry(NamedTuple):
    """A study.

    Attributes:
        name: The module's `NAME`, or else its path without underscores, such as lunarlander-stepsize.
        folder: Where it writes, under results/.
        about, duration: The first line of its docstring, and its `DURATION` on two cores.
    """

    name: str
    module: str
    folder: str
    about: str
    duration: str


def studies() -> dict[str, Entry]:
    """Every built-in study, by name."""
    files = [file for file in (*ROOT.glob("*.py"), *ROOT.glob("*/*.py")) if file.parent.name not in NO_STUDIES]
    entries = [_entry(file) for file in files if b"\ndef study(" in file.read_bytes()]
    return {entry.name: entry for entry in sorted(entries)}


def _entry(file: Path) -> Entry:
    tree = ast.parse(file.read_bytes())
    constants = {
        ast.unparse(statement.targets[0]): str(statement.value.value)
        for statement in tree.body
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
    }
    parts = [part for part in file.relative_to(ROOT).with_suffix("").parts if part != "__init__"]
    words = [part.replace("_", "") for part in parts]
    name = constants.get("NAME", "-".join(words))
    about = (ast.get_docstring(tree) or "").partition("\n")[0]
    folder = "/".join(words) if len(words) > 1 else name
    return Entry(name, ".".join(["experiments", *parts]), folder, about, constants.get("DURATION", ""))


if __name__ == "__main__":
    for entry in studies().values():
        print(f"  {entry.name:<22}{entry.duration:<8}{entry.about}")
