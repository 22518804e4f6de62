"""Checks before the first run, so that a typo or an impossible job costs no time."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import psutil

from experiments.harness.execution.recorder import CURVE_POINTS
from experiments.harness.execution.running import blamed_on, initialise
from experiments.harness.experiment import Experiment
from experiments.harness.seeding import global_generators, global_generators_restored, seeds_of
from rlglue import SettingsError
from rlglue.errors import suggestion
from rlglue.fingerprint import reach

BYTES_PER_EPISODE = 64  # 17 stored, and the copies that collecting and statistics make
BYTES_PER_RUN = 1500


class UnusedSettingWarning(SettingsError, UserWarning):
    """A class without a settings model was given a key that it never reads."""


class _Watched(dict[str, Any]):
    """Settings that note which keys are read. Reading them all at once counts for every key."""

    def __init__(self, info: dict[str, Any]) -> None:
        super().__init__(info)
        self.read: set[str] = set()

    def __getitem__(self, key: str) -> Any:
        self.read.add(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self.read.add(key)
        return super().get(key, default)

    def __iter__(self) -> Iterator[str]:
        self.read.update(self.keys())
        return super().__iter__()

    def items(self) -> Any:
        self.read.update(self.keys())
        return super().items()


def unused_settings(experiment: Experiment) -> list[tuple[str, str]]:
    """Initialise both sides once, which validates their settings. Return each unread key with a message."""
    watched: list[_Watched] = []

    def watch(info: dict[str, Any]) -> _Watched:
        watched.append(_Watched(info))
        return watched[-1]

    seeds = seeds_of(experiment.seed, 0)
    with blamed_on(experiment, 0, seeds), global_generators(seeds):
        environment, agent = initialise(experiment, seeds, watch)
        environment.env_cleanup()
    unused = []
    for side, info, seen in zip(
        (environment, agent), (experiment.env_info, experiment.agent_info), watched, strict=True
    ):
        for key in info.keys() - seen.read - {"seed"}:
            if key not in reach(type(side)).strings:  # it may keep the dict and read it later
                unused.append(
                    (key, f"{type(side).__name__} never reads the setting {key!r}.{suggestion(key, seen.read)}")
                )
    return sorted(unused)


def without_foreign_settings(experiment: Experiment) -> tuple[Experiment, list[str]]:
    """The experiment less the settings that its agent lacks, as after a swap of agents, and their names."""
    model = getattr(experiment.agent, "Settings", None)
    if hasattr(model, "unknown"):
        lacking = model.unknown(experiment.agent, experiment.agent_info)  # type: ignore[union-attr]
    else:
        with global_generators_restored():
            lacking = [key for key, _ in unused_settings(experiment) if key in experiment.agent_info]
    kept = {key: value for key, value in experiment.agent_info.items() if key not in lacking}
    return replace(experiment, agent_info=kept), lacking


def check_settings(experiment: Experiment) -> None:
    """Raise for invalid settings, and warn of unused ones: the course's own dicts hold some."""
    for _, message in unused_settings(experiment):
        warnings.warn(message, UnusedSettingWarning, stacklevel=4)


def check_memory(experiments: Sequence[Experiment], times: int = 1) -> None:
    """Refuse a job whose results could not be held."""
    needed = times * sum(it.runs * (BYTES_PER_RUN + BYTES_PER_EPISODE * _entries(it)) for it in experiments)
    if needed > (memory := psutil.virtual_memory().total):
        raise SettingsError(
            f"The results would need about {needed / 1e9:,.0f} GB, and this machine has {memory / 1e9:,.0f} GB. "
            "Ask for fewer runs, episodes or settings."
        )


def _entries(experiment: Experiment) -> int:
    if experiment.total_steps is None:
        return (experiment.episodes or 0) * (1 + len(experiment.measures))
    periods = [it.every for it in experiment.measures.values() if isinstance(it.every, int)]
    counts = [experiment.total_steps // period for period in (*periods, experiment.max_steps) if period]
    return sum(counts) + min(experiment.total_steps, CURVE_POINTS)
