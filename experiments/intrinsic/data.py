"""The study's numbers as files. docs/assignments/intrinsic-reward.md describes them."""

import csv
import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from environments.prediction.reconstruction import RANGES
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import value_text
from experiments.harness.search.screening import Search
from experiments.harness.study import Study
from experiments.intrinsic.design import UNIFORM, Condition
from experiments.intrinsic.outcomes import Groups, Outcome, Probes, excess


def _summary(outcome: Outcome) -> dict[str, Any]:
    ends = [outcome.at_end(phase).mean(axis=0, dtype=float).round(4) for phase in range(len(outcome.phases))]
    return {
        "settings": outcome.settings,
        "runs": len(outcome.errors),
        "rmse": estimate(outcome.errors)._asdict(),
        "probabilities_at_phase_ends": ends,
    }


def _sweep_csv(searches: Mapping[Condition, Search]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*Condition._fields, *RANGES, "screening_rmse", "final_rmse"])
    for condition, found in searches.items():
        for trial in found.screened:
            final = next((f"{-it.scores.mean():.4g}" for it in found.finalists if it.settings == trial.settings), "")
            values = (value_text(trial.settings.get(name, "")) for name in RANGES)
            writer.writerow([*condition, *values, f"{-trial.scores.mean():.4g}", final])
    return text.getvalue()


def publish_data(study: Study, searches: Mapping[Condition, Search], groups: Groups, probes: Probes) -> None:
    """Write each run's error and final probabilities, every setting tried, and the winners for summary.json."""
    outcomes = {it.condition.key: it for group in groups.values() for it in group.values()}
    winners = study.summary["winners"] = {key: _summary(outcome) for key, outcome in outcomes.items()}
    for group in groups.values():
        for reward in group.keys() - {UNIFORM}:
            winners[group[reward].condition.key]["less_uniform"] = excess(group, reward)._asdict()
    probed = {f"{name}.{at}": it for name, series in probes.items() for at, it in enumerate(series)}
    study.summary["probes"] = {key: _summary(outcome) for key, outcome in probed.items()}
    arrays = {}
    for key, outcome in (outcomes | probed).items():
        arrays[f"{key}.rmse"] = outcome.errors.astype(np.float32)
        arrays[f"{key}.matched_uniform_rmse"] = outcome.matched_errors.astype(np.float32)
        arrays[f"{key}.probabilities"] = np.array([outcome.at_end(at) for at in range(len(outcome.phases))], np.float16)
    study.write("data/runs.npz", arrays)
    study.write("data/sweeps.csv", _sweep_csv(searches))
