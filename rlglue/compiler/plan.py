"""Give Numba types to the objects of a survey."""

import os
from types import FunctionType
from typing import Any

import numba
from numba.core import types

from rlglue.compiler.instance import SHAPES, Instance, Shape
from rlglue.compiler.survey import Constant, Items, Link, Refusal, Survey
from rlglue.fingerprint import digest, reach
from rlglue.marks import is_trusted

_PLACEHOLDER = "is None after initialisation, so its type is unknown. Give it a starting value: 0, 0.0 or np.zeros(n)"


class Plan:
    """The types of all surveyed objects. One plan serves every later survey that has the same nodes.

    Args:
        sides: The agent and the environment. Each is checked as a whole if any of its code is a user's.
        checked: Check both regardless.
        widened: Types for the attributes whose starting value is too narrow, by "Class.attribute".

    Attributes:
        instances: The type of each object.
        links: The positions of the nested objects, in the order in which the fields hold them.
    """

    def __init__(self, survey: Survey, sides: tuple[Any, ...], checked: bool, widened: dict[str, Any]) -> None:
        self.instances: list[Instance] = []
        self.links: list[int] = []
        vocabulary = survey.vocabulary
        unsafe = _checked_positions(survey, sides, checked or os.environ.get("RLGLUE_CHECKED") == "1")
        lends = len(sides) == 2 and _nothing_keeps_observations(survey)
        for position, (owner, (cls, names, kinds)) in enumerate(zip(survey.objects, survey.nodes, strict=True)):
            assigned = frozenset(vocabulary.assigned.intersection(names))
            shape = Shape(cls, {}, assigned, {}, {}, position in unsafe, lends and owner is sides[0])
            for name, kind in sorted(zip(names, kinds, strict=True)):
                if isinstance(kind, Refusal):
                    shape.refusals[name] = kind.reason
                elif isinstance(kind, FunctionType):
                    shape.functions[name] = kind
                elif kind is type(None) and name in assigned:
                    shape.refusals[name] = _PLACEHOLDER
                else:
                    typ = self._type(kind, getattr(owner, name), is_constant=name not in assigned)
                    shape.fields[name] = widened.get(f"{cls.__qualname__}.{name}", typ)
            code = [reach(root).located_digest for root in (cls, *shape.functions.values())]
            layout = [(name, str(typ), name in assigned) for name, typ in shape.fields.items()]
            name = f"{cls.__name__}#{digest(code, layout, list(shape.functions), shape.checked, shape.lends)}"
            SHAPES[name] = shape
            self.instances.append(Instance(name))
        self.digest = digest([instance.name for instance in self.instances], self.links)

    def _type(self, kind: Any, value: Any, is_constant: bool = False) -> Any:
        if isinstance(kind, Link):
            self.links.append(kind.position)
            return self.instances[kind.position]
        if isinstance(kind, Items):
            items = [self._type(*pair) for pair in zip(kind.kinds, value, strict=True)]
            return types.BaseTuple.from_types(items, kind.cls)
        if isinstance(kind, Constant):
            return types.literal(kind.value) if is_constant else numba.typeof(kind.value)
        return numba.typeof(value)


def _leaves(kinds: tuple[Any, ...]) -> list[Any]:
    return [leaf for kind in kinds for leaf in (_leaves(kind.kinds) if isinstance(kind, Items) else [kind])]


def _checked_positions(survey: Survey, sides: tuple[Any, ...], everything: bool) -> set[int]:
    within: list[set[int]] = []
    for position, (_, _, kinds) in enumerate(survey.nodes):
        within.append({position}.union(*(within[kind.position] for kind in _leaves(kinds) if isinstance(kind, Link))))
    if everything:
        return within[-1]
    foreign = {
        position
        for position, (cls, _, _) in enumerate(survey.nodes)
        if not is_trusted(cls) and survey.vocabulary.methods(cls)
    }
    foreign |= {  # a function as an attribute is the user's unless it comes from the class's own package
        position
        for position, (cls, _, kinds) in enumerate(survey.nodes)
        for kind in kinds
        if isinstance(kind, FunctionType) and kind.__module__.split(".")[0] != cls.__module__.split(".")[0]
    }
    parts = [within[position] for position, owner in enumerate(survey.objects) if any(owner is side for side in sides)]
    return set().union(*(part for part in parts if part & foreign))


def _nothing_keeps_observations(survey: Survey) -> bool:
    """An array outlives a step only in an attribute, or when `env_step` is called by more than the loop."""
    vocabulary = survey.vocabulary
    rebinds_arrays = any(
        type(leaf) is tuple
        for _, names, kinds in survey.nodes
        for name, kind in zip(names, kinds, strict=True)
        if name in vocabulary.assigned
        for leaf in _leaves((kind,))
    )
    return not rebinds_arrays and sum("env_step" in f.__code__.co_names for f in vocabulary.functions) == 1
