"""The Box2D lander, and the capstone's reward function."""

import numpy as np
import pytest

from environments import LunarLander
from environments.lunar_lander.reward import CRASH, LanderState, capstone_reward, from_box2d
from rlglue import ContractError, SettingsError

gymnasium = pytest.importorskip("gymnasium")
pytest.importorskip("Box2D")


def make(**info):
    environment = LunarLander()
    environment.env_init({"seed": 0, **info})
    return environment


def pilot(state):
    from gymnasium.envs.box2d.lunar_lander import heuristic

    return int(heuristic(type("Discrete", (), {"unwrapped": type("Game", (), {"continuous": False})}), state))


def fly(environment, policy):
    state, rewards, terminal = environment.env_start(), [], False
    while not (terminal or environment.truncated):
        reward, state, terminal = environment.env_step(policy(state))
        rewards.append(reward)
    return rewards, terminal


@pytest.mark.parametrize("quick", [True, False])
def test_every_bit_matches_gymnasium(quick):
    ours, theirs, rng = make(seed=3), gymnasium.make("LunarLander-v3"), np.random.default_rng(0)
    assert ours.quick, "The installed Gymnasium is not the pinned one."
    ours.quick, endings = quick, set()
    for episode in range(24 if quick else 3):
        state = ours.env_start()
        assert state.tolist() == theirs.reset(seed=None if episode else 3)[0].tolist()
        terminal = False
        while not (terminal or ours.truncated):
            action = int(rng.integers(4)) if rng.random() < episode % 3 / 2 else pilot(state)
            reward, state, terminal = ours.env_step(action)
            expected, *rest, _ = theirs.step(action)
            assert (state.tolist(), reward, terminal, ours.truncated) == (expected.tolist(), *rest)
        endings.add(reward)
    assert {100, -100} <= endings


def test_the_physics_are_the_pinned_ones():
    environment = make()
    start = (0.00570612, 1.3990337, 0.5779653, -0.5282997, -0.0066053, -0.13091765, 0, 0)
    np.testing.assert_allclose(environment.env_start(), start, atol=1e-6)
    rewards = [environment.env_step(action)[0] for action in range(4)]
    np.testing.assert_allclose(rewards, [-1.099228, -0.333929, 1.220235, -2.058245], atol=1e-4)


def test_the_time_limit_is_a_cut_off():
    rewards, terminal = fly(make(time_limit=5), lambda state: 0)
    assert (len(rewards), terminal) == (5, False)


def test_drawing_leaves_the_flight_alone():
    drawn, frames = make(time_limit=30), []
    assert fly(drawn, lambda state: frames.append(drawn.render()) or 2) == fly(make(time_limit=30), lambda state: 2)
    assert frames[0].shape == (400, 600, 3)
    assert (frames[0] != frames[-1]).any()
    drawn.env_start()
    assert not drawn.drawing


@pytest.mark.parametrize(
    ("velocity", "angle", "position", "fuel", "expected"),
    [
        ((12, 15), 0, (10, 100), 10, (0, False)),  # the assignment's five
        ((10, 10), 15, (50, 0), 20, (CRASH, True)),
        ((0, 0), 0, (50, 0), 5, (5, True)),
        ((12, 15), 0, (50, 20), 0, (CRASH, True)),
        ((0, 0), 0, (2, 0), 10, (CRASH, True)),
        ((0, -3), 0, (50, 0), 5, (5, True)),  # the two speed limits
        ((0, -3.01), 0, (50, 0), 5, (CRASH, True)),
        ((10, 0), 0, (50, 0), 5, (5, True)),
        ((10.01, 0), 0, (50, 0), 5, (CRASH, True)),
        ((-10.01, 0), 0, (50, 0), 5, (CRASH, True)),
        ((0, 0), 5, (40, 0), 5, (5, True)),  # the other edges
        ((0, 0), 355, (60, 0), 0, (0, True)),
        ((0, 0), 354, (50, 0), 5, (CRASH, True)),
        ((0, 0), 0, (60.1, 0), 5, (CRASH, True)),
    ],
)
def test_capstone_reward(velocity, angle, position, fuel, expected):
    assert capstone_reward(LanderState(*velocity, angle, *position, 50, 0, fuel)) == expected


def test_the_mapping_gives_box2ds_own_units():
    environment = make()
    state, hull = environment.env_start(), environment.gym.lander
    mapped = from_box2d(state, state, False, 7)
    expected = (*hull.linearVelocity, np.degrees(hull.angle) % 360, 5 * hull.position.x)
    np.testing.assert_allclose(mapped[:4], expected, rtol=1e-5)
    assert capstone_reward(mapped) == (0, False)


def test_capstone_reward_on_the_lander():
    environment, shaped, actions = make(reward="capstone"), make(), []
    assert fly(environment, pilot)[0][-1] == CRASH  # Gymnasium's pilot comes down fast and tilted here
    rewards, terminal = fly(environment, lambda state: actions.append(pilot(state)) or actions[-1])
    assert terminal and environment.landed and not any(rewards[:-1])
    assert rewards[-1] == pytest.approx(100 - 0.3 * actions.count(2) - 0.03 * (actions.count(1) + actions.count(3)))
    assert CRASH not in fly(shaped, pilot)[0] and shaped.judged and not shaped.landed
    assert fly(environment, lambda state: 0)[0][-1] == CRASH  # free fall
    assert not environment.landed


def test_an_empty_tank_is_a_crash():
    environment = make(reward="capstone")
    environment.env_start()
    environment.fuel = 0.5
    assert [environment.env_step(2)[::2] for _ in range(2)] == [(0, False), (CRASH, True)]


def test_bad_input_is_refused():
    with pytest.raises(SettingsError, match="shaped"):
        make(reward="sparse")
    with pytest.raises(ContractError, match="0 to 3"):
        make().env_step(-1)
