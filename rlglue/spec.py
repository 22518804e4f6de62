"""An environment's description of itself."""

import functools
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from rlglue.errors import SettingsError


@dataclass(frozen=True, kw_only=True)
class Spec:
    """The actions and observations of an environment.

    Attributes:
        num_actions: Actions are the indices 0 to num_actions − 1. It is 0 where they are real numbers.
        action_low, action_high: For real-valued actions, the range of each entry. Give them in place of num_actions.
        scalar_action: Whether `env_step` gets a float, not an array. It does when those two are plain numbers.
        legal_actions: For discrete states, whether each action may be taken in each state: a row for each state.
        num_states: For discrete observations, which are the indices 0 to num_states − 1.
        features: For discrete states, the problem's own features: a row for each state. The linear agents use them
            with features="matrix".
        low, high: For vector observations, the nominal range of each entry. It serves to scale features;
            an observation may go beyond it.
        names: Optional axis labels, one for each entry of a vector observation.
        discount: The problem's own γ, from 0 to 1. The built-in agents take it as their default `gamma`.
    """

    num_actions: int = 0
    num_states: int | None = None
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    names: tuple[str, ...] = ()
    discount: float | None = None
    action_low: tuple[float, ...] = ()
    action_high: tuple[float, ...] = ()
    legal_actions: Any = field(default=None, repr=False)
    scalar_action: bool | None = field(default=None, repr=False)
    features: Any = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self._read_range("low", "high")
        if self.scalar_action is None and isinstance(self.action_low, Real):
            object.__setattr__(self, "scalar_action", True)
        self._read_range("action_low", "action_high")
        if self.scalar_action and len(self.action_low) != 1:
            raise SettingsError("Spec: scalar_action needs one number each for action_low and action_high.")
        if self.action_low and self.num_actions:
            raise SettingsError("Spec: give num_actions for discrete actions or action_low and action_high, not both.")
        counts = ([] if self.action_low else ["num_actions"]) + ([] if self.num_states is None else ["num_states"])
        for name in counts:
            count = getattr(self, name)
            if not isinstance(count, int | Integral) or isinstance(count, bool) or count < 1:
                raise SettingsError(f"Spec: {name} must be a whole number of at least 1, not {count!r}.")
            object.__setattr__(self, name, int(count))
        if self.low and self.num_states is not None:
            raise SettingsError("Spec: give num_states for discrete observations or low and high, not both.")
        if self.discount is not None:
            is_number = isinstance(self.discount, Real) and not isinstance(self.discount, bool)
            if not (is_number and 0 <= self.discount <= 1):
                raise SettingsError(f"Spec: discount must be a number from 0 to 1, not {self.discount!r}.")
            object.__setattr__(self, "discount", float(self.discount))
        if self.legal_actions is not None:
            self._read_legal_actions()
        if self.features is not None:
            self._read_features()

    def legal_table(self) -> np.ndarray | None:
        """`legal_actions` as a new array, or None where every action is always legal."""
        return None if self.legal_actions is None else _as_array(self.legal_actions).copy()

    def _read_range(self, *names: str) -> None:
        for name in names:
            bounds = getattr(self, name)
            try:
                entries = tuple(map(float, [bounds] if isinstance(bounds, Real) else bounds))
            except TypeError, ValueError:
                raise SettingsError(f"Spec: {name} must be a number or a sequence of them, not {bounds!r}.") from None
            object.__setattr__(self, name, entries)
        low, high = (getattr(self, name) for name in names)
        if len(low) != len(high) or not all(map(float.__lt__, low, high)):
            raise SettingsError(f"Spec: each entry of {names[0]}={low} needs a larger entry in {names[1]}={high}.")

    def _read_features(self) -> None:
        try:
            rows = np.array(self.features, float)
        except TypeError, ValueError:
            rows = np.empty(0)
        if rows.ndim != 2 or len(rows) != self.num_states or not rows.size or not np.isfinite(rows).all():
            raise SettingsError("Spec: features needs a row of finite numbers for each of num_states.")
        object.__setattr__(self, "features", tuple(map(tuple, rows.tolist())))

    def _read_legal_actions(self) -> None:
        try:
            table = np.asarray(self.legal_actions)
        except ValueError:  # rows of unlike lengths
            table = np.empty(0)
        if table.shape != (self.num_states, self.num_actions) or not ((table == 0) | (table == 1)).all():
            raise SettingsError("Spec: legal_actions needs a truth value for each of num_states × num_actions.")
        object.__setattr__(self, "legal_actions", tuple(map(tuple, table.astype(bool).tolist())))


@functools.lru_cache(8)  # every run asks, and converting is slow
def _as_array(rows: tuple[tuple[bool, ...], ...]) -> np.ndarray:
    return np.array(rows, bool)
