"""Check that IR is well formed, so that a broken invariant names the pass that broke it."""

from vopgen.ir import Block, Routine, Value


def verify(routine: Routine, after: str) -> None:
    if len(routine.body.results) != len(routine.stores):
        raise AssertionError(f"after {after}, a routine has results that do not match its stores")
    for block in filter(None, (routine.body, routine.prepare)):
        _verify_block(block, set(), f"after {after}")


def _verify_block(block: Block, visible: set[Value], where: str) -> None:
    def require(used: tuple[Value, ...], user: object) -> None:
        for value in used:
            if value not in visible and not value.is_constant:
                raise AssertionError(f"{where}: {user} uses {value} from {value.origin!r}, which is out of scope")

    visible.update(block.parameters)
    for value in block.values:
        require(value.args, value)
        for inner in value.blocks:
            if inner.bits != block.bits:
                raise AssertionError(f"{where}: {value} has a block of {inner.bits} bits in one of {block.bits}")
            _verify_block(inner, visible, where)
        visible.add(value)
    require(block.results, "a block's result")
    visible.difference_update(block.parameters, block.values)
