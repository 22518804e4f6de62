"""docs/reference/: what the docstrings, the settings' models and the command line say of themselves."""

import inspect
import re
import sys
import textwrap
import typing
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

import agents
import experiments
import experiments.checking
import rlglue
from agents import features, policies
from agents.fitted_r_max import FittedRMax
from agents.planning.problems import SweepSettings
from agents.planning.solution import Solution
from environments import to_gymnasium
from experiments.cli import app
from experiments.harness.analysis.comparison import Comparison
from experiments.harness.analysis.statistics import Estimate
from experiments.harness.classes import built_ins
from experiments.harness.evaluation import Episodes
from manual.docstrings import markdown, prose, signature
from manual.pages import DOCS, ROOT, Files, link
from rlglue.marks import OUR_PACKAGES
from rlglue.settings import SUPPLIED

FOLDER = DOCS / "reference"
NOTICE = "<!-- `make manual` writes this page. Edit the docstrings, not the page. -->"
FEATURES = features.FeatureSettings.model_fields
# Methods that only the harness calls.
INTERNAL = {"borrowed_settings", "code", "column", "episode_budget", "failures_among", "for_run", "parts", "portable"}
INTERNAL |= {"require_an_end", "why_this_score", "Measure.settings", "Uniform.at", "LogUniform.at", "Integers.at"}
LIMITS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
HUGE = 2**40  # a limit beyond this only keeps a number within 64 bits


def files() -> Files:
    pages = {"agents": _agents(), "environments": _environments(), "python": _python(), "commands": _commands()}
    return {
        FOLDER / f"{name}.md": _with_links("\n\n".join([title, NOTICE, *filter(None, rest)]) + "\n").encode()
        for name, (title, *rest) in pages.items()
    }


def _with_links(text: str) -> str:
    """A docstring names a page of the manual by its path."""
    return re.sub(r"\bdocs/([\w/-]+\.md)", r"[\g<0>](../\1)", text)


def _agents() -> Iterator[str]:
    yield "# Agents and their settings"
    yield (
        "Import these from `agents`. Give settings as `agent_info` in Python, or with `--set` on the command line.\n"
        "[The built-in agents](../built-in-agents.md) helps you to choose one."
    )
    for cls in sorted([*built_ins("agent").values(), FittedRMax], key=lambda cls: cls.__name__.lower()):
        yield from _built_in(cls)
    yield "## Settings of features"
    yield "The linear agents share these. [Features](../built-in-agents.md#features) explains each kind."
    yield _settings_table(FEATURES)
    yield "## Dynamic programming"
    yield "[These functions](../dynamic-programming.md) take these settings as keywords, and return a `Solution`."
    yield _settings_table(SweepSettings.model_fields)
    for entry in (agents.policy_evaluation, agents.policy_iteration, agents.value_iteration):
        yield from _entry(entry)
    yield from _entry(Solution, is_called=False)


def _environments() -> Iterator[str]:
    yield "# Environments and their settings"
    yield (
        "Import these from `environments`. Give settings as `env_info` in Python, or with `--env-set` on the command\n"
        'line. [The gallery](../gallery.md) shows them side by side. "There is no discount" means that it is 1.\n'
        "Where a problem *names* no discount, an agent uses its own default."
    )
    for cls in built_ins("environment").values():
        yield from _built_in(cls)


def _python() -> Iterator[str]:
    yield "# Classes and functions"
    yield "Each section is named after the package to import from, but for the objects that functions return."
    results = [Comparison, Episodes, Estimate, experiments.checking.Report, experiments.checking.Verification]
    results += [getattr(experiments, name) for name in ("Benchmark", "Conditions", "Contrast", "Result", "Sweep")]
    sections = {
        "`experiments`": _exports(experiments),
        "`experiments.checking`": _exports(experiments.checking),
        "`rlglue`": _exports(rlglue),
        "`agents.policies`": _exports(policies),
        "`agents.features`": [features.TileCoder, features.WrappingTileCoder, features.GaussianGrid, features.Features],
        "`environments`": [to_gymnasium],
    }
    for heading, entries in sections.items():
        yield f"## {heading}"
        for entry in entries:
            if entry not in results:
                yield from _entry(entry, is_called=entry not in (experiments.Study, features.Features))
    yield "## What the functions return"
    for entry in sorted(results, key=lambda cls: cls.__name__):
        yield from _entry(entry, is_called=False)


def _commands() -> Iterator[str]:
    yield "# Commands"
    yield "`rlglue COMMAND --help` prints the same. See also [the examples](../experiments.md#from-the-command-line)."
    _, first, rest = app.generate_docs().partition("## rlglue ")
    yield re.sub(r"^```console$", "```text", first + rest, flags=re.MULTILINE).strip()


def _exports(package: Any) -> list[Any]:
    """Its classes, and then its functions."""
    return [entry for name in sorted(package.__all__) if callable(entry := getattr(package, name))]


def _source(entry: Any) -> str:
    file = Path(str(sys.modules[entry.__module__].__file__)).resolve()
    return f"[{file.relative_to(ROOT).as_posix()}]({link(FOLDER / 'page.md', file)})"


def _built_in(cls: Any) -> Iterator[str]:
    """An agent or an environment. Its module's docstring cites the book or the paper."""
    yield f"## {cls.__name__}"
    if (picture := DOCS / f"pictures/{cls.__name__}.png").exists():
        yield f"![{cls.__name__}]({link(FOLDER / 'page.md', picture)})"
    yield markdown(cls.__doc__)
    fields = cls.Settings.model_fields
    has_features = FEATURES.keys() <= fields.keys()
    own = {key: field for key, field in fields.items() if not (has_features and _is_shared(key, field))}
    yield _settings_table(own)
    yield "It also takes the [settings of features](#settings-of-features)." if has_features else ""
    citation = str(sys.modules[cls.__module__].__doc__).partition("\n\n")[0]
    yield f"Source: {_source(cls)}. {prose(citation)}"


def _is_shared(key: str, field: FieldInfo) -> bool:
    return key in FEATURES and (field.default, field.description) == (FEATURES[key].default, FEATURES[key].description)


def _settings_table(fields: Mapping[str, FieldInfo]) -> str:
    rows = list(_settings_rows(fields))
    return "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows]) if rows else ""


def _settings_rows(fields: Mapping[str, FieldInfo], prefix: str = "") -> Iterator[str]:
    for key, field in fields.items():
        default = field.get_default(call_default_factory=True)
        if isinstance(default, BaseModel):
            yield from _settings_rows(type(default).model_fields, f"{key}.")
        elif key not in SUPPLIED:
            meaning = f"{prose(field.description or '')} {_allowed(field)}".strip()
            yield f"| `{prefix}{key}` | `{default!r}` | {meaning} |".replace("`'", '`"').replace("'`", '"`')


def _allowed(field: FieldInfo) -> str:
    """The choices or the range of a setting."""
    kinds = [field.annotation, *typing.get_args(field.annotation)]
    if choices := [choice for kind in kinds if typing.get_origin(kind) is Literal for choice in typing.get_args(kind)]:
        return f"Choices: {', '.join(f'`{choice}`' for choice in choices)}."
    limits = [
        f"{sign} {limit:,}"
        for name, sign in LIMITS.items()
        for rule in field.metadata
        if (limit := getattr(rule, name, HUGE)) < HUGE
    ]
    return f"({prose(', '.join(limits))})" if limits else ""


def _entry(entry: Any, is_called: bool = True) -> Iterator[str]:
    """A function, or a class with its members."""
    yield f"### {entry.__name__}"
    if is_called and not (inspect.isclass(entry) and issubclass(entry, Exception | int)):
        yield f"```py\n{textwrap.fill(signature(entry.__name__, entry), 88, subsequent_indent='    ')}\n```"
    yield markdown(entry.__doc__)
    yield f"Source: {_source(entry)}"
    yield from _members(entry)


def _members(cls: Any) -> Iterator[str]:
    """Those of a class's methods and properties that are public and have a docstring."""
    ours = [base for base in getattr(cls, "__mro__", ()) if base.__module__.partition(".")[0] in OUR_PACKAGES]
    for name, owner in {name: base for base in reversed(ours) for name in vars(base)}.items():
        if name.startswith("_") or {name, f"{owner.__name__}.{name}"} & INTERNAL:
            continue
        member = getattr(cls, name)
        is_value = isinstance(member, property | cached_property)
        if (is_value or inspect.isroutine(member)) and (text := inspect.getdoc(member)):
            yield f"#### `{cls.__name__}.{name if is_value else signature(name, member)}`"
            yield markdown(text)
