"""The cliff walk, with TD(0) prediction, Q-learning and Expected Sarsa."""

import numpy as np

from rlglue import BaseAgent, BaseEnvironment


class Cliff(BaseEnvironment):
    def env_init(self, env_info={}):
        reward = None
        state = None
        termination = None
        self.reward_state_term = (reward, state, termination)
        self.grid_h = env_info.get("grid_height", 4)
        self.grid_w = env_info.get("grid_width", 12)
        self.start_loc = (self.grid_h - 1, 0)
        self.goal_loc = (self.grid_h - 1, self.grid_w - 1)
        self.cliff = [(self.grid_h - 1, i) for i in range(1, self.grid_w - 1)]

    def state(self, loc):
        return loc[0] * self.grid_w + loc[1]

    def isInBounds(self, x, y):
        return 0 <= x < self.grid_h and 0 <= y < self.grid_w

    def env_start(self):
        self.agent_loc = self.start_loc
        self.reward_state_term = (0, self.state(self.agent_loc), False)
        return self.reward_state_term[1]

    def env_step(self, action):
        x, y = self.agent_loc
        if action == 0:  # up
            x = x - 1
        elif action == 1:  # left
            y = y - 1
        elif action == 2:  # down
            x = x + 1
        elif action == 3:  # right
            y = y + 1
        else:
            raise Exception(str(action) + " is not an action. Use 0, 1, 2 or 3.")
        if not self.isInBounds(x, y):
            x, y = self.agent_loc
        self.agent_loc = (x, y)

        reward = -1
        terminal = False
        if self.agent_loc == self.goal_loc:
            terminal = True
        elif self.agent_loc in self.cliff:
            reward = -100
            self.agent_loc = self.start_loc
        self.reward_state_term = (reward, self.state(self.agent_loc), terminal)
        return self.reward_state_term

    def env_cleanup(self):
        self.agent_loc = self.start_loc


def edge_policy():
    """Mostly along the edge of the cliff."""
    policy = np.ones((48, 4)) * 0.25
    policy[36] = [0.85, 0.05, 0.05, 0.05]
    policy[24:35] = [0.05] * 3 + [0.85]
    policy[[11, 23, 35]] = [0.05, 0.05, 0.85, 0.05]
    return policy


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
        self.values[self.last_state] = self.values[self.last_state] + self.step_size * (
            target - self.values[self.last_state]
        )
        action = self.rand_generator.choice(range(self.policy.shape[1]), p=self.policy[state])
        self.last_state = state
        return action

    def agent_end(self, reward):
        self.values[self.last_state] += self.step_size * (reward - self.values[self.last_state])

    def agent_cleanup(self):
        self.last_state = None

    def agent_message(self, message):
        if message == "get_values":
            return self.values
        else:
            raise Exception("TDAgent does not understand " + message)


class QLearner(BaseAgent):
    def agent_init(self, agent_init_info):
        self.num_actions = agent_init_info["num_actions"]
        self.num_states = agent_init_info["num_states"]
        self.epsilon = agent_init_info["epsilon"]
        self.step_size = agent_init_info["step_size"]
        self.discount = agent_init_info["discount"]
        self.rand_generator = np.random.RandomState(agent_init_info["seed"])
        self.q = np.zeros((self.num_states, self.num_actions))

    def agent_start(self, observation):
        state = observation
        current_q = self.q[state, :]
        if self.rand_generator.rand() < self.epsilon:
            action = self.rand_generator.randint(self.num_actions)
        else:
            action = self.argmax(current_q)
        self.prev_state = state
        self.prev_action = action
        return action

    def agent_step(self, reward, observation):
        state = observation
        current_q = self.q[state, :]
        if self.rand_generator.rand() < self.epsilon:
            action = self.rand_generator.randint(self.num_actions)
        else:
            action = self.argmax(current_q)
        self.q[self.prev_state, self.prev_action] += self.step_size * (
            reward + self.discount * np.max(current_q) - self.q[self.prev_state, self.prev_action]
        )
        self.prev_state = state
        self.prev_action = action
        return action

    def agent_end(self, reward):
        old = self.q[self.prev_state][self.prev_action]
        self.q[self.prev_state][self.prev_action] = old + self.step_size * (reward - old)

    def argmax(self, q_values):
        best = float("-inf")
        ties = []
        for i in range(len(q_values)):
            if q_values[i] > best:
                best = q_values[i]
                ties = []
            if q_values[i] == best:
                ties.append(i)
        return self.rand_generator.choice(ties)


class ExpectedSarsaAgent(QLearner):
    def agent_step(self, reward, observation):
        state = observation
        current_q = self.q[state, :]
        if self.rand_generator.rand() < self.epsilon:
            action = self.rand_generator.randint(self.num_actions)
        else:
            action = self.argmax(current_q)

        q_max = np.max(current_q)
        pi = np.ones(self.num_actions) * self.epsilon / self.num_actions
        pi += (current_q == q_max) * (1 - self.epsilon) / np.sum(current_q == q_max)
        expected_q = 0
        for a in range(self.num_actions):
            expected_q += pi[a] * current_q[a]

        delta = reward + self.discount * expected_q - self.q[self.prev_state, self.prev_action]
        self.q[self.prev_state, self.prev_action] += self.step_size * delta
        self.prev_state, self.prev_action = state, action
        return action
