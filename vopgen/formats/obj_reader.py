"""Wavefront OBJ in. templates/text/read.cpp reads the numbers; names, checks and messages are here."""

import ctypes
import re
from itertools import pairwise

import numpy as np

from vopgen.data import GROUP_PREFIX, Array, GeometryData, Topology, Values
from vopgen.errors import Error, located
from vopgen.formats import native
from vopgen.formats.arrays import check_indices, identifier, utf8
from vopgen.formats.obj_writer import FIRST_LINE, LAST_LINE, ON_POINTS
from vopgen.types import Owner

# Positions, colours, UVs, normals, corners, primitives and other statements, as `Streams` in read.cpp.
_STREAMS = (("f4", 3), ("f4", 5), ("f4", 3), ("f4", 3), ("i4", 3), ("i4", 2), ("i8", 3))
_DONE = -1
_FAULTS = {
    -2: "expected numbers such as -1.5, with spaces between them",
    -3: "too few or too many numbers",
    -4: "expected indices such as 1, 1/2, 1//3 or 1/2/3, which count from 1 or back from -1",
    -5: "not an OBJ statement",
    -6: "a number is too large for a 32-bit float",
}
_NAMING = {"o": "name", "usemtl": "shop_materialpath"}
_HARMLESS = {"g", "mtllib", *_NAMING}
_FREE_FORM = {"curv", "curv2", "surf"}
_MOST_GROUPS = 256  # each costs four bytes a primitive


def decode(data: bytes) -> GeometryData:
    text = utf8(data).removesuffix(b"\x1a")
    _check_ending(text)
    positions, colours, uvs, normals, corners, primitives, statements = _parse(text)
    _check_stated_counts(text, len(positions), len(primitives))
    points: dict[str, Values] = {"P": positions, **_colours(colours, len(positions))}
    vertices: dict[str, Values] = {}
    with located("a face"):
        indices = corners[:, 0] - 1
        check_indices(indices, len(positions), "point", base=1)
        for name, what, rows, used in (("uv", "UV", uvs, corners[:, 1]), ("N", "normal", normals, corners[:, 2])):
            is_by_point = len(rows) == len(positions) and _is_marked_as_by_point(text, name, used, corners[:, 0])
            if len(rows) and used.any() and not is_by_point:
                check_indices(used.max(keepdims=True) - 1, len(rows), what, base=1)
                vertices[name] = np.concatenate([np.zeros((1, 3), np.float32), rows]).take(used, axis=0)
            elif len(rows) == len(positions) > 0:
                points[name] = rows
    topology = Topology(np.insert(primitives[:, 0], 0, 0), indices, primitives[:, 1] != 0)
    named = _names(text, statements, len(primitives), has_points=len(positions) > 0)
    return GeometryData({Owner.POINT: points, Owner.VERTEX: vertices, Owner.PRIMITIVE: named}, topology)


def _is_marked_as_by_point(text: bytes, name: str, used: Array, points: Array) -> bool:
    mark = ON_POINTS % (b"vt " if name == "uv" else b"vn ")
    is_marked = text.startswith(FIRST_LINE.rstrip()) and mark.rstrip() in text
    return is_marked and bool(((used == points) | (used == 0)).all())


def _parse(text: bytes) -> list[Array]:
    arrays = [np.empty((1024, columns), dtype) for dtype, columns in _STREAMS]
    streams = np.array([(array.ctypes.data, 0, len(array)) for array in arrays], np.int64)
    place = ctypes.c_int64()
    parse = native.library("read.cpp").parse_obj
    while (outcome := parse(text, len(text), ctypes.byref(place), streams.ctypes.data)) != _DONE:
        if outcome in _FAULTS:
            cut = "" if re.compile(rb"[\r\n]").search(text, place.value) else "; the file may be cut off"
            raise Error(f"{_line_at(text, place.value)}: {_FAULTS[outcome]}{cut}")
        full, used = arrays[outcome], streams[outcome, 1]
        arrays[outcome] = larger = np.empty((len(full) * 4, full.shape[1]), full.dtype)
        larger[:used] = full[:used]
        streams[outcome] = larger.ctypes.data, used, len(larger)
    return [array[:count] for array, count in zip(arrays, streams[:, 1], strict=True)]


def _line_at(text: bytes, place: int) -> str:
    number = max(text.count(b"\n", 0, place), text.count(b"\r", 0, place)) + 1
    return f"line {number}, {text[place : place + 60].splitlines()[0].decode(errors='replace')!r}"


def _colours(rows: Array, count: int) -> dict[str, Values]:
    if not len(rows):
        return {}
    colours = rows[:, 1:]
    if len(rows) < count:
        colours = np.ones((count, 4), np.float32)
        colours[rows[:, 0].view(np.int32)] = rows[:, 1:]
    return {"Cd": colours[:, :3], "Alpha": colours[:, 3]} if (colours[:, 3] != 1).any() else {"Cd": colours[:, :3]}


def _names(text: bytes, statements: Array, count: int, has_points: bool) -> dict[str, Values]:
    """The primitives' objects, materials and groups."""
    changes: dict[str, list[tuple[int, str]]] = {}
    for begin, end, primitive in statements.tolist():
        keyword, *words = text[begin:end].decode(errors="replace").replace("\\\n", " ").split()
        keyword = keyword.lower()
        if keyword in _FREE_FORM:
            raise Error(f"{_line_at(text, begin)}: free-form curves and surfaces are not supported; export polygons")
        if keyword not in _HARMLESS and not has_points:
            raise Error(f"{_line_at(text, begin)}: not an OBJ statement")
        changes.setdefault(keyword, []).append((primitive, " ".join(words)))
    runs = {
        keyword: [(slice(a, b), label) for (a, label), (b, _) in pairwise([*found, (count, "")]) if b > a and label]
        for keyword, found in changes.items()
    }
    groups: dict[str, list[slice]] = {}
    for run, label in runs.get("g", []):
        for word in label.split():
            groups.setdefault(GROUP_PREFIX + identifier(word), []).append(run)
    attributes: dict[str, Values] = {}
    for keyword, name in (_NAMING | ({"g": "groups"} if len(groups) > _MOST_GROUPS else {})).items():
        if runs.get(keyword):
            attributes[name] = labels = np.full(count, "", object)
            for run, label in runs[keyword]:
                labels[run] = label
    for name, members in groups.items() if len(groups) <= _MOST_GROUPS else ():
        attributes[name] = flags = np.zeros(count, np.int32)
        for run in members:
            flags[run] = 1
    return attributes


def _check_ending(text: bytes) -> None:
    """OBJ has no end mark, and whole files may lack the last line break. These are the signs of a cut that remain."""
    if text.startswith(FIRST_LINE.rstrip()) and text.rfind(LAST_LINE.rstrip()) < 0:
        raise Error(f"the file is cut off: it lacks the last line, {LAST_LINE.decode().strip()!r}")
    if text[-1:] in b"\r\n":
        return
    *earlier, last = [line.split() for line in text[-4096:].splitlines()]
    alike = [words for words in earlier[1:] if words[:1] == last[:1]][-8:]
    short = False
    if last[:1] == [b"f"] and b"#" not in b"".join(last):
        short = len(last) < 4 or last[-1].count(b"/") < last[1].count(b"/")
        short |= last[-1].endswith(b"/") and not last[1].endswith(b"/")
    elif last[:1] == [b"l"]:
        short = len(last) < 3
    elif last[:1] in ([b"v"], [b"vt"], [b"vn"]) and len(alike) == 8:
        decimals = {len(word.partition(b".")[2]) for words in alike for word in words[1:]}
        short = len(last) < min(map(len, alike))
        short |= len(decimals) == 1 and min(decimals) >= 4 and len(last[-1].partition(b".")[2]) < min(decimals)
    if short:
        raise Error(f"the file is cut off in its last line, {b' '.join(last)[:60].decode(errors='replace')!r}")


def _check_stated_counts(text: bytes, points: int, primitives: int) -> None:
    """MeshLab and Houdini begin with comments that count the contents."""
    head = text[:1024]
    if b"Generated by Meshlab" in head and b"# End of File" not in text[-1024:]:
        stated = [(rb"# Vertices: (\d{1,10})\s", points, "points"), (rb"# Faces: (\d{1,10})\s", primitives, "faces")]
    elif b"exported by Houdini" in head:
        stated = [(rb"# (\d{1,10}) points\s", points, "points")]
    else:
        return
    for pattern, count, what in stated:
        if (match := re.search(pattern, head)) and int(match[1]) > count:
            raise Error(f"the file is cut off: its opening comment promises {int(match[1])} {what}, but it has {count}")
