"""Distinct labels for the results that a table or a figure shows together."""

from collections.abc import Mapping, Sequence
from typing import Any

from experiments.harness.analysis.tables import settings_text
from rlglue import SettingsError


def listed(entries: Sequence[Any]) -> list[Any]:
    """Results or sweeps that were given one by one, or as one dict."""
    return list(entries[0].values() if _is_one_dict(entries) else entries)


def labelled(entries: Sequence[Any]) -> dict[str, Any]:
    """Results under distinct labels, from results, sweeps (their winners' fresh runs) or one dict of them."""
    results = list(map(_result_of, listed(entries)))
    if _is_one_dict(entries):
        return dict(zip(entries[0], results, strict=True))
    labels = []
    for result in results:
        namesakes = [other.settings for other in results if other.name == result.name]
        own = {
            key: value for key, value in result.settings.items() if any(other.get(key) != value for other in namesakes)
        }
        labels.append(f"{result.name} ({settings_text(own)})" if own else result.name)
    return {
        label if labels.count(label) == 1 else f"{label} #{position}": result
        for position, (label, result) in enumerate(zip(labels, results, strict=True), 1)
    }


def _is_one_dict(entries: Sequence[Any]) -> bool:
    return len(entries) == 1 and isinstance(entries[0], Mapping)


def _result_of(entry: Any) -> Any:
    if not hasattr(result := getattr(entry, "result", entry), "description"):
        raise SettingsError(f"Expected a result or a sweep, not {type(entry).__name__}. Call .run() or load() first.")
    return result
