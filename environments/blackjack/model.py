"""The exact chances of blackjack with an endless deck."""

import functools
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from environments.blackjack.rules import (
    DEALER_STICKS,
    HIT,
    LEAST_SUM,
    ORDINARY_STATES,
    add_card,
    hand_of,
    is_natural,
    showdown,
    state_of,
)
from rlglue.model import Model, Outcome

CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
NATURAL = 2 * CARDS[1] * CARDS[10]


@functools.lru_cache(8)
def blackjack_model(start: str | tuple[int, int, bool], naturals: bool) -> Model:
    num_states = ORDINARY_STATES + 10 * naturals
    if start == "deal":
        return Model.from_outcomes(num_states, 2, _outcomes, _dealt(naturals))
    first = np.full(num_states, 1 / num_states) if isinstance(start, str) else state_of(*start)
    return Model.from_outcomes(num_states, 2, _outcomes, first)


def _outcomes(state: int, action: int) -> list[Outcome]:
    total, dealer, usable_ace = hand_of(state)
    if state >= ORDINARY_STATES:
        return [(chance, float(not is_natural(dealer, card)), Model.END) for card, chance in CARDS.items()]
    if action == HIT:
        hands = [(chance, *add_card(total, usable_ace, card)) for card, chance in CARDS.items()]
        return [
            (chance, -1.0, Model.END) if new_total > 21 else (chance, 0.0, state_of(new_total, dealer, new_ace))
            for chance, new_total, new_ace in hands
        ]
    dealers = _drawn_to(DEALER_STICKS, *add_card(0, usable_ace=False, card=dealer))
    return [(chance, showdown(total, dealer_total), Model.END) for (dealer_total, _), chance in dealers.items()]


def _dealt(naturals: bool) -> np.ndarray:
    """The chance that a game starts in each state."""
    chances = np.zeros(ORDINARY_STATES + 10 * naturals)
    for dealer, dealer_chance in CARDS.items():
        for (total, usable_ace), chance in _drawn_to(LEAST_SUM, 0, usable_ace=False).items():
            chances[state_of(total, dealer, usable_ace)] = chance * dealer_chance
        if naturals:
            chances[state_of(21, dealer, usable_ace=True)] -= NATURAL * dealer_chance
            chances[ORDINARY_STATES + dealer - 1] = NATURAL * dealer_chance
    return chances


@functools.cache
def _drawn_to(least: int, total: int, usable_ace: bool) -> Mapping[tuple[int, bool], float]:
    """The chance of each hand at which one stops, who draws until the sum is `least` or more."""
    if total >= least:
        return {(total, usable_ace): 1.0}
    hands: dict[tuple[int, bool], float] = defaultdict(float)
    for card, card_chance in CARDS.items():
        for hand, chance in _drawn_to(least, *add_card(total, usable_ace, card)).items():
            hands[hand] += card_chance * chance
    return hands
