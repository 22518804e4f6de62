"""The testbed of Linke, Ady, White, Degris and White, "Adapting Behavior via Intrinsic Reward": a reconstruction."""

import math
from typing import Any

from environments.common import check_action
from environments.prediction.learners import Learners
from environments.prediction.memory import Memory
from environments.prediction.rewards import REWARDS, chosen_reward
from environments.prediction.settings import PredictionSettings
from environments.prediction.targets import Signals
from rlglue import BaseEnvironment, Diverged, Spec, compiled


@compiled(checked=False)
class PredictionTargets(BaseEnvironment):
    """Several learners each predict a signal, and the agent decides which of them gets a sample.

    Observation: always 0. It is a bandit, so the discount is 0.
    Actions: one for each target.
    Dynamics: the chosen target emits y ~ N(μ, σ²), and its learner alone updates. Then every mean drifts or jumps.
    Reward: intrinsic, a function of that update. The agent is judged not by it but by `rmse()`, which compares all
        predictions with the true means on every step, after the update and before the means move.
    Start: predictions are 0, and means are as the table of targets says.
    End: none. The task is continuing, so give the experiment `total_steps`. A later `env_start` resets nothing.

    Namesakes: `problem` selects Drifter-Distractor, its switched version or Jumpy Eight-Action. Most of their numbers
    are assumptions, listed in environments/prediction/reconstruction.py.
    """

    Settings = PredictionSettings
    continuing = True

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.rng = settings.new_generator()
        self.signals = Signals(settings.phases(), settings.switch_step, settings.bound, self.rng)
        count, reward = self.signals.count, settings.reward
        self.spec = Spec(num_actions=count, num_states=1, discount=0)
        self.learners = Learners(count, settings)
        self.memory = Memory(
            count,
            beta=settings.beta,
            unbiased_averages=settings.unbiased_averages,
            window=settings.window,
            lag=settings.lag,
            variance_floor=settings.variance_floor,
            deviation_offset=settings.deviation_offset,
            choice=list(REWARDS).index(reward) if isinstance(reward, str) else 0,
        )
        self.intrinsic_reward = chosen_reward if isinstance(reward, str) else reward
        self.root_each_step = settings.root_each_step
        self.total_error = 0.0

    def env_start(self) -> int:
        return 0

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, self.signals.count)
        update = self.learners.learn(int(action), self.signals.sample(int(action)))
        reward = float(self.intrinsic_reward(update, self.memory))
        if not math.isfinite(reward):
            raise Diverged("The intrinsic reward is not finite.")
        error = self.mean_squared_error()
        self.total_error += math.sqrt(error) if self.root_each_step else error
        self.signals.move()
        return reward, 0, False

    def mean_squared_error(self) -> float:
        """The mean over all learners of (w − μ)², at present."""
        total = 0.0
        for target in range(self.signals.count):
            gap = self.learners.weights[target] - self.signals.means[target]
            total += gap * gap
        return total / self.signals.count

    def rmse(self) -> float:
        """The root mean squared error of the predictions, over all steps so far."""
        average = self.total_error / max(self.signals.age, 1)
        return average if self.root_each_step else math.sqrt(average)
