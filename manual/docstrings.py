"""A docstring as Markdown. Ours are plain text, with names in backticks, equations, and lists such as `Args:`."""

import inspect
import re
import textwrap
from annotationlib import Format
from typing import Any

from experiments.harness.analysis.tables import markdown_text

SECTIONS = {"Args:": "Arguments", "Attributes:": "Attributes", "Returns:": "Returns", "Raises:": "Raises"}
_LABEL = re.compile(r"([A-Z][^:.\n]{0,24}): (.*)", re.DOTALL)  # of a data sheet, such as "Reward: ..."
_LAID_OUT = re.compile(r"[ |]|\S+ [=←] ")  # the start of an equation or a table


def prose(text: str) -> str:
    """Text on one line, with all that Markdown would take for markup escaped, but for names in backticks."""
    parts = re.split(r"(`[^`]+`)", " ".join(text.split()))
    escaped = [part if position % 2 else markdown_text(f".{part}.")[1:-1] for position, part in enumerate(parts)]
    return "".join(escaped)


def markdown(docstring: str | None) -> str:
    paragraphs = inspect.cleandoc(docstring or "").split("\n\n")
    return "\n\n".join([prose(paragraphs[0]), *map(_paragraph, paragraphs[1:])])


def signature(name: str, function: Any) -> str:
    """How a function or a class is called, without the annotations."""
    found = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [
        parameter.replace(annotation=parameter.empty, default=_Shown(parameter.default))
        if parameter.default is not parameter.empty
        else parameter.replace(annotation=parameter.empty)
        for parameter in found.parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


class _Shown:
    """A default value, shown as `...` if its text would not be Python."""

    def __init__(self, value: Any) -> None:
        self.text = "..." if "<" in repr(value) else repr(value).replace("'", '"')

    def __repr__(self) -> str:
        return self.text


def _paragraph(text: str) -> str:
    heading, _, body = text.partition("\n")
    if heading in SECTIONS:
        return f"**{SECTIONS[heading]}**\n\n" + "\n".join(map(_named_item, _items(textwrap.dedent(body))))
    labelled = [_LABEL.fullmatch(item) for item in _items(text)]
    if len(labelled) > 1 and all(labelled):
        return "\n".join(f"- **{match[1]}:** {prose(match[2])}" for match in labelled if match)
    if _LAID_OUT.match(text):
        return f"```text\n{textwrap.dedent(text)}\n```"
    return prose(text)


def _items(text: str) -> list[str]:
    """Each line that is not indented, with the indented ones after it."""
    return re.split(r"\n(?=\S)", text)


def _named_item(item: str) -> str:
    if not (match := re.fullmatch(r"([\w*]+(?:, [\w*]+)*): (.*)", item, re.DOTALL)):
        return prose(item)
    return f"- {', '.join(f'`{name}`' for name in match[1].split(', '))}: {prose(match[2])}"
