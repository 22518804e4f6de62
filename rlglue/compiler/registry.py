"""How the compiler's library says what it implements."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

Static = Any  # annotates a parameter for whose every known value the function is compiled anew


class Native(NamedTuple):
    """One way to carry out a call. It returns NotImplemented to leave the call to the next, and in the end to Python.

    Attributes:
        is_intrinsic: It runs when compiling, takes the frame and `Value`s, and writes instructions.
        splits: It is given one member of each union at a time.
    """

    function: Any
    is_intrinsic: bool
    splits: bool


NATIVES: dict[Any, list[Native]] = defaultdict(list)
STAND_INS: dict[type, type] = {}


def implements(*targets: Any) -> Callable[[Any], Any]:
    """Compile this function where a target is called. With no target, it merely gets its arguments split."""

    def register(function: Any) -> Any:
        for target in targets or [function]:
            NATIVES[target].append(Native(function, is_intrinsic=False, splits=True))
        return function

    return register


def intrinsic(*targets: Any, splits: bool = True) -> Callable[[Any], Any]:
    """Let this function write the instructions for a call of a target, or with no target for a call of itself."""

    def register(function: Any) -> Any:
        for target in targets or [function]:
            NATIVES[target].append(Native(function, is_intrinsic=True, splits=splits))
        return function

    return register


def stands_for(*classes: type) -> Callable[[Any], Any]:
    """Give built-in classes the methods and the annotated fields of this one."""

    def register(stand_in: Any) -> Any:
        STAND_INS.update(dict.fromkeys(classes, stand_in))
        return stand_in

    return register


def bound_method(function: Any, owner: Any) -> Any:
    """A method as Python has it: for a container its own, in place of the library's."""
    return getattr(owner, function.__name__) if type(owner) in STAND_INS else function.__get__(owner)


class Struct:
    """A library class whose annotated fields are set once, in order, and kept in registers."""

    if TYPE_CHECKING:

        def __init__(self, *fields: Any) -> None: ...
        def __iter__(self) -> Any: ...


def follows_caller(function: Any) -> Any:
    """Check this function's arithmetic if its caller's is checked. The rest of the library checks by hand."""
    function.follows_caller = True
    return function


def optimised(attributes: str) -> Callable[[Any], Any]:
    """Give LLVM's function attributes, such as "noinline"."""

    def mark(function: Any) -> Any:
        function.llvm_attributes = attributes
        return function

    return mark
