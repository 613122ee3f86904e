"""SOPs for the derivatives and the components of VDBs."""

import functools
import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.regions import combined, within
from vopgen.algorithms.resampling import region_as_in
from vopgen.algorithms.sparse_values import blank, no_tiles, on_region, region_of, untiled, with_active
from vopgen.algorithms.volumes import (
    chosen_volumes,
    component,
    in_place_of,
    is_sparse,
    picked,
    with_names,
    with_volumes,
)
from vopgen.algorithms.voxel_filters import along, central, curvature, second
from vopgen.geometry.volumes import unnumbered
from vopgen.ir import Value
from vopgen.library import matrices
from vopgen.library.arithmetic import length, multiply, normalize, total
from vopgen.library.sparse_volumes import is_set
from vopgen.library.volumes import Grid
from vopgen.program import Geometry, Volume, each, vector
from vopgen.sops.vdbs import VECTOR_TYPES, is_scalar
from vopgen.sops.volumes import new_volumes
from vopgen.tracing import ANY_TYPE, Group, Menu, Parms, Text, Toggle, sop
from vopgen.types import Type


def _slopes(grid: Grid, part: int = 0) -> Value:
    """In world space."""
    rises = ir.vector(*(ir.components(central(grid, axis))[part] for axis in range(3)))
    return multiply(rises, matrices.transpose(grid.inverse))


def _divergence(grid: Grid, is_staggered: bool) -> Value:
    if is_staggered:
        return total([(along(grid, a, 1) - along(grid, a, 0))[a] / grid.voxel_size[a] for a in range(3)])
    return total([_slopes(grid, axis)[axis] for axis in range(3)])


def _curl(grid: Grid) -> Value:
    return ir.vector(*(_slopes(grid, c)[b] - _slopes(grid, b)[c] for b, c in ((1, 2), (2, 0), (0, 1))))


# What each takes, what it gives, and how that moves.
_ANALYSES: dict[str, tuple[Type, Callable[[Grid], Value], str]] = {
    "gradient": (Type.FLOAT, _slopes, "covariant"),
    "curvature": (Type.FLOAT, lambda grid: curvature(grid)[0] / grid.voxel_size.x, "invariant"),
    "laplacian": (
        Type.FLOAT,
        lambda grid: total([second(grid, a) / (grid.voxel_size[a] * grid.voxel_size[a]) for a in range(3)]),
        "invariant",
    ),
    "closestpoint": (
        Type.FLOAT,
        lambda grid: grid.to_world(grid.place(ir.index())) - normalize(_slopes(grid)) * along(grid, 0, 0),
        "contravariant absolute",
    ),
    "divergence": (Type.VECTOR, lambda grid: _divergence(grid, getattr(grid, "is_staggered", False)), "invariant"),
    "curl": (Type.VECTOR, _curl, "covariant"),
    "length": (Type.VECTOR, lambda grid: length(along(grid, 0, 0)), "invariant"),
    "normalize": (Type.VECTOR, lambda grid: normalize(along(grid, 0, 0)), "covariant normalize"),
}


@sop(
    "vdbanalysis",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "operator": Menu(list(_ANALYSES)),
        "maskname": Group(),
        "outputname": Menu("keep append custom"),
        "customname": Text(),
    },
    takes=ANY_TYPE,
)
def vdbanalysis(parms: Parms, geometry: Geometry, masks: Geometry | None) -> Geometry:
    """Replaces VDBs by a derivative or a length, at the active voxels that are active in any second input too."""
    takes, stencil, vector_type = _ANALYSES[parms.operator]
    geometry, keys = chosen_volumes(geometry, parms.group)
    mask = next(iter(picked(masks, parms.maskname, is_sparse).values()), None)

    def analysed(volume: Volume) -> Volume:
        region = within(region_of(volume), region_as_in(mask, volume)) if mask else region_of(volume)

        def value(at: Value) -> Value:
            found = stencil(grid_of(volume))
            return ir.select(is_set(region.masks.table, at), found, ir.zero(found.type))

        voxels = each(volume.voxels.count, value)
        kind = volume.kind._replace(type=voxels.type, grid_class="unknown", vector_type=vector_type)  # type: ignore[arg-type]
        return volume._replace(kind=kind, voxels=voxels, region=region, tiles=no_tiles(voxels.type)).with_background(
            0.0
        )

    keys = [key for key in keys if geometry.volumes[key].region]
    made = {key: analysed(geometry.volumes[key]) for key in keys if geometry.volumes[key].kind.type is takes}
    if len(made) < len(keys):
        parms.warn(f"it leaves alone the VDBs that do not hold a {takes}")
    geometry, custom = with_volumes(geometry, made), parms.outputname == "custom"
    names = {key: parms.customname.strip() if custom else f"{unnumbered(key)}_{parms.operator}" for key in made}
    return geometry if parms.outputname == "keep" else with_names(geometry, names)


@sop(
    "vdbvectorsplit",
    inputs=1,
    parms={"group": Group(), "remove_sources": Toggle(True), "copyinactive": Toggle()},
    order="confirmed",
    keeps="",
    takes=ANY_TYPE,
)
def vdbvectorsplit(parms: Parms, geometry: Geometry) -> Geometry:
    """Each vector VDB as three of floats, with `.x`, `.y` and `.z` after its name."""
    volumes, made = picked(geometry, parms.group, lambda kind: kind.is_sparse and kind.type.shape), []
    for key, volume in volumes.items():
        volume = volume if parms.copyinactive else _without_inactive_values(volume)
        for axis, letter in enumerate("xyz"):
            own = component(volume, axis)
            kind = own.kind._replace(grid_class="unknown", vector_type="invariant")
            made.append((f"{unnumbered(key)}.{letter}", own._replace(kind=kind)))
    return (
        in_place_of(geometry, volumes if parms.remove_sources else (), [new_volumes(parms, made)]) if made else geometry
    )


def _without_inactive_values(volume: Volume) -> Volume:
    return with_active(volume, volume.voxels.__getitem__, volume.outside)._replace(tiles=no_tiles(volume.kind.type))


@sop(
    "vdbvectormerge",
    inputs=1,
    parms={
        **{f"{letter}group": Group(f"@name=*.{letter}") for letter in "xyz"},
        "usexname": Toggle(True),
        "merge_name": Text("merged#"),
        "vectype": Menu(VECTOR_TYPES),
        "remove_sources": Toggle(True),
        "copyinactive": Toggle(),
    },
    order="confirmed",
    keeps="",
    examples=[dict.fromkeys(("xgroup", "ygroup", "zgroup"), "@name=*")],
    takes=ANY_TYPE,
)
def vdbvectormerge(parms: Parms, geometry: Geometry) -> Geometry:
    """Each three VDBs of floats as one of vectors, with the transform of the first. An empty group gives zeros."""
    groups, made, used = [parms[f"{letter}group"] for letter in "xyz"], [], set[str]()
    lists = [[*picked(geometry, own, lambda kind: kind.is_sparse and is_scalar(kind))] if own else [] for own in groups]
    for number in range(max(map(len, lists))):
        keys = [own[number] if number < len(own) else "" for own in lists]
        first = next(filter(None, keys))
        parts = [geometry.volumes[key] if key else blank(geometry.volumes[first]) for key in keys]
        parts = [untiled(own) if parms.copyinactive else _without_inactive_values(own) for own in parts]
        region = functools.reduce(lambda a, b: combined(a, b, operator.or_), map(region_of, parts))
        parts = [on_region(own, region) for own in parts]
        voxels = each(parts[0].voxels.count, lambda at: ir.vector(*(own.voxels[at] for own in parts)))  # noqa: B023
        like = geometry.volumes[first]
        kind = like.kind._replace(type=Type.VECTOR, grid_class="unknown", vector_type=parms.vectype)
        whole_volume = like._replace(kind=kind, voxels=voxels, region=region, tiles=no_tiles(Type.VECTOR))
        name = unnumbered(first).rpartition(".")[0] or unnumbered(first) if parms.usexname else ""
        name = name or parms.merge_name.replace("#", str(number + 1))
        made.append((name, whole_volume.with_background(vector(*(own.outside for own in parts)))))
        used.update(filter(None, keys))
    return in_place_of(geometry, used if parms.remove_sources else (), [new_volumes(parms, made)]) if made else geometry
