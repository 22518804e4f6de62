"""The compiled functions that Python calls: build the structs, read them back, and call a method. All are cached."""

import functools
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from rlglue.compiler.instance import map_leaves
from rlglue.compiler.plan import Plan
from rlglue.fingerprint import digest

_COMPILER = digest(numba.__version__, [file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))])
_MEMORY = types.MemInfoPointer(types.voidptr)
_DISPATCHERS: list[Any] = []  # they own the constants of code from the cache, which points at those without a reference


def _entry(template: Any, key: object, nogil: bool = False, **names: Any) -> Any:
    """A cached copy of `template` with other globals. Its name holds the key, so it has a cache index of its own."""
    function = FunctionType(template.__code__, {"__name__": __name__, **names})
    function.__qualname__ = f"{template.__name__}_{digest(_COMPILER, key)}"
    _DISPATCHERS.append(numba.njit(function, cache=True, nogil=nogil, no_cfunc_wrapper=True))
    return _DISPATCHERS[-1]


def _apply(value: Any) -> Any:
    return operation(value)  # type: ignore[name-defined]  # noqa: F821


def _call(address: int, arguments: Any) -> Any:
    return method(at(address), arguments)  # type: ignore[name-defined]  # noqa: F821


@functools.cache
def cache_folder() -> Path:
    """Where Numba keeps our machine code: NUMBA_CACHE_DIR, else beside this file, else the user's cache folder."""
    return Path(_entry(_apply, None).stats.cache_path)


def note_file(plan: Plan) -> Path:
    """A file in the cache for what compiling this plan has revealed."""
    return cache_folder() / f"plan_{digest(_COMPILER, plan.digest)}.widened"


def _block(context: Any, plan: Plan) -> Any:
    return ir.LiteralStructType([instance.shape.struct(context) for instance in plan.instances])


def _slots(context: Any, builder: Any, plan: Plan, block: Any) -> tuple[list[Any], list[tuple[Any, Any, bool]]]:
    """The pointer to each object in a block, and for every field its type, address and whether it is assigned."""
    block = builder.bitcast(block, _block(context, plan).as_pointer())
    pointers = [
        builder.bitcast(cgutils.gep_inbounds(builder, block, 0, position), cgutils.voidptr_t)
        for position in range(len(plan.instances))
    ]
    return pointers, [
        (typ, instance.shape.slot(context, builder, pointer, name), name in instance.shape.assigned)
        for instance, pointer in zip(plan.instances, pointers, strict=True)
        for name, typ in instance.shape.fields.items()
    ]


def builder_of(plan: Plan) -> Callable[..., Any]:
    """Compile values -> (the memory's owner, the address of each object), for the values of all fields in order."""
    fields = types.Tuple([types.unliteral(t) for instance in plan.instances for t in instance.shape.fields.values()])
    addresses = types.UniTuple(types.intp, len(plan.instances))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, cgutils.intp_t, cgutils.voidptr_t])
        destructor = ir.Function(builder.module, kind, f"release_{plan.digest}")
        destructor.linkage = "internal"
        inside = ir.IRBuilder(destructor.append_basic_block())
        for typ, slot, _ in _slots(context, inside, plan, destructor.args[0])[1]:
            context.nrt.decref(inside, typ, inside.load(slot))
        inside.ret_void()

        size = cgutils.intp_t(context.get_abi_sizeof(_block(context, plan)))
        memory = context.nrt.meminfo_alloc_dtor(builder, size, destructor)
        pointers, slots = _slots(context, builder, plan, context.nrt.meminfo_data(builder, memory))
        links = iter(plan.links)
        for position, (typ, slot, _) in enumerate(slots):
            value = builder.extract_value(arguments[0], position)
            context.nrt.incref(builder, typ, value)
            linked = map_leaves(builder, typ, value, lambda t, v: pointers[next(links)] if t in plan.instances else v)
            builder.store(linked, slot)
        found = context.make_tuple(builder, addresses, [builder.ptrtoint(p, cgutils.intp_t) for p in pointers])
        return context.make_tuple(builder, signature.return_type, [memory, found])

    build = intrinsic(lambda context, values: (types.Tuple([_MEMORY, addresses])(fields), generate))
    return _entry(_apply, ("build", plan.digest), operation=build).compile((fields,))


def reader_of(plan: Plan) -> Callable[..., Any]:
    """Compile the first object's address -> the values of all assigned fields in order."""
    shapes = [instance.shape for instance in plan.instances]
    fields = types.Tuple([typ for shape in shapes for name, typ in shape.fields.items() if name in shape.assigned])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        slots = _slots(context, builder, plan, builder.inttoptr(arguments[0], cgutils.voidptr_t))[1]
        values = [builder.load(slot) for _, slot, is_assigned in slots if is_assigned]
        return _owned(context, builder, fields, context.make_tuple(builder, fields, values))

    read = intrinsic(lambda context, address: (fields(types.intp), generate))
    return _entry(_apply, ("read", plan.digest), operation=read).compile((types.intp,))


def caller_of(plan: Plan, name: str, arguments: tuple[Any, ...], nogil: bool) -> Callable[..., Any]:
    """Compile (the root's address, arguments) -> what the root's method returns."""
    root, given = plan.instances[-1], numba.typeof(arguments)

    def to_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], cgutils.voidptr_t)

    def type_call(typing_context: Any, owner: Any, arguments: Any) -> Any:
        bound = typing_context.resolve_getattr(root, name)
        found = typing_context.resolve_function_type(bound, tuple(given), {})

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unpacked = cgutils.unpack_tuple(builder, values[1], len(given))
            if found.recvr:
                unpacked.insert(0, values[0])
            elif isinstance(found.args[0] if found.args else None, types.StarArgTuple | types.StarArgUniTuple):
                unpacked = [values[1]]
            function = context.get_function(bound, found)
            context.add_linking_libs(getattr(function, "libs", ()))
            return function(builder, unpacked)

        return found.return_type(root, given), generate

    at = intrinsic(lambda context, address: (root(types.intp), to_pointer))
    template = _call if nogil else _call_and_own
    key = (root.name, name, str(given))
    return _entry(template, key, nogil, at=at, method=intrinsic(type_call), own=_own).compile((types.intp, given))


def _call_and_own(address: int, arguments: Any) -> Any:
    return own(method(at(address), arguments))  # type: ignore[name-defined]  # noqa: F821


@intrinsic
def _own(typing_context: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, values: _owned(context, builder, value, values[0])


def _owned(context: Any, builder: Any, typ: Any, value: Any) -> Any:
    """A new reference that is safe to hand to Python: a lent array gets a hold on the array that it views."""
    context.nrt.incref(builder, typ, value)

    def hold(typ: Any, value: Any) -> Any:
        if not isinstance(typ, types.Array):
            return value
        array = context.make_array(typ)(context, builder, value)
        is_lent = builder.and_(cgutils.is_null(builder, array.meminfo), cgutils.is_not_null(builder, array.parent))
        with builder.if_then(is_lent):
            data = builder.bitcast(array.data, cgutils.voidptr_t)
            array.meminfo = context.get_python_api(builder).nrt_meminfo_new_from_pyobject(data, array.parent)
        return array._getvalue()

    return map_leaves(builder, typ, value, hold)
