"""What readers and writers share: checks and conversions of a geometry's arrays."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vopgen import dictionaries
from vopgen.data import (
    GROUP_PREFIX,
    Array,
    GeometryData,
    Ragged,
    Topology,
    Values,
    as_dictionaries,
    as_floats,
    as_stored,
    bits_of,
    type_of,
)
from vopgen.errors import Error, located, unknown
from vopgen.geometry.rows import even_offsets as even_offsets
from vopgen.geometry.rows import offsets_of as offsets_of
from vopgen.geometry.rows import string_table as string_table
from vopgen.geometry.rows import take as take
from vopgen.geometry.rows import values_to_runs as values_to_runs
from vopgen.geometry.schema import default_of
from vopgen.geometry.validity import check_primitives, checked_volume
from vopgen.types import Owner, Type

Kind = Type | None  # of an attribute; None for an array

_SHAPES = {1: (), 2: (2,), 3: (3,), 4: (4,), 9: (3, 3), 16: (4, 4)}
_NARROW = (np.dtype(np.float32), np.dtype(np.int32))
_BLOCK = 2**17
MOST_VOXELS = 2**31 - 1  # in one file
QUATERNIONS = ("orient", "rot")


def stored(values: Array, bits: int | None = None) -> Array:
    """Values as a geometry holds them: floats or ints of 32 or 64 bits, or objects.

    Unsigned ints of 32 bits take 64 only if one needs that.
    """
    if values.dtype.hasobject and values.ndim == 1 and type_of(values) is Type.DICT:
        return as_dictionaries(values)
    if values.dtype in _NARROW and bits != 64:
        return values
    if values.dtype.kind in "OUT":
        return values.astype(object, copy=False)
    if values.dtype.kind not in "biuf":
        raise Error(f"holds {values.dtype}; expected numbers or text")
    return as_stored(values, bits or (32 if values.itemsize <= 4 else 64))


def narrowed(values: Array) -> Array:
    """As `stored`, for what always has 32 bits, such as indices."""
    if bits_of(values := stored(values, 32)) == 64:
        extreme = max(int(values.min()), int(values.max()), key=abs)
        raise Error(f"holds the integer {extreme}, which does not fit in 32 bits")
    return values


def stored_as_floats(values: Array) -> Array:
    """Ints become floats of the fewer bits that hold them."""
    if values.dtype.kind == "f":
        return stored(values)
    return values.astype(np.float64 if values.size and np.abs(values, dtype=np.float64).max() > 2**24 else np.float32)


def is_far_away(positions: Array) -> bool:
    """Whether points are so far from the origin, for their spread, that 32 bits keep few digits of their shape."""
    for some in (positions[:: len(positions) // 256 + 1], positions):
        low, high = (np.array([f.reduce(axis, initial=np.nan) for axis in some.T]) for f in (np.fmin, np.fmax))
        with np.errstate(all="ignore"):
            if not 64 * (high - low).max() <= np.maximum(-low, high).max() >= 1024:
                return False
    return True


def as_positions(doubles: Array) -> Array:
    """For a file that states no width: in 32 bits, unless they are far away and those would move them."""
    floats = as_floats(doubles)
    with np.errstate(invalid="ignore"):
        is_moved = is_far_away(doubles) and (np.abs(doubles - floats) > np.ptp(doubles, axis=0).max() / 2**18).any()
    return doubles if is_moved else floats


def kinds_of(geometry: GeometryData, *owners: Owner) -> dict[tuple[Owner, str], Kind]:
    """Of the attributes of these owners, or of all."""
    return {
        (owner, name): None if isinstance(values, Ragged) else type_of(values)
        for owner in owners or geometry.attributes
        for name, values in geometry.attributes[owner].items()
    }


def components(values: Array) -> list[Array]:
    """A flat view of each component, a matrix's by rows."""
    return [values[(slice(None), *index)] for index in np.ndindex(values.shape[1:])]


def width(values: Array) -> int:
    return math.prod(values.shape[1:])


def size_range(offsets: Array) -> tuple[int, int]:
    """The least and the greatest size of the lists, if there are any. They are worked out within the cache."""
    ranges = []
    for begin in range(0, len(offsets) - 1, _BLOCK):
        sizes = np.diff(offsets[begin : begin + _BLOCK + 1])
        ranges += [int(sizes.min()), int(sizes.max())]
    return min(ranges, default=0), max(ranges, default=0)


def check_indices(indices: Array, count: int, what: str, base: int = 0) -> None:
    # Seen as unsigned, a negative index is too large as well, so one pass settles the usual case.
    if indices.size and (indices.dtype != np.int32 or indices.view(np.uint32).max() >= min(count, 2**31)):
        for extreme in (int(indices.max()), int(indices.min())):
            if not 0 <= extreme < count:
                raise Error(f"refers to {what} {extreme + base}, but there are only {count}")


def only_primitives(geometry: GeometryData, chosen: Array) -> GeometryData:
    """The geometry with all its points, but only the primitives where `chosen` is true."""
    if chosen.all():
        return geometry
    topology = geometry.topology
    sizes = np.diff(topology.offsets)
    rows = {Owner.PRIMITIVE: np.flatnonzero(chosen), Owner.VERTEX: np.flatnonzero(chosen[topology.vertex_primitives()])}
    kept = {owner: {n: take(v, rows[owner]) for n, v in geometry.attributes[owner].items()} for owner in rows}
    topology = Topology(offsets_of(sizes[chosen]), topology.points[rows[Owner.VERTEX]], topology.closed[chosen])
    return replace(geometry, attributes=geometry.attributes | kept, topology=topology)


def joined(parts: Sequence[dict[str, Values]], counts: Sequence[int]) -> dict[str, Values]:
    """The attributes of several runs of elements, end to end. A run that lacks one gets its default."""
    if len(parts) == 1:
        return parts[0]
    whole: dict[str, Values] = {}
    for name, sample in {name: values for part in parts for name, values in part.items()}.items():
        runs: list[Any] = [
            part.get(name, _defaults(name, sample, count)) for part, count in zip(parts, counts, strict=True)
        ]
        items = [run.values if isinstance(run, Ragged) else run for run in runs]
        if len({(type(run), item.shape[1:], item.dtype == object) for run, item in zip(runs, items, strict=True)}) > 1:
            raise Error(f"the attribute {name!r} has different types in different parts")
        whole[name] = values = stored(np.concatenate(items), max(map(bits_of, items)))
        if isinstance(sample, Ragged):
            offsets = offsets_of(np.concatenate([np.diff(run.offsets) for run in runs]))
            whole[name] = Ragged(offsets, values, sample.is_tuple)
    return whole


def merged(parts: Sequence[GeometryData]) -> GeometryData:
    """The parts of one file as one geometry."""
    if len(parts) < 2:
        return parts[0] if parts else GeometryData()
    attributes = {Owner.DETAIL: {n: v for part in parts for n, v in part.attributes[Owner.DETAIL].items()}}
    for owner in (Owner.POINT, Owner.VERTEX, Owner.PRIMITIVE):
        attributes[owner] = joined([part.attributes[owner] for part in parts], [part.count(owner) for part in parts])
    starts = np.cumsum([0, *(len(part.positions) for part in parts)])
    offsets = offsets_of(np.concatenate([np.diff(part.topology.offsets) for part in parts]))
    points = np.concatenate([part.topology.points + start for part, start in zip(parts, starts, strict=False)])
    topology = Topology(offsets, points, np.concatenate([part.topology.closed for part in parts]))
    roles = {name: role for part in parts for (_, name), role in part.roles.items()}  # whose classes may have changed
    held = [(owner, name) for owner, names in attributes.items() for name in names if name in roles]
    return GeometryData(attributes, topology, roles={key: roles[key[1]] for key in held})


def _defaults(name: str, like: Values, count: int) -> Values:
    if isinstance(like, Ragged):
        return Ragged(np.zeros(count + 1, np.int32), like.values[:0])
    shape, type = like.shape[1:], type_of(like)
    if type is Type.DICT:
        return dictionaries.column([""]).repeat(count)
    default = default_of({"Alpha": "Cd", "rot": "orient"}.get(name, name), type)
    return np.full((count, *shape), "" if type is Type.STRING else np.reshape(default, shape), like.dtype)


def shaped(rows: Array) -> Values:
    """A table with a row an element as an attribute: of the VEX type with that many components, or else a tuple."""
    rows = stored(rows)
    count, size = rows.shape
    if size == 1 or (rows.dtype.kind == "f" and size in _SHAPES):
        return rows.reshape(count, *_SHAPES[size])
    return Ragged(even_offsets(count, size), rows.reshape(-1), is_tuple=True)


def whole_array(values: Array) -> Ragged:
    """A detail attribute that holds all of `values`."""
    return Ragged(np.array([0, len(values)], np.int32), stored(values))


def leading_columns(values: Values) -> list[Array]:
    """Three numbers to stand for each value: its first components, a string's number or an array's length."""
    if isinstance(values, Ragged):
        values = np.diff(values.offsets).astype(np.int32)
    elif values.dtype == object:
        values = string_table(values)[1]
    return [*components(values), *[np.broadcast_to(np.float32(0), len(values))] * 3][:3]


def point_attribute(geometry: GeometryData, name: str) -> Values:
    """Where there are no points, as before a solver starts, any name will do."""
    if name not in geometry.points and len(geometry.positions):
        raise Error(unknown("point attribute", name, geometry.points))
    return geometry.points.get(name, geometry.positions)


def in_place_of_p(geometry: GeometryData, name: str) -> GeometryData:
    """The geometry with a point attribute as its positions. The attribute also stays, whole, under its own name."""
    columns = leading_columns(point_attribute(geometry, name))
    positions = np.stack(columns, axis=1, dtype=f"float{bits_of(columns[0])}")
    attributes = geometry.attributes | {Owner.POINT: geometry.points | {"P": positions}}
    return replace(geometry, attributes=attributes)


def checked(geometry: GeometryData) -> GeometryData:
    """The geometry with its arrays as they are `stored`, once its counts and indices are known to agree."""
    topology = geometry.topology
    check_offsets(topology.offsets, len(topology.closed), len(topology.points), "the primitives")
    if topology.points.size:
        with located("a primitive"):
            check_indices(topology.points, geometry.count(Owner.POINT), "point")
    attributes: dict[Owner, dict[str, Values]] = {owner: {} for owner in geometry.attributes}
    for owner, owned in geometry.attributes.items():
        count = geometry.count(owner) if owned else 0
        for name, values in owned.items():
            if isinstance(values, np.ndarray) and values.dtype in _NARROW and len(values) == count:
                attributes[owner][name] = values
                continue
            with located(f"{owner} attribute {name!r}"):
                if len(values) != count:
                    raise Error(f"has {len(values)} values for {count} elements")
                if isinstance(values, Ragged):
                    check_offsets(values.offsets, len(values), len(values.values), "its arrays")
                    attributes[owner][name] = Ragged(narrowed(values.offsets), stored(values.values), values.is_tuple)
                else:
                    attributes[owner][name] = stored(values, 32 if name.startswith(GROUP_PREFIX) else None)
    positions = attributes[Owner.POINT]["P"]
    if isinstance(positions, Ragged) or positions.shape[1:] != (3,) or positions.dtype == object:
        raise Error("P must have three numbers a point")
    attributes[Owner.POINT]["P"] = stored_as_floats(positions)
    topology = Topology(narrowed(topology.offsets), narrowed(topology.points), topology.closed.astype(bool, copy=False))
    volumes = {name: checked_volume(name, volume) for name, volume in geometry.volumes.items()}
    geometry = replace(geometry, attributes=attributes, topology=topology, volumes=volumes, means_widths=True)
    check_primitives(geometry)
    return geometry


def with_dictionaries_as_text(geometry: GeometryData) -> GeometryData:
    """For a format that has none. The text is JSON."""

    def plain(values: Values) -> Values:
        if isinstance(values, Ragged):
            return replace(values, values=np.asarray(plain(values.values)))
        if not values.dtype.hasobject or type_of(values) is not Type.DICT:
            return values
        distinct, indices = string_table(values)
        texts: Array = np.array(list(map(str, distinct)), object)[indices]
        return texts

    attributes = {
        owner: {name: plain(each) for name, each in held.items()} for owner, held in geometry.attributes.items()
    }
    return replace(geometry, attributes=attributes)


def check_offsets(offsets: Array, count: int, total: int, what: str) -> None:
    has_ends = offsets.shape == (count + 1,) and offsets[0] == 0 and offsets[-1] == total
    if not has_ends or (count and (offsets[1:] < offsets[:-1]).any()):
        raise Error(f"the offsets of {what} must be {count + 1} numbers that rise from 0 to {total}")
