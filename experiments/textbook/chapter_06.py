"""Chapter 6: temporal-difference learning."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents import LSTD, TD, DoubleQLearning, ExpectedSarsa, MonteCarloPrediction, QLearning, Sarsa
from environments import CliffWalking, MaximisationBias, RandomWalk, WindyGridworld
from experiments import RMSVE, Experiment, Measure, Result, Study
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import draw_curve, new_figure, runs_note
from experiments.harness.plotting.grids import draw_grid, draw_path

WALK = Experiment(
    RandomWalk,
    TD,
    env_info={"states": 5, "left_reward": 0},
    agent_info={"initial_value": 0.5},
    runs=100,
    episodes=100,
    measures={"error": RMSVE("uniform")},
)
MONTE_CARLO_WALK = replace(WALK, agent=MonteCarloPrediction).varied({"visits": "every"})
CONTROL = {"epsilon": 0.1, "alpha": 0.5, "initial_weights": 0.0}
CLIFF = Experiment(CliffWalking, Sarsa, agent_info=CONTROL, runs=500, episodes=500)


def weights(agent: Any, environment: Any) -> np.ndarray:
    return agent.weights.copy()


def from_start(result: Result, measure: str) -> np.ndarray:
    """A measure before any learning, and then after each episode."""
    return np.concatenate([result.initial[measure][:, None], result.measures[measure]], axis=1)


def draw_errors(axes: Any, results: dict[str, Result]) -> None:
    for position, (label, result) in enumerate(results.items()):
        errors = from_start(result, "error")
        draw_curve(axes, np.arange(errors.shape[1]), errors, label, position)
    axes.set(xlabel="Episodes", ylabel="RMS error, averaged over states", ylim=(0, None))


def last_error(label: str, result: Result, printed: float | None, independent: float) -> Anchor:
    return Anchor(f"error after 100 episodes, {label}", result.estimate("final:error"), printed, independent)


def example_6_2(study: Study) -> Exhibit:
    """Example 6.2: TD and Monte Carlo on the random walk."""
    plans = {f"TD, α = {alpha}": WALK.varied({"alpha": alpha}) for alpha in (0.05, 0.1, 0.15)}
    plans |= {f"MC, α = {alpha}": MONTE_CARLO_WALK.varied({"alpha": alpha}) for alpha in (0.01, 0.02, 0.03, 0.04)}
    one_run = replace(plans["TD, α = 0.1"], runs=1, measures={"values": Measure(weights, from_start=True)})
    *curves, single = study.results([*plans.values(), one_run])
    results, values = dict(zip(plans, curves, strict=True)), from_start(single, "values")[0]

    note = f"Left: one run of TD with α = 0.1. Right: {runs_note(curves[0].runs).lower()}"
    figure, (left, right) = new_figure("Example 6.2: the random walk", note, 1, 2, (11, 4.8))
    left.plot(list("ABCDE"), np.arange(1, 6) / 6, "o--", color="black", label="true values")
    for episodes, shade in {0: "#bbbbbb", 1: "#bcbddc", 10: "#807dba", 100: "#4a1486"}.items():
        left.plot(values[: episodes + 1][-1], ".-", color=shade, label=f"after {episodes}")
    left.set(xlabel="State", ylabel="Estimated value")
    draw_errors(right, results)
    for axes in (left, right):
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3, frameon=False)
    independent = zip(results.items(), (0.035, 0.055, 0.071, 0.097, 0.083, 0.094, 0.108), strict=True)
    return Exhibit(figure, [last_error(label, result, None, error) for (label, result), error in independent])


def figure_6_2(study: Study) -> Exhibit:
    """Figure 6.2: batch training on the random walk."""
    # Trained to convergence on all episodes so far, TD reaches LSTD's answer, and Monte Carlo the mean return.
    plans = {"6.2-td": replace(WALK, agent=LSTD).varied({"regularisation": 1e-6}), "6.2-mc": MONTE_CARLO_WALK}
    td, monte_carlo = study.run_all(plans, arrays=[]).values()
    figure, axes = new_figure("Figure 6.2: batch training on the random walk", runs_note(td.runs))
    draw_errors(axes, {"batch TD": td, "batch MC": monte_carlo})
    figure.legend_below()
    return Exhibit(figure, [last_error("TD", td, 0.035, 0.037), last_error("MC", monte_carlo, 0.053, 0.056)])


def greedy_path(grid: Any, q: np.ndarray) -> list[int]:
    """The cells that the greedy policy visits, up to the goal or the first that it visits twice."""
    path = [int(grid.starts[0])]
    while not grid.goals[path[-1]] and path[-1] not in path[:-1]:
        path.append(int(grid.moves[path[-1], q[path[-1]].argmax(), 0]))
    return path


def example_6_5(study: Study) -> Exhibit:
    """Example 6.5: Sarsa on the windy gridworld."""
    measures = {"q": Measure(weights, "run")}
    plan = Experiment(WindyGridworld, Sarsa, agent_info=CONTROL, runs=1000, total_steps=8000, measures=measures)
    [result] = study.results([plan])
    ends = np.where(result.cut_off, np.nan, result.steps.cumsum(axis=1))
    finished = np.array([np.searchsorted(run, result.curve_steps, side="right") for run in ends])
    windy = WindyGridworld()
    windy.env_init()
    grid = windy.grid()
    paths = [greedy_path(grid, q) for q in result.measures["q"]]
    lengths = np.array([len(path) - 1 if grid.goals[path[-1]] else np.inf for path in paths])

    note = f"Mean of {result.runs:,} runs; band: middle 90% of single runs"
    figure, (curve, world) = new_figure("Example 6.5: Sarsa on the windy gridworld", note, 1, 2, (11, 4.6))
    draw_curve(curve, result.curve_steps, finished, "episodes finished", band="runs")
    curve.set(xlabel="Step", ylabel="Episodes")
    draw_grid(world, grid)
    draw_path(world, grid, paths[lengths.argmin()], "the shortest greedy path of any run", 1)
    figure.legend_below()
    anchors = [
        Anchor("episodes in 8,000 steps, median", np.median(finished[:, -1]), 170, 161),
        Anchor("steps of the shortest greedy path", lengths.min(), 15, 15),
        Anchor("% of runs whose greedy path has 15 steps", estimate(100 * (lengths == 15)), None, 17),
    ]
    return Exhibit(figure, anchors, {"optimal": np.mean(lengths == 15)})


def example_6_6(study: Study) -> Exhibit:
    """Example 6.6: Sarsa and Q-learning on the cliff."""
    plan = replace(CLIFF, measures={"q": Measure(weights, "run")})
    sarsa, q_learning = study.run_all({"6.6-sarsa": plan, "6.6-q": replace(plan, agent=QLearning)}, arrays=[]).values()
    cliff = CliffWalking()
    cliff.env_init()
    title = "Example 6.6: Sarsa and Q-learning on the cliff"
    figure, (world, curve) = new_figure(title, runs_note(sarsa.runs), 2, size=(7.5, 7), height_ratios=(2, 3))
    draw_grid(world, cliff.grid())
    for position, (label, result) in enumerate({"Sarsa": sarsa, "Q-learning": q_learning}.items()):
        draw_path(world, cliff.grid(), greedy_path(cliff.grid(), result.measures["q"].mean(axis=0)), label, position)
        draw_curve(curve, np.arange(1, result.returns.shape[1] + 1), result.returns, label, position)
    world.set(title="Greedy paths under the runs' mean values")
    curve.set(xlabel="Episode", ylabel="Return per episode", ylim=(-100, 0))
    figure.legend_below()
    late = [estimate(result.returns[:, -100:].mean(axis=1)) for result in (sarsa, q_learning)]
    anchors = [
        Anchor("return in the last 100 episodes, Sarsa", late[0], -25, -27.2),
        Anchor("return in the last 100 episodes, Q-learning", late[1], -47, -50.2),
    ]
    return Exhibit(figure, anchors)


PHASES = {"interim": replace(CLIFF, runs=5000, episodes=100), "asymptotic": replace(CLIFF, runs=10, episodes=100_000)}
METHODS = {"Sarsa": Sarsa, "Q-learning": QLearning, "Expected Sarsa": ExpectedSarsa}
AT_THREE_ALPHAS = {  # an independent program's returns at α = 0.1, 0.5 and 0.9, for each method
    "interim": [(-139.6, -71.4, -69.0), (-150.1, -80.5, -73.0), (-134.0, -56.3, -45.2)],
    "asymptotic": [(-22.0, -26.9, -83), (-50.7, -50.5, -50.6), (-20.9, -20.7, -20.7)],
}


def figure_6_3(study: Study) -> Exhibit:
    """Figure 6.3: three kinds of TD control on the cliff."""
    alphas = study.pick([twentieths / 20 for twentieths in range(2, 21)], [0.1, 0.5, 0.9])
    sizes = {phase: study.sized(plan) for phase, plan in PHASES.items()}
    note = "; ".join(f"{phase}: {plan.runs:,} runs of {plan.episodes:,} episodes" for phase, plan in sizes.items())
    title = "Figure 6.3: Sarsa, Q-learning and Expected Sarsa on the cliff"
    figure, axes = new_figure(title, f"{note}; band: pointwise 95% confidence interval", size=(7.5, 5.8))
    anchors, returns = [], {}
    for phase, plan in PHASES.items():
        for position, (method, agent) in enumerate(METHODS.items()):
            plans = [replace(plan, agent=agent).varied({"alpha": alpha}) for alpha in alphas]
            means = returns[phase, method] = np.array(
                study.summaries(plans, lambda result: result.returns.mean(axis=1))
            )
            draw_curve(axes, alphas, means.T, f"{method}, {phase}", position)
            axes.lines[-1].set(linestyle="--" if phase == "interim" else "-")
            anchors += [
                Anchor(f"{method}, {phase}, α = {alpha}", estimate(means[alphas.index(alpha)]), None, independent)
                for alpha, independent in zip((0.1, 0.5, 0.9), AT_THREE_ALPHAS[phase][position], strict=True)
            ]
    axes.set(xlabel="α", ylabel="Return per episode", ylim=(-160, 0))
    figure.legend_below(2)
    return Exhibit(
        figure, anchors, {"runs": sizes["interim"].runs, "worst": estimate(returns["asymptotic", "Sarsa"][-1])}
    )


def figure_6_5(study: Study) -> Exhibit:
    """Figure 6.5: maximisation bias."""
    plan = Experiment(MaximisationBias, QLearning, agent_info=CONTROL | {"alpha": 0.1}, runs=10_000, episodes=300)
    plans = [plan, replace(plan, agent=DoubleQLearning)]
    single, double = study.summaries(plans, lambda result: 100 * (result.steps == 2))  # going left takes two steps
    figure, axes = new_figure("Figure 6.5: Q-learning and Double Q-learning", runs_note(len(single)))
    for position, (label, left) in enumerate({"Q-learning": single, "Double Q-learning": double}.items()):
        draw_curve(axes, np.arange(1, left.shape[1] + 1), left, label, position)
    axes.axhline(5, color="black", linestyle="--", linewidth=0.8, label="the least that ε = 0.1 allows")
    axes.set(xlabel="Episode", ylabel="% left actions from A", ylim=(0, 100))
    figure.legend_below()
    points = [
        ("Q-learning", single, 20, 94, 94.5),
        ("Q-learning", single, 100, 47, 47),
        ("Q-learning", single, 300, 12, 11.6),
        ("Double Q-learning", double, 100, 9, 8.9),
        ("Double Q-learning", double, 300, 6.5, 7.1),
    ]
    anchors = [
        Anchor(f"% left in episode {episode}, {label}", estimate(left[:, :episode][:, -1]), *others)
        for label, left, episode, *others in points
    ]
    return Exhibit(figure, anchors)
