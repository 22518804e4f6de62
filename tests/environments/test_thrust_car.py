import math
from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import QLearning
from environments import ThrustCar
from experiments.checking.testbed.learners import AS_PRINTED, TUNED, UNTUNED, BangBang, graded, with_intervals
from rlglue import ContractError, SettingsError


def car_at(x, v, **info):
    car = ThrustCar()
    car.env_init({"start": (x, v), **info})
    car.env_start()
    return car


# Computed with the course's own code.
@pytest.mark.parametrize(
    ("state", "action", "original", "revised"),
    [
        ((-100, 0), 2, (-99.8509758873, 0.2960838828), (-99.7019502511, 0.5921769329)),
        ((-100, 0), 0, (-100.1490223851, -0.2960734959), (-100.2980428358, -0.5921353640)),
        ((-100, 0), 1, (-100, 0), (-100, 0)),
        ((-130, -5), 1, (-133.2954059021, -1.5507947360), (-133.2954059021, -1.5507947360)),
        ((-70, 5), 2, (-65.5659700989, 3.8581958882), (-65.4177838887, 4.1541829088)),
        ((-5, 6), 2, (1.0905786450, 6.2210851476), (1.2410672297, 6.5230383366)),
    ],
)
def test_transitions_are_the_courses(state, action, original, revised):
    for info, expected, prize in (({}, original, 1), ({"preset": "revised"}, revised, 50)):
        reward, observation, terminal = car_at(*state, **info).env_step(action)
        np.testing.assert_allclose(observation, expected, rtol=0, atol=1e-9)
        assert (reward, terminal) == ((prize, True) if expected[0] > 0 else (-0.1, False))


@given(
    st.floats(-1.5, 0), st.floats(-15, 15), st.integers(0, 2), st.floats(50, 200), st.floats(2, 20), st.floats(1, 20)
)
def test_the_trigonometric_form_agrees_for_any_constants(place, v, action, d, height, mass):
    x, c = place * d, d**4 / height
    car = car_at(x, v, distance=d, height=height, mass=mass, gravity=9.8, thrust=4, substeps=20, dt=0.02)
    for _ in range(20):
        angle = math.atan(2 * x * (x**2 - d**2) * (2 * c + d**2 + x**2) / (c + x**2) ** 2)
        top = x**6 + 3 * d**4 * x**2 + c * (3 * x**4 + 6 * d**2 * x**2 - d**4) + 2 * c**2 * (3 * x**2 - d**2)
        a = math.cos(angle) * (4 * (action - 1) / mass - math.sin(angle) * (9.8 + 2 * top / (c + x**2) ** 3 * v**2))
        x, v = x + v * 0.02 + a * 0.02**2 / 2, v + a * 0.02
    np.testing.assert_allclose(car.env_step(action)[1], (x, v), rtol=0, atol=1e-9)


def test_hill_and_energy():
    car = car_at(-70, 0)
    x = np.array([-150, -130, -100, -70, 0])
    np.testing.assert_allclose(car.hill(x), [15.589923, 4.752967, 0, 2.599726, 10], atol=1e-6)
    np.testing.assert_allclose(car.slope(x), [-0.747850, -0.358071, 0, 0.142766, 0], atol=1e-6)
    assert car.energy(0, 0) == pytest.approx(1000)
    for _ in range(100):
        state = car.env_step(1)[1]
    assert car.energy(*state) == pytest.approx(269.08, abs=0.005)  # from 259.97: the integrator gains energy


@pytest.mark.parametrize(("preset", "steps", "total"), [("original", 89, 1 - 8.8), ("revised", 43, 50 - 4.2)])
def test_bang_bang_from_the_valley_floor(preset, steps, total):
    result = graded(BangBang, {}, preset, {"start": (-100, 0)}, runs=1, episodes=1).run(compiled=False)
    assert (result.steps.item(), result.returns.item()) == (steps, pytest.approx(total))


def test_starts_and_range_follow_the_distance():
    car = ThrustCar()
    car.env_init({"distance": 200, "seed": 0})
    starts = np.array([car.env_start() for _ in range(3000)])
    np.testing.assert_allclose([starts.min(0), starts.max(0)], [(-260, -5), (-140, 5)], rtol=0.005)
    assert (car.spec.low, car.spec.high) == ((-300, -20), (0, 20))


def test_rewards_are_settings():
    assert car_at(-5, 6, preset="revised", victory_reward=0).env_step(1)[0] == 0
    assert car_at(-100, 0, step_reward=-2).env_step(1)[0] == -2


@pytest.mark.parametrize("info", [{"preset": "new"}, {"mass": 0}, {"height": -1}, {"substeps": 0}, {"start": (5, 0)}])
def test_bad_settings_are_refused(info):
    with pytest.raises(SettingsError, match=next(iter(info))):
        ThrustCar().env_init(info)


def test_a_force_is_not_an_action():
    with pytest.raises(ContractError, match="0 to 2"):
        car_at(-100, 0).env_step(-1)


def test_a_step_that_blows_up_is_an_error():
    with pytest.raises(SettingsError, match="smaller dt"):
        car_at(-1.4, 20, distance=1, dt=10).env_step(1)


def test_the_picture_shows_position_and_force():
    car = car_at(-100, 0)
    resting = car.render()
    car.force = 3.0
    assert resting.dtype == np.uint8
    assert (resting != car.render()).any()
    assert (resting != car_at(-50, 0).render()).any()


def test_p_and_k_count_intervals():
    assert with_intervals({"p": 150, "k": 40}) == {"features": "rbf", "num_centres": (151, 41)}
    assert with_intervals({"num_centres": (7, 9), "k": 2})["num_centres"] == (7, 3)


@pytest.mark.parametrize("lambda_", [0, 0.8])
def test_learning_agrees_with_equation_3_written_densely(lambda_):
    car, agent = car_at(-60, 14, preset="revised"), QLearning()
    info = {"lambda_": lambda_, "rbf_threshold": 0, "trace_cutoff": 0, "seed": 0, "spec": car.spec}
    agent.agent_init(UNTUNED | info)
    xs, vs = np.meshgrid(np.linspace(-150, 0, 21), np.linspace(-20, 20, 21), indexing="ij")

    def phi(state):
        return np.exp(-(((state[0] - xs) / 7.5) ** 2) - ((state[1] - vs) / 2) ** 2).ravel()

    weights = np.zeros((3, 441))
    for _ in range(3):
        state, traces, terminal = car.env_start(), np.zeros((3, 441)), False
        action = agent.agent_start(state)
        while not terminal:
            reward, after, terminal = car.env_step(action)
            delta = reward + 0.99 * (not terminal) * (weights @ phi(after)).max() - weights[action] @ phi(state)
            traces *= 0.99 * lambda_
            traces[action] = np.maximum(traces[action], phi(state))
            weights += 0.3 * delta * traces
            state, action = after, agent.agent_end(reward) if terminal else agent.agent_step(reward, after)
    assert weights.max() > 1
    np.testing.assert_allclose(agent.weights.T, weights, atol=1e-9)


def test_compiled_equals_plain():
    experiment = graded(QLearning, TUNED["revised"], "revised", runs=1, episodes=8)
    fast, plain = (experiment.train(compiled=mode) for mode in (True, False))
    np.testing.assert_allclose(fast[0].weights, plain[0].weights, rtol=1e-9)
    assert fast[1].position == plain[1].position


@pytest.mark.parametrize(("preset", "least"), [("original", -5400), ("revised", 45500)])
def test_the_tuned_learner_learns(preset, least):
    assert graded(QLearning, TUNED[preset], preset, runs=4, seed=5).run().estimate().mean > least


def test_the_printed_widths_learn_nothing_on_a_coarse_grid():
    scaled, printed = (
        graded(QLearning, UNTUNED | widths, "original", runs=1, episodes=300).run().cut_off[0, -100:].mean()
        for widths in ({}, AS_PRINTED)
    )
    assert scaled < 0.1
    assert printed > 0.95


def test_the_benchmarks_peer_has_the_same_physics():
    peer = run_path(Path(__file__).parents[2] / "benchmarks/peers/thrust_car_numpy.py")
    np.testing.assert_allclose(peer["move"](-70.0, 5.0, 0.3), car_at(-70, 5).env_step(2)[1], rtol=0, atol=1e-9)
