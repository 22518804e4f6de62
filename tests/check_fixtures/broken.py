"""Classes with one fault each. `diagnosis` is what `check` must say, and nothing else."""

import numpy as np
from check_fixtures.correct import (
    Cart,
    Corridor,
    DynaAgent,
    ExpectedAgent,
    QAgent,
    ReplayAgent,
    SarsaAgent,
    TileAgent,
    TraceAgent,
)
from check_fixtures.unusual import CapstoneAgent, PredictionAgent

from rlglue import Spec


class ForgetsTerminalReward(QAgent):
    diagnosis = "terminal-reward-ignored"

    def agent_end(self, reward):
        self.update(0.0)


class EmptyEnd(QAgent):
    diagnosis = "terminal-reward-ignored"

    def agent_end(self, reward):
        pass


class ForgetsStepReward(QAgent):
    diagnosis = "step-reward-ignored"

    def agent_step(self, reward, state):
        return super().agent_step(0.0, state)


class BootstrapsAtEnd(QAgent):
    diagnosis = "bootstraps-past-end"

    def agent_end(self, reward):
        self.update(reward + self.discount * self.q[self.state].max())


class BootstrapsAtEndUndiscounted(SarsaAgent):
    diagnosis = "bootstraps-past-end"

    def agent_end(self, reward):
        self.update(reward + self.q[self.state, self.action])


class PlansPastEnd(DynaAgent):
    diagnosis = "bootstraps-past-end"

    def backup(self, state, action):
        reward, following = self.model[state, action]
        self.q[state, action] += self.step_size * (
            reward + self.discount * self.q[following].max() - self.q[state, action]
        )


class ReplaysPastEnd(ReplayAgent):
    diagnosis = "bootstraps-past-end"

    def discount_of(self, terminal):
        return self.gamma


class Myopic(QAgent):
    diagnosis = "no-bootstrapping"

    def worth(self, state, action):
        return 0.0


class BootstrapsFromOldState(QAgent):
    diagnosis = "no-bootstrapping"

    def worth(self, state, action):
        return self.q[self.state].max()


class StoresStateEarly(QAgent):
    diagnosis = "wrong-state"

    def agent_step(self, reward, state):
        self.state = state
        return super().agent_step(reward, state)


class NeverStoresState(QAgent):
    diagnosis = "wrong-state"

    def agent_step(self, reward, state):
        first = self.state
        super().agent_step(reward, state)
        self.state = first
        return self.action


class StoresActionEarly(QAgent):
    diagnosis = "wrong-action"

    def agent_step(self, reward, state):
        self.action = self.choose(state)
        self.update(reward + self.discount * self.q[state].max())
        self.state = state
        return self.action


class NeverStoresAction(TileAgent):
    diagnosis = "wrong-action"

    def agent_step(self, reward, state):
        first = self.action
        action = super().agent_step(reward, state)
        self.action = first
        return action


class Descends(QAgent):
    diagnosis = "wrong-sign"

    def update(self, target):
        self.q[self.state, self.action] -= self.step_size * (target - self.q[self.state, self.action])


class ChoosesWorst(QAgent):
    diagnosis = "wrong-policy"

    def argmax(self, values):
        return super().argmax([-value for value in values])


class UpdatesACopy(QAgent):
    diagnosis = "never-learns"

    def update(self, target):
        value = self.q[self.state, self.action]
        value += self.step_size * (target - value)


class FixedStepSize(QAgent):
    diagnosis = "step-size-ignored"

    def update(self, target):
        self.q[self.state, self.action] += 0.1 * (target - self.q[self.state, self.action])


class NoStepSizeAtEnd(QAgent):
    diagnosis = "step-size-ignored"

    def agent_end(self, reward):
        self.q[self.state, self.action] = reward


class Undiscounted(QAgent):
    diagnosis = "discount-ignored"

    def agent_init(self, info):
        super().agent_init(info)
        self.discount = 1.0


class FixedEpsilon(QAgent):
    diagnosis = "epsilon-ignored"

    def agent_init(self, info):
        super().agent_init(info)
        self.epsilon = 0.1


class ExploresOnlyAtStart(QAgent):
    diagnosis = "epsilon-ignored"

    def agent_step(self, reward, state):
        self.update(reward + self.discount * self.q[state].max())
        self.state, self.action = state, self.argmax(self.q[state].tolist())
        return self.action


class InvertedEpsilon(QAgent):
    diagnosis = "epsilon-ignored"

    def agent_init(self, info):
        super().agent_init(info)
        self.epsilon = 1 - self.epsilon


class MissesLastAction(QAgent):
    diagnosis = "action-never-explored"

    def agent_init(self, info):
        super().agent_init(info)
        self.num_actions -= 1


class FirstOfTies(QAgent):
    diagnosis = "ties-not-random"

    def argmax(self, values):
        return np.argmax(values)


class UndividedEpsilon(ExpectedAgent):
    diagnosis = "wrong-expectation"

    def worth(self, state, action):
        return (1 - self.epsilon) * self.q[state].max() + self.epsilon * self.q[state].sum()


class GreedyShareTooSmall(ExpectedAgent):
    diagnosis = "wrong-expectation"

    def worth(self, state, action):
        q = np.sort(self.q[state])
        return (1 - self.epsilon) * q[-1] + self.epsilon / len(q) * q[:-1].sum()


class ExpectsAnotherPolicy(ExpectedAgent):
    diagnosis = "wrong-expectation"

    def worth(self, state, action):
        q = np.sort(self.q[state])
        return (1 - self.epsilon) * q[-1] + self.epsilon * q[:-1].mean()


class CountsTiesTwice(ExpectedAgent):
    diagnosis = "wrong-expectation"

    def worth(self, state, action):
        q = self.q[state]
        return self.epsilon * q.mean() + (1 - self.epsilon) * q[q == q.max()].sum()


class PlainMean(ExpectedAgent):
    diagnosis = "wrong-expectation"

    def worth(self, state, action):
        return self.q[state].mean()


class SarsaOnOldAction(SarsaAgent):
    diagnosis = "wrong-target"

    def worth(self, state, action):
        return self.q[state, self.action]


class DiscountsReward(QAgent):
    diagnosis = "wrong-target"

    def agent_step(self, reward, state):
        return super().agent_step(reward * (self.discount or 1), state)


class KeepsTraces(TraceAgent):
    diagnosis = "traces-kept"

    def agent_start(self, state):
        return SarsaAgent.agent_start(self, state)


class KeepsTracesAtCutOff(TraceAgent):
    diagnosis = "traces-kept"

    def agent_start(self, state):
        return SarsaAgent.agent_start(self, state)

    def agent_end(self, reward):
        super().agent_end(reward)
        self.z[:] = 0


class PredictsPastEnd(PredictionAgent):
    diagnosis = "bootstraps-past-end"

    def agent_step(self, reward, state):
        super().agent_end(reward + self.discount * self.values[state])
        return self.agent_start(state)

    def agent_end(self, reward):
        super().agent_end(reward + self.discount * self.values[self.last])


class CapstoneWithoutTerminals(CapstoneAgent):
    diagnosis = "bootstraps-past-end"

    def agent_end(self, reward):
        self.learn(reward, 0, self.last[0])


class CapstoneDescends(CapstoneAgent):
    diagnosis = "wrong-sign"

    def agent_init(self, config):
        super().agent_init(config)
        self.adam["step_size"] *= -1


class NeedsBins(PredictionAgent):
    diagnosis = "missing-setting"

    def agent_init(self, info):
        super().agent_init(info)
        self.size = len(self.values) // info.get("num_bins")


class CountsFromOne(QAgent):
    diagnosis = "illegal-action"

    def agent_step(self, reward, state):
        return super().agent_step(reward, state) + 1


class ForgetsReturn(QAgent):
    diagnosis = "illegal-action"

    def agent_step(self, reward, state):
        super().agent_step(reward, state)


class Misspelt(QAgent):
    diagnosis = "crash"

    def agent_end(self, reward):
        self.updte(reward)


class NeedsMore(QAgent):
    diagnosis = "missing-setting"

    def agent_init(self, info):
        super().agent_init(info)
        self.horizon = info["horizon"]


class Unseeded(QAgent):
    diagnosis = "not-reproducible"

    def agent_init(self, info):
        super().agent_init(info)
        self.rand_generator = np.random.RandomState()


class SeededWith42(QAgent):
    diagnosis = "constant-seed"

    def agent_init(self, info):
        super().agent_init(
            {key: info[key] for key in ("num_actions", "num_states", "epsilon", "step_size", "discount")} | {"seed": 42}
        )


class SharesTable(QAgent):
    diagnosis = "shared-state"
    table = np.zeros((5, 3))

    def agent_init(self, info):
        super().agent_init(info)
        self.q = self.table


class KeepsTable(QAgent):
    diagnosis = "stale-init"

    def __init__(self):
        self.table = np.zeros((5, 3))

    def agent_init(self, info):
        super().agent_init(info)
        self.q = self.table


class ScalesInPlace(TileAgent):
    diagnosis = "changed-observation"

    def select(self, state):
        state *= 0.999
        return super().select(state)


class ObservationFirst(Cart):
    diagnosis = "wrong-order"

    def env_step(self, action):
        reward, observation, terminal = super().env_step(action)
        return observation, reward, terminal


class StateFirst(Corridor):
    diagnosis = "wrong-order"

    def env_step(self, action):
        reward, observation, terminal = super().env_step(action)
        return observation, reward, terminal


class StateFirstWhereOnlyTheGoalPays(Corridor):
    diagnosis = "wrong-order"

    def env_step(self, action):
        _, observation, terminal = super().env_step(action)
        return observation, float(terminal), terminal


class FiveValues(Cart):
    diagnosis = "wrong-return"

    def env_step(self, action):
        reward, observation, terminal = super().env_step(action)
        return observation, reward, terminal, False, {}


class StartsWithNothing(Cart):
    diagnosis = "wrong-return"

    def env_start(self):
        super().env_start()


class StartsShort(Cart):
    diagnosis = "wrong-shape"

    def env_start(self):
        return super().env_start()[:1]


class Unbounded(Cart):
    diagnosis = "out-of-bounds"

    def move(self, action):
        super().move(action)
        return False


class OneStateTooMany(Corridor):
    diagnosis = "out-of-bounds"

    def env_init(self, env_info):
        super().env_init(env_info)
        self.spec = Spec(num_actions=2, num_states=19)


class InfiniteReward(Cart):
    diagnosis = "reward-not-finite"

    def env_step(self, action):
        _, observation, terminal = super().env_step(action)
        return np.log(max(1 - abs(observation[0]), 0)), observation, terminal


class ReusesArray(Cart):
    diagnosis = "reused-observation"

    def env_step(self, action):
        return -1.0, self.state, self.move(action)


class UnseededCart(Cart):
    diagnosis = "not-reproducible"

    def env_init(self, env_info):
        super().env_init({})


class KeepsVelocity(Cart):
    diagnosis = "episode-leak"

    def env_init(self, env_info):
        super().env_init(env_info)
        self.state = np.zeros(2)

    def env_start(self):
        self.state[0] = self.rng.uniform(-0.1, 0.1)
        return self.state.copy()


class KeepsClock(Corridor):
    diagnosis = "episode-leak"

    def env_init(self, env_info):
        super().env_init(env_info)
        self.clock = 0

    def env_start(self):
        self.cell = 10
        return self.cell


class WearsOut(Corridor):
    diagnosis = "stale-init"

    def __init__(self):
        self.wear = 0

    def env_step(self, action):
        self.wear += 1
        return [-self.wear, *super().env_step(action)[1:]]
