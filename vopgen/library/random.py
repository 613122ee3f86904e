"""Houdini's seeded random numbers: Wang's hash of the seed starts a linear congruential generator."""

import functools
import operator

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.library import assumptions
from vopgen.library.polynomials import as_float
from vopgen.types import Type

_CELL_MASKS = {2: (0xFFFFDEAD, 0xFFFFC0DE), 3: (0xFFFF3CE3, 0xFFFF7BA5, 0xFFFFD169)}
_CELL_MASKS[4] = (*_CELL_MASKS[3], 0xFFFF0397)


@ir.function
def wang_hash(key: Value) -> Value:
    """Wang's hash of an int."""
    for left, right, complemented in ((16, 5, True), (3, 13, False), (9, 17, True)):
        key += ~(key << left) if complemented else key << left
        key ^= ir.shift_right_unsigned(key, right)
    return key


def seed_bits(x: Value) -> Value:
    """A float's bits, with one pattern for every NaN."""
    return ir.select(ir.eq(x, x), ir.float_bits(x), 0x7FC00000)


def draws(state: Value, type: Type) -> Value:
    """The generator's next numbers, from 0 up to but not including 1, as the components of `type`."""
    numbers = []
    for _ in range(type.size):
        state = state * 1664525 + 1013904223
        numbers.append(ir.bits_to_float((state & 0x7FFFFF) | 0x3F800000) - 1.0)
    return ir.make(type, numbers)


@ir.function
def _rand(*seeds: Value, type: Type) -> Value:
    """Random numbers from the bits of the seeds."""
    first, *others = (seed_bits(part) for seed in seeds for part in ir.components(seed))
    state = wang_hash(functools.reduce(lambda key, bits: bits + wang_hash(key), others, first))
    return draws(wang_hash(state) if others or not assumptions.RAND_HASHES_ONE_FLOAT_ONCE else state, type)


def rand(*seeds: Operand, type: Type = Type.FLOAT) -> Value:
    """VEX's rand: a float or vector in [0, 1) that changes with any change in its seeds. Ints count as floats."""
    return _rand(*map(as_float, seeds), type=type)


@ir.function
def random(*seeds: Value, type: Type = Type.FLOAT) -> Value:
    """VEX's random: a float or vector in [0, 1) that is the same all over a unit cell of one to four dimensions."""
    parts = [part for seed in seeds for part in ir.components(seed)]
    cells = [part if part.type is Type.INT else ir.to_int(ir.floor(part)) for part in parts]
    masks = _CELL_MASKS.get(len(cells), (0,))
    key = functools.reduce(operator.mul, (cell ^ mask for cell, mask in zip(cells, masks, strict=True)))
    return draws(wang_hash(key), type)
