"""The capstone: Expected Sarsa with an action-value network and replay, on a toy lander."""

# ruff: noqa: B905, C408

from copy import deepcopy

import numpy as np

from rlglue import BaseAgent, BaseEnvironment
from styles.walk import Adam


class Hover(BaseEnvironment):
    """Land gently near x = 0. The actions are nothing, left, up and right."""

    def env_init(self, env_info={}):
        self.rand_generator = np.random.RandomState(env_info.get("seed"))

    def env_start(self):
        observation = (self.rand_generator.uniform(-0.5, 0.5), 1, 0, 0)
        self.reward_obs_term = (0.0, observation, False)
        return self.reward_obs_term[1]

    def env_step(self, action):
        x, y, vel_x, vel_y = self.reward_obs_term[1]
        vel_x += [0, -0.05, 0, 0.05][action] + self.rand_generator.normal(0, 0.01)
        vel_y += 0.05 if action == 2 else -0.05
        x, y = x + 0.1 * vel_x, y + 0.1 * vel_y
        reward = -0.03 if action else 0
        is_terminal = y <= 0 or y > 2 or abs(x) > 1
        if is_terminal:
            reward = 10 - 10 * abs(x) if y <= 0 and vel_y > -0.7 else -10
        self.reward_obs_term = (reward, (x, y, vel_x, vel_y), is_terminal)
        return self.reward_obs_term


class ActionValueNetwork:
    def __init__(self, network_config):
        self.state_dim = network_config.get("state_dim")
        self.num_hidden_units = network_config.get("num_hidden_units")
        self.num_actions = network_config.get("num_actions")
        self.rand_generator = np.random.RandomState(network_config.get("seed"))
        self.layer_sizes = [self.state_dim, self.num_hidden_units, self.num_actions]
        self.weights = [dict() for i in range(0, len(self.layer_sizes) - 1)]
        for i in range(0, len(self.layer_sizes) - 1):
            self.weights[i]["W"] = self.orthogonal(self.layer_sizes[i], self.layer_sizes[i + 1])
            self.weights[i]["b"] = np.zeros((1, self.layer_sizes[i + 1]))

    def orthogonal(self, rows, cols):
        q, _ = np.linalg.qr(self.rand_generator.normal(0, 1, (max(rows, cols), min(rows, cols))))
        return q.T if rows < cols else q

    def get_action_values(self, s):
        W0, b0 = self.weights[0]["W"], self.weights[0]["b"]
        x = np.maximum(np.dot(s, W0) + b0, 0)
        W1, b1 = self.weights[1]["W"], self.weights[1]["b"]
        return np.dot(x, W1) + b1

    def get_TD_update(self, s, delta_mat):
        psi = np.dot(s, self.weights[0]["W"]) + self.weights[0]["b"]
        x = np.maximum(psi, 0)
        td_update = [dict() for i in range(len(self.weights))]
        v = delta_mat
        td_update[1]["W"] = np.dot(x.T, v) * 1.0 / s.shape[0]
        td_update[1]["b"] = np.sum(v, axis=0, keepdims=True) * 1.0 / s.shape[0]
        v = np.dot(v, self.weights[1]["W"].T) * (psi > 0).astype(float)
        td_update[0]["W"] = np.dot(s.T, v) / s.shape[0]
        td_update[0]["b"] = np.mean(v, axis=0, keepdims=True)
        return td_update

    def get_weights(self):
        return deepcopy(self.weights)

    def set_weights(self, weights):
        self.weights = deepcopy(weights)


class ReplayBuffer:
    def __init__(self, size, minibatch_size, seed):
        self.buffer = []
        self.minibatch_size = minibatch_size
        self.rand_generator = np.random.RandomState(seed)
        self.max_size = size

    def append(self, state, action, reward, terminal, next_state):
        if len(self.buffer) == self.max_size:
            del self.buffer[0]
        self.buffer.append([state, action, reward, terminal, next_state])

    def sample(self):
        idxs = self.rand_generator.choice(np.arange(len(self.buffer)), size=self.minibatch_size)
        return [self.buffer[idx] for idx in idxs]

    def size(self):
        return len(self.buffer)


def softmax(action_values, tau=1.0):
    preferences = action_values / tau
    max_preference = np.max(preferences, axis=1)
    exp_preferences = np.exp(preferences - max_preference.reshape((-1, 1)))
    action_probs = exp_preferences / np.sum(exp_preferences, axis=1, keepdims=True)
    return action_probs.squeeze()


def optimize_network(experiences, discount, optimizer, network, current_q, tau):
    states, actions, rewards, terminals, next_states = map(list, zip(*experiences))
    states = np.concatenate(states)
    next_states = np.concatenate(next_states)
    rewards = np.array(rewards)
    terminals = np.array(terminals)
    batch_indices = np.arange(states.shape[0])

    q_next_mat = current_q.get_action_values(next_states)
    v_next_vec = np.sum(q_next_mat * softmax(q_next_mat, tau), axis=1) * (1 - terminals)
    delta_vec = rewards + discount * v_next_vec - network.get_action_values(states)[batch_indices, actions]

    delta_mat = np.zeros((states.shape[0], network.num_actions))
    delta_mat[batch_indices, actions] = delta_vec
    network.set_weights(optimizer.update_weights(network.get_weights(), network.get_TD_update(states, delta_mat)))


class CapstoneAgent(BaseAgent):
    def __init__(self):
        self.name = "expected_sarsa_agent"

    def agent_init(self, agent_config):
        self.replay_buffer = ReplayBuffer(
            agent_config["replay_buffer_size"], agent_config["minibatch_sz"], agent_config.get("random_seed")
        )
        self.network = ActionValueNetwork(agent_config["network_config"])
        self.optimizer = Adam()
        self.optimizer.optimizer_init({"layer_size": self.network.layer_sizes, **agent_config["optimizer_config"]})
        self.num_actions = agent_config["network_config"]["num_actions"]
        self.num_replay = agent_config["num_replay_updates_per_step"]
        self.discount = agent_config["gamma"]
        self.tau = agent_config["tau"]
        self.rand_generator = np.random.RandomState(agent_config.get("seed"))
        self.last_state = None
        self.last_action = None
        self.sum_rewards = 0
        self.episode_steps = 0

    def policy(self, state):
        probs_batch = softmax(self.network.get_action_values(state), self.tau)
        return self.rand_generator.choice(self.num_actions, p=probs_batch.squeeze())

    def replay(self):
        if self.replay_buffer.size() > self.replay_buffer.minibatch_size:
            current_q = deepcopy(self.network)
            for _ in range(self.num_replay):
                experiences = self.replay_buffer.sample()
                optimize_network(experiences, self.discount, self.optimizer, self.network, current_q, self.tau)

    def agent_start(self, state):
        self.sum_rewards = 0
        self.episode_steps = 0
        self.last_state = np.array([state])
        self.last_action = self.policy(self.last_state)
        return self.last_action

    def agent_step(self, reward, state):
        self.sum_rewards += reward
        self.episode_steps += 1
        state = np.array([state])
        action = self.policy(state)
        self.replay_buffer.append(self.last_state, self.last_action, reward, 0, state)
        self.replay()
        self.last_state = state
        self.last_action = action
        return action

    def agent_end(self, reward):
        self.sum_rewards += reward
        self.episode_steps += 1
        state = np.zeros_like(self.last_state)
        self.replay_buffer.append(self.last_state, self.last_action, reward, 1, state)
        self.replay()
