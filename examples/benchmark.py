"""Three agents on three environments, tuned with the same budget and reported on seeds that did not tune them."""

from dataclasses import replace

from agents import ExpectedSarsa, QLearning, Sarsa
from environments import CliffWalking, Maze, WindyGridworld
from experiments import Experiment, benchmark

# Each environment comes as an experiment, whose agent the benchmark replaces.
cliff = Experiment(CliffWalking, Sarsa, runs=30, episodes=200)
environments = {
    "cliff": cliff,
    "windy": replace(cliff, environment=WindyGridworld, env_info={"stochastic_wind": True}),
    "maze": replace(cliff, environment=Maze, score="steps"),  # fewer steps to the goal are better
}

# The grids may differ, but not in size: that is the budget.
grid = {"alpha": [0.125, 0.25, 0.5, 1.0], "epsilon": [0.01, 0.05, 0.2]}
agents = {Sarsa: grid, ExpectedSarsa: grid, QLearning: grid}

# Every setting gets 10 runs on each environment. Only the winners' 30 fresh runs are reported.
found = benchmark(environments, agents, tune="each", selection_runs=10)

print(found.table())  # print(found) adds each environment's table, and the probabilities of improvement
found.plot("out/benchmark.png")
