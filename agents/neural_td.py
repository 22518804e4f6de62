"""Semi-gradient TD(0) with a neural network: Sutton and Barto, 2nd edition, sections 9.3 and 9.7."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from agents.divergence import finite
from agents.features.table import state_index
from agents.network import Adam, Network, Scaling
from agents.prediction import OffPolicySettings, make_actor
from rlglue import BaseAgent, SettingsError, compiled


class NeuralTDSettings(OffPolicySettings):
    hidden_units: tuple[Annotated[int, Field(ge=1)], ...] = Field(
        (100,), min_length=1, max_length=32, description="The width of each hidden layer."
    )
    alpha: float = Field(0.001, ge=0, description="Adam's step size.")
    adam_epsilon: float = Field(1e-4, ge=1e-15, description="Added to Adam's denominator.")


@compiled(checked=False)
class NeuralTD(BaseAgent):
    """On each step Adam follows ρ δ ∇v(S), where δ = R + γ v(S′) − v(S), and on-policy ρ = 1.

    A discrete state enters the network as a one-hot vector. A vector is scaled to [−1, 1] by the environment's bounds,
    if they are finite. The defaults are those of the course's assignment, and so is the start: each weight and bias is
    drawn from a normal distribution of variance 2 / the layer's inputs.
    """

    Settings = NeuralTDSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec = settings.environment(self)
        if not spec.num_states and not spec.low:
            raise SettingsError("NeuralTD needs a spec that gives num_states, or low and high.")
        self.rng = settings.new_generator()
        self.actor, self.gamma = make_actor(settings, self, self.rng), settings.gamma
        self.inputs = OneHot(spec.num_states) if spec.num_states else Scaled(spec.low, spec.high)
        self.network = Network((spec.num_states or len(spec.low), *settings.hidden_units, 1), self.rng)
        for weights, bias in zip(self.network.weights, self.network.biases, strict=True):
            for part in (weights, bias):
                part[:] = self.rng.normal(0, math.sqrt(2 / len(weights)), part.shape)
        self.optimizer = Adam(self.network.size, settings.alpha, epsilon=settings.adam_epsilon)
        self.error = np.zeros((1, 1), np.float32)
        self.rho, self.delta = 1.0, 0.0

    def agent_start(self, observation: Any) -> int:
        self.state = self.inputs.read(observation)
        action, self.rho = self.actor.choose(observation)
        return action

    def agent_step(self, reward: float, observation: Any) -> int:
        self.learn(reward + self.gamma * self.state_value(observation))
        return self.agent_start(observation)

    def agent_end(self, reward: float) -> None:
        self.learn(reward)  # a terminal state is worth 0

    def learn(self, target: float) -> None:
        self.delta = finite(target - self.inputs.value(self.network, self.state))
        self.error[0, 0] = self.rho * self.delta
        self.network.backward(self.network.row, self.error)
        self.optimizer.step(self.network.parameters, self.network.gradient)

    def state_value(self, observation: Any) -> float:
        """v(s), with no effect on the episode under way."""
        return self.inputs.value(self.network, self.inputs.read(observation))


@compiled(checked=False)
class OneHot:
    """How a discrete state enters the network."""

    def __init__(self, num_states: int) -> None:
        self.num_states = num_states

    def read(self, observation: Any) -> Any:
        return state_index(observation, self.num_states)

    def value(self, network: Network, state: Any) -> float:
        return float(network.evaluate_one_hot(state)[0])


@compiled(checked=False)
class Scaled(Scaling):
    """How a vector enters the network."""

    def read(self, observation: Any) -> Any:
        scaled = np.zeros(len(self.centre))
        self.apply(observation, scaled)
        return scaled

    def value(self, network: Network, state: Any) -> float:
        return float(network.evaluate(state)[0])
