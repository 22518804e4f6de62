import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from course import FiveSteps, Logger

from agents import RandomAgent, Sarsa
from environments import MountainCar
from rlglue import BaseAgent, BaseEnvironment, ContractError, RLGlue, SettingsError, Spec


def started(environment=FiveSteps, agent=Logger, **options):
    glue = RLGlue(environment, agent, **options)
    glue.rl_init({}, {})
    return glue


@pytest.mark.parametrize(
    ("cumulative", "cap", "calls"),
    [
        (False, 0, [(True, 5, 5, -5, 1), (True, 5, 5, -5, 2), (True, 5, 5, -5, 3)]),
        (False, 6, [(True, 5, 5, -5, 1), (True, 5, 5, -5, 2), (True, 5, 5, -5, 3)]),
        (False, 5, [(False, 4, 5, -4, 0)] * 3),
        (False, 1, [(False, 0, 1, 0, 0)] * 3),
        (False, -3, [(False, 0, 1, 0, 0)] * 3),
        (True, 0, [(True, 5, 4, -5, 1), (True, 5, 8, -10, 2), (True, 5, 12, -15, 3)]),
        (True, 5, [(True, 5, 4, -5, 1), (False, 1, 5, -6, 1), (False, 0, 5, -6, 1)]),
        (True, 12, [(True, 5, 4, -5, 1), (True, 5, 8, -10, 2), (False, 4, 12, -14, 2)]),
    ],
)
def test_counters_are_the_courses(cumulative, cap, calls):
    glue = started(cumulative=cumulative)
    for expected in calls:
        ended = glue.rl_episode(cap)
        assert (ended, glue.environment.time, glue.rl_num_steps(), glue.rl_return(), glue.rl_num_episodes()) == expected


def test_stepping_by_hand():
    glue = started()
    assert glue.rl_start() == (0, 1)
    glue.last_action = 7
    steps = [glue.rl_step() for _ in range(5)]
    assert (steps[0], steps[-1]) == ((-1.0, 1, 0, False), (-1.0, 5, None, True))
    assert glue.environment.actions == [7, 0, 0, 0, 0]
    assert (glue.num_steps, glue.total_reward, glue.num_episodes, glue.last_action) == (5, -5, 1, 0)
    assert (glue.rl_agent_message("a"), glue.rl_env_message("a"), glue.rl_cleanup()) == ("aa", None, None)
    with pytest.raises(ContractError, match="rl_start"):
        glue.rl_step()


def test_each_side_alone():
    glue = started()
    assert glue.rl_env_start() == 0
    assert [glue.rl_env_step(0)[2] for _ in range(5)] == [False] * 4 + [True]
    assert (glue.num_steps, glue.num_episodes) == (5, 1)
    assert (glue.rl_agent_start(0), glue.rl_agent_step(0, 0), glue.rl_agent_end(0)) == (1, 0, None)


class TimesOut(FiveSteps):
    def env_step(self, action):
        self.truncated = self.time == 1
        return super().env_step(action)


def test_a_cut_off_is_not_a_termination():
    capped, timed_out, by_hand = started(), started(TimesOut), started(TimesOut)
    assert not capped.rl_episode(3) and not timed_out.rl_episode(0)
    by_hand.rl_start()
    assert not by_hand.rl_step()[3] and not by_hand.rl_step()[3]
    for glue in (capped, timed_out, by_hand):
        assert glue.agent.calls == ["start", "step", "step", "truncate"]
        assert glue.truncated and glue.num_episodes == 0


def test_classes_need_no_base():
    class Bare:
        def agent_start(self, observation):
            return 0

        def agent_step(self, reward, observation):
            return 0

    assert started(agent=Bare).rl_episode(0)


def test_the_agent_is_told_the_spec_and_the_callers_dict_is_left_alone():
    info = {"alpha": 1}
    glue = RLGlue(MountainCar, Logger, compiled=False)
    glue.rl_init(info)
    assert glue.agent.config == {"alpha": 1, "num_actions": 3, "spec": glue.environment.spec}
    assert info == {"alpha": 1}
    with pytest.raises(SettingsError, match="num_actions=4, but MountainCar has 3"):
        glue.rl_init({"num_actions": 4})


def test_a_course_environment_is_described_by_the_agents_settings():
    glue = RLGlue(FiveSteps, Sarsa, compiled=False)
    with pytest.raises(SettingsError, match=r"sets no `self\.spec`"):
        glue.rl_init()
    glue.rl_init({"num_actions": 2, "num_states": 6})
    assert glue.rl_episode(0)


class GymLike(FiveSteps):
    def env_step(self, action):
        return 0, -1.0, False, False, {}


class GymReset(FiveSteps):
    def env_start(self):
        return 0, {}


class Forgetful(Logger):
    def agent_step(self, reward, state):
        pass


class Reverses(BaseAgent):
    def agent_start(self, state):
        return -1


class Swapped(FiveSteps):
    def env_step(self, action):
        return np.zeros(2), -1.0, False


class Learner(Logger):
    def agent_step(self, reward, state):
        return int(float(reward) < 0)


class Speaks(BaseAgent):
    def agent_start(self, state):
        return "left"


class NoReward(Logger):
    def agent_step(self, state):
        return 0


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize(
    ("environment", "agent", "message"),
    [
        (GymLike, Logger, "Gymnasium's five values"),
        (GymReset, Logger, "Gymnasium's reset"),
        (Swapped, Learner, "in that order"),
        (MountainCar, Speaks, "action 'left'"),
        (FiveSteps, NoReward, r"must take \(self, reward, observation\)"),
        (FiveSteps, Forgetful, "returned None"),
        (MountainCar, Reverses, "action -1, but the actions are 0 to 2"),
    ],
)
def test_contract_breaches_are_named(environment, agent, message, by_hand):
    glue = started(environment, agent, compiled=False)
    with pytest.raises(ContractError, match=message):
        [glue.rl_start(), glue.rl_step(), glue.rl_step()] if by_hand else glue.rl_episode(0)


def test_none_will_do_where_the_action_is_ignored():
    class Chain(BaseEnvironment):
        def env_step(self, action):
            return 1.0, 0, True

    assert started(Chain, BaseAgent).rl_episode(0)


def test_a_misspelt_method_and_a_demanding_constructor_are_refused():
    class Misspelt(BaseAgent):
        def agent_ends(self, reward):
            pass

    class Demanding(BaseAgent):
        def __init__(self, alpha):
            pass

    with pytest.raises(ContractError, match="Did you mean agent_end"):
        RLGlue(FiveSteps, Misspelt)
    with pytest.raises(ContractError, match="no arguments"):
        RLGlue(FiveSteps, Demanding)


def test_swapped_classes_and_instances_are_refused():
    with pytest.raises(ContractError, match="swapped"):
        RLGlue(RandomAgent, MountainCar)
    with pytest.raises(ContractError, match="class itself"):
        RLGlue(MountainCar(), RandomAgent)


@pytest.mark.parametrize(
    "fields", [{"num_actions": 0}, {"num_actions": 2.5}, {"num_actions": 2, "low": (1,), "high": (0,)}]
)
def test_a_bad_spec_is_refused(fields):
    with pytest.raises(SettingsError):
        Spec(**fields)


def test_a_spec_takes_arrays():
    assert Spec(num_actions=np.int64(2), low=np.zeros(2), high=[1, 2]).high == (1.0, 2.0)


def test_plain_classes_never_import_llvm():
    script = (
        "import sys, course, rlglue, experiments;"
        "experiments.Experiment(course.FiveSteps, course.Logger, runs=1, episodes=2).run();"
        "glue = rlglue.RLGlue(course.FiveSteps, course.Logger); glue.rl_init(); glue.rl_episode(0);"
        "assert 'llvmlite' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1], check=True)
