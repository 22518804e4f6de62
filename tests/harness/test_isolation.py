"""Runs are independent of one another and of the number of workers, wherever a class keeps its state."""

import itertools
import random
from dataclasses import dataclass, replace

import numpy as np
import pytest
from course import NoisyBandit

from agents import Sarsa
from environments import Maze, MountainCar
from experiments import Experiment, Measure, expected_return
from rlglue import BaseAgent, BaseEnvironment, ContractError, compiled
from rlglue.state import Snapshot

pytestmark = pytest.mark.filterwarnings("ignore:.*identical")


class Echo(BaseEnvironment):
    def env_start(self):
        return 0

    def env_step(self, action):
        return action, 0, True


@dataclass(slots=True)
class Tally:
    count: int = 0


COUNT, TABLE, TALLY, LOG = 0, np.zeros(3), Tally(), []


def counter():
    count = 0

    def advance():
        nonlocal count
        count += 1
        return count

    return advance


def remember(seen=[]):
    seen.append(0)
    return len(seen)


def count_on_itself():
    count_on_itself.calls = getattr(count_on_itself, "calls", 0) + 1
    return count_on_itself.calls


def count_globally():
    global COUNT
    COUNT += 1
    return COUNT


ADVANCE = counter()


class Counts(BaseAgent):
    """Each way to count gives 1, 2, 3 in a run that starts afresh."""

    q = {}
    calls = 0

    def agent_init(self, info):
        self.way, self.given = info["way"], info.get("given")

    def agent_start(self, observation):
        self.q["a"] = self.q.get("a", 0) + 1
        Counts.calls += 1
        Counts.later = getattr(Counts, "later", 0) + 1
        TABLE[1] += 1
        TALLY.count += 1
        ways = {"class dict": self.q["a"], "class number": self.calls, "new attribute": self.later, "array": TABLE[1]}
        ways |= {"object": TALLY.count, "closure": ADVANCE(), "default": remember(), "global": count_globally()}
        ways |= {"function attribute": count_on_itself(), "setting": self.given()}
        return 1 if len(set(ways.values())) > 1 else ways[self.way]


@pytest.mark.parametrize("workers", [1, 2])
def test_no_kind_of_shared_state_reaches_the_next_run_or_job(workers):
    experiment = Experiment(Echo, Counts, agent_info={"way": "class dict", "given": counter()}, runs=4, episodes=3)
    for _ in range(2):
        assert experiment.run(workers=workers).returns.tolist() == [[1, 2, 3]] * 4
    assert (Counts.q, COUNT, hasattr(Counts, "later")) == ({}, 0, False)


def test_a_trained_agent_keeps_its_class_table_and_later_runs_do_not_see_it():
    class Table(BaseAgent):
        q = {}

        def agent_start(self, observation):
            self.q[0] = self.q.get(0, 0) + 1
            return self.q[0]

    experiment = Experiment(Echo, Table, runs=2, episodes=3)
    for _ in range(2):
        agent, _ = experiment.train()
        assert experiment.run(workers=1).returns.tolist() == [[1, 2, 3]] * 2 and agent.q == {0: 3}


def test_a_list_that_is_only_added_to_is_a_log_and_is_kept():
    class Logs(BaseAgent):
        def agent_start(self, observation):
            LOG.append(observation)
            return 0

    Experiment(Echo, Logs, runs=2, episodes=3).run(workers=1)
    assert len(LOG) == 6


RNG, STATE, PYTHONS = np.random.default_rng(), np.random.RandomState(0), random.Random(0)


@pytest.mark.parametrize("draw", [lambda: RNG.random(), STATE.rand, PYTHONS.random])
def test_a_generator_of_a_module_follows_each_runs_seed(draw):
    class Draws(BaseAgent):
        def agent_start(self, observation):
            return draw()

    one, two = (Experiment(Echo, Draws, runs=4, episodes=2).run(workers=workers).returns for workers in (1, 2))
    assert (one == two).all() and len(np.unique(one)) == 8


@pytest.mark.parametrize("ticket", [itertools.count(), iter(range(9)), (number for number in range(9))])
def test_state_that_cannot_be_put_back_is_refused_by_name(ticket):
    class Queues(BaseAgent):
        def agent_start(self, observation):
            return next(ticket)

    with pytest.raises(ContractError, match=f"would share ticket, a {type(ticket).__name__}"):
        Experiment(Echo, Queues, runs=2, episodes=2).run(workers=1)


def test_a_measure_with_state_or_random_draws_is_each_runs_own():
    advance = counter()
    measures = {"count": lambda agent, environment: advance(), "draw": lambda agent, environment: np.random.rand()}
    experiment = Experiment(MountainCar, Sarsa, runs=4, episodes=2, measures=measures)
    one, two = (experiment.run(workers=workers).measures for workers in (1, 2))
    assert one["count"].tolist() == two["count"].tolist() == [[1, 2]] * 4 and (one["draw"] == two["draw"]).all()


def test_large_products_do_not_depend_on_the_number_of_workers():
    class Dense(BaseAgent):
        def agent_start(self, observation):
            return np.random.randn(50_000) @ np.random.randn(50_000)

    experiment = Experiment(NoisyBandit, Dense, runs=4, episodes=1)
    assert experiment.run(workers=1).returns.tolist() == experiment.run(workers=2).returns.tolist()


def test_a_worker_takes_only_its_share_of_the_cores():
    def cores(agent, environment):
        import loky

        return loky.cpu_count()

    class Idle(BaseAgent):
        def agent_start(self, observation):
            return 0

    count = cores(None, None)
    result = Experiment(Echo, Idle, runs=2, episodes=1, measures={"cores": cores}).run(workers=2)
    assert (result.measures["cores"] == max(1, count // 2)).all()


def test_evaluation_during_a_run_changes_nothing_in_it():
    def judge(agent, environment):
        return expected_return(MountainCar, agent, gamma=1, episodes=2, horizon=300).values.mean()

    plain = Experiment(
        MountainCar, Sarsa, agent_info={"alpha": 0.5, "epsilon": 0.1, "num_tiles": 22}, runs=2, total_steps=6000
    )
    judged = replace(plain, measures={"return": Measure(judge, 2000)})
    assert Snapshot(plain.train()[0]).difference(Snapshot(judged.train()[0])) is None


def test_an_agent_with_action_values_is_judged_by_its_greedy_policy():
    agent, _ = Experiment(
        Maze, Sarsa, agent_info={"alpha": 0.5, "epsilon": 0.5, "gamma": 0.9, "initial_weights": 0}, episodes=300
    ).train()
    found, greedy = (
        expected_return(Maze, policy, gamma=0.9, episodes=3).values
        for policy in (agent, lambda s: agent.action_values(s).argmax())
    )
    assert found.tolist() == greedy.tolist() and found[0] > 0


@pytest.mark.parametrize("mark", [compiled, lambda cls: cls])
def test_any_other_agent_starts_each_judged_episode_as_it_stands(mark):
    @mark
    class Learns(BaseAgent):
        def __init__(self):
            self.rng, self.seen = np.random.default_rng(0), [0]

        def agent_start(self, observation):
            self.seen.append(0)
            return len(self.seen) + self.rng.random()

    agent = Learns()
    values = expected_return(Echo, agent, gamma=0.5, episodes=4).values
    assert values.tolist() == (2 + np.random.default_rng(0).random(4)).tolist()
    assert Snapshot(agent).difference(Snapshot(Learns())) is None


def test_a_plain_class_that_was_added_to_our_packages_is_kept_apart_too():
    class Added(BaseAgent):
        __module__, q = "agents.added", {}

        def agent_start(self, observation):
            self.q[0] = self.q.get(0, 0) + 1
            return self.q[0]

    assert Experiment(Echo, Added, runs=2, episodes=2).run(workers=1).returns.tolist() == [[1, 2]] * 2
