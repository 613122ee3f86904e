"""Which table a search of a geometry uses."""

from vopgen import ir
from vopgen.context.element import Context
from vopgen.context.groups import AnyElement, in_group
from vopgen.context.inputs import Input
from vopgen.errors import Error, unknown
from vopgen.ir import Slot, Value
from vopgen.library.conversion import described
from vopgen.library.searches import Tree, TreeKey
from vopgen.types import Owner, Type

METRICS = ("edge", "surface")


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


def surface_distance(tree: Tree, point: Value, radius: Value | None, metric: str) -> tuple[Value, Value]:
    """How far a point is, over the primitives, from the nearest of a tree's points, and which that is; or -1."""
    if metric not in METRICS:
        raise Error(unknown("distance metric", metric, METRICS))
    table = ir.table(Slot("paths", (*tree.key, metric)))
    at = ir.select((point >= 0) & (point < ir.size(table) / 2), point * 2, -2)
    # Read as if it changed, which keeps this step apart from those that make what it depends on.
    distance, source = ir.read(table, at, Type.FLOAT), ir.read(table, at + 1, Type.INT)
    found = (at >= 0) & (radius is None or distance <= radius)
    return ir.select(found, distance, -1.0), ir.select(found, source, -1)
