"""`rlglue run`."""

from pathlib import Path

from experiments.cli.options import Compile, Task, Where, refuse_both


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
    import warnings
    from dataclasses import replace

    from rlglue import SettingsError

    task, where = task or Task(), where or Where()
    refuse_both(compile, where.no_compile)
    if keep_agents and out is None:
        raise SettingsError("--keep-agents needs a folder to keep them in. Give --out.")
    experiment = replace(task.experiment(agent, runs, compile), keep_agents=keep_agents, start_from=start_from)
    with where.options() as options:
        warnings.filterwarnings("ignore", f"{experiment.agent.__name__}: ")  # the table below repeats these
        print(experiment.run(store=out, **options))
