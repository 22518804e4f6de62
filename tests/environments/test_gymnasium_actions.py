"""Box actions and action masks, in both directions."""

import numpy as np
import pytest

from agents import FixedPolicy, QLearning, RandomAgent
from environments import GymnasiumEnvironment, to_gymnasium
from rlglue import BaseEnvironment, ContractError, RLGlue, SettingsError, Spec

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces


def started(agent, agent_info, **env_info):
    glue = RLGlue(GymnasiumEnvironment, agent, compiled=False)
    glue.rl_init(agent_info, {"seed": 3, **env_info})
    glue.rl_start()
    return glue


@pytest.mark.parametrize("torque", [0.5, [0.5], -9.0])
def test_the_pendulum_moves_as_in_gymnasium(torque):
    glue = started(FixedPolicy, {"rule": lambda observation: torque}, id="Pendulum-v1")
    assert (glue.environment.spec.action_low, glue.environment.spec.action_high) == ((-2,), (2,))
    theirs = gymnasium.make("Pendulum-v1")
    theirs.reset(seed=3)
    for _ in range(20):
        observation, reward, *_ = theirs.step(np.array(torque, np.float32, ndmin=1))
        ours = glue.rl_step()
        assert (ours[0], *ours[1]) == (reward, *observation)


class Strict(gymnasium.Env):
    observation_space = spaces.Discrete(1)

    def __init__(self, actions):
        self.action_space = actions

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, float(self.action_space.contains(action)), False, False, {}


def on_strict(actions):
    registration = gymnasium.envs.registration.EnvSpec("Strict-v0", Strict)
    return started(RandomAgent, {}, id="Strict-v0", registration=registration, options={"actions": actions})


@pytest.mark.filterwarnings("ignore:.*Box action space")
@pytest.mark.parametrize(
    "box",
    [spaces.Box(-1, 1, (2, 3)), spaces.Box(0, 1, ()), spaces.Box(np.float32([0, 1]), np.float32([2, 1]))],
    ids=str,
)
def test_an_action_arrives_as_a_member_of_the_box(box):
    assert on_strict(box).rl_step()[0] == 1


@pytest.mark.parametrize("actions", [spaces.MultiDiscrete([2, 2]), spaces.Box(0, 5, (1,), int)], ids=str)
def test_other_actions_are_refused(actions):
    with pytest.raises(SettingsError, match="TransformAction"):
        on_strict(actions)


@pytest.mark.parametrize("is_masked", [False, True])
def test_taxis_mask_is_obeyed_on_request(is_masked):
    glue, allowed = started(QLearning, {"seed": 0, "epsilon": 0.5}, id="Taxi-v4", action_mask=is_masked), []
    for _ in range(100):
        allowed.append(glue.environment.info["action_mask"][glue.last_action])
        if glue.rl_step()[3]:
            glue.rl_start()
    assert all(allowed) == is_masked


class Dial(BaseEnvironment):
    def env_init(self, env_info):
        self.spec = env_info["spec"]

    def env_start(self):
        return 0

    def env_step(self, action):
        return action, 1, False


@pytest.mark.filterwarnings("ignore:.*(Box action space|alternative render)")
def test_our_real_actions_are_a_box():
    from gymnasium.utils.env_checker import check_env

    env = to_gymnasium(Dial, {"spec": Spec(action_low=-1, action_high=2, num_states=2)})
    check_env(env, skip_render_check=True)
    assert env.action_space == spaces.Box(-1, 2, (1,), np.float64)
    assert [env.step(action)[1] for action in (np.float32([0.5]), 5.0)] == [0.5, 2]
    with pytest.raises(ContractError, match="a real number"):
        env.step([1, 2])


def test_our_legal_actions_are_an_action_mask():
    env = to_gymnasium(Dial, {"spec": Spec(num_actions=2, num_states=2, legal_actions=[[0, 1], [1, 0]])})
    _, info = env.reset(seed=0)
    *_, info = env.step(env.action_space.sample(info["action_mask"]))
    assert info["action_mask"].tolist() == env.action_masks().tolist() == [1, 0]
    with pytest.raises(ContractError, match="illegal in state 1"):
        env.step(1)
