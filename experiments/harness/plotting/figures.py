"""What all figures share: a title, a line that states runs and interval, and a legend clear of the data."""

import base64
import io
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure as BaseFigure
from PIL import Image

from experiments.harness.analysis.statistics import estimate, spread
from experiments.harness.storage.files import write_atomically
from rlglue import SettingsError

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
DASHES = ("-", "--", ":", "-.")


def literal(text: object) -> str:
    """Text that matplotlib will not read as mathematics."""
    return str(text).replace("$", r"\$")


class Figure(BaseFigure):
    """A figure that needs no display or pyplot, and shows itself in a notebook."""

    def content(self, kind: str = "png") -> bytes:
        """The figure as the bytes of a file."""
        if kind not in self.canvas.get_supported_filetypes():
            raise SettingsError(f"Cannot save a figure as .{kind}. Use .png, .pdf or .svg.")
        buffer = io.BytesIO()
        self.savefig(buffer, format=kind, dpi=110)
        return buffer.getvalue()

    def compact_png(self) -> bytes:
        """The figure in 256 colours, which takes a third of the space."""
        buffer, picture = io.BytesIO(), Image.open(io.BytesIO(self.content())).convert("RGB")
        picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(buffer, "png")
        return buffer.getvalue()

    def save(self, path: str | Path | None) -> "Figure":
        """Write the figure, in the format that the path's ending names. None writes nothing."""
        if path is not None:
            write_atomically(Path(path), self.content(Path(path).suffix.lstrip(".").lower() or "png"))
        return self

    def legend_below(self, columns: int = 3) -> None:
        """One legend under all panels, for every labelled line."""
        lines = {
            label: line for axes in self.axes for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        fitting = int(self.get_figwidth() * 11 // (max(map(len, lines), default=0) + 6))
        ncols = max(1, min(columns, len(lines), fitting))
        self.legend(list(lines.values()), list(lines), loc="outside lower center", ncols=ncols, frameon=False)

    def as_html(self) -> str:
        return f'<img src="data:image/png;base64,{base64.b64encode(self.content()).decode()}">'

    def _repr_png_(self) -> bytes:
        return self.content()


def runs_note(runs: int) -> str:
    """The note for a figure of `draw_curve`s."""
    return f"Mean of {runs:,} runs; band: pointwise 95% confidence interval"


def new_figure(
    title: str, note: str, rows: int = 1, columns: int = 1, size: tuple[float, float] = (7.5, 4.8), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes. `note` goes under the title, and should state the run count and the interval."""
    figure = Figure(figsize=size, layout="constrained")
    lines = [line for text in (title, note) for line in textwrap.wrap(text, int(size[0] * 11.5))]
    figure.suptitle(literal("\n".join(lines)), fontsize=11)
    return figure, figure.subplots(rows, columns, **options)


def draw_curve(axes: Any, x: Any, runs: Any, label: str, position: int = 0, band: str = "mean") -> None:
    """Draw the mean of `runs`, shape (runs, len(x)), in style number `position`.

    `band` is "mean" for the 95% confidence interval of each point, or "runs" for the middle 90% of single runs.
    """
    runs = np.asarray(runs, float)
    found = estimate(runs)
    low, high = (found.low, found.high) if band == "mean" else spread(runs)
    colour, dash = COLOURS[position % len(COLOURS)], DASHES[position // len(COLOURS) % len(DASHES)]
    label = literal(f" {label}" if label.startswith("_") else label)  # matplotlib would hide it
    axes.plot(x, found.mean, dash, color=colour, lw=1.4, marker="o" if len(x) < 3 else "", label=label)
    axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
    axes.grid(visible=True, alpha=0.25)
