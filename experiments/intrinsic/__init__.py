"""Adapting behaviour by intrinsic reward: a reconstruction of the three experiments of Linke et al."""

from collections.abc import Sequence

from environments.prediction.reconstruction import PROBLEMS
from environments.prediction.rewards import REWARDS
from experiments.harness.experiment import Experiment
from experiments.harness.result import Result
from experiments.harness.study import Study
from experiments.intrinsic.design import FULL, LEARNERS, QUICK, UNIFORM, Condition
from experiments.intrinsic.outcomes import run_group
from experiments.intrinsic.sweeping import search

QUICK_REWARDS = ("weight_change", "squared_error")


def study(study: Study) -> None:
    """For each problem, learner and reward: sweep on prediction error, then run the winner on fresh seeds."""

    def run(experiments: Sequence[Experiment]) -> list[Result]:
        return list(study.run_all({str(at): it for at, it in enumerate(experiments)}, keep=False).values())

    size, rewards = (QUICK, QUICK_REWARDS) if study.quick else (FULL, tuple(REWARDS))
    searches, groups = {}, {}
    for problem in PROBLEMS:
        for learner in LEARNERS:
            conditions = [Condition(problem, learner, reward) for reward in (*rewards, UNIFORM)]
            searches.update({condition: search(condition, size, run) for condition in conditions})
            chosen = {condition.reward: searches[condition].settings for condition in conditions}
            groups[problem, learner] = run_group(problem, learner, chosen, size, run)
