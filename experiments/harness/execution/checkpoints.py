"""Save a long run every few seconds, and take it up again after an interruption."""

import random
import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from experiments.harness.execution.run import Run
from experiments.harness.seeding import random_module, random_module_in_use
from experiments.harness.storage.checkpoint_files import CheckpointFiles
from rlglue.generators import generator_state, rewind
from rlglue.saving import Catalogue, Unsaved
from rlglue.state import Snapshot

LEAST_SECONDS, MOST_SECONDS = 5.0, 60.0  # between two checkpoints
WORK_PER_SAVE = 50  # so that saving takes a fiftieth of the time
_PROGRESS = ("action", "state", "steps", "total", "terminal", "over", "clock", "marked", "earned", "curve")


def wait_after(cost: float) -> float:
    """The seconds until the next checkpoint, when the last took so many."""
    return max(LEAST_SECONDS, min(WORK_PER_SAVE * cost, MOST_SECONDS), cost)


class Unusable(Exception):
    """A checkpoint did not fit, and has been dropped. The run's objects may be half restored."""


class Checkpointer:
    """The checkpoints of one run, which has just been initialised.

    Args:
        code: The classes, functions and constants that the run's code reaches.
        shared: The state outside the run's objects before it began, or None for built-in classes, which have none.

    Attributes:
        global_generators: What stands for `np.random` and `random` in this run.
    """

    def __init__(self, files: CheckpointFiles, run: Run, code: Sequence[Any], shared: Snapshot | None) -> None:
        self.files, self.run, self.shared = files, run, shared
        self.own_generators = [] if shared is None else shared.generators
        self.global_generators = {"numpy": np.random, "python": random} if shared else {}
        self.catalogue = Catalogue((run.environment, run.agent), [*code, *(shared.objects if shared else ())])
        self.next_save = time.monotonic() + wait_after(0)

    def use_copies(self, generators: Sequence[Any]) -> None:
        """The run goes on with these private copies, and uses no other global generator."""
        self.global_generators = {"python" if isinstance(copy, random.Random) else "numpy": copy for copy in generators}

    def resume(self) -> None:
        """Bring the run to its checkpoint, if it has one."""
        if (stored := self.files.read(self.run.number)) is None:
            return
        record, state, memory = stored
        try:
            if record.processor != self.run.record().processor:
                raise Unsaved("it was saved on another kind of processor")
            roots = self.catalogue.restore(state, memory)
            for name, stream in roots["streams"].items():
                for generator in {"numpy": [np.random], "python": [random, random_module()]}[name]:
                    rewind(generator, stream)
            self.run.take_up(record, roots["progress"])
        except (Unsaved, LookupError, TypeError, ValueError, AttributeError) as reason:
            print(f"Run {self.run.number} starts again. Its checkpoint does not fit: {reason}.", file=sys.stderr)
            self.files.remove(self.run.number)
            raise Unusable from None

    def save_if_due(self) -> None:
        if (began := time.monotonic()) < self.next_save:
            return
        try:
            with self.run.paused():
                self.files.write(self.run.record(), *self._state())
        except Unsaved as reason:
            self.files.note_unsaved(self.run.number, str(reason))
        self.next_save = time.monotonic() + wait_after(time.monotonic() - began)

    def _state(self) -> tuple[Any, bytes]:
        run, generators = self.run, dict(self.global_generators)
        if generators.get("python") is random:
            generators["python"] = random_module_in_use(run.seeds)
        roots = {
            "environment": run.environment,
            "agent": run.agent,
            "progress": {name: getattr(run.recorder, name) for name in _PROGRESS},
            "streams": {name: generator_state(generator) for name, generator in generators.items()},
        }
        changed = [*self.shared.changed(), *self.own_generators] if self.shared else []
        return self.catalogue.save(roots, changed, sets_keep_order=run.mirror is None)
