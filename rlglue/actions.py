"""What stands between an agent's choice and `env_step`, where a spec has legal actions or real-valued ones."""

import math
from typing import Any

import numpy as np

from rlglue.errors import ContractError, Diverged
from rlglue.marks import compiled
from rlglue.spec import Spec


@compiled(checked=False)
class RealAction:
    """An action of one real number, which the environment gets as a float."""

    def __init__(self, spec: Spec) -> None:
        self.low, self.high = np.array(spec.action_low), np.array(spec.action_high)

    def admit(self, action: Any) -> Any:
        """The action as the environment takes it."""
        return float(self.clipped(action)[0])

    def clipped(self, action: Any) -> np.ndarray:
        """A number, or a sequence of them, as a new array within the range."""
        if isinstance(action, (np.ndarray, list, tuple)):
            entries = np.array(action, np.float64).ravel()
        else:
            entries = np.full(1, float(action))
        if len(entries) != len(self.low):
            raise ContractError(f"The agent's action has {len(entries)} entries, but must have {len(self.low)}.")
        for i in range(len(entries)):
            if not math.isfinite(entries[i]):
                raise Diverged("The agent chose an action that is not finite.")
            entries[i] = min(max(entries[i], self.low[i]), self.high[i])
        return entries


@compiled(checked=False)
class RealActions(RealAction):
    """An action that the environment gets as an array."""

    def admit(self, action: Any) -> Any:
        return self.clipped(action)


def real_actions(spec: Spec | None) -> RealAction | None:
    """What admits the spec's real-valued actions, or None if it has none."""
    if spec is None or not spec.action_low:
        return None
    return RealAction(spec) if spec.scalar_action else RealActions(spec)


def require_legal_in(legal: np.ndarray, state: Any, action: Any) -> None:
    """Refuse one of the spec's actions if it may not be taken in this state."""
    if not 0 <= state < len(legal) or state % 1:
        raise ContractError(f"The observation {state} is not one of the states 0 to {len(legal) - 1}.")
    if not legal[int(state), int(action)]:
        if not legal[int(state)].any():
            raise ContractError(f"No action is legal in state {state}, so the episode should have terminated there.")
        raise ContractError(
            f"The agent chose action {action}, which is illegal in state {state}. "
            "It must choose among those that spec.legal_actions[state] allows."
        )
