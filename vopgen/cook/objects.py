"""A scene's objects: their transforms, their cameras' lenses, and Object Merge."""

import posixpath
from collections.abc import Iterator
from typing import Any

from vopgen.algorithms.transforms import transformed
from vopgen.algorithms.volumes import with_volumes_moved
from vopgen.cook import channels
from vopgen.cook.engine import Cooking, Pull
from vopgen.cook.expressions import Place, function
from vopgen.errors import Error, located
from vopgen.graph import Sop
from vopgen.graph.bodies import shown
from vopgen.graph.channel_names import fits, is_pattern
from vopgen.graph.expressions import as_number, matrices
from vopgen.graph.expressions.matrices import IDENTITY, Numbers
from vopgen.graph.model import OBJECT, Wire
from vopgen.ir import Value
from vopgen.library.matrices import from_rows
from vopgen.program import Geometry
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import SopType, sop, sop_type
from vopgen.tracing.fragments import Parms
from vopgen.tracing.parms import Count, Fixed, Float, Menu, Name, Parm, Text, Toggle, Vector
from vopgen.types import ATTRIBUTE_OWNERS

_MOST_PARENTS = 256
_PLAIN = "geo null cam subnet hlight hlight::2.0 envlight ambient instance"  # which only their parms move
_TRANSFORM: dict[str, Parm] = {
    "xOrd": Menu(list(matrices.STEP_ORDERS)),
    "rOrd": Menu(list(matrices.AXIS_ORDERS)),
    "t": Vector(),
    "r": Vector(),
    "s": Vector((1.0, 1.0, 1.0)),
    "p": Vector(),
    "pr": Vector(),
    "scale": Float(1.0),
}
_STEERING: dict[str, Parm] = {"lookatpath": Fixed(""), "pathobjpath": Fixed(""), "constraints_on": Fixed(0)}
_LENS: dict[str, Parm] = {
    "projection": Menu("perspective ortho sphere cylinder lens", without="sphere cylinder lens"),
    "focal": Float(50.0),
    "aperture": Float(41.4214),
    "orthowidth": Float(2.0),
    "res": Vector((1280.0, 720.0)),
    "aspect": Float(1.0),
    "win": Vector((0.0, 0.0)),
    "winsize": Vector((1.0, 1.0)),
    **dict.fromkeys(("cropl", "cropb"), Fixed(0)),
    **dict.fromkeys(("cropr", "cropt"), Fixed(1)),
    **dict.fromkeys(("cropmask", "winmask"), Fixed("")),
}
OBJECT_PARMS = _TRANSFORM | _STEERING | _LENS  # all that a transform or a camera depends on


@sop(" ".join(OBJECT + name for name in _PLAIN.split()), parms=_TRANSFORM, takes_any_parm=True)
def scene_object(cooking: Cooking) -> Pull[Cooked]:
    """Gives the SOP that its `result` names first, in its own space. Object Merge takes the one that it names last.

    Its transform is that of its parms, then its `pretransform`, and then its `parent`'s or else its subnet's.
    """
    return (yield from cooking.pull(next(iter(cooking.node.results), None)))


def is_object(node: Sop | None) -> bool:
    return node is not None and (node.type.startswith(OBJECT) or (node.type == "dopnet" and "xOrd" in node.parms))


def object_of(cooking: Cooking, node: Sop | None) -> Sop | None:
    """The node itself, or the object that it lies in."""
    nodes, path = cooking.engine.graph.nodes, node.path if node else "/"
    while path != "/" and not is_object(nodes.get(path)):
        path = posixpath.dirname(path)
    return nodes.get(path)


def _values(cooking: Cooking, node: Sop, declared: dict[str, Parm]) -> dict[str, Any]:
    values = {}
    for name, parm in declared.items():
        with located(f"{shown(node.path)}: parm {name}"):
            values[name] = channels.declared_value(cooking, node, name, parm)
    return values


def _lineage(cooking: Cooking, node: Sop | None) -> list[Sop]:
    """An object and all that it follows."""
    nodes, found = cooking.engine.graph.nodes, list[Sop]()
    while node:
        if len(found) > _MOST_PARENTS:
            raise Error(f"{shown(node.path)}: its parents form a cycle, or are more than {_MOST_PARENTS}")
        found.append(node)
        parent = nodes.get(node.parent)
        if node.parent and (not parent or parent.type == f"{OBJECT}subnet"):
            raise Error(f"{shown(node.path)}: a parent that is wired into or out of a subnet is not supported")
        node = parent or object_of(cooking, nodes.get(posixpath.dirname(node.path)))
    return found


def _local(cooking: Cooking, node: Sop, part: str = "local") -> Numbers:
    """Or only its "parms" or its "pretransform"."""
    if (type := node.type.removeprefix(OBJECT)) not in (*_PLAIN.split(), "dopnet"):
        raise Error(f"{shown(node.path)}: the transform of a {type} object is not supported")
    parms = _values(cooking, node, _TRANSFORM | _STEERING)
    scale = tuple(each * parms["scale"] for each in parms["s"])
    own = matrices.composed(parms["xOrd"], parms["rOrd"], parms["t"], parms["r"], scale, parms["p"], parms["pr"])
    before = channels.components(cooking, node, channels.given(cooking, node, "pretransform") or IDENTITY)
    if len(before) != len(IDENTITY):
        raise Error(f"{shown(node.path)}: parm pretransform: expected 16 numbers")
    parts = {"parms": own, "pretransform": tuple(map(as_number, before))}
    return parts.get(part) or matrices.product(*parts.values())


def between(cooking: Cooking, source: Sop | None, target: Sop | None) -> Numbers:
    """From the space of the object that holds one node to another's. None is the world. Shared parents do not count."""
    ups, downs = (_lineage(cooking, object_of(cooking, node)) for node in (source, target))
    up = [_local(cooking, node) for node in ups if node not in downs]
    down = [_local(cooking, node) for node in downs if node not in ups]
    return matrices.product(*up, matrices.inverse(matrices.product(*down)) if down else IDENTITY)


def fact(cooking: Cooking, node: Sop, name: str) -> Any:
    """What VEX asks about an object or a camera. Positions are in the space of the node that runs the code."""
    if name == "transform":
        return between(cooking, node, None)
    if name in ("parent", "local", "parms", "pretransform"):
        own, parent, *_ = *_lineage(cooking, object_of(cooking, node)), None
        return between(cooking, parent, None) if name == "parent" or not own else _local(cooking, own, name)
    if node.type != f"{OBJECT}cam":
        raise Error(f"{shown(node.path)} is a {node.type.removeprefix(OBJECT)}, and only a cam is supported")
    if name == "place":
        return between(cooking, node, cooking.node)
    lens = _values(cooking, node, _LENS)
    if name == "ortho":
        return int(lens["projection"] == "ortho")
    if not (lens["focal"] and lens["res"][0] and lens["aspect"]):
        raise Error(f"{shown(node.path)}: its focal length, width and aspect must not be zero")
    width = lens["orthowidth"] if lens["projection"] == "ortho" else lens["aperture"] / lens["focal"]
    height = width * lens["res"][1] / (lens["res"][0] * lens["aspect"])
    (x, y), (across, up) = lens["win"], lens["winsize"]
    return (x - across / 2) * width, (y - up / 2) * height, across * width, up * height


def _relative(place: Place, source: str, target: str = "") -> Numbers:
    """An object's transform may read its own parms, and so itself."""
    key = f"the transform of {place.path_of(source)}", place.cooking.context.frame
    if key in (reading := place.cooking.engine.known.setdefault(_relative, set())):
        raise Error(f"{key[0]} refers to itself")
    reading.add(key)
    try:
        return between(place.cooking, *(place.other(path) if path else None for path in (source, target)))
    finally:
        reading.remove(key)


function("optransform", "s")(_relative)
function("vtorigin", "ss")(lambda place, base, path: _relative(place, path, base)[12:15])


@function("origin", "sss")
def _origin(place: Place, base: str, path: str, part: str) -> float:
    return matrices.exploded(_relative(place, path, base), "srt", "xyz", part)


@sop(
    "object_merge",
    parms={
        "numobj": Count(1),
        "enable#": Toggle(True),
        "objpath#": Text(kind="node"),
        "group#": Text(kind="group"),
        "expand#": Toggle(),
        "xformtype": Menu("none local object", "object"),
        "xformpath": Text(kind="node"),
        "invertxform": Toggle(),
        **dict.fromkeys(("createptgroups", "createprimgroups"), Fixed(0)),
        **dict.fromkeys(("createptstring", "createprimstring"), Toggle()),
        "pathattrib": Name("objname"),
        "pack": Toggle(),
        "pivot": Menu("origin centroid", "centroid"),
        "viewportlod": Menu("full points box centroid hidden"),
        "addpath": Toggle(True),
    },
    ignored="*groupprefix verbosegroups suffixfirstgroup",
    order="confirmed",
)
def object_merge(cooking: Cooking) -> Pull[Cooked]:
    """Merges the SOPs or objects that `objpath1` and so on name, each moved into the space that `xformtype` chooses."""
    node, parts = cooking.node, []
    path = {"none": "", "local": ".", "object": cooking.parm("xformpath").strip()}[cooking.parm("xformtype")]
    with located("parm xformpath"):
        into = Place(cooking, node).other(path) if path else None
    for number in (number for number in cooking.parm("numobj") if cooking.parm(f"enable{number}")):
        with located(f"parm objpath{number}"):
            sources = list(_named(cooking, cooking.parm(f"objpath{number}")))
        for source in sources:
            wire = source.results[-1] if is_object(source) and source.results else Wire(source.path, "")
            if cooking.engine.is_cooking(wire.node, cooking.context):
                raise Error(f"parm objpath{number}: it merges {shown(wire.node)}, which needs this node's own result")
            cooking.engine.use(wire)
            cooking.engine.reads[node.path][wire.node] = None
            part = yield from cooking.pull(wire)
            if group := cooking.parm(f"group{number}").strip():
                (part,) = cooking.apply(sop_type("blast"), [part], group=group, negate=True)
            if cooking.parm("pack"):
                how = {name: cooking.parm(name) for name in ("pivot", "viewportlod")}
                how |= {"createpath": cooking.parm("addpath"), "path": f"op:{shown(wire.node)}"}
                (part,) = cooking.apply(sop_type("pack"), [part], **how)
            for toggle, owner in (("createptstring", "point"), ("createprimstring", "primitive")):
                if cooking.parm(toggle):
                    how = {"attribname": cooking.parm("pathattrib"), "class": owner, "name1": shown(source.path)}
                    (part,) = cooking.apply(sop_type("name"), [part], **how)
            ends = (into, source) if cooking.parm("invertxform") else (source, into)
            parts.append(moved(cooking, part, *ends) if into else part)
    return parts[0] if len(parts) == 1 else cooking.apply(sop_type("merge"), parts)[0]


def _named(cooking: Cooking, text: str) -> Iterator[Sop]:
    """A path may be a pattern, which leaves out the node itself and its object."""
    place, own = Place(cooking, cooking.node), (cooking.node, object_of(cooking, cooking.node))
    for word in text.split():
        if is_pattern(word):
            pattern = place.path_of(word)
            cooking.note(channels.LAYOUT)
            yield from [
                node for path, node in cooking.engine.graph.nodes.items() if fits(pattern, path) and node not in own
            ]
        else:
            yield place.other(word)


def moved(cooking: Cooking, geometry: Cooked, source: Sop | None, target: Sop | None) -> Cooked:
    """From one node's space to another's."""
    own = Cooking(cooking.engine, cooking.node, cooking.context, cooking.reader)
    matrix = between(own, source, target)
    cooking.mask |= own.mask
    if matrix == IDENTITY and not own.mask:
        return geometry
    return cooking.apply(_BY_MATRIX, [geometry], **{row: matrix[4 * at :][:4] for at, row in enumerate(_ROWS)})[0]


def _by_matrix(parms: Parms, geometry: Geometry) -> Geometry:
    def matrix(*_: object) -> Value:
        return from_rows([parms[row] for row in _ROWS])

    geometry = transformed(geometry, matrix, dict.fromkeys(ATTRIBUTE_OWNERS))
    return with_volumes_moved(geometry, list(geometry.volumes), matrix)


_ROWS = dict.fromkeys(("x", "y", "z", "w"), Vector((0.0,) * 4))
_BY_MATRIX = SopType("object: moved", _by_matrix, (1, 1), _ROWS, "", False, None, False)
