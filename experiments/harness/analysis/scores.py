"""Scores: one number for each run, by which results are ranked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rlglue import SettingsError
from rlglue.errors import suggestion

ROUNDING = 1e-9
TRIALS_SCORE = "auc:score"


@dataclass(frozen=True)
class Score:
    """A way to score runs.

    Attributes:
        name: What it is stored as, or None for a user's function.
        label: What tables and axes call it.
        function: From a result to one number for each run. It is None for a user's function that was not stored.
    """

    name: str | None
    label: str
    function: Callable[[Any], Any] | None = field(compare=False)
    lower_is_better: bool = False

    @property
    def sign(self) -> int:
        """Times this, more is better."""
        return -1 if self.lower_is_better else 1


ScoreLike = Score | str | Callable[[Any], Any] | None  # None is the default


def _total_reward(result: Any) -> np.ndarray:
    return result.total("returns")


def _steps(result: Any) -> np.ndarray:
    return result.total("steps")


def _reward_rate(result: Any) -> np.ndarray:
    return _total_reward(result) / np.maximum(_steps(result), 1)


def _mean_return(result: Any) -> np.ndarray:
    """The return of the episode that a random step belongs to. Short episodes do not count for more by being many."""
    return np.nansum(result.column("returns") * result.column("steps"), axis=1) / np.maximum(_steps(result), 1)


TOTAL_REWARD = Score("total_reward", "total reward", _total_reward)
REWARD_RATE = Score("reward_rate", "reward_rate (reward per step)", _reward_rate)
MEAN_RETURN = Score("mean_return", "mean_return (weighted by steps)", _mean_return)
NAMED = {score.name: score for score in (TOTAL_REWARD, REWARD_RATE, MEAN_RETURN)}


_SUMMARIES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "auc": lambda curves: curves.mean(axis=1),
    "final": lambda curves: curves[:, -1],
}


def _of_measure(name: str) -> Score:
    """A measure's mean over the run, or its last value."""
    summary, _, measure = name.partition(":")

    def function(result: Any) -> np.ndarray:
        if measure not in result.measures:
            known = ", ".join(result.measures) or "none"
            raise SettingsError(f"{result.name} has no measure {measure!r} to be scored by. It has: {known}.")
        return _SUMMARIES[summary](result.measures[measure].reshape(result.runs, -1))

    return Score(name, "score" if name == TRIALS_SCORE else name, function)


def score_of(given: ScoreLike, label: str | None = None) -> Score:
    """The score with this name or function. None is the total reward."""
    if isinstance(given, str):
        if given.partition(":")[0] in _SUMMARIES and ":" in given:
            given = _of_measure(given)
        elif given in NAMED:
            given = NAMED[given]
        else:
            names = [*map(str, NAMED), "auc:MEASURE", "final:MEASURE"]
            raise SettingsError(
                f"There is no score {given!r}.{suggestion(given, names)} Choose from {', '.join(names)}."
            )
    elif callable(given):
        given = Score(None, "score", given)
    elif not isinstance(given, Score | None):
        raise SettingsError(f"A score is a name, or a function of a result, not {given!r}.")
    return replace(given or TOTAL_REWARD, label=label) if label else given or TOTAL_REWARD


def default_score(results: Iterable[Any]) -> Score:
    """The total reward, unless the task fixes it. Then a score that can tell these results apart."""
    results = list(results)
    if not all(result.has_episodes for result in results):
        return score_of(TRIALS_SCORE)
    if any("thinned" in result.description for result in results):
        return TOTAL_REWARD
    steps, returns, cut_off = (
        np.concatenate([result.data[name][result.data["steps"] > 0] for result in results])
        for name in ("steps", "returns", "cut_off")
    )
    if all(result.description["total_steps"] for result in results):
        return MEAN_RETURN if _is_fixed(returns / steps) else TOTAL_REWARD
    is_fixed = _is_fixed(returns[~cut_off]) and np.ptp(steps[~cut_off]) > 0
    return REWARD_RATE if is_fixed else TOTAL_REWARD


def why_chosen(score: Score) -> list[str]:
    """A sentence on a default that is not the total reward."""
    fixed = {REWARD_RATE.name: "Every episode that ends pays the same", MEAN_RETURN.name: "Every step pays the same"}
    if score.name not in fixed:
        return []
    return [f"{fixed[score.name]}, so total reward cannot tell agents apart. The score is {score.name}."]


def _is_fixed(values: np.ndarray) -> bool:
    """Whether all are one number, other than zero."""
    return len(values) > 0 and np.ptp(values) < ROUNDING * abs(values[0])
