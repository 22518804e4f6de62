"""The maze, its map reader and its picture."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from agents import RandomAgent
from environments import Maze
from environments.maze.maps import LAYOUTS, MAX_CHARACTERS, read_map
from experiments import Experiment
from rlglue import ContractError, SettingsError

UP, RIGHT, DOWN, LEFT = range(4)
CHANGING = "S.G\n...\nafter 5\nS#G\n...\n"


def maze(layout="dyna"):
    environment = Maze()
    environment.env_init({"layout": layout})
    environment.env_start()
    return environment


def walk(environment, *actions):
    return [environment.env_step(action) for action in actions]


def test_the_books_layout():
    environment = maze()
    assert (environment.spec.num_states, environment.env_start()) == (54, 18)
    assert np.argwhere(environment.walls[0]).tolist() == [[0, 7], [1, 2], [1, 7], [2, 2], [2, 7], [3, 2], [4, 5]]
    assert walk(environment, LEFT, RIGHT, RIGHT) == [(0, 18, False), (0, 19, False), (0, 19, False)]
    outcomes = walk(environment, DOWN, DOWN, RIGHT, RIGHT, UP, *[RIGHT] * 5, UP, UP, UP)
    assert outcomes[-1] == (1, 8, True)
    assert not any(reward or terminal for reward, _, terminal in outcomes[:-1])
    assert environment.shortest_path == 14


def test_a_random_walk_has_the_known_hitting_time():
    environment = maze()
    cells = np.flatnonzero(~environment.walls[0].ravel() & (environment.distances[0] > 0))
    transitions = np.eye(54)[environment.moves[0]].mean(axis=1)[np.ix_(cells, cells)]
    times = np.linalg.solve(np.eye(46) - transitions, np.ones(46))
    assert times[cells == 18] == pytest.approx(868.7, abs=0.05)


@pytest.mark.parametrize(("layout", "step", "lengths"), [("blocking", 1000, [10, 16]), ("shortcut", 3000, [16, 10])])
def test_the_walls_change_at_the_exact_step_across_episodes(layout, step, lengths):
    environment = maze(layout)
    for _ in range(step - 1):
        environment.env_start()
        environment.env_step(DOWN)
    before = environment.shortest_path
    environment.env_step(DOWN)
    assert [before, environment.shortest_path] == lengths


@pytest.mark.parametrize(("waits", "cell"), [(4, 1), (5, 0)])
def test_the_last_step_before_a_change_is_made_in_the_old_maze(waits, cell):
    assert walk(maze(CHANGING), *[UP] * waits, RIGHT)[-1][1] == cell


def test_an_agent_under_a_new_wall_walks_out_but_not_back():
    cells = [cell for _, cell, _ in walk(maze(CHANGING), *[UP] * 4, RIGHT, UP, DOWN, UP)]
    assert cells[4:] == [1, 1, 4, 4]


def test_an_agent_walled_off_from_the_goal_is_cut_off():
    environment = maze("..SG\nafter 2\n.#SG")
    walk(environment, LEFT)
    assert not environment.truncated
    assert walk(environment, LEFT) == [(0, 0, False)]
    assert environment.truncated
    experiment = Experiment(Maze, RandomAgent, env_info={"layout": "..SG\nafter 2\n.#SG"}, runs=40, episodes=2)
    result = experiment.run(workers=1, compiled=False)
    assert result.cut_off.any()
    assert (result.returns == ~result.cut_off).all()


def test_start_and_goals_may_move_and_goals_may_be_several():
    environment = maze("GS.G\nafter 1\nG..S")
    assert walk(environment, LEFT) == [(1, 0, True)]
    assert (environment.env_start(), environment.shortest_path) == (3, 3)


@pytest.mark.parametrize("action", [-1, 4])
def test_actions_out_of_range(action):
    with pytest.raises(ContractError, match="0 to 3"):
        maze().env_step(action)


@pytest.mark.parametrize(
    "text",
    [
        CHANGING.replace("\n", "\r\n"),
        CHANGING.replace("\n", "\r"),
        CHANGING.replace("\n", " \t\n\n"),
        "\ufeff" + CHANGING.strip(),
        "\n  " + CHANGING.replace("\n", "\n  "),
        CHANGING.replace("after 5", "After 5 steps:"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text, tmp_path):
    path = tmp_path / "my maze.txt"
    path.write_bytes(text.encode())
    for layout in (path, str(path)):
        np.testing.assert_equal(read_map(layout), read_map(CHANGING))


def test_a_step_count_may_have_commas():
    assert read_map("SG\nafter 12,000\nGS").changes.tolist() == [12000]


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("S..\n\n.G\n", "ragged: line 3 has 2 cells, but line 1 has 3"),
        ("...\n..G", "no start"),
        ("S.G\nS..", "2 starts"),
        ("S..\n...", "no goal"),
        ("S#G", "no reachable goal"),
        ("S.G\nafter 7\nS#G", "no reachable goal after step 7"),
        ("S.G\nafter 7\nS..G", "changes size after step 7, from 1 × 3 to 1 × 4"),
        ("S.G\nafter 7\nS.G\nafter 7\nS.G", "line 4, but that change must come after step 7"),
        ("S.G\nafter 7\n", "no rows after step 7"),
        ("S.G\nafter -7\nS.G", "a line such as 'after 1000'"),
        ("S.G\n.x.", "'x' on line 2"),
        ("S G\n...", "' ' on line 1"),
        ("", "no rows"),
        ("shortcutt", "Did you mean 'shortcut'"),
        ("no/such/file.txt", "nor a readable file"),
        pytest.param("SG\n" + "." * MAX_CHARACTERS, "longer than the limit", id="huge"),
        (7, "layout=7"),
    ],
)
def test_a_bad_map_is_refused_with_the_cause(layout, cause):
    with pytest.raises(SettingsError, match=cause):
        maze(layout)


def test_a_file_in_another_encoding_is_refused(tmp_path):
    (tmp_path / "map").write_text(CHANGING, encoding="utf-16")
    with pytest.raises(SettingsError, match="Save it as UTF-8"):
        maze(tmp_path / "map")


def test_mazes_share_no_tables():
    maze().moves[:] = 0
    assert maze().moves.any()


@given(st.integers(1, 5), st.integers(2, 5), st.randoms())
def test_shortest_paths_agree_with_scipy(rows, columns, random):
    cells = random.choices("..#", k=rows * columns)
    start, goal = random.sample(range(len(cells)), 2)
    cells[start], cells[goal] = "S", "G"
    places, free = np.array(list(np.ndindex(rows, columns))), np.array(cells) != "#"
    adjacent = (np.abs(places[:, None] - places).sum(axis=2) == 1) & np.outer(free, free)
    expected = shortest_path(adjacent.astype(float))[start, goal]
    text = "\n".join(map("".join, np.reshape(cells, (rows, columns))))
    if np.isinf(expected):
        with pytest.raises(SettingsError, match="no reachable goal"):
            maze(text)
    else:
        assert maze(text).shortest_path == expected


class Valuing:
    def __init__(self, values):
        self.action_values = lambda cell: np.array(values)


def test_the_picture_follows_the_agent_and_the_walls():
    environment = maze(CHANGING)
    pictures = [environment.render()]
    for actions in ([DOWN], [DOWN] * 3, [DOWN]):
        walk(environment, *actions)
        pictures.append(environment.render())
    assert (pictures[0].shape, pictures[0].dtype) == ((120, 180, 3), np.uint8)
    assert [np.array_equal(pictures[at], pictures[at + 1]) for at in range(3)] == [False, True, False]


def test_the_picture_shows_values_as_shades_and_the_policy_as_arrows():
    def cell(values):
        return maze("S.G").render(Valuing(values))[:, 60:120].sum(axis=2)

    assert cell([0.9] * 4)[5, 5] < cell([0.1] * 4)[5, 5]
    assert cell([1.0] * 4)[20:40, 20:40].min() > 300  # no arrow at a tie
    for action, barb in enumerate([(24, 27), (27, 36), (36, 27), (27, 24)]):
        assert [cell(np.eye(4)[other])[barb] < 100 for other in range(4)] == [other == action for other in range(4)]


def test_a_large_maze_still_draws():
    rows = [row * 40 for row in LAYOUTS["dyna"].replace("S", ".").split()]
    assert maze("\n".join([*rows, "S".ljust(360, ".")])).render().shape == (21, 1080, 3)
