"""Course 2: policy evaluation with TD on the cliff."""

import numpy as np

from agents import TD
from environments import CliffWalking
from experiments import RMSVE, Experiment, Study
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import draw_curve, new_figure
from experiments.harness.plotting.grids import draw_grid
from experiments.textbook.walk_values import VALUES

UP, RIGHT, DOWN, START = 0, 1, 2, 36
# The action in each cell of a path. The cells count row by row, twelve to a row.
EDGE = {START: UP} | dict.fromkeys(range(24, 35), RIGHT) | {35: DOWN}
SAFE = dict.fromkeys((START, 24, 12), UP) | dict.fromkeys(range(11), RIGHT) | dict.fromkeys((11, 23, 35), DOWN)
POLICIES = {"Optimal": (EDGE, 1.0), "Safe": (SAFE, 1.0), "Stochastic": (EDGE, 0.9)}


def following(path: dict[int, int], chance: float) -> Experiment:
    """TD(0) for the policy that takes the path's actions with this chance, and off the path is uniform."""
    policy = np.full((48, 4), 0.25)
    for cell, action in path.items():
        policy[cell] = np.where(np.arange(4) == action, chance, (1 - chance) / 3)
    measures = {"error": RMSVE("uniform", states=sorted(path)), "values": VALUES}
    runs = 1 if chance == 1 else 30  # with nothing left to chance, all runs are the same
    settings = {"policy": policy, "alpha": 0.01}
    return Experiment(CliffWalking, TD, agent_info=settings, runs=runs, episodes=5000, measures=measures)


def figure_cliff_td(study: Study) -> Exhibit:
    """TD(0) on the cliff, for three fixed policies."""
    plans = {f"cliff-td-{name.lower()}": following(*policy) for name, policy in POLICIES.items()}
    results = dict(zip(POLICIES, study.run_all(plans, arrays=["values"]).values(), strict=True))
    note = "One run of each fixed path; mean of 30 stochastic runs, with a pointwise 95% confidence interval"
    figure, panels = new_figure("TD(0) on the cliff, with α = 0.01", note, 3, 2, size=(11, 7.5), width_ratios=(2, 1))
    for (grid, curve), (name, result) in zip(panels, results.items(), strict=True):
        values, errors = result.measures["values"].mean(axis=0), result.measures["error"]
        arrows = np.array([POLICIES[name][0].get(cell, -1) for cell in range(48)])
        draw_grid(grid, CliffWalking().grid(), np.where(values < 0, values, np.nan), arrows, font_size=8)
        grid.set_title(f"{name} policy: the last values of the cells that it visited", fontsize=10)
        draw_curve(curve, np.arange(1, errors.shape[1] + 1), errors, name)
        curve.set(xlabel="Episode", ylabel="RMS error on the path", ylim=(0, None))
    last = {name: result.measures["values"] for name, result in results.items()}
    cliff = CliffWalking()
    cliff.env_init()
    truth = cliff.model().state_values(plans["cliff-td-stochastic"].agent_info["policy"])
    anchors = [
        Anchor("value of the start, optimal", last["Optimal"][0, START], -13),
        Anchor("value of the start, safe", last["Safe"][0, START], -17),
        Anchor("value of the start, stochastic", estimate(last["Stochastic"][:, START])),
        Anchor("its true value", truth[START], independent=-73.293),
        Anchor("value above the goal, stochastic", estimate(last["Stochastic"][:, 35]), independent="-1.958 in truth"),
    ]
    return Exhibit(figure, anchors)
