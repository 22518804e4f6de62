"""The values of the reconstruction as tables, each with how far it can be trusted."""

from environments.prediction.reconstruction import ASSUMED, CONSTANTS, KINDS, PROBLEMS, RANGES
from experiments.harness.analysis.tables import Table, settings_text, value_text


def problem_table() -> Table:
    rows = [
        [number, problem.title, "; then ".join(map(", ".join, problem.phases)), f"{problem.steps:,}", problem.source]
        for number, problem in enumerate(PROBLEMS.values(), 1)
    ]
    return Table(["experiment", "problem", "targets, from action 0", "steps", "source"], rows)


def value_table() -> Table:
    rows = [
        [name, settings_text(kind.value.model_dump(exclude_defaults=True)), kind.source] for name, kind in KINDS.items()
    ]
    rows += [[name, value_text(constant.value), constant.source] for name, constant in CONSTANTS.items()]
    rows += [
        [f"{name}, swept", ", ".join(f"{value:.3g}" if value < 1 else str(value) for value in values), ASSUMED]
        for name, values in RANGES.items()
    ]
    return Table(["", "value", "source"], rows)
