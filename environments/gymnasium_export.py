"""Offer an RL-Glue environment to code written for Gymnasium."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from environments.gymnasium_environment import import_gymnasium
from rlglue import ContractError, SettingsError, Spec
from rlglue.actions import real_actions, require_legal_in
from rlglue.breaches import actions_of, has_form_of_action
from rlglue.pairing import spec_of

FAR = float(np.finfo(np.float32).max)  # Gymnasium's custom for "no bound": its checker warns of infinity


def to_gymnasium(
    environment: type,
    env_info: Mapping[str, Any] | None = None,
    *,
    render_mode: str | None = None,
    spec: Spec | None = None,
    nominal_bounds: bool = False,
) -> Any:
    """A `gymnasium.Env` that runs an environment class as plain Python. It adds no time limit.

    `reset(seed=...)` starts a new run, as `env_init` does; `reset()` starts the next episode. A cut-off is `truncated`.
    Real-valued actions are a Box, and are clipped to it. Legal actions come as `info["action_mask"]`, as in Taxi.

    Args:
        env_info: The environment's settings.
        render_mode: None or "rgb_array".
        spec: The actions and observations of a class that sets no `self.spec`, such as the course's.
        nominal_bounds: Declare the spec's range as the Box's bounds, and clip observations to it. By default they
            pass unchanged and the Box is unbounded, because ours may leave their nominal range and Gymnasium's not.
    """
    if not (isinstance(environment, type) and hasattr(environment, "env_step")):
        raise ContractError(f"to_gymnasium takes an environment class, such as MountainCar, not {environment!r}.")
    if render_mode not in (None, *_render_modes(environment)):
        choices = 'None or "rgb_array"' if _render_modes(environment) else "None, as it has no render method"
        raise SettingsError(f"render_mode={render_mode!r}: {environment.__name__} takes {choices}.")
    return _exported_class()(environment, dict(env_info or {}), render_mode, spec, nominal_bounds)


def _render_modes(environment: type) -> list[str]:
    return ["rgb_array"] if hasattr(environment, "render") else []


@functools.cache
def _exported_class() -> type:
    """Made on first use, since its base class belongs to an optional package."""
    return type("RLGlueEnv", (_Exported, import_gymnasium().Env), {})


def _blank() -> Any:
    return object.__new__(_exported_class())


class _Exported:
    """The Gymnasium face of `environment`, which is the RL-Glue object itself."""

    def __init__(
        self, cls: type, env_info: dict[str, Any], render_mode: str | None, spec: Spec | None, clips: bool
    ) -> None:
        self.environment, self.env_info, self.render_mode = cls(), env_info, render_mode
        self.metadata = {"render_modes": _render_modes(cls), "render_fps": 30}
        self.environment.env_init(dict(env_info))
        spec = spec or spec_of(self.environment)
        if spec is None or not (spec.low or spec.num_states):
            raise SettingsError(
                f"{cls.__name__} does not describe its observations. Pass spec=Spec(num_actions=..., num_states=...) "
                "or spec=Spec(num_actions=..., low=..., high=...)."
            )
        spaces = import_gymnasium().spaces
        self.description, self.real, self.legal, self.state = spec, real_actions(spec), spec.legal_table(), 0
        if self.real is None:
            self.action_space = spaces.Discrete(spec.num_actions)
        else:
            self.action_space = spaces.Box(self.real.low, self.real.high, dtype=np.float64)
        self.is_discrete, self.clips, self.over = spec.num_states is not None, clips, True
        if self.is_discrete:
            self.observation_space = spaces.Discrete(spec.num_states)
        else:
            low, high = (np.array(spec.low), np.array(spec.high)) if clips else (-FAR, FAR)
            self.observation_space = spaces.Box(low, high, (len(spec.low),), np.float64)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (), vars(self)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)  # type: ignore[misc]
        if seed is not None:
            self.close()
            self.environment.env_init({**self.env_info, "seed": seed})
        self.environment.truncated = self.over = False
        observation = self._observe(self.environment.env_start())
        return observation, self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.over:
            raise ContractError("No episode is under way: call reset() first.")
        reward, observation, terminal = self.environment.env_step(self._admit(action))
        truncated = bool(self.environment.truncated and not terminal)
        self.over = bool(terminal) or truncated
        observation = self._observe(observation)
        return observation, float(reward), bool(terminal), truncated, self._info()

    def action_mask(self, state: int) -> np.ndarray:
        """1 for each action that is legal in the state, and 0 for the others."""
        if self.legal is None or not 0 <= state < len(self.legal):  # a terminal observation may be no state
            return np.ones(self.description.num_actions, np.int8)
        return self.legal[state].astype(np.int8)

    def action_masks(self) -> np.ndarray:
        """The present state's mask, under the name that Stable-Baselines3's MaskablePPO calls."""
        return self.action_mask(self.state).astype(bool)

    def _info(self) -> dict[str, Any]:
        return {} if self.legal is None else {"action_mask": self.action_mask(self.state)}

    def _admit(self, action: Any) -> Any:
        if self.real is not None:
            if not has_form_of_action(action, self.description):
                raise ContractError(f"The action is {action!r}, but {actions_of(self.description)}.")
            return self.real.admit(action)
        if not self.action_space.contains(action):
            raise ContractError(f"Action {action!r} is out of range: the actions are 0 to {self.action_space.n - 1}.")
        if self.legal is not None:
            require_legal_in(self.legal, self.state, action)
        return int(action)

    def _observe(self, observation: Any) -> Any:
        if self.is_discrete:
            self.state = int(observation)
            return self.state
        vector = np.array(observation, np.float64, ndmin=1)
        return vector.clip(self.observation_space.low, self.observation_space.high) if self.clips else vector

    def render(self) -> np.ndarray | None:
        return np.asarray(self.environment.render(), np.uint8) if self.render_mode else None

    def close(self) -> None:
        if hasattr(self.environment, "env_cleanup"):
            self.environment.env_cleanup()
