"""Numba's pipeline, with a pass that catches its silent conversions and with line numbers on run-time errors."""

import functools
import operator
from typing import Any

from numba.core import (
    callconv,
    compiler,
    compiler_machinery,
    cpu,
    errors,
    ir,
    lowering,
    typed_passes,
    types,
    untyped_passes,
)

from rlglue.breaches import wrong_outcome
from rlglue.compiler.diagnostics import RECURSION, compile_error, from_crash, from_numba
from rlglue.compiler.in_place import GuardInPlace
from rlglue.compiler.instance import Instance
from rlglue.compiler.library import InlinedLibrary


class Widen(Exception):
    """A method stores a value that its attribute's type would truncate. The caller retypes it and compiles again."""

    def __init__(self, cls: type, name: str, wider: Any) -> None:
        self.field, self.wider = f"{cls.__qualname__}.{name}", wider


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class _CheckTypes(compiler_machinery.AnalysisPass):
    _name = "rlglue_check_types"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        name = state.func_id.func_qualname.rpartition("_")[0]
        if name.endswith(".env_step") and not isinstance(state.return_type, types.List):
            count = len(state.return_type) if isinstance(state.return_type, types.BaseTuple) else None
            if count != 3:
                raise wrong_outcome(count)
        for statement in (statement for block in state.func_ir.blocks.values() for statement in block.body):
            reason = None
            if isinstance(statement, ir.SetAttr) and isinstance(state.typemap[statement.target.name], Instance):
                reason = _check_store(state, statement)
            elif isinstance(statement, ir.Assign) and getattr(statement.value, "op", None) == "call":
                callee = getattr(state.typemap[statement.value.func.name], "typing_key", None)
                given = [state.typemap[argument.name] for argument in statement.value.args]
                if callee in (str, repr) and not all(isinstance(t, types.Integer | types.UnicodeType) for t in given):
                    reason = "Compiled code can turn only integers into text. Pass the value to print() or raise it."
            elif _truncates_into_list(state, statement):
                reason = "The list starts with whole numbers, and compiled it can hold no others. Write 0.0 in it."
            if reason:
                raise compile_error(name, statement.loc.filename, statement.loc.line, reason)
        return False


def _check_store(state: Any, store: Any) -> str | None:
    shape = state.typemap[store.target.name].shape
    if store.attr not in shape.fields:
        return f"`{store.attr}` is a method or property, and compiled code cannot assign to it."
    field, value = shape.fields[store.attr], types.unliteral(state.typemap[store.value.name])
    wider = _holding_both(state.typingctx, field, value)
    if wider is None:
        advice = "Give it a starting value of that kind, or change it in place, as in x[:] = ..."
        return f"`{store.attr}` starts as {field} but is assigned {value}. {advice}"
    if wider != field:
        raise Widen(shape.cls, store.attr, wider)
    return None


def _truncates_into_list(state: Any, statement: Any) -> bool:
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        target, value = statement.target, statement.value
    elif isinstance(statement, ir.Assign) and getattr(statement.value, "op", None) == "inplace_binop":
        target, value = statement.value.lhs, statement.value.rhs
    else:
        return False
    held, given = state.typemap[target.name], state.typemap[value.name]
    if not (isinstance(held, types.List) and isinstance(held.dtype, types.Integer | types.Boolean)):
        return False
    item = types.unliteral(getattr(given, "dtype", given))
    is_repetition = getattr(statement.value, "fn", None) is operator.imul
    return not (is_repetition or isinstance(item, (types.Boolean, type(held.dtype))))


def _holding_both(context: Any, field: Any, value: Any) -> Any:
    if isinstance(field, types.Integer) and isinstance(value, types.Integer) and field != value:
        return types.int64  # Numba would make a float of signed and unsigned
    if isinstance(field, types.BaseTuple) and isinstance(value, types.BaseTuple) and len(field) == len(value):
        items = [_holding_both(context, *pair) for pair in zip(field, value, strict=True)]
        return None if None in items else types.BaseTuple.from_types(items, getattr(field, "instance_class", None))
    return context.unify_pairs(field, value)


class _LocatedErrors(callconv.CPUCallConv):
    """Gives the line being lowered to the errors that Numba raises without one, such as IndexError."""

    def return_user_exc(
        self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
    ) -> None:
        lowerer = self.context.lowerer
        if builder is lowerer.builder:
            loc, func_name = loc or lowerer.loc, lowerer.func_ir.func_id.func.__name__
        super().return_user_exc(builder, exc, exc_args, loc, func_name)


class _Context(cpu.CPUContext):
    call_conv = property(_LocatedErrors)

    def call_unresolved(self, *arguments: Any) -> None:
        """Numba would call by an address that the disk cache cannot keep, and the next process would crash."""
        place = self.lowerer.loc
        raise compile_error(self.lowerer.fndesc.qualname.rpartition("_")[0], place.filename, place.line, RECURSION)


class _Lower(lowering.Lower):
    def init(self) -> None:
        super().init()
        self.context.__class__ = _Context  # the context is this lowering's own copy
        self.context.lowerer = self
        self.context.error_model = type(self.context.error_model)(self.context.call_conv)

    def _lower_call_RecursiveCall(self, callee: Any, expression: Any, signature: Any) -> Any:
        if signature.args in callee.dispatcher_type.dispatcher.overloads:  # itself, but compiled for other types
            return self._lower_call_normal(callee.dispatcher_type, expression, signature)
        return super()._lower_call_RecursiveCall(callee, expression, signature)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "rlglue_lowering"
    lowering_class = _Lower

    def run_pass(self, state: Any) -> bool:
        state.library = InlinedLibrary(state.targetctx.codegen(), state.func_id.func_qualname, state.flags.noalias)
        return super().run_pass(state)


@functools.cache
def pipeline(noalias: bool) -> type:
    """The compiler class for our functions. With `noalias`, their array arguments are taken not to overlap."""

    class Compiler(compiler.CompilerBase):
        def define_pipelines(self) -> list[Any]:
            self.state.flags.noalias = noalias
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            if self.state.flags.boundscheck:
                passes.add_pass_after(GuardInPlace, untyped_passes.InlineClosureLikes)
            passes.add_pass_after(_CheckTypes, typed_passes.NopythonTypeInference)
            passes.passes = [(_Lowering if it is typed_passes.NativeLowering else it, why) for it, why in passes.passes]
            passes.finalize()
            return [passes]

        def compile_extra(self, function: Any) -> Any:
            try:
                return super().compile_extra(function)
            except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
                raise from_numba(error, function) from None
            except (AssertionError, AttributeError, LookupError, NotImplementedError, TypeError) as error:
                raise from_crash(error, function) from None

    return Compiler
