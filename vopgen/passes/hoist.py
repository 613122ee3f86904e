"""Move work that is the same for every element into `prepare`, which runs once a launch."""

from collections.abc import Sequence
from dataclasses import replace

from vopgen.ir import Block, Routine, Value, trace, uniform
from vopgen.ir.builder import is_ordered
from vopgen.ir.rewrite import Rewriter
from vopgen.ir.slots import Hoisted, Workspace
from vopgen.passes.dead_code import prune
from vopgen.passes.flatten import can_run_anyway
from vopgen.types import Type

_OF_THE_ELEMENT = ("index", "load")
_FREE = ("uniform", "table", "size", "component", "make")  # no dearer to do again than to read back


def shared_values(block: Block, given: Sequence[Value] = ()) -> dict[Value, None]:
    """In order, the values that are the same for every element, or would be if the `given` ones were."""
    shared = dict.fromkeys(given)
    _find_shared(block, shared, always_runs=True)
    return shared


def hoist_uniforms(routine: Routine) -> Routine:
    shared = shared_values(routine.body)
    reader = _Reader(shared)
    body = prune(reader.block(routine.body))
    slots = {value.attr for value in body.walk() if value.op == "uniform"}
    wanted = [value for number, value in enumerate(reader.hoisted) if Hoisted(number) in slots]
    if not wanted:
        return routine

    def prepare() -> list[Value]:
        copier = Rewriter()
        copier.inline(shared)
        return copier(wanted)

    return replace(routine, body=prune(_Reader(shared, wanted).block(routine.body)), prepare=prune(trace(prepare)))


def _find_shared(block: Block, shared: dict[Value, None], always_runs: bool) -> None:
    """Collect, in order, the values that depend on nothing of the element or of a loop around them."""
    for value in block.values:
        movable = not is_ordered(value) if always_runs else can_run_anyway(value)
        if movable and _needs_only(value, shared):
            shared[value] = None
        else:
            for inner in value.blocks:
                _find_shared(inner, shared, always_runs=False)


def _stays(value: Value) -> bool:
    """A CUDA thread may have scratch tables of its own, whose sizes are not those that the kernel is given."""
    return value.op in _OF_THE_ELEMENT or value.attr is Workspace.SCRATCH or value.attr is Workspace.SCRATCH_TOPS


def _needs_only(value: Value, shared: dict[Value, None]) -> bool:
    parts = [value, *(inner for block in value.blocks for inner in block.walk())]
    blocks = [block for part in parts for block in part.blocks]
    own = {*parts, *(parameter for block in blocks for parameter in block.parameters)}
    used = [arg for part in parts for arg in part.args] + [result for block in blocks for result in block.results]
    return not any(map(_stays, parts)) and all(arg.is_constant or arg in shared or arg in own for arg in used)


class _Reader(Rewriter):
    """Replaces shared values by uniforms. Given `wanted`, it numbers those first."""

    def __init__(self, shared: dict[Value, None], wanted: list[Value] | None = None) -> None:
        super().__init__()
        self.shared = shared
        self.hoisted = {value: number for number, value in enumerate(wanted or ())}

    def rewrite(self, value: Value) -> Value | None:
        if value not in self.shared or value.op in _FREE:
            return super().rewrite(value)
        if value.type is Type.VOID:
            return None
        return uniform(Hoisted(self.hoisted.setdefault(value, len(self.hoisted))), value.type)
