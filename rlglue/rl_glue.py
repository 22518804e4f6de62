"""The mediator, with the methods and counters of the Alberta course's glue."""

from functools import partial
from typing import Any

from rlglue.breaches import check_first_observation, raise_breach, wrong_outcome
from rlglue.errors import ContractError
from rlglue.loop import UNLIMITED, Loop, in_stretches, mirror_by_hand, mirror_in, runnable, running
from rlglue.origins import Origin, note_origin
from rlglue.pairing import AGENT_METHODS, ENVIRONMENT_METHODS, callable_side, create, with_spec
from rlglue.protocols import Agent, Environment

NO_EPISODE = "No episode is under way: it has terminated or was cut off. Call rl_start first."


class RLGlue:
    """Connects an environment class and an agent class.

    The counters are the course's. `num_steps` starts an episode at 1 and skips the terminal transition, so a finished
    episode of T transitions leaves T, and a cap of N permits N − 1 transitions.

    Args:
        cumulative: Let `total_reward` and `num_steps` run on from `rl_init`, as the course's other glue does.
        compiled: False runs `@compiled` classes as plain Python, for the debugger.

    Attributes:
        environment, agent: The user's own objects, up to date after every call and free to change between calls.
        truncated: Whether the episode was cut off. `rl_step` reports only termination.
    """

    def __init__(self, env_class: Any, agent_class: Any, *, cumulative: bool = False, compiled: bool = True) -> None:
        self.environment, self.agent = create(env_class, agent_class)
        self.total_reward: Any = None
        self.last_action: Any = None
        self.num_steps: Any = None
        self.num_episodes: Any = None
        self.truncated = False
        self._cumulative = cumulative
        self._compiled = compiled
        self._running = False
        self._is_unhindered = (
            False  # whether an episode is under way whose steps are plain Python with nothing to check
        )
        self._by_hand: Any = None
        self._environment: Environment = self.environment
        self._agent: Agent = self.agent
        self._pair: tuple[Environment | None, Agent | None] = (None, None)

    def rl_init(
        self, agent_init_info: dict[str, Any] | None = None, env_init_info: dict[str, Any] | None = None
    ) -> None:
        """Start a run: initialise the environment, then the agent."""
        self.environment.env_init({} if env_init_info is None else env_init_info)
        agent_info = {} if agent_init_info is None else agent_init_info
        self.agent.agent_init(with_spec(agent_info, self.environment, type(self.agent)))
        note_origin(self.agent, Origin.of(agent_info, self.environment, env_init_info or {}))
        self.total_reward, self.num_steps, self.num_episodes = 0.0, 0, 0
        self._connect()

    def _connect(self) -> None:
        if self.num_steps is None:
            raise ContractError("Call rl_init before the first episode.")
        self._pair = (self.environment, self.agent)
        self._environment = callable_side(self.environment, ENVIRONMENT_METHODS, self._compiled, by_hand=True)
        self._agent = callable_side(self.agent, AGENT_METHODS, self._compiled, by_hand=True)
        self._loop = Loop(self.environment, self.agent)
        self._mirror = runnable(self._loop, "episode", self._compiled)
        self._mirror_in_use = mirror_in(self._loop, self._mirror)
        self._by_hand = self._mirror and mirror_by_hand(self._loop)
        self._explain = partial(raise_breach, environment=self.environment, agent=self.agent)
        self._is_plain = not (self._mirror or self._loop.num_actions or self._loop.real)
        self._note_running(self._running)

    def _note_running(self, is_running: bool) -> None:
        self._running, self._is_unhindered = is_running, is_running and self._is_plain

    def _reset(self) -> None:
        if self.environment is not self._pair[0] or self.agent is not self._pair[1]:
            self._connect()
        if not self._cumulative:
            self.total_reward, self.num_steps = 0.0, 1
        self.truncated = False

    def _start_environment(self) -> Any:
        if self.environment.truncated:  # a needless change would have compiled code load the environment again
            self.environment.truncated = False
        return self._environment.env_start()

    def rl_start(self, agent_start_info: Any = None, env_start_info: Any = None) -> tuple[Any, Any]:
        """Start an episode, and return (observation, action). As in the course, the arguments are ignored."""
        self._reset()
        if self._by_hand and (observation := self._start_compiled()) is not NotImplemented:
            self.last_action = self._loop.action
        else:
            observation = self._start_environment()
            check_first_observation(observation)
            self._loop.arrive(observation)
            self.last_action = self._agent.agent_start(observation)
        self._note_running(True)
        return observation, self.last_action

    def _start_compiled(self) -> Any:
        try:
            return self._by_hand.call_by_hand("start_by_hand", (), self._explain)
        except Exception as error:
            self._explain(error)
            raise

    def rl_step(self) -> tuple[Any, Any, Any, Any]:
        """Make one transition, and return (reward, observation, action, terminal). The last action is None."""
        action = self.last_action
        try:
            if self._is_unhindered and action is not None:
                has_legal = False
            else:
                if not self._running:
                    raise ContractError(NO_EPISODE)
                if self._by_hand and (step := self._step_compiled(action)):
                    return step
                action, has_legal = self._loop.admit(action), self._loop.legal is not None
            outcome = self._environment.env_step(action)
            reward, observation, terminal = outcome
            self.total_reward += reward
            if terminal:
                self.num_episodes += 1
                self._running = self._is_unhindered = False
                self._agent.agent_end(reward)
                return reward, observation, None, terminal
            self.num_steps += 1
            if has_legal:
                self._loop.arrive(observation)
            action = self.last_action = self._agent.agent_step(reward, observation)
        except Exception as error:
            raise_breach(error, self.environment, self.agent)
            raise
        if self.environment.truncated:
            self.truncated, self._running, self._is_unhindered = True, False, False
            self._agent.agent_truncate()
        return reward, observation, action, terminal

    def _step_compiled(self, action: Any) -> tuple[Any, Any, Any, Any] | None:
        """`rl_step` with one call of machine code for both sides. None where that would be slower."""
        loop = self._loop
        if loop.action is not action:
            loop.action = action
        step = self._by_hand.call_by_hand("step_by_hand", (), self._explain)
        if step is NotImplemented:
            return None
        reward, observation, terminal = step
        self.total_reward += reward
        if terminal:
            self.num_episodes += 1
            self._running = False
            return reward, observation, None, terminal
        self.num_steps += 1
        action = self.last_action = loop.action
        if self.environment.truncated:
            self.truncated, self._running = True, False
        return reward, observation, action, terminal

    def rl_episode(self, max_steps_this_episode: int = 0) -> bool:
        """Play an episode until `num_steps` reaches the cap (0 for none). True if it terminated, False if cut off."""
        self._reset()
        loop, mirror = self._loop, self._mirror
        cap = int(min(max_steps_this_episode - self.num_steps, UNLIMITED)) if max_steps_this_episode else UNLIMITED
        loop.over = True
        try:
            if self._mirror_in_use is None or not self._mirror_in_use.is_worth_opening(max(1, loop.steps)):
                loop.episode(UNLIMITED, cap, self.total_reward)
            else:
                with running(loop, "episode", mirror) as episode:
                    in_stretches(lambda count: episode(count, cap, float(self.total_reward)))
        except Exception as error:
            raise_breach(error, self.environment, self.agent)
            raise
        terminal = loop.terminal
        self.total_reward, self.last_action = loop.total, loop.action
        self.num_steps += loop.steps
        if terminal:
            self.num_steps -= 1  # the course does not count the terminal transition
            self.num_episodes += 1
        self.truncated = not terminal
        self._note_running(not (terminal or self.environment.truncated))  # the course can step on after a cap
        return terminal

    def rl_env_start(self) -> Any:
        """Start the environment alone. Both of the course's glues reset the counters here."""
        self._reset()
        self.total_reward, self.num_steps = 0.0, 1
        self._note_running(True)
        observation = self._start_environment()
        self._loop.arrive(observation)
        return observation

    def rl_env_step(self, action: Any) -> Any:
        """Step the environment alone, counting as `rl_step` does, and return (reward, observation, terminal)."""
        try:
            action = self._loop.admit(action)
        except (TypeError, ValueError) as error:
            raise_breach(error, self.environment, self.agent)
            raise
        outcome = self._environment.env_step(action)
        if len(outcome) != 3:
            raise wrong_outcome(len(outcome))
        reward, terminal = outcome[0], outcome[2]
        self.total_reward += reward
        if terminal:
            self.num_episodes += 1
        else:
            self.num_steps += 1
            self._loop.arrive(outcome[1])
        self.truncated = self.environment.truncated and not terminal
        return outcome

    def rl_agent_start(self, observation: Any) -> Any:
        """Call the agent's `agent_start` alone, and return its action."""
        return self._agent.agent_start(observation)

    def rl_agent_step(self, reward: float, observation: Any) -> Any:
        """Call the agent's `agent_step` alone, and return its action."""
        return self._agent.agent_step(reward, observation)

    def rl_agent_end(self, reward: float) -> None:
        """Call the agent's `agent_end` alone."""
        self._agent.agent_end(reward)

    def rl_agent_message(self, message: Any) -> Any:
        """Return the agent's answer to a message."""
        return self.agent.agent_message(message)

    def rl_env_message(self, message: Any) -> Any:
        """Return the environment's answer to a message."""
        return self.environment.env_message(message)

    def rl_cleanup(self) -> None:
        """End the run, on both sides."""
        self.environment.env_cleanup()
        self.agent.agent_cleanup()

    def rl_return(self) -> float:
        """`total_reward`: the sum of the episode's rewards so far, or with `cumulative` of the run's."""
        return self.total_reward

    def rl_num_steps(self) -> int:
        """`num_steps`, counted as the course counts it."""
        return self.num_steps

    def rl_num_episodes(self) -> int:
        """`num_episodes`, counted as the course counts it."""
        return self.num_episodes
