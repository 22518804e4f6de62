"""The problems, one to a file or sub-package. Each is imported on first use."""

lazy from environments.access_control import AccessControl
lazy from environments.acrobot import Acrobot
lazy from environments.baird import Baird
lazy from environments.bandit import Bandit
lazy from environments.blackjack import Blackjack
lazy from environments.car_on_hill import CarOnHill
lazy from environments.car_rental import CarRental
lazy from environments.cart_pole import CartPole
lazy from environments.cliff_walking import CliffWalking
lazy from environments.gambler import Gambler
lazy from environments.gridworld import Gridworld
lazy from environments.gymnasium_environment import GymnasiumEnvironment
lazy from environments.gymnasium_export import to_gymnasium
lazy from environments.lunar_lander import LunarLander
lazy from environments.maximisation_bias import MaximisationBias
lazy from environments.maze import Maze
lazy from environments.mountain_car import MountainCar
lazy from environments.parking_world import ParkingWorld
lazy from environments.pendulum import Pendulum
lazy from environments.prediction_targets import PredictionTargets
lazy from environments.puddle_world import PuddleWorld
lazy from environments.random_task import RandomTask
lazy from environments.random_walk import RandomWalk
lazy from environments.short_corridor import ShortCorridor
lazy from environments.thrust_car import ThrustCar
lazy from environments.torque_pendulum import TorquePendulum
lazy from environments.windy_gridworld import WindyGridworld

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
