"""Putting copies on a target's points, and giving them those points' attributes."""

import operator
from collections.abc import Callable, Iterable

from vopgen import ir
from vopgen.algorithms.attributes import conformed, found
from vopgen.algorithms.conversion import faceted
from vopgen.algorithms.copies import Copies, placer
from vopgen.algorithms.transforms import transformed
from vopgen.errors import located
from vopgen.geometry import ELEMENTS, POSITIONS, group_name
from vopgen.ir import Value
from vopgen.patterns import matches
from vopgen.program import Column, Geometry, each, take
from vopgen.types import Owner

_METHODS: dict[str, Callable[[Value, Value], Value]] = {"mult": operator.mul, "add": operator.add, "sub": operator.sub}
Rule = tuple[str, Owner, str]  # a pattern of the target's point attributes, the class that they go to, and how


def on_points(
    made: Copies, target: Geometry, points: Column, *, turns: bool, implies_normals: bool, are_single: bool = False
) -> Geometry:
    """Each copy on its point. If they `are_single` elements, a column of matrices would save nothing."""
    geometry = made.geometry.with_bits(POSITIONS, max(made.geometry.positions.bits, target.positions.bits))
    if not turns:
        moves, own = take(target.positions, points), geometry.positions
        return geometry.with_positions(
            each(own.count, lambda at: own[at] + moves[made.owners[Owner.POINT][at]], like=own)
        )
    place = placer(faceted(target), implies_normals=implies_normals)
    if are_single:
        return transformed(geometry, lambda _, at: place(points[at]), dict.fromkeys(ELEMENTS))
    matrices = each(points.count, lambda at: place(points[at]), like=target.positions)
    return transformed(geometry, lambda owner, at: matrices[made.owners[owner][at]], dict.fromkeys(ELEMENTS))


def inheriting(made: Copies, target: Geometry, points: Column, rules: Iterable[Rule]) -> Geometry:
    geometry = made.geometry
    applied = {
        key: (owner, method)
        for pattern, owner, method in rules
        for key in target.attributes
        if key[0] is Owner.POINT and key[1] != "P" and matches(pattern, group_name(key) or key[1])
    }
    for key, (owner, method) in applied.items():
        if method != "none":
            with located(f"the attribute {key[1]!r}"):
                values = take(take(target.columns[key], points), made.owners[owner])
                geometry = _applied(geometry, owner, key[1], values, method, target)
    return geometry


def _applied(geometry: Geometry, owner: Owner, name: str, values: Column, method: str, target: Geometry) -> Geometry:
    """What the copies lack counts as 1 for multiplying, and else as 0. Groups intersect, unite and subtract."""
    attribute, own = target.attributes[Owner.POINT, name], found(geometry, owner, name, ELEMENTS)
    if method in _METHODS and not attribute.is_array and not attribute.type.is_interned and (own or method == "sub"):
        held, given = own and conformed(own, attribute), values
        is_group = group_name((owner, name)) is not None

        def value(at: Value) -> Value:
            result = _METHODS[method](held[at] if held else ir.zero(given.type), given[at])
            return result > 0 if is_group else result

        values = each(given.count, value, like=held or given)
    rivals = [] if group_name((owner, name)) else [(other, name) for other in ELEMENTS if other is not owner]
    return geometry.without(rivals).with_column(owner, name, values, attribute)
