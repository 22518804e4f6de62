"""The gambler's problem: Sutton and Barto, 2nd edition, Example 4.3."""

import functools
from typing import Any

import numpy as np
from pydantic import Field

from rlglue import BaseEnvironment, ContractError, Model, SettingsError, Spec, compiled
from rlglue.settings import Settings


class GamblerSettings(Settings):
    heads: float = Field(0.4, ge=0, le=1, description="Probability of winning a toss.")
    goal: int = Field(100, ge=2, le=2000, description="The capital that wins the game.")
    start: int | None = Field(None, ge=1, description="The first capital; by default any, all equally likely.")


@compiled(checked=False)
class Gambler(BaseEnvironment):
    """A gambler stakes on tosses of a coin until reaching the goal or losing everything.

    Observation: the capital, from 0 to `goal`.
    Actions: the stake. It is legal from 1 up to the capital, and up to what is missing from the goal.
    Dynamics: with probability `heads` the capital grows by the stake. Otherwise the stake is lost.
    Reward: 1 on reaching the goal, otherwise 0. There is no discount, so a value is a chance of winning.
    Start: `start`, or else any capital between the ends. The book names none.
    End: the capital is 0 or `goal`.

    The book also allows a stake of 0. That ties with the best stake, and a policy that chooses it never ends.
    """

    Settings = GamblerSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.heads, self.goal = settings.heads, settings.goal
        if settings.start is not None and settings.start >= self.goal:
            raise SettingsError(f"Gambler: start={settings.start} must be below goal={self.goal}.")
        self.least_start, self.most_start = settings.start or 1, settings.start or self.goal - 1
        self.spec = _spec(self.goal)
        self.rng = settings.new_generator()
        self.capital = self.least_start

    def env_start(self) -> int:
        self.capital = int(self.rng.integers(self.least_start, self.most_start + 1))
        return self.capital

    def env_step(self, action: int) -> tuple[float, int, bool]:
        stake = int(action)
        if not 1 <= stake <= min(self.capital, self.goal - self.capital):
            raise ContractError(f"A stake of {stake} is not legal with a capital of {self.capital}.")
        self.capital += stake if self.rng.random() < self.heads else -stake
        has_won = self.capital == self.goal
        return float(has_won), self.capital, has_won or self.capital == 0

    def model(self) -> Model:
        return _model(self.heads, self.goal, self.least_start, self.most_start)

    def render(self) -> np.ndarray:
        """The capital as an RGB image."""
        from environments.common.slots import draw_slots

        return draw_slots({f"Capital: {self.capital} of {self.goal}": 2 * (np.arange(self.goal) < self.capital)})


def _legal(goal: int) -> np.ndarray:
    capital, stake = np.indices((goal + 1, goal // 2 + 1))
    return (stake >= 1) & (stake <= np.minimum(capital, goal - capital))


@functools.lru_cache(8)
def _spec(goal: int) -> Spec:
    return Spec(num_actions=goal // 2 + 1, num_states=goal + 1, legal_actions=_legal(goal), discount=1.0)


@functools.lru_cache(8)
def _model(heads: float, goal: int, least_start: int, most_start: int) -> Model:
    legal = _legal(goal)
    capital, stake = np.indices(legal.shape)
    after = np.stack([capital + stake, capital - stake], axis=-1)
    start = np.isin(np.arange(goal + 1), range(least_start, most_start + 1))
    return Model(
        probabilities=legal[..., None] * np.array([heads, 1 - heads]),
        rewards=after == goal,
        next_states=np.where((after > 0) & (after < goal), after, Model.END),
        start=start / start.sum(),
    )
