"""Correct answers to the course's assignments, in the notebooks' manner and with their names."""

from copy import deepcopy

import numpy as np

from agents import tiles3 as tc
from rlglue import BaseAgent, BaseEnvironment


def argmax(q_values):
    top_value = float("-inf")
    ties = []
    for i in range(len(q_values)):
        if q_values[i] > top_value:
            top_value = q_values[i]
            ties = []
        if q_values[i] == top_value:
            ties.append(i)
    return np.random.choice(ties)


class _MainAgent(BaseAgent):
    def agent_init(self, agent_info={}):
        self.num_actions = agent_info.get("num_actions", 2)
        self.q_values = np.ones(self.num_actions) * agent_info.get("initial_value", 0.0)
        self.step_size = agent_info.get("step_size", 0.1)
        self.epsilon = agent_info.get("epsilon", 0.0)
        self.arm_count = [0.0 for _ in range(10)]

    def agent_start(self, observation):
        self.last_action = np.random.choice(self.num_actions)
        return self.last_action

    def agent_end(self, reward):
        pass


class GreedyAgent(_MainAgent):
    def agent_step(self, reward, observation=None):
        self.arm_count[self.last_action] += 1
        step_size = 1 / self.arm_count[self.last_action]
        self.q_values[self.last_action] += step_size * (reward - self.q_values[self.last_action])
        current_action = argmax(self.q_values)
        self.last_action = current_action
        return current_action


class EpsilonGreedyAgentConstantStepsize(_MainAgent):
    def agent_step(self, reward, observation):
        self.q_values[self.last_action] += self.step_size * (reward - self.q_values[self.last_action])
        if np.random.random() < self.epsilon:
            current_action = np.random.randint(0, len(self.q_values))
        else:
            current_action = argmax(self.q_values)
        self.last_action = current_action
        return current_action


class CliffWalkEnvironment(BaseEnvironment):
    def env_init(self, env_info={}):
        self.grid_h = env_info.get("grid_height", 4)
        self.grid_w = env_info.get("grid_width", 12)
        self.start_loc = (self.grid_h - 1, 0)
        self.goal_loc = (self.grid_h - 1, self.grid_w - 1)
        self.cliff = [(self.grid_h - 1, i) for i in range(1, self.grid_w - 1)]

    def state(self, loc):
        return loc[0] * self.grid_w + loc[1]

    def env_start(self):
        self.agent_loc = self.start_loc
        self.reward_state_term = (0, self.state(self.agent_loc), False)
        return self.reward_state_term[1]

    def env_step(self, action):
        x, y = self.agent_loc
        if action == 0:
            x = x - 1
        elif action == 1:
            y = y - 1
        elif action == 2:
            x = x + 1
        elif action == 3:
            y = y + 1
        else:
            raise Exception(str(action) + " is not an action")
        if 0 <= x < self.grid_h and 0 <= y < self.grid_w:
            self.agent_loc = (x, y)
        reward, terminal = -1, False
        if self.agent_loc == self.goal_loc:
            terminal = True
        elif self.agent_loc in self.cliff:
            reward = -100
            self.agent_loc = self.start_loc
        self.reward_state_term = (reward, self.state(self.agent_loc), terminal)
        return self.reward_state_term


class TDAgent(BaseAgent):
    def agent_init(self, agent_info={}):
        self.rand_generator = np.random.RandomState(agent_info.get("seed"))
        self.policy = agent_info.get("policy")
        self.discount = agent_info.get("discount")
        self.step_size = agent_info.get("step_size")
        self.values = np.zeros((self.policy.shape[0],))

    def agent_start(self, state):
        action = self.rand_generator.choice(range(self.policy.shape[1]), p=self.policy[state])
        self.last_state = state
        return action

    def agent_step(self, reward, state):
        target = reward + self.discount * self.values[state]
        self.values[self.last_state] += self.step_size * (target - self.values[self.last_state])
        action = self.rand_generator.choice(range(self.policy.shape[1]), p=self.policy[state])
        self.last_state = state
        return action

    def agent_end(self, reward):
        self.values[self.last_state] += self.step_size * (reward - self.values[self.last_state])

    def agent_message(self, message):
        if message == "get_values":
            return self.values
        raise Exception("Message not understood")


class QLearningAgent(BaseAgent):
    def agent_init(self, agent_init_info):
        self.num_actions = agent_init_info["num_actions"]
        self.num_states = agent_init_info["num_states"]
        self.epsilon = agent_init_info["epsilon"]
        self.step_size = agent_init_info["step_size"]
        self.discount = agent_init_info["discount"]
        self.rand_generator = np.random.RandomState(agent_init_info["seed"])
        self.q = np.zeros((self.num_states, self.num_actions))

    def agent_start(self, state):
        current_q = self.q[state, :]
        if self.rand_generator.rand() < self.epsilon:
            action = self.rand_generator.randint(self.num_actions)
        else:
            action = self.argmax(current_q)
        self.prev_state = state
        self.prev_action = action
        return action

    def agent_step(self, reward, state):
        current_q = self.q[state, :]
        if self.rand_generator.rand() < self.epsilon:
            action = self.rand_generator.randint(self.num_actions)
        else:
            action = self.argmax(current_q)
        old = self.q[self.prev_state, self.prev_action]
        self.q[self.prev_state, self.prev_action] += self.step_size * (reward + self.discount * np.max(current_q) - old)
        self.prev_state = state
        self.prev_action = action
        return action

    def agent_end(self, reward):
        old = self.q[self.prev_state, self.prev_action]
        self.q[self.prev_state, self.prev_action] += self.step_size * (reward - old)

    def argmax(self, q_values):
        top = float("-inf")
        ties = []
        for i in range(len(q_values)):
            if q_values[i] > top:
                top = q_values[i]
                ties = []
            if q_values[i] == top:
                ties.append(i)
        return self.rand_generator.choice(ties)


class ExpectedSarsaAgent(QLearningAgent):
    def agent_step(self, reward, state):
        current_q = self.q[state, :]
        if self.rand_generator.rand() < self.epsilon:
            action = self.rand_generator.randint(self.num_actions)
        else:
            action = self.argmax(current_q)
        is_best = current_q == np.max(current_q)
        pi = np.ones(self.num_actions) * self.epsilon / self.num_actions
        pi += is_best * (1 - self.epsilon) / np.sum(is_best)
        target = reward + self.discount * np.sum(pi * current_q)
        self.q[self.prev_state][self.prev_action] += self.step_size * (
            target - self.q[self.prev_state][self.prev_action]
        )
        self.prev_state = state
        self.prev_action = action
        return action


class DynaQAgent(BaseAgent):
    def agent_init(self, agent_info):
        self.num_states = agent_info["num_states"]
        self.num_actions = agent_info["num_actions"]
        self.gamma = agent_info.get("discount", 0.95)
        self.step_size = agent_info.get("step_size", 0.1)
        self.epsilon = agent_info.get("epsilon", 0.1)
        self.planning_steps = agent_info.get("planning_steps", 10)
        self.rand_generator = np.random.RandomState(agent_info.get("random_seed", 42))
        self.planning_rand_generator = np.random.RandomState(agent_info.get("planning_random_seed", 42))
        self.q_values = np.zeros((self.num_states, self.num_actions))
        self.actions = list(range(self.num_actions))
        self.past_action = -1
        self.past_state = -1
        self.model = {}

    def update_model(self, past_state, past_action, state, reward):
        if past_state not in self.model:
            self.model[past_state] = {}
        self.model[past_state][past_action] = (state, reward)

    def planning_step(self):
        for _ in range(self.planning_steps):
            s = self.planning_rand_generator.choice(list(self.model.keys()))
            a = self.planning_rand_generator.choice(list(self.model[s].keys()))
            next_state, reward = self.model[s][a]
            target = reward
            if next_state != -1:
                target += self.gamma * np.max(self.q_values[next_state])
            self.q_values[s, a] += self.step_size * (target - self.q_values[s, a])

    def choose_action_egreedy(self, state):
        if self.rand_generator.rand() < self.epsilon:
            return self.rand_generator.choice(self.actions)
        values = self.q_values[state]
        return self.rand_generator.choice(np.flatnonzero(values == np.max(values)))

    def agent_start(self, state):
        self.past_state = state
        self.past_action = self.choose_action_egreedy(state)
        return self.past_action

    def agent_step(self, reward, state):
        old = self.q_values[self.past_state, self.past_action]
        target = reward + self.gamma * np.max(self.q_values[state])
        self.q_values[self.past_state, self.past_action] = old + self.step_size * (target - old)
        self.update_model(self.past_state, self.past_action, state, reward)
        self.planning_step()
        self.past_action = self.choose_action_egreedy(state)
        self.past_state = state
        return self.past_action

    def agent_end(self, reward):
        old = self.q_values[self.past_state, self.past_action]
        self.q_values[self.past_state, self.past_action] = old + self.step_size * (reward - old)
        self.update_model(self.past_state, self.past_action, -1, reward)
        self.planning_step()


class DynaQPlusAgent(DynaQAgent):
    def agent_init(self, agent_info):
        super().agent_init(agent_info)
        self.kappa = agent_info.get("kappa", 0.001)
        self.tau = np.zeros((self.num_states, self.num_actions))

    def update_model(self, past_state, past_action, state, reward):
        self.tau += 1
        self.tau[past_state, past_action] = 0
        if past_state not in self.model:
            self.model[past_state] = {past_action: (state, reward)}
            for action in self.actions:
                if action != past_action:
                    self.model[past_state][action] = (past_state, 0)
        else:
            self.model[past_state][past_action] = (state, reward)

    def planning_step(self):
        for _ in range(self.planning_steps):
            s = self.planning_rand_generator.choice(list(self.model.keys()))
            a = self.planning_rand_generator.choice(list(self.model[s].keys()))
            next_state, reward = self.model[s][a]
            reward += self.kappa * np.sqrt(self.tau[s, a])
            if next_state == -1:
                self.q_values[s, a] += self.step_size * (reward - self.q_values[s, a])
            else:
                best = np.max(self.q_values[next_state])
                self.q_values[s, a] += self.step_size * (reward + self.gamma * best - self.q_values[s, a])


class RandomWalkEnvironment(BaseEnvironment):
    def env_init(self, env_info={}):
        self.rand_generator = np.random.RandomState(env_info.get("seed"))
        self.start_state = env_info["start_state"]
        self.left_terminal_state = env_info["left_terminal_state"]
        self.right_terminal_state = env_info["right_terminal_state"]

    def env_start(self):
        self.reward_state_term = (0.0, self.start_state, False)
        return self.reward_state_term[1]

    def env_step(self, action):
        last_state = self.reward_state_term[1]
        if action == 0:
            current_state = max(self.left_terminal_state, last_state + self.rand_generator.choice(range(-100, 0)))
        elif action == 1:
            current_state = min(self.right_terminal_state, last_state + self.rand_generator.choice(range(1, 101)))
        else:
            raise ValueError("Wrong action value")
        reward, is_terminal = 0.0, False
        if current_state == self.left_terminal_state:
            reward, is_terminal = -1.0, True
        elif current_state == self.right_terminal_state:
            reward, is_terminal = 1.0, True
        self.reward_state_term = (reward, current_state, is_terminal)
        return self.reward_state_term


def agent_policy(rand_generator, state):
    return rand_generator.choice([0, 1])


def get_state_feature(num_states_in_group, num_groups, state):
    one_hot_vector = np.zeros(num_groups)
    one_hot_vector[(state - 1) // num_states_in_group] = 1
    return one_hot_vector


class AggregatingTDAgent(BaseAgent):
    def agent_init(self, agent_info={}):
        self.rand_generator = np.random.RandomState(agent_info.get("seed"))
        self.num_states = agent_info.get("num_states")
        self.num_groups = agent_info.get("num_groups")
        self.step_size = agent_info.get("step_size")
        self.discount_factor = agent_info.get("discount_factor")
        size = int(self.num_states / self.num_groups)
        states = range(1, self.num_states + 1)
        self.all_state_features = np.array([get_state_feature(size, self.num_groups, state) for state in states])
        self.weights = np.zeros(self.num_groups)

    def agent_start(self, state):
        self.last_state = state
        return agent_policy(self.rand_generator, state)

    def agent_step(self, reward, state):
        current = self.all_state_features[state - 1]
        last = self.all_state_features[self.last_state - 1]
        delta = reward + self.discount_factor * np.dot(self.weights, current) - np.dot(self.weights, last)
        self.weights += self.step_size * delta * last
        self.last_state = state
        return agent_policy(self.rand_generator, state)

    def agent_end(self, reward):
        last = self.all_state_features[self.last_state - 1]
        self.weights += self.step_size * (reward - np.dot(self.weights, last)) * last

    def agent_message(self, message):
        if message == "get state value":
            return np.dot(self.all_state_features, self.weights)


def one_hot(state, num_states):
    vector = np.zeros((1, num_states))
    vector[0, int(state - 1)] = 1
    return vector


def get_value(s, weights):
    x = np.maximum(np.matmul(s, weights[0]["W"]) + weights[0]["b"], 0)
    return np.matmul(x, weights[1]["W"]) + weights[1]["b"]


def get_gradient(s, weights):
    grads = [{} for _ in range(len(weights))]
    x = np.maximum(np.matmul(s, weights[0]["W"]) + weights[0]["b"], 0)
    grads[0]["b"] = weights[1]["W"].T * (x > 0)
    grads[0]["W"] = np.matmul(s.T, grads[0]["b"])
    grads[1]["W"] = x.T
    grads[1]["b"] = np.ones((1, 1))
    return grads


class Adam:
    def __init__(self, layer_sizes, optimizer_info):
        self.step_size = optimizer_info.get("step_size")
        self.beta_m = optimizer_info.get("beta_m")
        self.beta_v = optimizer_info.get("beta_v")
        self.epsilon = optimizer_info.get("epsilon")
        shapes = [layer_sizes[:2], layer_sizes[1:]]
        self.m = [{"W": np.zeros(shape), "b": np.zeros((1, shape[1]))} for shape in shapes]
        self.v = deepcopy(self.m)
        self.beta_m_product = self.beta_m
        self.beta_v_product = self.beta_v

    def update_weights(self, weights, g):
        for i in range(len(weights)):
            for param in weights[i]:
                self.m[i][param] = self.beta_m * self.m[i][param] + (1 - self.beta_m) * g[i][param]
                self.v[i][param] = self.beta_v * self.v[i][param] + (1 - self.beta_v) * g[i][param] ** 2
                m_hat = self.m[i][param] / (1 - self.beta_m_product)
                v_hat = self.v[i][param] / (1 - self.beta_v_product)
                weights[i][param] = weights[i][param] + self.step_size * m_hat / (np.sqrt(v_hat) + self.epsilon)
        self.beta_m_product *= self.beta_m
        self.beta_v_product *= self.beta_v
        return weights


class NetworkTDAgent(BaseAgent):
    def agent_init(self, agent_info={}):
        self.rand_generator = np.random.RandomState(agent_info.get("seed"))
        self.policy_rand_generator = np.random.RandomState(agent_info.get("seed"))
        self.num_states = agent_info.get("num_states")
        self.num_hidden_layer = agent_info.get("num_hidden_layer")
        self.discount_factor = agent_info.get("discount_factor")
        self.layer_size = np.array([self.num_states, agent_info.get("num_hidden_units"), 1])
        self.weights = [{} for _ in range(self.num_hidden_layer + 1)]
        for i, layer in enumerate(self.weights):
            ins, outs = self.layer_size[i : i + 2]
            layer["W"] = self.rand_generator.normal(0, np.sqrt(2 / ins), (ins, outs))
            layer["b"] = self.rand_generator.normal(0, np.sqrt(2 / ins), (1, outs))
        self.optimizer = Adam(self.layer_size, agent_info)

    def learn(self, target):
        last_state_vec = one_hot(self.last_state, self.num_states)
        delta = target - get_value(last_state_vec, self.weights)
        grads = get_gradient(last_state_vec, self.weights)
        g = [{param: delta * layer[param] for param in layer} for layer in grads]
        self.weights = self.optimizer.update_weights(self.weights, g)

    def agent_start(self, state):
        self.last_state = state
        return self.policy_rand_generator.choice([0, 1])

    def agent_step(self, reward, state):
        self.learn(reward + self.discount_factor * get_value(one_hot(state, self.num_states), self.weights))
        self.last_state = state
        return self.policy_rand_generator.choice([0, 1])

    def agent_end(self, reward):
        self.learn(reward)

    def agent_message(self, message):
        if message == "get state value":
            states = range(1, self.num_states + 1)
            return np.array([get_value(one_hot(state, self.num_states), self.weights).item() for state in states])


class MountainCarTileCoder:
    def __init__(self, iht_size=4096, num_tilings=8, num_tiles=8):
        self.iht = tc.IHT(iht_size)
        self.num_tilings = num_tilings
        self.num_tiles = num_tiles

    def get_tiles(self, position, velocity):
        position_scaled = (position + 1.2) / (0.5 + 1.2) * self.num_tiles
        velocity_scaled = (velocity + 0.07) / (0.07 + 0.07) * self.num_tiles
        return np.array(tc.tiles(self.iht, self.num_tilings, [position_scaled, velocity_scaled]))


class SarsaAgent(BaseAgent):
    def agent_init(self, agent_info={}):
        self.num_tilings = agent_info.get("num_tilings", 8)
        self.num_tiles = agent_info.get("num_tiles", 8)
        self.iht_size = agent_info.get("iht_size", 4096)
        self.epsilon = agent_info.get("epsilon", 0.0)
        self.gamma = agent_info.get("gamma", 1.0)
        self.alpha = agent_info.get("alpha", 0.5) / self.num_tilings
        self.num_actions = agent_info.get("num_actions", 3)
        self.w = np.ones((self.num_actions, self.iht_size)) * agent_info.get("initial_weights", 0.0)
        self.tc = MountainCarTileCoder(self.iht_size, self.num_tilings, self.num_tiles)

    def select_action(self, tiles):
        action_values = []
        for action in range(self.num_actions):
            action_values.append(np.sum(self.w[action][tiles]))
        if np.random.random() < self.epsilon:
            chosen_action = np.random.choice(self.num_actions)
        else:
            chosen_action = argmax(action_values)
        return chosen_action, action_values[chosen_action]

    def agent_start(self, state):
        position, velocity = state
        active_tiles = self.tc.get_tiles(position, velocity)
        current_action, _ = self.select_action(active_tiles)
        self.last_action = current_action
        self.previous_tiles = np.copy(active_tiles)
        return self.last_action

    def agent_step(self, reward, state):
        position, velocity = state
        active_tiles = self.tc.get_tiles(position, velocity)
        current_action, action_value = self.select_action(active_tiles)
        last_value = np.sum(self.w[self.last_action][self.previous_tiles])
        self.w[self.last_action][self.previous_tiles] += self.alpha * (reward + self.gamma * action_value - last_value)
        self.last_action = current_action
        self.previous_tiles = np.copy(active_tiles)
        return self.last_action

    def agent_end(self, reward):
        last_value = np.sum(self.w[self.last_action][self.previous_tiles])
        self.w[self.last_action][self.previous_tiles] += self.alpha * (reward - last_value)


class PendulumTileCoder:
    def __init__(self, iht_size=4096, num_tilings=32, num_tiles=8):
        self.num_tilings = num_tilings
        self.num_tiles = num_tiles
        self.iht = tc.IHT(iht_size)

    def get_tiles(self, angle, ang_vel):
        scaled = [angle * self.num_tiles / (2 * np.pi), ang_vel * self.num_tiles / (4 * np.pi)]
        return np.array(tc.tileswrap(self.iht, self.num_tilings, scaled, wrapwidths=[self.num_tiles, False]))


def compute_softmax_prob(actor_w, tiles):
    preferences = np.array([actor_w[a][tiles].sum() for a in range(len(actor_w))])
    numerator = np.exp(preferences - np.max(preferences))
    return numerator / np.sum(numerator)


class ActorCriticSoftmaxAgent(BaseAgent):
    def agent_init(self, agent_info={}):
        self.rand_generator = np.random.RandomState(agent_info.get("seed"))
        iht_size, num_tilings = agent_info.get("iht_size"), agent_info.get("num_tilings")
        self.tc = PendulumTileCoder(iht_size, num_tilings, agent_info.get("num_tiles"))
        self.actor_step_size = agent_info.get("actor_step_size") / num_tilings
        self.critic_step_size = agent_info.get("critic_step_size") / num_tilings
        self.avg_reward_step_size = agent_info.get("avg_reward_step_size")
        self.actions = list(range(agent_info.get("num_actions")))
        self.avg_reward = 0.0
        self.actor_w = np.zeros((len(self.actions), iht_size))
        self.critic_w = np.zeros(iht_size)

    def agent_policy(self, active_tiles):
        softmax_prob = compute_softmax_prob(self.actor_w, active_tiles)
        chosen_action = self.rand_generator.choice(self.actions, p=softmax_prob)
        self.softmax_prob = softmax_prob
        return chosen_action

    def agent_start(self, state):
        angle, ang_vel = state
        active_tiles = self.tc.get_tiles(angle, ang_vel)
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


class ActionValueNetwork:
    def __init__(self, network_config):
        self.layer_sizes = [network_config.get(key) for key in ("state_dim", "num_hidden_units", "num_actions")]
        self.rand_generator = np.random.RandomState(network_config.get("seed"))
        shapes = [self.layer_sizes[:2], self.layer_sizes[1:]]
        self.weights = [{"W": self.init_saxe(*shape), "b": np.zeros((1, shape[1]))} for shape in shapes]

    def init_saxe(self, rows, cols):
        u, _, v = np.linalg.svd(self.rand_generator.normal(0, 1, (rows, cols)), full_matrices=False)
        return u @ v

    def get_action_values(self, s):
        x = np.maximum(np.dot(s, self.weights[0]["W"]) + self.weights[0]["b"], 0)
        return np.dot(x, self.weights[1]["W"]) + self.weights[1]["b"]

    def get_TD_update(self, s, delta_mat):
        psi = np.dot(s, self.weights[0]["W"]) + self.weights[0]["b"]
        x, dx = np.maximum(psi, 0), (psi > 0).astype(float)
        v = np.dot(delta_mat, self.weights[1]["W"].T) * dx
        return [
            {"W": np.dot(s.T, v) / s.shape[0], "b": np.sum(v, axis=0, keepdims=True) / s.shape[0]},
            {"W": np.dot(x.T, delta_mat) / s.shape[0], "b": np.sum(delta_mat, axis=0, keepdims=True) / s.shape[0]},
        ]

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


def softmax(action_values, tau=1.0):
    preferences = action_values / tau
    exp_preferences = np.exp(preferences - np.max(preferences, axis=1).reshape((-1, 1)))
    return (exp_preferences / np.sum(exp_preferences, axis=1).reshape((-1, 1))).squeeze()


def get_td_error(states, next_states, actions, rewards, discount, terminals, network, current_q, tau):
    q_next_mat = current_q.get_action_values(next_states)
    v_next_vec = np.sum(q_next_mat * softmax(q_next_mat, tau), axis=1) * (1 - terminals)
    target_vec = rewards + discount * v_next_vec
    q_mat = network.get_action_values(states)
    return target_vec - q_mat[np.arange(q_mat.shape[0]), actions]


def optimize_network(experiences, discount, optimizer, network, current_q, tau):
    states, actions, rewards, terminals, next_states = map(list, zip(*experiences, strict=True))
    states, next_states = np.concatenate(states), np.concatenate(next_states)
    rewards, terminals = np.array(rewards), np.array(terminals)
    delta_vec = get_td_error(states, next_states, actions, rewards, discount, terminals, network, current_q, tau)
    delta_mat = np.zeros((len(states), network.layer_sizes[2]))
    delta_mat[np.arange(len(states)), actions] = delta_vec
    network.set_weights(optimizer.update_weights(network.get_weights(), network.get_TD_update(states, delta_mat)))


class Agent(BaseAgent):
    def agent_init(self, agent_config):
        seed = agent_config.get("seed")
        self.replay_buffer = ReplayBuffer(agent_config["replay_buffer_size"], agent_config["minibatch_sz"], seed)
        self.network = ActionValueNetwork(agent_config["network_config"])
        self.optimizer = Adam(self.network.layer_sizes, agent_config["optimizer_config"])
        self.num_actions = agent_config["network_config"]["num_actions"]
        self.num_replay = agent_config["num_replay_updates_per_step"]
        self.discount = agent_config["gamma"]
        self.tau = agent_config["tau"]
        self.rand_generator = np.random.RandomState(seed)
        self.sum_rewards = 0

    def policy(self, state):
        probs_batch = softmax(self.network.get_action_values(state), self.tau)
        return self.rand_generator.choice(self.num_actions, p=probs_batch.squeeze())

    def replay(self):
        if len(self.replay_buffer.buffer) > self.replay_buffer.minibatch_size:
            current_q = deepcopy(self.network)
            for _ in range(self.num_replay):
                experiences = self.replay_buffer.sample()
                optimize_network(experiences, self.discount, self.optimizer, self.network, current_q, self.tau)

    def agent_start(self, state):
        self.sum_rewards = 0
        self.last_state = np.array([state])
        self.last_action = self.policy(self.last_state)
        return self.last_action

    def agent_step(self, reward, state):
        self.sum_rewards += reward
        state = np.array([state])
        action = self.policy(state)
        self.replay_buffer.append(self.last_state, self.last_action, reward, 0, state)
        self.replay()
        self.last_state = state
        self.last_action = action
        return action

    def agent_end(self, reward):
        self.sum_rewards += reward
        self.replay_buffer.append(self.last_state, self.last_action, reward, 1, np.zeros_like(self.last_state))
        self.replay()

    def agent_message(self, message):
        if message == "get_sum_reward":
            return self.sum_rewards
        raise Exception("Unrecognized message")


ARMS = {"num_actions": 10, "epsilon": 0.2, "step_size": 0.2}
TABLE = {"num_states": 12, "num_actions": 4, "step_size": 0.25, "discount": 0.9, "epsilon": 0.2}
POLICY = {"policy": np.random.default_rng(0).dirichlet(np.ones(4), 12), "discount": 0.9, "step_size": 0.2}
ENDS = {"num_states": 500, "start_state": 250, "left_terminal_state": 0, "right_terminal_state": 501}
WALK = {"num_states": 20, "discount_factor": 0.9}
ADAM = {"step_size": 0.01, "beta_m": 0.9, "beta_v": 0.999, "epsilon": 1e-4}
LAYERS = {"num_hidden_layer": 1, "num_hidden_units": 10}
TILES = {"num_tilings": 8, "num_tiles": 8, "iht_size": 4096, "num_actions": 3}
RATES = {"actor_step_size": 0.25, "critic_step_size": 0.5, "avg_reward_step_size": 0.02}
LANDER = {
    "network_config": {"state_dim": 8, "num_hidden_units": 16, "num_actions": 4},
    "optimizer_config": ADAM,
    "replay_buffer_size": 50,
    "minibatch_sz": 8,
    "num_replay_updates_per_step": 2,
    "gamma": 0.9,
    "tau": 0.1,
}
# Each class with its family, what it should be, its settings, its world, and the attributes that hold what it learns.
SUBJECTS = [
    (GreedyAgent, "bandits", "bandit-average", {"num_actions": 10}, "arms", "q_values"),
    (EpsilonGreedyAgentConstantStepsize, "bandits", "bandit-constant", ARMS, "arms", "q_values"),
    (TDAgent, "prediction", "td", POLICY, "table", "values"),
    (AggregatingTDAgent, "prediction", "td", WALK | {"num_groups": 4, "step_size": 0.2}, "walk", "weights"),
    (QLearningAgent, "control", "q-learning", TABLE, "table", "q"),
    (ExpectedSarsaAgent, "control", "expected-sarsa", TABLE, "table", "q"),
    (DynaQAgent, "Dyna", "dyna-q", TABLE | {"planning_steps": 3}, "table", "q_values"),
    (DynaQPlusAgent, "Dyna", "dyna-q-plus", TABLE | {"planning_steps": 3, "kappa": 0.01}, "table", "q_values"),
    (SarsaAgent, "tiles", "sarsa", TILES | {"alpha": 0.5, "gamma": 0.9, "epsilon": 0.2}, "car", ""),
    (ActorCriticSoftmaxAgent, "actor-critic", "actor-critic", TILES | RATES, "pendulum", "avg_reward"),
    (NetworkTDAgent, "networks", "neural-td", WALK | ADAM | LAYERS, "walk", "weights"),
    (Agent, "networks", "neural-expected-sarsa", LANDER, "lander", "sum_rewards"),
    (CliffWalkEnvironment, "environments", "cliff-walking", {}, 4, ""),
    (RandomWalkEnvironment, "environments", "random-walk", ENDS, 2, ""),
]
