"""The state of some objects as JSON and bytes, and back. Nothing is pickled, and reading runs no stored code.

Code cannot be written down, so what is saved refers to code that the reader has already. For a checkpoint the reader
first builds the same objects as the writer once did, by initialising them alike, and both number what those reach. A
saved agent has to stand alone, and so calls code by its `Names`.
"""

import collections
import enum
import functools
import logging
import re
import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from numbers import Number
from pathlib import Path, PurePath
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from rlglue.errors import RLGlueError
from rlglue.fingerprint import attributes_of, digest, is_library
from rlglue.generators import GENERATORS, generator_state, rewind
from rlglue.marks import is_marked
from rlglue.naming import Names
from rlglue.state import Attributes, Window, put_back

_JSON = {type(None), bool, int, float, str}
_CONTAINERS = (list, dict, set, collections.deque)
_UNCHANGING: tuple[type, ...] = (
    type,
    ModuleType,
    enum.Enum,
    Number,
    bytes,
    range,
    slice,
    PurePath,
    re.Pattern,
    logging.Logger,
    np.dtype,
    sentinel,
)
_CALLABLES = (FunctionType, MethodType, BuiltinMethodType, functools.partial, np.ufunc, type(np.argmax))
_BIT_GENERATORS = {cls.__name__: cls for cls in (np.random.PCG64, np.random.MT19937, np.random.Philox, np.random.SFC64)}
_ALWAYS_KNOWN = (
    *_CONTAINERS,
    *(tuple, frozenset, int, float, str, SimpleNamespace, np.random.Generator, np.random.RandomState),
    *(collections.OrderedDict, collections.defaultdict, collections.Counter),
)


class Unsaved(RLGlueError):
    """Some state cannot be written down, or what was written does not fit the objects."""


@functools.cache
def _is_transparent(cls: Any) -> bool:
    """Whether an instance holds nothing but its attributes, unlike one that a C library made."""
    members = [member for base in cls.__mro__ if "__slots__" in vars(base) for member in vars(base).values()]
    fields = sum(isinstance(member, MemberDescriptorType) for member in members)
    fields += (cls.__dictoffset__ > 0) + (cls.__weakrefoffset__ > 0)
    return cls.__basicsize__ <= object.__basicsize__ + fields * struct.calcsize("P") and not cls.__itemsize__


def _describes_itself(cls: Any) -> bool:
    """Whether its author says what to keep of it, as for `copy`. A compiled class holds nothing but data anyway."""
    return cls.__getstate__ is not object.__getstate__ and not (
        is_library(cls.__getstate__.__module__) or is_marked(cls)
    )


def _attributes(value: Any) -> dict[str, Any]:
    if isinstance(value, Window):
        return value.attributes_in_use()
    if isinstance(value, CellType):
        return {"cell_contents": value.cell_contents} if value != CellType() else {}
    return {} if isinstance(value, _UNCHANGING + _CALLABLES + GENERATORS) else attributes_of(value)


def _parts(value: Any) -> Iterator[Any]:
    """What an object holds."""
    if isinstance(value, (tuple, frozenset, frozendict, *_CONTAINERS)):
        yield from value
        yield from value.values() if isinstance(value, dict | frozendict) else ()
        yield getattr(value, "default_factory", None)
    elif isinstance(value, MethodType | BuiltinMethodType):
        yield from (value.__self__, getattr(value, "__func__", None))
    elif isinstance(value, functools.partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, FunctionType) and not is_library(value.__module__):
        yield from (value.__closure__, value.__defaults__)
    yield from _attributes(value).values()


class Catalogue:
    """The objects that some roots reach now, each with a number.

    Args:
        constants: More objects that the reader will have too, such as classes. What they hold is not saved.
        names: For code that is not among them.
    """

    def __init__(self, roots: Sequence[Any] = (), constants: Sequence[Any] = (), names: Names | None = None) -> None:
        self.names = names
        self.objects = [*_ALWAYS_KNOWN, *constants]
        self.numbers = {id(value): number for number, value in enumerate(self.objects)}
        self.first_saved = len(self.objects)
        waiting = list(roots)
        while waiting:
            value = waiting.pop()
            if id(value) not in self.numbers:
                if type(value) is not tuple:
                    self.numbers[id(value)] = len(self.objects)
                    self.objects.append(value)
                waiting += [part for part in (type(value), *_parts(value)) if type(part) not in _JSON]

    @property
    def shape(self) -> str:
        """Two catalogues of the same shape number the same things alike."""
        return digest([type(value).__name__ for value in self.objects])

    def save(
        self, roots: dict[str, Any], changed: Iterable[Any] = (), sets_keep_order: bool = True
    ) -> tuple[Any, bytes]:
        """All that the named roots hold now, as JSON and the bytes of its arrays.

        Args:
            changed: The constants that have changed after all.
            sets_keep_order: Refuse a set that would come back in another order.
        """
        writer = _Writer(self, sets_keep_order)
        written = {name: writer.write(root, name) for name, root in roots.items()}
        for value in changed:
            writer.queue(value, "a global")
        return {"shape": self.shape, "roots": written, "nodes": writer.finish()}, bytes(writer.memory)

    def restore(self, saved: Any, memory: bytes) -> dict[str, Any]:
        """Put what `save` gave into the catalogue's objects, and return the roots."""
        if saved["shape"] != self.shape:
            raise Unsaved("it was saved from objects of other classes or sizes")
        reader = _Reader(self.objects, saved["nodes"], memory, self.names)
        return {name: reader.read(root) for name, root in saved["roots"].items()}


class _Writer:
    """A value is written as JSON has it, or as [kind, ...]. One that can change is a numbered node."""

    def __init__(self, catalogue: Catalogue, sets_keep_order: bool) -> None:
        self.catalogue, self.sets_keep_order = catalogue, sets_keep_order
        self.numbers = dict(catalogue.numbers)
        self.count = len(catalogue.objects)
        self.waiting: list[tuple[Any, str]] = []
        self.queued: set[int] = set()
        self.memory = bytearray()

    def is_known(self, value: Any) -> bool:
        return id(value) in self.catalogue.numbers

    def refuse(self, value: Any, place: str) -> Unsaved:
        return Unsaved(f"{place} holds a {type(value).__name__}, which cannot be saved")

    def queue(self, value: Any, place: str) -> None:
        if id(value) not in self.queued:
            self.queued.add(id(value))
            self.waiting.append((value, place))

    def write(self, value: Any, place: str) -> Any:
        cls = type(value)
        if cls in _JSON:
            return value
        if isinstance(value, np.generic):
            return ["scalar", value.dtype.str, value.tobytes().hex()]
        if isinstance(value, enum.Enum):
            return ["member", self.write(cls, place), value.name]
        if isinstance(value, tuple | frozenset):
            return ["frozen", self.write(cls, place), [self.write(item, place) for item in value]]
        if cls is frozendict:
            return ["frozendict", self.write(tuple(value.items()), place)]
        if not self.is_known(value):
            if isinstance(value, int | float):
                return ["frozen", self.write(cls, place), value.real]
            if isinstance(value, MethodType | BuiltinMethodType) and self.has_method(value):
                return ["method", self.write(value.__self__, place), value.__name__]
            if cls is bytes:
                return ["bytes", value.hex()]
            if cls is range:
                return ["range", value.start, value.stop, value.step]
            if isinstance(value, _UNCHANGING + _CALLABLES):
                return self.code(value, place)
        if id(value) not in self.numbers:
            self.numbers[id(value)], self.count = self.count, self.count + 1
        if self.numbers[id(value)] >= self.catalogue.first_saved:
            self.queue(value, place)
        return ["node", self.numbers[id(value)]]

    def code(self, value: Any, place: str) -> Any:
        """Something that never changes, by its name or by its parts."""
        if isinstance(value, functools.partial):
            return ["partial", self.write((value.func, value.args, tuple(value.keywords.items())), place)]
        if isinstance(value, slice):
            return ["slice", self.write((value.start, value.stop, value.step), place)]
        if isinstance(value, np.dtype) and not (value.hasobject or value.names):
            return ["dtype", value.str]
        if isinstance(value, PurePath):
            return ["path", str(value)]
        if self.catalogue.names is None or (name := self.catalogue.names.name_of(value)) is None:
            raise self.refuse(value, place)
        if name[0] != "inner function":
            return ["named", name]
        keywords = tuple((value.__kwdefaults__ or {}).items())
        return ["closure", name, self.write((value.__closure__, value.__defaults__, keywords), place)]

    def has_method(self, method: Any) -> bool:
        return not method.__name__.startswith("__") and getattr(method.__self__, method.__name__, None) == method

    def finish(self) -> dict[str, Any]:
        nodes, arrays = {}, []
        for value, place in self.waiting:  # it grows meanwhile
            if isinstance(value, np.ndarray):
                arrays.append((value, place))
            elif isinstance(value, _CALLABLES):
                for part in _parts(value):
                    self.write(part, place)
            elif not isinstance(value, _UNCHANGING):
                nodes[self.numbers[id(value)]] = self.node(value, place)
        return {str(number): node for number, node in (nodes | self.array_nodes(arrays)).items()}

    def node(self, value: Any, place: str) -> dict[str, Any]:
        cls, names = type(value), self.catalogue.names
        if not (self.is_known(value) or self.is_known(cls) or (names and names.name_of(cls))):
            raise self.refuse(value, place)
        node: dict[str, Any] = {} if self.is_known(value) else {"class": self.write(cls, place)}
        if names and _describes_itself(cls):
            return node | {"state": self.write(value.__getstate__(), place)}
        if isinstance(value, GENERATORS):
            seeds = getattr(getattr(value, "bit_generator", None), "seed_seq", None)
            return node | {
                "stream": self.write(generator_state(value), place),
                "seeds": self.write(getattr(seeds, "state", None), place),
            }
        if isinstance(value, _CONTAINERS):
            if isinstance(value, set) and self.sets_keep_order and not _keeps_order(value):
                raise Unsaved(f"{place} holds a set, whose order cannot be saved")
            is_unordered = isinstance(value, set) and all(type(item) is str for item in value)
            node["items"] = [self.write(item, place) for item in (sorted(value) if is_unordered else value)]
            if isinstance(value, dict):
                node["values"] = [self.write(item, place) for item in value.values()]
            node |= {
                name: self.write(getattr(value, name), place)
                for name in ("maxlen", "default_factory")
                if hasattr(value, name)
            }
        elif not (_is_transparent(value.__class__) or isinstance(value, CellType | SimpleNamespace)):
            raise self.refuse(value, place)
        if attributes := _attributes(value):
            node["attributes"] = {name: self.write(item, f"{place[:80]}.{name}") for name, item in attributes.items()}
        return node

    def array_nodes(self, arrays: list[tuple[np.ndarray, str]]) -> dict[int, Any]:
        """Memory is written once. An array that lies within another comes back as a view of it."""
        nodes: dict[int, Any] = {}
        owners: list[tuple[int, int, np.ndarray]] = []  # those written whose memory may still be met
        placed = [(*byte_bounds(array), array, place) for array, place in arrays]
        placed.sort(key=lambda row: (row[0], -row[1], not self.is_known(row[2]), not row[2].flags.forc))
        for start, end, array, place in placed:
            if array.dtype.hasobject or array.dtype.names or not (type(array) is np.ndarray or self.is_known(array)):
                raise Unsaved(f"{place} holds an array of objects or records, which cannot be saved")
            node: dict[str, Any] = {"dtype": array.dtype.str, "shape": array.shape}
            owners = [owner for owner in owners if owner[1] > start]
            sharing = [owner for owner in owners if np.shares_memory(owner[2], array)]
            if self.is_known(array) and all(self.is_known(owner) for _, _, owner in sharing):
                sharing = []  # the reader's own arrays overlap in the same way
            if not sharing:
                owners.append((start, end, array))
                order: Any = "F" if array.flags.fnc else "C"
                node |= {"offset": len(self.memory), "order": order}
                self.memory += array.tobytes(order)
            else:
                owner_start, owner_end, owner = sharing[0]
                if self.is_known(array) or end > owner_end or not owner.flags.forc:
                    raise Unsaved(f"{place} holds arrays that overlap, which cannot be saved")
                node |= {
                    "within": self.numbers[id(owner)],
                    "offset": array.ctypes.data - owner_start,
                    "strides": array.strides,
                }
            nodes[self.numbers[id(array)]] = node
        return nodes


def _keeps_order(items: set[Any]) -> bool:
    """A set of strings has another order in every process anyway."""
    again = set()
    again.update(list(items))
    is_same = list(again) == list(items) and sys.getsizeof(again) == sys.getsizeof(items)
    return is_same or any(isinstance(item, str) for item in items)


class _Reader:
    def __init__(self, known: list[Any], nodes: dict[str, Any], memory: bytes, names: Any) -> None:
        self.objects, self.names = dict(enumerate(known)), names
        numbered = {int(number): node for number, node in nodes.items()}
        for number, node in sorted(numbered.items(), key=lambda item: "within" in item[1]):
            if "dtype" in node:
                self.read_array(number, node, memory)
            elif "class" in node and "stream" not in node:
                cls = self.read(node["class"])
                self.objects[number] = (
                    cls.__new__(cls)
                    if issubclass(cls, (*_CONTAINERS, SimpleNamespace, CellType))
                    else object.__new__(cls)
                )
        self.nodes = numbered
        for number, node in numbered.items():
            if "stream" in node:
                self.read_generator(number, node)
        # Attributes come first, since a key's hash may depend on them.
        for number, node in numbered.items():
            if not node.keys() & {"dtype", "stream", "state"} and ("attributes" in node or "items" not in node):
                self.set_attributes(self.objects[number], node.get("attributes", {}))
        for number, node in numbered.items():
            if "items" in node:
                self.fill(self.objects[number], node)
        for number, node in reversed(numbered.items()):  # the innermost first
            if "state" in node:
                value = self.objects[number]
                getattr(value, "__setstate__", vars(value).update)(self.read(node["state"]))

    def read(self, written: Any) -> Any:
        match written:
            case ["node", number]:
                return self.objects[number]
            case ["frozen", cls, items]:
                cls = self.read(cls)
                base: Any = next(base for base in (tuple, frozenset, int, float) if issubclass(cls, base))
                return base.__new__(cls, list(map(self.read, items)) if isinstance(items, list) else items)
            case ["frozendict", items]:
                return frozendict(self.read(items))
            case ["scalar", dtype, text]:
                return np.frombuffer(bytes.fromhex(text), dtype)[0]
            case ["member", cls, name]:
                return self.read(cls)[name]
            case ["method", owner, name] if not name.startswith("__"):
                return getattr(self.read(owner), name)
            case ["bytes", text]:
                return bytes.fromhex(text)
            case ["range", *ends]:
                return range(*ends)
            case ["slice", ends]:
                return slice(*self.read(ends))
            case ["dtype", text]:
                return np.dtype(text)
            case ["path", text]:
                return Path(text)
            case ["partial", parts]:
                function, arguments, keywords = self.read(parts)
                return functools.partial(function, *arguments, **dict(keywords))
            case ["named", name]:
                return self.names.find(name)
            case ["closure", name, parts]:
                cells, defaults, keywords = self.read(parts)
                code, namespace = self.names.find(name)
                function = FunctionType(code, namespace, None, defaults, cells)
                function.__kwdefaults__ = dict(keywords) or None
                return function
        return written

    def read_array(self, number: int, node: dict[str, Any], memory: bytes) -> None:
        if np.dtype(node["dtype"]).hasobject:
            raise Unsaved("it holds an array of objects")
        if "within" in node:
            owner = self.objects[node["within"]].ravel("K")
            self.objects[number] = np.ndarray(node["shape"], node["dtype"], owner, node["offset"], node["strides"])
            return
        saved = np.ndarray(node["shape"], node["dtype"], memory, node["offset"], order=node["order"])
        if number not in self.objects:
            self.objects[number] = saved.copy("K")
        elif self.objects[number].shape != saved.shape:
            raise Unsaved(f"it has an array of shape {saved.shape} in place of {self.objects[number].shape}")
        elif self.objects[number].flags.writeable:
            put_back(self.objects[number], saved)

    def read_dicts(self, written: Any) -> Any:
        """A generator's state, whose dicts are needed before the others are filled."""
        if isinstance(value := self.read(written), dict):
            node = self.nodes[written[1]]
            return dict(zip(node["items"], map(self.read_dicts, node["values"]), strict=True))
        return value

    def read_generator(self, number: int, node: dict[str, Any]) -> None:
        stream, seeds = self.read_dicts(node["stream"]), self.read_dicts(node["seeds"])
        if "class" in node:
            cls = self.read(node["class"])
            sequence = np.random.SeedSequence(**seeds) if seeds else 0
            self.objects[number] = cls(
                _BIT_GENERATORS[stream["bit_generator"]](sequence) if isinstance(stream, dict) else 0
            )
        elif seeds:  # its later children depend on how many it has had
            sequence = self.objects[number].bit_generator.seed_seq
            sequence.spawn(seeds["n_children_spawned"] - sequence.n_children_spawned)
        rewind(self.objects[number], stream)

    def set_attributes(self, value: Any, written: dict[str, Any]) -> None:
        attributes = Attributes({name: self.read(item) for name, item in written.items()})
        put_back(value, attributes)

    def fill(self, container: Any, node: dict[str, Any]) -> None:
        items: Any = list(map(self.read, node["items"]))
        if "maxlen" in node:
            collections.deque.__init__(container, (), node["maxlen"])
        if "default_factory" in node:
            container.default_factory = self.read(node["default_factory"])
        put_back(
            container, dict(zip(items, map(self.read, node["values"]), strict=True)) if "values" in node else items
        )
