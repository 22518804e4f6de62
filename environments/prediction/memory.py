"""The running statistics that a reward may keep, separately for each learner. All start at 0."""

import numpy as np

from rlglue import compiled


@compiled(checked=False)
class Moments:
    """A running mean and variance: m′ = m + b (x − m) and u′ = (1 − b) u + b (x − m)(x − m′).

    b is 1 / the discounted count of values. From a count of 0 that is an unbiased average, and at rate 0 that of the
    whole sample. From a count of 1 / rate, b is the rate throughout.
    """

    def __init__(self, count: int, rate: float, unbiased: bool) -> None:
        self.decay = 1 - rate
        self.counts = np.full(count, 0.0 if unbiased else 1 / rate)
        self.means, self.variances = np.zeros(count), np.zeros(count)

    def add(self, learner: int, value: float) -> tuple[float, float]:
        """Take in a value, and return the new (mean, variance)."""
        count = self.decay * self.counts[learner] + 1
        step, gap = 1 / count, value - self.means[learner]
        mean = self.means[learner] + step * gap
        variance = (1 - step) * (self.variances[learner] + step * gap * gap)  # the same u′, but never below 0
        self.counts[learner], self.means[learner], self.variances[learner] = count, mean, variance
        return mean, variance


@compiled(checked=False)
class Windows:
    """The means of the last `window` values and of those `lag` values earlier, from a ring of running totals."""

    def __init__(self, count: int, window: int, lag: int) -> None:
        self.window, self.lag = window, lag
        self.mask = 2 ** (window + lag).bit_length() - 1
        self.totals = np.zeros((count, self.mask + 1))
        self.positions = np.zeros(count, np.int64)

    def add(self, learner: int, value: float) -> tuple[float, float]:
        """Take in a value, and return the (recent, earlier) mean."""
        totals, mask, window = self.totals, self.mask, self.window
        now = self.positions[learner] + 1
        then = now - self.lag
        self.positions[learner] = now
        totals[learner, now & mask] = totals[learner, (now - 1) & mask] + value
        recent = totals[learner, now & mask] - totals[learner, (now - window) & mask]
        earlier = totals[learner, then & mask] - totals[learner, (then - window) & mask]
        return recent / window, earlier / window


@compiled(checked=False)
class Memory:
    """A reward's statistics and constants. Each statistic follows whichever one quantity the reward feeds it.

    Attributes:
        recent: Exponential averages at rate `beta`.
        overall: The mean and variance of all values so far.
        kept: A number for each learner, for the reward's own use.
        choice: The position of the built-in reward in use.
    """

    def __init__(
        self,
        count: int,
        *,
        beta: float,
        unbiased_averages: bool,
        window: int,
        lag: int,
        variance_floor: float,
        deviation_offset: float,
        choice: int,
    ) -> None:
        self.recent = Moments(count, beta, unbiased=unbiased_averages)
        self.overall = Moments(count, 0.0, unbiased=True)
        self.windows = Windows(count, window, lag)
        self.kept = np.zeros(count)
        self.variance_floor, self.deviation_offset = variance_floor, deviation_offset
        self.choice = choice
