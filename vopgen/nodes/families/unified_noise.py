"""Unified Noise, in each of its versions."""

import functools
from collections.abc import Callable

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import assumptions
from vopgen.library.arithmetic import clamp, divide, lerp
from vopgen.library.conversion import convert
from vopgen.library.exponentials import pow
from vopgen.library.interpolation import bias, gain
from vopgen.library.noise import fractal, unified
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import Input, Outputs, T, U, node
from vopgen.types import Type

_SPACES = {3: Type.VECTOR, 1: Type.FLOAT, 2: Type.VECTOR2, 4: Type.VECTOR4}
_SIGNATURES = {"default": (Type.VECTOR, Type.FLOAT)} | {
    f"{letter}{count}": (space, result)
    for letter, result in (("f", Type.FLOAT), ("v", Type.VECTOR))
    for count, space in _SPACES.items()
}
# Older versions have no `periodic`, and put a "p" before the basis.
_BASES = {name: name for name in unified.BASES} | {f"p{name}": name for name in unified.BASES}
_TOGGLES = "periodic dolwarp accuml dogwarp accumg inv fold cc_fold cc_dobias cc_dogain cc_inv cc_dorng"
_FLOATS = {"oct": 8, "lac": 2.01234, "rough": 0.5, "disp": 0, "dispfreq": 1, "gflow": 0, "flowrot": 0}
_FLOATS |= {"fw": 0, "fscale": 1, "expon": 1, "kpos": 1, "kpos2": 0}
_VECTORS = {"cc_bias": 0.5, "cc_gain": 0.5, "cc_rnglo": 0, "cc_rnghi": 1, "cc_amp": 1, "passval": 0}
_INPUTS = [
    Input("pos", T, 0),
    Input("basis", Type.STRING, "simplex"),
    Input("fractal", Type.STRING, "none"),
    *(Input(name, Type.VECTOR4, default) for name, default in (("freq", 1), ("offset", 0), ("period", 1))),
    *(Input(name, Type.INT, 0) for name in _TOGGLES.split()),
    *(Input(name, Type.INT, 1) for name in ("docc", "active")),
    *(Input(name, Type.FLOAT, default) for name, default in _FLOATS.items()),
    *(Input(name, Type.VECTOR, default) for name, default in _VECTORS.items()),
    Input("pos2", T, 0),
]


def _is_on(call: Call, toggle: str) -> Value:
    return ir.ne(call[toggle], 0)


def _changed(condition: Value, value: Value, change: Callable[[Value], Value]) -> Value:
    return ir.branch(condition, lambda: [change(value)], lambda: [value])[0]


def _shaped(call: Call, value: Value, mean: float) -> Value:
    """What the first version does to each octave."""
    value = _changed(_is_on(call, "fold"), value, lambda x: unified.folded(x, ir.lift(mean)))
    value = _changed(_is_on(call, "inv"), value, lambda x: 1.0 - x)
    return _changed(ir.ne(call["expon"], 1.0), value, lambda x: pow(x, call["expon"]))


def _graded(call: Call, value: Value, mean: Value) -> Value:
    """The output correction."""

    def level(name: str) -> Value:
        return convert(call[name], value.type)

    def corrected(value: Value) -> Value:
        value = _changed(_is_on(call, "cc_fold"), value, lambda x: unified.folded(x, mean))
        value = _changed(_is_on(call, "cc_dobias"), value, lambda x: bias(x, clamp(level("cc_bias"), 0.0, 1.0)))
        value = _changed(_is_on(call, "cc_dogain"), value, lambda x: gain(x, clamp(level("cc_gain"), 0.0, 1.0)))
        value = _changed(_is_on(call, "cc_inv"), value, lambda x: 1.0 - x)
        value = _changed(_is_on(call, "cc_dorng"), value, lambda x: lerp(level("cc_rnglo"), level("cc_rnghi"), x))
        return value * level("cc_amp")

    return ir.select(_is_on(call, "active"), _changed(_is_on(call, "docc"), value, corrected), level("passval"))


def _typical(mean: Value, folds: Value) -> Value:
    """A value that stands for the mean. Folding takes the mean itself to zero, so then it is a usual distance off."""
    return ir.select(folds, mean + 0.8 * assumptions.UNIFIED_DEVIATION, mean)


def _warp(call: Call, toggle: str, amount: str, accumulate: str) -> unified.Warp:
    return unified.Warp(ir.select(_is_on(call, toggle), call[amount], 0.0), _is_on(call, accumulate))


@node(
    "unifiednoise",
    inputs=_INPUTS,
    outputs={"noise": U, "x_avg": Type.FLOAT, "x_oct": Type.FLOAT, "x_off": T},
    signatures=_SIGNATURES,
    aliases=["unifiednoise::2.0", "unifiednoise::3.0", "unifiednoise_static", "unifiednoise_static::3.0"],
    ignored=["makeui", "ui_*", "spacer*", "leftalign*", "lalign*"],
)
def unified_noise(call: Call) -> Outputs:
    """Any noise, from 0 to 1 before the cc_ parms grade it. `basis` is simplex, perlin, flow, sparse, alligator,
    worleyFA (F1) or worleyFB (F2 - F1), the last two also with m (Manhattan) or c (Chebyshev) in front. `fractal` is
    none, fBm, mfT (terrain) or hmfT (hybrid terrain). The signature v3 gives a vector."""
    name, kind = call.text("basis", list(_BASES)), call.text("fractal", unified.FRACTALS)
    frequency, offset, period = (convert(call[each], call.type(T)) for each in ("freq", "offset", "period"))
    periodic = _is_on(call, "periodic") | (name != _BASES[name])
    basis = unified.Basis(_BASES[name], call.type(U), call["flowrot"], periodic, period)
    warps = unified.Warps(
        _warp(call, "dolwarp", "disp", "accuml"), call["dispfreq"], _warp(call, "dogwarp", "gflow", "accumg")
    )
    width = call["fw"] * call["fscale"] * functools.reduce(ir.maximum, ir.components(ir.absolute(frequency)))
    octaves = ir.lift(1.0) if kind == "none" else unified.octaves_within(call["oct"], call["lac"], width)
    summed = unified.Fractal(kind, octaves, call["lac"], call["rough"])

    def shape(value: Value) -> Value:
        return _shaped(call, value, basis.mean)

    mean = shape(_typical(ir.lift(basis.mean), _is_on(call, "fold")))
    value, moved = summed.at(fractal.placed(call["pos"], frequency, offset), basis, warps, shape, mean)
    if "pos2" in call.wires:
        second, _ = summed.at(fractal.placed(call["pos2"], frequency, offset), basis, warps, shape, mean)
        value = lerp(value, second, divide(call["kpos2"], call["kpos"] + call["kpos2"]))

    def average() -> Value:
        return _graded(call, _typical(mean, _is_on(call, "cc_fold") & _is_on(call, "docc")), mean)

    return {"noise": _graded(call, value, mean), "x_avg": average, "x_oct": octaves, "x_off": moved}
