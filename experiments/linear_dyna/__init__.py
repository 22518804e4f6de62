"""Linear Dyna with prioritised sweeping on Mountain Car, as the Stuttgart exercise sets it."""

import re
from dataclasses import replace
from typing import Any

from agents import LinearDyna
from environments import MountainCar
from experiments.harness.experiment import Experiment
from experiments.harness.plan import Measure
from experiments.harness.study import Study
from experiments.linear_dyna import design, figures, report
from experiments.linear_dyna.design import BASE, CONDITIONED, EPISODES, MAX_STEPS, STAND_IN, FeatureSet, Findings


def study(study: Study) -> None:
    """Choose p, compare with no planning and with model-free agents, and count divergences."""
    findings = [investigate(study, features) for features in (STAND_IN, CONDITIONED)]
    stresses = {
        label: study.run(_slug(f"stability {label}"), _experiment(study, LinearDyna, info, runs, episodes))
        for label, (info, runs, episodes) in design.STRESSES.items()
        if not (study.quick and info.get("features") == "tiles")  # one pair fewer to compile
    }
    study.write("planning_steps.png", figures.planning_steps(findings))
    study.write("episodes.png", figures.against_episodes(findings))
    study.write("computation.png", figures.against_computation(findings))
    study.write("step_sizes.png", figures.step_sizes(findings))
    report.write(study, findings, stresses)


def investigate(study: Study, features: FeatureSet) -> Findings:
    """Both comparisons on one set of features."""
    info, selection_runs = {**BASE, **features.info}, 2 if study.quick else 5
    dyna = _experiment(study, LinearDyna, info)
    space = {"alpha": [features.alpha], "planning_steps": design.PLANNING_STEPS}
    planning = study.sweep(dyna, space, selection_runs=selection_runs)
    study.keep(f"{features.key}-untuned-best-p", planning.result)
    unplanned = replace(dyna, agent_info={**dyna.agent_info, "alpha": features.alpha, "planning_steps": 0})
    findings = Findings(features, planning, study.run(f"{features.key}-untuned-p0", unplanned), {})

    for name, (agent, fixed, grid) in design.contenders(features).items():
        if study.quick and agent is not LinearDyna and name != "Sarsa":
            continue
        experiment = _experiment(study, agent, {**info, **fixed})
        findings.tuned[name] = study.sweep(experiment, grid, selection_runs=selection_runs)
    for name, result in findings.winners.items():
        study.keep(_slug(f"{features.key} {name}"), result)
    return findings


def _experiment(
    study: Study, agent: type, info: dict[str, Any], runs: int = 30, episodes: int = EPISODES
) -> Experiment:
    measures = {}
    if agent is LinearDyna:
        info, measures = design.MODEL_START | info, {"backups": Measure(_backups, "run")}
    full = Experiment(
        MountainCar, agent, agent_info=info, runs=runs, episodes=episodes, max_steps=MAX_STEPS, measures=measures
    )
    if study.quick:  # from just below the goal, so that short episodes differ
        return replace(full, env_info={"start": (0.4, 0.015)}, runs=3, episodes=6, max_steps=15)
    return full


def _backups(agent: LinearDyna, environment: MountainCar) -> int:
    return agent.backups


def _slug(label: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", label.lower().replace("α", "alpha")).strip("-")
