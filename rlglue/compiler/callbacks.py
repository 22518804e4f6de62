"""Leave a call to Python. Whatever of NumPy, `math` and text the library lacks then gives Python's own answer.

The kind of the result is found by trying the call on examples, and is checked whenever the program makes it.
"""

import collections
import enum
import itertools
import logging
import operator
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from rlglue.compiler.builder import Value, pack
from rlglue.compiler.calls import Caller, ask_python, is_immutable
from rlglue.compiler.frame import FAULTY
from rlglue.compiler.kinds import (
    ADDRESS,
    NEVER,
    NONE,
    REFUSED,
    TEXT,
    Array,
    Constant,
    Kind,
    Object,
    Record,
    Refusal,
    Scalar,
    Tuple,
    holds_records,
    join,
    leaves,
)
from rlglue.compiler.library import heap, python, sequences
from rlglue.compiler.marshalling import unbox
from rlglue.compiler.registry import STAND_INS, Struct, intrinsic
from rlglue.compiler.scalars import one
from rlglue.compiler.survey import GENERATORS
from rlglue.errors import CompileError

# Modules whose functions only compute. Anything else might have effects that the examples would set off.
_COMPUTING = {"builtins", "numpy", "scipy", "math", "cmath", "_operator", "operator", "random", "_random", "statistics"}
_COMPUTING |= {
    "_bisect",
    "fractions",
    "decimal",
    "itertools",
    "collections",
    "string",
    "copy",
    "enum",
    "_heapq",
    "heapq",
}
_FINITE = {itertools.product, itertools.combinations, itertools.permutations, itertools.chain, itertools.accumulate}
_FINITE |= {itertools.pairwise, itertools.islice, itertools.chain.from_iterable, np.ndindex, np.ndenumerate}
_EFFECTS = {"open", "input", "eval", "exec", "id", "globals", "locals", "vars", "dir", "next", "breakpoint", "super"}
_EFFECTS |= {
    "load",
    "save",
    "savez",
    "savez_compressed",
    "savetxt",
    "loadtxt",
    "genfromtxt",
    "tofile",
    "fromfile",
    "dump",
}
_EFFECTS |= {
    "memmap",
    "seterr",
    "set_printoptions",
    "resize",
    "setflags",
    "savemat",
    "loadmat",
    "insort_left",
    "insort_right",
}
_ADVICE = {
    "queue": "Keep the queue in a list, with heapq or collections.deque.",
    "time": "Time the whole run from outside, or count steps.",
    "itertools": "Write it as a loop.",
    "functools": "Write it as a loop or with `def`.",
}
_SHAPES = ((1, 1), (2, 1), (2, 2), (3, 0), (4, 2))  # the length of every container, and every integer


def _report(method: Any, frame: Caller, *arguments: Value, **keywords: Value) -> Value:
    return call_python(frame, method, arguments, keywords, NONE, is_cold=True)


_LEVELS = ("debug", "info", "warning", "error")
REPORTERS = (print, warnings.warn, *(getattr(it, level) for it in (logging, logging.Logger) for level in _LEVELS))
for _function in REPORTERS:
    intrinsic(_function, splits=False)(partial(_report, _function))
for _function in (str, repr, format, str.format):
    intrinsic(_function, splits=False)(
        lambda frame, *values, it=_function, **named: call_python(frame, it, values, named, TEXT)
    )


@intrinsic(sequences.in_python, splits=False)
def _in_python(frame: Caller, example: Value, function: Value, *arguments: Value, **keywords: Value) -> Value:
    return call_python(frame, function.known, arguments, keywords, _not_lent(frame, example))


def _not_lent(frame: Caller, example: Value) -> Kind:
    for leaf in leaves(example.kind):
        if isinstance(leaf, Record):
            leaf.note("created")
            leaf.widen_keyed(None)
    return example.kind


@intrinsic(ask_python, splits=False)
def _ask(frame: Caller, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
    if not isinstance(function.kind, Constant):
        function, arguments = frame.lift(operator.call), (function, *arguments)

    def ask(*values: Value) -> Value:
        return _ask_case(
            frame, function.known, values[: len(arguments)], dict(zip(keywords, values[len(arguments) :], strict=True))
        )

    return frame.cases([*arguments, *keywords.values()], ask)


def _ask_case(frame: Caller, function: Any, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
    values = [*arguments, *keywords.values()]
    if any(REFUSED in leaves(value.kind) for value in values):
        return FAULTY
    is_error = isinstance(function, type) and issubclass(function, BaseException)
    if is_error:
        return call_python(frame, function, arguments, keywords, Object(function, None), is_cold=True)
    _check_computes(function, arguments)
    function = partial(_listed, function) if function in _FINITE else function
    results, errors = [], []
    wanted = [
        it for value in values for it in np.ravel(np.array(value.known, object)) if type(it) is int and 4 < it <= 4096
    ]
    for shapes in (_SHAPES, [(size, whole) for size in (*wanted, 64) for whole in (1, size)]):
        for size, whole in [] if results else shapes:
            examples = [_example(value, size, whole) for value in values]
            try:
                results.append(
                    function(
                        *examples[: len(arguments)], **dict(zip(keywords, examples[len(arguments) :], strict=True))
                    )
                )
            except Exception as error:
                errors.append(error)
    if not results and all(isinstance(error, TypeError | AttributeError) for error in errors):
        frame.throw(
            type(errors[0]), *(Value(NEVER, (), it) for it in errors[0].args)
        )  # a matter of classes, not of values
    if any(value.is_case and value.kind == NONE for value in values):
        frame.throw(CompileError, f"Compiled code cannot pass None to {_name(function)} here. Test for None first.")
    is_pure = all(value.is_known for value in values) and "random" not in str(getattr(function, "__module__", ""))
    if is_pure and results and results[0] is not None and is_immutable(results[0]):
        return frame.lift(results[0])
    if any(isinstance(result, Iterator) for result in results):
        raise Refusal(f"{_name(function)} gives an iterator, which compiled code cannot follow. Write it as a loop.")
    kind = _result_kind(frame, *results)
    for value in values:  # an example may by chance have left a set empty
        if issubclass(kind.cls, set | frozenset) and issubclass(value.kind.cls, set | frozenset):
            kind.widen("item", value.kind.field("item").kind)
    if _has_nested_records([kind]) and _has_nested_records(value.kind for value in values):
        raise Refusal(f"{_name(function)} would return copies of these lists or objects. Pick them by index in a loop.")
    return call_python(frame, function, arguments, keywords, kind)


def _has_nested_records(kinds: Any) -> bool:
    """Whether containers hold anything that can change, and so has an identity to keep."""
    records = [leaf for kind in kinds for leaf in leaves(kind) if isinstance(leaf, Record)]
    inner = [leaf for it in records if it.cls in STAND_INS for leaf in leaves(it.field("item").kind)]
    return any(isinstance(leaf, Record) and leaf.cls is not tuple for leaf in inner)


def _listed(function: Any, *arguments: Any, **keywords: Any) -> list[Any]:
    return list(function(*arguments, **keywords))


def _name(function: Any) -> str:
    function = function.args[0] if isinstance(function, partial) else function
    return getattr(function, "__qualname__", None) or getattr(function, "__name__", type(function).__name__)


def _check_computes(function: Any, arguments: Sequence[Value]) -> None:
    owner = getattr(function, "__objclass__", None) or getattr(function, "__self__", None)
    owner = owner if isinstance(owner, type) else function
    module = str(getattr(owner, "__module__", None) or type(owner).__module__).partition(".")[0]
    if isinstance(function, enum.EnumType):
        return
    if (
        module not in _COMPUTING
        or getattr(function, "__name__", "") in _EFFECTS
        or (module == "itertools" and function not in _FINITE)
    ):
        advice = _ADVICE.get(
            module.lstrip("_"), "Call it at initialisation or from a Measure, and keep the result in an attribute."
        )
        raise Refusal(f"{_name(function)} of {module.lstrip('_')} runs only as Python. {advice}")
    for kind in (argument.kind for argument in arguments):
        module = kind.cls.__module__.partition(".")[0]
        if isinstance(kind, Object) and kind.cls is int:
            raise Refusal("This integer does not fit the 64 bits of a compiled one. Keep it as a float.")
        is_foreign = module not in _COMPUTING or issubclass(kind.cls, Iterator | bytearray)
        if isinstance(kind, Object) and is_foreign and not issubclass(kind.cls, BaseException):
            advice = _ADVICE.get(module, "Keep its contents in numbers, arrays, lists, dicts or a class of your own.")
            raise Refusal(f"A {kind.cls.__name__} runs only as Python. {advice}")


def _result_kind(frame: Caller, *results: Any) -> Kind:
    frame.routine.is_final = False
    kind = frame.program.survey.kind_of_all(results, is_new=True)
    if holds_records(kind):  # the same records in every pass
        key = (frame.place, *(leaf.cls for leaf in leaves(kind)))
        kind = frame.routine.facts[key] = join(frame.routine.facts.get(key, NEVER), kind)
    return kind


def _example(value: Value, size: int, whole: int) -> Any:
    if isinstance(value.kind, Tuple) and not issubclass(value.kind.cls, Struct):
        items, cls = [_example(item, size, whole) for item in value.items], value.kind.cls
        return range(size) if cls is range and not value.is_known else tuple(items) if cls is tuple else cls(*items)
    if value.is_known:
        return value.known
    members = [member for member in value.kind.members if member != NONE] or [NONE]
    kind = members[(size + whole) % len(members)]
    if kind is not value.kind:
        return _example(Value(kind, kind.parts), size, whole)
    if isinstance(kind, Scalar):
        return (
            one(kind.cls)
            if issubclass(kind.cls, enum.Enum)
            else kind.cls(1 / size if issubclass(kind.cls, float | np.floating) else whole)
        )
    if isinstance(kind, Array):
        array = np.full((size,) * kind.ndim, 1 / size if issubclass(kind.dtype, np.floating) else whole, kind.dtype)
        array.flags.writeable = kind.is_writable
        return array
    if isinstance(kind, Object):
        if issubclass(kind.cls, GENERATORS):
            return np.random.default_rng(0) if kind.cls is np.random.Generator else kind.cls(0)
        return "1" * size if kind == TEXT else kind.example.copy() if kind.cls is np.ndarray else kind.example
    if not isinstance(kind, Record) or kind.cls not in STAND_INS:
        if isinstance(kind, Record) and kind.root.examples:
            return kind.root.examples[0]
        raise Refusal(f"Compiled code cannot pass a {kind.cls.__name__} to this function. Pass a list or its numbers.")
    members = list(kind.field("item").kind.members)
    members = [member for member in members if member != NONE] or members
    items = [
        _example(Value(it, it.parts), size, whole)
        for it in itertools.islice(itertools.cycle(members[whole % max(1, len(members)) :] + members), size)
    ]
    if issubclass(kind.cls, dict):
        entries = {key: item for _, key, item in items}
        return collections.defaultdict(None, entries) if kind.cls is collections.defaultdict else kind.cls(entries)
    return kind.cls(item[1] for item in items) if issubclass(kind.cls, set | frozenset) else kind.cls(items)


def _with_keywords(function: Any, names: tuple[str, ...], *values: Any) -> Any:
    count = len(values) - len(names)
    return function(*values[:count], **dict(zip(names, values[count:], strict=True)))


def call_python(
    frame: Caller,
    function: Any,
    arguments: Sequence[Value],
    keywords: dict[str, Value],
    kind: Kind,
    is_cold: bool = False,
) -> Value:
    """Have the running program call a Python function, whose result is of this kind."""
    message = f"{_name(function)} returned another kind of value than the compiler foresaw. Convert its arguments first, as with np.array(x, float)."
    function = partial(_with_keywords, function, tuple(keywords)) if keywords else function
    given = pack([*arguments, *keywords.values()])

    def ask(inside: Caller, function: Value, surprise: Value, given: Value) -> Value:
        def give_up(is_surprised: bool = False) -> None:
            if is_surprised:
                inside.call(heap.set_error, inside.handle(CompileError), surprise)
            inside.call(python.unlock, lock)
            inside.fail()

        lock = inside.call(python.lock)
        result = inside.call(python.ask, function, given)
        inside.require(inside.call(bool, result), give_up)
        value = unbox(inside, result, kind, on_failure=partial(give_up, True))
        inside.call(python.forget, result)
        inside.call(python.unlock, lock)
        return value

    routine = frame.program.helper("python", (kind,), [ADDRESS, ADDRESS, given.kind], ask)
    frame.routine.calls_python |= not (is_cold or frame.is_cold or kind == NEVER)
    return frame.invoke(routine, [frame.handle(function), frame.handle(message), given])
