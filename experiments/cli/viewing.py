"""The commands that read stored results."""

from pathlib import Path
from typing import Any, Literal


def _load(folders: tuple[Path, ...]) -> dict[str, Any]:
    """Each folder's result or sweep, under its agent's name, or under the folder's where those clash."""
    from experiments import load
    from experiments.harness.storage.store import sweeps_in
    from rlglue import SettingsError

    folders = tuple(inner for folder in folders for inner in sweeps_in(folder) or [folder])
    if not folders or len({folder.resolve() for folder in folders}) < len(folders):
        raise SettingsError("Name each folder of results once.")
    loaded = [load(folder) for folder in folders]
    names = [(entry.rows[0].result if hasattr(entry, "rows") else entry).name for entry in loaded]
    return dict(zip(names if len(set(names)) == len(names) else map(str, folders), loaded, strict=True))


def compare(*folders: Path, level: float = 0.95) -> None:
    """Compare stored results. A sweep stands for its winner's runs on fresh seeds.

    Args:
        folders: Folders written by --out. That of a sweep of several agents stands for them all.
        level: The confidence with which all intervals of differences hold together.
    """
    import experiments

    print(experiments.compare(_load(folders), level=level))


def plot(
    *folders: Path,
    out: Path | None = None,
    measure: str | None = None,
    band: Literal["mean", "runs"] = "mean",
    log: bool = False,
    smooth: int = 1,
    title: str | None = None,
) -> None:
    """Plot the learning curves of stored results, or the sensitivity curves and heat map of a single sweep.

    Args:
        folders: Folders written by --out.
        out: The .png, .pdf or .svg to write; by default plot.png, or plot-2.png if that exists, and so on.
        measure: returns, steps, cumulative_reward, or one of the experiment's own. Given a sweep, plots its winner.
        band: The confidence interval of the mean, or the spread of single runs.
        log: Use a logarithmic y axis.
        smooth: Average over this many trailing episodes.
        title: The figure's title.
    """
    import experiments
    from experiments.harness.storage.files import unused_name

    out = out or unused_name(Path("plot.png"))
    first, *others = (loaded := _load(folders)).values()
    if isinstance(first, experiments.Sweep) and not others and measure is None:
        first.plot(out, title=title)
    else:
        experiments.plot(loaded, measure=measure, band=band, log=log, smooth=smooth, title=title, path=out)
    print(f"Saved {out}")


def export(folder: Path, /, *, out: Path | None = None) -> None:
    """Write a stored result as CSV, with a row for each episode. A sweep stands for its winner.

    Args:
        folder: A folder written by --out.
        out: The file to write; by default episodes.csv, or episodes-2.csv if that exists, and so on.
    """
    from experiments import load
    from experiments.harness.storage.files import unused_name
    from rlglue import SettingsError

    out = out or unused_name(Path("episodes.csv"))
    if out.suffix.lower() != ".csv":
        raise SettingsError(f"--out must name a .csv file, not {out}.")
    loaded = load(folder)
    getattr(loaded, "result", loaded).to_csv(out)
    print(f"Saved {out}")
