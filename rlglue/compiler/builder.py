"""Write one LLVM function, as text: blocks, registers, and values that span several registers."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlglue.compiler.kinds import ADDRESS, BOOL, INT, Array, Constant, Kind, Scalar, Tuple, Union

UNKNOWN: Any = type("Unknown", (), {})()
WORD = 8  # bytes that each part takes in memory
# Memory of one region is never read or written as another, which lets LLVM keep attributes in registers.
REGIONS = ("field", "item", "element", "count")
METADATA = "\n".join(
    ["!0 = !{}", '!1 = !{!"regions"}']
    + [
        f'!{10 + n} = !{{!"{name}", !1, i64 0}}\n!{20 + n} = !{{!{10 + n}, !{10 + n}, i64 0}}'
        for n, name in enumerate(REGIONS)
    ]
)
_NOTES = {name: f", !tbaa !{20 + n}" for n, name in enumerate(REGIONS)} | {"": "", "constant": ", !invariant.load !0"}


class Value:
    """A value of the running program.

    Attributes:
        regs: A register or literal for each part of the kind.
        known: The Python value if that is known when compiling. A tuple may be known in part.
        is_case: Whether it is one case of a union, which the program may in truth never meet.
    """

    __slots__ = ("is_case", "kind", "known", "regs")

    def __init__(self, kind: Any, regs: Sequence[str] = (), known: Any = UNKNOWN) -> None:
        self.kind, self.regs, self.is_case = kind, tuple(regs), False
        self.known = known if regs else _implied(kind, known)

    @property
    def reg(self) -> str:
        return self.regs[-1]

    @property
    def is_known(self) -> bool:
        return _is_known(self.known)

    @property
    def items(self) -> list[Value]:
        """Those of a tuple."""
        found, start = [], 0
        for position, kind in enumerate(self.kind.items):
            known = UNKNOWN if self.known is UNKNOWN else self.known[position]
            found.append(Value(kind, self.regs[start : start + len(kind.parts)], known))
            start += len(kind.parts)
        return found

    def member(self, position: int) -> Value:
        """One case of a union."""
        if not isinstance(self.kind, Union):
            return self
        case = Value(self.kind.members[position], [self.regs[slot] for slot in self.kind.slots[position]])
        case.is_case = True
        return case

    def typed(self) -> list[str]:
        return [f"{llvm_type(part)} {reg}" for part, reg in zip(self.kind.parts, self.regs, strict=True)]


def _implied(kind: Any, known: Any) -> Any:
    """The value of a kind that has only one."""
    if isinstance(kind, Tuple):
        return tuple(_implied(item, UNKNOWN) for item in kind.items)
    return kind.value if isinstance(kind, Constant) else known


def _is_known(known: Any) -> bool:
    return all(map(_is_known, known)) if type(known) is tuple else known is not UNKNOWN


def pack(items: Sequence[Value], cls: type = tuple) -> Value:
    kind = Tuple(cls, tuple(item.kind for item in items))
    return Value(kind, [reg for item in items for reg in item.regs], tuple(item.known for item in items))


def integer(reg: str) -> Value:
    return Value(INT, [reg])


def truth_value(reg: str) -> Value:
    return Value(BOOL, [reg])


def address(reg: str) -> Value:
    return Value(ADDRESS, [reg])


def literal(number: Any) -> Value:
    kind = Scalar(type(number))
    if kind.parts[0] in ("float", "double"):
        return Value(kind, ["0x" + struct.pack(">d", number).hex()], number)
    return Value(kind, [str(int(number))], number)


def llvm_type(part: str) -> str:
    return "ptr" if part == "ref" else part


def zero(part: str) -> str:
    return {"ref": "null", "ptr": "null", "float": "0.0", "double": "0.0"}.get(part, "0")


class Block:
    def __init__(self, name: str) -> None:
        self.name, self.ending, self.is_discarded = name, "unreachable", False
        self.lines: list[str] = []


class Builder:
    """Appends instructions to the present block."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.count = 0
        self.block = self.new_block()

    def new_block(self) -> Block:
        self.count += 1
        self.blocks.append(Block(f"b{self.count}"))
        return self.blocks[-1]

    def register(self) -> str:
        self.count += 1
        return f"%r{self.count}"

    def fresh(self, kind: Kind) -> Value:
        return Value(kind, [self.register() for _ in kind.parts])

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def get(self, instruction: str) -> str:
        self.count += 1
        self.block.lines.append(f"%r{self.count} = {instruction}")
        return f"%r{self.count}"

    def fork(self, condition: str) -> tuple[Block, Block]:
        """End the block, and return those for true and for false."""
        yes, no = self.new_block(), self.new_block()
        self.block.ending = f"br i1 {condition}, label %{yes.name}, label %{no.name}"
        return yes, no

    def switch(self, number: str, count: int) -> list[Block]:
        """End the block, and return one for each of the values 0 to count − 1."""
        blocks = [self.new_block() for _ in range(count)]
        others = " ".join(f"i64 {value}, label %{block.name}" for value, block in enumerate(blocks[:-1]))
        self.block.ending = f"switch i64 {number}, label %{blocks[-1].name} [{others}]"
        return blocks

    def offset(self, base: str, distance: Any) -> str:
        return base if distance == 0 else self.get(f"getelementptr inbounds i8, ptr {base}, i64 {distance}")

    def stack(self, words: int) -> str:
        name = self.register()
        self.blocks[0].lines.insert(0, f"{name} = alloca [{words} x i64]")
        return name

    def load(self, kind: Kind, base: str, region: str = "") -> Value:
        places = [(llvm_type(part), self.offset(base, WORD * at)) for at, part in enumerate(kind.parts)]
        return Value(kind, [self.get(f"load {part}, ptr {place}{_NOTES[region]}") for part, place in places])

    def store(self, value: Value, base: str, region: str = "") -> None:
        for position, typed in enumerate(value.typed()):
            self.do(f"store {typed}, ptr {self.offset(base, WORD * position)}{_NOTES[region]}")

    def select(self, condition: str, part: str, yes: str, no: str) -> str:
        part = llvm_type(part)
        return yes if yes == no else self.get(f"select i1 {condition}, {part} {yes}, {part} {no}")

    def holds(self, value: Value, keys: Any) -> Value:
        """Whether the value's present member has one of these keys."""
        positions = [position for position, member in enumerate(value.kind.members) if member.key in keys]
        if len(positions) in (0, len(value.kind.members)):
            return literal(bool(positions))
        found = "0"
        for position in positions:
            found = self.get(f"or i1 {found}, {self.get(f'icmp eq i64 {value.regs[0]}, {position}')}")
        return truth_value(found)

    def strides(self, array: Value, unit: int = 1) -> list[str]:
        """In bytes, or for a contiguous array in any unit that divides an entry."""
        ndim = array.kind.ndim
        if not array.kind.is_contiguous:
            return list(array.regs[2 + ndim :])
        strides = [str(np.dtype(array.kind.dtype).itemsize // unit)][:ndim]
        for length in array.regs[:2:-1]:
            strides.insert(0, self.get(f"mul nsw i64 {strides[0]}, {length}"))
        return strides

    def coerce(self, value: Value, kind: Any) -> Value:
        """The same value as a wider kind, or as a union that lacks members which it is known not to hold."""
        if value.kind is kind or value.kind == kind:
            return value
        if isinstance(value.kind, Union) or isinstance(kind, Union):
            return self._coerce_members(value, kind)
        if isinstance(kind, Tuple):
            return pack([self.coerce(*pair) for pair in zip(value.items, kind.items, strict=True)], kind.cls)
        if isinstance(kind, Array) and kind.is_contiguous != value.kind.is_contiguous:
            return Value(kind, [*value.regs, *self.strides(value)])
        return Value(kind, value.regs)

    def _coerce_members(self, value: Value, kind: Any) -> Value:
        targets = {member.key: position for position, member in enumerate(kind.members)}
        regs: dict[int, str] = {}
        for position, member in enumerate(value.kind.members):
            if (target := targets.get(member.key)) is not None:
                case = self.coerce(value.member(position), kind.members[target])
                if not isinstance(kind, Union):
                    return case
                placed = {slot: "null" for slot, part in enumerate(kind.parts) if part == "ref"} | {0: str(target)}
                placed.update(zip(kind.slots[target], case.regs, strict=True))
                is_present = self.get(f"icmp eq i64 {value.regs[0]}, {position}") if regs else ""
                for slot, reg in placed.items():
                    regs[slot] = self.select(is_present, kind.parts[slot], reg, regs.get(slot, reg))
        return Value(kind, [regs.get(slot, zero(part)) for slot, part in enumerate(kind.parts)])

    def text(self) -> str:
        return "\n".join(line for block in self.blocks for line in (f"{block.name}:", *block.lines, block.ending))


def is_same(first: Any, second: Any) -> bool:
    """Whether two known values are interchangeable."""
    if type(first) is not type(second) or not isinstance(first, int | float | str):
        return first is second
    return first == second and (not isinstance(first, float) or math.copysign(1, first) == math.copysign(1, second))
