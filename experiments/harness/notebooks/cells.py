"""Read a notebook's code cells as plain Python, with each line where it was."""

import ast
import json
import linecache
import re
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

from rlglue import SettingsError

MAX_BYTES, MAX_CODE = 200 * 10**6, 10**6
CELL_MARK = ", cell "
_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*(%%[ \t]*(\w+)[ \t]*(\w*).*)")
_PYTHON_MAGICS = ("add_to", "time", "capture", "prun")  # the body of any other is not run as part of the notebook
_LINE_MAGIC = re.compile(r"(\s*)(?:%time\s+(.*)|(?:[\w, ]+=\s*)?[%!?].*|[\w.]+\?+\s*|(?:pip|conda|cd|ls)\s.*)")
# The course is older than NumPy 2, which dropped these names.
_OLD_NUMPY = {name: name for name in ("float", "int", "object", "complex", "str")} | {
    "float_": "{}.float64",
    "product": "{}.prod",
    "NaN": "{}.nan",
    "NINF": "(-{}.inf)",
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), "{}.inf"),
}
_OLD_NAME = re.compile(rf"(?<![\w.])(np|numpy)\.({'|'.join(_OLD_NUMPY)})\b(?! *=[^=])")


class Cell(NamedTuple):
    """One code cell.

    Attributes:
        file: The name under which tracebacks and the compiler find its text, such as "week3.ipynb, cell 7".
        adds_to: The class that a `%%add_to` cell extends.
        tree: Its statements, or why Python cannot read them.
    """

    file: str
    text: str
    adds_to: str
    tree: ast.Module | Exception


def code_cells(file: Path) -> list[Cell]:
    """Cells are numbered from 1, with the text cells counted too, as Jupyter's status bar has them."""
    sources = _sources(file)
    if sum(map(len, sources.values())) > MAX_CODE:
        raise SettingsError(f"{file.name} has more than {MAX_CODE:,} characters of code. Move its data to a file.")
    cells = (_cell(f"{file}{CELL_MARK}{number}", source) for number, source in sources.items())
    return [cell for cell in cells if cell]


def _sources(file: Path) -> dict[int, str]:
    if file.stat().st_size > MAX_BYTES:
        raise SettingsError(f"{file.name} is larger than {MAX_BYTES // 10**6} MB. Clear its outputs, and save it.")
    try:
        notebook: Any = json.loads(file.read_bytes(), strict=False)
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{file.name} is damaged, or is no notebook: {error}.") from None
    try:  # format 3 has worksheets, and calls the source "input"
        cells = [cell for sheet in notebook.get("worksheets") or [notebook] for cell in sheet["cells"]]
        code = {number: cell for number, cell in enumerate(cells, 1) if cell["cell_type"] == "code"}
        return {number: "".join(cell["input" if "input" in cell else "source"] or "") for number, cell in code.items()}
    except AttributeError, KeyError, TypeError:
        raise SettingsError(f"{file.name} is damaged, or is no notebook: its cells cannot be read.") from None


def _cell(file: str, text: str) -> Cell | None:
    text, adds_to = re.sub(r"\r\n?", "\n", text), ""
    if magic := _CELL_MAGIC.match(text):
        if magic[2] not in _PYTHON_MAGICS:
            return None
        text, adds_to = text[: magic.start(1)] + text[magic.end(1) :], magic[3] if magic[2] == "add_to" else ""
    text = _OLD_NAME.sub(lambda old: _OLD_NUMPY[old[2]].format(old[1]), textwrap.dedent(text))
    lines = text.split("\n")
    tree = _parse_without_magics(lines, file)
    linecache.cache[file] = (len(text), None, [f"{line}\n" for line in lines], file)  # no time stamp: it is no file
    return Cell(file, text, adds_to, tree)


def _parse_without_magics(lines: list[str], file: str) -> ast.Module | Exception:
    """Only a line that Python refuses is taken for a magic, since a % may also go on with an expression."""
    while True:
        try:
            return ast.parse("\n".join(lines), file)
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            if not (magic := _LINE_MAGIC.fullmatch(lines[at])):
                return error
            lines[at] = magic[1] + (magic[2] or "pass")
        except (ValueError, RecursionError, MemoryError) as error:
            return error
