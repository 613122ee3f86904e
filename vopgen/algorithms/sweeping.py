"""Cross-sections along backbones, and the primitives that their sheets become."""

from typing import NamedTuple

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.conversion import faceted
from vopgen.algorithms.primitives import sides_of, split
from vopgen.algorithms.removal import keep
from vopgen.algorithms.runs import any_of
from vopgen.algorithms.sheets import Faces, Sheets, spread
from vopgen.algorithms.transforms import transformed
from vopgen.errors import Error
from vopgen.geometry import POSITIONS, group_name
from vopgen.geometry.intrinsics import CONNECTIVITIES
from vopgen.geometry.primitives import CURVES, PrimType, is_hidden
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp, modulo
from vopgen.patterns import matches
from vopgen.program import Column, Geometry, Number, counted, each, filled, indices, require, scalar, take
from vopgen.types import Owner

Along = tuple[Geometry, Column]  # the curves that run one way across sheets, and which of them each has


class Joining(NamedTuple):
    """How sheets become primitives."""

    surface: str
    is_mesh: bool = False  # one for each sheet
    splines: frozenset[PrimType] = frozenset()  # the curves among the inputs, which make splines of those meshes

    @staticmethod
    def of(surface: str, primtype: str, *inputs: Geometry) -> "Joining":
        if surface == "points" or primtype == "poly":
            return Joining(surface)
        splines = CURVES & frozenset().union(*(each.types for each in inputs)) if primtype != "mesh" else frozenset()
        if len(splines) > 1:
            raise Error("making one surface of both NURBS and Bezier curves is not supported; convert or resample them")
        return Joining(surface, primtype != "auto" or bool(splines), splines)

    def faces(self, sheets: Sheets, caps: Column | None = None, axis: int = 0) -> Faces:
        if caps and self.splines:
            raise Error("caps on a NURBS or Bezier surface are not supported; resample the curves")
        faces = sheets.faces("mesh" if self.is_mesh else self.surface)
        return faces + sheets.caps(caps, axis) if caps and self.surface != "points" else faces

    def typed(
        self, made: Geometry, sheets: Sheets, faces: Faces, u: Along, v: Along | Number, *, keeps_meshes: bool
    ) -> Geometry:
        """`v` may be the order that a spline has that way. A sheet with no spline is a mesh, or polygons."""
        if not self.is_mesh:
            return made
        count, own = faces.sheets.count, faces.sheets
        shape = {"nu": sheets.sizes[1], "uwrap": sheets.wraps[1], "vwrap": sheets.wraps[0]}
        shape = {name: take(column, own) for name, column in shape.items()}
        shape["connectivity"] = filled(count, CONNECTIVITIES.index(self.surface))
        made = made.as_type(PrimType.MESH, each(count, lambda at: at < sheets.sizes[0].count), **shape)
        if self.splines:
            ways = {way: each for way, each in (("u", u), ("v", v)) if isinstance(each, tuple)}
            bases = {
                f"{way}basis": take(curves.intrinsic("ubasis"), numbers) for way, (curves, numbers) in ways.items()
            }
            orders = {way: take(curves.intrinsic("uorder"), numbers) for way, (curves, numbers) in ways.items()}
            are_splines = each(count, lambda at: sum((order[at] for order in orders.values()), ir.lift(0)) > 0)
            for way in "uv":
                bases[f"{way}order"] = each(count, lambda at: ir.maximum(orders[way][at] if way in orders else v, 2))  # noqa: B023
            type = PrimType.NURBS_SURFACE if PrimType.NURBS_CURVE in self.splines else PrimType.BEZIER_SURFACE
            made = made.as_type(type, are_splines, **bases)
        made = keep(made, primitives=each(count, lambda at: sides_of(faces.mesh, at) > 0))
        return made if keeps_meshes else faceted(made, frozenset({PrimType.MESH}))


def section_vertex(mesh_of: Geometry, curve: Value, column: Value, is_reversed: bool) -> Value:
    """The vertex of a cross-section that a column follows."""
    mesh = mesh_of.topology
    if not is_reversed:
        return mesh.offsets[curve] + column
    return mesh.offsets[curve] + modulo(mesh.closed[curve] - 1 - column, sides_of(mesh, curve))


class Sweep(NamedTuple):
    """Cross-sections on the vertices of backbones."""

    backbones: Geometry
    sections: Geometry
    sheets: Sheets
    curves: Column  # the backbone of each sheet
    vertices: Column  # and of each row, its vertex there,
    shapes: Column  # its cross-section,
    beyond: Column  # and how many rows it lies before the start, as a negative number, or past the end

    @staticmethod
    def of(
        backbones: Geometry, sections: Geometry, order: str | Column, *, closes: bool = True, extra: Number = 0
    ) -> "Sweep":
        """`order` is Sweep's token, or each vertex's cross-section. An open backbone gets `extra` rows each end."""
        mesh, count = backbones.topology, sections.count(Owner.PRIMITIVE)
        stacked, passes = (count if order == token else scalar(1) for token in ("all", "each"))

        def row_of(sheet: Value, row: Value) -> list[Value]:
            curve, turn = split(sheet, passes)
            row -= extra * (mesh.closed[curve] ^ 1)
            inner = clamp(row, 0, sides_of(mesh, curve) * stacked - 1)
            which, layer = split(inner, stacked)
            vertex = mesh.offsets[curve] + which
            cycled = {"all": layer, "each": turn, "cyclevtx": split(which, count)[1], "cyclepr": split(curve, count)[1]}
            return [vertex, cycled[order] if isinstance(order, str) else order[vertex], row - inner]

        def shape(sheet: Value) -> list[Value]:
            curve, section = split(sheet, passes)[0], row_of(sheet, ir.lift(0))[1]
            columns = ir.select(section >= 0, sides_of(sections.topology, section), 0)
            rows = sides_of(mesh, curve) * stacked + 2 * ir.lift(extra) * (mesh.closed[curve] ^ 1)
            rows = ir.select((sides_of(mesh, curve) > 0) & (columns > 0), rows, 0)
            return [curve, rows, columns, mesh.closed[curve] * int(closes), sections.topology.closed[section]]

        curves, *sizes = each(counted(mesh.closed.count * passes, "surfaces"), shape)
        sheets = Sheets.of(*sizes)
        vertices, shapes, beyond = each(sheets.rows.total, lambda at: row_of(*sheets.rows.place(at)))
        if order not in ("each", "cyclepr"):
            differs = each(
                shapes.count,
                lambda at: ir.ne(sides_of(sections.topology, shapes[at]), sizes[1][sheets.rows.owners[at]]),
            )
            require(~any_of(differs), "the cross-sections along one curve must have as many vertices as each other")
        return Sweep(backbones, sections, sheets, curves, vertices, shapes, beyond)

    def rows_of(self, faces: Faces) -> Column:
        return each(faces.sheets.count, lambda at: self.sheets.rows.offsets[faces.sheets[at]] + faces.cells[0][at])

    def made(self, faces: Faces, placed: Column, patterns: tuple[str, str], *, is_reversed: bool = False) -> Geometry:
        """`placed` has each row's matrix. The patterns pick attributes of the cross-sections, and of the backbones."""
        rows, corners = self.sheets.points.owners, faces.mesh.points
        own = each(
            rows.count,
            lambda at: section_vertex(
                self.sections, self.shapes[rows[at]], self.sheets.points.place(at)[1], is_reversed
            ),
        )
        sections, backbones = (
            source.without(
                key
                for key in source.attributes
                if not is_hidden(key[1]) and not matches(pattern, group_name(key) or key[1])
            )
            for source, pattern in zip((self.sections, self.backbones), patterns, strict=True)
        )
        made = spread(sections, own, take(self.shapes, self.rows_of(faces)), faces)
        made = transformed(
            made,
            lambda owner, at: placed[rows[at if owner is Owner.POINT else corners[at]]],
            dict.fromkeys((Owner.POINT, Owner.VERTEX)),
        )
        carried = spread(backbones, take(self.vertices, rows), take(self.curves, faces.sheets), faces)
        for key in (key for key in carried.attributes if key != POSITIONS):
            column, attribute = carried.columns[key], carried.attributes[key]
            made = (
                made.with_column(*key, column, attribute)
                if group_name(key)
                else assign(made, *key, column, None, attribute)
            )
        return made

    def typed(self, joining: Joining, made: Geometry, faces: Faces, *, keeps_meshes: bool) -> Geometry:
        firsts = take(self.shapes, take(self.sheets.rows.offsets, indices(self.curves.count)))
        return joining.typed(
            made, self.sheets, faces, (self.sections, firsts), (self.backbones, self.curves), keeps_meshes=keeps_meshes
        )
