"""A glue that does what the course's does on each step and nothing more: no checks, no cut-offs."""

from typing import Any


class CourseGlue:
    def __init__(self, env_class: Any, agent_class: Any) -> None:
        self.environment, self.agent = env_class(), agent_class()

    def rl_init(self, agent_info: dict[str, Any], env_info: dict[str, Any]) -> None:
        self.environment.env_init(env_info)
        self.agent.agent_init(agent_info)
        self.num_episodes = 0

    def rl_start(self) -> tuple[Any, Any]:
        self.total_reward, self.num_steps = 0.0, 1
        observation = self.environment.env_start()
        self.last_action = self.agent.agent_start(observation)
        return observation, self.last_action

    def rl_step(self) -> tuple[Any, Any, Any, Any]:
        reward, observation, terminal = self.environment.env_step(self.last_action)
        self.total_reward += reward
        if terminal:
            self.num_episodes += 1
            self.agent.agent_end(reward)
            return reward, observation, None, terminal
        self.num_steps += 1
        self.last_action = self.agent.agent_step(reward, observation)
        return reward, observation, self.last_action, terminal

    def rl_episode(self, cap: int) -> bool:
        terminal = False
        self.rl_start()
        while not terminal and (cap == 0 or self.num_steps < cap):
            terminal = self.rl_step()[3]
        return terminal
