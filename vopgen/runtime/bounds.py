"""The box around points, measured where they are."""

import numpy as np

from vopgen.data import Array
from vopgen.targets import Buffer, Target


def corners_of(target: Target, positions: Buffer, chosen: Buffer | None, keys: Buffer) -> Array:
    """The low and the high one, or NaN if there are no points. `keys` is room for six ints."""
    target.bounds(positions, chosen, keys)
    ordered = keys.values().reshape(2, 3) ^ np.array([[0], [-1]], np.int32)
    corners: Array = (ordered ^ (ordered >> 31 & 0x7FFFFFFF)).view(np.float32)
    return corners
