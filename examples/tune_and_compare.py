"""Tune two agents with the same budget, then compare the winners on seeds that neither was tuned on."""

from dataclasses import replace

from agents import ExpectedSarsa, QLearning
from environments import MountainCar
from experiments import Experiment, LogUniform, compare, sweep_each

task = Experiment(MountainCar, ExpectedSarsa, agent_info={"epsilon": 0.1}, runs=30, episodes=100)
space = {"alpha": LogUniform(0.05, 1.5), "num_tilings": [4, 8, 16]}

sweeps = sweep_each(
    {"Expected Sarsa": (task, space), "Q-learning": (replace(task, agent=QLearning), space)},
    samples=12,
    selection_runs=10,
)
for found in sweeps.values():
    print(found.table(most=3), end="\n\n")

comparison = compare(sweeps)
print(comparison)
comparison.plot("out/comparison.png", measure="steps", log=True)
sweeps["Q-learning"].plot("out/sensitivity.png")
