"""Three trials for chapter 8, which count the updates of planning, not the steps of experience."""

import numpy as np

from agents.dynamic_programming import Sweeper
from agents.planning.problems import SweepSettings
from agents.planning.value_table import ValueTable
from agents.policies import epsilon_greedy, max_value
from environments import Maze, RandomTask
from environments.maze.maps import LAYOUTS
from experiments.harness.seeding import Seeds
from rlglue import Diverged, RLGlue, compiled
from rlglue.pairing import callable_side

MOST_EPISODES, MOST_STEPS = 100_000, 10**8


def finer_maze(doublings: int) -> str:
    """The Dyna maze with its columns and its rows doubled in turn. The start stays one cell."""
    cells = np.array([list(row) for row in LAYOUTS["dyna"].split()])
    cells = cells.repeat(2 ** (doublings // 2), axis=0).repeat(2 ** ((doublings + 1) // 2), axis=1)
    cells.flat[np.flatnonzero(cells == "S")[1:]] = "."
    return "\n".join(map("".join, cells))


def updates_to_solve(seeds: Seeds, agent: type, settings: dict, doublings: int, compiled: bool) -> dict[str, int]:
    """Play episodes until the greedy path is at most a fifth longer than the shortest."""
    glue = RLGlue(Maze, agent, compiled=compiled)
    glue.rl_init(settings | {"seed": seeds.agent}, {"layout": finer_maze(doublings)})
    maze, steps = glue.environment, 0
    for _ in range(MOST_EPISODES):
        glue.rl_episode(MOST_STEPS)
        steps += glue.num_steps
        cell = maze.starts[0]
        for _ in range(int(1.2 * maze.shortest_path)):
            cell = maze.moves[0, cell, glue.agent.q[cell].argmax()]
            if maze.distances[0, cell] == 0:
                return {"updates": getattr(glue.agent, "updates", steps * (1 + glue.agent.planning_steps))}
    raise Diverged(f"The maze was not solved in {MOST_EPISODES:,} episodes.")


def sample_errors(seeds: Seeds, branching: int, updates: np.ndarray) -> dict[str, np.ndarray]:
    """The squared error of the mean of sampled successors' values, after each of these numbers of updates."""
    rng = np.random.default_rng(seeds)
    successors = rng.standard_normal(branching)
    estimates = rng.choice(successors, updates[-1]).cumsum()[updates - 1] / updates
    return {"squared_error": (estimates - successors.mean()) ** 2}


@compiled(checked=False)
class ExpectedUpdates(ValueTable):
    """One-step planning with expected updates on a random task (section 8.6). `values` holds max_a Q(s, a)."""

    def __init__(self, task: RandomTask, gamma: float, on_policy: bool, seed: int) -> None:
        super().__init__(task.model(), SweepSettings(gamma=gamma))
        self.task, self.on_policy, self.rng = task, on_policy, np.random.default_rng(seed)
        self.action_values = np.zeros(self.legal.shape)
        self.truth = Sweeper(task.model(), SweepSettings(gamma=1))
        self.state, self.pair = task.env_start(), 0

    def plan(self, updates: int) -> None:
        """Update all pairs in turn, or else those that ε-greedy episodes meet."""
        for _ in range(updates):
            if self.on_policy:
                action = epsilon_greedy(self.action_values[self.state], self.num_actions, 0.1, self.rng)
                self.update(self.state, action)
                _, state, terminal = self.task.env_step(action)
                self.state = self.task.env_start() if terminal else state
            else:
                self.update(self.pair // self.num_actions, self.pair % self.num_actions)
                self.pair = (self.pair + 1) % self.action_values.size

    def update(self, state: int, action: int) -> None:
        """Q(s, a) ← Σ_{s′, r} p(s′, r | s, a) [r + γ max_a′ Q(s′, a′)]   (equation 8.1)"""
        self.action_values[state, action] = self.q(state, action)
        self.values[state] = max_value(self.action_values[state], self.num_actions)

    def estimated_value(self) -> float:
        """One backup of the start state's greedy action."""
        return self.q(0, int(self.action_values[0].argmax()))

    def true_value(self) -> float:
        """The start state's value under the greedy policy, to about 0.001. Only the states that it reaches matter."""
        policy, reached, is_reached = np.zeros(self.legal.shape), [0], np.zeros(len(self.values), np.bool_)
        is_reached[0] = True
        for state in reached:
            action = self.action_values[state].argmax()
            policy[state, action] = 1.0
            for successor in self.task.successors[state, action]:
                if not is_reached[successor]:
                    is_reached[successor] = True
                    reached.append(int(successor))
        self.truth.states = np.array(reached[::-1])
        while self.truth.evaluation_sweep(policy) > 1e-4:
            pass
        return self.truth.values[0]

    def curve(self, updates: np.ndarray, is_estimate: bool) -> np.ndarray:
        values = np.zeros(len(updates))
        for point in range(len(updates)):
            self.plan(int(updates[point] - updates[max(point - 1, 0)]))
            values[point] = self.estimated_value() if is_estimate else self.true_value()
        return values


def start_values(seeds: Seeds, env_info: dict, updates: np.ndarray, compiled: bool) -> dict[str, np.ndarray]:
    """On one random task, the start state's value after each of these numbers of updates, which begin at 0."""
    task, curves = RandomTask(), {}
    task.env_init(env_info | {"seed": seeds.environment})
    for measure, gamma in (("true", 1.0), ("estimated", 0.9)):
        for order in ("uniform", "on-policy"):
            planner = ExpectedUpdates(task, gamma, order == "on-policy", seeds.agent)
            curve = callable_side(planner, ("curve",), compiled).curve
            curves[f"{measure} {order}"] = curve(updates, measure == "estimated")
    return curves
