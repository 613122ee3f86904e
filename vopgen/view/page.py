"""One HTML file that holds the frames, three.js and the viewer, and so needs no network."""

import base64
import math
import zlib
from dataclasses import replace
from pathlib import Path

import jinja2
import numpy as np

from vopgen.data import Array
from vopgen.errors import Error
from vopgen.formats.files import about, replacing
from vopgen.resources import TEMPLATES
from vopgen.view import look, parts
from vopgen.view.parts import Part, SaveArray
from vopgen.view.shapes import Shape
from vopgen.view.survey import Survey

_MOST_SPRITES = 5_000_000  # over all frames
_MOST_BYTES = 400_000_000


class _Arrays:
    """Compressed, by name. One that recurs, as a mesh's triangles do, is kept once."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self._size = 0

    def store(self, array: Array) -> str:
        if (name := parts.name_of(array)) not in self.texts:
            self.texts[name] = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
            self._size += len(self.texts[name])
        if self._size > _MOST_BYTES:
            raise Error(f"the page would be over {_MOST_BYTES // 10**6} MB; choose fewer frames with --frames")
        return name


def write_page(path: Path, survey: Survey, orbit: tuple[float, float] | None, colour_by: str | None) -> list[str]:
    """Returns notes for the user."""
    survey.check_attribute(colour_by)
    scales = _scales(survey)
    every, arrays = max(1, math.ceil(sum(survey.sprites) / _MOST_SPRITES)), _Arrays()
    camera, (ends, spacing) = look.Camera.framing(survey, 1, orbit), look.ground(survey)
    with about(path, "write"):
        frames = [
            {
                "caption": "still" if survey.clip.is_still else f"frame {number}",
                "points": sum(len(shape.sprites) for shape in shapes),
                "parts": [parts.solid(arrays.store, _placed(each, survey), scales) for each in shapes if each.is_solid]
                + _cloud([each for each in shapes if each.sprites.size], survey, every, arrays.store),
            }
            for number, shapes in survey.frames()
        ]
        clip = {
            "frames": frames,
            "fps": survey.clip.fps,
            "every": every,
            "attributes": [[name, *look.legend(*ends)] for name, ends in scales.items()],
            "colourBy": list(scales).index(colour_by) if colour_by and colour_by in scales else -1,
            "target": camera.target.tolist(),
            "eye": (camera.target + look.DISTANCE * camera.axes[2]).tolist(),
            "focal": camera.focal,
            "ground": ends.ravel().tolist(),
            "spacing": f"{spacing:g}",
            "colours": parts.colours(),
        }
        environment = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES / "view"), autoescape=True)
        scripts = {
            name: (TEMPLATES / "view" / file).read_text(encoding="utf-8")
            for name, file in (("notices", "NOTICES.txt"), ("viewport", "viewport.js"), ("viewer", "viewer.js"))
        }
        pieces = environment.get_template("page.html.j2").generate(
            title=survey.clip.name, clip=clip, arrays=arrays.texts, **scripts
        )
        with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(pieces)
    return [f"the page shows one point in {every}; for more, choose fewer frames with --frames"] * (every > 1)


def _placed(shape: Shape, survey: Survey) -> Shape:
    if not (copies := shape.copies):
        return replace(shape, positions=survey.placed(shape.positions))
    axes, origins = np.split(copies.transforms, [3], axis=1)
    return replace(shape, copies=replace(copies, transforms=np.hstack([axes / survey.radius, survey.placed(origins)])))


def _cloud(shapes: list[Shape], survey: Survey, every: int, store: SaveArray) -> list[Part]:
    """The sprites of all shapes together, since they are drawn in one order."""
    if not shapes:
        return []

    def joined(arrays: list[Array]) -> Array:
        return np.concatenate([array[shape.sprites] for array, shape in zip(arrays, shapes, strict=True)])

    placed = survey.placed(joined([shape.positions for shape in shapes]))
    radii, alphas = np.concatenate([look.sprite_sizes(shape, survey) for shape in shapes], axis=1)
    # Choosing by a hash of the id keeps the same points from frame to frame, and leaves no stripes in a grid.
    ids = joined([shape.values.get("id", np.arange(len(shape.positions))) for shape in shapes])
    kept = np.nan_to_num(ids.astype(np.float64), posinf=0, neginf=0) * 0.6180339887498949 % 1 * every < 1
    part = parts.cloud(
        store,
        np.rint(np.clip(placed[kept], -1, 1) * 32767).astype(np.int16),
        joined([shape.painted for shape in shapes])[kept],
        [joined([parts.levels(each, *scale) for each in shapes])[kept] for scale in _scales(survey).items()],
        radii[kept],
        1 - (1 - alphas[kept]) ** every,
        look.sprite_light(placed, radii, alphas)[kept],
    )
    return [part]


def _scales(survey: Survey) -> parts.Scales:
    return {name: ends for name, ends in sorted(survey.ranges.items()) if name != "Cd"}
