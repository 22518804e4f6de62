"""An environment's description of itself."""

from dataclasses import dataclass
from numbers import Integral, Real

from rlglue.errors import SettingsError


@dataclass(frozen=True, kw_only=True)
class Spec:
    """The actions and observations of an environment.

    Attributes:
        num_actions: Actions are the indices 0 to num_actions − 1.
        num_states: For discrete observations, which are the indices 0 to num_states − 1.
        low, high: For vector observations, the nominal range of each entry. It serves to scale features;
            an observation may go beyond it.
        names: Optional axis labels, one for each entry of a vector observation.
        discount: The problem's own γ, from 0 to 1. The built-in agents take it as their default `gamma`.
    """

    num_actions: int
    num_states: int | None = None
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    names: tuple[str, ...] = ()
    discount: float | None = None

    def __post_init__(self) -> None:
        for name in ("num_actions",) if self.num_states is None else ("num_actions", "num_states"):
            count = getattr(self, name)
            if not isinstance(count, int | Integral) or isinstance(count, bool) or count < 1:
                raise SettingsError(f"Spec: {name} must be a whole number of at least 1, not {count!r}.")
            object.__setattr__(self, name, int(count))
        for name in ("low", "high"):
            bounds = getattr(self, name)
            object.__setattr__(self, name, tuple(map(float, bounds if hasattr(bounds, "__len__") else [bounds])))
        if len(self.low) != len(self.high) or not all(map(float.__lt__, self.low, self.high)):
            raise SettingsError(f"Spec: each entry of low={self.low} needs a larger entry in high={self.high}.")
        if self.low and self.num_states is not None:
            raise SettingsError("Spec: give num_states for discrete observations or low and high, not both.")
        if self.discount is not None:
            is_number = isinstance(self.discount, Real) and not isinstance(self.discount, bool)
            if not (is_number and 0 <= self.discount <= 1):
                raise SettingsError(f"Spec: discount must be a number from 0 to 1, not {self.discount!r}.")
            object.__setattr__(self, "discount", float(self.discount))
