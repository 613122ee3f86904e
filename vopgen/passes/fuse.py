"""Join consecutive steps over the same elements into one kernel, so that attributes stay in registers between them."""

from collections.abc import Iterable, Sequence

from vopgen.ir import Routine, Slot
from vopgen.ir.builder import is_ordered

# A table of any other kind is worked out from the positions of the geometry that its key begins with.
_BY_OTHER_MEANS = ("attribute", "packed", "topology", "connectivity", "by_value", "array_items", "ramp")


def obstacle(earlier: Sequence[Routine], later: Sequence[Routine]) -> str | None:
    """Why an element cannot go straight on from some routines to others; None if it can."""
    if any(is_ordered(value) for routine in (*earlier, *later) for value in routine.body.values):
        return "it prints, or uses scratch memory"
    for writers, readers in ((earlier, later), (later, earlier)):
        written = {slot for routine in writers for slot in routine.stores}
        if name := _first_stale(_tables(readers), written):
            return f"elements read each other's {name}"
    return None


def _tables(routines: Iterable[Routine]) -> set[Slot]:
    return {value.attr for routine in routines for value in routine.body.walk() if value.op == "table"}


def _first_stale(tables: set[Slot], written: set[Slot]) -> str | None:
    for table in sorted(tables, key=str):
        derived = table.kind not in _BY_OTHER_MEANS
        for slot in sorted(written, key=str):
            if slot.key == table.key[:3] or (derived and slot.key[:1] == table.key[:1] and slot.key[-1] == "P"):
                return str(slot.key[-1])
    return None
