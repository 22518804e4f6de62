"""The thrust car of Charpiat and Berger's exercise "Approximate Q-Learning" (2018)."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from environments.common import check_action, check_fixed_start
from environments.thrust_car.ground import Ground
from rlglue import BaseEnvironment, SettingsError, Spec, compiled
from rlglue.settings import Settings

Preset = Literal["original", "revised"]
PRESETS = {"original": (3.0, 1.0), "revised": (6.0, 50.0)}  # thrust, victory reward
MAX_SPEED = 20.0


class ThrustCarSettings(Settings):
    preset: Preset = Field("original", description="original: thrust 3, victory reward 1. revised: 6 and 50.")
    thrust: float | None = Field(None, ge=0, le=1e6, description="The force F, in place of the preset's.")
    victory_reward: float | None = Field(None, description="The reward R at the goal, in place of the preset's.")
    step_reward: float = Field(-0.1, description="The reward of every other step.")
    gravity: float = Field(10.0, ge=0, le=1e3, description="g.")
    distance: float = Field(100.0, ge=1e-3, le=1e6, description="d, from the valley floor to the goal.")
    height: float = Field(10.0, ge=1e-6, le=1e6, description="H, of the goal above the valley floor.")
    mass: float = Field(10.0, ge=1e-6, description="m.")
    substeps: int = Field(100, ge=1, le=10**6, description="Integration steps in one move.")
    dt: float = Field(0.01, gt=0, le=10, description="Seconds in one substep.")
    start: tuple[float, float] | None = Field(None, description="A fixed start (position, velocity); else random.")


@compiled(checked=False)
class ThrustCar(BaseEnvironment):
    """A car in the left valley of a double well must swing until it can climb the hump in the middle.

    Observation: position x, nominally in [−1.5 d, 0], and horizontal velocity v, nominally in [−20, 20].
        Neither is clipped.
    Actions: 0, 1, 2 are the force f = −F, 0, +F: left, coast, right.
    Dynamics: the hill is h(x) = (x² − d²)² / (c + x²) with c = d⁴ / H, and its angle θ = arctan h′(x). Each substep
        takes a = cos θ (f / m − sin θ (g + h″(x) v²)), then x ← x + v dt + a dt² / 2 and v ← v + a dt.
        There is no friction, and this integrator slowly gains energy.
    Reward: R for the move that ends at x ≥ 0, and −0.1 for any other. There is no discount.
    Start: x uniform on [−1.3 d, −0.7 d), v uniform on [−5, 5).
    End: x ≥ 0 after a whole move. There is no step cap; the course's runner stops a game after 100 moves.

    Namesakes: `MountainCar` and `CarOnHill` have other hills. The course's actions are −1, 0, +1.
    """

    Settings = ThrustCarSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        thrust, victory_reward = PRESETS[settings.preset]
        self.thrust = thrust if settings.thrust is None else settings.thrust
        self.victory_reward = victory_reward if settings.victory_reward is None else settings.victory_reward
        self.step_reward, self.gravity, self.mass = settings.step_reward, settings.gravity, settings.mass
        self.distance, self.height = settings.distance, settings.height
        self.substeps, self.dt = settings.substeps, settings.dt
        self.ground = Ground(self.distance, self.height)
        self.spec = Spec(
            num_actions=3,
            low=(-1.5 * self.distance, -MAX_SPEED),
            high=(0, MAX_SPEED),
            names=("position", "velocity"),
            discount=1,
        )
        self.rng = settings.new_generator()
        self.random_start = settings.start is None
        self.start = settings.start or (-self.distance, 0.0)
        check_fixed_start(self, self.start)
        self.position, self.velocity = self.start
        self.force = 0.0

    def env_start(self) -> np.ndarray:
        self.position, self.velocity = self.start
        if self.random_start:
            self.position = self.distance * (-1.3 + 0.6 * self.rng.random())
            self.velocity = -5.0 + 10.0 * self.rng.random()
        self.force = 0.0
        return np.array((self.position, self.velocity))

    def env_step(self, action: int) -> tuple[float, np.ndarray, bool]:
        check_action(action, 3)
        self.force = self.thrust * (action - 1)
        x, v, dt = self.position, self.velocity, self.dt
        for _ in range(self.substeps):
            incline = self.ground.incline(x)
            # a = cos θ f / m − cos θ sin θ (g + h″ v²)
            a = incline.push(self.force / self.mass) - incline.pull(self.gravity, v)
            x, v = x + v * dt + a * (dt * dt / 2), v + a * dt
        if not math.isfinite(x + v):
            raise SettingsError("ThrustCar: the integration blew up with these constants. Try a smaller dt.")
        self.position, self.velocity = x, v
        terminal = x >= 0
        return self.victory_reward if terminal else self.step_reward, np.array((x, v)), terminal

    def hill(self, x: Any) -> Any:
        """h(x), for a number or an array."""
        return self.ground.hill(x)

    def slope(self, x: Any) -> Any:
        """h′(x)."""
        return self.ground.slope(x)

    def energy(self, x: Any, v: Any) -> Any:
        """E = m (g h + (1 + h′²) v² / 2). The hump needs m g H."""
        return self.mass * (self.gravity * self.hill(x) + (1 + self.slope(x) ** 2) * v * v / 2)

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.thrust_car.picture import draw

        return draw(self.ground, self.position, self.force)
