"""Planning with a learned model, after Jong and Stone's Fitted R-max (2007)."""

from typing import Any

import numpy as np
from pydantic import Field

from agents.features.bounds import check_bounds
from agents.planning.lattice import Lattice
from agents.planning.motion_model import MotionModel
from agents.policies import greedy
from rlglue import BaseAgent, ContractError, Fixed, SettingsError, compiled
from rlglue.settings import DiscountSettings

MAX_NODES, MAX_FEATURES = 2**18, 2**10


class FittedRMaxSettings(DiscountSettings):
    num_nodes: int = Field(81, ge=2, description="Nodes along each axis, at which values are kept.")
    radius: float = Field(0.1, gt=0, description="A step tells of states this near, as a share of each axis.")
    unknown_value: float = Field(0.0, description="The value of an action not yet tried nearby. High values explore.")
    num_centres: int = Field(6, ge=2, description="The model of motion: Gaussians along each axis.")
    width_scale: float = Field(2.0, gt=0, description="The model of motion: their width, in spacings.")
    ridge: float = Field(1e-5, ge=1e-9, description="The model of motion: the penalty on its squared weights.")
    sweeps: int = Field(30, ge=1, le=10**4, description="Sweeps of value iteration in one plan.")
    plan_gap: int = Field(10, ge=1, description="The fewest steps between two plans.")
    plan_growth: float = Field(0.1, ge=0, description="Later, plan whenever the steps have grown by this share.")


@compiled(checked=False)
class FittedRMax(BaseAgent):
    """Learns where each action leads, and acts greedily on values that it works out from that model.

    q(s, a) = unknown_value          if a has never been tried near s,
              R                      if its nearest try ended the episode with reward R,
              R + γ v(predicted S′)  otherwise.

    Value iteration sets v = max_a q at the nodes of a lattice, and v is interpolated between them. Jong and Stone
    average nearby transitions, where this fits the motion by least squares. It suits only smooth, deterministic
    motion in two or three bounded dimensions.
    """

    Settings = FittedRMaxSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec, name = settings.environment(self), type(self).__name__
        if not (dimensions := len(spec.low)):
            raise SettingsError(f"{name} needs vector observations with bounds. Try DynaQ.")
        check_bounds(spec.low, spec.high)
        if settings.num_nodes**dimensions > MAX_NODES or settings.num_centres**dimensions > MAX_FEATURES:
            raise SettingsError(
                f"{name} takes {MAX_NODES:,} nodes and {MAX_FEATURES:,} Gaussians at most. "
                f"In {dimensions} dimensions it needs a smaller num_nodes or num_centres."
            )
        self.low, self.high = np.array(spec.low, float), np.array(spec.high, float)
        self.num_actions, self.gamma = Fixed(spec.num_actions), settings.gamma
        self.unknown_value, self.sweeps = settings.unknown_value, settings.sweeps
        self.plan_gap, self.plan_growth = settings.plan_gap, settings.plan_growth
        self.rng = settings.new_generator()
        self.lattice = Lattice(dimensions, settings.num_nodes)
        self.motion = MotionModel(
            dimensions, spec.num_actions, settings.num_centres, settings.width_scale, settings.ridge
        )

        # For each node and action, q = reward + discount × Σ shares × v(corners). The first two are the nearest try's.
        pairs = (self.lattice.size, spec.num_actions)
        self.rewards, self.discounts = np.full(pairs, self.unknown_value), np.zeros(pairs)
        self.squared_distances, self.is_tried = np.full(pairs, settings.radius**2), np.zeros(pairs, bool)
        self.corners = np.zeros((*pairs, self.lattice.num_corners), np.uint32)
        self.shares = np.zeros((*pairs, self.lattice.num_corners))
        self.values = np.full(self.lattice.size, self.unknown_value)
        self.point, self.action, self.steps, self.next_plan = np.zeros(dimensions), 0, 0, 0.0

    def agent_start(self, observation: np.ndarray) -> int:
        if self.steps >= self.next_plan:
            self.plan()
            self.next_plan = self.steps + max(self.plan_gap, self.plan_growth * self.steps)
        self.point = self.scaled(observation)
        self.action = greedy(self.action_values(observation), self.num_actions, self.rng)
        return self.action

    def agent_step(self, reward: float, observation: np.ndarray) -> int:
        self.remember(reward, self.gamma)
        if not np.any((observation == self.low) | (observation == self.high)):  # being stopped there is not smooth
            self.motion.learn(self.point, self.action, self.scaled(observation))
        return self.agent_start(observation)

    def agent_end(self, reward: float) -> None:
        self.remember(reward, 0.0)

    def remember(self, reward: float, discount: float) -> None:
        """Tell the outcome to each node whose nearest try this is. One try at each node is enough."""
        self.steps += 1
        action, nearest = self.action, self.lattice.nearest(self.point)
        if self.is_tried[nearest, action]:
            return
        self.is_tried[nearest, action] = True
        for node in range(self.lattice.size):
            squared_distance = self.lattice.squared_distance(node, self.point)
            if node == nearest or squared_distance < self.squared_distances[node, action]:
                self.squared_distances[node, action] = squared_distance
                self.rewards[node, action], self.discounts[node, action] = reward, discount

    def plan(self) -> None:
        """Ask the model where each node leads. Then sweep v(s) ← max_a q(s, a)   (Sutton and Barto, equation 4.10)."""
        for node in range(self.lattice.size):
            for action in range(self.num_actions):
                if self.discounts[node, action] > 0:
                    next_point = self.motion.predict(self.lattice.points[node], action)
                    self.lattice.surround(next_point, self.corners[node, action], self.shares[node, action])
        for _ in range(self.sweeps):
            for node in range(self.lattice.size):
                best = -np.inf
                for action in range(self.num_actions):
                    best = max(best, self.backup(node, action, self.corners[node, action], self.shares[node, action]))
                self.values[node] = best

    def backup(self, node: int, action: int, corners: np.ndarray, shares: np.ndarray) -> float:
        """q = R + γ v(S′), with the node's outcome, and S′ between these corners."""
        next_value = 0.0
        for corner in range(self.lattice.num_corners):
            next_value += shares[corner] * self.values[corners[corner]]
        return self.rewards[node, action] + self.discounts[node, action] * next_value

    def action_values(self, observation: np.ndarray) -> np.ndarray:
        """q(s, ·), by one step of the model from the state itself."""
        point, q = self.scaled(observation), np.zeros(self.num_actions)
        corners, shares = np.zeros(self.lattice.num_corners, np.uint32), np.zeros(self.lattice.num_corners)
        for action in range(self.num_actions):
            self.lattice.surround(self.motion.predict(point, action), corners, shares)
            q[action] = self.backup(self.lattice.nearest(point), action, corners, shares)
        return q

    def scaled(self, observation: np.ndarray) -> np.ndarray:
        """The observation as a point of the unit box."""
        if len(observation) != len(self.low) or not np.isfinite(observation).all():
            raise ContractError(f"The observation must be {len(self.low)} finite numbers.")
        return (observation - self.low) / (self.high - self.low)
