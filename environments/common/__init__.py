"""What the environments share: two guards here, and parts for pictures in the modules."""

from rlglue import BaseEnvironment, ContractError, SettingsError


def check_action(action: int, num_actions: int) -> None:
    """Refuse anything but an index from 0, since −1 would pass for a force or for the last action."""
    if not 0 <= action < num_actions:
        raise ContractError(f"Action {action} is out of range: the actions are 0 to {num_actions - 1}.")


def check_fixed_start(environment: BaseEnvironment, start: tuple[float, ...]) -> None:
    """Refuse a fixed start state outside the environment's bounds."""
    spec = environment.spec
    if not all(low <= value <= high for low, value, high in zip(spec.low, start, spec.high, strict=True)):
        raise SettingsError(f"{type(environment).__name__}: start={start} lies outside {spec.low} to {spec.high}.")
