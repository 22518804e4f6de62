import numpy as np
import pytest
from effort import exhaustive
from exhibits import study_in

from agents import DynaQ, PrioritisedSweeping
from environments import Maze, RandomTask
from experiments.harness.analysis.statistics import estimate
from experiments.harness.seeding import seeds_of
from experiments.textbook import chapter_08
from experiments.textbook.planning_effort import (
    ExpectedUpdates,
    finer_maze,
    sample_errors,
    start_values,
    updates_to_solve,
)


def assert_near(scores, expected):
    found = estimate(scores, level=0.999)
    assert found.low < expected < found.high


@pytest.mark.parametrize(
    "draw",
    [
        chapter_08.figure_8_2,
        *(pytest.param(draw, marks=exhaustive) for draw in (chapter_08.figure_8_4, chapter_08.figure_8_5)),
    ],
)
def test_the_mazes_agree_with_an_independent_program(draw, tmp_path):
    for anchor in draw(study_in(tmp_path)).anchors:
        assert abs(anchor.ours.mean - anchor.independent) < anchor.ours.high - anchor.ours.low, anchor


def test_the_finer_mazes_have_the_books_sizes():
    for doublings in range(8):
        maze = Maze()
        maze.env_init({"layout": finer_maze(doublings)})
        assert np.count_nonzero(~maze.walls) == 47 * 2**doublings


def test_prioritised_sweeping_needs_far_fewer_updates():
    settings = {"alpha": 1, "initial_value": 0, "planning_steps": 5}
    plain, prioritised = (
        sum(updates_to_solve(seeds_of(0, run), agent, settings, 0, compiled=False)["updates"] for run in range(3))
        for agent in (DynaQ, PrioritisedSweeping)
    )
    assert 5 * prioritised < plain


def test_the_error_of_samples_follows_the_formula():
    errors = np.array([sample_errors(seeds_of(0, run), 10, np.array([1, 10]))["squared_error"] for run in range(1000)])
    assert_near(errors[:, 0], 0.9)
    assert_near(errors[:, 1], 0.09)


def test_the_planners_true_value_is_that_of_its_greedy_policy():
    task = RandomTask()
    task.env_init({"num_states": 30, "branching": 2, "seed": 0})
    planner = ExpectedUpdates(task, 1.0, on_policy=True, seed=0)
    for _ in range(2):
        planner.plan(40)
        exact = task.model().state_values(planner.action_values.argmax(axis=1))[0]
        assert planner.true_value() == pytest.approx(exact, abs=2e-3)


def test_random_tasks_have_the_stated_and_the_printed_heights():
    runs = [start_values(seeds_of(0, run), {"branching": 3}, np.array([0, 20_000]), compiled=True) for run in range(40)]
    heights = {"true uniform": 3.22, "true on-policy": 2.82, "estimated uniform": 1.71, "estimated on-policy": 1.56}
    for name, height in heights.items():
        assert_near([run[name][-1] for run in runs], height)
