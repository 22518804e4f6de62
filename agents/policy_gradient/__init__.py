"""What REINFORCE and the actor-critic share."""

from agents.policy_gradient.base import PolicyGradient, PolicyGradientSettings

__all__ = ["PolicyGradient", "PolicyGradientSettings"]
