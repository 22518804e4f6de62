"""An actor and a critic that are linear in the same features: Sutton and Barto, 2nd edition, chapter 13."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from agents.features import Features, FeatureSettings, FeatureVector, constant_weights, make_features
from agents.features.bases import Basis
from agents.features.choice import MAX_WEIGHTS
from agents.policy_gradient.distributions import GaussianActions, SoftmaxActions
from agents.policy_gradient.linear import linear_function
from rlglue import BaseAgent, SettingsError, Spec
from rlglue.settings import DiscountSettings

SOFTMAX_ALPHA, GAUSSIAN_ALPHA = 0.1, 0.01  # a narrow Gaussian has steep slopes


class PolicyGradientSettings(DiscountSettings, FeatureSettings):
    takes_real_actions = True
    usual_critic_alpha: ClassVar[float] = 0.25

    alpha: float | None = Field(
        None, ge=0, description="Step size of the policy, divided by num_tilings; by default 0.1, or 0.01 if Gaussian."
    )
    critic_alpha: float | None = Field(None, ge=0, description="Step size of the values, likewise; by default 0.25.")
    discount_updates: bool = Field(False, description="Weight the policy's update at time t by γ^t, as the book does.")
    initial_preferences: tuple[float, ...] | None = Field(
        None, description="Softmax: each action's preference at the start; by default all are equal."
    )
    sigma: float = Field(1.0, gt=0, description="Gaussian: the first standard deviation, in halves of the range.")
    min_sigma: float = Field(0.2, ge=0, description="Gaussian: it never falls below this. Equal to sigma, it is fixed.")


class PolicyGradient(BaseAgent):
    """A policy that is learned directly: a softmax for discrete actions, and a Gaussian for real-valued ones.

    Attributes:
        actor: From features to the preferences, or to the Gaussian's parameters. Its `weights` are θ.
        policy: From the actor's outputs to actions.
        critic: From features to v(s). Its `weights` are w.
        fade: What the weight of the policy's updates is multiplied by on each step: γ with `discount_updates`, else 1.
        delta: The latest error by which an action was judged.
    """

    def set_up(self, settings: PolicyGradientSettings, actor_decay: float = 0.0, critic_decay: float = 0.0) -> None:
        """Start a run from validated settings. The decays are those of the two traces."""
        self.features = features = make_features(settings, self)
        self.rng = settings.new_generator()
        self.policy = _new_policy(settings, settings.environment(self), self.rng, type(self).__name__)
        if features.size * self.policy.num_outputs > MAX_WEIGHTS:
            raise SettingsError(f"{type(self).__name__}: the policy would have more than {MAX_WEIGHTS:,} weights.")
        self.actor = linear_function(features.size, self.policy.num_outputs, actor_decay)
        self.critic = linear_function(features.size, 1, critic_decay)
        if settings.initial_preferences is not None:
            self.actor.weights += np.outer(constant_weights(features, 1.0), settings.initial_preferences)
        usual = SOFTMAX_ALPHA if isinstance(self.policy, SoftmaxActions) else GAUSSIAN_ALPHA
        self.alpha = _step_size(settings.alpha, usual, features)
        self.critic_alpha = _step_size(settings.critic_alpha, settings.usual_critic_alpha, features)
        self.gamma, self.fade = settings.gamma, settings.gamma if settings.discount_updates else 1.0
        self.x, self.value_slope = features.new_vector(), np.ones(1)
        self.delta = 0.0

    def value(self, x: FeatureVector) -> float:
        """v(s) = w · x(s)."""
        return float(self.critic.outputs(x)[0])

    def state_value(self, observation: Any) -> float:
        """The critic's v(s)."""
        return self.value(self.encoded(observation))

    def greedy_action(self, observation: Any) -> Any:
        """The first of the most probable actions, or the Gaussian's mean. It has no effect on the run."""
        return self.policy.most_probable(self.actor.outputs(self.encoded(observation)), observation)

    def action_probabilities(self, observation: Any) -> np.ndarray:
        """π(· | s), where actions are discrete."""
        if not isinstance(self.policy, SoftmaxActions):
            raise SettingsError("Real-valued actions have a density, not probabilities. Its mean is greedy_action.")
        softmax, preferences = self.policy.softmax, self.actor.outputs(self.encoded(observation))
        return softmax.distribution(softmax.restrict(preferences, observation)).copy()

    def encoded(self, observation: Any) -> FeatureVector:
        """x(s), as a new vector."""
        x = self.features.new_vector()
        self.features.encode(observation, x)
        return x


def _step_size(given: float | None, usual: float, features: Features) -> float:
    """All the features of a polynomial or Fourier basis are active at once, so they share a default among them."""
    if given is not None:
        return given / features.step_divisor
    return usual / (features.size if isinstance(features, Basis) else features.step_divisor)


def _new_policy(
    settings: PolicyGradientSettings, spec: Spec, rng: np.random.Generator, name: str
) -> SoftmaxActions | GaussianActions:
    preferences = settings.initial_preferences
    if preferences is not None and len(preferences) != spec.num_actions:
        raise SettingsError(
            f"{name}: initial_preferences needs a number for each discrete action, and there are {spec.num_actions}."
        )
    if not spec.action_low:
        if unused := sorted(settings.model_fields_set & {"sigma", "min_sigma"}):
            raise SettingsError(f"{name}: the actions are discrete, and only real ones would use {', '.join(unused)}.")
        return SoftmaxActions(spec, rng)
    if settings.min_sigma > settings.sigma:
        raise SettingsError(f"{name}: sigma={settings.sigma} is below min_sigma={settings.min_sigma}.")
    return GaussianActions(spec, rng, settings.sigma, settings.min_sigma)
