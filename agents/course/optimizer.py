"""The base class of the optimisers in the assignment on TD with a network."""

from typing import Any


class BaseOptimizer:
    """Turns an update direction into new weights."""

    def optimizer_init(self, optimizer_info: dict[str, Any]) -> None:
        """Start a run."""

    def update_weights(self, weights: Any, g: Any) -> Any:
        """Return the weights after one step along g."""
