"""Let the course's module names stand for ours, where the course's files are absent."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

COURSE_MODULES = {
    "rl_glue": "rlglue.rl_glue",
    "agent": "rlglue.agent",
    "Agent": "rlglue.agent",
    "environment": "rlglue.environment",
    "Environment": "rlglue.environment",
    "tiles3": "agents.tiles3",
    "main_agent": "agents.course.main_agent",
    "optimizer": "agents.course.optimizer",
    "utils": "agents.course.utils",
}


class _Importer:
    """Python asks it last, and so only for a module that it has not found."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in COURSE_MODULES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(COURSE_MODULES[module.__name__])


@contextmanager
def course_modules() -> Iterator[None]:
    """The names are free again afterwards: the next file may have a `utils.py` of its own."""
    sys.meta_path.append(importer := _Importer())
    earlier_filter = sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(lambda importer, name, members: name not in COURSE_MODULES)  # later is too late
    try:
        yield
    finally:
        sys.set_lazy_imports_filter(earlier_filter)
        sys.meta_path.remove(importer)
        for name, ours in COURSE_MODULES.items():
            if getattr(sys.modules.get(name), "__name__", None) == ours:
                del sys.modules[name]
