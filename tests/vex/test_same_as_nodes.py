"""The networks of the benchmark, each beside the same maths in VEX."""

import pytest

from benchmarks.vex_and_nodes import CASES, state, twins


@pytest.mark.parametrize("case", CASES)
def test_vex_and_nodes_give_the_same_bytes(case, fast_target):
    nodes, vex = twins(case, fast_target, 1000)
    before = state(nodes)
    nodes.step(3)
    vex.step(3)
    assert state(vex) == state(nodes) != before
