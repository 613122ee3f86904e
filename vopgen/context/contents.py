"""What is known about a geometry at compile time. Kernels are specialised to it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from vopgen.data import GROUP_PREFIX, Border
from vopgen.errors import Error, unknown
from vopgen.ir import Slot
from vopgen.library.assumptions import ATTRIBUTE_DEFAULTS
from vopgen.types import Owner, Type

AttributeKey = tuple[Owner, str]
EVERY_ATTRIBUTE = (Owner.NUMBER, "*")  # what a step misses if it takes all that there are

CLASSES = {"point": Owner.POINT, "prim": Owner.PRIMITIVE, "vertex": Owner.VERTEX, "detail": Owner.DETAIL}
_SPELLINGS = CLASSES | {"primitive": Owner.PRIMITIVE, "global": Owner.DETAIL}


def attribute_key(class_name: str, name: str) -> AttributeKey:
    """The owner and name that a class such as "prim" or "pointgroup", and a name, stand for."""
    plain = class_name.lower().removesuffix("group")
    if plain not in _SPELLINGS:
        raise Error(unknown("attribute class", class_name, _SPELLINGS))
    return _SPELLINGS[plain], GROUP_PREFIX * (plain != class_name.lower()) + name


class VolumeKind(NamedTuple):
    type: Type
    layout: int  # volumes whose voxels coincide share a number
    is_aligned: bool
    border: Border


@dataclass
class Contents:
    """`attributes` exist by the step being lowered. `later` ones may, if the substep before has left them."""

    attributes: dict[AttributeKey, Type]
    volumes: dict[str, VolumeKind] = field(default_factory=dict)
    has_primitives: bool = False
    is_only_volumes: bool = False
    later: dict[AttributeKey, Type] = field(default_factory=dict)
    missed: set[AttributeKey] = field(default_factory=set)
    is_read: bool = False  # whether a step has looked at the geometry
    any_groups: frozenset[Owner] = frozenset()  # the classes in which a step works out the names of groups as it runs

    def type_of(self, owner: Owner, name: str) -> Type | None:
        """An attribute's type. A miss is noted, since a following step may yet make the attribute."""
        type = self.attributes.get((owner, name)) or self.later.get((owner, name))
        if type is None and owner in self.any_groups and re.fullmatch(rf"{GROUP_PREFIX}\w+", name):
            return Type.INT
        if type is None:
            self.missed.add((owner, name))
        return type

    def take_all(self) -> dict[AttributeKey, Type]:
        """Every attribute that may exist. That is noted as a miss, since a following step may make another."""
        self.missed.add(EVERY_ATTRIBUTE)
        return self.later | self.attributes

    def require_group_names(self, owner: Owner) -> None:
        if owner in self.any_groups:
            raise Error(f"it needs the names of all the {owner} groups, and a step works some out only as it runs")


def attribute_slot(geometry: str, owner: Owner, name: str) -> Slot:
    return Slot("attribute", (geometry, str(owner), name))


def default_of(name: str, type: Type) -> tuple[float, ...]:
    """The components of an attribute that nothing has set."""
    default = 0 if type is Type.STRING or type.is_matrix else ATTRIBUTE_DEFAULTS.get(name, 0)
    parts = default if isinstance(default, tuple) else (default,) * type.size
    return parts if len(parts) == type.size else (0,) * type.size
