from dataclasses import replace

import pytest

from agents import OfflineLambdaReturn
from experiments.textbook.chapter_12 import CAR, WALK
from experiments.textbook.lambda_tasks import PUDDLES, cost


@pytest.mark.parametrize(
    ("plan", "alpha", "independent"),
    [(replace(WALK, agent=OfflineLambdaReturn), 0.4, 0.256), (WALK, 0.3, 0.262)],
)
def test_the_least_errors_on_the_walk(plan, alpha, independent):
    result = replace(plan, runs=20).varied({"lambda_": 0.8, "alpha": alpha}).run(workers=1, compiled=False)
    assert result.measures["error"].mean() == pytest.approx(independent, abs=0.03)


def test_clearing_traces_on_mountain_car():
    plan = replace(CAR, episodes=20, runs=30).varied({"lambda_": 0.9, "alpha": 0.4, "trace": "clearing"})
    assert plan.run(workers=1).steps.mean() == pytest.approx(449, rel=0.05)


def test_the_cost_of_the_puddles():
    assert cost(PUDDLES.varied({"lambda_": 0.9, "alpha": 0.5}).run(workers=1)).mean() == pytest.approx(124, rel=0.15)
