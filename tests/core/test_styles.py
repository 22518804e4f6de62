"""Classes in the style of the course's notebooks, with nothing but the mark added, give Python's episodes."""

import random
import sys

import numpy as np
import pytest
from effort import cases, size
from styles import PAIRS

from experiments import Experiment
from rlglue import RLGlue, compiled
from rlglue.state import Snapshot


def marked(cls):
    return compiled(type(cls.__name__, (cls,), {"__module__": cls.__module__}))


MARKED = {name: (marked(env), marked(agent), *infos) for name, (env, agent, *infos) in PAIRS.items()}
# These are written as some other pair is. The capstone's network, Adam and replay are those of td_network_adam and dqn.
VARIATIONS = {
    "greedy",
    "ucb",
    "aggregation",
    "dyna_q_plus",
    "constant_step",
    "cliff_expected_sarsa",
    "shortcut_dyna_q",
    "td_network_sgd",
    "tile_sarsa",
    "capstone",
    "dqn",
    "prioritised_sweeping",
    "td_network_adam",
}


def experiment_of(name, **options):
    environment, agent, env_info, agent_info = MARKED[name]
    return Experiment(environment, agent, env_info=env_info, agent_info=agent_info, **options)


def steps_made_in_python(work):
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(event == "call" and frame.f_code.co_name == "env_step"))
    try:
        return work(), sum(calls)
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("name", cases(PAIRS, PAIRS.keys() - VARIATIONS))
def test_the_whole_state_is_pythons_to_the_last_bit(name):
    experiment = experiment_of(name, total_steps=500 if name in ("capstone", "dqn") else 2000)
    experiment.train()
    fast, in_python = steps_made_in_python(lambda: experiment.train(run=1))
    assert in_python == 0
    assert Snapshot(experiment.train(run=1, compiled=False)).difference(Snapshot(fast)) is None


@pytest.mark.parametrize("name", ["epsilon_greedy", "coarse_tile_sarsa", *size([], ["monte_carlo"])])
def test_global_generators_are_each_runs_own_on_any_number_of_workers(name):
    experiment = experiment_of(name, total_steps=1500, runs=6)
    plain = experiment.run(compiled=False, workers=1).cumulative_reward
    assert len({tuple(row) for row in plain}) > 1 or name == "coarse_tile_sarsa"
    for workers in (1, 3):
        np.testing.assert_array_equal(experiment.run(workers=workers).cumulative_reward, plain)


@pytest.mark.parametrize("name", cases(["epsilon_greedy", "dyna_q"], ["epsilon_greedy"]))
def test_driven_by_hand_as_a_notebook_does(name):
    def play(mode):
        environment, agent, env_info, agent_info = MARKED[name]
        np.random.seed(3)
        glue = RLGlue(environment, agent, compiled=mode)
        glue.rl_init(agent_info | {"random_seed": 1, "planning_random_seed": 2}, env_info)
        seen = [glue.rl_start(), *(glue.rl_step() for _ in range(10))]
        seen += [(glue.rl_episode(300), glue.num_steps, glue.rl_return()) for _ in range(8)]
        return Snapshot((seen, glue.agent, glue.environment, np.random.rand(), random.getstate()))

    assert play(False).difference(play(True)) is None
