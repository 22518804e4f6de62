"""When dynamic programming stops: because the values have settled, or because they never will."""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from agents.planning.problems import SweepSettings
from agents.planning.solution import Solution, action_values, greedy_actions, greedy_policy
from rlglue import Model, SettingsError
from rlglue.chains import lap_rewards, paid_for_ever, traps

MOST_WORK = 10**10  # by default, sweeps go on until they have looked at this many outcomes,
SWEEP_LIMITS = (1000, 10**6)  # within these limits on their number
LONGEST_HISTORY = 10**8  # numbers
FIRST_LOOK = 16  # sweeps


class Progress:
    """Counts the sweeps, keeps their history, and says when to stop.

    Attributes:
        delta: The largest change of the latest sweep.
    """

    def __init__(self, model: Model, settings: SweepSettings) -> None:
        self.model, self.settings = model, settings
        work = np.count_nonzero(model.probabilities) + 4 * model.num_states * model.num_actions
        self.budget = settings.max_sweeps or settings.sweeps or int(np.clip(MOST_WORK // work, *SWEEP_LIMITS))
        self.count, self.delta = 0, math.inf
        self.history = [np.zeros(model.num_states)] if settings.history else []

    def sweeps(self, values: np.ndarray, watch: Callable[..., None] | None = None) -> Iterator[int]:
        """Count sweeps until Δ < θ. With γ = 1, `watch` sees the values, and earlier ones, at ever longer intervals."""
        earlier, next_look = values.copy(), FIRST_LOOK
        for sweep in itertools.count(1) if self.settings.sweeps is None else range(1, self.settings.sweeps + 1):
            self.check_budget()
            previous_delta = self.delta
            yield sweep
            self.count += 1
            self.keep(values)
            if not math.isfinite(self.delta):
                raise SettingsError("The values have outgrown the largest floating-point number. Scale the rewards.")
            if self.settings.sweeps is None and self.has_settled(values, previous_delta):
                return
            if sweep == next_look and watch and is_endless(self.settings):
                watch(self.model, values, earlier)
                earlier, next_look = values.copy(), 2 * sweep

    def has_settled(self, values: np.ndarray, previous_delta: float) -> bool:
        """Δ < θ, or else Δ has stopped falling at the size of rounding, which for huge values exceeds θ."""
        if self.delta < self.settings.theta:
            return True
        return previous_delta <= self.delta <= 4 * np.spacing(abs(values).max())

    def keep(self, values: np.ndarray) -> None:
        if self.history:
            if self.count * len(values) > LONGEST_HISTORY:
                raise SettingsError(f"The history outgrew {LONGEST_HISTORY:,} numbers. Give sweeps, or a larger theta.")
            self.history.append(values.copy())

    def check_budget(self) -> None:
        if self.count >= self.budget:
            raise SettingsError(
                f"The values did not converge in {self.count:,} sweeps: the last changed one by {self.delta:.3g}. "
                "Give a smaller gamma, or a larger theta or max_sweeps. For a fixed policy, "
                "model.state_values(policy, gamma) needs no sweeps."
            )

    def solution(self, values: np.ndarray) -> Solution:
        gamma = self.settings.gamma
        q = action_values(self.model, values, gamma)
        greedy = greedy_actions(q)
        history = np.array(self.history).reshape(-1, len(values))
        return Solution(values, q, greedy, greedy_policy(self.model, greedy, values, gamma), self.count, history)


def is_endless(settings: SweepSettings) -> bool:
    """Whether neither a discount nor a number of sweeps keeps the values finite."""
    return settings.gamma == 1 and settings.sweeps is None


def check_policy(model: Model, policy: np.ndarray, settings: SweepSettings) -> None:
    """Refuse a policy whose rewards have no sum."""
    if is_endless(settings):
        _refuse(paid_for_ever(*model.chain(policy)), "the policy may collect rewards for ever")


def check_bounded(model: Model, values: np.ndarray, earlier: np.ndarray) -> None:
    """Refuse a problem in which value iteration has proved to rise or fall without limit."""
    rounding = 1e-9 * abs(values)
    moves, rewards = model.chain(action_values(model, values, 1.0).argmax(axis=1))
    _refuse(lap_rewards(moves, rewards) > 1e-9 * abs(rewards).max(), "a policy can gain reward for ever")
    # If sweeps have lowered every value in a set that no action leaves, then as many again will do so again.
    trap = traps(model.chain()[0])
    _refuse((trap >= 0) & ~np.isin(trap, trap[values >= earlier - rounding]), "every policy loses reward for ever")


def check_attained(model: Model, solution: Solution, settings: SweepSettings) -> None:
    """Refuse values that count on a last reward whose cost is put off for ever."""
    if is_endless(settings):
        is_trapped = traps(model.chain(solution.policy)[0]) >= 0
        _refuse(is_trapped & (abs(solution.values) > 10 * settings.theta), "the greedy policy never ends")


def _refuse(states: np.ndarray, reason: str) -> None:
    if states.any():
        raise SettingsError(
            f"With gamma = 1 the values do not converge to a return: from state {states.argmax()}, {reason}. "
            "Give a gamma below 1."
        )
