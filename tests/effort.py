"""The default run makes each kind of check. With DEFAULTS=all it also repeats each on every seed, pair and size."""

import os
import zlib

import pytest

EVERYTHING = os.environ.get("DEFAULTS") == "all"
exhaustive = pytest.mark.skipif(not EVERYTHING, reason="slow: set DEFAULTS=all")


def size(usual, full):
    return full if EVERYTHING else usual


def cases(every, usual):
    """Parameters for a test, of which the default run takes only the `usual`."""
    assert set(usual) <= set(every)
    return [pytest.param(case, marks=() if case in usual else exhaustive) for case in every]


def check_seeds(name, usual, full=20):
    """Seeds for `check`. By default each class gets a few of its own, so that between them they try many."""
    if "CHECK_SEEDS" in os.environ or EVERYTHING:
        return range(int(os.environ.get("CHECK_SEEDS", full)))
    return [(zlib.crc32(name.encode()) + offset) % full for offset in range(usual)]
