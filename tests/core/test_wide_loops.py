"""A loop that all elements share takes a turn in each lane, and gives what one turn after another does."""

import numpy as np
import pytest

import vopgen
from tests.harness import graph_of, kernels_of
from vopgen.passes.wide_loops import can_widen

COUNT = 1003
SURVEY = """
vector total = 0, low = 1e9;
float some = 0, top = -1;
int who = -1, above = 0, records = 0;
for (int i = 3; i < npoints(0) - 1; i++) {
    vector p = point(0, "P", i);
    total += p;
    low = min(low, p);
    if (p.x > 0.5) some -= p.y * top;
    if (p.z < @Time + 0.25) above++;
    if (p.y > top) { top = p.y; who = i; records++; }
}
v@total = total; v@low = low; v@found = set(who, above, records); f@some = some;
"""
FEEDBACK = "float x = 0; for (int i = 0; i < @numpt; i++) x = x * 0.5 + vector(point(0, 'P', i)).x; f@x = x;"


def cooked(code, P, target):
    simulation = vopgen.Simulation(graph_of(code), target, {"g": {"P": P}})
    simulation.step()
    prepares = [routine.prepare for kernel in kernels_of(simulation) for routine in kernel.layout.routines]
    return simulation.geometry["g"], any(can_widen(value) for each in prepares if each for value in each.walk())


def check_survey(target):
    P = np.random.default_rng(0).random((COUNT, 3), np.float32)
    P[500:560, 1] += np.arange(60)
    total, some, top, who, records = np.zeros(3, np.float32), np.float32(0), np.float32(-1), -1, 0
    for at, p in list(enumerate(P))[3:-1]:
        total, some = total + p, some - p[1] * top * (p[0] > 0.5)
        if p[1] > top:
            top, who, records = p[1], at, records + 1
    found, is_wide = cooked(SURVEY, P, target)
    assert is_wide
    assert found["total"][-1].tolist() == total.tolist()
    assert found["low"][-1].tolist() == P[3:-1].min(axis=0).tolist()
    assert found["found"][-1].tolist() == [who, (P[3:-1, 2] < 0.25).sum(), records]
    assert found["some"][-1] == some


def test_sums_keep_their_order_and_records_their_holders(fast_target):
    check_survey(fast_target)


@pytest.mark.slow
def test_with_other_compilers_and_instruction_sets(other_cpu):
    check_survey(other_cpu)


def test_a_turn_that_needs_the_last_is_left_alone(interpreted):
    found, is_wide = cooked(FEEDBACK, np.ones((4, 3), np.float32), "cpu")
    assert not is_wide
    assert found["x"][0] == 1.875
