"""Ordinary code gives Python's answer when compiled; what cannot gets a short error with the user's line."""

import enum
import gc
import math
import os
import random
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from course import FiveSteps

from agents import Sarsa, tiles3
from environments import MountainCar
from rlglue import BaseAgent, BaseEnvironment, CompileError, ContractError, RLGlue, Spec, compiled

GAIN = 2.0


class Mode(enum.StrEnum):
    FAST = "fast"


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
        length **= 4 - length

    def cleared(self):
        self.w[0] = 0
        return 1.0


def test_updates_in_place_see_overlaps_and_shapes_as_numpy_does():
    fast, plain = started(InPlace), started(InPlace, compiled=False)
    for glue in (fast, plain):
        glue.rl_agent_start(4)
    assert fast.agent.w.tolist() == plain.agent.w.tolist() and fast.agent.m.tolist() == plain.agent.m.tolist()
    with pytest.raises(ValueError, match="another shape"):
        fast.rl_agent_start(3)
    with pytest.raises(CompileError, match="negative power"):
        fast.rl_agent_start(5)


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


def test_powers_draws_and_unassigned_locals():
    fast, plain = started(Arithmetic), started(Arithmetic, compiled=False)
    assert [fast.rl_agent_start(k) for k in (1, 2, 3)] == [plain.rl_agent_start(k) for k in (1, 2, 3)]
    with pytest.raises(UnboundLocalError, match="'last'"):
        fast.rl_agent_start(0)
    with pytest.raises(CompileError, match="negative power"):
        fast.rl_agent_start(4)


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


class Holder(BaseAgent):
    def agent_init(self, info):
        self.history, self.table, self.last, self.mode = [], {}, None, Mode.FAST
        self.legacy, self.rng = np.random.RandomState(0), np.random.default_rng(0)
        self.counts = np.zeros(2, int)


def appends(self, observation):
    self.history.append(observation)


def looks_up(self, observation):
    return self.table[observation]


def fills_placeholder(self, observation):
    self.last = observation


def sets_late(self, observation):
    self.late = observation


def compares_enum(self, observation):
    return self.mode == "fast"


def compares_global_enum(self, observation):
    return Mode.FAST == "fast"


def draws_legacy(self, observation):
    return self.legacy.randint(2)


def draws_choice(self, observation):
    return self.rng.choice(2)


def draws_numpy(self, observation):
    return np.random.randint(2)


def draws_python(self, observation):
    return random.random()


def prints_float(self, observation):
    print(f"{observation / 2}")


def changes_dtype(self, observation):
    self.counts = self.counts / 2


def adds_floats_to_integers(self, observation):
    self.counts += 0.5


def puts_a_float_in_a_list_of_integers(self, observation):
    ([0] * 3)[observation] = observation / 2


def extends_a_list_of_integers(self, observation):
    values = [0]; values += [observation / 2]  # fmt: skip  # noqa: E702


def forgets_an_argument(self, observation):
    return doubled()


def calls_tiles3(self, observation):
    return tiles3.tiles(64, 4, [0.5])[0]


def is_even(n):
    if n == 0:
        return True
    return is_odd(n - 1)


def is_odd(n):
    return n > 0 and is_even(n - 1)


def calls_in_a_circle(self, observation):
    return is_even(observation)


def calls_itself(self, observation):
    return self.agent_start(observation - 1) if observation else 0


@pytest.mark.parametrize("method", [calls_in_a_circle, calls_itself])
def test_recursion_that_the_cache_could_not_keep_is_refused(method):
    with pytest.raises(CompileError, match="Use a loop"):
        started(compiled(type("Holder", (Holder,), {"agent_start": method}))).rl_agent_start(1)


def calls_library(self, observation):
    return os.getpid()


@pytest.mark.parametrize(
    ("method", "advice"),
    [
        (appends, "`history` of Holder is a list"),
        (looks_up, "`table` of Holder is a dict"),
        (fills_placeholder, "`last` of Holder is None after initialisation"),
        (sets_late, "such as self.late = 0"),
        (compares_enum, "enum of strings"),
        (compares_global_enum, "enum of strings"),
        (draws_legacy, "default_rng"),
        (draws_choice, "Generator.choice does not compile"),
        (draws_numpy, "draw from self.rng"),
        (draws_python, "draw from self.rng"),
        (prints_float, "only integers into text"),
        (changes_dtype, "starting value of that kind"),
        (adds_floats_to_integers, "create it with floats"),
        (forgets_an_argument, "missing a required argument: 'value'"),
        (puts_a_float_in_a_list_of_integers, "Write 0.0"),
        (extends_a_list_of_integers, "Write 0.0"),
        (calls_tiles3, "TileCoder"),
        (calls_library, "getpid"),
    ],
)
def test_what_cannot_compile_is_explained(method, advice):
    agent = compiled(type("Holder", (Holder,), {"agent_start": method}))
    with pytest.raises(CompileError) as caught:
        started(agent).rl_agent_start(1)
    message = str(caught.value)
    assert advice in message and f"line {method.__code__.co_firstlineno + 1})" in message
    assert len(message.splitlines()) <= 5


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


def test_the_disk_cache_hits_and_never_serves_old_code(tmp_path):
    (tmp_path / "main.py").write_text(
        textwrap.dedent("""
            import sys, numba.core.event, helper
            from rlglue import *
            def ones(n):
                if n < 1:
                    return 0
                return 1 + ones(n - 0.5 - 0.5)  # so it calls itself with another type
            @compiled
            class Agent(BaseAgent):
                def agent_init(self, info):
                    self.total = 0
                def agent_start(self, observation):
                    self.total += helper.bonus() * ones(1)
                    return self.total
            glue = RLGlue(BaseEnvironment, Agent)
            glue.rl_init()
            if sys.argv[1:]:
                open("main.py", "a").write("\\n")
                open("helper.py", "w").write("def bonus():\\n    return 99.5\\n")
            with numba.core.event.install_recorder("numba:compile") as compiles:
                print(glue.rl_agent_start(0), bool(compiles.buffer))
        """)
    )

    def run(bonus, *flags):
        (tmp_path / "helper.py").write_text(f"def bonus():\n    return {bonus}\n")
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "main.py", *flags]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        return done.stdout.strip() or done.stderr

    assert [run(0.5), run(0.5), run(1.5)] == ["0.5 True", "0.5 False", "1.5 True"]
    assert "edited after it was imported" in run(2.5, "edit")
