"""What a class may tell the compiler. Nothing here imports LLVM."""

import functools
import linecache
import os
from collections.abc import Callable
from types import FunctionType
from typing import Any, overload

from rlglue.platforms import can_compile

OUR_PACKAGES = ("rlglue", "agents", "environments", "experiments")
# Top-level packages with compiled classes. Even when installed, their code is followed, not taken for a library's.
PACKAGES = {"rlglue", "agents", "environments"}
_USERS_MODULES: set[str] = set()  # those with a checked class: a user may have added one to our packages


@overload
def compiled[Class: type](cls: Class, /) -> Class: ...
@overload
def compiled[Class: type](*, checked: bool = True) -> Callable[[Class], Class]: ...
def compiled(cls: Any = None, /, *, checked: bool = True) -> Any:
    """Let the glue run this class as machine code. The class stays ordinary Python; subclasses need their own mark.

    Args:
        checked: False drops the checks on indices and on division by zero. It is for classes that guard their own
            inputs, are tested with the checks on, and draw no global random numbers, as the built-in ones.
    """

    def mark[Class: type](cls: Class) -> Class:
        if not isinstance(cls, type):
            raise TypeError("@compiled goes on the class. The functions that its methods call need no mark.")
        cls.__compiled_checked__ = checked  # type: ignore[attr-defined]
        PACKAGES.add(cls.__module__.partition(".")[0])
        if checked:
            _USERS_MODULES.add(cls.__module__)
        for file in {member.__code__.co_filename for member in vars(cls).values() if type(member) is FunctionType}:
            linecache.checkcache(file)
            source_text(file)  # keep the source as imported: the file may be edited before it is compiled
        return cls

    return mark if cls is None else mark(cls)


def long_calls[Class: type](cls: Class) -> Class:
    """Mark a compiled class whose methods take long, so that other threads may run while one is called."""
    cls.__long_calls__ = True  # type: ignore[attr-defined]
    return cls


def source_text(file: str, namespace: dict[str, Any] | None = None) -> str:
    """A file as `linecache` has it, or "" if there is none."""
    return "".join(linecache.getlines(file, namespace if namespace and namespace.get("__spec__") else None))


def is_marked(cls: type) -> bool:
    """Whether this very class is marked `@compiled`."""
    return "__compiled_checked__" in vars(cls)


def is_compiled(cls: type) -> bool:
    """Whether this very class is marked, and compiling is neither switched off nor impossible here."""
    return is_marked(cls) and os.environ.get("NUMBA_DISABLE_JIT", "0") in ("", "0") and can_compile()


def is_in_our_packages(module_name: str | None) -> bool:
    """Whether a module lies in our folders, where a user may have added it."""
    return str(module_name).partition(".")[0] in OUR_PACKAGES


def is_our_module(name: str | None) -> bool:
    return is_in_our_packages(name) and name not in _USERS_MODULES


def is_ours(code: Any) -> bool:
    """Whether a class, an object of one or a function comes with rlglue-lab."""
    return is_our_module(code.__module__)


def is_trusted(cls: type) -> bool:
    """Whether this very class is marked `@compiled(checked=False)`."""
    return vars(cls).get("__compiled_checked__") is False


class Fixed(int):
    """An integer attribute that is compiled in as a constant, so loops over it unroll. Each value compiles anew."""


def kernel[Function: Callable[..., Any]](
    *, reorder: bool = False, inline: bool = True
) -> Callable[[Function], Function]:
    """Mark a numeric function whose array arguments never overlap, which keeps sums in registers.

    Args:
        reorder: Also let sums be regrouped and fused, so that they vectorise. The last bits then differ from plain
            Python's and between processors. NaN and infinity keep their meaning.
        inline: False keeps it a function of its own. Otherwise it may be merged into those that call it.
    """

    def mark(function: Function) -> Function:
        vars(function).update(__kernel_reorder__=reorder, __kernel_inline__=inline)
        return function

    return mark


def in_python[Function: Callable[..., Any]](equivalent: Callable[..., Any]) -> Callable[[Function], Function]:
    """Let plain Python call an equivalent, such as NumPy's, in place of loops that are quick only when compiled."""

    def mark(function: Function) -> Function:
        plain: Any = functools.wraps(function)(lambda *arguments: equivalent(*arguments))
        plain.py_func = function  # the compiler takes this, as it does from a function given to Numba
        return plain

    return mark


def each(count: int) -> Any:
    """`range` for a loop over arrays whose turns are independent. Plain Python takes them at once, as one slice."""
    return [slice(count)]
