"""Implicit conversions between types, as on a wire or in an assignment."""

import math

from vopgen import ir
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library import assumptions
from vopgen.types import Type

_SCALARS = (Type.BOOL, Type.INT, Type.FLOAT)


def conversion_cost(source: Type, target: Type) -> float:
    """How far a conversion goes, for choosing among signatures: 0 for none, and infinite if there is no such one."""
    if source is target:
        return 0
    if source in _SCALARS and target in _SCALARS:
        return 1 if _SCALARS.index(source) < _SCALARS.index(target) else 20
    if source in _SCALARS and target.shape:
        return 3 if target.is_vector else 5
    if (source.is_vector and target.is_vector) or (source.is_matrix and target.is_matrix):
        return 4 if source.size < target.size else 20
    return 40 if source.is_vector and target in _SCALARS else math.inf


def described(type: Type) -> str:
    return f"an {type}" if type is Type.INT else f"a {type}"


def convert(value: Value, type: Type) -> Value:
    """Scalars spread, vectors pad from (0, 0, 0, 1), matrices pad from the identity, and both narrow by dropping."""
    source = value.type
    if source is type:
        return value
    if conversion_cost(source, type) == math.inf:
        raise Error(f"cannot convert {described(source)} to {described(type)}")
    if type in _SCALARS:
        scalar = value[assumptions.COMPONENT_OF_A_NARROWED_VECTOR] if source.shape else value
        if type is Type.INT:
            rounds_down = scalar.type is Type.FLOAT and not assumptions.FLOAT_TO_INT_TRUNCATES
            return ir.to_int(ir.floor(scalar) if rounds_down else scalar)
        return ir.to_float(scalar) if type is Type.FLOAT else ir.ne(scalar, 0)
    if source in _SCALARS and (type.is_vector or not assumptions.SCALAR_GOES_ON_THE_DIAGONAL):
        return ir.spread(ir.to_float(value), type)
    if type.is_vector:
        padded: list[ir.Operand] = [*ir.components(value), *(0.0, 0.0, 0.0, 1.0)[source.size :]]
        return ir.make(type, padded[: type.size])
    side, kept = type.shape[0], source.shape[0] if source.shape else 0
    diagonal = 1.0 if source.shape else ir.to_float(value)
    entries = [(row, column) for row in range(side) for column in range(side)]
    return ir.make(type, [value[r * kept + c] if max(r, c) < kept else diagonal if r == c else 0.0 for r, c in entries])
