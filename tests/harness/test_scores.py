"""Nothing is ranked on a score that cannot differ."""

from dataclasses import replace

import numpy as np
import pytest
from course import FiveSteps, Logger, NoisyBandit

from agents import DynaQ, RandomAgent, Sarsa
from environments import Maze, MountainCar
from experiments import Experiment, Measure, compare, load, sweep, sweep_each
from experiments.checking import verify
from experiments.harness.analysis.statistics import estimate, number
from rlglue import BaseAgent, ContractError, SettingsError

MAZE = Experiment(Maze, DynaQ, runs=10, episodes=30)
CAR = Experiment(MountainCar, Sarsa, runs=10, total_steps=20_000)
pytestmark = pytest.mark.filterwarnings("ignore:.*(identical|no mean)")


def test_the_named_scores_on_paper():
    result = Experiment(FiveSteps, Logger, runs=1, total_steps=12).run()  # episodes of 5, 5 and 2 steps
    scores = [result.scores(name)[0] for name in ("total_reward", "reward_rate", "mean_return")]
    assert scores == [-12, -1, -(25 + 25 + 4) / 12]
    with pytest.raises(SettingsError, match="Did you mean 'reward_rate'"):
        result.scores("reward rate")


@pytest.mark.parametrize(("task", "name"), [(MAZE, "reward_rate"), (CAR, "mean_return")])
def test_where_total_reward_is_fixed_another_score_is_used_and_named(task, name, tmp_path):
    found = sweep(task, {"alpha": [0, 0.5]}, store=tmp_path)
    assert found.settings == {"alpha": 0.5} and f"The score is {name}" in str(found) == str(load(tmp_path))
    assert verify(tmp_path, sample=1)
    comparison = compare(task.run(), replace(task, agent=RandomAgent).run())
    assert comparison.winner == task.agent.__name__ and comparison.score_name.startswith(name)
    assert name in str(found.result)


def test_total_reward_stays_the_default_elsewhere():
    for task in (replace(MAZE, episodes=None, total_steps=3000), replace(CAR, episodes=5, total_steps=None)):
        assert sweep(task, {"alpha": [0.1, 0.5]}).score_name == "total reward"


def test_a_score_that_never_differs_crowns_nothing():
    with pytest.raises(SettingsError, match="Use score='reward_rate'"):
        sweep(MAZE, {"alpha": [0, 0.5]}, score="total_reward")
    cut_short = str(sweep(replace(MAZE, max_steps=3), {"alpha": [0, 0.5]}))
    assert "All runs tie" in cut_short and "Winner" not in cut_short


class Errs(BaseAgent):
    def agent_init(self, info):
        self.error = info["size"] * (1 + np.random.rand())

    def agent_start(self, observation):
        return 0


ERRS = Experiment(
    NoisyBandit, Errs, runs=10, episodes=1, measures={"error": Measure(lambda agent, _: agent.error, "run")}
)


def least_error(result):
    return -result.measures["error"]


def test_sweeps_are_compared_on_the_score_that_they_were_tuned_on(tmp_path):
    spaces = {"good": (ERRS, {"size": [1, 1e200, np.inf]}), "bad": (ERRS, {"size": [50, 60, 70]})}
    sweeps = sweep_each(spaces, score=least_error, score_name="-error", store=tmp_path, workers=1)
    stored = {name: load(tmp_path / name) for name in sweeps}
    assert str(compare(sweeps)) == str(compare(stored)) and compare(stored).winner == "good"
    assert "10 of 10 runs had no finite score" in str(stored["good"]) and "e+200 ± " in str(stored["good"])
    assert sweeps["good"].plot().content()
    plain = replace(ERRS, agent_info={"size": 9}).run(workers=1)
    assert compare({"tuned": sweeps["good"], "plain": plain}).winner == "tuned"
    with pytest.raises(SettingsError, match="is not stored"):
        compare(stored["good"], plain)
    for other in ({}, {"score": lambda result: result.measures["error"], "score_name": "-error"}):
        with pytest.raises(SettingsError, match="different scores"):
            compare(sweeps["good"], sweep(ERRS, {"size": [1, 2]}, workers=1, **other))


def test_huge_and_tiny_numbers_are_short():
    assert [number(1.23456e15, 2e12), number(-1e300), number(2.5e-12, 1e-13)] == [
        "1.2346e+15",
        "-1.0000e+300",
        "2.50e-12",
    ]
    assert np.allclose(estimate([1e200, 3e200, 8e200]), 1e200 * np.array(estimate([1, 3, 8])))


def test_bad_measures_are_named():
    with pytest.raises(SettingsError, match="Give each measure a name"):
        replace(ERRS, measures=[len])
    with pytest.raises(SettingsError, match="A measure is a function"):
        replace(ERRS, measures={"error": 3})
    for value in (None, [1, None], "high", {"a": 1}):
        with pytest.raises(ContractError, match="'bad' must return a number"):
            replace(MAZE, runs=1, measures={"bad": lambda agent, environment, value=value: value}).run()
