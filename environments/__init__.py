"""The problems, one to a file or sub-package."""

from environments.access_control import AccessControl
from environments.bandit import Bandit
from environments.car_on_hill import CarOnHill
from environments.cliff_walking import CliffWalking
from environments.gridworld import Gridworld
from environments.gymnasium_environment import GymnasiumEnvironment
from environments.gymnasium_export import to_gymnasium
from environments.lunar_lander import LunarLander
from environments.maximisation_bias import MaximisationBias
from environments.maze import Maze
from environments.mountain_car import MountainCar
from environments.prediction_targets import PredictionTargets
from environments.thrust_car import ThrustCar
from environments.windy_gridworld import WindyGridworld

__all__ = [
    "AccessControl",
    "Bandit",
    "CarOnHill",
    "CliffWalking",
    "Gridworld",
    "GymnasiumEnvironment",
    "LunarLander",
    "MaximisationBias",
    "Maze",
    "MountainCar",
    "PredictionTargets",
    "ThrustCar",
    "WindyGridworld",
    "to_gymnasium",
]
