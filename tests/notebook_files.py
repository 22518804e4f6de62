"""Notebooks in the course's form, made from the classes of check_fixtures/course.py."""

import ast
import json
import textwrap
from pathlib import Path

SOURCE = (Path(__file__).parent / "check_fixtures" / "course.py").read_text()
NODES = {node.name: node for node in ast.parse(SOURCE).body if hasattr(node, "name")}
IMPORTS = """%matplotlib inline
import numpy as np, jdc, no_such_package
import matplotlib.pyplot as plt
from copy import deepcopy
from tqdm import tqdm
from ipywidgets import interact
from rl_glue import RLGlue
from Agent import BaseAgent
from environment import BaseEnvironment
from utils import argmax, tests
import main_agent, plot_script, gym
import tiles3 as tc
!mkdir results"""
EXPERIMENT = """open("ran", "w")
true_values = np.load("data/true_V.npy")
agent_info = {{"num_actions": 4, "seed": 0}}
for run in tqdm(range(10**9)):
    agent_info["seed"] = run
    glue = RLGlue(None, {name})
    glue.rl_init(agent_info, {{}})
agent = {name}()
assert agent.agent_start(0) == 3
plt.plot(true_values); plt.show()"""
# For each assignment its definitions, of which the last is the class to run.
CONTENTS = {
    "bandits": "GreedyAgent EpsilonGreedyAgentConstantStepsize",
    "td-prediction": "CliffWalkEnvironment TDAgent",
    "q-learning": "QLearningAgent ExpectedSarsaAgent",
    "dyna": "DynaQAgent DynaQPlusAgent",
    "state-aggregation": "RandomWalkEnvironment agent_policy get_state_feature AggregatingTDAgent",
    "neural-td": "one_hot get_value get_gradient Adam NetworkTDAgent",
    "mountain-car": "MountainCarTileCoder SarsaAgent",
    "actor-critic": "PendulumTileCoder compute_softmax_prob ActorCriticSoftmaxAgent",
    "lander-agent": "ActionValueNetwork Adam ReplayBuffer softmax get_td_error optimize_network Agent",
}


def write(file, *sources, output=""):
    """Each source becomes a code cell, after a first cell of text."""
    outputs = [{"output_type": "stream", "name": "stdout", "text": output}]
    cells = [{"cell_type": "code", "source": text.splitlines(True), "outputs": outputs} for text in sources]
    cells.insert(0, {"cell_type": "markdown", "source": "# Assignment"})
    Path(file).write_text(json.dumps({"nbformat": 4, "cells": cells}, indent=1))
    return str(file)


def _text(node):
    return textwrap.dedent("\n".join(SOURCE.split("\n")[node.lineno - 1 : node.end_lineno]))


def cells_of(assignment):
    """In the second course a class starts as stubs, and gets each method from a cell of its own."""
    cells = [IMPORTS]
    for name in CONTENTS[assignment].split():
        node = NODES[name]
        if assignment in ("td-prediction", "state-aggregation") and isinstance(node, ast.ClassDef):
            stubs = [f"    def {method.name}(self, *_):\n        raise NotImplementedError" for method in node.body]
            cells.append("\n".join([_text(node).partition("\n")[0], *stubs]))
            cells += [f"%%add_to {name}\n\n# [GRADED]\n{_text(method)}" for method in node.body]
        else:
            text = _text(node).replace("_MainAgent", "main_agent.Agent")
            cells.append(text.replace('agent_init_info["seed"]', 'agent_info["seed"]'))  # as the course has it
    return [*cells, EXPERIMENT.format(name=name)]
