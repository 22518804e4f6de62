"""The RL-Glue contract between agents and environments, and the mediator that runs it."""

from rlglue.agent import BaseAgent
from rlglue.environment import BaseEnvironment
from rlglue.errors import CompileError, ContractError, Diverged, RLGlueError, SettingsError
from rlglue.marks import Fixed, compiled, kernel
from rlglue.model import Model
from rlglue.rl_glue import RLGlue
from rlglue.spec import Spec

__all__ = [
    "BaseAgent",
    "BaseEnvironment",
    "CompileError",
    "ContractError",
    "Diverged",
    "Fixed",
    "Model",
    "RLGlue",
    "RLGlueError",
    "SettingsError",
    "Spec",
    "compiled",
    "kernel",
]
