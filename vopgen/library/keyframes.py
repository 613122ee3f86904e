"""A parameter at any time. Its keys are laid out as a ramp that starts at the first."""

from vopgen import ir
from vopgen.ir import Slot, Value
from vopgen.library.ramps import ramp_at
from vopgen.types import Type

FRAME_WIDTH = 2.0**-24  # on that ramp; a power of two, so that scaling by it is exact
_SNAP = 2.0**-20  # of a frame's number: a time that is this near to a whole frame, after its rounding, means that frame


def parameter_at(name: str, type: Type, seconds: Value) -> Value:
    clock = ir.uniform(Slot("keyframe_clock", (name,)), Type.VECTOR2)  # frames a second, and the first key's frame
    frame = seconds * clock.x + 1.0
    whole = ir.round_even(frame)
    frame = ir.select(ir.absolute(frame - whole) <= (ir.absolute(whole) + 1.0) * _SNAP, whole, frame)
    table = ir.table(Slot("keyframes", (name,)))
    value = ramp_at(table, (frame - clock.y) * FRAME_WIDTH, type=Type.FLOAT if type is Type.INT else type)
    return ir.to_int(ir.floor(value + 0.5)) if type is Type.INT else value
