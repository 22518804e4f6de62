"""Mazes made of lists, and Dyna with a dict of dicts for a model."""

# ruff: noqa: SIM102, SIM118, B904

from copy import deepcopy

import numpy as np

from rlglue import BaseAgent, BaseEnvironment


class ListMaze(BaseEnvironment):
    def __init__(self):
        self.maze_dim = [6, 9]
        self.obstacles = [[1, 2], [2, 2], [3, 2], [4, 5], [0, 7], [1, 7], [2, 7]]
        self.start_state = [2, 0]
        self.end_state = [0, 8]
        self.current_state = [None, None]
        self.reward_obs_term = [None, None, None]

    def env_init(self, env_info={}):
        self.reward_obs_term = [0.0, None, False]

    def env_start(self):
        self.current_state = self.start_state
        self.reward_obs_term[1] = self.get_observation(self.current_state)
        return self.reward_obs_term[1]

    def out_of_bounds(self, row, col):
        return row < 0 or row > self.maze_dim[0] - 1 or col < 0 or col > self.maze_dim[1] - 1

    def is_obstacle(self, row, col):
        return [row, col] in self.obstacles

    def get_observation(self, state):
        return state[0] * self.maze_dim[1] + state[1]

    def env_step(self, action):
        candidate = deepcopy(self.current_state)
        if action == 0:
            candidate[0] -= 1
        elif action == 1:
            candidate[1] += 1
        elif action == 2:
            candidate[0] += 1
        elif action == 3:
            candidate[1] -= 1
        if not self.out_of_bounds(candidate[0], candidate[1]):
            if not self.is_obstacle(*candidate):
                self.current_state = candidate

        self.reward_obs_term[0] = 0.0
        self.reward_obs_term[1] = self.get_observation(self.current_state)
        self.reward_obs_term[2] = False
        if self.current_state == self.end_state:
            self.reward_obs_term[0] = 1.0
            self.reward_obs_term[2] = True
        return self.reward_obs_term

    def env_cleanup(self):
        self.current_state = None


class ShortcutMaze(ListMaze):
    """A wall across the maze, whose right end opens after a while."""

    def env_init(self, env_info={}):
        self.change_at_n = env_info.get("change_at_n", 0)
        self.timesteps = 0
        self.start_state = [5, 3]
        self.obstacles = [[3, col] for col in range(1, 9)]
        self.reward_obs_term = [0.0, None, False]

    def env_step(self, action):
        self.timesteps += 1
        if self.timesteps == self.change_at_n:
            self.obstacles = self.obstacles[:-1]

        row = self.current_state[0]
        col = self.current_state[1]
        d_row, d_col = [[-1, 0], [0, 1], [1, 0], [0, -1]][action]
        if not (self.out_of_bounds(row + d_row, col + d_col) or self.is_obstacle(row + d_row, col + d_col)):
            self.current_state = [row + d_row, col + d_col]

        reward = 0
        is_terminal = False
        if self.current_state == self.end_state:
            reward = 1.0
            is_terminal = True
        self.reward_obs_term = [reward, self.get_observation(self.current_state), is_terminal]
        return self.reward_obs_term


class DynaQAgent(BaseAgent):
    def agent_init(self, agent_info):
        try:
            self.num_states = agent_info["num_states"]
            self.num_actions = agent_info["num_actions"]
        except KeyError:
            raise Exception("The agent needs num_states and num_actions")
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
        self.model = {}  # {state: {action: (next state, reward)}}, with -1 for the terminal state

    def update_model(self, past_state, past_action, state, reward):
        if past_state in self.model:
            self.model[past_state][past_action] = (state, reward)
        else:
            self.model[past_state] = {past_action: (state, reward)}

    def planning_step(self):
        for _ in range(self.planning_steps):
            s = self.planning_rand_generator.choice(list(self.model.keys()))
            a = self.planning_rand_generator.choice(list(self.model[s].keys()))
            next_s, r = self.model[s][a]
            target = r if next_s == -1 else r + self.gamma * np.max(self.q_values[next_s])
            self.q_values[s, a] += self.step_size * (target - self.q_values[s, a])

    def argmax(self, q_values):
        best = float("-inf")
        ties = []
        for i, value in enumerate(q_values):
            if value > best:
                best, ties = value, [i]
            elif value == best:
                ties.append(i)
        return self.rand_generator.choice(ties)

    def choose_action_egreedy(self, state):
        if self.rand_generator.rand() < self.epsilon:
            action = self.rand_generator.choice(self.actions)
        else:
            values = self.q_values[state]
            action = self.argmax(values)
        return action

    def agent_start(self, state):
        self.past_state = state
        self.past_action = self.choose_action_egreedy(state)
        return self.past_action

    def agent_step(self, reward, state):
        q = self.q_values[self.past_state][self.past_action]
        target = reward + self.gamma * max(self.q_values[state])
        self.q_values[self.past_state][self.past_action] = q + self.step_size * (target - q)
        self.update_model(self.past_state, self.past_action, state, reward)
        self.planning_step()
        self.past_action = self.choose_action_egreedy(state)
        self.past_state = state
        return self.past_action

    def agent_end(self, reward):
        q = self.q_values[self.past_state, self.past_action]
        self.q_values[self.past_state, self.past_action] += self.step_size * (reward - q)
        self.update_model(self.past_state, self.past_action, -1, reward)
        self.planning_step()


class DynaQPlusAgent(DynaQAgent):
    def agent_init(self, agent_info):
        super().agent_init(agent_info)
        self.kappa = agent_info.get("kappa", 0.001)
        self.tau = np.zeros((self.num_states, self.num_actions))

    def agent_step(self, reward, state):
        self.tau += 1
        self.tau[self.past_state][self.past_action] = 0
        return super().agent_step(reward, state)

    def agent_end(self, reward):
        self.tau = self.tau + 1
        self.tau[self.past_state, self.past_action] = 0
        super().agent_end(reward)


# The next two are attached afterwards, as an %%add_to cell does.
def update_model(self, past_state, past_action, state, reward):
    if past_state not in self.model.keys():
        self.model[past_state] = {past_action: (state, reward)}
        for action in self.actions:
            if action != past_action:
                self.model[past_state][action] = (past_state, 0)
    else:
        self.model[past_state][past_action] = (state, reward)


def planning_step(self):
    for _ in range(self.planning_steps):
        state = self.planning_rand_generator.choice(list(self.model))
        action = self.planning_rand_generator.choice(list(self.model[state]))
        (next_state, reward) = self.model[state][action]
        reward += self.kappa * np.sqrt(self.tau[state, action])
        if next_state != -1:
            reward += self.gamma * self.q_values[next_state, :].max()
        self.q_values[state, action] += self.step_size * (reward - self.q_values[state, action])


DynaQPlusAgent.update_model = update_model
DynaQPlusAgent.planning_step = planning_step
