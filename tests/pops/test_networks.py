"""DOP networks as a whole: their time, their wiring, their solvers, and the SOPs that fetch from them."""

import numpy as np
import pytest

import vopgen
from tests.cook.graphs import launches, opened, row, sop, wrangle
from tests.pops.scenes import STEP, after, assert_close, chain, cloud, graph_of, keys, mesh, node, simulated

ONE = {"P": [[0.0, 0, 0]], "v": [[0.0, 0, 0]]}
ONCE = {"constantactivate": 0, "impulserate": 2, "impulseactiveate": {"expr": "$SF == 1"}, "var": 0}


def test_the_times_that_code_sees():
    code = "v@steps = set(@TimeInc, @SimTime, @SimFrame); @when = @Time; i@runs++;"
    network = {"startframe": 5, "substep": 2, "timescale": 3}
    made = simulated(chain(("popwrangle", {"snippet": code})), ONE, network=network, solver={"timescale": 0.5})
    particles = after(made, 8)
    assert_close(particles["steps"], [[STEP * 3 / 2 * 0.5, 3 * STEP * 3, 7]])
    assert_close([particles["when"], particles["runs"], particles["age"]], [[7 * STEP], [7], [7 * STEP * 0.75]])


def test_parms_can_be_set_keyed_and_worked_out():
    pops = chain(("popforce", {"force": (keys((1, 1), (3, 3)), {"expr": 'ch("../../dials/lift") * $F'}, 0)}))
    made = simulated({}, ONE, before=pops, sops={"dials": sop("null", lift=2)}, gravity=(0, 0, -1))
    assert_close(after(made, 3)["v"] / STEP, [[6, 12, -3]])
    made.parameters.update({"net/popforce1/activate": 0, "net/last/forcez": -10})
    assert_close(after(made)["v"] / STEP, [[6, 12, -13]])
    made.parameters.update({"net/popforce1/activate": 1, "net/popforce1/amp": 50, "net/last/force": 0})
    assert abs(after(made)["v"][0, 2] / STEP + 13) > 0.1


@pytest.mark.parametrize(("operation", "total"), [("initial", 3), ("always", 6)])
def test_animated_gravity_counts_only_if_it_is_set_always(operation, total):
    graph = graph_of({}, body={"initial_geo": "/start"}, gravity=({"expr": "$F"}, 0, 0))
    graph["nodes"]["net"]["body"]["last"]["parms"]["defaultparmop"] = operation
    assert_close(after(vopgen.Simulation(graph, "cpu", {"start": ONE}), 3)["v"], [[total * STEP, 0, 0]])


def test_the_drag_and_uniform_force_dops():
    graph = graph_of({}, body={"initial_geo": "/start"})
    graph["nodes"]["net"]["body"] |= {
        "push": node("uniformforce", {"force": (4, 0, 0)}, ["merge"]),
        "other": node("gravity", {"group": "someone_else"}, ["push"]),
        "last": node("drag", {"vel": (0, 1, 0), "forcescale": 3}, ["other"]),
    }
    v = cloud()["v"]
    made = vopgen.Simulation(graph, "cpu", {"start": cloud(mass=np.full(200, 2.0))})
    assert_close(after(made)["v"], v + STEP * ([4, 0, 0] + 3 * ([0, 1, 0] - v)) / 2)


def test_forces_and_the_integration_are_one_kernel():
    pops = chain(("popforce", {"amp": 1}), ("popwind", {}), ("popaxisforce", {}), ("popcolor", {}))
    made = simulated({}, cloud(), before=pops, gravity=(0, -9, 0), colliders=[("groundplane", {})])
    made.step(3)
    nodes = launches(made)
    made.step()
    assert len(made.timings) == 1 and len(nodes()) == 5


def test_switches_bypasses_subnets_and_reference_streams():
    def marking(name, *sources, **fields):
        return "popwrangle", {"snippet": f"i@{name}++;"}, list(sources), fields

    pops = {
        "left": ("poplocation", ONCE, []),
        "right": ("poplocation", ONCE, []),
        "early": marking("early", "left"),
        "late": marking("late", "left"),
        "which": ("switch", {"input": {"expr": "$F > 1"}}, ["early", "late"]),
        "skipped": marking("skipped", "right", bypass=True),
        "box": ("subnet", {}, ["skipped"], {"body": {"inner": node(*marking("inner", "skipped"))}, "result": "inner"}),
        "referring": marking("referring", None, "which"),
        "all": ("merge", {}, ["which", "box", "referring"]),
    }
    particles = after(simulated(pops), 3)
    counts = {name: particles[name].tolist() for name in ("early", "late", "inner", "referring")}
    assert counts == {"early": [1, 1, 0, 0], "late": [2, 2, 0, 0], "inner": [0, 0, 3, 3], "referring": [3, 3, 0, 0]}
    assert "skipped" not in particles


def test_a_wrangle_can_read_another_geometry_as_its_first_input():
    code = '@P = point(0, "P", 1); i@own = npoints(1); addpoint(0, {5, 5, 5});'
    pops = chain(("popwrangle", {"snippet": code, "bindinputmenu1": "first", "bindinputmenu2": "self"}))
    particles = after(simulated(pops, ONE, inputs={"first": {"P": np.eye(3)}}))
    assert particles["P"].tolist() == [[0, 1, 0], [5, 5, 5]] and particles["own"][0] == 1


def test_expressions_follow_the_wires_of_dops():
    source = ONCE | {"soppath": {"expand": '`dopcontextgeo(".", 1)`'}, "emittype": "point", "group": "new"}
    marking = {"snippet": "i@marks++;", "usegroup": 1, "partgroup": {"expand": '`chs(opinputpath(".", 0) + "/group")`'}}
    pops = {
        "source": ("popsource::2.0", source, []),
        "other": ("popforce", {}, []),
        "mark": ("popwrangle", marking, ["source"]),
        "all": ("merge", {}, ["source", "other", "mark"]),
    }
    assert after(simulated(pops, inputs={"second": ONE}), 3)["marks"].tolist() == [1, 1]


def test_a_sop_that_feeds_a_network_can_fetch_its_last_step():
    sops = {"last": sop("dopimport", doppath="/net", objpattern="body"), "moved": wrangle("@P.x += 1;", "last")}
    pops = chain(("popsource::2.0", {"soppath": "/moved", "emittype": "allpoint"}))
    assert after(simulated(pops, ONE, sops=sops), 2)["P"][:, 0].tolist() == [0, 1, 1, 2]


def test_a_primitive_sphere_emits_from_its_surface_or_from_its_one_point():
    def emitted(kind):
        pops = chain(("popsource::2.0", {"usecontextgeo": "first", "emittype": kind}))
        return after(simulated(pops, sops={"first": node("sphere", {"type": "prim", "rad": 2})}))

    assert_close(np.linalg.norm(emitted("surface")["P"], axis=1), 2, 0.01)
    assert np.unique(emitted("allpoint")["P"]).tolist() == [0]


def test_a_wrangles_own_bindings():
    parms = {"snippet": "@heat = 2;", "bindings": 1, "binddata1": "temperature", "bindparm1": "heat"}
    particles = after(simulated(chain(("popwrangle", parms)), ONE))
    assert particles["temperature"].tolist() == [2] and "heat" not in particles


def test_a_source_can_leave_out_what_would_overlap():
    source = {"emittype": "allpoint", "usecontextgeo": "first", "removeoverlap": "existing"}
    points = {"P": [[0.0, 0, 0], [0, 5, 0]], "v": [[0.0, 0, 0], [24, 0, 0]], "pscale": [0.7, 0.7]}
    particles = after(simulated(chain(("popsource::2.0", source)), inputs={"first": points}), 5)
    assert_close(particles["P"], [[0, 0, 0], [4, 5, 0], [2, 5, 0], [0, 5, 0]])


def sop_solver(code, **parms):
    body = {"geometry": sop("dopimport"), "change": wrangle(code, "geometry"), "out": sop("output", "change")}
    return sop("sopsolver::2.0", body=body, **parms)


def test_a_multiple_solver_runs_its_solvers_in_turn():
    dops = {
        "particles": sop("popobject", initial_geo="../../points"),
        "move": sop("popsolver::2.0"),
        "aim": sop_solver("@v = set(0, 24 + 24 * @P.y, 0); if (@P.y > 2) removepoint(0, 0);"),
        "count": sop("geometrywrangle", bindclass="detail", snippet="i@steps++;"),
        "all": sop("multisolver", "particles", "move", "aim", "count"),
    }
    made = opened({"points": row(3), "net": sop("dopnet", body=dops)})
    particles = after(made, 4)  # the SOP Solver waits on the first frame
    assert_close(particles["P"], [[1, 3, 0], [2, 3, 0]])
    assert particles["detail/steps"].tolist() == [4]


def test_an_empty_object_holds_several_geometries():
    dops = {
        "thing": sop("emptyobject", solvefirstframe=False),
        "one": sop("sopgeo", "thing", soppath="/few"),
        "two": sop("sopgeo", "one", soppath="/many", dataname="Other"),
        "up": sop_solver("@P.y += 1;"),
        "along": sop_solver("@P.z += @TimeInc;", datapath="Other"),
        "all": sop("multisolver", "two", "up", "along"),
    }
    made = opened(
        {"few": row(1), "many": row(2), "net": sop("dopnet", body=dops, numobj=2, dataname2="Other", timescale=2)}
    )
    assert_close(after(made)["P"], [[0, 0, 0], [0, 0, 0], [1, 0, 0]])
    assert_close(after(made, 3)["P"], [[0, 3, 0], [0, 0, 6 * STEP], [1, 0, 6 * STEP]])


@pytest.mark.filterwarnings("ignore:.*collide as points")
def test_objects_are_fetched_by_name(tmp_path):
    dops = {
        "wall": sop("staticobject", soppath="/wall"),
        "smoke": sop("smokeobject"),
        "sparks": sop("popobject"),
        "source": node("poplocation", ONCE | {"t": (0, 5, 0)}),
        "solver": sop("popsolver::2.0", "sparks", None, "source"),
        "dust": sop("popobject", initial_geo="/points", createframe=3),
        "idle": sop("popsolver::2.0", "dust"),
        "all": sop("merge", "wall", "solver", "idle", "smoke"),
    }
    fields = {"doppath": "../net", "fields": 1, "fieldname1": "Geometry"}
    nodes = {"wall": sop("input"), "points": row(4), "net": sop("dopnet", body=dops)}
    nodes |= {
        "by_node": sop("dopio", dopnode="../net/idle", delete_attributes="age", **fields),
        "by_name": sop("dopimportfield", defobj="sparks", **fields),
        "some": sop("dopimport::2.0", doppath="../net", objpattern="* ^smoke"),
    }
    made = opened(nodes, inputs={"wall": mesh(np.eye(3), [[0, 1, 2]])})
    assert [made.cook("some", frame).count() for frame in (0, 2, 3)] == [0, 5, 9]
    assert [made.cook(name, 3).count() for name in ("by_node", "by_name")] == [4, 2]
    assert "age" not in made.cook("by_node", 3) and "age" in made.cook("by_name", 3)
    with pytest.raises(vopgen.Error, match="net/smoke': the smokeobject DOP is not supported"):
        made.cook("net", 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"emit": node("popsource::2.0", {})}, "net/emit': it has no geometry; name a SOP in soppath, or choose"),
        ({"emit": node("popsource::2.0", {"usecontextgeo": "third"})}, "an input of the network that has no wire"),
        ({"emit": node("popsource::2.0", {"usecontextgeo": "first"})}, "only points, and so no surface"),
        ({"merge": node("merge", {}, ["solver", "collider0"])}, "'collider0' is no obstacle here"),
        ({"collider0": node("staticobject", {})}, "net/collider0': it has no geometry"),
    ],
)
def test_a_slip_that_leaves_a_dop_idle_gets_a_warning(interpreted, changes, message):
    graph = graph_of({"emit": ("poplocation", ONCE)}, colliders=[("groundplane", {})], sops={"first": row(3)})
    graph["nodes"]["net"]["body"] |= changes
    with pytest.warns(UserWarning, match=message):
        vopgen.Simulation(graph, "cpu").cook("net", 2)


@pytest.mark.parametrize("wires", [["emit", None, "body"], [None, None, "emit"]])
def test_a_solver_without_its_object_is_explained(wires):
    graph = graph_of({"emit": ("poplocation", ONCE)}, network={"objname1": "*"})
    graph["nodes"]["net"]["body"]["solver"]["inputs"] = wires
    with pytest.raises(vopgen.Error, match="Wire a POP Object into a POP Solver's first input"):
        vopgen.Simulation(graph, "cpu").cook("net", 2)
