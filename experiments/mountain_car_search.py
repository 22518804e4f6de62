"""The search behind the Mountain Car study's tuned and best settings, and a planner that beats both."""

from dataclasses import replace
from itertools import product
from typing import Any

from agents.fitted_r_max import FittedRMax
from experiments import Study, Sweep, Uniform, compare, plot
from experiments.harness.analysis.tables import settings_text
from experiments.harness.plotting.figures import COLOURS, Figure, new_figure
from experiments.mountain_car import BEST, DEFAULT, TUNED

NAME = "mountaincar-search"
DURATION = "1 min"

SAMPLES, FEW_RUNS, MANY_RUNS = 100, 10, 100
# A seed of its own, so that neither the choice nor its check sees the study's runs. A setting that needs more steps
# than the budget is far behind, and is given up early.
SEARCH = replace(DEFAULT, agent_info={**DEFAULT.agent_info, "iht_size": 2**15}, seed=1, step_budget=50_000)
SHAPES = list(product(range(4, 10), range(5, 11)))
# For each search, the settings under which tile shapes are ranked, and the space then sampled for the best shapes.
SEARCHES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "tuned": (
        {"num_tilings": 64, "alpha": 1.5, "initial_value": -30},
        {"num_tilings": [32, 64, 128, 256], "alpha": Uniform(1.3, 1.98), "initial_value": Uniform(-60, -10)},
    ),
    "best": (
        {"num_tilings": 32, "alpha": 1.3, "initial_value": -30, "lambda_": 0.8},
        {
            "num_tilings": [16, 32, 64],
            "alpha": Uniform(0.8, 1.95),
            "initial_value": Uniform(-70, -10),
            "lambda_": Uniform(0.6, 0.95),
            "trace": ["replacing", "true_online"],
        },
    ),
}
PLANNER = replace(SEARCH, agent=FittedRMax, agent_info={})
PLANNER_SPACE, PLANNER_RUNS = {"unknown_value": [-60.0, -40.0, -20.0, 0.0], "radius": [0.1, 0.2]}, 5
LABELS = {"tuned": "Expected Sarsa, tuned", "best": "Expected Sarsa with traces", "planner": "Planner"}
WORDS = {"alpha": "Step size × number of tilings", "initial_value": "Initial value", "lambda_": "Trace decay λ"}


def leaders(found: Sweep, count: int) -> list[dict[str, Any]]:
    return [row.settings for row in found.ranked()[:count]]


def study(study: Study) -> None:
    """Rank the tile shapes, sample the rest with few runs, then choose among the leaders with many."""
    searches = {}
    for (label, (middle, space)), shipped in zip(SEARCHES.items(), (TUNED, BEST), strict=True):
        by_shape = study.sweep(SEARCH, [{**middle, "num_tiles": shape} for shape in SHAPES], selection_runs=FEW_RUNS)
        best_shapes = [setting["num_tiles"] for setting in leaders(by_shape, 2)]
        wide = study.sweep(SEARCH, {"num_tiles": best_shapes, **space}, samples=SAMPLES, selection_runs=FEW_RUNS)
        final = searches[label] = study.sweep(SEARCH, leaders(wide, 10), selection_runs=MANY_RUNS)
        title = f"{LABELS[label]}: the random settings of the second round"
        study.figure(f"{label}.png", scatter(wide, title).compact_png(), title)
        study.keep(label, final.result)
        study.summary[label] = final.settings
        if any(shipped.agent_info.get(key) != value for key, value in final.settings.items()):
            print(f"The study's {label} settings are not the winner, {settings_text(final.settings)}.")

    planner = PLANNER.varied(study.pick({}, {"num_nodes": 41}))
    searches["planner"] = study.sweep(planner, PLANNER_SPACE, selection_runs=PLANNER_RUNS)
    study.keep("planner", searches["planner"].result)
    study.summary["planner"] = searches["planner"].settings
    winners = {LABELS[label]: search.result for label, search in searches.items()}
    title = "The three winners on fresh seeds"
    study.figure("winners.png", plot(winners, measure="steps", log=True, log_x=True, title=title).compact_png(), title)
    contrast = compare(winners).contrast(LABELS["planner"], LABELS["best"])
    study.report(searches=searches, by_shape=by_shape, wide=wide, labels=LABELS, contrast=contrast)


def scatter(found: Sweep, title: str) -> Figure:
    """Each setting's score against each value that was drawn from a range, coloured by its number of tilings."""
    rows = [row for row in found.rows if not row.failures]
    keys = [key for key in WORDS if key in found.first.settings]
    note = f"A dot is the mean of {found.first.result.runs} runs, on the selection seeds; no interval"
    if failed := len(found.rows) - len(rows):
        note += f". Not shown: {failed} settings in which a run failed"
    figure, panels = new_figure(title, note, 1, len(keys), (10.5, 4.6), sharey=True)
    for axes, key in zip(panels, keys, strict=True):
        for colour, count in zip(COLOURS, sorted({row.settings["num_tilings"] for row in rows}), strict=False):
            points = [(row.settings[key], row.merit) for row in rows if row.settings["num_tilings"] == count]
            axes.scatter(*zip(*points, strict=True), s=16, color=colour, label=f"{count} tilings")
        axes.set_xlabel(WORDS[key])
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("Total reward")
    panels[0].yaxis.set_major_formatter("{x:,.0f}")
    figure.legend_below(4)
    return figure
