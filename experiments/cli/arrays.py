"""Read an array setting from a .npy or .csv file."""

import csv
import re
from pathlib import Path

import numpy as np

from rlglue import SettingsError

SUFFIXES = (".npy", ".csv")
MAX_BYTES = 50 * 10**6


def read_array(file: Path) -> np.ndarray:
    """The numbers in a file. A CSV may have a row of names on top, and a single column gives a vector."""
    if file.suffix.lower() not in SUFFIXES:
        raise SettingsError(f"An array comes from a .npy or .csv file, not from {file}.")
    if not file.is_file():
        raise SettingsError(f"There is no file {file}.")
    if file.stat().st_size > MAX_BYTES:
        raise SettingsError(f"{file} is larger than {MAX_BYTES // 10**6} MB, the limit for a setting.")
    array = _read_npy(file) if file.suffix.lower() == ".npy" else _read_csv(file)
    if array.dtype.kind not in "biuf" or not array.size:
        raise SettingsError(f"{file} holds no array of real numbers.")
    return array


def _read_npy(file: Path) -> np.ndarray:
    try:  # mapped, so that a wrong header cannot ask for more memory than the file has bytes
        return np.array(np.lib.format.open_memmap(file, mode="r"))
    except Exception:  # NumPy passes on whatever its parser of the header raises
        raise SettingsError(f"{file} is damaged, or is no array of numbers saved by np.save.") from None


def _read_csv(file: Path) -> np.ndarray:
    try:
        text = re.sub(r"(?m)^(# .*| +)| +$", "", file.read_text(encoding="utf-8-sig"))  # "#N/A" is no comment
        delimiter = next((mark for mark in ";\t," if mark in text), " ")  # np.savetxt writes spaces
        table = enumerate(csv.reader(text.split("\n"), delimiter=delimiter, skipinitialspace=True), 1)
        rows = {line: [cell.strip() for cell in row] for line, row in table if "".join(row).strip()}
    except (UnicodeDecodeError, csv.Error) as error:
        raise SettingsError(f"{file} cannot be read ({error}). Save it as CSV in UTF-8.") from None
    if all(not row[-1] for row in rows.values()):  # each line ends with a separator
        rows = {line: row[:-1] for line, row in rows.items()}
    if rows and all(re.match(r"(?!nan$|inf$)[^\W\d]", cell, re.I) for cell in rows[min(rows)]):
        del rows[min(rows)]
    numbers = [[_number(cell, delimiter, f"{file}, line {line}") for cell in row] for line, row in rows.items()]
    for line, row in rows.items():
        if len(row) != len(numbers[0]):
            raise SettingsError(f"{file}, line {line} has {len(row)} numbers, but the first row has {len(numbers[0])}.")
    array = np.array(numbers)
    return array.ravel() if array.shape[1:] == (1,) else array


def _number(cell: str, delimiter: str, place: str) -> float:
    plain = cell.replace("−", "-")
    plain = plain.replace(",", ".") if delimiter == ";" else plain  # semicolons go with decimal commas
    try:
        return int(plain) if plain.lstrip("+-").isdigit() else float(plain)
    except ValueError:
        raise SettingsError(f"{place}: {cell[:40]!r} is no number. Only the first row may hold names.") from None
