"""Make `a += b` on arrays do what NumPy does. Numba neither compares the shapes nor notices that b is a view of a."""

import operator
from typing import Any

import numpy as np
from numba.core import compiler_machinery, ir, ir_utils, types
from numba.extending import overload, register_jitable

from rlglue.compiler.guards import whole_exponent


def operand(target: Any, value: Any) -> Any:
    """Stands for the right side of `target += value`."""


@register_jitable
def _span(array: np.ndarray) -> int:
    total = array.itemsize
    for axis in range(array.ndim):
        total += abs(array.strides[axis]) * (array.shape[axis] - 1)
    return total


def _array_operand(target: Any, value: Any) -> Any:
    for back in range(1, value.ndim + 1):
        if back > target.ndim or value.shape[-back] not in (1, target.shape[-back]):
            raise ValueError("An array is updated in place, as with +=, by one of another shape.")
    may_overlap = abs(np.int64(target.ctypes.data) - np.int64(value.ctypes.data)) < _span(target) + _span(value)
    return np.copy(value) if may_overlap else value


@overload(operand, strict=False, jit_options={"forceinline": True})
def _operand(target: Any, value: Any) -> Any:
    are_arrays = all(isinstance(it, types.Array) and it.ndim for it in (target, value))
    return _array_operand if are_arrays else lambda target, value: value


def exponent(base: Any, value: Any) -> Any:
    """Stands for the right side of `base **= value`."""


@overload(exponent, strict=False, jit_options={"forceinline": True})
def _exponent(base: Any, value: Any) -> Any:
    if isinstance(base, types.Integer) and isinstance(value, types.Integer):
        return lambda base, value: whole_exponent(value)
    return lambda base, value: operand(base, value)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class GuardInPlace(compiler_machinery.FunctionPass):
    """Passes each right side through `operand`. In the syntax tree, that would evaluate the left side twice."""

    _name = "rlglue_guard_in_place"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for update in list(block.find_exprs("inplace_binop")):
                at = next(at for at, it in enumerate(block.body) if getattr(it, "value", None) is update)
                guard, guarded = (block.scope.redefine(name, update.loc) for name in ("$guard", "$guarded"))
                function = exponent if update.fn is operator.ipow else operand
                block.body[at:at] = [
                    ir.Assign(ir.Global("guard", function, update.loc), guard, update.loc),
                    ir.Assign(ir.Expr.call(guard, [update.lhs, update.rhs], (), update.loc), guarded, update.loc),
                ]
                update.rhs = guarded
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True
