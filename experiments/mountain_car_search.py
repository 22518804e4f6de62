"""The search behind the TUNED and BEST settings of the Mountain Car study."""

from dataclasses import replace
from itertools import product

import numpy as np

from experiments import Uniform
from experiments.harness.study import Study
from experiments.harness.tables import settings_text
from experiments.mountain_car import BEST, DEFAULT, TUNED

# A seed of its own, so that neither the choice nor its check sees the study's runs. A setting that needs more steps
# than the budget is far behind, and is given up early.
SEARCH = replace(DEFAULT, agent_info={**DEFAULT.agent_info, "iht_size": 2**15}, seed=1, step_budget=50_000)
SHAPES = list(product(range(4, 10), range(5, 11)))
SPACES = {
    "tuned": {
        "num_tilings": [32, 64, 128, 256],
        "num_tiles": SHAPES,
        "alpha": Uniform(1.0, 1.95),
        "initial_value": Uniform(-70, 0),
    },
    "best": {
        "num_tilings": [16, 32, 64],
        "num_tiles": SHAPES,
        "alpha": Uniform(0.6, 1.8),
        "initial_value": Uniform(-90, 0),
        "lambda_": Uniform(0.6, 0.95),
        "trace": ["replacing", "true_online"],
    },
}


def study(study: Study) -> None:
    """Sample widely with few runs, then choose among the leaders with many."""
    samples, first_runs, leaders, final_runs = (4, 2, 2, 3) if study.quick else (250, 6, 15, 100)
    search = replace(SEARCH, episodes=5, runs=3) if study.quick else SEARCH
    sections = []
    for (label, space), shipped in zip(SPACES.items(), (TUNED, BEST), strict=True):
        wide = study.sweep(search, space, samples=samples, selection_runs=first_runs)
        ranked = sorted(wide.rows, key=lambda row: -np.nan_to_num(row.scores.mean(), nan=-np.inf))
        final = study.sweep(search, [row.settings for row in ranked[:leaders]], selection_runs=final_runs)
        study.write(f"{label}.png", wide.plot(title=f"First round of the search for the {label} settings"))
        study.keep(label, final.result)
        study.summary[label] = final.settings
        is_shipped = all(shipped.agent_info.get(key) == value for key, value in final.settings.items())
        sections += [
            f"## The {label} settings",
            f"![First round]({label}.png)",
            final.table().markdown(),
            f"The study {'uses' if is_shipped else 'does not use'} this winner.",
        ]
        print(f"{label}: {settings_text(final.settings)}")
    study.report(
        "The search for Mountain Car settings",
        f"Each search draws {samples} random settings and makes {first_runs} runs of each. The {leaders} leaders then "
        f"get {final_runs} runs each. All of it uses other seeds than the Mountain Car study. The tuned settings vary "
        "only what the assignment lists: `initial_value` adds its share, one part a tiling, to every initial weight.",
        *sections,
    )
