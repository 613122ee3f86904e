"""HScript's operators and the functions that need no scene. Angles are in degrees."""

import colorsys
import itertools
import math
import operator
import re
from collections.abc import Callable

from vopgen.errors import Error, unknown
from vopgen.graph.expressions import maths, matrices
from vopgen.graph.expressions.matrices import Numbers
from vopgen.hashing import hscript_rand
from vopgen.patterns import matches

Scalar = float | str
Value = Scalar | Numbers  # a vector, or a matrix of 16
TEXT_LIMIT = 4_000_000


def as_number(value: Value) -> float:
    if not isinstance(value, str):
        return as_number(value[0] if value else 0) if isinstance(value, tuple) else float(value)
    try:
        return float({"on": "1", "off": "0", "": "0"}.get(value, value))
    except ValueError:
        raise Error(
            f"{value[:40]!r} is used as a number; if it is a menu's token, the scene does not record its position"
        ) from None


def as_vector(value: Value) -> Numbers:
    if isinstance(value, str):
        return tuple(map(as_number, value.strip("[] ").split(",")))
    return value if isinstance(value, tuple) else (value,) * 3


def as_text(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, tuple):
        return f"[{','.join(map(as_text, value))}]"
    return f"{value:.0f}" if abs(value) < 1e15 and value == int(value) else f"{value:g}"


def joined(*parts: str) -> str:
    if sum(map(len, parts)) > TEXT_LIMIT:
        raise Error(f"the text grows beyond {TEXT_LIMIT:,} characters")
    return "".join(parts)


def _fit(value: float, low: float, high: float, new_low: float, new_high: float) -> float:
    fraction = min(max((value - low) / (high - low), 0), 1) if high != low else 0.5
    return new_low + (new_high - new_low) * fraction


def _smooth(value: float, low: float, high: float) -> float:
    fraction = 0 if value <= low else 1 if value >= high else (value - low) / (high - low)
    return fraction * fraction * (3 - 2 * fraction)


def _round(value: float) -> float:
    return math.copysign(math.floor(abs(value) + 0.5), value)


def _replace(text: str, old: str, new: str) -> str:
    if not old:
        return text
    pieces = text.split(old)
    return joined(*(part for piece in pieces[:-1] for part in (piece, new)), pieces[-1])


def _words(line: str) -> list[str]:
    return [a or b or c for a, b, c in re.findall(r""""([^"]*)"|'([^']*)'|(\S+)""", line)]


def _noise(*position: float) -> float:
    """Gradient noise between -1 and 1 on the unit lattice. Its pattern is not Houdini's."""
    total = 0.0
    for corner in itertools.product(*((math.floor(x), math.floor(x) + 1) for x in position)):
        seed, weight, rise = 0.0, 1.0, 0.0
        for whole in corner:
            seed = hscript_rand(seed + whole % 4096)
        for axis, offset in enumerate(map(operator.sub, position, corner)):
            weight *= 1 - _smooth(abs(offset), 0, 1)
            rise += offset * (2 * hscript_rand(seed + axis) - 1)
        total += weight * rise
    return min(max(total, -1.0), 1.0)


def _turbulence(x: float, y: float, z: float, depth: int) -> float:
    return sum(_noise(x * 2**octave, y * 2**octave, z * 2**octave) / 2**octave for octave in range(min(depth, 24) + 1))


def _place_in(names: str, name: str) -> int:
    if name.lower() not in list(names):
        raise Error(unknown("component", name, names))
    return names.index(name.lower())


def _blended_round(start: float, end: float, length: float, weight: float) -> float:
    way = ARITHMETIC["%"](end - start + length / 2, length) - length / 2
    return ARITHMETIC["%"](start + way * weight, length)


def _repeated(count: int, text: str) -> str:
    return joined(*[text] * min(count, TEXT_LIMIT // max(len(text), 1) + 1))


def _padded(whole: int, fraction: int, value: float) -> str:
    whole, fraction = (min(max(digits, 0), 1000) for digits in (whole, fraction))
    return f"{value:0{whole + fraction + bool(fraction)}.{fraction}f}"


def _matrix(value: Numbers) -> Numbers:
    if len(value) != 16:
        raise Error("expected a matrix")
    return value


def of_vectors(mark: str, left: Value, right: Value) -> Numbers:
    """Arithmetic goes component by component, apart from products with a matrix."""
    if isinstance(left, tuple) and isinstance(right, tuple) and mark == "*" and len(right) == 16:
        rows = left if len(left) == 16 else matrices.translation((*left, 0.0, 0.0)[:3])
        return matrices.product(rows, right)[slice(None) if len(left) == 16 else slice(12, 15)]
    size = max(len(each) for each in (left, right) if isinstance(each, tuple))
    a, b = (each if isinstance(each, tuple) else (as_number(each),) * size for each in (left, right))
    if mark not in "+-*/" or len(a) != len(b):
        raise Error(f"{mark} is not supported between these vectors")
    return tuple(map(ARITHMETIC[mark], a, b))


ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else 0.0,
    "%": lambda a, b: a % b if b else 0.0,
    "^": maths.power,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}

# Each letter before a function is an argument: n for a number, i for a whole one, s for a string, v for a vector or a
# matrix, and ? for whatever is given.
Function = tuple[str, Callable[..., Value]]
FUNCTIONS: dict[str, Function] = {
    "abs": ("n", abs),
    "lock": ("n", float),
    "sign": ("n", lambda x: (x > 0) - (x < 0)),
    "floor": ("n", math.floor),
    "ceil": ("n", math.ceil),
    "int": ("n", math.trunc),
    "trunc": ("n", math.trunc),
    "round": ("n", _round),
    "rint": ("n", _round),
    "frac": ("n", lambda x: x - math.floor(x)),
    "min": ("nn", min),
    "max": ("nn", max),
    "clamp": ("nnn", lambda x, low, high: low if x < low else min(x, high)),
    "wrap": ("nnn", lambda x, low, high: low + ARITHMETIC["%"](x - low, high - low)),
    "pulse": ("nnn", lambda x, start, end: start <= x <= end),
    "fit": ("nnnnn", _fit),
    "efit": ("nnnnn", lambda x, low, high, a, b: a + (b - a) * ((x - low) / (high - low) if high != low else 0.5)),
    "rand": ("n", hscript_rand),
    "fit01": ("nnn", lambda x, low, high: _fit(x, 0, 1, low, high)),
    "fit10": ("nnn", lambda x, low, high: _fit(x, 1, 0, low, high)),
    "fit11": ("nnn", lambda x, low, high: _fit(x, -1, 1, low, high)),
    "lerp": ("nnn", lambda a, b, amount: a + (b - a) * amount),
    "smooth": ("nnn", _smooth),
    "sqrt": ("n", lambda x: math.sqrt(max(x, 0))),
    "pow": ("nn", maths.power),
    "exp": ("n", maths.exp),
    "log": ("n", maths.log),
    "log10": ("n", maths.log10),
    "rad": ("n", lambda x: x * (math.pi / 180)),
    "deg": ("n", lambda x: x * (180 / math.pi)),
    "sin": ("n", maths.sin),
    "cos": ("n", maths.cos),
    "tan": ("n", maths.tan),
    "asin": ("n", maths.asin),
    "acos": ("n", maths.acos),
    "atan": ("n", lambda x: maths.atan2(x, 1)),
    "atan2": ("nn", maths.atan2),
    "sinh": ("n", maths.sinh),
    "cosh": ("n", maths.cosh),
    "tanh": ("n", maths.tanh),
    "length": ("nnn", maths.length),
    "distance": ("nnnnnn", lambda *ends: maths.length(*map(operator.sub, ends[:3], ends[3:]))),
    "bitand": ("ii", operator.and_),
    "bitor": ("ii", operator.or_),
    "bitxor": ("ii", operator.xor),
    "modblend": ("nnnn", _blended_round),
    "noise": ("nnn", _noise),
    "snoise": ("nnn", _noise),
    "turb": ("nnni", _turbulence),
    "sturb": ("nnni", _turbulence),
    "rgb": ("nnns", lambda h, s, v, part: colorsys.hsv_to_rgb(h / 360 % 1, s, v)[_place_in("rgb", part)]),
    "hsv": (
        "nnns",
        lambda r, g, b, part: colorsys.rgb_to_hsv(r, g, b)[_place_in("hsv", part)] * (360 if part in "hH" else 1),
    ),
    "vector": ("v", lambda vector: vector),
    "vector3": ("nnn", lambda *parts: parts),
    "vector4": ("nnnn", lambda *parts: parts),
    "vlength": ("v", lambda vector: maths.length(*vector)),
    "vlength2": ("v", lambda vector: matrices.dot(vector, vector)),
    "normalize": ("v", matrices.normalized),
    "dot": ("vv", matrices.dot),
    "cross": ("vv", matrices.cross),
    "vangle": ("vv", matrices.angle),
    "vscale": ("vn", lambda vector, factor: tuple(part * factor for part in vector)),
    "vsize": ("v", len),
    "translate": ("nnn", lambda *offset: matrices.translation(offset)),
    "scale": ("nnn", lambda *factors: matrices.scaling(factors)),
    "rotate": ("ns", lambda degrees, axis: matrices.about(degrees, matrices.IDENTITY[4 * _place_in("xyz", axis) :])),
    "rotaxis": ("nv", matrices.about),
    "dihedral": ("vv", matrices.dihedral),
    "transpose": ("v", lambda matrix: tuple(part for at in range(4) for part in _matrix(matrix)[at::4])),
    "invert": ("v", lambda matrix: matrices.inverse(_matrix(matrix))),
    "mlookat": ("vv", matrices.look_at),
    "mlookatup": ("vvv", matrices.look_at),
    "explodematrix": ("vsss", lambda matrix, *choices: matrices.exploded(_matrix(matrix), *choices)),
    "atof": ("n", float),
    "ftoa": ("s", str),
    "padzero": ("ii", lambda size, value: str(value).zfill(min(size, 1000))),
    "fpadzero": ("iin", _padded),
    "ftrim": ("s", str),
    "strdup": ("is", _repeated),
    "strcat": ("ss", joined),
    "strlen": ("s", len),
    "strcmp": ("ss", lambda a, b: (a > b) - (a < b)),
    "strcasecmp": ("ss", lambda a, b: (a.lower() > b.lower()) - (a.lower() < b.lower())),
    "strmatch": ("ss", matches),
    "strcasematch": ("ss", lambda pattern, text: matches(pattern.lower(), text.lower())),
    "strreplace": ("sss", _replace),
    "substr": ("sii", lambda text, start, length: text[max(start, 0) : max(start + length, 0)]),
    "index": ("ss", str.find),
    "rindex": ("ss", str.rfind),
    "toupper": ("s", str.upper),
    "tolower": ("s", str.lower),
    "argc": ("s", lambda line: len(_words(line))),
    "arg": ("si", lambda line, number: "".join(_words(line)[number : number + 1]) if number >= 0 else ""),
}
