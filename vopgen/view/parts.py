"""Shapes as the viewport takes them, on the offline page and in the editor. web/viewport/parts.ts is the other end.

A frame is a list of *parts*, each a solid or a cloud. A part is a JSON object whose fields name little-endian arrays:

| field | for each position | |
|---|---|---|
| `positions` | 3 floats, or 3 shorts that run from -1 to 1 | |
| `colours` | 3 bytes | optional |
| `levels` | a list of arrays of 1 byte | for each attribute to colour by, a place in the palette |
| `welds` | 1 unsigned int | optional: the point, where a solid's points were split into their vertices |
| `alphas` | 1 byte | optional |
| `radii`, `light` | 1 float and 1 byte | optional, in a cloud |

A solid also has `triangles` and `lines`, with 3 and 2 unsigned ints each. It may have `copies`, a cloud with 9 floats
of `axes` for each position, whose colours, alphas and levels hide its own. An array's name is its type and a hash of
its bytes, so that one which several frames share is stored and sent once.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import xxhash

from vopgen.data import Array
from vopgen.view import look
from vopgen.view.shapes import PLAIN, Copies, Shape

Part = dict[str, Any]
SaveArray = Callable[[Array], str]  # keeps a contiguous array, and returns its `name_of`
Scales = Mapping[str, tuple[float, float]]  # the least and the greatest of each attribute to colour by
_TOP, _NOT_FINITE, _MISSING = 253, 254, 255  # what a level means


def name_of(array: Array) -> str:
    return f"{array.dtype.str[1:]}-{xxhash.xxh3_64_hexdigest(array.reshape(-1).view(np.uint8).data)}"


def colours() -> dict[str, Any]:
    """The palette, and the colours of everything that has none of its own."""
    palette = [*look.scale_colours(np.linspace(0, 1, _TOP + 1)).round(3).tolist(), look.NOT_FINITE, look.MISSING]
    return {"palette": palette, "plain": PLAIN, "sky": look.SKY, "floor": look.FLOOR, "grid": look.GRID}


def levels(shape: Shape | Copies, name: str, ends: tuple[float, float]) -> Array:
    if name not in shape.values:
        return np.full(len(shape.transforms if isinstance(shape, Copies) else shape.positions), _MISSING, np.uint8)
    shares = look.scaled(shape.values[name], *ends)
    return np.where(np.isfinite(shares), np.rint(shares * _TOP), _NOT_FINITE).astype(np.uint8)


def solid(store: SaveArray, shape: Shape, scales: Scales) -> Part:
    indices = {"triangles": shape.triangles, "lines": shape.lines, "welds": shape.welds}
    is_translucent = shape.is_translucent

    def painted(positions: Array, of: Shape | Copies) -> Part:
        own = [levels(of, *scale) for scale in scales.items()]
        return cloud(store, positions, of.colours, own, alphas=of.alphas if is_translucent else None)

    part = painted(shape.positions, shape)
    if copies := shape.copies:
        axes = store(np.ascontiguousarray(copies.transforms[:, :3], "<f4"))
        part["copies"] = painted(copies.transforms[:, 3], copies) | {"axes": axes}
    return part | {field: store(rows(array, "<u4")) for field, array in indices.items() if array is not None}


def cloud(
    store: SaveArray,
    positions: Array,
    colours: Array | None,
    levels: Sequence[Array],
    radii: Array | None = None,
    alphas: Array | None = None,
    light: Array | None = None,
) -> Part:
    """Colours, alphas and light run from 0 to 1."""
    shares = {"colours": colours, "alphas": alphas, "light": light}
    return {
        "positions": store(rows(positions, "<i2" if positions.dtype == np.int16 else "<f4")),
        "levels": [store(each) for each in levels],
        **{field: store(rows(each * 255 + 0.5, "u1")) for field, each in shares.items() if each is not None},
        **({} if radii is None else {"radii": store(rows(radii, "<f4"))}),
    }


def rows(array: Array, dtype: str) -> Array:
    """Contiguous. The engine keeps each component by itself, and NumPy is quicker at copying those one at a time."""
    if array.ndim == 1 or array.flags.c_contiguous:
        return np.ascontiguousarray(array, dtype)
    return np.stack(list(array.T), axis=1, dtype=dtype, casting="unsafe")
