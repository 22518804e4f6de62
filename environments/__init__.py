"""The problems, one to a file."""

from environments.mountain_car import MountainCar

__all__ = [
    "MountainCar",
]
