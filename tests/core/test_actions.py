"""Real-valued actions and legal actions on their way through the glue."""

from dataclasses import replace

import numpy as np
import pytest
from effort import EVERYTHING

from agents import FittedQIteration, FixedPolicy, RandomAgent, Sarsa
from experiments import Experiment
from rlglue import BaseAgent, BaseEnvironment, ContractError, Diverged, RLGlue, SettingsError, Spec, compiled

NUMBER = Spec(action_low=-1, action_high=2, num_states=1)
ONE = Spec(action_low=[-1], action_high=[2], num_states=1)
TWO = Spec(action_low=(-1, 0), action_high=(2, 5), num_states=1)
TURNS = Spec(num_actions=3, num_states=3, legal_actions=[[0, 1, 1], [1, 0, 0], [0, 0, 0]])


@compiled
class Recording(BaseEnvironment):
    """Pays the sum of the action's entries."""

    def env_init(self, env_info):
        self.spec, self.got = env_info["spec"], None

    def env_start(self):
        return 0

    def env_step(self, action):
        self.got = action
        return float(np.sum(action)), 0, False


@compiled
class Turns(BaseEnvironment):
    def env_init(self, env_info):
        self.spec, self.period = TURNS, env_info.get("period", 2)

    def env_start(self):
        self.state = 0
        return 0

    def env_step(self, action):
        self.state = (self.state + 1) % self.period
        return float(action), self.state, False


@compiled
class Stubborn(BaseAgent):
    def agent_init(self, agent_info):
        self.action = agent_info["action"]

    def agent_start(self, observation):
        return self.action

    def agent_step(self, reward, observation):
        return self.action


def by_episode(glue):
    glue.rl_episode(4)


def by_step(glue):
    glue.rl_start()
    for _ in range(3):
        glue.rl_step()


def by_hand(glue):
    action = glue.rl_agent_start(glue.rl_env_start())
    for _ in range(3):
        action = glue.rl_agent_step(*glue.rl_env_step(action)[:2])


WAYS = pytest.mark.parametrize("play", [by_episode, by_step, by_hand])


def started(environment, agent, agent_info, env_info=None, compiled=False):
    glue = RLGlue(environment, agent, compiled=compiled)
    glue.rl_init(agent_info, env_info)
    return glue


@WAYS
@pytest.mark.parametrize("action", [7, 7.0, np.float32(7), np.array(7.0), np.array([7.0]), [7], (7.0,)], ids=repr)
def test_one_real_number_arrives_clipped_in_the_form_of_the_bounds(play, action):
    for spec, kind in ((NUMBER, float), (replace(NUMBER, discount=1), float), (ONE, np.ndarray)):
        glue = started(Recording, Stubborn, {"action": action}, {"spec": spec})
        play(glue)
        assert (type(glue.environment.got), glue.total_reward) == (kind, 6)
    assert np.sum(action) == 7  # the agent learns from what it chose


@pytest.mark.parametrize(("spec", "action", "got"), [(ONE, -3.0, [-1]), (TWO, np.array([0.5, 9], "f"), [0.5, 5])])
def test_real_actions_compile(spec, action, got):
    glue = started(Recording, Stubborn, {"action": action}, {"spec": spec}, compiled=True)
    glue.rl_episode(300)
    assert (glue.environment.got.tolist(), glue.total_reward) == (got, 299 * sum(got))


@WAYS
@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (1.0, ContractError, "has 1 entries, but must have 2"),
        (None, ContractError, "returned None"),
        ("left", ContractError, "an array of 2 real numbers"),
        ([1, [2, 3]], ContractError, "an array of 2 real numbers"),
        ([0, np.nan], Diverged, "not finite"),
    ],
)
def test_a_malformed_real_action_is_named(play, action, error, words):
    with pytest.raises(error, match=words):
        play(started(Recording, Stubborn, {"action": action}, {"spec": TWO}))


def test_an_environment_that_mistakes_the_form_is_told():
    class Indexing(Recording):
        def env_step(self, action):
            return action[0], 0, False

    with pytest.raises(TypeError, match="Here it is a float"):
        by_episode(started(Indexing, RandomAgent, {}, {"spec": NUMBER}))


@WAYS
def test_an_illegal_action_is_refused_in_the_state_where_it_is_illegal(play):
    with pytest.raises(ContractError, match="action 2, which is illegal in state 1"):
        play(started(Turns, Stubborn, {"action": 2}))
    with pytest.raises(ContractError, match="No action is legal in state 2"):
        play(started(Turns, RandomAgent, {}, {"period": 3}))
    glue = started(Turns, FixedPolicy, {})
    play(glue)
    assert glue.total_reward == 2


def test_machine_code_refuses_an_illegal_action():
    glue = started(Turns, Stubborn, {"action": 2}, {"period": 1}, compiled=True)
    glue.rl_episode(300)
    glue.environment.period = 2
    with pytest.raises(ContractError, match="illegal in state 1"):
        glue.rl_episode(300)


@pytest.mark.parametrize(("environment", "info", "mean"), [(Turns, {}, 0.75), (Recording, {"spec": TWO}, 3)])
def test_the_random_agent_is_uniform_over_what_is_allowed(environment, info, mean):
    job = Experiment(environment, RandomAgent, env_info=info, runs=2, total_steps=2000)
    plain, fast = (job.run(workers=1, compiled=mode).cumulative_reward[:, -1] for mode in (False, EVERYTHING))
    assert plain == pytest.approx(fast)
    assert plain / 2000 == pytest.approx(mean, rel=0.04)


def test_a_pair_that_does_not_fit_is_refused():
    class Tabular(BaseAgent):
        def agent_init(self, agent_info):
            self.q = np.zeros(agent_info.get("num_actions", 2))

    for agent, words in ((Sarsa, "needs discrete actions"), (Tabular, "reads num_actions")):
        with pytest.raises(SettingsError, match=words):
            Experiment(Recording, agent, env_info={"spec": ONE}, total_steps=5).run(workers=1)
    with pytest.raises(SettingsError, match="every action to be legal"):
        started(Turns, FittedQIteration, {})
    with pytest.raises(SettingsError, match="finite"):
        started(Recording, RandomAgent, {}, {"spec": Spec(action_low=0, action_high=np.inf)})
