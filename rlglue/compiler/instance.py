"""Numba's view of a Python object: a bare pointer to a struct of its attributes.

Nothing on the hot path counts references. The struct outlives every call, and an array attribute that no method
rebinds is lent out without its reference count, since the struct keeps it alive.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.errors import TypingError
from numba.core.typing import templates
from numba.extending import NativeValue, box, intrinsic, models, register_model, unbox

from rlglue.compiler.survey import functions_of

SPARE_FLOATS = 32  # room for an observation that need not be allocated


@dataclass
class Shape:
    """All that is known of the objects of one Numba type."""

    cls: type
    fields: dict[str, Any]
    assigned: frozenset[str]
    functions: dict[str, FunctionType]
    refusals: dict[str, str]
    checked: bool
    lends: bool

    def struct(self, context: Any) -> Any:
        spare = ir.ArrayType(ir.DoubleType(), SPARE_FLOATS * self.lends)
        return ir.LiteralStructType([*map(context.get_value_type, self.fields.values()), spare])

    def slot(self, context: Any, builder: Any, pointer: Any, name: str | None) -> Any:
        """The address of a field, or with None that of the spare room."""
        position = len(self.fields) if name is None else list(self.fields).index(name)
        return cgutils.gep_inbounds(builder, builder.bitcast(pointer, self.struct(context).as_pointer()), 0, position)


SHAPES: dict[str, Shape] = {}


class Instance(types.Type):
    """The type holds only a name, with a fingerprint of its shape and code, so it can be pickled into the cache."""

    mutable = True

    @property
    def shape(self) -> Shape:
        return SHAPES[self.name]


register_model(Instance)(models.OpaqueModel)
# Objects enter through the struct builder, which fills in the pointers, and leave as addresses.
unbox(Instance)(lambda typ, obj, c: NativeValue(cgutils.get_null_value(cgutils.voidptr_t)))
box(Instance)(lambda typ, value, c: c.box(types.intp, c.builder.ptrtoint(value, cgutils.intp_t)))


def map_leaves(builder: Any, typ: Any, value: Any, change: Callable[[Any, Any], Any]) -> Any:
    """Apply `change(type, value)` to a value, or to each item of a possibly nested tuple."""
    if not isinstance(typ, types.BaseTuple):
        return change(typ, value)
    for position, item_type in enumerate(typ):
        item = map_leaves(builder, item_type, builder.extract_value(value, position), change)
        value = builder.insert_value(value, item, position)
    return value


def _callee(instance: Instance, name: str) -> tuple[Any, bool, bool] | None:
    """The dispatcher type behind a name, whether it takes `self`, and whether it is a property."""
    from rlglue.compiler.translate import translate

    shape = instance.shape
    member = shape.functions.get(name) or inspect.getattr_static(shape.cls, name, None)
    if name in shape.refusals or not functions_of(member):
        return None
    takes_self = name not in shape.functions and not isinstance(member, staticmethod)
    unset = tuple(key for key, typ in shape.fields.items() if typ == types.none and takes_self)
    dispatcher = translate(functions_of(member)[0], shape.cls, shape.checked, shape.lends and name == "env_step", unset)
    return types.Dispatcher(dispatcher), takes_self, isinstance(member, property)


def _call(context: Any, builder: Any, callee: Any, signature: Any, arguments: Any) -> Any:
    function = context.get_function(callee, signature)
    context.add_linking_libs(getattr(function, "libs", ()))
    return function(builder, arguments)


_lowered_methods: set[str] = set()


def _method_type(instance: Instance, name: str, callee: Any) -> Any:
    class Method(templates.AbstractTemplate):
        key = (Instance, name)

        def generic(self, args: Any, kws: Any) -> Any:
            return callee.get_call_type(self.context, (instance, *args), kws).as_method()

    if name not in _lowered_methods:
        _lowered_methods.add(name)

        @imputils.lower_builtin((Instance, name), Instance, types.VarArg(types.Any))
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            found: Any = _callee(signature.args[0], name)
            return _call(context, builder, found[0], signature, arguments)

    return types.BoundFunction(Method, instance)


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = Instance

    def generic_resolve(self, instance: Instance, name: str) -> Any:
        shape = instance.shape
        if name in shape.fields:
            return shape.fields[name]
        found = _callee(instance, name)
        if found is None:
            unset = f"does not exist after initialisation. Give it a starting value there, such as self.{name} = 0"
            raise TypingError(f"`{name}` of {shape.cls.__name__} {shape.refusals.get(name, unset)}.")
        callee, takes_self, is_property = found
        if is_property:
            return callee.get_call_type(self.context, (instance,), {}).return_type
        return _method_type(instance, name, callee) if takes_self else callee


@imputils.lower_getattr_generic(Instance)
def _get(context: Any, builder: Any, instance: Instance, pointer: Any, name: str) -> Any:
    shape = instance.shape
    if name not in shape.fields:
        callee, _, is_property = _callee(instance, name)  # type: ignore[misc]
        if not is_property:
            return context.get_dummy_value()
        signature = callee.get_call_type(context.typing_context, (instance,), {})
        return _call(context, builder, callee, signature, [pointer])
    typ = shape.fields[name]
    if isinstance(typ, types.Literal):
        return context.get_constant(typ.literal_type, typ.literal_value)
    value = builder.load(shape.slot(context, builder, pointer, name))
    if name in shape.assigned:
        return imputils.impl_ret_borrowed(context, builder, typ, value)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))

    def uncounted(typ: Any, value: Any) -> Any:
        if not context.data_model_manager[typ].contains_nrt_meminfo():
            return value
        parts = context.make_helper(builder, typ, value)
        parts.meminfo = cgutils.get_null_value(parts.meminfo.type)
        return parts._getvalue()

    return map_leaves(builder, typ, value, uncounted)


@imputils.lower_setattr_generic(Instance)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    shape = signature.args[0].shape
    slot = shape.slot(context, builder, arguments[0], name)
    old = builder.load(slot)
    context.nrt.incref(builder, shape.fields[name], arguments[1])
    builder.store(arguments[1], slot)
    context.nrt.decref(builder, shape.fields[name], old)


@intrinsic
def lend_array(typing_context: Any, owner: Instance, items: Any) -> Any:
    """`np.array(items)` in the owner's spare room, for an observation that nothing can keep beyond its step."""
    import numpy as np

    if not (isinstance(items, types.UniTuple) and items.dtype == types.float64 and len(items) <= SPARE_FLOATS):
        allocated = typing_context.resolve_function_type(np.array, (items,), {})

        def allocate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return context.compile_internal(builder, lambda items: np.array(items), allocated, arguments[1:])

        return allocated.return_type(owner, items), allocate

    def lend(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        room = owner.shape.slot(context, builder, arguments[0], None)
        builder.store(arguments[1], builder.bitcast(room, arguments[1].type.as_pointer()))
        array = context.make_array(signature.return_type)(context, builder)
        data = builder.bitcast(room, array.data.type)
        length, width = cgutils.intp_t(len(items)), cgutils.intp_t(8)
        context.populate_array(array, data=data, shape=[length], strides=[width], itemsize=width, meminfo=None)
        return array._getvalue()

    return types.float64[::1](owner, items), lend
