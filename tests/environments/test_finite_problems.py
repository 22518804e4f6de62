"""The gridworlds, and the problems of dynamic programming and planning."""

import numpy as np
import pytest
from effort import exhaustive

from agents import PrioritisedSweeping, RandomAgent, policy_iteration, value_iteration
from environments import CarRental, CliffWalking, Gambler, Gridworld, Maze, ParkingWorld, RandomTask, WindyGridworld
from experiments import Experiment
from rlglue import ContractError, Model, SettingsError
from rlglue.state import Snapshot

VARIANTS = [
    (
        CarRental,
        {
            "max_cars": 2,
            "max_move": 2,
            "requests": (1, 0.5),
            "returns": (1, 1),
            "free_moves": 1,
            "parking_limit": 1,
            "parking_cost": 4,
        },
    ),
    (CliffWalking, {}),
    (Gambler, {"goal": 7, "start": 3}),
    (Gridworld, {}),
    (Gridworld, {"layout": "4x4"}),
    (Maze, {}),
    (ParkingWorld, {"num_spaces": 3, "num_prices": 2}),
    (RandomTask, {"num_states": 5, "branching": 2, "task": 1}),
    (WindyGridworld, {"kings_moves": True, "can_stay": True, "stochastic_wind": True}),
]
variants = pytest.mark.parametrize(("cls", "settings"), VARIANTS)


def make(cls, **settings):
    environment = cls()
    environment.env_init({"seed": 0} | settings)
    return environment


@variants
def test_the_model_agrees_with_sampled_steps(cls, settings):
    """Rewards and next states are summed, with random weights for the states, less what the model expects."""
    environment, rng = make(cls, **settings), np.random.default_rng(0)
    model = environment.model()
    assert model is make(cls, **settings, seed=1).model()
    legal, weights = model.legal_actions, rng.normal(0, 10, model.num_states)
    expected, surprises, state = model.backup(weights, 1.0), [], environment.env_start()
    for _ in range(4000):
        action = rng.choice(np.flatnonzero(legal[state]))
        reward, next_state, terminal = environment.env_step(action)
        outcomes = model.next_states[state, action][model.probabilities[state, action] > 0]
        assert (Model.END if terminal else next_state) in outcomes
        surprises.append(reward + (0 if terminal else weights[next_state]) - expected[state, action])
        state = environment.env_start() if terminal else next_state
        assert not terminal or model.start[state] > 0
    assert abs(np.mean(surprises)) <= 4 * np.std(surprises) / np.sqrt(4000) + 1e-9


@variants
def test_the_picture_follows_the_state(cls, settings):
    environment, pictures = make(cls, **settings), {}
    state = environment.env_start()
    for turn in range(12):
        pictures[state] = environment.render()
        actions = np.flatnonzero(environment.model().legal_actions[state])
        _, state, terminal = environment.env_step(actions[turn % len(actions)])
        state = environment.env_start() if terminal else state
    assert len({picture.tobytes() for picture in pictures.values()}) == len(pictures) > 1
    assert len({picture.shape for picture in pictures.values()}) == 1


@exhaustive
@variants
def test_machine_code_agrees_with_python(cls, settings):
    job = Experiment(cls, PrioritisedSweeping, env_info=settings, total_steps=300)
    assert Snapshot(job.train()).difference(Snapshot(job.train(compiled=False)), 0) is None


def test_the_cliff_is_gymnasiums():
    table = pytest.importorskip("gymnasium.envs.toy_text").CliffWalkingEnv().P
    model = make(CliffWalking).model()
    for state, action in np.ndindex(37, 4):
        [(_, next_state, reward, terminal)] = table[state][action]
        assert model.next_states[state, action] == (Model.END if terminal else next_state)
        assert model.rewards[state, action] == reward


@pytest.mark.parametrize(("settings", "steps"), [({}, 15), ({"kings_moves": True}, 7)])
def test_the_shortest_way_through_the_wind(settings, steps):
    assert value_iteration(WindyGridworld, env_info=settings, compiled=False).values[30] == -steps


def test_a_stochastic_wind_varies_only_where_it_blows():
    next_states = make(WindyGridworld, stochastic_wind=True).model().next_states
    assert next_states[32, 1].tolist() == [33] * 3 and next_states[33, 1].tolist() == [34, 24, 14]


def test_the_model_of_a_maze_follows_its_walls():
    maze = make(Maze, layout="S.G\n...\nafter 1\nS#G\n...")
    before = value_iteration(maze, compiled=False).values[0]
    maze.env_step(0)
    assert [before, value_iteration(maze, compiled=False).values[0]] == pytest.approx([0.95, 0.95**3])


def test_a_night_and_a_day_of_car_rental_on_paper():
    rental = make(CarRental, requests=(1e9, 0), returns=(0, 0), free_moves=1, parking_cost=4)
    assert rental.env_start() == 10 * 21 + 10
    assert rental.env_step(5 + 3) == (7 * 10 - 2 * 2 - 4, 13, False)
    with pytest.raises(ContractError, match="not legal"):
        rental.env_step(5 + 1)
    assert rental.env_step(5 - 3) == (3 * 10 - 3 * 2, 10, False)


def test_exercises_4_7_and_4_9():
    values = policy_iteration(CarRental, env_info={"free_moves": 1, "parking_cost": 4}, theta=1e-5).values
    assert values[[0, -1]] == pytest.approx([429.946, 603.537], abs=1e-3)
    assert value_iteration(Gambler, env_info={"heads": 0.55}).values[1] == pytest.approx(0.181818, abs=1e-6)


def test_each_run_draws_its_own_random_task():
    assert (make(RandomTask).successors != make(RandomTask, seed=1).successors).any()


def test_only_the_endless_gridworld_refuses_episodes():
    assert Experiment(Gridworld, RandomAgent, env_info={"layout": "4x4"}, episodes=2, runs=2).run(
        workers=1, compiled=False
    )
    with pytest.raises(SettingsError, match="never ends an episode"):
        Experiment(Gridworld, RandomAgent, episodes=2, runs=2).run(workers=1, compiled=False)


@pytest.mark.parametrize(
    ("cls", "settings"),
    [
        (Gambler, {"start": 100}),
        (RandomTask, {"num_states": 10**9}),
        (CarRental, {"max_cars": 100}),
        (Gridworld, {"layout": "3x3"}),
    ],
)
def test_bad_settings_are_named(cls, settings):
    with pytest.raises(SettingsError, match=next(iter(settings))):
        make(cls, **settings)
