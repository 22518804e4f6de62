"""The commands that read stored results."""

import sys
from pathlib import Path
from typing import Any, Literal

lazy import experiments
lazy from experiments import load
lazy from experiments.harness.analysis.frames import write_csv
lazy from experiments.harness.storage.files import unused_name
lazy from experiments.harness.storage.store import sweeps_in
lazy from rlglue import SettingsError


def _load(folders: tuple[Path, ...]) -> dict[str, Any]:
    """Each folder's result or sweep, under its agent's name, or under the folder's where those clash."""
    folders = tuple(inner for folder in folders for inner in sweeps_in(folder) or [folder])
    if not folders or len({folder.resolve() for folder in folders}) < len(folders):
        raise SettingsError("Name each folder of results once.")
    loaded = [load(folder) for folder in folders]
    names = [getattr(entry, "name", str(folder)) for entry, folder in zip(loaded, folders, strict=True)]
    return dict(zip(names if len(set(names)) == len(names) else map(str, folders), loaded, strict=True))


def compare(*folders: Path, score: str | None = None, level: float = 0.95) -> None:
    """Compare stored results. A sweep stands for its winner's runs on fresh seeds.

    Args:
        folders: Folders written by --out. That of a sweep of several agents, or of a benchmark, stands for them all.
        score: total_reward, mean_return, final_return, reward_rate, steps, auc:MEASURE or final:MEASURE; by default
            the results' own.
        level: The confidence with which all intervals of differences hold together.
    """
    first, *others = (loaded := _load(folders)).values()
    if others or not isinstance(first, experiments.Benchmark):
        return print(experiments.compare(loaded, score=score, level=level))
    for name, sweeps in first.sweeps.items():
        print(f"On {name}:\n{experiments.compare(sweeps, score=score, level=level)}\n")
    if score is None:
        print(first.table(), first.improvement_table(level), sep="\n\n")


def plot(
    *folders: Path,
    out: Path | None = None,
    measure: str | None = None,
    x: Literal["episodes", "steps"] | None = None,
    score: str | None = None,
    setting: str | None = None,
    by: str | None = None,
    band: Literal["mean", "runs"] = "mean",
    log: bool = False,
    log_x: bool = False,
    smooth: int = 1,
    title: str | None = None,
) -> None:
    """Plot the learning curves of stored results, or the figure of a single sweep or benchmark.

    Args:
        folders: Folders written by --out.
        out: The .png, .pdf or .svg to write; by default plot.png, or plot-2.png if that exists, and so on.
        measure: returns, steps, reward_rate, cumulative_reward, or one of the experiment's own. Given a sweep, plots
            its winner.
        x: What a learning curve is drawn against.
        score: The score of sensitivity curves. Learning curves show what it is made from.
        setting: Draw the sensitivity curves of one or more sweeps against this setting, on one pair of axes.
        by: Give each value of this setting a sensitivity curve of its own.
        band: The confidence interval of the mean, or the spread of single runs.
        log: Use a logarithmic y axis.
        log_x: Use a logarithmic x axis.
        smooth: Average over this many trailing points.
        title: The figure's title.
    """
    out = out or unused_name(Path("plot.png"))
    first, *others = (loaded := _load(folders)).values()
    shared: dict[str, Any] = {"score": score, "log": log, "title": title, "path": out}
    is_of_learning = measure or x or band != "mean" or smooth != 1
    is_one_sweep = not isinstance(first, experiments.Result) and not others and not is_of_learning
    if (setting or by) and is_of_learning:
        raise SettingsError(
            "--setting and --by draw sensitivity curves, which take no --measure, --x, --band or --smooth."
        )
    if setting or by or (is_one_sweep and (score or log or log_x)):
        experiments.plot_sensitivity(loaded, setting=setting, by=by, log_x=log_x or None, **shared)
    elif is_one_sweep:
        first.plot(out, title=title)
    else:
        experiments.plot(loaded, measure=measure, x=x, band=band, log_x=log_x, smooth=smooth, **shared)
    print(f"Saved {out}")


def export(
    folder: Path, /, *, per: Literal["run", "episode", "measurement"] | None = None, out: Path | None = None
) -> None:
    """Write a stored result, sweep or benchmark as CSV.

    Args:
        folder: A folder written by --out.
        per: Write a tidy table of all its runs, with settings, seeds, status and measures, and a row for each of these.
            Without it, a result or a sweep's winner gives its bare episodes, and anything else a row for each run.
        out: The file to write; by default episodes.csv, runs.csv or measurements.csv, with a number if that exists.
    """
    if out and out.suffix.lower() != ".csv":
        raise SettingsError(f"--out must name a .csv file, not {out}.")
    first, *others = loaded = list(_load((folder,)).values())
    single = first.fresh.result if getattr(first, "fresh", None) else first
    is_bare = per is None and not others and getattr(single, "has_every_episode", False)
    out = out or unused_name(Path("episodes.csv" if is_bare else f"{per or 'run'}s.csv"))
    if is_bare:
        single.to_csv(out)
        print("For settings, seeds and measures too, add --per run, episode or measurement.", file=sys.stderr)
    else:
        write_csv([part for entry in loaded for part in entry.parts()], out, per or "run")
    print(f"Saved {out}")
