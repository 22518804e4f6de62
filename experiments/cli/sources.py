"""From a saved agent or a folder of results, named on the command line, to an agent with its environment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from environments import course
from experiments.checking.verification.rebuilding import Library, NotRebuilt
from experiments.cli.values import read_settings
from experiments.harness.classes import (
    built_ins,
    classes_in,
    find_class,
    find_environment,
    import_file,
    split_reference,
)
from experiments.harness.evaluation import environment_for
from experiments.harness.execution.experiment_runner import ExperimentRunner
from experiments.harness.plan import Plan, Start, whole_number
from experiments.harness.record import KEPT_AGENT
from experiments.harness.result import Result
from experiments.harness.saved_agents import load_agent, start_of
from experiments.harness.seeding import evaluation_seeds, global_generators, seeds_of
from experiments.harness.storage.identity import code_changes, describe, is_compiled_in
from experiments.harness.storage.store import load_winner
from rlglue import SettingsError
from rlglue.origins import origin_of


@dataclass(frozen=True)
class Source:
    """Agents that are saved, or else a `plan` by which to train them again.

    Attributes:
        environment, env_info: What the user asked for in place of the training's.
    """

    saved: Start | None
    plan: Plan | None
    runs: int
    max_steps: int | None
    agent: type | None
    environment: type | None
    env_info: dict[str, Any]
    compiled: bool

    @classmethod
    def of(cls, path: Path, agent: str | None, env: str, env_set: Sequence[str], compiled: bool) -> Source:
        environment, implied = find_environment(env) if env else (None, {})
        agent_class = find_class(agent, "agent") if agent else None
        info = implied | read_settings(env_set, "--env-set")
        source = cls(None, None, 1, None, agent_class, environment, info, compiled)
        if not path.expanduser().is_dir():
            return replace(source, saved=start_of(path))
        result = load_winner(path.expanduser())
        source = replace(source, runs=result.runs, max_steps=result.description["max_steps"])
        if KEPT_AGENT in result.data:
            return replace(source, saved=start_of(path))
        plan = _plan_of(result, path, [agent or "", env])
        return replace(source, plan=plan, compiled=compiled and is_compiled_in(result.description))

    def trained(self, run: int) -> tuple[Any, type]:
        """One run's agent, and the class of the environment to play on."""
        if whole_number("run", run, 0) >= self.runs:
            raise SettingsError(f"There is no run {run}: the runs are 0 to {self.runs - 1}.")
        default: type | None = None
        if self.plan:
            agent, _ = ExperimentRunner(self.plan, self.compiled).train(run, seeds_of(self.plan.seed, run))
            default = self.plan.environment
        else:
            agent = load_agent(self.saved, self.agent, run=run)
        name = (origin := origin_of(agent)) and origin.environment
        cls = self.environment or default
        if cls is None and origin and not origin.is_users_environment:
            cls = (built_ins("environment") | classes_in(course, "environment")).get(origin.environment)
        if cls is None:
            known = f"was trained on {name}, which is not built in" if name else "does not say where it was trained"
            raise SettingsError(f"This agent {known}. Name the environment with --env.")
        return agent, cls

    @contextmanager
    def pair(self, run: int) -> Iterator[tuple[Any, Any]]:
        """The same, with the environment initialised."""
        (agent, cls), seeds = self.trained(run), evaluation_seeds(run)
        with global_generators(seeds), environment_for(agent, cls, self.env_info, seeds) as environment:
            yield agent, environment


def _plan_of(result: Result, path: Path, references: Sequence[str]) -> Plan:
    """The experiment that made a result, if today's code is still that."""
    if not result.has_episodes:
        raise SettingsError(f"{path} holds a trial, which has no agent.")
    files = [reference[0] for reference in map(split_reference, references) if reference]
    try:
        plan: Any = Library(list(map(import_file, files))).experiments(result.description, path)[0]
    except NotRebuilt as reason:
        cause = str(reason).partition(". ")[0]
        advice = "Name the files of your own classes with --agent and --env"
        raise SettingsError(f"{path} cannot be trained again: {cause}. {advice}.") from None
    if lost := result.description["measures"].keys() - plan.measures.keys():
        raise SettingsError(f"{path} cannot be trained again without its measure {min(lost)!r}. Use keep_agents.")
    now = describe(plan, is_compiled_in(result.description))
    if result.description["format"] > 1 and (changes := code_changes(result.description, now)):
        raise SettingsError(f"{path} kept no agents, and training again would give others: {changes[0]}.")
    return replace(plan, runs=result.runs)
