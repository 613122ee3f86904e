"""The For Each subnet of scenes before Houdini 15, which stamps each turn's value, and the Each SOP inside it."""

import math
from collections.abc import Sequence

import numpy as np

from vopgen import ir
from vopgen.algorithms.attributes import NUMBERS, required
from vopgen.algorithms.removal import keep, keep_points, only_points, without_unused_points
from vopgen.algorithms.selection import both, select
from vopgen.cook import channels
from vopgen.cook.applying import traced
from vopgen.cook.context import Scope
from vopgen.cook.engine import Cooking, Pull
from vopgen.cook.loops import too_many
from vopgen.cook.pieces import gathered
from vopgen.errors import Error, unknown
from vopgen.geometry import group_name
from vopgen.ir import Value
from vopgen.library.arithmetic import length
from vopgen.patterns import matches
from vopgen.program import Geometry, each
from vopgen.runtime.geometry import Cooked
from vopgen.tracing import Float, Group, Int, Menu, Parms, Text, Toggle, Vector, sop
from vopgen.types import Owner, Type

_LAST, _TEXT = "last", "the turn's text"
_MATCHING = {"attrib": Text(), "attribtol": Float(1e-3, 0.0), "eachpoint": Toggle()}


@sop(
    "foreach",
    inputs=(0, 4),
    parms={
        "fortype": Menu("group attrib prim number"),
        "forstamp": Text("FORVALUE"),
        "foridxstamp": Text("FORIDXVALUE"),
        "groupmask": Text(),
        **_MATCHING,
        "numrange": Vector((1.0, 10.0, 1.0)),
        "usemaxiter": Toggle(),
        "maxiter": Int(10, 0),
        "mergeresults": Toggle(True),
        "stopcondition": Int(0),
    },
    takes_any_parm=True,
)
def foreach(cooking: Cooking) -> Pull[Cooked]:
    """Cooks its body for each group, attribute value, element or number, which `stamp()` reads there.

    Groups come in the order of their names, and values in rising order.
    """
    engine, node, name = cooking.engine, cooking.node, cooking.parm("forstamp").strip()
    is_numbers = cooking.parm("fortype") == "number"
    merges, first = cooking.parm("mergeresults"), engine.empty
    first = first if is_numbers and merges else (yield from cooking.input(0))
    values = _numbers(cooking) if is_numbers else _values_in(cooking, first)
    values = values[: cooking.parm("maxiter")] if cooking.parm("usemaxiter") else values
    results: list[Cooked] = []
    for index, value in enumerate((values[:2] or [0.0]) if engine.check.is_running else values):
        if is_numbers and index >= engine.graph.limits.iterations:
            raise Error(too_many(engine.graph.limits, "it has not stopped after"))
        scope = Scope(node.path, engine.bit_of(node.path), {_LAST: results[-1]} if results else {})
        parts = value if isinstance(value, tuple) else (value,)
        scope.stamps = {name: parts[0], _TEXT: parts[0], cooking.parm("foridxstamp").strip(): float(index)}
        scope.stamps |= {f"{name}{at}": part for at, part in enumerate(parts, 1) if not isinstance(part, str)}
        turn = Cooking(engine, node, cooking.context.inside(scope))
        if not (stops := not engine.check.is_running and turn.parm("stopcondition")):
            results[len(results) if merges else 0 :] = [(yield from turn.pull(next(iter(node.results), None)))]
        cooking.mask |= turn.mask & ~scope.bit
        if stops:
            break
    return gathered(cooking, results) if merges else next(iter(results), first)


def _numbers(cooking: Cooking) -> Sequence[float]:
    """No more than it takes to pass the limit."""
    first, last, step = cooking.parm("numrange")
    count = min((last - first) / step + 1 + 1e-6, cooking.engine.graph.limits.iterations + 1) if step else 1
    return [first + step * turn for turn in range(math.floor(max(count, 0)))]


def _values_in(cooking: Cooking, geometry: Cooked) -> Sequence[float | str | tuple[float, ...]]:
    kind, owner = cooking.parm("fortype"), Owner.POINT if cooking.parm("eachpoint") else Owner.PRIMITIVE
    keys = [key for key in geometry.schema.attributes if key[0] is owner]
    if kind == "group":
        pattern = cooking.parm("groupmask").strip() or "*"
        return sorted(name for key in keys if (name := group_name(key)) and matches(pattern, name))
    if not geometry.values:
        return []
    if kind == "prim":
        return range(geometry.count(owner))
    key = owner, cooking.parm("attrib").strip()
    if key not in keys or geometry.schema.attributes[key].is_array:
        raise Error(f"parm attrib: {unknown(f'{owner} attribute', key[1], [name for _, name in keys])}")
    if (column := np.asarray(geometry.column(key))).dtype == object:
        return sorted(set(column.tolist()))
    found: list[tuple[float, ...]] = []
    for row in np.unique(column.reshape(len(column), -1 if len(column) else 1).astype(float), axis=0).tolist():
        found += [tuple(row)] * (not found or math.dist(row, found[-1]) > cooking.parm("attribtol"))
    return found


@sop(
    "each",
    inputs=(0, 1),
    parms={
        "feedback": Toggle(),
        "forpath": Text("..", kind="node"),
        "group": Group(),
        **_MATCHING,
        "attribval": Vector(),
    },
    order="confirmed",
)
def each_part(cooking: Cooking) -> Pull[Cooked]:
    """The part of its input, or of the last turn's result, that a For Each subnet's turn is about."""
    owner = channels.find_node(cooking, cooking.node, cooking.parm("forpath"))
    scope = cooking.context.scope(owner.path) if owner else None
    cooking.mask |= cooking.engine.bit_of(owner.path) if owner and owner.type == "foreach" else 0
    is_fed = cooking.parm("feedback") and scope and _LAST in scope.variables
    geometry = scope.variables[_LAST] if scope and is_fed else (yield from cooking.input(0))
    key = Owner.POINT if cooking.parm("eachpoint") else Owner.PRIMITIVE, cooking.parm("attrib").strip()
    held = geometry.schema.attributes.get(key)
    if held and held.type is Type.STRING and not held.is_array and geometry.values:
        flags = np.asarray(geometry.column(key)) == (scope and scope.stamps[_TEXT])
        return traced(cooking, _culled, [geometry.with_columns({(key[0], _TEXT): flags.astype(np.int32)})])
    return traced(cooking, _culled, [geometry]) if key[1] or cooking.parm("group").strip() else geometry


def _culled(parms: Parms, geometry: Geometry) -> Geometry:
    owner, name = Owner.POINT if parms.eachpoint else Owner.PRIMITIVE, parms.attrib.strip()
    flags = geometry.column(owner, _TEXT)
    if name and geometry.type_of(owner, name) is not Type.STRING:
        values = required(geometry, owner, name, NUMBERS, "attrib")

        def is_near(at: Value) -> Value:
            gaps = [ir.to_float(own) - parms.attribval[axis] for axis, own in enumerate(ir.components(values[at])[:3])]
            return length(ir.vector(*gaps, *[0.0] * (3 - len(gaps)))) <= ir.lift(parms.attribtol)

        flags = each(values.count, is_near)
    group = select(geometry, parms.group, owner)
    chosen, geometry = both(group, flags) if flags else group, geometry.without([(owner, _TEXT)])
    if not chosen:
        return geometry
    if owner is Owner.POINT:
        return keep_points(only_points(geometry), chosen)
    return without_unused_points(keep(geometry, primitives=chosen))
