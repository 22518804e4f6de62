"""Prioritised sweeping: Sutton and Barto, 2nd edition, section 8.4."""

from typing import Any

import numpy as np
from pydantic import Field

from agents.divergence import finite
from agents.dyna_q import DynaQ, DynaQSettings
from agents.planning import PriorityQueue
from agents.planning.count_model import CountModel
from agents.policies import max_value
from rlglue import compiled


class PrioritisedSweepingSettings(DynaQSettings):
    alpha: float = Field(1.0, ge=0, description="Step size. The model already averages, so 1 is usually best.")
    planning_steps: int = Field(5, ge=1, le=10**6, description="The most updates after each real step.")
    theta: float = Field(1e-10, ge=0, description="A pair is queued if the size of its error exceeds this.")
    latest_only: bool = Field(False, description="Model only a pair's latest outcome, for a maze that changes.")


@compiled(checked=False)
class PrioritisedSweeping(DynaQ):
    """Dyna that updates the pair with the largest error first, and then looks at the pairs that lead to it.

    A real transition is only queued, and all updates come from the queue. In a deterministic environment this is the
    book's box. For any other, it follows the text after the box: the model counts outcomes, and updates are expected
    ones. So it tends to the optimal values under chance too, but it is slow to forget. Where the environment changes,
    `latest_only` gives the model of the box.

    Attributes:
        updates: How many updates have been made in this run.
    """

    Settings = PrioritisedSweepingSettings
    model: CountModel  # type: ignore[assignment]

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.set_up(settings)
        num_pairs = self.num_states * self.num_actions
        self.model = CountModel(np.nan_to_num(self.q.max(axis=1), neginf=0.0), num_pairs)
        self.queue = PriorityQueue(num_pairs, settings.theta)
        self.latest_only, self.updates = settings.latest_only, 0

    def learn(self, reward: float, next_state: int) -> None:
        """Steps (d) to (g) of the book's box."""
        pair = self.state * self.num_actions + self.action
        self.delta = float(reward + self.gamma * self.model.values[next_state] - self.q[self.state, self.action])
        if self.latest_only:
            self.model.forget(pair)
        self.model.store(pair, reward, next_state)
        self.queue.push(pair, abs(self.error(pair)))
        self.plan(self.planning_steps)

    def plan(self, steps: int) -> None:
        """Q(S, A) ← Q(S, A) + α × error, for the first pair in the queue. Then queue the pairs that lead to S."""
        for _ in range(steps):
            if not self.queue.count:
                break
            pair = int(self.queue.pop())
            state, action = divmod(pair, self.num_actions)
            self.q[state, action] = finite(self.q[state, action] + self.alpha * self.error(pair))
            self.updates += 1
            for predecessor in self.model.revalue(state, max_value(self.q[state], self.num_actions)):
                self.queue.push(predecessor, abs(self.error(predecessor)))

    def error(self, pair: int) -> float:
        """Σ_{s′, r} p̂(s′, r | S, A) [r + γ max_a Q(s′, a)] − Q(S, A)   (equation 8.1). Its size is the priority."""
        state, action = divmod(pair, self.num_actions)
        return finite(self.model.expected_return(pair, self.gamma) - self.q[state, action])
