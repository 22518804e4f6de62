"""Dyna-Q and Dyna-Q+ on the three mazes.

These are Examples 9.1 to 9.3 of Sutton and Barto (8.1 to 8.3 in the 2nd edition), as the Stuttgart exercise sets them.
"""

from dataclasses import replace

from agents import DynaQ, DynaQPlus
from environments import Maze
from experiments import Experiment, Study
from experiments.dyna import causes, design, figures
from experiments.dyna.design import CHANGING_MAZES, DYNA_MAZE, PLANNING_STEPS, STARTS, Contest, Learning, Start
from experiments.harness.plotting.figures import Figure

DURATION = "15 s"


def study(study: Study) -> None:
    static = {start: dyna_maze(study, start) for start in STARTS[:2]}
    changing = {layout: {start: changing_maze(study, layout, start) for start in STARTS} for layout in CHANGING_MAZES}

    n, assigned = PLANNING_STEPS[-1], changing["shortcut"][STARTS[0]]
    plain = study.sized(STARTS[0].on(CHANGING_MAZES["shortcut"], n))
    plus = replace(plain, agent=DynaQPlus).varied(assigned.plus[n].settings)
    final = trained(study, {"Dyna-Q": plain, f"Dyna-Q+, κ = {plus.agent_info['kappa']:g}": plus})
    short = replace(DYNA_MAZE, episodes=3)
    early = trained(study, {f"{start.label}, N = {n}": start.on(short, n) for start in static for n in PLANNING_STEPS})

    kappas = {layout: contests[STARTS[1]].plus[causes.FEW].settings["kappa"] for layout, contests in changing.items()}
    collapses = {layout: causes.collapse(study, layout, kappa) for layout, kappa in kappas.items()}
    openings = causes.late_openings(study)
    study.summary["collapse"] = {
        layout: {label: search._asdict() for label, search in searches.items()}
        for layout, searches in collapses.items()
    }
    study.summary["runs_using_shortcut_by_opening"] = {
        label: {step: uses.sum() for step, uses in by_step.items()} for label, by_step in openings.items()
    }

    def show(name: str, figure: Figure, caption: str) -> None:
        study.figure(f"{name}.png", figure.compact_png(), caption)

    show("dyna_maze", figures.learning_curves(static), "Steps per episode")
    title = "Dyna-Q after three episodes of the Dyna maze"
    show("dyna_maze_policies", figures.policies(title, early, rows=2, size=(13, 7)), "Policies and values")
    show("kappa", figures.sensitivity(changing), "Total reward against κ")
    for layout, contests in changing.items():
        show(layout, figures.cumulative_rewards(layout, contests), "Cumulative reward")
    title = f"The shortcut maze after {plain.total_steps:,} steps, from one, with N = {n}"
    show("shortcut_policies", figures.policies(title, final, rows=1, size=(10.5, 4.4)), "Final policies and values")
    show("openings", figures.openings(openings), "Runs that use the shortcut, against the step at which it opens")
    study.report(design=design, causes=causes, static=static, changing=changing, collapses=collapses, openings=openings)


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


def trained(study: Study, experiments: dict[str, Experiment]) -> dict[str, tuple[DynaQ, Maze]]:
    """The agent and the maze as the first run of each experiment leaves them."""
    return {label: study.sized(plan).train(compiled=study.compiled) for label, plan in experiments.items()}
