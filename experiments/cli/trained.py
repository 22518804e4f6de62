"""The commands that look at one trained agent: `evaluate`, `render` and `trace`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from experiments.cli.options import Task
lazy from experiments.cli.sources import Source
lazy from experiments.harness import evaluation, tracing
lazy from experiments.harness.analysis.statistics import estimate
lazy from experiments.harness.analysis.tables import Table
lazy from experiments.harness.classes import find_environment
lazy from experiments.harness.execution.experiment_runner import ExperimentRunner, initialise
lazy from experiments.harness.execution.judging import player_for
lazy from experiments.harness.execution.preflight import check_settings
lazy from experiments.harness.plan import whole_number
lazy from experiments.harness.plotting.animation import episode_frames, require_render, save_gif
lazy from experiments.harness.seeding import evaluation_seeds, global_generators, seeds_of
lazy from experiments.harness.storage.files import unused_name
lazy from rlglue import SettingsError


def evaluate(
    saved: Path,
    /,
    *,
    agent: str | None = None,
    env: str = "",
    env_set: list[str] | None = None,
    run: int | None = None,
    episodes: int = 100,
    max_steps: int | None = None,
    gamma: float | None = None,
    seed: int = 0,
    no_compile: bool = False,
) -> None:
    """Play a trained agent's greedy policy on seeds of its own, and print its mean return.

    Args:
        saved: A saved agent, or a folder written by --out. Runs whose agents were not kept are trained again.
        agent: Its class as file.py:Class, unless it is built in.
        env: A built-in environment, or file.py:Class; by default the one that it was trained on.
        env_set: An environment's setting as key=value.
        run: Which run of a folder. By default all are judged, and the mean is over runs.
        episodes: Episodes for each agent.
        max_steps: Cut an episode off after this many steps; by default the folder's limit, or 10,000.
        gamma: The discount of the returns; by default the environment's own, or none.
        seed: The evaluation's seed.
        no_compile: Run @compiled classes as plain Python.
    """
    source = Source.of(saved, agent, env, env_set or [], compiled=not no_compile)
    options: dict[str, Any] = {"episodes": episodes, "gamma": gamma, "env_info": source.env_info}
    options |= {"max_steps": source.max_steps if max_steps is None else max_steps, "compiled": not no_compile}
    numbers = range(source.runs) if run is None else [run]
    found = [evaluation.evaluate(*source.trained(number), seed=seed + number, **options) for number in numbers]
    if len(found) == 1:
        return print(found[0])
    table, mean = found[0].table(), estimate(list(map(float, found)))
    steps, cut_off = sum(one.steps.mean() for one in found) / len(found), sum(one.cut_off.sum() for one in found)
    row = [found[0].manner, f"{len(found)} runs × {episodes}", mean, mean.interval, f"{steps:,.1f}", cut_off]
    return print(Table(table.header, [row], ["The error and the interval are over runs."]))


@contextmanager
def _pair(saved: Path | None, agent: str | None, task: Task, run: int, compiled: bool) -> Iterator[tuple[Any, Any]]:
    """(agent, environment): the saved one, or else one trained now."""
    if saved is not None:
        if replace(task, env="", env_set=[], max_steps=None) != Task():
            raise SettingsError("A saved agent is trained already, so it takes no --set, --seed or length of training.")
        with Source.of(saved, agent, task.env, task.env_set, compiled).pair(run) as pair:
            yield pair
        return
    if not (agent and (task.env or task.assignment)):
        raise SettingsError("Name a saved agent or a folder of results, or give --agent and --env to train one.")
    is_untrained, run = task.episodes == 0 and task.total_steps is None, whole_number("run", run, 0)
    if is_untrained:  # an experiment needs some length, and this one suits a task that never ends too
        task = replace(task, episodes=None, total_steps=1)
    experiment = task.experiment(agent, 1)
    check_settings(ExperimentRunner(experiment, compiled=False))
    seeds = seeds_of(experiment.seed, run)
    with global_generators(seeds):
        yield initialise(experiment, seeds)[::-1] if is_untrained else experiment.train(run, compiled=compiled)


def render(
    saved: Path | None = None,
    /,
    *,
    agent: str | None = None,
    task: Task | None = None,
    run: int = 0,
    greedy: Annotated[bool | None, Parameter(negative="--no-greedy")] = None,
    out: Path | None = None,
    no_compile: bool = False,
) -> None:
    """Save a trained agent's next episode as a GIF. That episode stops at --max-steps, or else at 1,000 steps.

    Args:
        saved: A saved agent, or a folder written by --out. Without it, one run is trained now.
        agent: A built-in agent, or file.py:Class.
        run: Which run.
        greedy: Follow the greedy policy, and learn nothing. That is the default for a saved agent or a folder.
        out: The GIF to write; by default episode.gif, or episode-2.gif if that exists, and so on.
        no_compile: Run @compiled classes as plain Python.
    """
    task, out = task or Task(), out or unused_name(Path("episode.gif"))
    if out.suffix.lower() != ".gif":
        raise SettingsError(f"--out must name a .gif file, not {out}.")
    if task.env:
        require_render(find_environment(task.env)[0])
    with _pair(saved, agent, task, run, not no_compile) as (player, environment):
        if greedy or (greedy is None and saved):
            player, _ = player_for(player, environment, evaluation_seeds(task.seed))
        save_gif(episode_frames(player, environment, max_steps=task.max_steps or 1000, compiled=not no_compile), out)
    print(f"Saved {out}")


def trace(
    saved: Path | None = None,
    /,
    *,
    agent: str | None = None,
    task: Task | None = None,
    run: int = 0,
    show: list[str] | None = None,
    no_compile: bool = False,
) -> None:
    """Print an agent's next episode, a line for each transition. It stops at --max-steps, or else at 200 steps.

    Args:
        saved: A saved agent, or a folder written by --out. Without it a new agent plays, after any --episodes.
        agent: A built-in agent, or file.py:Class.
        run: Which run.
        show: An attribute to print after each update, such as epsilon or env.position; by default delta. Repeat it, or
            separate names with commas.
        no_compile: Train @compiled classes as plain Python.
    """
    task = task or Task()
    if saved is None and task.episodes is None and task.total_steps is None:
        task = replace(task, episodes=0)
    names = show and [name.strip() for names in show for name in names.split(",") if name.strip()]
    with _pair(saved, agent, task, run, not no_compile) as pair:
        print(tracing.trace(*pair, show=names, max_steps=task.max_steps or 200))
