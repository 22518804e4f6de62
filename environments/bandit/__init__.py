"""The ten-armed testbed: Sutton and Barto, 2nd edition, section 2.3."""

import functools
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from environments.common import check_action
from rlglue import BaseEnvironment, Model, Spec, compiled
from rlglue.settings import Settings

MAX_ARMS, LARGEST = 2**20, 1e100
Mean = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]


class BanditSettings(Settings):
    num_arms: int = Field(10, ge=1, le=MAX_ARMS, description="Number of arms.")
    offset: Mean = Field(0.0, description="Centre of the normal distribution from which the means are drawn.")
    spread: float = Field(1.0, ge=0, le=LARGEST, description="Its standard deviation.")
    means: tuple[Mean, ...] | None = Field(
        None, min_length=1, max_length=MAX_ARMS, description="Each arm's first mean, in place of a draw."
    )
    noise: float = Field(1.0, ge=0, le=LARGEST, description="Standard deviation of a reward around its arm's mean.")
    drift: float = Field(0.0, ge=0, le=LARGEST, description="Standard deviation of each mean's move after every pull.")
    redraw_after: int | None = Field(None, ge=1, le=2**62, description="Draw all means anew after this many pulls.")

    @model_validator(mode="after")
    def _means_fit(self) -> Self:
        if self.means is None:
            return self
        if "num_arms" in self.model_fields_set and self.num_arms != len(self.means):
            raise ValueError(f"num_arms={self.num_arms}, but there are {len(self.means)} means")
        if self.model_fields_set & {"offset", "spread"} and self.redraw_after is None:
            raise ValueError("offset and spread say how means are drawn, so they do nothing beside given means")
        return self


@compiled(checked=False)
class Bandit(BaseEnvironment):
    """Slot machines whose mean payouts the agent must find out by playing them.

    Observation: always 0. It is a bandit, so the discount is 0.
    Actions: one for each arm.
    Dynamics: by default the means stay as they are. With `drift` each takes a random walk, as in Exercise 2.5, which
        has spread=0 and drift=0.01. With `redraw_after` they all change once, as in the course's assignment.
    Reward: normal around the chosen arm's mean, with variance 1.
    Start: each run draws ten means from N(0, 1). Figure 2.5 has offset=4.
    End: none. The task is continuing, so give the experiment `total_steps`. A later `env_start` resets nothing.

    Attributes:
        means: q*(a), the true value of each arm.
        was_optimal: Whether the latest pull was of a best arm. Measured on every step, its mean over runs is the
            book's "% optimal action".
    """

    Settings = BanditSettings
    continuing = True

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.rng = settings.new_generator()
        self.offset, self.spread = settings.offset, settings.spread
        self.noise, self.drift = settings.noise, settings.drift
        self.redraw_after = settings.redraw_after or 0
        drawn = settings.means is None
        self.means = self.rng.normal(self.offset, self.spread, settings.num_arms) if drawn else np.array(settings.means)
        self.best_mean = float(self.means.max())
        self.spec = _spec(len(self.means))
        self.pulls = self.optimal_pulls = self.arm = 0
        self.was_optimal = False

    def env_start(self) -> int:
        return 0

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, len(self.means))
        self.arm = int(action)
        mean = float(self.means[self.arm])
        reward = mean + self.noise * self.rng.standard_normal()
        self.was_optimal = mean == self.best_mean
        self.optimal_pulls += self.was_optimal
        self.pulls += 1
        if self.drift or self.pulls == self.redraw_after:
            self.move_means()
        return reward, 0, False

    def move_means(self) -> None:
        for arm in range(len(self.means)):
            if self.pulls == self.redraw_after:
                self.means[arm] = self.offset + self.spread * self.rng.standard_normal()
            else:
                self.means[arm] += self.drift * self.rng.standard_normal()
        self.best_mean = float(self.means.max())

    def optimal_share(self) -> float:
        """The share of all pulls so far that were of a best arm."""
        return self.optimal_pulls / max(self.pulls, 1)

    def model(self) -> Model:
        """This run's arms, with their means as they are now."""
        rewards = self.means.reshape(1, -1, 1)
        return Model(np.ones(rewards.shape), rewards, np.zeros(rewards.shape, int), np.ones(1))

    def render(self) -> np.ndarray:
        """The arms' rewards as an RGB image, with the latest pull marked."""
        from environments.bandit.picture import draw

        return draw(self.means, self.noise, self.arm if self.pulls else None)


@functools.lru_cache(8)
def _spec(num_arms: int) -> Spec:
    return Spec(num_actions=num_arms, num_states=1, discount=0)
