"""Are the stored values of a result's score what its runs give?"""

from collections.abc import Sequence
from dataclasses import replace
from types import FunctionType

import numpy as np

from experiments.checking.verification.rebuilding import Library
from experiments.harness.analysis.scores import Score
from experiments.harness.result import Result
from experiments.harness.storage.store import SCORE
from rlglue.fingerprint import reach


def score_at_hand(result: Result, library: Library) -> Score | None:
    """The remembered score with its function, if that is built in or in a named file."""
    score = result.score
    if score.function:
        return score
    held = [member.function for member in library.members(ours=False) if isinstance(member, Score)]
    for function in [*held, *library.find_functions(score.label.strip("_"), score.code, 1)]:
        if isinstance(function, FunctionType) and reach(function).digest == score.code:
            return replace(score, function=function)
    return None


def score_differences(stored: Result, made: Result, score: Score, runs: Sequence[int]) -> dict[int, str]:
    """For each of these runs, which are all that `made` has, how its stored score is wrong."""
    old, new = stored.scores()[list(runs)], made.scored_by(None).scores(score)
    return {
        runs[at]: f"{SCORE}: the score of run {runs[at]} is stored as {old[at]}, but the run gives {new[at]}"
        for at in np.flatnonzero(~np.isclose(old, new, 1e-9, 1e-12, equal_nan=True)).tolist()
    }
