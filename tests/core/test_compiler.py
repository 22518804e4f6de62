"""Ordinary code gives Python's answer when compiled; what cannot gets a short error with the user's line."""

import _thread
import gc
import math
import os
import queue
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import numpy as np
import pytest
from course import FiveSteps

from agents import Sarsa
from environments import MountainCar
from rlglue import BaseAgent, BaseEnvironment, CompileError, ContractError, RLGlue, Spec, compiled
from rlglue.compiler import comparison
from rlglue.marks import each

GAIN = 2.0


def doubled(value, by=1):
    return GAIN * value * by


def factorial(n):
    if n < 2:
        return 1
    return n * factorial(n - 1)


def started(agent, environment=FiveSteps, **options):
    glue = RLGlue(environment, agent, **options)
    glue.rl_init({}, {})
    return glue


class Counter:
    def __init__(self):
        self.count = 0

    def bump(self):
        self.count += 1


class Parent(BaseAgent):
    SCALE = 3

    def agent_init(self, info):
        self.total = 0  # an int that later holds a float
        self.pair = (0, 0)
        self.flag = False
        self.first = self.alias = Counter()
        self.others = (Counter(), Counter())
        self.name, self.shape = "fast", doubled
        self.table = np.arange(6.0).reshape(3, 2)
        self.row = np.zeros(2)
        self.__hidden = 5
        self.unused = {"a dict": None}

    def agent_start(self, observation):
        self.total += 0.5 + self.__hidden
        return 0

    @property
    def twice(self):
        return 2 * self.total

    @staticmethod
    def clipped(value):
        return min(value, 100.0)


@compiled
class Ordinary(Parent):
    SCALE = 4

    def agent_start(self, observation):
        super().agent_start(observation)
        return Parent.agent_start(self, observation)

    def agent_step(self, reward, observation):
        step: float = doubled(reward, by=self.SCALE) + self.shape(1.0) + Parent.SCALE + factorial(observation)
        self.total += self.clipped(self.twice) + step + (self.name == "fast") + math.sqrt(observation)
        self.pair = (observation, self.total)
        self.flag += 2
        self.first.bump()
        self.alias.bump()
        self.others[observation % 2].bump()
        self.row = self.table[observation % 3]
        self.row[0] += 1
        return 1


def state_of(agent):
    counts = [counter.count for counter in (agent.first, *agent.others)]
    return agent.total, agent.pair, agent.flag, counts, agent.table.tolist(), agent.row.tolist()


def test_ordinary_code_gives_pythons_answer_and_python_is_the_truth_between_calls():
    states = []
    for mode in (False, True):
        glue = started(Ordinary, compiled=mode)
        glue.rl_episode(0)
        glue.agent.total, glue.agent.table = 1.25, glue.agent.table * 2
        glue.rl_episode(0)
        assert type(glue.agent) is Ordinary and np.shares_memory(glue.agent.row, glue.agent.table)
        states.append(state_of(glue.agent))
        row = glue.agent.row
        del glue
        gc.collect()
        np.full((50, 6), -1.0)
        assert row.tolist() == states[-1][-1]  # a lent view keeps its array alive
    assert states[0] == states[1]


@compiled
class Scaled(BaseAgent):
    def agent_start(self, observation):
        return doubled(3.0)


def test_a_changed_constant_takes_effect(monkeypatch):
    assert started(Scaled).rl_agent_start(0) == 6
    monkeypatch.setattr(sys.modules[__name__], "GAIN", 5.0)
    assert started(Scaled).rl_agent_start(0) == 15


def test_an_unmarked_subclass_runs_as_python():
    class Logging(Scaled):
        def agent_start(self, observation):
            return {"result": super().agent_start(observation)}

    assert started(Logging).rl_agent_start(0) == {"result": 6}


class Limited(BaseAgent):
    def agent_init(self, info):
        self.limit, self.q, self.bounds = info.get("limit"), np.arange(3.0), None

    def agent_start(self, observation):
        if self.limit is not None and observation > self.limit:
            return self.limit
        return observation - self.limit if self.limit else observation


@compiled
class Idioms(Limited):
    def agent_start(self, observation):
        if self.bounds is not None:
            observation = self.bounds[0]
        bonus = 0.5 if self.limit is None else 2 * self.limit
        bonus += sum(self.q[a] for a in range(3) if a != 1) + max(a * observation for a in self.q)
        return super().agent_start(observation) + bonus + np.clip(observation / 2, 1, 2) + np.clip(self.q, 0, 1).sum()


@pytest.mark.parametrize("limit", [None, 3])
def test_unset_settings_generators_and_clipped_numbers(limit):
    fast, plain = RLGlue(FiveSteps, Idioms), RLGlue(FiveSteps, Idioms, compiled=False)
    for glue in (fast, plain):
        glue.rl_init({"limit": limit})
    assert list(map(fast.rl_agent_start, range(6))) == list(map(plain.rl_agent_start, range(6)))
    fast.agent.limit = plain.agent.limit = 2 if limit is None else None
    assert fast.rl_agent_start(5) == plain.rl_agent_start(5)


@compiled
class InPlace(BaseAgent):
    def agent_init(self, info):
        self.w, self.m = np.arange(1.0, 5), np.arange(1.0, 17).reshape(4, 4)

    def agent_start(self, length):
        self.w[1:] += self.w[:-1]
        self.w *= self.w[::-1]
        self.m /= self.m[:, :1]
        self.m -= self.m.T
        self.m[:, 0] += self.m[:, 1]
        self.m[0] += self.w[:length]
        self.m[1] = 2 * self.w + self.cleared()

    def cleared(self):
        self.w[0] = 0
        return 1.0


def test_updates_in_place_see_overlaps_and_shapes_as_numpy_does():
    fast, plain = started(InPlace), started(InPlace, compiled=False)
    for glue in (fast, plain):
        glue.rl_agent_start(4)
    assert fast.agent.w.tolist() == plain.agent.w.tolist() and fast.agent.m.tolist() == plain.agent.m.tolist()
    with pytest.raises(ValueError, match="could not broadcast"):
        fast.rl_agent_start(3)


@compiled
class Faulty(BaseAgent):
    def agent_init(self, info):
        self.q = np.zeros(3)

    def agent_start(self, observation):
        if observation < 0:
            raise ValueError(f"{observation / 4:.2f} is {{negative}}")
        return self.q[observation] + 7 // observation


def test_run_time_errors_are_pythons_and_point_at_the_line():
    glue = started(Faulty)
    for observation, error in ((3, IndexError), (0, ZeroDivisionError)):
        with pytest.raises(error) as caught:
            glue.rl_agent_start(observation)
        assert "self.q[observation]" in str(caught.traceback[-1])
    with pytest.raises(ValueError, match=r"^-0\.25 is \{negative\}$"):
        glue.rl_agent_start(-1)


@compiled
class Arithmetic(BaseAgent):
    def agent_init(self, info):
        self.rng = np.random.default_rng(0)

    def agent_start(self, k):
        for last in range(k):  # noqa: B007
            if k > 1:
                bonus = 0.5
        spare = bonus if k > 1 else 0.0
        return 2**-k + pow(3, 3 - k) + 0.5**k + self.rng.integers(1000) + spare + last


@compiled
class Grows(BaseAgent):
    def agent_start(self, k):
        return 3**k


def test_powers_draws_and_unassigned_locals():
    fast, plain = started(Arithmetic), started(Arithmetic, compiled=False)
    assert [fast.rl_agent_start(k) for k in (1, 2, 3, 4)] == [plain.rl_agent_start(k) for k in (1, 2, 3, 4)]
    with pytest.raises(UnboundLocalError, match="'last'"):
        fast.rl_agent_start(0)
    with pytest.raises(OverflowError, match="64 bits"):
        started(Grows).rl_agent_start(40)


@compiled
class Shrunk(Sarsa):
    def agent_init(self, info):
        super().agent_init(info)
        self.weights = self.weights[:5].copy()


def test_inherited_and_nested_code_of_a_users_class_is_checked(monkeypatch):
    monkeypatch.delenv("RLGLUE_CHECKED")
    with pytest.raises(IndexError):
        started(Shrunk, MountainCar).rl_agent_start(np.zeros(2))
    glue = started(Sarsa, MountainCar)
    glue.agent.weights = np.zeros((5, 3))
    with pytest.raises(IndexError):
        glue.rl_agent_start(np.zeros(2))


def numbers():
    yield 1


@compiled
class Refused(BaseAgent):
    def agent_init(self, info):
        self.queue = queue.PriorityQueue()

    def agent_start(self, observation):
        process = os.getpid()
        return process + self.helper()

    def helper(self):
        self.queue.put(1)
        return sum(numbers())

    def agent_end(self, reward):
        with Path("log.txt").open("w") as file:
            file.write("end")


@compiled
class AlsoRefused(BaseEnvironment):
    def env_start(self):
        return 0

    def env_step(self, action):
        return getattr(self, f"reward_{action}"), 0, action > 0


def test_every_refusal_comes_at_once_with_its_own_line_and_a_fix():
    with pytest.raises(CompileError) as caught:
        started(Refused, AlsoRefused).rl_episode(0)
    *lines, last = str(caught.value).splitlines()
    told = {code.strip(): (place, reason) for place, code, reason in zip(*[iter(lines)] * 3, strict=True)}
    expected = {
        "yield 1": ("numbers", "Append its values to a list"),
        "process = os.getpid()": ("Refused.agent_start", "Call it at initialisation"),
        "self.queue.put(1)": ("Refused.helper", "heapq"),
        'with Path("log.txt").open("w") as file:': ("Refused.agent_end", "agent_cleanup"),
        'return getattr(self, f"reward_{action}"), 0, action > 0': ("AlsoRefused.env_step", "in a dict"),
    }
    assert told.keys() == expected.keys() and "compiled=False" in last
    source = [line.strip() for line in Path(__file__).read_text().splitlines()]
    for code, (function, advice) in expected.items():
        assert told[code][0] == f"Cannot compile {function} ({__file__}, line {source.index(code) + 1}):"
        assert advice in told[code][1]


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


@compiled
class Recursive(BaseAgent):
    def agent_start(self, n):
        return is_even(n)


def test_recursion_works_and_ends_as_in_python():
    glue = started(Recursive)
    assert [glue.rl_agent_start(n) for n in (6, 7)] == [True, False]
    with pytest.raises(RecursionError):
        glue.rl_agent_start(-1)


@compiled
class Keeps(BaseAgent):
    def agent_init(self, info):
        self.view = None
        self.history, self.model = [], {}
        self.alias = self.history

    def agent_start(self, observation):
        self.view = [observation]
        self.model.setdefault(observation, self.view)
        self.history.append(0.5)
        self.late = (0.0, None)
        return 0

    def agent_step(self, reward, observation):
        self.view.append(len(self.alias))
        return 0


def test_python_gets_back_its_own_lists_and_dicts():
    glue = started(Keeps)
    history, model = glue.agent.history, glue.agent.model
    glue.rl_start()
    history.append("from Python")
    glue.rl_step()
    assert glue.agent.history is history is glue.agent.alias and history == [0.5, "from Python"]
    assert glue.agent.model is model and model == {0: [0, 2]} and model[0] is glue.agent.view
    assert glue.agent.late == (0.0, None)


@compiled
class Draws(BaseAgent):
    def agent_init(self, info):
        self.rng, self.noise, self.sum = np.random.default_rng(0), np.zeros(3), np.zeros(3)

    def agent_start(self, observation):
        for i in each(3):
            self.noise[i] = self.rng.random()
        for i in each(3):
            self.sum[i] += abs(self.noise[i])
        return 0


def test_each_keeps_pythons_meaning_around_a_draw():
    fast, plain = started(Draws), started(Draws, compiled=False)
    for glue in (fast, plain):
        glue.rl_start()
    assert fast.agent.sum.tolist() == plain.agent.sum.tolist() == [plain.agent.noise[0]] * 3


@compiled
class Unusual(BaseAgent):
    def agent_start(self, observation):
        return np.linalg.eigvals(np.array([[0.0, 1.0], [observation, 0.0]]))[0]


def test_a_result_that_no_example_showed_is_learned():
    assert started(Unusual).rl_agent_start(-4) == started(Unusual, compiled=False).rl_agent_start(-4)


@compiled
class Slope(BaseEnvironment):
    def env_init(self, info):
        self.spec = Spec(num_actions=2, low=(0, 0), high=(9, 9))
        self.time = 0.0

    def env_start(self):
        self.time = 0.0
        return np.zeros(2)

    def env_step(self, action):
        self.time += 1
        self.truncated = self.time == 4
        return 1.0, np.array([self.time, -self.time]), False


@compiled
class Remembers(BaseAgent):
    def agent_init(self, info):
        self.last, self.moved, self.cut_offs = np.zeros(2), 0.0, 0

    def agent_start(self, observation):
        self.last = observation
        return 0

    def agent_step(self, reward, observation):
        self.moved += observation[0] - self.last[0]
        self.last = observation
        return 0

    def agent_truncate(self):
        self.cut_offs += 1


def test_a_kept_observation_is_left_alone_and_a_compiled_environment_cuts_off():
    glue = started(Remembers, Slope)
    assert [glue.rl_episode(0), glue.rl_episode(0)] == [False, False]
    assert (glue.agent.moved, glue.agent.cut_offs, glue.num_steps) == (8, 2, 5)


@compiled
class GymLike(Slope):
    def env_step(self, action):
        return np.zeros(2), 1.0, False, False, {}


@compiled
class Silent(BaseAgent):
    def agent_start(self, observation):
        return 0

    def agent_step(self, reward, observation):
        pass


@compiled
class SometimesSilent(Silent):
    def agent_step(self, reward, observation):
        if observation[0] < 2:
            return 1


@pytest.mark.parametrize(
    ("agent", "environment", "message"),
    [(Remembers, GymLike, "five values"), (Silent, Slope, "returned None"), (SometimesSilent, Slope, "returned None")],
)
def test_contract_breaches_are_named_when_compiled_too(agent, environment, message):
    with pytest.raises(ContractError, match=message):
        started(agent, environment).rl_episode(0)


def test_a_plain_environments_wrong_order_is_not_blamed_on_the_compiled_agent():
    class Swapped(MountainCar):
        def env_step(self, action):
            reward, observation, terminal = super().env_step(action)
            return observation, reward, terminal

    with pytest.raises(ContractError, match="in that order"):
        started(Sarsa, Swapped).rl_episode(5)


def test_cached_code_prints_and_raises_arrays(tmp_path):
    (tmp_path / "main.py").write_text(
        textwrap.dedent("""
            import gc, numpy as np
            from rlglue import *
            @compiled
            class Agent(BaseAgent):
                def agent_init(self, info):
                    self.q = np.ones(2)
                def agent_start(self, observation):
                    print(self.q)
                    raise ValueError(f"{self.q[1:]}")
            glue = RLGlue(BaseEnvironment, Agent)
            glue.rl_init()
            for _ in range(2):
                try:
                    glue.rl_agent_start(0)
                except ValueError as error:
                    print(error)
                gc.collect()
        """)
    )
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for _ in range(2):
        assert (
            subprocess.check_output([sys.executable, "main.py"], cwd=tmp_path, env=variables) == b"[1. 1.]\n[1.]\n" * 2
        )


def test_a_class_that_a_user_adds_to_our_package_is_checked(monkeypatch):
    monkeypatch.delenv("RLGLUE_CHECKED")
    added = compiled(type("Added", (BaseAgent,), {"__module__": "agents.added", **methods_of(Faulty)}))
    with pytest.raises(IndexError):
        started(added).rl_agent_start(3)


def methods_of(cls):
    return {name: member for name, member in vars(cls).items() if name.startswith("agent_")}


def test_a_loop_that_never_ends_hears_ctrl_c():
    @compiled
    class Stuck(BaseAgent):
        def agent_start(self, observation):
            while observation >= 0:
                observation = 1 - observation
            return 0

    glue = started(Stuck)
    for _ in range(comparison.MAX_CALLS):  # until Python no longer runs beside it
        glue.rl_agent_start(-1)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        glue.rl_agent_start(0)
