"""Prioritised sweeping: Sutton and Barto, 2nd edition, section 8.4."""

from typing import Any

from pydantic import Field

from agents.dyna_q import DynaQ, DynaQSettings
from agents.planning import PriorityQueue
from agents.planning.predecessors import NONE, Predecessors
from agents.policies import max_value
from rlglue import compiled


class PrioritisedSweepingSettings(DynaQSettings):
    alpha: float = Field(0.5, ge=0, description="Step size. 1 is best where nothing is left to chance.")
    planning_steps: int = Field(5, ge=1, le=10**6, description="The most updates after each real step.")
    theta: float = Field(1e-10, ge=0, description="A pair is queued if the size of its TD error exceeds this.")


@compiled(checked=False)
class PrioritisedSweeping(DynaQ):
    """Dyna that updates the pair with the largest TD error first, and then looks at the pairs that lead to it.

    As in the book's box, a real transition is only queued, and all updates come from the queue. The model keeps only
    the latest outcome of a pair. A pair that is already queued keeps the larger priority.

    Attributes:
        updates: How many updates have been made in this run.
    """

    Settings = PrioritisedSweepingSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.set_up(settings)
        num_pairs = self.num_states * self.num_actions
        self.queue = PriorityQueue(num_pairs, settings.theta)
        self.predecessors = Predecessors(self.num_states + 1, num_pairs)
        self.updates = 0

    def learn(self, reward: float, next_state: int) -> None:
        """Steps (d) to (g) of the book's box."""
        pair = self.state * self.num_actions + self.action
        self.model.store(self.state, self.action, reward, next_state)
        self.predecessors.link(pair, next_state)
        self.delta = self.enqueue(pair)
        self.plan(self.planning_steps)

    def plan(self, steps: int) -> None:
        for _ in range(steps):
            if not self.queue.count:
                break
            state, action = divmod(int(self.queue.pop()), self.num_actions)
            self.update(state, action, self.model.rewards[state, action], self.model.next_states[state, action])
            self.updates += 1
            pair = self.predecessors.first[state]
            while pair != NONE:
                self.enqueue(int(pair))
                pair = self.predecessors.following[pair]

    def enqueue(self, pair: int) -> float:
        """Queue a pair with priority P = |δ| if P > θ, where δ = R + γ max_a Q(S′, a) − Q(S, A). Returns δ."""
        state, action = divmod(pair, self.num_actions)
        best = max_value(self.q[self.model.next_states[state, action]], self.num_actions)
        delta = float(self.model.rewards[state, action] + self.gamma * best - self.q[state, action])
        self.queue.push(pair, abs(delta))
        return delta
