"""SOPs that find the middles of pieces and of clusters, and how pieces have moved."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, assign, first_touching, require_as_many_points, required
from vopgen.algorithms.bounds import box_around
from vopgen.algorithms.centroids import box_centres, centres_of_mass, hull_centres
from vopgen.algorithms.components import connected
from vopgen.algorithms.conversion import as_polygons
from vopgen.algorithms.deformation import best_rotation
from vopgen.algorithms.k_means import k_means
from vopgen.algorithms.pieces import piece_numbers
from vopgen.algorithms.promotion import combined
from vopgen.algorithms.runs import Lists, group_by
from vopgen.algorithms.selection import points_of
from vopgen.geometry import group_key
from vopgen.geometry.intrinsics import SOURCES
from vopgen.ir import Operand, Value
from vopgen.library import matrices, quaternions, random, transforms
from vopgen.library.arithmetic import dot, multiply
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, Scalar, each, filled, indices, least, take
from vopgen.tracing import (
    ANY_TYPE,
    Class,
    Fixed,
    FixedMenu,
    Float,
    Group,
    Int,
    Menu,
    Name,
    Parm,
    Parms,
    Text,
    Toggle,
    Vector,
    optional,
    sop,
)
from vopgen.types import Owner, Type


@sop(
    "extractcentroid",
    inputs=1,
    parms={
        "partitiontype": Menu("primitives pieces detail", "pieces"),
        "pieceattrib": Name("name"),
        "class": Class("prim point"),
        "method": Menu("com bbox convexhull"),
        "output": Menu("points attrib"),
        "centroidattrib": Name("centroid"),
        "transferattributes": Text(),
        "transfergroups": Text(),
    },
    order="unconfirmed",
    keeps="",
    takes=ANY_TYPE,
)
def extractcentroid(parms: Parms, geometry: Geometry) -> Geometry:
    """The centre of each primitive, each piece, or the whole. That of mass is of the volume, or if open of the area."""
    kind = parms.partitiontype
    owner = Owner.PRIMITIVE if kind == "primitives" else parms["class"] if kind == "pieces" else Owner.POINT
    count, name = geometry.count(owner), parms.pieceattrib if kind == "pieces" else ""
    if kind == "pieces":
        pieces, lists = piece_numbers(required(geometry, owner, name, KEYS, "pieceattrib"))
    else:
        pieces = indices(count) if kind == "primitives" else filled(count, 0)
        lists = group_by(pieces, count if kind == "primitives" else least(count, 1))
    total = lists.offsets.count - 1
    centres = _centres(geometry, owner, pieces, total, parms.method)
    if parms.output == "attrib":
        return assign(
            geometry,
            Owner.DETAIL if kind == "detail" else owner,
            parms.centroidattrib,
            take(centres, filled(1, 0) if kind == "detail" else pieces),
        )
    result, owner = Geometry.of(centres), Owner.DETAIL if kind == "detail" else owner
    firsts = each(total, (lambda _: ir.lift(0)) if kind == "detail" else lists.first)
    names = matching(f"{parms.transferattributes} {name} ^P", geometry.names(owner))
    for each_name in [
        *names,
        *(group_key(owner, group)[1] for group in matching(parms.transfergroups, geometry.groups(owner))),
    ]:
        result = result.with_column(
            Owner.POINT,
            each_name,
            take(geometry.columns[owner, each_name], firsts),
            geometry.attributes[owner, each_name],
        )
    return result


def _centres(geometry: Geometry, owner: Owner, pieces: Column, count: Scalar, method: str) -> Column:
    polygons = as_polygons(geometry)
    sources = polygons is not geometry and polygons.columns.get(SOURCES[owner])
    find = {"com": centres_of_mass, "bbox": box_centres, "convexhull": hull_centres}[method]
    return find(polygons, owner, take(pieces, sources) if sources else pieces, count)


_EXPLODING: dict[str, Parm] = {"group": Group(), "scale": Float(1.0), **optional("overridecenter", "t", Vector())}


def _exploded(
    parms: Parms, geometry: Geometry, owner: Owner, name: str, method: str, stretch: Callable[[], Operand]
) -> Geometry:
    keys = geometry.columns[owner, name] if geometry.type_of(owner, name) in KEYS else connected(geometry, owner)
    pieces, lists = piece_numbers(keys)
    centres = _centres(geometry, owner, pieces, lists.offsets.count - 1, method)
    own = pieces if owner is Owner.POINT else take(pieces, first_touching(geometry, owner, Owner.POINT), (-1,))

    def place(at: Value) -> Value:
        low, high = box_around(geometry)
        away = ir.select(own[at] >= 0, centres[own[at]], geometry.positions[at]) - (
            parms.t if parms.overridecenter else (low + high) * 0.5
        )
        return geometry.positions[at] + away * stretch() * parms.scale  # type: ignore[no-any-return]

    return assign(geometry, Owner.POINT, "P", place, points_of(geometry, parms.group, Owner.PRIMITIVE))


@sop(
    "explodedview::2.0",
    inputs=1,
    parms={
        **_EXPLODING,
        "pieceattrib": Text("name"),
        "class": Class("prim point"),
        "centroidmethod": Menu("com bbox"),
        "s": Vector((1.0,) * 3),
    },
    takes=ANY_TYPE,
)
def explodedview(parms: Parms, geometry: Geometry) -> Geometry:
    """Pushes pieces away from the centre. With no attribute to tell them by, they are the connected ones."""
    return _exploded(parms, geometry, parms["class"], parms.pieceattrib.strip(), parms.centroidmethod, lambda: parms.s)


@sop(
    "explodedview",
    inputs=1,
    parms={**_EXPLODING, "piecetype": FixedMenu("auto groups attribute", without="groups"), "attribute": Text("name")},
    ignored="labelparm groupmask attribtol",
    takes=ANY_TYPE,
)
def old_explodedview(parms: Parms, geometry: Geometry) -> Geometry:
    """Exploded View before Houdini 17.5, which goes by the centres of the pieces' boxes."""
    name = parms.attribute.strip()
    is_of_points = geometry.column(Owner.POINT, name) and not geometry.column(Owner.PRIMITIVE, name)
    return _exploded(parms, geometry, Owner.POINT if is_of_points else Owner.PRIMITIVE, name, "bbox", lambda: 1.0)


@sop(
    "extracttransform",
    inputs=2,
    parms={
        **optional("usepieceattrib", "pieceattrib", Name("name")),
        "pieceattribclass": Class("primitive point"),
        "extractionmethod": Menu("rigid uniformscale nonuniformscale full", without="nonuniformscale full"),
        "outputattribs": Menu("instanceattrs matrix3 matrix4"),
        "computedistortion": Fixed(False),
    },
    ignored="distortionattrib",
    order="unconfirmed",
    keeps="",
    examples=[{"usepieceattrib": 1}],
    takes=ANY_TYPE,
)
def extracttransform(parms: Parms, rest: Geometry, target: Geometry) -> Geometry:
    """A point for each piece, with the transform that best takes its points to those of the second input."""
    require_as_many_points(rest, target)
    name, owner = parms.pieceattrib, parms.pieceattribclass
    keys = filled(rest.count(), 0)
    if name:
        keys = required(rest, owner, name, KEYS, "pieceattrib")
        keys = take(keys, first_touching(rest, owner, Owner.POINT)) if owner is Owner.PRIMITIVE else keys
    pieces, lists = piece_numbers(keys)
    pivots, centres = (combined(side.positions, lists, "mean") for side in (rest, target))

    def moments(at: Value) -> list[Value]:
        old, new = rest.positions[at] - pivots[pieces[at]], target.positions[at] - centres[pieces[at]]
        return [matrices.outer_product(old, new), dot(old, old), dot(new, new)]

    mixed, before, after = (combined(column, lists, "sum") for column in each(pieces.count, moments))
    turns = each(mixed.count, lambda at: best_rotation(mixed[at]))
    is_rigid, kind = parms.extractionmethod == "rigid", parms.outputattribs
    scales = each(
        mixed.count, lambda at: ir.select(is_rigid | ir.eq(before[at], 0.0), 1.0, ir.sqrt(after[at] / before[at]))
    )

    def whole(at: Value) -> Value:
        linear = turns[at] * scales[at]
        return transforms.affine(linear, centres[at] - multiply(pivots[at], linear))

    made = {"transform": each(turns.count, whole if kind == "matrix4" else lambda at: turns[at] * scales[at])}
    if kind == "instanceattrs":
        made = {"orient": each(turns.count, lambda at: quaternions.from_matrix(turns[at]))} | (
            {} if is_rigid else {"pscale": scales}
        )
    made |= {"P": filled(turns.count, (0, 0, 0))} if kind == "matrix4" else {"P": centres, "pivot": pivots}
    made |= {name: combined(keys, lists, "first")} if name else {}
    result = Geometry.of(centres)
    for attribute, column in made.items():
        result = assign(result, Owner.POINT, attribute, column)
    return result


_CLUSTERING = {
    "num_clusters": Int(10, 1),
    "num_controls": Fixed(1),
    "control_attrib1": Name("P"),
    "iterations": Int(50, 0, 10_000),
    "random_seed": Float(),
    "threshold_attrib": Fixed(""),
    "use_linf": Fixed(False),
}
_IDLE = "kmeanpp control_weight1 threshold_weight *_thresh *_threshold"


def _clustered(parms: Parms, geometry: Geometry) -> tuple[Column, Lists]:
    values = required(geometry, Owner.POINT, parms.control_attrib1, [Type.VECTOR], "control_attrib1")
    return k_means(values, parms.num_clusters, parms.iterations, parms.random_seed)


def _at_centres(geometry: Geometry, lists: Lists, name: str) -> Geometry:
    centres = Geometry.of(combined(geometry.positions, lists, "mean"))
    return assign(centres, Owner.POINT, name, indices(centres.count()))


@sop(
    "cluster",
    inputs=1,
    parms={**_CLUSTERING, "cluster_attrib": Name("cluster"), "output_center": Toggle()},
    ignored=_IDLE,
    order="different",
    takes=ANY_TYPE,
)
def cluster(parms: Parms, geometry: Geometry) -> Geometry:
    """Numbers clusters of points, or gives their centres. The clusters are like Houdini's, but not the same."""
    clusters, lists = _clustered(parms, geometry)
    if parms.output_center:
        return _at_centres(geometry, lists, parms.cluster_attrib)
    return assign(geometry, Owner.POINT, parms.cluster_attrib, clusters)


@sop(
    "clusterpoints",
    inputs=1,
    parms={
        **_CLUSTERING,
        "attrib_name": Name("cluster"),
        "cluster_output": Menu("cluster average both boxes", without="both boxes"),
        "color_output": Menu("points particles colored"),
        "cluster_filter": Fixed(""),
        "buildclusters": Fixed(True),
        "keep_attributes": Fixed(False, lambda parms: parms.cluster_output == "average"),
        "size_attribute": Name("scale"),
        **dict.fromkeys(("size_padding", "size_padding2"), Vector()),
    },
    ignored=f"{_IDLE} maxsamplecount",
    order="different",
    takes=ANY_TYPE,
)
def clusterpoints(parms: Parms, geometry: Geometry) -> Geometry:
    """As Cluster. It may colour the clusters, and their centres have the sizes of their boxes."""
    clusters, lists = _clustered(parms, geometry)
    if parms.cluster_output == "average":
        low, high = (combined(geometry.positions, lists, end) for end in ("min", "max"))
        geometry, clusters = _at_centres(geometry, lists, parms.attrib_name), indices(low.count)
        geometry = assign(
            geometry,
            Owner.POINT,
            parms.size_attribute,
            lambda at: high[at] - low[at] + parms.size_padding + parms.size_padding2,
        )
    if parms.color_output != "points":
        geometry = assign(geometry, Owner.POINT, "Cd", lambda at: random.seeded(clusters[at], ir.lift(0), Type.VECTOR))
    return assign(geometry, Owner.POINT, parms.attrib_name, clusters)
