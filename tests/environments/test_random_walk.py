import numpy as np
import pytest

from agents import TD
from environments import RandomWalk
from rlglue import ContractError, SettingsError


def walk(**settings):
    environment = RandomWalk()
    environment.env_init({"seed": 0, **settings})
    return environment


def test_the_short_walks_have_values_in_a_straight_line():
    assert walk(states=5, left_reward=0).model().state_values() == pytest.approx(np.arange(1, 6) / 6)
    assert walk().model().state_values() == pytest.approx(np.linspace(-0.9, 0.9, 19))


@pytest.mark.parametrize("steered", [False, True])
def test_the_courses_walk_has_its_known_values(steered):
    model = walk(states=500, jump=100, steered=steered).model()
    assert model.state_values()[[0, 124]] == pytest.approx([-0.8523, -0.4480], abs=5e-5)
    assert model.state_distribution()[249] == pytest.approx(0.045675, abs=5e-7)


@pytest.mark.parametrize(("steered", "action"), [(False, 0), (True, 0), (True, 1)])
def test_the_model_agrees_with_sampled_steps(steered, action):
    environment, seen = walk(states=5, jump=4, left_reward=-2, steered=steered), []
    for _ in range(4000):
        assert environment.env_start() == 2
        reward, state, terminal = environment.env_step(action)
        seen.append(reward + (0 if terminal else 10 + state))
    model = environment.model()
    states, rewards = model.next_states[2, action], model.rewards[2, action]
    possible = rewards + np.where(states == model.END, 0, 10 + states)
    assert set(seen) == set(possible)
    for outcome in set(seen):
        chance = model.probabilities[2, action][possible == outcome].sum()
        assert seen.count(outcome) / 4000 == pytest.approx(chance, abs=0.03)


def test_the_picture_shows_the_walker_and_the_values():
    environment, agent = walk(), TD()
    agent.agent_init({"spec": environment.spec})
    before = environment.render()
    assert (before != environment.render(agent)).any()
    environment.env_step(0)
    assert (before != environment.render()).any()


def test_refusals():
    with pytest.raises(ContractError, match="0 to 0"):
        walk().env_step(1)
    with pytest.raises(SettingsError, match="exceeds"):
        walk(states=10**6, jump=1000).model()
