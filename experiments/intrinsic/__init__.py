"""Adapting behaviour by intrinsic reward.

This reconstructs the three experiments of Linke et al. For each problem, learner and reward it sweeps on prediction
error, then runs the winner on fresh seeds.
"""

from typing import Any

from environments.prediction.reconstruction import PROBLEMS, RANGES
from environments.prediction.rewards import REWARDS
from experiments.harness.analysis.statistics import estimate
from experiments.harness.study import Study
from experiments.intrinsic import assumptions, claims, figures, tables
from experiments.intrinsic.design import (
    BANDIT_PARAMETERS,
    FULL,
    LEARNER_PARAMETER,
    LEARNERS,
    QUICK,
    UNIFORM,
    Condition,
    Size,
    search,
)
from experiments.intrinsic.outcomes import Groups, Outcome, error_table, excess, phase_ends, run_group

DURATION = "4 min"
QUICK_REWARDS = ("weight_change", "squared_error")


def study(study: Study) -> None:
    study.quick_size(runs=QUICK.runs)
    size, rewards = study.pick(FULL, QUICK), study.pick(tuple(REWARDS), QUICK_REWARDS)
    searches, groups = {}, {}
    for problem in PROBLEMS:
        for learner in LEARNERS:
            conditions = [Condition(problem, learner, reward) for reward in (*rewards, UNIFORM)]
            searches.update({condition: search(condition, size, study.results) for condition in conditions})
            chosen = {condition.reward: searches[condition].settings for condition in conditions}
            groups[problem, learner] = run_group(problem, learner, chosen, size, study.results)
    probes = _probes(study, groups, size)
    findings = claims.claims(groups)

    _keep(study, groups, probes)
    study.summary["claims"] = [claim._asdict() for claim in findings]
    study.write("data/sweeps.csv", tables.sweeps_csv(searches))
    for name, figure in figures.all_figures(groups):
        study.figure(f"{name}.png", figure.compact_png(), name.replace("_", " "))
    swept = [found for condition, found in searches.items() if condition.reward != UNIFORM]
    study.report(
        problems=PROBLEMS,
        learners=LEARNERS,
        size=size,
        groups=groups,
        probes=probes,
        findings=findings,
        as_published=[outcome for outcome in probes["alpha"] if claims.ends_as_published(outcome)],
        distracted={
            name: [outcome for outcome in series if claims.favours(outcome, "distractor")]
            for name, series in probes.items()
        },
        settings_tried=[len(found.screened) for found in swept],
        with_lowest_alpha=sum(found.settings["alpha"] == min(RANGES["alpha"]) for found in swept),
        assumptions=assumptions,
        claims=claims,
        tables=tables,
        error_table=error_table,
    )


def _probes(study: Study, groups: Groups, size: Size) -> dict[str, list[Outcome]]:
    """Where Weight Change ends up in experiment 1 turns on one parameter under each learner, so run all its values."""

    def outcome(like: Outcome, settings: dict[str, Any]) -> Outcome:
        problem, learner, reward = like.condition
        return run_group(problem, learner, {reward: settings}, size, study.results)[reward]

    fixed, autostep = (groups["drifter_distractor", learner]["weight_change"] for learner in ("fixed", "autostep"))
    step_sizes, alphas = (study.pick(RANGES[name], RANGES[name][-2:]) for name in ("step_size", "alpha"))
    bandit = {name: autostep.settings[name] for name in BANDIT_PARAMETERS}
    retuned = [search(fixed.condition, size, study.results, step_size=step_size) for step_size in step_sizes]
    return {
        "swapped": [outcome(fixed, {"step_size": step_size, **bandit}) for step_size in step_sizes],
        "retuned": [outcome(fixed, found.settings) for found in retuned],
        "alpha": [outcome(autostep, autostep.settings | {"alpha": alpha}) for alpha in alphas],
    }


def _keep(study: Study, groups: Groups, probes: dict[str, list[Outcome]]) -> None:
    """Keep every winner and probe, and the uniform behaviour matched to each, without their curves."""
    winners = {outcome.condition.key: outcome for group in groups.values() for outcome in group.values()}
    probed = {f"{name}.{index}": outcome for name, series in probes.items() for index, outcome in enumerate(series)}
    matched = {}
    for key, outcome in (winners | probed).items():
        study.keep(key, outcome.result, arrays=["rmse"], derived={"phase_ends": phase_ends})
        problem, learner, _ = outcome.condition
        matched[f"{problem}.{learner}.matched.{outcome.settings[LEARNER_PARAMETER[learner]]}"] = outcome.matched
    for key, result in matched.items():
        study.keep(key, result, arrays=["rmse"])

    study.summary["winners"] = {key: _summary(outcome) for key, outcome in winners.items()}
    study.summary["probes"] = {key: _summary(outcome) for key, outcome in probed.items()}
    for group in groups.values():
        for reward in group.keys() - {UNIFORM}:
            winner = study.summary["winners"][group[reward].condition.key]
            winner["less_uniform"] = excess(group, reward).difference._asdict()


def _summary(outcome: Outcome) -> dict[str, Any]:
    return {
        "settings": outcome.settings,
        "runs": outcome.result.runs,
        "rmse": estimate(outcome.errors)._asdict(),
        "probabilities_at_phase_ends": outcome.ends.mean(axis=0, dtype=float).round(4),
    }
