"""`rlglue study`."""

import inspect
import re
import shlex
from importlib import import_module
from pathlib import Path
from types import ModuleType

from experiments.cli.options import Where
lazy from experiments.harness.catalogue import studies
lazy from experiments.harness.classes import import_file
lazy from experiments.harness.study import open_study
lazy from rlglue import SettingsError
lazy from rlglue.errors import suggestion


def study(
    name: str,
    /,
    *,
    quick: bool = False,
    out: Path | None = None,
    part: int | None = None,
    figure: str | None = None,
    where: Where | None = None,
) -> None:
    """Regenerate a study's figures, summary and report. An interrupted study resumes.

    Args:
        name: One of those that `rlglue list` shows, or your own file.py with a function `study`.
        quick: Run at a size that takes seconds, into out/quick/NAME.
        out: The folder to write; by default results/NAME under the current folder.
        part: Run one section of the assignment, for the studies that have sections, into out/NAME-partN.
        figure: Make one figure of the textbook or the course, such as 6.3, into out/NAME-figure6.3.
    """
    module, label, folder = _find(name)
    command = f"rlglue study {shlex.quote(name) if name.lower().endswith('.py') else label}"
    if quick:
        command += " --quick"
    choices = {key: value for key, value in {"part": part, "figure": figure}.items() if value is not None}
    for key, value in choices.items():
        if key not in inspect.signature(module.study).parameters:
            raise SettingsError(f"The study {label} has no {key}s to choose from.")
        label += f"-{key}{re.sub(r'[^0-9A-Za-z.]+', '-', str(value))}"
        command += f" --{key} {shlex.quote(str(value))}"
    if out is None and quick:
        out = Path("out", "quick", label)
    out = out or (Path("out", label) if choices else Path("results", folder))
    with (where or Where()).options() as options, open_study(label, out, quick, command, module, **options) as opened:
        module.study(opened, **choices)
    print(f"Wrote {out / 'report.md'}")


def _find(name: str) -> tuple[ModuleType, str, str]:
    """A study's module, its name, and its folder under results/."""
    known = studies()
    if name.lower().endswith(".py"):
        file = Path(name).expanduser()
        if not callable(getattr(module := import_file(file), "study", None)):
            raise SettingsError(f"{name} is no study: it has no function study(study). See examples/my_study.py.")
        label = f"my-{file.stem}" if file.stem in known else file.stem  # it must never replace ours
        return module, label, label
    if name.lower() not in known:
        raise SettingsError(
            f"There is no study {name!r}.{suggestion(name, known)} Choose from {', '.join(known)}, or name a file.py."
        )
    entry = known[name.lower()]
    return import_module(entry.module), entry.name, entry.folder
