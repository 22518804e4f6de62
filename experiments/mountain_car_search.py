"""The search behind the Mountain Car study's tuned and best settings."""

from dataclasses import replace
from itertools import product
from typing import Any

from experiments import Study, Sweep, Uniform
from experiments.harness.analysis.tables import settings_text
from experiments.mountain_car import BEST, DEFAULT, TUNED

NAME = "mountaincar-search"
DURATION = "20 s"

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
        title = f"Second round of the search for the {label} settings"
        study.figure(f"{label}.png", wide.plot(title=title), title)
        study.keep(label, final.result)
        study.summary[label] = final.settings
        if any(shipped.agent_info.get(key) != value for key, value in final.settings.items()):
            print(f"The study's {label} settings are not the winner, {settings_text(final.settings)}.")
    study.report(searches=searches, by_shape=by_shape, wide=wide)
