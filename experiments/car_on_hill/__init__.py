"""Fitted Q iteration and parametric Q-learning."""

from typing import Any

import numpy as np

from experiments.car_on_hill import enriched, fitted, parametric, simulation
from experiments.car_on_hill.design import Design
from experiments.car_on_hill.wording import NEGLIGIBLE, gain, mean_text, rough, span
from experiments.harness.study import Study
from rlglue import SettingsError

DURATION = "14 min"
PARTS = (1, 2, 3, 4, 5)


def study(study: Study, part: int | None = None) -> None:
    """Write every section of the report, or one. The bonus belongs to part 5."""
    if part is not None and part not in PARTS:
        raise SettingsError(f"The study caronhill has parts 1 to {len(PARTS)}, not {part}. The bonus is in part 5.")
    parts, design = PARTS if part is None else (part,), Design(study)
    values: dict[str, Any] = {}
    if 1 in parts:
        values |= simulation.domain(study)
    if 2 in parts:
        values |= simulation.monte_carlo(study, design.rule(), design.optimum)
    if 3 in parts:
        values |= simulation.video(study)
    if 4 in parts:
        values |= fitted.section(study, *design.sequences(), design.optimum)
        values |= enriched.section(study, design.enriched(), design.optimum)
    if 5 in parts:
        values |= parametric.section(study, *design.protocol(), design.optimum)
    wording = {"gain": gain, "mean_text": mean_text, "negligible": NEGLIGIBLE, "rough": rough, "span": span}
    study.report(parts=parts, size=design.size, median=np.median, **wording, **values)
