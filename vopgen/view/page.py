"""One HTML file that holds the frames, three.js and the viewer, and so needs no network."""

import base64
import hashlib
import math
import zlib
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from vopgen.data import Array
from vopgen.errors import Error
from vopgen.formats.files import about, replacing
from vopgen.resources import TEMPLATES
from vopgen.view import look
from vopgen.view.shapes import Shape, point_normals
from vopgen.view.survey import Survey

_MOST_SPRITES = 5_000_000  # over all frames
_MOST_BYTES = 400_000_000
_LEVELS, _NOT_FINITE, _MISSING = 253, 254, 255  # what the byte of an attribute's value means


class _Blobs:
    """Compressed arrays by number. One that recurs, as a mesh's triangles do, is kept once."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._numbers: dict[bytes, int] = {}
        self._size = 0

    def add(self, array: Array, dtype: str) -> int:
        data = np.ascontiguousarray(array, dtype).tobytes()
        number = self._numbers.setdefault(hashlib.sha256(data).digest(), len(self.texts))
        if number == len(self.texts):
            self.texts.append(base64.b64encode(zlib.compress(data, 1)).decode())
            self._size += len(self.texts[-1])
        if self._size > _MOST_BYTES:
            raise Error(f"the page would be over {_MOST_BYTES // 10**6} MB; choose fewer frames with --frames")
        return number

    def add_shares(self, shares: Array) -> int:
        return self.add(np.rint(np.clip(shares, 0, 1) * 255), "u1")


def write_page(path: Path, survey: Survey, orbit: tuple[float, float] | None, colour_by: str | None) -> list[str]:
    """Returns notes for the user."""
    survey.check_attribute(colour_by)
    names = sorted(survey.ranges.keys() - {"Cd"})
    every, blobs = max(1, math.ceil(sum(survey.sprites) / _MOST_SPRITES)), _Blobs()
    camera, (ends, spacing) = look.Camera.framing(survey, 1, orbit), look.ground(survey)
    with about(path, "write"):
        frames = [
            {
                "number": number,
                "points": sum(len(shape.sprites) for shape in shapes),
                "solids": [_solid(each, survey, names, blobs) for each in shapes if each.is_solid],
                "cloud": _cloud([each for each in shapes if each.sprites.size], survey, names, every, blobs),
            }
            for number, shapes in survey.frames()
        ]
        clip = {
            "frames": frames,
            "fps": survey.clip.fps,
            "every": every,
            "attributes": [[name, *(f"{end:.4g}" for end in survey.ranges[name])] for name in names],
            "colourBy": names.index(colour_by) if colour_by in names else -1,
            "target": camera.target.tolist(),
            "eye": (camera.target + look.DISTANCE * camera.axes[2]).tolist(),
            "focal": camera.focal,
            "ground": ends.ravel().tolist(),
            "spacing": f"{spacing:g}",
            "palette": [*look.scale_colours(np.linspace(0, 1, _LEVELS + 1)).tolist(), look.NOT_FINITE, look.MISSING],
            "backdrop": {"sky": look.SKY, "floor": look.FLOOR, "grid": look.GRID},
        }
        environment = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES / "view"), autoescape=True)
        scripts = {
            name: (TEMPLATES / "view" / file).read_text(encoding="utf-8")
            for name, file in (("licence", "three/LICENSE"), ("three", "three/three.min.js"), ("viewer", "viewer.js"))
        }
        pieces = environment.get_template("page.html.j2").generate(
            title=survey.clip.name, clip=clip, blobs=blobs.texts, **scripts
        )
        with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(pieces)
    return [f"the page shows one point in {every}; for more, choose fewer frames with --frames"] * (every > 1)


def _levels(shape: Shape, survey: Survey, name: str) -> Array:
    if name not in shape.values:
        return np.full(len(shape.positions), _MISSING)
    shares = look.scaled(shape.values[name], *survey.ranges[name])
    return np.where(np.isfinite(shares), np.rint(shares * _LEVELS), _NOT_FINITE)


def _solid(shape: Shape, survey: Survey, names: list[str], blobs: _Blobs) -> dict[str, Any]:
    placed = survey.placed(shape.positions)
    return {
        "positions": blobs.add(placed, "<f4"),
        "normals": blobs.add(np.rint(point_normals(shape, placed) * 127), "i1"),
        "colours": blobs.add_shares(shape.painted),
        "levels": [blobs.add(_levels(shape, survey, name), "u1") for name in names],
        "triangles": blobs.add(shape.triangles, "<u4"),
        "lines": blobs.add(shape.lines, "<u4"),
    }


def _cloud(shapes: list[Shape], survey: Survey, names: list[str], every: int, blobs: _Blobs) -> dict[str, Any] | None:
    """The sprites of all shapes together, since they are drawn in one order."""
    if not shapes:
        return None

    def joined(arrays: list[Array]) -> Array:
        return np.concatenate([array[shape.sprites] for array, shape in zip(arrays, shapes, strict=True)])

    placed = survey.placed(joined([shape.positions for shape in shapes]))
    radii, alphas = np.concatenate([look.sprite_sizes(shape, survey) for shape in shapes], axis=1)
    # Choosing by a hash of the id keeps the same points from frame to frame, and leaves no stripes in a grid.
    ids = joined([shape.values.get("id", np.arange(len(shape.positions))) for shape in shapes])
    kept = np.nan_to_num(ids.astype(np.float64), posinf=0, neginf=0) * 0.6180339887498949 % 1 * every < 1
    return {
        "positions": blobs.add(np.rint(np.clip(placed[kept], -1, 1) * 32767), "<i2"),
        "radii": blobs.add(radii[kept], "<f4"),
        "alphas": blobs.add_shares(1 - (1 - alphas[kept]) ** every),
        "light": blobs.add_shares(look.sprite_light(placed, radii, alphas)[kept]),
        "colours": blobs.add_shares(joined([shape.painted for shape in shapes])[kept]),
        "levels": [blobs.add(joined([_levels(each, survey, name) for each in shapes])[kept], "u1") for name in names],
    }
