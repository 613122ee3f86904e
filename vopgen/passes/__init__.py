"""Passes from IR to IR. None changes a result's bits."""

from collections.abc import Callable

from vopgen.ir import Routine, precision
from vopgen.passes.counted_loops import trust_counted_loops
from vopgen.passes.counters import drop_needless_tests
from vopgen.passes.dead_code import remove_dead_code
from vopgen.passes.flatten import flatten_branches
from vopgen.passes.hoist import hoist_uniforms
from vopgen.passes.inline import open_partly_shared_calls
from vopgen.passes.invariants import move_invariants
from vopgen.passes.long_work import watch_long_turns
from vopgen.passes.split import split_long_stretches
from vopgen.passes.unroll import unroll_short_loops
from vopgen.passes.verify import verify

Passes = tuple[Callable[[Routine], Routine], ...]

# These always run, so that a kernel asks for the same on every target, and Ctrl-C works.
NECESSARY: Passes = (remove_dead_code, watch_long_turns)
OPTIMISING: Passes = (
    flatten_branches,
    trust_counted_loops,
    drop_needless_tests,
    unroll_short_loops,
    move_invariants,
    open_partly_shared_calls,
    hoist_uniforms,
    split_long_stretches,
)


def optimise(routine: Routine, *, enabled: bool = True) -> Routine:
    verify(routine, "lowering")
    for run in NECESSARY + OPTIMISING if enabled else NECESSARY:
        with precision(routine.body.bits):
            routine, before = run(routine), routine
        if (routine.body, routine.prepare) != (before.body, before.prepare):
            verify(routine, run.__name__)
    return routine
