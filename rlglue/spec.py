"""An environment's description of itself."""

from dataclasses import dataclass
from numbers import Integral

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
    """

    num_actions: int
    num_states: int | None = None
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("num_actions",) if self.num_states is None else ("num_actions", "num_states"):
            count = getattr(self, name)
            if not isinstance(count, int | Integral) or count < 1:
                raise SettingsError(f"Spec: {name} must be a whole number of at least 1, not {count!r}.")
            object.__setattr__(self, name, int(count))
        for name in ("low", "high"):
            bounds = getattr(self, name)
            object.__setattr__(self, name, tuple(map(float, bounds if hasattr(bounds, "__len__") else [bounds])))
        if len(self.low) != len(self.high) or not all(map(float.__lt__, self.low, self.high)):
            raise SettingsError(f"Spec: each entry of low={self.low} needs a larger entry in high={self.high}.")
        if self.low and self.num_states is not None:
            raise SettingsError("Spec: give num_states for discrete observations or low and high, not both.")
