"""Find the syntax tree of a loaded function, and make sure that it is the source of what was loaded."""

import ast
import dataclasses
import functools
import inspect
import linecache
import textwrap
from contextlib import suppress
from pathlib import Path
from types import CellType, CodeType, FunctionType
from typing import Any

import psutil

from rlglue.compiler.kinds import Refusal
from rlglue.fingerprint import digest, instructions, nested_code
from rlglue.marks import is_our_module, source_text

_LIBRARY = str(Path(__file__).parent)
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef)

GENERATED = {
    "__init__": "",
    "__hash__": "",
    "__eq__": "==",
    "__lt__": "<",
    "__le__": "<=",
    "__gt__": ">",
    "__ge__": ">=",
}
_STARTED = psutil.Process().create_time()


class NoSource(Refusal):
    """A refusal of a whole function, whose code is the second argument."""


class Source:
    """A function's code and syntax tree, with the globals that it sees.

    Attributes:
        is_library, is_ours: Whether it is part of the compiler; whether it is part of rlglue-lab at all.
        local_names: The names that it assigns or takes.
        names: Those of its variables that it assigns, in comprehensions too.
    """

    def __init__(self, code: CodeType, namespace: dict[str, Any]) -> None:
        self.code, self.namespace = code, namespace
        self.is_library, self.is_ours = code.co_filename.startswith(_LIBRARY), is_our_module(namespace.get("__name__"))
        self.node = _definition(code, namespace)
        self.body = (
            [ast.Return(self.node.body, lineno=self.node.lineno)] if code.co_name == "<lambda>" else self.node.body
        )
        parts = list(within(*self.body))
        self.global_names = {name for part in parts if isinstance(part, ast.Global) for name in part.names}
        self.parameters = list(code.co_varnames[: code.co_argcount])
        self.is_positional = not (
            code.co_kwonlyargcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        )
        self.walrus_names = {part.target.id for part in parts if isinstance(part, ast.NamedExpr)}
        self.names = {*_stored(parts), *_defined(parts)}
        self.local_names = {
            *_outside_comprehensions(parts),
            *(parameter.arg for parameter in within(self.node.args) if isinstance(parameter, ast.arg)),
        } - self.global_names
        arguments = self.node.args.args + self.node.args.kwonlyargs
        self.static_names = {
            parameter.arg
            for parameter in arguments
            if self.is_library and getattr(parameter.annotation, "id", "") == "Static"
        }

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function([CellType() for _ in self.code.co_freevars]))

    def function(self, cells: list[CellType], defaults: tuple[Any, ...] = ()) -> FunctionType:
        return FunctionType(self.code, self.namespace, None, defaults or None, tuple(cells))

    def nested(self, node: ast.AST) -> Source:
        """That of a lambda or function defined inside this one."""
        codes = (inner for inner in nested_code(self.code) if inner.co_name == getattr(node, "name", "<lambda>"))
        return next(source for code in codes if (source := source_of(code, self.namespace)).node is node)


_SOURCES: dict[tuple[int, int], Source] = {}


def source_of(code: CodeType, namespace: dict[str, Any]) -> Source:
    key = id(code), id(namespace)  # the source keeps both alive
    if key not in _SOURCES:
        _SOURCES[key] = Source(code, namespace)
    return _SOURCES[key]


def source_of_function(function: FunctionType) -> Source:
    return source_of(with_source(function).__code__, function.__globals__)


def with_source(function: FunctionType) -> FunctionType:
    """The function, with its source found if that can be done."""
    file = function.__code__.co_filename
    if not file.startswith("<"):
        source_text(file, function.__globals__)
    elif file not in linecache.cache:
        _adopt_executed_text(function)
    return function


def within(*nodes: Any) -> list[Any]:
    """The nodes and their parts, but not the insides of nested functions."""
    found = list(nodes)
    for node in found:
        for name in () if isinstance(node, _SCOPES) else _parts_of(node.__class__):
            part = getattr(node, name, None)
            found += part if type(part) is list else [part] if part else ()
    return found


@functools.cache
def _parts_of(cls: Any) -> list[str]:
    return [
        name
        for name in getattr(cls, "_fields", ())
        if name not in ("ctx", "op", "id", "attr") and cls is not ast.Constant
    ]


@functools.cache
def assigned_names(*nodes: ast.AST) -> list[str]:
    """The variables that some code assigns or deletes, apart from those of its comprehensions."""
    return _outside_comprehensions(within(*nodes))


def _outside_comprehensions(parts: list[Any]) -> list[str]:
    hidden = set(within(*(part.target for part in parts if type(part) is ast.comprehension)))
    return sorted({*_stored(part for part in parts if part not in hidden), *_defined(parts)})


def _stored(parts: Any) -> list[str]:
    return [part.id for part in parts if type(part) is ast.Name and type(part.ctx) is not ast.Load]


def _defined(parts: list[Any]) -> list[str]:
    named = [
        part
        for part in parts
        if type(part) in (ast.FunctionDef, ast.ExceptHandler, ast.MatchAs, ast.alias) and part.name
    ]
    return [(getattr(part, "asname", None) or part.name).partition(".")[0] for part in named]


def _definition(code: CodeType, namespace: dict[str, Any]) -> Any:
    file = Path(code.co_filename)
    text = source_text(code.co_filename, namespace)
    if (
        not code.co_filename.startswith(_LIBRARY)
        and file.is_file()
        and file.stat().st_mtime > _STARTED
        and not _twin(text, code, on_same_line=True)
    ):
        linecache.checkcache(code.co_filename)  # the module may have been reloaded since the lines were read
        text = source_text(code.co_filename)
        if not _twin(text, code, on_same_line=True) and "@pytest_ar" not in code.co_names:
            raise NoSource(f"{file} was edited after it was imported. Reload it or restart.", code)
    found = _definitions(text, code.co_name == "<lambda>").get((code.co_name, code.co_firstlineno), [])
    if len(found) > 1:  # lambdas on one line: the innermost that covers all the instructions
        spans = [(line, start, last, end) for line, last, start, end in code.co_positions() if start or end]
        found = [definition for definition in found if all(_covers(definition, *span) for span in spans)]
    if not found:
        raise NoSource("Python has kept no source for it. Write it in a file, or in a notebook cell.", code)
    return found[-1]


def _covers(node: Any, line: Any, start: Any, last: Any, end: Any) -> bool:
    return (node.lineno, node.col_offset) <= (line, start) and (last, end) <= (node.end_lineno, node.end_col_offset)


@functools.lru_cache(256)
def _definitions(text: str, has_lambdas: bool) -> dict[tuple[str, int], list[ast.AST]]:
    """The functions in a file, by name and first line."""
    found: dict[tuple[str, int], list[ast.AST]] = {}
    waiting: list[Any] = [_parse(text)]
    for node in waiting:
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            first = (getattr(node, "decorator_list", None) or [node])[0]
            found.setdefault((getattr(node, "name", "<lambda>"), first.lineno), []).append(node)
        # Walking the expressions takes most of the time, and only a lambda can be among them.
        waiting += ast.iter_child_nodes(node) if has_lambdas else _statements(node)
    return found


def _statements(node: ast.AST) -> list[ast.AST]:
    return [
        statement
        for name in ("body", "orelse", "handlers", "finalbody", "cases")
        for statement in getattr(node, name, ())
    ]


@functools.lru_cache(256)
def _parse(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:
        return ast.Module([], [])


def _twin(text: str, code: CodeType, on_same_line: bool = False) -> CodeType | None:
    """The function in a text that compiles to this code."""
    candidates = (
        candidate for candidate in _codes(text) if candidate.co_name == code.co_name and _gist(candidate) == _gist(code)
    )
    return next(
        (candidate for candidate in candidates if not on_same_line or candidate.co_firstlineno == code.co_firstlineno),
        None,
    )


@functools.lru_cache(64)
def _codes(text: str) -> list[CodeType]:
    with suppress(SyntaxError):
        return list(nested_code(compile(text, "<text>", "exec", dont_inherit=True)))
    return []


def _gist(code: CodeType) -> list[object]:
    """The bytecode, less the calling conventions and jump offsets that differ when a notebook compiles it."""
    return [
        operation if "JUMP" in operation or operation == "FOR_ITER" or isinstance(operand, CodeType) else operand or 0
        for operation, operand in instructions(code)
        if operation not in ("PUSH_NULL", "EXTENDED_ARG")
    ]


def remember(text: str, label: str) -> str:
    """Make up a file name under which tracebacks, worker processes and the compiler find this text."""
    name = f"<{label} {digest(text)[:6]}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    return name


def _adopt_executed_text(function: FunctionType) -> None:
    """`%%add_to` and `%%time` pass their cell to `exec`, which keeps no source. It is still there, as a string."""
    code, namespace = function.__code__, function.__globals__
    cells = [*namespace.get("_ih", ()), source_text(namespace.get("__file__") or "")]
    cells += ["".join(entry[2]) for entry in list(linecache.cache.values()) if len(entry) == 4 and entry[1] is None]
    for cell in (cell for cell in reversed(cells) if f"def {code.co_name}" in cell):
        strings = [node.value for node in ast.walk(_parse(cell)) if isinstance(node, ast.Constant)]
        for text in [cell, *(textwrap.dedent(string) for string in strings if isinstance(string, str))]:
            if twin := _twin(text, code):
                homed = nested_code(compile(text, remember(text, "added cell"), "exec", dont_inherit=True))
                function.__code__ = next(candidate for candidate in homed if candidate == twin).replace(
                    co_qualname=code.co_qualname
                )
                return


def written_out(cls: Any, name: str) -> FunctionType:
    """One of the methods that `dataclass` generates, as a function with source."""
    namespace: dict[str, Any] = {}
    compared = [field.name for field in dataclasses.fields(cls) if field.compare]
    own, others = ("".join(f"{side}.{field}, " for field in compared) for side in ("self", "other"))
    if name == "__init__":
        lines = _initialiser(cls, namespace)
    elif name == "__hash__":
        lines = ["def __hash__(self):", f"return hash(({own}))"]
    else:
        result = f"({own}) {GENERATED[name]} ({others}) if type(other) is type(self) else NotImplemented"
        lines = [f"def {name}(self, other):", f"return {result}"]
    text = "\n    ".join(lines)
    exec(compile(text, remember(text, f"dataclass {cls.__name__}"), "exec"), namespace)
    return namespace[name]


def _initialiser(cls: Any, namespace: dict[str, Any]) -> list[str]:
    """The lines of a dataclass's `__init__`. The defaults go into the namespace."""
    if any(field._field_type.name == "_FIELD_INITVAR" for field in cls.__dataclass_fields__.values()):
        raise Refusal(f"Compiled code cannot make a {cls.__name__}, which has an InitVar. Write its __init__ out.")
    named: list[str] = []
    positional, lines = ["self"], ["pass"]
    for field in dataclasses.fields(cls):
        has_factory = field.default_factory is not dataclasses.MISSING
        parameter = value = field.name
        if has_factory or field.default is not dataclasses.MISSING:
            namespace[f"{field.name}_"] = field.default_factory if has_factory else field.default
            default = f"{field.name}_()" if has_factory else f"{field.name}_"
            parameter, value = (
                f"{field.name}=...",
                f"{default} if {value} is ... else {value}" if field.init else default,
            )
        elif not field.init:
            continue
        if field.init:
            (named if field.kw_only else positional).append(parameter)
        lines.append(f"object.__setattr__(self, {field.name!r}, {value})")
    if hasattr(cls, "__post_init__"):
        lines.append("self.__post_init__()")
    return [f"def __init__({', '.join([*positional, '*', *named] if named else positional)}):", *lines]
