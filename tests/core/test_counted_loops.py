import numpy as np
import pytest

from tests.harness import graph_of, kernels_of
from tests.vex.running import run
from vopgen.cook.checking import check
from vopgen.ir.slots import Workspace


@pytest.mark.parametrize(
    ("loop", "can_be_stopped"),
    [
        ("for (int i = 0; i < 8; i++) @P *= 2;", False),
        ("for (int i = 0; i <= 100 && @P.x < 9; i += 2) @P *= 2;", False),
        ("for (int i = 0; i < 100000000; i++) @P *= 2;", True),
        ("int i; for (i = 0; i < 99; i++) { if (@P.x > 9) break; @P *= 2; } @P.y = i;", False),
        ("int i = 0; while (i < 99) { if (@P.x > 9) continue; @P *= 2; i++; }", True),
        ("for (int i = 0; i < 8; i--) @P *= 2;", True),
        ("for (int i = 0; i < 8 || @P.x < 9; i++) @P *= 2;", True),
        ("for (int i = 0; i < @ptnum; i++) @P *= 2;", True),
        ("for (int i = 0; i < 8; i++) { i -= @P.x < 9; @P *= 2; }", True),
        ("for (int i = 2147483640; i <= 2147483647; i++) @P *= 2;", True),
        ('foreach (int other; neighbours(0, @ptnum)) @P += point(0, "P", other);', False),
        ('foreach (int other; neighbours(0, 0)) @P += point(0, "P", other);', True),
        ("for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) @P *= 2;", False),
        ("for (int i = 0; i < 9; i++) while (@P.x < i) @P *= 2;", True),
        ("for (int i = 0; i < 4000; i++) for (int j = 0; j < 4000; j++) @P *= 2;", True),
    ],
)
def test_only_a_loop_that_soon_ends_goes_unwatched(loop, can_be_stopped):
    (kernel,) = (
        each for each in kernels_of(check(graph_of(loop))) if any(f.name == "P" for f in each.signature.stores)
    )
    assert any(field.slot is Workspace.SIGNALS for field in kernel.signature.tables) == can_be_stopped


def test_what_a_short_loop_shares_is_hoisted_turn_by_turn(target):
    code = "for (int i = 1; i <= 5; i += 2) @P = @P * 2 + sqrt(@Frame * i * i) / (@Frame * 4);"
    (kernel,) = kernels_of(check(graph_of(code)))
    assert len(kernel.signature.hoisted) == 3
    assert run(code, {"P": np.ones((1, 3))}, target)["P"].tolist() == [[8 + (4 * 1 + 2 * 3 + 5) / 4] * 3]
