"""`rlglue run`."""

import gc
import warnings
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from experiments.cli.options import Compile, Task, Where, refuse_both
lazy from experiments.harness.classes import split_reference
lazy from rlglue import SettingsError


def run(
    *,
    agent: str,
    task: Task | None = None,
    runs: int = 30,
    out: Path | None = None,
    keep_agents: bool = False,
    start_from: Path | None = None,
    compile: Compile = False,
    where: Where | None = None,
) -> None:
    """Run an agent on an environment, and print the mean score.

    Args:
        agent: A built-in agent, or file.py:Class.
        runs: Independent runs.
        out: A folder that keeps each finished run. The same command resumes there, and more runs are added.
        keep_agents: Keep each trained agent in that folder too.
        start_from: A saved agent from which every run starts, or a folder whose kept agents go on learning.
        compile: Run your own classes as machine code, as if they had @compiled.
    """
    task, where = task or Task(), where or Where()
    refuse_both(compile, where.no_compile)
    if keep_agents and out is None:
        raise SettingsError("--keep-agents needs a folder to keep them in. Give --out.")
    has_own_files = any(split_reference(name.strip()) for name in (agent, task.env))
    if has_own_files:
        _spare_the_collector()
    experiment = replace(task.experiment(agent, runs, compile), keep_agents=keep_agents, start_from=start_from)
    with where.options() as options:
        warnings.filterwarnings("ignore", f"{experiment.agent.__name__}: ")  # the table below repeats these
        print(experiment.run(store=out, **options))
    if not has_own_files:
        _spare_the_collector()


def _spare_the_collector() -> None:
    """Leave what exists now to the system: sweeping up the libraries' objects at exit is a fifth of a short command.

    A user's objects must come later, since they may hold files that are yet to be written.
    """
    import_module("experiments.harness.experiment")
    gc.freeze()
