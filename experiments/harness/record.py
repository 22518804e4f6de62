"""What one run produced, and several runs as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlglue import ContractError

FINISHED, DIVERGED, EXHAUSTED = "finished", "diverged", "exhausted"
UNDER_WAY = "under way"  # a checkpoint or a part of a replay; no result holds one
EPISODE_COLUMNS = ("steps", "returns", "cut_off")
NO_EPISODES = {"steps": np.empty(0, np.int64), "returns": np.empty(0), "cut_off": np.empty(0, bool)}
CIRCUMSTANCES = ("seconds", "processor")  # they differ between two makings of the same run
RUN_COLUMNS = ("run", "status", *CIRCUMSTANCES, "episodes")
KEPT_AGENT, KEPT_SIZE = "kept.agent", "kept.size"  # the bytes of a saved agent, and how many they are
CURVE_POINTS = 1000


def curve_steps(total_steps: int) -> np.ndarray:
    """The step counts at which a run of `total_steps` notes its cumulative reward."""
    stride = -(-total_steps // CURVE_POINTS)
    return np.minimum(np.arange(stride, total_steps + stride, stride), total_steps)


@dataclass
class Record:
    """One run. `arrays` holds steps, returns, cut_off, cumulative_reward and the measures, or a trial's arrays."""

    run: int
    status: str
    seconds: float
    processor: str
    arrays: dict[str, np.ndarray]

    @property
    def episodes(self) -> int:
        return len(self.arrays.get("steps", ()))


def stack(records: Sequence[Record]) -> dict[str, np.ndarray]:
    """Records as arrays with a row for each run. Short rows are padded with NaN, 0 or False."""
    data = {name: np.array([getattr(record, name) for record in records]) for name in RUN_COLUMNS}
    for name in dict.fromkeys(name for record in records for name in record.arrays):
        rows = [record.arrays.get(name) for record in records]
        if name.startswith("array.") and len({row.shape for row in rows if row is not None}) > 1:
            # Nothing else tells how long a trial's row is, so a 0 would pass for one of its numbers.
            rows = [row if row is None or row.dtype.kind == "f" else row.astype(float) for row in rows]
        data[name] = _padded(rows, name)
    return data


def _padded(rows: Sequence[np.ndarray | None], name: str) -> np.ndarray:
    present = [row for row in rows if row is not None]
    if len(present) == len(rows) and len({(row.shape, row.dtype) for row in present}) == 1:
        return np.array(present)
    filled = [row for row in present if row.size] or present[:1]
    if len({row.ndim for row in filled}) > 1:
        raise ContractError(f"{name.partition('.')[2]!r} must have the same number of dimensions in every run.")
    dtype = np.result_type(*{row.dtype for row in filled})
    shape = map(max, zip(*(row.shape for row in filled), strict=True))
    padded = np.full((len(rows), *shape), np.nan if dtype.kind == "f" else 0, dtype)
    for position, row in enumerate(rows):
        if row is not None and row.size:
            padded[position, ...][tuple(map(slice, row.shape))] = row
    return padded


def unstack(data: dict[str, np.ndarray]) -> list[Record]:
    """The inverse of `stack`."""
    names = [name for name in data if name not in RUN_COLUMNS]
    records = []
    for row, (*facts, episodes) in enumerate(zip(*(data[name].tolist() for name in RUN_COLUMNS), strict=True)):
        arrays = {
            name: data[name][row, :episodes] if name in EPISODE_COLUMNS else data[name][row, ...] for name in names
        }
        records.append(Record(*facts, arrays))  # type: ignore[call-arg]
    return records


def first_difference(stored: Record, made: Record, tolerance: float = 0.0) -> str:
    """Where a run made again departs from the stored one, or nothing. One under way counts as far as it got."""
    is_whole = UNDER_WAY not in (stored.status, made.status)
    for name, new in made.arrays.items():
        if name in (KEPT_AGENT, KEPT_SIZE):  # an agent may hold memory that it never wrote to
            continue
        old = stored.arrays.get(name, np.empty(0))
        if old.size and new.size and old.ndim != new.ndim:
            return f"{name} has another shape"
        is_by_episode, counts = name in EPISODE_COLUMNS, None
        if is_by_episode or not is_whole:
            counts = [len(row) - np.isnan(row).sum() if name == "cumulative_reward" else len(row) for row in (old, new)]
            old, new = old[: min(counts)], new[: min(counts)]
        old, new = np.atleast_1d(*_padded([old, new], name))
        if len(places := np.argwhere(~np.isclose(old, new, tolerance, tolerance / 1000, equal_nan=True))):
            at = tuple(places[0])
            place = f"of episode {at[0] + 1}" if is_by_episode else f"at entry {at[0]}"
            return f"{name} {place} is stored as {old[at]}, but came out as {new[at]}"
        if is_whole and counts and counts[0] != counts[1]:
            return f"{name} has {counts[0]} stored entries, but came out with {counts[1]}"
    if is_whole and stored.status != made.status:
        return f"it is stored as {stored.status}, but came out as {made.status}"
    return ""
