"""What one run produced, and several runs as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

FINISHED, DIVERGED, EXHAUSTED = "finished", "diverged", "exhausted"
UNDER_WAY = "under way"  # a checkpoint or a part of a replay; no result holds one
EPISODE_COLUMNS = ("steps", "returns", "cut_off")
CIRCUMSTANCES = ("seconds", "processor")  # they differ between two makings of the same run
RUN_COLUMNS = ("run", "status", *CIRCUMSTANCES, "episodes")
CURVE_POINTS = 1000


def curve_steps(total_steps: int) -> np.ndarray:
    """The step counts at which a run of `total_steps` notes its cumulative reward."""
    stride = -(-total_steps // CURVE_POINTS)
    return np.minimum(np.arange(stride, total_steps + stride, stride), total_steps)


@dataclass
class Record:
    """One run. `arrays` holds steps, returns, cut_off, cumulative_reward and the measures."""

    run: int
    status: str
    seconds: float
    processor: str
    arrays: dict[str, np.ndarray]

    @property
    def episodes(self) -> int:
        return len(self.arrays["steps"])


def stack(records: Sequence[Record]) -> dict[str, np.ndarray]:
    """Records as arrays with a row for each run. Short rows are padded with NaN, 0 or False."""
    data = {name: np.array([getattr(record, name) for record in records]) for name in RUN_COLUMNS}
    for name in records[0].arrays:
        rows = [record.arrays[name] for record in records]
        longest = max(rows, key=len)
        data[name] = np.full((len(rows), *longest.shape), np.nan if longest.dtype.kind == "f" else 0, longest.dtype)
        for padded, row in zip(data[name], rows, strict=True):
            if len(row):
                padded[: len(row)] = row
    return data


def unstack(data: dict[str, np.ndarray]) -> list[Record]:
    """The inverse of `stack`."""
    names = [name for name in data if name not in RUN_COLUMNS]
    records = []
    for row, (*facts, episodes) in enumerate(zip(*(data[name].tolist() for name in RUN_COLUMNS), strict=True)):
        arrays = {name: data[name][row, : episodes if name in EPISODE_COLUMNS else None] for name in names}
        records.append(Record(*facts, arrays))  # type: ignore[call-arg]
    return records


def first_difference(stored: Record, made: Record, tolerance: float = 0.0) -> str:
    """Where a run made again departs from the stored one, or nothing. One under way counts as far as it got."""
    is_whole = UNDER_WAY not in (stored.status, made.status)
    for name, new in made.arrays.items():
        old = stored.arrays.get(name, np.empty(0))
        count = min(len(old), len(new))
        if name == "cumulative_reward" and not is_whole:
            count = min(int(np.count_nonzero(~np.isnan(curve))) for curve in (old, new))
        if count and old.shape[1:] != new.shape[1:]:
            return f"{name} has another shape"
        if count:
            is_close = np.isclose(old[:count], new[:count], tolerance, tolerance / 1000, equal_nan=True)
            if not is_close.all():
                at = tuple(np.argwhere(~is_close)[0])
                place = f"of episode {at[0] + 1}" if name in EPISODE_COLUMNS else f"at entry {at[0]}"
                return f"{name} {place} is stored as {old[at]}, but came out as {new[at]}"
        is_padding = old.dtype.kind == "f" and np.isnan(old[count:]).all() and name != "returns"
        if is_whole and (len(new) > count or (len(old) > count and not is_padding)):
            return f"{name} has {len(old)} stored entries, but came out with {len(new)}"
    if is_whole and stored.status != made.status:
        return f"it is stored as {stored.status}, but came out as {made.status}"
    return ""
