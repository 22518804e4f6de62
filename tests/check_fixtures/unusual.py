"""Correct agents that are no one-step ε-greedy tables, and so could confuse the probes."""

import copy

import numpy as np
from check_fixtures.correct import DynaAgent, ExpectedAgent, QAgent, SarsaAgent, TraceAgent

from rlglue import BaseAgent


def softmax(preferences):
    weights = np.exp(preferences - preferences.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


class DynaQPlusAgent(DynaAgent):
    """Untried actions are modelled as staying put, and planning adds a bonus."""

    def agent_init(self, info):
        super().agent_init(info)
        self.kappa, self.tau = info.get("kappa", 0.001), np.zeros_like(self.q)

    def learn(self, reward, state):
        self.tau += 1
        self.tau[self.state, self.action] = 0
        for action in range(self.num_actions):
            self.model.setdefault((self.state, action), (0, self.state))
        super().learn(reward, state)

    def backup(self, state, action):
        super().backup(state, action)
        self.q[state, action] += self.step_size * self.kappa * self.tau[state, action] ** 0.5


class NStepAgent(SarsaAgent):
    def agent_start(self, state):
        self.pending = []
        return super().agent_start(state)

    def release(self, value):
        for _, _, reward in reversed(self.pending):
            value = reward + self.discount * value
        state, action, _ = self.pending.pop(0)
        self.q[state, action] += self.step_size * (value - self.q[state, action])

    def agent_step(self, reward, state):
        self.pending.append((self.state, self.action, reward))
        action = super().agent_start(state)
        if len(self.pending) == 3:
            self.release(self.q[state, action])
        return action

    def agent_end(self, reward):
        self.pending.append((self.state, self.action, reward))
        while self.pending:
            self.release(0.0)


class WatkinsAgent(TraceAgent):
    def worth(self, state, action):
        return self.q[state].max()

    def agent_step(self, reward, state):
        action = super().agent_step(reward, state)
        if self.q[state, action] < self.q[state].max():
            self.z[:] = 0
        return action


class SoftmaxAgent(ExpectedAgent):
    def agent_init(self, info):
        keys = ("num_states", "num_actions", "step_size", "discount", "seed")
        super().agent_init({key: info[key] for key in keys} | {"epsilon": None})

    def policy(self, state):
        return softmax(self.q[state] / 0.5)


class ScheduledAgent(QAgent):
    """ε falls with each episode, and the step size with each visit."""

    def agent_init(self, info):
        super().agent_init(info)
        self.visits = np.zeros_like(self.q)

    def update(self, target):
        pair = self.state, self.action
        self.visits[pair] += 1
        self.q[pair] += self.step_size / self.visits[pair] ** 0.6 * (target - self.q[pair])

    def agent_end(self, reward):
        super().agent_end(reward)
        self.epsilon = max(0.01, 0.99 * self.epsilon)


class HarmonicEpsilonAgent(QAgent):
    """Explores with probability ε / t."""

    def agent_init(self, info):
        super().agent_init(info)
        self.clock = 0

    def choose(self, state):
        self.clock += 1
        if self.rand_generator.rand() < self.epsilon / self.clock:
            return self.rand_generator.randint(self.num_actions)
        return self.argmax(self.q[state].tolist())


class OptimisticAgent(QAgent):
    def agent_init(self, info):
        super().agent_init(info)
        self.q += 10 / (1.01 - self.discount)


class ClippingAgent(QAgent):
    def agent_step(self, reward, state):
        return super().agent_step(np.sign(reward), state)

    def agent_end(self, reward):
        super().agent_end(np.sign(reward))


class ReinforceAgent(BaseAgent):
    def agent_init(self, info):
        self.h = np.zeros((info["num_states"], info["num_actions"]))
        self.alpha, self.gamma, self.rng = info["alpha"], info["gamma"], np.random.default_rng(info["seed"])

    def act(self, state):
        policy = softmax(self.h[state])
        action = policy.cumsum()[:-1].searchsorted(self.rng.random())
        self.path.append((state, action, policy))
        return action

    def agent_start(self, state):
        self.path, self.rewards = [], []
        return self.act(state)

    def agent_step(self, reward, state):
        self.rewards.append(reward)
        return self.act(state)

    def agent_end(self, reward):
        gain = 0.0
        for (state, action, policy), earned in zip(self.path[::-1], [reward, *self.rewards[::-1]], strict=True):
            gain = earned + self.gamma * gain
            self.h[state] += self.alpha * gain * (np.eye(len(policy))[action] - policy)


class PredictionAgent(BaseAgent):
    """TD(0) under a random policy of two actions."""

    def agent_init(self, info={}):
        self.rand_generator = np.random.RandomState(info.get("seed"))
        self.step_size, self.discount = info.get("step_size"), info.get("discount_factor")
        self.values = np.zeros(info.get("num_states"))

    def agent_start(self, state):
        self.last = state
        return self.rand_generator.randint(2)

    def agent_step(self, reward, state):
        self.agent_end(reward + self.discount * self.values[state])
        return self.agent_start(state)

    def agent_end(self, reward):
        self.values[self.last] += self.step_size * (reward - self.values[self.last])

    def agent_message(self, message):
        if message == "get_values":
            return self.values


class CapstoneAgent(BaseAgent):
    """Expected Sarsa with a network, replay, Adam and a nearly greedy softmax, set up by nested dicts."""

    settings = {
        "network_config": {"state_dim": 8, "num_hidden_units": 16, "num_actions": 4},
        "optimizer_config": {"step_size": 1e-3, "epsilon": 1e-8},
        "gamma": 0.99,
        "tau": 0.001,
    }

    def agent_init(self, config):
        network, self.adam = config["network_config"], config["optimizer_config"]
        self.gamma, self.tau, self.rng = config["gamma"], config["tau"], np.random.default_rng(config["seed"])
        sizes = network["state_dim"], network["num_hidden_units"], network["num_actions"]
        self.w = [self.rng.normal(0, 0.25, sizes[i : i + 2]) for i in (0, 1)]
        self.m, self.v, self.updates, self.buffer = [0, 0], [0, 0], 0, []

    def agent_start(self, state):
        policy = softmax(np.maximum(state @ self.w[0], 0) @ self.w[1] / self.tau)
        self.last = state, policy.cumsum()[:-1].searchsorted(self.rng.random())
        return self.last[1]

    def learn(self, reward, terminal, state):
        self.buffer.append((*self.last, reward, terminal, state))
        if len(self.buffer) <= 8:
            return
        batch = [self.buffer[at] for at in self.rng.integers(len(self.buffer), size=8)]
        states, actions, rewards, terminals, following = map(np.array, zip(*batch, strict=True))
        frozen = copy.copy(self.w)
        next_q, hidden = np.maximum(following @ frozen[0], 0) @ frozen[1], np.maximum(states @ self.w[0], 0)
        targets = rewards + self.gamma * (1 - terminals) * (softmax(next_q / self.tau) * next_q).sum(axis=1)
        errors = np.eye(next_q.shape[1])[actions] * (targets[:, None] - hidden @ self.w[1]) / 8
        self.updates += 1
        for i, gradient in enumerate([states.T @ (errors @ self.w[1].T * (hidden > 0)), hidden.T @ errors]):
            self.m[i], self.v[i] = 0.9 * self.m[i] + 0.1 * gradient, 0.999 * self.v[i] + 0.001 * gradient**2
            scale = np.sqrt(self.v[i] / (1 - 0.999**self.updates)) + self.adam["epsilon"]
            self.w[i] = self.w[i] + self.adam["step_size"] * self.m[i] / (1 - 0.9**self.updates) / scale

    def agent_step(self, reward, state):
        self.learn(reward, 0, state)
        return self.agent_start(state)

    def agent_end(self, reward):
        self.learn(reward, 1, np.zeros_like(self.last[0]))
