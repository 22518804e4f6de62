"""Every Python sample in the manual runs, as does every `rlglue` command in a block marked `console`."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from effort import EVERYTHING

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def name_of(page):
    return page.name


@pytest.mark.parametrize("page", [it for it in PAGES if blocks(it, "python") or blocks(it, "console")], ids=name_of)
def test_samples_run(page, tmp_path):
    for folder in ("examples", "results"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    (tmp_path / "sample.py").write_text("\n".join(blocks(page, "python")))
    commands = [line[2:] for block in blocks(page, "console") for line in block.splitlines() if line.startswith("$ ")]
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if not EVERYTHING:
        variables["LOKY_MAX_CPU_COUNT"] = "1"  # each worker would import and compile again
    if commands and not EVERYTHING and all(command.startswith("rlglue ") for command in commands):
        arguments = [shlex.split(command)[1:] for command in commands]  # one process spares the imports of the others
        (tmp_path / "commands.py").write_text(f"from experiments.cli import main\nfor it in {arguments}: main(it)")
        commands = ["python commands.py"]
    for command in [*["python sample.py"] * bool(blocks(page, "python")), *commands]:
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=variables, capture_output=True)
        assert done.returncode == 0, (command, done.stderr.decode())


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
