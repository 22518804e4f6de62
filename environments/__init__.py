"""The problems, one to a file or sub-package."""

from environments.access_control import AccessControl
from environments.acrobot import Acrobot
from environments.baird import Baird
from environments.bandit import Bandit
from environments.blackjack import Blackjack
from environments.car_on_hill import CarOnHill
from environments.car_rental import CarRental
from environments.cart_pole import CartPole
from environments.cliff_walking import CliffWalking
from environments.gambler import Gambler
from environments.gridworld import Gridworld
from environments.gymnasium_environment import GymnasiumEnvironment
from environments.gymnasium_export import to_gymnasium
from environments.lunar_lander import LunarLander
from environments.maximisation_bias import MaximisationBias
from environments.maze import Maze
from environments.mountain_car import MountainCar
from environments.parking_world import ParkingWorld
from environments.pendulum import Pendulum
from environments.prediction_targets import PredictionTargets
from environments.puddle_world import PuddleWorld
from environments.random_task import RandomTask
from environments.random_walk import RandomWalk
from environments.short_corridor import ShortCorridor
from environments.thrust_car import ThrustCar
from environments.torque_pendulum import TorquePendulum
from environments.windy_gridworld import WindyGridworld

__all__ = [
    "AccessControl",
    "Acrobot",
    "Baird",
    "Bandit",
    "Blackjack",
    "CarOnHill",
    "CarRental",
    "CartPole",
    "CliffWalking",
    "Gambler",
    "Gridworld",
    "GymnasiumEnvironment",
    "LunarLander",
    "MaximisationBias",
    "Maze",
    "MountainCar",
    "ParkingWorld",
    "Pendulum",
    "PredictionTargets",
    "PuddleWorld",
    "RandomTask",
    "RandomWalk",
    "ShortCorridor",
    "ThrustCar",
    "TorquePendulum",
    "WindyGridworld",
    "to_gymnasium",
]
