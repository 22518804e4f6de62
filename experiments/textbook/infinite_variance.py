"""The one-state problem of Example 5.5, and runs too long to keep a record of each episode."""

from typing import Any

import numpy as np

from agents import MonteCarloPrediction
from experiments.harness.seeding import Seeds
from rlglue import BaseEnvironment, Spec, compiled
from rlglue.loop import UNLIMITED, Loop, runnable, running
from rlglue.pairing import with_spec

LEFT, RIGHT = 0, 1
STRETCH = 10**6  # episodes between two returns to Python, where Ctrl-C is heard


@compiled(checked=False)
class OneState(BaseEnvironment):
    """Right ends the episode with 0. Left comes back with a chance of 0.9, and otherwise ends it with 1."""

    def env_init(self, env_info: dict[str, Any]) -> None:
        self.spec = Spec(num_actions=2, num_states=1, discount=1)
        self.rng = np.random.default_rng(env_info["seed"])

    def env_start(self) -> int:
        return 0

    def env_step(self, action: int) -> tuple[float, int, bool]:
        if action == RIGHT:
            return 0.0, 0, True
        ends = self.rng.random() < 0.1
        return float(ends), 0, ends


@compiled(checked=False)
class Unrecorded(Loop):
    """Plays episodes, and keeps nothing of them."""

    agent: Any

    def value_after(self, episodes: int) -> float:
        """Play so many more, and return the agent's estimate."""
        for _ in range(episodes):
            self.episode(UNLIMITED, UNLIMITED, 0.0)
        return self.agent.state_value(0)

    def one_step(self) -> tuple[int]:
        return (1,)


def episodes_shown(decades: int) -> np.ndarray:
    """From 1 to 10**decades, evenly on a log axis."""
    return np.unique(np.logspace(0, decades, 50 * decades + 1).round().astype(int))


def estimates(seeds: Seeds, decades: int, sampling: str, compiled: bool = True) -> dict[str, np.ndarray]:
    """One run of a `Trial`: the estimated value of always going left, from episodes that go by a coin."""
    environment, agent = OneState(), MonteCarloPrediction()
    environment.env_init({"seed": seeds.environment})
    settings = {"policy": [LEFT], "behaviour": [[0.5, 0.5]], "sampling": sampling, "seed": seeds.agent}
    agent.agent_init(with_spec(settings, environment, MonteCarloPrediction))
    loop, shown = Unrecorded(environment, agent), episodes_shown(decades)
    stops = np.union1d(shown, np.arange(0, 10**decades, STRETCH))
    with running(loop, "value_after", runnable(loop, "value_after", compiled)) as value_after:
        values = np.array([value_after(int(count)) for count in np.diff(stops)])
    return {"value": values[np.isin(stops[1:], shown)]}
