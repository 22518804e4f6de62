"""The 500-state random walk, predicted by state aggregation and by a small network."""

# ruff: noqa: C408

import numpy as np

from rlglue import BaseAgent, BaseEnvironment


class RandomWalk(BaseEnvironment):
    def env_init(self, env_info={}):
        self.rand_generator = np.random.RandomState(env_info.get("seed"))
        self.num_states = env_info["num_states"]
        self.start_state = env_info["start_state"]
        self.left_terminal_state = 0
        self.right_terminal_state = self.num_states + 1

    def env_start(self):
        self.reward_state_term = (0.0, self.start_state, False)
        return self.reward_state_term[1]

    def env_step(self, action):
        last_state = self.reward_state_term[1]
        if action == 0:
            current_state = max(self.left_terminal_state, last_state + self.rand_generator.choice(range(-100, 0)))
        elif action == 1:
            current_state = min(self.right_terminal_state, last_state + self.rand_generator.randint(1, 101))
        else:
            raise ValueError(f"There is no action {action}")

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
    one_hot_vector[int((state - 1) / num_states_in_group)] = 1
    return one_hot_vector


class AggregationAgent(BaseAgent):
    def __init__(self):
        self.num_states = None
        self.num_groups = None
        self.step_size = None
        self.discount_factor = None

    def agent_init(self, agent_info={}):
        self.rand_generator = np.random.RandomState(agent_info.get("seed"))
        self.num_states = agent_info.get("num_states")
        self.num_groups = agent_info.get("num_groups")
        self.step_size = agent_info.get("step_size")
        self.discount_factor = agent_info.get("discount_factor")
        size = int(self.num_states / self.num_groups)
        self.all_state_features = np.array(
            [get_state_feature(size, self.num_groups, state) for state in range(1, self.num_states + 1)]
        )
        self.weights = np.zeros(self.num_groups)
        self.last_state = None
        self.last_action = None

    def agent_start(self, state):
        self.last_state = state
        self.last_action = agent_policy(self.rand_generator, state)
        return self.last_action

    def agent_step(self, reward, state):
        x = self.all_state_features[self.last_state - 1]
        next_x = get_state_feature(self.num_states // self.num_groups, self.num_groups, state)
        delta = reward + self.discount_factor * np.dot(self.weights, next_x) - np.dot(self.weights, x)
        self.weights += self.step_size * delta * x
        self.last_state = state
        self.last_action = agent_policy(self.rand_generator, state)
        return self.last_action

    def agent_end(self, reward):
        x = self.all_state_features[self.last_state - 1]
        self.weights = self.weights + self.step_size * (reward - self.weights.dot(x)) * x
        return

    def agent_message(self, message):
        if message == "get state value":
            return self.all_state_features @ self.weights


def sparse_matmul(x1, x2):
    """x1 @ x2, where x1 is a one-hot row or column."""
    result = np.zeros((x1.shape[0], x2.shape[1]))
    rows, cols = x1.nonzero()
    result[rows] = x2[cols]
    return result


def one_hot(state, num_states):
    vector = np.zeros((1, num_states))
    vector[0, int(state - 1)] = 1
    return vector


def get_value(s, weights):
    psi = sparse_matmul(s, weights[0]["W"]) + weights[0]["b"]
    x = np.maximum(psi, 0)
    return np.matmul(x, weights[1]["W"]) + weights[1]["b"]


def get_gradient(s, weights):
    grads = [dict() for i in range(len(weights))]
    x = np.maximum(0, sparse_matmul(s, weights[0]["W"]) + weights[0]["b"])
    back = weights[1]["W"].T * (x > 0).astype(float)
    grads[0]["W"] = sparse_matmul(s.T, back)
    grads[0]["b"] = back
    grads[1]["W"] = x.T
    grads[1]["b"] = 1
    return grads


class SGD:
    def optimizer_init(self, optimizer_info):
        self.step_size = optimizer_info.get("step_size")

    def update_weights(self, weights, g):
        for i in range(len(weights)):
            for param in weights[i]:
                weights[i][param] += self.step_size * g[i][param]
        return weights


class Adam:
    def optimizer_init(self, optimizer_info):
        sizes = optimizer_info.get("layer_size")
        self.step_size = optimizer_info.get("step_size")
        self.beta_m = optimizer_info.get("beta_m", 0.9)
        self.beta_v = optimizer_info.get("beta_v", 0.999)
        self.epsilon = optimizer_info.get("epsilon", 1e-4)
        self.m = [dict() for i in range(len(sizes) - 1)]
        self.v = [dict() for i in range(len(sizes) - 1)]
        for i in range(len(sizes) - 1):
            for moment in (self.m, self.v):
                moment[i]["W"] = np.zeros((sizes[i], sizes[i + 1]))
                moment[i]["b"] = np.zeros((1, sizes[i + 1]))
        self.beta_m_product = self.beta_m
        self.beta_v_product = self.beta_v

    def update_weights(self, weights, g):
        for i in range(len(weights)):
            for param in weights[i].keys():  # noqa: SIM118
                self.m[i][param] = self.beta_m * self.m[i][param] + (1 - self.beta_m) * g[i][param]
                self.v[i][param] = self.beta_v * self.v[i][param] + (1 - self.beta_v) * g[i][param] ** 2
                m_hat = self.m[i][param] / (1 - self.beta_m_product)
                v_hat = self.v[i][param] / (1 - self.beta_v_product)
                weights[i][param] = weights[i][param] + self.step_size * m_hat / (np.sqrt(v_hat) + self.epsilon)
        self.beta_m_product *= self.beta_m
        self.beta_v_product *= self.beta_v
        return weights


class TDNetworkAgent(BaseAgent):
    def __init__(self):
        self.name = "td_agent"

    def agent_init(self, agent_info={}):
        self.rand_generator = np.random.RandomState(agent_info.get("seed"))
        self.policy_rand_generator = np.random.RandomState(agent_info.get("random_seed"))
        self.num_states = agent_info.get("num_states")
        self.discount_factor = agent_info.get("discount_factor")
        self.layer_size = np.array([self.num_states, agent_info.get("num_hidden_units"), 1])

        self.weights = [dict() for i in range(2)]
        for i in range(2):
            ins, outs = self.layer_size[i], self.layer_size[i + 1]
            self.weights[i]["W"] = self.rand_generator.normal(0, np.sqrt(2 / ins), (ins, outs))
            self.weights[i]["b"] = self.rand_generator.normal(0, np.sqrt(2 / ins), (1, outs))

        self.optimizer = Adam() if agent_info.get("optimizer") == "adam" else SGD()
        self.optimizer.optimizer_init({"layer_size": self.layer_size, "step_size": agent_info["step_size"]})
        self.last_state = None
        self.last_action = None

    def learn(self, target):
        s = one_hot(self.last_state, self.num_states)
        delta = target - get_value(s, self.weights)
        grads = get_gradient(s, self.weights)
        g = [dict() for i in range(len(grads))]
        for i in range(len(grads)):
            for param in self.weights[i]:
                g[i][param] = delta * grads[i][param]
        self.weights = self.optimizer.update_weights(self.weights, g)

    def agent_start(self, state):
        self.last_state = state
        self.last_action = agent_policy(self.policy_rand_generator, state)
        return self.last_action

    def agent_step(self, reward, state):
        self.learn(reward + self.discount_factor * get_value(one_hot(state, self.num_states), self.weights))
        return self.agent_start(state)

    def agent_end(self, reward):
        self.learn(reward)
