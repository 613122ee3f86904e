"""Groups whose names a step works out as it runs.

Each edit appends a name and a change to a hidden array attribute of its element, and so keeps its place in the order of
edits. Once they have landed, this turns the attribute into groups.
"""

import re

import numpy as np

from vopgen.context.edits import GROUP_CHANGES_COLUMN
from vopgen.data import GROUP_PREFIX, Array
from vopgen.errors import Error
from vopgen.lowering.actions import EditPlan
from vopgen.runtime.geometry import Geometry
from vopgen.types import Owner, Type


def make_named_groups(geometry: Geometry, owner: Owner, plan: EditPlan) -> None:
    changes = geometry.array_items.decode(geometry.buffers.pop((owner, GROUP_CHANGES_COLUMN)).values(), Type.STRING)
    elements = np.repeat(np.arange(len(changes)), np.diff(changes.offsets) // 2).tolist()
    names = [name for name in dict.fromkeys(changes.values[::2].tolist()) if name]
    _check(names, owner, len(changes), plan)
    members: dict[str, Array] = {}
    for name in names:
        held = geometry.buffers.get((owner, GROUP_PREFIX + name))
        if held and held.type is not Type.INT:
            raise Error(f"the attribute {GROUP_PREFIX + name!r} is no group, since it does not hold ints")
        members[name] = held.values().copy() if held else np.zeros(len(changes), np.int32)
    for element, (name, change) in zip(elements, changes.values.reshape(-1, 2).tolist(), strict=True):
        if name:
            members[name][element] = not members[name][element] if change == "toggle" else change == "in"
    for name, flags in members.items():
        key = owner, GROUP_PREFIX + name
        (geometry.buffers[key] if key in geometry.buffers else geometry.create(key, Type.INT)).assign(flags)


def _check(names: list[str], owner: Owner, count: int, plan: EditPlan) -> None:
    if len(names) * count > plan.most_elements:
        raise Error(
            f"its edits name {len(names):,} groups, and with a flag for each of {count:,} elements that is over the "
            f"limit of {plan.most_elements:,}; use an attribute, or raise 'elements' in the graph's 'limits'"
        )
    for name in names:
        if not re.fullmatch(r"\w+", name):
            raise Error(f"{name[:60]!r} cannot name a group: use letters, digits and '_'")
        if (owner, GROUP_PREFIX + name, Type.INT) in plan.columns:
            raise Error(f"it sets the group {name!r} both by a fixed name and by one that it works out; use two steps")
