import subprocess
import sys
import zipfile

import pytest

from experiments import compare, load
from experiments.cli.submission import pack


@pytest.fixture
def plain_layout():
    """These figures are laid out, as those of the other process are."""


def test_the_zip_reproduces_its_numbers_and_plots_elsewhere(tmp_path):
    pack(tmp_path / "submission.zip", quick=True)
    elsewhere = tmp_path / "elsewhere"
    with zipfile.ZipFile(tmp_path / "submission.zip") as archive:
        archive.extractall(elsewhere)
    readme = (elsewhere / "README.txt").read_text()
    command = next(line for line in readme.splitlines() if "-m experiments" in line).split()
    subprocess.run([sys.executable, *command[1:]], cwd=elsewhere, check=True)

    again = elsewhere / "out/quick/mountaincar"
    assert str(compare({label: load(again / "data" / label) for label in ("default", "tuned")})) in readme
    assert (again / "tuned.png").read_bytes() == (elsewhere / "tuned.png").read_bytes()
