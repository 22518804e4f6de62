"""Where each run's random numbers come from."""

import copy
import functools
import importlib.util
import random
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from rlglue.generators import generator_state, reseed, rewind
from rlglue.seeds import prepare, spawned_words
from rlglue.state import Snapshot

SEED_KEYS = ("seed", "random_seed", "planning_random_seed", "network_config.seed")  # each run sets these
_GLOBAL_GENERATORS = threading.RLock()
_SELECTION, _SAMPLING, _EVALUATION, _NAMED = 1, 2, 3, 4  # streams beside that of the runs
_BLOCK = 256  # runs whose seeds are made at once


class Seeds(NamedTuple):
    """One run's seed for each role. They have 32 bits, which the course's `RandomState` requires."""

    agent: int
    environment: int
    numpy: int
    python: int
    acting: int
    planning: int
    network: int
    shared: int


def seeds_of(seed: int, run: int) -> Seeds:
    """Word number `role` of the run's own `SeedSequence`. Unlike seed + run, neighbouring seeds share nothing."""
    return _block_of_seeds(seed, run // _BLOCK)[run % _BLOCK]


@functools.lru_cache(8)
def _block_of_seeds(seed: int, block: int) -> list[Seeds]:
    words = spawned_words(int(seed), range(block * _BLOCK, (block + 1) * _BLOCK), len(Seeds._fields))
    prepare(words[:, :2].ravel())  # the agent's and the environment's
    return list(map(Seeds._make, words.tolist()))


def selection_seed(seed: int) -> int:
    """The seed on which a sweep chooses its winner, so that `seed` itself stays fresh."""
    return int(np.random.SeedSequence(seed, spawn_key=(0, _SELECTION)).generate_state(1, np.uint64)[0] >> 11)


def evaluation_seeds(seed: int) -> Seeds:
    """The seeds on which an agent is judged. No run trains on them."""
    return Seeds(*np.random.SeedSequence(seed, spawn_key=(0, _EVALUATION)).generate_state(len(Seeds._fields)).tolist())


def named_seed(seed: int, name: str) -> int:
    """The seed of one of several tasks, such as a benchmark's, so that its runs share no luck with another's."""
    sequence = np.random.SeedSequence(seed, spawn_key=(0, _NAMED, *name.encode(errors="replace")))
    return int(sequence.generate_state(1, np.uint64)[0] >> 11)


def sampling_generator(seed: int) -> np.random.Generator:
    """The generator that draws a random search's settings."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0, _SAMPLING)))


def run_settings(info: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """One run's private copy of some settings, so that nothing a class does to them reaches the next run."""
    own = {key: value if isinstance(value, (int, float, str)) else copy.deepcopy(value) for key, value in info.items()}
    return {**own, "seed": seed}


def agent_settings(agent: type, info: Mapping[str, Any], seeds: Seeds) -> dict[str, Any]:
    """The agent's settings for one run, with the course's other seed keys for the classes that may read them."""
    own = run_settings(info, seeds.agent)
    declared = getattr(getattr(agent, "Settings", None), "__pydantic_fields__", None)
    for key, seed in (("random_seed", seeds.acting), ("planning_random_seed", seeds.planning)):
        if declared is None or key in declared:
            own[key] = seed
    if isinstance(own.get("network_config"), dict):
        own["network_config"]["seed"] = seeds.network
    return own


def reseed_all(side: Any, seed: int) -> None:
    """Put every generator that an agent or environment holds on a new stream. A method `reseed` reaches hidden ones."""
    for number, generator in enumerate(Snapshot(side).generators):
        reseed(generator, np.random.SeedSequence(seed, spawn_key=(number,)))
    if callable(getattr(side, "reseed", None)):
        side.reseed(seed)


def random_module() -> Any:
    """The `random` for code that was sent here. Dask's own threads draw from the real one, so there it is a copy."""
    return _copy_of_random() if "distributed" in sys.modules else random


def random_module_in_use(seeds: Seeds) -> Any:
    """The `random` that a run has drawn from: the copy only if its code was sent to Dask."""
    return random if random_module().getstate() == random.Random(seeds.python).getstate() else random_module()


@functools.cache
def _copy_of_random() -> Any:
    spec: Any = random.__spec__
    private = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(private)
    return private


@contextmanager
def global_generators(seeds: Seeds) -> Iterator[None]:
    """Seed `np.random` and `random`, and keep other threads' runs away from them meanwhile."""
    with _GLOBAL_GENERATORS:
        np.random.seed(seeds.numpy)
        for module in {random, random_module()}:
            module.seed(seeds.python)
        yield


@contextmanager
def global_generators_restored() -> Iterator[None]:
    """Leave the caller's own global random streams as they were."""
    with _GLOBAL_GENERATORS:
        states = {module: generator_state(module) for module in (np.random, random, random_module())}
    try:
        yield
    finally:
        if _GLOBAL_GENERATORS.acquire(blocking=False):  # an interrupted run may still hold it
            for module, state in states.items():
                rewind(module, state)
            _GLOBAL_GENERATORS.release()
