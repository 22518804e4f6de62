"""Tidy tables: a row for each run, each episode, or each time that a measure was taken.

Anything with a method `parts()` can be tabled. A result is one part. A sweep or a benchmark has one for each of its
results, with labels that say what that result is.
"""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from experiments.harness.analysis.scores import NAMED, Score, default_score, has_score
from experiments.harness.analysis.tables import csv_text, is_object, object_text, value_text
from experiments.harness.analysis.timeline import is_real, period_of, times_taken
from experiments.harness.record import EPISODE_COLUMNS, FINISHED
from experiments.harness.seeding import seeds_of
from experiments.harness.storage.files import write_atomically
from rlglue import SettingsError

Grain = Literal["run", "episode", "measurement"]
Rows = tuple[np.ndarray, dict[str, Any]]  # the run of each row, and columns: arrays, or one value for all rows
ROWS_AT_ONCE = 50_000  # as Python's objects, on their way into a file
_OUR_COLUMNS = {
    *("name", "environment", "agent", "seed", "run", "agent_seed", "environment_seed", "status", "score", "score_name"),
    *("episodes", "total_steps", "cut_offs", "seconds", "episode", "step", "return", "cut_off"),
    *("measure", "entry", "value", *NAMED),
}


@dataclass(frozen=True)
class Part:
    """One result in a table.

    Attributes:
        labels: Columns that come first, such as {"stage": "fresh"}. They replace columns of the same names.
        score, scores: What the runs were ranked by, and each run's value. By default the result's own.
    """

    result: Any
    labels: Mapping[str, Any] = field(default_factory=dict)
    score: Score | None = None
    scores: np.ndarray | None = None


def to_frame(parts: Sequence[Part], per: Grain = "run") -> Any:
    """The table as a pandas DataFrame."""
    try:
        import pandas
    except ImportError:
        raise SettingsError(
            'to_frame needs pandas: pip install "rlglue-lab[frames]". `rlglue export` writes CSV without it.'
        ) from None
    header, blocks = _table(parts, per)
    return pandas.concat(map(pandas.DataFrame, blocks), ignore_index=True)[header]


def write_csv(parts: Sequence[Part], path: str | Path, per: Grain = "run") -> None:
    """The table as a CSV file, in which a missing number is an empty cell."""
    header, blocks = _table(parts, per)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(csv_text, header))
    for block in blocks:
        for start in range(0, len(block["run"]), ROWS_AT_ONCE):
            rows = range(start, min(start + ROWS_AT_ONCE, len(block["run"])))
            writer.writerows(zip(*(_cells(block.get(name), rows) for name in header), strict=True))
    write_atomically(Path(path), text.getvalue().encode())


def _cells(column: Any, rows: range) -> list[Any]:
    if isinstance(column, np.ndarray):
        return [value if value == value else None for value in column[rows.start : rows.stop].tolist()]
    return [csv_text(column) if isinstance(column, str) else column] * len(rows)


def _table(parts: Sequence[Part], per: Grain) -> tuple[list[str], list[dict[str, Any]]]:
    """The header, and blocks of rows that each have some of its columns."""
    makers = {"run": _runs, "episode": _episodes, "measurement": _measurements}
    if per not in makers:
        raise SettingsError(f"A table has a row per run, episode or measurement, not per {per!r}.")
    constants = [_constants(part) for part in parts]
    leading = dict.fromkeys(name for columns in constants for name in columns)
    blocks = []
    for part, columns in zip(parts, constants, strict=True):
        identities = _identities(part.result)
        for runs, found in makers[per](part):
            block = columns | {name: values[runs] for name, values in identities.items()}
            blocks.append(block | {_plain(name, leading): values for name, values in found.items()})
    return list(leading | dict.fromkeys(name for block in blocks for name in block)), blocks


def _plain(name: str, taken: Any = ()) -> str:
    """A setting or a measure goes by its own name, unless another column has that."""
    kind, _, own = name.partition(".")
    return own if kind in ("measure", "setting") and own and own not in _OUR_COLUMNS and own not in taken else name


def _constants(part: Part) -> dict[str, Any]:
    """The labels, classes and settings. The environment's settings begin with "env.", as in a sweep."""
    result = part.result
    columns = {"name": result.name}
    if result.has_episodes:
        columns |= {"environment": result.environment_name, "agent": result.description["agent"]["class"]}
        columns |= _flat(result.description["environment"]["settings"], "env.")
    labels = _flat(part.labels, "")
    columns |= {_plain(name, labels): value for name, value in _flat(result.settings, "setting.").items()}
    return labels | columns | labels


def _flat(settings: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """One plain value for each column. A nested dict gives columns such as "optimizer.step_size"."""
    flat = {}
    for key, value in settings.items():
        if is_object(value):
            flat[f"{prefix}{key}"] = object_text(value)
        elif isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value_text(value) if isinstance(value, list | tuple) else value
    return flat


def _identities(result: Any) -> dict[str, np.ndarray]:
    seed, numbers = result.description["seed"], result.data["run"]
    seeds = np.array([seeds_of(seed, run)[:2] for run in numbers.tolist()])
    return {
        "seed": np.full(result.runs, seed),
        "run": numbers,
        "agent_seed": seeds[:, 0],
        "environment_seed": seeds[:, 1],
        "status": result.data["status"],
    }


def _single_numbers(result: Any, once: bool) -> dict[str, np.ndarray]:
    """The measures that are one number each time, and are taken once a run, or else repeatedly."""
    return {
        name: values
        for name, values in result.measures.items()
        if (period_of(result, name) == "run") == once and values.ndim == (1 if once else 2)
    }


def _runs(part: Part) -> Iterator[Rows]:
    """A failed run has its row, with no score and no total reward."""
    result, columns = part.result, dict[str, Any]()
    is_finished = result.data["status"] == FINISHED
    if part.score or has_score(result):
        score = part.score or default_score([result])
        scores = result.scores(score) if part.scores is None else part.scores
        columns |= {"score_name": score.name or score.label, "score": scores}
    if result.has_episodes:
        columns |= {"total_reward": result.scores("total_reward"), "episodes": result.data["episodes"]}
        columns |= {"total_steps": result.total("steps"), "cut_offs": result.total("cut_off")}
    for name, values in _single_numbers(result, once=True).items():
        columns[f"measure.{name}"] = values if is_finished.all() else np.where(is_finished, values, np.nan)
    for name in _single_numbers(result, once=False):
        columns[f"final:{name}"] = result.scores(f"final:{name}")
        if "steps" in result.data or not result.description["total_steps"]:
            columns[f"auc:{name}"] = result.scores(f"auc:{name}")
    yield np.arange(result.runs), columns | {"seconds": result.seconds}


def _episodes(part: Part) -> Iterator[Rows]:
    """A measure has the latest value taken by the episode's end."""
    result = part.result
    counts, kept = result.data["episodes"], [name for name in EPISODE_COLUMNS if name in result.data]
    measures = _single_numbers(result, once=False)
    if not kept and not any(period_of(result, name) == "episode" for name in measures):
        result.column("returns")  # raises, with the reason
    runs, episodes = np.nonzero(is_real(counts, counts.max()))
    columns = {"episode": episodes + 1}
    columns |= {"return" if name == "returns" else name: result.data[name][runs, episodes] for name in kept}
    if "steps" in kept:
        columns["step"] = result.data["steps"].cumsum(axis=1)[runs, episodes]
    for name, values in measures.items():
        if (every := period_of(result, name)) == "episode" or "step" in columns:
            taken = episodes + 1 if every == "episode" else columns["step"] // every
            before = result.initial.get(name, np.full(result.runs, np.nan))
            padded = np.column_stack([before, values, np.full(result.runs, np.nan)])
            columns[f"measure.{name}"] = padded[runs, np.minimum(taken, values.shape[1] + 1)]
    yield runs, columns | {f"measure.{name}": row[runs] for name, row in _single_numbers(result, once=True).items()}
    if not counts.all():
        yield np.flatnonzero(counts == 0), {}


def _measurements(part: Part) -> Iterator[Rows]:
    """The long form, which holds any shape. A run that failed before any measurement has a row with no value."""
    result = part.result
    has_row = np.zeros(result.runs, bool)
    for runs, columns in _each_measure(result):
        has_row[runs] = True
        yield runs, columns
    if not has_row.any() and not result.failures:
        raise SettingsError(f"{result.name} has no measurements. Ask for a row per run or per episode.")
    if not has_row.all():
        yield np.flatnonzero(~has_row), {}


def _each_measure(result: Any) -> Iterator[Rows]:
    for name, values in result.initial.items():
        start = np.zeros((result.runs, 1), int)
        yield _long(name, values[:, None], start == 0, episode=start, step=start)
    for name, values in result.measures.items():
        if (every := period_of(result, name)) == "run":
            yield _long(name, values[:, None], (result.data["status"] == FINISHED)[:, None])
            continue
        count = np.broadcast_to(np.arange(1, values.shape[1] + 1), values.shape[:2])
        times = {"episode": count} if every == "episode" else {"step": count * every}
        if every == "episode" and "steps" in result.data:
            times["step"] = result.data["steps"].cumsum(axis=1)
        yield _long(name, values, is_real(times_taken(result, name), values.shape[1]), **times)
    if "cumulative_reward" in result.data:
        curves = result.cumulative_reward
        yield _long(
            "cumulative_reward", curves, ~np.isnan(curves), step=np.broadcast_to(result.curve_steps, curves.shape)
        )


def _long(name: str, values: np.ndarray, is_taken: np.ndarray, **times: np.ndarray) -> Rows:
    """A row for each number taken. Those of an array are counted by `entry`, in NumPy's flat order."""
    size = int(np.prod(values.shape[2:]))
    runs, moments = (np.repeat(index, size) for index in np.nonzero(is_taken))
    columns = {"measure": name} | {key: when[runs, moments] for key, when in times.items()}
    if values.ndim > 2:
        columns["entry"] = np.tile(np.arange(size), is_taken.sum())
    return runs, columns | {"value": values[is_taken].ravel().astype(float)}
