from dataclasses import replace

import numpy as np
import pytest

from agents import MonteCarloControl
from environments import Blackjack
from environments.blackjack.model import blackjack_model
from experiments import Experiment
from experiments.harness.seeding import seeds_of
from experiments.textbook.chapter_05 import PREDICTION
from experiments.textbook.infinite_variance import estimates


def test_the_value_of_the_books_state():
    agent, game = replace(PREDICTION, env_info={"start": (13, 2, True)}).train(compiled=False)
    assert agent.state_value(game.env_start()) == pytest.approx(-0.277204, abs=0.03)


def test_exploring_starts_come_near_the_best_policy():
    settings = {"env_info": {"start": "exploring"}, "agent_info": {"method": "exploring_starts"}}
    agent, _ = Experiment(Blackjack, MonteCarloControl, episodes=500_000, **settings).train()
    model = blackjack_model("deal", naturals=False)
    assert model.start @ model.state_values(agent.weights.argmax(axis=1)) == pytest.approx(-0.04656, abs=0.003)


def test_most_ordinary_estimates_are_too_low_and_the_weighted_one_is_exact():
    ordinary = [estimates(seeds_of(0, run), 4, "ordinary")["value"][-1] for run in range(100)]
    assert np.median(ordinary) == pytest.approx(0.68, abs=0.06)
    assert estimates(seeds_of(0, 0), 3, "weighted", compiled=False)["value"][-1] == 1
