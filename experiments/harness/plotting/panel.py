"""Where one plot goes: a new figure, or axes that the caller brings and may draw on again."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from matplotlib.axes import Axes

from experiments.harness.plotting.figures import literal, new_figure, save_figure
from rlglue import SettingsError

_FACTS: WeakKeyDictionary[Any, tuple[set[int], list[str]]] = WeakKeyDictionary()  # for a line: run counts and remarks


class Panel:
    """Axes that know which curves they hold, so that a further curve gets a new colour and the note stays true."""

    def __init__(self, ax: Any = None) -> None:
        if ax is not None and not isinstance(ax, Axes):
            raise SettingsError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
        self.is_new = ax is None
        self.axes: Any = new_figure("", "")[1] if ax is None else ax

    @property
    def position(self) -> int:
        """The style number of the next curve."""
        return len(self.axes.get_legend_handles_labels()[1])

    def note(self, line: Any, runs: Iterable[int], remarks: list[str]) -> None:
        _FACTS[line] = set(runs), remarks

    def finish(self, title: str | None, default_title: str, path: str | Path | None) -> Any:
        """Add the title, the note and the legend, and return the figure, saved if there is a path."""
        facts = [_FACTS[line] for line in self.axes.lines if line in _FACTS]
        counts = " or ".join(f"{count:,}" for count in sorted({count for runs, _ in facts for count in runs}))
        note = "; ".join([f"Mean of {counts} runs", *dict.fromkeys(text for _, remarks in facts for text in remarks)])
        figure = self.axes.figure.figure  # the axes may be in a subfigure
        if self.is_new:
            figure.headline(title or default_title, note)
            figure.legend_below()
            return figure.save(path)
        if title or not self.axes.get_title():
            self.axes.set_title(literal(title or default_title), fontsize=11)
        self.axes.legend(title=textwrap.fill(note, 44), fontsize="small", title_fontsize="x-small", alignment="left")
        save_figure(figure, path)
        return figure
