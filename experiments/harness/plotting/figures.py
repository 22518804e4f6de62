"""What all figures share: a title, a line that states runs and interval, and a legend clear of the data."""

import base64
import io
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure as BaseFigure
from PIL import Image
lazy import matplotlib.pyplot as plt

from experiments.harness.analysis.statistics import estimate, spread
from experiments.harness.storage.files import write_atomically
from rlglue import SettingsError

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
DPI = 110
DASHES = ("-", "--", ":", "-.")
Bounds = tuple[float | None, float | None]
UNKNOWN: Bounds = (None, None)
CUT = "cut at the extremes of the runs"


def literal(text: object) -> str:
    """Text that matplotlib will not read as mathematics."""
    return str(text).replace("$", r"\$")


def _content(figure: BaseFigure, kind: str, **options: Any) -> bytes:
    if kind not in figure.canvas.get_supported_filetypes():
        raise SettingsError(f"Cannot save a figure as .{kind}. Use .png, .pdf or .svg.")
    figure.savefig(buffer := io.BytesIO(), format=kind, **options)
    return buffer.getvalue()


def save_figure(figure: BaseFigure, path: str | Path | None, **options: Any) -> None:
    """`Figure.save` for any of matplotlib's figures. The options are those of `savefig`."""
    if path is not None:
        write_atomically(Path(path), _content(figure, Path(path).suffix.lstrip(".").lower() or "png", **options))


class Figure(BaseFigure):
    """A figure that needs no display or pyplot, and shows itself in a notebook."""

    def content(self, kind: str = "png") -> bytes:
        """The figure as the bytes of a file."""
        return _content(self, kind, dpi=DPI)

    def compact_png(self) -> bytes:
        """The figure in 256 colours, which takes a third of the space."""
        buffer, picture = io.BytesIO(), Image.open(io.BytesIO(self.content())).convert("RGB")
        picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(buffer, "png")
        return buffer.getvalue()

    def save(self, path: str | Path | None) -> Figure:
        """Write the figure, in the format that the path's ending names. None writes nothing."""
        save_figure(self, path, dpi=DPI)
        return self

    def show(self, warn: bool = True) -> None:
        """Open the figure in a window, as `pyplot.show` does. In a notebook, it appears under the cell."""
        plt.figure(self)
        plt.show()

    def headline(self, title: str, note: str) -> None:
        lines = [line for text in (title, note) for line in textwrap.wrap(text, int(self.get_figwidth() * 11.5))]
        self.suptitle(literal("\n".join(lines)), fontsize=11)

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
    figure.headline(title, note)
    return figure, figure.subplots(rows, columns, **options)


def band_of(runs: np.ndarray, band: str = "mean", bounds: Bounds = UNKNOWN) -> tuple[Any, Any, Any]:
    """The mean of runs that lie along the first axis, and the two ends of its band."""
    found = estimate(runs)
    low, high = (found.low, found.high) if band == "mean" else spread(runs)
    return found.mean, *np.clip([low, high], *possible_range(runs, bounds))


def possible_range(values: np.ndarray, bounds: Bounds = UNKNOWN) -> tuple[float, float]:
    """Where a band may go: between the bounds, of which None is no limit.

    If neither is stated, only what was seen is known to be possible. The lowest and highest of all the values, at
    any point of the curve, then stand in. Bounds that the values themselves break give way to them.
    """
    seen = values[np.isfinite(values)]
    lowest, highest = (seen.min(), seen.max()) if seen.size else (0.0, 0.0)
    if tuple(bounds) == UNKNOWN:
        return lowest, highest
    least, most = (
        limit if bound is None else float(bound) for bound, limit in zip(bounds, (-np.inf, np.inf), strict=True)
    )
    return min(least, lowest), max(most, highest)


def leaves_range(runs: np.ndarray, seen: np.ndarray | None = None) -> bool:
    """Whether an interval of the mean reaches past all values seen, by default those of these runs."""
    found, (lowest, highest) = estimate(runs), possible_range(runs if seen is None else seen)
    return bool(np.any(found.low < lowest) or np.any(found.high > highest))


def style_of(position: int) -> tuple[str, str]:
    """The colour and the dash of curve number `position`."""
    return COLOURS[position % len(COLOURS)], DASHES[position // len(COLOURS) % len(DASHES)]


def legend_text(label: object) -> str:
    return literal(f" {label}" if str(label).startswith("_") else label)  # matplotlib would hide it


def draw_curve(
    axes: Any,
    x: Any,
    runs: Any,
    label: str,
    position: int = 0,
    band: str = "mean",
    bounds: Bounds = UNKNOWN,
    faint_after: float = np.inf,
) -> Any:
    """Draw the mean of `runs`, shape (runs, len(x)), in style number `position`, and return its line.

    Args:
        band: "mean" for the 95% confidence interval of each point, or "runs" for the middle 90% of single runs.
        bounds: The least and the most that the quantity can be. See `possible_range`.
        faint_after: The x beyond which the line is drawn faint.
    """
    x, (mean, low, high) = np.asarray(x), band_of(np.asarray(runs, float), band, bounds)
    colour, dash = style_of(position)
    firm = len(x) if faint_after == np.inf else int(np.sum(x <= faint_after))
    marker = "o" if len(x) < 3 else ""
    [line] = axes.plot(x[:firm], mean[:firm], dash, color=colour, lw=1.4, marker=marker, label=legend_text(label))
    if firm < len(x):
        axes.plot(x[max(firm - 1, 0) :], mean[max(firm - 1, 0) :], dash, color=colour, lw=1.1, alpha=0.5)
    axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
    axes.grid(visible=True, alpha=0.25)
    return line
