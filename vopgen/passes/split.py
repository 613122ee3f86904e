"""A very long stretch of plain arithmetic becomes several functions, which compile much sooner than one."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from vopgen.ir import Function, Routine, Value
from vopgen.ir.builder import is_ordered, trace
from vopgen.ir.rewrite import Rewriter
from vopgen.types import Type

PIECE = 500  # values
_GIVEN = ("load", "uniform", "table", "index")  # what a function cannot reach for


def split_long_stretches(routine: Routine) -> Routine:
    body = routine.body
    if len(body.values) < 2 * PIECE:
        return routine
    blocks = [body, *(block for value in body.walk() for block in value.blocks)]
    uses = Counter(arg for value in body.walk() for arg in value.args)
    uses.update(result for block in blocks for result in block.results)
    rewriter = Rewriter()

    def build() -> list[Value]:
        rewriter.inline(value for value in body.values if value.op in _GIVEN)
        for is_plain, group in itertools.groupby((v for v in body.values if v.op not in _GIVEN), _is_plain):
            stretch = list(group)
            while is_plain and len(stretch) >= PIECE:
                end = next((at for at in range(PIECE, len(stretch)) if stretch[at].op != "result"), len(stretch))
                _call(stretch[:end], uses, rewriter)
                del stretch[:end]
            rewriter.inline(stretch)
        return rewriter(body.results)

    return replace(routine, body=trace(build))


def _is_plain(value: Value) -> bool:
    whole = value.args[0] if value.op == "result" else value
    return not whole.blocks and not is_ordered(whole)


def _call(piece: Sequence[Value], uses: Counter[Value], outer: Rewriter) -> None:
    inside, used = set(piece), Counter(arg for value in piece for arg in value.args)
    given = [value for value in used if value not in inside and not value.is_constant]
    wanted = [value for value in piece if uses[value] > used[value]]
    if any(value.type is Type.VOID for value in given + wanted):  # a call, apart from one of its results
        outer.inline(piece)
        return
    inner = Rewriter()
    inner.new = {value: Value("parameter", value.type).named(value.label) for value in given}

    def build(*_: Value) -> list[Value]:
        inner.inline(piece)
        return inner(wanted)

    function = Function("piece", "", trace(build, inner(given)))
    outer.new |= zip(wanted, function.call(outer(given)), strict=True)
