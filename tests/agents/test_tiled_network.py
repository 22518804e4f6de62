"""The tiled products and the quick tanh, as machine code."""

import copy

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agents.network import Network
from agents.network.activations import Tanh
from rlglue import compiled, matrices
from rlglue.pairing import callable_side


@compiled(checked=False)
class Parts:
    def products(self, a, b, first, second, turned):
        matrices.multiply(a, b, first)
        matrices.transpose(a, turned)
        matrices.multiply(turned.T, b, second)


PARTS = callable_side(Parts(), ("products",), True)


def draws(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@given(st.integers(2, 19), st.integers(2, 19), st.integers(2, 150))
@example(17, 17, 64 + 16 + 4 + 1)
def test_products_and_transposes_at_every_remainder(rows, depth, width):
    a, b, turned = draws(0, rows, depth), draws(1, depth, width), draws(2, depth, rows)
    room = np.full((2, rows + 1, width), 7, np.float32)
    PARTS.products(a, b, room[0, :rows], room[1, :rows], turned)
    np.testing.assert_allclose(room[0, :rows], a.astype(float) @ b, atol=1e-4)
    assert np.array_equal(turned, a.T) and np.array_equal(*room) and (room[:, rows] == 7).all()


@pytest.mark.parametrize("wrong", range(5))
def test_shapes_that_do_not_fit_are_refused(wrong):
    with pytest.raises(ValueError, match=r"fit|mismatch|broadcast"):
        PARTS.products(*(draws(0, 3 if position == wrong else 2, 2) for position in range(5)))


def test_tanh_is_close_and_passes_nan():
    x = np.float32([[*np.linspace(-12, 12, 20_001), 1e-20, 1e30, -np.inf, np.nan]])
    found = x.copy()
    callable_side(Tanh(), ("apply",), True).apply(found, np.zeros(x.size, np.float32))
    np.testing.assert_allclose(found, np.tanh(x.astype(float)), rtol=1e-6)


def test_a_compiled_tiled_network_gives_the_plain_gradient():
    network = Network((3, 21, 18, 2), np.random.default_rng(0), 6, activation="tanh", tiled=True, spare=2)
    network.parameters[:] += draws(0, network.size) / 4
    twin, inputs, errors = copy.deepcopy(network), draws(1, 5, 3), draws(2, 5, 2)
    fast = callable_side(network, ("forward", "backward"), True)
    np.testing.assert_allclose(fast.forward(inputs), twin.forward(inputs), atol=1e-5)
    fast.backward(inputs, errors)
    twin.backward(inputs, errors)
    np.testing.assert_allclose(network.gradient, twin.gradient, atol=2e-5)
