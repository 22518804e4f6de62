"""Any state that is saved comes back the same, through JSON, or is refused by name."""

import collections
import enum
import json
import random
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from rlglue import Fixed
from rlglue.saving import Catalogue, Unsaved
from rlglue.state import Snapshot

Pair = collections.namedtuple("Pair", "left right")
Mode = enum.Enum("Mode", "EXPLORE EXPLOIT")


@dataclass(frozen=True, slots=True)
class Key:
    row: int


def through_json(fill, start=lambda: SimpleNamespace(table=np.zeros(6), rng=np.random.default_rng(0))):
    """An object after `fill`, and another that was given its state."""
    objects = start(), start()
    writer, reader = (Catalogue([value], [Pair, Mode, Key, Fixed, random.Random]) for value in objects)
    fill(objects[0])
    saved, memory = writer.save({"agent": objects[0]})
    assert reader.restore(json.loads(json.dumps(saved)), memory)["agent"] is objects[1]
    assert Snapshot(objects[0]).difference(Snapshot(objects[1])) is None
    return objects


keys = st.integers() | st.text() | st.builds(Key, st.integers()) | st.tuples(st.booleans(), st.none())
leaves = (
    keys
    | st.floats()
    | st.binary()
    | st.sampled_from(Mode)
    | st.builds(Fixed, st.integers())
    | st.builds(np.float32, st.floats(width=32))
)
leaves |= arrays.arrays(arrays.floating_dtypes() | arrays.integer_dtypes(), arrays.array_shapes(min_dims=0, min_side=0))
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner)
        | st.builds(Pair, inner, inner)
        | st.dictionaries(keys, inner)
        | st.builds(collections.deque, st.lists(inner), st.just(5))
        | st.builds(SimpleNamespace, a=inner)
    ),
    max_leaves=10,
)


@given(values)
def test_any_nesting_comes_back(value):
    through_json(lambda holder: setattr(holder, "value", value))


def test_views_aliases_and_cycles_stay_so():
    def fill(holder):
        holder.table[:] = range(6)
        holder.odd, holder.new = holder.table[::-2], np.asfortranarray(np.arange(6.0).reshape(2, 3))
        holder.row, holder.twice = holder.new[1], [[]] * 2
        holder.twice[0].append(holder)
        holder.counts = collections.defaultdict(list, {1: [2]})

    _, copy = through_json(fill)
    copy.table[5], copy.row[0] = -1, -2
    assert copy.odd[0] == -1 and copy.new[1, 0] == -2 and copy.twice[0] is copy.twice[1] and copy.twice[0][0] is copy
    assert copy.counts[7] == []


def test_generators_go_on_alike_and_have_the_same_children():
    def fill(holder):
        holder.others = [*holder.rng.spawn(2), np.random.RandomState(3), random.Random(4)]
        holder.others[2].randn(), holder.others[3].gauss(), holder.rng.integers(5, dtype=np.uint32)
        holder.draw = holder.others[0].random

    first, second = (
        [
            holder.draw(),
            holder.rng.spawn(1)[0].random(),
            holder.others[0].spawn(1)[0].random(),
            holder.others[2].randn(),
        ]
        for holder in through_json(fill)
    )
    assert first == second


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (iter([1]), "agent.value holds a list_iterator"),
        (lambda: 0, "function"),
        (np.array([None]), "objects"),
        (collections.ChainMap(), "ChainMap"),
    ],
)
def test_the_rest_is_refused(value, words):
    with pytest.raises(Unsaved, match=words):
        through_json(lambda holder: setattr(holder, "value", value))


def test_other_objects_do_not_take_the_state():
    saved = Catalogue([first := SimpleNamespace(q=np.zeros(3))]).save({"agent": first})
    for other, words in ((SimpleNamespace(q=np.zeros(4)), "shape"), (SimpleNamespace(q=[]), "other classes")):
        with pytest.raises(Unsaved, match=words):
            Catalogue([other]).restore(*saved)
