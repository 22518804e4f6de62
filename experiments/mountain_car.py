"""Expected Sarsa on Mountain Car: default, tuned and best settings.

It is Project 2 of the CMPUT 397 capstone. To study another agent, change the class in DEFAULT. Titles and the report
follow.
"""

import re
import sys
from dataclasses import replace

import agents
from environments import MountainCar
from experiments import Experiment, Result, Study, Table, compare, plot
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import value_text
from experiments.harness.analysis.verdicts import RULE
from experiments.harness.execution.preflight import without_foreign_settings
from experiments.harness.plotting.value_maps import cost_and_policy
from rlglue.marks import is_compiled

DURATION = "3 s"

# Parts 2 and 3: the assignment's settings.
DEFAULT = Experiment(
    MountainCar,
    agents.ExpectedSarsa,
    agent_info={
        "iht_size": 4096,
        "num_tilings": 8,
        "num_tiles": 8,
        "alpha": 0.1,
        "epsilon": 0.0,
        "initial_weights": (-0.001, 0.0),
        "gamma": 1.0,
    },
    runs=50,
    episodes=200,
)

# Part 4: other values for the same settings. These and BEST's won `make mountaincar-search`, on other seeds.
TUNED = replace(
    DEFAULT,
    agent_info={
        **DEFAULT.agent_info,
        "iht_size": 16384,
        "num_tilings": 256,
        "num_tiles": (6, 6),
        "alpha": 1.748,
        "initial_value": -23.27,  # lowers each initial weight by a 256th of this
    },
)

# Beyond the assignment's list.
BEST = replace(
    DEFAULT,
    agent_info={
        **DEFAULT.agent_info,
        "num_tilings": 64,
        "num_tiles": (7, 6),
        "alpha": 1.56,
        "initial_value": -27.66,
        "lambda_": 0.872,
        "trace": "replacing",
    },
)


def study(study: Study) -> None:
    """Run the three, draw their learning curves, and apply the assignment's test."""
    experiments, lacking = {}, {}
    for label, experiment in {"default": DEFAULT, "tuned": TUNED, "best": BEST}.items():
        experiments[label], lacking[label] = without_foreign_settings(study.sized(experiment))
        if lacking[label]:
            print(f"Left out of the {label} settings: {', '.join(lacking[label])}.", file=sys.stderr)
    if not (study.quick or (study.compiled and is_compiled(MountainCar))):
        print("As plain Python this takes about 15 minutes on two cores. With --quick, seconds.", file=sys.stderr)

    results = study.run_all(experiments)
    comparison = compare(results)
    learner, task = in_words(DEFAULT.label), in_words(DEFAULT.environment.__name__)
    titles = {label: f"{learner} on {task}, {label} settings" for label in ("default", "tuned")}
    curves = {key: plot({key: results[key]}, measure="steps", log=True, title=title) for key, title in titles.items()}
    titles["comparison"] = f"{learner} on {task}, with three settings"
    curves["comparison"] = plot(results, measure="steps", log=True, title=titles["comparison"])
    for name, figure in curves.items():
        figure.axes[0].set_ylim(curves["comparison"].axes[0].get_ylim())  # one range, so that the eye can compare
        study.figure(f"{name}.png", figure, titles[name])

    best = experiments["best"]
    if hasattr(best.agent, "action_values") and not results["best"].failures:
        agent, environment = best.train(compiled=study.compiled)
        title = f"What {learner} has learned on {task}, best settings"
        note = f"One run (the first), after {best.episodes} episodes; no interval"
        study.figure(
            "values.png", cost_and_policy(agent, environment.spec, ("reverse", "coast", "forward"), title, note), title
        )

    study.summary["contrasts"] = comparison.summary()
    tables = {"settings": settings_table(results), "steps": episode_table(results)}
    names = {"learner": learner, "task": task}
    study.report(default=experiments["default"], comparison=comparison, rule=RULE, lacking=lacking, **names, **tables)
    print(comparison)


def in_words(name: str) -> str:
    """A class's name with spaces between its words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def settings_table(results: dict[str, Result]) -> Table:
    columns = [result.settings for result in results.values()]
    keys = {key: None for column in columns for key in column}
    return Table(["", *results], [[key, *(value_text(column.get(key, "")) for column in columns)] for key in keys])


def episode_table(results: dict[str, Result]) -> Table:
    last = min(result.steps.shape[1] for result in results.values())
    episodes = sorted({1, max(last // 4, 1), max(last // 2, 1), last})
    rows = [[episode, *(estimate(result.steps[:, episode - 1]) for result in results.values())] for episode in episodes]
    return Table(["steps ± s.e. in episode", *results], rows)
