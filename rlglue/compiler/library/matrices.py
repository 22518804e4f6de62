"""`rlglue.matrices`, a tile at a time. A tile is a few rows of a few numbers, small enough to stay in registers.

LLVM does not find this form in a loop by itself, and BLAS spends long packing matrices as small as a layer's. Each
entry of a product is summed in order, so its rounding depends neither on the tiles nor on the width of the registers.
"""

from typing import Any

import numpy as np

from rlglue import matrices
from rlglue.compiler.builder import Value, address
from rlglue.compiler.calls import Caller
from rlglue.compiler.kinds import Array
from rlglue.compiler.library.arrays import general
from rlglue.compiler.primitives import address_of, at_compile_time, kind_of
from rlglue.compiler.registry import Static, implements, intrinsic, optimised

BYTES = 4
SQUARE = 8  # the side of the tiles that are transposed


def _load(frame: Caller, place: str, width: int) -> str:
    return f"<{width} x float> " + frame.get(f"load <{width} x float>, ptr {place}, align {BYTES}")


def _store(frame: Caller, vector: str, place: str) -> None:
    frame.do(f"store {vector}, ptr {place}, align {BYTES}")


def _shuffle(frame: Caller, first: str, second: str, picks: list[int]) -> str:
    mask = f"<{len(picks)} x i32> <{', '.join(f'i32 {pick}' for pick in picks)}>"
    return f"<{len(picks)} x float> " + frame.get(f"shufflevector {first}, {second}, {mask}")


def _rows(frame: Caller, start: Value, stride: Value, count: int) -> list[str]:
    return [frame.offset(start.reg, frame.get(f"mul i64 {stride.reg}, {row}")) for row in range(count)]


@intrinsic()
def zero_tile(frame: Caller, height: Value, width: Value) -> Value:
    """The address of room on the stack, which LLVM then keeps in registers."""
    tile = frame.stack(height.known * width.known)
    for row in range(height.known):
        _store(frame, f"<{width.known} x float> zeroinitializer", frame.offset(tile, row * width.known * BYTES))
    return address(tile)


@intrinsic()
def add_outer(frame: Caller, tile: Value, height: Value, width: Value, column: Value, step: Value, row: Value) -> None:
    """tile ← tile + column × row, given their addresses. The column's entries are `step` bytes apart."""
    vector, function = f"<{width.known} x float>", f"llvm.fmuladd.v{width.known}f32"
    frame.program.declare(function, vector, [vector] * 3)
    right = _load(frame, row.reg, width.known)
    for position, entry in enumerate(_rows(frame, column, step, height.known)):
        number, place = _load(frame, entry, 1), frame.offset(tile.reg, position * width.known * BYTES)
        left = _shuffle(frame, number, number, [0] * width.known)
        total = frame.get(f"call {vector} @{function}({left}, {right}, {_load(frame, place, width.known)})")
        _store(frame, f"{vector} {total}", place)


@intrinsic()
def store_tile(frame: Caller, tile: Value, height: Value, width: Value, target: Value, stride: Value) -> None:
    for position, place in enumerate(_rows(frame, target, stride, height.known)):
        _store(frame, _load(frame, frame.offset(tile.reg, position * width.known * BYTES), width.known), place)


@intrinsic()
def transpose_square(frame: Caller, source: Value, source_stride: Value, target: Value, target_stride: Value) -> None:
    """Swap the off-diagonal blocks of side 1, then of side 2, then of side 4."""
    rows = [_load(frame, place, SQUARE) for place in _rows(frame, source, source_stride, SQUARE)]
    for side in (1, 2, 4):
        upper = [SQUARE + at - side if at & side else at for at in range(SQUARE)]
        lower = [pick + side for pick in upper]
        rows = [
            _shuffle(frame, rows[at & ~side], rows[at | side], lower if at & side else upper) for at in range(SQUARE)
        ]
    for row, place in zip(rows, _rows(frame, target, target_stride, SQUARE), strict=True):
        _store(frame, row, place)


@at_compile_time
def _suit(first: Any, second: Any, out: Any) -> bool:
    """Whether all are float32 matrices, of which the last two are packed row by row."""
    kinds = first, second, out
    is_matrix = all(isinstance(kind, Array) and kind.dtype is np.float32 and kind.ndim == 2 for kind in kinds)
    return is_matrix and second.is_contiguous and out.is_contiguous and out.is_writable


@implements(matrices.multiply)
def multiply(a: Any, b: Any, out: Any) -> Any:
    if not _suit(kind_of(a), kind_of(b), kind_of(out)):
        return NotImplemented
    if a.shape[1] != len(b) or len(a) != len(out) or b.shape[1] != out.shape[1]:
        raise ValueError("The shapes of a product's matrices do not fit.")
    return _multiply(general(a), b, out)


@optimised("noinline")
def _multiply(a: Any, b: Any, out: Any) -> None:
    """Eight vectors of sums at once keep the processor busy. Smaller tiles take what is left over."""
    rest = len(a) - len(a) % 4
    column = _cover(a, b, out, 0, rest, 0, 4, 16)
    column = _cover(a, b, out, 0, rest, column, 4, 4)
    _cover(a, b, out, 0, rest, column, 4, 1)
    column = _cover(a, b, out, rest, len(a), 0, 1, 64)
    column = _cover(a, b, out, rest, len(a), column, 1, 16)
    column = _cover(a, b, out, rest, len(a), column, 1, 4)
    _cover(a, b, out, rest, len(a), column, 1, 1)


@optimised("alwaysinline")
def _cover(a: Any, b: Any, out: Any, top: int, bottom: int, left: int, height: Static, width: Static) -> int:
    """Fill rows `top` to `bottom` from column `left` on with as many tiles as fit, and return the next column."""
    while left + width <= b.shape[1]:
        for row in range(top, bottom, height):
            tile, from_a, from_b = zero_tile(height, width), address_of(a[row]), address_of(b) + left * BYTES
            for k in range(len(b)):
                add_outer(tile, height, width, from_a + k * a.strides[1], a.strides[0], from_b + k * b.strides[0])
            store_tile(tile, height, width, address_of(out[row]) + left * BYTES, out.strides[0])
        left += width
    return left


@implements(matrices.transpose)
@optimised("noinline")
def transpose(a: Any, out: Any) -> Any:
    if not _suit(kind_of(a), kind_of(a), kind_of(out)):
        return NotImplemented
    height, width = a.shape
    if len(out) != width or out.shape[1] != height:
        raise ValueError("The shape of a transpose does not fit.")
    bottom, right = height - height % SQUARE, width - width % SQUARE
    for i in range(0, bottom, SQUARE):
        for j in range(0, right, SQUARE):
            transpose_square(address_of(a[i]) + j * BYTES, a.strides[0], address_of(out[j]) + i * BYTES, out.strides[0])
    for i in range(height):
        for j in range(right if i < bottom else 0, width):
            out[j, i] = a[i, j]
    return None
