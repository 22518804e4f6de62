"""Keep Python objects and their compiled image in step. The Python objects are the truth between calls."""

import pickle
import threading
from collections.abc import Callable
from functools import cached_property, partial
from operator import is_
from typing import Any

import numpy as np
from numba.core import errors, types

from rlglue import fingerprint
from rlglue.compiler import entry
from rlglue.compiler.diagnostics import finish_message
from rlglue.compiler.instance import Instance
from rlglue.compiler.pipeline import Widen
from rlglue.compiler.plan import Plan
from rlglue.compiler.survey import Survey, Vocabulary, complete_survey
from rlglue.errors import CompileError
from rlglue.fingerprint import reach

_COMPILING = threading.RLock()


class _Program:
    """A plan with its machine code, and the flat lists that make copying to and fro quick."""

    def __init__(self, survey: Survey, sides: tuple[Any, ...], checked: bool) -> None:
        self.vocabulary = survey.vocabulary
        self.plan = Plan(survey, sides, checked, {})
        self.note = entry.note_file(self.plan)
        self.widened = pickle.loads(self.note.read_bytes()) if self.note.exists() else {}
        if self.widened:
            self.plan = Plan(survey, sides, checked, self.widened)
        self.reaches = [reach(root) for root in {cls for cls, _, _ in survey.nodes}.union(survey.functions)]
        self.generation, self.is_stale = fingerprint.generation, False
        shapes = list(enumerate(instance.shape for instance in self.plan.instances))
        fields = [(at, name, typ, name in shape.assigned) for at, shape in shapes for name, typ in shape.fields.items()]
        others = [(at, name) for at, shape in shapes for name in (*shape.functions, *shape.refusals)]
        self.positions = [field[0] for field in fields] + [at for at, _ in others]
        self.names = [field[1] for field in fields] + [name for _, name in others]
        self.num_fields = len(fields)
        self.assigned = [slot for slot, field in enumerate(fields) if field[3]]
        self.linked = [(i, fields[slot][2]) for i, slot in enumerate(self.assigned) if _has_link(fields[slot][2])]
        self.callers: dict[tuple[Any, ...], Callable[..., Any]] = {}

    @cached_property
    def build(self) -> Callable[..., Any]:
        return entry.builder_of(self.plan)

    @cached_property
    def read(self) -> Callable[..., Any]:
        return entry.reader_of(self.plan)

    def widen(self, request: Widen) -> None:
        """Note the wider type on disk, so that later processes go straight to the cached code."""
        draft = self.note.with_suffix(f".{threading.get_native_id()}")
        draft.write_bytes(pickle.dumps({**self.widened, request.field: request.wider}))
        draft.replace(self.note)
        self.is_stale = True

    def is_current(self) -> bool:
        if self.generation != fingerprint.generation:
            self.is_stale |= not all(it.is_current() for it in self.reaches)
            self.generation = fingerprint.generation
        return not self.is_stale


_VOCABULARIES: dict[tuple[Any, ...], list[Vocabulary]] = {}
_PROGRAMS: dict[tuple[Any, ...], _Program] = {}


def _program_for(root: Any, methods: tuple[str, ...], sides: tuple[Any, ...], checked: bool) -> tuple[_Program, Survey]:
    known = _VOCABULARIES.setdefault((type(root), methods, *map(type, sides)), [])
    for vocabulary in known:
        survey = Survey(root, vocabulary)
        program = _PROGRAMS.get((methods, checked, *survey.nodes))
        if program and program.vocabulary is vocabulary and program.is_current():
            return program, survey
    with _COMPILING:
        survey = complete_survey(root, methods)
        key = (methods, checked, *survey.nodes)
        if key not in _PROGRAMS or not _PROGRAMS[key].is_current():
            _PROGRAMS[key] = _Program(survey, sides, checked)
            known.insert(0, survey.vocabulary)
        return _PROGRAMS[key], survey


class Mirror:
    """The compiled image of an object and of those nested in it.

    Call its methods inside `with mirror:`. Entering takes over whatever Python has rebound; leaving copies back what
    the methods assign. Arrays and generators are shared, not copied.
    """

    def __init__(self, root: Any, methods: tuple[str, ...], sides: tuple[Any, ...]) -> None:
        self._root, self._methods, self._sides = root, methods, sides
        self._checked = False
        self._survey()

    def _survey(self) -> None:
        program, survey = _program_for(self._root, self._methods, self._sides, self._checked)
        self._program, self._objects = program, survey.objects
        self._owners = [survey.objects[position] for position in program.positions]
        self._held = list(map(getattr, self._owners, program.names))
        self._addresses: tuple[int, ...] = ()

    def __enter__(self) -> "Mirror":
        names = self._program.names
        if not all(map(is_, map(getattr, self._owners, names), self._held)):
            # Unchecked code relies on the sizes that its own initialisation set up.
            pairs = enumerate(zip(self._held, map(getattr, self._owners, names), strict=True))
            self._checked |= any(slot not in self._program.assigned and _resized(*pair) for slot, pair in pairs)
            self._survey()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._addresses:
            return
        program, owners, held = self._program, self._owners, self._held
        values = program.read(self._addresses[0])
        if program.linked:
            values = list(values)
            for position, typ in program.linked:
                values[position] = self._object_at(typ, values[position])
        for slot, value in zip(program.assigned, values, strict=False):
            if value is not held[slot]:
                held[slot] = value
                object.__setattr__(owners[slot], program.names[slot], value)

    def _object_at(self, typ: Any, value: Any) -> Any:
        if isinstance(typ, Instance):
            return self._objects[self._addresses.index(value)]
        return tuple(map(self._object_at, typ, value)) if _has_link(typ) else value

    def call(self, name: str, *arguments: Any) -> Any:
        """Run one of the root's methods as machine code."""
        key = (name, *map(_argument_kind, arguments))
        caller = self._program.callers.get(key) or self._compile(key, arguments)
        if not self._addresses:
            self._memory, self._addresses = self._program.build(tuple(self._held[: self._program.num_fields]))
        try:
            return caller(self._addresses[-1], arguments)
        except Exception as error:
            finish_message(error)
            raise

    def _compile(self, key: tuple[Any, ...], arguments: tuple[Any, ...]) -> Callable[..., Any]:
        with _COMPILING:
            while key not in self._program.callers:
                try:
                    is_loop = len(self._sides) == 2  # a loop returns no arrays, and runs long enough to free the GIL
                    self._program.callers[key] = entry.caller_of(self._program.plan, key[0], arguments, is_loop)
                except Widen as request:
                    self._program.widen(request)
                    self.__exit__()
                    self._survey()
                except (errors.NumbaError, ValueError) as error:
                    if isinstance(error, ValueError) and type(error) is not ValueError:
                        raise
                    given = ", ".join(type(argument).__name__ for argument in arguments)
                    raise CompileError(
                        f"Cannot call {type(self._root).__name__}.{key[0]}({given}) as compiled code. Its arguments "
                        "must be numbers, tuples or NumPy arrays, as many as it takes; else run with compiled=False."
                    ) from None
        return self._program.callers[key]


class StandIn:
    """Takes the place of one compiled side in a Python loop."""

    def __init__(self, side: Any, methods: tuple[str, ...]) -> None:
        self._side = side
        mirror = Mirror(side, methods, sides=(side,))
        for name in methods:
            setattr(self, name, partial(_call_once, mirror, name))

    @property
    def truncated(self) -> bool:
        return self._side.truncated

    @truncated.setter
    def truncated(self, value: bool) -> None:
        self._side.truncated = value


def _call_once(mirror: Mirror, name: str, *arguments: Any) -> Any:
    if arguments and type(arguments[-1]) in (list, tuple):  # an observation as course environments return it
        observation = arguments[-1]
        if type(observation) is list:
            arguments = (*arguments[:-1], np.array(observation))
        elif len(set(map(type, observation))) > 1 and all(map(np.isscalar, observation)):
            arguments = (*arguments[:-1], tuple(np.array(observation).tolist()))
    with mirror:
        return mirror.call(name, *arguments)


def _argument_kind(value: Any) -> Any:
    kind = type(value)
    if kind is np.ndarray:
        return value.dtype, value.ndim, value.flags.num
    return tuple(map(_argument_kind, value)) if isinstance(value, tuple) else kind


def _has_link(typ: Any) -> bool:
    return isinstance(typ, Instance) or (isinstance(typ, types.BaseTuple) and any(map(_has_link, typ)))


def _resized(old: Any, new: Any) -> bool:
    """Whether a rebound attribute could change an index. A new step size or weights of the same shape cannot."""
    if old is new or isinstance(old, float | bool | np.random.Generator):
        return False
    return not (isinstance(old, np.ndarray) and old.dtype.kind == "f" and np.shape(new) == old.shape)
