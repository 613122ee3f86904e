"""VEX's types, which add arrays and structs to those of the IR, and what it costs to convert between them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

from vopgen.types import Type

VECTORS = (Type.VECTOR, Type.VECTOR4, Type.VECTOR2)
MATRICES = (Type.MATRIX3, Type.MATRIX, Type.MATRIX2)
# Where a call could give several types and nothing chooses, the first of these wins.
VALUE_TYPES = (Type.FLOAT, Type.INT, *VECTORS, *MATRICES, Type.STRING, Type.DICT)
REFUSED_TYPES = {"bsdf": "shading is not supported"}
TYPE_NAMES = {*map(str, VALUE_TYPES), "void", *REFUSED_TYPES}

LOSSY = 1000  # a conversion of this cost or more drops something


@dataclass(frozen=True)
class ArrayType:
    item: Type | StructType

    def __str__(self) -> str:
        return f"{self.item}[]"


@dataclass(eq=False)
class StructType:
    name: str
    fields: dict[str, VexType] = field(default_factory=dict)
    size: int = 1  # how many values it holds, at every depth

    def __str__(self) -> str:
        return self.name


VexType: TypeAlias = Type | ArrayType | StructType


def struct_of(type: VexType | None) -> StructType | None:
    """The struct that a type is, or is an array of."""
    item = type.item if isinstance(type, ArrayType) else type
    return item if isinstance(item, StructType) else None


def fields_of(type: VexType) -> list[VexType]:
    """Those of a struct. An array of structs is kept as an array for each field. Any other type has none."""
    fields: list[Any] = list(struct.fields.values()) if (struct := struct_of(type)) else []
    return list(map(ArrayType, fields)) if isinstance(type, ArrayType) else fields


def item_of(type: VexType) -> Type:
    """A type that has no struct in it, or that of its items."""
    item = type.item if isinstance(type, ArrayType) else type
    assert isinstance(item, Type)
    return item


PREFIXES: dict[str, Type] = {
    "f": Type.FLOAT, "i": Type.INT, "u": Type.VECTOR2, "v": Type.VECTOR, "p": Type.VECTOR4,
    "2": Type.MATRIX2, "3": Type.MATRIX3, "4": Type.MATRIX, "s": Type.STRING, "d": Type.DICT,
}  # fmt: skip

IMPLIED = {
    Type.VECTOR: "P v vel N Cd up uv force accel rest scale torque center dPdx dPdy dPdz",
    Type.VECTOR4: "orient rot backtrack",
    Type.INT: "id nextid pstate elemnum ptnum primnum vtxnum numelem numpt numprim numvtx ix iy iz resx resy resz",
    Type.STRING: "name instance OpInput1 OpInput2 OpInput3 OpInput4",
}


def implied_type(name: str) -> Type:
    """The type of `@name` with no prefix and no prototype."""
    name = re.sub(r"^opinput\d_", "", name)
    if name.startswith("group_"):
        return Type.INT
    return next((type for type, names in IMPLIED.items() if name in names.split()), Type.FLOAT)


@lru_cache(maxsize=1024)
def conversion_cost(have: VexType, want: VexType) -> int | None:
    """How far an implicit conversion strays, so that overloads can be ranked; None if there is none."""
    if have == want:
        return 0
    if isinstance(have, ArrayType) and isinstance(want, ArrayType):
        cost = conversion_cost(have.item, want.item)
        return None if cost is None else cost + 50
    if not isinstance(have, Type) or not isinstance(want, Type) or {have, want} & {Type.STRING, Type.DICT, Type.VOID}:
        return None
    if not have.shape:
        if not want.shape:
            return 1 if want is Type.FLOAT else LOSSY
        return (20 + VECTORS.index(want) if want.is_vector else 40 + MATRICES.index(want)) + (have is Type.INT)
    if not want.shape:
        return 4 * LOSSY + (want is Type.INT) if have.is_vector else None
    if have.is_vector != want.is_vector:
        return None
    growth = want.shape[0] - have.shape[0]
    return 10 + growth if growth > 0 else 2 * LOSSY - growth
