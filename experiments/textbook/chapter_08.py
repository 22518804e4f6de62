"""Chapter 8: planning and learning with tabular methods."""

from dataclasses import replace

import numpy as np

from agents import DynaQ, DynaQPlus, PrioritisedSweeping
from experiments import Study, Trial
from experiments.dyna.design import CHANGING_MAZES, DYNA_MAZE, change_step
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import COLOURS, draw_curve, new_figure
from experiments.textbook.planning_effort import sample_errors, start_values, updates_to_solve

BAND = "band: pointwise 95% confidence interval"


def figure_8_2(study: Study) -> Exhibit:
    """Figure 8.2: Dyna-Q in a maze."""
    others = {0: (830, 681), 5: (180, 147), 50: (40, 39)}
    maze = replace(DYNA_MAZE, runs=30).varied({"initial_value": 0.0, "alpha": 0.1})
    results = study.run_all({f"8.2-n-{n}": maze.varied({"planning_steps": n}) for n in others}, arrays=[])
    steps = {n: result.steps for n, result in zip(others, results.values(), strict=True)}
    figure, axes = new_figure("Figure 8.2: Dyna-Q in a maze", f"Mean of {len(steps[0])} runs; {BAND}")
    for position, n in enumerate(steps):
        draw_curve(axes, np.arange(2, steps[n].shape[1] + 1), steps[n][:, 1:], f"{n} planning steps", position)
    axes.set(xlabel="Episode", ylabel="Steps per episode", ylim=(0, None))
    figure.legend_below()
    anchors = [Anchor("steps in episode 1", estimate(steps[0][:, 0]), 1700, 868.7)]
    anchors += [Anchor(f"steps in episode 2, n = {n}", estimate(steps[n][:, 1]), *others[n]) for n in steps]
    return Exhibit(figure, anchors)


def figure_8_4(study: Study) -> Exhibit:
    """Figure 8.4: the blocking maze."""
    return _changing_maze(study, "8.4", "blocking", 10, {"Dyna-Q+": (150, 145), "Dyna-Q": (98, 81)})


def figure_8_5(study: Study) -> Exhibit:
    """Figure 8.5: the shortcut maze."""
    return _changing_maze(study, "8.5", "shortcut", 50, {"Dyna-Q+": (400, 360), "Dyna-Q": (310, 286)})


def _changing_maze(study: Study, number: str, layout: str, n: int, others: dict[str, tuple[int, int]]) -> Exhibit:
    plain = CHANGING_MAZES[layout].varied({"initial_value": 0.0, "alpha": 1.0, "planning_steps": n})
    plus = replace(plain, agent=DynaQPlus).varied({"kappa": 0.0005})
    results = dict(zip(others, study.results([plus, plain]), strict=True))
    figure, axes = new_figure(f"Figure {number}: the {layout} maze", f"Mean of {results['Dyna-Q'].runs} runs; {BAND}")
    anchors = []
    for position, (name, result) in enumerate(results.items()):
        draw_curve(axes, result.curve_steps, result.cumulative_reward, name, position)
        anchors.append(Anchor(f"goals reached by {name}", estimate(result.cumulative_reward[:, -1]), *others[name]))
    axes.axvline(change_step(layout), color="0.4", linestyle=":", label="the walls change")
    axes.set(xlabel="Step", ylabel="Cumulative reward")
    figure.legend_below()
    return Exhibit(figure, anchors)


def example_8_4(study: Study) -> Exhibit:
    """Example 8.4: prioritised sweeping on ever finer mazes."""
    doublings, runs = np.arange(study.pick(8, 2)), study.pick(20, 2)
    states = 47 * 2**doublings
    agents = {
        "Dyna-Q, α = 1": (DynaQ, {"alpha": 1.0, "planning_steps": 4}),  # the fifth update is the direct one
        "prioritised, α = 1": (PrioritisedSweeping, {"alpha": 1.0, "planning_steps": 5}),
        "prioritised, α = 0.5": (PrioritisedSweeping, {"alpha": 0.5, "planning_steps": 5}),
    }
    printed = [{47: 2e4, 752: 4e5, 6016: 6e6}, *2 * [{47: 150, 752: 1e5, 6016: 5e5}]]
    figure, axes = new_figure("Example 8.4: prioritised sweeping on ever finer mazes", f"Mean of {runs} runs; {BAND}")
    anchors, means = [], []
    for position, (name, (agent, settings)) in enumerate(agents.items()):
        shared = {"agent": agent, "settings": settings | {"initial_value": 0.0}}
        trials = [Trial(updates_to_solve, shared | {"doublings": int(k)}, runs=runs) for k in doublings]
        updates = np.column_stack([result.measures["updates"] for result in study.results(trials)])
        draw_curve(axes, states, updates, name, position)
        means.append(updates.mean(axis=0))
        for count, column in zip(states.tolist(), updates.T, strict=True):
            if count in printed[position]:
                anchors.append(Anchor(f"updates, {count:,} states, {name}", estimate(column), printed[position][count]))
    axes.set(xscale="log", yscale="log", xlabel="States (log scale)", ylabel="Updates until solved (log scale)")
    axes.set_xticks(states, [f"{count:,}" for count in states])
    axes.set_xticks([], minor=True)
    figure.legend_below()
    return Exhibit(figure, anchors, {"gains": means[0] / means[1], "damped_gains": means[0] / means[2]})


def figure_8_7(study: Study) -> Exhibit:
    """Figure 8.7: expected and sample updates."""
    updates = {b: np.union1d(np.geomspace(1, 2 * b, 100).round().astype(int), b) for b in (2, 10, 100, 1000, 10_000)}
    results = study.results([Trial(sample_errors, {"branching": b, "updates": updates[b]}, runs=1000) for b in updates])
    figure, axes = new_figure("Figure 8.7: expected and sample updates", f"{results[0].runs:,} runs; {BAND}")
    axes.plot([0, 1, 1, 2], [1, 1, 0, 0], color="0.5", label="an expected update")
    anchors = []
    for colour, (b, t), result in zip(COLOURS, updates.items(), results, strict=False):
        squared = estimate(result.measures["squared_error"])
        axes.plot(np.append(0, t / b), np.append(1, np.sqrt(squared.mean)), color=colour, label=f"samples, b = {b:,}")
        axes.fill_between(
            t / b, np.sqrt(np.maximum(squared.low, 0)), np.sqrt(squared.high), color=colour, alpha=0.2, lw=0
        )
        formula = np.sqrt((b - 1) / (b * t))
        axes.plot(t / b, formula, ":", color="black", linewidth=1, label="√((b − 1) / (b t))")
        anchors.append(
            Anchor(f"error after b samples, b = {b:,}", np.sqrt(squared.mean[t == b][0]), formula[t == b][0])
        )
    axes.set(xlabel="Successors looked at, t, as a multiple of b", ylabel="RMS error of the estimate")
    figure.legend_below(4)
    return Exhibit(figure, anchors)


def figure_8_8(study: Study) -> Exhibit:
    """Figure 8.8: uniform and on-policy updates on random tasks."""
    others = {  # at the end, uniform then on-policy: printed; independent, by the figure's recipe and by the text's
        (1000, 1): ((3.45, 3.40), (3.62, 3.56), (7.78, 7.03)),
        (1000, 3): ((1.75, 1.60), (1.71, 1.56), (3.22, 2.82)),
        (1000, 10): ((0.86, 0.76), (0.90, 0.80), (1.65, 1.45)),
        (10_000, 1): ((3.7, 3.7), (3.54, 3.56), (7.60, 7.17)),
    }
    runs, anchors = study.pick(200, 2), []
    title = "Figure 8.8: uniform and on-policy updates on random tasks"
    figure, panels = new_figure(title, f"Mean of {runs} tasks; {BAND}", 2, 2, (11, 8.4))
    for (states, b), (printed, by_figure, by_text) in others.items():
        size = study.pick(states, 20)
        updates = (size * np.r_[0:2:0.25, 2:6:0.5, 6:21:2]).astype(int)
        trial = Trial(start_values, {"env_info": {"num_states": size, "branching": b}, "updates": updates}, runs=runs)
        curves = study.results([trial])[0].measures
        for axes, measure in zip(panels[int(states > 1000)], ("true", "estimated"), strict=True):
            for k, order in enumerate(("uniform", "on-policy")):
                values = curves[f"{measure} {order}"]
                draw_curve(axes, updates, values, f"{order}, b = {b}", (1, 3, 10).index(b) + (1 - k) * len(COLOURS))
                compared = (None, by_text[k]) if measure == "true" else (printed[k], by_figure[k])
                name = f"last {measure} value, {states:,} states, b = {b}, {order}"
                anchors.append(Anchor(name, estimate(values[:, -1]), *compared))
            recipe = "as the text states it" if measure == "true" else "as the book's figure was made"
            axes.set(title=f"{states:,} states, {recipe}", xlabel="Expected updates")
            axes.set_ylabel(f"{measure.capitalize()} value of the start state")
            axes.locator_params(axis="x", nbins=5)
    figure.legend_below()
    return Exhibit(figure, anchors)
