"""The rest of an identified agent: its features, and its answers to the course's messages."""

import re
from typing import Any

import numpy as np

from environments.mountain_car import SPEC as MOUNTAIN_CAR
from environments.pendulum import DISCRETE as PENDULUM
from experiments.checking.identification.linear import Identity
from experiments.checking.identification.lives import GENERIC, Setup, live
from experiments.checking.identification.names import plain
from experiments.checking.identification.networks import first_weights
from experiments.checking.identification.references import agree
from experiments.checking.identification.values import View, begin_alike, find_views
from experiments.checking.inspection import parts, shown
from experiments.checking.report import Fault, Skip
from experiments.checking.settings import Asked, declared
from rlglue import Spec

TILINGS, TILES = 16, 10


def _count(setup: Setup, key: str) -> int:
    given = Asked({**setup.subject.stage.facts, **setup.subject.settings}, set(), set())
    return int(setup.value(key, key) or given.get(key) or 0) if key in setup.reads else 0


def telling_states(setup: Setup) -> Setup:
    """The same, on states at the borders of its groups. The course's walk counts its states from 1."""
    counts_from_one = setup.answers("get state value")
    has_groups = "num_groups" in setup.reads - declared(setup.subject.cls)
    if np.ndim(setup.observations[0]) or not (counts_from_one or has_groups):
        return setup
    count = _count(setup, "num_states")
    size = count // (_count(setup, "num_groups") or count or 1)
    last = count if counts_from_one else count - 1
    states = [state for state in (1, size, size + 1, 2 * size, 2 * size + 1, count - size, last) if 1 <= state <= last]
    return setup.but(states) if states else setup


def start(identity: Identity) -> None:
    """Values must begin where the settings say."""
    setup, view = identity.setup, identity.views[0]
    if identity.name == "neural-td" and setup.answers("get state value") and "num_hidden_layer" in setup.reads:
        return first_weights(identity)
    keys = sorted(setup.reads & {"initial_value", "initial_weights"})
    is_course = any(map(setup.answers, ("get_values", "get state value", "get avg reward"))) and isinstance(view, View)
    if is_course and not keys and not setup.other_settings:
        for part, values in zip(identity.views, identity.read(begin_alike(setup)), strict=True):
            if values.any():
                raise Fault("wrong-start", f"The course starts self.{part.store} at 0, and not at {values.max():g}")
        return None
    if len(keys) != 1 or not isinstance(view, View) or not view.is_binary or view.counts or declared(setup.subject.cls):
        raise Skip("no setting says where its values start")
    found = view.read(begin_alike(setup.but(None, **{keys[0]: 0.6})))
    if not any(agree(found, np.array(0.6 * cells)).all() for cells in (1, view.width)):
        raise Fault("wrong-start", f"With {keys[0]}=0.6, its values began as {shown(found[0])}")


def features(identity: Identity, task: Spec | None) -> None:
    """`task` is the spec of the environment that the user named, if any."""
    setup, view = identity.setup, identity.views[0]
    if not isinstance(view, View) or identity.name.startswith("bandit") or declared(setup.subject.cls):
        return
    shares = view.overlap / view.overlap.diagonal()
    if "num_groups" in setup.reads and view.width == 1:
        size = max(_count(setup, "num_states") // _count(setup, "num_groups"), 1)
        if _count(setup, "num_states") % size:
            raise Skip("its states do not divide evenly into groups")
        firsts = (1,) if setup.answers("get state value") else (1, 0)
        groupings = [(np.array(setup.observations) - first) // size for first in firsts]
        if not any(np.array_equal(shares, groups[:, None] == groups) for groups in groupings):
            one, other = np.argwhere(shares != (groupings[0][:, None] == groupings[0]))[0]
            pair = f"States {setup.observations[one]} and {setup.observations[other]}"
            what = f"{pair} are in {'one group' if shares[one, other] else 'two groups'}"
            raise Fault("wrong-features", f"{what}, although states count from 1 and each group has {size}")
    elif {"num_tiles", "num_tilings"} <= setup.reads and np.ndim(setup.observations[0]):
        _tiles(identity, task)
    elif view.distinct == view.shape[1] and len(shares) > 2 and np.ndim(setup.observations[0]) == 0:
        raise Fault("wrong-state", f"Every update changes the same entries of self.{view.store}, whatever the state")


def _tiles(identity: Identity, task: Spec | None) -> None:
    """Two points share a part of their tiles that falls evenly to 0 over the width of one tile."""
    setup = identity.setup
    names = plain(" ".join(type(part).__name__ for part in parts(setup.begin().instance, depth=2)))
    task = PENDULUM if "pendulum" in names else MOUNTAIN_CAR if "mountaincar" in names else task
    if task is None or not task.low or not np.isfinite([task.low, task.high]).all():
        raise Skip("the range that its tiles should cover is unknown; name the environment with --env")
    low, span = np.array(task.low), np.subtract(task.high, task.low)
    middle, axes = low + 0.43 * span, np.eye(len(low))[:4]
    moves = [(axis, shift) for axis in range(len(axes)) for shift in (0.25, 0.75)]
    points = [middle, *(middle + axes[axis] * span * shift / TILES for axis, shift in moves)]
    ends = [np.array([angle, middle[1]]) for angle in (-3.1, 3.1)] if task.names == PENDULUM.names else []
    view = _same_view(identity, setup.but(points + ends, num_tilings=TILINGS, num_tiles=TILES))
    given = f"With num_tilings={TILINGS} and num_tiles={TILES}"
    if view.width != TILINGS:
        raise Fault("wrong-features", f"{given}, an update changed {view.width} weights")
    for (axis, shift), shared in zip(moves, view.overlap[0, 1:], strict=False):
        if abs(shared - (due := (1 - shift) * TILINGS)) > 2:
            apart = f"{shift} of a tile's width apart in {task.names[axis] if task.names else f'entry {axis}'}"
            raise Fault("wrong-features", f"{given}, two states {apart} shared {shared:.0f} tiles, and not {due:.0f}")
    if ends and not view.overlap[-1, -2] and "pendulum" in names:
        raise Fault("wrong-features", "The angles −3.1 and 3.1 shared no tile, so the tiles do not wrap round")
    for knob, view in zip(
        ("critic", "actor") if "actor" in setup.turned else ("step_size",), identity.views, strict=False
    ):
        rate = view.step / view.width / (1 - 1 / view.shape[1] if view.is_actor else 1)
        largest = max((setup.original.settings.get(key) or 0 for key in GENERIC[knob][1]), default=0)
        is_whole = view.width > 1 and np.isclose(rate, setup.turned.get(knob, -1))
        if is_whole and (largest * view.width > 2 or re.search("(pendulum|mountaincar)tilecoder", names)):
            what = f"It does not divide the step size of self.{view.store} by num_tilings, so its updates overshoot"
            raise Fault("wrong-update", what)


def _same_view(identity: Identity, setup: Setup) -> View:
    known = identity.views[0]
    for view in find_views(setup):
        if (view.store, view.shape[1]) == (known.store, known.shape[1]):
            return view
    raise Skip("its weights were not found again at other settings")


def messages(identity: Identity) -> None:
    setup = identity.setup
    player = begin_alike(setup)
    log = live(player, lambda _: [], 14, is_episodic=identity.is_episodic)
    while identity.is_episodic and log[-1].method != "agent_end":
        log += [log[-1]._replace(method="agent_step", reward=0.9), log[-1]._replace(method="agent_end", reward=0.4)]
        player.step(0.9, 0)
        player.end(0.4)
    values = identity.read(player)
    start = max(at for at, event in enumerate(log) if event.method == "agent_start")
    due: dict[str, Any] = {"get_sum_reward": sum(event.reward for event in log[start:])}
    if values[0].shape[1] == 1 and np.ndim(setup.observations[0]) == 0:
        due |= {"get_values": values[0][:, 0], "get state value": values[0][:, 0]}
    if len(values) == 3:
        due["get avg reward"] = values[2][0, 0]
    for message in filter(setup.answers, due):
        try:
            reply = player.instance.agent_message(message)
        except (TypeError, ValueError) as error:
            if "0-dimensional" not in str(error.__cause__ or error):
                raise
            advice = "as the course's NumPy allowed and today's does not: add .item()"
            raise Skip(f"agent_message uses an array of one entry as a number, {advice}") from None
        answer = np.ravel(np.array(np.nan if reply is None else reply, float))
        readings = [answer]
        if np.ndim(due[message]):
            places = [np.array(setup.observations) - first for first in (1, 0)]
            readings = [answer[place] for place in places if place.max() < len(answer)]
        if not any(agree(reading, np.ravel(due[message])).all() for reading in readings):
            what = f"It answered {message!r} with {shown(reply)}, which does not agree with {shown(due[message])}"
            raise Fault("wrong-answer", what)
