"""Find faults in agents and environments, and confirm stored results. docs/checking.md describes both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments.checking.report import Report
    from experiments.checking.suite import check
    from experiments.checking.verification.folders import verify
    from experiments.checking.verification.verdicts import Verification

__all__ = ["Report", "Verification", "check", "verify"]

# Imported on first use: each checked file starts a process, which should not load what `verify` needs.
_HOMES = {
    "Report": "report",
    "check": "suite",
    "Verification": "verification.verdicts",
    "verify": "verification.folders",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
