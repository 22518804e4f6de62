"""The problems, one to a file."""

from importlib import import_module
from pathlib import Path
from typing import Any

_HOMES = {
    "CarOnHill": "car_on_hill",
    "GymnasiumEnvironment": "gymnasium_environment",
    "LunarLander": "lunar_lander",
    "Maze": "maze",
    "MountainCar": "mountain_car",
    "PredictionTargets": "prediction_targets",
    "ThrustCar": "thrust_car",
    "to_gymnasium": "gymnasium_export",
}
__all__ = [name for name, home in _HOMES.items() if Path(__file__).with_name(f"{home}.py").exists()]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
