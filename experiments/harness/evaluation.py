"""Judge a policy apart from its training: its returns, its discounted return step by step, or its transitions.

A policy is a function from an observation to an action, or an initialised agent.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from experiments.harness.analysis.statistics import Estimate, estimate
from experiments.harness.analysis.tables import Table
from experiments.harness.execution.judging import borrowed, check_policy, fit_to_borrow, hides_state, judge, player_for
from experiments.harness.execution.walks import MAX_ENTRIES, Limits, Transitions, follow
from experiments.harness.plan import Measure, RunStart, merged, whole_number
from experiments.harness.seeding import (
    Seeds,
    evaluation_seeds,
    global_generators,
    global_generators_restored,
    reseed_all,
    run_settings,
    seeds_of,
)
from rlglue import BaseAgent, ContractError, SettingsError
from rlglue.loop import UNLIMITED
from rlglue.origins import LOST, origin_of, require_same_shape
from rlglue.pairing import create, spec_of

LONGEST_TRY = 10_000  # steps. A greedy policy may well go round in a circle for ever.
MAX_EPISODES = 10**7


@dataclass(frozen=True, repr=False, eq=False)
class Episodes:
    """What `evaluate` found, with an entry for each episode. As an array it is the returns, as a number their mean.

    Attributes:
        returns, steps, cut_off: Each episode's return, its length, and whether it was cut off.
        gamma: The discount of those returns.
        manner: How the actions were chosen, in words.
    """

    returns: np.ndarray
    steps: np.ndarray
    cut_off: np.ndarray
    gamma: float
    manner: str

    @property
    def estimate(self) -> Estimate:
        """The mean return, with the error of sampling these episodes. It says nothing about another training run."""
        return estimate(self.returns)

    def table(self) -> Table:
        kind = "return" if self.gamma == 1 else f"return at γ = {self.gamma:g}"
        header = ["policy", "episodes", f"{kind} ± s.e.", "95% interval of the mean", "mean steps", "cut-offs"]
        mean = self.estimate
        return Table(
            header,
            [[self.manner, len(self.steps), mean, mean.interval, f"{self.steps.mean():,.1f}", self.cut_off.sum()]],
        )

    def __float__(self) -> float:
        return float(self.returns.mean())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.returns, dtype, copy=copy)

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def evaluate(
    agent: Any,
    environment: Any,
    *,
    episodes: int = 100,
    max_steps: int | None = None,
    gamma: float | None = None,
    env_info: Mapping[str, Any] | None = None,
    seed: int = 0,
    compiled: bool = True,
) -> Episodes:
    """Play an agent's greedy policy, on seeds that no experiment trains on. Both sides are left as they were.

    Args:
        agent: A trained agent, or a function from an observation to an action.
        environment: A class, or an environment that is initialised already.
        max_steps: Cut each episode off here; by default at 10,000 steps.
        gamma: The discount of the returns; by default the environment's own, or none.
        env_info: A class's settings. If the agent was trained on that class, they replace some of those it had then.
    """
    seeds, limits = evaluation_seeds(whole_number("seed", seed, 0)), _checked(episodes, max_steps, gamma)
    if hasattr(agent, "env_step") or hasattr(environment, "agent_start"):
        raise ContractError("evaluate takes the agent first, then the environment: these two are swapped.")
    check_policy(agent)
    if not isinstance(environment, type):
        if env_info or not hasattr(environment, "env_step"):
            raise ContractError("evaluate takes an environment's class and env_info, or an initialised environment.")
        return _episodes(agent, create(lambda: fit_to_borrow(environment), BaseAgent)[0], seeds, *limits, compiled)
    with environment_for(agent, environment, env_info or {}, seeds) as fresh:
        return _episodes(agent, fresh, seeds, *limits, compiled)


@contextmanager
def environment_for(agent: Any, cls: type, env_info: Mapping[str, Any], seeds: Seeds) -> Iterator[Any]:
    """A new environment that fits the agent. If it was trained on that class, the task is the one that it had."""
    origin, task_seeds = origin_of(agent), seeds
    if origin and origin.environment == cls.__name__:
        env_info = merged(origin.env_info, env_info)
        task_seeds = origin.seeds or seeds._replace(environment=env_info.get("seed", seeds.environment))
    info = {key: value for key, value in env_info.items() if value is not LOST}
    if lost := env_info.keys() - info.keys() - getattr(cls, "look_up", lambda info: {})(info).keys():
        raise SettingsError(f"The environment's setting {min(lost)} could not be saved. Give it again in env_info.")
    with _another(cls, info, task_seeds, seeds) as environment:
        require_same_shape(agent, environment, spec_of(environment))
        reseed_all(environment, seeds.environment)
        yield environment


def _check_gamma(gamma: float) -> None:
    if not 0 <= gamma <= 1:
        raise SettingsError(f"gamma must lie between 0 and 1, not {gamma}.")


def _checked(episodes: int, max_steps: int | None, gamma: float | None) -> tuple[int, int, float | None]:
    if gamma is not None:
        _check_gamma(gamma)
    if (episodes := whole_number("episodes", episodes, 1)) > MAX_EPISODES:
        raise SettingsError(f"An evaluation has at most {MAX_EPISODES:,} episodes, not {episodes:,}.")
    return episodes, LONGEST_TRY if max_steps is None else whole_number("max_steps", max_steps, 1), gamma


@contextmanager
def _another(cls: type, info: Mapping[str, Any], task_seeds: Seeds, seeds: Seeds) -> Iterator[Any]:
    """A new environment. One that draws its task at random, as a bandit does, draws it from `task_seeds`."""

    def initialised(own: Seeds) -> Any:
        environment = create(cls, BaseAgent)[0]
        with global_generators_restored(), global_generators(own):
            environment.env_init(run_settings(info, own.environment))
        return environment

    environment = initialised(task_seeds)
    if not hasattr(environment, "reseed") and hides_state(environment):  # only `env_init` can seed it
        environment.env_cleanup()
        environment = initialised(seeds)
    yield environment
    environment.env_cleanup()


def _episodes(
    agent: Any, environment: Any, seeds: Seeds, episodes: int, max_steps: int, gamma: float | None, compiled: bool
) -> Episodes:
    spec = spec_of(environment)
    require_same_shape(agent, environment, spec)
    if gamma is None:
        gamma = spec.discount if spec and spec.discount is not None else 1.0
    played = judge(
        agent, environment, seeds, episodes=episodes, max_steps=max_steps, gamma=float(gamma), compiled=compiled
    )
    returns, steps, terminal = map(np.array, zip(*played.episodes, strict=True))
    if not np.isfinite(returns).all():
        raise ContractError(f"{type(environment).__name__} returned a reward that is not finite.")
    return Episodes(returns, steps, ~terminal.astype(bool), gamma, played.manner)


class Evaluation(Measure):
    """A measure: the mean return of `evaluate`, from before any learning on. Training is the same with and without it.

    A run is judged on the same seeds each time, so its curve shows learning and not luck.

    Args:
        max_steps: By default the experiment's, or else 10,000.
        env_info: Judge it with some other settings of the environment.
    """

    episodes: int
    max_steps: int | None
    gamma: float | None
    env_info: dict[str, Any]

    def __init__(
        self,
        every: Literal["episode", "run"] | int = "run",
        episodes: int = 10,
        *,
        max_steps: int | None = None,
        gamma: float | None = None,
        env_info: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(evaluate, every, from_start=every != "run")
        episodes, cap, _ = _checked(episodes, max_steps, gamma)
        vars(self).update(episodes=episodes, max_steps=max_steps and cap, gamma=gamma, env_info=dict(env_info or {}))

    @property
    def settings(self) -> dict[str, Any]:
        return {"class": "Evaluation"} | {
            key: vars(self)[key] for key in ("episodes", "max_steps", "gamma", "env_info")
        }

    def for_run(self, start: RunStart) -> Callable[[Any, Any], float]:
        plan, seeds = start.plan, evaluation_seeds(start.seeds.environment)
        limits = self.episodes, self.max_steps or plan.max_steps or LONGEST_TRY, self.gamma
        can_borrow = not (self.env_info or hides_state(start.environment))

        def mean_return(agent: Any, environment: Any) -> float:
            if can_borrow:  # it is then judged on the task as that stands now
                return float(_episodes(agent, environment, seeds, *limits, start.is_compiled))
            with _another(plan.environment, merged(plan.env_info, self.env_info), start.seeds, seeds) as fresh:
                return float(_episodes(agent, fresh, seeds, *limits, start.is_compiled))

        return mean_return


class Returns(NamedTuple):
    """`curves[i, n]` is J_n of episode i: the sum of γᵗ r_t over t < n. The first reward is undiscounted."""

    curves: np.ndarray

    @property
    def values(self) -> np.ndarray:
        """Each episode's return at the full horizon."""
        return self.curves[:, -1]

    @property
    def estimate(self) -> Estimate:
        """Their mean, with the error of sampling these episodes. It says nothing about another training run."""
        return estimate(self.values)


def horizon_for(gamma: float, tolerance: float = 0.01, reward_bound: float = 1.0) -> int:
    """The least N at which the neglected tail of a return, at most γᴺ B / (1 − γ), is within the tolerance."""
    if not (0 <= gamma < 1 and 0 < tolerance < math.inf and 0 < reward_bound < math.inf):
        raise SettingsError(
            "The error bound needs 0 ≤ gamma < 1 and a positive tolerance and reward bound, not "
            f"{gamma}, {tolerance} and {reward_bound}. Without a discount, give the horizon itself."
        )
    return max(1, math.ceil(math.log(tolerance * (1 - gamma) / reward_bound, gamma))) if gamma else 1


def expected_return(
    environment: type,
    policy: Any,
    *,
    gamma: float,
    episodes: int = 50,
    starts: Iterable[Any] | None = None,
    horizon: int | None = None,
    env_info: Mapping[str, Any] | None = None,
    seed: int = 0,
    compiled: bool = True,
) -> Returns:
    """The Monte Carlo estimate of a policy's discounted return. The policy is left as it was.

    An agent with `action_values` or `greedy_action` is judged by its greedy policy. Any other plays as it usually
    does, and what it learns is taken back after each episode.

    Args:
        episodes: How many to play from the environment's own start distribution.
        starts: Play one episode from each of these instead, through the environment's setting `start`.
        horizon: Where episodes are cut off. The default, `horizon_for(gamma)`, suits rewards within ±1.
    """
    _check_gamma(gamma)
    horizon = horizon_for(gamma) if horizon is None else whole_number("horizon", horizon, 1)
    info = dict(env_info or {})
    infos = [info] if starts is None else [{**info, "start": start} for start in starts]
    each = whole_number("episodes", episodes, 1) if starts is None else 1
    if not 0 < len(infos) * each * horizon <= MAX_ENTRIES:
        raise SettingsError(
            f"Episodes times horizon must be 1 to {MAX_ENTRIES:,}, not {len(infos) * each * horizon:,}."
        )
    rewards = np.zeros((len(infos), each, horizon + 1))
    with borrowed(policy) as (judged, before):
        forget = None
        if hasattr(judged, "action_values") or hasattr(judged, "greedy_action"):
            seeds = seeds_of(seed, 0)
            with _another(environment, infos[0], seeds, seeds) as example:
                judged, _ = player_for(judged, example, seeds)
        elif hasattr(judged, "agent_start"):
            forget = partial(before.undo, sparing=before.generators)
        for run, own in enumerate(infos):
            limits = Limits(UNLIMITED, each, horizon)
            made = follow(environment, judged, own, seeds_of(seed, run), limits, compiled, after_episode=forget)
            times = made["times"]
            rewards[run, np.cumsum(times == 0) - 1, times + 1] = made["rewards"] * gamma**times
    return Returns(rewards.reshape(-1, horizon + 1).cumsum(axis=1))


def collect(
    environment: type,
    policy: Any,
    *,
    transitions: int | None = None,
    episodes: int | None = None,
    max_steps: int | None = None,
    env_info: Mapping[str, Any] | None = None,
    seed: int = 0,
    compiled: bool = True,
) -> Transitions:
    """Record a policy's episodes, until there are so many `transitions` or `episodes`, whichever comes first.

    An agent plays as usual, and so goes on learning. States are rows of floats, of length one for a discrete
    environment. `max_steps` cuts each episode off.
    """
    if transitions is None and episodes is None:
        raise SettingsError("Say how much to collect, as transitions or episodes.")
    given = {"transitions": transitions, "episodes": episodes, "max_steps": max_steps}
    limits = Limits(*(UNLIMITED if limit is None else whole_number(name, limit, 1) for name, limit in given.items()))
    if (transitions or episodes or 0) > MAX_ENTRIES:
        raise SettingsError(f"At most {MAX_ENTRIES:,} transitions can be collected.")
    made = follow(environment, policy, env_info or {}, seeds_of(seed, 0), limits, compiled, keeps_states=True)
    return Transitions(*(made[name] for name in Transitions._fields))
