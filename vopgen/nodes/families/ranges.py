"""Clamping, blending and mapping between ranges."""

from vopgen.library import arithmetic
from vopgen.nodes.declaration import FLOATS, NUMBERS, Input, T, over, simple
from vopgen.types import Type

_RANGES = [
    Input("val", T, 0),
    Input("srcmin", T, 0),
    Input("srcmax", T, 1),
    Input("destmin", T, 0),
    Input("destmax", T, 1),
]

simple(
    "fit",
    "Maps a value from one range to another, clamped. An empty source range gives the middle of the new one.",
    arithmetic.fit,
    inputs=_RANGES,
    outputs={"shift": T},
    signatures=over(*FLOATS),
)
simple(
    "clamp",
    "A value held between `min` and `max`. The lower bound is tested first.",
    arithmetic.clamp,
    inputs=[Input("val", T, 0), Input("min", T, 0), Input("max", T, 1)],
    outputs={"clamp": T},
    signatures=over(*NUMBERS),
)
simple(
    "mix",
    "Blends from `input1` at a `bias` of 0 to `input2` at 1, and carries on beyond.",
    arithmetic.lerp,
    inputs=[Input("input1", T, 0), Input("input2", T, 1), Input("bias", Type.FLOAT, 0.5)],
    outputs={"blend": T},
    signatures=over(*FLOATS),
)
