"""Voronoi Fracture."""

from typing import NamedTuple

from vopgen import ir
from vopgen.algorithms.attributes import assign, first_touching, with_group
from vopgen.algorithms.clusters import leaders, welded
from vopgen.algorithms.conversion import warn_of_passing_over
from vopgen.algorithms.meshing.cells import fractured
from vopgen.algorithms.meshing.mesh import rebuild
from vopgen.algorithms.normals import normals_of, vertex_normals
from vopgen.algorithms.primitives import polygons
from vopgen.algorithms.removal import without_repeats, without_unused_points
from vopgen.algorithms.runs import distinct_lists
from vopgen.algorithms.selection import any_flagged, both, converted, inverted, select
from vopgen.algorithms.splitting import parted
from vopgen.errors import located
from vopgen.geometry import Attribute, group_key
from vopgen.geometry.primitives import ANY_TYPE, OUTLINES, PLACED, POLYGONS
from vopgen.ir import Value
from vopgen.library import strings
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, Number, each, indices, take
from vopgen.sops.naming import as_groups
from vopgen.tracing import Fixed, FixedMenu, Float, Group, Late, Menu, Name, Parms, Text, Toggle, optional, sop
from vopgen.types import Owner, Type

_COPIED = {"ptattributes": Text(), "primattributes": Text()}
_CUTS = {
    "group": Group(),
    "nameprefix": Text("piece"),
    "triangulation": FixedMenu("autodetect 2d 3d useexisting", without="2d useexisting"),
    "cutplaneoffset": Float(0.0, 0.0),
}


class _Fracture(NamedTuple):
    """For each primitive: its cell point, its piece, the piece behind it, and flags for the two kinds of face."""

    cells: Column
    pieces: Column
    behind: Column
    inside: Column
    outside: Column
    centres: Column  # of the pieces
    pairs: Column  # of pieces that touch


def _broken(
    parms: Parms, geometry: Geometry, seeds: Geometry, inside: bool, partition: str
) -> tuple[Geometry, _Fracture]:
    warn_of_passing_over(geometry, group := select(geometry, parms.group, Owner.PRIMITIVE))
    chosen = both(group, geometry.of_types(POLYGONS))
    options = {"has_insides": inside, "partition": partition}
    made, _, extras = rebuild(geometry, fractured, chosen, seeds.positions, parms.cutplaneoffset, **options)
    positions, cells, pieces, behind, centres, pairs = extras
    walls, others = each(cells.count, lambda at: [ir.ne(behind[at], -1), ir.eq(behind[at], -1) & (cells[at] >= 0)])
    behind = each(cells.count, lambda at: ir.maximum(extras[3][at], -1))
    made = without_unused_points(made.with_positions(positions))
    return made, _Fracture(cells, pieces, behind, walls, others, centres, pairs)


def _named(geometry: Geometry, fracture: _Fracture, prefix: str, *, appends: bool = False) -> Geometry:
    held = geometry.typed_column(Owner.PRIMITIVE, "name", Type.STRING)

    def name(at: Value) -> Value:
        own = strings.concat.value(ir.text(prefix), strings.itoa.value(fracture.pieces[at]))
        return strings.concat.value(held[at], own) if held and appends else own

    return assign(geometry, Owner.PRIMITIVE, "name", name, any_flagged(fracture.inside, fracture.outside))


def _copied(geometry: Geometry, owner: Owner, seeds: Geometry, pattern: str, cells: Column) -> Geometry:
    """With some attributes of the cell points."""
    for name in matching(f"{pattern} ^P", seeds.names(Owner.POINT)) if pattern.strip() else ():
        attribute = seeds.attributes[Owner.POINT, name]
        values = take(seeds.columns[Owner.POINT, name], cells, attribute.default)
        geometry = assign(geometry, owner, name, values, each(cells.count, lambda at: cells[at] >= 0), attribute)
    return geometry


def _with_cell_values(parms: Parms, geometry: Geometry, seeds: Geometry, cells: Column) -> Geometry:
    of_points = take(cells, first_touching(geometry, Owner.PRIMITIVE, Owner.POINT), (-1,))
    geometry = _copied(geometry, Owner.POINT, seeds, parms.ptattributes, of_points)
    return _copied(geometry, Owner.PRIMITIVE, seeds, parms.primattributes, cells)


def _first_faces(fracture: _Fracture) -> Column:
    """One primitive of each piece."""
    faces = distinct_lists(fracture.pieces, indices(fracture.pieces.count), fracture.centres.count)
    return each(fracture.centres.count, faces.first)


def _with_normals(geometry: Geometry, fracture: _Fracture, inner: Number | None, outer: Number | None) -> Geometry:
    """Each kind of face that has a cusp angle gets new normals."""
    if inner is None and outer is None:
        return geometry
    normals, attribute = normals_of(geometry, Owner.VERTEX), Attribute.named("N", Type.VECTOR)
    made = assign(geometry, Owner.VERTEX, "N", normals, None, attribute)
    for angle, faces in ((inner, fracture.inside), (outer, fracture.outside)):
        if angle is not None:
            within = converted(geometry, faces, Owner.PRIMITIVE, Owner.VERTEX)
            made = assign(made, Owner.VERTEX, "N", vertex_normals(geometry, angle, patches=fracture.inside), within)
    return made


@sop(
    "voronoifracture::2.0",
    inputs=2,
    parms={
        **_CUTS,
        "createinteriorsurfaces": Toggle(True),
        "namemethod": Menu("overwrite append"),
        "fracturenamespace": Fixed(""),
        **optional("computeinteriornormals", "interiorcuspangle", Float(15.0, 0.0, 180.0), True),
        "computeexteriornormals": Menu("preserve recompute none"),
        "exteriorcuspangle": Float(60.0, 0.0, 180.0),
        "attribnameprefix": Text(),
        **optional("outputpieceattrib", "pieceattrib", Name("piece")),
        **optional("outputcellptattrib", "cellptattrib", Name("cellpt")),
        **optional("outputclippieceattrib", "clippieceattrib", Name("clippiece")),
        **optional("outputinteriorgroup", "interiorgroup", Name("inside"), True),
        **optional("outputexteriorgroup", "exteriorgroup", Name("outside"), True),
        "mergegroups": Toggle(True),
        "copycellattribs": Toggle(),
        **_COPIED,
        "constraintptattributes": Text(),
        "connectivitypartition": Menu("none overwrite maintain", "overwrite"),
    },
    ignored="folder_*",
    order="different",
    takes=(OUTLINES | PLACED, ANY_TYPE),
    examples=[
        {"interiorgroup": "odd_primitive", "copycellattribs": 1, "ptattributes": "v", "connectivitypartition": "none"}
    ],
)
def voronoifracture(parms: Parms, source: Geometry, seeds: Geometry) -> tuple[Geometry, Geometry]:
    """Breaks polygons into the cells round some points.

    The second output has a point for each piece, and lines between those whose inner faces touch.
    """
    made, fracture = _broken(parms, source, seeds, parms.createinteriorsurfaces, parms.connectivitypartition)
    made = _named(made, fracture, parms.nameprefix, appends=parms.namemethod == "append")
    has_normals = source.column(Owner.POINT, "N") or source.column(Owner.VERTEX, "N")
    is_fresh = parms.computeexteriornormals == "recompute" or (
        parms.computeexteriornormals == "preserve" and not has_normals
    )
    inner = parms.interiorcuspangle if parms.createinteriorsurfaces else None
    made = _with_normals(made, fracture, inner, parms.exteriorcuspangle if is_fresh else None)

    def prefixed(parm: str) -> str:
        with located("parm attribnameprefix"):
            return Name("").value([parms.attribnameprefix + parms[parm]])

    for parm, column in (
        ("pieceattrib", fracture.pieces),
        ("cellptattrib", fracture.cells),
        ("clippieceattrib", fracture.behind),
    ):
        made = assign(made, Owner.PRIMITIVE, prefixed(parm), column) if parms[parm] else made
    if parms.exteriorgroup:
        held = made.columns.get(group_key(Owner.PRIMITIVE, prefixed("exteriorgroup"))) if parms.mergegroups else None
        flags = both(held, inverted(fracture.inside)) if held else fracture.outside
        made = with_group(made, Owner.PRIMITIVE, prefixed("exteriorgroup"), flags)
    if parms.interiorgroup:
        held = made.columns.get(group_key(Owner.PRIMITIVE, prefixed("interiorgroup"))) if parms.mergegroups else None
        made = with_group(made, Owner.PRIMITIVE, prefixed("interiorgroup"), any_flagged(held, fracture.inside))
    faces, pairs = _first_faces(fracture), fracture.pairs
    links = Geometry.of(
        fracture.centres, polygons(pairs.count // 2, 2, lambda at, end: pairs[at * 2 + end], closed=False)
    )
    links = links.with_column(Owner.POINT, "name", take(made.columns[Owner.PRIMITIVE, "name"], faces))
    if parms.copycellattribs:
        made = _with_cell_values(parms, made, seeds, fracture.cells)
        links = _copied(links, Owner.POINT, seeds, parms.constraintptattributes, take(fracture.cells, faces))
    return made, links


@sop(
    "voronoifracture",
    inputs=(2, 3),
    parms={
        **_CUTS,
        **optional("fuse_points", "fuse_dist", Float(0.001, 0.0)),
        "createinside": Toggle(True),
        "connect": Toggle(),
        "docusp": Fixed(False),
        **optional("cuspnormals", "cuspangle", Float(15.0, 0.0, 180.0)),
        **optional("cuspouternormals", "cuspouterangle", Float(60.0, 0.0, 180.0)),
        "usecellptgroup": Fixed(False),
        "partition": Menu("none overwrite maintain", "overwrite"),
        "cluster": Fixed(False),
        "constraintnetwork": Fixed(False),
        "addinteriordetail": Fixed(False),
        "newg": Toggle(),
        "groupprefix": Text("piece"),
        "groupinterior": Name("inside"),
        "groupexterior": Name("outside"),
        "newname": Toggle(True),
        "copyattributes": Toggle(),
        **_COPIED,
        "keepinternal": Toggle(),
        "pieceattr": Name("piece", may_be_empty=True),
        "cellptattr": Name("cellpt", may_be_empty=True),
        "outsideattr": Name("outside", may_be_empty=True),
    },
    ignored="visualizepieces cellgroup settings *cluster* deleteedges randomdetach detach* fusedist fuse_updatenml "
    "viz* planar detailsize intnoise* hassdfinput depth* clamp* usedepth* clipptattr",
    order="different",
    takes=(OUTLINES | PLACED, ANY_TYPE),
    examples=[{"copyattributes": 1, "ptattributes": "v", "keepinternal": 1, "newg": 1, "groupprefix": ""}],
)
def old_voronoifracture(parms: Parms, source: Geometry, seeds: Geometry, _: Geometry | None) -> Geometry | Late:
    """Voronoi Fracture before Houdini 17, without clusters or inner detail."""
    if parms.fuse_dist is not None:
        source = without_repeats(welded(source, leaders(source.positions, parms.fuse_dist)))[0]
    made, fracture = _broken(parms, source, seeds, parms.createinside, parms.partition)
    made = made if parms.connect else parted(made, fracture.inside)
    made = _with_normals(made, fracture, parms.cuspangle, parms.cuspouterangle)
    made = _named(made, fracture, parms.nameprefix) if parms.newname else made
    for parm, flags in (("groupinterior", fracture.inside), ("groupexterior", fracture.outside)) * parms.newg:
        made = with_group(made, Owner.PRIMITIVE, parms[parm], flags)
    kept = ("pieceattr", fracture.pieces), ("cellptattr", fracture.cells), ("outsideattr", fracture.outside)
    for parm, column in kept * parms.keepinternal:
        made = assign(made, Owner.PRIMITIVE, parms[parm], column) if parms[parm] else made
    made = _with_cell_values(parms, made, seeds, fracture.cells) if parms.copyattributes else made
    if not parms.newg or not parms.groupprefix:
        return made
    names = _named(made.without([(Owner.PRIMITIVE, "name")]), fracture, "").columns[Owner.PRIMITIVE, "name"]
    return as_groups(made, Owner.PRIMITIVE, names, parms.groupprefix, True, False)
