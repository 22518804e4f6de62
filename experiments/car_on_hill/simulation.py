"""Parts 1 to 3: a rule-based policy, its transitions, its return and its video."""

from collections.abc import Iterable

import numpy as np

from environments.car_on_hill import FORCE, GAMMA, CarOnHill
from environments.car_on_hill.picture import draw
from experiments.car_on_hill.design import SEED, Design
from experiments.harness.animation import gif
from experiments.harness.evaluation import Transitions, collect, expected_return, horizon_for
from experiments.harness.figures import draw_curve, new_figure

TOLERANCE = 0.01
HORIZON = horizon_for(GAMMA, TOLERANCE)


def swing(state: np.ndarray) -> int:
    """Push left while rolling slowly down to the left, to gain height on the far side. Otherwise push right."""
    position, speed = state
    return 0 if position > -0.5 and -1.25 < speed < 0 else 1


def tuples(made: Transitions) -> Iterable[str]:
    """Each transition as (x_t, u_t, r_t, x_t+1)."""
    for (p, s), action, reward, (next_p, next_s), _ in zip(*made, strict=True):
        yield f"(({p:+.6f}, {s:+.6f}), {FORCE * (2 * action - 1):+.0f}, {reward:.0f}, ({next_p:+.6f}, {next_s:+.6f}))"


def trajectory_gif(made: Transitions) -> bytes:
    """Any recorded episode as a GIF in real time, the terminal state included."""
    return gif((draw(*state) for state in (made.states[0], *made.next_states)), frames_per_second=10)


def domain(design: Design) -> list[str]:
    lines = "\n".join(tuples(collect(CarOnHill, swing, transitions=11, seed=SEED, compiled=False)))
    print(lines)
    design.study.write("trajectory.txt", lines + "\n")
    return [
        "## 1. The domain",
        "The rule is μ(p, s) = −4 if p > −0.5 and −1.25 < s < 0, and +4 otherwise. The car cannot climb directly, so "
        "the rule adds speed on the way down to the left, but not so much that the car leaves on that side. Its first "
        "11 transitions (x_t, u_t, r_t, x_t+1) from a random start, with x = (p, s):",
        f"```\n{lines}\n```",
    ]


def monte_carlo(design: Design) -> list[str]:
    episodes = 2 if design.study.quick else 50
    found = expected_return(
        CarOnHill, swing, gamma=GAMMA, episodes=episodes, horizon=HORIZON, seed=SEED, compiled=False
    )
    best = design.optimum(design.starts).mean()
    note = f"Mean of {episodes} random starts; band: pointwise 95% confidence interval"
    figure, axes = new_figure("Expected return of the rule-based policy", note)
    draw_curve(axes, np.arange(HORIZON + 1), found.curves, "rule")
    axes.axhline(best, color="black", linestyle="--", linewidth=1, label=f"optimum, {best:.3f}")
    axes.set(xlabel="Horizon N (transitions)", ylabel="Discounted return over N transitions")
    figure.legend_below()
    design.study.write("rule_return.png", figure)
    design.study.write("data/rule_return.npz", {"curves": found.curves})
    design.study.summary["rule"] = {"horizon": HORIZON, "optimum": best, **found.estimate._asdict()}
    settled = int((found.curves != found.values[:, None]).sum(axis=1).max())
    return [
        "## 2. Expected return",
        f"Rewards lie within ±1, so stopping after N transitions neglects at most γᴺ / (1 − γ). With γ = {GAMMA} that "
        f"is within {TOLERANCE} from **N = {HORIZON}**. The first reward is undiscounted. Over {episodes} random "
        f"starts the rule returns **{found.estimate}** (± is one standard error throughout). It wins from "
        f"{(found.values > 0).sum()} of them, and no return changes after N = {settled}. A breadth-first search of all "
        f"action sequences puts the optimum at {best:.4f}.",
        "![The rule's return against the horizon](rule_return.png)",
    ]


def video(design: Design) -> list[str]:
    made = collect(CarOnHill, swing, episodes=1, max_steps=HORIZON, env_info={"start": (0, 0)}, compiled=False)
    design.study.write("rule.gif", trajectory_gif(made))
    outcome = {1: "wins", -1: "loses", 0: "is cut off"}[int(made.rewards[-1])]
    return [
        "## 3. Visualisation",
        f"From (0, 0) the rule {outcome} on transition {len(made.rewards)}. The GIF plays in real time. The gauge "
        "shows the speed, and turns from green to red towards the limit.",
        "![The rule's trajectory](rule.gif)",
    ]
