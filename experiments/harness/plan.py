"""What an experiment or a trial is, apart from how it is run."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from numbers import Real
from types import FunctionType
from typing import Any, ClassVar, Literal, NamedTuple, Self

from experiments.harness.analysis.scores import NAMED, ScoreLike, require_measure, score_of
from experiments.harness.seeding import Seeds
from rlglue import ContractError, Diverged, SettingsError

LONGEST_EPISODE = 1_000_000  # the default budget. A random walk on Mountain Car needs about 40,000 steps.
ENV_PREFIX = "env."  # marks an environment's setting among an agent's


@dataclass(frozen=True, repr=False)
class Start:
    """Saved agents from which runs start: one for all, or one for each.

    Attributes:
        files: Their bytes. Those of a run that diverged are empty.
        seed: With one for each run, that of the experiment that kept them.
        source: The path that the user gave, if any.
    """

    files: tuple[bytes, ...]
    seed: int | None = None
    source: str | None = None

    @property
    def label(self) -> str:
        return self.source or ("The saved agent" if self.seed is None else "The result")

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(self.files)).hexdigest()[:20]

    def has_diverged(self, run: int) -> bool:
        return self.seed is not None and run < len(self.files) and not self.files[run]

    def file_of(self, run: int) -> bytes:
        if self.seed is None:
            return self.files[0]
        if run >= len(self.files):
            raise SettingsError(f"{self.label} has the agents of {len(self.files)} runs, and none for run {run}.")
        if self.has_diverged(run):
            raise Diverged(f"Run {run} diverged, so it left no trained agent.")
        return self.files[run]

    def __repr__(self) -> str:
        return f"Start({self.label!r})"


class RunStart(NamedTuple):
    """A run whose two sides have just been initialised. `is_compiled` says whether either runs as machine code."""

    plan: Plan
    number: int
    seeds: Seeds
    environment: Any
    agent: Any
    is_compiled: bool


@dataclass(frozen=True)
class Measure:
    """Something more to record: `function(agent, environment)` gives a number or an array.

    Attributes:
        every: Take it after every episode, at the end of the run, or every so many steps.
        lower_is_better: The direction of the scores auc:NAME and final:NAME.
        from_start: Also take it before any learning. That value is `result.initial[NAME]`, and its curve starts there.
        bounds: The least and the most that it can be. A plot's band stays between them.
    """

    function: Callable[[Any, Any], Any]
    every: Literal["episode", "run"] | int = "episode"
    _: KW_ONLY
    lower_is_better: bool = False
    from_start: bool = False
    bounds: tuple[float | None, float | None] = (None, None)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise SettingsError(f"A measure is a function of the agent and the environment, not {self.function!r}.")
        if self.every not in ("episode", "run"):
            object.__setattr__(self, "every", whole_number("every", self.every, 1))

    @property
    def settings(self) -> dict[str, Any]:
        """For one of our own kinds of measure, its class and what it was built with."""
        return {}

    def for_run(self, start: RunStart) -> Callable[[Any, Any], Any]:
        """The function that takes the measure in one run."""
        return self.function


@dataclass(frozen=True)
class Plan:
    """The fields of an `Experiment`, which describes them."""

    environment: type
    agent: type
    _: KW_ONLY
    env_info: Mapping[str, Any] = field(default_factory=dict)
    agent_info: Mapping[str, Any] = field(default_factory=dict)
    runs: int = 30
    episodes: int | None = None
    total_steps: int | None = None
    max_steps: int | None = None
    step_budget: int | None = None
    seed: int = 0
    measures: Mapping[str, Measure] = field(default_factory=dict)
    name: str | None = None
    score: ScoreLike = None
    keep_agents: bool = False
    start_from: Any = None  # an `Experiment` turns it into a `Start`

    def __post_init__(self) -> None:
        for side in (self.environment, self.agent):
            if not isinstance(side, type):
                raise ContractError(f"An experiment takes classes, not instances or names: got {side!r}.")
        if (self.episodes is None) == (self.total_steps is None):
            raise SettingsError("Give the length of a run as either episodes or total_steps.")
        self.require_an_end(self.environment)
        for key in ("runs", "episodes", "total_steps", "max_steps", "step_budget", "seed"):
            if getattr(self, key) is not None or key in ("runs", "seed"):
                object.__setattr__(self, key, whole_number(key, getattr(self, key), 0 if key == "seed" else 1))
        for key in ("env_info", "agent_info"):
            object.__setattr__(self, key, settings_dict(key, getattr(self, key)))
        if not isinstance(self.measures, Mapping) or not all(isinstance(name, str) for name in self.measures):
            raise SettingsError('Give each measure a name, as in measures={"error": my_function}.')
        for given in self.measures.values():
            if isinstance(given, type) and issubclass(given, Measure):
                raise SettingsError(f"A measure is an object, not its class. Write {given.__name__}(), with brackets.")
        measures = {
            name: given if isinstance(given, Measure) else Measure(given) for name, given in self.measures.items()
        }
        object.__setattr__(self, "measures", measures)
        if (scored := score_of(self.score).measure) is not None:
            require_measure(self.label, scored, measures)

    @property
    def label(self) -> str:
        return self.name or self.agent.__name__

    def require_an_end(self, environment: Any) -> None:
        """Refuse to wait for the episodes of a class, or an initialised environment, that never ends one."""
        if getattr(environment, "continuing", False) and not (self.total_steps or self.max_steps):
            raise SettingsError(f"{self.environment.__name__} never ends an episode. Give total_steps or max_steps.")

    @property
    def episode_budget(self) -> int | None:
        """The length of an episode at which its run is given up, when nothing else would end it."""
        return None if self.total_steps or self.max_steps or self.step_budget else LONGEST_EPISODE

    def parts(self) -> dict[str, tuple[Any, Mapping[str, Any]]]:
        """Each role's class and settings."""
        return {"environment": (self.environment, self.env_info), "agent": (self.agent, self.agent_info)}

    def varied(self, setting: Mapping[str, Any]) -> Self:
        """The same, with some settings replaced. They are the agent's, but for keys such as "env.noise"."""
        condition, own = split_condition(setting)
        env_info = merged(self.env_info, without_prefix(condition))
        return replace(self, env_info=env_info, agent_info=merged(self.agent_info, own))

    def portable(self) -> Self:
        """The same, with all that another process needs to run it."""
        return replace(self, env_info={**self.env_info, **self.borrowed_settings()}, score=None)

    def borrowed_settings(self) -> dict[str, Any]:
        """What the environment looks up in this process, such as a Gymnasium registration, and other processes lack."""
        return getattr(self.environment, "look_up", lambda info: {})(self.env_info)

    def code(self) -> list[Any]:
        """The classes and functions whose code decides the numbers."""
        return [self.environment, self.agent, *(measure.function for measure in self.measures.values())]


@dataclass(frozen=True)
class TrialPlan:
    """The fields of a `Trial`, which describes them. It has no lengths and no measures."""

    function: Callable[..., Mapping[str, Any]]
    settings: Mapping[str, Any] = field(default_factory=dict)
    runs: int = 30
    seed: int = 0
    name: str | None = None
    score: ScoreLike = None

    episodes = total_steps = max_steps = step_budget = None
    measures: ClassVar[Mapping[str, Measure]] = {}

    def __post_init__(self) -> None:
        if not isinstance(self.function, FunctionType):
            raise ContractError(f"A trial takes a function of the run's seeds and its settings, not {self.function!r}.")
        object.__setattr__(self, "settings", dict(self.settings))
        for key, least in (("runs", 1), ("seed", 0)):
            object.__setattr__(self, key, whole_number(key, getattr(self, key), least))
        if self.score is not None and (name := score_of(self.score).name) in NAMED:
            raise SettingsError(f"A trial has no episodes, so no {name}. Score an array, as final:NAME or auc:NAME.")

    @property
    def label(self) -> str:
        return self.name or self.function.__name__

    def parts(self) -> dict[str, tuple[Any, Mapping[str, Any]]]:
        return {"function": (self.function, self.settings)}

    def varied(self, setting: Mapping[str, Any]) -> Self:
        return replace(self, settings=merged(self.settings, setting))

    def portable(self) -> Self:
        return replace(self, score=self.score if score_of(self.score).name else None)  # a function stays here

    def borrowed_settings(self) -> dict[str, Any]:
        return {}

    def code(self) -> list[Any]:
        return [self.function]


AnyPlan = Plan | TrialPlan


def all_settings(plan: AnyPlan) -> list[Mapping[str, Any]]:
    return [settings for _, settings in plan.portable().parts().values()]


def split_condition(setting: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys that belong to the environment, and the others."""
    condition = {key: value for key, value in setting.items() if key.startswith(ENV_PREFIX)}
    return condition, {key: value for key, value in setting.items() if key not in condition}


def without_prefix(condition: Mapping[str, Any]) -> dict[str, Any]:
    """A condition under the environment's own keys."""
    return {key.removeprefix(ENV_PREFIX): value for key, value in condition.items()}


def merged(info: Mapping[str, Any], setting: Mapping[str, Any]) -> dict[str, Any]:
    """Settings with some replaced. A key such as "optimizer_config.step_size" reaches into a nested dict."""
    result = dict(info)
    for key, value in setting.items():
        outer, dot, inner = key.partition(".")
        try:
            nested = dict(result.get(outer, {})) if dot else {}
        except TypeError, ValueError:
            raise SettingsError(f"Cannot set {key}: {outer} is {result[outer]!r:.60}, and not a dict.") from None
        result[outer] = merged(nested, {inner: value}) if dot else value
    return result


def settings_dict(name: str, given: Any) -> dict[str, Any]:
    """A copy of a class's settings. None stands for no settings."""
    try:
        return dict(given or {})
    except TypeError, ValueError:
        raise SettingsError(f'{name} must be a dict, such as {{"alpha": 0.1}}, not {given!r:.80}.') from None


def require_plan(given: Any) -> None:
    if not isinstance(given, AnyPlan):
        raise SettingsError(f"A sweep takes an Experiment or a Trial, before its .run(), not a {type(given).__name__}.")


def whole_number(name: str, value: Any, least: int) -> int:
    """The value as an int, which 1e5 may be too."""
    if not isinstance(value, Real) or isinstance(value, bool) or not least <= float(value) <= 2**62 or value % 1:
        raise SettingsError(f"{name} must be a whole number from {least} to 2**62, not {value!r}.")
    return int(value)  # type: ignore[call-overload]
