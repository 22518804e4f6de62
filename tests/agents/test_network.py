"""The shared network and its optimisers, the replay buffer and the softmax policy."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.network import SGD, Adam, Network
from agents.network.arrays import orthogonal
from agents.network.products import product, product_transposed
from agents.policies.softmax import sample, softmax
from agents.replay import Minibatch, ReplayBuffer
from rlglue import ContractError, SettingsError, compiled
from rlglue.pairing import callable_side

widths = st.lists(st.integers(1, 7), min_size=2, max_size=5)


def draws(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def network_of(sizes, batch=3, seed=0):
    network = Network(sizes, np.random.default_rng(seed), batch)
    network.parameters[:] += draws(seed, network.size) / 4  # so that the biases count
    return network


def in_float64(network, inputs):
    for weights, biases in zip(network.weights, network.biases, strict=True):
        outputs = inputs.astype(float) @ weights + biases
        inputs = np.maximum(outputs, 0)
    return outputs


@given(widths, st.integers(0, 100))
def test_gradient_against_finite_differences(sizes, seed):
    network, inputs, errors = network_of(sizes, seed=seed), draws(seed + 1, 2, sizes[0]), draws(seed + 2, 2, sizes[-1])
    np.testing.assert_allclose(network.forward(inputs), in_float64(network, inputs), atol=1e-4)
    network.backward(inputs, errors)
    for i, start in enumerate(network.parameters.copy()):
        ends = []
        for step in (1e-5, -1e-5):
            network.parameters[i] = start + step
            ends.append((float(network.parameters[i]), (in_float64(network, inputs) * errors).sum()))
        network.parameters[i] = start
        run, rise = np.subtract(*ends)
        assert network.gradient[i] == pytest.approx(rise / run, abs=1e-4, rel=1e-4)


@compiled(checked=False)
class Products:
    def both(self, a, b, b_transposed, first, second):
        product(a, b, first)
        product_transposed(a, b_transposed, second)


@given(st.integers(2, 9), st.integers(2, 70), st.integers(2, 70))
def test_compiled_products_at_every_remainder(rows, depth, width):
    a, b, first, second = draws(0, rows, depth), draws(1, depth, width), draws(2, rows, width), draws(3, rows, width)
    products = Products()
    callable_side(products, ("both",), True).both(a, b, b.T.copy(), first, second)
    for found in (first, second):
        np.testing.assert_allclose(found, a.astype(float) @ b, atol=1e-4)


def test_compiled_gradient_of_a_deep_network_is_the_plain_one():
    network, inputs, errors = network_of((3, 21, 18, 2), 5), draws(1, 5, 3), draws(2, 5, 2)
    twin = copy.deepcopy(network)
    fast = callable_side(network, ("forward", "backward"), True)
    np.testing.assert_allclose(fast.forward(inputs), twin.forward(inputs), atol=1e-5)
    fast.backward(inputs, errors)
    twin.backward(inputs, errors)
    np.testing.assert_allclose(network.gradient, twin.gradient, atol=1e-5)


@pytest.mark.parametrize("new_optimizer", [lambda size: SGD(0.1), Adam])
def test_compiled_optimisers_and_norms_are_the_plain_ones(new_optimizer):
    ends = []
    for is_compiled in (False, True):
        network = network_of((3, 21, 2))
        optimizer = callable_side(new_optimizer(network.size), ("step",), is_compiled)
        called = callable_side(network, ("gradient_norm", "scale_gradient"), is_compiled)
        for seed in range(3):
            network.gradient[:] = draws(seed, network.size) * (np.arange(network.size) % 5 > 0)
            called.scale_gradient(1 / called.gradient_norm())
            optimizer.step(network.parameters, network.gradient)
        ends.append(network.parameters)
    np.testing.assert_allclose(*ends, atol=1e-6)
    assert (ends[0] != network_of((3, 21, 2)).parameters).mean() == pytest.approx(0.8, abs=0.01)


def test_orthogonal_weights_are_the_courses():
    rng = np.random.RandomState(1)
    first, second = orthogonal(rng, 8, 256), orthogonal(rng, 256, 4)
    np.testing.assert_allclose(first[0, :3], [0.10463099, -0.03940583, -0.03402179], atol=1e-8)
    np.testing.assert_allclose(second[0], [-0.1183481, 0.01808654, -0.0136765, 0.01545627], atol=1e-7)
    network = Network((8, 256, 4), np.random.default_rng(0))
    np.testing.assert_allclose(network.weights[0] @ network.weights[0].T, np.eye(8), atol=1e-6)
    np.testing.assert_allclose(network.weights[1].T @ network.weights[1], np.eye(4), atol=1e-6)


def test_predict_takes_any_number_of_rows():
    network, inputs = network_of((2, 5, 3)), draws(1, 8, 2)
    np.testing.assert_allclose(network.predict(inputs), in_float64(network, inputs), atol=1e-5)
    np.testing.assert_allclose(network.evaluate(inputs[7].tolist()), in_float64(network, inputs)[7], atol=1e-5)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_copies_stand_alone(clone):
    network, inputs = network_of((2, 5, 3)), draws(1, 3, 2)
    twin, before = clone(network), network.predict(inputs)
    network.parameters[:] *= 2
    assert np.array_equal(twin.predict(inputs), before)
    twin.copy_from(network)
    assert np.array_equal(twin.predict(inputs), network.predict(inputs))


def test_gradient_norm_and_scale():
    network = network_of((1, 1))
    network.gradient[:] = 3, 4
    network.scale_gradient(1 / network.gradient_norm())
    np.testing.assert_allclose(network.gradient, [0.6, 0.8])


def test_optimisers_on_paper():
    w = np.ones(1, np.float32)
    SGD(0.5).step(w, np.float32([4]))
    assert w[0] == 3
    adam = Adam(1, step_size=1, beta_m=0.5, beta_v=0.75, epsilon=1)
    adam.step(w, np.float32([4]))  # m̂ = 4 and v̂ = 16
    assert w[0] == pytest.approx(3 + 4 / 5)
    adam.step(w, np.float32([0]))  # m̂ = 1 / 0.75 and v̂ = 3 / 0.4375
    assert w[0] == pytest.approx(3.8 + (4 / 3) / (np.sqrt(48 / 7) + 1))


def test_adams_moments_never_become_denormal():
    w, adam = np.zeros(1, np.float32), Adam(1, beta_m=0.6, beta_v=0.6)
    for step in range(300):
        adam.step(w, np.float32([step == 0]))
        assert all(it == 0 or it > np.finfo(np.float32).tiny for it in (*adam.m, *adam.v, *adam.powers))
    assert adam.m[0] == adam.v[0] == 0


def test_a_network_guards_its_inputs():
    network, rng = network_of((2, 3, 1)), np.random.default_rng(0)
    for misuse in (
        lambda: network.forward(draws(0, 4, 2)),
        lambda: network.forward(draws(0, 1, 3)),
        lambda: network.backward(draws(0, 1, 2), draws(0, 2, 1)),
        lambda: network.evaluate(np.zeros(3)),
        lambda: network.copy_from(network_of((2, 1))),
    ):
        with pytest.raises(ContractError):
            misuse()
    for sizes in ((2,), (2, 0, 1), (10**5, 10**5)):
        with pytest.raises(SettingsError):
            Network(sizes, rng)


def test_replay_keeps_the_latest_and_samples_them_evenly():
    buffer, batch, rng = ReplayBuffer(3, 1), Minibatch(3000, 1), np.random.default_rng(0)
    with pytest.raises(ContractError):
        buffer.sample(rng, batch)
    state = np.zeros(1)
    for t in range(5):
        state[0] = t  # the same array each time
        buffer.add(state, t, 10 * t, t / 8, state + 1)
    buffer.sample(rng, batch)
    t = batch.actions
    np.testing.assert_allclose(np.bincount(t), [0, 0, 1000, 1000, 1000], rtol=0.1)
    found = [batch.states[:, 0], batch.rewards, batch.discounts, batch.next_states[:, 0]]
    assert np.array_equal(found, [t, 10 * t, t / 8, t + 1])


def test_softmax_gives_the_courses_check_value():
    policy = np.zeros(4)
    softmax(np.array([1.76405235, 0.40015721, 0.97873798, 2.2408932]), 4, 0.5, policy)
    np.testing.assert_allclose(policy, [0.25849645, 0.01689625, 0.05374514, 0.67086216], atol=1e-8)


@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=6), st.floats(1e-9, 1e9))
def test_softmax_never_overflows(q, tau):
    policy = np.zeros(len(q))
    softmax(np.array(q), len(q), tau, policy)
    assert policy.sum() == pytest.approx(1) and policy[np.argmax(q)] == policy.max()


def test_sampling_follows_the_probabilities():
    rng, short_of_one = np.random.default_rng(0), np.array([0, 0.25, 0.74, 0])
    counts = np.bincount([sample(short_of_one, 4, rng) for _ in range(4000)], minlength=4)
    np.testing.assert_allclose(counts, [0, 1000, 3000, 0], rtol=0.1)
