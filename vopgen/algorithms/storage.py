"""Storing an attribute as one of Houdini's kinds of number, such as `int8` or `fpreal16`."""

import math

from vopgen import ir
from vopgen.errors import Error
from vopgen.geometry import Attribute, Key
from vopgen.ir import Value
from vopgen.library import array_items, arrays
from vopgen.library.conversion import described
from vopgen.library.polynomials import flipped
from vopgen.program import Geometry
from vopgen.program.maps import Output, kernel_over
from vopgen.types import Type


def stored_as(geometry: Geometry, key: Key, storage: str) -> Geometry:
    held, column = geometry.attributes[key], geometry.columns[key]
    is_floating, bits = storage.startswith("fpreal"), int(storage.lstrip("fprealuint"))
    if held.type.shape and not is_floating:
        raise Error(f"is {described(held.type)}, and only single numbers can be ints")
    type = held.type if held.type.shape else Type.FLOAT if is_floating else Type.INT
    if type is held.type and bits >= 32:
        return geometry.with_bits(key, bits)

    def number(x: Value) -> Value:
        if is_floating:
            return _as_half(ir.to_float(x)) if bits == 16 else ir.to_float(x)
        spare = 64 - bits if bits < 32 else 0
        return ir.to_int(x) & 0xFF if storage == "uint8" else ir.to_int(x) << spare >> spare

    def value() -> Value:
        if not held.is_array:
            return ir.per_component(number, column[ir.index()])
        items = array_items.at_place(column[ir.index()], held.type, held.type)
        return array_items.add(arrays.mapped(items, type, lambda item: ir.per_component(number, item)))

    with kernel_over(column.count, 64) as kernel:
        block = ir.trace(lambda: [value()])
    (made,) = kernel.finish(block, [Output(block.results[0], items=type if held.is_array else None, bits=64)])
    attribute = held if type is held.type else Attribute.named(key[1], type, held.is_array)
    return geometry.with_column(*key, made, attribute).with_bits(key, max(bits, 32))


def _as_half(x: Value) -> Value:
    """The nearest float of 16 bits. Adding a large power of two rounds away all but 11."""
    size = ir.minimum(ir.absolute(x), 65536.0)
    large = ir.bits_to_float(ir.float_bits(ir.maximum(size, 2.0**-14)) & 2047 << 52) * 2.0**42
    rounded = size + large - large
    return flipped(ir.select(rounded > 65504.0, math.inf, rounded), ir.float_bits(x))
