"""How long `rlglue check` takes, for a student and for an instructor."""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import ROOT, Row, seconds

FIXTURES = ROOT / "tests" / "check_fixtures" / "correct.py"
AGENTS = ("QAgent", "SarsaAgent", "ExpectedAgent", "DynaAgent", "TileAgent")


def _check(*targets: str) -> None:
    command = [sys.executable, "-m", "experiments", "check", *targets]
    subprocess.run(command, cwd=ROOT, stdout=subprocess.DEVNULL, check=True)


def measure() -> list[Row]:
    rows = [Row("check one course-style agent", "s", seconds(lambda: _check(f"{FIXTURES}:TileAgent")), target="< 5")]
    _check("Sarsa")
    rows.append(Row("check Sarsa in both modes, once compiled", "s", seconds(lambda: _check("Sarsa"), 1), target="< 5"))
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"student_{number}.py") for number in range(100)]
        for file in files:
            file.write_bytes(FIXTURES.read_bytes())
        targets = [f"{file}:{AGENTS[number % len(AGENTS)]}" for number, file in enumerate(files)]
        rows.append(Row("check 100 course-style files", "s", seconds(lambda: _check(*targets), 1), target="< 180"))
        notebooks = runpy.run_path(str(ROOT / "tests" / "notebook_files.py"))
        names = list(notebooks["CONTENTS"])
        cells = [notebooks["cells_of"](names[number % len(names)]) for number in range(100)]
        targets = [
            notebooks["write"](Path(folder, f"{at}.ipynb"), *one, output="x" * 10**5) for at, one in enumerate(cells)
        ]
        rows.append(Row("check 100 notebooks", "s", seconds(lambda: _check(*targets), 1), target="< 180"))
    return rows
