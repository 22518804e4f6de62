"""The archives to hand in, unpacked and run away from the checkout."""

import ast
import runpy
import sys
import zipfile

import numpy as np
import pytest
from effort import exhaustive

from agents import QLearning
from experiments.checking.testbed.adapter import TemplateAgent
from experiments.checking.testbed.learners import MOVES, TUNED, graded
from experiments.cli.submission import ASSIGNMENTS, HANDINS, HandIn, mountain_car, pack, run_elsewhere, zipped
from rlglue import RLGlueError

THRUST_AGENT = HANDINS / "thrust-car/agent.py"


def packages_imported(source):
    nodes = list(ast.walk(ast.parse(source)))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


@pytest.fixture(scope="module")
def small_mountain_car():
    return mountain_car("--runs", "2", "--episodes", "8")


def test_mountain_car_stands_alone_and_reports_a_gain(small_mountain_car):
    code = {name.removesuffix(".py"): text for name, text in small_mountain_car.items() if name.endswith(".py")}
    assert set().union(*map(packages_imported, code.values())) - code.keys() == {"numpy", "matplotlib"}
    assert {name for name in small_mountain_car if ".py" not in name} == {"README.txt", "default.png", "alternate.png"}
    gain = small_mountain_car["README.txt"].decode().partition("settings gain ")[2].split()[0]
    assert float(gain) > 2.5


@exhaustive
def test_mountain_car_makes_its_own_plots_again(small_mountain_car):
    code = {name: text for name, text in small_mountain_car.items() if name.endswith(".py")}
    again = run_elsewhere(zipped(code), [["experiment.py", "--runs", "2", "--episodes", "8"]], ["*.png"])
    assert again == {name: small_mountain_car[name] for name in ("alternate.png", "default.png")}


@pytest.mark.parametrize(("preset", "name"), [("original", "Agent"), ("revised", "RevisedQLambda")])
def test_the_thrust_cars_agent_updates_as_the_tuned_learner_does(preset, name):
    assert packages_imported(THRUST_AGENT.read_bytes()) == {"numpy"}
    alone, ours = runpy.run_path(str(THRUST_AGENT))[name](), QLearning()
    _, car = graded(QLearning, {}, preset, episodes=1, max_steps=1).train(compiled=False)
    ours.agent_init(TUNED[preset] | {"spec": car.spec})
    alone.reset([-150.0, 0.0])
    for move, state in enumerate([(-80.0, 1.0), (-79.0, 2.0), (-77.0, 2.5), (-75.0, 2.0)]):
        action = alone.act(state)
        alone.reward(state, action, 1.0 if move == 3 else -0.1)
        ours.agent_step(-0.1, np.array(state)) if move else ours.agent_start(np.array(state))
        ours.action = action + 1  # they break ties differently
    ours.agent_end(1.0)
    assert np.ptp(ours.weights) > 0.1
    np.testing.assert_allclose(alone.weights.T, ours.weights, atol=0.01 * np.ptp(ours.weights))


@exhaustive
def test_the_thrust_cars_agent_learns():
    settings = {"file": THRUST_AGENT, "niter": MOVES}
    result = graded(TemplateAgent, settings, "original", runs=1, episodes=250).run(workers=1)
    assert result.cut_off[0, -50:].mean() < 0.2


def test_car_on_the_hill_has_a_script_for_each_section_and_the_report():
    files = ASSIGNMENTS["caronhill"].files()
    assert {f"section{number}.py" for number in range(1, 6)} | {"report/report.md", "report/rule.gif"} < files.keys()


@exhaustive
@pytest.mark.parametrize("name", ["thrustcar", "caronhill"])
def test_an_archive_runs_elsewhere(name, tmp_path):
    pack(ASSIGNMENTS[name], tmp_path / "archive.zip")
    assert zipfile.is_zipfile(tmp_path / "archive.zip")


def test_an_archive_that_does_not_run_is_not_written(tmp_path):
    with pytest.raises(RLGlueError, match="No module named 'left_out'"):
        pack(HandIn(lambda: {"main.py": b"import left_out"}, [["main.py"]], ""), tmp_path / "archive.zip")
    assert not (tmp_path / "archive.zip").exists()
