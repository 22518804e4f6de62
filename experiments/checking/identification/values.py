"""Find where an agent keeps its values: in the numbers that differ when one and the same call pays another reward."""

import copy
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from experiments.checking.identification.lives import Setup
from experiments.checking.inspection import leaf_at, leaves
from experiments.checking.probes.subject import Player
from rlglue.state import Snapshot

Cell = tuple[tuple[Any, ...], int]  # the path to an array or number, and a place in it
Response = dict[Cell, tuple[float, float]]  # the change for each unit of reward, and the number after a reward of 0
PRIZE = 1.0  # an agent that clips its rewards leaves this one alone


def store_of(path: tuple[Any, ...]) -> str:
    """The attribute that a path belongs to, whatever the state or action."""
    return ".".join([path[0], *(key for key in path[1:] if isinstance(key, str) and re.fullmatch("[A-Za-z_]+", key))])


def respond(player: Player, method: str, state: int) -> dict[str, Response]:
    """How each attribute takes the reward for the action just chosen. The agent is left as it was."""
    snapshot, readings = Snapshot(player.instance), []
    streams = np.random.get_state(), random.getstate()
    for reward in (0.0, PRIZE):
        player.end(reward) if method == "agent_end" else player.step(reward, state)
        readings.append(leaves(player.instance))
        snapshot.restore()
        np.random.set_state(streams[0])
        random.setstate(streams[1])
    found: dict[str, Response] = defaultdict(dict)
    for path, paid in readings[1].items():
        unpaid = readings[0].get(path, 0 * paid)
        if unpaid.shape == paid.shape and (paid.dtype.kind == "f" or paid.ndim == 0):
            for at in np.flatnonzero(paid != unpaid).tolist():
                found[store_of(path)][path, at] = (paid.flat[at] - unpaid.flat[at]) / PRIZE, unpaid.flat[at]
    return found


def _responses(setup: Setup, method: str) -> dict[tuple[int, int], dict[str, Response]]:
    """Those of each state, and of each action that it can be brought to take there."""
    player, count, found = begin_alike(setup), len(setup.observations), {}
    for state in range(count):
        taken: set[int] = set()
        for attempt in range(50 * player.subject.num_actions):
            is_stuck = attempt > 25 * player.subject.num_actions and not setup.value("discount")
            action = player.step(-1.0, state) if is_stuck else player.start(state)  # a bandit may open with one arm
            if action not in taken:
                taken.add(action)
                found[state, action] = respond(player, method, (state + 1) % count)
            if len(taken) == player.subject.num_actions and (player.subject.knows_actions or attempt > 40):
                break
    return found


class View:
    """One attribute, read as values: a row for each state, and a column for each action or just one.

    Attributes:
        features: For each value, the share that each cell has in it.
        step: How far the first value moved for each unit of reward.
        overlap: How far an update in one state moves the value of another, for a step size of 1.
    """

    def __init__(self, store: str, method: str, rows: list[list[Response]], step_size: float | None) -> None:
        self.store, self.method, self.shape = store, method, (len(rows), len(rows[0]))
        known = {cell: facts for row in rows for response in row for cell, facts in response.items()}
        cells = sorted(known, key=repr)
        slopes = np.array([[response.get(cell, (0, 0))[0] for cell in cells] for row in rows for response in row])
        peaks = np.take_along_axis(slopes, np.abs(slopes).argmax(axis=1)[:, None], axis=1)
        is_peak = np.isclose(slopes, peaks, rtol=1e-3, atol=0) & (slopes != 0)
        # An actor also lowers the other actions' preferences, and those cells are no part of this action's.
        self.is_actor = self.shape[1] > 1 and bool(np.allclose(slopes.sum(axis=1), 0)) and _is_signed(slopes)
        self.is_binary = bool((is_peak == (slopes != 0)).all()) or self.is_actor
        if self.is_actor and self.shape[1] == 2:
            is_peak = slopes > 0
        self.features = is_peak * 1.0 if self.is_binary else slopes / (step_size or 1.0)
        self.step, self.width = float(slopes[0] @ self.features[0]), int(np.count_nonzero(self.features[0]))
        first = self.features[:: self.shape[1]]
        self.overlap = first @ first.T
        self.distinct = len({row.tobytes() for row in self.features if row.any()})
        self.places: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for path, at in cells:
            self.places[path].append(at)
        self.counts: tuple[Any, ...] = ()
        slope, unpaid = known[cells[0]]
        self.default = unpaid / (1 - slope) if slope < 0.999 else 0.0  # the value of an entry that a dict still lacks

    def read(self, player: Player) -> np.ndarray:
        numbers = []
        for path, places in self.places.items():
            leaf = leaf_at(player.instance, path)
            is_there = leaf is not None and leaf.size > max(places)
            numbers.append(leaf.take(places) if leaf is not None and is_there else np.full(len(places), self.default))
        counts = np.maximum(leaf_at(player.instance, self.counts), 1) if self.counts else 1
        return (self.features @ np.concatenate(numbers)).reshape(self.shape) / counts

    def divided_by(self, counts: tuple[Any, ...]) -> View:
        """The means, if this view holds sums and that path leads to their counts."""
        view = copy.copy(self)
        view.counts = counts
        return view

    def scaled(self, step_size: float | None, share: float = 1.0) -> tuple[float, np.ndarray]:
        """The step size, which is measured if unknown, and the overlap. Tiles may share it, or each take it whole."""
        step = self.step / share
        if step_size is None:
            return abs(step) / (self.overlap[0, 0] or 1.0), self.overlap
        is_whole = not self.is_binary or abs(step - step_size * self.width) < 1e-4
        return step_size, self.overlap / (1 if is_whole else max(self.width, 1))


def _is_signed(slopes: np.ndarray) -> bool:
    return bool((slopes > 0).any() and (slopes < 0).any())


def find_views(setup: Setup) -> list[View]:
    """Every way to read some attribute as values. Which is right shows when they are compared with an algorithm."""
    views: dict[Any, View] = {}
    for view in (view for method in ("agent_end", "agent_step") for view in _views(setup, method)):
        views.setdefault((view.store, view.shape, view.features.round(6).tobytes(), repr(view.places)), view)
    return list(views.values())


def _views(setup: Setup, method: str) -> Iterator[View]:
    responses = _responses(setup, method)
    states, actions = range(len(setup.observations)), range(setup.subject.num_actions)
    for store in dict.fromkeys(store for response in responses.values() for store in response):
        rows = [[responses.get((state, action), {}).get(store, {}) for action in actions] for state in states]
        if all(len({frozenset(response) for response in row if response}) <= 1 for row in rows):
            single = [[next(filter(None, row), {})] for row in rows]
            if any(row[0] for row in single):
                yield View(store, method, single, setup.value("step_size"))
        if len(actions) > 1 and all(all(row) for row in rows):
            yield View(store, method, rows, setup.value("step_size"))


def begin_alike(setup: Setup) -> Player:
    """A new agent that has seen each state, since a tile coder numbers its tiles in the order that it meets them."""
    player = setup.begin()
    for state in range(len(setup.observations)):
        player.ask(state)
    return player
