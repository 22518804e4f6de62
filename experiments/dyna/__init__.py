"""Examples 9.1 to 9.3 of Sutton and Barto (8.1 to 8.3 in the 2nd edition), as the Stuttgart exercise sets them."""

from dataclasses import replace

from agents import DynaQ, DynaQPlus
from environments import Maze
from experiments.dyna import figures, report
from experiments.dyna.design import BASE, EPISODES, KAPPAS, LENGTHS, PLANNING_STEPS, STARTS, Contest, Start
from experiments.harness.experiment import Experiment
from experiments.harness.result import Result
from experiments.harness.study import Study


def study(study: Study) -> None:
    """Run the three examples, and write their figures and report."""
    static = {start: dyna_maze(study, start) for start in STARTS[:2]}
    changing = {layout: {start: changing_maze(study, layout, start) for start in STARTS} for layout in LENGTHS}

    study.write("dyna_maze.png", figures.learning_curves(static))
    study.write("dyna_maze_policies.png", figures.early_policies())
    for layout, contests in changing.items():
        study.write(f"{layout}.png", figures.cumulative_rewards(layout, contests))
    study.write("kappa.png", figures.sensitivity(changing))
    study.write("shortcut_policies.png", figures.final_policies(changing["shortcut"][STARTS[0]]))
    report.write(study, static, changing)


def dyna_maze(study: Study, start: Start) -> dict[int, Result]:
    """Example 9.1: Dyna-Q for each number of planning steps."""
    base = Experiment(Maze, DynaQ, runs=3 if study.quick else 500, episodes=EPISODES)
    return {
        n: study.run(f"dyna-{start.key}-n{n}", replace(base, agent_info={**BASE, **start.info, "planning_steps": n}))
        for n in PLANNING_STEPS
    }


def changing_maze(study: Study, layout: str, start: Start) -> Contest:
    """Examples 9.2 and 9.3: Dyna-Q against Dyna-Q+, whose κ is chosen on other seeds. With N = 0 the two are one."""
    runs, selection_runs = (3, 2) if study.quick else (80, 30)
    base = Experiment(Maze, DynaQ, env_info={"layout": layout}, runs=runs, total_steps=LENGTHS[layout])
    contest = Contest({}, {})
    for n in PLANNING_STEPS:
        name = f"{layout}-{start.key}-n{n}"
        plain = replace(base, agent_info={**BASE, **start.info, "planning_steps": n})
        contest.plain[n] = study.run(name, plain)
        if n:
            space = {"kappa": KAPPAS[1:3] if study.quick else KAPPAS}
            contest.plus[n] = study.sweep(replace(plain, agent=DynaQPlus), space, selection_runs=selection_runs)
            study.keep(f"{name}-plus", contest.plus[n].result)
    return contest
