"""Tables for the terminal, for reports and for notebooks. What users wrote stays text in each."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

CONTENTS = {"member", "fields"}  # what is stored of an enum's member and of a dataclass, beside the fingerprint


def markdown_text(value: object) -> str:
    """A value as Markdown that shows it literally. An underscore inside a word needs no escape."""
    return re.sub(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_", r"\\\g<0>", " ".join(str(value).split()))


def csv_text(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def settings_text(settings: Mapping[str, Any]) -> str:
    """Settings as `key=value, key=value`."""
    return ", ".join(f"{key}={value_text(value)}" for key, value in settings.items()) or "defaults"


def value_text(value: Any) -> str:
    """One setting's value, as the command line would take it."""
    if isinstance(value, list | tuple):
        return f"({','.join(map(value_text, value))})"
    if is_object(value):
        return object_text(value) + ("" if value.keys() & CONTENTS else f" #{value['fingerprint'][:6]}")
    if isinstance(value, FunctionType | type) and "<" not in value.__qualname__:
        return value.__name__
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def is_object(value: Any) -> bool:
    """Whether a stored value stands for an object that JSON cannot hold."""
    return isinstance(value, dict) and value.keys() - CONTENTS == {"object", "fingerprint"}


def object_text(stored: Mapping[str, Any]) -> str:
    """A stored object's name, with what it holds if that was kept."""
    if "member" in stored:
        return f"{stored['object']}.{stored['member']}"
    if "fields" in stored:
        return f"{stored['object']}({settings_text(stored['fields']) if stored['fields'] else ''})"
    return stored["object"]


@dataclass
class Table:
    """Rows under a header, then lines of notes."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    notes: Sequence[str] = ()

    def __str__(self) -> str:
        cells = [[str(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        return "\n".join([*lines, *self.notes])

    __repr__ = __str__  # for the prompt

    def markdown(self) -> str:
        def line(cells: Iterable[object]) -> str:
            return f"| {' | '.join(map(markdown_text, cells))} |"

        table = "\n".join([line(self.header), "|---" * len(self.header) + "|", *map(line, self.rows)])
        notes = [re.sub(r"^(#|[-+] )", r"\\\1", markdown_text(note)) for note in self.notes]  # no heading, and no list
        return "\n\n".join([table, *notes])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Iterable[object]) -> str:
            return "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells)

        rows = "".join(f"<tr>{row}</tr>" for row in [line("th", self.header), *(line("td", r) for r in self.rows)])
        return f"<table>{rows}</table>{line('p', self.notes)}"
