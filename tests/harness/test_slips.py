"""Slips that people make in their own classes and calls. Each is understood, or gets a message that names it."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import matplotlib.pyplot as plt
import pytest

from environments import CliffWalking, Maze
from experiments import RMSVE, Experiment, compare, evaluate, load, save_agent, sweep
from experiments.checking import check, verify
from experiments.harness.classes import import_file
from experiments.harness.execution.preflight import runner_for, unused_settings
from experiments.harness.reports import render
from experiments.harness.study import open_study
from rlglue import BaseAgent, RLGlueError, SettingsError

HERE = {"workers": 1, "compiled": False}


class Walker(BaseAgent):
    def agent_init(self, info):
        self.gamma = 0.9

    def agent_start(self, state):
        return 0

    def agent_step(self, reward, state):
        return 0


@dataclass
class Config:
    alpha: float = 0.1


class Picky(Walker):
    def agent_init(self, info):
        self.config = Config(**{key: value for key, value in info.items() if key in Config.__dataclass_fields__})
        self.rates = [value for key, value in info.items() if key.startswith("rate")]

    def agent_end(self, reward):
        self.total = self.config.alpha * reward


class Late(Walker):
    def agent_init(self, info):
        self.info = info

    def agent_start(self, state):
        return SimpleNamespace(**self.info).action


def job(agent=Walker, **settings):
    return Experiment(Maze, agent, agent_info=settings, runs=1, episodes=1, max_steps=3)


def unread(agent, **settings):
    return [message for _, message in unused_settings(runner_for(job(agent, **settings), compiled=False))]


def test_an_attribute_of_a_settings_name_does_not_read_it():
    with pytest.raises(SettingsError, match="never reads the setting 'gamma'"):
        sweep(job(), {"gamma": [0.5, 0.9]}, **HERE)
    assert not unread(Late, action=1)


def test_a_misspelt_setting_is_noticed_when_the_class_picks_out_those_it_knows():
    assert unread(Picky, alhpa=0.5) == ["Picky never reads the setting 'alhpa'. Did you mean 'alpha'?"]
    assert not unread(Picky, alpha=0.1, rates_1=3)


class Backwards(Walker):
    def agent_step(self, state, reward):
        return 0


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: job(Backwards).run(**HERE), "given the reward first"),
        (lambda: evaluate(job().train(compiled=False), Maze), "not a tuple"),
        (lambda: save_agent("agent.npz", Walker()), "Expected a trained agent"),
        (lambda: sweep(job().run(**HERE), {"alpha": [1]}), "not a Result"),
        (lambda: check(Walker, Maze), "one class at a time"),
        (lambda: replace(job(), agent_info=Config()), "agent_info must be a dict"),
        (lambda: replace(job(), measures={"error": RMSVE}), r"Write RMSVE\(\)"),
    ],
)
def test_a_slip_is_named(slip, message):
    with pytest.raises(RLGlueError, match=message):
        slip()


def test_results_may_come_as_a_list():
    results = [job(Picky, alpha=alpha).run(**HERE) for alpha in (0.1, 0.2)]
    assert str(compare(results)) == str(compare(*results))


def test_an_agent_with_eps_is_judged_without_it():
    class Short(Walker):
        eps = 1.0

        def agent_start(self, state):
            assert self.eps == 0
            return 0

    assert evaluate(Short(), Maze, episodes=1, max_steps=2, compiled=False).manner == "with epsilon set to 0"
    assert Short().eps == 1


def test_a_figure_can_be_shown(monkeypatch):
    shown = []
    monkeypatch.setattr(plt, "show", lambda: shown.append(plt.gcf()))
    figure = job().run(**HERE).plot()
    figure.show()
    plt.close(figure)
    assert shown == [figure]


OBJECTS = """
from dataclasses import dataclass
from enum import Enum, StrEnum

Way = Enum("Way", "UP RIGHT")
Mood = StrEnum("Mood", "CALM WILD")

@dataclass(frozen=True)
class Habit:
    way: Way
    steps: tuple[int, ...] = (0, 1)

class Habitual:
    def agent_init(self, info):
        self.action = {info["habit"]: info["habit"].steps}[info["habit"]][info["habit"].way.value - 1]
        assert info["mood"] is Mood.CALM

    def agent_start(self, state):
        return self.action

    def agent_step(self, reward, state):
        return self.action
"""


def test_enums_and_dataclasses_keep_their_values_in_a_stored_sweep(tmp_path):
    (file := tmp_path / "habits.py").write_text(OBJECTS)
    mine = import_file(file)
    cliff = replace(job(mine.Habitual, mood=mine.Mood.CALM), environment=CliffWalking)
    sweep(cliff, {"habit": [mine.Habit(way) for way in mine.Way]}, store=tmp_path / "out", **HERE)
    stored = load(tmp_path / "out")
    assert "Winner: habit=Habit(way=Way.UP, steps=(0,1))" in str(stored)
    stored.to_csv(tmp_path / "runs.csv", per="run")
    assert "way=Way.RIGHT" in (tmp_path / "runs.csv").read_text("utf-8")
    assert verify(tmp_path / "out", file, workers=1)


def test_a_study_takes_what_the_plain_functions_take_and_keeps_what_they_give(tmp_path):
    cliff = replace(job(Picky), environment=CliffWalking, score="steps")
    with open_study("mine", tmp_path / "out", quick=True, command="", **HERE) as study:
        study.keep("one", found := study.sweep(cliff, {"alpha": {0.1, 0.2, 0.3}}))
        study.keep("all", study.benchmark([cliff], {Picky: {"alpha": [0.1, 0.2, 0.3]}}))
        assert study.figure("curve.pdf", found.result.plot(), "Curve") == "[Curve](curve.pdf)"
    (tmp_path / "report.md").write_text("{{ found }}")
    assert render(tmp_path / "report.md", {"found": found}).startswith("| alpha |")
    assert list(study.kept) == ["one", "all/CliffWalking/Picky"] and len(found.rows) == 2
    assert verify(tmp_path / "out", __file__, workers=1)
