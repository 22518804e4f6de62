"""Baird's counterexample: Sutton and Barto, 2nd edition, section 11.2 and Figure 11.1."""

import functools
from typing import Any

import numpy as np

from environments.common import check_action
from rlglue import BaseEnvironment, Model, Spec, compiled
from rlglue.settings import Settings

DASHED, SOLID = 0, 1
UPPER, LOWER = 6, 6  # how many upper states there are, and the number of the lower one
FEATURES = (
    (2, 0, 0, 0, 0, 0, 0, 1),
    (0, 2, 0, 0, 0, 0, 0, 1),
    (0, 0, 2, 0, 0, 0, 0, 1),
    (0, 0, 0, 2, 0, 0, 0, 1),
    (0, 0, 0, 0, 2, 0, 0, 1),
    (0, 0, 0, 0, 0, 2, 0, 1),
    (0, 0, 0, 0, 0, 0, 1, 2),
)
SPEC = Spec(num_actions=2, num_states=7, discount=0.99, features=FEATURES)

# The rest of the example, as the settings of a prediction agent.
COUNTEREXAMPLE: dict[str, Any] = {
    "features": "matrix",
    "initial_weights": [1, 1, 1, 1, 1, 1, 10, 1],
    "policy": [SOLID] * 7,
    "behaviour": [[6 / 7, 1 / 7]] * 7,
}


@compiled(checked=False)
class Baird(BaseEnvironment):
    """Seven states and no reward, on which off-policy TD with linear features diverges.

    Observation: 0 to 5 are the upper states, and 6 is the lower one.
    Features: eight, for features="matrix". Counting from 1, v(s) = 2 w_s + w_8 above, and w_7 + 2 w_8 below.
    Actions: 0 (dashed) leads to one of the upper states, each as likely. 1 (solid) leads to the lower state.
    Reward: always 0, so every true value is 0. The discount is 0.99.
    Start: uniform.
    End: none.

    `COUNTEREXAMPLE` gives a prediction agent these features, and the book's first weights and two policies.
    """

    Settings = Settings
    continuing = True

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        self.spec = SPEC
        self.rng = self.Settings.read(self, env_info).new_generator()
        self.state = LOWER

    def env_start(self) -> int:
        self.state = int(self.rng.random() * 7)
        return self.state

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, 2)
        self.state = LOWER if action == SOLID else int(self.rng.random() * UPPER)
        return 0.0, self.state, False

    def model(self) -> Model:
        """The complete dynamics."""
        return _model()

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.baird.picture import draw

        return draw(self.state)


@functools.cache
def _model() -> Model:
    outcomes = {DASHED: [(1 / UPPER, 0.0, state) for state in range(UPPER)], SOLID: [(1.0, 0.0, LOWER)]}
    return Model.from_outcomes(7, 2, lambda state, action: outcomes[action], np.full(7, 1 / 7))
