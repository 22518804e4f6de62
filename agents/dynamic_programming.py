"""Dynamic programming: Sutton and Barto, 2nd edition, chapter 4.

Each function takes a `Model`, an environment that offers `model()`, or the class of one with its settings in
`env_info`. The other keywords are those of `SweepSettings`: gamma, theta, in_place, sweeps, max_sweeps, history and
compiled.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from agents.planning.convergence import Progress, check_attained, check_bounded, check_policy
from agents.planning.problems import read_problem
from agents.planning.solution import Solution, heading_for_the_end, improved
from agents.planning.value_table import ValueTable
from rlglue import SettingsError, compiled


def policy_evaluation(problem: Any, policy: Any = None, **settings: Any) -> Solution:
    """Iterative policy evaluation (section 4.1): the values of a policy, by default the uniformly random one."""
    model, options = read_problem(problem, settings)
    table, progress = Sweeper(model, options), Progress(model, options)
    _evaluate(table, model.policy_table(policy), progress)
    return progress.solution(table.values)


def policy_iteration(problem: Any, policy: Any = None, **settings: Any) -> Solution:
    """Policy iteration (section 4.3): evaluate a policy, make it greedy, and repeat until it is stable.

    The first policy by default heads for the nearest end. With γ = 1 the answer is the best of the policies that end.
    """
    model, options = read_problem(problem, settings)
    if options.sweeps is not None:
        raise SettingsError("policy_iteration takes no number of sweeps. For rougher evaluations, give a larger theta.")
    table, progress = Sweeper(model, options), Progress(model, options)
    policies = [heading_for_the_end(model) if policy is None else policy]
    while True:
        chances = model.policy_table(policies[-1])
        _evaluate(table, chances, progress)
        policy = improved(model, chances, table.values, options.gamma)
        if np.array_equal(model.policy_table(policy), chances):
            return replace(progress.solution(table.values), policy=policy, policies=policies)
        policies.append(policy)


def value_iteration(problem: Any, **settings: Any) -> Solution:
    """Value iteration (section 4.4): the optimal values, and a policy that attains them."""
    model, options = read_problem(problem, settings)
    table, progress = Sweeper(model, options), Progress(model, options)
    sweep = table.fast("optimality_sweep")
    for _ in progress.sweeps(table.values, watch=check_bounded):
        progress.delta = sweep()
    solution = progress.solution(table.values)
    check_attained(model, solution, options)
    return solution


def _evaluate(table: Sweeper, policy: np.ndarray, progress: Progress) -> None:
    check_policy(progress.model, policy, progress.settings)
    sweep = table.fast("evaluation_sweep")
    for _ in progress.sweeps(table.values):
        progress.delta = sweep(policy)


@compiled(checked=False)
class Sweeper(ValueTable):
    """The inner loops of the book's boxes. Each visits the states in rising order, and returns Δ, the largest change.

    `self.q(s, a)` is Σ_{s′, r} p(s′, r | s, a) [r + γ V(s′)].
    """

    def evaluation_sweep(self, policy: np.ndarray) -> float:
        """V(s) ← Σ_a π(a | s) Σ_{s′, r} p(s′, r | s, a) [r + γ V(s′)]   (equation 4.5)"""
        for state in self.states:
            value = 0.0
            for action in range(self.num_actions):
                if policy[state, action] > 0:
                    value += policy[state, action] * self.q(state, action)
            self.write(state, value)
        return self.end_sweep()

    def optimality_sweep(self) -> float:
        """V(s) ← max_a Σ_{s′, r} p(s′, r | s, a) [r + γ V(s′)]   (equation 4.10)"""
        for state in self.states:
            value = -math.inf
            for action in range(self.num_actions):
                if self.legal[state, action]:
                    value = max(value, self.q(state, action))
            self.write(state, value)
        return self.end_sweep()
