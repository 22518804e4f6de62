"""Find faults in agents and environments, and confirm stored results. See docs/checking.md and docs/results.md."""

# Imported on first use: each checked file starts a process, which should not load what `verify` needs.
lazy from experiments.checking.report import Report
lazy from experiments.checking.suite import check
lazy from experiments.checking.verification.folders import verify
lazy from experiments.checking.verification.verdicts import Verification

__all__ = ["Report", "Verification", "check", "verify"]
