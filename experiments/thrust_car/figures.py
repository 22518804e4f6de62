"""The study's learning curves, sweeps and maps."""

from typing import NamedTuple

import numpy as np
from matplotlib.colors import ListedColormap, Normalize

from experiments import Result
from experiments.harness.plotting.figures import Figure, draw_curve, new_figure
from experiments.harness.plotting.sensitivity import draw_scores
from experiments.harness.plotting.sweep_plots import draw_heat_map
from experiments.harness.search.sweeps import Sweep

BLOCKS = 40  # the learning curves average over at most this many blocks of games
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


def learning(preset: str, learners: dict[str, Result], rule: Result) -> Figure:
    """What learning costs in the first games, and whether the later ones pay it back."""
    counts = " or ".join(map(str, sorted({result.runs for result in learners.values()})))
    note = f"Mean of {counts} runs; band: pointwise 95% confidence interval"
    figure, (each, lead) = new_figure(f"Learning on the {preset} thrust car", note, 1, 2, (11, 4.8))
    games = np.arange(1, rule.returns.shape[1] + 1)
    edges = np.unique(np.geomspace(1, len(games) + 1, BLOCKS).round().astype(int))  # blocks of even width on a log axis
    for position, (label, result) in enumerate(learners.items()):
        blocks = np.add.reduceat(result.returns, edges[:-1] - 1, axis=1) / np.diff(edges)
        draw_curve(each, (edges[:-1] + edges[1:] - 1) / 2, blocks, label, position)
        gains = result.returns - rule.returns[: result.runs]  # runs of the same number have the same starts
        draw_curve(lead, games, gains.cumsum(axis=1), label, position)
    for axes, level in ((each, rule.returns.mean()), (lead, 0)):
        axes.axhline(level, color="black", linestyle="--", linewidth=1, label="Bang-bang")
    each.set(title="Each game", xlabel="Game (log scale)", ylabel="Reward in a game", xscale="log")
    each.xaxis.set_major_formatter("{x:,.0f}")
    lead.set(title="All games so far", xlabel="Game", ylabel="Total reward, less bang-bang's")
    figure.legend_below(4)
    return figure


def lambdas(sweeps: dict[str, Sweep], rules: dict[str, float]) -> Figure:
    """The score against λ, each at its best step size. `rules` holds bang-bang's scores."""
    runs = next(iter(sweeps.values())).rows[0].result.runs
    note = f"Mean of {runs} runs on the selection seeds, with 95% confidence intervals; each λ has its best step size"
    figure, panels = new_figure("How long should the traces be?", note, 1, len(sweeps), (11, 4.6), sharey=True)
    for axes, (preset, sweep) in zip(panels, sweeps.items(), strict=True):
        best = {row.settings["lambda_"]: row.scores - rules[preset] for row in reversed(sweep.ranked())}
        draw_scores(axes, best, "Q(λ)", bounds=(-np.inf, np.inf))
        axes.axhline(0, color="black", linestyle="--", linewidth=1, label="Bang-bang")
        axes.set(
            title=f"{preset.capitalize()} preset", xlabel="Trace decay λ (0 is plain Q-learning)", xticks=sorted(best)
        )
    panels[0].set_ylabel("Score, less bang-bang's")
    figure.legend_below()
    return figure


def maps(beliefs: dict[str, Belief]) -> Figure:
    """Each preset's values and greedy policy, under the path of one more game."""
    note = (
        f"Run 0, after its last game. Line: its next game, from the dot. Blank: over {REACH:g} times the hump's energy."
    )
    figure, panels = new_figure("What the tuned learner believes", note, len(beliefs), 2, (11, 8))
    for (values, policy), (preset, (x, v, q, energy, path)) in zip(panels, beliefs.items(), strict=True):
        far = energy > REACH
        figure.colorbar(
            values.pcolormesh(x, v, np.ma.array(q.max(axis=2), mask=far)), ax=values, label="Highest action value"
        )
        colours = ListedColormap(["#D55E00", "#DDDDDD", "#56B4E9"])
        actions = policy.pcolormesh(x, v, np.ma.array(q.argmax(axis=2), mask=far), cmap=colours, vmin=-0.5, vmax=2.5)
        figure.colorbar(actions, ax=policy).set_ticks([0, 1, 2], labels=["left", "coast", "right"])
        for axes, what in ((values, "value"), (policy, "greedy action")):
            axes.plot(*np.transpose(path), "k-o", linewidth=1, markevery=[0])
            axes.set(title=f"{preset.capitalize()} preset: {what}", xlabel="Position x", ylabel="Velocity v")
    return figure
