"""Turn LLVM's text into machine code, and keep that on disk.

A file's name is a hash of the text and the processor, so no edit can meet old code, and machines can share a folder.
"""

import functools
import hashlib
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from llvmlite import binding

from rlglue.compiler import layouts

MAX_CACHE_BYTES = 200 * 10**6
_DIGEST_BYTES = 32
_ENGINES: list[Any] = []  # never unloaded, since an array that compiled code made calls back into it when it is freed


def cache_folder() -> Path:
    """NUMBA_CACHE_DIR, else beside this file, else for a read-only installation the user's cache folder."""
    if given := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(given, "rlglue")
    beside = Path(__file__).parent / "__pycache__" / "rlglue"
    with suppress(OSError):
        beside.mkdir(parents=True, exist_ok=True)
    users = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "rlglue-lab").expanduser()
    return beside if os.access(beside, os.W_OK) else users


@functools.cache
def processor() -> tuple[str, str, str]:
    """The system, processor and features that the code is made for: this machine's, or those of NUMBA_CPU_NAME."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    if name := os.environ.get("NUMBA_CPU_NAME"):
        return binding.get_process_triple(), name, ""
    return binding.get_process_triple(), binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def _target() -> Any:
    triple, name, features = processor()
    return binding.Target.from_triple(triple).create_target_machine(
        name, features, opt=3, codemodel="jitdefault", jit=True
    )


def _translate(text: str) -> bytes:
    target, module = _target(), binding.parse_assembly(text)
    module.triple, module.data_layout = target.triple, str(target.target_data)
    module.verify()
    options = binding.create_pipeline_tuning_options(3)
    options.slp_vectorization = " reassoc " not in text  # where it may regroup sums, it would change stored numbers
    passes = binding.create_pass_builder(target, options)
    passes.getModulePassManager().run(module, passes)
    return target.emit_object(module)


def _read(file: Path) -> bytes | None:
    """What a file holds, unless it is missing or damaged."""
    with suppress(OSError):
        contents = file.read_bytes()
        if hashlib.sha256(contents[_DIGEST_BYTES:]).digest() == contents[:_DIGEST_BYTES]:
            with suppress(OSError):
                os.utime(file)  # what was used last is pruned last
            return contents[_DIGEST_BYTES:]
    return None


def _write(file: Path, contents: bytes) -> None:
    """Keep a file if that can be done. Without it the next process merely compiles again."""
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
            draft.write(hashlib.sha256(contents).digest() + contents)
        Path(draft.name).chmod(0o644)
        Path(draft.name).replace(file)
    with suppress(OSError):
        room = MAX_CACHE_BYTES
        for entry in sorted(os.scandir(file.parent), key=lambda entry: -entry.stat().st_mtime):
            room -= max(entry.stat().st_size, 4096)
            if room < 0:
                Path(entry).unlink()


def _file(key: bytes, suffix: str = ".code") -> Path:
    return cache_folder() / (hashlib.sha256(key).hexdigest()[:32] + suffix)


def is_cached(key: bytes) -> bool:
    return _read(_file(key)) is not None


class Machine:
    """The machine code of one program.

    Args:
        key: What names the code in the cache, in place of a hash of its text.

    Attributes:
        is_new: Whether it had to be compiled, and was not in the cache.
    """

    def __init__(self, text: str, c_functions: Iterable[str], python_code: bytes, key: bytes = b"") -> None:
        inputs = repr((binding.llvm_version_info, processor(), text)).encode() + Path(__file__).read_bytes()
        self.key = key or hashlib.sha256(inputs).digest()
        file, self._verdict = _file(self.key), _file(self.key + python_code, ".compared")
        code = _read(file)
        self.is_new = code is None
        if code is None:
            _write(file, code := _translate(text))
        for name in c_functions:
            if found := layouts.c_function(name):
                binding.add_symbol(name, found)
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target())
        self._engine.add_object_file(binding.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        _ENGINES.append(self._engine)

    def function(self, name: str) -> Any:
        return layouts.builtin_function(self._engine.get_function_address(name))

    def address(self, name: str) -> int:
        """That of a function or a global variable."""
        return self._engine.get_global_value_address(name)

    def was_compared(self) -> bool:
        """Whether some process has found that this code agrees with its Python."""
        return _read(self._verdict) is not None

    def note_compared(self) -> None:
        _write(self._verdict, b"")
