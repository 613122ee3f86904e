"""The places of a cubic lattice, or of a close packing, that pass a test."""

import math
from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.primitives import split
from vopgen.algorithms.runs import where
from vopgen.ir import Value
from vopgen.library.sparse_volumes import as_vector
from vopgen.program import Column, Scalar, choose, counted, each, floor, read

_ROW, _LAYER = math.sqrt(3 / 4), math.sqrt(2 / 3)  # of a close packing, in separations


def lattice_places(
    is_kept: Callable[[Value], Value],
    box: Callable[[], tuple[Value, Value]],
    spacing: Scalar,
    offset: Scalar,
    *,
    is_packed: bool = False,
) -> tuple[Column, Callable[[Value], Value]]:
    """The numbers of the places in a box at which something holds, and inside a kernel the position of a number."""
    steps = (1.0, _LAYER, _ROW) if is_packed else (1.0, 1.0, 1.0)
    low, high = (read(column) for column in each(1, lambda _: box()))
    first = [floor((low[at] - offset[at]) / (spacing * steps[at])) for at in range(3)]
    ends = [floor((high[at] - offset[at]) / (spacing * steps[at])) for at in range(3)]
    x, y, z = (choose(low[0] <= high[0], end - start + 1, 0) for start, end in zip(first, ends, strict=True))

    def place(at: Value) -> Value:
        rest, i = split(at, x)
        i, j, k = (own + start for own, start in zip((i, *split(rest, y)[::-1]), first, strict=True))
        shift = ir.vector(ir.to_float((j ^ k) & 1) * 0.5, 0.0, ir.to_float(j & 1) / 3.0) if is_packed else 0.0
        return ir.lift((as_vector([i, j, k]) + shift) * ir.vector(*steps) * spacing + offset)

    return where(each(counted(x * y * z, "places to try"), lambda at: is_kept(place(at)))), place
