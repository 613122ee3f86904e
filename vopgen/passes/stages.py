"""Which values may differ between lanes. A branch or loop on any other value needs no mask."""

from collections.abc import Iterable

from vopgen.ir import Block, Function, Value
from vopgen.ir.builder import is_ordered


def functions_used(blocks: Iterable[Block]) -> list[Function]:
    """The functions that these blocks reach, each after those that it calls."""
    found: dict[Function, None] = {}

    def visit(block: Block) -> None:
        for value in block.walk():
            if value.op == "call" and value.attr not in found:
                visit(value.attr.body)
                found[value.attr] = None

    for block in blocks:
        visit(block)
    return list(found)


def varying_values(blocks: list[Block]) -> set[Value]:
    """The varying values of these blocks and their functions. A parameter varies if any call's argument does."""
    varying: set[Value] = set()
    for block in blocks + [function.body for function in reversed(functions_used(blocks))]:
        values = list(block.walk())
        used = {arg for value in values for arg in value.args}
        used.update(block.results, *(inner.results for value in values for inner in value.blocks))
        outliving = {(value.args[0], value.attr) for value in used if value.op == "result"}
        has_loops = any(value.op == "loop" for value in values)
        while True:
            before = len(varying)
            for value in values:
                _spread(value, varying, outliving)
            if len(varying) == before or not has_loops:
                break
    return varying


def consecutive_values(block: Block, varying: set[Value]) -> set[Value]:
    """The ints that rise by one from each element to the next."""
    found: set[Value] = set()
    for value in block.walk():
        pairs = {"add": (value.args, value.args[::-1]), "subtract": (value.args,)}.get(value.op, ())
        if value.op == "index" or any(a in found and b not in varying for a, b in pairs):
            found.add(value)
    return found


def _spread(value: Value, varying: set[Value], outliving: set[tuple[Value, int]]) -> None:
    if value.op == "loop":
        test, body = value.blocks
        diverges = test.results[0] in varying
        for position, carried in enumerate(test.parameters):
            # Lanes that have left hold on to a carried value only if it is used afterwards.
            frozen = diverges and (value, position) in outliving
            if frozen or value.args[position] in varying or body.results[position] in varying:
                varying.add(carried)
        return
    sources = () if value.op in ("any_lane", "add_lanes") else value.args
    if value.op == "call":
        varying.update(p for p, arg in zip(value.attr.body.parameters, value.args, strict=True) if arg in varying)
    elif value.op == "result" and (whole := value.args[0]).op == "loop":
        sources = (whole.blocks[0].parameters[value.attr],)
    elif value.op == "result" and whole.op == "branch":
        sources = (*whole.args, *(side.results[value.attr] for side in whole.blocks))
    is_own = value.op in ("index", "load", "fetch_along") or (not value.blocks and is_ordered(value))
    if is_own or not varying.isdisjoint(sources):
        varying.add(value)
