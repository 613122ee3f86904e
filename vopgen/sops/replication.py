"""Point Generate and Point Replicate."""

from vopgen import ir
from vopgen.algorithms.attributes import assign, required, with_group
from vopgen.algorithms.copies import placer
from vopgen.algorithms.derive import derive
from vopgen.algorithms.merging import merge
from vopgen.algorithms.removal import only_points
from vopgen.algorithms.runs import Expansion, expand
from vopgen.algorithms.selection import is_chosen, select
from vopgen.algorithms.transforms import transformed
from vopgen.geometry import group_name
from vopgen.ir import Operand, Value
from vopgen.library import directions, matrices, random
from vopgen.library.arithmetic import length, normalize
from vopgen.library.exponentials import cbrt
from vopgen.patterns import matches
from vopgen.program import Geometry, counted, each, filled
from vopgen.tracing import ANY_TYPE, Fixed, Float, Group, Int, Menu, Name, Parms, Text, Toggle, Vector, optional, sop
from vopgen.types import Owner, Type


def _seed(parms: Parms, source: Geometry, point: Value) -> Value:
    """It follows a point's `id`, so that a particle keeps its pattern."""
    own = source.columns[Owner.POINT, "id"][point] if source.type_of(Owner.POINT, "id") is Type.INT else point
    return random.hashed(own, parms.seed)


def _made_by_each(parms: Parms, source: Geometry, rate: Operand, *, is_scaled: bool) -> Expansion:
    """A fraction of a point is a chance of one."""
    chosen = select(source, parms.group, Owner.POINT)
    scales = is_scaled and required(source, Owner.POINT, parms.attrib.strip(), [Type.FLOAT, Type.INT], "attrib")

    def count(at: Value) -> Value:
        wanted = ir.lift(rate) * (ir.to_float(scales[at]) if scales else 1.0)
        more = random.draws(_seed(parms, source, at), Type.FLOAT) < wanted - ir.floor(wanted)
        return ir.select(
            is_chosen(chosen, at) & (wanted > 0.0), ir.to_int(ir.minimum(wanted, 2e9)) + ir.to_int(more), 0
        )

    return expand(each(source.count(), count), "points")


def _born_of(source: Geometry, runs: Expansion, points: str, details: str = "") -> Geometry:
    """With the attributes that fit two patterns."""
    patterns = {Owner.POINT: points, Owner.DETAIL: details}
    bare = only_points(source)
    bare = bare.without(key for key in bare.attributes if group_name(key) or not matches(patterns[key[0]], key[1]))
    return derive(bare, points=runs.owners)


def _labelled(made: Geometry, runs: Expansion, point: str | None, index: str | None, group: str | None) -> Geometry:
    made = assign(made, Owner.POINT, point, runs.owners) if point else made
    made = assign(made, Owner.POINT, index, lambda at: runs.place(at)[1]) if index else made
    return with_group(made, Owner.POINT, group, filled(runs.total, 1)) if group else made


@sop(
    "pointgenerate",
    inputs=(0, 1),
    parms={
        "group": Group(),
        "keep": Toggle(),
        "ptsperpt": Toggle(),
        "npts": Int(5000, 0),
        "nptsperpt": Float(10.0, 0.0),
        "doattrib": Toggle(),
        "attrib": Text(),
        "seed": Float(),
        **optional("dogroup", "ggroup", Name("generated")),
        **optional("dopointnum", "spointnum", Name("pointnum")),
        **optional("dopointidx", "spointidx", Name("pointidx")),
        "docopyattribs": Toggle(),
        "attribstocopy": Text("*"),
        "detailstocopy": Text(),
    },
    order="different",
    keeps="",
    takes=ANY_TYPE,
    examples=[{"ptsperpt": 1, "nptsperpt": 2.5, "doattrib": 1, "attrib": "mark", "docopyattribs": 1}],
)
def pointgenerate(parms: Parms, source: Geometry | None) -> Geometry:
    """Points at the origin, or on each of the input's. Where a count has a fraction, the pattern is our own."""
    if source and (parms.ptsperpt or parms.doattrib):
        runs = _made_by_each(parms, source, parms.nptsperpt if parms.ptsperpt else 1.0, is_scaled=parms.doattrib)
        made = _born_of(source, runs, *((parms.attribstocopy, parms.detailstocopy) if parms.docopyattribs else ("",)))
    else:
        runs = Expansion(filled(1, 0), filled(counted(parms.npts, "points"), -1))
        made = Geometry.of(filled(runs.total, (0, 0, 0)))
    made = _labelled(made, runs, parms.spointnum, parms.spointidx, parms.ggroup)
    return merge([source, made]) if source and parms.keep else made


@sop(
    "pointreplicate",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "keepgeo": Toggle(),
        "nptsperpt": Float(10.0, 0.0),
        "genfromattrib": Toggle(),
        "attrib": Text(),
        "shape": Menu("box sphere cylinder cone grid circle line point file sop", "sphere", without="file"),
        "sop": Text(kind="node"),
        "orientation": Menu("xy yz zx"),
        "t": Vector(),
        "size": Vector((1.0, 1.0, 1.0)),
        "scale": Float(1.0),
        "velstretch": Menu("none scaled ignore"),
        "velscale": Float(1.0),
        "seed": Float(),
        "qstrat": Toggle(True),
        "donoise": Fixed(False),
        **optional("docopyattribs", "attribstocopy", Text("*")),
        "inheritvel": Float(1.0),
        "radialvel": Float(),
        "attribstotransform": Text("P N", formerly="P"),
        "keepinternal": Toggle(),
        "sourceptattrib": Name("sourcept"),
        "sourceidxattrib": Name("sourceidx"),
        "newg": Toggle(),
        "outputgroup": Name("replicated"),
    },
    ignored="file type freq offset amp rough atten turb",
    order="different",
    keeps="",
    takes=ANY_TYPE,
    examples=[
        {"nptsperpt": 1.5, "shape": "grid", "genfromattrib": 1, "attrib": "mark", "docopyattribs": 1, "velstretch": 1},
        {"shape": "sop", "sop": "../input0"},
    ],
)
def pointreplicate(parms: Parms, source: Geometry, custom: Geometry | None) -> Geometry:
    """A cloud of points round each point, placed as a copy would be. A shape is one unit across."""
    runs = _made_by_each(parms, source, parms.nptsperpt, is_scaled=parms.genfromattrib)
    made, place = _born_of(source, runs, parms.attribstocopy or ""), placer(source, implies_normals=False)
    shape = (custom or parms.geometry(parms.sop.strip())).positions if parms.shape == "sop" else None
    speeds = source.typed_column(Owner.POINT, "v", Type.VECTOR)

    def frame(point: Value) -> Value:
        x, y, z, origin = matrices.rows(place(point))
        if speeds and parms.velstretch != "none":
            z = (z if parms.velstretch == "scaled" else normalize(z)) * (length(speeds[point]) * parms.velscale)
        return matrices.from_rows([x, y, z, origin])

    def local(at: Value) -> list[Value]:
        point, which = runs.place(at)
        seed = _seed(parms, source, point)
        dice = (
            random.sobol(seed, which, type=Type.VECTOR)
            if parms.qstrat
            else random.draws(random.hashed(seed, which), Type.VECTOR)
        )
        picked = ir.minimum(ir.to_int(dice.x * ir.to_float(shape.count)), shape.count - 1) if shape else ir.lift(0)
        return [((shape[picked] if shape else _in_shape(parms, dice)) * parms.size + parms.t) * parms.scale, picked]

    frames, (offsets, picks) = each(source.count(), frame), each(runs.total, local)
    pattern = f"{parms.attribstotransform} P"
    made = transformed(
        made.with_positions(offsets), lambda _, at: frames[runs.owners[at]], {Owner.POINT: None}, pattern
    )
    if speeds or parms.known("radialvel"):

        def velocity(at: Value) -> Value:
            outwards = (made.positions[at] - source.positions[runs.owners[at]]) * parms.radialvel
            return ir.lift(outwards + speeds[runs.owners[at]] * parms.inheritvel if speeds else outwards)

        made = assign(made, Owner.POINT, "v", velocity)
    made = assign(made, Owner.POINT, "shapeptnum", picks) if shape else made
    point, index = (parms.sourceptattrib, parms.sourceidxattrib) if parms.keepinternal else (None, None)
    made = _labelled(made, runs, point, index, parms.outputgroup if parms.newg else None)
    return merge([source, made]) if parms.keepgeo else made


def _in_shape(parms: Parms, dice: Value) -> Value:
    if parms.shape in ("box", "sphere", "point"):
        return {"box": dice - 0.5, "sphere": directions.in_ball(dice) * 0.5, "point": dice * 0.0}[parms.shape]
    x, y = ir.components(directions.on_circle(dice.x) * (ir.sqrt(dice.y) * 0.5))
    if parms.shape in ("cylinder", "cone"):
        width = cbrt(dice.z) if parms.shape == "cone" else 1.0
        return ir.vector(x * width, y * width, 0.5 - width if parms.shape == "cone" else dice.z - 0.5)
    a, b = {"grid": (dice.x - 0.5, dice.y - 0.5), "circle": (x, y), "line": (dice.x - 0.5, ir.lift(0.0))}[parms.shape]
    return {"xy": ir.vector(a, b, 0.0), "yz": ir.vector(0.0, a, b), "zx": ir.vector(b, 0.0, a)}[parms.orientation]
