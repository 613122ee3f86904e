"""Run-over classes, groups, bindings, and reads by index. The expected values are worked out from this drawing.

0 --- 1 --- 2     the quads 0 (0 1 4 3) and 1 (1 2 5 4), the open line 2 (5 6), and the loose point 7
|  0  |  1  |
3 --- 4 --- 5 --- 6     7
"""

# ruff: noqa: E501  (one case a line)

import numpy as np
import pytest

import vopgen
from tests.harness import export, node
from tests.vex.running import check_cases, lists, ragged, run
from vopgen.data import GeometryData, Topology, Volume, box_transform
from vopgen.types import Owner

FACES = [[0, 1, 4, 3], [1, 2, 5, 4], [5, 6]]
POINT_OF = [point for face in FACES for point in face]
FACE_OF = [number for number, face in enumerate(FACES) for _ in face]
POSITIONS = [[0, 1, 0], [1, 1, 0], [2, 1, 0], [0, 0, 0], [1, 0, 0], [2, 0, 0], [3, 0, 0], [4, 0, 0]]
KINDS = [7, 5, 7, 5, 7, 9, 5, 7]


def mesh():
    attributes = {
        Owner.POINT: {
            "P": np.float32(POSITIONS),
            "kind": np.int32(KINDS),
            "id": np.int32([10, 11, 12, 13, 14, 15, 16, 17]),
            "group_top": np.int32([1, 1, 1, 0, 0, 0, 0, 0]),
            "list": ragged([range(n) for n in range(8)]),
        },
        Owner.VERTEX: {"weight": np.arange(10, dtype=np.float32) / 2},
        Owner.PRIMITIVE: {"name": np.array(["left", "right", "left"], object), "group_line": np.int32([0, 0, 1])},
        Owner.DETAIL: {"gain": np.float32([2.5]), "words": ragged([["a", "b"]], object)},
    }
    return GeometryData(attributes, Topology(np.int32([0, 4, 8, 10]), np.int32(POINT_OF), np.bool_([1, 1, 0])))


def each(*values):
    return values.__getitem__


def test_reads_of_any_element(fast_target):
    cases = {
        'v: point(0, "P", @ptnum * 2 - 1)': lambda n: POSITIONS[2 * n - 1] if 0 < n < 5 else [0, 0, 0],
        'f: point(geoself(), "missing", 0) + detail(@OpInput1, "gain") + detail("opinput:0", "gain", 0)': 5,
        's: prim(0, "name", @ptnum)': each("left", "right", "left", *[""] * 5),
        'f: int geo = 0; length(point(geo, "P", 3) - point(@OpInput1, "P", 0))': 1,
        'v: prim(0, "P", 1)': [1.5, 0.5, 0],
        'f[]: array(vertex(0, "weight", @ptnum), vertex(0, "weight", 1, 2))': lambda n: [n / 2, 3],
        'i[]: point(0, "list", 7 - @ptnum)': lambda n: list(range(7 - n)),
        's[]: detail(0, "words")': ["a", "b"],
        'i[]: int ok; int k = pointattrib(0, "kind", @ptnum + 6, ok); array(k, ok)': each([5, 1], [7, 1], *[[0, 0]] * 6),
        'i[]: int a, b, c; string s = primattrib(0, "name", 0, a); float f = vertexattrib(0, "no", 0, b); f = detailattrib(0, "gain", 0, c); array(a, b, c, f)': [1, 0, 1, 2],
        'f: int ok; attrib(0, "vertex", "weight", 3) + getattrib(0, "point", "kind", 5, ok)': 10.5,
        'i[]: array(haspointattrib(0, "list"), hasprimattrib(0, "kind"), hasvertexattrib(0, "weight"), hasdetailattrib(0, "gain"), hasattrib(0, "pointgroup", "top"))': [1, 0, 1, 1, 1],
        'i[]: array(pointattribtype(0, "list"), primattribtype(0, "name"), vertexattribtype(0, "weight"), detailattribtype(0, "no"), attribtype(0, "point", "kind"))': [3, 2, 1, -1, 0],
        'i[]: array(pointattribsize(0, "P"), primattribsize(0, "no"), vertexattribsize(0, "weight"), detailattribsize(0, "gain"), attribsize(0, "point", "id"))': [3, 0, 1, 1, 1],
        "i[]: array(npoints(0), nprimitives(0), nvertices(0), ninputs())": [8, 3, 10, 1],
        'i: findattribval(0, "point", "kind", 7, @ptnum)': each(0, 2, 4, 7, -1, -1, -1, -1),
        'i[]: findattribval(0, "prim", "name", "left")': [0, 2],
        'i: findattribvalcount(0, "point", "kind", i@kind)': lambda n: KINDS.count(KINDS[n]),
        'i[]: array(nuniqueval(0, "point", "kind"), uniqueval(0, "point", "kind", 2))': [3, 9],
        's[]: uniquevals(0, "prim", "name")': ["left", "right"],
        'i[]: array(idtopoint(0, 17 - @ptnum), idtoprim(0, 2), nametoprim(0, "right"), nametopoint(0, "a"))': lambda n: [7 - n, 2, 1, -1],
        'i[]: array(inpointgroup(0, "top", @ptnum), @group_top, inprimgroup(0, "line", 2), invertexgroup(0, "0-3", @ptnum))': lambda n: [n < 3, n < 3, 1, n < 4],
        'i[]: array(npointsgroup(0, "top"), nprimitivesgroup(0, "!line"), nverticesgroup(0, "@weight>3"))': [3, 2, 3],
        'i[]: expandpointgroup(0, "top ^1 @kind=9")': [0, 2, 5],
        'i[]: expandprimgroup(0, "line")': [2],
        'i[]: expandvertexgroup(0, "")': list(range(10)),
        's[]: array(attribclass(0, "name"), attribclass(0, "list"), attribclass(0, "no"))': ["prim", "point", ""],
        'i[]: array(isbound("kind"), isbound("list"), isbound("no"))': [1, 1, 0],
    }  # fmt: skip
    check_cases(cases, mesh(), fast_target)


def test_topology(fast_target):
    def on_point(n):
        return [vertex for vertex, point in enumerate(POINT_OF) if point == n]

    neighbours = [[1, 3], [0, 2, 4], [1, 5], [0, 4], [1, 3, 5], [2, 4, 6], [5], []]
    after = [1, 2, 3, 0, 5, 6, 7, 4]
    twin = [0, 7, 2, 3, 4, 5, 6, 1]
    cases = {
        "i[]: neighbours(0, @ptnum)": each(*neighbours),
        "i[]: array(neighbourcount(0, @ptnum), neighbour(0, @ptnum, 1))": lambda n: [len(neighbours[n]), [*neighbours[n], -1, -1][1]],
        "i[]: primpoints(0, @ptnum - 1)": each([], *FACES, [], [], [], []),
        "i[]: primvertices(0, 1)": [4, 5, 6, 7],
        "i[]: polyneighbours(0, @ptnum)": each([1], [0], *[[]] * 6),
        "i[]: pointvertices(0, @ptnum)": on_point,
        "i[]: pointprims(0, @ptnum)": lambda n: [FACE_OF[vertex] for vertex in on_point(n)],
        "i: pointvertex(0, @ptnum)": lambda n: [*on_point(n), -1][0],
        "i[]: array(primpoint(0, 1, @ptnum), primvertex(0, 1, @ptnum), vertexindex(0, 0, 2))": lambda n: [FACES[1][n], 4 + n, 2] if n < 4 else [-1, -1, 2],
        "i: primvertexcount(0, @ptnum)": each(4, 4, 2, -1, -1, -1, -1, -1),
        "i[]: array(vertexpoint(0, @ptnum), vertexprim(0, @ptnum), vertexprimindex(0, @ptnum))": lambda v: [POINT_OF[v], v // 4, v % 4],
        "i[]: array(vertexnext(0, 1), vertexnext(0, 4), vertexprev(0, 4), vertexprev(0, 1), vertexpoint(0, 99))": [4, -1, 1, -1, -1],
        "i[]: int h = vertexhedge(0, @ptnum); array(hedge_srcvertex(0, h), hedge_dstvertex(0, h), hedge_presrcvertex(0, h), hedge_postdstvertex(0, h))": lambda v: [v, after[v], after.index(v), after[after[v]]],
        "i[]: int h = vertexhedge(0, @ptnum); array(hedge_srcpoint(0, h), hedge_dstpoint(0, h), hedge_presrcpoint(0, h), hedge_postdstpoint(0, h))": lambda v: [POINT_OF[w] for w in (v, after[v], after.index(v), after[after[v]])],
        "i[]: int h = vertexhedge(0, @ptnum); array(hedge_srcvertex(0, hedge_next(0, h)), hedge_srcvertex(0, hedge_prev(0, h)), hedge_prim(0, h))": lambda v: [after[v], after.index(v), v // 4],
        "i[]: int h = vertexhedge(0, @ptnum); array(hedge_srcvertex(0, hedge_nextequiv(0, h)), hedge_equivcount(0, h), hedge_isprimary(0, h), hedge_srcvertex(0, hedge_primary(0, h)))": lambda v: [twin[v], 1 + (twin[v] != v), v != 7, min(v, twin[v])],
        "i[]: int h = pointhedge(0, 1, 4); array(hedge_prim(0, h), hedge_isequiv(0, h, pointhedge(0, 4, 1)), pointhedge(0, 1, 0), hedge_srcpoint(0, pointedge(0, 1, 0)))": [0, 1, -1, 0],
        "i[]: int h = pointhedge(0, 1); array(hedge_dstpoint(0, h), hedge_dstpoint(0, pointhedgenext(0, h)), hedge_prim(0, primhedge(0, 1)), hedge_isvalid(0, h), hedge_isvalid(0, -1))": [4, 2, 1, 1, 0],
    }  # fmt: skip
    check_cases(cases, mesh(), fast_target)


def test_measures(fast_target):
    def of_primitives(*values):
        return each(*values, *[type(values[0])()] * 5)

    diagonal = float(np.float32(2**0.5))
    cases = {
        'f: primintrinsic(0, "measuredarea", @ptnum)': of_primitives(1, 1, 0),
        'f: primintrinsic(0, "measuredperimeter", @ptnum)': of_primitives(4, 4, 1),
        'i: primintrinsic(0, "closed", @ptnum) + 10 * primintrinsic(0, "vertexcount", @ptnum)': of_primitives(41, 41, 20),
        'i: primintrinsic(0, "typeid", @ptnum) + 10 * primintrinsic(0, "indexorder", @ptnum)': of_primitives(1, 11, 21),
        's: primintrinsic(0, "typename", @ptnum)': of_primitives("Poly", "Poly", "Poly"),
        'i[]: primintrinsic(0, "vertexpoints", @ptnum)': of_primitives(*FACES),
        'f[]: primintrinsic(0, "bounds", 1)': [1, 2, 0, 1, 0, 0],
        'f[]: detailintrinsic(0, "bounds")': [0, 3, 0, 1, 0, 0],
        'i: detailintrinsic(0, "pointcount") * detailintrinsic(0, "primitivecount")': 24,
        's[]: detailintrinsic(0, "pointattributes")': ["P", "id", "kind", "list"],
        's: string s; foreach (string g; detailintrinsic(0, "pointgroups")) if (inpointgroup(0, g, @ptnum)) s += g; s': lambda n: "top" * (n < 3),
        "i[]: primfind(0, @P - 0.25, @P + 0.25)": each([0], [0, 1], [1], [0], [0, 1], [1, 2], [2], []),
        'i[]: primfind(0, "line", {0, 0, 0}, {9, 9, 9})': [2],
        'f[]: int to; float d = surfacedist(0, "top", "P", @ptnum, to, "edge"); array(d, to)': each([0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [1, 2], [2, 2], [-1, -1]),
        'f: int to; surfacedist(1, "top", "P", @ptnum, 2.2, to, "surface")': each(0, 1, 2, 1, diagonal, -1, -1, -1),
    }  # fmt: skip
    corner = mesh()
    corner.points["group_top"] = np.int32([1, 0, 0, 0, 0, 0, 0, 0])
    check_cases(cases, mesh(), fast_target, others=[corner])


@pytest.mark.parametrize(
    ("owner", "code", "expected"),
    [
        ("point", "@elemnum, @numelem, @ptnum, @numprim, f@gain", [[n, 8, n, 3, 2.5] for n in range(8)]),
        ("primitive", '@primnum, @numvtx, @P.x, @name == "left"', [[0, 4, 0.5, 1], [1, 4, 1.5, 0], [2, 2, 2.5, 1]]),
        (
            "vertex",
            "@vtxnum, @ptnum, @primnum, @weight, i@kind",
            [[v, POINT_OF[v], FACE_OF[v], v / 2, KINDS[POINT_OF[v]]] for v in range(10)],
        ),
        ("detail", "@numpt, @gain, len(s[]@words), @Frame, @Time", [[8, 2.5, 2, 1, 0]]),
    ],
)
def test_each_class(owner, code, expected, fast_target):
    assert lists(run(f"f[]@seen = array({code});", mesh(), fast_target, step={"class": owner})["seen"]) == expected


def test_numbers(fast_target, capsys):
    run('if (@elemnum >= @numelem - 2) printf("%d;", @elemnum);', 1, fast_target, step={"class": "number", "count": 70})
    assert "68;69;" in capsys.readouterr().out


def test_voxels(fast_target):
    box = box_transform([0, 0, 0], [4, 3, 2])
    volumes = {"density": Volume(np.ones((2, 3, 4), np.float32), box), "vel": Volume(np.zeros((2, 3, 4, 3)), box)}
    code = "@density += @ix + 10 * @iy + 100 * @iz + @resx * f@opinput1_density; v@spare = @P; v@vel = @spare; 3@m = 1;"
    found = run(code, GeometryData(volumes=volumes), fast_target, others=[GeometryData(volumes=volumes)])
    z, y, x = np.indices((2, 3, 4))
    np.testing.assert_array_equal(found["density"], 5 + x + 10 * y + 100 * z)
    np.testing.assert_array_equal(found["vel"], np.stack([x, y, z], -1) + 0.5)
    with pytest.raises(vopgen.Error, match="did you mean 'density'"):
        run("@denisty = @denisty * 2;", GeometryData(volumes=volumes), fast_target)


def test_a_group_prototypes_and_reads_from_before_the_pass(target):
    code = """vector @tint = {1, 3, 5};
    int @kind = 99;
    float @made;
    @tint.x = @kind;
    @kind = point(0, "kind", @ptnum - 1);
    @group_top = @ptnum == 5;
    append(i[]@list, -1);
    if (@ptnum == 2) return;
    s@label = "p" + itoa(@ptnum);"""
    found, inside = run(code, mesh(), target, step={"group": "top ^0 @kind=9"}), (1, 2, 5)
    assert found["tint"].tolist() == [[KINDS[n] if n in inside else 1, 3, 5] for n in range(8)]
    assert found["kind"].tolist() == [KINDS[n - (n in inside)] for n in range(8)]
    assert found["group_top"].tolist() == [1, 0, 0, 0, 0, 1, 0, 0]
    assert lists(found["list"]) == [[*range(n), *[-1] * (n in inside)] for n in range(8)]
    assert found["label"].tolist() == ["", "p1", "", "", "", "p5", "", ""]
    assert found["made"].tolist() == [0] * 8


@pytest.mark.parametrize(
    ("match", "rows"), [({}, [2, None, 0]), ({"match": ""}, [0, 1, 2]), ({"match": "name"}, [1, 1, None])]
)
def test_other_inputs_match_by_id_or_number(match, rows, fast_target):
    own = {"id": np.int32([5, 6, 7]), "name": np.array(["b", "b", "z"], object)}
    other = {"id": np.int32([7, 8, 5]), "name": np.array(["a", "b", "c"], object), "x": np.float32([1, 2, 3])}
    other["list"] = ragged([[1], [2], [3]])
    networks = {
        "net": {"vex": "@x = @opinput1_x; i[]@list = i[]@opinput1_list;", **match},
        "bind": {"nodes": {"in": node("bind", parmname="opinput1_x"), "out": export("y", "in.opinput1_x")}, **match},
    }
    steps = [{"run": name, "over": "g", "inputs": ["in0"]} for name in networks]
    found = run("", own, fast_target, others=[other], networks=networks, steps=steps)
    assert found["x"].tolist() == found["y"].tolist() == [0 if row is None else row + 1 for row in rows]
    assert lists(found["list"]) == [[] if row is None else [row + 1] for row in rows]
