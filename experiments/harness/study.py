"""What a study's function is given. Work goes on beside its folder; the old results stay until the new are whole."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from experiments.harness.analysis.labels import result_of
from experiments.harness.analysis.tables import markdown_text
from experiments.harness.execution.jobs import run_all
from experiments.harness.plan import AnyPlan, Plan, merged
from experiments.harness.reports import Markdown, render
from experiments.harness.result import Result
from experiments.harness.search import benchmarks, sweeps
from experiments.harness.search.benchmark_results import Benchmark
from experiments.harness.search.spaces import Space, Uniform, listed_values
from experiments.harness.search.sweep_files import folder_names
from experiments.harness.storage.files import FORMAT_VERSION, locked, write_arrays, write_atomically
from experiments.harness.storage.identity import describe, jsonable, key_of, versions
from experiments.harness.storage.publishing import own_files, publish
from experiments.harness.storage.store import Store
from experiments.harness.storage.thinning import Derivations, thinned
from rlglue.fingerprint import digest

QUICK_SIZE = {"runs": 2, "episodes": 5, "total_steps": 1000}
QUICK_CHOICES = 2  # of the values or samples of a sweep
_NO_PICTURES = (".pdf", ".eps", ".ps", ".pgf")  # Markdown can only link to these


@dataclass
class Study:
    """What a study's function is given. All that it runs uses the job's workers, and survives an interruption.

    Attributes:
        quick: Whether to run at a size that takes seconds and shows nothing.
        options: `workers`, `compiled` and `executor`, as for `Experiment.run`.
        summary: The study's own numbers. They go into summary.json.
    """

    work: Path
    quick: bool
    command: str
    options: dict[str, Any]
    title: str
    template: Path | None
    summary: dict[str, Any] = field(default_factory=dict)
    kept: dict[str, Result] = field(default_factory=dict)
    figures: dict[str, Markdown] = field(default_factory=dict)
    _quick_size: dict[str, Any] = field(default_factory=QUICK_SIZE.copy)

    @property
    def compiled(self) -> bool:
        return self.options.get("compiled", True)

    def quick_size(self, **size: Any) -> None:
        """Say what --quick does to every experiment from here on.

        A number, such as `episodes=3`, is an upper limit. A dict, such as `env_info={...}`, is merged in.
        """
        self._quick_size |= size

    def sized[SomePlan: AnyPlan](self, plan: SomePlan) -> SomePlan:
        """The experiment or trial at the size at which this study runs it."""
        changes: dict[str, Any] = {}
        for key, quick in self._quick_size.items() if self.quick else ():
            full = getattr(plan, key, None)
            if isinstance(quick, Mapping) and full is not None:
                changes[key] = merged(full, quick)
            elif full is not None or (key == "max_steps" and key in vars(plan)):
                changes[key] = min(full or quick, quick)
        return replace(plan, **changes)

    def pick[Value](self, full: Value, quick: Value) -> Value:
        """Any other value that is smaller in a quick run."""
        return quick if self.quick else full

    def run(self, name: str, plan: AnyPlan, **thinning: Any) -> Result:
        """Run an experiment or a trial, and `keep` its result."""
        return self.run_all({name: plan}, **thinning)[name]

    def run_all(self, plans: Mapping[str, AnyPlan], **thinning: Any) -> dict[str, Result]:
        """Run several at once, and `keep` each under its name."""
        results = dict(zip(plans, self.results(list(plans.values())), strict=True))
        for name, result in results.items():
            self.keep(name, result, **thinning)
        return results

    def results(self, plans: Sequence[AnyPlan]) -> list[Result]:
        """Run several at once, and publish nothing."""
        plans = [self.sized(plan) for plan in plans]
        keys = [self._key(plan, position) for position, plan in enumerate(plans)]
        distinct = dict(zip(keys, plans, strict=True))
        folders = [self.work / key for key in distinct]
        made = run_all(list(distinct.values()), folders, lock=False, is_scratch=True, **self.options)
        by_key = dict(zip(distinct, made, strict=True))
        return [
            replace(by_key[key], description=by_key[key].description | {"name": plan.label}).scored_by(plan.score)
            for key, plan in zip(keys, plans, strict=True)
        ]

    def summaries[Value](self, plans: Iterable[AnyPlan], summarise: Callable[[Result], Value]) -> list[Value]:
        """Run a large grid of brief experiments, and hold only what `summarise` makes of each. Nothing is stored."""
        return [summarise(run_all([self.sized(plan)], **self.options)[0]) for plan in plans]

    def _key(self, plan: AnyPlan, position: int = 0) -> str:
        """Experiments with the same key are run once."""
        description = describe(plan, self.compiled)
        return digest(key_of(description), plan.runs, position if description["undescribed"] else 0)

    def sweep(self, plan: AnyPlan, space: Space, **options: Any) -> sweeps.Sweep:
        """`experiments.sweep`. Publish its winner with `keep`."""
        plan = self.sized(plan)
        if self.quick:
            space = _first_choices(space)
            options = _few_choices(options)
        folder = self.work / f"sweep-{self._key(plan)}"
        return sweeps.sweep(plan, space, store=folder, is_scratch=True, **options, **self.options)

    def benchmark(
        self,
        environments: Mapping[str, Plan] | Sequence[Plan],
        agents: Mapping[Any, Any] | Sequence[type],
        **options: Any,
    ) -> Benchmark:
        """`experiments.benchmark`. Publish its winners with `keep`."""
        tasks = {name: self.sized(plan) for name, plan in benchmarks.tasks_of(environments).items()}
        agents = benchmarks.entrants_of(agents)
        if self.quick:
            agents = {name: own._replace(space=own.space and _first_choices(own.space)) for name, own in agents.items()}
            options = _few_choices(options)
        folder = self.work / f"benchmark-{digest(*map(self._key, tasks.values()), *agents)}"
        return benchmarks.benchmark(tasks, agents, store=folder, is_scratch=True, **options, **self.options)

    def keep(
        self, name: str, result: Any, arrays: Iterable[str] | None = None, derived: Derivations | None = None
    ) -> None:
        """Publish a result under data/<name>, where `verify` finds it. Either option makes it `thinned`.

        A sweep stands for its winner. Of conditions or a benchmark, each winner goes into a folder inside that one.
        """
        if parts := result if isinstance(result, Mapping) else _parts_of(result):
            for folder, part in zip(folder_names(parts), parts.values(), strict=True):
                self.keep(f"{name}/{folder}", part, arrays, derived)
            return
        result = result_of(result)
        if arrays is not None or derived is not None:
            result = thinned(result, arrays or (), derived)
        Store(self.work / "new" / "data" / name, result.description).finish(result)
        self.kept[name] = result

    def figure(self, name: str, figure: Any, caption: str) -> Markdown:
        """Publish a figure, or the bytes of a picture. The template shows it as `figures[name]`."""
        self.write(name, figure)
        link = f"[{markdown_text(caption)}]({name.replace(' ', '%20')})"
        self.figures[name] = Markdown(link if name.lower().endswith(_NO_PICTURES) else f"!{link}")
        return self.figures[name]

    def write(self, name: str, content: Any) -> None:
        """Publish a file: text, bytes, a matplotlib figure, or a dict of arrays as .npz."""
        path = self.work / "new" / name
        if isinstance(content, Mapping):
            write_arrays(path, content)
        elif isinstance(content, str | bytes):
            write_atomically(path, content.encode() if isinstance(content, str) else content)
        elif hasattr(content, "save"):
            content.save(path)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            content.savefig(path)

    def report(self, **values: Any) -> None:
        """Publish report.md: the template, filled in with these values."""
        text = render(self.template, {"title": self.title, "kept": self.kept, "figures": self.figures} | values)
        heading, _, body = text.partition("\n")
        warning = "\n**A quick run: far too small to support any conclusion.**\n" if self.quick else ""
        self.write("report.md", f"{heading}\n{warning}{body}\n\nRegenerate this folder with `{self.command}`.\n")


def _parts_of(found: Any) -> Mapping[str, Any] | None:
    return found.sweeps if isinstance(found, Benchmark) else getattr(found, "by_condition", None)


def _few_choices(options: dict[str, Any]) -> dict[str, Any]:
    return options | {
        key: min(options[key], QUICK_CHOICES) for key in ("samples", "selection_runs") if options.get(key)
    }


def _first_choices(space: Space) -> Space:
    if not isinstance(space, Mapping):
        return space[:QUICK_CHOICES]
    return {
        key: values if isinstance(values, Uniform) else listed_values(key, values)[:QUICK_CHOICES]
        for key, values in space.items()
    }


def _template_of(module: ModuleType | None) -> Path | None:
    """The Markdown file of the module's name, or for a package its report.md."""
    if module is None:
        return None
    file = Path(str(module.__file__))
    template = file.with_name("report.md") if file.stem == "__init__" else file.with_suffix(".md")
    return template if template.is_file() else None


@contextmanager
def open_study(
    name: str, folder: Path, quick: bool, command: str, module: ModuleType | None = None, **options: Any
) -> Iterator[Study]:
    """Give a study its working folder, and publish what it wrote if it ends well."""
    folder = folder.expanduser().resolve()
    work = folder.with_name(f".{folder.name}.partial")
    title = ((module and module.__doc__) or name).strip().partition("\n")[0].removesuffix(".")
    own_files(folder, name, quick)
    with locked(work):
        new = work / "new"
        shutil.rmtree(new, ignore_errors=True)
        study = Study(work, quick, command, options, title, _template_of(module))
        yield study
        if not (new / "report.md").exists():
            study.report()
        files = sorted(file.relative_to(new).as_posix() for file in new.rglob("*") if file.is_file())
        summary = {"format": FORMAT_VERSION, "study": name, "quick": quick, "command": command, "versions": versions()}
        summary["results"] = {name: result.summary() for name, result in study.kept.items()}
        publish(new, folder, {**summary, **jsonable(study.summary), "files": files})
        for item in work.iterdir():
            if item.name != ".lock":
                shutil.rmtree(item) if item.is_dir() else item.unlink()
    shutil.rmtree(work, ignore_errors=True)
