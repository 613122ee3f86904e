"""Packing geometry, and unpacking it. What is packed lives on the host, and goes to a device once to be unpacked."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from vopgen import data as arrays
from vopgen import dictionaries, ir
from vopgen.algorithms.copies import Copies, copies_from, placer
from vopgen.algorithms.primitives import polygons
from vopgen.algorithms.runs import rank, reduce, tally
from vopgen.algorithms.transforms import transformed
from vopgen.data import Array, GeometryData, Ragged
from vopgen.errors import Error
from vopgen.geometry import ELEMENTS, POSITIONS, Schema
from vopgen.geometry.intrinsics import CONTENTS, HELD_FIELD, HOLDER
from vopgen.geometry.packed import DEEPEST, Embedded, end_to_end, facts_of
from vopgen.geometry.primitives import PrimType
from vopgen.geometry.rows import offsets_of
from vopgen.geometry.schema import united_schemas
from vopgen.geometry.volumes import FIELD, check_count, fields, fields_of, volume_of
from vopgen.ir import Value
from vopgen.library import transforms
from vopgen.library.arithmetic import multiply
from vopgen.program import Column, Form, Geometry, Scalar, Topology, derived, each, filled, host, read, take
from vopgen.program.geometry import form_of
from vopgen.program.operations import require_within_limit
from vopgen.types import ATTRIBUTE_OWNERS, Owner, Type

_INTS = Form(Type.INT)


def packed(
    source: Geometry, *, is_centred: bool, by: tuple[Owner, str] | None = None, as_fragments: bool = False
) -> tuple[Geometry, Column]:
    """One primitive, or one for each value of an attribute, in place; and the first element that each one holds."""
    if depth_of(source.schema) >= DEEPEST:
        raise Error(f"packed primitives would be nested over {DEEPEST} deep")
    parts: list[Any] = [*(source.columns[key] for key in source.attributes), *source.topology]
    parts += [part for volume in source.volumes.values() for part in volume.parts]
    contents, centres, firsts = _embedded(*parts, schema=source.schema, by=by, as_fragments=as_fragments)
    pivots = centres.as_long_as(contents.count) if is_centred else filled(contents.count, (0, 0, 0))
    made = Geometry.of(pivots, polygons(contents.count, 1, lambda at, _: at, closed=False))
    made = made.as_type(PrimType.FRAGMENT if as_fragments else PrimType.PACKED, pivot=pivots, geometry=contents)
    held = made.attributes[CONTENTS]._replace(contents=united_schemas([source.schema]))
    return made.with_column(*CONTENTS, contents, held), firsts.as_long_as(contents.count)


@host(Type.STRING, Type.VECTOR, Type.INT, takes_any_width=True)
def _embedded(*given: Any, schema: Schema, by: tuple[Owner, str] | None, as_fragments: bool) -> tuple[Array, ...]:
    def own(values: Any) -> Any:
        if isinstance(values, tuple):
            return dictionaries.column(values[0])[values[1]]
        return values if isinstance(values, Ragged) else values.copy(order="K")

    held: dict[Owner, dict[str, Any]] = {owner: {} for owner in ATTRIBUTE_OWNERS}
    for (owner, name), values in zip(schema.attributes, given, strict=False):
        held[owner][name] = own(values)
    offsets, points, closed, *rest = given[len(schema.attributes) :]
    parts = (own(each) if isinstance(each, np.ndarray) else each for each in rest)
    volumes = {key: volume_of(kind, [next(parts) for _ in kind.parts]) for key, kind in schema.volumes.items()}
    topology = arrays.Topology(own(offsets), own(points), closed != 0)
    made = [
        whole := Embedded.of(
            GeometryData(held, topology, volumes, means_widths=True, **facts_of(dict(schema.attributes)))
        )
    ]
    firsts = [0]
    if by:
        pieces = whole.pieces(*by)
        made = [
            whole.fragment(by[1], name) if as_fragments else Embedded.of(pieces.named(name)) for name in pieces.values
        ]
        firsts = [pieces.members(number)[0] for number in range(len(made))]
    centres = np.reshape([each.bounds for each in made], (-1, 2, 3)).mean(axis=1)
    return np.array(made, object), centres, np.array(firsts, np.int32)


@derived
def _distinct(contents: Column) -> tuple[Column, Column]:
    """Each primitive's place among the distinct contents, and those, in no order that may reach a result."""
    ranks, sets, count = rank(contents)
    return ranks, take(contents, each(count, sets.first))


@derived
def _measured(contents: Column) -> tuple[Column, Column, Column]:
    lows, highs, sizes = _measures(_distinct(contents)[1])
    return lows, highs, sizes


@host(Type.VECTOR, Type.VECTOR, Type.FLOAT)
def _measures(contents: Array) -> tuple[Array, Array, Array]:
    boxes = np.reshape([each.bounds if each else np.zeros((2, 3)) for each in contents], (-1, 2, 3))
    return boxes[:, 0], boxes[:, 1], np.minimum([each.unpacked_size if each else 0.0 for each in contents], 1e20)


def own_box(geometry: Geometry, primitive: Value) -> tuple[Value, Value]:
    """Inside a kernel, the corners of the box round what a primitive holds, before it is placed."""
    with ir.outside():
        (numbers, _), (lows, highs, _) = _distinct(held := geometry.intrinsic("geometry")), _measured(held)
    return lows[numbers[primitive]], highs[numbers[primitive]]


def full_transform(geometry: Geometry, primitive: Value) -> Value:
    """Inside a kernel, the 4 x 4 matrix from a primitive's own space. It may follow its point's `orient` and so on."""
    point, axes = (
        geometry.topology.points[geometry.topology.offsets[primitive]],
        geometry.intrinsic("transform")[primitive],
    )
    local = transforms.affine(axes, -multiply(geometry.intrinsic("pivot")[primitive], axes))
    plain = transforms.translate(local, geometry.positions[point])
    if not (follows := geometry.column(Owner.PRIMITIVE, "intrinsic:pointinstancetransform")):
        return plain
    return ir.select(
        ir.ne(follows[primitive], 0), multiply(local, placer(geometry, implies_normals=False)(point)), plain
    )


def depth_of(schema: Schema) -> int:
    """How many levels of packed primitives it may have."""
    inner = schema.attributes[CONTENTS].contents if CONTENTS in schema.attributes else None
    return 1 + depth_of(inner) if inner else 0


def require_room_to_unpack(geometry: Geometry) -> None:
    """Before unpacking every level, since a few kilobytes can stand for any number of elements."""
    (numbers, distinct), sizes = _distinct(held := geometry.intrinsic("geometry")), _measured(held)[2]
    uses = tally(numbers, distinct.count)
    total = read(reduce(each(uses.count, lambda at: ir.to_float(uses[at]) * sizes[at]), lambda a, b: a + b))
    require_within_limit(total, "unpacking would make about {:.3g} elements")


def unpacked(geometry: Geometry, *, moves: bool = True) -> tuple[Copies, Mapping[str, Column]]:
    """What its primitives hold, one after another; and for each primitive, the detail attributes of that.

    A volume is only a primitive, until `with_held_volumes` has given it its voxels.
    """
    schema = geometry.attributes[CONTENTS].contents or united_schemas([])
    numbers, distinct = _distinct(geometry.intrinsic("geometry"))
    forms = [*[_INTS] * 6, *map(form_of, schema.attributes.values())]
    *starts, offsets, points, closed = (made := _laid_out.giving(forms)(distinct, schema=schema))[:6]
    columns = dict(zip(schema.attributes, made[6:], strict=True))
    counts: dict[Owner, Scalar] = dict(
        zip(ELEMENTS, (columns[POSITIONS].count, points.count, closed.count), strict=True)
    )
    library = Geometry(counts, {}, {}, Topology(offsets, points, closed) if schema.has_primitives else None)
    for key, attribute in schema.attributes.items():
        library = library if key[0] is Owner.DETAIL else library.with_column(*key, columns[key], attribute)
    result, owners = copies_from(library, starts, numbers)
    if moves:
        matrices = each(numbers.count, lambda at: full_transform(geometry, at))
        result = transformed(result, lambda owner, at: matrices[owners[owner][at]], dict.fromkeys(ELEMENTS))
    if FIELD in result.columns:
        result = result.with_column(*HELD_FIELD, result.columns[FIELD]).without([FIELD])
        result = result.with_column(*HOLDER, take(geometry.intrinsic("geometry"), owners[Owner.PRIMITIVE]))
    details = {name: take(column, numbers) for (owner, name), column in columns.items() if owner is Owner.DETAIL}
    return Copies(result, owners), details


def with_held_volumes(data: GeometryData) -> GeometryData:
    """With the volumes whose primitives were `unpacked`, once each. Loading it places a copy at each primitive."""
    held: dict[str, Any] = dict(data.attributes[Owner.PRIMITIVE])
    holders, inner = held.pop(HOLDER[1]), held.pop(HELD_FIELD[1])
    check_count(len(rows := np.flatnonzero(inner)))
    numbers = np.array(held.get(FIELD[1], np.zeros_like(inner)))
    volumes, firsts = dict(data.volumes), dict[Embedded, int]()
    count = len(fields_of(volumes))
    for holder in dict.fromkeys(holders[rows]):
        firsts[holder], count = count, count + len(fields(holder.schema.volumes))
        volumes |= {f"{holder}/{key}": each for key, each in holder.data.volumes.items()}
    numbers[rows] = inner[rows] + [firsts[holder] for holder in holders[rows]]
    return replace(data, attributes=data.attributes | {Owner.PRIMITIVE: held | {FIELD[1]: numbers}}, volumes=volumes)


@host()
def _laid_out(contents: Array, schema: Schema) -> list[Any]:
    """As `by_piece` leaves a geometry, with a row of detail attributes for each piece."""
    parts = [each.data if each else GeometryData() for each in contents]
    starts = [offsets_of(np.array([part.count(owner) for part in parts], np.int64)) for owner in ELEMENTS]
    meshes = zip(*(vars(part.topology).values() for part in parts), strict=True)
    topology = [np.concatenate(each).astype(np.int32) for each in meshes] or [np.zeros(0, np.int32)] * 3
    return [*starts, *topology, *(end_to_end(parts, *each) for each in schema.attributes.items())]
