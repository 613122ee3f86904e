"""Combining the values of several elements into one, as Attribute Promote and Fuse do."""

import functools
import math
import operator

import numpy as np

from vopgen import ir
from vopgen.algorithms.attributes import of_vertices
from vopgen.algorithms.connectivity import point_primitives, point_vertices, vertex_primitives
from vopgen.algorithms.runs import (
    Lists,
    Ranking,
    distinct_lists,
    holds_for_any,
    owners_of,
    rank,
    reduce_listed,
    scattered,
)
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library import array_items, arrays
from vopgen.program import (
    Column,
    Geometry,
    Scalar,
    Topology,
    compact,
    derived,
    each,
    filled,
    host,
    indices,
    scan,
    sort,
    take,
    when,
)
from vopgen.program.maps import Output, kernel_over
from vopgen.types import Owner, Type

METHODS = "max min mean mode median sum sumsquare rms first last"
PICKING = ("max", "min", "mode", "median", "first", "last")  # the methods whose result is one of the values
_FEW_SIDES = 8  # up to which a polygon's points are simply compared with each other


def touching(geometry: Geometry, source: Owner, target: Owner) -> Lists:
    """For each element of the target class, those of the source class that it touches, once each.

    A primitive has its points in the order of its vertices. Otherwise they rise.
    """
    mesh, count = geometry.topology, geometry.count(target)
    if target is Owner.DETAIL:
        return Lists(each(2, lambda at: at * geometry.count(source)), indices(geometry.count(source)))
    if source in (Owner.DETAIL, target) or target is Owner.VERTEX:
        own = indices(count) if source is target else filled(count, 0) if source is Owner.DETAIL else None
        return Lists(indices(count + 1), own or of_vertices(geometry, source))
    if target is Owner.POINT:
        return (point_vertices if source is Owner.VERTEX else point_primitives)(mesh, count)
    if source is Owner.VERTEX:
        return Lists(mesh.offsets, indices(mesh.points.count))
    corners = mesh.points

    def without_repeats() -> Lists:
        uses, owners = point_vertices(mesh, geometry.count()), vertex_primitives(mesh)

        def is_first_use(at: Value) -> Value:
            vertex, before = uses.items[at], uses.items[at - 1]
            return ir.eq(at, uses.offsets[corners[vertex]]) | ir.ne(owners[before], owners[vertex])

        firsts = scattered(each(corners.count, is_first_use), uses.items, corners.count)
        return Lists(take(scan(firsts)[0], mesh.offsets), compact(firsts, [corners])[1][0])

    return when(_may_repeat_points(mesh), without_repeats, lambda: Lists(mesh.offsets, corners))


@derived
def _may_repeat_points(mesh: Topology) -> Scalar:
    """False if all primitives are small, and none has a point twice."""
    owners = vertex_primitives(mesh)

    def may_repeat(at: Value) -> Value:
        def is_alike(column: Column, back: int) -> Value:
            return (at >= back) & ir.eq(column[at - back], column[at])

        repeats = (is_alike(owners, back) & is_alike(mesh.points, back) for back in range(1, _FEW_SIDES))
        return functools.reduce(operator.or_, repeats, is_alike(owners, _FEW_SIDES))

    return holds_for_any(mesh.points.count, may_repeat)


def pooled(lists: Lists, pieces: Ranking) -> Lists:
    """For each piece, all that is on the lists of its elements, rising and once each."""
    return distinct_lists(take(pieces.ranks, owners_of(lists.offsets, lists.items.count)), lists.items, pieces.total)


def combined(values: Column, lists: Lists, method: str) -> Column:
    """One value for each list of indices, by one of `METHODS`; zero for an empty list. Components go one by one.

    The mean of strings is their median, and the methods that need numbers take the first, as all do of dicts.
    """
    count = lists.offsets.count - 1
    method = "first" if values.type is Type.DICT and method != "last" else method
    if values.form.items or values.type is Type.STRING:
        if method == "sum" or (values.form.items and method not in ("first", "last")):
            raise Error(f"the method {method!r} is not supported for {'arrays' if values.form.items else 'strings'}")
        method = {"mean": "median", "sumsquare": "first", "rms": "first"}.get(method, method)
    if method in ("first", "last"):
        return take(values, _item_of_each(lists, method))
    if method in ("mode", "median") or values.type is Type.STRING:
        if not values.type.shape:
            return take(values, _by_rank(values, lists, method))
        parts = each(values.count, lambda at: ir.components(values[at]), like=values)
        parts = [combined(part, lists, method) for part in parts]
        return each(count, lambda at: ir.make(values.type, [part[at] for part in parts]), like=values)
    if method in ("min", "max"):
        return reduce_listed(values, ir.minimum if method == "min" else ir.maximum, lists)
    is_averaged = method in ("mean", "rms")

    def term(at: Value) -> Value:
        value = ir.to_float(values[at]) if method == "rms" and values.type is Type.INT else values[at]
        return value * value

    terms = each(values.count, term, like=values) if method in ("sumsquare", "rms") else values
    totals = reduce_listed(terms, operator.add, lists)

    def average(at: Value) -> Value:
        length = ir.maximum(lists.length(at), 1)
        mean = totals[at] / (length if totals.type is Type.INT else ir.to_float(length))
        mean = ir.sqrt(mean) if method == "rms" else mean
        return ir.to_int(mean) if values.type is Type.INT else mean

    return each(count, average, like=values) if is_averaged else totals


def picked(values: Column, lists: Lists, method: str) -> Column:
    """For each list, the index whose value one of `PICKING` gives; -1 if it is empty."""
    if method in ("first", "last"):
        return _item_of_each(lists, method)
    if values.type.shape or values.form.items or values.type is Type.DICT:
        raise Error(f"the source of its {method} can be found only for a number or a string")
    return _by_rank(values, lists, method)


def as_arrays(values: Column, lists: Lists) -> Column:
    """All the values of each list."""
    if values.form.items:
        raise Error("arrays cannot be gathered into an array")

    def array() -> Value:
        first, length = lists.offsets[ir.index()], lists.length(ir.index())
        return array_items.add(arrays.Array(values.type, length, lambda at: values[lists.items[first + at]]))

    with kernel_over(lists.offsets.count - 1, values.bits) as kernel:
        block = ir.trace(lambda: [array()])
    return kernel.finish(block, [Output(block.results[0], items=values.type, bits=values.bits)])[0]


def _item_of_each(lists: Lists, method: str) -> Column:
    def item(at: Value) -> Value:
        length = lists.length(at)
        place = {"last": length - 1, "max": length - 1, "median": length >> 1}.get(method, 0)
        return ir.select(length > 0, lists.items[lists.offsets[at] + place], -1)

    return each(lists.offsets.count - 1, item)


def _by_rank(values: Column, lists: Lists, method: str) -> Column:
    """The index of each list's least, greatest, upper middle or commonest value. Of the commonest, the least wins."""
    keys, owners = take(sort_keys(values), lists.items), owners_of(lists.offsets, lists.items.count)
    if method != "mode":
        return _item_of_each(Lists(lists.offsets, take(lists.items, sort(owners, keys))), method)
    ranks, sets, _ = rank(owners, keys)
    rarity = each(keys.count, lambda at: -sets.length(ranks[at]))
    return _item_of_each(Lists(lists.offsets, take(lists.items, sort(owners, rarity, keys))), "first")


def sort_keys(values: Column) -> Column:
    """Ints that rise as some ints, floats or strings do."""
    if values.type is Type.STRING:
        return _alphabetical(values).as_long_as(values.count)  # type: ignore[no-any-return]

    def key(at: Value) -> Value:
        bits = ir.select(ir.eq(values[at], values[at]), ir.float_bits(values[at] + 0.0), ir.float_bits(math.nan))
        return bits ^ (bits >> values.bits - 1 & (1 << values.bits - 1) - 1)

    return values if values.type is Type.INT else each(values.count, key, like=filled(0, 0).at(values.bits))


@host(Type.INT, work="puts text that changes in order")
def _alphabetical(texts: Array) -> Array:
    places = {text: place for place, text in enumerate(sorted(set(texts)))}
    return np.fromiter(map(places.__getitem__, texts), np.int32, len(texts))
