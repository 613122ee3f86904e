"""Point, Vertex and Primitive, whose parms are expressions of each element's local variables."""

from collections.abc import Mapping
from typing import NamedTuple

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.connectivity import point_primitives
from vopgen.algorithms.conversion import limited_to
from vopgen.algorithms.deformation import by_matrices
from vopgen.algorithms.normals import vertex_normals
from vopgen.algorithms.selection import converted, is_chosen, select
from vopgen.algorithms.volumes import each_volume
from vopgen.errors import Error
from vopgen.geometry.primitives import LATTICES, OUTLINES, PLACED, PrimType
from vopgen.ir import Value
from vopgen.library import euler, matrices, transforms
from vopgen.library.arithmetic import multiply
from vopgen.library.conversion import convert
from vopgen.program import Column, Geometry, Volume, each, vector
from vopgen.sops.cuts import CLOSURES, ends
from vopgen.sops.polygons import reverse
from vopgen.sops.transforms import composed
from vopgen.tracing import (
    ANY_TYPE,
    Count,
    Fixed,
    FixedMenu,
    Float,
    Group,
    Int,
    Menu,
    Parm,
    Parms,
    Text,
    Toggle,
    Vector,
    optional,
    sop,
    varying,
)
from vopgen.types import Owner, Type


class _Setting(NamedTuple):
    """An attribute that a menu keeps, sets from a parm, or deletes."""

    menu: str
    attribute: str
    parm: Parm


def _own(name: str, letters: str = "xyz") -> Vector:
    return Vector(tuple({"expr": f"@{name}.{letter}"} for letter in letters))


_SHADING = {
    "diff": _Setting("doclr", "Cd", _own("Cd", "rgb")),
    "alpha": _Setting("doalpha", "Alpha", Float({"expr": "@Alpha"})),
}
_OF_POINTS = _SHADING | {
    "n": _Setting("donml", "N", _own("N")),
    "map": _Setting("douvw", "uv", _own("uv")),
    "v": _Setting("dovel", "v", _own("v")),
    "up": _Setting("doup", "up", _own("up")),
    **{name: _Setting("domass", name, Float(1.0)) for name in ("mass", "drag")},
    **{name: _Setting(f"do{name}", name, Float({"expr": f"@{name}"})) for name in ("tension", "springk", "pscale")},
    "instancepath": _Setting("doinstance", "instance", Text()),
}
_OF_PRIMITIVES = _SHADING | {
    "crease": _Setting("docrease", "creaseweight", Float({"expr": "@creaseweight"})),
    "texture": _Setting("dotexture", "texturemap", Text()),
}
_OF_VERTICES = _SHADING | {"map": _OF_POINTS["map"], "crease": _OF_PRIMITIVES["crease"]}
_FORCES = ("radius", "scale", "radialf", "normalf", "edgef", "dirf")


def _parms_of(settings: Mapping[str, _Setting]) -> dict[str, Parm]:
    return {each.menu: Menu("off on no") for each in settings.values()} | {
        name: each.parm for name, each in settings.items()
    }


def _set(
    parms: Parms,
    settings: Mapping[str, _Setting],
    result: Geometry,
    owner: Owner,
    within: Column | None,
    *inputs: Geometry,
) -> Geometry:
    """Every expression reads the inputs as they came."""
    for name, (menu, attribute, _) in settings.items():
        if parms[menu] == "on":
            result = assign(result, owner, attribute, varying(parms, name, inputs[0], owner, *inputs[1:]), within)
        elif parms[menu] == "no":
            result = result.without([(owner, attribute)])
    return result


@sop(
    "point",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "matchbyattribute": Fixed(False),
        "t": _own("P"),
        **_parms_of(_OF_POINTS),
        **{f"do{name}": FixedMenu("off on no", without="on no") for name in ("weight", *_FORCES)},
        "numcustom": Count(1),
        "apply#": Toggle(True),
        "name#": Text(),
        "val#i": Vector((0.0,) * 4),
        "sval#": Text(),
    },
    ignored="attributetomatch weight radiusf scalef radialf normalf edgef dirf",
    examples=[{each.menu: "on" for each in _OF_POINTS.values()} | {"name1": "heat"}, {"name1": "name"}],
    takes=ANY_TYPE,
)
def point(parms: Parms, geometry: Geometry, second: Geometry | None) -> Geometry:
    """Point before Houdini 16: sets the position and other attributes. `$TX2` and its kin read the second input."""
    within, owner = select(geometry, parms.group, Owner.POINT), Owner.POINT
    result = assign(geometry, owner, "P", varying(parms, "t", geometry, owner, second), within)
    result = _set(parms, _OF_POINTS, result, owner, within, geometry, *filter(None, [second]))
    for n in (n for n in parms.numcustom if parms[f"apply{n}"]):
        if type := geometry.type_of(owner, name := parms[f"name{n}"].strip()):
            given = varying(parms, f"sval{n}" if type is Type.STRING else f"val{n}i", geometry, owner, second)
            result = assign(result, owner, name, lambda at: convert(given(at), type), within)  # noqa: B023
    return result


@sop(
    "vertex",
    inputs=(1, 2),
    parms={
        "group": Group(),
        **_parms_of(_OF_VERTICES),
        "donormal": Menu("off on cusp no"),
        "normal": _own("N"),
        "angle": Float(20.0, 0.0, 180.0),
    },
    examples=[{each.menu: "on" for each in _OF_VERTICES.values()}, {"donormal": "cusp"}],
    takes=ANY_TYPE,
)
def vertex(parms: Parms, geometry: Geometry, second: Geometry | None) -> Geometry:
    """Sets the colour, coordinates, creases and normals of some primitives' vertices."""
    faces, owner = select(geometry, parms.group, Owner.PRIMITIVE), Owner.VERTEX
    within = faces and converted(geometry, faces, Owner.PRIMITIVE, owner)
    settings = _OF_VERTICES | {"normal": _Setting("donormal", "N", _own("N"))}
    result = _set(parms, settings, geometry, owner, within, geometry, *filter(None, [second]))
    return (
        assign(result, owner, "N", vertex_normals(geometry, parms.angle), within)
        if parms.donormal == "cusp"
        else result
    )


@sop(
    "primitive",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "doxform": Toggle(),
        "dorot": Fixed("off", lambda parms: parms.doxform),
        "xOrd": Menu(list(transforms.ORDERS)),
        "rOrd": Menu(list(euler.ORDERS)),
        **dict.fromkeys(("t", "r", "shear", "pr"), Vector()),
        "s": Vector((1.0,) * 3),
        "p": Vector(tuple({"expr": f"$CE{axis}"} for axis in "XYZ")),
        "lookatpath": Fixed("", lambda parms: parms.doxform),
        "xformattribs": Text("N"),
        **_parms_of(_OF_PRIMITIVES),
        "closeu": Menu(CLOSURES),
        "closev": Fixed("sameclosure"),
        **dict.fromkeys(("clampu", "clampv"), Fixed("sameclamp")),
        "vtxsort": Menu("samevertex reverse reverseu reversev swapuv shift"),
        "vtxuoff": Int(),
        "dovolume": Toggle(),
        "volborder": Menu("constant repeat streak sdf mirror", without="mirror"),
        "volborderval": Float(),
        **optional("doweight", "metaweight", Float(1.0)),
        **dict.fromkeys(("dotaper", "dovdbclass", "dovdbtransform", "dovdbvectype"), Fixed(False)),
    },
    ignored="templateGrp upvector attribslabel pshape? vtxvoff doprender pr?* ^pr dovolvis volvis* taper volswitcher "
    "*voltol vdb* dovdbcreator dovdbhalf *voltypeinfo *vistile",
    examples=[
        {"doxform": 1, "t": [1, 2, 3], "r": [10, 20, 30], "s": [1, 2, 3]}
        | {each.menu: 1 for each in _OF_PRIMITIVES.values()},
        {"dovolume": 1, "volborderval": 2, "doweight": 1},
    ],
    takes=ANY_TYPE,
)
def primitive(parms: Parms, geometry: Geometry, template: Geometry | None) -> Geometry:
    """Transforms each primitive about its own pivot, and sets its attributes. A shared point goes by each in turn."""

    def bordered(volume: Volume) -> Volume:
        kind = volume.kind._replace(border=parms.volborder)
        return volume._replace(kind=kind, background=vector(*[parms.volborderval] * 3))

    within, owner = select(geometry, parms.group, Owner.PRIMITIVE), Owner.PRIMITIVE
    result = _transformed(parms, geometry, within, template) if parms.doxform else geometry
    result = _set(parms, _OF_PRIMITIVES, result, owner, within, geometry)
    if parms.closeu != "sameclosure":
        result = ends(parms, limited_to(result, OUTLINES | PLACED | LATTICES))
    if parms.vtxsort != "samevertex":
        result = reverse(parms, result)
    if parms.dovolume and geometry.volumes:
        result = each_volume(result, parms.group, bordered, lambda kind: not kind.is_sparse)
    if parms.doweight and PrimType.METABALL in geometry.types:
        old, new = geometry.intrinsic("metaweight"), varying(parms, "metaweight", geometry, owner)
        result = result.with_intrinsic(
            "metaweight", each(old.count, lambda at: ir.select(is_chosen(within, at), new(at), old[at]))
        )
    return result


def _transformed(parms: Parms, geometry: Geometry, within: Column | None, template: Geometry | None) -> Geometry:
    if template:
        raise Error("moving primitives to a template is not supported")
    move, turn, size, shear, pivot, tilt = (
        varying(parms, name, geometry, Owner.PRIMITIVE) for name in ("t", "r", "s", "shear", "p", "pr")
    )

    def matrix(at: Value) -> Value:
        parts = transforms.Parts(move(at), turn(at), size(at), shear(at))
        return ir.select(
            is_chosen(within, at), composed(parms, parts, pivot(at), tilt(at)), matrices.identity(Type.MATRIX)
        )

    own, users = each(geometry.count(Owner.PRIMITIVE), matrix), point_primitives(geometry.topology, geometry.count())

    def whole(at: Value) -> Value:
        return users.fold(at, [matrices.identity(Type.MATRIX)], lambda user, so_far: [multiply(so_far, own[user])])[0]

    points = within and converted(geometry, within, Owner.PRIMITIVE, Owner.POINT)
    return by_matrices(geometry, whole, points, parms.xformattribs)
