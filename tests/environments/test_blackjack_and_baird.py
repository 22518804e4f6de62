"""The models against known values, and the sampled steps against the models."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from environments import Baird, Blackjack
from environments.blackjack import HIT, SHAPE, STICK, hand_of, state_of
from environments.blackjack.rules import add_card
from rlglue import Model, SettingsError


def initialised(cls, **settings):
    environment = cls()
    environment.env_init({"seed": 0} | settings)
    return environment


def assert_drawn_from(chances, samples):
    counts, possible = Counter(samples), [key for key, chance in chances.items() if chance > 0]
    assert counts.keys() <= set(possible)
    if len(possible) > 1:
        assert chisquare([counts[key] for key in possible], [chances[key] * len(samples) for key in possible])[1] > 1e-3


@pytest.mark.parametrize(
    ("hand", "card", "expected"),
    [((10, False), 1, (21, True)), ((11, False), 1, (12, False)), ((11, True), 1, (12, True)),
     ((21, True), 1, (12, False)), ((15, True), 10, (15, False)), ((15, False), 10, (25, False))],
)  # fmt: skip
def test_counting_a_hand(hand, card, expected):
    assert add_card(*hand, card) == expected


def test_the_numbering_of_states():
    assert [state_of(*hand_of(state)) for state in range(200)] == list(range(200))
    assert np.arange(200).reshape(SHAPE)[1, 13 - 12, 2 - 1] == state_of(13, 2, usable_ace=True)


@pytest.mark.parametrize(("naturals", "whole_game"), [(False, -0.35355), (True, -0.35011)])
def test_the_values_of_sticking_on_20(naturals, whole_game):
    model = initialised(Blackjack, naturals=naturals).model()
    values = model.state_values([STICK if hand_of(state)[0] >= 20 else HIT for state in range(model.num_states)])
    known = {(21, 10, False): 0.88858, (20, 1, False): 0.14610, (12, 2, False): -0.54487, (13, 2, True): -0.277204}
    assert [values[state_of(*hand)] for hand in known] == pytest.approx(list(known.values()), abs=1e-5)
    assert model.start @ values == pytest.approx(whole_game, abs=1e-5)


@pytest.mark.parametrize(
    ("cls", "settings"),
    [(Blackjack, {}), (Blackjack, {"naturals": True}), (Blackjack, {"start": "exploring"}),
     (Blackjack, {"start": (13, 2, True)}), (Baird, {})],
)  # fmt: skip
def test_starts_follow_the_model(cls, settings):
    environment = initialised(cls, **settings)
    assert_drawn_from(dict(enumerate(environment.model().start)), [environment.env_start() for _ in range(15_000)])


@pytest.mark.parametrize("action", [0, 1])
@pytest.mark.parametrize(
    ("cls", "state"), [*((Blackjack, state) for state in (3, 50, 69, 111, 190, 200, 209)), (Baird, 6)]
)
def test_steps_follow_the_model(cls, state, action):
    environment = initialised(cls, **({"naturals": True} if cls is Blackjack else {}))
    model, chances, samples = environment.model(), Counter(), []
    for chance, *outcome in zip(
        *(part[state, action] for part in (model.probabilities, model.rewards, model.next_states)), strict=True
    ):
        chances[tuple(outcome)] += chance
    for _ in range(2000):
        environment.state = state
        reward, observation, terminal = environment.env_step(action)
        samples.append((reward, Model.END if terminal else observation))
    assert_drawn_from(chances, samples)


@pytest.mark.parametrize("start", [(11, 2, True), (13, 0, False), (13, 2), "random"])
def test_an_impossible_start_is_refused(start):
    with pytest.raises(SettingsError, match="start"):
        initialised(Blackjack, start=start)


@pytest.mark.parametrize("cls", [Blackjack, Baird])
def test_each_state_has_its_own_picture(cls):
    environment, pictures = initialised(cls), set()
    for environment.state in range(7):
        pictures.add(environment.render().tobytes())
    assert len(pictures) == 7
