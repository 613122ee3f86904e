"""Font."""

import functools
import itertools
import math
from pathlib import Path

import numpy as np

from vopgen.cook.engine import Cooking, Pull
from vopgen.data import Array, GeometryData, Topology, Values
from vopgen.errors import Error, located
from vopgen.formats.fonts import SUFFIXES, Face, Font, bridged, face_named
from vopgen.graph.paths import file_in
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import sop, sop_type
from vopgen.tracing.parms import FixedMenu, Float, Menu, Text, Toggle, Vector
from vopgen.types import Owner


@sop(
    "font",
    parms={
        "type": FixedMenu("all bezier poly", "poly", without="all bezier"),
        "file": Text("Helvetica"),
        "text": Text({"expand": "Frame $F"}),
        "halign": Menu("left center right", "center"),
        "valign": Menu("first top middle bottom", "middle"),
        **dict.fromkeys(("use_descender", "addattrib"), Toggle()),
        **dict.fromkeys(("t", "r"), Vector()),
        "s": Vector((1.0, 1.0)),
        "fontsize": Float(1.0),
        "tracking": Vector((0.0, 0.0)),
        "oblique": Float(0.0, -89.0, 89.0),
        "lod": Float(1.0, 0.0, 100.0),
        **dict.fromkeys(("autokern", "hole"), Toggle(True)),
    },
    ignored="installer",
    order="different",
)
def font(cooking: Cooking) -> Pull[Cooked]:
    """Text as polygons that face +Z. `file` is an installed font's name, or a TrueType or OpenType file.

    A warning names the substitute for a font that is not installed. `fontsize` is the em, and `lod` gives a quadratic
    arc four times that many edges.
    """
    yield from ()
    cooking.parm("type")
    with located("parm file"):
        chosen = _font(cooking)
    lines = cooking.parm("text").replace("\r\n", "\n").split("\n")
    if lacking := sorted({each for line in lines for each in line if ord(each) not in chosen.names} - {"\t"}):
        cooking.engine.runtime.console.warn(f"{cooking.node.place}: the font has no {''.join(lacking[:20])!r}")
    steps, has_holes = max(math.ceil(cooking.parm("lod") * 4), 1), cooking.parm("hole")
    places = [_laid_out(cooking, chosen, line, row, len(lines)) for row, line in enumerate(lines)]
    letters = [(index, code, at) for index, (code, at) in enumerate(itertools.chain(*places)) if code != ord("\n")]
    shapes = [_shape(chosen, _glyph(chosen, code), steps, has_holes) for _, code, _ in letters]
    starts = np.cumsum([0, *(len(points) for points, _, _ in shapes)])
    if starts[-1] > (most := cooking.engine.graph.limits.elements):
        raise Error(f"it would make {starts[-1]:,} points, which is over the limit of {most:,}")
    flat = np.concatenate([np.zeros((0, 2)), *(shape[0] + at for shape, (*_, at) in zip(shapes, letters, strict=True))])
    flat *= np.multiply(cooking.parm("s"), cooking.parm("fontsize"))
    sizes = [size for _, own, _ in shapes for size in own]
    corners = np.concatenate([starts[:0], *(shape[2] + start for shape, start in zip(shapes, starts, strict=False))])
    topology = Topology(np.cumsum([0, *sizes], dtype=np.int32), corners.astype(np.int32), np.ones(len(sizes), bool))
    primitives: dict[str, Values] = {}
    for at, name in enumerate(("textindex", "textsymbol") if cooking.parm("addattrib") else ()):
        primitives[name] = np.repeat(np.array([each[at] for each in letters], np.int32), [len(s[1]) for s in shapes])
    points: dict[str, Values] = {"P": np.pad(flat, [(0, 0), (0, 1)]).astype(np.float32)}
    made = Cooked.load(
        GeometryData({Owner.POINT: points, Owner.PRIMITIVE: primitives}, topology), cooking.engine.runtime
    )
    pose = {
        "t": cooking.parm("t"),
        "r": cooking.parm("r"),
        "shear": (math.tan(math.radians(cooking.parm("oblique"))), 0, 0),
    }
    return cooking.apply(sop_type("xform"), [made], **pose)[0] if any(map(any, pose.values())) else made


def _font(cooking: Cooking) -> Font:
    path = file_in(cooking.engine.graph.folder, name := cooking.parm("file").strip())
    is_file = path.suffix.lower() in SUFFIXES
    if is_file and (stamp := cooking.note_file(path, is_geometry=False)):
        return _opened(Face(name, path), stamp)
    face, is_itself = face_named(Path(path).stem if is_file else name)
    if not is_itself:
        warning = f"the font {name!r} is not installed, so {face.name} stands in for it"
        cooking.engine.runtime.console.warn(f"{cooking.node.place}: {warning}")
    return _opened(face, None)


@functools.lru_cache(maxsize=8)
def _opened(face: Face, stamp: object) -> Font:
    return Font(face)


def _glyph(font: Font, code: int) -> str:
    return str(font.names.get(ord(" ") if code == ord("\t") else code, font.missing))


@functools.lru_cache(maxsize=2048)
def _shape(font: Font, glyph: str, steps: int, has_holes: bool) -> tuple[Array, list[int], Array]:
    """Its points, the sizes of its polygons, and their vertices' points."""
    rings = font.contours(glyph, steps)
    points = np.concatenate([np.zeros((0, 2)), *rings])
    if not has_holes:
        return points, [*map(len, rings)], np.arange(len(points))
    faces = bridged(rings)
    return points, [*map(len, faces)], np.array([point for face in faces for point in face], int)


def _laid_out(cooking: Cooking, font: Font, line: str, row: int, rows: int) -> list[tuple[int, tuple[float, float]]]:
    """Each character's code and origin, and those of the line's end."""
    glyphs, (across, down) = [_glyph(font, ord(each)) for each in line], cooking.parm("tracking")
    kerns, advances = cooking.parm("autokern"), [font.advance(glyph) for glyph in glyphs]
    for at, pair in enumerate(itertools.pairwise(glyphs)):
        advances[at] += across + (font.kerning(*pair) if kerns else 0)
    xs = np.cumsum([0.0, *advances])
    xs -= xs[-1] * {"left": 0, "center": 0.5, "right": 1}[cooking.parm("halign")]
    pitch, descent = font.line_height + down, font.descent * cooking.parm("use_descender")
    bottom = descent - (rows - 1) * pitch
    heights = {"first": descent, "top": font.ascent, "middle": (font.ascent + bottom) / 2, "bottom": bottom}
    y = -row * pitch - heights[cooking.parm("valign")]
    return [(ord(each), (x, y)) for each, x in zip(f"{line}\n", xs, strict=True)]
