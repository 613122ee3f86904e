"""Other primitives as polygons, for the SOPs and the files that know no others."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from vopgen import ir
from vopgen.algorithms import facing
from vopgen.algorithms.connectivity import topology_tables
from vopgen.algorithms.merging import merge
from vopgen.algorithms.metaballs import skin
from vopgen.algorithms.packing import depth_of, require_room_to_unpack, unpacked
from vopgen.algorithms.places import Places
from vopgen.algorithms.primitives import take_primitives
from vopgen.algorithms.removal import keep, remove_primitives
from vopgen.algorithms.runs import any_of, reduce, where
from vopgen.algorithms.selection import both, inverted
from vopgen.algorithms.tessellation import Detail, sampled
from vopgen.algorithms.volumes import without_volumes
from vopgen.errors import Error
from vopgen.geometry import ELEMENTS, POSITIONS, Key, Role
from vopgen.geometry.intrinsics import CHOSEN, HOLDER, SOURCES, UVW, intrinsic_key
from vopgen.geometry.primitives import (
    ANY_TYPE,
    CURVES,
    FACETED,
    LATTICES,
    PACKED,
    PATCHES,
    PLACED,
    POLYGONS,
    QUADRICS,
    VOLUMES,
    PrimType,
    Types,
    is_hidden,
)
from vopgen.ir import Value
from vopgen.library import surfaces
from vopgen.library.arithmetic import clamp, dot
from vopgen.program import Column, Geometry, Number, each, floor, greatest, indices, least, read, require, take
from vopgen.program.operations import most_elements
from vopgen.program.tracing import compute
from vopgen.types import Owner, Type

STRANDS, SHELLS = CURVES | {PrimType.CIRCLE}, PATCHES | {PrimType.SPHERE, PrimType.TUBE}
CURVED = STRANDS | SHELLS
_SOLIDS = frozenset({PrimType.TETRAHEDRON})
_FACING: dict[Types, Callable[[Geometry], Geometry]] = {
    LATTICES: facing.of_lattices,
    FACETED - LATTICES: facing.of_soups,
    _SOLIDS: facing.of_tetrahedra,
}
_METABALL_STEPS = 32
FOR_FILES = Detail(48, 24, 12, 12)
_FINEST, _COARSEST, _PLENTY = 256, 12, 2**21  # edges round a quadric; and about how many points all may share


def refused(
    geometry: Geometry, types: Types, chosen: Column | None = None, doing: str = "work on", *, advises: bool = True
) -> Geometry:
    """Stop the cook if a primitive, or a chosen one, has one of some types."""
    for type in sorted(types & geometry.types):
        problem = f"it does not {doing} {type.plural}{_advice(type) * (advises and type is not PrimType.FOREIGN)}"
        require(~any_of(both(chosen, geometry.of_types({type}))), problem)
    return geometry if chosen else geometry.without_types(types)


def warn_of_passing_over(geometry: Geometry, chosen: Column | None) -> None:
    """For a SOP that works on polygons alone, and lets spheres, packed primitives and the like through."""
    for type in sorted(PLACED & geometry.types):
        is_met = any_of(both(chosen, geometry.of_types({type})))
        require(~is_met, f"it has no effect with {type.plural}{_advice(type)}", is_warning=True)


def _advice(type: PrimType) -> str:
    if type in VOLUMES:
        return "; take them out first, or use Convert VDB"
    return "; unpack them first" if type in PACKED else "; convert them to polygons first"


def limited_to(geometry: Geometry, types: Types) -> Geometry:
    """Meshes and soups become polygons, unless they are among the types. Any other that is not stops the cook."""
    if geometry.types <= types | POLYGONS:
        return geometry
    had_volumes, geometry = geometry.volume_rows, refused(geometry, ANY_TYPE - types - FACETED - POLYGONS)
    if had_volumes and not geometry.volume_rows:
        geometry = replace(geometry, volumes={}, is_only_volumes=False, agreed=())
    return faceted(numbered(geometry), FACETED - types) if geometry.types & (FACETED - types) else geometry


def numbered(geometry: Geometry) -> Geometry:
    """With the numbers of its points and primitives as hidden attributes, which group patterns then go by."""
    for owner, key in SOURCES.items():
        geometry = geometry if key in geometry.columns else geometry.with_column(*key, indices(geometry.count(owner)))
    return geometry


def plain(geometry: Geometry) -> Geometry:
    """Without what converting has noted."""
    return geometry.without([*SOURCES.values(), CHOSEN, UVW])


def replaced(
    geometry: Geometry,
    types: Types,
    make: Callable[[Geometry], Geometry],
    chosen: Column | None = None,
    *,
    shares_points: bool = False,
) -> Geometry:
    """The primitives of some types, or the chosen among them, give way to what is made of them. That comes last."""
    if geometry.types.isdisjoint(types):
        return geometry
    flags = both(chosen, geometry.of_types(types))
    made = make(take_primitives(replace(geometry, volumes={}), where(flags)).without_types(ANY_TYPE - types))
    rest = keep(geometry, primitives=inverted(flags)) if shares_points else remove_primitives(geometry, flags)
    merged = merge([rest if chosen else rest.without_types(types), made], shares_points=shares_points)
    return replace(merged, next_id=geometry.next_id)


def faceted(geometry: Geometry, types: Types = ANY_TYPE, *, is_skin: bool = True) -> Geometry:
    """With polygons over the same points in place of meshes, soups, tetrahedra and the hulls of surfaces."""
    makers = _FACING if is_skin else _FACING | {_SOLIDS: partial(facing.of_tetrahedra, is_skin=False)}
    for having, make in makers.items():
        geometry = replaced(geometry, having & types, make, shares_points=True)
    return geometry


def as_polygons(
    geometry: Geometry,
    detail: Detail | None = None,
    chosen: Column | None = None,
    types: Types = ANY_TYPE,
    joined: Callable[[Geometry], Geometry] = lambda part: part,
) -> Geometry:
    """Every primitive as polygons, or the chosen of some types. Each knows its source, and each vertex its place.

    With no `detail`, they lie within 0.0002 radii of a quadric, unless there are too many for memory to allow that.
    If that is all of them, volumes are left out. `joined` may change the connectivity of surfaces.
    """
    if geometry.types <= POLYGONS:
        return geometry
    geometry = numbered(geometry.with_column(*CHOSEN, chosen) if chosen else geometry)
    geometry = without_volumes(geometry) if types >= VOLUMES and not chosen else geometry
    had_splines = geometry.types & (CURVES | PATCHES)

    def step(having: Types, make: Callable[[Geometry], Geometry], *, shares_points: bool = False) -> Geometry:
        return replaced(geometry, having & types, make, geometry.columns.get(CHOSEN), shares_points=shares_points)

    def of_shells(part: Geometry) -> Geometry:
        part = joined(part) if detail else part.without([intrinsic_key("connectivity")])
        return facing.of_lattices(sampled(part, detail or _fine(part, 2), are_curves=False), has_places=True)

    if PACKED & types and depth_of(geometry.schema) > 1 and not chosen:
        require_room_to_unpack(geometry)
    for _ in range(depth_of(geometry.schema)):
        geometry = step(PACKED, _shown)
    geometry = refused(geometry, types & {PrimType.FOREIGN}, geometry.columns.get(CHOSEN), "convert")
    for having, make in (_FACING | {LATTICES: lambda part: facing.of_lattices(joined(part))}).items():
        geometry = step(having - PATCHES, make, shares_points=True)
    geometry = step(STRANDS, lambda part: sampled(part, detail or _fine(part, 1), are_curves=True))
    geometry = step(SHELLS, of_shells)
    geometry = geometry.without(
        [(Owner.POINT, "Pw")] if had_splines and not geometry.types & (CURVES | PATCHES) else []
    )
    return step(frozenset({PrimType.METABALL}), lambda part: skin(part, detail.down if detail else _METABALL_STEPS))


def _fine(geometry: Geometry, dimensions: int) -> Detail:
    """A span counts as an eighth of a quadric each way."""
    places = Places(geometry)

    def share(at: Value) -> Value:
        if geometry.types <= QUADRICS | POLYGONS:
            return ir.lift(0.5)
        u, v = (ir.to_float(bases.rows(at)[1]) / 8.0 for bases in places.bases)
        return ir.select(geometry.is_of(QUADRICS, at), 0.5, u * v if dimensions == 2 else u)

    room: Number = min(_PLENTY, most_elements.get() / 32) / read(
        reduce(each(geometry.count(Owner.PRIMITIVE), share), lambda a, b: a + b)
    )
    steps = floor(
        least(greatest(compute("sqrt", Type.FLOAT, room) if dimensions == 2 else room, _COARSEST), _FINEST) / 4
    )
    return Detail(steps * 4, steps * 2, greatest(steps // 2, 2), greatest(steps // 2, 2))


def _shown(geometry: Geometry) -> Geometry:
    """Unpacked, with the attributes of the packed primitives. Only a normal does not replace one that is inside."""
    (made, owners), _ = unpacked(geometry)
    if HOLDER in made.columns:
        raise Error("its packed primitives hold volumes; unpack them first")
    held = geometry.attributes.items()
    keys = [
        key
        for key, each in held
        if key in (*SOURCES.values(), CHOSEN) or not (is_hidden(key[1]) or each.role is Role.NORMAL)
    ]
    return handed_down(geometry, made, owners, keys)


def handed_down(source: Geometry, made: Geometry, owners: dict[Owner, Column], keys: list[Key]) -> Geometry:
    """With some attributes of packed primitives, or of their points or vertices, on all that was unpacked from each."""
    firsts = take(source.topology.offsets, indices(source.count(Owner.PRIMITIVE)))
    rows = {Owner.VERTEX: firsts, Owner.POINT: take(source.topology.points, firsts)}
    for key in (key for key in keys if key != POSITIONS and key[0] in ELEMENTS):
        if key[0] is Owner.POINT or made.has_primitives:
            column = take(source.columns[key], rows[key[0]]) if key[0] in rows else source.columns[key]
            rivals = [(owner, key[1]) for owner in rows if key[0] in rows and key[1] in made.names(owner)]
            made = made.without(rivals).with_column(*key, take(column, owners[key[0]]), source.attributes[key])
    return made


def source_place(original: Geometry, polygons: Geometry, primitive: Value, uvw: Value) -> tuple[Value, Value]:
    """Inside a kernel, the primitive and the place on it for a place on what `as_polygons` made."""
    if polygons is original:
        return primitive, uvw
    source = ir.select(primitive >= 0, polygons.columns[SOURCES[Owner.PRIMITIVE]][primitive], -1)
    if UVW not in polygons.columns:
        return source, ir.select(original.is_of(POLYGONS, source), uvw, 0.0)
    places, is_strand = Places(original), original.is_of(STRANDS, source)
    blend = surfaces.Blend.at(
        topology_tables(polygons), primitive, ir.select(is_strand, ir.vector(uvw.x, 0.0, 0.0), uvw)
    )
    near, wraps = (
        polygons.columns[UVW][blend.heaviest()],
        ir.vector(*(ir.select(each, 1.0, 0.0) for each in places.wraps(source)), 0.0),
    )

    def beside(vertex: Value) -> Value:
        """On the same side of any seam."""
        own = polygons.columns[UVW][vertex]
        return own + ir.round_even(near - own) * wraps

    found = places.held(source, blend.of(beside))
    found = ir.select(is_strand, ir.vector(found.x, uvw.y, 0.0), found)
    found = ir.select(original.is_of({PrimType.SOUP}, source), ir.vector(uvw.x, uvw.y, near.z), found)
    is_whole = original.is_of(PACKED | {PrimType.METABALL}, source)
    return source, ir.select(original.is_of(POLYGONS, source), uvw, ir.select(is_whole, 0.0, found))


def exactly(original: Geometry, primitive: Value, uvw: Value, near: Value) -> Value:
    """Inside a kernel, the position on a curved primitive itself, for one on its polygons."""
    is_curved = (
        original.is_of(CURVED, primitive) & ~(original.is_of(STRANDS, primitive) & (uvw.y > 0.0)) & (primitive >= 0)
    )
    return ir.branch(is_curved, lambda: [Places(original).position(primitive, uvw)], lambda: [near])[0]


def nearer(original: Geometry, primitive: Value, uvw: Value, target: Value) -> Value:
    """Inside a kernel, from the place on a curved primitive's polygons that is nearest to a target, to its own.

    Along u and v in turn, it goes to the lowest point of a parabola through three squared distances.
    """
    places = Places(original)

    def improve(turn: Value, at: Value) -> list[Value]:
        is_v = ir.eq(turn & 1, 1)
        step = ir.select(is_v, *places.steps(primitive)[::-1]) * ir.select(
            turn < 2, 4.0, ir.select(turn < 4, 1.0, 0.25)
        )
        unit = ir.select(is_v, ir.vector(0.0, 1.0, 0.0), ir.vector(1.0, 0.0, 0.0)) * step
        middle = ir.select(ir.select(is_v, *places.wraps(primitive)[::-1]), at, clamp(at, unit, 1.0 - unit))

        def sample(side: Value, _: Value, b: Value, c: Value) -> list[Value]:
            return [b, c, places.position(primitive, places.held(primitive, middle + unit * ir.to_float(side - 1)))]

        a, b, c = ir.repeat(3, [target] * 3, sample)
        before, after = (dot(each - b, each + b - target * 2.0) for each in (a, c))
        move = clamp((before - after) / (2.0 * (before + after)), -8.0, 8.0)
        is_sound = (before + after > 0.0) & ~(is_v & original.is_of(STRANDS, primitive))
        return [ir.select(is_sound, places.held(primitive, middle + unit * move), at)]

    def refined() -> list[Value]:
        """At a kink, the parabolas may lead further away."""
        (found,) = ir.repeat(6, [uvw], improve)
        a, b = ir.repeat(
            2, [target] * 2, lambda i, _, last: [last, places.position(primitive, ir.select(i > 0, found, uvw))]
        )
        return [ir.select(dot(b - target, b - target) <= dot(a - target, a - target) * 1.0001, found, uvw)]

    is_plain = ir.eq(uvw.z, 0.0) & ~(original.is_of(STRANDS, primitive) & (uvw.y > 0.0))
    return ir.branch(original.is_of(CURVED, primitive) & is_plain & (primitive >= 0), refined, lambda: [uvw])[0]
