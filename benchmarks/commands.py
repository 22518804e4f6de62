"""How long a user waits for a small command, and for the result of an edit."""

import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Row, command_seconds

AGENT = """
import numpy as np

from rlglue import BaseAgent, compiled


@compiled
class Learner(BaseAgent):
    def agent_init(self, info):
        self.rng = np.random.default_rng(info["seed"])
        self.q = np.zeros((info["num_states"], info["num_actions"]))

    def agent_start(self, state):
        best = np.flatnonzero(self.q[state] == self.q[state].max())
        self.state = state
        self.action = self.rng.integers(4) if self.rng.random() < 0.1 else self.rng.choice(best)
        return self.action

    def agent_step(self, reward, state):
        self.agent_end(reward + self.q[state].max())
        return self.agent_start(state)

    def agent_end(self, target):
        self.q[self.state, self.action] += {alpha} * (target - self.q[self.state, self.action])
"""
BUILT_IN, OWN = (f"run --env CliffWalking --agent {agent}" for agent in ("QLearning", "learner.py"))


def measure() -> list[Row]:
    with TemporaryDirectory() as folder:

        def wait(arguments: str) -> float:
            return command_seconds(arguments, folder, cache=folder)

        def after_edit(alpha: float) -> float:
            Path(folder, "learner.py").write_text(AGENT.format(alpha=alpha), encoding="utf-8")
            return wait(OWN)

        def warm(arguments: str) -> float:
            return statistics.median(wait(arguments) for _ in range(5))

        edited = statistics.median(map(after_edit, (0.3, 0.4, 0.6)))
        return [
            Row("`rlglue --help`", "s", warm("--help"), target="under 0.3"),
            Row("`rlglue run`, warm, with QLearning", "s", warm(BUILT_IN), target="under 0.6"),
            Row("the same with a small `@compiled` agent of one's own", "s", warm(OWN)),
            Row("the same after an edit to that agent", "s", edited, target="under 3"),
        ]
