"""Which geometries the ranks share out, and what each kernel must see of the other ranks' points."""

from collections.abc import Collection

from vopgen.codegen.plan import Plan
from vopgen.codegen.signature import Signature
from vopgen.context.array_attributes import from_column_name
from vopgen.context.edits import GROUP_CHANGES_COLUMN
from vopgen.errors import Problems
from vopgen.lowering.actions import Action
from vopgen.types import Owner

# Any other table that names a geometry is worked out from the attribute that it names, or else from the positions.
_FROM_NO_POINTS = (
    "topology",
    "connectivity",
    "order",
    "array_items",
    "new_array_items",
    "ramp",
    "keyframes",
    "journal",
)


def choose(plan: Plan) -> tuple[frozenset[str], list[str]]:
    """The geometries to split, and a note on each other one that a step runs over the points of."""
    actions = plan.setup + plan.steps
    whole = {name: "it has volumes" for name, contents in plan.contents.items() if contents.volumes}
    for action in actions:
        if plan.contents[action.geometry].has_primitives and action.kind in ("edit", "reap"):
            whole.setdefault(action.geometry, f"it is a mesh that the step {action.label!r} edits")
    stepped = {action.geometry for action in actions if action.kernel and action.owner is Owner.POINT}
    split, copies = set(stepped), [{action.source, action.geometry} for action in actions if action.kind == "copy"]
    for pair in copies * len(copies):  # a copy and its source are held alike
        split |= pair if pair & split else set()
        if others := pair & whole.keys():
            whole = dict.fromkeys(pair, f"it is copied to or from {min(others)!r}") | whole
    notes = [f"every rank holds and computes all of {name!r}, as {whole[name]}" for name in sorted(stepped & {*whole})]
    return frozenset(split - whole.keys()), notes


def check(plan: Plan, split: Collection[str], label: str) -> None:
    problems = Problems()
    for action in plan.setup + plan.steps:
        if cause := _obstacle(action, plan, split):
            problems.add(f"{label}: step {action.label!r} cannot be split over ranks, as {cause}; run it without --mpi")
    problems.raise_any()


def _obstacle(action: Action, plan: Plan, split: Collection[str]) -> str | None:
    if action.counted and action.counted[0] in split and action.counted[1] is Owner.POINT:
        return f"its count is that of the points of {action.counted[0]!r}"
    if action.geometry in split:
        if action.edits and action.edits.queue:
            return f"it adds to {action.geometry!r}, or changes elements other than its own"
        if action.edits and any(name == GROUP_CHANGES_COLUMN for _, name, _ in action.edits.columns):
            return "it works out the names of groups as it runs"
        if plan.contents[action.geometry].has_primitives and action.kind in ("edit", "reap"):
            return f"it removes points of {action.geometry!r}, which has come to have primitives"
    for geometry, names in points_read(plan.kernels[action.kernel], split).items() if action.kernel else ():
        if array := next(filter(None, map(from_column_name, names)), None):
            return f"it reads the array attribute {array[0]!r} of other points of {geometry!r}"
    return None


def marks_a_group(signature: Signature) -> bool:
    """Such a kernel runs over all the points on every rank, since a search needs all the members."""
    return any(field.slot.kind == "members" for field in signature.columns)


def points_read(signature: Signature, split: Collection[str]) -> dict[str, list[str]]:
    """By geometry, the attributes of which a kernel needs every point's value."""
    found: dict[str, set[str]] = {}
    columns = [field for field in signature.columns if field.slot.kind == "attribute" and marks_a_group(signature)]
    for kind, key in (field.slot for field in (*signature.tables, *columns)):
        if not key or key[0] not in split or kind in _FROM_NO_POINTS:
            continue
        if kind == "emission":
            names = ["P", key[1]]
        elif len(key) > 2 and key[1] in tuple(Owner):
            names = [key[2]] * (key[1] == Owner.POINT)
        else:
            names = ["P"]
        found.setdefault(str(key[0]), set()).update(map(str, names))
    return {geometry: sorted(names) for geometry, names in sorted(found.items()) if names}
