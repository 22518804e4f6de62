import json
from dataclasses import replace

import numpy as np
import pytest
from course import TileSarsa
from effort import cases, exhaustive
from hypothesis import given
from hypothesis import strategies as st

from agents import RandomAgent
from environments import MountainCar
from environments.common.trigonometry import cos
from experiments import Experiment, compare, mountain_car
from experiments.cli import main
from experiments.mountain_car import BEST, DEFAULT, TUNED
from experiments.textbook.chapter_10 import CAR
from rlglue import ContractError, SettingsError


def car(**settings):
    environment = MountainCar()
    environment.env_init(settings)
    environment.env_start()
    return environment


@given(st.floats(-1.2, 0.5), st.floats(-0.07, 0.07), st.integers(0, 2))
def test_a_step_follows_example_10_1(x, v, action):
    reward, observation, terminal = car(start=(x, v)).env_step(action)
    v = np.clip(v + 0.001 * (action - 1) - 0.0025 * cos(3 * x), -0.07, 0.07)
    assert observation.tolist() == [np.clip(x + v, -1.2, 0.5), 0 if x + v < -1.2 else v]
    assert (reward, terminal) == (-1, x + v >= 0.5)


def test_both_ends_of_the_track():
    assert car(start=(-1.19, -0.05)).env_step(0)[1].tolist() == [-1.2, 0]
    assert car(start=(0.49, 0.05)).env_step(2)[::2] == (-1, True)


def test_starts_and_observations():
    environment = car(seed=0)
    starts = np.array([environment.env_start() for _ in range(500)])
    assert -0.6 <= starts[:, 0].min() < -0.59 and -0.41 < starts[:, 0].max() < -0.4 and not starts[:, 1].any()
    assert not np.shares_memory(environment.env_step(0)[1], environment.env_step(0)[1])


def test_bad_input_is_refused():
    with pytest.raises(ContractError):
        car().env_step(-1)
    with pytest.raises(SettingsError, match="outside"):
        car(start=(3, 0))


def test_there_is_no_hidden_step_cap():
    result = Experiment(MountainCar, RandomAgent, runs=1, episodes=1, max_steps=1500).run(compiled=False)
    assert (result.steps[0, 0], result.cut_off[0, 0]) == (1500, True)


def test_the_assignments_results():
    default, tuned, best = (experiment.run() for experiment in (DEFAULT, TUNED, BEST))
    assert -58_600 < default.estimate().mean < -58_000  # an independent program: −58,200 to −58,400
    np.testing.assert_allclose(default.steps[:, [49, 99, 199]].mean(axis=0), [272, 206, 164], rtol=0.06)
    assert tuned.estimate().mean > -26_000 and best.estimate().mean > -23_500
    assert compare(default, tuned).contrasts[0].passes_rule


@pytest.mark.parametrize("alpha", [0.1, 0.2, 0.5])
def test_figure_10_2(alpha):
    steps = replace(CAR, runs=60).varied({"alpha": alpha}).run().steps.mean(axis=0)
    book = {0.1: (270, 210, 165, 135), 0.2: (210, 170, 140, 124), 0.5: (162, 142, 132, 116)}[alpha]
    np.testing.assert_allclose(steps[[49, 99, 199, 499]], book, rtol=0.08)


@pytest.mark.parametrize(
    ("alpha", "independent"),
    [
        pytest.param(0.4, (305, 270, 245, 220, 204, 199, 212), marks=exhaustive),
        (1.0, (236, 210, 199, 183, 177, 187, 193)),
        pytest.param(1.3, (228, 203, 192, 185, 180, 185, 195), marks=exhaustive),
    ],
)
def test_figure_12_10(alpha, independent):
    early, decays = replace(CAR, episodes=50), (0.0, 0.68, 0.84, 0.92, 0.96, 0.98, 0.99)
    ours = [early.varied({"alpha": alpha, "lambda_": decay}).run().steps.mean() for decay in decays]
    np.testing.assert_allclose(ours, independent, rtol=0.08)


@pytest.mark.parametrize("name", cases(["mountaincar", "mountaincar-search"], ["mountaincar"]))
def test_a_quick_study_leaves_results_alone(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["study", name, "--quick"])
    folder = tmp_path / "out/quick" / name
    assert all((folder / file).stat().st_size for file in json.loads((folder / "summary.json").read_text())["files"])
    assert "rlglue study" in (folder / "report.md").read_text() and not (tmp_path / "results").exists()


def test_the_study_follows_a_swapped_agent(tmp_path, monkeypatch):
    for name in ("DEFAULT", "TUNED", "BEST"):
        monkeypatch.setattr(mountain_car, name, replace(getattr(mountain_car, name), agent=TileSarsa, max_steps=20))
    main(["study", "mountaincar", "--quick", "--no-compile", "--workers", "1", "--out", str(tmp_path / "study")])
    report = (tmp_path / "study/report.md").read_text()
    assert report.startswith("# Tile Sarsa on Mountain Car") and "Expected" not in report
    assert "Tile Sarsa lacks these default settings, which were left out: gamma, iht_size" in report
