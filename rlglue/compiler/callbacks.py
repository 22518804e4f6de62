"""Leave a call to Python. Whatever of NumPy, `math` and text the library lacks then gives Python's own answer.

The kind of the result is found by trying the call on examples, and is checked whenever the program makes it.
"""

import enum
import itertools
import logging
import operator
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from rlglue.compiler.builder import Value, pack
from rlglue.compiler.calls import Caller, ask_python, is_immutable
from rlglue.compiler.examples import example, recipes
from rlglue.compiler.frame import FAULTY
from rlglue.compiler.kinds import (
    ADDRESS,
    NEVER,
    NONE,
    REFUSED,
    TEXT,
    Constant,
    Kind,
    Object,
    Record,
    Refusal,
    Tuple,
    holds_records,
    join,
    leaves,
)
from rlglue.compiler.library import python, sequences
from rlglue.compiler.marshalling import unbox
from rlglue.compiler.registry import STAND_INS, intrinsic
from rlglue.errors import CompileError, Unforeseen
from rlglue.state import Snapshot

# Modules whose functions only compute. Anything else might have effects that the examples would set off.
_COMPUTING = {"builtins", "numpy", "scipy", "math", "cmath", "operator", "random", "statistics", "bisect", "fractions"}
_COMPUTING |= {"decimal", "itertools", "collections", "string", "copy", "enum", "heapq"}
_FINITE: set[Any] = {
    itertools.product,
    itertools.combinations,
    itertools.permutations,
    itertools.chain,
    itertools.accumulate,
}
_FINITE |= {itertools.pairwise, itertools.islice, itertools.chain.from_iterable, np.ndindex}
_EFFECTS = {"open", "input", "eval", "exec", "id", "globals", "locals", "vars", "dir", "next", "breakpoint", "super"}
_EFFECTS |= {"load", "save", "savez", "savez_compressed", "savetxt", "loadtxt", "genfromtxt", "tofile", "fromfile"}
_EFFECTS |= {"dump", "memmap", "seterr", "set_printoptions", "setflags", "savemat", "loadmat", "exit", "quit"}
_EFFECTS |= {"insort_left", "insort_right", "__import__", "compile", "help"}
_ADVICE = {
    "queue": "Keep the queue in a list, with heapq or collections.deque.",
    "time": "Time the whole run from outside, or count steps.",
    "itertools": "Write it as a loop.",
    "functools": "Write it with `def` or `lambda`.",
    "next": "Keep the items in a list, and a position in it.",
    "bisect": "Use items.insert(bisect.bisect(items, x), x).",
}
_LEVELS = ("debug", "info", "warning", "error")
REPORTERS = (print, warnings.warn, *(getattr(owner, level) for owner in (logging, logging.Logger) for level in _LEVELS))
MAX_LESSONS = 8
_MET: dict[tuple[Any, ...], list[Any]] = defaultdict(list)  # by place, the results that no example had shown


def _with_result(kind: Kind, function: Any, frame: Caller, /, *arguments: Value, **keywords: Value) -> Value:
    return call_python(frame, function, arguments, keywords, kind, is_cold=function in REPORTERS)


for _function in (*REPORTERS, str, repr, format, str.format):
    intrinsic(_function, splits=False)(partial(_with_result, NONE if _function in REPORTERS else TEXT, _function))


@intrinsic(sequences.in_python, splits=False)
def _in_python(frame: Caller, like: Value, function: Value, *arguments: Value, **keywords: Value) -> Value:
    for leaf in leaves(like.kind):
        if isinstance(leaf, Record):
            leaf.note("created")
            leaf.widen_keyed(None)
    return call_python(frame, function.known, arguments, keywords, like.kind)


@intrinsic(ask_python, splits=False)
def _ask(frame: Caller, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
    if not isinstance(function.kind, Constant):
        function, arguments = frame.lift(operator.call), (function, *arguments)
    values = [*arguments, *keywords.values()]
    return frame.cases(values, lambda *case: _ask_case(frame, function.known, tuple(keywords), case))


def _ask_case(frame: Caller, function: Any, names: tuple[str, ...], values: Sequence[Value]) -> Value:
    """Call a function whose last arguments go by these names."""
    if any(REFUSED in leaves(value.kind) for value in values):
        return FAULTY
    name, call = _name(function), partial(_with_keywords, function, names) if names else function
    if isinstance(function, type) and issubclass(function, BaseException):
        return call_python(frame, call, values, {}, Object(function, None), is_cold=True)
    _check_computes(function, values)
    call = partial(_listed, call) if function in _FINITE else call
    results, errors = _try(call, values)
    has_text = any(TEXT in leaves(value.kind) and not value.is_known for value in values)
    if not (results or has_text) and all(isinstance(error, TypeError | AttributeError) for error in errors):
        frame.throw(
            type(errors[0]), *(Value(NEVER, (), argument) for argument in errors[0].args)
        )  # the classes are to blame
    if any(value.is_case and value.kind == NONE for value in values) and results:
        frame.throw(CompileError, f"Compiled code cannot pass None to {name} here. Test for None first.")
    is_pure = all(value.is_known for value in values) and "random" not in _module(function, is_whole=True)
    if is_pure and results and results[0] is not None and is_immutable(results[0]):
        return frame.lift(results[0])
    if any(isinstance(result, Iterator) for result in results):
        raise Refusal(f"{name} gives an iterator, which compiled code cannot follow. Write it as a loop.")
    kind = _result_kind(frame, [*results, *_MET[_place(frame, call)]])
    for value in values:  # an example may by chance have left a set empty
        if isinstance(kind, Record) and all(issubclass(side.cls, set | frozenset) for side in (kind, value.kind)):
            kind.widen("item", value.kind.field("item").kind)
    if _has_nested_records([kind]) and _has_nested_records(value.kind for value in values):
        raise Refusal(f"{name} would return copies of these lists or objects. Pick them by index in a loop.")
    return call_python(frame, call, values, {}, kind)


def _try(function: Any, values: Sequence[Value]) -> tuple[list[Any], list[Exception]]:
    results: list[Any] = []
    errors: list[Exception] = []
    for batch in itertools.takewhile(lambda _: not results, recipes(values)):
        for recipe in batch:
            examples = [example(value, recipe) for value in values]
            before = Snapshot(tuple(examples))
            try:
                results.append(function(*examples))
            except Exception as error:
                errors.append(error)
            if not before.is_current():
                raise Refusal(f"{_name(function)} would change only a copy. Call the container's own method.")
    return results, errors


def _has_nested_records(kinds: Iterable[Kind]) -> bool:
    """Whether tuples or containers hold anything that can change, and so has an identity to keep."""
    kinds = list(kinds)
    records = [leaf for kind in kinds for leaf in leaves(kind) if isinstance(leaf, Record)]
    inner = [
        leaf for container in records if container.cls in STAND_INS for leaf in leaves(container.field("item").kind)
    ]
    inner += [leaf for kind in kinds if isinstance(kind, Tuple) for leaf in leaves(kind)]
    return any(isinstance(leaf, Record) and leaf.cls is not tuple for leaf in inner)


def _listed(function: Any, *arguments: Any) -> list[Any]:
    return list(function(*arguments))


def _with_keywords(function: Any, names: tuple[str, ...], *values: Any) -> Any:
    count = len(values) - len(names)
    return function(*values[:count], **dict(zip(names, values[count:], strict=True)))


def _name(function: Any) -> str:
    if isinstance(function, partial):
        return _name(function.args[0])
    return getattr(function, "__qualname__", None) or getattr(function, "__name__", type(function).__name__)


def _module(function: Any, is_whole: bool = False) -> str:
    owner = getattr(function, "__objclass__", None) or getattr(function, "__self__", None)
    owner = owner if isinstance(owner, type) else function
    module = str(getattr(owner, "__module__", None) or type(owner).__module__)
    return module if is_whole else module.partition(".")[0].lstrip("_")


def _check_computes(function: Any, values: Sequence[Value]) -> None:
    module, name = _module(function), getattr(function, "__name__", "")
    is_unknown = module not in _COMPUTING and not isinstance(function, enum.EnumType)
    if (
        is_unknown
        or name in _EFFECTS
        or function is np.ndarray.resize
        or (module == "itertools" and function not in _FINITE)
    ):
        usual = "Call it at initialisation or from a Measure, and keep the result in an attribute."
        raise Refusal(
            f"{module}.{_name(function)} runs only as Python. {_ADVICE.get(name, _ADVICE.get(module, usual))}"
        )
    if any(
        isinstance(argument.kind, Object) and argument.kind.layout and argument.kind.layout[0] is np.object_
        for argument in values
    ):
        raise Refusal("An array of objects does not compile. Keep them in a list.")
    if name == "shuffle" and any(isinstance(value.kind, Record) for value in values):
        raise Refusal("Only a list, a deque or an array can be shuffled.")
    for cls in (value.kind.cls for value in values if isinstance(value.kind, Object)):
        if cls is int:
            raise Refusal("This integer does not fit the 64 bits of a compiled one. Keep it as a float.")
        is_foreign = _module(cls) not in _COMPUTING or issubclass(cls, Iterator | bytearray)
        if is_foreign and not issubclass(cls, BaseException):
            usual = "Keep its contents in numbers, arrays, lists, dicts or a class of your own that inherits from none."
            raise Refusal(f"A {cls.__name__} runs only as Python. {_ADVICE.get(_module(cls), usual)}")


def _result_kind(frame: Caller, results: list[Any]) -> Kind:
    frame.routine.is_final = False
    kind = frame.program.survey.kind_of_all(results, is_new=True)
    if holds_records(kind):  # the same records in every pass
        key = (frame.place, *(leaf.cls for leaf in leaves(kind)))
        kind = frame.routine.facts[key] = join(frame.routine.facts.get(key, NEVER), kind)
    return kind


def _place(frame: Caller, function: Any) -> tuple[Any, ...]:
    return frame.source, getattr(frame, "line", 0), _name(function)


def _learn(program: Any, place: tuple[Any, ...], result: Any) -> None:
    """Have the next version of the program allow for this result."""
    _MET[place].append(result)
    program.is_outdated = True
    what = f"{place[-1]} returned a kind of value that compiled code was not ready for ({type(result).__name__})."
    if len(_MET[place]) > MAX_LESSONS:
        raise CompileError(f"{what} Run with compiled=False.")
    raise Unforeseen(f"{what} Start again in this process, and it will be; or run with compiled=False.")


def call_python(
    frame: Caller,
    function: Any,
    arguments: Sequence[Value],
    keywords: dict[str, Value],
    kind: Kind,
    is_cold: bool = False,
) -> Value:
    """Have the running program call a Python function, whose result is of this kind."""
    learn = partial(_learn, frame.program, _place(frame, function))
    function = partial(_with_keywords, function, tuple(keywords)) if keywords else function
    given = pack([*arguments, *keywords.values()])

    def ask(inside: Caller, function: Value, learn: Value, given: Value) -> Value:
        def give_up(is_unforeseen: bool = False) -> None:
            if is_unforeseen:
                inside.call(python.replace_error, learn, result)
            inside.call(python.unlock, lock)
            inside.fail()

        lock = inside.call(python.lock)
        result = inside.call(python.ask, function, given)
        inside.require(inside.call(bool, result), give_up)
        value = unbox(inside, result, kind, on_failure=partial(give_up, is_unforeseen=True))
        inside.call(python.forget, result)
        inside.call(python.unlock, lock)
        return value

    routine = frame.program.helper("python", (kind,), [ADDRESS, ADDRESS, given.kind], ask)
    frame.routine.calls_python |= not (is_cold or frame.is_cold or kind == NEVER)
    return frame.invoke(routine, [frame.handle(function), frame.handle(learn), given])
