"""Models, and the exact values that follow from them."""

import numpy as np
import pytest

from environments import RandomTask
from rlglue import Model, SettingsError

END = Model.END


def model_of(*states, start=0):
    """Each state is a list of its actions, and each action a list of its outcomes."""
    actions = max(map(len, states))
    return Model.from_outcomes(len(states), actions, lambda s, a: states[s][a] if a < len(states[s]) else [], start)


COIN = model_of([[(0.5, 1, 1), (0.5, 0, 0)], [(1, 3, END)]], [[(1, 2, END)]])


def test_values_backups_and_the_state_distribution_on_paper():
    assert COIN.legal_actions.tolist() == [[True, True], [True, False]]
    assert COIN.backup(np.array([4.0, 2.0]), 0.5).tolist() == [[2, 3], [2, 0]]
    assert COIN.state_values([0, 0], 0.5) == pytest.approx([4 / 3, 2])
    assert COIN.state_values() == pytest.approx([3, 2])
    assert COIN.state_distribution([0, 0]) == pytest.approx([2 / 3, 1 / 3])


def test_an_endless_loop_has_no_value_unless_it_pays_nothing():
    model = model_of([[(1, 5, 1)]], [[(1, 0, 1)]], [[(0.5, 0, 3), (0.5, 0, END)]], [[(1, -1, 3)]])
    np.testing.assert_equal(model.state_values(), [5, 0, np.nan, np.nan])
    assert model.state_distribution() == pytest.approx([0, 1, 0, 0], abs=1e-6)


def test_rounded_chances_are_no_chance_of_ending():
    thirds = model_of([[(0.333333, 1, 0)] * 3] * 3)
    assert np.isnan(thirds.state_values([[0.333333] * 3])).all()


def test_a_large_tangled_chain_is_solved():
    task = RandomTask()
    task.env_init({"num_states": 10_000, "branching": 3, "seed": 1})
    model = task.model()
    values = model.state_values()
    assert model.backup(values, 1.0).mean(axis=1) == pytest.approx(values, abs=1e-9)


def test_a_model_cannot_be_changed_through_its_arrays():
    rewards = np.zeros((1, 1, 1))
    model = Model([[[1]]], rewards, [[[END]]], [1])
    rewards += 1
    assert model.state_values() == [0]
    with pytest.raises(ValueError, match="read-only"):
        model.rewards[0] = 1


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([(0.5, 0, 0)], "action 0 in state 0 need chances that sum to 1"),
        ([(2, 0, 0), (-1, 0, 0)], "sum to 1"),
        ([(np.nan, 0, 0)], "sum to 1"),
        ([(1, np.inf, 0)], "finite"),
        ([(1, 0, 1)], "next state"),
        ([(1, 0, -0.5)], "next state"),
        ([(1, 0, None)], "next state"),
        ([(1, 0, 0, True)], r"outcomes\(0, 0\) must list"),
        ((1, 0, 0), r"outcomes\(0, 0\) must list"),
    ],
)
def test_bad_outcomes_are_named(outcomes, message):
    with pytest.raises(SettingsError, match=message):
        model_of([outcomes])


@pytest.mark.parametrize("policy", [[0], [0, 1], [0, 0.5], [[1, 1], [1, 0]], [[2, -1], [1, 0]], "greedy"])
def test_bad_policies_are_refused(policy):
    with pytest.raises(SettingsError, match="policy"):
        COIN.state_values(policy)


def test_other_bad_input_is_named():
    for call, message in (
        (lambda: model_of([[(1, 0, END)]], start=1), "start"),
        (lambda: Model([[[1], [1, 0]]], [], [], [1]), "probabilities must be an array"),
        (lambda: COIN.state_values(gamma=1.5), "gamma"),
    ):
        with pytest.raises(SettingsError, match=message):
            call()
