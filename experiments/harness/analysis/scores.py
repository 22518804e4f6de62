"""Scores: one number for each run, by which results are ranked."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from experiments.harness.analysis.timeline import is_real, last_of, period_of, times_taken, whole_episodes
from rlglue import SettingsError
from rlglue.errors import suggestion

ROUNDING = 1e-9
TRIALS_SCORE = "auc:score"
FINAL_PARTS = 10  # final_return is of the last tenth of a run


@dataclass(frozen=True)
class Score:
    """A way to score runs.

    Attributes:
        name: What it is stored as, or None for a user's function.
        label: What tables and axes call it.
        function: From a result to one number for each run. It is None for a user's function that was not stored.
        code: The fingerprint of a function whose values a result remembers.
    """

    name: str | None
    label: str
    function: Callable[[Any], Any] | None = field(compare=False)
    lower_is_better: bool = False
    code: str = ""

    @property
    def sign(self) -> int:
        """Times this, more is better."""
        return -1 if self.lower_is_better else 1

    @property
    def measure(self) -> str | None:
        """The measure that it summarises, if any."""
        return self.name.partition(":")[2] if self.name and ":" in self.name else None

    @property
    def heading(self) -> str:
        """The label, with the direction where that is not the usual one."""
        return f"{self.label} (lower is better)" if self.lower_is_better else self.label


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


def _final_return(result: Any) -> np.ndarray:
    """The mean return of the last tenth of the episodes, or with `total_steps` over the last tenth of the steps."""
    if not (total := result.description["total_steps"]):
        return result.returns[:, -math.ceil(result.description["episodes"] / FINAL_PARTS) :].mean(axis=1)
    steps, length = result.column("steps"), math.ceil(total / FINAL_PARTS)
    within = np.clip(steps.cumsum(axis=1) - (total - length), 0, steps)
    return np.nansum(whole_episodes(result, "returns") * within, axis=1) / length


def _steps_per_episode(result: Any) -> np.ndarray:
    return _steps(result) / np.maximum(result.data["episodes"], 1)


TOTAL_REWARD = Score("total_reward", "total reward", _total_reward)
REWARD_RATE = Score("reward_rate", "reward_rate (reward per step)", _reward_rate)
MEAN_RETURN = Score("mean_return", "mean_return (weighted by steps)", _mean_return)
FINAL_RETURN = Score("final_return", "final_return (last tenth of a run)", _final_return)
STEPS = Score("steps", "steps per episode", _steps_per_episode, lower_is_better=True)
NAMED = {score.name: score for score in (TOTAL_REWARD, MEAN_RETURN, FINAL_RETURN, REWARD_RATE, STEPS)}


def _summary_of_measure(summary: str, measure: str, result: Any) -> np.ndarray:
    """For "final" a measure's last value. For "auc" its mean over the run, in which episodes count as in the length."""
    require_measure(result.name, measure, result.measures)
    values, counts = result.measures[measure], times_taken(result, measure)
    if math.prod(values.shape[2:]) != 1:
        raise SettingsError(f"{summary}:{measure} needs one number at a time, not arrays of shape {values.shape[2:]}.")
    curves = values.reshape(result.runs, -1)
    if summary == "final":
        return last_of(curves, counts)
    weights = is_real(counts, curves.shape[1])
    if period_of(result, measure) == "episode" and result.description["total_steps"]:
        weights = weights * result.column("steps")[:, : curves.shape[1]]
    with np.errstate(invalid="ignore"):
        return (np.where(weights, curves, 0) * weights).sum(axis=1) / weights.sum(axis=1)


def require_measure(owner: str, measure: str, known: Iterable[str]) -> None:
    if measure not in known:
        raise SettingsError(
            f"{owner} has no measure {measure!r} to be scored by. It has: {', '.join(known) or 'none'}."
        )


def score_of(given: ScoreLike, label: str | None = None) -> Score:
    """The score with this name or function. None is the total reward. `chosen_score` adds a measure's direction."""
    if isinstance(given, str):
        summary, colon, measure = given.partition(":")
        if colon and summary in ("auc", "final"):
            function = partial(_summary_of_measure, summary, measure)
            given = Score(given, "score" if given == TRIALS_SCORE else given, function)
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


def lower_is_better(score: str | Callable[[Any], Any]) -> Score:
    """A function of a result, or a score's name, as a score of which less is better."""
    return replace(score_of(score), lower_is_better=True)


def chosen_score(given: ScoreLike, results: Iterable[Any]) -> Score:
    """What these results are to be ranked by: the given score, or else `default_score`.

    A measure's score has the direction that the results state for it.
    """
    results = list(results)
    if given is None:
        return default_score(results)
    score = score_of(given)
    if score.measure is None or score.lower_is_better:
        return score
    directions = {_is_lower_better(result, score) for result in results}
    if directions >= {True, False}:
        raise SettingsError(f"The results disagree on whether a lower {score.measure} is better.")
    return replace(score, lower_is_better=True in directions)


def _is_lower_better(result: Any, score: Score) -> bool | None:
    if result.remembered and result.remembered.score.measure == score.measure:
        return result.remembered.score.lower_is_better
    facts: Mapping[str, Any] | None = result.description["measures"].get(score.measure)
    return None if facts is None else facts.get("lower_is_better", False)


def has_score(result: Any) -> bool:
    """Whether it can be scored with no score named. A trial that returns no "score" cannot."""
    return bool(result.has_episodes or result.remembered or "score" in result.measures)


def remembered_score(results: Sequence[Any]) -> Score | None:
    """The score that their experiments were given, if any was."""
    scores = dict.fromkeys(result.remembered.score for result in results if result.remembered)
    if len(scores) > 1:
        labels = ", ".join(score.heading for score in scores)
        raise SettingsError(f"The results have different scores ({labels}). Say which to use, as score= or --score.")
    return next(iter(scores), None)


def default_score(results: Iterable[Any]) -> Score:
    """Their own score. Else the total reward, unless the task fixes it: then a score that can tell them apart."""
    results = list(results)
    if own := remembered_score(results):
        return own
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


def why_chosen(score: Score, results: Iterable[Any] = ()) -> list[str]:
    """A sentence on a default that is not the total reward, and that none of these results was given."""
    fixed = {REWARD_RATE.name: "Every episode that ends pays the same", MEAN_RETURN.name: "Every step pays the same"}
    if score.name not in fixed or any(result.remembered for result in results):
        return []
    return [f"{fixed[score.name]}, so total reward cannot tell agents apart. The score is {score.name}."]


def _is_fixed(values: np.ndarray) -> bool:
    """Whether all are one number, other than zero."""
    return len(values) > 0 and np.ptp(values) < ROUNDING * abs(values[0])
