"""Distinct labels for the results that a table or a figure shows together."""

from collections.abc import Mapping, Sequence
from typing import Any

from experiments.harness.analysis.tables import settings_text
from rlglue import SettingsError


def listed(entries: Sequence[Any]) -> list[Any]:
    """Results or sweeps that were given one by one, or as one list or dict."""
    entries = _with_each_condition(entries)
    return list(entries[0].values() if _is_one_dict(entries) else entries)


def labelled(entries: Sequence[Any]) -> dict[str, Any]:
    """Results under distinct labels, from results, sweeps (their winners' fresh runs) or one dict of them."""
    entries = _with_each_condition(entries)
    results = list(map(result_of, listed(entries)))
    if _is_one_dict(entries):
        return dict(zip(entries[0], results, strict=True))
    labels = []
    for result in results:
        namesakes = [other.settings for other in results if other.name == result.name]
        own = {
            key: value for key, value in result.settings.items() if any(other.get(key) != value for other in namesakes)
        }
        labels.append(f"{result.name} ({settings_text(own)})" if own else result.name)
    return numbered(labels, results)


def numbered(labels: Sequence[str], entries: Sequence[Any]) -> dict[str, Any]:
    """The entries by label. Those that share one have their position added to it."""
    return {
        label if labels.count(label) == 1 else f"{label} #{position}": entry
        for position, (label, entry) in enumerate(zip(labels, entries, strict=True), 1)
    }


def by_condition(entries: Mapping[str, Any]) -> dict[str, Any]:
    """The same, but that a sweep under several conditions gives way to one under each."""
    found: dict[str, Any] = {}
    for name, entry in entries.items():
        prefix = f"{name}, " if len(entries) > 1 else ""
        inner = getattr(entry, "by_condition", None)
        found |= {f"{prefix}{label}": sweep for label, sweep in inner.items()} if inner else {name: entry}
    return found


def _with_each_condition(entries: Sequence[Any]) -> Sequence[Any]:
    if len(entries) == 1 and isinstance(entries[0], list | tuple):
        entries = entries[0]
    if _is_one_dict(entries):
        return [by_condition(entries[0])]
    if not any(hasattr(entry, "by_condition") for entry in entries):
        return entries
    return [by_condition(numbered([getattr(entry, "name", "") for entry in entries], entries))]


def _is_one_dict(entries: Sequence[Any]) -> bool:
    return len(entries) == 1 and isinstance(entries[0], Mapping)


def result_of(entry: Any) -> Any:
    """A result itself, or a sweep's winner's."""
    if hasattr(entry, "environments"):
        raise SettingsError("Give one environment of a benchmark at a time: its sweeps[NAME], or FOLDER/NAME.")
    if not hasattr(result := getattr(entry, "result", entry), "description"):
        raise SettingsError(f"Expected a result or a sweep, not {type(entry).__name__}. Call .run() or load() first.")
    return result
