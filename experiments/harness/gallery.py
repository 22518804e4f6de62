"""A study that is a gallery: a package of pages, each a module whose functions draw one figure each.

A function named `figure_6_3` or `example_6_2` takes the `Study`, and returns an `Exhibit`. The first line of its
docstring is its title. Its text is the block of the same name in the Markdown file beside the module.
"""

import inspect
import pkgutil
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from experiments.harness.analysis.statistics import Estimate, number
from experiments.harness.analysis.tables import Table, markdown_text
from experiments.harness.reports import render
from experiments.harness.study import QUICK_SIZE, Study
from rlglue import SettingsError
from rlglue.errors import suggestion

_KINDS = ("figure_", "example_")


class Anchor(NamedTuple):
    """One of our numbers beside what others found.

    Attributes:
        printed: What the source prints, or what can be read from its figure.
        independent: What an independent program computed.
    """

    quantity: str
    ours: Estimate | float | str
    printed: float | str | None = None
    independent: float | str | None = None


@dataclass(frozen=True)
class Exhibit:
    """A figure with its anchors, and any other values that its text shows."""

    figure: Any
    anchors: Sequence[Anchor]
    values: Mapping[str, Any] = field(default_factory=dict)


Draw = Callable[[Study], Exhibit]


def pages_of(package: str) -> dict[ModuleType, list[Draw]]:
    """Each module of the package that has figures, with their functions in the order of the file."""
    found = pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
    modules = [import_module(module.name) for module in found]
    pages = {module: [draw for draw in vars(module).values() if _is_figure(draw, module)] for module in modules}
    return {module: draws for module, draws in pages.items() if draws}


def _is_figure(value: Any, module: ModuleType) -> bool:
    return inspect.isfunction(value) and value.__module__ == module.__name__ and value.__name__.startswith(_KINDS)


def label_of(draw: Draw) -> str:
    """Such as figure-6.3, or figure-parking-world."""
    return re.sub(r"(?<=\d)_(?=\d)", ".", draw.__name__).replace("_", "-")


def _title(documented: Any) -> str:
    return str(documented.__doc__).partition("\n")[0].removesuffix(".")


def publish_gallery(study: Study, package: str, chosen: str | None = None) -> None:
    """Publish a page for each module and an index of pictures, or else one chosen figure as the report."""
    pages = pages_of(package)
    if chosen is not None:
        module, draw = _find(pages, chosen)
        study.write("report.md", f"# {_section(study, module, draw)}\n\nMake it again with `{study.command}`.\n")
        return
    index = []
    for module, draws in pages.items():
        file = f"{module.__name__.rpartition('.')[2].replace('_', '-')}.md"
        sections = [f"## {_section(study, module, draw)}" for draw in draws]
        study.write(file, "\n\n".join([f"# {_title(module)}", "[All figures](report.md)", *sections]) + "\n")
        pictures = [{"file": f"{label_of(draw)}.png", "title": _title(draw)} for draw in draws]
        index.append({"file": file, "title": _title(module), "pictures": pictures})
    study.report(pages=index)


def _find(pages: dict[ModuleType, list[Draw]], chosen: str) -> tuple[ModuleType, Draw]:
    known = {label_of(draw).removeprefix("figure-"): (module, draw) for module in pages for draw in pages[module]}
    name = re.sub(r"[\s_]+", "-", chosen.strip().lower()).removeprefix("figure-")
    for candidate in (name, f"example-{name}"):
        if candidate in known:
            return known[candidate]
    raise SettingsError(f"There is no figure {chosen!r}.{suggestion(name, known)} Choose from {', '.join(known)}.")


def _section(study: Study, module: ModuleType, draw: Draw) -> str:
    """Draw one figure, and return its title, picture, text and anchors."""
    exhibit, label = draw(replace(study, _quick_size=QUICK_SIZE.copy())), label_of(draw)
    picture = study.figure(f"{label}.png", exhibit.figure.compact_png(), _title(draw))
    text = render(Path(str(module.__file__)).with_suffix(".md"), dict(exhibit.values), block=draw.__name__)
    rows = [[anchor.quantity, *map(_cell, anchor[1:])] for anchor in exhibit.anchors]
    study.summary[label] = {
        anchor.quantity: anchor.ours.mean if isinstance(anchor.ours, Estimate) else anchor.ours
        for anchor in exhibit.anchors
    }
    table = Table(["", "ours", "printed", "independent program"], rows).markdown()
    return "\n\n".join([markdown_text(_title(draw)), picture, text, table])


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return str(value) if isinstance(value, str | Estimate) else number(value)
