"""Many lattices at once, each of its own size: the surfaces that sweeping, revolving and skinning make."""

from collections.abc import Sequence
from typing import NamedTuple

from vopgen import ir
from vopgen.algorithms.derive import derive
from vopgen.algorithms.primitives import concat_topologies, polygons, split, triangle_corner
from vopgen.algorithms.runs import Expansion, expand, where
from vopgen.geometry.primitives import ANY_TYPE, POLYGONS
from vopgen.ir import Value
from vopgen.program import Column, Geometry, Topology, concat, each, filled, indices, take


class Faces(NamedTuple):
    """Primitives over the points of sheets. Across a seam, a vertex's row or column is one past the last."""

    mesh: Topology
    sheets: Column  # of each primitive
    cells: Sequence[Column]  # its row and its column
    places: Sequence[Column]  # and those of each vertex

    def __add__(self, other: "Faces") -> "Faces":  # type: ignore[override]
        def both(a: Sequence[Column], b: Sequence[Column]) -> list[Column]:
            return [concat(pair) for pair in zip(a, b, strict=True)]

        sheets = concat([self.sheets, other.sheets])
        return Faces(
            concat_topologies([self.mesh, other.mesh]),
            sheets,
            both(self.cells, other.cells),
            both(self.places, other.places),
        )


class Sheets(NamedTuple):
    """Their points are numbered row by row."""

    sizes: tuple[Column, Column]  # how many rows and columns each has
    wraps: tuple[Column, Column]  # whether its last row meets the first, and its last column
    rows: Expansion  # of the sheets
    points: Expansion  # of the rows

    @staticmethod
    def of(rows: Column, columns: Column, row_wraps: Column, column_wraps: Column) -> "Sheets":
        lines = expand(rows, "rows")
        return Sheets((rows, columns), (row_wraps, column_wraps), lines, expand(take(columns, lines.owners), "points"))

    def place(self, point: Value) -> tuple[Value, Value, Value]:
        """Inside a kernel, a point's sheet, row and column."""
        line, column = self.points.place(point)
        return (*self.rows.place(line), column)

    def cells(self, axis: int, sheet: Value) -> Value:
        return ir.maximum(self.sizes[axis][sheet] - 1 + self.wraps[axis][sheet], 0)

    def faces(self, surface: str) -> Faces:
        """Joined in one of the ways of `SURFACES`, or as "points", or each as one "mesh"."""
        count = self.sizes[0].count
        if surface == "rowcol":
            return self.faces("rows") + self.faces("cols")
        if surface in ("rows", "cols", "points"):
            axis = int(surface == "cols")
            runs = expand(filled(count, 0) if surface == "points" else self.sizes[axis])
            numbers = each(runs.total, lambda at: runs.place(at)[1])
            return self._lines(axis, runs.owners, numbers, filled(runs.total, 0))
        if surface == "mesh":
            mesh = Topology(take(self.points.offsets, self.rows.offsets), indices(self.points.total), filled(count, 0))
            return Faces(
                mesh, indices(count), [filled(count, 0)] * 2, each(self.points.total, lambda at: self.place(at)[1:])
            )
        return self._polygons(surface)

    def caps(self, wanted: Column, axis: int = 0) -> Faces:
        """Polygons that close both ends of some sheets, or with an `axis` of 1 both sides."""
        chosen = where(wanted)

        def cap(at: Value) -> list[Value]:
            sheet = chosen[at >> 1]
            return [sheet, (at & 1) * (self.sizes[axis][sheet] - 1), ir.eq(at & 1, axis)]

        sheets, numbers, are_reversed = each(chosen.count * 2, cap)
        made = self._lines(axis, sheets, numbers, are_reversed)
        return made._replace(mesh=made.mesh._replace(closed=filled(sheets.count, 1)))

    def _lines(self, axis: int, sheets: Column, numbers: Column, are_reversed: Column) -> Faces:
        sizes = take(self.sizes[1 - axis], sheets)
        runs = expand(sizes, "vertices")

        def vertex(at: Value) -> list[Value]:
            line, which = runs.place(at)
            which = ir.select(ir.ne(are_reversed[line], 0), sizes[line] - 1 - which, which)
            row, column = (which, numbers[line]) if axis else (numbers[line], which)
            return [self.points.offsets[self.rows.offsets[sheets[line]] + row] + column, row, column]

        points, *places = each(runs.total, vertex)
        cells = [numbers, filled(sheets.count, 0)][:: -1 if axis else 1]
        return Faces(Topology(runs.offsets, points, take(self.wraps[1 - axis], sheets)), sheets, cells, places)

    def _polygons(self, surface: str) -> Faces:
        halves = 1 if surface == "quads" else 2

        def across(line: Value) -> Value:
            sheet, row = self.rows.place(line)
            return ir.select(row < self.cells(0, sheet), self.cells(1, sheet) * halves, 0)

        runs = expand(each(self.rows.total, across), "primitives")

        def cell(face: Value) -> list[Value]:
            line, which = runs.place(face)
            (sheet, row), column = self.rows.place(line), split(which, halves)[0]
            rows, columns = (size[sheet] for size in self.sizes)
            right, down = ir.select(column + 1 < columns, 1, -column), ir.select(row + 1 < rows, 1, -row) * columns
            return [sheet, row, column, self.points.offsets[line] + column, right, down]

        sheets, rows, columns, firsts, rights, downs = each(runs.total, cell)

        def steps(face: Value, which: Value) -> tuple[Value, Value]:
            if surface != "quads":
                is_odd = ir.eq((rows[face] + columns[face]) & 1, 1)
                is_reversed = is_odd if surface == "alttriangles" else ir.lift(surface == "revtriangles")
                which = triangle_corner(face & 1, which, is_reversed)
            return which >> 1, (which ^ which >> 1) & 1

        def point(face: Value, which: Value) -> Value:
            down, right = steps(face, which)
            return firsts[face] + downs[face] * down + rights[face] * right

        def place(vertex: Value) -> list[Value]:
            face, which = split(vertex, 5 - halves)
            return [start[face] + step for start, step in zip((rows, columns), steps(face, which), strict=True)]

        mesh = polygons(runs.total, 5 - halves, point)
        return Faces(mesh, sheets, [rows, columns], each(mesh.points.count, place))


def spread(
    source: Geometry, vertices: Column, curves: Column, faces: Faces, positions: Column | None = None
) -> Geometry:
    """The faces, with the attributes of the source's `vertices` for each point, and of its `curves` for each face."""
    return derive(
        source.without_types(ANY_TYPE - POLYGONS),
        points=take(source.topology.points, vertices),
        vertices=take(vertices, faces.mesh.points),
        primitives=curves,
        topology=faces.mesh,
        positions=positions,
    )
