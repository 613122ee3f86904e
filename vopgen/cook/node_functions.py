"""The expression functions that ask about nodes, their wires and their geometry."""

import json
import math
import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from vopgen.cook import channels, dops
from vopgen.cook.engine import Cooking
from vopgen.cook.expressions import VARIABLES, Place, function, node_named_by
from vopgen.data import AnyVolume, Array, Ragged
from vopgen.errors import Error, unknown
from vopgen.formats import has_reader
from vopgen.geometry import group_key, group_name
from vopgen.geometry.packed import bounds_of
from vopgen.geometry.primitives import PLACED
from vopgen.geometry.schema import group_class
from vopgen.geometry.volumes import FIELD, fields, resolution_of
from vopgen.graph import Sop
from vopgen.graph.bodies import shown
from vopgen.graph.channel_names import resolved
from vopgen.graph.expressions import Scalar, as_text
from vopgen.graph.expressions.evaluation import DETAIL_VARIABLE
from vopgen.graph.model import Wire
from vopgen.patterns import matching
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import sop_type
from vopgen.types import Owner, Type

BOX = [f"D_{axis}{part}" for part in ("MIN", "MAX", "SIZE") for axis in "XYZ"]
_CLASSES = {"vertex": Owner.VERTEX, "point": Owner.POINT, "prim": Owner.PRIMITIVE, "detail": Owner.DETAIL}
_INSIDE = re.compile(r"op(def|lib):|\$")  # an asset, or Houdini's own folders
_FILE = re.compile(r"op(def|lib):.*|(?!op:).*\.[A-Za-z]\w*", re.DOTALL)
_INPUT = re.compile(r"(?:opinput:)?(-?[0-9]{1,4})")


def wire_named(cooking: Cooking, node: Sop, named: Scalar) -> Wire | None:
    """An input by its number, a spare one by a negative number, any node by its path, or a file by its name."""
    if (text := as_text(named).strip()) in node.named:
        return node.named[text]
    if number := _INPUT.fullmatch(text):
        if (at := int(number[1])) >= 0:
            wire = node.inputs[at] if at < len(node.inputs) else None
            cooking.engine.reads[cooking.node.path].update({wire.node: None} if wire else {})
            return wire
        if channels.setting(cooking, node, spare := f"spare_input{-at - 1}") is None:
            return None
        text = node_named_by(Place(cooking, node), spare)
    if text in ("", "op:"):
        return None
    if not (other := channels.find_node(cooking, node, text) or _file_named(cooking, text)):
        if node.is_from_scene:
            raise Error(f"it reads {text!r}, which is neither a node of the scene nor a file that vopgen can read")
        if channels.find_node(cooking, node, text.rpartition(".")[0] or text):
            raise Error(f"{text!r} is a wire, and no node's path; list it under 'named', and read it by that name")
        known = [name for name in (*node.named, *map(shown, cooking.engine.graph.nodes)) if "<" not in name]
        raise Error(unknown("geometry", text, known))
    if other.path in cooking.node.named:
        return cooking.node.named[other.path]
    cooking.engine.reads[cooking.node.path][other.path] = None
    return Wire(other.path, "")


def _file_named(cooking: Cooking, name: str) -> Sop | None:
    """A File SOP is added to the graph for it."""
    node = cooking.node
    if not _FILE.fullmatch(name) or not (node.is_from_scene or has_reader(name)):
        return None
    problems = () if has_reader(name) and not _INSIDE.match(name) else (f"it reads {name}, which cannot be read here",)
    fields = {"parms": {"file": name}, "owner": node.path, "problems": problems}
    return cooking.engine.add(Sop(f"{node.path}/<{name}>", "file", node.place, node.label, **fields))  # type: ignore[arg-type]


function("opname", "s")(lambda place, path: posixpath.basename(place.path_of(path)))
function("opfullpath", "s")(Place.path_of)
function("oprelativepath", "ss")(lambda place, a, b: posixpath.relpath(place.path_of(b), place.path_of(a)))
function("opfullpathfrom", "ss")(lambda place, path, base: resolved(place.path_of(base), path))
function("oppwf", "")(lambda place: place.node.path)
function("opexist", "s")(lambda place, path: bool(path and channels.find_node(place.cooking, place.node, path)))
function("optype", "s")(lambda place, path: place.other(path).type.rpartition("/")[2])
function("opninputs", "s")(lambda place, path: len(place.other(path).inputs))


@function("opdigits", "s")
def _digits(place: Place, path: str) -> float:
    return float(["0", *re.findall("[0-9]+", posixpath.basename(place.path_of(path)))][-1])


@function("opinputpath", "si")
def _input_path(place: Place, path: str, number: int) -> str:
    node = place.other(path)
    sources = [node.parent] if node.parent else [wire.node if wire else "" for wire in node.inputs]
    if node.dop and node.type != "dopnet":
        sources = [each or "" for each in node.dop.wires]
    return sources[number] if 0 <= number < len(sources) else ""


function("opinput", "si")(lambda place, path, number: posixpath.basename(_input_path(place, path, number)))


@function("opoutputpath", "si")
def _output_path(place: Place, path: str, number: int) -> str:
    source, nodes = place.other(path).path, place.cooking.engine.graph.nodes.values()
    place.cooking.note(channels.LAYOUT)
    readers = [node.path for node in nodes if any(wire and wire.node == source for wire in node.inputs)]
    if len(readers) > 1:
        raise Error(f"opoutputpath() is supported only of a node that feeds one other, which {shown(source)} is not")
    return readers[0] if readers and number == 0 else ""


@function("opcreator", "s")
def _creator(place: Place, path: str) -> str:
    """The nearest node around it that is not a subnet of its own kind."""
    nodes, path = place.cooking.engine.graph.nodes, posixpath.dirname(place.path_of(path))
    while path in nodes and nodes[path].type.rpartition("/")[2] == "subnet":
        path = posixpath.dirname(path)
    return path


@function("dopcontextgeo", "si")
def _context_path(place: Place, path: str, number: int) -> str:
    node = place.other(path)
    if not node.dop:
        raise Error(f"{shown(node.path)} is not a DOP")
    return _input_path(place, node.dop.network, number)


@function("dopnodeobjs dopobjscreatedby", "s")
def _objects_of(place: Place, path: str) -> str:
    """Their names, which stand in a pattern wherever their numbers do."""
    if not (node := place.other(path)).dop:
        raise Error(f"{shown(node.path)} is not a DOP")
    return dops.names_of_objects(place.cooking, node)


def _simulated(name: str, place: Place) -> float | None:
    """$SF or $ST, in a DOP network or a solver."""
    if (value := dops.variable(place.cooking, place.node, name)) is not None or not place.node.solver:
        return value
    clock = place.cooking.engine.clock_of(place.node)
    steps = (place.frame - clock.start) * clock.substeps
    return round(steps + 1, 6) if name == "SF" else steps * clock.time_step


VARIABLES.update({name: partial(_simulated, name) for name in ("SF", "ST")})


def _geometry(place: Place, named: Scalar, *, needs_values: bool = True) -> Cooked:
    cooking = place.cooking
    if not (wire := wire_named(cooking, place.node, named)):
        return cooking.engine.empty
    own = Cooking(cooking.engine, cooking.node, cooking.context, cooking.reader)
    geometry = own.geometry(wire)
    cooking.mask |= own.mask
    if geometry.values or not (needs_values or own.is_doubtful):
        return geometry
    place.trail.is_undecided = True
    return cooking.engine.empty


def choice(which: Scalar, names: list[str]) -> int:
    if isinstance(which, str) and which.upper() not in names:
        raise Error(unknown("constant", which, names))
    return names.index(which.upper()) if isinstance(which, str) else int(which) % len(names)


def _box(place: Place, named: Scalar) -> list[float]:
    """The low corner, the high one and the size."""
    geometry = _geometry(place, named)
    positions = geometry.buffer((Owner.POINT, "P"))
    corners = [positions.kept("corners", None, lambda: geometry.runtime.columns(positions.count).corners(positions))]
    if (geometry.schema.types & PLACED or geometry.schema.volumes) and geometry.values:
        hollow = replace(geometry.data([]), volumes=geometry.volumes)
        corners = [np.nan_to_num(bounds_of(hollow), posinf=np.nan, neginf=np.nan)]
    every = np.vstack(corners).astype(float)
    low, high = np.nan_to_num(np.fmin.reduce(every)), np.nan_to_num(np.fmax.reduce(every))
    return [*low, *high, *(high - low)]


@function("bbox", "??")
def _bbox(place: Place, named: Scalar, which: Scalar) -> float:
    at = choice(which, BOX)
    return float(_box(place, named)[at])


@function("centroid", "??")
def _centroid(place: Place, named: Scalar, which: Scalar) -> float:
    axis, box = choice(which, ["D_X", "D_Y", "D_Z"]), _box(place, named)
    return float(box[axis] + box[3 + axis]) / 2


def _count(owner: Owner, place: Place, named: Scalar) -> int:
    geometry = _geometry(place, named)
    are_apart = owner is Owner.PRIMITIVE and FIELD not in geometry.schema.attributes
    return geometry.count(owner) + len(geometry.schema.volumes) * are_apart


def _items(owner: Owner, place: Place, named: Scalar, at: int, name: str) -> list[Scalar]:
    """The components of one element's attribute, or the items of its array; none if there is no such thing."""
    if name.startswith("intrinsic:"):
        raise Error(f"{name!r} is not supported")
    geometry = _geometry(place, named)
    if (
        not (held := geometry.schema.attributes.get((owner, name)))
        or not 0 <= at < geometry.count(owner)
        or held.type is Type.DICT
    ):
        return []
    row, runtime = geometry.buffer((owner, name)).values()[at : at + 1], geometry.runtime
    values = runtime.array_items.decode(row, held.type, held.bits) if held.is_array else row
    values = runtime.strings.decode(row) if held.stored is Type.STRING else values
    items: list[Scalar] = np.asarray(values.values if isinstance(values, Ragged) else values).ravel().tolist()
    return items


def _number(owner: Owner, place: Place, named: Scalar, at: int, name: str, part: int) -> Scalar:
    items = _items(owner, place, named, at, name)
    return items[part] if 0 <= part < len(items) and not isinstance(items[part], str) else 0.0


def _text(owner: Owner, place: Place, named: Scalar, at: int, name: str) -> str:
    return next((item for item in _items(owner, place, named, at, name) if isinstance(item, str)), "")


def _size(owner: Owner, place: Place, named: Scalar, name: str) -> int:
    held = _geometry(place, named, needs_values=False).schema.attributes.get((owner, name))
    return held.type.size if held else 0


def _groups(owner: Owner, place: Place, named: Scalar, pattern: str = "*") -> str:
    keys = _geometry(place, named, needs_values=False).schema.attributes if pattern.strip() else ()
    return " ".join(matching(pattern, filter(None, (group_name(key) for key in keys if group_class(key) is owner))))


def _members(owner: Owner, place: Place, named: Scalar, group: str) -> list[int]:
    geometry, key = _geometry(place, named), group_key(owner, group)
    return np.flatnonzero(geometry.buffer(key).values()).tolist() if key in geometry.schema.attributes else []


def _first_vertex(place: Place, named: Scalar, primitive: int, number: int) -> int:
    offsets = _geometry(place, named).topology.offsets
    is_there = 0 <= primitive < len(offsets) - 1 and 0 <= number < offsets[primitive + 1] - offsets[primitive]
    return int(offsets[primitive]) + number if is_there else -1


def _declare(word: str, owner: Owner) -> None:
    function(f"has{word}attrib", "?s")(lambda *arguments: _size(owner, *arguments) > 0)
    function(f"{word}attribsize", "?s")(partial(_size, owner))
    if owner in (Owner.POINT, Owner.PRIMITIVE):
        function(f"n{word}s", "?")(partial(_count, owner))
        function(word, "?isi")(partial(_number, owner))
        function(f"{word}s", "?is")(partial(_text, owner))
        function(f"{word}groupmask", "?s")(partial(_groups, owner))
        function(f"{word}grouplist", "?")(partial(_groups, owner))
        function(f"n{word}sgroup", "?s")(lambda *arguments: len(_members(owner, *arguments)))
        function(f"{word}list", "?s")(lambda *arguments: " ".join(map(str, _members(owner, *arguments))))
        function(f"has{word}", "s?i")(lambda place, group, named, at: at in _members(owner, place, named, group))


for _word, _owner in _CLASSES.items():
    _declare(_word, _owner)
function("edgegroupmask", "?s")(partial(_groups, Owner.EDGE))
function("edgegrouplist", "?")(partial(_groups, Owner.EDGE))
function("nvertices", "?")(partial(_count, Owner.VERTEX))
function("detail", "?si")(lambda place, named, name, part: _number(Owner.DETAIL, place, named, 0, name, part))
function("details", "?s")(lambda place, named, name: _text(Owner.DETAIL, place, named, 0, name))


@function(DETAIL_VARIABLE, "s")
def _of_detail(place: Place, variable: str) -> Scalar | None:
    """Where a parm has one value for all elements, `@size.y` may still read the first input's detail."""
    name, _, part = variable.partition(".")
    held = _geometry(place, 0.0, needs_values=False).schema.attributes.get((Owner.DETAIL, name))
    at = int(part or 0) if (part or "0").isdecimal() else max("xyzw".find(part), "rgba".find(part))
    if not held or at < 0:
        return 0.0 if place.trail.is_undecided else None
    if held.type is Type.STRING:
        return _text(Owner.DETAIL, place, 0.0, 0, name)
    return _number(Owner.DETAIL, place, 0.0, 0, name, at)


@function("vertex", "?iisi")
def _of_vertex(place: Place, named: Scalar, primitive: int, number: int, name: str, part: int) -> Scalar:
    return _number(Owner.VERTEX, place, named, _first_vertex(place, named, primitive, number), name, part)


@function("arclen", "?inn")
def _arc_length(place: Place, named: Scalar, primitive: int, start: float, end: float) -> float:
    """As Carve would cut it, so that a spline is measured along a fine polyline."""
    if not 0 <= primitive < (geometry := _geometry(place, named)).count(Owner.PRIMITIVE):
        return 0.0
    (curve,) = place.cooking.apply(sop_type("blast"), [geometry], group=str(primitive), grouptype="prims", negate=1)
    (part,) = place.cooking.apply(sop_type("carve"), [curve], domainu1=start, secondu=1, domainu2=end)
    steps = np.diff(part.data([]).positions[part.topology.points].astype(float), axis=0)
    return math.fsum(np.sqrt(np.square(steps).sum(axis=1)))


def _labels(place: Place, named: Scalar, which: Scalar, name: str) -> Array:
    """Each element's value of an attribute that holds one int or one string. Any other has none."""
    owner = list(_CLASSES.values())[choice(which, ["D_VERTEX", "D_POINT", "D_PRIMITIVE", "D_DETAIL"])]
    geometry = _geometry(place, named)
    held = geometry.schema.attributes.get((owner, name))
    is_countable = held and not held.is_array and held.type in (Type.INT, Type.STRING)
    return np.asarray(geometry.column((owner, name)) if is_countable else ())


def _distinct(place: Place, named: Scalar, which: Scalar, name: str) -> list[Scalar]:
    """Numbers in rising order, and strings as they first come."""
    values = _labels(place, named, which, name)
    return list(dict.fromkeys(values.tolist() if values.dtype.kind in "OUT" else np.unique(values).tolist()))


def _nth_distinct(otherwise: Scalar, place: Place, named: Scalar, which: Scalar, name: str, at: int) -> Scalar:
    values = _distinct(place, named, which, name)
    return values[at] if 0 <= at < len(values) else otherwise


def _holders(place: Place, named: Scalar, which: Scalar, name: str, value: Scalar) -> str:
    return " ".join(str(at) for at, own in enumerate(_labels(place, named, which, name).tolist()) if own == value)


function("nuniquevals", "??s")(lambda *arguments: len(_distinct(*arguments)))
function("uniqueval", "??si")(partial(_nth_distinct, 0.0))
function("uniquevals", "??si")(partial(_nth_distinct, ""))
function("listbyval", "??si")(_holders)
function("listbyvals", "??ss")(_holders)


@function("pointavg", "?si")
def _mean(place: Place, named: Scalar, name: str, part: int) -> float:
    geometry, key = _geometry(place, named), (Owner.POINT, name)
    held = geometry.schema.attributes.get(key)
    if not held or held.is_array or held.stored is Type.STRING or not 0 <= part < held.type.size:
        return 0.0
    values = geometry.buffer(key).values().reshape(-1, held.type.size)[:, part]
    return math.fsum(values.tolist()) / max(len(values), 1)


def _asked(place: Place, named: Scalar, code: str, *numbers: float, **texts: str) -> list[Scalar]:
    """What some VEX leaves in `@found`. The geometry is its input 1, and `@P` and `@N` hold the numbers."""
    if (geometry := _geometry(place, named)) is place.cooking.engine.empty or place.cooking.engine.check.is_running:
        return [0.0] * 4
    (seed,) = place.cooking.apply(sop_type("add"), [], points=1)
    given = np.array([(*numbers, *[0.0] * 6)[:6]], np.float32)
    seed = seed.with_columns({(Owner.POINT, "P"): given[:, :3], (Owner.POINT, "N"): given[:, 3:]})
    code = code.format(**{name: json.dumps(text) for name, text in texts.items()})
    (done,) = place.cooking.apply(sop_type("attribwrangle"), [seed, geometry], snippet=code)
    found: list[Scalar] = np.asarray(done.column((Owner.POINT, "found"))).ravel().tolist()
    return found


@function("nearpoint", "?nnn")
def _nearest_point(place: Place, named: Scalar, *position: float) -> Scalar:
    return _asked(place, named, "i@found = nearpoint(1, @P);", *position)[0]


@function("xyzdist", "nnn?ii")
def _distance(place: Place, x: float, y: float, z: float, named: Scalar, primitive: int, which: int) -> Scalar:
    code = "int on; vector at; float far = xyzdist(1, {group}, @P, on, at); p@found = set(far, at.x, at.y, on);"
    return _asked(place, named, code, x, y, z, group=str(primitive) * (primitive >= 0))[which % 4]


@function("primuv", "?isinn")
def _on_primitive(place: Place, named: Scalar, primitive: int, name: str, part: int, u: float, v: float) -> Scalar:
    code = "vector4 own = primuv(1, {name}, int(@N.x), @P); p@found = own;"
    return _asked(place, named, code, u, v, 0, primitive, name=name)[part % 4]


@function("normal", "?inni")
def _normal(place: Place, named: Scalar, primitive: int, u: float, v: float, part: int) -> Scalar:
    return _asked(place, named, "v@found = prim_normal(1, int(@N.x), @P);", u, v, 0, primitive)[part % 3]


@function("pointdist", "?i?ii")
def _point_distance(place: Place, named: Scalar, point: int, other: Scalar, primitive: int, which: int) -> Scalar:
    x, y, z = (float(_number(Owner.POINT, place, named, point, "P", axis)) for axis in range(3))
    return _distance(place, x, y, z, other, primitive, which)


@function("vertexs", "?iis")
def _text_of_vertex(place: Place, named: Scalar, primitive: int, number: int, name: str) -> str:
    return _text(Owner.VERTEX, place, named, _first_vertex(place, named, primitive, number), name)


@function("isclosed", "?i")
def _is_closed(place: Place, named: Scalar, primitive: int) -> bool:
    closed = _geometry(place, named).topology.closed
    return 0 <= primitive < len(closed) and bool(closed[primitive])


@function("volumeres", "?ii")
def _resolution(place: Place, named: Scalar, number: int, axis: int) -> int:
    """That of a VDB is the size of the box round its active voxels."""
    volume, _ = volume_at(place, named, number, is_hollow=True)
    return int(resolution_of(volume)[axis]) if volume and 0 <= axis < 3 else 0


def volume_at(
    place: Place, named: Scalar, number: int, *, is_hollow: bool = False
) -> tuple[AnyVolume | None, int | None]:
    """The volume that a primitive shows, and which component of it."""
    geometry = _geometry(place, named)
    every = fields(geometry.schema.volumes)
    if FIELD not in geometry.schema.attributes:
        number -= geometry.count(Owner.PRIMITIVE)
    else:
        number = geometry.buffer(FIELD).element(number)[0] - 1 if 0 <= number < geometry.count(Owner.PRIMITIVE) else -1
    if not 0 <= number < len(every):
        return None, None
    return geometry.volume(every[number].key, is_hollow=is_hollow), every[number].part


def _local(place: Place) -> float:
    """The input that local variables describe: for some SOPs, the points that they put the first on."""
    return float(place.node.type in ("copy", "sweep") and any(place.node.inputs[1:2]))


def _of_input(measure: Callable[[Place, Scalar, Scalar], float], which: str, name: str) -> None:
    """In the Primitive SOP the centroid is each primitive's own, and a group's is known only to its SOP."""

    def value(place: Place) -> float | None:
        if name.startswith("GC") and channels.setting(place.cooking, place.node, "group"):
            raise Error(f"${name} is supported only where no group is given")
        return (
            None if name.startswith("CE") and place.node.type == "primitive" else measure(place, _local(place), which)
        )

    VARIABLES[name] = value


for _axis in "XYZ":
    for _name in (f"CE{_axis}", f"GC{_axis}"):
        _of_input(_centroid, f"D_{_axis}", _name)
    for _part, _name in {"MIN": f"{_axis}MIN", "MAX": f"{_axis}MAX", "SIZE": f"SIZE{_axis}"}.items():
        _of_input(_bbox, f"D_{_axis}{_part}", _name)
VARIABLES.update(dict.fromkeys(("NPT", "@numpt"), lambda place: _count(Owner.POINT, place, _local(place))))
VARIABLES["N"] = lambda place: _count(Owner.POINT, place, 0.0) - 1 if place.node.type == "add" else None
VARIABLES.update(dict.fromkeys(("NPR", "@numprim"), lambda place: _count(Owner.PRIMITIVE, place, 0.0)))
