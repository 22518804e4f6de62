"""CartPole, Acrobot and TorquePendulum against Gymnasium, and the puddle world on paper."""

import numpy as np
import pytest

from environments import Acrobot, CartPole, PuddleWorld, TorquePendulum
from environments.puddle_world import depth
from rlglue import ContractError, SettingsError


def initialised(cls, **settings):
    environment = cls()
    environment.env_init(settings)
    return environment


def at_random(count):
    return lambda observation, rng: int(rng.integers(count))


def balance(observation, rng):
    return int(observation @ (0.1, 0.5, 10, 2) > 0)


def drift_off(observation, rng):
    return int(observation @ (0, 0, 10, 2) > 0.3)


def pump(observation, rng):
    return 2 * int(observation[5] > 0)


@pytest.mark.parametrize(
    ("cls", "name", "policy", "ending"),
    [
        (CartPole, "CartPole-v1", at_random(2), "terminal"),
        (CartPole, "CartPole-v1", drift_off, "terminal"),
        (CartPole, "CartPole-v1", balance, 500),
        (Acrobot, "Acrobot-v1", at_random(3), 500),
        (Acrobot, "Acrobot-v1", pump, "terminal"),
        (TorquePendulum, "Pendulum-v1", lambda observation, rng: rng.uniform(-3, 3, 1), 200),
        (TorquePendulum, "Pendulum-v1", lambda observation, rng: 2 * np.sign(observation[2:]), 200),
    ],
)
def test_whole_episodes_agree_with_gymnasium(cls, name, policy, ending):
    theirs, ours = pytest.importorskip("gymnasium").make(name).unwrapped, initialised(cls, seed=3)
    rng, limit = np.random.default_rng(0), pytest.importorskip("gymnasium").spec(name).max_episode_steps
    for seed in (3, None):  # the second episode goes on with the same generator
        observation, steps, terminal, ours.truncated = ours.env_start(), 0, False, False
        np.testing.assert_allclose(observation, theirs.reset(seed=seed)[0], atol=1e-6)
        while not (terminal or ours.truncated):
            action = policy(observation, rng)
            (reward, observation, terminal), expected = ours.env_step(action), theirs.step(action)
            steps += 1
            np.testing.assert_allclose(observation, expected[0], rtol=1e-6, atol=1e-6)
            assert (reward, terminal, ours.truncated) == (pytest.approx(expected[1]), expected[2], steps == limit)
        assert ending == ("terminal" if terminal else steps)


def test_the_acrobot_agrees_with_gymnasium_at_its_speed_limits():
    theirs = pytest.importorskip("gymnasium").make("Acrobot-v1").unwrapped
    for start in np.random.default_rng(0).uniform(-1, 1, (50, 4)) * np.pi * (1, 1, 4, 9):
        ours, theirs.state = initialised(Acrobot, start=start), start
        ours.env_start()
        np.testing.assert_allclose(ours.env_step(2)[1], theirs.step(2)[0], rtol=1e-6, atol=1e-6)


def test_a_fall_on_the_last_step_is_a_termination():
    pole = initialised(CartPole, time_limit=1, start=(0, 0, 0.2, 3))
    pole.env_start()
    assert pole.env_step(0)[2] and not pole.truncated


def test_a_torque_is_a_number_or_an_array_of_one():
    for action in (1, 1.0, np.float32(1), np.ones(1), [1.0]):
        pendulum = initialised(TorquePendulum, start=(0, 0))
        pendulum.env_start()
        reward, observation, _ = pendulum.env_step(action)
        assert (reward, observation[2]) == pytest.approx((-0.001, 0.15))


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ((0.2, 0.75), 0.1),
        ((0.2, 0.82), 0.03),
        ((0.07, 0.71), 0.05),
        ((0.45, 0.33), 0.03),
        ((0.44, 0.72), 0.09),
        ((0.6, 0.6), 0),
    ],
)
def test_the_depth_of_the_puddles(place, expected):
    assert depth(*place) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("start", "action", "expected"),
    [
        ((0.2, 0.65), 0, (-21, 0.2, 0.7, False)),
        ((0.02, 0.1), 3, (-1, 0, 0.1, False)),
        ((0.9, 0.97), 1, (-1, 0.95, 0.97, True)),
    ],
)
def test_a_step_in_the_puddle_world(start, action, expected):
    world = initialised(PuddleWorld, start=start, noise=0)
    world.env_start()
    reward, observation, terminal = world.env_step(action)
    assert (reward, *observation, terminal) == pytest.approx(expected)


def test_the_puddle_worlds_noise_and_starts():
    world = initialised(PuddleWorld, seed=0, start=(0.7, 0.2))
    moves = [world.env_step(2)[1] - start for start in (world.env_start() for _ in range(2000))]
    np.testing.assert_allclose([np.mean(moves, axis=0), np.std(moves, axis=0)], [(0, -0.05), (0.01, 0.01)], atol=1e-3)
    world = initialised(PuddleWorld, seed=0)
    assert 1.85 < max(world.env_start().sum() for _ in range(3000)) < 1.9


@pytest.mark.parametrize(
    ("cls", "start"),
    [(CartPole, (3, 0, 0, 0)), (Acrobot, (0, 0, 13, 0)), (TorquePendulum, (0, 9)), (PuddleWorld, (0, 2))],
)
def test_a_start_out_of_range_is_refused(cls, start):
    with pytest.raises(SettingsError, match="start"):
        initialised(cls, start=start)


@pytest.mark.parametrize("cls", [CartPole, Acrobot, PuddleWorld])
def test_an_action_out_of_range_is_refused(cls):
    with pytest.raises(ContractError, match="out of range"):
        initialised(cls).env_step(-1)


@pytest.mark.parametrize("cls", [CartPole, Acrobot, TorquePendulum, PuddleWorld])
def test_the_picture_follows_the_state(cls):
    environment = initialised(cls, seed=0)
    environment.env_start()
    before = environment.render()
    for _ in range(5):
        environment.env_step(0)
    assert before.dtype == np.uint8 and before.shape[2] == 3 and (before != environment.render()).any()
