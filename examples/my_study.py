"""Does planning help in the maze?

Run it with `rlglue study examples/my_study.py`. Its report's text is in my_study.md.
"""

from dataclasses import replace

from agents import DynaQ
from environments import Maze
from experiments import Experiment, compare, plot

MAZE = Experiment(Maze, DynaQ, runs=30, total_steps=3000)
STEP_SIZES = {"alpha": [0.1, 0.3, 0.6, 1.0]}


def study(study):
    sweeps = {
        label: study.sweep(replace(MAZE, agent_info={"planning_steps": steps}), STEP_SIZES)
        for label, steps in (("Planning", 10), ("No planning", 0))
    }
    for label, found in sweeps.items():
        study.keep(label.lower().replace(" ", "-"), found.result)

    study.figure("curves.png", plot(sweeps, title="Dyna-Q in the maze"), "Cumulative reward, with and without planning")
    study.report(sweeps=sweeps, comparison=compare(sweeps))
