"""Control with tiles3: Sarsa on the mountain car, and an average-reward actor-critic on the pendulum."""

import numpy as np

from agents import tiles3 as tc
from rlglue import BaseAgent, BaseEnvironment
from styles.helpers import argmax


class Car(BaseEnvironment):
    def __init__(self):
        self.current_state = None
        self.count = 0
        self.reward_obs_term = (None, None, None)

    def env_init(self, env_info={}):
        self.reward_obs_term = (0.0, 0, False)

    def env_start(self):
        position = np.random.uniform(-0.6, -0.4)
        velocity = 0.0
        self.current_state = np.array([position, velocity])
        return self.current_state

    def env_step(self, action):
        position, velocity = self.current_state
        terminal = False
        reward = -1.0
        velocity = self.bound(velocity + 0.001 * (action - 1) - 0.0025 * np.cos(3 * position), -0.07, 0.07)
        position = self.bound(position + velocity, -1.2, 0.5)
        if position == -1.2:
            velocity = 0
        elif position == 0.5:
            self.current_state = None
            terminal = True
            reward = 0.0
        self.current_state = np.array([position, velocity])
        self.reward_obs_term = (reward, self.current_state, terminal)
        return self.reward_obs_term

    def bound(self, value, low, high):
        if value > high:
            return high
        if value < low:
            return low
        return value


class CarTileCoder:
    def __init__(self, iht_size=4096, num_tilings=8, num_tiles=8):
        self.iht = tc.IHT(iht_size)
        self.num_tilings = num_tilings
        self.num_tiles = num_tiles

    def get_tiles(self, position, velocity):
        POSITION_MIN, POSITION_MAX = -1.2, 0.5
        VELOCITY_MIN, VELOCITY_MAX = -0.07, 0.07
        position_scaled = (position - POSITION_MIN) / (POSITION_MAX - POSITION_MIN) * self.num_tiles
        velocity_scaled = (velocity - VELOCITY_MIN) / (VELOCITY_MAX - VELOCITY_MIN) * self.num_tiles
        tiles = tc.tiles(self.iht, self.num_tilings, [position_scaled, velocity_scaled])
        return np.array(tiles)


class TileSarsa(BaseAgent):
    def __init__(self):
        self.last_action = None
        self.last_state = None
        self.epsilon = None
        self.gamma = None
        self.w = None
        self.alpha = None
        self.tc = None
        self.previous_tiles = None

    def agent_init(self, agent_info={}):
        self.num_tilings = agent_info.get("num_tilings", 8)
        self.num_tiles = agent_info.get("num_tiles", 8)
        self.iht_size = agent_info.get("iht_size", 4096)
        self.epsilon = agent_info.get("epsilon", 0.0)
        self.gamma = agent_info.get("gamma", 1.0)
        self.alpha = agent_info.get("alpha", 0.5) / self.num_tilings
        self.num_actions = agent_info.get("num_actions", 3)
        self.w = np.ones((self.num_actions, self.iht_size)) * agent_info.get("initial_weights", 0.0)
        self.tc = CarTileCoder(iht_size=self.iht_size, num_tilings=self.num_tilings, num_tiles=self.num_tiles)

    def select_action(self, tiles):
        action_values = []
        chosen_action = None
        for action in range(self.num_actions):
            action_values.append(np.sum(self.w[action][tiles]))
        if np.random.random() < self.epsilon:
            chosen_action = np.random.choice(self.num_actions)
        else:
            chosen_action = argmax(action_values)
        return chosen_action, action_values[chosen_action]

    def agent_start(self, state):
        position, velocity = state
        active_tiles = self.tc.get_tiles(position=position, velocity=velocity)
        current_action, _ = self.select_action(active_tiles)
        self.last_action = current_action
        self.previous_tiles = np.copy(active_tiles)
        return self.last_action

    def agent_step(self, reward, state):
        position, velocity = state
        active_tiles = self.tc.get_tiles(position, velocity)
        current_action, action_value = self.select_action(active_tiles)
        delta = reward + self.gamma * action_value - self.w[self.last_action][self.previous_tiles].sum()
        self.w[self.last_action][self.previous_tiles] += self.alpha * delta
        self.last_action = current_action
        self.previous_tiles = np.copy(active_tiles)
        return self.last_action

    def agent_end(self, reward):
        last_value = sum(self.w[self.last_action, self.previous_tiles])
        self.w[self.last_action, self.previous_tiles] += self.alpha * (reward - last_value)


class Pendulum(BaseEnvironment):
    def __init__(self):
        self.rand_generator = None
        self.ang_velocity_range = None
        self.dt = None
        self.last_state = None

    def env_init(self, env_info={}):
        self.rand_generator = np.random.RandomState(env_info.get("seed"))
        self.ang_velocity_range = [-2 * np.pi, 2 * np.pi]
        self.dt = 0.05
        self.gravity = 9.8
        self.mass = float(1.0 / 3.0)
        self.length = float(3.0 / 2.0)
        self.valid_actions = (0, 1, 2)
        self.actions = [-1, 0, 1]

    def env_start(self):
        self.last_state = np.array([-np.pi, 0.0])
        self.reward_obs_term = (0.0, self.last_state, False)
        return self.reward_obs_term[1]

    def env_step(self, action):
        assert action in self.valid_actions
        last_beta, last_betadot = self.last_state
        torque = self.actions[action] + self.mass * self.length * self.gravity * np.sin(last_beta)
        betadot = last_betadot + 0.75 * torque / (self.mass * self.length**2) * self.dt
        beta = last_beta + betadot * self.dt
        beta = ((beta + np.pi) % (2 * np.pi)) - np.pi
        if betadot < self.ang_velocity_range[0] or betadot > self.ang_velocity_range[1]:
            beta = -np.pi
            betadot = 0
        observation = np.array([beta, betadot])
        self.last_state = observation
        self.reward_obs_term = (-np.abs(beta), observation, False)
        return self.reward_obs_term


class PendulumTileCoder:
    def __init__(self, iht_size=4096, num_tilings=32, num_tiles=8):
        self.num_tilings = num_tilings
        self.num_tiles = num_tiles
        self.iht = tc.IHT(iht_size)

    def get_tiles(self, angle, ang_vel):
        scaled = [(angle + np.pi) * self.num_tiles / (2 * np.pi), (ang_vel + 2 * np.pi) * self.num_tiles / (4 * np.pi)]
        return np.array(tc.tileswrap(self.iht, self.num_tilings, scaled, wrapwidths=[self.num_tiles, False]))


def compute_softmax_prob(actor_w, tiles):
    preferences = []
    for a in range(actor_w.shape[0]):
        preferences.append(actor_w[a][tiles].sum())
    numerator = np.exp(preferences - np.max(preferences))
    return numerator / np.sum(numerator)


class ActorCriticAgent(BaseAgent):
    def __init__(self):
        self.rand_generator = None
        self.avg_reward = None
        self.softmax_prob = None
        self.prev_tiles = None
        self.last_action = None

    def agent_init(self, agent_info={}):
        self.rand_generator = np.random.RandomState(agent_info.get("seed"))
        iht_size = agent_info.get("iht_size")
        num_tilings = agent_info.get("num_tilings")
        self.tc = PendulumTileCoder(iht_size, num_tilings, agent_info.get("num_tiles"))
        self.actor_step_size = agent_info.get("actor_step_size") / num_tilings
        self.critic_step_size = agent_info.get("critic_step_size") / num_tilings
        self.avg_reward_step_size = agent_info.get("avg_reward_step_size")
        self.actions = list(range(agent_info.get("num_actions")))
        self.avg_reward = 0.0
        self.actor_w = np.zeros((len(self.actions), iht_size))
        self.critic_w = np.zeros(iht_size)

    def agent_policy(self, active_tiles):
        self.softmax_prob = compute_softmax_prob(self.actor_w, active_tiles)
        return self.rand_generator.choice(self.actions, p=self.softmax_prob)

    def agent_start(self, state):
        active_tiles = self.tc.get_tiles(*state)
        self.last_action = self.agent_policy(active_tiles)
        self.prev_tiles = np.copy(active_tiles)
        return self.last_action

    def agent_step(self, reward, state):
        angle, ang_vel = state
        active_tiles = self.tc.get_tiles(angle, ang_vel)
        delta = reward - self.avg_reward + self.critic_w[active_tiles].sum() - self.critic_w[self.prev_tiles].sum()
        self.avg_reward += self.avg_reward_step_size * delta
        self.critic_w[self.prev_tiles] += self.critic_step_size * delta
        for a in self.actions:
            if a == self.last_action:
                self.actor_w[a][self.prev_tiles] += self.actor_step_size * delta * (1 - self.softmax_prob[a])
            else:
                self.actor_w[a][self.prev_tiles] += self.actor_step_size * delta * (0 - self.softmax_prob[a])
        self.last_action = self.agent_policy(active_tiles)
        self.prev_tiles = active_tiles
        return self.last_action

    def agent_message(self, message):
        if message == "get avg reward":
            return self.avg_reward
