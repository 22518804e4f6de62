"""Linear Dyna with prioritised sweeping: Sutton, Szepesvári, Geramifard and Bowling, UAI 2008, Algorithm 4."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from agents.features import FeatureSettings, FeatureVector, RealVector, Table, constant_weights, make_features
from agents.features.choice import CentreCount, Kind, Width
from agents.planning import DenseModel, PriorityQueue, SparseModel
from agents.policies import epsilon_greedy, max_value, restrict
from rlglue import BaseAgent, Diverged, Fixed, SettingsError, compiled
from rlglue.settings import DiscountSettings

MAX_DENSE = 256  # real-valued features up to this many get full matrices
MAX_FEATURES = 2**22
MAX_MODEL = 2**28  # numbers in a sparse model, 2 GB


class LinearDynaSettings(DiscountSettings, FeatureSettings):
    needs_discount = True

    iht_size: int = Field(
        4096, ge=1, le=2**26, description="Tiles: how many may be stored. The model has a row for each."
    )
    features: Kind | None = Field(
        None, description="By default rbf for vector observations, and a table for discrete ones."
    )
    num_centres: CentreCount | tuple[CentreCount, ...] = Field(
        8, description=FeatureSettings.model_fields["num_centres"].description
    )
    width_scale: Width | tuple[Width, ...] = Field(
        math.sqrt(0.5), description=FeatureSettings.model_fields["width_scale"].description
    )
    normalise: bool = Field(True, description=FeatureSettings.model_fields["normalise"].description)
    alpha: float = Field(0.05, ge=0, description="Step size; with tiles every step size is divided by num_tilings.")
    model_alpha: float | None = Field(None, ge=0, description="Step size of the model; by default alpha.")
    planning_alpha: float | None = Field(None, ge=0, description="Step size of planning; by default alpha.")
    epsilon: float = Field(0.1, ge=0, le=1, description="Probability of a random action.")
    planning_steps: int = Field(10, ge=0, le=10**6, description="p: features taken off the queue after a real step.")
    beta: float = Field(1.0, ge=-1, le=1, description="Each F_a starts as beta times the identity.")
    initial_reward: float = Field(0.02, description="The reward that the model first expects of every action.")
    priority_threshold: float = Field(0.0, ge=0, description="Only priorities above this are queued.")
    model_cutoff: float = Field(0.01, ge=0, description="Sparse model: a smaller gradient creates no entry of F.")
    model_size: int = Field(2**22, ge=1, le=2**28, description="Sparse model: slots for the entries of F.")


@compiled(checked=False)
class LinearDyna(BaseAgent):
    """Learns V(s) = θ · φ(s) by TD(0), and a linear model of each action, with which it both acts and plans.

    It acts ε-greedily on the one-step look-ahead b_a · φ + γ θ · F_a φ. It plans from unit vectors e_j, backwards from
    the features whose weights changed. One of the p planning steps backs up every predecessor of a feature.

    Where the paper is silent: φ′ = 0 at termination, θ starts at 0, and the queue is kept between steps. By default
    the model first expects an action to change nothing and pay a little, so that the agent tries it.
    With overlapping features no real state looks like e_j, and nothing guarantees convergence.

    Attributes:
        backups: Planning updates made in this run.
        delta: The TD error of the latest real transition.
    """

    Settings = LinearDynaSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec = settings.environment(self)
        if settings.features is None and spec.num_states is None:
            settings = settings.model_copy(update={"features": "rbf"})
        self.num_actions = Fixed(spec.num_actions)
        self.features = make_features(settings, self)
        self.legal = spec.legal_table()
        if self.legal is not None and not isinstance(self.features, Table):
            raise SettingsError(
                "LinearDyna plans from single features, and only with features='table' can it tell which actions "
                "are legal there."
            )
        self.rng = settings.new_generator()
        divisor = self.features.step_divisor
        self.alpha = settings.alpha / divisor
        self.model_alpha = self.alpha if settings.model_alpha is None else settings.model_alpha / divisor
        self.planning_alpha = self.alpha if settings.planning_alpha is None else settings.planning_alpha / divisor
        self.epsilon, self.gamma, self.planning_steps = settings.epsilon, settings.gamma, settings.planning_steps

        if (size := self.features.size) > MAX_FEATURES:
            raise SettingsError(
                f"LinearDyna: {size:,} features exceed {MAX_FEATURES:,}. Lower num_centres or iht_size."
            )
        self.x, self.next_x = self.features.new_vector(), self.features.new_vector()
        self.terminal_x = self.features.new_vector()
        self.terminal_x.count = 0  # φ′ = 0
        self.model = _new_model(settings, size, spec.num_actions, is_real=isinstance(self.x, RealVector))
        self.model.b[:] = constant_weights(self.features, settings.initial_reward)[:, None]
        self.theta = np.zeros(size)
        self.queue = PriorityQueue(size, settings.priority_threshold)
        self.q, self.unit_q = np.zeros(self.num_actions), np.zeros(self.num_actions)
        self.predecessors: np.ndarray = np.zeros(size, np.uint32)
        self.action = self.backups = 0
        self.delta = 0.0

    def agent_start(self, observation: Any) -> int:
        self.features.encode(observation, self.x)
        return self.choose(observation)

    def agent_step(self, reward: float, observation: Any) -> int:
        self.features.encode(observation, self.next_x)
        self.learn(reward, self.next_x)
        self.x, self.next_x = self.next_x, self.x
        return self.choose(observation)

    def agent_end(self, reward: float) -> None:
        self.learn(reward, self.terminal_x)

    def choose(self, observation: Any) -> int:
        self.look_ahead(self.x, self.q)
        restrict(self.q, self.legal, observation)
        self.action = epsilon_greedy(self.q, self.num_actions, self.epsilon, self.rng)
        return self.action

    def learn(self, reward: float, next_x: FeatureVector) -> None:
        """δ = r + γ θ · φ′ − θ · φ;  θ ← θ + α δ φ. Then update the model, queue each i at |δ φ_i|, and plan."""
        x, theta = self.x, self.theta
        delta = _finite(reward + self.gamma * next_x.dot_vector(theta) - x.dot_vector(theta))
        self.delta = float(delta)
        x.add_to_vector(theta, self.alpha * delta)
        self.model.learn(x, self.action, reward, next_x, self.model_alpha)
        if self.planning_steps:
            for entry in range(x.count):
                self.queue.push(x.indices[entry], abs(delta * x.value(entry)))
            self.plan(self.planning_steps)

    def plan(self, steps: int) -> None:
        """Take up to `steps` features i off the queue. For each j with F_a[i, j] ≠ 0 for some a:

        δ = max_a [b_a[j] + γ θ · F_a e_j] − θ[j];  θ[j] ← θ[j] + α δ;  queue j at |δ|.
        """
        for _ in range(steps):
            if not self.queue.count:
                break
            count = self.model.predecessors(self.queue.pop(), self.predecessors)
            for k in range(count):
                j = self.predecessors[k]
                self.look_ahead_from_unit(j, self.unit_q)
                restrict(self.unit_q, self.legal, j)
                delta = _finite(max_value(self.unit_q, self.num_actions) - self.theta[j])
                self.theta[j] += self.planning_alpha * delta
                self.queue.push(j, abs(delta))
            self.backups += count

    def look_ahead_from_unit(self, j: int, q: np.ndarray) -> None:
        """q[a] ← b_a[j] + γ θ · F_a e_j."""
        self.model.next_values(j, self.theta, q)
        for action in range(self.num_actions):
            q[action] = self.model.b[j, action] + self.gamma * q[action]

    def look_ahead(self, x: FeatureVector, q: np.ndarray) -> None:
        """q[a] ← b_a · φ + γ θ · F_a φ, which is linear in φ."""
        for action in range(self.num_actions):
            q[action] = 0.0
        for entry in range(x.count):
            self.look_ahead_from_unit(x.indices[entry], self.unit_q)
            for action in range(self.num_actions):
                q[action] += x.value(entry) * self.unit_q[action]
        for action in range(self.num_actions):
            _finite(q[action])

    def action_values(self, observation: Any) -> np.ndarray:
        """The one-step look-ahead of each action."""
        x, q = self.features.new_vector(), np.zeros(self.num_actions)
        self.features.encode(observation, x)
        self.look_ahead(x, q)
        return restrict(q, self.legal, observation)


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise Diverged("The update is no longer finite. Try a smaller step size, or normalised and narrower features.")
    return value


def _new_model(settings: LinearDynaSettings, size: int, num_actions: int, *, is_real: bool) -> DenseModel | SparseModel:
    if is_real and size <= MAX_DENSE and size * size * num_actions <= MAX_MODEL:
        return DenseModel(size, num_actions, settings.beta)
    # Lists double as they grow, so even a full F needs fewer than 4 n² slots.
    capacity = min(settings.model_size, 4 * size * size)
    if (2 * size + capacity) * num_actions > MAX_MODEL:
        raise SettingsError(
            f"LinearDyna: a model of {size:,} features, {num_actions} actions and model_size={capacity} would exceed "
            f"{MAX_MODEL:,} numbers. Use fewer features or a smaller model_size."
        )
    return SparseModel(size, num_actions, settings.beta, settings.model_cutoff, capacity)
