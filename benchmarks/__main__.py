"""Run the benchmarks: `python -m benchmarks [--write] [NAME ...]`. --write updates docs/performance.md."""

import pkgutil
import platform
import re
import sys
import time
import warnings
from importlib import import_module
from pathlib import Path

import benchmarks
from benchmarks.timing import ROOT, Row, figure
from experiments.harness.execution.processor import core_count
from experiments.harness.storage.identity import versions

PAGE = ROOT / "docs/performance.md"
ONLY_BY_NAME = ("coverage", "inputs", "mutation", "pairs", "sizes")  # simulations and surveys, of minutes each


def table(rows: list[Row]) -> str:
    """The rows as Markdown, without the columns that none of them fills."""
    cells = [
        [
            row.what,
            f"{figure(row.ours)} {row.unit}",
            f"{row.peer_name}: {figure(row.peer)}" if row.peer else "",
            f"{figure(row.ours / row.peer)}×" if row.peer else "",
            row.target,
        ]
        for row in rows
    ]
    columns = [
        column for column in zip(["", "Ours", "Beside", "Ratio", "Target"], *cells, strict=True) if any(column[1:])
    ]
    header, *lines = (f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))
    return "\n".join([header, "|---" * len(columns) + "|", *lines])


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text(encoding="utf-8")) if info.exists() else None
    libraries = ", ".join(f"{name} {version}" for name, version in versions().items() if name != "rlglue-lab")
    return f"{model[1] if model else platform.machine()}, {core_count()} cores, {platform.system()}; {libraries}."


def publish(name: str, text: str) -> None:
    """Print a section, and with --write put it between its marks in the page."""
    print(f"\n{name}\n{text}", flush=True)
    start, end = f"<!-- {name} -->", f"<!-- end {name} -->"
    before, is_on_the_page, rest = PAGE.read_text(encoding="utf-8").partition(start)
    if "--write" in sys.argv and is_on_the_page:
        PAGE.write_text(f"{before}{start}\n{text}\n{end}{rest.partition(end)[2] or chr(10)}", encoding="utf-8")


def main() -> None:
    warnings.filterwarnings("ignore", ".*runs are identical")
    known = [
        module.name
        for module in pkgutil.iter_modules(benchmarks.__path__)
        if module.name not in ("__main__", "peers", "timing")
    ]
    names = [argument for argument in sys.argv[1:] if argument != "--write"]
    names = names or [name for name in known if name not in ONLY_BY_NAME]
    if unknown := set(names) - set(known):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(known)}.")
    publish("machine", machine())
    for name in names:
        began, module = time.monotonic(), import_module(f"benchmarks.{name}")
        publish(name, module.page() if hasattr(module, "page") else table(module.measure()))
        print(f"It took {time.monotonic() - began:.0f} s.", flush=True)


main()
