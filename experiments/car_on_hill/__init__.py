"""The car-on-the-hill assignment: a rule's return and video, fitted Q iteration, and parametric Q-learning."""

from experiments.car_on_hill import fitted, parametric, simulation
from experiments.car_on_hill.design import Design
from experiments.harness.study import Study
from rlglue import SettingsError

PARTS = {
    1: simulation.domain,
    2: simulation.monte_carlo,
    3: simulation.video,
    4: fitted.section,
    5: parametric.section,
}


def study(study: Study, part: int | None = None) -> None:
    """Write every section of the report, or one. The bonus belongs to part 5."""
    if part is not None and part not in PARTS:
        raise SettingsError(f"The study caronhill has parts 1 to {len(PARTS)}, not {part}. The bonus is in part 5.")
    design = Design(study)
    sections = [write(design) for number, write in PARTS.items() if part in (None, number)]
    study.report("Car on the hill", *(paragraph for section in sections for paragraph in section))
