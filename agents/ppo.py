"""Proximal policy optimisation (Schulman et al., 2017), with generalised advantages (Schulman et al., 2016)."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from agents.network import Adam, Network
from agents.network.distributions import Categorical, Gaussian
from agents.network.scaling import RewardScale
from agents.network.settings import DeepSettings
from agents.network.training import clip_gradient, decayed, require_bounded
from agents.replay import Rollout, RolloutBatch
from rlglue import BaseAgent, SettingsError, compiled


class PPOSettings(DeepSettings):
    takes_real_actions = True

    alpha: float = Field(0.0003, ge=0, description="Adam's step size, for both networks.")
    alpha_halved_at: int | None = Field(
        None, ge=1, le=10**15, description="With this T, the step size after t steps is alpha / (1 + (t/T)²)."
    )
    activation: Literal["relu", "tanh"] = Field("tanh", description="That of the hidden layers.")
    rollout_steps: int = Field(2048, ge=2, description="Steps taken between improvements of the policy.")
    epochs: int = Field(10, ge=1, le=1000, description="Passes over those steps.")
    batch_size: int = Field(64, ge=1, le=2**16, description="Steps in each update.")
    lambda_: float = Field(0.95, ge=0, le=1, description="Decay of the TD errors that make up an advantage.")
    clip: float = Field(0.2, gt=0, description="ε: a ratio of probabilities earns nothing beyond 1 ± this.")
    entropy_weight: float = Field(0.0, ge=0, description="Bonus for the policy's entropy.")
    gradient_clip: float | None = Field(0.5, gt=0, description="Longest gradient of each network; None is no limit.")
    sigma: float = Field(0.5, ge=1e-6, le=1e6, description="First deviation of a real action, whose bounds are ±1.")
    scale_rewards: bool = Field(True, description="Divide rewards by the running size of their discounted sums.")


@compiled(checked=False)
class PPO(BaseAgent):
    """An actor network π and a critic network v, which take many small steps on each rollout of experience.

    The actor climbs the clipped objective, and the critic descends the squared error from the return G = Â + v(S):

        L = min(r Â, clip(r, 1 − ε, 1 + ε) Â),   r = π(A | S) / π_old(A | S)           (2017, equation 7)
        Â_t = δ_t + γ λ Â_{t+1},                 δ_t = R_{t+1} + γ v(S_{t+1}) − v(S_t)   (2017, equations 11 and 12)

    Â stops at the end of an episode and of the rollout. Only a termination drops v(S_{t+1}), so a cut-off bootstraps.
    The policy is categorical, or Gaussian for real-valued actions. docs/deep.md lists the departures from the paper.

    Attributes:
        delta: The TD error of the latest step, in the units of the environment's rewards.
    """

    Settings = PPOSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec = settings.environment(self)
        width, real_actions, batch = len(spec.low), len(spec.action_low), settings.batch_size
        if "sigma" in settings.model_fields_set and not real_actions:
            raise SettingsError(f"{type(self).__name__}: the actions are discrete, and only real ones would use sigma.")
        self.rng = settings.new_generator()
        self.alpha, self.halved_at = settings.alpha, float(settings.alpha_halved_at or math.inf)
        self.gamma, self.lambda_, self.epochs = settings.gamma, settings.lambda_, settings.epochs
        self.clip, self.entropy_weight = settings.clip, settings.entropy_weight
        self.gradient_clip, self.scale_rewards = settings.gradient_clip or math.inf, settings.scale_rewards

        def network(outputs: int, gain: float, spare: int = 0) -> Network:
            sizes = (width, *settings.hidden_units, outputs)
            made = Network(sizes, self.rng, batch, activation=settings.activation, tiled=True, spare=spare)
            for weights in made.weights:
                weights *= gain if weights is made.weights[-1] else math.sqrt(2)
            return made

        outputs = real_actions or spec.num_actions
        self.actor, self.critic = network(outputs, 0.01, real_actions), network(1, 1.0)  # π starts nearly even
        self.policy = Gaussian(self.actor, spec, settings.sigma) if real_actions else Categorical(outputs)
        self.actor_adam, self.critic_adam = Adam(self.actor.size, epsilon=1e-5), Adam(self.critic.size, epsilon=1e-5)
        self.scaling = settings.scaling(spec)
        self.reward_scale = RewardScale(self.gamma)
        self.rollout = Rollout(settings.rollout_steps, width, self.policy.draw_size)
        self.batch = RolloutBatch(batch, width, self.policy.draw_size)

        self.actor_errors, self.critic_errors = np.zeros((batch, outputs), np.float32), np.zeros((batch, 1), np.float32)
        self.state, self.value, self.delta, self.steps = np.zeros(width, np.float32), 0.0, 0.0, 0

    def agent_start(self, observation: Any) -> Any:
        self.rollout.end_episode()
        self.reward_scale.start_episode()
        self.see(observation)
        return self.choose()

    def agent_step(self, reward: float, observation: Any) -> Any:
        self.see(observation)
        self.record(reward, self.value)
        return self.choose()

    def agent_end(self, reward: float) -> None:
        self.record(reward, 0.0)

    def see(self, observation: Any) -> None:
        """Make the observation the present state, and find its value."""
        self.scaling.observe(observation)
        self.scaling.apply(observation, self.state)
        self.value = float(self.critic.evaluate(self.state)[0])

    def choose(self) -> Any:
        """Draw an action, and begin the rollout's next step with it."""
        rollout, t = self.rollout, self.rollout.filled
        outputs, draw = self.actor.evaluate(self.state), rollout.actions[t]
        require_bounded(outputs, "policy's outputs")
        self.policy.sample(outputs, self.rng, draw)
        rollout.states[t], rollout.values[t] = self.state, self.value
        rollout.log_probabilities[t] = self.policy.log_probability(outputs, draw)
        return self.policy.action(draw)

    def record(self, reward: float, next_value: float) -> None:
        """Complete the step with its TD error, and learn once the rollout is full."""
        rollout, t = self.rollout, self.rollout.filled
        unit = self.reward_scale.observe(reward) if self.scale_rewards else 1.0
        delta = float(reward) / unit + self.gamma * next_value - float(rollout.values[t])
        rollout.deltas[t], rollout.is_last[t], self.delta = delta, False, delta * unit
        rollout.filled += 1
        self.steps += 1
        if rollout.filled == rollout.length:
            self.learn(rollout)
            rollout.filled = 0
            self.value = float(self.critic.evaluate(self.state)[0])  # the critic has changed

    def learn(self, rollout: Rollout) -> None:
        self.estimate_advantages(rollout)
        self.actor_adam.step_size = self.critic_adam.step_size = decayed(self.alpha, self.halved_at, self.steps)
        for _ in range(self.epochs):
            rollout.shuffle(self.rng)
            for start in range(0, rollout.length, len(self.batch.states)):
                rollout.gather(start, self.batch)
                self.update_actor(self.batch)
                self.update_critic(self.batch)

    def estimate_advantages(self, rollout: Rollout) -> None:
        """Find each step's Â and G, and then give the Â a mean of 0 and a standard deviation of 1."""
        require_bounded(rollout.deltas, "TD errors")
        advantages, advantage = rollout.advantages, 0.0
        for t in range(rollout.length - 1, -1, -1):
            following = 0.0 if rollout.is_last[t] else advantage
            advantage = rollout.deltas[t] + self.gamma * self.lambda_ * following  # equation 11
            advantages[t], rollout.returns[t] = advantage, advantage + rollout.values[t]
        advantages[:] = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    def update_actor(self, batch: RolloutBatch) -> None:
        """One step up the mean of L. Its gradient is r Â ∇ln π, or 0 where the clipped term is the lesser."""
        rows = batch.rows
        states, errors = batch.states[:rows], self.actor_errors[:rows]
        outputs = self.actor.forward(states)
        self.actor.spare_gradient[:] = 0
        for row in range(rows):
            draw, advantage = batch.actions[row], batch.advantages[row]
            change = self.policy.log_probability(outputs[row], draw) - batch.log_probabilities[row]
            ratio = math.exp(min(change, 20.0))  # a larger one could overflow
            is_clipped = ratio > 1 + self.clip if advantage > 0 else ratio < 1 - self.clip
            weight = 0.0 if is_clipped else ratio * advantage
            self.policy.set_errors(outputs[row], draw, weight / rows, self.entropy_weight / rows, errors[row])
        self.actor.backward(states, errors)
        clip_gradient(self.actor, self.gradient_clip)
        self.actor_adam.step(self.actor.parameters, self.actor.gradient)

    def update_critic(self, batch: RolloutBatch) -> None:
        """One step down the mean of (G − v(S))² / 2."""
        rows = batch.rows
        states, errors = batch.states[:rows], self.critic_errors[:rows]
        values = self.critic.forward(states)
        for row in range(rows):
            errors[row, 0] = (batch.returns[row] - values[row, 0]) / rows
        self.critic.backward(states, errors)
        clip_gradient(self.critic, self.gradient_clip)
        self.critic_adam.step(self.critic.parameters, self.critic.gradient)

    def greedy_action(self, observation: Any) -> Any:
        """The likeliest action. The running mean and deviation stay as they are."""
        state = np.zeros(len(self.state))
        self.scaling.apply(observation, state)
        outputs = self.actor.evaluate(state)
        require_bounded(outputs, "policy's outputs")
        return self.policy.likeliest(outputs)
