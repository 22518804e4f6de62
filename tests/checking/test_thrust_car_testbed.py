import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from experiments.checking.testbed.adapter import action_index
from experiments.cli import main
from rlglue import ContractError

BANG_BANG = """
class Pusher:
    def reset(self, x_range): pass
    def act(self, observation): return 0.25 if observation[1] >= 0 else -7
    def reward(self, observation, action, reward): pass
Agent = Pusher
"""
SPY = """
import json
print("loaded")
class Agent:
    def __init__(self): print("built")
    def reset(self, x_range): print(json.dumps(["reset", x_range])); x_range.clear()
    def act(self, observation):
        assert type(observation) is tuple
        print(json.dumps(["act", observation]))
        return 2.5
    def reward(self, *arguments): print(json.dumps(["reward", *arguments]))
"""
# It seeds NumPy, draws as it loads, keeps state in its class, and prints without a newline.
UNTIDY = """
import numpy as np
NOISE = np.random.rand()
np.random.seed(0)
class Agent:
    games = []
    def __init__(self): np.random.seed(1); print("draw", end=" ")
    def reset(self, x_range):
        self.games.append(np.random.rand())
        print(self.games[-1], end=" " if len(self.games) > 1 else "\\n")
    def act(self, observation):
        explores = np.random.rand() < 0.2 * NOISE + 0.02 * len(self.games)
        return np.random.choice([-1, 0, 1]) if explores else np.sign(observation[1])
    def reward(self, observation, action, reward): self.weights = np.full(3, np.nan)
"""


@pytest.fixture
def testbed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(flags, source=None, status=0):
        if source is not None:
            (tmp_path / "agent.py").write_text(source)
        arguments = ["testbed", *flags.split(), *["--agent", "agent.py"] * bool(source and "--agent" not in flags)]
        if not status:
            main(arguments)
            return capsys.readouterr().out
        with pytest.raises(SystemExit) as exit:
            main(arguments)
        assert exit.value.code == status
        return capsys.readouterr().err

    return run


def score(output):
    return float(output.split()[-1])


def calls(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("[")]


def test_defaults_are_100_games_of_100_moves(testbed):
    assert score(testbed("", BANG_BANG.replace("0.25 if observation[1] >= 0 else -7", "0"))) == pytest.approx(-1000)


def test_the_tuned_learner_is_named_and_the_seed_decides_the_score(testbed):
    first, again, other = (
        testbed(f"--ngames 40 --batch 3 --preset revised {it}") for it in ("", "--workers 1", "--seed 1")
    )
    assert "tuned learner" in first.splitlines()[0]
    assert score(first) == score(again) != score(other)


def test_a_trace_gives_the_same_score_as_a_silent_run_and_a_batch_of_one(testbed):
    traced, *others = (
        testbed(f"--ngames 6 --preset revised {it}") for it in ("--verbose --no-compile", "", "--batch 1")
    )
    assert [score(it) for it in others] == [score(traced)] * 2
    rewards = [float(it) for it in re.findall(r"action -?\d, reward (\S+),", traced)]
    assert sum(rewards) == pytest.approx(score(traced))
    assert traced.count(", victory") == rewards.count(50) > 0
    assert traced.count("Game ") == 6


def test_a_batch_traces_each_games_mean_and_ignores_interactive(testbed, tmp_path):
    output = testbed("--ngames 5 --batch 3 --verbose --interactive --workers 1", BANG_BANG)
    means = [float(it) for it in re.findall(r"Game \d: average reward (\S+),", output)]
    assert len(means) == 5
    assert sum(means) == pytest.approx(score(output), abs=1e-3)
    assert not list(tmp_path.glob("*.gif"))


def test_a_template_agent_gets_the_courses_calls_and_no_others(testbed):
    output = testbed("--ngames 2 --niter 2 --env-set start=(-100,0)", SPY)
    second = pytest.approx([-99.8509758873, 0.2960838828])
    game = [["reset", [-150, 0]], ["act", [-100, 0]], ["reward", [-100, 0], 2.5, -0.1]]
    assert calls(output) == [*game, ["act", second], ["reward", second, 2.5, -0.1]] * 2
    assert output.count("loaded") == output.count("built") == 1


def test_a_victory_is_rewarded_with_the_state_before_it(testbed):
    output = testbed("--ngames 1 --preset revised --env-set start=(-5,6) --env-set distance=80", SPY)
    assert calls(output) == [["reset", [-120, 0]], ["act", [-5, 6]], ["reward", [-5, 6], 2.5, 50]]


@pytest.mark.parametrize(
    ("action", "index"),
    [(-1, 0), (0, 1), (2, 2), (-0.0, 1), (1e-9, 2), (np.int64(-3), 0), (np.array([0.5]), 2), ([-1], 0), (np.True_, 2)],
)
def test_only_an_actions_sign_counts(action, index):
    assert action_index(action) == index


@pytest.mark.parametrize("action", [None, "1", float("nan"), [1, 0], np.zeros(3), [], 1j])
def test_an_action_without_a_sign_is_refused(action):
    with pytest.raises(ContractError, match="one number"):
        action_index(action)


def test_both_interfaces_meet_the_same_games(testbed, tmp_path):
    (tmp_path / "glue.py").write_text(
        "class Mine:\n"
        "    def agent_start(self, observation): return 2 if observation[1] >= 0 else 0\n"
        "    def agent_step(self, reward, observation): return self.agent_start(observation)\n"
    )
    names = ("agent.py", "agent.py:Pusher", "glue.py", "glue.py:Mine", "BangBang --no-compile")
    [found] = {score(testbed(f"--ngames 3 --agent {name}", BANG_BANG)) for name in names}
    assert found > -25


def test_an_untidy_file_scores_the_same_on_any_number_of_workers(testbed, tmp_path):
    flags = "--ngames 4 --batch 4 --preset revised --agent agent.py"
    here = testbed(f"{flags} --workers 1", UNTIDY)
    command = [sys.executable, "-m", "experiments", "testbed", *flags.split(), "--workers", "2"]
    there = subprocess.run(command, capture_output=True, text=True, check=True, timeout=200).stdout
    assert score(here) == score(there)
    assert len(set(re.findall(r"draw (\S+)", here))) == 4


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("import numpy\nimport no_such_module\n", "line 2.*No module named 'no_such_module'"),
        ("class Agent:\n    print 'old'\n", "line 2.*SyntaxError"),
        (BANG_BANG.replace("0.25", "1 / 0").replace("-7", "1 / 0"), "line 4, in act.*ZeroDivisionError"),
    ],
)
def test_a_files_own_error_is_shown_without_our_frames(testbed, source, shown):
    error = testbed("--ngames 1", source, status=1)
    assert re.search(shown, error, re.DOTALL)
    assert "experiments" not in error


@pytest.mark.parametrize(
    ("flags", "source", "message"),
    [
        ("--ngames 0", None, "--ngames must be"),
        ("--batch 0", None, "--batch must be"),
        ("--preset hard", None, "original"),
        ("--set p=0", None, "p must be"),
        ("--set alfa=1", None, "Did you mean 'alpha'"),
        ("--set alpha=50", None, "diverged"),
        ("--env-set preset=revised", None, "--preset"),
        ("--gif game.png", None, ".gif"),
        ("--agent missing.py", None, "no file"),
        ("--agent agent.py:Pushr", BANG_BANG, "Did you mean 'Pusher'"),
        ("", BANG_BANG.replace("Agent =", "Other ="), "agent.py:Pusher"),
        ("", BANG_BANG.replace("def reset", "def start"), "no method reset"),
        ("", BANG_BANG.replace("Pusher:", "Pusher:\n    def __init__(self, p): pass"), "no arguments"),
        ("--set p=3", BANG_BANG, "RL-Glue agents"),
    ],
)
def test_bad_input_gets_one_message(testbed, flags, source, message):
    error = testbed(flags, source, status=2)
    assert message in error
    assert "Traceback" not in error


def interactive(tmp_path, *launcher):
    (tmp_path / "agent.py").write_text(SPY)
    flags = "testbed --ngames 1 --niter 3 --interactive --agent agent.py --no-compile --env-set start=(-15,6)"
    environment = {key: it for key, it in os.environ.items() if key not in ("DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND")}
    if not launcher:
        environment["MPLBACKEND"] = "agg"
    command = [*launcher, sys.executable, "-m", "experiments", *flags.split()]
    options = {"cwd": tmp_path, "env": environment, "stdin": subprocess.DEVNULL, "timeout": 200}
    output = subprocess.check_output(command, text=True, **options)
    assert score(output) == pytest.approx(0.8)  # the shown game is not scored, but the agent learns from it
    assert [call[0] for call in calls(output)].count("reward") == 6
    assert "Victory at t = 3 s" in output
    return output


def test_without_a_display_the_game_is_saved(tmp_path):
    assert str(tmp_path / "thrust-car.gif") in interactive(tmp_path)
    with Image.open(tmp_path / "thrust-car.gif") as picture:
        assert picture.n_frames == 4


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_with_a_display_the_game_is_played_in_a_window(tmp_path):
    pytest.importorskip("tkinter")
    assert "t = 2 s" in interactive(tmp_path, "xvfb-run", "-a")
    assert not list(tmp_path.glob("*.gif"))
