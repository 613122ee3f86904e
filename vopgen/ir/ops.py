"""What each operation means. Constants fold by these definitions, and the prelude of every target matches them.

Floats are IEEE binary32 or binary64, as the block's precision says, rounded to nearest even, with denormals. Ints are
as wide, and wrap. The sign and payload of a NaN differ between processors, so stores write one NaN, and library code
never lets a NaN's bits reach a result.
"""

import math
import operator
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from vopgen.ir.precision import bits

INT_MIN, INT_MAX = -(2**31), 2**31 - 1
COMPARISONS = ("less", "less_equal", "equal", "not_equal")


def to_float32(number: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def float32_bits(number: float) -> int:
    return int(struct.unpack("<i", struct.pack("<f", to_float32(number)))[0])


def to_int32(number: int) -> int:
    return (number - INT_MIN) % 2**32 + INT_MIN


def float64_bits(number: float) -> int:
    return int(struct.unpack("<q", struct.pack("<d", number))[0])


def bits_of_float(number: float) -> int:
    return float32_bits(number) if bits() == 32 else float64_bits(number)


def to_int64(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def _divide(a: float, b: float) -> float:
    """Ints go toward zero, and give 0 for a divisor of 0."""
    if isinstance(a, int):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0
    return a / b if b else a * math.copysign(math.inf, b)


def fma64(a: float, b: float, c: float) -> float:
    from fractions import Fraction

    if not (math.isfinite(a) and math.isfinite(b) and a and b):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _fma(a: float, b: float, c: float) -> float:
    """Of floats, the product is an exact double. Rounding the sum to odd makes the later rounding the only one."""
    if bits() == 64:
        return fma64(a, b, c)
    product = a * b
    total = product + c
    if not math.isfinite(total) or not (error := math.fsum((product, c, -total))):
        return total
    is_odd = struct.pack("<d", total)[0] & 1
    return total if is_odd else math.nextafter(total, math.copysign(math.inf, error))


def _rounding(whole: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(whole(x), x) if math.isfinite(x) else x


def truncated(x: float) -> int:
    """Toward zero, saturating; NaN gives 0."""
    limit = 1 << bits() - 1
    return 0 if math.isnan(x) else int(min(max(x, -limit), limit - 1))


@dataclass(frozen=True)
class Op:
    """`spelling` is the generic code, with {0}, {1}... for operands. `fold` takes and gives Python scalars."""

    spelling: str
    fold: Callable[..., Any] | None = None
    cost: int = 1  # roughly, instructions a component
    ordered: bool = False  # touches memory that kernels change, so it takes the mask and is never merged or moved
    writes: bool = False  # kept even if nothing uses its result
    searches: bool = False  # walks a tree, so that its time has no bound and only compiled code can do it
    approximates: bool = False  # each target has its own result, so only compiled code may do it


def _fast(name: str, operands: int = 1, cost: int = 1) -> Op:
    return Op(f"fast::{name}({', '.join(f'{{{at}}}' for at in range(operands))})", cost=cost, approximates=True)


def _search(name: str, operands: int, cost: int, *, writes: bool = False) -> Op:
    listed = "".join(f"{{{at}}}, " for at in range(operands))
    return Op(f"trees::{name}({listed}{{mask}})", cost=cost, ordered=True, writes=writes, searches=True)


OPS = {
    "add": Op("{0} + {1}", operator.add),
    "subtract": Op("{0} - {1}", operator.sub),
    "multiply": Op("{0} * {1}", operator.mul),
    "divide": Op("{0} / {1}", _divide, cost=6),
    "negate": Op("-{0}", operator.neg),
    "fma": Op("fma({0}, {1}, {2})", _fma),
    "sqrt": Op("sqrt({0})", lambda x: math.sqrt(x) if x >= 0 else math.nan, cost=6),
    "abs": Op("abs({0})", abs),
    "floor": Op("floor({0})", _rounding(math.floor)),
    "ceil": Op("ceil({0})", _rounding(math.ceil)),
    "trunc": Op("trunc({0})", _rounding(math.trunc)),
    "round_even": Op("round_even({0})", _rounding(round)),
    # Both give the first operand on a tie or a NaN.
    "min": Op("min({0}, {1})", lambda a, b: b if b < a else a),
    "max": Op("max({0}, {1})", lambda a, b: b if b > a else a),
    "less": Op("{0} < {1}", operator.lt),
    "less_equal": Op("{0} <= {1}", operator.le),
    "equal": Op("{0} == {1}", operator.eq),
    "not_equal": Op("{0} != {1}", operator.ne),
    "and": Op("{0} & {1}", operator.and_),
    "or": Op("{0} | {1}", operator.or_),
    "xor": Op("{0} ^ {1}", operator.xor),
    "not": Op("~{0}", lambda x: not x if isinstance(x, bool) else ~x),
    # Shifts use the low five bits of the count, or six in 64 bits.
    "shift_left": Op("{0} << {1}", lambda x, n: x << n % bits()),
    "shift_right": Op("{0} >> {1}", lambda x, n: x >> n % bits()),
    "shift_right_unsigned": Op("shift_right_unsigned({0}, {1})", lambda x, n: x % 2 ** bits() >> n % bits()),
    "to_float": Op("to_float({0})", float),
    "to_int": Op("to_int({0})", truncated, cost=4),
    "float_bits": Op("float_bits({0})", bits_of_float, cost=0),
    # Not folded: a Python float would not keep the bits of a NaN.
    "bits_to_float": Op("bits_to_float({0})", cost=0),
    "select": Op("select({0}, {1}, {2})"),
    "size": Op("Int({0}.size)", cost=0),
    "gather": Op("gather<{type}>({0}, {1})", cost=12),
    "fetch": Op("fetch<{type}>({0}, {1})", cost=8),
    "fetch_along": Op("fetch_along<{type}>({0}, first, {1})"),  # for passes/runs.py alone
    "fetch_pair": Op("fetch_pair({0}, {1})", cost=5),
    "gather_interleaved": Op("gather_interleaved({0}, {1})", cost=8),
    "gather_either": Op("gather_either({0}, {1}, {2})", cost=12),
    "blend_interleaved": Op("blend_interleaved({0}, {1}, {2}, {3}, {4})", cost=40),
    "read": Op("read<{type}>({0}, {1}, {mask})", cost=12, ordered=True),
    "write": Op("write({0}, {1}, {2}, {mask})", cost=16, ordered=True, writes=True),
    "atomic_max": Op("atomic_max({0}, {1}, {2}, {mask})", cost=40, ordered=True, writes=True),
    "atomic_add": Op("atomic_add({0}, {1}, {2}, {mask})", cost=40, ordered=True, writes=True),
    "prefetch": Op("prefetch({0}, {1}, {2})", ordered=True, writes=True),
    "stopped": Op("stopped({0}, {1}, {2})"),
    # Searches of a tree, as library/searches.py describes. An operand after these only asks for an order of visits.
    "nearest_point": _search("nearest_point", 3, cost=900),
    "nearest_points": _search("nearest_points", 8, cost=1800, writes=True),
    "nearest_place": _search("nearest_place", 3, cost=200),
    "next_hit": _search("next_hit", 6, cost=100),
    "edit": Op("", ordered=True, writes=True),  # as library/edits.py describes; it never reaches a kernel
    # For library/fast_maths.py alone.
    "fast_multiply_add": _fast("multiply_add", 3),
    "fast_reciprocal": _fast("reciprocal", cost=6),
    "fast_sqrt": _fast("root", cost=6),
    "fast_inverse_sqrt": _fast("inverse_root", cost=5),
    "fast_sin": _fast("sine", cost=12),
    "fast_cos": _fast("cosine", cost=12),
    "fast_exp2": _fast("two_to_the", cost=12),
    "fast_log2": _fast("binary_log", cost=14),
    # For passes/wide_loops.py alone. Each has one result for all lanes.
    "lanes": Op("Int(VOPGEN_LANES)", cost=0),
    "any_lane": Op("Mask(any({0}))"),
    "add_lanes": Op("add_lanes({0}, {1})", cost=16),
    "string_number": Op("Int({0})", int, cost=0),
    "index": Op("index", cost=0),
    # The renderer lays these out itself.
    **{name: Op("", cost=0) for name in ("constant", "parameter", "component", "make", "load", "uniform", "table")},
    **{name: Op("", cost=0) for name in ("call", "branch", "loop", "result")},
}
