"""Blackjack: Sutton and Barto, 2nd edition, Example 5.1."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from environments.blackjack.model import blackjack_model
from environments.blackjack.rules import (
    DEALER_STICKS,
    HIT,
    LEAST_SUM,
    ORDINARY_STATES,
    SHAPE,
    STICK,
    add_card,
    hand_of,
    is_natural,
    showdown,
    state_of,
)
from environments.common import check_action
from rlglue import BaseEnvironment, Model, Spec, compiled
from rlglue.settings import Settings

__all__ = ["HIT", "SHAPE", "STICK", "Blackjack", "hand_of", "state_of"]

Hand = tuple[Annotated[int, Field(ge=LEAST_SUM, le=21)], Annotated[int, Field(ge=1, le=10)], bool]


class BlackjackSettings(Settings):
    start: Literal["deal", "exploring"] | Hand = Field(
        "deal", description="deal, exploring (every state as likely), or a fixed (sum, dealer's card, usable ace)."
    )
    naturals: bool = Field(False, description="Whether 21 in the first two cards ends the game at once.")


@compiled(checked=False)
class Blackjack(BaseEnvironment):
    """Draw cards to come nearer to 21 than the dealer, without going over.

    Observation: `state_of(sum, dealer, usable_ace)`, one of 200. The player's sum is 12 to 21, and the dealer shows
        1 (an ace) to 10. An ace is usable while it can count as 11. `values.reshape(SHAPE)` lays the states out.
    Actions: 0 sticks, and 1 hits.
    Dynamics: the deck is endless, and a face card counts 10. When the player sticks, the dealer hits up to 17 or more.
    Reward: 1, 0 or −1 at the end, for a win, a draw or a loss. There is no discount.
    Start: the player is dealt cards up to a sum of 12 or more, since below that a hit cannot hurt.
    End: the player sticks, or goes over 21.

    In the book, 21 in the first two cards is a natural, and wins unless the dealer has one too. Its 200 states cannot
    tell a natural from another 21, so here that rule is the setting `naturals`. It adds the states 200 to 209, one
    for each card that the dealer shows, in which either action ends the game. No other state's value changes.

    Namesakes: Gymnasium's observation is a tuple, and its player also decides below 12.
    """

    Settings = BlackjackSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.start, self.naturals = settings.start, settings.naturals
        self.num_states = ORDINARY_STATES + 10 * self.naturals
        self.spec = Spec(num_actions=2, num_states=self.num_states, discount=1)
        self.rng = settings.new_generator()
        self.deals, self.explores = self.start == "deal", self.start == "exploring"
        self.state = self.first_state = 0 if isinstance(self.start, str) else state_of(*self.start)

    def env_start(self) -> int:
        if self.deals:
            self.state = self.deal()
        else:
            self.state = int(self.rng.random() * self.num_states) if self.explores else self.first_state
        return self.state

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, 2)
        total, dealer, usable_ace = hand_of(self.state)
        if self.state >= ORDINARY_STATES:
            return 0.0 if is_natural(dealer, self.card()) else 1.0, self.state, True
        if action == STICK:
            return showdown(total, self.dealers_sum(dealer)), self.state, True
        total, usable_ace = add_card(total, usable_ace, self.card())
        if total > 21:
            return -1.0, self.state, True
        self.state = state_of(total, dealer, usable_ace)
        return 0.0, self.state, False

    def card(self) -> int:
        return min(int(self.rng.random() * 13) + 1, 10)

    def deal(self) -> int:
        dealer, first, second = self.card(), self.card(), self.card()
        if self.naturals and is_natural(first, second):
            return ORDINARY_STATES + dealer - 1
        total, usable_ace = add_card(0, usable_ace=False, card=first)
        total, usable_ace = add_card(total, usable_ace, second)
        while total < LEAST_SUM:
            total, usable_ace = add_card(total, usable_ace, self.card())
        return state_of(total, dealer, usable_ace)

    def dealers_sum(self, shown: int) -> int:
        total, usable_ace = add_card(0, usable_ace=False, card=shown)
        while total < DEALER_STICKS:
            total, usable_ace = add_card(total, usable_ace, self.card())
        return total

    def model(self) -> Model:
        """The complete dynamics."""
        return blackjack_model(self.start, self.naturals)

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.blackjack.picture import draw

        total, dealer, usable_ace = hand_of(self.state)
        if self.state >= ORDINARY_STATES:
            return draw(dealer, 21, "a natural")
        return draw(dealer, total, "usable ace" if usable_ace else "no usable ace")
