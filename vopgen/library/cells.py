"""Values in tables of plain words, such as those of arrays. A number of 64 bits takes two, the low one first."""

import struct
from collections.abc import Callable, Sequence

from vopgen import ir
from vopgen.ir import Value
from vopgen.types import Type


def word_count(type: Type, bits: int | None = None) -> int:
    """Here and below, `bits` is the width in the table, if that is not the kernel's own."""
    return type.size * type.bits_in(bits or ir.bits()) // 32


def split(value: Value, bits: int | None = None) -> list[Value]:
    """What to write to each word."""
    if word_count(value.type, bits) == value.type.size:
        return ir.components(value)
    cells = [
        ir.float_bits(ir.select(ir.eq(x, x), x, float("nan"))) if x.type.is_floating else x
        for x in ir.components(value)
    ]
    return [half for cell in cells for half in (cell, cell >> 32)]


def constant_words(numbers: Sequence[float], type: Type) -> tuple[int, ...]:
    """The words of some components that Python knows."""
    code = ("if" if type.bits_in(ir.bits()) == 32 else "qd")[type.is_floating]
    return tuple(memoryview(struct.pack(f"{len(numbers)}{code}", *numbers)).cast("i"))


def joined(type: Type, word: Callable[[int, Type], Value], bits: int | None = None) -> Value:
    """The inverse of `split`, given a way to read each word as a type."""
    if word_count(type, bits) == type.size:
        return ir.make(type, [word(at, type.component) for at in range(type.size)])
    cells = [word(2 * at, Type.INT) & 0xFFFFFFFF | word(2 * at + 1, Type.INT) << 32 for at in range(type.size)]
    return ir.make(type, [ir.bits_to_float(cell) if type.is_floating else cell for cell in cells])
