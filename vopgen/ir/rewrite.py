"""Building IR again with changes: the base of every pass."""

from collections.abc import Iterable, Sequence

from vopgen.ir import maths
from vopgen.ir.builder import emit, origin, trace
from vopgen.ir.ops import OPS
from vopgen.ir.precision import bits, precision
from vopgen.ir.values import Block, Value
from vopgen.types import Type


class Rewriter:
    """Copies values into the block being built. A pass overrides `rewrite`."""

    def __init__(self) -> None:
        self.new: dict[Value, Value] = {}
        self.ends: dict[Value, Sequence[Value]] = {}  # the results of the branches, loops and calls that are gone

    def __call__(self, values: Iterable[Value]) -> list[Value]:
        """What stands for each of `values` now."""
        return [self.new.get(value, value) for value in values]

    def rewrite(self, value: Value) -> Value | None:
        """Emit what replaces `value`, and return it. None drops a value that nothing will ask for."""
        if value.op == "result" and value.args[0] in self.ends:
            return self.ends[value.args[0]][int(value.attr)]
        blocks = [self.block(block, nested=True) for block in value.blocks]
        args = self(value.args)
        if value.op == "select":
            return maths.select(*args)
        may_fold = OPS[value.op].fold and value.op != "string_number"
        if may_fold and any(new.op == "constant" and new is not old for new, old in zip(args, value.args, strict=True)):
            return maths.apply(value.op, *args)
        return emit(value.op, value.type, args, value.attr, blocks)

    def inline(self, values: Iterable[Value]) -> None:
        for value in values:
            with origin(value.origin):
                replacement = self.rewrite(value)
            if replacement is not None:
                self.new[value] = replacement.named(value.label)

    def dissolved(self, whole: Value, results: Sequence[Value]) -> Value | None:
        """What `rewrite` returns for a branch, loop or call whose results it has worked out in another way."""
        self.ends[whole] = results
        return None if whole.type is Type.VOID else results[0]

    def opened(self, block: Block, arguments: Iterable[Value]) -> list[Value]:
        """Copy a function's or a loop's body into the block being built, and return its results."""
        assert block.bits == bits()
        self.new |= zip(block.parameters, arguments, strict=True)
        self.inline(block.values)
        return self(block.results)

    def block(
        self,
        block: Block,
        *,
        nested: bool = False,
        parameters: Sequence[Value] | None = None,
        results: Sequence[Value] | None = None,
    ) -> Block:
        """A copy of a block, optionally with only some of its parameters and results."""

        def build(*_: Value) -> list[Value]:
            self.inline(block.values)
            return self(block.results if results is None else results)

        with precision(block.bits):
            return trace(build, block.parameters if parameters is None else parameters, nested=nested)
