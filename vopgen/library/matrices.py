"""Square matrices of two, three or four rows."""

import functools
from collections.abc import Sequence

from vopgen import ir
from vopgen.ir import Value
from vopgen.library.arithmetic import total
from vopgen.types import FLOATING_BY_SHAPE, Type

Lines = tuple[int, ...]


def rows(matrix: Value) -> list[Value]:
    side, entries = matrix.type.shape[0], ir.components(matrix)
    return [ir.vector(*entries[start : start + side]) for start in range(0, len(entries), side)]


def from_rows(vectors: Sequence[Value]) -> Value:
    entries = [entry for row in vectors for entry in ir.components(row)]
    return ir.make(FLOATING_BY_SHAPE[len(vectors), len(vectors)], entries)


def diagonal(matrix: Value) -> Value:
    return ir.vector(*(row[at] for at, row in enumerate(rows(matrix))))


def from_diagonal(vector: Value) -> Value:
    side = range(vector.type.size)
    return from_rows([ir.vector(*(vector[row] if row == column else 0.0 for column in side)) for row in side])


def identity(type: Type) -> Value:
    return from_diagonal(ir.vector(*[1.0] * type.shape[0]))


def transpose(matrix: Value) -> Value:
    return from_rows([ir.vector(*column) for column in zip(*map(ir.components, rows(matrix)), strict=True)])


def outer_product(a: Value, b: Value) -> Value:
    return from_rows([b * part for part in ir.components(a)])


def _without(lines: Lines, line: int) -> Lines:
    return tuple(each for each in lines if each != line)


def _cofactors(matrix: Value) -> Value:
    side = matrix.type.shape[0]

    @functools.cache
    def minor(kept_rows: Lines, columns: Lines) -> Value:
        entries = [matrix[kept_rows[0] * side + column] for column in columns]
        if len(columns) == 1:
            return entries[0]
        terms = [entry * minor(kept_rows[1:], _without(columns, c)) for entry, c in zip(entries, columns, strict=True)]
        return total([-term if at % 2 else term for at, term in enumerate(terms)])

    every = tuple(range(side))
    minors = [(minor(_without(every, r), _without(every, c)), (r + c) % 2) for r in every for c in every]
    return ir.make(matrix.type, [-value if is_odd else value for value, is_odd in minors])


def _expanded(matrix: Value, cofactors: Value) -> Value:
    return total([matrix[at] * cofactors[at] for at in range(matrix.type.shape[0])])


@ir.function
def determinant(matrix: Value) -> Value:
    return _expanded(matrix, _cofactors(matrix))


@ir.function
def invert(matrix: Value) -> Value:
    """The inverse, or the matrix itself if it is singular."""
    cofactors = _cofactors(matrix)
    volume = _expanded(matrix, cofactors).named("determinant")
    return ir.select(ir.eq(volume, 0.0), matrix, transpose(cofactors) / volume)
