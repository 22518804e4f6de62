"""Read a benchmark's TOML file. docs/benchmarks.md describes it."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from experiments.cli.options import DEFAULT_EPISODES
from experiments.cli.values import read_space
from experiments.harness.classes import find_class, find_environment, marked, split_reference
from experiments.harness.experiment import Experiment
from experiments.harness.plan import merged
from experiments.harness.seeding import SEED_KEYS
from rlglue import SettingsError
from rlglue.errors import suggestion

_LENGTHS = ("episodes", "total_steps")
_SHARED = (*_LENGTHS, "max_steps", "step_budget", "seed", "score")  # at the top, or for one environment
_TUNING = ("tune", "samples", "selection_runs")
_TOP = (*_SHARED, *_TUNING, "runs", "agent_settings", "grid", "environments", "agents")
_ENVIRONMENT = (*_SHARED, "class", "settings", "agent_settings", "bounds")
_AGENT = ("class", "settings", "grid")


def read_benchmark(file: Path, runs: int | None = None, compile: bool = False) -> dict[str, Any]:
    """The arguments of `benchmark`."""
    try:
        top = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"{file} is not TOML in UTF-8: {error}.") from None
    prepared = marked if compile else lambda cls: cls
    agents, environments = {}, {}
    bounds: dict[str, Any] = {}
    with _blamed_on(str(file)):
        _refuse_unknown(top, _TOP)
        for name, entry in _entries(top, "agents").items():
            with _blamed_on(f"agent {name}"):
                _refuse_unknown(entry, _AGENT)
                fixed = _settings(entry, "settings")
                shared = {key: axis for key, axis in _space(top).items() if key not in _flat(fixed)}
                agent = prepared(find_class(_reference(entry, name, file), "agent"))
                agents[name] = agent, _space(entry) if "grid" in entry else shared, fixed
        for name, entry in _entries(top, "environments").items():
            with _blamed_on(f"environment {name}"):
                _refuse_unknown(entry, _ENVIRONMENT)
                environment, implied = find_environment(_reference(entry, name, file))
                environments[name] = Experiment(
                    prepared(environment),
                    agent,
                    env_info=implied | _settings(entry, "settings"),
                    agent_info=merged(_settings(top, "agent_settings"), _flat(_settings(entry, "agent_settings"))),
                    runs=top.get("runs", 30) if runs is None else runs,
                    **_shared(top, entry),
                )
                bounds |= {name: entry["bounds"]} if "bounds" in entry else {}
    tuning = {key: top[key] for key in _TUNING if key in top}
    return {"environments": environments, "agents": agents, "bounds": bounds, **tuning}


@contextmanager
def _blamed_on(place: str) -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise SettingsError(f"{place}: {error}") from None


def _refuse_unknown(table: Mapping[str, Any], known: tuple[str, ...]) -> None:
    for key in table:
        if key not in known:
            hint = suggestion(key, known) or f" The keys here are {', '.join(known)}."
            if key in _TOP:
                hint = " It belongs at the top of the file, above the first [table]."
            raise SettingsError(f"There is no key {key!r} here.{hint}")


def _entries(top: Mapping[str, Any], key: str) -> dict[str, dict[str, Any]]:
    """A table for each name. A list of names stands for empty ones."""
    given = top.get(key)
    if isinstance(given, list) and all(isinstance(name, str) for name in given):
        if len(set(given)) < len(given):
            raise SettingsError(f"One of the {key} is listed twice.")
        given = {name: {} for name in given}
    if not (given and isinstance(given, dict) and all(isinstance(entry, dict) for entry in given.values())):
        raise SettingsError(f'Give {key} = ["Name", ...] at the top of the file, or a table [{key}.Name] for each.')
    return given


def _reference(entry: Mapping[str, Any], name: str, file: Path) -> str:
    """The class as the command line names it. A Python file is looked for beside the benchmark's."""
    text = str(entry.get("class", name)).strip()
    reference = split_reference(text)
    return f"{file.parent / reference[0]}:{reference[1]}" if reference else text


def _shared(top: Mapping[str, Any], entry: Mapping[str, Any]) -> dict[str, Any]:
    """An environment's own length replaces the file's, whether that is in episodes or in steps."""
    lengths = next((table for table in (entry, top) if table.keys() & _LENGTHS), {"episodes": DEFAULT_EPISODES})
    others = {key: table[key] for table in (top, entry) for key in _SHARED if key in table and key not in _LENGTHS}
    return others | {key: lengths[key] for key in _LENGTHS if key in lengths}


def _settings(table: Mapping[str, Any], key: str) -> dict[str, Any]:
    settings = table.get(key, {})
    if not isinstance(settings, dict):
        raise SettingsError(f"{key} must be a table, such as {key} = {{ name = ... }}.")
    if seeds := _flat(settings).keys() & SEED_KEYS:
        raise SettingsError(f"{min(seeds)} is not a setting: each run gets its own. Give seed at the top of the file.")
    return merged({}, _with_none(settings))


def _space(table: Mapping[str, Any]) -> dict[str, Any]:
    """A list is the values to try. Text is read as --grid reads it, so it may be a range."""
    space: dict[str, Any] = {}
    for key, axis in _flat(_settings(table, "grid")).items():
        is_text = isinstance(axis, str)
        space |= read_space([f"{key}={axis}"], "grid") if is_text else {key: axis if isinstance(axis, list) else [axis]}
    return space


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads the key outer.inner as a table in a table."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        is_table = isinstance(value, dict) and value
        flat |= {f"{key}.{inner}": item for inner, item in _flat(value).items()} if is_table else {key: value}
    return flat


def _with_none(value: Any) -> Any:
    """TOML has no None, so "none" stands for it."""
    if isinstance(value, dict):
        return {key: _with_none(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_none, value))
    return None if value in ("none", "None") else value
