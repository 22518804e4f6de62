"""n-step Sarsa: Sutton and Barto, 2nd edition, sections 7.2 and 10.2."""

from agents.linear import NStepControl
from rlglue import compiled


@compiled(checked=False)
class NStepSarsa(NStepControl):
    """Semi-gradient Sarsa that sees n rewards before it bootstraps. With n = 1 it is `Sarsa`.

    G = R_{t+1} + γ R_{t+2} + … + γⁿ⁻¹ R_{t+n} + γⁿ q(S_{t+n}, A_{t+n})   (equation 10.4)
    w ← w + α [G − q(S_t, A_t)] ∇q(S_t, A_t)   (equation 10.5)
    """

    def n_step_return(self, terminal: bool) -> float:
        total, discount = 0.0, 1.0
        for step in self.waiting:
            total += discount * step.reward
            discount *= self.gamma
        return total if terminal else total + discount * self.next_x.dot(self.weights, self.action)
