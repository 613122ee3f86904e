"""Draw a frame with no display or GPU."""

import ctypes
import functools
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw

from vopgen import toolchain
from vopgen.data import Array
from vopgen.formats.space import unit
from vopgen.resources import TEMPLATES
from vopgen.view import look
from vopgen.view.shapes import Shape, face_normals, point_normals
from vopgen.view.survey import Survey

LARGEST_SIDE = 4096
_FINE = 2  # triangles and lines are drawn this much larger, and reduced
_CUSP = np.cos(np.radians(35))  # a face that is further than this from its point's normal keeps its own
_BATCH = 1 << 17  # triangles
_Which = Literal["opaque", "translucent"]


@functools.cache
def _rasteriser() -> ctypes.CDLL:
    return toolchain.load((TEMPLATES / "view" / "raster.cpp").read_text(encoding="utf-8"))


class _Canvas:
    def __init__(self, colour: Array, nearness: Array) -> None:
        self.colour, self.nearness = np.array(colour, np.float32, order="C"), np.array(nearness, np.float32, order="C")
        self.height, self.width = nearness.shape

    def marks(self, seen: Array, *columns: Array) -> Array:
        pixels = seen * (self.height, -self.height, 1) + (self.width / 2, self.height / 2, 0)
        return np.column_stack([pixels, *columns])

    def draw(self, what: str, marks: Array) -> None:
        marks = np.ascontiguousarray(marks, np.float32)
        canvas = (ctypes.c_int64 * 4)(self.colour.ctypes.data, self.nearness.ctypes.data, self.width, self.height)
        getattr(_rasteriser(), what)(canvas, ctypes.c_void_p(marks.ctypes.data), ctypes.c_int64(len(marks)))

    def reduced(self) -> "_Canvas":
        parts = [(slice(y, None, _FINE), slice(x, None, _FINE)) for y, x in np.ndindex(_FINE, _FINE)]
        colour = np.mean([self.colour[part] for part in parts], axis=0)
        return _Canvas(colour, np.min([self.nearness[part] for part in parts], axis=0))


def _chosen(rows: Array, marks: Array, which: _Which) -> Array:
    """Of some triangles or lines. Translucent ones come furthest first."""
    is_opaque = (marks[rows, 6] == 1).all(axis=1)
    if which == "opaque":
        return rows[is_opaque]  # type: ignore[no-any-return]
    others: Array = rows[~is_opaque]
    return others[np.argsort(marks[others, 2].sum(axis=1), kind="stable")]


class Painter:
    """Draws any frame of a clip from one camera."""

    def __init__(
        self, survey: Survey, size: tuple[int, int], orbit: tuple[float, float] | None, colour_by: str | None
    ) -> None:
        survey.check_attribute(colour_by)
        self._survey, self._colour_by = survey, None if colour_by == "Cd" else colour_by
        self._camera = look.Camera.framing(survey, size[0] / size[1], orbit)
        width, height = size[0] * _FINE, size[1] * _FINE
        fade = np.linspace(look.SKY, look.FLOOR, height)[:, None]
        self._backdrop = _Canvas(np.broadcast_to(fade, (height, width, 3)), np.zeros((height, width)))
        ends, self._spacing = look.ground(survey)
        marks = self._backdrop.marks(self._camera.project(ends), np.tile([*look.GRID, 1], (len(ends), 1)))
        self._backdrop.draw("lines", marks.reshape(len(ends) // 2, 2, -1))
        self._backdrop.nearness[:] = 0
        self._reduced_backdrop = self._backdrop.reduced()

    def paint(self, number: int, shapes: list[Shape]) -> Image.Image:
        if solids := [shape for shape in shapes if shape.is_solid]:
            canvas = _Canvas(self._backdrop.colour, self._backdrop.nearness)
            for shape in solids:
                self._solid(canvas, shape, "opaque")
            for shape in sorted((each for each in solids if each.is_translucent), key=self._mean_nearness):
                self._solid(canvas, shape, "translucent")
            canvas = canvas.reduced()
        else:
            canvas = _Canvas(self._reduced_backdrop.colour, self._reduced_backdrop.nearness)
        if clouds := [shape for shape in shapes if shape.sprites.size]:
            self._sprites(canvas, clouds)
        picture = Image.fromarray((np.clip(canvas.colour, 0, 1) * 255 + 0.5).astype(np.uint8))
        if min(picture.size) >= 200:
            self._caption(picture, number)
        return picture

    def _colours(self, shape: Shape) -> Array:
        if self._colour_by is None:
            return shape.painted
        if self._colour_by not in shape.values:
            return np.broadcast_to(look.MISSING, shape.positions.shape)
        return look.scale_colours(look.scaled(shape.values[self._colour_by], *self._survey.ranges[self._colour_by]))

    def _nearness(self, positions: Array) -> Array:
        return self._camera.project(self._survey.placed(positions))[:, 2]

    def _mean_nearness(self, shape: Shape) -> float:
        return float(self._nearness(shape.copies.transforms[:, 3] if shape.copies else shape.positions).mean())

    def _solid(self, canvas: _Canvas, shape: Shape, which: _Which) -> None:
        """Some of its triangles and lines. Translucent ones must come last, since they hide nothing."""
        if shape.copies:
            some, origins = _BATCH // len(shape.positions) + 1, shape.copies.transforms[:, 3]
            order = np.argsort(self._nearness(origins)) if which == "translucent" else np.arange(len(origins))
            for start in range(0, len(order), some):
                self._solid(canvas, shape.expanded(order[start : start + some]), which)
            return
        placed = self._survey.placed(shape.positions)
        alphas = np.ones(len(placed)) if shape.alphas is None else shape.alphas
        marks = canvas.marks(self._camera.project(placed), self._colours(shape), alphas)
        triangles, lines = shape.triangles, shape.lines
        if shape.is_translucent or which == "translucent":
            triangles, lines = (_chosen(rows, marks, which) for rows in (triangles, lines))
        faces = face_normals(placed, triangles) @ self._camera.axes.T
        smooth = point_normals(shape, placed) @ self._camera.axes.T
        for start in range(0, len(faces), _BATCH):
            batch = slice(start, start + _BATCH)
            flat, rows = unit(faces[batch])[:, None], triangles[batch]
            normals, corners = smooth[rows], marks[rows]
            normals = np.where((normals * flat).sum(axis=-1, keepdims=True) > _CUSP, normals, flat)
            a, b, c = corners.transpose(1, 2, 0)
            is_back = (b[0] - a[0]) * (c[1] - a[1]) < (b[1] - a[1]) * (c[0] - a[0])
            normals[is_back] *= -1
            key = np.maximum(normals @ (-0.48, 0.64, 0.6), 0)
            corners[..., 3:6] *= (0.2 + 0.62 * key + 0.28 * np.abs(normals[..., 2]))[..., None]
            canvas.draw("triangles", corners)
        canvas.draw("lines", marks[lines])

    def _sprites(self, canvas: _Canvas, shapes: list[Shape]) -> None:
        placed = np.concatenate([self._survey.placed(shape.positions[shape.sprites]) for shape in shapes])
        colours = np.concatenate([self._colours(shape)[shape.sprites] for shape in shapes])
        radii, alphas = np.concatenate([look.sprite_sizes(shape, self._survey) for shape in shapes], axis=1)
        if self._colour_by is None:  # shade would falsify a scale
            colours = colours * look.sprite_light(placed, radii, alphas)[:, None]
        seen = self._camera.project(placed)
        pixels = np.clip(radii * self._camera.focal * seen[:, 2] * canvas.height, 1.1, canvas.height)
        canvas.draw("sprites", canvas.marks(seen, colours, alphas, pixels)[np.argsort(seen[:, 2], kind="stable")])

    def _caption(self, picture: Image.Image, number: int) -> None:
        pen, ink, (width, height) = ImageDraw.Draw(picture), (150, 156, 168), picture.size
        frame = f"frame {number}    " if len(self._survey.clip.numbers) > 1 else ""
        pen.text((10, height - 22), f"{frame}grid {self._spacing:g}", ink, font_size=12)
        if self._colour_by is not None:
            low, high = look.legend(*self._survey.ranges[self._colour_by])
            bar = look.scale_colours(np.tile(np.linspace(0, 1, 140), (8, 1)))
            picture.paste(Image.fromarray((bar * 255).astype(np.uint8)), (width - 150, 26))
            pen.text((width - 150, 8), " ".join(self._colour_by.split()), ink, font_size=12)
            pen.text((width - 150, 38), low, ink, font_size=12)
            pen.text((width - 10, 38), high, ink, font_size=12, anchor="ra")
