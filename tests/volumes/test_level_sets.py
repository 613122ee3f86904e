"""Level sets against shapes whose distances are known, and their meshes against trimesh."""

import numpy as np
import pytest
import trimesh
from scipy import ndimage

from tests.cook.graphs import sop, wrangle
from tests.measured.quantities import measure
from tests.sops.samples import plain
from tests.volumes.grids import active_voxels, centres, result, sparse
from vopgen import Error
from vopgen.types import Owner

pytestmark = pytest.mark.usefixtures("interpreted")
PLACES = np.moveaxis(np.indices((24, 24, 24)), 0, -1) - 8.0


def ball(radius=6.0, middle=(3.3, 3.6, 3.1), size=1.0):
    distances = np.linalg.norm(PLACES - middle, axis=-1) - radius
    values = distances.clip(-3, 3) * size
    return sparse(values, abs(distances) < 3, (-1, -1, -1), size, 3 * size, grid_class="level set")


def to_box(places, half=1.0):
    beyond = abs(places) - half
    return np.linalg.norm(beyond.clip(0), axis=-1) + beyond.max(axis=-1).clip(None, 0)


def solid(geometry):
    """Houdini winds its polygons clockwise."""
    quads = geometry.topology.points.reshape(-1, 4)[:, ::-1]
    return trimesh.Trimesh(geometry.positions, np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]), process=False)


def radius_after(node, **given):
    mesh = result({"n": node, "mesh": sop("convertvdb", "n", conversion="poly")}, a={"surface": ball()}, **given)
    assert solid(mesh).is_watertight
    return np.linalg.norm(mesh.positions - [3.3, 3.6, 3.1], axis=1).mean()


def test_fields_from_polygons():
    parms = {"voxelsize": 0.25, "buildfog": 1, "interiorbandvoxels": 2, "numattrib": 1, "attribute1": "point.rest"}
    nodes = {"box": sop("box", size=6.2), "rest": sop("rest", "box"), "f": sop("vdbfrompolygons", "rest", **parms)}
    surface, fog, rest = result(nodes).volumes.values()
    exact = to_box(np.moveaxis(np.indices((31,) * 3), 0, -1) * 0.25 - 3.75, 3.1)
    assert surface.dense().values == pytest.approx(exact.clip(-0.5, 0.75), abs=1e-6)
    assert surface.active.sum() == ((exact > -0.5) & (exact < 0.75)).sum()
    assert fog.dense().values == pytest.approx((exact / -0.5).clip(0, 1)[3:-3, 3:-3, 3:-3], abs=1e-5)
    is_outside = to_box(centres(rest), 3.1) > 0
    assert active_voxels(rest)[1][is_outside] == pytest.approx(centres(rest).clip(-3.1, 3.1)[is_outside], abs=1e-5)
    nodes["f"]["parms"] = {"voxelsize": 0.25, "fillinterior": 1}
    assert result(nodes).volumes["surface"].dense().values == pytest.approx(exact.clip(None, 0.75), abs=1e-6)


@pytest.mark.parametrize("flaw", ["hole", "inside out", "one face flipped", "overlap"])
def test_flawed_meshes_give_the_distances_of_their_solid(flaw):
    box = trimesh.creation.box([2.1] * 3)
    across = np.flatnonzero(box.face_normals[:, 0] > 0.5)
    points, faces = box.vertices, box.faces.copy()
    faces[across] = faces[across, :: -1 if flaw == "one face flipped" else 1]
    faces = {"hole": np.delete(faces, across[0], 0), "inside out": faces[:, ::-1]}.get(flaw, faces)
    if flaw == "overlap":
        halves = [points * [0.6, 1, 1] + [side * 0.42, 0, 0] for side in (-1, 1)]
        points, faces = np.vstack(halves), [*faces, *(faces + 8)]
    made = result({"f": sop("vdbfrompolygons", "mesh", voxelsize=0.2)}, mesh=plain(points, faces)).volumes["surface"]
    values, exact = made.dense().values, to_box(np.moveaxis(np.indices((17,) * 3), 0, -1) * 0.2 - 1.6, 1.05)
    assert ((values < 0) == (exact < 0)).all()
    assert flaw == "hole" or values == pytest.approx(exact.clip(-0.6, 0.6), abs=0.12 if flaw == "overlap" else 1e-6)


@pytest.mark.parametrize("axis", range(3))
def test_a_pipe_is_closed_at_both_ends_whichever_way_it_points(axis):
    box = trimesh.creation.box(np.roll([3, 29, 29], axis))
    pipe = plain(box.vertices, box.faces[abs(box.face_normals[:, axis]) < 0.5])
    nodes = {"f": sop("vdbfrompolygons", "pipe", voxelsize=1, exteriorbandvoxels=2, interiorbandvoxels=2)}
    values = result(nodes, pipe=pipe).volumes["surface"].dense().values
    across = np.moveaxis(values, np.argmin(values.shape), 0)[:, 16, 16]
    assert across == pytest.approx(abs(np.arange(-3, 4)) - 1.5, abs=0.01)
    assert (values < 0).sum() == 3 * 29 * 29


def test_the_inside_is_tiles():
    nodes = {"box": sop("box", size=[12, 1, 4]), "wide": sop("xform", "box", s=[1, 5, 1], t=[0, 0.7, 0.7])}
    nodes |= {"f": sop("vdbfrompolygons", "wide", voxelsize=0.2, exteriorbandvoxels=1, interiorbandvoxels=1)}
    made = result(nodes).volumes["surface"]
    assert len(made.tiles) and made.dense().values[2:-2, 2:-2, 2:-2] == pytest.approx(-0.2, abs=1e-5)


def test_too_fine_a_grid_is_refused_with_its_size():
    with pytest.raises(Error, match=r"at least 4,800,\d{3},\d{3} voxels, or 19.2 GB"):
        result({"box": sop("box"), "f": sop("vdbfrompolygons", "box", voxelsize=1e-4)})


def test_balls_from_particles():
    points = plain([[0, 0, 0], [1.1, 0.2, 0], [9, 9, 9]])
    points.points.update(pscale=np.float32([1, 0.7, 0.1]), heat=np.float32([5, 7, 9]))
    node = sop("vdbfromparticles", "points", voxelsize=0.25, numattrib=1, attribute1="heat")
    with pytest.warns(UserWarning, match="under 1.5 voxels"):
        surface, heat = result({"f": node}, points=points).volumes.values()
    each = np.linalg.norm(centres(surface)[:, None] - points.positions[:2], axis=-1) - [1, 0.7]
    assert active_voxels(surface)[1] == pytest.approx(each.min(axis=1), abs=1e-6)
    assert (active_voxels(heat)[1] == 5 + 2 * each.argmin(axis=1)).all()


def test_a_large_ball_has_leaves_only_at_its_surface_and_hides_the_balls_inside_it():
    points = plain([[0.3, -2, 1], [9, 4, 0], [42, 0, 0]])
    points.points.update(pscale=np.float32([45, 4, 6]))
    nodes = {"f": sop("vdbfromparticles", "points", voxelsize=1, bandwidthvoxels=2)}
    surface = result(nodes, points=points).volumes["surface"]
    places = np.indices((101,) * 3).reshape(3, -1).T - 50
    exact = np.min(
        [np.linalg.norm(places - at, axis=1) - r for at, r in zip(points.positions, (45, 4, 6), strict=True)], 0
    )
    indices, values = active_voxels(surface)
    assert values == pytest.approx(exact.reshape((101,) * 3)[tuple((indices + 50).T)], abs=1e-4)
    assert abs(np.count_nonzero(abs(indices).max(axis=1) <= 50) - np.count_nonzero(abs(exact) < 2)) < 5
    nodes["depth"] = wrangle("@d = volumesample(1, 0, @P);", "points", "f")
    assert result(nodes, points=points).points["d"].tolist() == [-2, -2, -2]


def test_a_mesh_is_closed_and_faces_outwards():
    nodes = {"mirrored": sop("xform", "a", s=[-1, 1, 1]), "both": sop("merge", "a", "mirrored")}
    mesh = result(nodes | {"m": sop("convertvdb", "both", conversion="poly", computenormals=1)}, a={"skin": ball()})
    assert solid(mesh).is_watertight and set(mesh.attributes[Owner.PRIMITIVE]["name"]) == {"skin"}
    assert solid(mesh).volume == pytest.approx(2 * 4 / 3 * np.pi * 6**3, rel=0.035)
    assert solid(mesh).area == pytest.approx(2 * 4 * np.pi * 6**2, rel=0.02)
    assert (solid(mesh).vertex_normals * mesh.points["N"]).sum(axis=1).min() > 0.98


def test_convert_meshes_a_volume():
    assert solid(result({"c": sop("convert", "a")}, a={"a": ball()})).volume == pytest.approx(288 * np.pi, rel=0.035)


def test_adaptivity_spends_few_polygons_on_flat_sides():
    given = {"a": sparse(to_box(PLACES - 3.5, 9.2), first=(-1, -1, -1), background=3.0)}
    fine, coarse = (
        result({"m": sop("convertvdb", "a", conversion="poly", adaptivity=each)}, a=given) for each in (0, 0.01)
    )
    assert coarse.count(Owner.PRIMITIVE) < fine.count(Owner.PRIMITIVE) * 0.7
    assert measure(coarse, "volume") == pytest.approx(measure(fine, "volume"), rel=0.005)


def test_noise_gives_a_quad_for_each_crossed_edge_and_keeps_sheets_apart():
    values = np.random.default_rng(1).uniform(-1, 1, (16, 8, 8))
    mesh = result({"m": sop("convertvdb", "a", conversion="poly")}, a={"a": sparse(values, background=1.0)})
    inside = np.pad(values < 0, 1)
    assert mesh.count(Owner.PRIMITIVE) == sum(np.diff(inside, axis=axis).sum() for axis in range(3))
    quads = mesh.topology.points.reshape(-1, 4)
    edges = np.stack([quads, np.roll(quads, 1, axis=1)], axis=-1).reshape(-1, 2)
    assert sorted(map(tuple, edges)) == sorted(map(tuple, edges[:, ::-1]))
    assert solid(mesh).body_count >= ndimage.label(inside)[1] > 1


@pytest.mark.parametrize(
    ("how", "combine"), [("sdfunion", np.minimum), ("sdfdifference", lambda a, b: np.maximum(a, -b))]
)
def test_solids_combine(how, combine):
    a, b = ball(), ball(3, (7, 3, 3))
    made = result({"c": sop("vdbcombine", "a", "b", operation=how)}, a={"a": a}, b={"b": b}).volumes["a"]
    exact = combine(*(np.linalg.norm(centres(made) - c, axis=1) - r for c, r in (((3.3, 3.6, 3.1), 6), ((7, 3, 3), 3))))
    assert active_voxels(made)[1] == pytest.approx(exact, abs=1e-5)


@pytest.mark.slow
def test_a_level_set_with_other_voxels_is_rebuilt_to_be_combined():
    larger = ball(7.5 / 1.25, np.array([3.3, 3.6, 3.1]) / 1.25, 1.25)
    assert radius_after(sop("vdbcombine", "a", "b", operation="sdfunion"), b={"b": larger}) == pytest.approx(
        7.5, abs=0.15
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("type", "parms", "radius"),
    [
        ("vdbreshapesdf", {"voxeloffset": 1.7}, 7.7),
        ("vdbreshapesdf", {"operation": "open", "voxeloffset": 1}, 6),
        # A flow by mean curvature takes 2 t from the square of the radius, and a box of three voxels is t = 2 / 3.
        ("vdbsmoothsdf", {"operation": "meancurvature", "iterations": 6}, (36 - 4) ** 0.5),
        ("vdbsmoothsdf", {"iterations": 3}, (36 - 4) ** 0.5),
    ],
)
def test_surfaces_move_as_they_should(type, parms, radius):
    assert radius_after(sop(type, "a", **parms)) == pytest.approx(radius, abs=0.15)


@pytest.mark.parametrize("type", ["volumeblur", "volumeresize", "vdbsmooth", "vdbreshapesdf"])
def test_a_sop_for_another_kind_of_volume_says_that_it_does_nothing(type):
    nodes = {"v": sop("vdb" if type.startswith("volume") else "volume"), "n": sop(type, "v")}
    with pytest.warns(UserWarning, match="leaves the volumes alone.*Convert VDB"):
        result(nodes)


def test_renormalizing_restores_distances():
    nodes = {"w": sop("volumewrangle", "a", snippet="@a *= 0.6;"), "r": sop("vdbrenormalizesdf", "w", iterations=8)}
    made = result(nodes, a={"a": ball()}).volumes["a"]
    exact = np.linalg.norm(centres(made) - [3.3, 3.6, 3.1], axis=1) - 6
    assert active_voxels(made)[1][abs(exact) < 2] == pytest.approx(exact[abs(exact) < 2], abs=0.35)


@pytest.mark.slow
def test_fog_and_level_sets_become_each_other():
    nodes = {"fog": sop("convertvdb", "a", conversion="vdb", vdbclass="fog"), "dense": sop("convertvdb", "fog")}
    back = sop("convertvdb", "dense", conversion="vdb", vdbclass="sdf")
    made = result(nodes | {"back": back}, a={"a": ball()}).volumes["a"]
    exact = np.linalg.norm(centres(made) - [3.3, 3.6, 3.1], axis=1) - 4.5
    assert made.grid_class == "level set" and active_voxels(made)[1] == pytest.approx(exact, abs=0.2)


@pytest.mark.slow
def test_isooffset():
    nodes = {"box": sop("box", size=2), "sdf": sop("isooffset", "box", output="sdfvolume", offset=0.25, samplediv=12)}
    (volume,) = result(nodes).volumes.values()
    assert volume.values == pytest.approx(
        to_box(np.moveaxis(np.indices((12,) * 3), 0, -1) / 4 - 1.375) - 0.25, abs=1e-5
    )
    (fog,) = result(nodes | {"sdf": sop("isooffset", "box")}).volumes.values()
    assert (fog.values == np.pad(np.ones((8, 8, 8)), 1)).all()
    nodes |= {
        "mesh": sop("convertvolume", "sdf", invert=1),
        "w": wrangle("f@d = volumesample(1, 0, @P);", "mesh", "sdf"),
    }
    assert solid(mesh := result(nodes)).volume > 12 and abs(mesh.points["d"]).max() < 0.05
