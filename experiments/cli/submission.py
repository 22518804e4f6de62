"""Pack an archive for each assignment that asks for one: `python -m experiments.cli.submission FOLDER`.

Their own files are in handins/. An archive is written only after it has been unpacked elsewhere and has run there.
"""

import io
import os
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from experiments.harness.storage.files import write_atomically
from rlglue import RLGlueError
from rlglue.marks import OUR_PACKAGES

ROOT = Path(__file__).parents[2]
HANDINS = ROOT / "handins"
Files = dict[str, bytes]  # by their names in the archive


def mountain_car(*size: str) -> Files:
    """Stand-alone code, with the two plots and the statistics that this very code makes."""
    folder = HANDINS / "mountain-car"
    code = _read(folder, ["*.py"]) | _read(ROOT / "agents/features", ["geometry.py"])
    code["tiles3.py"] = (ROOT / "agents/tiles3.py").read_bytes().replace(b"from agents.features.", b"from ")
    made = run_elsewhere(zipped(code), [["experiment.py", *size]], collect=["*.png", "statistics.txt"])
    readme = (folder / "README.txt").read_text(encoding="utf-8").format(statistics=made.pop("statistics.txt").decode())
    return code | made | {"README.txt": readme.encode()}


def thrust_car() -> Files:
    return _read(HANDINS / "thrust-car", ["agent.py"])


def car_on_the_hill() -> Files:
    """A script for each section, the library that they call, and the stored report."""
    sources = [f"{package}/**/*.{ending}" for package in OUR_PACKAGES for ending in ("py", "md")]
    library = _read(ROOT, [*sources, "pyproject.toml", "constraints.txt", "README.md", "LICENSE"], "library/")
    report = _read(ROOT / "results/caronhill", ["report.md", "*.png", "*.gif"], "report/")
    return _read(HANDINS / "car-on-the-hill", ["*.py", "README.txt"]) | report | library


class HandIn(NamedTuple):
    """An archive's files, Python's arguments for each command that tries it, and what is left for the user to do."""

    files: Callable[[], Files]
    trials: list[list[str]]
    to_do: str


ASSIGNMENTS = {
    "thrustcar": HandIn(
        thrust_car,
        [["-m", "experiments", "testbed", "--agent", "agent.py", "--ngames", "5"]],
        "Add the metadata file from your copy of the course's template, which we do not have.",
    ),
    "caronhill": HandIn(
        car_on_the_hill,
        [[f"section{number}.py", "--quick", "--workers", "1"] for number in range(1, 6)],
        "Fill in the names in its README.txt, which also says where it departs from the instructions.",
    ),
    "mountaincar": HandIn(
        mountain_car, [["experiment.py", "--runs", "2", "--episodes", "2"]], "Fill in the names in its README.txt."
    ),
}


def pack(hand_in: HandIn, target: Path) -> None:
    archive = zipped(hand_in.files())
    run_elsewhere(archive, hand_in.trials)
    write_atomically(target, archive)
    print(f"Wrote {target}. {hand_in.to_do}", flush=True)


def zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def run_elsewhere(archive: bytes, commands: list[list[str]], collect: Iterable[str] = ()) -> Files:
    """Unpack into an empty folder, run Python there, and return the files that match `collect`."""
    with TemporaryDirectory() as scratch, zipfile.ZipFile(io.BytesIO(archive)) as opened:
        opened.extractall(scratch)
        # The archive's own library comes first. The checkout lends the testbed to an archive that has none.
        variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(scratch, "library")), str(ROOT)])}
        for command in commands:
            ran = subprocess.run([sys.executable, *command], cwd=scratch, env=variables, capture_output=True, text=True)
            if ran.returncode:
                raise RLGlueError(f"`python {' '.join(command)}` failed in the unpacked archive:\n{ran.stderr}")
        return _read(Path(scratch), collect)


def _read(folder: Path, patterns: Iterable[str], prefix: str = "") -> Files:
    files = [file for pattern in patterns for file in sorted(folder.glob(pattern))]
    return {prefix + file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


if __name__ == "__main__":
    for name, hand_in in ASSIGNMENTS.items():
        pack(hand_in, Path(sys.argv[1], f"{name}-submission.zip"))
