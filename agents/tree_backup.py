"""n-step tree backup: Sutton and Barto, 2nd edition, section 7.5."""

from typing import Any

from pydantic import Field

from agents.linear import NStepControl, NStepSettings
from agents.policies import EpsilonGreedy
from rlglue import compiled


class TreeBackupSettings(NStepSettings):
    target_epsilon: float = Field(0.0, ge=0, le=1, description="ε of the policy that it learns about; 0 is greedy.")


@compiled(checked=False)
class TreeBackup(NStepControl):
    """Learns the values of a target policy π over n steps, off-policy, with no importance sampling.

    G_t = R_{t+1} + γ Σ_{a ≠ A_{t+1}} π(a | S_{t+1}) q(S_{t+1}, a) + γ π(A_{t+1} | S_{t+1}) G_{t+1}   (equation 7.16)

    With n = 1 it is `QLearning`, or `ExpectedSarsa` if `target_epsilon` is `epsilon`.
    """

    Settings: type[TreeBackupSettings] = TreeBackupSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        super().agent_init(agent_info)
        self.target_policy = EpsilonGreedy(
            self.num_actions, self.Settings.read(self, agent_info).target_epsilon, self.rng
        )

    def n_step_return(self, terminal: bool) -> float:
        pi = self.target_policy
        worth = 0.0 if terminal else pi.expectation(self.values(self.state))  # equation 7.15
        for k in range(len(self.waiting) - 1, 0, -1):
            state, action, reward = self.waiting[k]
            q = self.values(state)
            # The expectation over all actions, with the return in place of the value of the one that was taken.
            worth = pi.expectation(q) + pi.distribution(q)[action] * (reward + self.gamma * worth - q[action])
        return self.waiting[0].reward + self.gamma * worth
