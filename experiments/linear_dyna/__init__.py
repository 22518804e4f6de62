"""Linear Dyna with prioritised sweeping on Mountain Car.

The study is as the Stuttgart exercise sets it: choose p, and compare with other methods. It also counts divergences.
"""

import re

from experiments import Study
from experiments.linear_dyna import design, figures
from experiments.linear_dyna.design import CONDITIONED, DYNA, NO_PLANNING, OWN_STEP, STAND_IN, STRESSES, FeatureSet
from experiments.linear_dyna.findings import Findings, Performance

DURATION = "3 min"
SELECTION_RUNS = 5


def study(study: Study) -> None:
    study.quick_size(runs=3, episodes=6, max_steps=15, env_info={"start": (0.4, 0.015)})  # just below the goal
    findings = [investigate(study, features) for features in (STAND_IN, CONDITIONED)]
    stresses = {
        label: Performance(study.run(_slug(f"stability {label}"), STRESSES[label]))
        for label in study.pick(list(STRESSES), ["defaults", "conditioned, α = 1"])
    }
    study.figure("planning_steps.png", figures.planning_steps(findings), "The best p against no planning")
    study.figure("episodes.png", figures.against_episodes(findings), "Against episodes")
    study.figure("computation.png", figures.against_computation(findings), "Against computation")
    study.figure("step_sizes.png", figures.step_sizes(findings), "The tuning")
    study.summary.update({found.features.key: found.summary() for found in findings})
    default_runs = [stress.result for label, stress in stresses.items() if label.startswith("defaults")]
    diverged = sum(result.diverged.sum() for result in default_runs)
    study.report(design=design, findings=findings, stresses=stresses, defaults_diverged=diverged)


def investigate(study: Study, features: FeatureSet) -> Findings:
    """Both comparisons on one set of features."""
    contenders = design.contenders(features)
    dyna, _ = contenders[DYNA]
    untuned = {"alpha": [features.alpha], "planning_steps": design.PLANNING_STEPS}
    planning = study.sweep(dyna, untuned, selection_runs=SELECTION_RUNS)
    study.keep(f"{features.key}-untuned-best-p", planning.result)
    unplanned = study.run(f"{features.key}-untuned-p0", dyna.varied({"alpha": features.alpha, "planning_steps": 0}))

    names = study.pick(list(contenders), [DYNA, NO_PLANNING, OWN_STEP, "Sarsa"])
    tuned = {name: study.sweep(*contenders[name], selection_runs=SELECTION_RUNS) for name in names}
    findings = Findings(features, planning, unplanned, tuned)
    for name, result in findings.winners.items():
        study.keep(_slug(f"{features.key} {name}"), result)
    return findings


def _slug(label: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", label.lower().replace("α", "alpha")).strip("-")
