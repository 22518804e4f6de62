"""`check` on prediction agents, models, legal actions and real-valued actions."""

import numpy as np
import pytest
from effort import check_seeds

from agents import QLearning, RandomAgent
from experiments.checking import check
from rlglue import BaseAgent, BaseEnvironment, Model, Spec


class Predictor(BaseAgent):
    """TD(λ) as a student might write it, with one fault to choose."""

    fault = None

    def agent_init(self, info):
        self.v, self.z = np.zeros(info["num_states"]), np.zeros(info["num_states"])
        self.alpha, self.gamma, self.lam = info.get("alpha", 0.1), info.get("gamma", 0.9), info.get("lam", 0.0)

    def agent_start(self, state):
        if self.fault != "traces-kept":
            self.z[:] = 0
        self.state = state

    def agent_step(self, reward, state):
        future = {"no-bootstrapping": 0, "wrong-target": self.gamma**2}.get(self.fault, self.gamma) * self.v[state]
        if self.fault == "wrong-state":
            self.state = state
        self.learn(reward + future)
        self.state = state

    def agent_end(self, reward):
        self.learn(reward + (self.gamma * self.v[self.state] if self.fault == "bootstraps-past-end" else 0))

    def learn(self, target):
        self.z *= self.gamma * self.lam
        self.z[self.state] += 1
        self.v += (-1 if self.fault == "wrong-sign" else 1) * self.alpha * (target - self.v[self.state]) * self.z

    def state_value(self, state):
        return self.v if self.fault == "wrong-state-value" else self.v[state]


@pytest.mark.parametrize(
    "fault",
    [
        "wrong-sign",
        "wrong-state",
        "no-bootstrapping",
        "traces-kept",
        "bootstraps-past-end",
        "wrong-target",
        "wrong-state-value",
    ],
)
def test_a_predictors_fault_is_named(fault):
    assert list(check(type("Faulty", (Predictor,), {"fault": fault})).diagnoses) == [fault]


def test_a_right_predictor_passes_every_rule_that_applies():
    report = check(Predictor)
    assert report
    assert report.algorithm.startswith("TD prediction")


class Ring(BaseEnvironment):
    """Move round 30 cells, or slip and stay. Cell 0 ends it, and in odd cells only action 0 is legal."""

    def env_init(self, info):
        self.rng, self.noise, self.told = (
            np.random.default_rng(info["seed"]),
            info.get("noise", 0),
            info.get("told", {}),
        )
        legal = [[cell != info.get("dead", 0), cell % 2 == 0 and cell > 0] for cell in range(30)]
        self.spec = Spec(num_actions=2, num_states=30, legal_actions=legal)

    def env_start(self):
        self.cell = 10
        return self.cell

    def env_step(self, action):
        assert self.spec.legal_actions[self.cell][action]
        if self.rng.random() > 0.2:
            self.cell = (self.cell + 1 + action) % 30
        return 5.0 * (self.cell == 0) + self.noise * self.rng.normal(), self.cell, self.cell == 0

    def model(self):
        told = {"slip": 0.2, "prize": 5, "start": 10, "stride": 1, "end": Model.END, "all": False} | self.told

        def outcomes(cell, action):
            if self.spec.legal_actions[cell][action] or told["all"]:
                ahead = (cell + 1 + told["stride"] * action) % 30
                yield told["slip"], 0, cell
                yield (1 - told["slip"], 0, ahead) if ahead else (1 - told["slip"], told["prize"], told["end"])

        return Model.from_outcomes(30, 2, outcomes, told["start"])


@pytest.mark.parametrize("info", [{}, {"noise": 1}, {"told": {"end": 0}}], ids=str)
def test_a_right_model_passes(info):
    for seed in check_seeds("Ring", 1):
        report = check(Ring, info, seed=seed)
        assert report
        assert "model" in report.probes("passed")


@pytest.mark.parametrize(
    ("told", "noise", "words"),
    [
        ({"slip": 0.3}, 0, "changed the state by +0"),
        ({"prize": 4.9}, 0, "the model says 4.9"),
        ({"prize": 3}, 1, "the model says 3"),
        ({"start": 11}, 0, "began in state 10"),
        ({"stride": 2}, 0, "the model expects 0"),
        ({"all": True}, 0, "illegal"),
        ({"slip": 2}, 0, "sum to 1"),
    ],
    ids=str,
)
def test_a_wrong_model_is_found(told, noise, words):
    report = check(Ring, {"told": told, "noise": noise})
    assert list(report.diagnoses) == ["wrong-model"]
    assert words in report.findings[0].text


def test_a_state_with_no_action_must_be_terminal():
    assert list(check(Ring, {"dead": 13}).diagnoses) == ["dead-end"]


def test_an_agent_must_obey_its_partners_legal_actions():
    class Careless(RandomAgent):
        def choose(self, observation):
            return int(self.rng.integers(2))

    assert list(check(Careless, environment=Ring).diagnoses) == ["legal-actions-ignored"]
    report = check(QLearning, environment=Ring, compiled=False)
    assert report
    assert report.algorithm.startswith("Q-learning")


class Aiming(BaseAgent):
    """A Gaussian bandit, which returns a float."""

    def agent_init(self, info):
        self.rng, self.fault = np.random.default_rng(info["seed"]), info["fault"]
        self.mean, self.alpha = info["spec"].action_high[0] / 2, info.get("alpha", 0.05)

    def agent_start(self, observation):
        self.noise = self.rng.normal()
        return [self.mean] * 2 if self.fault == "illegal-action" else self.mean + self.noise

    def agent_step(self, reward, observation):
        self.agent_end(reward)
        return self.agent_start(observation)

    def agent_end(self, reward):
        self.mean += (-1 if self.fault == "wrong-sign" else 1) * self.alpha * reward * self.noise

    def greedy_action(self, observation):
        return self.agent_start(observation) if self.fault == "greedy-action-has-effect" else self.mean


@pytest.mark.parametrize("fault", [None, "illegal-action", "wrong-sign", "greedy-action-has-effect"])
def test_an_agent_with_real_actions_is_given_them(fault):
    report = check(Aiming, {"fault": fault})
    assert list(report.diagnoses) == ([fault] if fault else [])
    assert fault or "credit" in report.probes("passed")
