import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest
from effort import cases
from PIL import Image

from agents import Sarsa
from environments import MountainCar
from experiments import Experiment, load
from experiments.cli import main
from experiments.cli.values import read_settings, read_space, read_value
from experiments.harness import classes
from experiments.harness.execution import jobs
from experiments.harness.search.spaces import LogUniform

EXAMPLES = Path(__file__).parents[2] / "examples"
CAR = "--env mountaincar --episodes 3 --max-steps 50 --runs 3 --workers 1 --no-compile"
MINE = """
from rlglue import BaseAgent
from neighbour_of_mine import pick

class Mine(BaseAgent):
    def agent_init(self, info):
        self.fails = info.get("fails", False)
    def agent_start(self, observation):
        return pick(self.fails)
    def agent_step(self, reward, observation):
        return 2
"""


@pytest.fixture
def rlglue(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, and return its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(classes, "_LOADED", {})
    monkeypatch.delitem(sys.modules, "neighbour_of_mine", raising=False)
    Path("agents.py").write_text(MINE)
    Path("neighbour_of_mine.py").write_text("def pick(fails):\n    return 1 // (not fails)\n")

    def run(command):
        try:
            main(command.split())
        except SystemExit as stop:
            return stop.code, "".join(capsys.readouterr())
        return 0, "".join(capsys.readouterr())

    return run


SLOPPY = """
import numpy as np
from rlglue import BaseAgent

class Sloppy(BaseAgent):
    def agent_init(self, info):
        self.choices, self.bias = [0, 1, 2], info.get("bias", 0)
    def agent_start(self, observation):
        return np.random.choice(self.choices[self.bias :])
    def agent_step(self, reward, observation):
        return self.agent_start(observation)
"""


def test_compile_treats_a_users_classes_as_marked(rlglue):
    Path("sloppy.py").write_text(SLOPPY)
    task = "--env maze --agent sloppy.py --total-steps 3000 --runs 3 --workers 1"
    plain = rlglue(f"run {task} --out plain")
    assert rlglue(f"run {task} --compile --out fast") == plain and plain[0] == 0
    assert [load(it).description["agent"]["compiled"] for it in ("plain", "fast")] == [False, True]
    classes._LOADED.clear()
    assert rlglue("verify fast sloppy.py --workers 1")[0] == 0
    assert rlglue(f"sweep {task} --grid bias=0,1 --compile")[0] == 0
    assert "not both" in rlglue(f"run {task} --compile --no-compile")[1]
    Path("clock.py").write_text(SLOPPY.replace("self.bias :", "int(__import__('time').time() < 0) :"))
    assert ["does-not-compile" in rlglue(f"check clock.py{flag}")[1] for flag in ("", " --compile")] == [False, True]


def test_a_slow_plain_job_mentions_compiling_once(rlglue, monkeypatch):
    monkeypatch.setattr(jobs, "SLOW_SECONDS", 0.0)
    monkeypatch.setattr(jobs, "_HAS_MENTIONED", threading.Event())
    Path("sloppy.py").write_text(SLOPPY)
    command = "run --env maze --agent sloppy.py --total-steps 3000 --runs 2 --workers 1"
    outputs = [rlglue(command + flag)[1] for flag in (" --no-compile", "", "")]
    assert ["add --compile" in output for output in outputs] == [False, True, False]


def test_from_a_file_to_an_answer(rlglue):
    assert rlglue(f"run {CAR} --agent agents.py:Mine --env-set start=-0.5,0 --seed 3 --out mine")[0] == 0
    assert rlglue(f"sweep {CAR} --agent SARSA --grid alpha=0.1,1 --grid num_tiles=4x5,8 --out sweep")[0] == 0
    description = load("mine").description
    assert (description["seed"], description["environment"]["settings"]) == (3, {"start": [-0.5, 0]})
    status, text = rlglue("compare mine sweep")
    assert status == 0 and "Mine − Sarsa" in text and "faced different tasks" in text
    for command in ("plot mine sweep --band runs --out a.png", "plot sweep --out b.png", "export sweep --out c.csv"):
        assert rlglue(command)[0] == 0 and Path(command.split()[-1]).stat().st_size


def test_workers_find_our_agents_beside_a_users_agents_py(tmp_path):
    (tmp_path / "agents.py").write_text((EXAMPLES / "my_agent.py").read_text())
    flags = "run --env MountainCar --agent agents.py --runs 2 --episodes 1 --max-steps 5 --workers 2 --no-compile"
    subprocess.run([Path(sys.executable).with_name("rlglue"), *flags.split()], cwd=tmp_path, check=True)


def test_several_agents_are_tuned_alike_and_compared(rlglue):
    status, text = rlglue(f"sweep {CAR} --agent sarsa --agent qlearning --grid alpha=log:0.1:1 --samples 2 --out both")
    assert status == 0 and "Sarsa − QLearning" in text and len(load("both/QLearning").rows) == 2
    assert "QLearning − Sarsa" in rlglue("compare both")[1] and rlglue("plot both")[0] == 0
    assert rlglue("export both")[0] == 0
    assert {line.split(",")[0] for line in Path("runs.csv").read_text().split()} == {"stage", "selection", "fresh"}


@pytest.mark.parametrize("workers", [1, 2])
def test_a_users_exception_has_their_frames_and_the_seed(rlglue, workers):
    command = f"run --env MountainCar --agent agents.py --set fails=true --workers {workers} --no-compile --out out"
    status, text = rlglue(command)
    assert status == 1 and "ZeroDivisionError" in text and "agent seed" in text and "1 // (not fails)" in text
    assert [Path(line.split('"')[1]).name for line in text.splitlines() if "File" in line] == [
        "agents.py",
        "neighbour_of_mine.py",
    ]
    assert rlglue(f"run {CAR} --agent agents.py --out out")[0] == 0  # the crash left the folder free


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"run {CAR} --agent Sarsaa", "Did you mean 'Sarsa'"),
        (f"run {CAR} --agent missing.py:Mine", "no file missing.py"),
        (f"run {CAR} --agent agents.py:mine", "Did you mean 'Mine'"),
        (f"run {CAR} --agent agents.py --set fail=1", "never reads the setting 'fail'"),
        (f"run {CAR} --agent Sarsa --set alpha", "key=value"),
        (f"run {CAR} --agent Sarsa --set alpha 0.5", "as in --set alpha=0.5"),
        (f"run {CAR} --agent Sarsa --set random_seed=1", "--seed"),
        ("export nowhere --out a.xlsx", ".csv file"),
        (f"run {CAR} --agent Sarsa --set alpha=0,5", "ambiguous"),
        (f"run {CAR} --agent Sarsa --set alpha=fast", "alpha='fast'"),
        (f"run {CAR} --agent Sarsa --set seed=1", "--seed"),
        (f"run {CAR} --agent Sarsa --out agents.py", "Cannot use agents.py"),
        ("run --env MountainCar --agent Sarsa --runs 0", "runs must be"),
        ("run --env MountainCar", "--agent"),
        (f"sweep {CAR} --agent Sarsa --grid alpha=log:1:2", "number of samples"),
        ("compare nowhere elsewhere", "no stored result"),
        ("study mountain", "Did you mean 'mountaincar'"),
        (f"render --env {EXAMPLES}/random_walk.py --agent Sarsa", "cannot draw itself"),
    ],
)
def test_bad_input_gets_one_message(rlglue, command, message):
    status, text = rlglue(command)
    assert status == 2 and message in text and "Traceback" not in text


def test_list_shows_settings_with_help(rlglue):
    text = rlglue("list")[1]
    assert all(part in text for part in ("ExpectedSarsa", "alpha=0.1", "Step size", "MountainCar", "mountaincar"))


def test_render(rlglue):
    assert rlglue("render --env MountainCar --agent Sarsa --episodes 1 --max-steps 40 --no-compile")[0] == 0
    with Image.open("episode.gif") as gif:
        assert gif.n_frames > 10


def test_values_as_people_type_them():
    typed = ["1e-3", " .5", "TRUE", "6x7", "(6, 7)", "[6,7]", "−30", "1/8", "08", "true_online", "a,b"]
    assert list(map(read_value, typed)) == [
        0.001,
        0.5,
        True,
        (6, 7),
        (6, 7),
        [6, 7],
        -30,
        0.125,
        8,
        "true_online",
        "a,b",
    ]
    assert read_settings(["config.size = 3"], "--set") == {"config": {"size": 3}}
    space = read_space(["a=1, 2,", "b=(6,7),8", "c=log:1:9", "d=[1,2]"])
    assert space == {"a": [1, 2], "b": [(6, 7), 8], "c": LogUniform(1, 9), "d": [1, 2]}


def test_help_loads_no_numerical_library():
    script = "import sys; from experiments.cli import main; main(['--help']); assert 'numpy' not in sys.modules"
    assert "sweep" in subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout


def test_ctrl_c_is_heard_inside_an_endless_compiled_episode(tmp_path):
    script = """
        import _thread, threading
        from agents import Sarsa
        from environments import MountainCar
        from experiments import Experiment
        from rlglue import RLGlue
        stuck = {"alpha": 0, "initial_weights": 0}
        glue = RLGlue(MountainCar, Sarsa)
        glue.rl_init(stuck)
        glue.agent.weights[:, 1] = 1
        glue.rl_episode(2)
        threading.Timer(0.3, _thread.interrupt_main).start()
        try:
            glue.rl_episode(0)
        except KeyboardInterrupt:
            print("glue")
        Experiment(MountainCar, Sarsa, agent_info=stuck, total_steps=1, runs=1).run()
        threading.Timer(0.3, _thread.interrupt_main).start()
        try:
            Experiment(MountainCar, Sarsa, agent_info=stuck, total_steps=10**13).run()
        except KeyboardInterrupt:
            for thread in set(threading.enumerate()) - {threading.main_thread()}:
                thread.join()
            print("experiment")
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=280)
    assert done.stdout.split() == ["glue", "experiment"], done.stderr


def test_ctrl_c_while_the_workers_start_stops_those_that_have_started(monkeypatch):
    started, start = [], threading.Thread.start

    def start_and_be_interrupted(thread):
        start(thread)
        started.append(thread)
        raise KeyboardInterrupt

    Experiment(MountainCar, Sarsa, total_steps=1, runs=1).run()
    monkeypatch.setattr(threading.Thread, "start", start_and_be_interrupted)
    with pytest.raises(KeyboardInterrupt):
        Experiment(MountainCar, Sarsa, agent_info={"alpha": 0}, total_steps=10**13).run()
    started[0].join(20)
    assert not started[0].is_alive()


SCRIPTS = sorted(set(EXAMPLES.glob("*.py")) - {EXAMPLES / "my_study.py"})
FULL_SIZE = {EXAMPLES / "benchmark.py", EXAMPLES / "tune_and_compare.py"}  # the manual runs small forms of these


@pytest.mark.parametrize("example", cases(SCRIPTS, set(SCRIPTS) - FULL_SIZE), ids=lambda file: file.name)
def test_examples(example, tmp_path):
    done = subprocess.run([sys.executable, example], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "95% interval" in done.stdout and "undefined" not in done.stdout, done.stderr
    assert len(example.read_text().splitlines()) < 60
