"""How a hand of blackjack is counted, and how it is numbered as a state."""

STICK, HIT = 0, 1
ACE, LEAST_SUM, DEALER_STICKS = 1, 12, 17
ORDINARY_STATES = 200
SHAPE = (2, 10, 10)  # of the ordinary states: usable ace, the player's sum from 12, the dealer's card from the ace


def add_card(total: int, usable_ace: bool, card: int) -> tuple[int, bool]:
    """The hand with one more card. An ace is usable while it can count as 11."""
    total += card
    if card == ACE and total + 10 <= 21:
        return total + 10, True
    if total > 21 and usable_ace:
        return total - 10, False
    return total, usable_ace


def state_of(total: int, dealer: int, usable_ace: bool) -> int:
    """The observation for the player's sum of 12 to 21, and the dealer's card of 1 to 10."""
    return 100 * int(usable_ace) + 10 * (total - LEAST_SUM) + dealer - 1


def hand_of(state: int) -> tuple[int, int, bool]:
    """The reverse of `state_of`."""
    return state // 10 % 10 + LEAST_SUM, state % 10 + 1, state >= 100


def showdown(total: int, dealer_total: int) -> float:
    """The reward for sticking."""
    if dealer_total > 21 or total > dealer_total:
        return 1.0
    return 0.0 if total == dealer_total else -1.0


def is_natural(first: int, second: int) -> bool:
    """Whether two cards make 21."""
    return min(first, second) == ACE and max(first, second) == 10
