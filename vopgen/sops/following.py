"""SOPs that move points as an attribute, or another geometry, says."""

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, PRECEDENCE, assign, first_touching, found, required
from vopgen.algorithms.copies import placement
from vopgen.algorithms.deformation import KERNELS, by_matrices, cage_field, displaced, following, metaball_weight
from vopgen.algorithms.lookups import counterparts
from vopgen.algorithms.nearest import point_tree
from vopgen.algorithms.normals import with_affected_normals
from vopgen.algorithms.packing import full_transform
from vopgen.algorithms.selection import both, converted, is_chosen, points_of, select
from vopgen.errors import Error
from vopgen.geometry import ELEMENTS, group_key
from vopgen.geometry.primitives import PACKED
from vopgen.ir import Value
from vopgen.library import matrices
from vopgen.library.arithmetic import cross, distance, divide, multiply
from vopgen.library.conversion import convert
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, each, filled, require, take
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
    Name,
    Parms,
    Tabs,
    Text,
    Toggle,
    group_parms,
    optional,
    sop,
)
from vopgen.types import Owner, Type


@sop(
    "xformbyattrib",
    inputs=1,
    parms={
        **group_parms(),
        "xformattrib": Name("xform"),
        "invertxform": Toggle(),
        "attribs": Text("*"),
        "updateaffectednmls": Toggle(True),
        "vlength": Toggle(True),
        "deletexform": Toggle(True),
    },
    takes=ANY_TYPE,
)
def xformbyattrib(parms: Parms, geometry: Geometry) -> Geometry:
    """Transforms each point by a matrix attribute of any class. With no such attribute, it warns."""
    name = parms.xformattrib
    if (
        not (held := found(geometry, Owner.POINT, name))
        or held.type not in (Type.MATRIX3, Type.MATRIX)
        or held.form.items
    ):
        parms.warn(f"parm xformattrib: there is no matrix {name!r} to transform by")
        return geometry

    def matrix(at: Value) -> Value:
        return convert(matrices.invert(held[at]) if parms.invertxform else held[at], Type.MATRIX)

    within = points_of(geometry, parms.group)
    result = by_matrices(geometry, matrix, within, f"{parms.attribs} ^{name}", keeps_length=parms.vlength)
    result = with_affected_normals(result, within) if parms.updateaffectednmls else result
    return result.without((owner, name) for owner in PRECEDENCE if parms.deletexform)


_SHAPES = {"group": Group(), "diff": Toggle(True), "ptidattr": Text(), "nblends": Count(2, 0), "blend#": Float()}
_FOR_SHAPES = "selectionidx fastrecache cachedeltas updatechannels primidattr doslerp"


def _blended(parms: Parms, inputs: tuple[Geometry, ...], pattern: str) -> Geometry:
    first, shapes = inputs[0], {n: inputs[n] for n in parms.nblends if 0 < n < len(inputs)}

    def mixed(owner: Owner, name: str) -> Column:
        old, key = first.columns[owner, name], parms.ptidattr.strip() if owner is Owner.POINT else ""
        others = {n: counterparts(first, shape, owner, key) for n, shape in shapes.items()}

        def value(at: Value) -> Value:
            change, total = ir.zero(old.type), ir.lift(1.0 if parms.diff else parms.blend0)
            for n, shape in shapes.items():
                if shape.type_of(owner, name) is old.type:
                    gap = shape.columns[owner, name][others[n][at]] - old[at]
                    change += ir.select(others[n][at] >= 0, gap, 0.0) * parms[f"blend{n}"]
                total += 0.0 if parms.diff else parms[f"blend{n}"]
            return old[at] + divide(change, total)

        return each(old.count, value, like=old)

    points, result = select(first, parms.group, Owner.POINT), first
    for owner in ELEMENTS:
        for name in matching(pattern, first.names(owner)):
            if (type := first.type_of(owner, name)) and type.is_floating and not type.is_matrix:
                within = points and converted(first, points, Owner.POINT, owner, every=True)
                result = assign(result, owner, name, mixed(owner, name), within)
    return result


@sop(
    "blendshapes::2.0",
    inputs=(1, None),
    parms={
        **_SHAPES,
        **group_parms(),
        "attribs": Text("*"),
        "pack": Fixed(False),
        **dict.fromkeys(("voxelblend", "maskmode"), Fixed("none")),
    },
    ignored=f"{_FOR_SHAPES} packfirst weightperpack maskattrib* blendmask*",
    examples=[{"blend0": 0.5, "blend1": 0.3, "ptidattr": "mark"}],
    takes=ANY_TYPE,
)
def blendshapes(parms: Parms, *inputs: Geometry) -> Geometry:
    """Adds shares of how the other inputs' points differ from the first's; or without `diff`, takes a weighted mean."""
    return _blended(parms, inputs, parms.attribs)


@sop(
    "blendshapes",
    inputs=(1, None),
    parms={
        **_SHAPES,
        "dopos": Toggle(True),
        **dict.fromkeys(("doclr", "donml", "douvw"), Toggle()),
        "dovoxel": Fixed(False),
    },
    ignored=f"{_FOR_SHAPES} morph",
    examples=[{"blend0": 0.5, "blend1": 0.3, "ptidattr": "mark"}],
    takes=ANY_TYPE,
)
def old_blendshapes(parms: Parms, *inputs: Geometry) -> Geometry:
    """Blend Shapes before Houdini 18."""
    names = {"dopos": "P", "doclr": "Cd", "donml": "N", "douvw": "uv"}
    return _blended(parms, inputs, " ".join(name for toggle, name in names.items() if parms[toggle]))


@sop(
    "xformpieces",
    inputs=(2, 3),
    parms={
        "sourcegroup": Group(),
        "templategroup": Group(),
        "attribmode": Menu("index match", "match"),
        "attrib": Name("name", may_be_empty=True),
        "invertxform": Toggle(),
        "attribstotransform": Text("*"),
        "pointvels": Menu("none instantaneous integrated", "instantaneous", "integrated"),
        **optional("docopyattribs", "attribstocopy", Text()),
        **optional("docopygroups", "groupstocopy", Text()),
    },
    ignored="integrateovertime",
    examples=[{"docopyattribs": 1, "attribstocopy": "heat", "docopygroups": 1, "groupstocopy": "odd_point"}],
    takes=ANY_TYPE,
)
def xformpieces(parms: Parms, geometry: Geometry, template: Geometry, rest: Geometry | None) -> Geometry:
    """Moves each piece as a copy on its template point would be, less the same for a third input's point.

    With no attribute to match by, one point moves everything.
    """
    name, count = parms.attrib, geometry.count()
    keys = found(geometry, Owner.POINT, name, [Owner.PRIMITIVE])
    if keys and (keys.type not in KEYS or keys.form.items):
        raise Error(f"parm attrib: the attribute {name!r} must be an int or a string")

    def matched(other: Geometry) -> Column:
        theirs = found(other, Owner.POINT, name, [Owner.PRIMITIVE])
        if not keys or not (theirs or parms.attribmode == "index"):
            require(
                other.count() <= 1,
                f"parm attrib: there is no attribute {name!r} to match {{:,}} points by",
                other.count(),
            )
            return filled(count, other.count() - 1)
        if parms.attribmode == "index":
            numbers = required(assign(geometry, Owner.POINT, name, keys), Owner.POINT, name, [Type.INT], "attrib")
            return each(count, lambda at: ir.select(numbers[at] < other.count(), numbers[at], -1))
        other = other.with_column(Owner.POINT, name, theirs) if theirs else other
        required(other, Owner.POINT, name, [keys.type], "attrib")
        return counterparts(geometry.with_column(Owner.POINT, name, keys), other, Owner.POINT, name)

    sources, poses = matched(template), _poses(template)
    starts = rest and (matched(rest), _poses(rest))
    chosen = select(template, parms.templategroup, Owner.POINT)
    within = both(
        select(geometry, parms.sourcegroup, Owner.POINT),
        each(count, lambda at: (sources[at] >= 0) & is_chosen(chosen, sources[at])),
    )

    def matrix(at: Value) -> Value:
        whole = poses[sources[at]]
        if starts:
            whole = ir.select(starts[0][at] >= 0, multiply(matrices.invert(starts[1][starts[0][at]]), whole), whole)
        return matrices.invert(whole) if parms.invertxform else whole

    result = by_matrices(geometry, matrix, within, parms.attribstotransform)
    speeds, spins = (template.typed_column(Owner.POINT, each, Type.VECTOR) for each in "vw")
    if parms.pointvels != "none" and speeds:
        arms = each(count, lambda at: result.positions[at] - template.positions[sources[at]])
        velocities = each(
            count, lambda at: speeds[sources[at]] + (cross(spins[sources[at]], arms[at]) if spins else 0.0)
        )
        result = assign(result, Owner.POINT, "v", velocities, within)
    names = (
        matching(f"{parms.attribstocopy or ''} ^P", template.names(Owner.POINT))
        if (parms.attribstocopy or "").strip()
        else []
    )
    names += [
        group_key(Owner.POINT, each)[1] for each in matching(parms.groupstocopy or "", template.groups(Owner.POINT))
    ]
    for copied in names:
        values = take(template.columns[Owner.POINT, copied], sources)
        result = assign(result, Owner.POINT, copied, values, within, template.attributes[Owner.POINT, copied])
    return result


def _poses(points: Geometry) -> Column:
    """Velocity does not turn a piece. A packed primitive gives its own transform."""
    if points.types & PACKED:
        owners = first_touching(points, Owner.PRIMITIVE, Owner.POINT)
        return each(owners.count, lambda at: full_transform(points, owners[at]))
    return placement(points.without([(Owner.POINT, "v")]), implies_normals=False)


@sop(
    "pointdeform",
    inputs=3,
    parms={
        "group": Group(),
        "mode": FixedMenu("capturedeform capture deform", without="capture deform"),
        "radius": Float(0.1, 0.0),
        "minpt": Int(1, 0),
        "maxpt": Int(100, 1),
        "pieceattrib": Fixed(""),
        "rigidprojection": Toggle(True),
        "enablemask": Fixed(False),
        "updateaffectednmls": Toggle(True),
        "attribs": Text("*"),
        "delcaptatr": Fixed(True),
    },
    ignored="preseparatepieces mask maskscalemode maskattrib",
    examples=[{"radius": 1.5, "maxpt": 3, "group": "0-4"}],
    takes=ANY_TYPE,
)
def pointdeform(parms: Parms, geometry: Geometry, rest: Geometry, moved: Geometry) -> Geometry:
    """Moves points as the near points of a lattice have moved and turned, from the second input to the third."""
    reach = parms.radius, parms.minpt, parms.maxpt
    places, linear, is_caught = following(geometry.positions, rest, moved, *reach, is_rigid=parms.rigidprojection)
    chosen = select(geometry, parms.group, Owner.POINT)
    result = displaced(geometry, places, linear, both(chosen, is_caught), parms.attribs)
    return with_affected_normals(result, chosen) if parms.updateaffectednmls else result


@sop(
    "lattice",
    inputs=3,
    parms={
        "group": Group(),
        "stdswitcher": Tabs("lattice points"),
        "divs": Ints((3, 3, 3), least=1),
        "interptype": Menu("linear bezier nurbs", without="nurbs"),
        "falloff": Fixed(0.0, lambda parms: parms.stdswitcher == "lattice"),
        "restgroup": Group(),
        "kernel": Menu(KERNELS, without="blinn links prman hart"),
        "radius": Float(1.0, 0.0),
        "normthreshold": Float(0.0, 0.0),
    },
    ignored="bspheres order",
    examples=[{"stdswitcher": "points", "radius": 2}],
    takes=ANY_TYPE,
)
def lattice(parms: Parms, geometry: Geometry, rest: Geometry, moved: Geometry) -> Geometry:
    """Moves points as the cage round them has moved, or as near points have. Those outside stay where they are."""
    require(rest.count().equals(moved.count()), "its lattices have {:,} and {:,} points", rest.count(), moved.count())
    moves = each(rest.count(), lambda at: moved.positions[at] - rest.positions[at])
    if parms.stdswitcher == "lattice":
        move = cage_field(rest.positions, moves, parms.divs, is_smooth=parms.interptype == "bezier")
    else:
        tree = point_tree(rest, select(rest, parms.restgroup, Owner.POINT))

        def move(position: Value) -> Value:
            near = tree.nearest_points(position, parms.radius, rest.count())

            def add(i: Value, total: Value, weights: Value) -> list[Value]:
                weight = metaball_weight(parms.kernel, distance(position, rest.positions[near.item(i)]) / parms.radius)
                return [total + moves[near.item(i)] * weight, weights + weight]

            total, weights = ir.repeat(near.length, [ir.zero(Type.VECTOR), 0.0], add)
            return divide(total, ir.maximum(weights, parms.normthreshold))

    positions = geometry.positions
    within = select(geometry, parms.group, Owner.POINT)
    return assign(geometry, Owner.POINT, "P", lambda at: positions[at] + move(positions[at]), within)
