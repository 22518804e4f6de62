"""TD with gradient correction: Sutton and Barto, 2nd edition, section 11.7."""

from agents.divergence import finite
from agents.prediction.gradient import GradientTD
from rlglue import compiled


@compiled(checked=False)
class TDC(GradientTD):
    """The TD(0) update, with a correction that keeps it stable off-policy. It is also called GTD(0).

    w ← w + α ρ (δ x − γ x′ x·v)
    v ← v + β ρ (δ − x·v) x
    """

    def learn(self, gamma: float) -> None:
        expected_delta = self.x.dot_vector(self.v)
        self.x.add_to_vector(self.weights, finite(self.alpha * self.rho * self.delta))
        self.next_x.add_to_vector(self.weights, -self.alpha * self.rho * gamma * expected_delta)
        self.x.add_to_vector(self.v, finite(self.beta * self.rho * (self.delta - expected_delta)))
