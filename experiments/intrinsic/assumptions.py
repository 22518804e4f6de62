"""The values of the reconstruction as tables, each with how far it can be trusted."""

from environments.prediction.reconstruction import ASSUMED, CONSTANTS, KINDS, PROBLEMS, RANGES
from experiments.harness.analysis.tables import Table, settings_text, value_text

HOME = "environments/prediction/reconstruction.py"


def problem_table() -> Table:
    rows = [
        [number, it.title, "; then ".join(map(", ".join, it.phases)), f"{it.steps:,}", it.source]
        for number, it in enumerate(PROBLEMS.values(), 1)
    ]
    return Table(["experiment", "problem", "targets, from action 0", "steps", "source"], rows)


def value_table() -> Table:
    rows = [[kind, settings_text(it.value.model_dump(exclude_defaults=True)), it.source] for kind, it in KINDS.items()]
    rows += [[name, value_text(it.value), it.source] for name, it in CONSTANTS.items()]
    rows += [
        [f"{name}, swept", ", ".join(f"{it:.3g}" if it < 1 else str(it) for it in values), ASSUMED]
        for name, values in RANGES.items()
    ]
    return Table(["", "value", "source"], rows)
