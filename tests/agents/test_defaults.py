"""At its defaults, every built-in control agent clearly beats `RandomAgent` on a task, or says what it needs.

Every pair is started. Only the `USUAL` ones are also run, unless DEFAULTS=all. The defaults were chosen on other seeds
than these.
"""

import functools
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pytest
from effort import EVERYTHING
from scipy.stats import ttest_ind

from agents import LinearDyna, RandomAgent
from environments import GymnasiumEnvironment
from experiments import Experiment
from experiments.harness.classes import built_ins
from rlglue import BaseEnvironment, RLGlue, SettingsError, Spec


def reward_per_step(result):
    """Over the second half of each run."""
    rewards, steps = result.cumulative_reward, result.curve_steps
    half = len(steps) // 2
    return (rewards[:, -1] - rewards[:, half]) / (steps[-1] - steps[half])


def _in_second_half(result):
    """Whether each episode ended in the second half of its run."""
    return np.nancumsum(result.steps, axis=1) > result.description["total_steps"] / 2


def mean_return(result):
    """Each episode counts by its steps."""
    weights = np.nan_to_num(result.steps) * _in_second_half(result)
    return np.average(np.nan_to_num(result.returns), axis=1, weights=weights)


def goals(result):
    """For a task in which every step costs the same."""
    return (_in_second_half(result) & (result.steps > 0) & ~result.cut_off).sum(axis=1)


def wins(result):
    """By its rewards alone, a car that never tries would beat one that drives at random."""
    return (_in_second_half(result) & (result.returns > 0)).sum(axis=1)


class Corridor(BaseEnvironment):
    """A user's task, which names no discount. Only the far end pays."""

    def env_init(self, env_info):
        self.spec = Spec(num_actions=2, num_states=15)

    def env_start(self):
        self.cell = 0
        return 0

    def env_step(self, action):
        self.cell = max(self.cell + 2 * action - 1, 0)
        return float(self.cell == 14), self.cell, self.cell == 14


class Cliff(BaseEnvironment):
    """Example 6.6 of Sutton and Barto, where every reward is negative."""

    def env_init(self, env_info):
        self.spec = Spec(num_actions=4, num_states=48)

    def env_start(self):
        self.row, self.column = 3, 0
        return 36

    def env_step(self, action):
        self.row = min(max(self.row + (-1, 0, 1, 0)[action], 0), 3)
        self.column = min(max(self.column + (0, 1, 0, -1)[action], 0), 11)
        if self.row == 3 and 0 < self.column < 11:
            return -100.0, self.env_start(), False
        return -1.0, 12 * self.row + self.column, (self.row, self.column) == (3, 11)


class Task(NamedTuple):
    environment: type
    score: Any = reward_per_step
    steps: int = 3000
    compiled: bool = False  # plain Python is done with a short run before the compiler would be
    env_info: Any = None


ENVIRONMENTS = built_ins("environment")
PREDICTORS = ("EmphaticTD", "GTD2", "LSTD", "MonteCarloPrediction", "NeuralTD", "OfflineLambdaReturn", "TD", "TDC")
LEARNERS = {
    name: cls for name, cls in built_ins("agent").items() if name not in ("FixedPolicy", "RandomAgent", *PREDICTORS)
}
TASKS = {name: Task(cls) for name, cls in ENVIRONMENTS.items() if cls is not GymnasiumEnvironment} | {
    "CarOnHill": Task(ENVIRONMENTS["CarOnHill"], wins, 12_000, compiled=True),
    "CartPole": Task(ENVIRONMENTS["CartPole"], mean_return, 12_000, compiled=True),
    "Acrobot": Task(ENVIRONMENTS["Acrobot"], goals, 100_000, compiled=True),
    "TorquePendulum": Task(ENVIRONMENTS["TorquePendulum"], steps=100_000, compiled=True),
    "RandomWalk": Task(ENVIRONMENTS["RandomWalk"], env_info={"steered": True}),
    "LunarLander": Task(ENVIRONMENTS["LunarLander"], mean_return, 100_000, compiled=True),
    "Maze": Task(ENVIRONMENTS["Maze"], steps=6000),
    "MountainCar": Task(ENVIRONMENTS["MountainCar"], goals, 20_000, compiled=True),
    "ThrustCar": Task(ENVIRONMENTS["ThrustCar"], goals, 12_000, compiled=True),
    "WindyGridworld": Task(ENVIRONMENTS["WindyGridworld"], goals, 10_000, compiled=True),
    "RandomTask": Task(ENVIRONMENTS["RandomTask"], env_info={"task": 0}),
    # In these three the actions differ little, and the rewards are noisy. The book's gambler is not learned at all.
    "Gambler": Task(ENVIRONMENTS["Gambler"], mean_return, 20_000, compiled=True, env_info={"goal": 8, "heads": 0.7}),
    "ParkingWorld": Task(ENVIRONMENTS["ParkingWorld"], steps=1_000_000, compiled=True),
    "CarRental": Task(ENVIRONMENTS["CarRental"], steps=200_000, compiled=True, env_info={"max_cars": 6}),
    "CartPole-v1": Task(GymnasiumEnvironment, mean_return, 12_000, compiled=True, env_info={"id": "CartPole-v1"}),
    "FrozenLake-v1": Task(GymnasiumEnvironment, steps=10_000, env_info={"id": "FrozenLake-v1"}),
    "Cliff": Task(Cliff),
    "Corridor": Task(Corridor),
}
SEED = 7
NETWORKS = ("DQN", "PPO", "NeuralExpectedSarsa", "ParametricQLearning")

BANDITS = ("EpsilonGreedyBandit", "GradientBandit", "UCB")
TABULAR = ("DynaQ", "DynaQPlus", "PrioritisedSweeping")
ON_FEATURES = LEARNERS.keys() - {*NETWORKS, *BANDITS, *TABULAR, "FittedQIteration"}
# On some tasks these need more or longer runs to show that they learn.
PATIENT = (
    "ActorCritic",
    "DifferentialSarsa",
    "DoubleQLearning",
    "MonteCarloControl",
    "NStepSarsa",
    "Reinforce",
    "TreeBackup",
)
BOUNDS = {"low": (-2.4, -3, -0.21, -3.5), "high": (2.4, 3, 0.21, 3.5)}

# Pairs that start, and are not expected to beat a random agent.
UNLEARNED = {
    *product(LEARNERS, ["Baird"]),  # no action pays
    *product(LEARNERS, ["ShortCorridor"]),  # acting at random is nearly the best that can be done
    *product(["Reinforce"], ["CliffWalking", "Gambler", "MountainCar", "Pendulum", "WindyGridworld"]),
    ("ActorCritic", "Gambler"),
    ("PPO", "CarOnHill"),  # it stops winning
    *product(["DifferentialSarsa", "DoubleQLearning"], ["Pendulum"]),  # ahead, but not clearly
    ("DifferentialSarsa", "Cliff"),  # it never reaches the end, at which it would be refused
    ("MonteCarloControl", "Corridor"),  # about half of its runs learn
}

# Each learner on the corridor, Q-learning on each task that needs no compiler, and a few pairs more.
USUAL = {
    *product(LEARNERS.keys() - {"FittedQIteration", "LinearDyna"}, ["Corridor"]),
    *product(["QLearning"], [name for name, task in TASKS.items() if not task.compiled]),
    *product(["EpsilonGreedyBandit", "UCB"], ["Bandit"]),
    ("DifferentialSarsa", "AccessControl"),
    ("ExpectedSarsa", "MountainCar"),
    ("GradientBandit", "PredictionTargets"),
    ("LinearDyna", "MountainCar"),
    ("MonteCarloControl", "Blackjack"),
}


def misfit(learner, spec):
    """Why no setting lets the pair run, if none does."""
    if not spec.num_actions and learner not in ("ActorCritic", "PPO", "Reinforce"):
        return "needs discrete actions"
    if learner in (NETWORKS if spec.num_states else TABULAR):
        return "needs (discrete states|vector observations)"
    if learner == "FittedQIteration" and spec.legal_table() is not None:
        return "needs every action to be legal"
    return None


def needs(learner, task_name, environment):
    """The settings without which the pair is refused, in the order in which it asks for them."""
    spec = environment.spec
    is_episodic = not getattr(environment, "continuing", False)
    rules = [
        (learner in BANDITS and spec.num_states != 1, {"ignore_observations": True}),
        (learner == "DifferentialSarsa" and spec.discount == 1 and is_episodic, {"join_episodes": True}),
        (learner in ON_FEATURES and task_name == "CartPole-v1", BOUNDS),
        (learner == "MonteCarloControl" and not spec.num_states, {"alpha": 0.01}),
        (learner == "FittedQIteration" and spec.discount == 1, {"gamma": 0.99}),
        (learner == "FittedQIteration" and task_name in ("Acrobot", "LunarLander"), {"refit_every": 100_000}),
        (learner == "LinearDyna" and task_name == "LunarLander", {"num_centres": 2}),
    ]
    return [settings for applies, settings in rules if applies]


def initialise(agent, task, settings):
    glue = RLGlue(task.environment, agent, compiled=False)
    glue.rl_init(settings, task.env_info or {})
    glue.rl_start()


@functools.cache
def scores(agent, task_name, runs, steps):
    task = TASKS[task_name]
    experiment = Experiment(task.environment, agent, env_info=task.env_info, runs=runs, total_steps=steps, seed=SEED)
    result = experiment.run(workers=1, compiled=task.compiled or agent is LinearDyna or steps >= 60_000)
    assert not result.failures
    return result.scores(task.score)


def size(learner, task_name):
    """(runs, steps)."""
    if learner == "FittedQIteration":
        return 5, 19_999  # one fit, and as many steps after it as before
    if learner in NETWORKS:  # their runs differ widely, and they are slow to find a distant goal
        return 10, max(TASKS[task_name].steps, 40_000)
    if EVERYTHING and learner in PATIENT:
        return 10, max(TASKS[task_name].steps, 60_000)
    if learner == "LinearDyna" and task_name in ("MountainCar", "ThrustCar"):
        return 4, 4000
    if learner == "GradientBandit":  # its step size suits runs of 150,000 steps
        return 4, 15_000
    return 4, TASKS[task_name].steps


@pytest.mark.filterwarnings("ignore:RandomAgent. all . runs are identical")  # none may reach the goal
@pytest.mark.parametrize(("learner", "task_name"), list(product(LEARNERS, TASKS)))
def test_a_learner_beats_random_or_says_what_it_needs(learner, task_name):
    agent, task = LEARNERS[learner], TASKS[task_name]
    if issubclass(task.environment, GymnasiumEnvironment):
        pytest.importorskip("gymnasium")
    environment = task.environment()
    environment.env_init(task.env_info or {})

    if reason := misfit(learner, environment.spec):
        with pytest.raises(SettingsError, match=reason):
            initialise(agent, task, {})
        return
    given = {}
    for needed in needs(learner, task_name, environment):
        with pytest.raises(SettingsError) as refusal:
            initialise(agent, task, given)
        assert all(key in str(refusal.value) for key in needed)
        given |= needed
    initialise(agent, task, given)
    if given or (learner, task_name) in UNLEARNED or not (EVERYTHING or (learner, task_name) in USUAL):
        return
    if learner == "DifferentialSarsa" and not getattr(environment, "continuing", False):
        with pytest.raises(SettingsError, match="join_episodes"):  # with no discount stated, the first ending tells
            scores(agent, task_name, 1, 100_000)
    else:
        runs, steps = size(learner, task_name)
        learned, random = scores(agent, task_name, runs, steps), scores(RandomAgent, task_name, runs, steps)
        print(f"{learner} on {task_name}: {learned.mean():.3g} against {random.mean():.3g}", np.sort(learned))
        assert ttest_ind(learned, random, equal_var=False, alternative="greater").pvalue < 0.01


def test_a_tile_table_that_fills_up_says_what_it_needs():
    with pytest.raises(SettingsError, match="hashing=True"):
        Experiment(
            ENVIRONMENTS["Acrobot"], LEARNERS["QLearning"], agent_info={"iht_size": 4096}, total_steps=3000
        ).train(compiled=False)
