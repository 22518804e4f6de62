"""The ten-armed testbed and its agents, all drawing from the global np.random."""

import numpy as np

from rlglue import BaseAgent, BaseEnvironment
from styles import helpers
from styles.helpers import argmax


class TenArms(BaseEnvironment):
    actions = [0]

    def __init__(self):
        reward = None
        observation = None
        termination = None
        self.reward_obs_term = (reward, observation, termination)
        self.count = 0
        self.arms = []

    def env_init(self, env_info={}):
        self.arms = np.random.randn(10)
        self.reward_obs_term = (0.0, 0, False)

    def env_start(self):
        return self.reward_obs_term[1]

    def env_step(self, action):
        reward = self.arms[action] + np.random.randn()
        obs = self.reward_obs_term[1]
        self.reward_obs_term = (reward, obs, False)
        return self.reward_obs_term

    def env_cleanup(self):
        pass

    def env_message(self, message):
        if message == "best arm":
            return np.argmax(self.arms)
        return "unknown message"


class BanditAgent(BaseAgent):
    """The given base class. The exercises fill in agent_step."""

    def __init__(self):
        self.last_action = None
        self.num_actions = None
        self.q_values = None
        self.step_size = None
        self.epsilon = None
        self.initial_value = 0.0
        self.arm_count = [0.0 for _ in range(10)]

    def agent_init(self, agent_info={}):
        self.num_actions = agent_info.get("num_actions", 2)
        self.initial_value = agent_info.get("initial_value", 0.0)
        self.q_values = np.ones(self.num_actions) * self.initial_value
        self.step_size = agent_info.get("step_size", 0.1)
        self.epsilon = agent_info.get("epsilon", 0.0)
        self.last_action = 0

    def agent_start(self, observation):
        self.last_action = np.random.choice(self.num_actions)
        return self.last_action

    def agent_step(self, reward, observation):
        raise NotImplementedError

    def agent_end(self, reward):
        pass


class GreedyAgent(BanditAgent):
    def agent_init(self, agent_info={}):
        super().agent_init(agent_info)
        self.q_values = [0 for _ in range(self.num_actions)]
        self.arm_count = [0] * self.num_actions

    def agent_step(self, reward, observation=None):
        self.arm_count[self.last_action] += 1
        step_size = 1 / self.arm_count[self.last_action]
        self.q_values[self.last_action] += step_size * (reward - self.q_values[self.last_action])
        current_action = argmax(self.q_values)
        self.last_action = current_action
        return current_action


class EpsilonGreedyAgent(BanditAgent):
    def agent_init(self, agent_info={}):
        BanditAgent.agent_init(self, agent_info)
        self.q_values = [0.0] * self.num_actions

    def agent_step(self, reward, observation):
        a = self.last_action
        self.arm_count[a] = self.arm_count[a] + 1
        self.q_values[a] = self.q_values[a] + (1.0 / self.arm_count[a]) * (reward - self.q_values[a])
        if np.random.random() < self.epsilon:
            current_action = np.random.randint(0, len(self.q_values))
        else:
            current_action = argmax(self.q_values)
        self.last_action = current_action
        return current_action


class ConstantStepAgent(BanditAgent):
    def agent_step(self, reward, observation):
        self.q_values[self.last_action] += self.step_size * (reward - self.q_values[self.last_action])
        explore = np.random.uniform(0, 1) < self.epsilon
        self.last_action = np.random.choice(range(self.num_actions)) if explore else helpers.argmax(self.q_values)
        return self.last_action


class UCBAgent(BanditAgent):
    def agent_init(self, agent_info={}):
        super().agent_init(agent_info)
        self.c = agent_info.get("c", 2)
        self.arm_count = np.zeros(self.num_actions)
        self.t = 0

    def agent_step(self, reward, observation):
        self.t += 1
        self.arm_count[self.last_action] += 1
        self.q_values[self.last_action] += (reward - self.q_values[self.last_action]) / self.arm_count[self.last_action]
        bounds = []
        for a in range(self.num_actions):
            if self.arm_count[a] == 0:
                bounds.append(float("inf"))  # untried arms go first
            else:
                bounds.append(self.q_values[a] + self.c * np.sqrt(np.log(self.t) / self.arm_count[a]))
        self.last_action = argmax(bounds)
        return self.last_action


class VectorUCBAgent(UCBAgent):
    """Divides by the counts while they are still zero, and lets NumPy make the bonus infinite."""

    def agent_step(self, reward, observation):
        self.t += 1
        self.arm_count[self.last_action] += 1
        self.q_values[self.last_action] += (reward - self.q_values[self.last_action]) / self.arm_count[self.last_action]
        with np.errstate(divide="ignore"):
            bonus = self.c * np.sqrt(np.log(self.t + 1) / self.arm_count)
        self.last_action = int(np.argmax(self.q_values + bonus))
        return self.last_action


class GradientAgent(BaseAgent):
    def agent_init(self, agent_info={}):
        self.k = agent_info["num_actions"]
        self.alpha = agent_info.get("step_size", 0.1)
        self.use_baseline = agent_info.get("baseline", True)
        self.H = np.zeros(self.k)
        self.average_reward = 0
        self.n = 0

    def pick(self):
        e = np.exp(self.H - np.max(self.H))
        self.pi = e / np.sum(e)
        return np.random.choice(list(range(self.k)), p=self.pi)

    def agent_start(self, observation):
        self.last_action = self.pick()
        return self.last_action

    def agent_step(self, reward, observation):
        self.n += 1
        self.average_reward += (reward - self.average_reward) / self.n
        baseline = self.average_reward if self.use_baseline else 0
        one_hot = np.zeros(self.k)
        one_hot[self.last_action] = 1
        self.H = self.H + self.alpha * (reward - baseline) * (one_hot - self.pi)
        self.last_action = self.pick()
        return self.last_action
