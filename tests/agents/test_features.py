import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import tiles3
from agents.features import Table, TileCoder
from agents.features.vectors import BinaryVector
from rlglue import ContractError, SettingsError


def active(coder, observation):
    x = coder.new_vector()
    coder.encode(np.array(observation, float), x)
    return x.indices.tolist()


def test_tiles3_gives_out_indices_on_first_visit():
    iht = tiles3.IHT(1024)
    assert tiles3.tiles(iht, 8, [3.6, 7.21]) == [0, 1, 2, 3, 4, 5, 6, 7]
    assert tiles3.tiles(iht, 8, [3.7, 7.21]) == [0, 1, 2, 8, 4, 5, 6, 7]
    assert tiles3.tiles(iht, 8, [4, 7]) == [9, 10, 11, 8, 4, 12, 6, 7]
    assert tiles3.tiles(iht, 8, [-37.2, 7]) == [13, 14, 15, 16, 17, 18, 19, 20]


def test_tiles3_hashes_and_coordinates():
    assert tiles3.tiles(4096, 4, [3.6, 7.21]) == tiles3.tiles(np.int64(4096), 4, [3.6, 7.21]) == [101, 4082, 2982, 2761]
    assert tiles3.tiles(None, 4, [3.6, -0.3], [2]) == [[0, 3, -1, 2], [1, 3, 0, 2], [2, 4, 1, 2], [3, 4, 1, 2]]
    wrapped = tiles3.tileswrap(None, 4, [3.6, -0.3], [4, None], [2])
    assert wrapped == [[0, 3, -1, 2], [1, 3, 0, 2], [2, 0, 0, 2], [3, 0, -1, 2]]


def test_a_full_iht_collides_but_not_quietly():
    iht = tiles3.IHT(6)
    assert tiles3.tiles(iht, 4, [0.0]) == [0, 1, 2, 3]
    with pytest.warns(UserWarning, match="full"):
        assert tiles3.tiles(iht, 4, [5.0]) == [4, 5, 3, 2]
    assert iht.overfullCount == 2 and iht.fullp()
    assert tiles3.tiles(iht, 4, [5.0], readonly=True) == [4, 5, None, None]


@given(st.integers(1, 20), st.lists(st.integers(1, 7), min_size=1, max_size=4), st.integers(0, 2**32))
def test_the_fast_coder_has_the_geometry_of_tiles3(num_tilings, num_tiles, seed):
    low, high = np.full(len(num_tiles), -1.3), np.arange(len(num_tiles)) + 0.4
    grid = num_tilings * math.prod(count + 1 for count in num_tiles)
    direct, first_visit = (TileCoder(low, high, num_tilings, num_tiles, size) for size in (grid, grid - 1))
    iht, renaming = tiles3.IHT(grid), {}
    for point in np.random.default_rng(seed).uniform(low, high, (min(12, grid // num_tilings - 1), len(low))):
        expected = tiles3.tiles(iht, num_tilings, (point - low) / (high - low) * num_tiles)
        assert active(first_visit, point) == expected
        for ours, theirs in zip(active(direct, point), expected, strict=True):
            assert renaming.setdefault(ours, theirs) == theirs and 0 <= ours < direct.size
    assert len(set(renaming.values())) == len(renaming)


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
@pytest.mark.filterwarnings("ignore:overflow")
def test_inputs_beyond_the_bounds_count_as_on_them(x, y):
    coder = TileCoder((0, 0), (1, 1))
    assert active(coder, (x, y)) == active(coder, np.clip((x, y), 0, 1))
    assert max(active(coder, (x, y))) < coder.size == 648


def test_a_full_table_names_the_size_needed_unless_hashing():
    points = np.random.default_rng(0).random((200, 2))
    with pytest.raises(SettingsError, match="iht_size=648"):
        coder = TileCoder((0, 0), (1, 1), iht_size=100)
        [active(coder, point) for point in points]
    coder = TileCoder((0, 0), (1, 1), iht_size=100, hashing=True)
    indices = [active(coder, point) for point in points]
    assert set(np.ravel(indices)) == set(range(100))
    assert indices == [active(coder, point) for point in points]


def test_bad_bounds_and_observations_are_refused():
    with pytest.raises(SettingsError, match="finite bounds"):
        TileCoder((0, -np.inf), (1, np.inf))
    with pytest.raises(SettingsError, match="each of the 2 dimensions"):
        TileCoder((0, 0), (1, 1), num_tiles=(3,))
    for observation in ((0.5, np.nan), (0.5,)):
        with pytest.raises(ContractError):
            active(TileCoder((0, 0), (1, 1)), observation)
    for state in (-1, 4, 1.5):
        with pytest.raises(ContractError, match="states 0 to 3"):
            Table(4).encode(state, Table(4).new_vector())


@pytest.mark.parametrize("count", [5, 63, 64, 67, 256])
def test_a_long_sum_takes_every_term_once(count):
    rng, x, q = np.random.default_rng(0), BinaryVector(count), np.empty(3)
    weights, x.indices[:] = rng.integers(1000, size=(500, 3)).astype(float), rng.integers(500, size=count)
    x.dot_each(weights, 3, q)
    assert q.tolist() == [x.dot(weights, action) for action in range(3)] == weights[x.indices].sum(0).tolist()
