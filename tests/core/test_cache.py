"""The cache of machine code never serves old code, heals itself, and is never needed."""

import os
import subprocess
import sys
import textwrap

import pytest

from rlglue.compiler import machine

MAIN = """
    import functools, sys, helper
    from rlglue import *

    @compiled
    class Agent(BaseAgent):
        def agent_start(self, observation):
            return self.scale * helper.bonus()

        @functools.cached_property
        def scale(self):
            return {scale}

    glue = RLGlue(BaseEnvironment, Agent)
    glue.rl_init()
    if sys.argv[1:]:
        open("helper.py", "w").write("def bonus():\\n    return 99.5\\n")
    print(glue.rl_agent_start(0), "llvmlite" in sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    def run(*flags, bonus=0.5, scale=1, **variables):
        (tmp_path / "main.py").write_text(textwrap.dedent(MAIN).format(scale=scale))
        (tmp_path / "helper.py").write_text(f"def bonus():\n    return {bonus}\n")
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        command = [sys.executable, "-B", "main.py", *flags]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        return done.stdout.strip() + done.stderr

    return run


def files(tmp_path):
    return {file: file.stat().st_ino for file in (tmp_path / "cache").rglob("*.code")}


def test_it_hits_and_never_serves_old_code(run, tmp_path):
    assert run() == "0.5 True"
    first = files(tmp_path)
    assert run() == "0.5 True" and files(tmp_path) == first and len(first) == 1
    assert [run(bonus=1.5), run(bonus=1.5, scale=3)] == ["1.5 True", "4.5 True"]
    assert "edited after it was imported" in run("edit")


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-100], lambda data: data[:99] + b"?" + data[100:]]
)
def test_a_damaged_file_is_compiled_again(run, tmp_path, damage):
    run()
    (file,) = files(tmp_path)
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert run() == "0.5 True" and file.read_bytes() == whole


def test_a_cache_that_cannot_be_written_stops_nothing(run, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert run() == "0.5 True"


def test_compiling_can_be_switched_off(run, tmp_path):
    assert run(NUMBA_DISABLE_JIT="1") == "0.5 False" and not files(tmp_path)


def program(number):
    return f"define i64 @f() {{\nret i64 {number}\n}}"


def test_processors_of_two_kinds_keep_their_own_files(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    own = machine.processor()
    were_new = []
    for processor in [own, (own[0], "generic", "")] * 2:
        monkeypatch.setattr(machine, "processor", lambda processor=processor: processor)
        were_new.append(machine.Machine(program(1), (), b"").is_new)
    assert were_new == [True, True, False, False]


def test_the_files_used_longest_ago_are_pruned(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(machine, "MAX_CACHE_BYTES", 3 * 4096)
    were_new = []
    for number in (1, 2, 3, 1, 4, 1, 2):
        for file in files(tmp_path):  # file systems keep times coarsely
            os.utime(file, (0, file.stat().st_mtime - 10))
        were_new.append(machine.Machine(program(number), (), b"").is_new)
    assert were_new == [True, True, True, False, True, False, True] and len(files(tmp_path)) == 3
