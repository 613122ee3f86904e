"""The queue in which kernels leave geometry edits. `templates/support/edits.h` orders and applies it.

A record is its element, a code, and its operands: first the numbers of the elements that it refers to, then a value.
Records of different elements come in any order, and those of one element in its own.

A second table gives each element the next number for a new point, vertex and primitive. These are the true numbers
if the step can tell, which takes a second run (`runtime/edit_queue.py`). Otherwise they count up from PROVISIONAL.
"""

from enum import IntEnum

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import signals
from vopgen.types import Owner, Type

OWNERS = (Owner.POINT, Owner.VERTEX, Owner.PRIMITIVE, Owner.DETAIL)
PROVISIONAL = -2_000_000_011
HEAD = 2  # words of a record before its operands


class Edit(IntEnum):
    """Each with its operands. A vertex is a primitive and a place in it, or a linear number and -1 in either order."""

    ADD_POINT = 0  # position
    COPY_POINT = 1  # point
    ADD_PRIMITIVE = 2  # whether it is closed
    ADD_VERTEX = 3  # primitive, point
    REWIRE = 4  # vertex, point
    REMOVE = 5  # element, whether what depends on it goes too
    SET = 6  # element, value
    ADD_ATTRIBUTE = 7  # default value


class Mode(IntEnum):
    SET = 0
    ADD = 1
    MIN = 2
    MAX = 3
    MULTIPLY = 4
    TOGGLE = 5
    APPEND = 6


def code(edit: Edit, owner: Owner, operand_words: int, mode: Mode = Mode.SET, attribute: int = 0) -> int:
    return HEAD + operand_words | edit << 5 | OWNERS.index(owner) << 8 | mode << 10 | attribute << 13


@ir.function
def queue_edit(queue: Value, flags: Value, *record: Value) -> Value:
    """Add a record to the queue. What does not fit is still counted, so the host knows how much room to make."""
    words = [part for value in record for part in ir.components(value)]
    start = ir.atomic_add(flags, signals.EDITS_QUEUED, len(words))
    for at, word in enumerate(words):
        ir.write(queue, start + at, word)

    def check_limit() -> list[Value]:
        is_over = start > ir.read(flags, signals.EDITS_LIMIT, Type.INT)
        for signal in (signals.EDITS_OVER, signals.STOP):
            ir.write(flags, ir.select(is_over, signal, -1), 1)
        return []

    ir.branch(start > ir.size(queue), check_limit)
    return start


@ir.function
def add_element(
    queue: Value, flags: Value, numbers: Value, element: Value, *record: Value, adds: Owner, needs: tuple[Owner, ...]
) -> Value:
    """Queue a new element, and return its number; -1 if one that it needs does not exist."""

    def place(owner: Owner) -> Value:
        return element * 3 + OWNERS.index(owner)

    queue_edit(queue, flags, element, *record)
    number, is_possible = ir.read(numbers, place(adds), Type.INT), ir.lift(True)
    for owner, needed in zip(needs, record[1:], strict=False):
        is_possible &= (needed >= 0) & (needed < ir.read(numbers, place(owner), Type.INT))
    is_counted = is_possible | (number < 0)  # the host knows which provisional numbers came to nothing
    ir.write(numbers, place(adds), number + ir.to_int(is_counted))
    return ir.select(is_counted, number, -1)


def combined(mode: Mode, old: Value, new: Value) -> Value:
    """What a mode makes of two numbers or vectors, to the same bits as the host's `combine`."""
    if mode in (Mode.MIN, Mode.MAX):
        return ir.per_component(lambda a, b: ir.select(b < a if mode is Mode.MIN else b > a, b, a), old, new)
    if mode is Mode.TOGGLE:
        one, zero = ir.constant(1, old.type.component), ir.zero(old.type.component)
        return ir.per_component(lambda a: ir.select(ir.eq(a, 0), one, zero), old)
    return old + new if mode is Mode.ADD else old * new if mode is Mode.MULTIPLY else new
