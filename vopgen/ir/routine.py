"""What one step does to one element."""

from dataclasses import dataclass

from vopgen.ir.values import Block, Slot


@dataclass(frozen=True, eq=False)
class Routine:
    """`body` runs for each element, and its results are stored to the columns in `stores`.

    `prepare`, which the hoisting pass makes, runs once before. The body reads its results as the uniforms of kind
    "hoisted", numbered from 0.
    """

    name: str
    body: Block
    stores: tuple[Slot, ...] = ()
    prepare: Block | None = None
