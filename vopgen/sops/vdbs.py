"""SOPs that make VDBs, and that change which voxels they have."""

import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.bounds import box_around
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.morphology import dilated, eroded
from vopgen.algorithms.regions import box_region, combined, region_on, region_where, require_room, tight, within
from vopgen.algorithms.removal import keep, without_unused_points
from vopgen.algorithms.resampling import index_box, region_as_in, resampled
from vopgen.algorithms.selection import select
from vopgen.algorithms.sparse_values import (
    blank,
    cubic_voxels,
    is_level_set,
    negative,
    no_tiles,
    on_region,
    pruned,
    region_of,
    untiled,
    where_active,
    with_tiles_inside,
)
from vopgen.algorithms.volumes import each_volume, is_sparse, picked
from vopgen.errors import Error
from vopgen.geometry import VolumeKind
from vopgen.ir import Value
from vopgen.library.arithmetic import total
from vopgen.library.sparse_volumes import is_set
from vopgen.library.volumes import whole
from vopgen.program import (
    Geometry,
    Scalar,
    Volume,
    ceil,
    choose,
    each,
    filled,
    floor,
    greatest,
    least,
    read,
    require,
    together,
    when,
)
from vopgen.program.volume import Placement, Region
from vopgen.sops.volumes import new_volumes
from vopgen.tracing import (
    ANY_TYPE,
    Count,
    Fixed,
    FixedMenu,
    Float,
    Group,
    Int,
    Ints,
    Menu,
    Parms,
    Tabs,
    Text,
    Toggle,
    Vector,
    sop,
)
from vopgen.types import Owner, Type

VECTOR_TYPES = ["invariant", "covariant", "covariant normalize", "contravariant relative", "contravariant absolute"]


def voxels_of(parms: Parms, reference: Geometry | None, group: str = "") -> Volume:
    """A blank volume with the voxels of an input's first VDB, or else those of the parm `voxelsize`."""
    volumes = picked(reference, parms[group]).values() if group else (reference or Geometry.empty()).volumes.values()
    like = next((volume for volume in volumes if volume.region), None)
    return blank(like) if like else cubic_voxels(parms.voxelsize)


@sop(
    "vdb",
    inputs=(0, 1),
    parms={
        "source": Tabs("voxelsize frustum camera", without="frustum camera"),
        "voxelsize": Float(0.1),
        "ngrids": Count(1),
        "enable#": Toggle(True),
        "name#": Text(),
        "class#": Menu(["unknown", "level set", "fog volume", "staggered"], "fog volume"),
        "type#": Menu("float int bool vecfloat vecint", without="int bool vecint"),
        "precision#": FixedMenu("single double", without="double"),
        "vectype#": Menu(VECTOR_TYPES),
        "bgfloat#": Float(),
        "bgvec3s#": Vector(),
    },
    ignored="size center taper camera zmin zmax usecamwindow win? uniformsamples samplediv divs divsize zscale bgint* "
    "bgbool* bgvec3i* vdbvis*",
    order="confirmed",
    keeps="",
    takes=ANY_TYPE,
)
def vdb(parms: Parms, reference: Geometry | None) -> Geometry:
    """VDBs with no active voxels. A level set whose background is 0 gets one of three voxels."""
    like, made, _ = voxels_of(parms, reference), [], parms.source
    for n in (n for n in parms.ngrids if parms[f"enable{n}"] and parms[f"precision{n}"]):
        volume = like._replace(kind=like.kind._replace(grid_class=parms[f"class{n}"]))
        if parms[f"type{n}"] == "vecfloat":
            volume = volume.with_voxels(filled(0, (0, 0, 0))).with_background(parms[f"bgvec3s{n}"])
            kind = volume.kind._replace(vector_type=parms[f"vectype{n}"])
            volume = volume._replace(kind=kind, tiles=no_tiles(Type.VECTOR))
        else:
            given, band = parms[f"bgfloat{n}"], like.placement.voxel_size[0] * 3 * is_level_set(volume.kind)
            volume = volume.with_background(choose(given.equals(0), band, given))
        made.append((parms[f"name{n}"].strip(), volume))
    return new_volumes(parms, made)


def _with_region(volume: Volume, region: Region) -> Volume:
    made = on_region(volume, tight(region))
    return with_tiles_inside(made) if is_level_set(volume.kind) else made


def differs(volume: Volume, tolerance: Value | float, at: Value) -> Value:
    change = ir.absolute(volume.voxels[at] - volume.outside)
    return total([ir.to_int(each > tolerance) for each in ir.components(change)]) > 0


def _activated(how: str, given: Scalar | None, volume: Volume, region: Region) -> Volume:
    """The voxels of the region that end up active take any value that is `given`."""
    own = region_of(volume)
    if how == "union":
        result = combined(own, region, operator.or_)
    else:
        result = region if how == "copy" else within(own, region, lambda a, b: a & (b if how == "intersect" else ~b))
    made = on_region(volume, tight(result))
    chosen = region_of(made).masks if how == "copy" else region_on(region, region_of(made).leaves).masks

    def value(at: Value) -> Value:
        is_chosen, old = is_set(chosen.table, at), made.voxels[at]
        if how == "subtract":
            return ir.select(is_chosen, made.outside, old)
        new = old if given is None else ir.spread(given, old.type)
        return ir.select(is_chosen, new, old if how == "union" else made.outside)

    made = made.with_voxels(each(made.voxels.count, value, replaces=made.voxels))
    return made if how in ("union", "subtract") else made._replace(tiles=no_tiles(made.kind.type))


def _touching(volume: Volume, box: Callable[[], tuple[Value, Value]]) -> Region:
    def ends(_: Value) -> list[Value]:
        low, high = box()
        return [whole(each) for each in index_box(grid_of(volume), lambda unit: low * (1.0 - unit) + high * unit)]

    first, last = ([floor(each) for each in read(column)] for column in each(1, ends))
    return box_region(first, last)


@sop(
    "vdbactivate",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "operation": Menu("union intersect subtract copy"),
        "setvalue": Toggle(True),
        "value": Float(1.0),
        "regiontype": Tabs("position voxel expand reference deactivate fill"),
        "center": Vector(),
        "size": Vector(),
        "min": Ints(),
        "max": Ints(),
        "expand": Int(1),
        "expanddist": Float(),
        "expansionpattern": Menu("face faceedge faceedgevertex"),
        "boundgroup": Group(),
        "usevdb": Toggle(),
        **dict.fromkeys(("usehull", "useimplicit"), Fixed(False)),
        "bgtolerance": Float(),
        "tolerance": Fixed(0),
    },
    ignored="boundptgroup voxeloffset worldoffset prune",
    takes=ANY_TYPE,
)
def vdbactivate(parms: Parms, geometry: Geometry, reference: Geometry | None) -> Geometry:
    """Changes which voxels of VDBs are active: by a box, other VDBs or their values, or by growing and shrinking."""

    def activated(volume: Volume, region: Region) -> Volume:
        is_set_too = parms.operation in ("union", "copy") and parms.setvalue
        return _activated(parms.operation, parms.value if is_set_too else None, volume, region)

    def changed(volume: Volume) -> Volume:
        way, region = parms.regiontype, region_of(volume)
        if way == "position":
            middle, size = parms.center, parms.size
            return activated(volume, _touching(volume, lambda: (middle - size * 0.5, middle + size * 0.5)))
        if way == "voxel":
            return activated(volume, box_region(parms.min, parms.max))
        if way == "expand":
            steps = parms.expand, ceil(parms.expanddist / volume.placement.voxel_size[0] - 1e-6)
            pattern = parms.expansionpattern.removeprefix("face").replace("edgev", "v") or "face"
            return _with_region(volume, eroded(dilated(region, greatest(*steps), pattern), -least(*steps), pattern))
        if way == "deactivate":
            return pruned(where_active(volume, lambda at: differs(volume, parms.bgtolerance, at)))
        if way == "fill":
            return _with_inside_active(volume) if volume.kind.type is Type.FLOAT else volume
        if reference is None:
            raise Error("activating by a reference needs a second input")
        if not parms.usevdb:
            chosen = select(reference, parms.boundgroup, Owner.PRIMITIVE)
            part = without_unused_points(keep(reference, primitives=chosen)) if chosen else reference
            made = activated(volume, _touching(volume, lambda: box_around(part)))
            return when(part.count() + len(part.volumes) > 0, lambda: made, lambda: volume)
        for other in picked(reference, parms.boundgroup, is_sparse).values():
            volume = activated(volume, region_as_in(other, volume))
        return volume

    return each_volume(geometry, parms.group, lambda volume: together(lambda: changed(volume)), is_sparse)


def _with_inside_active(volume: Volume) -> Volume:
    solid = untiled(volume)
    region = region_of(solid)
    return solid._replace(region=within(region, Region(region.leaves, negative(solid)), operator.or_))


def is_scalar(kind: VolumeKind) -> bool:
    return kind.type is Type.FLOAT


@sop(
    "vdbclip",
    inputs=2,
    parms={
        "group": Group(),
        "inside": Toggle(True),
        "clipper": Menu("camera geometry mask", "geometry", without="camera"),
        "usemask": Toggle(),
        "mask": Group(),
        "setpadding": Fixed(False),
    },
    ignored="camera setnear near setfar far padding",
    examples=[{"clipper": "mask"}],
    takes=ANY_TYPE,
)
def vdbclip(parms: Parms, geometry: Geometry, other: Geometry) -> Geometry:
    """Keeps what lies inside or outside the second input's box, or a VDB's active voxels or inside."""

    def clipped(volume: Volume) -> Volume:
        if not (parms.usemask or parms.clipper == "mask"):
            own = region_of(volume := untiled(volume))

            def is_within(index: Value) -> Value:
                low, high = box_around(other)
                position = grid_of(volume).to_world(index)
                return ir.eq(ir.minimum(ir.maximum(position, low), high), position)

            region = region_where(own.leaves, is_within)
        elif mask := next(iter(picked(other, parms.mask, is_sparse).values()), None):
            solid = untiled(mask) if is_level_set(mask.kind) else None
            mask = solid._replace(region=Region(region_of(solid).leaves, negative(solid))) if solid else mask
            volume, region = untiled(volume), region_as_in(mask, volume)
        else:
            raise Error("its second input has no VDB to be the mask")
        return _activated("intersect" if parms.inside else "subtract", None, volume, region)

    return each_volume(geometry, parms.group, clipped, is_sparse)


@sop(
    "vdbresample",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "reference": Group(),
        "order": Menu("point linear quadratic", "linear", without="quadratic"),
        "mode": Menu("explicit refvdb voxelsizeonly voxelscaleonly", "refvdb", without="explicit"),
        "voxelsize": Float(1.0),
        "voxelscale": Float(1.0),
        **dict.fromkeys(("linearxform", "xformvectors", "tolerance"), Fixed(0)),
        "rebuild": Fixed(True),
    },
    ignored="xOrd rOrd t r s p prune",
    examples=[{"mode": "voxelscaleonly", "voxelscale": 1.3, "group": "@name=density"}],
    takes=ANY_TYPE,
)
def vdbresample(parms: Parms, geometry: Geometry, reference: Geometry | None) -> Geometry:
    """Gives VDBs voxels of another size, or those of a second input. A level set is made again from its surface."""

    def changed(volume: Volume) -> Volume:
        if parms.mode == "refvdb":
            if not (like := next(iter(picked(reference, parms.reference, is_sparse).values()), None)):
                raise Error("its second input has no VDB to match")
        else:
            old = volume.placement
            scales = [
                parms.voxelscale if parms.mode == "voxelscaleonly" else parms.voxelsize / own for own in old.voxel_size
            ]
            require(scales[0] > 0, "the voxels must be wider than 0")
            require_room(volume.voxels.count / (scales[0] * scales[1]) / 8, is_estimate=True)
            edges = [[each * scale for each in edge] for edge, scale in zip(old.edges, scales, strict=True)]
            like = volume._replace(placement=Placement.of(edges, list(old.origin)))
        return resampled(volume, blank(like), is_blended=parms.order == "linear")

    return each_volume(geometry, parms.group, changed, is_sparse)
