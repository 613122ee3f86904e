"""Save pictures: one, one for each frame, or an animation."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from PIL import Image

from vopgen.errors import Error
from vopgen.formats.files import about, replacing
from vopgen.graph.paths import at_frame, has_frame
from vopgen.view.picture import Painter
from vopgen.view.survey import Survey

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".gif": "GIF", ".webp": "WEBP"}
_OPTIONS: dict[str, dict[str, Any]] = {"JPEG": {"quality": 92}, "WEBP": {"quality": 88}}
_MOST_PIXELS = 1 << 30  # of an animation, which the encoders hold in memory whole


def check_images(path: Path, frames: int, size: tuple[int, int]) -> None:
    if frames > 1 and not has_frame(path.name):
        if FORMATS[path.suffix.lower()] == "JPEG":
            raise Error(f"{path}: a JPEG holds one frame; put $F4 in the name, or write a .gif, .webp or .png")
        if frames * size[0] * size[1] > _MOST_PIXELS:
            raise Error(
                f"{path}: {frames:,} frames of {size[0]}x{size[1]} are too many for one animation; "
                "choose fewer or smaller frames, or put $F4 in the name"
            )


def write_images(path: Path, survey: Survey, painter: Painter) -> None:
    if has_frame(path.name) or len(survey.numbers) == 1:
        for number, shapes in survey.frames():
            _save(path.with_name(at_frame(path.name, number)), painter.paint(number, shapes))
        return
    first, *rest = (painter.paint(number, shapes) for number, shapes in survey.frames())
    # GIF counts in hundredths of a second. Rounding each frame's end, not its length, keeps the pace.
    tick = 10 if path.suffix.lower() == ".gif" else 1
    ends = [tick * round(1000 * count / survey.clip.fps / tick) for count in range(len(rest) + 2)]
    lengths = [max(end - start, 2 * tick) for start, end in pairwise(ends)]
    _save(path, first, save_all=True, append_images=rest, duration=lengths, loop=0)


def _save(path: Path, picture: Image.Image, **options: Any) -> None:
    format = FORMATS[path.suffix.lower()]
    with about(path, "write"), replacing(path) as draft:
        picture.save(draft, format, **_OPTIONS.get(format, {}), **options)
