"""The access-control queue: Sutton and Barto, 2nd edition, Example 10.2."""

import functools
import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from environments.common import check_action
from rlglue import BaseEnvironment, Model, Spec, compiled
from rlglue.model import Outcome
from rlglue.settings import Settings

REJECT, ACCEPT = 0, 1


class AccessControlSettings(Settings):
    num_servers: int = Field(10, ge=1, le=100, description="Number of servers.")
    payments: tuple[Annotated[float, Field(ge=-1e100, le=1e100)], ...] = Field(
        (1.0, 2.0, 4.0, 8.0), min_length=1, max_length=10, description="What a customer of each priority pays."
    )
    free_probability: float = Field(0.06, ge=0, le=1, description="Chance that a busy server is freed on each step.")


@compiled(checked=False)
class AccessControl(BaseEnvironment):
    """Customers of four priorities queue for ten servers. A server given to a poor one may be missed by a rich one.

    Observation: free servers × 4 + the priority, 0 to 3, of the customer at the head of the queue.
    Actions: 0 rejects that customer, and 1 accepts. With no free server both reject.
    Dynamics: an accepted customer takes a server. Then each busy server, that one included, is freed with chance 0.06.
        The next customer's priority is uniformly random, and the queue never empties.
    Reward: 1, 2, 4 or 8, by priority, for an accepted customer, and otherwise 0. The aim is the most reward a step,
        so the problem names no discount.
    Start: all servers are free.
    End: none. The task is continuing, so give the experiment `total_steps`.
    """

    Settings = AccessControlSettings
    continuing = True

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.num_servers, self.free_probability = settings.num_servers, settings.free_probability
        self.payments = np.array(settings.payments)
        self.spec = Spec(num_actions=2, num_states=(self.num_servers + 1) * len(self.payments))
        self.rng = settings.new_generator()
        self.free, self.priority = self.num_servers, 0

    def env_start(self) -> int:
        self.free = self.num_servers
        return self.next_customer()

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, 2)
        reward = 0.0
        if action == ACCEPT and self.free:
            reward = float(self.payments[self.priority])
            self.free -= 1
        for _ in range(self.num_servers - self.free):
            self.free += self.rng.random() < self.free_probability
        return reward, self.next_customer(), False

    def next_customer(self) -> int:
        """Bring a new customer to the head of the queue, and return the observation."""
        self.priority = int(self.rng.random() * len(self.payments))
        return self.free * len(self.payments) + self.priority

    def model(self) -> Model:
        return _model(self.num_servers, tuple(self.payments.tolist()), self.free_probability)

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.access_control.picture import draw

        return draw(self.num_servers, self.free, self.payments[self.priority])


@functools.lru_cache(8)
def _model(num_servers: int, payments: tuple[float, ...], p: float) -> Model:
    kinds = len(payments)

    def outcomes(state: int, action: int) -> list[Outcome]:
        free, priority = divmod(state, kinds)
        is_served = action == ACCEPT and free > 0
        free, reward = (free - 1, payments[priority]) if is_served else (free, 0.0)
        busy = num_servers - free
        chances = [math.comb(busy, freed) * p**freed * (1 - p) ** (busy - freed) for freed in range(busy + 1)]
        return [
            (chance / kinds, reward, (free + freed) * kinds + following)
            for freed, chance in enumerate(chances)
            for following in range(kinds)
        ]

    start = np.repeat(np.arange(num_servers + 1) == num_servers, kinds) / kinds
    return Model.from_outcomes(len(start), 2, outcomes, start)
