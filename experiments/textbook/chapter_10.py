"""Chapter 10: on-policy control with approximation."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents import DifferentialSarsa, NStepSarsa, Sarsa
from environments import AccessControl, MountainCar
from environments.mountain_car import SPEC
from experiments import Experiment, Measure, Result, Study, plot
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import draw_curve, new_figure, runs_note
from experiments.harness.plotting.value_maps import action_value_grid
from rlglue import Model

# Eight tilings of 8 × 8, zero initial values and no exploration, as in Example 10.1. Without exploration a rare run
# rocks at the bottom of the valley for ever, all its values falling together, so episodes are cut off.
GREEDY = {"epsilon": 0.0, "gamma": 1.0, "initial_weights": 0.0}
CAR = Experiment(MountainCar, Sarsa, agent_info=GREEDY, runs=100, episodes=500, max_steps=5000)
N_STEP_CAR = replace(CAR, agent=NStepSarsa)
POINTS = 30  # along each side of the cost-to-go surface


def cost_to_go(agent: Any, environment: Any) -> np.ndarray:
    return -action_value_grid(agent, SPEC, POINTS)[2].max(axis=2)


def figure_10_1(study: Study) -> Exhibit:
    """Figure 10.1: the cost to go on Mountain Car."""
    job = replace(CAR, runs=10, measures={"cost": Measure(cost_to_go, "run")}).varied({"alpha": 0.3})
    # A shorter run with the same seed is the beginning of a longer one.
    plans = {"step 428": replace(job, episodes=None, total_steps=428)}
    plans |= {f"episode {episodes:,}": replace(job, episodes=episodes) for episodes in (12, 104, 1000, 9000)}
    costs = study.summaries(plans.values(), lambda result: result.measures["cost"])
    title, note = "Figure 10.1: the cost to go, −max q, as Sarsa learns Mountain Car", "One run, with α = 0.3/8"
    figure, panels = new_figure(title, note, 2, 3, (11, 7), subplot_kw={"projection": "3d"})
    position, velocity = np.meshgrid(*np.linspace(SPEC.low, SPEC.high, POINTS).T)
    for axes, moment, cost in zip(panels.flat, plans, costs, strict=False):
        axes.plot_surface(position, velocity, cost[0], cmap="viridis", linewidth=0)
        axes.set(title=moment, xlabel="position", ylabel="velocity", zlabel="cost to go")
        axes.set(xticks=(-1.2, -0.5, 0.5), yticks=(-0.07, 0, 0.07))
        axes.set_box_aspect(None, zoom=0.85)
    panels.flat[-1].remove()
    anchors = [
        Anchor(f"highest cost to go, {moment}", estimate(cost.max(axis=(1, 2))), printed)
        for moment, cost, printed in zip(plans, costs, (4, 27, 46, 104, 120), strict=True)
    ]
    return Exhibit(figure, anchors, {"runs": len(costs[0])})


def figure_10_2(study: Study) -> Exhibit:
    """Figure 10.2: Sarsa on Mountain Car."""
    others = {0.1: (135, 137), 0.2: (124, 126), 0.5: (116, 119)}
    plans = {f"10.2-alpha-{alpha}": CAR.varied({"alpha": alpha}) for alpha in others}
    results = dict(zip(others, study.run_all(plans, arrays=[]).values(), strict=True))
    curves = {f"α = {alpha}/8": result for alpha, result in results.items()}
    figure = plot(curves, measure="steps", log=True, title="Figure 10.2: Sarsa on Mountain Car")
    anchors = [
        Anchor(f"steps in the last episode, α = {alpha}/8", estimate(results[alpha].steps[:, -1]), *others[alpha])
        for alpha in others
    ]
    return Exhibit(figure, anchors, {"cut_off": sum(result.cut_off.sum() for result in results.values())})


def figure_10_3(study: Study) -> Exhibit:
    """Figure 10.3: one-step against eight-step Sarsa."""
    plans = {f"10.3-n-{n}": N_STEP_CAR.varied({"n": n, "alpha": alpha}) for n, alpha in ((1, 0.5), (8, 0.3))}
    one, eight = study.run_all(plans, arrays=[]).values()
    curves = {"n = 1, α = 0.5/8": one, "n = 8, α = 0.3/8": eight}
    figure = plot(curves, measure="steps", log=True, title="Figure 10.3: n-step Sarsa on Mountain Car")
    others = {(1, 50): (162, 166), (1, 500): (116, 119), (8, 50): (130,), (8, 500): (110,)}
    anchors = [
        Anchor(f"steps in episode {episode}, n = {n}", estimate({1: one, 8: eight}[n].steps[:, :episode][:, -1]), *rest)
        for (n, episode), rest in others.items()
    ]
    return Exhibit(figure, anchors, {"cut_off": one.cut_off.sum() + eight.cut_off.sum()})


def figure_10_4(study: Study) -> Exhibit:
    """Figure 10.4: the effect of α and n on early learning."""
    # For each n: the step sizes in tenths, the book's best one, and its value there.
    settings = {1: (range(4, 18), 14, 230), 2: (range(3, 17), 11, 227), 4: (range(2, 14), 8, 222)}
    settings |= {8: (range(1, 10), 6, 226), 16: (range(1, 7), 3, 234)}
    early = replace(N_STEP_CAR, episodes=50)
    figure, axes = new_figure("Figure 10.4: n-step Sarsa on Mountain Car", runs_note(study.sized(early).runs))
    anchors, cut_off = [], 0
    for position, (n, (tenths, best, printed)) in enumerate(settings.items()):
        alphas = np.array(study.pick(list(tenths), [best])) / 10
        results = study.summaries([early.varied({"n": n, "alpha": alpha}) for alpha in alphas], lambda result: result)
        steps = np.array([result.steps.mean(axis=1) for result in results])
        draw_curve(axes, alphas, steps.T, f"n = {n}", position)
        anchors.append(Anchor(f"n = {n}, α = {best / 10}/8", estimate(steps[alphas == best / 10][0]), printed))
        cut_off += sum(result.cut_off.sum() for result in results)
    axes.set(xlabel="α × number of tilings (8)", ylabel="Steps per episode, mean of the first 50", ylim=(210, 310))
    figure.legend_below(5)
    return Exhibit(figure, anchors, {"cut_off": cut_off})


def learned_values(agent: DifferentialSarsa, environment: Any) -> np.ndarray:
    """Indexed by free servers, priority and action."""
    return agent.weights.reshape(11, 4, 2)


def average_reward(agent: DifferentialSarsa, environment: Any) -> float:
    return agent.average_reward


QUEUE = Experiment(
    AccessControl,
    DifferentialSarsa,
    agent_info={"alpha": 0.01, "beta": 0.01, "epsilon": 0.1, "initial_weights": 0.0},
    runs=40,
    total_steps=2_000_000,
    measures={"q": Measure(learned_values, "run"), "average_reward": Measure(average_reward, "run")},
)


def figure_10_5(study: Study) -> Exhibit:
    """Figure 10.5: differential Sarsa on the access-control task."""
    result = study.run("10.5", QUEUE, arrays=["average_reward"])
    q, free, payments = result.measures["q"], np.arange(11), (1, 2, 4, 8)
    queue = AccessControl()
    queue.env_init()
    best_rate, best_q = relative_value_iteration(queue.model())
    accepts, should_accept = (values.reshape(-1, 11, 4, 2).argmax(axis=3)[:, 1:] for values in (q, best_q))

    title = "Figure 10.5: differential Sarsa on the access-control task"
    figure, (policy, value) = new_figure(title, runs_note(result.runs), 2, size=(7.5, 7.5), height_ratios=(2, 3))
    shades = policy.pcolormesh(free[1:], range(4), 100 * accepts.mean(axis=0).T, cmap="Blues", vmin=0, vmax=100)
    figure.colorbar(shades, label="% of runs that accept")
    column, row = np.nonzero(should_accept[0])
    policy.plot(column + 1, row, "o", color="white", markeredgecolor="black", label="the optimal policy accepts")
    policy.set(xlabel="Free servers", xticks=free[1:], ylabel="Priority", yticks=range(4), yticklabels=payments)
    for priority, payment in enumerate(payments):
        draw_curve(value, free, q[:, :, priority].max(axis=2), f"priority {payment}", priority)
    value.set(xlabel="Free servers", xticks=free, ylabel="Differential value of the best action")
    figure.legend_below()

    fewest = 1 + np.pad(accepts, [(0, 0), (0, 1), (0, 0)], constant_values=1).argmax(axis=1)  # 11 stands for never
    anchors = [
        Anchor(f"fewest free servers at which priority {payment} is accepted", estimate(servers), *others)
        for payment, servers, *others in zip(payments, fewest.T, (6, 4, 2, 1), (6.0, 3.6, 1.1, 1.0), strict=True)
    ]
    anchors += [
        Anchor("reward a step, second half of the run", result.estimate(late_rate), None, 2.640),
        Anchor("reward a step of the optimal policy", best_rate, None, 2.74764),
        Anchor("R̄ at the end", estimate(result.measures["average_reward"]), 2.31, "2.35 to 3.05"),
    ]
    return Exhibit(figure, anchors, {"runs": result.runs, "final": result.measures["average_reward"]})


def late_rate(result: Result) -> np.ndarray:
    """Each run's reward a step in its second half."""
    rewards, steps = result.cumulative_reward, result.curve_steps
    half = len(steps) // 2
    return (rewards[:, -1] - rewards[:, half]) / (steps[-1] - steps[half])


def relative_value_iteration(model: Model, sweeps: int = 500) -> tuple[float, np.ndarray]:
    """The best average reward, and its action values up to a constant. Holding v(0) at 0 keeps the values finite."""
    values = np.zeros(model.num_states)
    for _ in range(sweeps):
        q = model.backup(values, gamma=1.0)
        values = q.max(axis=1) - q[0].max()
    return float(q[0].max()), q
