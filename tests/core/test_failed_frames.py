"""An error in the middle of a frame never leads to a wrong result afterwards."""

import numpy as np
import pytest

import vopgen


def failed(section, reset):
    """One whose setup or steps have moved the point and then failed, and whose fault has been mended since."""
    networks = {"move": {"vex": "@P.x += 1;"}, "fail": {"vex": 'if (chi("bad")) error("bad");'}}
    move, fail = ({"run": name, "over": "g"} for name in networks)
    graph = {"version": 1, "geometry": {"g": {"reset": reset}}, "networks": networks, "setup": [move], "steps": [move]}
    graph |= {section: [move, fail], "parameters": {"bad": {"type": "int", "value": 1}}}
    simulation = vopgen.Simulation(graph, "cpu", {"g": {"P": np.zeros((1, 3))}})
    with pytest.raises(vopgen.Error, match="bad"):
        simulation.step()
    simulation.parameters["bad"] = 0
    return simulation


@pytest.mark.parametrize(("section", "reset"), [("steps", False), ("setup", False), ("setup", True)])
def test_step_asks_for_a_restart(section, reset):
    simulation = failed(section, reset)
    with pytest.raises(vopgen.Error, match=r"'g' part-way.*restart\(\)"):
        simulation.step()
    simulation.restart()
    simulation.step(3)
    assert simulation.geometry["g"]["P"][0, 0] == (2 if reset else 4)


def test_a_geometry_that_is_reset_needs_none():
    simulation = failed("steps", reset=True)
    simulation.step()
    assert (simulation.frame, simulation.geometry["g"]["P"][0, 0]) == (1, 2)


def test_run_starts_over(tmp_path):
    simulation = failed("steps", reset=False)
    simulation.run(tmp_path)
    assert simulation.geometry["g"]["P"][0, 0] == 2
