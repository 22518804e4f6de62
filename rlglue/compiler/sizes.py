"""The *sizes* of a program: small integers and truth values in attributes that no method assigns.

They are counts, flags and the entries of arrays' shapes. Loading a session notes their values, and `variants` may then
have them compiled in. Floats would gain little and are left out, so that a sweep over step sizes needs one variant.
"""

import re
from array import array

from rlglue.compiler.builder import Value, integer, truth_value
from rlglue.compiler.calls import Caller
from rlglue.compiler.kinds import Record
from rlglue.compiler.library import heap

_MARKED_LOAD = re.compile(r"load (i64|i1), [^;\n]*; size (\d+)")


class Sizes:
    """Gives each size that the methods read a slot in the session."""

    def __init__(self) -> None:
        self._slots: dict[tuple[int, str, int], int] = {}

    def mark(self, frame: Caller, record: Record, name: str, loaded: Value) -> None:
        """Put a comment on those of the latest instructions that loaded a size from this attribute."""
        for at, part in enumerate(loaded.kind.parts):
            if part in ("i64", "i1") and len(self._slots) < heap.MAX_SIZES:
                slot = self._slots.setdefault((id(record.root), name, at), len(self._slots))
                frame.block.lines[at - len(loaded.regs)] += f" ; size {slot}"

    def note(self, frame: Caller, record: Record, name: str, stored: Value) -> None:
        """Have the session note the sizes in an attribute that it is loading."""
        for at, part in enumerate(stored.kind.parts):
            if (slot := self._slots.get((id(record.root), name, at))) is not None:
                size = (truth_value if part == "i1" else integer)(stored.regs[at])
                frame.call(heap.note_size, slot, frame.call(int, size))


def can_take_sizes(text: str) -> bool:
    """Not so if a call may load further objects, or if LLVM rounds something in another way once it knows more.

    It does that to sums that it may regroup, to powers, and to the functions of a float32.
    """
    return not any(sign in text for sign in (" @fill.", " reassoc ", "call double @llvm.pow.", " float "))


def with_sizes(text: str, noted: bytes) -> str:
    """The program with each marked load replaced by what it would load. `noted` is the session's slots."""
    sizes = array("h", noted)

    def replaced(load: re.Match[str]) -> str:
        size = sizes[int(load[2])]
        return f"or {load[1]} 0, {size - 1}" if size > 0 else load[0]

    return _MARKED_LOAD.sub(replaced, text)
