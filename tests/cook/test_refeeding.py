"""A node that is cooked again after edits, with the program that it had or with another."""

import pytest

from tests.cook.graphs import expr, opened, sop
from vopgen import Error

pytestmark = pytest.mark.usefixtures("interpreted")
NODES = {
    "line": sop("line", dir=[1, 0, 0]),
    "first": sop("xform", "line", t=[0, 1, 0]),
    "out": sop("xform", "first", t=[0, 0, expr('ch("../line/dist")')]),
}


def end_after(simulation, edits, frame=1):
    simulation.parameters.update(edits)
    return simulation.cook("out", frame)["P"][-1].tolist()


def test_each_edit_counts():
    simulation, shift = opened(NODES), [0, 2, 0]
    assert end_after(simulation, {}) == [1, 1, 1]
    for scale in (2, 3, 3, 4, 4, 1):
        assert end_after(simulation, {"first/scale": scale}) == [scale, 1, 1]
    for shift[1] in (2, 3, 4):
        assert end_after(simulation, {"first/t": shift}) == [1, shift[1], 1]
    assert end_after(simulation, {"line/dist": 5}) == [5, 4, 5]
    assert end_after(simulation, {"first/invertxform": 1}) == [5, -4, 5]
    assert end_after(simulation, {"line/type": "points", "first/invertxform": 0}) == [5, 4, 5]
    assert end_after(simulation, {"first/group": "0", "first/grouptype": "points"}) == [5, 0, 5]


def test_a_parm_may_begin_to_move_and_stop_again():
    simulation = opened(NODES)
    for _ in range(2):
        for scale in (2, 3):
            assert end_after(simulation, {"first/scale": scale}, 7) == [scale, 1, 1]
        simulation.parameters["first/scale"] = expr("$F")
        assert [end_after(simulation, {}, frame)[0] for frame in (7, 8, 9)] == [7, 8, 9]


def test_a_bad_value_is_named_and_can_be_mended():
    simulation = opened(NODES)
    for scale in (1, 2):
        end_after(simulation, {"first/scale": scale})
    with pytest.raises(Error, match=r"first.*parm scale"):
        end_after(simulation, {"first/scale": expr("nonsense(1)")})
    assert end_after(simulation, {"first/scale": 3}) == [3, 1, 1]
