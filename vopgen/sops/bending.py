"""Bend, and the older Twist."""

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.bounds import bounds
from vopgen.algorithms.deformation import deformed
from vopgen.algorithms.normals import with_affected_normals
from vopgen.algorithms.selection import points_of, select
from vopgen.ir import Value
from vopgen.library import quaternions
from vopgen.library.arithmetic import clamp, cross, degrees, divide, dot, length, lerp, normalize, radians, sign, sqrt
from vopgen.library.conversion import convert
from vopgen.library.exponentials import pow
from vopgen.library.interpolation import smooth
from vopgen.library.trigonometry import atan2, sincos_degrees
from vopgen.program import Geometry, require
from vopgen.sops.displacement import scaled_by
from vopgen.sops.noise_parms import FALLING
from vopgen.tracing import (
    ANY_TYPE,
    Float,
    Group,
    Int,
    Menu,
    Name,
    Parm,
    Parms,
    Ramp,
    Text,
    Toggle,
    Vector,
    group_parms,
    optional,
    sop,
)
from vopgen.types import Owner, Type

_AXES = {"xaxis": (1.0, 0.0, 0.0), "yaxis": (0.0, 1.0, 0.0), "zaxis": (0.0, 0.0, 1.0)}
_SCALED = {
    "bend": "bendscalemode_angle",
    **{name: f"{name}scalemode" for name in ("twist", "lengthscale", "taper", "squish")},
}
_SCALING: dict[str, Parm] = {
    **dict.fromkeys([*_SCALED.values(), "bendscalemode_dir"], Menu("none attrib")),
    **{f"{name}_attrib": Name(f"{name}_attrib") for name in _SCALED},
}
_ALL_ON = dict.fromkeys(("enabletwist", "enablelengthscale", "enabletaper", *_SCALED.values()), 1)
_ALL_ON |= {"bend": 40, "twist": 50, "lengthscale": 2, "taper": 2, "squish": 3}


@sop(
    "bend",
    inputs=(1, 2),
    parms={
        **group_parms(),
        "maskmode": Menu("maskoff maskon"),
        "mask": Name("bend_attrib"),
        "dodeform": Toggle(True),
        "limit_deformation": Toggle(True),
        "symmetricdeformation": Toggle(),
        "enablebend": Toggle(True),
        "bendmode": Menu("angle dir"),
        "bend": Float(),
        "goaldir": Vector((0.0, 0.0, 1.0)),
        "upvectorcontrol": Menu([*_AXES, "custom"], "custom"),
        "up": Vector((0.0, 1.0, 0.0)),
        "upangle": Float(),
        "enabletwist": Toggle(formerly=True),
        "twist": Float(),
        "continuoustwist": Toggle(),
        "enablelengthscale": Toggle(formerly=True),
        "lengthscale": Float(1.0),
        "preservevolume": Toggle(True),
        "enabletaper": Toggle(formerly=True),
        "taperaxes": Int(3, help="1 for x, 2 for y, or their sum"),
        "tapermode": Menu("linear smooth"),
        "taper": Float(1.0),
        "squish": Float(1.0),
        "squishpivot": Float(0.5),
        **optional("enableramp", "taperprofile", Ramp(({"position": 0, "value": 0.5}, {"position": 1, "value": 0.5}))),
        **_SCALING,
        "origin": Vector(),
        "dir": Vector((0.0, 0.0, 1.0)),
        "length": Float(1.0),
        **optional("enableoutattrib", "outattrib", Name("capture")),
        "userest": Toggle(),
        "attribs": Text("*"),
        "updateaffectednmls": Toggle(True),
        "vlength": Toggle(True),
        "derivative_stepsize": Float(0.01, 1e-6),
    },
    ignored="*folder setcaptureregion vis_falloff guide_scale",
    examples=[
        _ALL_ON | {"group": "0-4", "maskmode": 1, "mask": "heat", "enableoutattrib": 1, "symmetricdeformation": 1},
        _ALL_ON | {"enableramp": 1, "taperprofile": FALLING},
        {"bendmode": "dir", "goaldir": [1, 1, 0], "bendscalemode_dir": 1, "bend_attrib": "heat"},
        _ALL_ON | {f"{name}_attrib": "heat" for name in _SCALED},
    ],
    takes=ANY_TYPE,
)
def bend(parms: Parms, geometry: Geometry, rest: Geometry | None) -> Geometry:
    """Tapers, twists, stretches and bends what lies in a capture region. The bend is an arc of the region's length.

    Beyond the region, things go on straight.
    """
    require(~parms.length.equals(0), "parm length: the capture region needs a length")
    if parms.userest and not rest and geometry.type_of(Owner.POINT, "rest") is not Type.VECTOR:
        geometry = assign(geometry, Owner.POINT, "rest", geometry.positions)
    positions = geometry.positions
    captured = (rest.positions if rest else geometry.columns[Owner.POINT, "rest"]) if parms.userest else positions

    def share(at: Value, shift: Value) -> Value:
        return dot(captured[at] + shift - parms.origin, normalize(parms.dir)) / parms.length  # type: ignore[no-any-return]

    def place(at: Value, shift: Value) -> Value:
        mask = scaled_by(parms, geometry, "mask" if parms.maskmode == "maskon" else None)(at)
        return lerp(positions[at] + shift, _bent(parms, geometry, at, positions[at] + shift, share(at, shift)), mask)

    within = points_of(geometry, parms.group)
    if name := parms.outattrib:
        geometry = assign(geometry, Owner.POINT, name, lambda at: clamp(share(at, ir.lift(0.0)), 0.0, 1.0), within)
    if not parms.dodeform:
        return geometry
    result = deformed(
        geometry, place, within, parms.attribs, step=parms.derivative_stepsize, keeps_length=parms.vlength
    )
    return with_affected_normals(result, within) if parms.updateaffectednmls else result


def _frame(parms: Parms) -> tuple[Value, Value, Value]:
    """Across, up and along the capture region."""
    along, control = normalize(parms.dir), parms.upvectorcontrol
    up = parms.up if control == "custom" else ir.constant(_AXES[control], Type.VECTOR)
    across = normalize(cross(up, along))
    turned = quaternions.rotate(quaternions.between(ir.vector(0.0, 0.0, 1.0), along), ir.vector(1.0, 0.0, 0.0))
    across = ir.select(ir.eq(across, 0.0), turned, across)
    across = quaternions.rotate(quaternions.from_angle(radians(parms.upangle), along), across)
    return across, cross(along, across), along


def _bent(parms: Parms, geometry: Geometry, at: Value, position: Value, share: Value) -> Value:
    def amount(name: str, mode: str = "") -> Value:
        return scaled_by(parms, geometry, f"{name}_attrib" if parms[mode or _SCALED[name]] != "none" else None)(at)

    axes = _frame(parms)
    x, y, z = (dot(position - parms.origin, axis) for axis in axes)
    if parms.limit_deformation:
        share = clamp(share, -1.0 if parms.symmetricdeformation else 0.0, 1.0)
    reach = ir.absolute(share) if parms.symmetricdeformation else share
    arc = share * parms.length
    beyond = z - arc
    if parms.enabletaper:
        width = _taper(parms, reach, *(lerp(1.0, parms[name], amount(name)) for name in ("taper", "squish")))
        x, y = (each * width if parms.known("taperaxes") & bit else each for each, bit in ((x, 1), (y, 2)))
    if parms.enablelengthscale:
        scale = lerp(1.0, parms.lengthscale, amount("lengthscale"))
        arc *= scale
        if parms.preservevolume:
            bulge = smooth(0.0, 0.5, 0.5 - ir.absolute(reach - 0.5)) if parms.limit_deformation else ir.lift(1.0)
            x, y = (each * lerp(1.0, divide(1.0, sqrt(ir.absolute(scale))), bulge) for each in (x, y))
    if parms.enabletwist:
        turns = share if parms.symmetricdeformation and parms.continuoustwist else reach
        x, y = _turned(x, y, parms.twist * amount("twist") * turns)
    if not parms.enablebend:
        return parms.origin + axes[0] * x + axes[1] * y + axes[2] * (arc + beyond)  # type: ignore[no-any-return]
    if parms.bendmode == "angle":
        toward, angle = axes[1], parms.bend * amount("bend")
    else:
        aside = parms.goaldir - axes[2] * dot(parms.goaldir, axes[2])
        toward = ir.select(length(aside) > 1e-6, normalize(aside), axes[1])
        angle = degrees(atan2(length(aside), dot(parms.goaldir, axes[2]))) * amount("bend", "bendscalemode_dir")
    section, angle = axes[0] * x + axes[1] * y, angle * share
    height = dot(section, toward)
    half_sine, half_cosine = sincos_degrees(angle * 0.5)
    chord = arc * ir.select(ir.absolute(angle) > 1e-6, half_sine / radians(angle * 0.5), 1.0)
    ahead, rise = _turned(beyond, height, angle)
    return (  # type: ignore[no-any-return]
        parms.origin + section + toward * (chord * half_sine + rise - height) + axes[2] * (chord * half_cosine + ahead)
    )


def _taper(parms: Parms, share: Value, end: Value, middle: Value) -> Value:
    """The width goes from 1 to `end`, and is `middle` times that at the pivot."""
    pivot = parms.squishpivot
    nearness = ir.select(share < pivot, divide(share, pivot), divide(1.0 - share, 1.0 - pivot))
    if parms.tapermode == "smooth":
        share, nearness = smooth(0.0, 1.0, share), smooth(0.0, 1.0, nearness)
    width = lerp(1.0, end, share) * lerp(1.0, middle, clamp(nearness, 0.0, 1.0))
    return width * convert(parms.taperprofile.at(share), Type.FLOAT) * 2.0 if parms.taperprofile else width


def _turned(x: Value, y: Value, angle: Value) -> tuple[Value, Value]:
    sine, cosine = sincos_degrees(angle)
    return x * cosine - y * sine, x * sine + y * cosine


@sop(
    "twist",
    inputs=1,
    parms={
        "group": Group(),
        "op": Menu("twist bend shear taper ltaper squash"),
        "paxis": Menu("x y z"),
        "saxis": Menu("x y z", "y"),
        "p": Vector(),
        "strength": Float(),
        "roll": Float(1.0),
    },
    examples=[{"strength": 30}, {"strength": 0.5, "op": "taper"}],
    takes=ANY_TYPE,
)
def twist(parms: Parms, geometry: Geometry) -> Geometry:
    """Twists or squashes about the primary axis; or bends, shears or tapers that axis, across the secondary one."""
    op, first = parms.op, "xyz".index(parms.paxis)
    second = "xyz".index(parms.saxis) if op not in ("twist", "squash") else first
    second = (first + 1) % 3 if second == first else second

    def rolled(x: Value) -> Value:
        return sign(x) * pow(ir.absolute(x), parms.roll)

    def place(at: Value, shift: Value) -> Value:
        offset, strength, (low, high) = geometry.positions[at] + shift - parms.p, parms.strength, bounds(geometry)
        order = first, second, 3 - first - second
        a, b, c = (offset[axis] for axis in order)
        share = divide(b, (high - low)[second])
        if op == "twist":
            b, c = _turned(b, c, strength * rolled(a))
        elif op == "bend":
            a, b = _turned(a, b, strength * (parms.roll + share))
        elif op == "shear":
            a += strength * rolled(b)
        elif op == "squash":
            a, b, c = a * (1.0 + strength), divide(b, 1.0 + strength), divide(c, 1.0 + strength)
        else:
            share = rolled(share)
            scale = pow(strength, share) if op == "taper" else lerp(divide(1.0, strength), strength, share + 0.5)
            a *= ir.select(strength > 0.0, scale, 1.0)
        return parms.p + ir.vector(*((a, b, c)[order.index(axis)] for axis in range(3)))  # type: ignore[no-any-return]

    return deformed(geometry, place, select(geometry, parms.group, Owner.POINT))
