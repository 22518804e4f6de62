"""Run a file written for the course's template, with its reset / act / reward interface, as an RL-Glue agent."""

import io
import random
from contextlib import redirect_stdout
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from experiments.harness.classes import execute_file
from rlglue import BaseAgent, ContractError
from rlglue.settings import AgentSettings

METHODS = ("reset", "act", "reward")
_MODULE = "template_agent_file"


class TemplateSettings(AgentSettings):
    file: Path = Field(description="The Python file.")
    name: str = Field("Agent", description="The class in it.")
    niter: int = Field(ge=1, description="The experiment's max_steps: the template asks for no action after the last.")


class TemplateAgent(BaseAgent):
    """Makes the calls that the course's runner makes, and no others.

    A game is one `reset(x_range)`, then for each move `act(observation)` and `reward(observation, action, reward)`.
    `reward` gets the observation from before the move, and the very object that `act` returned.
    """

    Settings = TemplateSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        self.settings = self.Settings.read(self, agent_info)
        spec = self.settings.environment(self)
        self.x_range = spec.low[0], spec.high[0]
        self.is_built = False  # not until it plays: an experiment also initialises an agent just to check its settings

    def build(self) -> None:
        """Execute the file afresh, so that no global or class attribute carries learning from run to run."""
        file, name = self.settings.file.resolve(), self.settings.name
        numpy_seed, python_seed = np.random.randint(2**32, size=2, dtype=np.int64).tolist()
        with redirect_stdout(io.StringIO()):  # a banner need not be printed again for each run
            module = execute_file(file, _MODULE)
        if not callable(factory := getattr(module, name, None)):
            raise ContractError(f"{file} has no class {name}.")
        try:
            agent = factory()
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # from inside the constructor
                raise
            raise ContractError(f"{name} must be built with no arguments: {error}.") from None
        if missing := [method for method in METHODS if not callable(getattr(agent, method, None))]:
            raise ContractError(f"{name} has no method {' or '.join(missing)}. It needs {', '.join(METHODS)}.")
        self.reset, self.act, self.reward = agent.reset, agent.act, agent.reward
        # The template's instances share one generator, so they differ even if the file seeds it. Ours must too.
        np.random.seed(numpy_seed)
        random.seed(python_seed)
        self.is_built = True

    def agent_start(self, observation: np.ndarray) -> int:
        if not self.is_built:
            self.build()
        self.reset(list(self.x_range))
        self.moves = 0
        return self.choose(observation)

    def agent_step(self, reward: float, observation: np.ndarray) -> int:
        self.reward(self.observation, self.action, reward)
        self.moves += 1
        return self.choose(observation) if self.moves != self.settings.niter else 1  # dropped at the cut-off

    def agent_end(self, reward: float) -> None:
        self.reward(self.observation, self.action, reward)

    def choose(self, observation: np.ndarray) -> int:
        self.observation = tuple(observation.tolist())
        self.action = self.act(self.observation)
        return action_index(self.action)


def action_index(action: Any) -> int:
    """0, 1 or 2 for a negative, zero or positive number, which may be the only entry of a list or array."""
    value = action
    if type(value) is not int and not isinstance(value, Real):
        entries = np.ravel(np.asarray(action, object))
        value = entries[0] if len(entries) == 1 else None
    if type(value) is int or isinstance(value, Real | np.bool_):
        if value == 0:
            return 1
        if value == value:  # not NaN
            return 0 if value < 0 else 2
    raise ContractError(
        f"act returned {action!r}. It must return one number: negative for left, 0, positive for right."
    )
