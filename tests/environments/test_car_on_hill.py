"""The environment, its picture and its exact optimum."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.integrate import solve_ivp

from agents.random_agent import RandomAgent
from environments.car_on_hill import CarOnHill
from environments.car_on_hill.ground import hill
from environments.car_on_hill.picture import BODY, GROUND, PINE, SKY, draw
from experiments.car_on_hill.optimum import optimal_returns
from experiments.car_on_hill.simulation import swing, trajectory_gif
from experiments.harness.evaluation import collect, expected_return
from rlglue import ContractError, SettingsError


def car_at(start):
    car = CarOnHill()
    car.env_init({"start": start, "seed": 0})
    car.env_start()
    return car


@pytest.mark.parametrize(
    ("p", "s", "action", "next_p", "next_s", "reward"),
    [
        (0, 0, 1, -0.014400960794, -0.291343270677, 0),
        (0, 0, 0, -0.034676610222, -0.711049752055, 0),
        (-0.5, 0, 1, -0.480511500477, 0.387083143517, 0),
        (-0.5, 0, 0, -0.519488499523, -0.387083143517, 0),
        (0.1, 0, 1, 0.086411703455, -0.274461655036, 0),
        (-0.1, 0, 0, -0.136228202420, -0.741599850512, 0),
        (0, 1, 1, 0.086554595654, 0.735630421769, 0),
        (0.5, 1, 0, 0.570089019820, 0.398094760318, 0),
        (-0.05, 2, 1, 0.129977722375, 1.718431590374, 0),
        (0.9, 2, 1, 1.116402742446, 2.336849585495, 1),
        (0.9, 2.9, 1, 1.206887834957, 3.246859634874, -1),
        (-0.95, -2, 0, -1.119534851752, -1.410052296046, -1),
        (-0.3, -2.8, 0, -0.623766751194, -3.394704314454, -1),
    ],
)
def test_reference_transitions(p, s, action, next_p, next_s, reward):
    found, state, terminal = car_at((p, s)).env_step(action)
    assert (found, terminal) == (reward, reward != 0)
    assert state == pytest.approx((next_p, next_s), abs=1e-9, rel=0)


@pytest.mark.parametrize("start", [(-0.8, 1.0), (0.3, 2.0), (0.6, -1.5)])
def test_agrees_with_an_adaptive_solver_on_numerical_derivatives(start):
    def rates(_, state, h=1e-4):
        p, s = state
        slope, bend = (hill(p + h) - hill(p - h)) / (2 * h), (hill(p + h) - 2 * hill(p) + hill(p - h)) / h**2
        return s, (4 - 9.81 * slope - s * s * slope * bend) / (1 + slope**2)

    assert car_at(start).env_step(1)[1] == pytest.approx(solve_ivp(rates, (0, 0.1), start).y[:, -1], abs=5e-3)


@given(st.floats(-1, 1), st.floats(-3, 3), st.integers(0, 1))
def test_an_episode_ends_outside_the_bounds_and_stays_there(p, s, action):
    car = car_at((p, s))
    reward, state, terminal = car.env_step(action)
    assert terminal == (abs(state[0]) > 1 or abs(state[1]) > 3) == (reward != 0)
    later = car.env_step(1 - action)
    if terminal:
        assert (later[0], later[1].tolist(), later[2]) == (0, state.tolist(), True)


def test_starts():
    for start, edges in ((None, (0.1, 0)), ("anywhere", (1, 3))):
        car = car_at(start)
        states = np.array([car.env_start() for _ in range(2000)])
        assert states.max(axis=0) == pytest.approx(edges, rel=0.01)
        assert -states.min(axis=0) == pytest.approx(edges, rel=0.01)


def test_bad_input_is_refused():
    for start in ((1.1, 0), (0, -3.5), "everywhere", (0, float("nan"))):
        with pytest.raises(SettingsError, match="start"):
            car_at(start)
    with pytest.raises(ContractError, match="0 to 1"):
        car_at((0, 0)).env_step(4)


def test_compiled_equals_plain():
    def walk(compiled):
        agent = RandomAgent()
        agent.agent_init({"num_actions": 2, "seed": 0})
        return collect(
            CarOnHill, agent, transitions=300, max_steps=1, env_info={"start": "anywhere"}, compiled=compiled
        )

    fast, plain = walk(True), walk(False)
    assert all(map(np.array_equal, fast, plain))
    assert 0 < fast.terminal.sum() < 100


def test_known_returns_of_simple_policies():
    def value(policy):
        return expected_return(CarOnHill, policy, gamma=0.95, starts=[(0, 0)], compiled=False).values[0]

    optimal = iter("LLLRRLRRRRRRRRRRLL")
    assert value(lambda _: int(next(optimal) == "R")) == pytest.approx(0.418120335)
    assert value(lambda _: 0) == pytest.approx(-(0.95**5))
    assert value(lambda _: 1) == 0
    assert value(swing) > 0.2


def test_the_search_finds_the_earliest_win_or_the_latest_loss():
    found = optimal_returns([(0, 0), (-0.1, 0), (1, 3), (1, -3), (-1, 3)])
    assert found == pytest.approx([0.418120335, 0.440126669, 1, -(0.95**5), -1])


def test_the_picture_has_the_courses_layout():
    image = draw(0.0, 1.0)
    assert image.shape == (400, 400, 3)
    for x, y in ((0, 200), (50, 238), (250, 156), (399, 118)):
        assert list(map(tuple, image[y - 1 : y + 2, x])) == [SKY, (0, 0, 0), GROUND]
    assert tuple(image[230, 100]) == tuple(image[113, 300]) == PINE
    assert tuple(image[320, 350]) == (85, 170, 0)
    rows, columns = np.nonzero((image == BODY).all(axis=2))
    assert (columns.mean(), rows.mean()) == pytest.approx((200, 193), abs=3)
    assert np.corrcoef(columns, rows)[0, 1] < -0.8  # it points uphill


def test_a_loss_by_overspeed_is_drawn():
    made = collect(CarOnHill, lambda _: 0, episodes=1, env_info={"start": (-0.3, -2.8)}, compiled=False)
    movie = Image.open(io.BytesIO(trajectory_gif(made)))
    movie.seek(movie.n_frames - 1)
    assert movie.n_frames == 2
    assert tuple(draw(*made.next_states[-1])[382, 350]) == (255, 0, 0)
    assert movie.convert("RGB").getpixel((350, 382)) == (255, 0, 0)
