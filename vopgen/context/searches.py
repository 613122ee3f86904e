"""Which tree a search of a geometry uses."""

from vopgen import ir
from vopgen.context.element import Context
from vopgen.context.groups import AnyElement, in_group
from vopgen.context.inputs import Input
from vopgen.errors import Error
from vopgen.library.conversion import described
from vopgen.library.searches import Tree, TreeKey
from vopgen.types import Owner


def tree_of(context: Context, geometry: Input, items: Owner, group: str = "", positions: str = "P") -> Tree:
    """Over points or primitives, placed by an attribute. It is empty while there is no such attribute."""
    type_of = geometry.contents.type_of
    by_vertex = items is Owner.PRIMITIVE and positions != "P" and type_of(Owner.VERTEX, positions)
    owner = Owner.VERTEX if by_vertex else Owner.POINT
    if (type := type_of(owner, positions)) and not type.is_vector:
        raise Error(f"the attribute {positions!r} is {described(type)}, so it cannot be searched as positions")
    group = "" if group.strip() == "*" else group.strip()
    in_group(group, AnyElement(geometry, items, ir.lift(0)))  # so that a mistake in it is reported where it is written
    key = TreeKey(geometry.name, str(owner), positions, group, str(items))
    return Tree(key, context.geometry.name if context.owner is Owner.POINT else None)
