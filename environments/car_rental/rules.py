"""The rules of Jack's business, and the model that follows from them."""

import functools
from typing import NamedTuple

import numpy as np

from rlglue import Model, Spec


class Rules(NamedTuple):
    """The settings of `CarRental`, as plain values."""

    max_cars: int
    max_move: int
    requests: tuple[float, float]
    returns: tuple[float, float]
    rent: float
    move_cost: float
    free_moves: int
    parking_limit: int
    parking_cost: float


def overnight(rules: Rules, first: int, second: int, move: int) -> tuple[int, int, float]:
    """The cars at each site after moving some from the first to the second, and the night's cost."""
    first, second = min(first - move, rules.max_cars), min(second + move, rules.max_cars)
    paid_moves = max(move - rules.free_moves, 0) if move > 0 else -move
    crowded_sites = int(first > rules.parking_limit) + int(second > rules.parking_limit)
    return first, second, rules.move_cost * paid_moves + rules.parking_cost * crowded_sites


def poisson(mean: float, most: int) -> np.ndarray:
    """The chances of 0 to `most`, where the last stands for that many or more."""
    chances = np.cumprod(np.append(np.exp(-mean), mean / np.arange(1, most)))
    return np.append(chances, max(1 - chances.sum(), 0))


@functools.lru_cache(8)
def spec_of(max_cars: int, max_move: int) -> Spec:
    first, second, move = np.ogrid[: max_cars + 1, : max_cars + 1, -max_move : max_move + 1]
    legal = ((move <= first) & (-move <= second)).reshape(-1, move.size)
    return Spec(num_actions=move.size, num_states=len(legal), legal_actions=legal, discount=0.9)


@functools.lru_cache(2)
def model_of(rules: Rules) -> Model:
    """The two sites are independent during the day, so the chances of the pair are products."""
    legal, size = np.array(spec_of(rules.max_cars, rules.max_move).legal_actions), rules.max_cars + 1
    mornings, costs = np.zeros(legal.shape, int), np.zeros(legal.shape)
    for state, action in np.argwhere(legal).tolist():
        first, second, costs[state, action] = overnight(rules, state // size, state % size, action - rules.max_move)
        mornings[state, action] = first * size + second
    (first_chances, first_rentals), (second_chances, second_rentals) = (_day(rules, site) for site in (0, 1))
    chances, ones = np.kron(first_chances, second_chances), np.ones((size, size))
    rentals = np.kron(first_rentals, ones) + np.kron(ones, second_rentals)
    return Model(
        probabilities=chances[mornings] * legal[..., None],
        rewards=rules.rent * rentals[mornings] - costs[..., None],
        next_states=np.broadcast_to(np.arange(size * size), (*legal.shape, size * size)),
        start=np.arange(size * size) == rules.max_cars // 2 * (size + 1),
    )


def _day(rules: Rules, site: int) -> tuple[np.ndarray, np.ndarray]:
    """For each number of cars in the morning and in the evening: its chance, and the expected rentals given it."""
    size = rules.max_cars + 1
    morning, requests, returns = np.indices((size, size, size))
    chance = np.outer(poisson(rules.requests[site], rules.max_cars), poisson(rules.returns[site], rules.max_cars))
    rented = np.minimum(morning, requests)
    evening = np.minimum(morning - rented + returns, rules.max_cars)
    chances, rentals = np.zeros((2, size, size))
    np.add.at(chances, (morning, evening), chance[requests, returns])
    np.add.at(rentals, (morning, evening), chance * rented)
    return chances, rentals / np.where(chances > 0, chances, 1)
