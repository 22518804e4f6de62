"""Monte Carlo control: Sutton and Barto, 2nd edition, sections 5.3, 5.4 and 5.7.

The three methods share one update. They differ in how they explore, and each way is a class.
"""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from agents.divergence import finite
from agents.features import BinaryVector, FeatureSettings, FeatureVector, constant_weights, make_features
from agents.features.vectors import scratch
from agents.monte_carlo_prediction import FirstVisits
from agents.policies import EpsilonGreedy, max_value, uniform_legal
from agents.prediction import Steps
from rlglue import BaseAgent, Fixed, SettingsError, compiled
from rlglue.settings import DiscountSettings


class MonteCarloControlSettings(DiscountSettings, FeatureSettings):
    method: Literal["epsilon_soft", "exploring_starts", "off_policy"] = Field(
        "epsilon_soft", description="Learn the ε-greedy policy, or the greedy one from random starts or off-policy."
    )
    epsilon: float = Field(0.1, ge=0, le=1, description="Probability of a random action; not with exploring starts.")
    alpha: float | None = Field(
        None, ge=0, description="A constant step size, divided by num_tilings with tiles. By default sample averages."
    )
    initial_value: float = Field(0.0, description="Every action's value until it has been tried.")
    horizon: int = Field(
        1000, ge=1, le=2**20, description="After this many steps of one episode, learn as at a cut-off, and go on."
    )

    @model_validator(mode="after")
    def _fit_the_method(self) -> Self:
        if self.method == "exploring_starts" and "epsilon" in self.model_fields_set:
            raise ValueError("exploring starts are greedy after the first action, so they take no epsilon")
        if self.method == "off_policy" and (self.epsilon == 0 or self.alpha is not None):
            raise ValueError("the off-policy method needs an epsilon above 0, and takes weighted averages, not alpha")
        return self


@compiled(checked=False)
class MonteCarloControl(BaseAgent):
    """After each episode, moves the value of each action taken toward the return that followed it.

    After a cut-off, the last state's value stands in for the rewards that were never seen. The same is done at each
    `horizon`, which the book lacks: a policy that walks in a circle would otherwise never learn to leave it.

    Attributes:
        steps: The episode's states and rewards, with the chance b(A | S) of each action in place of ρ.
        actions, is_counted: Each step's action, and whether it gets an update.
    """

    Settings = MonteCarloControlSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec = settings.environment(self)
        self.num_actions, self.gamma, self.horizon = Fixed(spec.num_actions), settings.gamma, settings.horizon
        self.features = make_features(settings, self)
        self.x, self.q = self.features.new_vector(), scratch(self.num_actions)
        self.weights = np.repeat(constant_weights(self.features, settings.initial_value)[:, None], self.num_actions, 1)
        self.step_size = _new_step_size(settings, self)
        self.rng = settings.new_generator()
        epsilon = 0.0 if settings.method == "exploring_starts" else settings.epsilon
        self.policy = EpsilonGreedy(self.num_actions, epsilon, self.rng, spec.legal_table())
        self.method = METHODS[settings.method](self.policy)
        # As in the book, on-policy methods count first visits. Among vectors, every visit is a first.
        num_pairs = 0 if settings.method == "off_policy" else (spec.num_states or 0) * spec.num_actions
        self.visits = FirstVisits(num_pairs) if num_pairs else None
        self.steps = Steps(spec, settings.low)
        self.actions: np.ndarray = np.zeros(self.horizon, np.int64)
        self.is_counted = np.ones(self.horizon, bool)

    def agent_start(self, observation: Any) -> int:
        self.forget(observation)
        return self.take(observation, self.method.first_action(self.values(observation)))

    def agent_step(self, reward: float, observation: Any) -> int:
        self.steps.pay(reward)
        if self.steps.last == self.horizon:
            self.learn(self.method.state_value(self.values(observation)))
            self.forget(observation)
        return self.take(observation, self.policy.choose(self.values(observation)))

    def agent_end(self, reward: float) -> None:
        self.steps.pay(reward)
        self.learn(0.0)

    def agent_truncate(self) -> None:
        self.learn(self.method.state_value(self.values(self.steps.states[self.steps.last])))

    def learn(self, last_value: float) -> None:
        """From the last step back: G ← R + γ G;  Q ← Q + step (G − Q);  W ← W π(A | S) / b(A | S)   (section 5.7)"""
        steps, g, w = self.steps, last_value, 1.0
        for t in range(steps.last - 1, -1, -1):
            g, action = steps.rewards[t] + self.gamma * g, self.actions[t]
            if self.is_counted[t]:
                self.features.encode(steps.states[t], self.x)
                error = g - self.x.dot(self.weights, action)
                self.x.add_to(self.weights, action, finite(self.step_size.next(self.x, action, w) * error))
            w *= self.method.ratio(self, t)
            if w == 0:
                break

    def forget(self, observation: Any) -> None:
        """Begin a new record of steps."""
        self.steps.begin(observation, 1.0)
        if self.visits is not None:
            self.visits.episode += 1

    def take(self, observation: Any, action: int) -> int:
        """Record the action that was just chosen from `q`, and return it."""
        self.steps.visit(observation, self.method.chance(self.q, action))
        self.actions[self.steps.last] = action
        if self.visits is not None:
            self.is_counted[self.steps.last] = self.visits.is_first(int(observation) * self.num_actions + action)
        return action

    def values(self, observation: Any) -> np.ndarray:
        """q(s, ·), with −∞ for illegal actions. The next call overwrites the array."""
        self.features.encode(observation, self.x)
        self.x.dot_each(self.weights, self.num_actions, self.q)
        return self.policy.restrict(self.q, observation)

    def action_values(self, observation: Any) -> np.ndarray:
        """A copy of the same."""
        return self.values(observation).copy()


@compiled(checked=False)
class EpsilonSoft:
    """Follow the ε-greedy policy, and learn its own values (section 5.4). The others replace what they need of it."""

    def __init__(self, policy: EpsilonGreedy) -> None:
        self.policy = policy

    def first_action(self, q: np.ndarray) -> int:
        return self.policy.choose(q)

    def state_value(self, q: np.ndarray) -> float:
        """A state's value under the policy that is being learned."""
        return self.policy.expectation(q)

    def chance(self, q: np.ndarray, action: int) -> float:
        """What `ratio` will need to know of the present choice."""
        return 1.0

    def ratio(self, agent: MonteCarloControl, t: int) -> float:
        """π(A_t | S_t) / b(A_t | S_t)."""
        return 1.0


@compiled(checked=False)
class ExploringStarts(EpsilonSoft):
    """Start with any action, then be greedy (section 5.3). The environment must be able to start in any state."""

    def first_action(self, q: np.ndarray) -> int:
        return uniform_legal(q, self.policy.num_actions, self.policy.rng)


@compiled(checked=False)
class OffPolicy(EpsilonSoft):
    """Follow the ε-greedy policy, and learn the greedy one's values by weighted importance sampling (section 5.7)."""

    def __init__(self, policy: EpsilonGreedy) -> None:
        self.policy, self.target = policy, EpsilonGreedy(policy.num_actions, 0.0, policy.rng)

    def state_value(self, q: np.ndarray) -> float:
        return max_value(q, self.policy.num_actions)

    def chance(self, q: np.ndarray, action: int) -> float:
        return float(self.policy.distribution(q)[action])

    def ratio(self, agent: MonteCarloControl, t: int) -> float:
        pi = self.target.distribution(agent.values(agent.steps.states[t]))  # greedy after the update
        return float(pi[agent.actions[t]] / agent.steps.rhos[t])


@compiled(checked=False)
class Averaging:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.totals = np.zeros(shape)

    def next(self, x: FeatureVector, action: int, w: float) -> float:
        """C ← C + W;  step = W / C, which on-policy is 1 / N   (equation 5.8)"""
        self.totals[x.indices[0], action] += w
        return float(w / self.totals[x.indices[0], action])


@compiled(checked=False)
class ConstantStep:
    def __init__(self, alpha: float) -> None:
        self.alpha = alpha

    def next(self, x: FeatureVector, action: int, w: float) -> float:
        return self.alpha


METHODS = {"epsilon_soft": EpsilonSoft, "exploring_starts": ExploringStarts, "off_policy": OffPolicy}


def _new_step_size(settings: MonteCarloControlSettings, agent: MonteCarloControl) -> Averaging | ConstantStep:
    if settings.alpha is not None:
        return ConstantStep(settings.alpha / agent.features.step_divisor)
    if not (isinstance(agent.x, BinaryVector) and agent.x.count == 1):
        raise SettingsError(
            f"{type(agent).__name__}: sample averages need one feature for each state, as in a table or with "
            "features='aggregation'. For other features, give an on-policy method a step size alpha, such as 0.01."
        )
    return Averaging(agent.weights.shape)
