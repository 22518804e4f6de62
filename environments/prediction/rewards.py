"""The fourteen intrinsic rewards of Linke et al. Only the first formula is published; the others are assumptions.

A reward is a function of the chosen learner's `Update` and a `Memory`. Pass one of your own as the setting `reward`,
or add a line to `REWARDS`, which also puts it into the study.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from environments.prediction.memory import Memory


class Update(NamedTuple):
    """What one learner just did. `old_error` is that of its previous update, or 0 at its first."""

    learner: int
    sample: float
    error: float
    old_error: float
    weight: float
    old_weight: float
    step_size: float
    old_step_size: float


RewardFunction = Callable[[Update, Memory], float]


def weight_change(update: Update, memory: Memory) -> float:
    """|w − w_old|."""
    return abs(update.weight - update.old_weight)


def squared_error(update: Update, memory: Memory) -> float:
    """δ²."""
    return update.error * update.error


def expected_error(update: Update, memory: Memory) -> float:
    """|average of δ|."""
    average, _ = memory.recent.add(update.learner, update.error)
    return abs(average)


def error_reduction(update: Update, memory: Memory) -> float:
    """|δ_old| − |δ|."""
    return abs(update.old_error) - abs(update.error)


def error_derivative(update: Update, memory: Memory) -> float:
    """|mean of δ² over an earlier window − that over the latest|."""
    recent, earlier = memory.windows.add(update.learner, update.error * update.error)
    return abs(earlier - recent)


def unexpected_demon_error(update: Update, memory: Memory) -> float:
    """|average of δ| / (standard deviation of all δ + c)."""
    average, _ = memory.recent.add(update.learner, update.error)
    _, variance = memory.overall.add(update.learner, update.error)
    return abs(average) / (math.sqrt(variance) + memory.deviation_offset)


def bayesian_surprise(update: Update, memory: Memory) -> float:
    """KL(N(w_old, v_old) ‖ N(w, v)), where v = max(running variance of y / number of samples, floor)."""
    learner, change = update.learner, update.weight - update.old_weight
    old = max(memory.recent.variances[learner] / max(memory.kept[learner], 1.0), memory.variance_floor)
    memory.kept[learner] += 1
    _, variance = memory.recent.add(learner, update.sample)
    new = max(variance / memory.kept[learner], memory.variance_floor)
    return 0.5 * math.log(new / old) + (old + change * change) / (2 * new) - 0.5


def step_size_change(update: Update, memory: Memory) -> float:
    """|α − α_old|, which is always 0 with a fixed step size."""
    return abs(update.step_size - update.old_step_size)


def variance_of_prediction(update: Update, memory: Memory) -> float:
    """u, the running variance of w."""
    _, variance = memory.recent.add(update.learner, update.weight)
    return variance


def uncertainty_change(update: Update, memory: Memory) -> float:
    """|u − u_old|."""
    return abs(uncertainty_reduction(update, memory))


def absolute_error(update: Update, memory: Memory) -> float:
    """|δ|."""
    return abs(update.error)


def positive_error_part(update: Update, memory: Memory) -> float:
    """max(δ, 0)."""
    return max(update.error, 0.0)


def variance_of_error(update: Update, memory: Memory) -> float:
    """The running variance of δ."""
    _, variance = memory.recent.add(update.learner, update.error)
    return variance


def uncertainty_reduction(update: Update, memory: Memory) -> float:
    """u_old − u."""
    old = memory.recent.variances[update.learner]
    return old - variance_of_prediction(update, memory)


class Reward(NamedTuple):
    """A reward, with its name in figures and the settings that a sweep of it varies."""

    function: RewardFunction
    title: str
    parameters: tuple[str, ...] = ()


REWARDS = {
    reward.function.__name__: reward
    for reward in (
        Reward(weight_change, "Weight Change"),
        Reward(squared_error, "Squared Error"),
        Reward(expected_error, "Expected Error", ("beta",)),
        Reward(error_reduction, "Error Reduction"),
        Reward(error_derivative, "Error Derivative", ("window", "lag")),
        Reward(unexpected_demon_error, "Unexpected Demon Error", ("beta",)),
        Reward(bayesian_surprise, "Bayesian Surprise", ("beta",)),
        Reward(step_size_change, "Step-size Change"),
        Reward(variance_of_prediction, "Variance of Prediction", ("beta",)),
        Reward(uncertainty_change, "Uncertainty Change", ("beta",)),
        Reward(absolute_error, "Absolute Error"),
        Reward(positive_error_part, "Positive Error Part"),
        Reward(variance_of_error, "Variance of Error", ("beta",)),
        Reward(uncertainty_reduction, "Uncertainty Reduction", ("beta",)),
    )
}


def _switch(functions: Sequence[RewardFunction], first: int = 0) -> RewardFunction:
    """One function that calls number `memory.choice` of these, so that a single compilation serves them all."""
    if len(functions) == 1:
        return functions[0]
    half = len(functions) // 2
    middle = first + half
    lower, upper = _switch(functions[:half], first), _switch(functions[half:], middle)

    def either(update: Update, memory: Memory) -> float:
        return lower(update, memory) if memory.choice < middle else upper(update, memory)

    return either


chosen_reward = _switch([reward.function for reward in REWARDS.values()])
