"""The command that runs several agents on several environments."""

import warnings
from pathlib import Path
from typing import Literal

from experiments.cli.options import Compile, Where, refuse_both
lazy import experiments
lazy from experiments.cli.benchmark_file import read_benchmark
lazy from experiments.harness.execution.preflight import UnusedSettingWarning
lazy from rlglue import SettingsError


def benchmark(
    file: Path,
    /,
    *,
    runs: int | None = None,
    tune: Literal["each", "once"] | None = None,
    score: str | None = None,
    out: Path | None = None,
    plot: Path | None = None,
    compile: Compile = False,
    where: Where | None = None,
) -> None:
    """Tune several agents alike on several environments, and report them on fresh seeds.

    Args:
        file: A TOML file that names the environments, the agents and their grids. See examples/benchmark.toml.
        runs: Fresh runs of each agent on each environment, in place of the file's.
        tune: Choose settings for each environment, or once for all, in place of the file's choice.
        score: What runs are ranked by on all environments, in place of the file's scores.
        out: A folder that keeps each finished run. The same command resumes there.
        plot: Also save the figure, as this .png, .pdf or .svg.
        compile: Run your own classes as machine code, as if they had @compiled.
    """
    where = where or Where()
    refuse_both(compile, where.no_compile)
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise SettingsError(f"--plot must name a .png, .pdf or .svg file, not {plot}.")
    warnings.simplefilter("error", UnusedSettingWarning)  # one typed by hand is a typo
    arguments = read_benchmark(file.expanduser(), runs, compile)
    arguments |= {key: value for key, value in (("tune", tune), ("score", score)) if value}
    with where.options() as options:
        found = experiments.benchmark(**arguments, store=out, **options)
    print(found)
    if plot:
        found.plot(plot)
        print(f"Saved {plot}")
