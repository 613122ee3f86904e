"""Alembic in: its meshes, points, and linear and Bézier curves at one time, in world space."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import BinaryIO

import numpy as np

from vopgen.data import GROUP_PREFIX, Array, GeometryData, Ragged, Topology, Values
from vopgen.errors import Error, located
from vopgen.formats.alembic_writer import MEANINGS, OBJECTS, SCOPES
from vopgen.formats.arrays import check_indices, checked, narrowed, offsets_of, shaped, stored, whole_array
from vopgen.formats.files import warn
from vopgen.formats.names import identifier, listed
from vopgen.formats.ogawa import Archive, Object, Property
from vopgen.formats.parts import by_path, refuse_any
from vopgen.formats.space import placed, turned_over
from vopgen.geometry.intrinsics import intrinsic_key
from vopgen.geometry.primitives import TYPE, PrimType
from vopgen.types import Owner

MOST_OBJECTS, DEEPEST = 200_000, 200
_OWNERS = {scope: owner for owner, scope in SCOPES.items()} | {"var": Owner.POINT}
_ROLES = {meaning: str(role) for role, meaning in MEANINGS.items()}
_NAMES = {".velocities": "v", "N": "N", "uv": "uv", ".widths": "pscale", "width": "pscale"}
_OURS = {f"/geometry/{name}" for name, _ in OBJECTS.values()}
_MATRIX, _ROTATION = 3, 2
_CHANNELS = (3, 3, 4, 16, 1, 1, 1)  # of a scale, a move, a turn round an axis, a matrix, and turns round X, Y and Z

Members = Mapping[str, Property]


def frames(file: BinaryIO) -> list[int]:
    """The whole frames at which anything has a new sample, or else the first."""
    archive = Archive(file)
    tracks = [each for _, node, _ in _walk(archive) for each in _tracks(node.properties) if each.count]
    moving = {(each.sampling, each.last): each for each in tracks if each.last}
    times = [each.times() for each in moving.values()] or [each.times() for each in tracks if each.sampling][:1]
    numbers = np.unique(np.rint(np.concatenate([*times, []]) * _fps(archive)))
    if (np.abs(numbers) >= 2**31).any() or np.isnan(numbers).any():
        raise Error("the times of its samples are damaged")
    return list(map(int, numbers)) or [1]


def read(file: BinaryIO, frame: float | None, fps: float | None) -> GeometryData:
    """The samples that are nearest to `frame`, or the first. Without `fps`, frames are the archive's own."""
    archive = Archive(file)
    seconds = (frames(file)[0] if frame is None else frame) / (fps or _fps(archive))
    parts, refused, matrices = {}, Counter[str](), dict[str, Array | None]({"": np.eye(4)})
    for path, node, schema in _walk(archive):
        with located(path):
            matrix = matrices[path] = _matrix(node, matrices[path.rpartition("/")[0]], seconds)
            held = node.properties[".geom"].members if ".geom" in node.properties else {}
            if matrix is None or schema in ("", "Xform", "FaceSet", "Camera", "Light", "Material", "Collections"):
                continue
            if schema == "Curve" and not (_is_linear(held, seconds) or _is_bezier(held, seconds)):
                refused["other splines"] += 1
            elif schema in ("PolyMesh", "SubD", "Curve", "Points"):
                part = placed(_part(node, schema, held, seconds), matrix)
                parts[path] = turned_over(part) if schema != "Curve" and np.linalg.det(matrix) < 0 else part
            else:
                refused[schema] += 1
    refuse_any(refused, "meshes, points, and linear and Bézier curves")
    return by_path(parts, are_told_apart=not parts.keys() <= _OURS)


def _fps(archive: Archive) -> float:
    try:
        fps = float(archive.metadata.get("FramesPerTimeUnit") or archive.metadata.get("_ai_DCC_FPS") or 24)
    except ValueError:
        return 24
    return fps if 0 < fps < np.inf else 24


def _walk(archive: Archive) -> Iterator[tuple[str, Object, str]]:
    """Each object before its children, with its path and its kind. An instance stands for its source."""
    waiting = [("", archive.top)]
    for _ in range(MOST_OBJECTS):
        if not waiting:
            return
        path, node = waiting.pop()
        if path.count("/") > DEEPEST:
            break
        if ".instanceSource" in node.properties:
            node = _found(archive, "".join(map(str, node.properties[".instanceSource"].at(0))))
        waiting += reversed([(f"{path}/{child.name.replace('/', '_')}", child) for child in node.children()])
        if path:
            yield path, node, node.metadata.get("schema", "_").split("_")[:2][-1]
    raise Error(f"has over {MOST_OBJECTS:,} objects, or objects over {DEEPEST} deep")


def _found(archive: Archive, path: str) -> Object:
    node: Object | None = archive.top
    for name in path.strip("/").split("/"):
        node = node and next((child for child in node.children() if child.name == name), None)
    if not node:
        raise Error(f"an instance refers to {path!r}, which is not there")
    return node


def _tracks(members: Members, depth: int = 4) -> Iterator[Property]:
    for each in members.values() if depth else ():
        yield from _tracks(each.members, depth - 1) if each.is_compound else [each]


def _matrix(node: Object, parent: Array | None, seconds: float) -> Array | None:
    """To the world, or None if it is hidden."""
    if parent is None or ("visible" in node.properties and not node.properties["visible"].at(seconds).all()):
        warn("an Alembic archive's hidden objects are left out")
        return None
    held, matrix = node.properties[".xform"].members if ".xform" in node.properties else {}, np.eye(4)
    values = _numbers(held, ".vals", seconds).ravel().astype(np.float64)
    for kind in (_integers(held, ".ops", seconds) >> 4).tolist() if ".ops" in held else ():
        if not 0 <= kind < len(_CHANNELS) or len(values) < _CHANNELS[kind]:
            raise Error("its transform is damaged")
        matrix, values = _step(kind, values[: _CHANNELS[kind]]) @ matrix, values[_CHANNELS[kind] :]
    if not np.isfinite(matrix).all():
        raise Error("its transform is not finite")
    return matrix @ parent if _numbers(held, ".inherits", seconds).all() else matrix


def _step(kind: int, values: Array) -> Array:
    matrix = values.reshape(4, 4) if kind == _MATRIX else np.eye(4)
    if kind == 0:
        matrix[:3, :3] *= values
    elif kind == 1:
        matrix[3, :3] = values
    elif kind != _MATRIX and (axis := values[:3] if kind == _ROTATION else np.eye(3)[kind - 4]).any():
        axis, angle = axis / np.linalg.norm(axis), np.radians(values[-1])
        across = np.cross(axis, np.eye(3))
        matrix[:3, :3] += np.sin(angle) * across + (1 - np.cos(angle)) * across @ across
    return matrix


def _numbers(held: Members, name: str, seconds: float) -> Array:
    if (values := held[name].at(seconds) if name in held else np.zeros((0, 1), np.int32)).dtype == object:
        raise Error(f"{name} holds text")
    return values


def _integers(held: Members, name: str, seconds: float) -> Array:
    if (values := _numbers(held, name, seconds)).dtype.kind == "f":
        raise Error(f"{name} holds floats")
    return narrowed(values.ravel())


def _is_linear(held: Members, seconds: float) -> bool:
    kind, orders = _integers(held, "curveBasisAndType", seconds)[:1].tolist(), _integers(held, ".orders", seconds)
    return kind == [1] or (kind == [2] and bool((orders == 2).all()))


def _is_bezier(held: Members, seconds: float) -> bool:
    return list(_integers(held, "curveBasisAndType", seconds)[:3:2]) == [0, 1]  # cubic, and that basis


def _between_anchors(rows: Array, curves: Topology) -> Array:
    """A Bézier curve's values may be given only where its spans end. Each handle takes that of its own end."""
    sizes, curve = np.diff(curves.offsets), curves.vertex_primitives()
    anchors = (sizes + 2) // 3
    own = (np.arange(len(curve)) - curves.offsets[curve] + 1) // 3 % anchors[curve]
    return rows[offsets_of(anchors)[curve] + own] if len(rows) == anchors.sum() else rows


def _part(node: Object, schema: str, held: Members, seconds: float) -> GeometryData:
    positions, topology = _numbers(held, "P", seconds) if "P" in held else np.zeros((0, 3)), Topology()
    if schema != "Points":
        is_mesh = schema != "Curve"
        offsets = offsets_of(_integers(held, ".faceCounts" if is_mesh else "nVertices", seconds))
        points = _integers(held, ".faceIndices", seconds) if is_mesh else np.arange(len(positions))
        is_closed = is_mesh or _integers(held, "curveBasisAndType", seconds)[1:2].any()
        topology = Topology(offsets, points, np.full(len(offsets) - 1, is_closed))
    part = checked(GeometryData({Owner.POINT: {"P": positions}}, topology))
    if schema == "Curve" and _is_bezier(held, seconds):
        if (np.diff(topology.offsets) % 3 != ~topology.closed).any():
            raise Error("a Bézier curve needs three points for each span, and one more if it is open")
        for (owner, name), value in (TYPE, PrimType.BEZIER_CURVE), (intrinsic_key("uorder"), 4):
            part.attributes[owner][name] = np.full(len(topology.closed), value, np.int32)
    others = held[".arbGeomParams"].members if ".arbGeomParams" in held else {}
    found = [(name, key, held[key]) for key, name in _NAMES.items() if key in held]
    found = [each for each in found if each[0] != "pscale" or "width" not in others]  # which says the same
    for name, key, each in [*found, *((identifier(key.rpartition(":")[2]), "", each) for key, each in others.items())]:
        with located(key or name):
            _add(part, name, key, each, seconds)
    ids = _numbers(held, ".pointIds", seconds).ravel().astype(np.int64)
    if "id" not in part.points and len(ids) == len(positions) and not np.array_equal(ids, np.arange(len(ids))):
        part.points["id"] = stored(ids, 32)
    for child in node.children():
        if ".faceset" in child.properties:
            members = _integers(child.properties[".faceset"].members, ".faces", seconds)
            check_indices(members, part.count(Owner.PRIMITIVE), "face")
            (flags := np.zeros(part.count(Owner.PRIMITIVE), np.int32))[members] = 1
            part.attributes[Owner.PRIMITIVE][GROUP_PREFIX + identifier(child.name)] = flags
    return checked(part)


def _add(part: GeometryData, name: str, key: str, parameter: Property, seconds: float) -> None:
    """`key` is its name in the schema, if it is one of the schema's own."""
    if parameter.is_compound and ".vals" not in parameter.members:
        warn(f"an Alembic archive's compound properties {listed([name])} are left out")
        return
    rows = (parameter.members[".vals"] if parameter.is_compound else parameter).at(seconds)
    if ".indices" in parameter.members:
        check_indices(indices := _integers(parameter.members, ".indices", seconds), len(rows), "value")
        rows = rows[indices]
    owner, meaning = _OWNERS.get(parameter.metadata.get("geoScope", "")), parameter.metadata.get("interpretation", "")
    owner = Owner.POINT if key == ".velocities" else owner
    if owner is not Owner.PRIMITIVE and owner is not Owner.DETAIL and TYPE[1] in part.attributes[TYPE[0]]:
        rows = _between_anchors(rows, part.topology)
    fitting = [each for each in (owner, *SCOPES) if each and part.count(each) == len(rows)]
    if not len(rows) and (owner is not Owner.POINT or len(part.positions)):  # it is not there at this time
        return
    width = parameter.metadata.get("arrayExtent", "1")
    if owner and width.isdecimal() and int(width) > 1 and 0 < len(rows) == int(width) * part.count(owner):
        rows, fitting = rows.reshape(part.count(owner), -1), [owner]
    if (name, rows.shape[1:]) == ("Cd", (4,)) and fitting:
        part.attributes[fitting[0]]["Alpha"], rows = stored(rows[:, 3]), rows[:, :3]
    elif meaning == "quat" and rows.shape[1:] == (4,):
        rows = rows[:, [1, 2, 3, 0]]
    elif key == "uv" and rows.shape[1:] == (2,):
        rows = np.pad(rows, ((0, 0), (0, 1)))
    elif key in (".widths", "width") and rows.dtype.kind == "f":
        rows = rows / 2
    values: Values = rows if rows.ndim == 1 else shaped(rows)
    if meaning == "matrix" and isinstance(values, np.ndarray) and values.shape[1:] == (4,):
        values = values.reshape(-1, 2, 2)
    if not fitting and (owner is not Owner.DETAIL or isinstance(values, Ragged)):
        raise Error(f"has {len(rows)} values, which is the count of no class")
    owner = fitting[0] if fitting else Owner.DETAIL
    if (owner, name) != (Owner.POINT, "P"):
        part.attributes[owner][name] = values if fitting else whole_array(np.asarray(values))
    if meaning in _ROLES and not key and rows.shape[1:] == (3,):
        part.roles[owner, name] = _ROLES[meaning]
