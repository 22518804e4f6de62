"""Parts 1 to 3: a rule-based policy, its transitions, its return and its video."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from environments.car_on_hill import FORCE, GAMMA, CarOnHill
from environments.car_on_hill.picture import draw
from experiments import Result
from experiments.car_on_hill.fleet import HORIZON, TOLERANCE
from experiments.car_on_hill.optimum import Optimum
from experiments.harness.evaluation import Returns, Transitions, collect, expected_return
from experiments.harness.plotting.animation import gif
from experiments.harness.plotting.figures import draw_curve, new_figure
from experiments.harness.seeding import Seeds
from experiments.harness.study import Study


def swing(state: np.ndarray) -> int:
    """Push left while rolling slowly down to the left, to gain height on the far side. Otherwise push right."""
    position, speed = state
    return 0 if position > -0.5 and -1.25 < speed < 0 else 1


def rule_returns(seeds: Seeds, episodes: int) -> dict[str, np.ndarray]:
    """The rule's return from each of some random starts, at each horizon."""
    car = CarOnHill()
    car.env_init({"seed": seeds.environment})
    starts = [tuple(car.env_start()) for _ in range(episodes)]
    return expected_return(CarOnHill, swing, gamma=GAMMA, starts=starts, horizon=HORIZON, compiled=False)._asdict()


def tuples(made: Transitions) -> Iterable[str]:
    """Each transition as (x_t, u_t, r_t, x_t+1)."""
    for (p, s), action, reward, (next_p, next_s), _ in zip(*made, strict=True):
        yield f"(({p:+.6f}, {s:+.6f}), {FORCE * (2 * action - 1):+.0f}, {reward:.0f}, ({next_p:+.6f}, {next_s:+.6f}))"


def trajectory_gif(made: Transitions) -> bytes:
    """Any recorded episode as a GIF in real time, the terminal state included."""
    return gif((draw(*state) for state in (made.states[0], *made.next_states)), frames_per_second=10)


def domain(study: Study) -> dict[str, Any]:
    lines = list(tuples(collect(CarOnHill, swing, transitions=11, compiled=False)))
    print(*lines, sep="\n")
    study.write("trajectory.txt", "\n".join(lines) + "\n")
    return {"trajectory": lines}


def monte_carlo(study: Study, result: Result, optimum: Optimum) -> dict[str, Any]:
    returns, best = Returns(result.measures["curves"][0]), optimum.starts.mean()
    note = f"Mean of {len(returns.values)} random starts; band: pointwise 95% confidence interval"
    figure, axes = new_figure("Expected return of the rule-based policy", note)
    draw_curve(axes, np.arange(HORIZON + 1), returns.curves, "rule")
    axes.axhline(best, color="black", linestyle="--", linewidth=1, label=f"optimum, {best:.3f}")
    axes.set(xlabel="Horizon N (transitions)", ylabel="Discounted return over N transitions")
    figure.legend_below()
    study.figure("rule_return.png", figure, "The rule's return against the horizon")
    study.summary["rule"] = {"horizon": HORIZON, "optimum": best, **returns.estimate._asdict()}
    return {
        "optimum": optimum,
        "gamma": GAMMA,
        "tolerance": TOLERANCE,
        "horizon": HORIZON,
        "rule_returns": returns,
        "rule_wins": (returns.values > 0).sum(),
        "last_change": (returns.curves != returns.values[:, None]).sum(axis=1).max(),
    }


def video(study: Study) -> dict[str, Any]:
    made = collect(CarOnHill, swing, episodes=1, max_steps=HORIZON, env_info={"start": (0, 0)}, compiled=False)
    study.figure("rule.gif", trajectory_gif(made), "The rule's trajectory")
    return {"filmed_rewards": made.rewards}
