"""Storing selections as a geometry's groups, and renaming, converting and deleting those."""

import operator
from collections.abc import Callable, Iterable

from vopgen.algorithms.attributes import assign, renamed, with_group
from vopgen.algorithms.edges import Edges
from vopgen.algorithms.selection import both
from vopgen.geometry import group_key
from vopgen.ir import Value
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, each, filled
from vopgen.types import Owner

MERGES: dict[str, Callable[[Value, Value], Value]] = {
    "replace": lambda old, new: new,
    "union": operator.or_,
    "intersect": operator.and_,
    "subtract": lambda old, new: old & (new ^ 1),
}


def merged_into(geometry: Geometry, owner: Owner, name: str, flags: Column, how: str = "replace") -> Geometry:
    """With a group that one of `MERGES` makes of what it held and some flags."""
    if how != "replace":
        old, new = geometry.column(*group_key(owner, name)) or filled(flags.count, 0), flags
        flags = each(new.count, lambda at: MERGES[how](old[at], new[at]))
    return with_group(
        geometry, owner, name, both(Edges.of(geometry).flags(geometry), flags) if owner is Owner.EDGE else flags
    )


def regrouped(
    geometry: Geometry,
    sources: Iterable[Owner],
    names: tuple[str, str],
    target: Owner | None = None,
    change: Callable[[Column, Owner], Column] = lambda flags, _: flags,
    *,
    keeps_old: bool = False,
    as_attributes: bool = False,
) -> Geometry:
    """The groups that fit the first of the `names`, changed, under the second, and perhaps in another class."""
    found = [
        (source, old, new)
        for source in sources
        if matching(names[0], geometry.groups(source))
        for old, new in renamed(names[0], names[1].strip() or None, geometry.groups(source)).items()
    ]
    result = geometry.without(group_key(source, old) for source, old, _ in found if not keeps_old)
    for source, old, new in found:
        flags, owner = change(geometry.columns[group_key(source, old)], source), target or source
        is_attribute = as_attributes and owner is not Owner.EDGE
        result = assign(result, owner, new, flags) if is_attribute else merged_into(result, owner, new, flags)
    return result


def without_groups(geometry: Geometry, owners: Iterable[Owner], pattern: str) -> Geometry:
    return geometry.without(
        group_key(owner, name) for owner in owners for name in matching(pattern, geometry.groups(owner))
    )
