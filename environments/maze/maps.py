"""Text maps of mazes, and the tables of moves that they stand for. docs/assignments/dyna.md describes the format."""

import functools
import re
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rlglue import SettingsError
from rlglue.errors import suggestion

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # up, right, down, left, as (row, column)
NO_WAY = -1
MAX_CHARACTERS = 2_000_000
_CHANGE = re.compile(r"after\s+([1-9]\d{0,2}(?:,\d{3}){1,5}|\d{1,18})(?:\s+steps?)?\s*:?", re.IGNORECASE)
_Lines = list[tuple[int, str]]  # rows of a grid, with their line numbers

# Sutton and Barto, 2nd edition, Figures 8.2, 8.4 and 8.5.
LAYOUTS = {
    "dyna": """
        .......#G
        ..#....#.
        S.#....#.
        ..#......
        .....#...
        .........
    """,
    "blocking": """
        ........G
        .........
        .........
        ########.
        .........
        ...S.....
        after 1000
        ........G
        .........
        .........
        .########
        .........
        ...S.....
    """,
    "shortcut": """
        ........G
        .........
        .........
        .########
        .........
        ...S.....
        after 3000
        ........G
        .........
        .........
        .#######.
        .........
        ...S.....
    """,
}


class MazeMap(NamedTuple):
    """A maze through all its stages. Cells are numbered row by row from the top left.

    Attributes:
        walls: Shape (stages, rows, columns).
        changes: For each stage but the first, the number of steps after which it begins.
        starts: The start cell of each stage.
        moves: The cell that an action leads to, shape (stages, cells, actions).
        distances: The fewest steps to a goal, or `NO_WAY`, shape (stages, cells).
    """

    walls: np.ndarray
    changes: np.ndarray
    starts: np.ndarray
    moves: np.ndarray
    distances: np.ndarray


def read_map(layout: str | Path) -> MazeMap:
    """The maze that a built-in name, a map's own text or the path of a file stands for."""
    if isinstance(layout, str) and (layout in LAYOUTS or "\n" in layout or re.fullmatch(r"[.#SG\s]*", layout)):
        text, source = LAYOUTS.get(layout, layout), "The maze map"
    else:
        text, source = _file_text(Path(layout)), f"The maze map {layout}"
    try:
        return MazeMap(*(table.copy() for table in _parse(text)))  # copies, so that no run can change another's
    except SettingsError as error:
        raise SettingsError(f"{source} {error}") from None


def _file_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise SettingsError(f"The maze map {path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise SettingsError(
            f"The maze layout {str(path)!r} is neither one of {', '.join(LAYOUTS)} nor a readable file "
            f"({error.strerror}).{suggestion(str(path), LAYOUTS)}"
        ) from None


@functools.lru_cache(8)
def _parse(text: str) -> MazeMap:
    if len(text) > MAX_CHARACTERS:
        raise SettingsError(f"is longer than the limit of {MAX_CHARACTERS:,} characters.")
    stages = _stages(text)
    grids: list[np.ndarray] = []
    moves, distances = [], []
    for step, lines in stages.items():
        when = f" after step {step}" if step else ""
        grid = _grid(lines, when)
        if grids and grid.shape != grids[0].shape:
            before, after = "{} × {}".format(*grids[0].shape), "{} × {}".format(*grid.shape)
            raise SettingsError(f"changes size{when}, from {before} to {after}. Every grid needs the same size.")
        grids.append(grid)
        moves.append(moves_among(grid == "#"))
        distances.append(_distances(moves[-1], np.flatnonzero(grid == "G").tolist()))
        if distances[-1][np.argmax(grid == "S")] == NO_WAY:
            raise SettingsError(f"has no reachable goal{when}: walls block every way from S to G.")
    starts = np.array([np.argmax(grid == "S") for grid in grids])
    changes = np.array(list(stages)[1:], np.int64)
    return MazeMap(np.array(grids) == "#", changes, starts, np.array(moves), np.array(distances))


def _stages(text: str) -> dict[int, _Lines]:
    """Each grid's lines, under the number of steps after which it holds."""
    stages: dict[int, _Lines] = {0: []}
    step = 0
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if change := _CHANGE.fullmatch(line):
            earlier, step = step, int(change[1].replace(",", ""))
            if step <= earlier:
                raise SettingsError(f"has {line!r} on line {number}, but that change must come after step {earlier}.")
            stages[step] = []
        elif stray := re.search(r"[^.#SG]", line):
            raise SettingsError(
                f"has {stray[0]!r} on line {number}. A row holds only . (free), # (wall), S (start) and G (goal), "
                "and a change is a line such as 'after 1000'."
            )
        elif line:
            stages[step].append((number, line))
    return stages


def _grid(lines: _Lines, when: str) -> np.ndarray:
    if not lines:
        raise SettingsError(f"has no rows{when or ' to begin with'}.")
    first, width = lines[0][0], len(lines[0][1])
    for number, line in lines:
        if len(line) != width:
            raise SettingsError(f"is ragged: line {number} has {len(line)} cells, but line {first} has {width}.")
    grid = np.array([list(line) for _, line in lines])
    if (starts := np.count_nonzero(grid == "S")) != 1:
        found = f"{starts} starts" if starts else "no start"
        raise SettingsError(f"has {found}{when}. Mark exactly one cell with S; a further grid needs an 'after' line.")
    if "G" not in grid:
        raise SettingsError(f"has no goal{when}. Mark at least one cell with G.")
    return grid


def moves_among(walls: np.ndarray) -> np.ndarray:
    """Where each move leads. Only entering a wall is barred, so an agent on whose cell one appears can walk out."""
    blocked = np.pad(walls, 1, constant_values=True)
    row, column = np.indices(walls.shape)
    cell, width = row * walls.shape[1] + column, walls.shape[1]
    targets = [
        np.where(blocked[row + 1 + down, column + 1 + right], cell, cell + down * width + right)
        for down, right in MOVES
    ]
    return np.stack(targets, axis=-1).reshape(-1, len(MOVES))


def _distances(moves: np.ndarray, goals: list[int]) -> np.ndarray:
    """Breadth-first search from the goals. Between free cells every move can be reversed."""
    neighbours, found = moves.tolist(), [NO_WAY] * len(moves)
    for goal in goals:
        found[goal] = 0
    frontier = deque(goals)
    while frontier:
        cell = frontier.popleft()
        for neighbour in neighbours[cell]:
            if found[neighbour] == NO_WAY:
                found[neighbour] = found[cell] + 1
                frontier.append(neighbour)
    distances = np.array(found)
    onward = np.where(distances == NO_WAY, len(moves), distances)[moves].min(axis=1)  # for the way out of a wall
    return np.where((distances == NO_WAY) & (onward < len(moves)), onward + 1, distances)
