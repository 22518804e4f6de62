"""GTD2: Sutton and Barto, 2nd edition, section 11.7."""

from agents.divergence import finite
from agents.prediction.gradient import GradientTD
from rlglue import compiled


@compiled(checked=False)
class GTD2(GradientTD):
    """Descends the projected Bellman error, and so is stable off-policy. Rewards reach w only through v.

    w ← w + α ρ (x − γ x′) x·v   (equation 11.29)
    v ← v + β ρ (δ − x·v) x
    """

    def learn(self, gamma: float) -> None:
        expected_delta = self.x.dot_vector(self.v)
        self.x.add_to_vector(self.weights, finite(self.alpha * self.rho * expected_delta))
        self.next_x.add_to_vector(self.weights, -self.alpha * self.rho * gamma * expected_delta)
        self.x.add_to_vector(self.v, finite(self.beta * self.rho * (self.delta - expected_delta)))
