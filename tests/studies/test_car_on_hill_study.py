"""The car-on-the-hill study."""

import json
import re

import numpy as np
import pytest

from environments.car_on_hill import GAMMA, CarOnHill
from experiments.car_on_hill.fleet import Fleet
from experiments.car_on_hill.runs import ADDITIONS, UNIFORM, gather, grid_starts, kinds_of
from experiments.car_on_hill.simulation import swing
from experiments.car_on_hill.wording import gain, mean_text, rough
from experiments.checking import verify
from experiments.cli import main
from experiments.harness.evaluation import collect, expected_return
from experiments.harness.seeding import seeds_of
from rlglue import Diverged

IN_PROCESS = ["--workers", "1", "--no-compile"]  # starting workers and compiling would take longer than the runs


def test_sentences_follow_the_numbers():
    low, high = np.array([0.1, 0.11, 0.12]), np.array([0.4, 0.42, 0.41])
    assert re.fullmatch(r"\+0.300 \(0.2\d\d to 0.3\d\d\), better", gain(high, low))
    assert re.fullmatch(r"-0.300 .* worse", gain(low, high))
    assert gain(low, low[::-1]).endswith("unclear")
    assert gain(low, low + np.array([1.0, 1.1, 1.2]) * 1e-5).endswith("negligible")
    assert (rough(12_345_678), rough(1.26)) == ("12,000,000", "1.3")
    assert mean_text(np.array([0.1, np.nan])) == "1 of 2 diverged"


def test_a_fleet_moves_and_is_paid_as_the_environments_car():
    made = collect(CarOnHill, swing, transitions=100, max_steps=2, env_info={"start": "anywhere"}, compiled=False)
    assert set(made.rewards) == {-1, 0, 1}
    assert all(map(np.array_equal, Fleet().step(made.states, made.actions), made))

    starts, rng = [*grid_starts(1), (0, 0)], np.random.default_rng(0)
    endings = Fleet().play(lambda states: np.eye(2)[[swing(state) for state in states]], starts, rng)
    expected = expected_return(CarOnHill, swing, gamma=GAMMA, starts=starts, compiled=False)
    assert endings.returns == pytest.approx(expected.values)
    assert endings.states[-1, 0] > 1
    assert len(set(Fleet().play(lambda states: 0 * states, [(-0.9, -1)] * 20, rng).returns)) > 1  # ties
    with pytest.raises(Diverged):
        Fleet().play(lambda states: np.nan * states, starts, rng)


def test_uniform_transitions_are_one_stream_and_are_sorted_by_their_endings():
    data = gather(UNIFORM, 500, seeds_of(0, 0))
    assert all(map(np.array_equal, gather(UNIFORM, 9, seeds_of(0, 0)), data.first(9)))
    kinds = kinds_of(data)
    assert [set(data.rewards[kinds[kind]]) for kind in ADDITIONS] == [set(), {1}, {-1}, {-1}]
    assert data.states[kinds["too_fast_left"], 1].max() < 0 < data.states[kinds["too_fast_right"], 1].min()


def test_the_quick_study(tmp_path):
    main(["study", "caronhill", "--quick", "--out", str(tmp_path), *IN_PROCESS])
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert len(summary["fitted_q_iteration"]) == 12
    assert {"rule.gif", "protocol.png", "fqi_trees.png", "q_learning.png"} <= set(summary["files"])
    assert {"rule", "optimum", "fqi-network-episodes", "replay"} <= set(summary["results"])
    assert "## 5." in (tmp_path / "report.md").read_text(encoding="utf-8")
    assert verify(tmp_path, sample=1, workers=1)


def test_one_part(tmp_path, capsys):
    main(["study", "caronhill", "--part", "1", "--out", str(tmp_path)])
    assert capsys.readouterr().out.count("((") == 11
    assert "## 2." not in (tmp_path / "report.md").read_text(encoding="utf-8")
