"""Fill in a study's Markdown template. docs/studies.md describes the language, which is Jinja's."""

import re
from pathlib import Path
from typing import Any

import jinja2

from experiments.harness.analysis.tables import markdown_text, settings_text, value_text
from rlglue import RLGlueError

DEFAULT_TEMPLATE = """\
# {{ title }}
{% for result in kept.values() %}

{{ result.table() }}
{% endfor %}
{% for figure in figures.values() %}

{{ figure }}
{% endfor %}
"""


class Markdown(str):
    """Text that is Markdown already. Any other goes into a report as it reads."""


def _shown(value: Any) -> str:
    if isinstance(value, jinja2.Undefined | Markdown):
        return str(value)
    if not hasattr(value, "markdown") and callable(getattr(value, "table", None)):
        value = value.table()
    return value.markdown() if hasattr(value, "markdown") else markdown_text(value)


def _listed(items: Any) -> str:
    """Such as "a, b and c"."""
    *others, last = [*map(str, items)] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def render(template: Path | None, values: dict[str, Any], block: str | None = None) -> str:
    """The report, or one named block of it. A template may include the others in its folder."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent, "utf-8-sig") if template else None,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"as": format, "markdown": Markdown, "listed": _listed}
    environment.filters |= {"settings": settings_text, "value": value_text}
    try:
        source = environment.get_template(template.name) if template else environment.from_string(DEFAULT_TEMPLATE)
        text = "".join(source.blocks[block](source.new_context(values))) if block else source.render(values)
        return re.sub(r"\n{3,}", "\n\n", text).strip()
    except (jinja2.TemplateError, UnicodeDecodeError) as error:
        line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        has_latex = template and re.search(rb"\$[^$]*\{[{%#][^$]*\$", template.read_bytes())
        hint = " If that is in a formula, put it between {% raw %} and {% endraw %}." if has_latex else ""
        reason = str(error).rstrip(".")
        raise RLGlueError(f"Cannot fill in the template {template}{line}: {reason}.{hint}") from None
