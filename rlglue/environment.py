"""The environment's half of the contract."""

from typing import Any

from rlglue.spec import Spec


class BaseEnvironment:
    """An RL-Glue environment. As in the course, any method may be left out, and the constructor takes no arguments.

    An environment that can draw itself also offers `render()`, which returns an RGB array of its present state.
    One whose episodes never end sets the class attribute `continuing = True`, so that no experiment waits for one.

    Attributes:
        spec: The actions and observations, set by `env_init`. The course's environments have none.
        truncated: Set it in `env_step` to cut the episode off without terminating it. The glue clears it.
    """

    spec: Spec
    truncated: bool = False

    def __init__(self) -> None:
        self.reward_obs_term: Any = (None, None, None)  # the course's environments expect it

    def env_init(self, env_info: dict[str, Any]) -> None:
        """Start a run. In an experiment, `env_info` holds the run's `seed` beside the user's settings."""

    def env_start(self) -> Any:
        """Start an episode, and return its first observation."""

    def env_step(self, action: Any) -> Any:
        """Take an action, and return (reward, observation, terminal)."""

    def env_cleanup(self) -> None:
        """End the run."""

    def env_message(self, message: Any) -> Any:
        """Answer a question from the experiment."""
