"""Jack's car rental: Sutton and Barto, 2nd edition, Example 4.2 and Exercise 4.7."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from environments.car_rental.rules import Rules, model_of, overnight, poisson, spec_of
from rlglue import BaseEnvironment, ContractError, Model, compiled
from rlglue.settings import Settings

Mean = Annotated[float, Field(ge=0)]


class CarRentalSettings(Settings):
    max_cars: int = Field(20, ge=1, le=30, description="The most cars at a site. Any more vanish.")
    max_move: int = Field(5, ge=0, le=10, description="The most cars that can be moved in a night.")
    requests: tuple[Mean, Mean] = Field((3.0, 4.0), description="Mean requests in a day, at each site.")
    returns: tuple[Mean, Mean] = Field((3.0, 2.0), description="Mean returns in a day, at each site.")
    rent: float = Field(10.0, description="What a rented car earns.")
    move_cost: float = Field(2.0, description="The cost of moving a car.")
    free_moves: int = Field(0, ge=0, le=10, description="Cars moved to the second site for free; 1 in Exercise 4.7.")
    parking_limit: int = Field(10, ge=0, le=30, description="The cars that a site can keep overnight for free.")
    parking_cost: float = Field(0.0, description="The cost at each site that keeps more; 4 in Exercise 4.7.")


@compiled(checked=False)
class CarRental(BaseEnvironment):
    """Jack rents out cars at two sites, and can move some between them overnight.

    Observation: the cars at the end of a day, first × (`max_cars` + 1) + second.
    Actions: action a moves a − `max_move` cars from the first site to the second, or back if that is negative. So at
        the defaults, 5 moves none. It is not legal to move cars that are not there.
    Dynamics: after the move, each site has a Poisson number of requests, and meets them while it has cars. Then a
        Poisson number of cars is returned, for the next day. Cars beyond `max_cars` vanish.
    Reward: `rent` for each car rented, less the night's costs. The discount is 0.9.
    Start: both sites are half full. The book names no start.
    End: never. Run it with `total_steps`.

    Namesakes: Zhang's replication of the book fixes the returns at their means, and ignores days with more than ten
        requests. Its values are 6 to 11 lower.
    """

    Settings = CarRentalSettings
    continuing = True

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.rules = Rules(*(getattr(settings, name) for name in Rules._fields))
        self.spec = spec_of(settings.max_cars, settings.max_move)
        self.rng = settings.new_generator()
        # For each site, the cumulative chances. Counts from max_cars up all have the same effect.
        self.requests, self.returns = (
            np.cumsum([poisson(mean, settings.max_cars)[:-1] for mean in means], axis=1)
            for means in (settings.requests, settings.returns)
        )
        self.first = self.second = settings.max_cars // 2

    def env_start(self) -> int:
        self.first = self.second = self.rules.max_cars // 2
        return self.observation()

    def env_step(self, action: int) -> tuple[float, int, bool]:
        move = int(action) - self.rules.max_move
        if abs(move) > self.rules.max_move or not -self.second <= move <= self.first:
            raise ContractError(f"Action {action} is not legal with {self.first} and {self.second} cars.")
        first, second, cost = overnight(self.rules, self.first, self.second, move)
        self.first, rented_first = self.day(0, first)
        self.second, rented_second = self.day(1, second)
        return self.rules.rent * (rented_first + rented_second) - cost, self.observation(), False

    def day(self, site: int, cars: int) -> tuple[int, int]:
        """The site's cars in the evening, and how many were rented."""
        rented = min(cars, int(np.searchsorted(self.requests[site], self.rng.random())))
        returned = int(np.searchsorted(self.returns[site], self.rng.random()))
        return min(cars - rented + returned, self.rules.max_cars), rented

    def observation(self) -> int:
        return self.first * (self.rules.max_cars + 1) + self.second

    def model(self) -> Model:
        return model_of(self.rules)

    def render(self) -> np.ndarray:
        """The two sites as an RGB image."""
        from environments.common.slots import draw_slots

        sites = {"first": self.first, "second": self.second}
        spaces = np.arange(self.rules.max_cars)
        return draw_slots({f"Cars at the {name} site: {cars}": spaces < cars for name, cars in sites.items()})
