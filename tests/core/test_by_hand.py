"""Between calls of `rl_step` the objects are watched, not loaded again. Whatever Python does to them must count."""

import copy
import gc
import sys
import weakref

import numpy as np
import pytest

from rlglue import BaseAgent, BaseEnvironment, RLGlue, compiled
from rlglue.compiler import by_hand

BONUS = 0.0


def squashed(number):
    return number / 2


class Dial:
    __slots__ = ("gain",)


@compiled
class Echo(BaseEnvironment):
    def env_start(self):
        self.time = 0
        return 0.0

    def env_step(self, action):
        self.time += 1
        self.truncated = self.time == 70
        return 1 / (self.time - 1000), action / 100, self.time == 500


@compiled
class Sums(BaseAgent):
    offset = 0.0

    def agent_init(self, info):
        self.total, self.weights, self.extras, self.prices = 0.0, np.ones(4), [1.0, 2.0], {"a": 1.0}
        self.dial, self.pending = Dial(), []
        self.dial.gain = 1.0

    def agent_start(self, observation):
        return 0.0

    def agent_step(self, reward, observation):
        self.total += squashed(observation) + self.weights[-1] + sum(self.extras) + self.prices["a"]
        self.weights[0] += 1
        if self.prices["a"] < 0:
            self.pending.append(reward)
        return self.total * self.dial.gain + BONUS + self.offset + len(self.pending) + len(self.weights)


def set_total_twice(glue, patch):
    for total in (3.0, 4.0):  # the second may get the address of the one before
        glue.agent.total = total * glue.agent.total


def set_total_in_a_hot_loop(glue, patch):
    def assign(agent):
        agent.total = 5.0

    other = Sums()
    for _ in range(5000):  # Python then specialises the assignment
        assign(other)
    assign(glue.agent)


def clear_what_the_step_added(glue, patch):
    glue.agent.prices["a"] = -1.0
    for _ in range(30):
        glue.rl_step()
        glue.agent.pending.clear()


CHANGES = [
    set_total_twice,
    set_total_in_a_hot_loop,
    clear_what_the_step_added,
    lambda glue, patch: setattr(glue.agent, "weights", np.zeros(6)),
    lambda glue, patch: setattr(glue.agent, "__dict__", vars(glue.agent) | {"total": 9.0}),
    lambda glue, patch: glue.agent.weights.fill(3),
    lambda glue, patch: glue.agent.weights.resize(9000, refcheck=False),
    lambda glue, patch: glue.agent.extras.append(5.0),
    lambda glue, patch: glue.agent.extras.__setitem__(0, 7.0),
    lambda glue, patch: glue.agent.prices.update(a=4.0),
    lambda glue, patch: setattr(glue.agent.dial, "gain", 2.0),
    lambda glue, patch: setattr(glue.environment, "time", 495),
    lambda glue, patch: setattr(glue, "last_action", 8.0),
    lambda glue, patch: patch.setattr(Sums, "offset", 3.0),
    lambda glue, patch: patch.setattr(sys.modules[__name__], "BONUS", 3.0),
]


def stepped(glue, count):
    seen = []
    for _ in range(count):
        seen.append((glue.rl_step(), glue.agent.total, glue.num_steps, glue.total_reward, glue.truncated))
        if seen[-1][0][3] or glue.truncated:
            glue.rl_start()
    return seen


def watched(is_compiled=True):
    glue = RLGlue(Echo, Sums, compiled=is_compiled)
    glue.rl_init()
    glue.rl_start()
    stepped(glue, 30)
    return glue


@pytest.fixture(autouse=True)
def past_the_comparison():
    glue = watched()
    while glue._by_hand.version.comparison:
        glue.agent.prices["a"] *= -1
        glue.agent.pending.clear()
        stepped(glue, 1)


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_between_calls_counts(change):
    def play(is_compiled):
        glue = watched(is_compiled)
        assert not is_compiled or glue._by_hand._watch_kept
        with pytest.MonkeyPatch.context() as patch:
            change(glue, patch)
            return stepped(glue, 90)

    assert play(True) == play(False)


def test_an_edit_to_a_function_is_noticed(monkeypatch):
    glue = watched()
    glue.rl_step()
    monkeypatch.setattr(sys.modules[__name__], "squashed", abs)
    monkeypatch.setattr(by_hand.WatchingMirror, "call_once", lambda *arguments, explain: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        glue.rl_step()


def test_undisturbed_objects_are_loaded_once():
    glue = watched()
    watch = glue._by_hand._watch_kept
    stepped(glue, 200)
    assert glue._by_hand._watch_kept is watch is not None


def test_an_error_leaves_the_objects_up_to_date():
    glue = watched()
    glue.environment.time = 990
    with pytest.raises(ZeroDivisionError) as caught:
        stepped(glue, 20)
    assert glue.environment.time == 1000 and caught.traceback[-1].name == "env_step"


def test_a_dropped_glue_lets_go_of_the_objects():
    agent = weakref.ref(watched().agent)
    gc.collect()
    gc.collect()
    assert agent() is None


def test_the_caches_that_python_adds_to_a_class_outdate_no_program():
    version = watched()._by_hand.version
    assert Sums.__annotations__ == {} and copy.copy(Sums())
    assert version.program.is_current()
