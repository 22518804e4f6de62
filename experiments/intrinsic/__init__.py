"""Adapting behaviour by intrinsic reward: a reconstruction of the three experiments of Linke et al."""

from typing import Any

from environments.prediction.reconstruction import PROBLEMS, RANGES
from environments.prediction.rewards import REWARDS
from experiments.harness.search.screening import RunAll
from experiments.harness.study import Study
from experiments.intrinsic.data import publish_data
from experiments.intrinsic.design import BANDIT_PARAMETERS, FULL, LEARNERS, QUICK, UNIFORM, Condition, Size, search
from experiments.intrinsic.outcomes import Groups, Outcome, Probes, run_group
from experiments.intrinsic.report import publish_report

QUICK_REWARDS = ("weight_change", "squared_error")


def study(study: Study) -> None:
    """For each problem, learner and reward: sweep on prediction error, then run the winner on fresh seeds."""
    run = study.results
    size, rewards = (QUICK, QUICK_REWARDS) if study.quick else (FULL, tuple(REWARDS))
    searches, groups = {}, {}
    for problem in PROBLEMS:
        for learner in LEARNERS:
            conditions = [Condition(problem, learner, reward) for reward in (*rewards, UNIFORM)]
            searches.update({condition: search(condition, size, run) for condition in conditions})
            chosen = {condition.reward: searches[condition].settings for condition in conditions}
            groups[problem, learner] = run_group(problem, learner, chosen, size, run)

    probes = _probes(groups, size, run, study.quick)
    publish_data(study, searches, groups, probes)
    publish_report(study, size, searches, groups, probes)


def _probes(groups: Groups, size: Size, run: RunAll, quick: bool) -> Probes:
    """Where Weight Change ends up in experiment 1 turns on one parameter under each learner, so run all its values."""

    def outcome(like: Outcome, settings: dict[str, Any]) -> Outcome:
        problem, learner, reward = like.condition
        return run_group(problem, learner, {reward: settings}, size, run)[reward]

    fixed, autostep = (groups["drifter_distractor", learner]["weight_change"] for learner in ("fixed", "autostep"))
    step_sizes, alphas = (RANGES[name][-2:] if quick else RANGES[name] for name in ("step_size", "alpha"))
    bandit = {name: autostep.settings[name] for name in BANDIT_PARAMETERS}
    return {
        "swapped": [outcome(fixed, {"step_size": it, **bandit}) for it in step_sizes],
        "retuned": [outcome(fixed, search(fixed.condition, size, run, step_size=it).settings) for it in step_sizes],
        "alpha": [outcome(autostep, autostep.settings | {"alpha": it}) for it in alphas],
    }
