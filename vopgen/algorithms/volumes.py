"""A geometry's volumes, kept in step with their primitives. Where a SOP does not, the engine has to look at those."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.attributes import either, found
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.merging import merge
from vopgen.algorithms.primitives import polygons
from vopgen.algorithms.regions import require_room
from vopgen.algorithms.removal import remove_primitives
from vopgen.algorithms.runs import any_of, constants
from vopgen.algorithms.selection import Pattern, known_fields, select
from vopgen.data import Border
from vopgen.errors import Error
from vopgen.geometry import Attribute, VolumeKind
from vopgen.geometry.primitives import TYPE, VOLUMES
from vopgen.geometry.volumes import FIELD, NAME, fields, keyed, renumbering, type_of_primitive, types_of, unnumbered
from vopgen.ir import Value
from vopgen.library import matrices
from vopgen.library.arrays import pick
from vopgen.library.conversion import convert
from vopgen.library.sparse_volumes import moved_vector
from vopgen.library.volumes import MOST_VOXELS_ACROSS
from vopgen.program import (
    Column,
    Geometry,
    Number,
    Volume,
    concat,
    each,
    filled,
    greatest,
    read,
    require,
    scalar,
    take,
    vector,
)
from vopgen.program.volume import Placement, as_matrix
from vopgen.types import Owner, Type

Named = Iterable[tuple[str, Volume]]


def dense(
    placement: Placement, type: Type = Type.FLOAT, border: Border = "constant", *, is_aligned: bool = True
) -> Volume:
    """With zero in every voxel, and as its border value."""
    x, y, z = placement.resolution
    require_room(x * 1.0 * y * z)
    require(greatest(greatest(x, y), z) <= MOST_VOXELS_ACROSS, f"it has over {MOST_VOXELS_ACROSS:,} voxels on one axis")
    voxels = filled(x * y * z, 0.0, type)
    return Volume(VolumeKind(type, 0, is_aligned, border), voxels, placement, scalar((0, 0, 0)), scalar(0))


def in_box(low: Sequence[Number], high: Sequence[Number], resolution: Sequence[Number]) -> Placement:
    return Placement.along_axes([scalar(b) - a for a, b in zip(low, high, strict=True)], low, *resolution)


def kinds_in(geometry: Geometry) -> dict[str, VolumeKind]:
    return {key: volume.kind for key, volume in geometry.volumes.items()}


def _by_key(named: Named) -> dict[str, Volume]:
    pairs = list(named)
    keys = keyed([name for name, _ in pairs], [volume.kind for _, volume in pairs])
    return dict(zip(keys, (volume for _, volume in pairs), strict=True))


def holding(named: Named, *, are_apart: bool = False) -> Geometry:
    """A geometry of new volumes, by name."""
    volumes = _by_key((name, own._replace(kind=own.kind._replace(groups=()))) for name, own in named)
    geometry = replace(Geometry.empty(), volumes=volumes, is_only_volumes=True)
    if are_apart or not volumes:
        return geometry
    names = [field.name for field in fields(kinds_in(geometry))]
    made = Geometry.of(filled(len(names), (0, 0, 0)), polygons(len(names), 1, lambda at, _: at, closed=False))
    made = made.with_intrinsic("volume", each(len(names), lambda at: at + 1))
    made = (
        made.with_column(*NAME, each(len(names), lambda at: pick([*map(ir.text, names)], at))) if any(names) else made
    )
    return _refreshed(replace(made, volumes=volumes, is_only_volumes=True))


def _refreshed(geometry: Geometry) -> Geometry:
    """With the type, the transform and the point of each volume's primitive as `row_of` has them."""

    def row(volume: Volume) -> list[Column]:
        edges, point = volume.placement.edges, volume.placement.origin
        if not volume.region:
            point = vector(*(start + (a + b + c) / 2 for start, a, b, c in zip(point, *edges, strict=True)))
            edges = [[each / 2 for each in edge] for edge in edges]
        values: list[Number] = [type_of_primitive(volume.kind).value, as_matrix(edges), point]
        return [filled(volume.kind.primitives, value) for value in values]

    def put(table: Column, old: Column, numbers: Column) -> Column:
        if geometry.is_only_volumes:
            return table
        places, flags = each(numbers.count, lambda at: [numbers[at] - 1, numbers[at] > 0])
        return either(flags, take(table, places), old)

    types, transforms, points = map(concat, zip(*map(row, geometry.volumes.values()), strict=True))
    numbers, of_points = geometry.columns[FIELD], found(geometry, Owner.POINT, FIELD[1])
    assert of_points
    having = geometry.types - VOLUMES | types_of(kinds_in(geometry).values())
    attribute = Attribute.named(TYPE[1], Type.INT)._replace(types=tuple(sorted(map(int, having))))
    made = geometry.with_column(*TYPE, put(types, geometry.columns.get(TYPE, numbers), numbers), attribute)
    made = made.with_intrinsic("transform", put(transforms, geometry.intrinsic("transform"), numbers))
    return made.with_positions(put(points, geometry.positions, of_points)).as_agreed()


def with_volumes(geometry: Geometry, changed: Mapping[str, Volume]) -> Geometry:
    """With others in place of some volumes. Each must be as many primitives as the one before."""
    old = geometry.volumes
    assert all(volume.kind.primitives == old[key].kind.primitives for key, volume in changed.items())
    kept = {key: own._replace(kind=own.kind._replace(groups=old[key].kind.groups)) for key, own in changed.items()}
    made = replace(geometry, volumes=old | kept)
    has_moved = any(
        (volume.placement, volume.kind.is_sparse) != (old[key].placement, old[key].kind.is_sparse)
        for key, volume in changed.items()
    )
    return _refreshed(made) if has_moved and geometry.volume_rows else made


def with_volumes_moved(geometry: Geometry, keys: Collection[str] | None, matrix: Callable[[], Value]) -> Geometry:
    """After their primitives have been. With no `keys`, it is left to the engine to find which."""
    if not keys:
        return geometry if keys is None else geometry.as_agreed()
    known = read(each(1, lambda _: matrix()))

    def moved(volume: Volume) -> Volume:
        def vectors(column: Column) -> Column:
            def one(at: Value) -> Value:
                whole = known.lifted()
                linear, shift = convert(whole, Type.MATRIX3), convert(matrices.rows(whole)[3], Type.VECTOR)
                return moved_vector(volume.kind.vector_type, linear, shift)(column[at])

            return each(column.count, one, replaces=column)

        if volume.tiles and volume.kind.type.shape and volume.kind.vector_type != "invariant":
            volume = volume._replace(
                voxels=vectors(volume.voxels), tiles=volume.tiles._replace(fills=vectors(volume.tiles.fills))
            )
        return volume._replace(kind=volume.kind._replace(is_aligned=False), placement=volume.placement.moved(known))

    return with_volumes(geometry, {key: moved(geometry.volumes[key]) for key in keys})


def with_volumes_left(geometry: Geometry, keys: Collection[str] | None) -> Geometry:
    """After the primitives of all the others have gone. With no `keys`, it is left to the engine to find which."""
    if keys is None or not geometry.volumes:
        return geometry
    left = [key for key in geometry.volumes if key in keys]
    made = replace(geometry, volumes=_by_key((unnumbered(key), geometry.volumes[key]) for key in left))
    if FIELD in geometry.columns:
        numbers = take(constants(renumbering(kinds_in(geometry), left)), geometry.columns[FIELD])
        made = made.with_column(*FIELD, numbers) if left else made.without_types(VOLUMES)
    return made.as_agreed()


def volume_flags(geometry: Geometry, keys: Collection[str]) -> Column:
    """For the primitives."""
    table = constants([0, *(int(field.key in keys) for field in fields(kinds_in(geometry)))])
    return take(table, geometry.intrinsic("volume"))


def without_volumes(geometry: Geometry, keys: Collection[str] | None = None) -> Geometry:
    """Less some or all, and their points."""
    keys, agrees = geometry.volumes if keys is None else keys, geometry.agrees()
    if not keys:
        return geometry
    made = remove_primitives(geometry, volume_flags(geometry, keys)) if geometry.volume_rows else geometry
    made = replace(made, is_only_volumes=geometry.is_only_volumes)
    made = with_volumes_left(made, left := [key for key in geometry.volumes if key not in keys])
    return made if agrees or not left else replace(made, agreed=())


def with_names(geometry: Geometry, names: Mapping[str, str]) -> Geometry:
    """With some volumes, of one primitive each, renamed."""
    volumes = _by_key((names.get(key, unnumbered(key)), volume) for key, volume in geometry.volumes.items())
    if not (geometry.volume_rows and names):
        return replace(geometry, volumes=volumes)
    texts, numbers = [names.get(field.key, "") for field in fields(kinds_in(geometry))], geometry.columns[FIELD]
    new = each(numbers.count, lambda at: pick([*map(ir.text, texts)], numbers[at] - 1))
    old = geometry.columns[NAME] if geometry.type_of(*NAME) is Type.STRING else each(new.count, lambda _: ir.text(""))
    return (
        replace(geometry, volumes=volumes)
        .with_column(*NAME, either(volume_flags(geometry, names), new, old))
        .as_agreed()
    )


def component(volume: Volume, axis: int) -> Volume:
    def part(column: Column) -> Column:
        return each(column.count, lambda at: column[at][axis])

    tiles = volume.tiles and volume.tiles._replace(fills=part(volume.tiles.fills))
    return volume.with_voxels(part(volume.voxels))._replace(tiles=tiles).with_background(volume.background[axis])


def as_vectors(parts: Sequence[Volume]) -> Volume:
    """Three dense volumes of one layout."""
    return parts[0].with_voxels(each(parts[0].voxels.count, lambda at: ir.vector(*(own.voxels[at] for own in parts))))


def in_components(geometry: Geometry, keys: Collection[str]) -> tuple[Geometry, list[str]]:
    """With each dense vector among some volumes as three of floats, as Houdini has it; and their keys after that."""
    every = [
        field if field.key in keys else field._replace(part=None)
        for field in fields(kinds_in(geometry))
        if field.key in keys or not field.part
    ]
    volumes = _by_key(
        (field.name, own if field.part is None else component(own, field.part))
        for field, own in ((field, geometry.volumes[field.key]) for field in every)
    )
    return replace(geometry, volumes=volumes), [
        key for key, field in zip(volumes, every, strict=True) if field.key in keys
    ]


def in_vectors(geometry: Geometry, original: Geometry) -> Geometry:
    """The inverse of `in_components`, for those whose voxels still coincide."""
    remaining, named = list(geometry.volumes.items()), []
    for key, was in original.volumes.items():
        count = 1 if remaining[0][1].kind.primitives == was.kind.primitives else 3
        own, remaining = remaining[:count], remaining[count:]
        if count == 3 and len({(each.layout, each.kind) for _, each in own}) == 1 and not own[0][1].region:
            own = [(key, as_vectors([each for _, each in own]))]
        named += [(unnumbered(name), volume) for name, volume in own]
    return replace(geometry, volumes=_by_key(named))


def chosen_volumes(geometry: Geometry, group: Pattern) -> tuple[Geometry, list[str]]:
    """The keys of those that a group picks, with the geometry `in_components` wherever it picks only some."""
    if (chosen := known_fields(geometry, group, guesses_numbers=True)) is None:
        raise Error(f"group {group.text!r}: volumes can be picked only by name, by number or by a group of primitives")
    keys = [field.key for field in chosen]
    if parted := [key for key in keys if keys.count(key) < geometry.volumes[key].kind.primitives]:
        return chosen_volumes(in_components(geometry, parted)[0], group)
    if (
        geometry.volume_rows
        and known_fields(geometry, group) is None
        and (flags := select(geometry, group, Owner.PRIMITIVE))
    ):
        ours, numbers = volume_flags(geometry, keys), geometry.columns[FIELD]
        differs = any_of(each(ours.count, lambda at: (numbers[at] > 0) & ir.ne(flags[at], ours[at])))
        require(~differs, "group: volumes that come after other primitives can be picked only by name or by group")
    return geometry, list(dict.fromkeys(keys))


def each_volume(
    geometry: Geometry,
    group: Pattern,
    change: Callable[[Volume], Volume],
    fits: Callable[[VolumeKind], object] = lambda _: True,
) -> Geometry:
    """With each volume changed that a group picks, and that is of a kind which fits. It warns if none is."""
    geometry, keys = chosen_volumes(geometry, group)
    changed = {key: change(own) for key in keys if fits((own := geometry.volumes[key]).kind)}
    problem = "it leaves the volumes alone, since it works on another kind; Convert VDB turns one kind into another"
    require(scalar(bool(changed or not keys)), problem, is_warning=True)
    return with_volumes(geometry, changed)


def picked(
    geometry: Geometry | None, group: Pattern, fits: Callable[[VolumeKind], object] = lambda _: True
) -> dict[str, Volume]:
    """The volumes to read."""
    geometry, keys = chosen_volumes(geometry or Geometry.empty(), group)
    return {key: geometry.volumes[key] for key in keys if fits(geometry.volumes[key].kind)}


def is_sparse(kind: VolumeKind) -> bool:
    return kind.is_sparse


def is_dense(kind: VolumeKind) -> bool:
    return not kind.is_sparse


def by_names(geometry: Geometry | None, group: Pattern) -> Pattern:
    """For a field in which a bare word such as `vel.*` is a volume's name, unless it is a group's."""
    groups = geometry.groups(Owner.PRIMITIVE) if geometry else []

    def term(text: str) -> str:
        word = text.lstrip("^")
        return text.replace(word, f"@name={word}", 1) if word[:1].isalpha() and word not in groups else text

    return replace(group, outline=" ".join(map(term, group.text.split())), fed=None)


def samples(volumes: Iterable[Volume], position: Value) -> list[Value]:
    """Inside a kernel, every component of each."""
    return [each for volume in volumes for each in ir.components(grid_of(volume).sample(position))]


def in_place_of(geometry: Geometry, keys: Collection[str], made: Sequence[Geometry]) -> Geometry:
    """Less some volumes, and with other geometries at the end."""
    is_all = geometry.is_only_volumes and len(keys) == len(geometry.volumes)
    details = [key for key in geometry.attributes if key[0] is Owner.DETAIL]
    result = merge([*([] if is_all else [without_volumes(geometry, keys)]), *made])
    for key in details if is_all else ():
        result = result.with_column(*key, geometry.columns[key], geometry.attributes[key])
    return result
