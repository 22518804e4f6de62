"""How long `rlglue check` takes, for a student and for an instructor."""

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
    return rows
