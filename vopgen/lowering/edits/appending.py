"""Appending to strings, dictionaries and arrays.

The elements' values and those of the writes are numbered as pieces. Folding the writes leaves each element with its
last piece, and each appended piece with the one before it. Then the pieces of each element are joined.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from vopgen import dictionaries, ir
from vopgen.algorithms.writes import Writes, folded
from vopgen.data import Array
from vopgen.dictionaries import entries_of, text_of
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library import array_items, arrays
from vopgen.program import Column, concat, each, filled, host, indices, require, scan
from vopgen.program.maps import Output, kernel_over, tallies
from vopgen.types import Type


def appended(column: Column, writes: Writes, name: str, most: int) -> Column:
    """`most` limits the items or characters in all that is joined."""
    values = writes.fields["value"]
    pieces = concat([column, values if isinstance(values, Column) else filled(writes.count, 0, column.form)])
    numbered = writes.with_field("value", each(writes.count, lambda write: write + column.count))
    lasts, links = folded(indices(column.count), [numbered], filled(pieces.count, -1))
    assert links
    too_many = (
        f"its edits would join over {most:,} items or characters in the attribute {name!r}; does that grow without "
        "end? If not, raise 'elements' in the graph's 'limits'"
    )
    if not column.form.items:
        combine = _merged_dictionaries if column.type is Type.DICT else _joined_strings
        joined: Column = combine(pieces, lasts, links, most=most, too_many=too_many)
        return joined.as_long_as(column.count)
    return _joined_arrays(pieces, lasts, links, most, too_many.replace("{", "{{").replace("}", "}}"))


def _joined_arrays(pieces: Column, lasts: Column, links: Column, most: int, too_many: str) -> Column:
    type = pieces.form.items
    assert type

    def backwards(at: Value, start: Value, step: Callable[[arrays.Array, Value], Value]) -> Value:
        """Fold an element's pieces, if it has several."""

        def turn(piece: Value, carried: Value) -> Sequence[Value]:
            return [links[piece], step(array_items.at_place(pieces[piece], type, type), carried)]

        return ir.loop([ir.select(links[lasts[at]] >= 0, lasts[at], -1), start], lambda piece, _: piece >= 0, turn)[1]

    def longer(piece: arrays.Array, length: Value) -> Value:
        return ir.minimum(length + piece.length, min(most + 1, 2**30))

    lengths = tallies(pieces, lambda at: backwards(at, ir.lift(0), longer), lasts.count)
    total = scan(lengths)[1]
    require((total >= 0) & (total <= most), too_many)

    def join(at: Value) -> Value:
        def fill(put: array_items.Put) -> None:
            def put_before(piece: arrays.Array, end: Value) -> Value:
                ir.repeat(piece.length, [], lambda i: put(end - piece.length + i, piece.item(i)))
                return end - piece.length

            backwards(at, lengths[at], put_before)

        return ir.select(lengths[at] > 0, array_items.add_filled(type, lengths[at], fill), pieces[lasts[at]])

    with kernel_over(lasts.count, pieces.bits) as kernel:
        block = ir.trace(lambda: [join(ir.index())])
    return kernel.finish(block, [Output(block.results[0], items=type, bits=pieces.bits)])[0]


@host(Type.DICT)
def _merged_dictionaries(pieces: tuple[list[str], Array], lasts: Array, links: Array, **limits: Any) -> Array:
    def merge(texts: Iterable[str]) -> str:
        return text_of({key: entry for text in texts for key, entry in entries_of(text).items()})

    return dictionaries.column(_joined(merge, np.array(pieces[0], object)[pieces[1]], lasts, links, **limits).tolist())


@host(Type.STRING, work="appends to a string attribute")
def _joined_strings(pieces: Array, lasts: Array, links: Array, **limits: Any) -> Array:
    return _joined("".join, pieces, lasts, links, **limits)


def _joined(join: Callable[..., str], pieces: Array, lasts: Array, links: Array, most: int, too_many: str) -> Array:
    joined: Array = pieces[lasts]
    texts, before, left = pieces.tolist(), links.tolist(), most
    for at in np.flatnonzero(links[lasts] >= 0).tolist():
        piece, parts = int(lasts[at]), []
        while piece >= 0:
            parts.append(texts[piece])
            if (left := left - len(texts[piece])) < 0:
                raise Error(too_many)
            piece = before[piece]
        joined[at] = join(reversed(parts))
    return joined
