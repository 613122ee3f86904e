"""Boolean."""

from functools import partial

from vopgen import ir
from vopgen.algorithms.attributes import with_group
from vopgen.algorithms.clusters import leaders, welded
from vopgen.algorithms.conversion import warn_of_passing_over
from vopgen.algorithms.merging import merge
from vopgen.algorithms.meshing.booleans import A, B, Tag, combined, seam_curves
from vopgen.algorithms.meshing.mesh import rebuild
from vopgen.algorithms.normals import with_normals_changed
from vopgen.algorithms.removal import without_unused_points
from vopgen.algorithms.selection import both, converted, is_chosen, select
from vopgen.algorithms.splitting import cusped
from vopgen.geometry.primitives import OUTLINES, PLACED, POLYGONS
from vopgen.ir import Value
from vopgen.program import Column, Geometry, each, scalar
from vopgen.tracing import Fixed, Float, Group, Menu, Name, Parms, Toggle, optional, sop
from vopgen.types import Owner

# Each group's parm, its default name, and the tags that its polygons have and lack.
_GROUPS = {
    "apolys": ("apolys", Tag.OF_A, 0),
    "ainsideb": ("ainsideb", Tag.OF_A | Tag.INSIDE, 0),
    "aoutsideb": ("aoutsideb", Tag.OF_A, Tag.INSIDE),
    "bpolys": ("bpolys", Tag.OF_B, 0),
    "binsidea": ("binsidea", Tag.OF_B | Tag.INSIDE, 0),
    "boutsidea": ("boutsidea", Tag.OF_B, Tag.INSIDE),
    "aonlypieces": ("apieces", Tag.A_ONLY, 0),
    "bonlypieces": ("bpieces", Tag.B_ONLY, 0),
    "abpieces": ("abpieces", Tag.SHARED, 0),
    "reversedpolys": ("reversed", Tag.REVERSED, 0),
}
_SEAMS = {"aa": ("aseams", A), "bb": ("bseams", B), "ab": ("abseams", A | B)}
_NAMES = {parm: each[0] for parm, each in _GROUPS.items()} | {f"{n}seamedges": each[0] for n, each in _SEAMS.items()}


@sop(
    "boolean::2.0",
    inputs=(1, 2),
    parms={
        "agroup": Group(),
        "asurface": Menu("solid surface"),
        "resolvea": Fixed(True),
        "bgroup": Group(),
        "bsurface": Menu("solid surface"),
        "resolveb": Fixed(True),
        "booleanop": Menu(
            "union intersect subtract shatter custom _separator_ seam _separator_ detect resolve",
            "intersect",
            "custom _separator_ detect resolve",
        ),
        "subtractchoices": Menu("aminusb bminusa both"),
        "shatterchoices": Menu("apieces bpieces both"),
        "opencurvesonly": Toggle(True),
        **{f"generate{name}seams": Toggle(True) for name in _SEAMS},
        "detriangulate": Menu("none unchanged all", "all"),
        "removeinlinepoints": Toggle(True),
        "uniqueseams": Toggle(),
        "correctnormals": Toggle(True),
        **optional("collapsetinyedges", "lengththreshold", Float(1e-5, 0.0), True),
        "useaboverlap": Fixed(False),
        **{
            key: parm for each, name in _NAMES.items() for key, parm in optional(f"use{each}", each, Name(name)).items()
        },
    },
    ignored="input? output* ?depth windingop mergenbrs useax* ax* aboverlap",
    order="different",
    takes=OUTLINES | PLACED,
    examples=[{"booleanop": "seam"}, {"booleanop": "shatter", "lengththreshold": 0.1}],
)
def boolean(parms: Parms, first: Geometry, second: Geometry | None) -> Geometry:
    """Joins, intersects, subtracts or shatters polygons, or gives their seams.

    Pieces of one input that overlap are made one, but a piece that passes through itself is left so. Surfaces that
    coincide do not count as shared. The first input's other primitives pass through.
    """
    geometry, count = merge([first, second]) if second else first, first.count(Owner.PRIMITIVE)
    of_a, of_b = select(first, parms.agroup, Owner.PRIMITIVE), select(second or first, parms.bgroup, Owner.PRIMITIVE)
    warn_of_passing_over(first, of_a)
    if second:
        warn_of_passing_over(second, of_b)
    is_face = both(geometry.topology.closed, geometry.of_types(POLYGONS))

    def place(at: Value) -> list[Value]:
        in_a = (at < count) & is_chosen(of_a, at)
        in_b = (at >= count) & is_chosen(of_b, at - count) if second else is_chosen(of_b, at) & bool(of_b)
        return [ir.select(in_b, B, ir.to_int(in_a)) * is_face[at], in_a & ir.eq(is_face[at], 0)]

    sets, kept = each(is_face.count, place)
    if parms.booleanop == "seam":
        wanted = tuple(own for name, (_, own) in _SEAMS.items() if parms[f"generate{name}seams"])
        options = {"wanted": wanted, "are_open": parms.opencurvesonly, "trims": parms.removeinlinepoints}
        made, _, (positions,) = rebuild(geometry, seam_curves, sets, **options)
        return without_unused_points(made.with_positions(positions))
    operation, surfaces = _operation(parms), (parms.asurface == "surface", parms.bsurface == "surface")
    options = {"surfaces": surfaces, "merges": parms.detriangulate, "trims": parms.removeinlinepoints}
    shortest = 0.0 if parms.lengththreshold is None else parms.lengththreshold
    made, _, (positions, tags, seams) = rebuild(
        geometry, combined, sets, kept, shortest, operation=operation, **options
    )
    made = _with_groups(parms, made.with_positions(positions), tags, seams)
    if parms.correctnormals:
        turned = partial(converted, made, _tagged(tags, Tag.REVERSED), Owner.PRIMITIVE, every=True)
        made = with_normals_changed(made, lambda normal: 0.0 - normal, turned)
    edges = each(seams.count, lambda at: seams[at] > 0)
    if parms.uniqueseams:
        made = cusped(made, edges)
    elif surfaces == {"apieces": (True, False), "bpieces": (False, True)}.get(operation):
        made = welded(made, leaders(made.positions, scalar(0.0), converted(made, edges, Owner.EDGE, Owner.POINT)))
    return without_unused_points(made)


def _operation(parms: Parms) -> str:
    if parms.booleanop == "shatter":
        return str(parms.shatterchoices).replace("both", "pieces")
    return str(parms.subtractchoices if parms.booleanop == "subtract" else parms.booleanop)


def _tagged(tags: Column, has: int, lacks: int = 0) -> Column:
    return each(tags.count, lambda at: ir.eq(tags[at] & int(has | lacks), int(has)))


def _with_groups(parms: Parms, geometry: Geometry, tags: Column, seams: Column) -> Geometry:
    for parm, (_, has, lacks) in _GROUPS.items():
        if parms[parm]:
            geometry = with_group(geometry, Owner.PRIMITIVE, parms[parm], _tagged(tags, has, lacks))
    for name, (_, sets) in _SEAMS.items():
        if group := parms[f"{name}seamedges"]:
            geometry = with_group(geometry, Owner.EDGE, group, _tagged(seams, sets, (A | B) ^ sets))
    return geometry
