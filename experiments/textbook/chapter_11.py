"""Chapter 11: off-policy methods with approximation."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from agents import TD, TDC, EmphaticTD
from environments import Baird
from environments.baird import COUNTEREXAMPLE
from experiments import Experiment, Measure, Study
from experiments.harness.analysis.ranks import quartiles
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import COLOURS, draw_curve, new_figure
from experiments.textbook.baird_sweeps import emphatic_sweeps, root_pbe, root_ve, td_sweeps, tdc_sweeps

NOTE = "Sampled: mean of 100 runs, with a pointwise 95% confidence interval. Sweeps are exact"


def weights(agent: Any, environment: Any) -> np.ndarray:
    return agent.weights


WATCHED = {"weights": Measure(weights, every=1, from_start=True)}
BAIRD = Experiment(Baird, TD, agent_info=COUNTEREXAMPLE, runs=100, total_steps=1000, measures=WATCHED)


def sampled(study: Study, plan: Experiment) -> np.ndarray:
    """The weights of each run, at the start and after each step."""
    [result] = study.results([plan])
    return np.concatenate([result.initial["weights"][:, None], result.measures["weights"]], axis=1)


def draw_weights(axes: Any, w: np.ndarray, errors: Mapping[str, Any], title: str) -> None:
    """Draw the weights of several runs, or of one series of sweeps, and the errors that they make."""
    is_sampled = w.ndim == 3
    curves = {"w₁ to w₆ (their mean)": w[..., :6].mean(axis=-1), "w₇": w[..., 6], "w₈": w[..., 7]}
    for position, (label, curve) in enumerate((curves | {name: error(w) for name, error in errors.items()}).items()):
        if is_sampled:
            draw_curve(axes, np.arange(curve.shape[1]), curve, label, position)
        else:
            axes.plot(curve, color=COLOURS[position], lw=1.4, label=label)
    axes.set(title=title, xlabel="Step" if is_sampled else "Sweep", ylabel="Weight or error" if errors else "Weight")
    axes.grid(visible=True, alpha=0.25)


def figure_11_2(study: Study) -> Exhibit:
    """Figure 11.2: off-policy TD diverges."""
    runs, swept = sampled(study, BAIRD.varied({"alpha": 0.01})), td_sweeps(alpha=0.01)
    figure, axes = new_figure("Figure 11.2: divergence on Baird's counterexample", NOTE, 1, 2, (9.5, 4.8), sharey=True)
    draw_weights(axes[0], runs, {}, "Semi-gradient off-policy TD, α = 0.01")
    draw_weights(axes[1], swept, {}, "Its expected updates")
    figure.legend_below()
    anchors = [Anchor("sampled w₈ at the end", estimate(runs[:, -1, 7]), 320)] + [
        Anchor(f"swept {name} at the end", float(swept[-1, index]), None, value)
        for name, index, value in (("w₁", 0, 114.434), ("w₇", 6, 6.850), ("w₈", 7, 335.001))
    ]
    return Exhibit(figure, anchors)


def figure_11_5(study: Study) -> Exhibit:
    """Figure 11.5: TDC on Baird's counterexample."""
    plan = replace(BAIRD, agent=TDC).varied({"alpha": 0.005, "beta": 0.05})
    runs, swept = sampled(study, plan), tdc_sweeps(alpha=0.005, beta=0.05)
    study.run("11.5-tdc", replace(plan, measures={"weights": Measure(weights, "run")}), arrays=["weights"])
    figure, axes = new_figure("Figure 11.5: TDC on Baird's counterexample", NOTE, 1, 2, (9.5, 4.8), sharey=True)
    errors = {"√VE": root_ve, "√PBE": root_pbe}
    draw_weights(axes[0], runs, errors, "TDC, α = 0.005, β = 0.05")
    draw_weights(axes[1], swept, errors, "Its expected updates")
    figure.legend_below(5)
    anchors = [
        Anchor("swept w₈ at the end", float(swept[-1, 7]), -2.34, -2.338),
        Anchor("swept √VE at the end", float(root_ve(swept[-1])), None, 1.935),
        Anchor("swept √PBE at the end", float(root_pbe(swept[-1])), None, 0.0074),
        Anchor("sampled √VE at the end", estimate(root_ve(runs[:, -1]))),
    ]
    return Exhibit(figure, anchors)


def figure_11_6(study: Study) -> Exhibit:
    """Figure 11.6: emphatic TD on Baird's counterexample."""
    swept, printed = emphatic_sweeps(alpha=0.03), emphatic_sweeps(alpha=0.03, fixed_emphasis=100)
    errors = root_ve(sampled(study, replace(BAIRD, agent=EmphaticTD).varied({"alpha": 0.03})))
    note = f"α = 0.03. Sweeps are exact. Sampled: median of {len(errors)} runs, with the middle 90% of them"
    figure, axes = new_figure("Figure 11.6: emphatic TD on Baird's counterexample", note, 1, 3, (12, 4.8))
    draw_weights(axes[0], swept, {"√VE": root_ve}, "Expected updates")
    draw_weights(axes[1], printed, {"√VE": root_ve}, "As printed: emphasis fixed at 100")
    axes[0].sharey(axes[1])
    low, median, high = np.quantile(errors, (0.05, 0.5, 0.95), axis=0)
    axes[2].plot(median, color=COLOURS[3], lw=1.4)
    axes[2].fill_between(np.arange(len(median)), low, high, color=COLOURS[3], alpha=0.2, linewidth=0)
    axes[2].set(title="Sampled", xlabel="Step", ylabel="√VE (log scale)", yscale="log")
    figure.legend_below(4)
    anchors = [
        Anchor("w₈ at the end", float(swept[-1, 7]), None, -44 / 13),
        Anchor("least w₈", f"{swept[:, 7].min():.2f} in sweep {swept[:, 7].argmin()}", None, "-3.68 in sweep 102"),
        Anchor(
            "least w₈, emphasis fixed",
            f"{printed[:, 7].min():.2f} in sweep {printed[:, 7].argmin()}",
            None,
            "-5.86 in sweep 185",
        ),
        Anchor("greatest √VE, emphasis fixed", float(root_ve(printed).max()), None, 10.52),
        Anchor("sampled √VE at the end", str(quartiles(errors[:, -1]))),
    ]
    return Exhibit(figure, anchors)
