"""Lunar Lander: Gymnasium's LunarLander-v3, simulated by Box2D."""

import warnings
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from environments.common import check_action
from environments.gymnasium_environment import GymnasiumEnvironment, import_gymnasium
from environments.lunar_lander.reward import CRASH, FUEL_USED, FULL_TANK, capstone_reward, from_box2d
from environments.lunar_lander.step import MATCHES_VERSION, quick_step
from rlglue.settings import Settings

NAMES = ("x", "y", "x velocity", "y velocity", "angle", "spin", "first leg down", "second leg down")


class LunarLanderSettings(Settings):
    reward: Literal["shaped", "capstone"] = Field("shaped", description="Gymnasium's reward, or the capstone's.")
    time_limit: int = Field(1000, ge=1, description="An episode is cut off after this many steps.")


class LunarLander(GymnasiumEnvironment):
    """Set a lander down on the pad between two flags. It needs the gym extra, which pins the physics.

    Observation: position (0, 0 on the pad), velocity, angle, spin, and whether each leg touches the ground.
    Actions: 0 nothing, 1 left engine, 2 main engine, 3 right engine.
    Reward, "shaped": the change in a potential that favours being near the pad, slow, upright and on both legs, less
        0.3 for the main engine and 0.03 for a side one. The last step pays −100 for a crash, +100 for coming to rest.
    Reward, "capstone": see `reward.capstone_reward`. The fuel is not observed.
    Discount: the capstone's 0.99.
    Start: at the top, pushed at random, over random terrain.
    End: the hull touches the ground, or the lander leaves the screen sideways or comes to rest. With the capstone's
        reward, also the first touch of a leg or an empty tank. The time limit is a cut-off.

    Namesakes: the course runs Gym's LunarLander-v2, with one seed for all runs and at most 999 steps.

    Attributes:
        landed: Whether the episode had a safe landing by the capstone's rules, whichever reward the agent gets.
        fuel: What is left by those rules. With the shaped reward the engines never stop.
    """

    Settings = LunarLanderSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings: Any = self.Settings.read(self, env_info)
        with warnings.catch_warnings():  # if made errors, these warnings of Box2D's import crash the interpreter
            warnings.filterwarnings("ignore", "builtin type .* has no __module__", DeprecationWarning)
            self.open("LunarLander-v3", {}, settings.seed)
        self.gym = self.gym.unwrapped  # the wrappers only check calls and count steps, and take their time
        self.quick = import_gymnasium().__version__ == MATCHES_VERSION
        self.spec = replace(self.spec, names=NAMES, discount=0.99)
        self.shaped, self.time_limit = settings.reward == "shaped", settings.time_limit
        self.state = np.zeros(len(NAMES))
        self._clear()

    def _clear(self) -> None:
        self.steps, self.fuel = 0, FULL_TANK
        self.judged = self.landed = False

    def env_start(self) -> np.ndarray:
        self._clear()
        self.state = super().env_start()
        return self.state.copy()

    def env_step(self, action: int) -> tuple[float, np.ndarray, bool]:
        check_action(action, 4)
        action = int(action)
        if self.quick and not self.drawing:
            state, reward, terminal = quick_step(self.gym, action)
        else:  # Gymnasium's own step also makes the exhaust for the picture
            state, reward, terminal, _, _ = self.gym.step(action)
            reward = float(reward)
        self.fuel -= FUEL_USED[action]
        verdict = 0.0
        down = terminal or self.gym.legs[0].ground_contact or self.gym.legs[1].ground_contact
        if (down or self.fuel <= 0) and not self.judged:
            verdict, self.judged = capstone_reward(from_box2d(self.state.tolist(), state.tolist(), down, self.fuel))
            self.landed = verdict != CRASH
        if not self.shaped:
            reward, terminal = verdict, self.judged
        self.state, self.steps = state, self.steps + 1
        self.truncated = self.steps >= self.time_limit and not terminal
        return reward, state.astype(np.float64), terminal
