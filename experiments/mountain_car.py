"""Expected Sarsa on Mountain Car: Project 2 of the CMPUT 397 capstone.

To study another agent, change the class in DEFAULT. Titles and the report follow.
"""

import sys
from dataclasses import replace

import agents
from environments import MountainCar
from experiments import Experiment, Result, compare, plot
from experiments.harness.analysis.comparison import RULE, Comparison
from experiments.harness.analysis.tables import Table, markdown_text, value_text
from experiments.harness.execution.preflight import without_foreign_settings
from experiments.harness.plotting.value_maps import cost_and_policy
from experiments.harness.study import Study
from rlglue.marks import is_compiled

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
        sized = replace(experiment, runs=3, episodes=5) if study.quick else experiment
        experiments[label], lacking[label] = without_foreign_settings(sized)
    notes = [
        f"{experiments[label].agent.__name__} lacks these {label} settings, which were left out: {', '.join(keys)}."
        for label, keys in lacking.items()
        if keys
    ]
    if not (study.quick or (study.options.get("compiled", True) and is_compiled(MountainCar))):
        print("As plain Python this takes about 15 minutes on two cores. With --quick, seconds.", file=sys.stderr)
    sys.stderr.writelines(f"{note}\n" for note in notes)

    results = study.run_all(experiments)
    comparison = compare(results)
    task = DEFAULT.environment.__name__
    for label in ("default", "tuned"):
        title = f"{results[label].name} on {task}, {label} settings"
        study.write(f"{label}.png", results[label].plot(measure="steps", log=True, title=title))
    curves = {f"{result.name}, {label}": result for label, result in results.items()}
    study.write("comparison.png", plot(curves, measure="steps", log=True, title=f"Three settings on {task}"))
    figures = ["default", "tuned", "comparison"]

    if hasattr(experiments["best"].agent, "action_values") and not results["best"].failures:
        agent, environment = experiments["best"].train(compiled=study.options.get("compiled", True))
        title = f"What {results['best'].name} has learned on {task}, best settings"
        note = f"One run (the first), after {experiments['best'].episodes} episodes; no interval"
        study.write(
            "values.png", cost_and_policy(agent, environment.spec, ("reverse", "coast", "forward"), title, note)
        )
        figures.append("values")

    study.summary["contrasts"] = comparison.summary()
    study.report(
        markdown_text(f"{results['default'].name} on {task}"),
        f"A run's score is the sum of all its rewards in {experiments['default'].episodes} episodes. "
        f"{verdict(comparison, 'tuned')} {verdict(comparison, 'best')}",
        comparison.markdown(),
        "## Settings",
        settings_table(results, notes).markdown(),
        "With tiles, `alpha` is divided by `num_tilings`, and `initial_value / num_tilings` is added to every initial "
        "weight. A setting left blank has the agent's default. The tuned and "
        "best settings come from `rlglue study mountaincar-search`, which never sees the seeds used here.",
        "## Learning curves",
        episode_table(results).markdown(),
        *(f"![{name}]({name}.png)" for name in figures),
    )
    print(comparison)


def verdict(comparison: Comparison, label: str) -> str:
    """The assignment's test of one setting against the default, in a sentence."""
    contrast = next(it for it in comparison.contrasts if (it.first, it.second) == ("default", label))
    if not contrast.passes_rule:
        return f"By the assignment's rule, the {label} settings do not differ significantly from the default."
    return (
        f"The {label} settings are significantly {'better' if contrast.difference.mean < 0 else 'worse'} than the "
        f"default: the gap is {contrast.standard_errors:.0f} times the larger standard error, and the rule asks {RULE}."
    )


def settings_table(results: dict[str, Result], notes: list[str]) -> Table:
    columns = [{"agent": it.name, **it.description["agent"]["settings"]} for it in results.values()]
    keys = {key: None for column in columns for key in column}
    return Table(["", *results], [[key, *(value_text(it.get(key, "")) for it in columns)] for key in keys], notes)


def episode_table(results: dict[str, Result]) -> Table:
    last = min(result.steps.shape[1] for result in results.values())
    rows = [
        [episode, *(it.estimate(lambda result, at=episode - 1: result.steps[:, at]) for it in results.values())]  # type: ignore[misc]
        for episode in sorted({1, max(last // 4, 1), max(last // 2, 1), last})
    ]
    return Table(["steps ± s.e. in episode", *results], rows)
