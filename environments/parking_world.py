"""The parking world of the Alberta specialization's assignment on dynamic programming."""

import functools
from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action
from rlglue import BaseEnvironment, Model, Spec, compiled
from rlglue.settings import Settings


class ParkingWorldSettings(Settings):
    num_spaces: int = Field(10, ge=1, le=300, description="Parking spaces in the street.")
    num_prices: int = Field(4, ge=1, le=50, description="Prices that the city can choose from.")


@compiled(checked=False)
class ParkingWorld(BaseEnvironment):
    """Each hour a city sets the price of parking. It wants the street well used, but with one space left.

    Observation: the number s of occupied spaces, from 0 to N = `num_spaces`.
    Actions: the price a, from 0, the lowest, to M − 1, where M = `num_prices`.
    Dynamics: the demand k is drawn from 0 to 2N − 1 with weight exp(−|k − c| / 5), where
        c = 0.9 s + 0.1 N (1 − a / M). Then s′ = min(k, N).
    Reward: g(s) + g(s′), where g(s) = s, but a full street has g(N) = N / 3. The discount is 0.9.
    Start: any occupancy, all equally likely. The assignment names none.
    End: never. Run it with `total_steps`.
    """

    Settings = ParkingWorldSettings
    continuing = True

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.num_spaces, self.num_prices = settings.num_spaces, settings.num_prices
        self.spec = Spec(num_actions=self.num_prices, num_states=self.num_spaces + 1, discount=0.9)
        self.rng = settings.new_generator()
        self.cumulative = self.model().probabilities[..., :-1].cumsum(axis=2)
        self.welfare = _welfare(self.num_spaces)
        self.occupied = 0

    def env_start(self) -> int:
        self.occupied = int(self.rng.integers(self.num_spaces + 1))
        return self.occupied

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, self.num_prices)
        before = self.occupied
        self.occupied = int(np.searchsorted(self.cumulative[before, int(action)], self.rng.random()))
        return float(self.welfare[before] + self.welfare[self.occupied]), self.occupied, False

    def model(self) -> Model:
        return _model(self.num_spaces, self.num_prices)

    def render(self) -> np.ndarray:
        """The street as an RGB image."""
        from environments.common.slots import draw_slots

        caption = f"Occupied: {self.occupied} of {self.num_spaces}"
        return draw_slots({caption: np.arange(self.num_spaces) < self.occupied})


def _welfare(spaces: int) -> np.ndarray:
    """g(s)."""
    return np.append(np.arange(spaces), spaces / 3)


@functools.lru_cache(8)
def _model(spaces: int, prices: int) -> Model:
    occupied, price, demand = np.ogrid[: spaces + 1, :prices, : 2 * spaces]
    weights = np.exp(-abs(demand - (0.9 * occupied + 0.1 * spaces * (1 - price / prices))) / 5)
    weights = np.add.reduceat(weights, np.arange(spaces + 1), axis=2)  # any demand from N up fills the street
    before, after = np.indices(weights.shape)[[0, 2]]
    welfare = _welfare(spaces)
    return Model(
        probabilities=weights / weights.sum(axis=2, keepdims=True),
        rewards=welfare[before] + welfare[after],
        next_states=after,
        start=np.full(spaces + 1, 1 / (spaces + 1)),
    )
