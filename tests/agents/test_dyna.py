"""Dyna-Q and Dyna-Q+."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import DynaQ, DynaQPlus
from agents.planning import TableModel
from benchmarks.dyna import enlarged
from environments import Maze, MountainCar
from environments.maze.maps import LAYOUTS, read_map
from experiments import Experiment
from experiments.dyna.design import late_goals
from rlglue import ContractError, Diverged, RLGlue, SettingsError


def new(agent_class=DynaQ, **settings):
    agent = agent_class()
    agent.agent_init({"num_states": 3, "num_actions": 2, "seed": 0, "alpha": 0.5, "gamma": 0.5, **settings})
    return agent


def test_a_real_update_on_paper():
    agent = new(planning_steps=0)
    agent.q[1] = 2.0, 6.0
    first = agent.agent_start(0)
    second = agent.agent_step(1.0, 1)
    assert agent.action_values(0)[first] == 1 + 0.5 * (1 + 0.5 * 6 - 1)
    before = agent.action_values(1)[second]
    agent.agent_end(1.0)
    assert agent.action_values(1)[second] == before + 0.5 * (1 - before)  # the goal is worth 0, not the initial 1


def test_planning_repeats_the_update_from_the_model():
    agent = new(planning_steps=3, initial_value=0)
    action = agent.agent_start(0)
    agent.agent_end(16.0)
    assert agent.action_values(0)[action] == 15  # 8, 12, 14, 15
    assert np.count_nonzero(agent.q) == 1


@pytest.mark.parametrize("n", [1, 64, 65, 200])
def test_exactly_n_planning_updates_are_made(n):
    agent = new(planning_steps=n, alpha=0.01)
    action = agent.agent_start(0)
    agent.agent_end(0.0)
    assert agent.action_values(0)[action] == pytest.approx(0.99 ** (n + 1))


def test_a_cut_off_is_not_modelled_as_the_end():
    agent, _ = Experiment(Maze, DynaQ, episodes=3, max_steps=4).train(compiled=False)
    assert agent.model.known.any()
    assert not (agent.model.next_states == agent.terminal).any()


def test_the_model_keeps_the_latest_outcome_and_draws_states_before_actions():
    model, rng = TableModel(9, 3), np.random.default_rng(0)
    for state, action, reward in [(7, 2, 1.0), (4, 0, 0.0), (4, 1, 0.0), (4, 2, 0.0), (7, 2, 5.0)]:
        model.store(state, action, reward, int(reward))
    assert (model.rewards[7, 2], model.next_states[7, 2]) == (5, 5)
    shares = {pair: count / 12000 for pair, count in Counter(map(tuple, model.samples(rng, 12000).tolist())).items()}
    assert shares == pytest.approx({(7, 2): 1 / 2, (4, 0): 1 / 6, (4, 1): 1 / 6, (4, 2): 1 / 6}, abs=0.015)


def test_the_bonus_on_paper_with_a_clock_that_outlasts_episodes():
    agent = new(DynaQPlus, kappa=0.25, planning_steps=0, initial_value=0)
    tried = agent.agent_start(0)
    agent.agent_end(2.0)
    assert agent.action_values(0)[tried] == 1  # a real update has no bonus
    for _ in range(4):
        agent.agent_start(1)
        agent.agent_end(0.0)
    assert agent.planning_reward(0, tried) == 2 + 0.25 * 4**0.5
    assert agent.planning_reward(0, 1 - tried) == 0.25 * 5**0.5


def test_dyna_q_plus_plans_untried_actions_as_staying():
    agent = new(DynaQPlus, kappa=1, planning_steps=200, initial_value=0, alpha=1)
    tried = agent.agent_start(2)
    agent.agent_end(0.0)
    assert agent.action_values(2)[[tried, 1 - tried]] == pytest.approx([0, 1 / (1 - 0.5)])


def test_a_second_action_does_not_wipe_the_first_from_dyna_q_plus():
    agent = new(DynaQPlus)
    agent.remember(0, 0, 3.0, 1)
    agent.remember(0, 1, 4.0, 2)
    assert (agent.model.rewards[0].tolist(), agent.model.next_states[0].tolist()) == ([3, 4], [1, 2])


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(0, 1), st.booleans()), max_size=30), st.floats(0, 1))
def test_values_stay_within_the_range_of_returns(transitions, alpha):
    agent = new(alpha=alpha)
    agent.agent_start(0)
    for state, reward, terminal in transitions:
        if terminal:
            agent.agent_end(reward)
            agent.agent_start(state)
        else:
            agent.agent_step(reward, state)
    assert ((agent.q >= 0) & (agent.q <= 2)).all()
    assert not agent.q[agent.terminal].any()


def test_bad_input():
    with pytest.raises(SettingsError, match="needs discrete states"):
        RLGlue(MountainCar, DynaQ).rl_init()
    with pytest.raises(SettingsError, match="exceed"):
        new(num_states=10**9)
    with pytest.raises(SettingsError, match="no setting 'kappa'"):
        new(kappa=0.1)
    for state in (-1, 3):
        with pytest.raises(ContractError, match="not one of the states"):
            new().agent_start(state)
    with pytest.raises(Diverged):
        Experiment(Maze, DynaQ, agent_info={"alpha": 50}, total_steps=5000).train()


@pytest.mark.parametrize("agent", [DynaQ, DynaQPlus])
def test_compiled_and_plain_agree(agent):
    experiment = Experiment(Maze, agent, env_info={"layout": "blocking"}, total_steps=1500)
    np.testing.assert_array_equal(experiment.train()[0].q, experiment.train(compiled=False)[0].q)


def test_planning_reaches_the_optimal_values():
    agent, maze = Experiment(Maze, DynaQ, agent_info={"planning_steps": 50, "epsilon": 1}, total_steps=30000).train()
    cells = np.flatnonzero(~maze.walls[0].ravel() & (maze.distances[0] > 0))
    np.testing.assert_allclose(agent.q[cells], 0.95 ** maze.distances[0][maze.moves[0][cells]])


@pytest.mark.parametrize(
    ("initial_value", "totals", "tolerance"), [(1, [8090, 2800, 1420], 0.02), (0, [5000, 1880, 1700], 0.08)]
)
def test_total_steps_agree_with_two_independent_programs(initial_value, totals, tolerance):
    base = Experiment(Maze, DynaQ, runs=300, episodes=50)
    settings = [{"initial_value": initial_value, "planning_steps": n} for n in (0, 5, 50)]
    steps = [replace(base, agent_info=it).run().steps for it in settings]
    assert [it.sum(axis=1).mean() for it in steps] == pytest.approx(totals, rel=tolerance)
    assert np.array_equal(steps[0][:, 0], steps[2][:, 0]) == (initial_value == 0)  # as in the book


def test_only_dyna_q_plus_finds_the_shortcut():
    base = Experiment(Maze, DynaQ, env_info={"layout": "shortcut"}, agent_info={"planning_steps": 50}, total_steps=6000)
    assert late_goals(base.run()).max() <= 1000 / 16
    assert late_goals(replace(base, agent=DynaQPlus).run()).mean() > 75


def test_the_benchmarks_large_maze():
    assert read_map(enlarged(LAYOUTS["dyna"], 10)).walls.shape == (1, 60, 90)
