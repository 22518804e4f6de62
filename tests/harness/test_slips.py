"""Slips that people make in their own classes and calls. Each is understood, or gets a message that names it."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from environments import Maze
from experiments import Experiment, sweep
from experiments.harness.execution.preflight import runner_for, unused_settings
from rlglue import BaseAgent, SettingsError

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
