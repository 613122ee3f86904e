"""A kernel's IR run by NumPy, with every element as a lane. It gives the bits of compiled code, and needs no compiler.

That suits work which is small and seldom done, as most of a scene's is: compiling a kernel takes a third of a second.
"""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from vopgen.codegen.layout import Layout
from vopgen.data import Array
from vopgen.ir import Block, Value
from vopgen.ir.ops import fma64
from vopgen.ir.slots import Hoisted
from vopgen.targets.buffer import Buffer
from vopgen.types import Type

Parts = Sequence[Any]  # an array for each component, with an entry for each lane or one for all; or a table
_DTYPES = {
    bits: {type: np.dtype(bool if type is Type.BOOL else type.dtype_in(bits)) for type in Type} for bits in (32, 64)
}
_INTS, _UNSIGNED, _FLOATS = ({size: np.dtype(f"{kind}{size}") for size in (4, 8)} for kind in "iuf")
_NANS: dict[int, Any] = {4: np.int32(0x7FC00000), 8: np.int64(0x7FF8 << 48)}
_ALL = np.ones(1, np.bool_)
_MOST_LANES = 2**16  # at once, since every value of the kernel is kept for each


class OutOfTime(Exception):
    """The loops took too long. No column has been stored."""


def is_usable() -> bool:
    """Some libraries make the processor flush denormals, which NumPy does not undo."""
    return bool((np.ones(1, np.int32).view(np.float32) * np.float32(2)).view(np.int32)[0])


def _divide(a: Array, b: Array) -> Array:
    if a.dtype.kind == "f":
        return a / b
    if a.itemsize == 8:
        return np.asarray((a - np.fmod(a, b)) // b)
    quotient: Array = np.trunc(a / np.where(b, b, np.inf)).astype(np.int64).astype(np.int32)
    return quotient


def _fma(a: Array, b: Array, c: Array) -> Array:
    """As in `ir/ops.py`. Only a sum that ends in many zeros can be rounded wrongly by being rounded twice."""
    if a.dtype == np.float64:
        return _fma_of_doubles(a, b, c)
    product = np.multiply(a, b, dtype=np.float64)
    total = product + c
    bits = total.view(np.int64)
    if not (bits & 0xFFFFFFF).all():
        total = _sum_to_odd(product, c)
    rounded: Array = total.astype(np.float32)
    return rounded


def _exact_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


def _sum_to_odd(a: Array, b: Array) -> Array:
    total, error = _exact_sum(a, b)
    bits = total.view(np.int64)
    bits += np.where((error > 0) == (total > 0), 1, -1) * ((error != 0) & (error == error) & (bits & 1 == 0))
    return total


def _fma_of_doubles(a: Array, b: Array, c: Array) -> Array:
    """Boldo and Melquiond's sum of Dekker's exact product. The few lanes near the ends of the range go one by one."""
    product = a * b
    a_high, b_high = ((scaled := x * (2.0**27 + 1)) - (scaled - x) for x in (a, b))
    a_low, b_low = a - a_high, b - b_high
    error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    head, tail = _exact_sum(product, c)
    is_plain = (a == 0) | (b == 0) | ~(np.isfinite(a) & np.isfinite(b))
    total: Array = np.where(is_plain, head, head + _sum_to_odd(tail, error))
    if len(odd := np.flatnonzero(~is_plain & ~(np.isfinite(total) & (np.abs(product) > 2.0**-900)))):
        total[odd] = list(map(fma64, *(x.take(odd, mode="clip").tolist() for x in (a, b, c))))
    return total


def _to_int(x: Array) -> Array:
    limit = 1 << 8 * x.itemsize - 1
    within = np.where(x < float(limit), np.maximum(x, -float(limit)), 0).astype(_INTS[x.itemsize])
    return np.where(x >= float(limit), limit - 1, within)


def _unsigned(x: Array) -> Array:
    return x.view(_UNSIGNED[x.itemsize])


_BY_COMPONENT: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": _divide,
    "negate": np.negative,
    "fma": _fma,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round_even": np.rint,
    "min": lambda a, b: np.where(b < a, b, a),
    "max": lambda a, b: np.where(b > a, b, a),
    "less": np.less,
    "less_equal": np.less_equal,
    "equal": np.equal,
    "not_equal": np.not_equal,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "shift_left": lambda x, n: x << (n & 8 * x.itemsize - 1),
    "shift_right": lambda x, n: x >> (n & 8 * x.itemsize - 1),
    "shift_right_unsigned": lambda x, n: (_unsigned(x) >> _unsigned(n & 8 * x.itemsize - 1)).view(x.dtype),
    "to_float": lambda x: x.astype(_FLOATS[x.itemsize]),
    "to_int": _to_int,
    "float_bits": lambda x: x.view(_INTS[x.itemsize]),
    "bits_to_float": lambda x: x.view(_FLOATS[x.itemsize]),
    "string_number": lambda x: x,
    "select": np.where,
}


def _cells(part: Array, row: Array) -> Array:
    """As a row holds it."""
    if part.dtype.kind != "f":
        return part.astype(row.dtype)
    return np.where(part == part, part.astype(_FLOATS[row.itemsize], copy=False).view(row.dtype), _NANS[row.itemsize])


class _Known(dict[Value, Parts]):
    """The values of the blocks of one precision."""

    def __init__(self, bits: int) -> None:
        self.bits, self.dtypes = bits, _DTYPES[bits]

    def __missing__(self, constant: Value) -> Parts:
        return self.setdefault(constant, [np.array([part], self.dtypes[constant.type]) for part in constant.attr])

    def typed(self, cells: Array, type: Type) -> Array:
        if type is Type.BOOL:
            return np.not_equal(cells, 0)
        return cells.view(_DTYPES[8 * cells.itemsize][type]).astype(self.dtypes[type], copy=False)

    def converted(self, values: Sequence[Value], given: Sequence[Parts]) -> list[Parts]:
        return [
            parts if value.type is Type.TABLE else [part.astype(self.dtypes[value.type]) for part in parts]
            for value, parts in zip(values, given, strict=True)
        ]


class Interpreter:
    """One run over the elements from `begin` up to `end`. `buffers` are the kernel's arguments after the uniforms."""

    def __init__(self, layout: Layout, buffers: Sequence[Buffer], begin: int, end: int, deadline: float) -> None:
        self._layout, self._deadline, self._begin, self._end = layout, deadline, begin, end
        self._buffers = dict(zip(layout.signature.arguments[1:], buffers, strict=True))
        self._fields: dict[str, Parts] = {}
        self._known = _Known(layout.signature.bits)
        self._routine, self._hoisted, self._lanes = 0, list[Parts](), np.arange(0)

    def run(self, uniforms: Sequence[Array]) -> None:
        """Each element goes through every set of uniforms, which come as words."""
        signature = self._layout.signature
        for field in signature.tables:
            self._fields[f"tables.{field.name}"] = [self._buffers[field.name]]
        for field in signature.loads:
            if self._buffers[field.name].count < self._end:
                raise AssertionError(f"the column {field.name} is shorter than the elements that load it")
        if tops := signature.scratch_tops:
            self._buffers[tops.name].rows()[0, : self._end - self._begin] = 0
        firsts = range(self._begin, max(self._end, self._begin + 1), _MOST_LANES)
        spans = [slice(first, min(first + _MOST_LANES, self._end)) for first in firsts]
        with np.errstate(all="ignore"):
            results = [self._stores(span, uniforms) for span in spans]
            for span, stores in zip(spans, results, strict=True):
                for field, parts in zip(signature.stores, stores, strict=True):
                    for row, part in zip(self._buffers[f"new_{field.name}"].rows(), parts, strict=True):
                        row[span] = _cells(part, row)

    def _stores(self, span: slice, uniforms: Sequence[Array]) -> list[Parts]:
        signature, fields = self._layout.signature, self._fields
        self._lanes = np.arange(span.start, span.stop, dtype=f"int{signature.bits}")
        for field in signature.loads:
            rows = self._buffers[field.name].readable_rows()[:, span]
            fields[f"element.{field.name}"] = list(self._known.typed(rows.copy(), field.type))
        for words in uniforms:
            self._once(iter(words[:, None]))
        return [fields[f"element.{field.name}"] for field in signature.stores]

    def _once(self, words: Iterator[Array]) -> None:
        layout, fields = self._layout, self._fields
        for field in layout.signature.uniforms:
            fields[f"uniforms.{field.name}"] = [
                self._known.typed(next(words), field.type) for _ in range(field.type.size)
            ]
        for self._routine, routine in enumerate(layout.routines):
            self._hoisted = self._block(routine.prepare, _ALL) if routine.prepare else []
            for slot, parts in zip(routine.stores, self._block(routine.body, _ALL), strict=True):
                fields[f"element.{layout.column(slot).name}"] = parts

    def _block(self, block: Block, mask: Array, arguments: Sequence[Parts] = ()) -> list[Parts]:
        known = self._known
        known.update(zip(block.parameters, arguments, strict=False))
        for value in block.values:
            given = [known[arg] for arg in value.args]
            if not (function := _BY_COMPONENT.get(value.op)):
                known[value] = getattr(self, f"_{value.op}")(value, mask, *given)
            elif (size := value.type.size) == 1:
                known[value] = [function(*[parts[0] for parts in given])]
            else:
                known[value] = list(map(function, *[[*parts] * (size // len(parts)) for parts in given]))
        return [known[result] for result in block.results]

    def _uniform(self, value: Value, mask: Array) -> Parts:
        if isinstance(value.attr, Hoisted):
            return self._hoisted[value.attr.number]
        return self._fields[self._layout.spell(self._routine, value)]

    _load = _table = _uniform

    def _index(self, value: Value, mask: Array) -> Parts:
        return [self._lanes - self._begin if value.attr else self._lanes]

    def _component(self, value: Value, mask: Array, whole: Parts) -> Parts:
        return [whole[value.attr]]

    def _make(self, value: Value, mask: Array, *parts: Parts) -> Parts:
        return [each[0] for each in parts]

    def _result(self, value: Value, mask: Array, results: Sequence[Parts]) -> Parts:
        parts: Parts = results[value.attr]
        return parts

    def _call(self, value: Value, mask: Array, *arguments: Parts) -> Parts:
        body, outer = value.attr.body, self._known
        if body.bits == outer.bits:
            results = self._block(body, mask, arguments)
        else:
            self._known = _Known(body.bits)
            results = self._block(body, mask, self._known.converted(body.parameters, arguments))
            self._known, results = outer, outer.converted(body.results, results)
        return results if value.type is Type.VOID else results[0]

    def _branch(self, value: Value, mask: Array, condition: Parts) -> Parts:
        masks = mask & condition[0], mask & ~condition[0]
        taken = [self._block(side, on) for side, on in zip(value.blocks, masks, strict=True) if on.any()]
        return taken[0] if len(taken) == 1 else _chosen(condition[0], *taken)

    def _loop(self, value: Value, mask: Array, *starts: Parts) -> Parts:
        test, body = value.blocks
        carried = list(starts)
        while (mask := mask & self._block(test, mask, carried)[0][0]).any():
            if time.perf_counter() > self._deadline:
                raise OutOfTime
            following = self._block(body, mask, carried)
            carried = following if mask.all() else _chosen(mask, following, carried)
        return carried

    def _stopped(self, value: Value, mask: Array, table: Parts, turn: Parts, skipped: Parts) -> Parts:
        stop, asked, patience = table[0].values()[:3]
        return [((turn[0] & skipped[0]) == skipped[0]) & ((stop != 0) | ((asked != 0) & (turn[0] >= patience)))]

    def _size(self, value: Value, mask: Array, table: Parts) -> Parts:
        return [np.array([table[0].count], self._known.dtypes[Type.INT])]

    def _fetch(self, value: Value, mask: Array, table: Parts, at: Parts) -> Parts:
        rows = table[0].readable_rows()[: value.type.size]
        return [self._known.typed(row.take(at[0], mode="clip"), value.type) for row in rows]

    def _fetch_pair(self, value: Value, mask: Array, table: Parts, at: Parts) -> Parts:
        return [table[0].readable_rows()[0].take(at[0] + step, mode="clip").view(np.float32) for step in (0, 1)]

    def _gather(self, value: Value, mask: Array, table: Parts, at: Parts) -> Parts:
        if not table[0].count:
            return [np.zeros(1, self._known.dtypes[value.type])] * value.type.size
        inside, parts = _unsigned(at[0]) < table[0].count, self._fetch(value, mask, table, at)
        return parts if inside.all() else [np.where(inside, part, part.dtype.type(0)) for part in parts]

    _read = _gather

    def _gather_either(self, value: Value, mask: Array, table: Parts, at: Parts, _: Parts) -> Parts:
        return self._gather(value, mask, table, at)

    def _gather_interleaved(self, value: Value, mask: Array, table: Parts, at: Parts) -> Parts:
        inside = at[0].view(np.uint32) < max(table[0].count - 1, 0)
        return [np.where(inside, part, np.float32(0)) for part in _interleaved(table[0], at[0])]

    def _blend_interleaved(
        self, value: Value, mask: Array, table: Parts, at: Parts, row: Parts, layer: Parts, t: Parts
    ) -> Parts:
        steps = itertools.product((0, layer[0]), (0, row[0]), (0, 1))
        corners = [_interleaved(table[0], at[0] + z + y + x) for z, y, x in steps]
        for weight in t:
            corners = [_fma(b - a, weight, a) for a, b in zip(corners[::2], corners[1::2], strict=True)]
        return list(corners[0])

    def _places(self, mask: Array, table: Buffer, at: Array) -> tuple[Array, Array]:
        """The lanes that reach the table, and where."""
        lanes = np.flatnonzero(np.broadcast_to(mask & (_unsigned(at) < table.count), self._lanes.shape))
        return lanes, at.take(lanes, mode="clip")

    def _write(self, value: Value, mask: Array, table: Parts, at: Parts, parts: Parts) -> Parts:
        lanes, places = self._places(mask, table[0], at[0])
        for row, part in zip(table[0].rows(), parts, strict=False):
            row[places] = _cells(part, row).take(lanes, mode="clip")
        return []

    def _prefetch(self, value: Value, mask: Array, *operands: Parts) -> Parts:
        return []

    def _atomic_max(self, value: Value, mask: Array, table: Parts, at: Parts, given: Parts) -> Parts:
        lanes, places = self._places(mask, table[0], at[0])
        np.maximum.at(table[0].rows()[0], places, given[0].take(lanes, mode="clip"))
        return []

    def _atomic_add(self, value: Value, mask: Array, table: Parts, at: Parts, amount: Parts) -> Parts:
        lanes, places = self._places(mask, table[0], at[0])
        order = np.argsort(places, kind="stable")
        lanes, places, row = lanes[order], places[order], table[0].rows()[0]
        amounts = amount[0].take(lanes, mode="clip").astype(np.int32)
        earlier = np.cumsum(amounts, dtype=np.int32) - amounts
        before = np.zeros(len(self._lanes), amount[0].dtype)
        before[lanes] = row[places] + earlier - earlier[np.searchsorted(places, places)]
        np.add.at(row, places, amounts)
        return [before]


def _interleaved(table: Buffer, at: Array) -> Array:
    vectors: Array = table.readable_rows().view(np.float32).reshape(-1, 4).take(at, axis=0, mode="clip").T[:3]
    return vectors


def _chosen(mask: Array, these: Sequence[Parts], those: Sequence[Parts]) -> list[Parts]:
    return [
        [a if a is b else np.where(mask, a, b) for a, b in zip(this, that, strict=True)]
        for this, that in zip(these, those, strict=True)
    ]
