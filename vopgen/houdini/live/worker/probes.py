"""A case for each name in `library/assumptions.py`, whose result depends on that fact and on little else."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vopgen.houdini.live.worker.samples import Case, Nodes, node, over
from vopgen.library import assumptions

_NOISY = "vector p = @P * 1.37 + 0.2; "


def _vex(code: str, *samples: str, statistics: bool = False, **parms: Any) -> Case:
    return {"samples": samples or ("bare",), "parms": {"snippet": code, **parms}, "statistics": statistics}


def _vops(statistics: bool = False, **vops: dict[str, Any]) -> Case:
    return {"samples": ("rich",), "vops": {"g": node("geometryvopglobal::2.0"), **vops}, "statistics": statistics}


def _kept(output: str, type: str, parms: dict[str, Any] | None = None, **inputs: str) -> dict[str, Any]:
    return {**node(type, parms, **inputs), "keep": [output]}


def _noise(type: str, output: str, /, **parms: Any) -> Case:
    return _vops(True, noise=_kept(output, type, parms, pos="g"))


def _ramp(interpolation: str) -> Case:
    points = [(0, 0.2), (0.4, 1), (0.7, 0.9), (1, 0)]
    ramp = node("rampparm", {"parmname": "ramp", "ramptype": "flt"}, input="x")
    vops: Nodes = {"x": node("bind", {"parmname": "float0"}), "ramp": {**ramp, "keep": ["ramp"]}}
    return _vops(False, **vops) | {"ramps": {"ramp": [(*point, interpolation) for point in points]}}


PROBES: dict[str, Case] = {
    "DIVISION_BY_ZERO_GIVES_ZERO": _vex("f@f = @P.x / (@ptnum % 2); i@i = -7 / (@ptnum % 3);"),
    "NORMALIZED_ZERO_IS_ZERO": _vex("v@unit = normalize(@P * (@ptnum % 2));"),
    "FLOAT_TO_INT_TRUNCATES": _vex("i@whole = int(@P.x * 3);"),
    "COMPONENT_OF_A_NARROWED_VECTOR": _vops(floor=_kept("floor", "floor", {"signature": "default"}, val="g")),
    "SCALAR_GOES_ON_THE_DIAGONAL": _vex("matrix3 m = @P.x; 3@m = m;"),
    "W_OF_A_TRANSFORMED_VECTOR": _vex("matrix m = 1; m.wx = 5; @P *= m;"),
    "ATTRIBUTE_DEFAULTS": _vex("v@a = @Cd; f@b = @pscale; v@c = @scale; p@d = @orient; i@e = @id;"),
    "MISSING_NORMALS_ARE_COMPUTED": _vex("v@seen = @N;"),
    "POINTS_READ_THROUGH_THEIR_FIRST_VERTEX": _vex("f@a = f@corner; f@b = f@face;"),
    "CONSTANT_BORDER_BLENDS": _vex("f@d = volumesample(1, 0, set(0.7 + @ptnum * 0.04, 0, 0));", "bare", "fog"),
    "GRADIENT_REACH": _vex("v@slope = volumegradient(1, 0, @P * 0.3);", "bare", "fog"),
    "DISTANCE_TO_NOTHING": _vex('f@a = xyzdist(0, "99999", @P);'),
    "RAYS_MEET_CURVES_WITHIN": _vex(
        "vector p, uv, aside = set(0, 0, pow(0.5, @ptnum)); vector on = primuv(1, 'P', 0, {0.3, 0, 0});"
        "i@hit = intersect(1, on + aside - {0.1, 0.2, 0}, {0.2, 0.4, 0}, p, uv);",
        "bare",
        "curve",
    ),
    "SCENE_LINEAR": _vex('v@shown = ocio_transform("scene_linear", "sRGB", abs(@P));'),
    "RELBBOX_OF_A_FLAT_AXIS": _vex("v@within = relbbox(0, @P);", "flat"),
    "A_NARROW_BINDING_WRITES_LEADING_COMPONENTS": _vex("f@vector0 = 7;", "rich"),
    "A_VECTOR_IS_A_ROW_ON_EITHER_SIDE": _vex("matrix3 m = 1; m.xy = 5; @P = m * @P;"),
    "CATMULL_ROM_END_SLOPE": _ramp("CatmullRom"),
    "MONOTONE_CUBIC_END_SLOPE": _ramp("MonotoneCubic"),
    "LOG_OF_ZERO_OR_LESS_IS_ZERO": _vex("f@a = log(@P.x); f@b = log(@ptnum % 2);"),
    "ARC_FUNCTIONS_CLAMP": _vex("f@a = asin(@P.x * 2); f@b = acos(@P.x * 2);"),
    "BIAS_AND_GAIN_CLAMP": _vops(bent=_kept("bias", "bias", {"signature": "v", "amount_v": [0.3] * 3}, val="g")),
    "QDISTANCE_IS_THE_ANGLE_OF_ROTATION": _vex("f@a = qdistance(quaternion(@P * 0.3), {0, 0, 0, 1});"),
    "RADIANS_IN_A_UNIT_OF_ROLL": _vex("3@m = lookat(@P, {9, 9, 9}, 1.0);"),
    "A_TRANSFORM_FROM_AXES_KEEPS_THEIR_LENGTHS": _vex("3@m = maketransform(@P + 5, {0, 2, 0});"),
    # The difference is zero if the sign is right, whatever the pattern.
    "NOISE_OFFSET_SIGN": _vops(
        statistics=True,
        by=node("constant", {"consttype": "vector", "vectordef": [0.3, 0.4, 0.5]}),
        moved=node("subtract", input1="g", input2="by"),
        a=node("turbnoise", {"type": "onoise", "turb": 1}, pos="g", offset="by"),
        b=node("turbnoise", {"type": "onoise", "turb": 1}, pos="moved"),
        gap=_kept("diff", "subtract", input1="a", input2="b"),
    ),
    "OCTAVES_BEYOND_TURBULENCE": _vex(
        _NOISY + "float a = onoise(p, 0, 0.5, 1), b = onoise(p, 1, 0.5, 1); f@gap = a - b;", "rich", statistics=True
    ),
    "AMPLITUDE_FOLLOWS_ATTENUATION": _noise("turbnoise", "noise", amp=4, atten=2),
    "UNIFIED_DEVIATION": _vops(
        statistics=True, noise=_kept("noise", "unifiednoise::3.0", {"freq": [4.3] * 4}, pos="g")
    ),
    "UNIFIED_WORLEY_MEANS": _vops(
        statistics=True,
        a=_kept("noise", "unifiednoise::3.0", {"freq": [4.3] * 4, "basis": "worleyFA"}, pos="g"),
        b=node("unifiednoise::3.0", {"freq": [4.3] * 4, "basis": "worleyFB"}, pos="g"),
        out=node("geometryvopoutput", Cd="b"),
    ),
    "DAMPENING_GAIN": _vops(statistics=True, noise=_kept("fbm", "dampennoise", {"rough": 1}, pos="g")),
    "RANDOM_OF_AN_INT_IS_A_FLOAT": _vops(rand=_kept("rand", "random", {"signature": "i", "pos_i": 7})),
    "CURL_GROWS_WITH_FREQUENCY": _noise("curlnoise", "noise", freq=[4.3] * 3, turb=1),
    "REMOVEPOINT_DROPS_DEGENERATE_POLYGONS": _vex("if (@ptnum < 2) removepoint(0, @ptnum);"),
    "FILAMENT_DEFAULTS": _vex("v@flow = filamentsample(1, @P);", "bare", "curve"),
    "ADDING_TO_A_STRING_OR_ARRAY_APPENDS": _vex('setdetailattrib(0, "text", itoa(@ptnum), "add");'),
}

# The documentation is silent on these too, and no other answer is likely enough to have a switch.
FACTS: dict[str, Case] = {
    "a negative int divides toward zero": _vex("i@half = (@ptnum - 9) / 2;"),
    "a float out of range becomes an int": _vex("i@big = int(@P.x * 1e10);"),
    "halves round up": _vex("f@near = rint(@ptnum * 0.5 - 4);"),
    "an int beside a float is a float": _vex("f@share = @ptnum / 4.0 + @ptnum * 0.5;"),
    "vectors print in braces": _vex('s@text = sprintf("%g", set(@ptnum, 0.5, 2));'),
    "the last element's write wins": _vex('setpointattrib(0, "last", 0, @ptnum);'),
    "reads by number see the input": _vex('@P = point(0, "P", (@ptnum + 1) % @numpt);'),
    "a prototype's default reaches added points": _vex("float @mass = 2.5;\nif (@ptnum == 0) addpoint(0, {9, 0, 0});"),
    "a binding that is only read makes no attribute": _vex("f@seen = f@absent;"),
    "random hashes its cell": _vex("f@a = random(@ptnum); v@b = random(@P);"),
    "a call beside a number gives a number": _vex("v@a = rand(@P) * 2; v@b = point(0, 'P', 1) * 0.5;"),
    "vel and a known name of another input are vectors": _vex("@vel = @P; @P = @opinput1_P;", "bare", "flat"),
    "relbbox of loose points": _vex("v@within = relbbox(0, @P);", "loose"),
}


def probes(folder: Path) -> Iterator[Case]:
    assumed = {f"assumption {name}": PROBES.get(name) for name in filter(str.isupper, vars(assumptions))}
    for name, given in (assumed | {f"fact {name}": probe for name, probe in FACTS.items()}).items():
        if given is None:
            yield {"name": name, "skip": "no case has been written for it"}
            continue
        probe = dict(given)
        case = {"name": name, "statistics": probe.pop("statistics")}
        type = "attribvop" if "vops" in probe else "attribwrangle"
        yield case | {"sops": over(folder, probe.pop("samples"), type, probe.pop("parms", {}), **probe)}
