"""The agent's half of the contract."""

from typing import Any


class BaseAgent:
    """An RL-Glue agent. As in the course, any method may be left out, and the constructor takes no arguments.

    A value-based agent also offers `action_values(observation)`, and a policy-based one
    `greedy_action(observation)`. An agent whose update is no longer finite raises `Diverged`.
    """

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        """Start a run: forget everything learned.

        Beside the user's settings, `agent_info` holds the environment's `spec`, `num_actions` and `num_states`
        where these are discrete, and in an experiment the run's `seed`.
        """

    def agent_start(self, observation: Any) -> Any:
        """Start an episode, and return its first action."""

    def agent_step(self, reward: float, observation: Any) -> Any:
        """Learn from a transition that did not terminate, and return the next action."""

    def agent_end(self, reward: float) -> None:
        """Learn from the transition into a terminal state."""

    def agent_truncate(self) -> None:
        """The episode was cut off after the last `agent_step`, whose action is dropped. Nothing terminated."""

    def agent_cleanup(self) -> None:
        """End the run."""

    def agent_message(self, message: Any) -> Any:
        """Answer a question from the experiment."""
