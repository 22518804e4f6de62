"""The command that chooses settings."""

from pathlib import Path

from experiments.cli.options import Compile, Task, Where, refuse_both
lazy import experiments
lazy from experiments.cli.values import read_settings, read_space
lazy from experiments.harness.analysis.labels import labelled
lazy from experiments.harness.plan import ENV_PREFIX, split_condition, without_prefix
lazy from rlglue import SettingsError


def sweep(
    *,
    agent: list[str],
    task: Task | None = None,
    grid: list[str] | None = None,
    env_grid: list[str] | None = None,
    samples: int | None = None,
    runs: int = 30,
    selection_runs: int | None = None,
    out: Path | None = None,
    compile: Compile = False,
    where: Where | None = None,
) -> None:
    """Choose an agent's settings on one set of seeds, and report the winner on fresh ones.

    Args:
        agent: A built-in agent, or file.py:Class. Repeat it to tune several with the same budget and compare them.
        grid: Values to try, as key=a,b,c. With --samples also a range: key=uniform:a:b, log:a:b or int:a:b.
        env_grid: An environment's values, as key=a,b,c. Each is a condition, which gets a winner of its own.
        samples: Try this many random settings in place of the whole grid.
        runs: Runs of the winner on fresh seeds.
        selection_runs: Runs of each setting; by default the same as --runs.
        out: A folder that keeps each finished run. Several agents get a folder each inside it.
        compile: Run your own classes as machine code, as if they had @compiled.
    """
    task, where = task or Task(), where or Where()
    refuse_both(compile, where.no_compile)
    if not (grid or env_grid):
        raise SettingsError("Say what to vary, with --grid or --env-grid.")
    in_grid, own = split_condition(read_space(grid or ()))
    conditions = without_prefix(in_grid) | without_prefix(read_space(env_grid or (), "--env-grid"))
    space = own | {ENV_PREFIX + key: values for key, values in conditions.items()}
    tuned = [task.experiment(name, runs, compile) for name in agent]
    contenders = {experiment.agent.__name__: (experiment, space) for experiment in tuned}
    if len(contenders) < len(tuned):
        raise SettingsError("Two of the agents have the same class name. Sweep them into separate folders.")
    if twice := space.keys() & read_settings(task.set, "--set").keys():
        raise SettingsError(f"Both --set and --grid give {', '.join(sorted(twice))}.")
    if twice := conditions.keys() & read_settings(task.env_set, "--env-set").keys():
        raise SettingsError(f"Both --env-set and --env-grid give {', '.join(sorted(twice))}.")
    with where.options() as options:
        options |= {"samples": samples, "selection_runs": selection_runs, "store": out}
        if len(tuned) == 1:
            found = {"": experiments.sweep(tuned[0], space, **options)}
        else:
            found = experiments.sweep_each(contenders, **options)
    print(*found.values(), sep="\n\n")
    labelled([found])  # raises if a sweep has no winner
    if len(found) > 1:
        print(f"\n{experiments.compare(found)}")
