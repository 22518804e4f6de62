"""What the bandit agents share."""

from agents.bandits.arms import Arms, BanditAgentSettings
from agents.bandits.estimates import Estimates, EstimateSettings

__all__ = ["Arms", "BanditAgentSettings", "EstimateSettings", "Estimates"]
