"""Keep runs apart: what one leaves in a class, a global or a closure never reaches the next."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from rlglue import ContractError
from rlglue.fingerprint import Reach, instructions, is_library, reach, users_file
from rlglue.generators import GENERATORS, is_global_generator, reseed
from rlglue.marks import is_our_module, is_ours, is_trusted
from rlglue.state import Snapshot, Window

_ASSIGNMENTS = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")


class _Place(Window):
    """Some of a module's globals, a class's own attributes, a closure's cell or a function's defaults."""

    __slots__ = ("_holder", "_names")
    _holder: Any
    _names: list[str]

    def __init__(self, holder: Any, names: list[str]) -> None:
        object.__setattr__(self, "_holder", holder)
        object.__setattr__(self, "_names", names)

    def attributes_in_use(self) -> dict[str, Any]:
        holder = self._holder
        if isinstance(holder, type):
            return {name: value for name, value in vars(holder).items() if not name.startswith(("__", "_abc_"))}
        if isinstance(holder, dict):
            return {name: holder[name] for name in self._names if name in holder}
        return {name: getattr(holder, name) for name in self._names}

    def guards(self) -> list[Callable[[], Any]]:
        holder = self._holder
        if isinstance(holder, type):
            members = vars(holder)
            # Python keeps one object only for each small integer.
            return [lambda: len(members) % 256, *(partial(members.get, name, self) for name in members)]
        look_up = holder.get if isinstance(holder, dict) else partial(getattr, holder)
        return [partial(look_up, name, self) for name in self._names]

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(self._holder, dict):
            self._holder[name] = value
        elif self.attributes_in_use().get(name, self) is not value:
            setattr(self._holder, name, value)

    def __delattr__(self, name: str) -> None:
        if isinstance(self._holder, dict):
            del self._holder[name]
        else:
            delattr(self._holder, name)


def _module_of(holder: Any) -> str | None:
    return holder.get("__name__") if isinstance(holder, dict) else getattr(holder, "__module__", None)


class SharedState:
    """All that a user's code keeps outside its own objects, and which runs in one process would share.

    Args:
        code: The classes and functions that a run calls.
        settings: Each run gets a copy of these, but copies share their functions and classes.

    Attributes:
        generators: Those made at the top of a module or class. Each run seeds them anew.
    """

    def __init__(self, code: Sequence[Any], settings: Any = ()) -> None:
        given = [root for root in Reach(settings).code if not is_library(root.__module__)]
        doubtful = [root for root in code if not _is_vouched_for(root)] + [root for root in given if not is_ours(root)]
        self.reaches = list(map(reach, doubtful))
        self.reaches += map(reach, _imported_on_the_way(self.reaches))
        homes = set(map(_module_of, doubtful))
        places = [
            (holder, names)
            for found in self.reaches
            for holder, names in found.places
            if _module_of(holder) in homes or not is_our_module(_module_of(holder))
        ]
        self.roots: list[Any] = [_Place(*place) for place in places]
        self.roots += [vars(holder) for holder, _ in places if isinstance(holder, FunctionType)]
        reached = {id(value): value for found in self.reaches for value in found.objects}
        self.generators = [
            value for value in reached.values() if isinstance(value, GENERATORS) and not is_global_generator(value)
        ]
        self.roots += self.generators
        self._library_objects = {
            id(value): (name, value) for found in self.reaches for name, value in found.library_objects
        }

    @property
    def is_harmless(self) -> bool:
        """Whether the user's code, if any, can neither change anything shared nor draw a random number."""
        changeable = (list, dict, set, deque, np.ndarray, *GENERATORS)
        for found in self.reaches:
            is_stateless = (
                not any(isinstance(value, changeable) for value in found.objects) and not found.library_objects
            )
            is_pure = all(
                operation not in _ASSIGNMENTS
                for function in found.functions
                for operation, _ in instructions(function.__code__)
            )
            if (
                not (is_stateless and is_pure)
                or found.imports
                or found.names & {"random", "stats"}
                or "random" in found.libraries
            ):
                return False
        return True

    @contextmanager
    def lent(self, seed: int) -> Iterator[Snapshot]:
        """Let one run use it, and then put it back as it was."""
        if self not in _START:
            _START.clear()
            _START[self] = Snapshot(self.roots)
        before = _START[self]
        try:
            self.seed(seed)
            yield before
        finally:
            before.undo()

    def seed(self, seed: int) -> None:
        for number, generator in enumerate(self.generators):
            reseed(generator, np.random.SeedSequence(seed, spawn_key=(number,)))

    @contextmanager
    def guarded(self, runs: int) -> Iterator[None]:
        """Refuse a run that changes a library's object, which cannot be put back. One run is enough to show it."""
        watched, self._library_objects = list(self._library_objects.values()) if runs > 1 else [], {}
        digests = [Reach(value).digest for _, value in watched]
        yield
        for (name, value), before in zip(watched, digests, strict=True):
            now = Reach(value)
            if now.digest != before or (now.undescribed and isinstance(value, Iterator)):  # its place cannot be read
                raise ContractError(
                    f"The runs would share {name}, a {type(value).__name__} that each of them changes, and so would "
                    "not be independent. Create it in agent_init or env_init, and keep it on self."
                )


# The start of the experiment that ran last serves its next run too. It may be large, so no other is kept.
_START: WeakKeyDictionary[SharedState, Snapshot] = WeakKeyDictionary()


def _imported_on_the_way(reaches: Sequence[Reach]) -> list[ModuleType]:
    """The user's modules that functions import for themselves. They are loaded now, so that no run is the first."""
    modules = []
    for name in sorted({name for found in reaches for name in found.imports}):
        if users_file(name):
            with suppress(ImportError):  # the code may expect that
                modules.append(import_module(name))
    return modules


def _is_vouched_for(code: Any) -> bool:
    """A plain class in our packages may be one that the user has added."""
    if isinstance(code, type):
        return is_ours(code) and is_trusted(code)
    return isinstance(code, FunctionType) and is_ours(code)


_TRAINED: dict[type, tuple[Snapshot, Snapshot]] = {}  # for an agent's class, the shared state before and after


@contextmanager
def kept_for_the_trained_agent(agent: type, shared: SharedState) -> Iterator[None]:
    """Let a run's changes stand, since the agent that it returns may need them. `untrained` sets them aside."""
    _forget_training(agent)
    before = Snapshot(shared.roots)
    try:
        yield
    finally:
        _TRAINED[agent] = before, Snapshot(shared.roots)


@contextmanager
def untrained(agent: type) -> Iterator[None]:
    """Meanwhile the shared state is as it was before `train`."""
    before, after = _TRAINED.get(agent, (None, None))
    if before is None or after is None or not before.changed():
        yield
        return
    now = _forget_training(agent)
    try:
        yield
    finally:
        now.undo()
        _TRAINED[agent] = before, after


def _forget_training(agent: type) -> Snapshot:
    """Undo what training did, but for what the user has changed since. Return how things stood."""
    before, after = _TRAINED.pop(agent, (Snapshot(()), Snapshot(())))
    now = Snapshot((before.root, before.objects))
    before.undo(sparing=after.changed())
    return now
