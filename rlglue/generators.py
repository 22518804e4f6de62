"""NumPy's and Python's random generators, handled alike."""

import _random
from typing import Any

import numpy as np

GENERATORS = (np.random.Generator, np.random.RandomState, _random.Random)


def is_global_generator(value: Any) -> bool:
    """Whether it is behind `np.random`'s functions or `random`'s. A worker may have its own copy of that module."""
    is_pythons = type(value).__module__ == "random" and type(value).__init__.__globals__["_inst"] is value
    return is_pythons or value is np.random.mtrand._rand


def generator_state(generator: Any) -> Any:
    """Where a generator, or the module `random` or `np.random`, is in its stream."""
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if hasattr(generator, "getstate") else generator.get_state(legacy=False)


def rewind(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        (getattr(generator, "setstate", None) or generator.set_state)(state)


def reseed(generator: Any, seed: np.random.SeedSequence) -> None:
    """Start the very same generator on another stream."""
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(int(seed.generate_state(1)[0]))
