"""Everything that the compiler assumes of how CPython and NumPy lay out their objects. A test checks each item."""

import copy
import ctypes
import functools
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

# In bytes from the start of an object. These are part of the two C interfaces.
CLASS, LENGTH, NUMBER, LIST_ITEMS = 8, 16, 16, 24
ARRAY_DATA, ARRAY_NDIM, ARRAY_SHAPE, ARRAY_STRIDES, ARRAY_DTYPE, ARRAY_FLAGS = 16, 24, 32, 40, 56, 64
DTYPE_CLASS, DTYPE_BYTE_ORDER = 16, 26
CONTIGUOUS, ALIGNED, WRITABLE = 0x1, 0x100, 0x400
_UFUNC_LOOPS, _UFUNC_LOOP_DATA = 32, 40
_NUMPY_API = {"PyArray_Scalar": 60, "PyArray_NewFromDescr": 94, "PyArray_SetBaseObject": 282}
NEXT_UINT64, NEXT_UINT32, NEXT_DOUBLE = 8, 16, 24  # in a bitgen_t, after the pointer to its state

# These are private. Sharing the very state is what keeps Python's random stream.
GENERATOR_BITS, RANDOM_STATE_BITS, HAS_SPARE_NORMAL, SPARE_NORMAL = 24, 32, 80, 88
MANAGED_DICT = -24  # where an object points to its dict, unless its class has a positive `__dictoffset__`
TWISTER_POSITION, TWISTER_WORDS, _TWISTER_BYTES = 16, 20, 4 * 625
_UNUSED = next(
    sys.getrefcount(item) for item in [object()]
)  # the count of what only a list holds, seen from such a loop


def word(place: int) -> int:
    return ctypes.c_size_t.from_address(place).value


def places_of_array(array: np.ndarray) -> list[int]:
    """The addresses of the words that say what an array is. In all three lists a pointer comes before its target."""
    head = [id(array) + field for field in (ARRAY_DATA, ARRAY_NDIM, ARRAY_SHAPE, ARRAY_DTYPE, ARRAY_FLAGS)]
    shape = word(id(array) + ARRAY_SHAPE)
    return [*head, *range(shape, shape + 16 * array.ndim, 8)]  # the strides follow the shape


def places_of_list(items: list[Any]) -> list[int]:
    first = word(id(items) + LIST_ITEMS)
    return [id(items) + LENGTH, id(items) + LIST_ITEMS, *range(first, first + 8 * len(items), 8)]


def places_of_object(value: Any) -> list[int]:
    """Where it points to its class and to its dict."""
    offset = type(value).__dictoffset__
    return [id(value) + CLASS, id(value) + (offset if offset > 0 else MANAGED_DICT)]


def dict_watcher(callback: int) -> Callable[[dict[Any, Any]], Any]:
    """A function that has CPython call this machine code whenever a dict changes."""
    number = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_size_t)(("PyDict_AddWatcher", ctypes.pythonapi))(callback)
    watch = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.py_object)(("PyDict_Watch", ctypes.pythonapi))
    return functools.partial(watch, number)


@functools.cache
def can_share(cls: Any) -> bool:
    """Whether this release keeps a generator's state where we expect it. If not, Python makes the draws."""
    generator: Any = np.random.default_rng(0) if cls is np.random.Generator else cls(0)
    if cls is random.Random:
        generator.random()
        *words, position = generator.getstate()[1]
        return list((ctypes.c_uint32 * 625).from_address(id(generator) + TWISTER_POSITION)) == [position, *words]
    if cls is np.random.Generator:
        is_in_place = word(id(generator) + GENERATOR_BITS) == generator.bit_generator.ctypes.state_address
        return is_in_place and hasattr(_samplers(), "random_standard_normal")
    generator.randn()
    return (
        word(id(generator) + RANDOM_STATE_BITS) == generator._bit_generator.ctypes.state_address
        and ctypes.c_int.from_address(id(generator) + HAS_SPARE_NORMAL).value == 1
        and ctypes.c_double.from_address(id(generator) + SPARE_NORMAL).value == generator.get_state()[-1]
    )


_SPARE_GENERATORS: list[Any] = []


def deep_copy(value: Any) -> Any:
    """A new RandomState takes as long as a thousand compiled steps, so an old copy that is unused is refilled."""
    is_twister = type(value) is np.random.RandomState and type(value._bit_generator) is np.random.MT19937
    if not (is_twister and can_share(np.random.RandomState)):
        return copy.deepcopy(value)
    spare = next(
        (
            old
            for old in _SPARE_GENERATORS
            if sys.getrefcount(old) <= _UNUSED and sys.getrefcount(old._bit_generator) <= 2
        ),
        None,
    )
    if spare is None:
        _SPARE_GENERATORS[:] = [spare := copy.deepcopy(value), *_SPARE_GENERATORS[:63]]
    ctypes.memmove(word(id(spare) + RANDOM_STATE_BITS), word(id(value) + RANDOM_STATE_BITS), _TWISTER_BYTES)
    ctypes.memmove(id(spare) + HAS_SPARE_NORMAL, id(value) + HAS_SPARE_NORMAL, SPARE_NORMAL + 8 - HAS_SPARE_NORMAL)
    return spare


@functools.cache
def _samplers() -> ctypes.CDLL:
    return ctypes.CDLL(np.random._generator.__file__)


def c_function(name: str) -> int | None:
    """The address of a function of CPython or NumPy. LLVM finds those of the C library itself."""
    if name in _NUMPY_API:
        unwrap = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)
        table = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(np._core.multiarray._ARRAY_API, None)  # type: ignore[attr-defined]
        return word(table + 8 * _NUMPY_API[name])
    library = ctypes.pythonapi if name.startswith("Py") else _samplers() if name.startswith("random_") else None
    return ctypes.cast(library[name], ctypes.c_void_p).value if library else None


def ufunc_loop(ufunc: np.ufunc, classes: tuple[type, ...]) -> tuple[int, int] | None:
    """The addresses of NumPy's own inner loop for these inputs and output, and of the data that it takes."""
    codes = "".join(np.dtype(cls).char for cls in classes)
    if (signature := f"{codes[:-1]}->{codes[-1]}") not in ufunc.types:
        return None
    distance = 8 * ufunc.types.index(signature)
    loops, data = word(id(ufunc) + _UFUNC_LOOPS), word(id(ufunc) + _UFUNC_LOOP_DATA)
    return (word(loops + distance), data and word(data + distance)) if loops and word(loops + distance) else None


class _Definition(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("code", ctypes.c_size_t), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p))


_DEFINITIONS: list[_Definition] = []  # a built-in function only borrows its definition


def builtin_function(code: int) -> Any:
    """Machine code with the signature (self, arguments) as a built-in function, the quickest thing to call."""
    _DEFINITIONS.append(_Definition(b"machine_code", code, 1, None))
    create = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_size_t)
    return create(("PyCFunction_NewEx", ctypes.pythonapi))(ctypes.addressof(_DEFINITIONS[-1]), 0, 0)
