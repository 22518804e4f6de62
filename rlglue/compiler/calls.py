"""Calls, and the Python values that code names: constants, globals and classes."""

import inspect
import math
import operator
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from rlglue.compiler.builder import UNKNOWN, Value, address, literal, pack
from rlglue.compiler.frame import FAULTY, Frame, Routine
from rlglue.compiler.kinds import (
    ADDRESS,
    REFUSED,
    TEXT,
    Constant,
    Kind,
    Marker,
    Record,
    Refusal,
    Tuple,
    Union,
    is_scalar_class,
)
from rlglue.compiler.registry import NATIVES, STAND_INS, Native
from rlglue.compiler.source import Source, source_of_function
from rlglue.compiler.survey import MAX_TUPLE, is_constant, unbound
from rlglue.fingerprint import is_library

Keywords = Mapping[str, Value]
_FOLDED = {abs, bool, float, int, len, max, min, round, str, np.dtype, np.finfo, np.iinfo}
_FOLDED |= {function for module in (math, operator) for function in vars(module).values() if callable(function)}
_FOLDED -= {operator.is_, operator.is_not, operator.setitem, operator.delitem, operator.getitem, operator.contains}


def ask_python(function: Any, *arguments: Any, **keywords: Any) -> Any:
    """What compiled code calls when nothing native fits."""
    return function(*arguments, **keywords)


def construct(cls: type, *arguments: Any, **keywords: Any) -> Any:
    """What compiled code calls to make an object."""
    return cls(*arguments, **keywords)


def apply_ufunc(ufunc: np.ufunc, *operands: Any, **keywords: Any) -> Any:
    """What compiled code calls for any of NumPy's elementwise functions."""
    return ufunc(*operands, **keywords)


def is_declined(value: Value) -> bool:
    return value.known is NotImplemented


def own_function(member: Any) -> FunctionType | None:
    """The function to compile for a callable, unless it is a library's."""
    member = getattr(member, "py_func", member)  # marked `in_python`, or given to Numba
    return member if isinstance(member, FunctionType) and not is_library(member.__module__) else None


def is_immutable(value: Any) -> bool:
    if isinstance(value, tuple):
        return len(value) <= MAX_TUPLE and all(map(is_immutable, value))
    return is_scalar_class(type(value)) or isinstance(value, str) or is_constant(value)


class Caller(Frame):
    """A frame that can call anything that Python can."""

    source: Source | None = None

    def note_failure(self) -> None:
        """Only a frame with source has a line to report."""

    def table_entry(self, word: Any) -> Value:
        """An address that differs between processes, and so stays out of the cached code."""
        table = self.load(ADDRESS, "%session", "constant").reg
        return self.load(ADDRESS, self.offset(table, 8 * self.program.position_in_table(word)), "constant")

    def handle(self, value: Any) -> Value:
        """The address of a Python object, which the program keeps alive."""
        value = sys.intern(value) if type(value) is str else value
        self.program.kept.append(value)
        return self.table_entry(id(value))

    def lift(self, value: Any) -> Value:
        """A Python value as a value of the program."""
        if isinstance(value, Value):
            return value
        cls = type(value)
        if is_scalar_class(cls):
            if cls is int and not -(2**63) <= value < 2**63:
                raise Refusal(f"{value} does not fit the 64 bits of a compiled integer. Use a float.")
            return literal(value)
        if cls is str:
            return Value(TEXT, ["null", self.handle(value).reg], value)
        if isinstance(value, tuple) and len(value) <= MAX_TUPLE:
            return pack([self.lift(item) for item in value], cls)
        if isinstance(value, Kind | Source) or is_constant(value):
            return Value(Constant(value))
        if function := unbound(value):
            return pack([Value(Constant(function)), self.lift(value.__self__)], MethodType)
        return self.outside(value)

    def outside(self, value: Any, key: Any = None) -> Value:
        """An object that lives outside the agent and the environment. It is read whenever they are."""
        self.routine.is_final = False
        return self.call(getattr, self.everything(), self.program.name_outside(value, key))

    def everything(self) -> Value:
        """The record that holds the root, and all that is outside it."""
        return Value(self.program.outside_kind, self.call(self.program.heap.outside).regs)

    def pointer_to(self, routine: Routine) -> Value:
        self.routine.callees.append(routine)
        self.routine.is_final = False
        return address(f"@{routine.name}")

    def call(self, target: Any, /, *arguments: Any, **keywords: Any) -> Value:
        lifted = {name: self.lift(value) for name, value in keywords.items()}
        callee = target if isinstance(target, Value) else Value(Constant(target))
        return self.apply(callee, [self.lift(argument) for argument in arguments], lifted)

    def method(self, owner: Value, name: str) -> Any:
        """The function that a special method's name stands for in a class of the user's or of the library's."""
        cls = owner.kind.cls
        cls = cls if cls is tuple and isinstance(owner.kind, Tuple) else STAND_INS.get(cls, cls)
        return own_function(self.program.class_member(cls, name)[1])

    def apply(self, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        kind = callee.kind
        if isinstance(kind, Union) or callee.known is Marker.REFUSED:
            return self.cases([callee], lambda case: self.apply(case, arguments, keywords))
        if isinstance(kind, Tuple) and kind.cls is MethodType:
            method, receiver = callee.items
            return self.apply(method, [receiver, *arguments], keywords)
        if isinstance(kind, Tuple) and kind.cls is FunctionType:
            source, defaults, *captured = callee.items
            return self.call_source(source.known, None, arguments, keywords, defaults.items, captured)
        if not isinstance(kind, Constant):
            if isinstance(kind, Record) and (function := self.method(callee, "__call__")):
                return self.call_function(function, [callee, *arguments], keywords)
            return self.apply(Value(Constant(ask_python)), [callee, *arguments], keywords)
        target = kind.value
        if target in NATIVES or target in _FOLDED or isinstance(target, np.ufunc):
            if any(REFUSED in argument.kind.members for argument in arguments):
                return FAULTY
            return self.try_natives(target, NATIVES.get(target, []), arguments, keywords)
        if hasattr(target, "cache_info"):
            raise Refusal("A function with a cache does not compile. Remove the cache, or keep its results in a dict.")
        if function := own_function(target):
            return self.call_function(function, arguments, keywords)
        return self.call(construct if isinstance(target, type) else ask_python, callee, *arguments, **keywords)

    def fold(self, target: Any, arguments: Sequence[Value], keywords: Keywords) -> Value | None:
        """Make a call now, if it has no effects and all its arguments are known."""
        is_pure = (
            target in _FOLDED
            or isinstance(target, np.ufunc)
            or (isinstance(target, type) and issubclass(target, np.generic))
        )
        if (
            not is_pure
            or keywords
            or not all(argument.is_known and not isinstance(argument.kind, Tuple) for argument in arguments)
        ):
            return None
        if any(argument.known is Marker.REFUSED for argument in arguments):
            return FAULTY
        try:
            result = target(*(argument.known for argument in arguments))
        except Exception:
            return None
        return self.lift(result) if is_immutable(result) else None

    def try_natives(
        self, target: Any, natives: Sequence[Native], arguments: Sequence[Value], keywords: Keywords
    ) -> Value:
        if (folded := self.fold(target, arguments, keywords)) is not None:
            return folded
        values, count = [*arguments, *keywords.values()], len(arguments)
        for position, native in enumerate(natives):
            if native.splits and any(isinstance(value.kind, Union) for value in values):
                rest = partial(self.try_natives, target, natives[position:])
                return self.cases(
                    values,
                    lambda *members, rest=rest: rest(
                        members[:count], dict(zip(keywords, members[count:], strict=True))
                    ),
                )
            if not _accepts(native, count, tuple(keywords)):
                continue
            if native.is_intrinsic:
                result = native.function(self, *arguments, **keywords)
            else:
                result = self.call_function(native.function, arguments, keywords)
            if result is not NotImplemented and not is_declined(result := self.lift(result)):
                return result
        if isinstance(target, np.ufunc):
            return self.call(apply_ufunc, target, *arguments, **keywords)
        if target in (apply_ufunc, construct):
            return self.call(ask_python, *arguments, **keywords)
        if own_function(target):
            return self.lift(NotImplemented)
        return self.call(
            ask_python,
            *((target, *arguments) if callable(target) else (getattr, *arguments, target.__name__)),
            **keywords,
        )

    def call_function(self, function: FunctionType, arguments: Sequence[Value], keywords: Keywords) -> Value:
        source = source_of_function(function)
        if not source.is_library:
            for name in ("__code__", "__defaults__") if function.__defaults__ else ("__code__",):
                self.program.guard(function, name)
        defaults = [self.lift(default) for default in function.__defaults__ or ()]
        return self.call_source(source, function, arguments, keywords, defaults, [])

    def call_source(
        self,
        source: Source,
        function: FunctionType | None,
        arguments: Sequence[Value],
        keywords: Keywords,
        defaults: Sequence[Value],
        captured: Sequence[Value],
    ) -> Value:
        """Compile a function for these kinds of argument, and call it. A closure has no `function`, but `captured`."""
        given = self.bind_arguments(source, function, arguments, keywords, defaults)
        given.update(zip(source.code.co_freevars, captured, strict=False))
        for name, value in given.items():  # a flag usually decides what code is needed
            if not (name in source.static_names or isinstance(value.known, bool)) and value.known is not UNKNOWN:
                given[name] = Value(value.kind, value.regs)
        owner = arguments[0].kind.cls if arguments and isinstance(arguments[0].kind, Record) else None
        if source.is_library:
            is_checked = self.is_checked and hasattr(function, "follows_caller")
        else:
            is_checked = self.is_checked or owner in self.program.checked_classes or self.is_in_library
        routine = self.program.routine_of(source, function, given, is_checked)
        return self.invoke(routine, list(given.values()))

    @property
    def is_in_library(self) -> bool:
        return self.source is not None and self.source.is_library

    def bind_arguments(
        self, source: Source, function: Any, arguments: Sequence[Value], keywords: Keywords, defaults: Sequence[Value]
    ) -> dict[str, Value]:
        if source.is_positional and not keywords and len(arguments) == len(source.parameters):
            return dict(zip(source.parameters, arguments, strict=True))
        name, parameters = source.code.co_qualname, source.signature.parameters
        try:
            bound = source.signature.bind_partial(*arguments, **keywords).arguments
        except TypeError as error:
            if source.is_library:
                raise Refusal(f"{source.code.co_name} compiles only with its usual arguments.") from None
            self.throw(TypeError, f"{name}(): {error}")
        fallbacks = dict(zip(source.parameters[::-1], defaults[::-1], strict=False)) | (
            getattr(function, "__kwdefaults__", None) or {}
        )
        given = {}
        for key, parameter in parameters.items():
            if parameter.kind is parameter.VAR_POSITIONAL:
                given[key] = pack(bound.get(key, ()))
            elif parameter.kind is parameter.VAR_KEYWORD:
                given[key] = self.call(dict, **bound.get(key, {}))
            elif key in bound or key in fallbacks:
                given[key] = self.lift(bound[key] if key in bound else fallbacks[key])
            else:
                self.throw(TypeError, f"{name}() missing a required argument: {key!r}")
        return given

    def throw(self, cls: Any, *arguments: Any) -> Any:
        """Raise `cls(*arguments)` when the program gets here."""
        if all(
            (isinstance(argument, Value) and argument.is_known) or not isinstance(argument, Value)
            for argument in arguments
        ):
            given = self.handle(tuple(getattr(argument, "known", argument) for argument in arguments))
            self.call(self.program.heap.set_error, self.handle(cls), given)
        else:
            self.call(
                self.program.heap.set_error_from,
                self.handle(cls),
                pack([self.lift(argument) for argument in arguments]),
            )
        self.fail()

    def site(self, cls: type, label: Any = None) -> Record:
        """The record of the objects that this place in the code creates."""
        self.routine.is_final = False
        key = (self.place, cls, label)
        if key not in self.routine.facts:
            self.routine.facts[key] = self.program.survey.new_record(cls, [])
            self.routine.facts[key].note("created")
        return self.routine.facts[key]


_ACCEPTED: dict[Any, bool] = {}


def _accepts(native: Native, count: int, keywords: tuple[str, ...]) -> bool:
    """Whether the arguments fit. A form of a call that the library lacks is left to Python."""
    key = native.function, count, keywords
    if key not in _ACCEPTED:
        positional = count + 1 if native.is_intrinsic else count  # an intrinsic also takes the frame
        try:
            inspect.signature(native.function).bind(*[None] * positional, **dict.fromkeys(keywords))
            _ACCEPTED[key] = True
        except TypeError:
            _ACCEPTED[key] = False
    return _ACCEPTED[key]
