"""The description of an experiment."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rlglue import ContractError, SettingsError

if TYPE_CHECKING:
    from experiments.harness.result import Result


@dataclass(frozen=True)
class Measure:
    """Something more to record: `function(agent, environment)` gives a number or an array.

    It is called as plain Python after every episode, at the end of the run, or every so many steps.
    """

    function: Callable[[Any, Any], Any]
    every: Literal["episode", "run"] | int = "episode"

    def __post_init__(self) -> None:
        if self.every not in ("episode", "run"):
            object.__setattr__(self, "every", whole_number("every", self.every, 1))


@dataclass(frozen=True)
class Experiment:
    """Independent runs of one agent class on one environment class. Vary it with `dataclasses.replace`.

    Attributes:
        env_info, agent_info: The classes' settings. Each run adds its own seeds.
        episodes, total_steps: The length of a run; give one of them.
        max_steps: Cut an episode off after exactly this many transitions. There is no cap by default.
        step_budget: Give a run up once it has made this many transitions. It then has no score.
        seed: Run i draws its seeds from this and i alone, so it never depends on the number of runs or workers.
        measures: What to record beside steps and returns, by name.
        name: The label in plots and tables. By default it is the agent's class name.
    """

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

    def __post_init__(self) -> None:
        for side in (self.environment, self.agent):
            if not isinstance(side, type):
                raise ContractError(f"An experiment takes classes, not instances or names: got {side!r}.")
        if (self.episodes is None) == (self.total_steps is None):
            raise SettingsError("Give the length of a run as either episodes or total_steps.")
        if getattr(self.environment, "continuing", False) and not (self.total_steps or self.max_steps):
            raise SettingsError(f"{self.environment.__name__} never ends an episode. Give total_steps or max_steps.")
        for key in ("runs", "episodes", "total_steps", "max_steps", "step_budget", "seed"):
            if getattr(self, key) is not None or key in ("runs", "seed"):
                object.__setattr__(self, key, whole_number(key, getattr(self, key), 0 if key == "seed" else 1))
        for key in ("env_info", "agent_info"):
            object.__setattr__(self, key, dict(getattr(self, key) or {}))
        measures = {key: it if isinstance(it, Measure) else Measure(it) for key, it in self.measures.items()}
        object.__setattr__(self, "measures", measures)

    def run(
        self,
        *,
        workers: int | None = None,
        compiled: bool = True,
        store: str | Path | None = None,
        executor: Executor | None = None,
    ) -> "Result":
        """Make the runs. The numbers do not depend on `workers` or `executor`.

        Args:
            workers: How many runs at a time; by default one for each core.
            compiled: False runs `@compiled` classes as plain Python. With one worker a debugger can then step in.
            store: A folder that keeps each finished run. Runs that it already holds are not made again.
            executor: Make the runs there, for example on a Dask cluster.
        """
        from experiments.harness.execution.jobs import run_all

        return run_all([self], [store], workers=workers, compiled=compiled, executor=executor)[0]

    def train(self, run: int = 0, *, compiled: bool = True) -> tuple[Any, Any]:
        """Make one run here, and return (agent, environment) as it leaves them."""
        from experiments.harness.execution.running import train

        return train(self, run, compiled)


def whole_number(name: str, value: Any, least: int) -> int:
    """The value as an int, which 1e5 may be too."""
    if not isinstance(value, Real) or isinstance(value, bool) or not least <= float(value) <= 2**62 or value % 1:
        raise SettingsError(f"{name} must be a whole number from {least} to 2**62, not {value!r}.")
    return int(value)  # type: ignore[call-overload]
