"""All the runs of the study."""

from collections.abc import Sequence
from typing import NamedTuple

from environments.prediction.reconstruction import PROBLEMS
from experiments.harness.search.screening import RunAll, Search
from experiments.intrinsic import calibration
from experiments.intrinsic.design import LEARNERS, READINGS, UNIFORM, Condition, Size, search
from experiments.intrinsic.outcomes import Groups, Outcome, run_fresh

BANDIT_STEPS = [2.0**power for power in range(-14, -3, 2)]


class Findings(NamedTuple):
    """What was measured.

    Attributes:
        searches, groups: Each condition's search for the lowest error, and its winner on fresh seeds.
        readings: Under each reading, the winners that have a published row.
        fitted: For each published row, the settings that come nearest to it.
        starts: By reward, its first steps under the first guesses and as calibrated.
        bandit_steps: By problem, the winner of Weight Change with Autostep at each of `BANDIT_STEPS`.
    """

    searches: dict[Condition, Search]
    groups: Groups
    readings: dict[str, list[Outcome]]
    fitted: list[Outcome]
    starts: dict[str, list[calibration.Start]]
    bandit_steps: dict[str, list[Outcome]]


def investigate(rewards: Sequence[str], size: Size, run: RunAll) -> Findings:
    searches: dict[Condition, Search] = {}
    winners: dict[Condition, Outcome] = {}

    def winner(condition: Condition) -> Outcome:
        if condition not in winners:
            searches[condition] = search(condition, size, run)
            winners[condition] = run_fresh(condition, searches[condition].settings, size, run)
        return winners[condition]

    rows = [Condition(calibration.PROBLEM, learner, it) for it, learner in calibration.PUBLISHED if it in rewards]
    readings = {reading: [winner(row._replace(reading=reading)) for row in rows] for reading in READINGS}
    fitted = [run_fresh(row, calibration.fit(row, size, run), size, run) for row in rows]
    starts = {
        reward: [
            calibration.start_of(Condition(calibration.PROBLEM, "autostep", reward, reading), size, run)
            for reading in ("guessed", "calibrated")
        ]
        for reward in rewards
    }
    groups = {
        (problem, learner): {reward: winner(Condition(problem, learner, reward)) for reward in (*rewards, UNIFORM)}
        for problem in PROBLEMS
        for learner in LEARNERS
    }
    bandit_steps = {}
    for problem in ("drifter_distractor", "switched"):
        best = groups[problem, "autostep"]["weight_change"]
        bandit_steps[problem] = [
            run_fresh(best.condition, best.settings | {"alpha": alpha}, size, run) for alpha in BANDIT_STEPS
        ]
    return Findings(searches, groups, readings, fitted, starts, bandit_steps)
