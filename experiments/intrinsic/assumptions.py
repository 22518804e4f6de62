"""The values of the reconstruction as tables, each with how far it can be trusted."""

from environments.prediction.reconstruction import ASSUMED, CALIBRATED, CONSTANTS, KINDS, PROBLEMS, RANGES, Sourced
from experiments.harness.analysis.tables import Table, settings_text, value_text
from experiments.intrinsic.design import READINGS


def problem_table() -> Table:
    rows = [
        [number, problem.title, "; then ".join(map(", ".join, problem.phases)), f"{problem.steps:,}", problem.source]
        for number, problem in enumerate(PROBLEMS.values(), 1)
    ]
    return Table(["experiment", "problem", "targets, from action 0", "steps", "source"], rows)


def value_table() -> Table:
    calibrated = {name: Sourced(value, CALIBRATED) for name, value in READINGS["calibrated"].env_info.items()}
    rows = [
        [name, settings_text(kind.value.model_dump(exclude_defaults=True)), kind.source]
        for name, kind in KINDS.items()
        if name != "drifter"  # drifter_variance says all of it
    ]
    rows += [[name, value_text(it.value), it.source] for name, it in (CONSTANTS | calibrated).items()]
    sources = dict.fromkeys(RANGES, ASSUMED) | {"alpha": CALIBRATED}
    rows += [
        [f"{name}, swept", ", ".join(f"{value:.3g}" if value < 1 else str(value) for value in values), sources[name]]
        for name, values in RANGES.items()
    ]
    return Table(["", "value", "source"], rows)
