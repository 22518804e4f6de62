"""Find the source of a loaded function, and make sure that it is the source of what was loaded."""

import ast
import copy
import functools
import linecache
from pathlib import Path
from types import CodeType, FunctionType

import psutil

from rlglue.errors import CompileError
from rlglue.fingerprint import instructions, nested_code


def definition_of(function: FunctionType) -> ast.FunctionDef:
    """A private copy of the function's syntax tree, with its true line numbers."""
    code, name = function.__code__, function.__qualname__
    file = Path(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    is_edited = file.is_file() and file.stat().st_mtime > psutil.Process().create_time()
    if is_edited and not _defines(source, code):
        linecache.checkcache(code.co_filename)  # the module may have been reloaded since the lines were read
        source = "".join(linecache.getlines(code.co_filename))
        if not _defines(source, code) and "@pytest_ar" not in code.co_names:
            raise CompileError(f"Cannot compile {name}: {file} was edited after it was imported. Reload it or restart.")
    for node in ast.walk(_parse(source)):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            if first_line == code.co_firstlineno:
                return copy.deepcopy(node)
    raise CompileError(
        f"Cannot compile {name}: there is no `def` for it in a file or notebook cell. "
        "Write it with `def` in one of those, or run with compiled=False."
    )


@functools.lru_cache(32)
def _parse(source: str) -> ast.Module:
    return ast.parse(source)


def _defines(source: str, code: CodeType) -> bool:
    try:
        candidates = nested_code(compile(_parse(source), code.co_filename, "exec", dont_inherit=True))
    except SyntaxError:
        return False
    return any(it.co_firstlineno == code.co_firstlineno and _gist(it) == _gist(code) for it in candidates)


def _gist(code: CodeType) -> list[object]:
    """The bytecode, less the calling conventions and jump offsets that differ when a notebook compiles it."""
    return [
        operation if "JUMP" in operation or operation == "FOR_ITER" or isinstance(operand, CodeType) else operand or 0
        for operation, operand in instructions(code)
        if operation not in ("PUSH_NULL", "EXTENDED_ARG")
    ]
