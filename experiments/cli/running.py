"""The commands that make runs."""

from pathlib import Path

from experiments.cli.options import Compile, Task, Where, refuse_both


def run(
    *,
    agent: str,
    task: Task,
    runs: int = 30,
    out: Path | None = None,
    compile: Compile = False,
    where: Where | None = None,
) -> None:
    """Run an agent on an environment, and print the mean score.

    Args:
        agent: A built-in agent, or file.py:Class.
        runs: Independent runs.
        out: A folder that keeps each finished run. The same command resumes there, and more runs are added.
        compile: Run your own classes as machine code, as if they had @compiled.
    """
    import warnings

    where = where or Where()
    refuse_both(compile, where.no_compile)
    experiment = task.experiment(agent, runs, compile)
    with where.options() as options:
        warnings.filterwarnings("ignore", f"{experiment.agent.__name__}: ")  # the table below repeats these
        print(experiment.run(store=out, **options))


def render(*, agent: str, task: Task, out: Path | None = None, no_compile: bool = False) -> None:
    """Train one run, and save its next episode as a GIF. That episode stops at --max-steps, or else at 1,000 steps.

    Args:
        agent: A built-in agent, or file.py:Class.
        out: The GIF to write; by default episode.gif, or episode-2.gif if that exists, and so on.
        no_compile: Run @compiled classes as plain Python.
    """
    from dataclasses import replace

    from experiments.harness.execution.experiment_runner import ExperimentRunner, initialise
    from experiments.harness.execution.preflight import check_settings
    from experiments.harness.plotting.animation import episode_frames, require_render, save_gif
    from experiments.harness.seeding import global_generators, seeds_of
    from experiments.harness.storage.files import unused_name
    from rlglue import SettingsError

    out = out or unused_name(Path("episode.gif"))
    if out.suffix.lower() != ".gif":
        raise SettingsError(f"--out must name a .gif file, not {out}.")
    is_untrained = task.episodes == 0
    experiment = (replace(task, episodes=1) if is_untrained else task).experiment(agent, 1)
    require_render(experiment.environment)
    check_settings(ExperimentRunner(experiment, compiled=False))
    seeds = seeds_of(experiment.seed, 0)
    with global_generators(seeds):
        pair = initialise(experiment, seeds)[::-1] if is_untrained else experiment.train(compiled=not no_compile)
        save_gif(episode_frames(*pair, max_steps=task.max_steps or 1000, compiled=not no_compile), out)
    print(f"Saved {out}")
