"""Chapter 10: on-policy control with approximation."""

from dataclasses import replace

from agents import Sarsa
from environments import MountainCar
from experiments import Experiment, Study, plot
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit

# Eight tilings of 8 × 8, zero initial values and no exploration, as in Example 10.1. Without exploration a rare run
# rocks at the bottom of the valley for ever, all its values falling together, so episodes are cut off.
GREEDY = {"epsilon": 0.0, "gamma": 1.0, "initial_weights": 0.0}
CAR = Experiment(MountainCar, Sarsa, agent_info=GREEDY, runs=100, episodes=500, max_steps=5000)


def figure_10_2(study: Study) -> Exhibit:
    """Figure 10.2: Sarsa on Mountain Car."""
    printed = {0.1: 135, 0.2: 124, 0.5: 116}
    plans = {f"10.2-alpha-{alpha}": replace(CAR, agent_info=GREEDY | {"alpha": alpha}) for alpha in printed}
    results = dict(zip(printed, study.run_all(plans, arrays=[]).values(), strict=True))
    curves = {f"α = {alpha}/8": result for alpha, result in results.items()}
    figure = plot(curves, measure="steps", log=True, title="Figure 10.2: Sarsa on Mountain Car")
    anchors = [
        Anchor(f"steps in the last episode, α = {alpha}/8", estimate(results[alpha].steps[:, -1]), printed[alpha])
        for alpha in printed
    ]
    return Exhibit(figure, anchors, {"cut_off": sum(result.cut_off.sum() for result in results.values())})
