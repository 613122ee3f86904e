"""Drop what reaches no result and changes no memory, down to single results of branches and loops."""

from collections.abc import Callable
from dataclasses import replace

from vopgen.ir import Block, Routine, Value, emit
from vopgen.ir.builder import writes
from vopgen.ir.rewrite import Rewriter


def remove_dead_code(routine: Routine) -> Routine:
    return replace(routine, body=pruned_or_same(routine.body), prepare=routine.prepare and prune(routine.prepare))


def pruned_or_same(block: Block) -> Block:
    """As `prune`, without making a copy where all is needed."""
    pruner = _Pruner(block, writes)
    is_whole = all(
        value in pruner.live and (not value.blocks or len(pruner.wanted.get(value, ())) == len(value.blocks[1].results))
        for value in block.walk()
    )
    return block if is_whole else pruner.block(block)


def prune(block: Block, is_needed: Callable[[Value], bool] = writes) -> Block:
    """`is_needed` says what stays even if nothing uses it. It must hold of the branches and loops around that too."""
    return _Pruner(block, is_needed).block(block)


def live_values(block: Block) -> set[Value]:
    return _Pruner(block, writes).live


class _Pruner(Rewriter):
    def __init__(self, block: Block, is_needed: Callable[[Value], bool]) -> None:
        super().__init__()
        self.live: set[Value] = set()
        self.wanted: dict[Value, set[int]] = {}  # the positions of a branch's or loop's live results
        carried = {
            parameter: (value, position)
            for value in block.walk()
            if value.op == "loop"
            for position, parameter in enumerate(value.blocks[0].parameters)
        }
        waiting = [*block.results, *filter(is_needed, block.walk())]
        while waiting:
            value = waiting.pop()
            if value in self.live:
                continue
            self.live.add(value)
            if value.op == "result" and value.args[0].blocks:
                waiting += self._want(value.args[0], value.attr)
            elif value in carried:
                waiting += self._want(*carried[value])
            else:
                waiting += value.blocks[0].results if value.op == "loop" else value.args

    def _want(self, whole: Value, position: int) -> list[Value]:
        self.wanted.setdefault(whole, set()).add(position)
        first = whole.args[position] if whole.op == "loop" else whole.blocks[0].results[position]
        return [whole, first, whole.blocks[1].results[position]]

    def rewrite(self, value: Value) -> Value | None:
        if value not in self.live:
            return None
        if value.op == "result" and value.args[0].blocks:
            return emit("result", value.type, self(value.args), sorted(self.wanted[value.args[0]]).index(value.attr))
        if not value.blocks:
            return super().rewrite(value)

        def kept(values: tuple[Value, ...]) -> list[Value]:
            return [values[position] for position in sorted(self.wanted.get(value, ()))]

        if value.op == "branch":
            sides = [self.block(side, nested=True, results=kept(side.results)) for side in value.blocks]
            return emit("branch", value.type, self(value.args), value.attr, sides)
        test, body = value.blocks
        carried = kept(test.parameters)
        blocks = [
            self.block(test, nested=True, parameters=carried),
            self.block(body, nested=True, parameters=carried, results=kept(body.results)),
        ]
        return emit("loop", value.type, self(kept(value.args)), value.attr, blocks)
