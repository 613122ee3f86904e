"""Pyro Source, Fluid Source and Collision Source."""

import numpy as np
import pytest

import vopgen
from tests.cook.graphs import cooked, sop, wrangle
from tests.volumes.grids import active_voxels, centres

pytestmark = pytest.mark.usefixtures("interpreted")
BOX = {"box": sop("box", size=2)}


def from_box(positions):
    """The signed distance."""
    beyond = abs(positions) - 1
    return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0)


def test_pyro_source_makes_the_attributes_that_are_missing_and_scales_them_all():
    parms = {"attribute1": "density", "scale1": 2, "attribute2": "v", "vval2": [0, 3, 0], "scale2": 0.5}
    parms |= {"attribute3": "custom", "name3": "soot", "fval3": 0.25}
    nodes = BOX | {"marked": wrangle("@density = @ptnum;", "box")}
    made = cooked(nodes | {"s": sop("pyrosource", "marked", mode=1, particlesep=0.25, attributes=3, **parms)})
    assert made["density"].tolist() == list(range(0, 16, 2)) and made["v"].tolist() == [[0, 1.5, 0]] * 8
    assert set(made["soot"]) == {0.25} and set(made["pscale"]) == {0.5}


def test_pyro_source_fills_a_surface_or_its_inside_and_its_points_follow_from_rest():
    def points(*inputs, **parms):
        nodes = BOX | {"moved": sop("xform", "box", t=[0.1, 2, 0])}
        return cooked(nodes | {"s": sop("pyrosource", *inputs, **parms)})["P"]

    on, inside = points("box", particlesep=0.1), points("box", mode=2, particlesep=0.4)
    assert len(on) == pytest.approx(2400, rel=0.07) and from_box(on) == pytest.approx(0, abs=1e-6)
    assert len(inside) == 125 and abs(inside).max() == pytest.approx(0.8)
    assert points("moved", "box", particlesep=0.1) == pytest.approx(np.add(on, [0.1, 2, 0]), abs=1e-5)
    assert points("moved", "box", mode=2, particlesep=0.4) == pytest.approx(np.add(inside, [0.1, 2, 0]), abs=1e-5)


def test_fluid_source_fades_on_both_sides_of_a_shell_and_stamps_velocities():
    shell = {"size": 0.5, "e_interior": 1, "edge_thickness": 0.2, "in_feather_length": 0.4, "bound_expansion": 0}
    parms = {"divsize": 0.25, "number_of_volumes": 2, "name2": "heat", "volumescale2": 3, "vel_add_uniform": 1}
    nodes = BOX | {"moving": wrangle("@v = {2, 0, 0};", "box")}
    made = cooked(nodes | {"s": sop("fluidsource", "moving", vel_pointextrapdist=0.3, **shell, **parms)}).data().volumes
    places = (np.moveaxis(np.indices((12, 12, 12)), 0, -1) - 5.5) / 4
    fog = np.interp(from_box(places), [-0.6, -0.2, 0, 0.5], [0, 1, 1, 0])
    assert made["density"].values == pytest.approx(fog, abs=1e-5) and made["heat"].values == pytest.approx(
        fog * 3, abs=1e-4
    )
    is_near = np.linalg.norm(abs(places) - 1, axis=-1) < 0.3
    assert (made["vel"].values == np.where(is_near[..., None], [2, 1, 0], [0, 1, 0])).all()
    with pytest.raises(vopgen.Error, match="use_noise"):
        cooked(BOX | {"s": sop("fluidsource", "box", use_noise=1)})


@pytest.mark.parametrize(("method", "speed"), [("Backward Difference", 4), ("Central Difference", 5), (3, 6)])
def test_collision_source_blends_between_frames_and_gives_a_level_set(method, speed):
    nodes = BOX | {"moving": wrangle("@P.x += floor(@Frame) * floor(@Frame);", "box")}
    nodes["s"] = sop("collisionsource::2.0", "moving", velapproximation=method, voxelsize=0.25, bandwidth=2)
    geometry = cooked(nodes, 2.5)
    assert geometry["P"].mean(axis=0).tolist() == [6.5, 0, 0] and geometry["v"].tolist() == [[speed * 24, 0, 0]] * 8
    field = cooked(nodes | {"second": sop("null", "s.1")}, 2.5).data().volumes["collision"]
    assert active_voxels(field)[1] == pytest.approx(from_box(centres(field) - [6.5, 0, 0]), abs=1e-5)
    assert field.background == 0.5
