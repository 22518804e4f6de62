"""The study's sweeps and maps."""

from typing import NamedTuple

import numpy as np
from matplotlib.colors import ListedColormap, Normalize

from experiments.harness.plotting.figures import Figure, new_figure
from experiments.harness.plotting.sweep_plots import draw_heat_map, draw_sensitivity
from experiments.harness.search.sweeps import Sweep

DEPTH = 1500  # how far below the best score the λ panels reach
REACH = 1.5  # the maps show states with up to this many times the energy that the hump needs


class Belief(NamedTuple):
    """An agent's action values over a grid of states, and its next game. `energy` is in units of the hump's."""

    x: np.ndarray
    v: np.ndarray
    q: np.ndarray
    energy: np.ndarray
    path: list[tuple[float, float]]


def grids(sweeps: dict[str, Sweep]) -> Figure:
    """The score over (p, k), for each kind of width."""
    rows = [row for sweep in sweeps.values() for row in sweep.rows]
    note = f"Original preset; mean score of {rows[0].result.runs} runs on the selection seeds"
    figure, panels = new_figure("Untuned Q-learning over grids of p × k intervals", note, 1, len(sweeps), (11, 4.4))
    means = [row.scores.mean() for row in rows]
    for axes, (name, sweep) in zip(panels, sweeps.items(), strict=True):
        draw_heat_map(axes, sweep.rows, "p", "k")
        axes.images[0].set_norm(scale := Normalize(np.nanmin(means), np.nanmax(means)))  # one scale for both
        for text in axes.texts:
            column, row = text.get_position()
            text.set_color("black" if scale(axes.images[0].get_array()[row, column]) > 0.6 else "white")
        axes.set(title=f"Widths {name}", xlabel="p, intervals of position", ylabel="k, intervals of velocity")
    return figure


def lambdas(sweeps: dict[str, Sweep]) -> Figure:
    """The score against λ, with a curve for each step size."""
    runs = next(iter(sweeps.values())).rows[0].result.runs
    note = f"Mean of {runs} runs on the selection seeds, with 95% confidence intervals. "
    note += f"The axes stop {DEPTH:,} below the best."
    figure, panels = new_figure("The tuned learner over λ and α", note, 1, len(sweeps), (11, 5))
    for axes, (preset, sweep) in zip(panels, sweeps.items(), strict=True):
        for position, alpha in enumerate(sorted({row.settings["alpha"] for row in sweep.rows})):
            rows = [row for row in sweep.rows if row.settings["alpha"] == alpha]
            draw_sensitivity(axes, rows, "lambda_", position, f"α = {alpha:g}")
        best = sweep.ranked()[0].merit
        axes.set(title=f"{preset.capitalize()} preset", xlabel="λ", ylim=(best - DEPTH, best + DEPTH / 8))
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=4, frameon=False, fontsize=9)
    return figure


def maps(beliefs: dict[str, Belief]) -> Figure:
    """Each preset's values and greedy policy, under the path of one more game."""
    note = (
        f"Run 0, after its last game. Line: its next game, from the dot. Blank: over {REACH:g} times the hump's energy."
    )
    figure, panels = new_figure("What the tuned learner believes", note, len(beliefs), 2, (11, 8))
    for (values, policy), (preset, (x, v, q, energy, path)) in zip(panels, beliefs.items(), strict=True):
        far = energy > REACH
        figure.colorbar(values.pcolormesh(x, v, np.ma.array(q.max(axis=2), mask=far)), ax=values, label="max q")
        colours = ListedColormap(["#D55E00", "#DDDDDD", "#56B4E9"])
        actions = policy.pcolormesh(x, v, np.ma.array(q.argmax(axis=2), mask=far), cmap=colours, vmin=-0.5, vmax=2.5)
        figure.colorbar(actions, ax=policy).set_ticks([0, 1, 2], labels=["left", "coast", "right"])
        for axes, what in ((values, "value"), (policy, "greedy action")):
            axes.plot(*np.transpose(path), "k-o", linewidth=1, markevery=[0])
            axes.set(title=f"{preset.capitalize()} preset: {what}", xlabel="Position x", ylabel="Velocity v")
    return figure
