"""NumPy's own random streams, started sooner.

`np.random.default_rng(seed)` spends as long on hashing its seed as a compiled bandit does on 500 steps. An experiment
knows its seeds beforehand, so it hashes those of many runs at once, as arrays.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import permutations, product
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

_POOL = 4  # words of 32 bits
_PREPARED: list[dict[int, np.ndarray]] = []  # the latest few batches of seeds, with the words that start a PCG64


def generator_of(seed: int | None) -> np.random.Generator:
    """What `np.random.default_rng(seed)` gives. It is several times quicker for a seed that was prepared."""
    for batch in _PREPARED:
        if seed in batch:
            return np.random.Generator(np.random.PCG64(_Hashed(seed, batch[seed])))
    return np.random.default_rng(seed)


def prepare(seeds: np.ndarray) -> None:
    """Get ready for `generator_of` with each of these 32-bit seeds."""
    halves = _hash([seeds], 8).astype(np.uint64)
    words = halves[:, ::2] | halves[:, 1::2] << 32
    words.flags.writeable = False
    _PREPARED[:] = [dict(zip(seeds.tolist(), words, strict=True)), *_PREPARED[:7]]


def spawned_words(seed: int, children: range, count: int) -> np.ndarray:
    """`SeedSequence(seed, spawn_key=(child,)).generate_state(count)` as a row for each child."""
    shifts = range(0, max(seed.bit_length(), 32 * _POOL), 32)
    entropy = [np.full(len(children), seed >> shift & 0xFFFFFFFF, np.uint32) for shift in shifts]
    return _hash([*entropy, np.array(children, np.uint32)], count)


def _hash(entropy: Sequence[np.ndarray], count: int) -> np.ndarray:
    """`SeedSequence`'s hash, which NumPy promises never to change, for many sequences of words at once."""
    scramble = _scrambler(0x43B0D7E5, 0x931E8875)
    words = [*entropy, *[np.zeros_like(entropy[0])] * (_POOL - len(entropy))]
    words[:_POOL] = map(scramble, words[:_POOL])
    for source, target in (*permutations(range(_POOL), 2), *product(range(_POOL, len(words)), range(_POOL))):
        mixed = 0xCA01F9DD * words[target] - 0x4973F715 * scramble(words[source])
        words[target] = mixed ^ mixed >> 16
    scramble = _scrambler(0x8B51F9DD, 0x58F38DED)
    return np.stack([scramble(words[place % _POOL]) for place in range(count)], axis=1)


def _scrambler(key: int, multiplier: int) -> Callable[[np.ndarray], np.ndarray]:
    def scramble(words: np.ndarray) -> np.ndarray:
        nonlocal key
        words, key = words ^ key, key * multiplier & 0xFFFFFFFF
        words *= key
        return words ^ words >> 16

    return scramble


class _Hashed(ISpawnableSeedSequence):
    """Gives PCG64 its first words. For anything else it is `SeedSequence(seed)`, which is then made."""

    def __init__(self, seed: int, words: np.ndarray) -> None:
        self._seed, self._words = seed, words

    @cached_property
    def _sequence(self) -> np.random.SeedSequence:
        return np.random.SeedSequence(self._seed)

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        is_known = n_words == len(self._words) and dtype is np.uint64
        return self._words if is_known else self._sequence.generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> Any:
        return self._sequence.spawn(n_children)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sequence, name)

    def __reduce__(self) -> Any:
        return self._sequence.__reduce__()
