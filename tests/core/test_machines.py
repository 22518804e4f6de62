"""The machines that students have: other encodings, and installations that cannot compile."""

import io
import os
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from agents import DynaQ
from environments import Maze
from experiments import Experiment
from experiments.harness import classes
from experiments.harness.execution import shipping
from experiments.harness.execution.preflight import runner_for
from experiments.harness.output import spell_out_missing_characters
from rlglue import BaseAgent, platforms

ROOT = Path(__file__).parents[2]
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
where_it_compiles = pytest.mark.skipif(bool(platforms.obstacle()), reason="another obstacle would be named")


def python(script, folder, **variables):
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, env=os.environ | variables, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done


def test_commands_work_in_an_ascii_locale(tmp_path):
    script = """if True:
        import warnings
        from experiments.cli import main
        warnings.filterwarnings("error", category=EncodingWarning, module="agents|environments|experiments|rlglue")
        for command in (
            "list", "--help", "sweep --help", "study mountaincar --quick --workers 1 --out s",
            "compare s/data/default s/data/tuned", "check Maze --no-compile --csv checked.csv",
        ):
            main(command.split())
    """
    done = python(script, tmp_path, PYTHONWARNDEFAULTENCODING="1", **ASCII)
    output = done.stdout.decode("ascii")
    assert "default - tuned" in output and "+/- s.e." in output and "Q(lambda)" in output
    assert "\\u" not in output and "\\x" not in output
    assert "default − tuned" in (tmp_path / "s" / "report.md").read_text(encoding="utf-8")


def test_a_script_prints_results_in_cp1252(tmp_path):
    script = """if True:
        import agents, environments
        from experiments import Experiment, compare
        job = Experiment(environments.Maze, agents.RandomAgent, runs=2, total_steps=9)
        result = job.run(workers=1, compiled=False)
        print(result, compare({"a": result, "b": result}))
    """
    output = python(script, tmp_path, PYTHONIOENCODING="cp1252").stdout.decode("cp1252")
    assert "± s.e." in output and "a - b" in output


@pytest.mark.parametrize(
    ("encoding", "errors", "expected"),
    [
        ("ascii", "surrogateescape", b"alpha <= -1 \\u4e2d \xe9"),
        ("utf-8", "strict", "α ≤ −1 中 ".encode() + b"\xe9"),
        ("ascii", "replace", b"? ? ?1 ? ?"),
    ],
)
def test_what_is_written_for_a_missing_character(monkeypatch, encoding, errors, expected):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding, errors))
    monkeypatch.setattr(sys, "stderr", None)  # as under pythonw
    spell_out_missing_characters()
    print("α ≤ −1 中 \udce9", end="", flush=True)
    assert stream.buffer.getvalue() == expected


@where_it_compiles
def test_without_llvmlite_all_runs_as_python_and_says_so_once(tmp_path):
    (tmp_path / "llvmlite.py").write_text("raise ModuleNotFoundError('llvmlite')")
    script = """if True:
        import agents, environments, experiments, rlglue
        job = experiments.Experiment(environments.Maze, agents.DynaQ, runs=2, episodes=2)
        print([job.run(workers=workers).steps.tolist() for workers in (1, 2)])
        print(job.run(workers=1).description["agent"]["compiled"])
        from experiments.cli import main
        main(["check", "Maze"])
    """
    done = python(script, tmp_path, PYTHONPATH=os.pathsep.join([str(tmp_path), str(ROOT)]))
    steps = Experiment(Maze, DynaQ, runs=2, episodes=2).run(workers=1).steps.tolist()
    assert done.stdout.decode().splitlines()[:2] == [str([steps, steps]), "False"]
    assert b"skipped modes: llvmlite is not installed" in done.stdout
    assert done.stderr.count(b"plain Python") == 1 and b"llvmlite is not installed" in done.stderr


@where_it_compiles
def test_each_obstacle_is_named(monkeypatch):
    import llvmlite

    for reason, *change in [
        ("not 0.43.0", llvmlite, "__version__", "0.43.0"),
        ("up to 3.10", platforms, "NEWEST_PYTHON", (3, 10)),
        ("free-threaded", sysconfig, "get_config_var", {"Py_GIL_DISABLED": 1}.get),
        ("64-bit", sys, "maxsize", 2**31 - 1),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(*change)
            assert reason in platforms.obstacle.__wrapped__()


@pytest.mark.parametrize(
    ("system", "machine", "version", "expected"),
    [
        ("linux", "x86_64", "3.15", {"llvmlite"}),
        ("darwin", "arm64", "3.15", {"llvmlite"}),
        ("darwin", "x86_64", "3.15", set()),
        ("win32", "AMD64", "3.16", set()),
    ],
)
def test_only_what_has_wheels_is_required(system, machine, version, expected):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [line for group in (project["dependencies"], *project["optional-dependencies"].values()) for line in group]
    facts = {"sys_platform": system, "platform_machine": machine, "python_version": version}
    assert {it.name for it in map(Requirement, lines) if it.marker and it.marker.evaluate(facts)} == expected


def test_the_compiler_is_used_wherever_it_is_installed():
    """Otherwise a new pin would turn every test of the two modes into Python against Python."""
    pytest.importorskip("llvmlite")
    assert platforms.obstacle() is None or sysconfig.get_config_var("Py_GIL_DISABLED")


AGENT = """\
from rlglue import BaseAgent, compiled
from {helper} import turn
# café – naïve

@compiled
class Walker(BaseAgent):
    def agent_start(self, state):
        return turn(state)  # déjà vu

    def agent_step(self, reward, state):
        return turn(state)
"""
HELPER = "\n\n# à droite\ndef turn(state):\n    return 1\n"
SAVED_AS = {
    "declared": lambda text: f"# coding: cp1252\n{text}".encode("cp1252"),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
}


@pytest.fixture(params=SAVED_AS)
def saved(request, tmp_path, monkeypatch):
    """An experiment whose agent and helper were just saved in some encoding, and the agent's file."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    encode, helper = SAVED_AS[request.param], tmp_path.name
    (tmp_path / f"{helper}.py").write_bytes(encode(HELPER))
    (file := tmp_path / "walker.py").write_bytes(encode(AGENT.format(helper=helper)))
    return Experiment(Maze, classes.import_file(file).Walker, runs=1, total_steps=5), file


def test_source_in_another_encoding_compiles_as_it_was_imported(saved):
    job, file = saved
    file.write_bytes(file.read_bytes().replace(b"turn(state)", b"turn(state) + 9"))
    assert job.run(workers=1).steps.tolist() == [[5]]


def test_source_in_another_encoding_travels_to_workers(saved):
    parcel = shipping.pack(runner_for(saved[0], True), "job", cores=1)
    assert b"def turn(state):\n" in parcel and b"def agent_step(self, reward, state):\n" in parcel


def test_a_class_may_use_an_object_whose_type_names_no_module():
    """Such are the functions that some Cython releases build, NumPy 2.3.0's random draws among them."""
    cython_function = type("cython_function", (), {"__module__": property(), "__call__": lambda self: 1})()

    class Drawing(BaseAgent):
        def agent_start(self, state):
            return cython_function()

        def agent_step(self, reward, state):
            return 1

    assert Experiment(Maze, Drawing, runs=1, total_steps=5).run(workers=1).steps.tolist() == [[5]]
