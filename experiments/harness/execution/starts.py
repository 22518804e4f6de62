"""Keep a run's trained agent, and start a run from one."""

import random
from collections.abc import Mapping
from typing import Any

import numpy as np

from experiments.harness.plan import Plan, RunStart, Start
from experiments.harness.record import KEPT_AGENT, KEPT_SIZE
from experiments.harness.seeding import (
    SEED_KEYS,
    Seeds,
    named_seed,
    random_module,
    random_module_in_use,
    reseed_all,
    seeds_of,
)
from experiments.harness.storage.agent_files import AgentFile, agent_bytes, untrained_like
from experiments.harness.storage.identity import jsonable
from rlglue import SettingsError
from rlglue.fingerprint import attributes_of, is_library
from rlglue.generators import generator_state, rewind
from rlglue.origins import LOST, Origin, note_origin, origin_of, require_same_shape
from rlglue.pairing import spec_of
from rlglue.state import Snapshot


def note_training(start: RunStart) -> Origin:
    """Remember where a run's agent comes from."""
    plan, earlier = start.plan, origin_of(start.agent)
    info = {**(earlier.agent_info if earlier else {}), **plan.agent_info}
    if plan.start_from and not earlier:
        info = {"its settings": LOST}
    origin = Origin.of(info, start.environment, plan.env_info, start.seeds)
    if plan.start_from:
        origin = origin._replace(earlier_stages=1 + (earlier.earlier_stages if earlier else 0))
    note_origin(start.agent, origin)
    return origin


def kept_arrays(start: RunStart, uses_global_generators: bool) -> dict[str, np.ndarray]:
    """A finished run's agent, with all that its run needs to go on, as arrays of its record."""
    generators = (np.random, random_module_in_use(start.seeds)) if uses_global_generators else ()
    streams = list(map(generator_state, generators))
    content = agent_bytes(start.agent, note_training(start), start.environment, streams)
    return {KEPT_AGENT: np.frombuffer(content, np.uint8), KEPT_SIZE: np.array(len(content))}


def started(plan: Plan, start: Start, number: int, seeds: Seeds, environment: Any, wrap: Any) -> tuple[Any, Any]:
    """The environment and the saved agent with which a run begins.

    A run that takes over from the run of the same number and seed goes on with its random streams, and where the
    environment is the same, with that too. Any other gets streams of its own.
    """
    file = AgentFile(start.file_of(number), start.label)
    origin = file.origin(plan.agent)
    before, after = _untrained_pair(plan, origin, wrap)
    agent = file.agent(plan.agent)
    require_same_shape(agent, environment, spec_of(environment))
    if before is not None:
        _carry_changes(before, after, agent, "self", set())
    if start.seed != plan.seed or origin is None:
        reseed_all(agent, seeds.agent)
        return environment, agent
    streams = file.part("streams", plan.agent)["streams"]  # none, for classes that use no global generator
    for generators, stream in zip(([np.random], {random, random_module()}), streams, strict=False):
        for generator in generators:
            rewind(generator, stream)
    is_same = origin.environment == plan.environment.__name__ and not _changes(origin.env_info, plan.env_info)
    if is_same and origin.env_info.keys() == plan.env_info.keys() and file.has("environment"):
        environment.env_cleanup()
        return file.side("environment", plan.environment), agent
    stage_seed = named_seed(plan.seed, f"stage {origin.earlier_stages + 1}")  # or the environment would repeat itself
    reseed_all(environment, seeds_of(stage_seed, number).environment)
    return environment, agent


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in new.items()
        if key not in SEED_KEYS and (key not in old or old[key] is LOST or jsonable(old[key]) != jsonable(value))
    }


def _untrained_pair(plan: Plan, origin: Origin | None, wrap: Any) -> tuple[Any, Any]:
    """If the experiment changes the agent's settings, a new agent with the old ones and one with the new."""
    changes = _changes(origin.agent_info if origin else {}, plan.agent_info)
    if not changes:
        list(wrap(plan.agent_info).items())  # they were read when it was trained
        return None, None
    if origin is None or not origin.has_agent_info:
        raise SettingsError(
            f"The settings with which the saved {plan.agent.__name__} was initialised are not known, so none can be "
            "changed. Leave agent_info out."
        )
    return untrained_like(plan.agent, origin, {}), untrained_like(plan.agent, origin, changes, wrap)


def _carry_changes(before: Any, after: Any, saved: Any, path: str, seen: set[int]) -> None:
    """Give the saved agent each number in which two untrained ones differ. What it has learned stays."""
    if id(saved) in seen:
        return
    seen.add(id(saved))
    old, new, now = (side if isinstance(side, dict) else attributes_of(side) for side in (before, after, saved))
    for name, value in new.items():
        if name in old and Snapshot(old[name]).difference(Snapshot(value)) is None:
            continue
        if name not in old or (_is_plain(old[name]) and _is_plain(value)):
            saved.update({name: value}) if isinstance(saved, dict) else object.__setattr__(saved, name, value)
        elif type(old[name]) is type(value) is type(now.get(name)) and _has_parts(value):
            _carry_changes(old[name], value, now[name], f"{path}.{name}", seen)
        else:
            raise SettingsError(
                f"The experiment's agent_info would change {path}.{name}, which the saved agent has to bring along. "
                "Keep such settings as they were. Only plain numbers, such as a step size, can change."
            )


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float | str | np.generic | None)


def _has_parts(value: Any) -> bool:
    return isinstance(value, dict) or not is_library(type(value).__module__)
