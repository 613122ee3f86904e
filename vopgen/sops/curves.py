"""Resample."""

from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.connectivity import vertex_primitives
from vopgen.algorithms.curves import Curves, chords, tangent
from vopgen.algorithms.cuts import as_polylines
from vopgen.algorithms.derive import Blend, derive
from vopgen.algorithms.merging import merge
from vopgen.algorithms.primitives import having_sides, take_primitives
from vopgen.algorithms.removal import only_points, remove_primitives
from vopgen.algorithms.runs import expand, where
from vopgen.algorithms.selection import inverted, select
from vopgen.geometry.primitives import OUTLINES, PLACED
from vopgen.ir import Value
from vopgen.library import random
from vopgen.library.arithmetic import clamp, length
from vopgen.program import Column, Geometry, Topology, concat, each, indices, sort, take
from vopgen.tracing import Fixed, FixedMenu, Float, Group, Int, Menu, Name, Parms, Toggle, optional, sop
from vopgen.types import Owner, Type

_ANY_NUMBER = 2**30
_OUTPUTS = ("ptdistattr", "tangentattr", "curveuattr", "curvenumattr")


@sop(
    "resample",
    inputs=1,
    parms={
        "group": Group(),
        "maintainprimorder": Toggle(),
        "edge": Toggle(),
        "method": Menu("dist x y z"),
        "measure": FixedMenu("arc chord", without="chord"),
        **optional("dolength", "length", Float(0.1, 0.0), True),
        **optional("dosegs", "segs", Int(10, 1)),
        "useattribs": Toggle(True),
        "allequal": Toggle(True, formerly=False),
        "last": Toggle(),
        "randomshift": Toggle(),
        "onlypoints": Toggle(),
        "treatpolysas": Menu("straight subd interp"),
        "outputsubdpoly": Fixed(False),
        **optional("doptdistattr", "ptdistattr", Name("ptdist")),
        **optional("dotangentattr", "tangentattr", Name("tangentu")),
        **optional("docurveuattr", "curveuattr", Name("curveu")),
        **optional("docurvenumattr", "curvenumattr", Name("curvenum")),
    },
    ignored="lod",
    order="confirmed",
    takes=OUTLINES | PLACED,
    examples=[{"length": 0.7, "allequal": 0, "group": "0-2"}],
)
def resample(parms: Parms, geometry: Geometry) -> Geometry:
    """Gives polygons and curves new points, evenly spaced along their arcs. They come after whatever is left alone.

    `randomshift` has a pattern of its own.
    """
    outputs = parms.onlypoints or any(parms[name] for name in _OUTPUTS)
    if not geometry.has_primitives or (parms.length is None and parms.segs is None and not outputs):
        return geometry
    geometry = as_polylines(geometry, select(geometry, parms.group, Owner.PRIMITIVE))
    group, mesh = select(geometry, parms.group, Owner.PRIMITIVE), geometry.topology
    chosen = having_sides(mesh, group, least=2)
    numbers = where(chosen)
    curves = _resampled(
        parms, Curves(replace(take_primitives(geometry, numbers), volumes={}), parms.treatpolysas), numbers
    )
    result = merge([remove_primitives(geometry, chosen), only_points(curves) if parms.onlypoints else curves])
    if parms.group and not parms.onlypoints and parms.maintainprimorder:
        return take_primitives(result, sort(concat([where(inverted(chosen)), numbers])))
    return result


def _resampled(parms: Parms, curves: Curves, numbers: Column) -> Geometry:
    """A span is a whole curve, or else the edge that leaves one vertex."""
    source, mesh = curves.geometry, curves.geometry.topology
    owners = vertex_primitives(mesh)
    reached = curves.reached(owners, None if parms.method == "dist" else "xyz".index(parms.method))
    is_by_edge = parms.edge or (parms.length is None and parms.segs is None)

    def span(at: Value) -> list[Value]:
        primitive = owners[at] if is_by_edge else at
        first = at - mesh.offsets[primitive] if is_by_edge else ir.lift(0)
        end = ir.minimum(first + 1, curves.edges(primitive)) if is_by_edge else curves.edges(primitive)
        start = curves.distance_to(reached, primitive, first)
        segments, step, reaches = _segments(
            parms, source, primitive, curves.distance_to(reached, primitive, end) - start
        )
        shift = random.rand(numbers[primitive]) if parms.randomshift and not is_by_edge else ir.lift(0.0)
        segments += ir.to_int(shift > 0.0)
        if is_by_edge:
            return [ir.select(first < end, segments, 1), primitive, first, start, step, shift, ir.eq(first, end)]
        is_open = mesh.closed[primitive] < 1
        return [segments + ir.to_int(is_open | ~reaches), primitive, first, start, step, shift, is_open & reaches]

    counts, primitives, firsts, starts, steps, shifts, ends = each((owners if is_by_edge else mesh.closed).count, span)
    runs = expand(counts, "points")

    def place(point: Value) -> list[Value]:
        at, which = runs.place(point)
        primitive, distance = primitives[at], starts[at] + (ir.to_float(which) - shifts[at]) * steps[at]
        edge, t = curves.at_distance(reached, primitive, distance)
        edge, t = ir.select(which > 0, edge, firsts[at]), ir.select(which > 0, t, 0.0)
        is_end, edges = (ends[at] > 0) & ir.eq(which, counts[at] - 1), curves.edges(primitive)
        edge, t = ir.select(is_end, edges - 1, edge), ir.select(is_end, 1.0, t)
        vertices, weights = curves.blend(primitive, edge, t)
        return [(ir.to_float(edge) + t) / ir.to_float(edges), numbers[primitive], *vertices, *weights]

    along, curve_numbers, *parts = each(runs.total, place)
    origin = Blend(parts[: len(parts) // 2], parts[len(parts) // 2 :])
    offsets = take(runs.offsets, mesh.offsets) if is_by_edge else runs.offsets
    made = derive(
        source,
        points=origin.through(mesh.points),
        vertices=origin,
        topology=Topology(offsets, indices(runs.total), mesh.closed),
    )
    values = (
        lambda at: (length(chords(made, at)[0]) + length(chords(made, at)[1])) * 0.5,
        lambda at: tangent(made, at),
        lambda at: along[at],
        lambda at: curve_numbers[at],
    )
    result = made
    for parm, value in zip(_OUTPUTS, values, strict=True):
        result = assign(result, Owner.POINT, parms[parm], value) if parms[parm] else result
    return result


def _segments(parms: Parms, source: Geometry, primitive: Value, whole: Value) -> tuple[Value, Value, Value]:
    """How many a span has, how long each is, and whether the last ends where the span does."""

    def setting(given: Value | None, name: str, type: Type) -> Value:
        if source.type_of(Owner.PRIMITIVE, name) is type and parms.useattribs:
            return source.columns[Owner.PRIMITIVE, name][primitive]
        return ir.zero(type) if given is None else given

    longest, most = setting(parms.length, "segment_length", Type.FLOAT), setting(parms.segs, "num_segments", Type.INT)
    has_length = longest > 0.0
    limit = ir.select(most > 0, ir.minimum(most, _ANY_NUMBER), ir.select(has_length, _ANY_NUMBER, 1))
    exact = ir.select(has_length, whole / longest, ir.to_float(limit))
    needed = ir.maximum(ir.to_int(ir.ceil(exact - 1e-4)), 1)
    is_even = ~has_length | ((needed <= limit) & (parms.allequal or parms.edge))
    if parms.edge:
        return ir.minimum(needed, limit), whole / ir.to_float(ir.minimum(needed, limit)), ir.lift(True)
    reaches = is_even | parms.last
    segments = clamp(ir.select(reaches, needed, ir.to_int(exact + 1e-4)), 1, limit)
    is_exact = ir.to_float(segments) >= exact - 1e-4
    return segments, ir.select(is_even, whole / ir.to_float(segments), longest), reaches | is_exact
