"""Read and make Python objects through CPython's and NumPy's C interfaces. The caller holds the interpreter's lock."""

from typing import Any

import numpy as np

from rlglue.compiler import layouts
from rlglue.compiler.kinds import Address
from rlglue.compiler.library import heap
from rlglue.compiler.primitives import address_of, c, cast, fail, handle, null, on_stack, owner_of, peek, poke, session
from rlglue.compiler.registry import Static, optimised

_BIG_ENDIAN = ord(">")


def unbox_item(origin: Any, container: Any, part: Any = None) -> Any:
    """An object as a container's item, or as one part of a dict's entry. `marshalling` writes these three."""


def holds_objects(container: Any) -> Any:
    """Whether a container's items can change while it does not."""


def block_destructor() -> Any:
    """The function with which a capsule frees its block."""


def lock() -> Any:
    return c("PyGILState_Ensure", np.int32)


def unlock(state: Any) -> None:
    c("PyGILState_Release", None, state)


def shared(origin: Any) -> Any:
    c("Py_IncRef", None, origin)
    return origin


def forget(origin: Any) -> None:
    c("Py_DecRef", None, origin)


def checked(result: Any) -> Any:
    if not result:
        fail()
    return result


def class_of(origin: Any) -> Any:
    return peek(origin + layouts.CLASS, Address)


def is_instance(origin: Any, cls: Any, length: Any) -> Any:
    """Whether an object is of this very class, and unless that is −1 of this length."""
    return bool(origin) and class_of(origin) == cls and (length < 0 or peek(origin + layouts.LENGTH, int) == length)


def is_text(origin: Any) -> Any:
    return bool(origin) and (class_of(origin) == handle(str) or class_of(origin) == handle(np.str_))


@optimised("noinline")
def has_layout(origin: Any, cls: Any, ndim: Any) -> Any:
    """Whether an object is an array of this class of entries, with so many dimensions."""
    return (
        is_instance(origin, handle(np.ndarray), -1)
        and peek(peek(origin + layouts.ARRAY_DTYPE, Address) + layouts.DTYPE_CLASS, Address) == cls
        and int(peek(origin + layouts.ARRAY_NDIM, np.int32)) == ndim
    )


def is_array(origin: Any, cls: Any, ndim: Any, flags: Any) -> Any:
    return (
        has_layout(origin, cls, ndim)
        and int(peek(peek(origin + layouts.ARRAY_DTYPE, Address) + layouts.DTYPE_BYTE_ORDER, np.uint8)) != _BIG_ENDIAN
        and int(peek(origin + layouts.ARRAY_FLAGS, np.int32)) & (layouts.ALIGNED | layouts.WRITABLE) == flags
    )


def is_contiguous(origin: Any) -> Any:
    return peek(origin + layouts.ARRAY_FLAGS, np.int32) & layouts.CONTIGUOUS


@optimised("noinline")
def attribute(origin: Any, name: Any) -> Any:
    """A new reference, or null if there is no such attribute."""
    found = c("PyObject_GetAttr", Address, origin, name)
    if not found:
        c("PyErr_Clear", None)
    return found


def has_attribute(origin: Any, name: Any, expected: Any) -> Any:
    found = attribute(origin, name) if origin else null()
    is_equal = bool(found) and c("PyObject_RichCompareBool", np.int32, found, expected, np.int32(2)) == 1
    forget(found)
    return bool(is_equal)


def entries_of(origin: Any) -> Any:
    entries = c("PyObject_GenericGetDict", Address, origin, null())
    forget(entries)
    return entries


def entry(entries: Any, name: Any) -> Any:
    return c("PyDict_GetItem", Address, entries, name)


@optimised("noinline")
def set_attribute(block: Any, name: Any, value: Any, is_class: Any) -> None:
    """Set an attribute of a block's origin, or with a null value see that it is absent."""
    if is_class:
        failed = c("PyObject_SetAttr", np.int32, heap.origin_of(block), name, value)
    else:
        failed = c("PyObject_GenericSetAttr", np.int32, heap.origin_of(block), name, value)
    if failed and not value:
        c("PyErr_Clear", None)


def tuple_item(origin: Any, position: Any) -> Any:
    return c("PyTuple_GetItem", Address, origin, position)


def new_tuple(length: Any) -> Any:
    return c("PyTuple_New", Address, length)


def set_tuple_item(origin: Any, position: Any, item: Any) -> None:
    c("PyTuple_SetItem", np.int32, origin, position, item or heap.none())


def call_with(function: Any, argument: Any) -> Any:
    return checked(c("PyObject_CallOneArg", Address, function, argument))


def call_once(function: Any, arguments: Any) -> Any:
    """Call a function, and give up the tuple of its arguments."""
    result = c("PyObject_CallObject", Address, function, arguments)
    forget(arguments)
    return result


def number(origin: Any, cls: Any, mismatch: Any) -> Any:
    if cls is bool:
        return origin == handle(True)
    if not issubclass(cls, int):
        return peek(origin + layouts.NUMBER, cls)
    whole = c("PyLong_AsLongLong", int, origin)
    if whole == -1 and c("PyErr_Occurred", Address):
        c("PyErr_SetNone", None, mismatch)
        fail()
    return cast(whole, cls)


def boxed_number(value: Any) -> Any:
    if type(value) is bool:
        return shared(handle(True) if value else handle(False))
    if type(value) is float:
        return c("PyFloat_FromDouble", Address, value)
    if type(value) is int:
        return c("PyLong_FromLongLong", Address, value)
    if isinstance(value, int):
        return call_once(handle(type(value)), heap.box((cast(value, int),)))
    return c("PyArray_Scalar", Address, on_stack(value), handle(np.dtype(type(value))), null())


def block_for(origin: Any) -> Any:
    return heap.adopt(heap.allocate(0), origin)


def text_block(origin: Any) -> Any:
    """Strings are interned, so that equal ones have one address."""
    place = on_stack(c("PyUnicode_FromObject", Address, origin))
    c("PyUnicode_InternInPlace", None, place)
    block = block_for(peek(place, Address))
    forget(peek(place, Address))
    return block


def boxed_array(array: Any, flags: Any) -> Any:
    dtype, shape, strides = handle(array.dtype), on_stack(array.shape), on_stack(array.strides)
    return _boxed_array(owner_of(array), address_of(array), dtype, array.ndim, shape, strides, flags)


@optimised("noinline")
def _boxed_array(block: Any, data: Any, dtype: Any, ndim: Any, shape: Any, strides: Any, flags: Any) -> Any:
    """The array that the block came from if this is the whole of it, and otherwise a view."""
    origin = heap.origin_of(block)
    if (
        origin
        and peek(origin + layouts.ARRAY_DATA, Address) == data
        and peek(origin + layouts.ARRAY_NDIM, np.int32) == ndim
        and not c("memcmp", np.int32, peek(origin + layouts.ARRAY_SHAPE, Address), shape, 8 * ndim)
        and not c("memcmp", np.int32, peek(origin + layouts.ARRAY_STRIDES, Address), strides, 8 * ndim)
    ):
        return shared(origin)
    described = handle(np.ndarray), shared(dtype), np.int32(ndim), shape, strides
    array = c("PyArray_NewFromDescr", Address, described, data, np.int32(flags), null())
    if origin:
        c("PyArray_SetBaseObject", np.int32, array, shared(origin))
    else:
        c("PyArray_SetBaseObject", np.int32, array, c("PyCapsule_New", Address, block, null(), block_destructor()))
        poke(block + heap.SIZE, 0)
        poke(block + heap.ORIGIN, shared(array))
    return array


def is_first_visit(block: Any) -> Any:
    """Whether a record has yet to be written back this time."""
    visit = peek(session() + heap.VISIT, int)
    is_first = peek(block + heap.VISITED, int) != visit
    poke(block + heap.VISITED, visit)
    return is_first


def ensure_origin(block: Any, maker: Any, arguments: Any) -> None:
    if not heap.origin_of(block):
        poke(block + heap.ORIGIN, c("PyObject_CallObject", Address, maker, arguments))


def call_method(origin: Any, name: Static, argument: Any) -> None:
    """Call a method of a built-in class, with one argument or with null for none."""
    method = attribute(origin, handle(name))
    forget(
        c("PyObject_CallOneArg", Address, method, argument) if argument else c("PyObject_CallNoArgs", Address, method)
    )
    forget(method)


def ask(function: Any, arguments: Any) -> Any:
    """Call a Python function, with records brought up to date first."""
    heap.add_to(heap.VISIT, 1)
    return call_once(function, heap.box(arguments))


def replace_error(function: Any, result: Any) -> None:
    """Put the error that `function(result)` raises in the place of the present one."""
    c("PyErr_Clear", None)
    forget(c("PyObject_CallOneArg", Address, function, result))
    forget(result)


def with_lock(function: Any, *arguments: Any) -> None:
    state = lock()
    function(*arguments)
    unlock(state)


def made_by(cls: Any, items: Any) -> Any:
    """A new reference to `cls(items)`."""
    state = lock()
    made = ask(handle(cls), (items,))
    unlock(state)
    return checked(made)
