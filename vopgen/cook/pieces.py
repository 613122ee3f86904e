"""Cutting a geometry into pieces, and gathering many into one."""

import itertools
from collections.abc import Sequence

import numpy as np

from vopgen.algorithms.attributes import missing
from vopgen.algorithms.pieces import by_piece, rejoined
from vopgen.cook.engine import Cooking
from vopgen.data import GeometryData
from vopgen.errors import Error
from vopgen.geometry import ELEMENTS
from vopgen.program import Form, Geometry, concat, filled, indices
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.runners import joined
from vopgen.targets import Buffer
from vopgen.tracing.declaration import SopType, sop_type
from vopgen.tracing.fragments import Parms
from vopgen.tracing.parms import Menu, Text, Toggle
from vopgen.types import Owner, Type

PIECE_PARMS = {"class": Menu("primitive point"), "useattrib": Toggle(True), "attrib": Text()}
STARTS = ("point starts", "vertex starts", "primitive starts")


def _by_piece(parms: Parms, geometry: Geometry) -> tuple[Geometry, Geometry]:
    return laid_out_by_piece(geometry, Owner(parms["class"]), (parms.useattrib and parms.attrib.strip()) or None)


def laid_out_by_piece(geometry: Geometry, owner: Owner, name: str | None) -> tuple[Geometry, Geometry]:
    """The geometry laid out by piece, and one with a point for each piece, and another after the last."""
    if geometry.volumes and not geometry.volume_rows:
        raise Error("a loop over pieces does not support volumes that are apart")
    values = indices(geometry.count(owner)) if name is None else geometry.column(owner, name)
    if values is None:
        raise Error(f"parm attrib: {missing(geometry, owner, name or '')}")
    if values.form.at(32) not in (Form(Type.INT), Form(Type.STRING)):
        raise Error(f"parm attrib: the attribute {name!r} must hold ints or strings")
    laid_out, starts, keys = by_piece(geometry, owner, values)
    table = Geometry.of(filled(starts[0].count, (0, 0, 0))).with_column(
        Owner.POINT, "value", concat([keys, filled(1, 0, keys.form)])
    )
    for name, column in zip(STARTS, starts, strict=True):
        table = table.with_column(Owner.POINT, name, column)
    return laid_out.as_agreed(), table  # each piece is settled once it is cut out


def _rejoined(parms: Parms, geometry: Geometry, table: Geometry) -> Geometry:
    return rejoined(geometry, [table.columns[Owner.POINT, name] for name in STARTS])


_BY_PIECE = SopType("loop: by piece", _by_piece, (1, 1), PIECE_PARMS, "", False, None, False)
_REJOINED = SopType("loop: rejoined", _rejoined, (2, 2), {}, "", False, None, False)


class Pieces:
    """A geometry that has been sorted once, so that each piece is a range of rows."""

    def __init__(self, cooking: Cooking, geometry: Cooked) -> None:
        parms = {name: cooking.parm(name) for name in PIECE_PARMS}
        owner = Owner(parms["class"])
        if geometry.values and not geometry.count(owner) and (owner, parms["attrib"]) not in geometry.schema.attributes:
            parms["useattrib"] = False  # there are no pieces, as before a solver starts, so none needs a name
        self._whole, table = cooking.apply(_BY_PIECE, [geometry], **parms)
        self._is_text = table.schema.attributes[Owner.POINT, "value"].type is Type.STRING
        self._values = np.asarray(table.column((Owner.POINT, "value"))).tolist()[:-1] if table.values else []
        self._starts = [table.buffer((Owner.POINT, name)).values().tolist() for name in STARTS] if table.values else []
        self._numbers = {value: at for at, value in enumerate(self._values)}
        self.count = len(self._values)
        schema = self._whole.schema
        self._classes = [ELEMENTS.index(owner) if owner in ELEMENTS else None for owner, _ in schema.attributes]
        self._topology = self._whole.values[schema.topology_place :][: 3 * schema.has_primitives]
        self._numbers_of_topology = [each.values() for each in self._topology]
        self._last: tuple[list[bytes], list[Buffer]] = [], []

    def value(self, number: int) -> int | str:
        value: int | str = self._values[number] if number < self.count else "" if self._is_text else 0
        return value

    def number_of(self, value: int | str) -> int:
        return self._numbers.get(value, self.count)

    def piece(self, number: int) -> Cooked:
        """One that there is not is empty."""
        whole, runtime = self._whole, self._whole.runtime
        if not whole.values:
            return whole
        exists = number < self.count
        spans = [(starts[number], starts[number + 1] - starts[number]) if exists else (0, 0) for starts in self._starts]
        values: list[object] = [count for _, count in spans]
        for kind, column in zip(self._classes, whole.values[len(ELEMENTS) :], strict=False):
            values.append(column if kind is None else self._rows(column, *spans[kind]))
        if self._topology:  # pieces that are joined alike share it, and so all that is worked out from it
            spans = [(spans[2][0] + number * exists, spans[2][1] + 1), *spans[1:]]
            key = [
                each[at : at + count].tobytes()
                for each, (at, count) in zip(self._numbers_of_topology, spans, strict=True)
            ]
            if key != self._last[0]:
                self._last = key, [self._rows(each, *span) for each, span in zip(self._topology, spans, strict=True)]
            values += self._last[1]
        return Cooked(whole.schema, values + whole.values[len(values) :], runtime).settled()

    def _rows(self, source: Buffer, first: int, count: int) -> Buffer:
        column = self._whole.runtime.like(source, count)
        column.put(0, source, first, count) if source.count else column.fill([0] * column.type.size)
        return column


def gathered(cooking: Cooking, parts: Sequence[Cooked]) -> Cooked:
    """Any number of geometries merged. Those in a row that have one schema are joined all at once."""
    runs = [_end_to_end(cooking, list(run)) for _, run in itertools.groupby(parts, _run_of)]
    while len(runs) > 1:
        runs = [cooking.apply(sop_type("merge"), runs[first : first + 8])[0] for first in range(0, len(runs), 8)]
    return runs[0] if runs else cooking.engine.empty


def _run_of(part: Cooked) -> object:
    return object() if part.schema.volumes else part.schema


def _end_to_end(cooking: Cooking, parts: Sequence[Cooked]) -> Cooked:
    first, runtime, schema = parts[0], parts[0].runtime, parts[0].schema
    if len(parts) == 1 or not all(part.values for part in parts):
        return first if len(parts) == 1 else Cooked(schema, [], runtime)
    columns = list(zip(*(part.values for part in parts), strict=True))
    starts = [list(itertools.accumulate(counts, initial=0)) for counts in columns[: len(ELEMENTS)]]
    if (most := cooking.engine.graph.limits.elements) < starts[0][-1]:
        raise Error(f"it would make {starts[0][-1]:,} points, which is over the limit of {most:,}")
    values = [each[-1] for each in starts] + first.values[len(ELEMENTS) :]
    places = [at for (owner, _), at in schema.places.items() if owner in ELEMENTS]
    for at in (*places, *range(schema.topology_place, schema.topology_place + 3 * schema.has_primitives)):
        values[at] = joined(columns[at], runtime)
    if not schema.has_primitives:
        return Cooked(schema, values, runtime)
    table = Cooked.load(
        GeometryData({Owner.POINT: dict(zip(STARTS, np.array(starts, np.int32), strict=True))}), runtime
    )
    return cooking.apply(_REJOINED, [Cooked(schema, values, runtime), table])[0]
