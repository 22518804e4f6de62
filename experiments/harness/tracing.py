"""One episode, a line for each transition, to see what an agent does and learns."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from experiments.harness.analysis.tables import Table
from experiments.harness.execution.judging import borrowed, fit_to_borrow
from experiments.harness.plan import whole_number
from experiments.harness.seeding import global_generators_restored
from rlglue import ContractError, Diverged, SettingsError
from rlglue.breaches import raise_breach
from rlglue.errors import suggestion
from rlglue.loop import Loop
from rlglue.origins import require_same_shape
from rlglue.pairing import create, spec_of
from rlglue.state import Snapshot

MOST_STEPS = 100_000


class _Tracer(Loop):
    """Writes each transition as text at once, since an environment may reuse its observation's array."""

    takes_notes = True

    def note_start(self, observation: Any) -> None:
        self.observation = observation
        self.shown = _text(observation)

    def note(self, time: int, action: Any, reward: float, observation: Any, terminal: bool) -> None:
        self.cells = [time, self.shown, _text(action), _text(reward), "terminal" if terminal else _text(observation)]
        self.note_start(observation)


def trace(agent: Any, environment: Any, *, show: Sequence[str] | None = None, max_steps: int = 200) -> Table:
    """Play the next episode of an initialised pair as plain Python, learning as usual, and then take it back.

    Args:
        show: Attributes to print after each update: the agent's, or as "env.position" the environment's. The default
            is `delta`, if the agent has it.
        max_steps: Cut the episode off here.
    """
    if isinstance(environment, type) or not (hasattr(environment, "env_step") and hasattr(agent, "agent_start")):
        raise ContractError("trace takes an agent and an initialised environment, as experiment.train() returns them.")
    if (max_steps := whole_number("max_steps", max_steps, 1)) > MOST_STEPS:
        raise SettingsError(f"A trace has at most {MOST_STEPS:,} steps, not {max_steps:,}.")
    require_same_shape(agent, environment, spec_of(environment))
    if show is None:
        show = ["delta"] if hasattr(agent, "delta") else []
    names = [show] if isinstance(show, str) else list(show)
    environment = fit_to_borrow(environment)
    with global_generators_restored(), borrowed(agent, environment) as (agent, _):
        try:
            return _table(_Tracer(*create(lambda: environment, lambda: agent)), names, max_steps)
        except Exception as error:
            raise_breach(error, environment, agent)
            raise


def _table(loop: _Tracer, names: list[str], max_steps: int) -> Table:
    method = next((name for name in ("action_values", "state_value") if hasattr(loop.agent, name)), None)
    rows: list[list[Any]] = []
    loop.begin()
    try:
        while not loop.over:
            values = [_unnoticed(loop.agent, method, loop.observation)] if method else []
            loop.play(1, max_steps)
            rows.append([*loop.cells[:2], *values, *loop.cells[2:], *(_attribute(loop, name) for name in names)])
        ending = "terminated" if loop.terminal else "was cut off"
        note = f"The episode {ending} after {loop.steps:,} steps, with a return of {loop.total:.6g}."
    except Diverged as error:
        note = f"The agent diverged in step {len(rows)}. {error}"
    for place, name in enumerate(names, -len(names)):
        if rows and not any(row[place] for row in rows):
            side, path = _owner(loop, name)
            known = getattr(side, "__dict__", {})
            raise SettingsError(
                f"{type(side).__name__} has no attribute {path!r}.{suggestion(path, known)} It has: {', '.join(known)}."
            )
    values_header = [method.replace("_", " ")] if method else []
    return Table(["step", "state", *values_header, "action", "reward", "next state", *names], rows, [note])


def _unnoticed(agent: Any, method: str, observation: Any) -> str:
    """Asking may change an agent, as when it numbers new tiles. That must not change the episode."""
    before = Snapshot(agent)
    try:
        return _text(getattr(agent, method)(observation))
    finally:
        before.undo()


def _owner(loop: Loop, name: str) -> tuple[Any, str]:
    prefix, _, rest = name.partition(".")
    if rest and prefix in ("env", "environment"):
        return loop.environment, rest
    return loop.agent, rest if rest and prefix in ("agent", "self") else name


def _attribute(loop: Loop, name: str) -> str:
    """Nothing, while it is not set."""
    side, path = _owner(loop, name)
    try:
        return _text(attrgetter(path)(side))
    except AttributeError:
        return ""


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.5g}"
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        shown = [*map(_text, value[:10]), *["…"] * (len(value) > 10)]
        return f"[{' '.join(shown)}]"
    return " ".join(str(value).split())[:200] or repr(value)
