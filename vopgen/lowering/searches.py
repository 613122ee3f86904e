"""A search of a group needs a tree of its members alone, so a launch before the step marks them."""

from collections.abc import Iterable

from vopgen import ir
from vopgen.context import Context
from vopgen.context.groups import AnyElement, in_group
from vopgen.ir import Routine
from vopgen.library.searches import TreeKey


def searched_groups(routines: Iterable[Routine]) -> list[TreeKey]:
    slots = [value.attr for routine in routines for value in routine.body.walk() if value.op == "table"]
    keys = [TreeKey(*map(str, slot.key[:5])) for slot in slots if slot.kind in ("tree", "grid", "paths")]
    return list({key.members: key for key in keys if key.group}.values())


def mark_members(key: TreeKey, context: Context) -> None:
    member = in_group(key.group, AnyElement(context.geometry, context.owner, ir.index()))
    context.stores[key.members] = ir.to_int(member)
