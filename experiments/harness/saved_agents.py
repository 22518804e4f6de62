"""Save a trained agent, and load it again. The file holds data alone: the code comes from the class that loads it."""

from pathlib import Path
from typing import Any

from experiments.harness.classes import built_ins
from experiments.harness.execution.isolation import SharedState, kept_for_the_trained_agent
from experiments.harness.plan import Start, whole_number
from experiments.harness.record import KEPT_AGENT, KEPT_SIZE
from experiments.harness.result import Result
from experiments.harness.storage.agent_files import AgentFile, agent_bytes
from experiments.harness.storage.files import StoreError, write_atomically
from experiments.harness.storage.store import load_winner
from rlglue import ContractError, SettingsError
from rlglue.origins import origin_of
from rlglue.saving import Unsaved


def save_agent(agent: Any, path: str | Path) -> None:
    """Write all that an agent holds, its generators included, to an .npz file."""
    content = _bytes_of(agent)  # first, since it explains swapped arguments
    write_atomically(Path(path), content)


def _bytes_of(agent: Any) -> bytes:
    if isinstance(agent, type) or not hasattr(agent, "agent_start"):
        raise ContractError(f"Expected a trained agent, as in `agent, _ = experiment.train()`, not {agent!r:.80}.")
    try:
        return agent_bytes(agent, origin_of(agent))
    except Unsaved as reason:
        raise Unsaved(
            f"{type(agent).__name__} was not saved: {reason}. Define a function with `def` at the top of its file. "
            "For a library's object, let __getstate__ and __setstate__ turn it into arrays and back."
        ) from None


def load_agent(source: Any, cls: type | None = None, *, run: int = 0) -> Any:
    """An agent, as it was when it was saved.

    Args:
        source: A file from `save_agent`. Or a result with `keep_agents`, or its folder, and then `run` picks the agent.
        cls: The agent's class. A built-in one may be left out.
    """
    start = start_of(source)
    file = AgentFile(start.file_of(whole_number("run", run, 0)), start.label)
    if cls is None and not file.is_users_class:  # a user's own QLearning is not ours
        cls = built_ins("agent").get(file.class_name)
    if cls is None:
        raise SettingsError(
            f"{start.label} holds a {file.class_name}, which is not built in. Give its class too, or --agent."
        )
    if not isinstance(cls, type):
        raise ContractError(f"load_agent takes the agent's class, not {cls!r:.80}.")
    with kept_for_the_trained_agent(cls, SharedState([cls])):  # what it puts in globals must not reach new runs
        return file.agent(cls)


def start_of(source: Any) -> Start:
    """The saved agents in a file, a folder, a result or a sweep's winner, or else the one agent given."""
    if isinstance(source, Start):
        return source
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        if path.is_dir():
            return _kept_by(load_winner(path), str(source))
        if not path.is_file():
            raise StoreError(f"There is no file or folder {source}.")
        return Start((path.read_bytes(),), source=str(source))
    if isinstance(result := getattr(source, "result", source), Result):
        return _kept_by(result, None)
    return Start((_bytes_of(source),))


def _kept_by(result: Result, source: str | None) -> Start:
    if KEPT_AGENT not in result.data:
        reason = "give keep_agents, or --keep-agents"
        if result.description.get("keep_agents"):
            reason = "it was thinned" if "thinned" in result.description else "all its runs failed"
        raise SettingsError(f"{source or result.name} kept no agents: {reason}.")
    files = (row[:size].tobytes() for row, size in zip(result.data[KEPT_AGENT], result.data[KEPT_SIZE], strict=True))
    return Start(tuple(files), result.description["seed"], source)
