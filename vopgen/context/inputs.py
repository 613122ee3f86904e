"""A whole geometry as a kernel reads it, by index or position. It is seen as it was before the step."""

import functools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from vopgen import ir
from vopgen.algorithms.bounds import bounds
from vopgen.algorithms.connectivity import Connectivity, topology_tables
from vopgen.algorithms.conversion import as_polygons, faceted, refused
from vopgen.algorithms.derive import derive
from vopgen.algorithms.grids import grid_of, interleaved_copy
from vopgen.algorithms.lengths import lengths_reached
from vopgen.algorithms.lookups import Lookup
from vopgen.errors import Error, located
from vopgen.geometry.primitives import ANY_TYPE, OUTLINES, PACKED, PLACED, POLYGONS, Types
from vopgen.geometry.volumes import FIELD, Field, fields
from vopgen.ir import Operand, Value
from vopgen.library.arrays import Array
from vopgen.library.conversion import convert
from vopgen.library.topology import Topology
from vopgen.library.volumes import Grid
from vopgen.program import Column, Geometry, each, filled, indices, scalar
from vopgen.program.volume import Volume
from vopgen.types import Owner, Type


def interleaved(vectors: Column) -> Column:
    """A copy with each element's components side by side, for `ir.gather_interleaved`."""
    return interleaved_copy(vectors, vectors.count, scalar(0), scalar(0), wraps=True)


@dataclass(frozen=True)
class _Links(Connectivity):
    """The vertices of a mesh, a soup or a tetrahedron do not follow its edges."""

    whole: "Input"

    def one(self, name: str, at: Value) -> Value:
        if name.startswith("hedge") or name in ("vertex_after", "vertex_before"):
            self.whole.of_polygons("find half-edges on", OUTLINES | PLACED)
        return super().one(name, at)

    def many(self, name: str, at: Value) -> Array:
        if name in ("primitive_neighbours", "point_hedges"):
            self.whole.of_polygons("find half-edges on", OUTLINES | PLACED)
        return Connectivity(self.whole.hull.traced if name == "point_neighbours" else self.geometry).many(name, at)


class Input:
    def __init__(self, traced: Geometry) -> None:
        self.traced = traced
        self.volumes = {name: volume.kind for name, volume in traced.volumes.items()}
        self.attributes = traced.attributes
        self.has_primitives = traced.has_primitives
        self.running: Volume | None = None  # that the kernel runs over
        self._kept: dict[Hashable, Column] = {}

    def kept(self, what: Hashable, make: Callable[[], Column]) -> Column:
        """A column that is worked out before the kernel runs, once however often it is asked for."""
        if what not in self._kept:
            with ir.outside():
                self._kept[what] = make()
        return self._kept[what]

    @functools.cached_property
    def polygons(self) -> "Input":
        """With every primitive as fine polygons."""
        with ir.outside():
            return self if self.traced.types <= POLYGONS else Input(as_polygons(self.traced))

    @functools.cached_property
    def hull(self) -> "Input":
        """The same points, with polygons in place of meshes, surfaces, soups and tetrahedra."""
        with ir.outside():
            return self if self.traced.types <= OUTLINES | PLACED else Input(faceted(self.traced, is_skin=False))

    def of_polygons(self, doing: str, others: Types = PACKED) -> "Input":
        """Itself, for what can be done only on polygons. Any other primitive, beyond some, stops the cook."""
        with ir.outside():
            refused(self.traced, ANY_TYPE - POLYGONS - others, doing=doing)
        return self

    def unwrapped(self, name: str) -> "Input":
        """With a vertex or point attribute as its positions, if it has one."""
        geometry, by_vertex = self.traced, self.type_of(Owner.VERTEX, name)
        if not (column := self.column(Owner.VERTEX if by_vertex else Owner.POINT, name)):
            return self
        with ir.outside():
            if by_vertex:
                mesh = geometry.topology
                geometry = derive(
                    geometry, points=mesh.points, topology=mesh._replace(points=indices(mesh.points.count))
                )
            return Input(geometry.with_positions(each(geometry.count(), lambda at: convert(column[at], Type.VECTOR))))

    def count(self, owner: Owner) -> Value:
        return self.traced.count(owner).lifted()

    def column(self, owner: Owner, name: str, items: Type | None = None) -> Column | None:
        """That of a plain attribute, or of one that holds arrays of `items`."""
        column = self.traced.column(owner, name)
        return column if column and column.form.items is items else None

    def type_of(self, owner: Owner, name: str) -> Type | None:
        """None if there is no such attribute, or it holds arrays."""
        return self.traced.type_of(owner, name)

    def item_type(self, owner: Owner, name: str) -> Type | None:
        column = self.traced.column(owner, name)
        return column.form.items if column else None

    def has(self, owner: Owner, name: str) -> Value:
        return ir.lift((owner, name) in self.attributes)

    def table(self, owner: Owner, name: str) -> Value:
        """All of an attribute's values, which must exist."""
        return self.traced.columns[owner, name].table

    def attribute(self, owner: Owner, name: str, at: Operand, type: Type, items: Type | None = None) -> Value:
        """One element's attribute, converted to `type`; zero if there is no such attribute or element."""
        if not (column := self.column(owner, name, items)):
            return ir.zero(type)
        with located(f"the attribute {name!r}"):
            return convert(column[at], type)

    def lookup(self, owner: Owner, name: str, type: Type | None = None) -> Lookup:
        """The way to search an attribute, which must be of `type`, or with None an int or a string."""
        stored = self.type_of(owner, name)
        if stored not in ((None, type) if type else (None, Type.INT, Type.STRING)):
            raise Error(f"the attribute {name!r} is of type {stored}, not {type or 'int or string'}")
        return Lookup(self.column(owner, name) or filled(0, 0))

    def holds(self, owner: Owner, at: Value) -> Value:
        return (at >= 0) & (at < self.count(owner))

    @property
    def positions(self) -> Value:
        return self.table(Owner.POINT, "P")

    @property
    def topology(self) -> Topology:
        return topology_tables(self.traced)

    @property
    def lengths_reached(self) -> Value:
        return lengths_reached(self.traced.topology, self.traced.positions).table

    @property
    def connectivity(self) -> Connectivity:
        return _Links(self.traced, self)

    def bounds(self, *, of_points: bool = False) -> tuple[Value, Value]:
        """The corners of the box around the primitives and volumes, or else the points. Zero if there are none."""
        return bounds(self.traced, of_points=of_points)

    def grid(self, key: str) -> Grid:
        volume, running = self.traced.volumes[key], self.running
        return replace(
            grid_of(volume), running=grid_of(running) if running and not (running.region or volume.region) else None
        )

    def about_volume(self, which: Value, type: Type, look: Callable[[Grid], Value]) -> Value:
        """As `from_volume`, for what one volume tells. Of a vector, that is its first or its named component."""

        def finder(field: Field) -> Callable[[], Value]:
            return lambda: look(replace(self.grid(field.key), part=field.part or 0))

        if which.type is not Type.STRING:
            return self._by_number(which, type, list(map(finder, self._fields)))
        named = self._by_name
        named |= {name.removesuffix(".x"): each for name, each in named.items() if name.removesuffix(".x") not in named}
        return _first_match(which, type, [(ir.text(name), finder(field)) for name, field in named.items()])

    def from_volume(self, which: Value, type: Type, look: Callable[[Grid], Value]) -> Value:
        """`look` at the volume of a name or number, as `type`; zero if there is none, as in Houdini.

        Houdini keeps a dense vector as three volumes, so "vel.x" finds a component of "vel", and a vector is also found
        as NAME.x, NAME.y and NAME.z, or as three scalar volumes in a row.
        """

        def one(field: Field) -> Value:
            value = look(self.grid(field.key))
            return value if field.part is None else value[field.part]

        def finder(row: Sequence[Field]) -> Callable[[], Value]:
            are_floats = [each.part is not None or self.volumes[each.key].type is Type.FLOAT for each in row]
            if type is Type.VECTOR and are_floats == [True] * 3:
                return lambda: ir.vector(*(convert(one(each), Type.FLOAT) for each in row))
            return lambda: one(row[0])

        if which.type is not Type.STRING:
            return self._by_number(which, type, [finder(self._fields[at : at + 3]) for at in range(len(self._fields))])
        named = self._by_name
        rows = {name: [field] for name, field in named.items()}
        for stem in (name[:-2] for name in named if name.endswith(".x") and type is Type.VECTOR):
            if len(row := [named[each] for letter in "xyz" if (each := f"{stem}.{letter}") in named]) == 3:
                rows.setdefault(stem, row)
        return _first_match(which, type, [(ir.text(name), finder(row)) for name, row in rows.items()])

    @property
    def _fields(self) -> list[Field]:
        """By number. A vector that is apart from the primitives has only one."""
        return fields(self.volumes) if self.traced.volume_rows else [Field(key, None) for key in self.volumes]

    @property
    def _by_name(self) -> dict[str, Field]:
        parts = [Field(key, at) for key, kind in self.volumes.items() if kind.type.shape for at in range(3)]
        return {f"{each.key}.{'xyz'[each.part or 0]}": each for each in parts} | {
            key: Field(key, None) for key in self.volumes
        }

    def _by_number(self, which: Value, type: Type, finders: list[Callable[[], Value]]) -> Value:
        if self.traced.volume_rows and not self.traced.is_only_volumes:
            which = self.traced.columns[FIELD][which] - 1
        return _first_match(which, type, [(ir.lift(number), find) for number, find in enumerate(finders)])


def _first_match(which: Value, type: Type, choices: list[tuple[Value, Callable[[], Value]]]) -> Value:
    result = ir.zero(type)
    for key, find in reversed(choices):
        matches = which is key if ir.text_of(which) is not None else ir.eq(which, key)
        (result,) = ir.branch(matches, lambda: [convert(find(), type)], lambda: [result])  # noqa: B023
    return result
