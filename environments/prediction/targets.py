"""The signals to be predicted: a row of the table for each, and their moving means."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from rlglue import Fixed, compiled
from rlglue.loop import UNLIMITED

LARGEST = 1e12  # so that squared errors stay finite


class Target(BaseModel):
    """One row of a table of targets. The defaults give a constant 0."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    noise_variance: float = Field(0.0, ge=0, le=LARGEST, description="σ²: variance of a sample about the mean.")
    drift_variance: float = Field(0.0, ge=0, le=LARGEST, description="ξ²: variance of the mean's move on each step.")
    start_range: float = Field(0.0, ge=0, le=LARGEST, description="The mean starts uniformly within ± this.")
    jump_probability: float = Field(0.0, ge=0, le=1, description="Chance of a jump on each step.")
    jump_mean: float = Field(0.0, ge=0, le=LARGEST, description="Mean size of a jump.")
    jump_variance: float = Field(0.0, ge=0, le=LARGEST, description="Variance of the size of a jump.")


@compiled(checked=False)
class Signals:
    """The targets of one run. At the switch the rows change, and each mean carries on from where it is.

    Attributes:
        means: μ of each target.
        phase: 0 before the switch and 1 after it. The tables are indexed [phase, target].
    """

    def __init__(
        self, phases: Sequence[Sequence[Target]], switch_step: int, bound: float, rng: np.random.Generator
    ) -> None:
        def column(name: str) -> np.ndarray:
            return np.array([[getattr(target, name) for target in phase] for phase in phases])

        self.noise, self.drift = np.sqrt(column("noise_variance")), np.sqrt(column("drift_variance"))
        self.jump_probability, self.jump_mean = column("jump_probability"), column("jump_mean")
        self.jump_spread = np.sqrt(column("jump_variance"))
        self.count, self.bound, self.rng = Fixed(len(phases[0])), bound, rng
        self.means = np.minimum(column("start_range")[0], bound) * (2 * rng.random(self.count) - 1)
        self.directions = np.ones(self.count)
        self.switch_step = switch_step if len(phases) > 1 else UNLIMITED
        self.phase = self.age = 0

    def sample(self, target: int) -> float:
        """y ~ N(μ, σ²). It draws even at σ = 0, so a seed gives the same means whatever the behaviour."""
        return self.means[target] + self.noise[self.phase, target] * self.rng.standard_normal()

    def move(self) -> None:
        """μ ← clip(μ + N(0, ξ²)) for every target, watched or not. Jumps go one way until one meets a bound."""
        phase, bound = self.phase, self.bound
        for target in range(self.count):
            drift, chance = self.drift[phase, target], self.jump_probability[phase, target]
            if drift > 0:
                self.means[target] = min(max(self.means[target] + drift * self.rng.standard_normal(), -bound), bound)
            if chance > 0 and self.rng.random() < chance:
                size = self.jump_mean[phase, target] + self.jump_spread[phase, target] * self.rng.standard_normal()
                mean = self.means[target] + self.directions[target] * size
                if abs(mean) > bound:
                    self.directions[target] = -math.copysign(1.0, mean)
                    mean = math.copysign(bound, mean)
                self.means[target] = mean
        self.age += 1
        if self.age == self.switch_step:
            self.phase = 1
