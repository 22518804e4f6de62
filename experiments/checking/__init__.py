"""Find faults in agents and environments, and confirm stored results. docs/checking.md describes both."""

from typing import TYPE_CHECKING

from experiments.harness.lazy import lazy_names

# Imported on first use: each checked file starts a process, which should not load what `verify` needs.
if TYPE_CHECKING:
    from experiments.checking.report import Report as Report
    from experiments.checking.suite import check as check
    from experiments.checking.verification.folders import verify as verify
    from experiments.checking.verification.verdicts import Verification as Verification

__all__, __getattr__ = lazy_names(__name__, __file__)
