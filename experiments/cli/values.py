"""Read `key=value` as users type it."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from experiments.cli.arrays import SUFFIXES, read_array
from experiments.harness.plan import merged
from experiments.harness.search.spaces import Integers, LogUniform, Uniform
from experiments.harness.seeding import SEED_KEYS
from rlglue import SettingsError

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_ARRAYS = ("policy", "behaviour", "feature_matrix", "initial_weights")  # other settings may want a file's name
_RANGES = {"uniform": Uniform, "log": LogUniform, "int": Integers}


def read_value(text: str) -> Any:
    """A number, truth value, None, tuple (also as 6x7), fraction (0.1/8), or else the text itself."""
    text = text.strip()
    plain = text.replace("−", "-")
    if plain.lower() in _WORDS:
        return _WORDS[plain.lower()]
    if re.fullmatch(r"[1-9]\d*([x×]\d+)+", plain):
        return tuple(map(int, re.split("[x×]", plain)))
    if re.fullmatch(r"[+-]?\d+", plain):
        return int(plain)
    if re.fullmatch(r"-?\d*\.?\d+/0*[1-9]\d*", plain):
        numerator, denominator = plain.split("/")
        return float(numerator) / float(denominator)
    if re.fullmatch(r"-?\d+,\d+", plain):
        raise SettingsError(f"{text!r} is ambiguous. Write a decimal with a point, or a pair in brackets: ({text}).")
    try:
        return ast.literal_eval(plain)
    except ValueError, SyntaxError, TypeError:
        return text


def _read_setting(key: str, text: str) -> Any:
    """A value, or with @ before a file or a literal an array. The settings that are known to be arrays need no @."""
    text = text.strip()
    is_array = text.startswith("@") and (text.lower().endswith(SUFFIXES) or text[1:2] in ("[", "("))
    value = read_value(text[1:] if is_array else text)
    if isinstance(value, str) and value.lower().endswith(SUFFIXES) and (is_array or key in _ARRAYS):
        return read_array(Path(value).expanduser())
    if not (is_array or (key == "policy" and text.replace(" ", "").startswith("[["))):
        return value
    with suppress(ValueError):
        if (array := np.array(value)).dtype.kind in "biuf":
            return array
    raise SettingsError(f"{key} must be rows of numbers of one length, as in [[0.5, 0.5], [1, 0]].")


def _pairs(items: Iterable[str], flag: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items:
        key, equals, text = (part.strip() for part in item.partition("="))
        if not (key and equals and text):
            raise SettingsError(f"{flag} takes key=value, not {item!r}.")
        if key in SEED_KEYS:
            raise SettingsError("Each run gets a seed of its own. Choose the experiment's with --seed.")
        if key in pairs:
            raise SettingsError(f"{flag} gives {key} twice.")
        pairs[key] = text
    return pairs


def read_settings(items: Iterable[str], flag: str) -> dict[str, Any]:
    """The settings from repeated `--set key=value`."""
    return merged({}, {key: _read_setting(key, text) for key, text in _pairs(items, flag).items()})


def read_space(items: Iterable[str], flag: str = "--grid") -> dict[str, Any]:
    """The space from repeated `--grid key=a,b,c`, where a range is `uniform:a:b`, `log:a:b` or `int:a:b`."""
    space: dict[str, Any] = {}
    for key, text in _pairs(items, flag).items():
        kind, *ends = text.split(":")
        if kind in _RANGES and ends:
            bounds = list(map(read_value, ends))
            if len(bounds) != 2 or not all(isinstance(bound, int | float) for bound in bounds):
                raise SettingsError(f"A range is {kind}:LOW:HIGH, not {text!r}.")
            space[key] = _RANGES[kind](*bounds)
        elif re.fullmatch(r"\[[^][]*\]", text):
            space |= read_space([f"{key}={text[1:-1]}"], flag)
        else:  # split at the commas outside brackets
            space[key] = [_read_setting(key, part) for part in re.split(r",(?![^(\[]*[)\]])", text) if part.strip()]
    return space
