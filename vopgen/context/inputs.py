"""A whole geometry as a kernel reads it, by index or position. It is seen as it was before the step."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from vopgen import ir
from vopgen.context.contents import Contents, attribute_slot
from vopgen.errors import Error, located
from vopgen.ir import Operand, Slot, Value
from vopgen.library.conversion import convert
from vopgen.library.lookups import Lookup
from vopgen.library.topology import Topology
from vopgen.library.volumes import Grid
from vopgen.types import Owner, Type


@dataclass(frozen=True)
class Input:
    name: str
    contents: Contents

    def count(self, owner: Owner) -> Value:
        if owner is Owner.DETAIL:
            return ir.lift(1)
        return ir.uniform(Slot("count", (self.name, str(owner))), Type.INT)

    def has(self, owner: Owner, name: str) -> Value:
        """Whether an attribute exists. This is a constant, unless a following step makes it."""
        if self.contents.type_of(owner, name) is None or (owner, name) in self.contents.attributes:
            return ir.lift((owner, name) in self.contents.attributes)
        return ir.uniform(Slot("has", (self.name, str(owner), name)), Type.BOOL)

    def table(self, owner: Owner, name: str) -> Value:
        """All of an attribute's values. The table is empty while the attribute does not exist."""
        return ir.table(attribute_slot(self.name, owner, name))

    def attribute(self, owner: Owner, name: str, at: Operand, type: Type) -> Value:
        """One element's attribute, converted to `type`; zero if there is no such attribute or element."""
        stored = self.contents.type_of(owner, name)
        if stored is None:
            return ir.zero(type)
        with located(f"the attribute {name!r}"):
            return convert(ir.gather(self.table(owner, name), at, stored), type)

    def lookup(self, owner: Owner, name: str, type: Type | None = None) -> Lookup:
        """The way to search an attribute, which must be of `type`, or with None an int or a string."""
        stored = self.contents.type_of(owner, name)
        if stored not in ((None, type) if type else (None, Type.INT, Type.STRING)):
            raise Error(f"the attribute {name!r} is of type {stored}, not {type or 'int or string'}")
        return Lookup(self.name, owner, name)

    def holds(self, owner: Owner, at: Value) -> Value:
        return (at >= 0) & (at < self.count(owner))

    @property
    def positions(self) -> Value:
        return self.table(Owner.POINT, "P")

    @property
    def topology(self) -> Topology:
        return Topology(*(ir.table(Slot("topology", (self.name, part))) for part in Topology._fields))

    def bounds(self, *, of_points: bool = False) -> tuple[Value, Value]:
        """The corners of the box around the primitives and volumes, or else the points. Zero if there are none."""
        table = ir.table(Slot("bounds", (self.name, "points" if of_points else "primitives")))
        return ir.fetch(table, 0, Type.VECTOR), ir.fetch(table, 1, Type.VECTOR)

    def grid(self, name: str) -> Grid:
        kind = self.contents.volumes[name]

        def known(what: str, type: Type) -> Value:
            return ir.uniform(Slot("volume", (self.name, name, what)), type)

        return Grid(
            values := self.table(Owner.VOXEL, name),
            ir.table(Slot("packed", values.attr.key)),
            kind.type,
            (known("resx", Type.INT), known("resy", Type.INT), known("resz", Type.INT)),
            known("corner", Type.VECTOR),
            known("axes", Type.MATRIX3),
            known("inverse", Type.MATRIX3),
            kind.is_aligned,
            kind.border,
            known("border_value", Type.FLOAT),
        )

    def about_volume(self, which: Value, type: Type, look: Callable[[Grid], Value]) -> Value:
        """As `from_volume`, for what one volume tells. Of a vector, that is its first or its named component."""
        choices: list[tuple[Value, str, int]] = []
        for number, (name, kind) in enumerate(self.contents.volumes.items()):
            if which.type is not Type.STRING:
                choices.append((ir.lift(number), name, 0))
                continue
            choices += [(ir.text(each), name, 0) for each in (name, name.removesuffix(".x"))]
            choices += [(ir.text(f"{name}.{c}"), name, at) for at, c in enumerate("xyz") if kind.type is Type.VECTOR]

        def finder(name: str, part: int) -> Callable[[], Value]:
            return lambda: look(replace(self.grid(name), part=part))

        return _first_match(which, type, [(key, finder(name, part)) for key, name, part in dict.fromkeys(choices)])

    def from_volume(self, which: Value, type: Type, look: Callable[[Grid], Value]) -> Value:
        """`look` at the volume of a name or number, as `type`; zero if there is none, as in Houdini.

        Houdini keeps a vector as three volumes, so "vel.x" finds a component of "vel", and a vector is also found as
        NAME.x, NAME.y and NAME.z, or as three scalar volumes in a row.
        """
        volumes = self.contents.volumes
        names = list(volumes)

        def whole(name: str) -> Callable[[], Value]:
            return lambda: look(self.grid(name))

        def joined(parts: list[str]) -> Callable[[], Value] | None:
            if type is Type.VECTOR and [volumes[p].type for p in parts if p in volumes] == [Type.FLOAT] * 3:
                return lambda: ir.vector(*(convert(whole(part)(), Type.FLOAT) for part in parts))
            return None

        def component(name: str, axis: int) -> Callable[[], Value]:
            return lambda: whole(name)()[axis]

        choices: list[tuple[Value, Callable[[], Value]]] = []
        for number, name in enumerate(names):
            if which.type is not Type.STRING:
                choices.append((ir.lift(number), joined(names[number : number + 3]) or whole(name)))
                continue
            choices.append((ir.text(name), whole(name)))
            if volumes[name].type is Type.VECTOR:
                choices += [(ir.text(f"{name}.{letter}"), component(name, at)) for at, letter in enumerate("xyz")]
            if name.endswith(".x") and (vector := joined([name[:-1] + letter for letter in "xyz"])):
                choices.append((ir.text(name[:-2]), vector))

        return _first_match(which, type, choices)


def _first_match(which: Value, type: Type, choices: list[tuple[Value, Callable[[], Value]]]) -> Value:
    result = ir.zero(type)
    for key, find in reversed(choices):
        matches = which is key if ir.text_of(which) is not None else ir.eq(which, key)
        (result,) = ir.branch(matches, lambda: [convert(find(), type)], lambda: [result])  # noqa: B023
    return result
