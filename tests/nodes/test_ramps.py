import colorsys

import numpy as np
import pytest
from scipy import interpolate

import vopgen
from tests.harness import export, graph_of, node, run_nodes

X = np.linspace(-0.2, 1.2, 281).astype(np.float32) + np.float32(1e-4)
AT = np.clip(X, 0, 1).astype(float)
XS = np.array([0.05, 0.2, 0.3, 0.55, 0.6, 0.8, 0.95])
YS = np.array([0.3, 1.0, 0.9, -0.5, 0.1, 0.15, 2.0])
HELD = np.clip(AT, XS[0], XS[-1])
EVEN = np.interp(AT, XS, np.arange(7))  # the position as a number of points


def points(xs, ys, kinds="linear"):
    kinds = [kinds] * len(xs) if isinstance(kinds, str) else kinds
    rows = zip(np.asarray(xs).tolist(), np.asarray(ys).tolist(), kinds, strict=True)
    return [{"position": x, "value": y, "interpolation": kind} for x, y, kind in rows]


def ramp(*described, **fields):
    return {"type": "ramp", "value": points(*described), **fields}


def look_up(ramps, target, x=X):
    nodes = {name: node("rampparm", {"input": "in.x"}, parmname=name) for name in ramps}
    found = run_nodes(nodes, [f"{name}.ramp" for name in ramps], {"x": x}, target, parameters=ramps)
    return {name: found[f"{name}.ramp"] for name in ramps}


def bspline():
    knots = np.r_[[XS[0]] * 3, XS, [XS[-1]] * 3]
    greville = np.convolve(knots[1:-1], np.ones(3) / 3, "valid")
    return interpolate.BSpline(knots, np.interp(greville, XS, YS), 3)(HELD)


def test_each_kind_matches_scipy(target):
    secants = np.diff(YS) / np.diff(XS)
    chords = np.r_[secants[0] / 2, (YS[2:] - YS[:-2]) / (XS[2:] - XS[:-2]), secants[-1] / 2]
    expected = {
        "constant": interpolate.interp1d(XS, YS, "previous")(HELD),
        "linear": np.interp(AT, XS, YS),
        "catmull-rom": interpolate.CubicHermiteSpline(XS, YS, chords)(HELD),
        "bezier": interpolate.BPoly(np.c_[YS[:4], YS[3:]], [0, 3, 6])(EVEN),
        "hermite": interpolate.CubicHermiteSpline([0, 2, 4, 6], YS[::2], np.r_[YS[1::2] - YS[:-1:2], 0])(EVEN),
        "bspline": bspline(),
    }
    found = look_up({kind: ramp(XS, YS, kind) for kind in (*expected, "monotonecubic")}, target)
    for kind, values in expected.items():
        np.testing.assert_allclose(found[kind], values, atol=5e-6, err_msg=kind)
    for low, high, rise in zip(XS, XS[1:], np.diff(YS), strict=False):
        inside = found["monotonecubic"][(low <= X) & (high >= X)]
        assert (np.diff(inside) * np.sign(rise) >= -1e-6).all()
        np.testing.assert_allclose(inside[0], np.interp(low, XS, YS), atol=2e-3)
    assert abs(found["monotonecubic"] - expected["linear"]).max() > 0.05


def test_colours_steps_and_long_ramps(target):
    rng = np.random.default_rng(0)
    colours, many = rng.random((7, 3)), np.sort(rng.random(200, np.float32))
    shades = rng.random((200, 3))
    ramps = {
        "rgb": ramp(XS, colours),
        "hsv": ramp(XS, colours, color_space="hsv"),
        "long": ramp(many, shades),
        "one": ramp([0.4], [7], "bspline"),
        "step": ramp([0, 0.5, 0.5, 1], [0, 1, 5, 3], "bspline"),
        "mixed": ramp([0, 0.5, 1], [1, 2, 4], ["constant", "linear", "bezier"]),
    }
    found = look_up(ramps, target)
    hsv = interpolate.interp1d(XS, [colorsys.rgb_to_hsv(*colour) for colour in colours], axis=0)(HELD)
    expected = {
        "rgb": interpolate.interp1d(XS, colours, axis=0)(HELD),
        "hsv": [colorsys.hsv_to_rgb(*each) for each in hsv],
        "long": np.transpose([np.interp(AT, many, column) for column in shades.T]),
        "one": np.full(len(X), 7),
        "step": np.where(AT < 0.5, 2 * AT, 7 - 4 * AT),
        "mixed": np.where(AT < 0.5, 1, 4 * AT),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=5e-6, err_msg=name)


def test_an_edit_or_a_keyframe_takes_effect(fast_target):
    keys = [{"frame": 1, "value": points([0, 1], [0, 1])}, {"frame": 3, "value": points([0, 1], [2, 5])}]
    nodes = {"x": node("bind", parmname="x"), "r": node("rampparm", {"input": "x.x"}), "y": export("y", "r.ramp")}
    graph = graph_of(nodes, parameters={"ramp": {"type": "ramp", "keys": keys}}, frames={"start": 1, "end": 9})
    x = np.array([0, 0.25, 1, np.nan, np.inf], np.float32)
    simulation = vopgen.Simulation(graph, fast_target, {"g": {"x": x}})
    for expected in ([0, 0.25, 1, 0, 1], [1, 1.5, 3, 1, 3]):
        simulation.step()
        assert simulation.geometry["g"]["y"].tolist() == expected
    simulation.parameters["ramp"] = points([0, 0.25, 1], [4, 8, 6], "constant")
    simulation.step()
    assert simulation.geometry["g"]["y"].tolist() == [4, 8, 6, 4, 6]


def test_a_node_declares_its_ramp(fast_target):
    saved = {"rampfloatdefault": 3, "rampfloatdefault2pos": 0.5, "rampfloatdefault2value": 4, "ramptype": "flt"}
    parms = {
        "plain": {},
        "saved": saved | {"rampcolordefault": 2, "rampfloatdefault3value": 2},
        "listed": {"rampfloatdefault": points([0, 1], [3, 5])},
        "colour": {"rampcolordefault2c": [1, 0.5, 0]},
    }
    nodes = {name: node("rampparm", {"input": "in.x"}, parmname=name, **each) for name, each in parms.items()}
    found = run_nodes(nodes, [f"{name}.{name}" for name in nodes], {"x": X}, fast_target)
    expected = [AT, np.interp(AT, [0, 0.5, 1], [0, 4, 2]), 3 + 2 * AT, np.outer(AT, [1, 0.5, 0])]
    for actual, values in zip(found.values(), expected, strict=True):
        np.testing.assert_allclose(actual, values, atol=1e-6)


@pytest.mark.parametrize(
    ("parms", "message"),
    [
        ({"rampfloatdefault": 10**9}, "number of points"),
        ({"rampfloatdefault1interp": "lineal"}, "did you mean 'linear'"),
        ({"rampcolortype": "lab"}, "rampcolortype"),
        ({"parmname": "gain"}, "is not a ramp"),
    ],
)
def test_a_bad_ramp_is_named(parms, message):
    with pytest.raises(vopgen.Error, match=message):
        run_nodes(
            {"r": node("rampparm", **parms)}, ["r.ramp"], {"x": X}, parameters={"gain": {"type": "float", "value": 1}}
        )
