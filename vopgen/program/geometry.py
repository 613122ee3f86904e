"""A geometry as a SOP sees it: a schema that Python knows, with counts and columns that only the program does."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from vopgen import ir
from vopgen.geometry import ELEMENTS, POSITIONS, Attribute, Key, Schema, group_key, group_name
from vopgen.geometry.intrinsics import INTRINSICS, intrinsic_key
from vopgen.geometry.primitives import TYPE, PrimType, Types, is_hidden
from vopgen.geometry.schema import group_class, types_in
from vopgen.geometry.volumes import FIELD, NAME
from vopgen.ir import Value
from vopgen.program.casts import widened
from vopgen.program.instructions import Form
from vopgen.program.maps import each
from vopgen.program.operations import filled
from vopgen.program.tracing import Column, Number, Register, Scalar, scalar
from vopgen.program.volume import Volume
from vopgen.types import Owner, Type

_INTS = Form(Type.INT)


class Topology(NamedTuple):
    """Primitive `i` owns the vertices `offsets[i]` up to `offsets[i + 1]`, clockwise seen from the front."""

    offsets: Column
    points: Column  # of each vertex
    closed: Column  # of each primitive, 0 or 1


def form_of(attribute: Attribute) -> Form:
    return Form(attribute.stored, attribute.type if attribute.is_array else None, attribute.bits)


def at_default(attribute: Attribute, count: Number) -> Column:
    return filled(count, attribute.default if attribute.stored.shape else attribute.default[0], form_of(attribute))


@dataclass(frozen=True)
class Geometry:
    """It never changes: each method gives another, which shares the columns that stay the same.

    The points always have `P`. A group is an int attribute under its `group_key`.
    """

    counts: dict[Owner, Scalar]
    attributes: dict[Key, Attribute]
    columns: dict[Key, Column]
    primitives: Topology | None = None  # None if it is sure to have none
    volumes: dict[str, Volume] = field(default_factory=dict)
    is_only_volumes: bool = False
    next_id: Scalar | None = None  # the id for the next point that is emitted
    precision: int = 0  # as in `Schema`. A SOP's result that has none takes its first input's
    agreed: tuple[Column, ...] = ()  # `volume_rows`, as they were when they last agreed with `volumes`

    @staticmethod
    def of(positions: Column, topology: Topology | None = None) -> "Geometry":
        """Points, and perhaps primitives, with no other attribute."""
        counts = {Owner.POINT: positions.count, Owner.VERTEX: scalar(0), Owner.PRIMITIVE: scalar(0)}
        return Geometry(counts, {}, {}).with_column(Owner.POINT, "P", positions).with_topology(topology)

    @staticmethod
    def empty() -> "Geometry":
        return Geometry.of(filled(0, (0, 0, 0)))

    def count(self, owner: Owner = Owner.POINT) -> Scalar:
        return scalar(1) if owner is Owner.DETAIL else self.counts[Owner.VERTEX if owner is Owner.EDGE else owner]

    @property
    def positions(self) -> Column:
        return self.columns[POSITIONS]

    @property
    def has_primitives(self) -> bool:
        """False if it is sure to have none."""
        return self.primitives is not None

    @property
    def topology(self) -> Topology:
        return self.primitives or Topology(filled(1, 0), filled(0, 0), filled(0, 0))

    def column(self, owner: Owner, name: str) -> Column | None:
        return self.columns.get((owner, name))

    def type_of(self, owner: Owner, name: str) -> Type | None:
        """None if there is no such attribute, or it holds arrays."""
        attribute = self.attributes.get((owner, name))
        return attribute.type if attribute and not attribute.is_array else None

    def typed_column(self, owner: Owner, name: str, type: Type) -> Column | None:
        """None unless the attribute is of that type."""
        return self.columns[owner, name] if self.type_of(owner, name) is type else None

    def names(self, owner: Owner) -> list[str]:
        """Those of a class's attributes, without its groups and intrinsics."""
        return [
            key[1] for key in self.attributes if key[0] is owner and group_name(key) is None and not is_hidden(key[1])
        ]

    def groups(self, owner: Owner) -> list[str]:
        return [name for key in self.attributes if group_class(key) is owner and (name := group_name(key)) is not None]

    @property
    def types(self) -> Types:
        """Those that its primitives may have. There need not be one of each."""
        return types_in(self.attributes)

    def is_of(self, types: Collection[PrimType], primitive: Value) -> Value:
        """Inside a kernel, whether a primitive has one of some types. It is a constant if the schema settles that."""
        if self.types.isdisjoint(types) or self.types.issubset(types):
            return ir.lift(not self.types.isdisjoint(types))
        return ir.ne(ir.lift(sum(1 << type for type in types)) >> self.columns[TYPE][primitive] & 1, 0)

    def of_types(self, types: Collection[PrimType]) -> Column:
        """Flags for the primitives."""
        return each(self.count(Owner.PRIMITIVE), lambda at: self.is_of(types, at))

    def intrinsic(self, name: str) -> Column:
        """One of `INTRINSICS`."""
        attribute = INTRINSICS[name].attribute
        with ir.outside():
            return self.columns.get(intrinsic_key(name)) or at_default(attribute, self.count(Owner.PRIMITIVE))

    def with_intrinsic(self, name: str, column: Column) -> Self:
        key = intrinsic_key(name)
        return self.with_column(*key, column, self.attributes.get(key, INTRINSICS[name].attribute))

    def as_type(self, type: PrimType, chosen: Column | None = None, **intrinsics: Column) -> Self:
        """With every primitive, or the chosen ones, of one type."""

        def either(new: Column, old: Column) -> Column:
            return each(old.count, lambda at: ir.select(ir.ne(chosen[at], 0), new[at], old[at])) if chosen else new

        count = self.count(Owner.PRIMITIVE)
        types = either(filled(count, type.value), self.columns.get(TYPE) or filled(count, 0))
        made = self.with_types(types, self.types | {type} if chosen else {type})
        for name, column in intrinsics.items():
            made = made.with_intrinsic(name, either(column, self.intrinsic(name)))
        return made

    def with_types(self, column: Column, types: Collection[PrimType]) -> Self:
        """`types` are all that the column may hold. Those that can be moved get a transform, for SOPs to move."""
        made = self.with_column(
            *TYPE, column, Attribute.named(TYPE[1], Type.INT)._replace(types=tuple(sorted(map(int, types))))
        )
        is_placed = not INTRINSICS["transform"].types.isdisjoint(types)
        return made.with_intrinsic("transform", made.intrinsic("transform")) if is_placed else made

    def without_types(self, gone: Collection[PrimType]) -> Self:
        """Less the columns that only some types need, where the caller knows that no primitive has one of those."""
        left = self.types.difference(gone)
        made = self.without(intrinsic_key(name) for name, each in INTRINSICS.items() if left.isdisjoint(each.types))
        return made.without([TYPE]) if left <= {PrimType.POLYGON} else made.with_types(self.columns[TYPE], left)

    def with_column(self, owner: Owner, name: str, column: Column, attribute: Attribute | None = None) -> Self:
        """Set or add an attribute. Unless it is given, one of the same type keeps its role and its default.

        An attribute of 64 bits stays so, and one of 32 takes the width of the column.
        """
        key, held = (owner, name), self.attributes.get((owner, name))
        if attribute is None:
            is_alike = held is not None and form_of(held).at(column.bits) == column.form
            items = column.form.items
            attribute = held if held and is_alike else Attribute.named(name, items or column.type, items is not None)
        column = widened(column, attribute.bits, name)
        attribute = attribute._replace(bits=column.bits)
        if form_of(attribute) != column.form:
            raise TypeError(f"a column of {column.form} for {attribute}")
        column = Column(column.register, column.form, self.count(owner), name)
        return replace(self, attributes=self.attributes | {key: attribute}, columns=self.columns | {key: column})

    def with_bits(self, key: Key, bits: int) -> Self:
        """With an attribute stored in another width."""
        column = self.columns[key]
        column = (replace(column, name="") if column.type.is_floating else column).at(bits)  # rounding is meant
        return self.with_column(*key, column, self.attributes[key]._replace(bits=column.bits))

    def with_positions(self, positions: Column) -> Self:
        return self.with_column(*POSITIONS, positions)

    def with_topology(self, topology: Topology | None) -> Self:
        """It is for the caller to see that the attributes of vertices and primitives still fit; `derive` does."""
        vertices, primitives = (topology.points.count, topology.closed.count) if topology else (scalar(0), scalar(0))
        counts = self.counts | {Owner.VERTEX: vertices, Owner.PRIMITIVE: primitives}
        return replace(self, counts=counts, primitives=topology)

    def with_voxels(self, name: str, voxels: Column) -> Self:
        return replace(self, volumes=self.volumes | {name: self.volumes[name].with_voxels(voxels)})

    @property
    def volume_rows(self) -> tuple[Column, ...]:
        """The columns that say where its volumes are, which are the first four, and then which they are."""
        if FIELD not in self.columns:
            return ()
        keys = [POSITIONS, intrinsic_key("transform"), FIELD, NAME]
        keys += [group_key(Owner.PRIMITIVE, name) for name in self.groups(Owner.PRIMITIVE)]
        return *self.topology[:2], *(self.columns[key] for key in keys if key in self.columns)

    def agrees(self, first: int = 0) -> bool:
        """Whether the `volume_rows` from one on are as they were. If not, the engine has to look at them."""
        now, then = ([each.register for each in columns[first:]] for columns in (self.volume_rows, self.agreed))
        return now == then and bool(self.volume_rows) <= bool(self.volumes)

    def as_agreed(self) -> Self:
        """For a caller that has kept the volumes and their primitives in step."""
        return replace(self, agreed=self.volume_rows)

    def without(self, keys: Iterable[Key]) -> Self:
        """Less some attributes and groups. `P` stays."""
        gone = set(keys) - {POSITIONS}
        attributes = {key: each for key, each in self.attributes.items() if key not in gone}
        return replace(self, attributes=attributes, columns={key: self.columns[key] for key in attributes})

    @property
    def schema(self) -> Schema:
        layouts: dict[object, int] = {}
        volumes = [
            (name, volume.kind._replace(layout=layouts.setdefault(volume.layout, len(layouts))))
            for name, volume in self.volumes.items()
        ]
        flags = self.has_primitives, self.is_only_volumes and bool(volumes), self.next_id is not None
        return Schema(self.attributes.items(), volumes, *flags, self.precision)

    def registers(self) -> list[Register]:
        """In the order of the schema."""
        parts: list[Column | Scalar] = [self.counts[owner] for owner in ELEMENTS]
        parts += [self.columns[key] for key in self.attributes]
        registers = [part.register for part in (*parts, *(self.primitives or ()))]
        registers += [part.register for volume in self.volumes.values() for part in volume.parts]
        return registers + ([] if self.next_id is None else [self.next_id.register])

    @staticmethod
    def from_registers(schema: Schema, registers: Iterator[Register] | Callable[[], Register]) -> "Geometry":
        """The inverse of `registers`."""
        following = registers if callable(registers) else registers.__next__
        counts = {owner: Scalar(following(), Type.INT) for owner in ELEMENTS}
        if not schema.has_primitives:
            counts |= dict.fromkeys((Owner.VERTEX, Owner.PRIMITIVE), scalar(0))
        lengths: Mapping[Owner, Scalar] = counts | {Owner.DETAIL: scalar(1)}
        columns = {
            key: Column(following(), form_of(each), lengths[key[0]], key[1]) for key, each in schema.attributes.items()
        }
        topology = None
        if schema.has_primitives:
            with ir.outside():
                sizes = counts[Owner.PRIMITIVE] + 1, counts[Owner.VERTEX], counts[Owner.PRIMITIVE]
            topology = Topology(
                *(Column(following(), _INTS, *each) for each in zip(sizes, Topology._fields, strict=True))
            )
        volumes: dict[str, Volume] = {}
        by_layout: dict[int, Volume] = {}
        for name, kind in schema.volumes.items():
            volumes[name] = Volume.from_registers(kind, name, following, by_layout.get(kind.layout))
            by_layout.setdefault(kind.layout, volumes[name])
        next_id = Scalar(following(), Type.INT) if schema.has_ids else None
        facts = schema.is_only_volumes, next_id, schema.precision
        return Geometry(counts, dict(schema.attributes), columns, topology, volumes, *facts).as_agreed()
