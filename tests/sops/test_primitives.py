"""Quadrics, splines, meshes, soups, tetrahedra and metaballs, against their formulas."""

import math

import numpy as np
import pytest

from tests.sops import samples
from tests.sops.chains import about, chain, enclosed_volume, faces, is_watertight
from tests.sops.test_packed import assert_alike, vex
from vopgen import Error
from vopgen.geometry.bases import text_of
from vopgen.geometry.primitives import PrimType
from vopgen.types import Owner

HULL = np.random.default_rng(3).normal(size=(7, 3))
CONVERT = ("convert", {})


def basis(knots, i, order, u):
    """By Cox and de Boor's recursion."""
    if order == 1:
        return float(knots[i] <= u < knots[i + 1])
    a, b = knots[i + order - 1] - knots[i], knots[i + order] - knots[i + 1]
    rising = a and (u - knots[i]) / a * basis(knots, i, order - 1, u)
    return rising + (b and (knots[i + order] - u) / b * basis(knots, i + 1, order - 1, u))


def weights(knots, order, u):
    u = knots[order - 1] + (knots[-order] - knots[order - 1]) * min(u, 1 - 1e-12)
    return np.array([basis(knots, i, order, u) for i in range(len(knots) - order)])


def spline(type, hull, is_closed=False, **intrinsics):
    made = samples.plain(hull, [range(len(hull))], is_closed)
    for name, value in (intrinsics | {"type": type}).items():
        made.attributes[Owner.PRIMITIVE][f"intrinsic:{name}"] = np.array(
            [value], object if isinstance(value, str) else np.int32
        )
    return made


def asked(geometry, places, code):
    """The points' attributes, after code that has the geometry as its second input."""
    return chain(samples.plain(places), ("attribwrangle", {"snippet": code}, geometry)).points


KNOTS = [0, 0, 0, 0, 1, 1.5, 4, 5, 5, 5, 5]


@pytest.mark.parametrize(
    ("curve", "knots", "order"),
    [
        (spline(PrimType.NURBS_CURVE, HULL, uorder=4, ubasis=text_of({"knots": KNOTS})), KNOTS, 4),
        (spline(PrimType.NURBS_CURVE, HULL, uorder=3), [0, 0, *range(6), 5, 5], 3),
        (spline(PrimType.NURBS_CURVE, HULL, uorder=11), [0] * 7 + [1] * 7, 7),
        (spline(PrimType.NURBS_CURVE, HULL, True, uorder=4), range(14), 4),
        (spline(PrimType.BEZIER_CURVE, HULL, uorder=4), [0] * 4 + [1] * 3 + [2] * 4, 4),
    ],
)
def test_a_curve_has_its_b_splines_shape_and_nearest_places(curve, knots, order):
    us = np.linspace(0, 1, 23)
    wanted = np.array([(row := weights(knots, order, u)) @ HULL[np.arange(len(row)) % 7] for u in us])
    places = np.stack([us, us * 0, us * 0], axis=1)
    np.testing.assert_allclose(asked(curve, places, 'v@at = primuv(1, "P", 0, @P);')["at"], wanted, atol=1e-5)
    found = asked(curve, wanted, 'int n; vector uv; f@d = xyzdist(1, @P, n, uv); v@at = primuv(1, "P", n, uv);')
    assert found["d"].max() < (2e-3 if curve.topology.closed[0] else 2e-4)
    assert curve.topology.closed[0] or np.allclose(found["at"], wanted, atol=2e-4)
    turned = chain(curve, ("reverse", {}))
    back = asked(turned, places, 'v@at = primuv(1, "P", 0, set(1 - @P.x, 0, 0));')["at"]
    assert curve.topology.closed[0] or np.allclose(back, wanted, atol=1e-5)


def test_weights_make_an_exact_arc_which_resamples_evenly():
    arc = spline(PrimType.BEZIER_CURVE, [[1, 0, 0], [1, 1, 0], [0, 1, 0]], uorder=3)
    arc.points.update(Pw=np.float32([1, 0.5**0.5, 1]), heat=np.float32([0, 1, 2]))
    made = chain(arc, ("resample", {"dolength": 0, "dosegs": 1, "segs": 6}))
    angles = np.linspace(0, math.pi / 2, 7)
    np.testing.assert_allclose(made.positions[:, :2], np.stack([np.cos(angles), np.sin(angles)], axis=1), atol=4e-4)
    assert made.points["heat"][::3].tolist() == pytest.approx([0, 1, 2], abs=1e-4) and "Pw" not in made.points
    found = asked(arc, [[0, 0, 0]], "f@l = primarclen(1, {0, 0}, {1, 0}, 0); v@d = primduv(1, 0, {0.5, 0}, 1, 0);")
    assert found["l"][0] == pytest.approx(math.pi / 2, 1e-4)
    assert found["d"][0] == pytest.approx(np.array([-1, 1, 0]) * 2 / (1 + 0.5**0.5), abs=1e-3)


def test_a_surface_is_a_product_of_two_bases():
    hull = np.random.default_rng(1).normal(size=(3, 5, 3))
    surface = spline(PrimType.NURBS_SURFACE, hull.reshape(-1, 3), uorder=4, vorder=3, nu=5)

    def at(u, v):
        return np.einsum("j,i,jik", weights([0, 0, 0, 1, 1, 1], 3, v), weights([0] * 4 + [1] + [2] * 4, 4, u), hull)

    made = chain(surface, ("convert", {"stdswitcher": "divisions", "divu": 2, "divv": 3}))
    np.testing.assert_allclose(made.positions, [at(u / 6, v / 4) for v in range(5) for u in range(7)], atol=1e-5)
    assert faces(made) == faces(chain(("grid", {"rows": 5, "cols": 7})))
    assert asked(surface, [[0.3, 0.8, 0]], 'v@at = primuv(1, "P", 0, @P);')["at"][0] == pytest.approx(
        at(0.3, 0.8), abs=1e-5
    )


@pytest.mark.parametrize("surface", ["quads", "triangles", "alttriangles", "rowcol"])
@pytest.mark.parametrize("shape", ["grid", "torus"])
def test_a_mesh_converts_to_the_polygons_of_the_same_shape(shape, surface):
    parms = {"rows": 4, "cols": 5, "surftype": surface}
    assert chain((shape, parms | {"type": "mesh"})).count(Owner.PRIMITIVE) == 1
    assert_alike(chain((shape, parms | {"type": "mesh"}), ("convert", {"surftype": surface})), chain((shape, parms)))


def test_soups_keep_their_polygons_and_share_vertices():
    box = chain(("box", {}), vex("i@side = @primnum % 2;"))
    soups = chain(box, ("polysoup", {}))
    assert (soups.count(Owner.PRIMITIVE), soups.count(Owner.VERTEX)) == (
        2,
        sum(len({p for f in faces(box)[n::2] for p in f}) for n in (0, 1)),
    )
    assert faces(chain(soups, CONVERT)) == faces(box)[::2] + faces(box)[1::2]
    # A SOP for polygons converts them, and still picks them by their own numbers.
    assert (
        chain(soups, ("polyextrude::2.0", {"group": "1", "dist": 1, "splittype": "elements"})).count(Owner.PRIMITIVE)
        == 3 + 3 * 5
    )
    code = 'int n; vector uv; xyzdist(1, @P, n, uv); v@at = primuv(1, "P", n, uv); i@near = neighbourcount(1, 0);'
    found = asked(soups, [[0.1, 3, 0.2], [-3, 0.3, 0.1]], code)
    assert np.allclose(found["at"], [[0.1, 0.5, 0.2], [-0.5, 0.3, 0.1]], atol=1e-6) and found["near"][0] == 3


def test_tetrahedra_have_a_skin_and_barycentric_places():
    corners = [[0, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, -2]]
    tets = chain(samples.plain(corners), vex('addprim(0, "tet", 0, 1, 2, 3); addprim(0, "tet", 0, 2, 1, 4);', "detail"))
    skin = chain(tets, CONVERT)
    assert len(faces(skin)) == 6 and is_watertight(skin) and enclosed_volume(skin) == pytest.approx(0.5)
    found = asked(tets, [[0.1, 0.2, 0.3]], 'v@at = primuv(1, "P", 1, @P); f@v = primintrinsic(1, "measuredvolume", 1);')
    assert found["at"][0] == pytest.approx([0.1, 0.2, -0.6]) and found["v"][0] == pytest.approx(1 / 3)
    assert chain(tets, ("blast", {"group": "4", "grouptype": "points"})).count(Owner.PRIMITIVE) == 1
    code = """for (int face = -1; face < 5; face++) push(i[]@beyond, tet_adjacent(0, @primnum, face));
        for (int at = 0; at < 4; at++) push(i[]@first, tet_faceindex(0, at));"""
    beside = chain(tets, vex('addprim(0, "poly", 0, 1, 2, 3);', "detail"), vex(code, "primitive"))
    beyond, first = (beside.attributes[Owner.PRIMITIVE][name] for name in ("beyond", "first"))
    assert beyond.values.reshape(3, 6).tolist() == [[-1, -1, -1, -1, 1, -1], [-1, -1, -1, -1, 0, -1], [-1] * 6]
    assert first[0].tolist() == [1, 2, 3, -1]


@pytest.mark.parametrize(
    ("shape", "volume", "area"),
    [
        (("sphere", {"rad": [2, 2, 2], "t": [1, 2, 3]}), 32 / 3 * math.pi, 16 * math.pi),
        (("tube", {"rad": [0, 3], "height": 4, "cap": 1, "r": [10, 20, 30]}), 12 * math.pi, 24 * math.pi),
    ],
)
def test_quadrics_have_their_sizes(shape, volume, area):
    polygons = chain(shape, ("convert", {"lodu": 2, "lodv": 2}))
    assert is_watertight(polygons) and enclosed_volume(polygons) == pytest.approx(volume, 0.005)
    sizes = chain(shape, ("measure::2.0", {}), ("measure::2.0", {"measure": "volume", "attribname": "volume"}))
    assert [sizes.attributes[Owner.PRIMITIVE][name][0] for name in ("area", "volume")] == pytest.approx(
        [area, volume], 5e-4
    )
    np.testing.assert_allclose(*(chain(*each, ("box", {})).positions for each in ([shape], [polygons])), atol=0.005)


def test_a_default_sphere_is_stored_as_houdini_stores_it_and_searched_exactly():
    assert chain(("sphere", {})).attributes[Owner.PRIMITIVE]["intrinsic:transform"].ravel().tolist() == [
        1,
        0,
        0,
        0,
        0,
        -1,
        0,
        1,
        0,
    ]
    places = np.random.default_rng(0).normal(size=(40, 3)) * 2
    code = 'int n; vector uv; f@d = xyzdist(1, @P, n, uv); v@at = primuv(1, "P", n, uv); v@n = prim_normal(1, n, uv);'
    found, radii = asked(("sphere", {}), places, code), np.linalg.norm(places, axis=1)
    np.testing.assert_allclose(found["d"], abs(radii - 1), atol=2e-6)
    np.testing.assert_allclose([found["at"], found["n"]], [places / radii[:, None]] * 2, atol=3e-4)


def test_scatter_covers_copied_spheres_by_area_and_says_where():
    targets = samples.plain([[0, 0, 0], [9, 0, 0]])
    targets.points["pscale"] = np.float32([1, 2])
    spheres = chain(("sphere", {}), ("copytopoints::2.0", {}, targets))
    parms = {"npts": 2000, "relaxpoints": 0, "useprimnumattrib": 1, "useprimuvwattrib": 1}
    code = 'v@at = primuv(1, "P", i@sourceprim, v@sourceprimuv);'
    found = chain(spheres, ("scatter::2.0", parms), ("attribwrangle", {"snippet": code}, spheres)).points
    owners = found["sourceprim"]
    np.testing.assert_allclose(np.linalg.norm(found["P"] - targets.positions[owners], axis=1), owners + 1, atol=2e-6)
    assert (owners == 0).sum() == about(400) and (abs(found["P"][owners == 1, 1]) < 1).sum() == about(800)
    assert np.array_equal(found["at"], found["P"])
    assert (chain(spheres, ("scatter::2.0", parms | {"group": "1"})).points["sourceprim"] == 1).all()


def test_metaballs_add_up():
    pair = chain(("metaball", {}), ("copyxform", {"t": [1, 0, 0]}))
    r = np.array([0.3, 0.7])
    wyvill = 2 * (1 - 22 / 9 * r**2 + 17 / 9 * r**4 - 4 / 9 * r**6).sum()
    assert asked(pair, [[0.3, 0, 0], [5, 0, 0]], "f@w = metaweight(1, @P);")["w"].tolist() == pytest.approx(
        [wyvill, 0], 1e-5
    )
    ball = chain(("metaball", {"rad": [2, 2, 2]}), ("convert", {"lodv": 1}))
    assert is_watertight(ball) and enclosed_volume(ball) == pytest.approx(4 / 3 * math.pi, 0.02)
    assert abs(asked(pair, chain(pair, CONVERT).positions, "f@w = metaweight(1, @P);")["w"] - 1).max() < 0.06
    with pytest.raises(Error, match="kernel wyvill or elendt"):
        chain(("metaball", {"kernel": "blinn"}), CONVERT)


def test_intrinsics_pick_primitives_and_close_polygons():
    mixed = samples.of_other_types(PrimType.SPHERE, PrimType.TUBE)
    assert chain(mixed, ("blast", {"group": "@intrinsic:typename=Sphere"})).attributes[Owner.PRIMITIVE][
        "mark_primitive"
    ].tolist() == [1, 3]
    code = 'setprimintrinsic(0, "closed", @primnum, 0); setprimintrinsic(0, "tubetaper", @primnum, 3.0, "mult");'
    made = chain(mixed, vex(code), vex('s[]@names = detailintrinsic(0, "primitiveattributes");', "detail"))
    assert not made.topology.closed.any() and made.attributes[Owner.PRIMITIVE]["intrinsic:tubetaper"][2] == 1.5
    assert not any(":" in name for name in made.attributes[Owner.DETAIL]["names"][0])
    assert chain(mixed, ("attribdelete", {"primdel": "*"}), CONVERT).count(Owner.PRIMITIVE) > 200


@pytest.mark.parametrize("code", ["addvertex(0, 0, 0);", 'addprim(0, "tet", 0, 0, 0);', 'addprim(0, "tube");'])
def test_code_cannot_give_a_primitive_the_wrong_number_of_vertices(code):
    with pytest.raises(Error, match="must have four vertices"):
        chain(("sphere", {"type": "prim"}), vex(code, "detail"))


def test_a_nurbs_arc_lies_on_its_circle():
    arc = ("circle", {"type": "nurbs", "arc": "openarc", "angle": [30, 300], "rad": [2, 2], "reverse": 0})
    assert len(chain(arc).positions) == 13, "one more than its divisions, as a scene of Houdini's has it"
    positions = chain(arc, CONVERT).positions
    assert np.linalg.norm(positions, axis=1) == pytest.approx(2, 1e-3)
    np.testing.assert_allclose(positions[[0, -1]], [[3**0.5, 1, 0], [1, -(3**0.5), 0]], atol=1e-5)


def test_places_along_a_curve_convert_to_lengths_and_back():
    """A Bezier curve whose x is the cube of u, after a polyline."""
    points = samples.plain(
        [[0, 0, 0], [0, 2, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [8, 0, 0]], [[0, 1], [2, 3, 4, 5]], False
    )
    curves = chain(points, ("convert", {"totype": "bezCurve", "group": "1"}))
    modes = {"UNIT_TO_LEN": 1, "UNIT_TO_UNITLEN": 0.125, "REAL_TO_UNIT": 0.5, "UNITLEN_TO_UNIT": 0.5 ** (1 / 3)}
    modes |= {"LEN_TO_REAL": 2 ** (-4 / 3), "LEN_TO_UNITLEN": 1 / 16}
    calls = ", ".join(f"primuvconvert(1, 0.5, 1, PRIMUV_{mode})" for mode in modes)
    found = asked(
        curves, [[0, 0, 0]], f"f[]@all = array({calls}); f@plain = primuvconvert(1, 0.5, 0, PRIMUV_LEN_TO_UNIT);"
    )
    assert [*found["all"][0], found["plain"][0]] == pytest.approx([*modes.values(), 0.25], abs=1e-3)
