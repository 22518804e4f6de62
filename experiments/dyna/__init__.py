"""Dyna-Q and Dyna-Q+ on the three mazes.

These are Examples 9.1 to 9.3 of Sutton and Barto (8.1 to 8.3 in the 2nd edition), as the Stuttgart exercise sets them.
"""

from dataclasses import replace

import numpy as np

from agents import DynaQPlus
from experiments import Experiment, Study, Trial
from experiments.dyna import design, figures
from experiments.dyna.design import CHANGING_MAZES, DYNA_MAZE, PLANNING_STEPS, STARTS, Contest, Learning, Start
from experiments.harness.seeding import Seeds

DURATION = "10 s"


def study(study: Study) -> None:
    static = {start: dyna_maze(study, start) for start in STARTS[:2]}
    changing = {layout: {start: changing_maze(study, layout, start) for start in STARTS} for layout in CHANGING_MAZES}

    n, assigned = PLANNING_STEPS[-1], changing["shortcut"][STARTS[0]]
    plain = study.sized(STARTS[0].on(CHANGING_MAZES["shortcut"], n))
    plus = replace(plain, agent=DynaQPlus).varied(assigned.plus[n].settings)
    final = policies(study, {"Dyna-Q": plain, f"Dyna-Q+, κ = {plus.agent_info['kappa']:g}": plus})
    short = replace(DYNA_MAZE, episodes=3)
    early = policies(study, {f"{start.label}, N = {n}": start.on(short, n) for start in static for n in PLANNING_STEPS})

    study.figure("dyna_maze.png", figures.learning_curves(static), "Steps per episode")
    title = "Dyna-Q after three episodes of the Dyna maze"
    study.figure(
        "dyna_maze_policies.png", figures.policies(title, early, rows=2, size=(13, 6.8)), "Policies and values"
    )
    study.figure("kappa.png", figures.sensitivity(changing), "Total reward against κ")
    for layout, contests in changing.items():
        study.figure(f"{layout}.png", figures.cumulative_rewards(layout, contests), "Cumulative reward")
    title = f"The shortcut maze after {plain.total_steps:,} steps, with N = {n}"
    figure = figures.policies(title, final, rows=1, size=(10.5, 4.4))
    study.figure("shortcut_policies.png", figure, "Final policies and values")
    study.report(design=design, static=static, changing=changing)


def dyna_maze(study: Study, start: Start) -> dict[int, Learning]:
    """Example 9.1: Dyna-Q for each number of planning steps."""
    curves = {}
    for n in PLANNING_STEPS:
        curves[n] = Learning(study.run(f"dyna-{start.key}-n{n}", start.on(DYNA_MAZE, n)).steps)
        study.summary.setdefault("total_steps", {})[f"{start.key}-n{n}"] = curves[n].total._asdict()
    return curves


def changing_maze(study: Study, layout: str, start: Start) -> Contest:
    """Examples 9.2 and 9.3: Dyna-Q against Dyna-Q+, whose κ is chosen on other seeds. With N = 0 the two are one."""
    contest = Contest({}, {})
    for n in PLANNING_STEPS:
        name, plain = f"{start.key}-n{n}", start.on(CHANGING_MAZES[layout], n)
        contest.plain[n] = study.run(f"{layout}-{name}", plain)
        if n > 0:
            contest.plus[n] = study.sweep(replace(plain, agent=DynaQPlus), design.KAPPAS, selection_runs=30)
            study.keep(f"{layout}-{name}-plus", contest.plus[n].result)
            summary = contest.plus[n].settings | contest.comparison(n).summary()[0]
            if layout == "shortcut":
                summary["runs_using_shortcut"] = contest.shortcut_users(n)
            study.summary.setdefault(layout, {})[name] = summary
    return contest


def policy(seeds: Seeds, experiment: Experiment, compiled: bool) -> dict[str, np.ndarray]:
    """A picture of the values and the greedy policy that a run ends with."""
    agent, maze = experiment.train(seeds=seeds, compiled=compiled)
    return {"picture": maze.render(agent)}


def policies(study: Study, experiments: dict[str, Experiment]) -> dict[str, np.ndarray]:
    """That picture for the first run of each experiment."""
    results = study.results([Trial(policy, {"experiment": experiment}, runs=1) for experiment in experiments.values()])
    return {label: result.measures["picture"][0] for label, result in zip(experiments, results, strict=True)}
