"""Make a trial's runs in this process: one call of its function each."""

import copy
import inspect
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from experiments.harness.analysis.scores import require_measure, score_of
from experiments.harness.execution.processor import processor_name
from experiments.harness.execution.runner import Runner
from experiments.harness.plan import TrialPlan
from experiments.harness.record import DIVERGED, FINISHED, Record
from experiments.harness.seeding import Seeds, seeds_of
from rlglue import ContractError, Diverged, SettingsError
from rlglue.platforms import obstacle


@dataclass(frozen=True)
class TrialRunner(Runner):
    plan: TrialPlan

    def arguments(self) -> dict[str, Any]:
        """One run's own copy of the settings, or an error if the function does not take them."""
        signature, arguments = inspect.signature(self.plan.function), copy.deepcopy(dict(self.plan.settings))
        if "compiled" in signature.parameters:
            arguments["compiled"] = self.compiled
        try:
            signature.bind(None, **arguments)
        except TypeError as error:
            raise SettingsError(
                f"{self.plan.function.__name__} is called with the seeds and the settings: {error}."
            ) from None
        return arguments

    def make(self, number: int, is_stopped: Callable[[], bool] | None = None) -> Record:
        seeds = seeds_of(self.plan.seed, number)
        return self.attempt(number, seeds, lambda: self._call(number, seeds))

    def _call(self, number: int, seeds: Seeds) -> Record:
        began = time.thread_time()
        try:
            with self.alone(seeds), self.shared.guarded(self.plan.runs):
                status, arrays = FINISHED, self._arrays(self.plan.function(seeds, **self.arguments()))
        except Diverged:
            status, arrays = DIVERGED, {}
        return Record(
            number, status, time.thread_time() - began, processor_name(self.compiled and not obstacle()), arrays
        )

    def _arrays(self, returned: Any) -> dict[str, np.ndarray]:
        arrays = (
            {f"array.{name}": np.array(value) for name, value in returned.items()}
            if isinstance(returned, Mapping)
            else {}
        )
        if not arrays or any(array.dtype.kind not in "biuf" for array in arrays.values()):
            name = self.plan.function.__name__
            raise ContractError(f"{name} must return a dict of numbers and arrays of numbers, not {returned!r:.80}.")
        if (scored := score_of(self.plan.score).measure) is not None:
            require_measure(self.plan.label, scored, returned)
        return arrays
