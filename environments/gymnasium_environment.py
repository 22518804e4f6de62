"""Run a Gymnasium environment under RL-Glue."""

import importlib
import math
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action
from rlglue import BaseEnvironment, ContractError, SettingsError, Spec
from rlglue.settings import Settings

NO_BOUND = float(np.finfo(np.float32).max)  # many environments give this for infinity
INSTALL = 'Install the gym extra: pip install "rlglue-lab[gym]", or in a clone pip install -e ".[gym]".'
BUILD_BOX2D = "Box2D must also be built: run make box2d, or see docs/installing.md."


def import_gymnasium() -> ModuleType:
    """The gymnasium package, or an error that says how to get it."""
    try:
        import gymnasium
    except ImportError:
        raise SettingsError(f"This needs Gymnasium, which is not installed. {INSTALL}") from None
    return gymnasium


class GymnasiumSettings(Settings):
    id: str = Field("CartPole-v1", min_length=1, description="The environment's name in Gymnasium's registry.")
    options: dict[str, Any] = Field({}, description="Arguments for gymnasium.make, such as max_episode_steps.")
    max_states: int = Field(100_000, ge=0, description="A Tuple of Discrete spaces with more states is a vector.")
    action_mask: bool = Field(False, description="Make the actions illegal that action_mask(state) masks, as in Taxi.")
    registration: Any = Field(None, description="The id's EnvSpec. An experiment passes it on to its workers.")


def _registration(name: str) -> Any:
    """The registry's entry for an id, or None. The id may begin with the module that registers it."""
    module, _, name = name.rpartition(":")
    if module:
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)  # Python does this for a script's folder, but not for a command
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            raise SettingsError(f"Cannot import the module {module!r} that registers {name}: {error}.") from None
    return import_gymnasium().registry.get(name)


def _with_seeded_map(registration: Any, options: dict[str, Any], seed: int | None) -> dict[str, Any]:
    """FrozenLake would draw its random map before it is given any seed."""
    if registration is None or not str(registration.entry_point).endswith(":FrozenLakeEnv"):
        return options
    given = registration.kwargs | options
    if given.get("desc") is not None or given.get("map_name", "4x4") is not None:
        return options
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    return options | {"desc": generate_random_map(seed=seed)}


def _bounds(box: Any) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The range of each entry of a Box."""
    low, high = box.low.astype(float).ravel(), box.high.astype(float).ravel()
    low[low <= -NO_BOUND], high[high >= NO_BOUND] = -np.inf, np.inf
    high = np.where(high > low, high, low + 1)  # a constant entry still needs a range
    return tuple(low), tuple(high)


class GymnasiumEnvironment(BaseEnvironment):
    """Any Gymnasium environment whose actions are Discrete, or a Box of real numbers.

    Observation: a Discrete space, or a small Tuple of them, gives an index from 0. Any other gives a float64 vector: a
        Box is flattened, and discrete parts are one-hot. Unbounded entries have infinite bounds in the spec.
    Actions: indices from 0, whatever the space starts at. A Box is flattened, and an action is clipped to it.
    Start: the run's seed goes to the first reset, and later episodes continue that stream.
    End: `terminated` is terminal. `truncated`, as at Gymnasium's time limit, is a cut-off.

    Attributes:
        gym: The Gymnasium environment.
        info: What its latest reset or step reported.
    """

    Settings: type[Settings] = GymnasiumSettings
    max_states = 0

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings: Any = self.Settings.read(self, env_info)
        self.max_states = settings.max_states
        self.open(settings.id, settings.options, settings.seed, settings.registration)
        if settings.action_mask:
            self.spec = replace(self.spec, legal_actions=self._masks(settings.id))

    @classmethod
    def look_up(cls, env_info: Mapping[str, Any]) -> dict[str, Any]:
        """The id's registration, as a setting. It then counts as code, and travels to other processes."""
        name = env_info.get("id")
        found = _registration(name) if isinstance(name, str) and "registration" not in env_info else None
        if found is None:
            return {}
        if isinstance(found.entry_point, str) and not found.entry_point.startswith("gymnasium."):
            found = replace(found, entry_point=resolve_name(found.entry_point))
        return {"registration": found}

    def open(self, name: str, options: dict[str, Any], seed: int | None, registration: Any = None) -> None:
        """Make the environment, and describe it."""
        gymnasium = import_gymnasium()
        options = _with_seeded_map(registration or _registration(name), options, seed)
        try:
            self.gym = gymnasium.make(registration or name, **options)
        except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
            advice = f"{INSTALL} {BUILD_BOX2D}" if "box2d" in str(error).lower() else str(error)
            raise SettingsError(f"{name} needs a package that is not installed. {advice}") from None
        except (gymnasium.error.Error, TypeError, ValueError, KeyError, AssertionError) as error:
            reason = str(error).partition(" was raised from")[0]
            raise SettingsError(f"Gymnasium cannot make {name!r}: {reason}") from None
        self.pending_seed = seed
        self.space, actions = self.gym.observation_space, self.gym.action_space
        if isinstance(actions, self.spaces.Discrete):
            self.first_action = int(actions.start)
            self.spec = Spec(num_actions=int(actions.n), **self._observations(name))
        elif isinstance(actions, self.spaces.Box) and actions.dtype.kind == "f":
            low, high = _bounds(actions)
            self.spec = Spec(action_low=low, action_high=high, **self._observations(name))
        else:
            raise SettingsError(
                f"{name} has the actions {actions}, which are neither Discrete nor a Box of real numbers. Register a "
                "version wrapped in gymnasium.wrappers.TransformAction that takes one of those."
            )
        self.info: dict[str, Any] = {}
        self.drawing = False

    def _observations(self, name: str) -> dict[str, Any]:
        """The spec's fields that describe them."""
        if isinstance(self.space, self.spaces.Discrete):
            return {"num_states": int(self.space.n)}
        parts = self.space.spaces if isinstance(self.space, self.spaces.Tuple) else [self.space]
        count = math.prod(int(part.n) if isinstance(part, self.spaces.Discrete) else math.inf for part in parts)
        if count <= self.max_states:
            return {"num_states": int(count)}
        try:
            box = self.spaces.flatten_space(self.space)
        except NotImplementedError:
            box = None
        if not isinstance(box, self.spaces.Box):
            raise SettingsError(
                f"{name} has the observations {self.space}, which are no vector of fixed length. Register a version "
                "wrapped in gymnasium.wrappers.TransformObservation that gives a Box or Discrete."
            )
        low, high = _bounds(box)
        return {"low": low, "high": high}

    def _masks(self, name: str) -> list[Any]:
        """The mask of each state. One that comes only in `info` would be unknown for the states not yet seen."""
        mask_of = self.gym.has_wrapper_attr("action_mask") and self.gym.get_wrapper_attr("action_mask")
        is_finite = self.spec.num_actions and isinstance(self.space, self.spaces.Discrete)
        if not (is_finite and callable(mask_of)):
            raise SettingsError(
                f"action_mask=True needs Discrete states and actions, and a method action_mask(state) as Taxi has. "
                f"{name} lacks that."
            )
        return [np.array(mask_of(int(self.space.start) + state)) for state in range(self.space.n)]

    def observe(self, observation: Any) -> Any:
        """One of Gymnasium's observations as one of ours."""
        if isinstance(self.space, self.spaces.Discrete):
            return int(observation) - int(self.space.start)
        if self.spec.num_states is not None:  # the parts are the digits of one number
            index = 0
            for part, value in zip(self.space, observation, strict=True):
                index = index * int(part.n) + int(value) - int(part.start)
            return index
        if type(self.space) is not self.spaces.Box:
            observation = self.spaces.flatten(self.space, observation)
        return np.array(observation, np.float64).ravel()

    @property
    def spaces(self) -> Any:
        """Gymnasium's module. As an attribute it would keep the environment from being copied."""
        return import_gymnasium().spaces

    def reseed(self, seed: int) -> None:
        """Start the next episode on this seed."""
        self.pending_seed = seed

    def env_start(self) -> Any:
        if self.drawing:  # some environments do extra work on every step while they may be drawn
            self.gym.unwrapped.render_mode, self.drawing = None, False
        observation, self.info = self.gym.reset(seed=self.pending_seed)
        self.pending_seed, self.truncated = None, False
        return self.observe(observation)

    def env_step(self, action: Any) -> tuple[float, Any, bool]:
        if self.spec.num_actions:
            check_action(action, self.spec.num_actions)
            action = int(action) + self.first_action
        else:
            box = self.gym.action_space
            action = np.asarray(np.clip(np.asarray(action).reshape(box.shape), box.low, box.high), box.dtype)
        observation, reward, terminated, truncated, self.info = self.gym.step(action)
        self.truncated = bool(truncated and not terminated)
        return float(reward), self.observe(observation), bool(terminated)

    def env_cleanup(self) -> None:
        self.gym.close()

    def render(self) -> np.ndarray:
        """The present state as an RGB image, drawn by Gymnasium."""
        inner = self.gym.unwrapped
        if inner.render_mode is None and "rgb_array" in inner.metadata.get("render_modes", ()):
            inner.render_mode, self.drawing = "rgb_array", True
        if inner.render_mode != "rgb_array":
            raise ContractError(f"{type(inner).__name__} does not draw itself as an rgb_array.")
        return inner.render()
