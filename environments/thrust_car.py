"""The thrust car of Charpiat and Berger's exercise "Approximate Q-Learning" (2018)."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from environments.common import check_action, check_start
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
        self.c = self.distance**4 / self.height
        self.spec = Spec(
            num_actions=3,
            low=(-1.5 * self.distance, -MAX_SPEED),
            high=(0, MAX_SPEED),
            names=("position", "velocity"),
            discount=1,
        )
        self.rng = np.random.default_rng(settings.seed)
        self.random_start = settings.start is None
        self.start = settings.start or (-self.distance, 0.0)
        check_start(self, self.start)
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
        x, v, dt, push = self.position, self.velocity, self.dt, self.force / self.mass
        for _ in range(self.substeps):
            a = self.acceleration(x, v, push)
            x, v = x + v * dt + a * (dt * dt / 2), v + a * dt
        if not math.isfinite(x + v):
            raise SettingsError("ThrustCar: the integration blew up with these constants. Try a smaller dt.")
        self.position, self.velocity = x, v
        terminal = x >= 0
        return self.victory_reward if terminal else self.step_reward, np.array((x, v)), terminal

    def derivatives(self, x: Any) -> tuple[Any, Any, Any]:
        """(q, rise, bend), where h′(x) = rise / q² and h″(x) = bend / q³."""
        c, d2, x2 = self.c, self.distance * self.distance, x * x
        rise = (x2 - d2) * (2 * x) * (x2 + (2 * c + d2))
        bend = 2 * (x2 * x2 * (x2 + 3 * c) + 3 * (d2 * (d2 + 2 * c) + 2 * c * c) * x2 - c * d2 * (d2 + 2 * c))
        return c + x2, rise, bend

    def acceleration(self, x: float, v: float, push: float) -> float:
        """a, with cos θ = 1 / √(1 + h′²) and sin θ = h′ cos θ.

        Each substep waits for the last, so all is put over one denominator: the division and the root then overlap.
        """
        q, rise, bend = self.derivatives(x)
        q2 = q * q
        norm = q2 * q2 + rise * rise  # (1 + h′²) q⁴
        reciprocal = 1 / (q * norm)
        return push * q * q2 * reciprocal * math.sqrt(norm) - rise * (self.gravity * q * q2 + bend * v * v) * reciprocal

    def hill(self, x: Any) -> Any:
        """h(x), for a number or an array."""
        return (x * x - self.distance**2) ** 2 / (self.c + x * x)

    def slope(self, x: Any) -> Any:
        """h′(x)."""
        q, rise, _ = self.derivatives(x)
        return rise / (q * q)

    def energy(self, x: Any, v: Any) -> Any:
        """E = m (g h + (1 + h′²) v² / 2). The hump needs m g H."""
        return self.mass * (self.gravity * self.hill(x) + (1 + self.slope(x) ** 2) * v * v / 2)

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.drawing.thrust_car import draw

        return draw(self)
