"""The comparison of modes, state that runs could share, and the checks that built-in classes go without."""

import logging
import random

import numpy as np
import pytest
from effort import size

from agents import FixedPolicy
from experiments import Experiment, Measure, sweep
from experiments.harness.classes import built_ins
from experiments.harness.execution.experiment_runner import ExperimentRunner
from rlglue import BaseAgent, BaseEnvironment, CompileError, RLGlue, Spec, compiled
from rlglue.compiler import comparison, mirror
from rlglue.compiler.library import heap, numbers
from rlglue.compiler.registry import NATIVES, Native
from rlglue.state import Snapshot

MEANS = np.zeros(2)
CHANCE = 0.5
VISITS = []


@compiled
class Bandit(BaseEnvironment):
    def env_init(self, info):
        self.spec = Spec(num_actions=2, num_states=1)

    def env_start(self):
        return 0

    def env_step(self, action):
        return float(action), 0, True


@compiled
class GlobalArms(Bandit):
    def env_init(self, info):
        super().env_init(info)
        MEANS[:] = np.random.default_rng(info["seed"]).normal(size=2)

    def env_step(self, action):
        return MEANS[action], 0, True


@compiled
class GlobalSetting(BaseAgent):
    def agent_init(self, info):
        global CHANCE
        CHANCE = info.get("p", 0.5)

    def agent_start(self, observation):
        return int(np.random.rand() < CHANCE)


@compiled
class ClassTable(BaseAgent):
    q = np.zeros(2)

    def agent_init(self, info):
        self.q[:] = 0

    def agent_start(self, observation):
        self.action = int(random.random() < 1 / (1 + np.exp(self.q[0] - self.q[1])))
        return self.action

    def agent_end(self, reward):
        self.q[self.action] += 1e-3 * reward


@pytest.mark.parametrize(("environment", "agent"), [(GlobalArms, GlobalSetting), (Bandit, ClassTable)])
def test_what_initialisation_puts_in_globals_and_classes_is_each_runs_own(environment, agent):
    experiment = Experiment(environment, agent, runs=4, episodes=5000)
    plain = experiment.run(compiled=False, workers=1).returns
    for workers in (1, 2):
        np.testing.assert_array_equal(experiment.run(workers=workers).returns, plain)
    assert not ExperimentRunner(experiment, compiled=True).can_use_threads()


def test_a_global_setting_follows_a_sweep():
    experiment = Experiment(Bandit, GlobalSetting, runs=3, episodes=200)
    fast = str(sweep(experiment, {"p": [0.1, 0.9]}, workers=2))
    plain = str(sweep(experiment, {"p": [0.1, 0.9]}, compiled=False, workers=1))
    assert fast == plain and "p=0.9" in fast


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


def late_rounder():
    @compiled
    class Rounder(BaseAgent):
        def agent_init(self, info):
            self.price, self.count = 0.0, 0

        def agent_start(self, observation):
            return 0

        def agent_end(self, reward):
            self.count += 1
            if self.count == 150:
                self.price = round(self.count / 1000, 1)

    return Rounder


def round_by_scaling(value, digits):
    return numbers.rounded(value * 10.0**digits) / 10.0**digits


def test_a_class_is_refused_when_a_known_fix_is_switched_off(empty_cache, monkeypatch):
    assert Experiment(Bandit, late_rounder(), episodes=200).train()[0].price == 0.1
    monkeypatch.setitem(NATIVES, round, [Native(round_by_scaling, is_intrinsic=False, splits=True)])
    experiment = Experiment(Bandit, late_rounder(), episodes=200)
    for _ in range(2):
        with pytest.raises(CompileError, match=r"Rounder.agent_end: .* agent\.price\.\nPython gives 0.1, .* code 0.2"):
            experiment.train()


def talker():
    @compiled
    class Talker(BaseAgent):
        def agent_init(self, info):
            self.rng, self.seen = np.random.RandomState(0), {8, 0, 16}

        def agent_start(self, observation):
            VISITS.append(self.rng.randn() + np.random.randn() + random.random())
            self.seen.add(len(VISITS) * 8)
            print(VISITS[-1], list(self.seen))
            logging.warning("start")
            return 0

    return Talker


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_comparison_runs_once_and_leaves_no_trace(by_hand, empty_cache, monkeypatch, capsys, caplog):
    def play(mode):
        VISITS.clear()
        caplog.clear()
        np.random.seed(0)
        random.seed(0)
        glue = RLGlue(Bandit, talker(), compiled=mode)
        glue.rl_init()
        for _ in range(40):
            (glue.rl_start(), glue.rl_step()) if by_hand else glue.rl_episode(0)
        return capsys.readouterr(), len(caplog.records), list(VISITS), np.random.randn(), random.random()

    calls, compare = [], comparison.Comparison.compare
    monkeypatch.setattr(comparison.Comparison, "compare", lambda *given: calls.append(1) or compare(*given))
    assert play(False) == play(True) and calls
    calls.clear()
    assert play(False) == play(True) and not calls


PARTNERS = {  # any other agent plays MountainCar
    "ActorCritic": "Pendulum",
    "DQN": "CartPole",
    "DifferentialSarsa": "AccessControl",
    "DoubleQLearning": "MaximisationBias",
    "DynaQ": "Maze",
    "DynaQPlus": "Maze",
    "EmphaticTD": "ParkingWorld",
    "EpsilonGreedyBandit": "Bandit",
    "GTD2": "Gridworld",
    "GradientBandit": "PredictionTargets",
    "LSTD": "RandomWalk",
    "MonteCarloControl": "Blackjack",
    "MonteCarloPrediction": "Gambler",
    "NStepSarsa": "WindyGridworld",
    "NeuralTD": "PuddleWorld",
    "OfflineLambdaReturn": "RandomTask",
    "PPO": "TorquePendulum",
    "ParametricQLearning": "CarOnHill",
    "PrioritisedSweeping": "CarRental",
    "QLearning": "ThrustCar",
    "RandomAgent": "Acrobot",
    "Reinforce": "ShortCorridor",
    "TD": "RandomWalk",
    "TDC": "Baird",
    "TreeBackup": "CliffWalking",
    "UCB": "Bandit",
}
SETTINGS = {
    "DQN": {"warm_up": 200, "target_period": 5},
    "PPO": {"rollout_steps": 130, "epochs": 2},
    "ActorCritic": {"lambda_": 0.5, "average_reward": True},
    "ExpectedSarsa": {"features": "rbf"},
    "NeuralExpectedSarsa": {"tau": 0.001},  # under a warmer policy, rounding grows too fast for a comparison
    "Sarsa": {"lambda_": 0.9},
}
SMALL = {  # for plain Python
    "LinearDyna": {"planning_steps": 1},
    "NeuralExpectedSarsa": {
        "network_config": {"num_hidden_units": 9},
        "minibatch_sz": 2,
        "num_replay_updates_per_step": 1,
    },
    "ParametricQLearning": {"hidden_units": (9,), "batch_size": 2},
}
REGROUPED = {"LinearDyna", "NeuralExpectedSarsa", "NeuralTD", "ParametricQLearning"}  # their sums vectorise
REGROUPED |= {"DQN", "PPO"}
COMPILED = {name: cls for name, cls in built_ins("agent").items() if "__compiled_checked__" in vars(cls)}


def test_every_compiled_environment_has_a_partner_below():
    marked = {name for name, cls in built_ins("environment").items() if "__compiled_checked__" in vars(cls)}
    assert marked == {"MountainCar", *PARTNERS.values()} and FixedPolicy not in COMPILED.values()


@pytest.mark.parametrize("name", COMPILED)
def test_checked_and_unchecked_built_ins_agree(name, monkeypatch):
    """Python checks every index, so by default it stands in for the checked program, and one pair is compiled."""
    environment = built_ins("environment")[PARTNERS.get(name, "MountainCar")]
    info = SETTINGS.get(name, {}) | size(SMALL.get(name, {}), {})
    job = Experiment(environment, COMPILED[name], agent_info=info, total_steps=300)
    monkeypatch.setenv("RLGLUE_CHECKED", "1")
    checked = Snapshot(job.train(compiled=size(False, True)))
    monkeypatch.setenv("RLGLUE_CHECKED", "0")
    assert checked.difference(Snapshot(job.train()), 1e-4 if name in REGROUPED else 0) is None


LEVEL = 0


class Shifting(BaseEnvironment):
    """Plain, and tells the agent something through a global and through the list that it returns."""

    def env_init(self, info):
        global LEVEL
        self.seen, self.as_list, LEVEL = [0], info["as_list"], 0

    def env_start(self):
        return self.seen if self.as_list else np.zeros(1)

    def env_step(self, action):
        global LEVEL
        self.seen[0] += 1
        LEVEL = self.seen[0] // 100
        return float(action), self.seen if self.as_list else np.ones(1), False


@compiled
class Hoarder(BaseAgent):
    def agent_init(self, info):
        self.log = []

    def agent_start(self, observation):
        self.first = observation
        return 0

    def agent_step(self, reward, observation):
        self.log.append((reward, len(self.log)))
        return LEVEL + self.first[0]


@pytest.mark.parametrize("as_list", [False, True])
def test_a_compiled_agent_beside_a_plain_environment_sees_all_that_python_would(as_list):
    measures = {"length": Measure(lambda agent, _: len(agent.log), every=1000)}
    job = Experiment(Shifting, Hoarder, env_info={"as_list": as_list}, total_steps=3000, runs=1, measures=measures)
    assert job.train()[0].log == job.train(compiled=False)[0].log
    assert job.run().measures["length"].tolist() == [[1000, 2000, 3000]]


def test_a_method_replaced_between_episodes_takes_effect():
    @compiled
    class Patched(BaseAgent):
        def agent_start(self, observation):
            return 0

    def pull_the_other(self, observation):
        return 1

    glue = RLGlue(Bandit, Patched)
    glue.rl_init()
    glue.rl_episode(0), glue.rl_start()
    Patched.agent_start = pull_the_other
    assert (glue.rl_start()[1], glue.rl_episode(0), glue.rl_return()) == (1, True, 1)


class Node:
    def __init__(self, parent):
        self.parent, self.children = parent, []


@compiled
class Searcher(BaseAgent):
    """Throws a tree away on every step, and keeps a chain."""

    def agent_init(self, info):
        self.last = None

    def agent_start(self, observation):
        root = Node(None)
        root.children.append(Node(root))
        root.ballast = np.zeros(1000)
        self.last = Node(self.last)
        return 0


def test_cycles_are_freed_and_long_chains_come_back_whole(monkeypatch):
    monkeypatch.setattr(mirror, "ROOM_FOR_GARBAGE", 10**6)
    peaks, end = [], mirror.Mirror.end
    monkeypatch.setattr(mirror.Mirror, "end", lambda it: peaks.append(it._words[heap.ALLOCATED // 8]) or end(it))
    node, length = Experiment(Bandit, Searcher, episodes=120_000).train()[0].last, 0
    while node:
        node, length = node.parent, length + 1
    assert length == 120_000 and max(peaks) < 0.2 * 120_000 * 8000


@compiled
class Timed(Bandit):
    def env_start(self):
        self.time = 0
        return 0

    def env_step(self, action):
        self.time += 1
        self.truncated = self.time == 3
        return 1.0, 0, False


@pytest.mark.parametrize("environment", [Timed, GlobalArms, built_ins("environment")["MountainCar"]])
def test_a_compiled_environment_beside_a_plain_agent_gives_pythons_episodes(environment):
    job = Experiment(environment, FixedPolicy, total_steps=2500, max_steps=7, runs=1)
    assert Snapshot(job.train()).difference(Snapshot(job.train(compiled=False))) is None
    assert job.run().steps.tolist() == job.run(compiled=False).steps.tolist()
