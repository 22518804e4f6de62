"""Chapter 7: n-step bootstrapping."""

from experiments import Study
from experiments.harness.gallery import Exhibit
from experiments.harness.plotting.figures import new_figure
from experiments.textbook.walk_sweeps import NOTE, WALK, draw_curves, error_curve


def figure_7_2(study: Study) -> Exhibit:
    """Figure 7.2: n-step TD on the 19-state random walk."""
    curves = {f"n = {2**power}": error_curve(study, WALK, {"n": 2**power}) for power in range(10)}
    study.run("7.2-n-4", WALK.varied({"n": 4, "alpha": 0.4}))
    figure, axes = new_figure("Figure 7.2: n-step TD on the 19-state random walk", NOTE, size=(7.5, 5.4))
    draw_curves(axes, curves)
    figure.legend_below(columns=5)
    independent = {
        "n = 1": "0.345 at 0.8",
        "n = 2": "0.276 at 0.6",
        "n = 4": "0.263 at 0.4",
        "n = 8": "0.276 at 0.25",
        "n = 32": "0.361 at 0.08",
        "n = 512": "0.488 at 0.02",
    }
    return Exhibit(figure, [curves[label].anchor(label, found) for label, found in independent.items()])
