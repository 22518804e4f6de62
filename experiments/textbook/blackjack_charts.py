"""Charts over blackjack's states, from a row for each of the player's sums and a column for each dealer's card."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from experiments.harness.plotting.figures import COLOURS

CARDS, SUMS = np.arange(1, 11), np.arange(12, 22)


def draw_values(axes: Any, values: np.ndarray, title: str) -> None:
    """A surface, on three-dimensional axes."""
    axes.plot_surface(*np.meshgrid(CARDS, SUMS), values, cmap="viridis", vmin=-1, vmax=1, edgecolor="black", lw=0.3)
    axes.set(xlabel="Dealer shows", ylabel="Player's sum", zlabel="Value", zlim=(-1, 1), zticks=(-1, 0, 1))
    axes.set(xticks=(1, 4, 7, 10), xticklabels=("A", "4", "7", "10"), yticks=(12, 15, 18, 21))
    axes.set_title(title, fontsize=10)
    axes.set_box_aspect((1, 1, 0.55), zoom=0.88)


def draw_policy(axes: Any, share: np.ndarray, best_sticks: np.ndarray, title: str) -> None:
    """The share of runs that stick as a shade, and the line above which the best policy does."""
    shades = LinearSegmentedColormap.from_list("stick", ["white", COLOURS[5]])
    mesh = axes.pcolormesh(CARDS, SUMS, share, cmap=shades, vmin=0, vmax=1)
    axes.figure.colorbar(mesh, ax=axes, label="Share of runs that stick")
    border = SUMS[best_sticks.argmax(axis=0)] - 0.5
    label = "exact solution: stick above this line"
    axes.stairs(border, np.arange(11) + 0.5, baseline=None, color=COLOURS[1], lw=2.5, clip_on=False, label=label)
    axes.set(xlabel="Dealer shows", ylabel="Player's sum", yticks=SUMS, xticks=CARDS, xticklabels=["A", *CARDS[1:]])
    axes.set_title(title, fontsize=10)
