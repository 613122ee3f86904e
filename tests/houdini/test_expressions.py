import math
import random

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from tests.houdini.scene_writer import Channel, SceneWriter, expression, keys, ramp
from vopgen import Error, Simulation
from vopgen.cook.channels import components
from vopgen.cook.context import Context
from vopgen.cook.engine import Cooking
from vopgen.graph.expressions import maths, matrices

MENU = 'parm { name "mode" type ordinal menu { "low" "Low" "high" "High" } }'


@pytest.fixture
def value(tmp_path):
    """Evaluates a parm on /obj/geo/probe12."""

    def evaluate(parm, frame=1, **more):
        writer = SceneWriter()
        parms = {"t": (1, 2, expression("$F * 10")), "on": "on", "mode": "high", "word": "poly", "path": "../probe12"}
        writer.node("control", "null", parms=parms | ramp("r", (0, 2, "linear"), (1, 4, "linear")), spares=MENU)
        writer.node("probe12", "null", {"input1": "control"}, parms={"x": parm, **more})
        engine = Simulation(writer.save(tmp_path), "cpu", node="/obj/geo/control").engine
        node = engine.graph.nodes["/obj/geo/probe12"]
        return components(Cooking(engine, node, Context(frame)), node, node.parms["x"])[0]

    return evaluate


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("1 + 2 * 3 - 8 / 4 / 2", 6),
        ("2 * 3 ^ 2 + -(1)", 17),
        ("-3 % 5 + 1 / 0", 2),
        ("1 < 2 && 2 >= 3 || !0", 1),
        ("$F + $FF + $T * $FPS + @Frame", 13 + 13.25 + 12.25 + 13.25),
        ("$FEND - $RFEND + $SHOT * 2", 240 - 4 + 24),
        ("sin(30) + cos($PI * 0) + atan2(1, 1)", 46.5),
        ("round(-2.501) + int(-2.501) + frac(-0.25)", -4.25),
        ("fit10(.3, 5, 20) + fit(9, 0, 1, 2, 3) + wrap(11, 5, 10)", 24.5),
        ('ch("../control/ty") + ch(\'../control/tz\') + chf("../control/t3", 2)', 152),
        ('ch("../control/on") + ch("../control/mode") + chramp("../control/r", 0.25, 0)', 4.5),
        ('if(0, ch("nowhere"), opdigits("."))', 12),
        ('stamp("../copy1", "seed", 7)', 7),
        ("{ a = 2; if ($F > 5) { a *= 3; } else a = 0; return a + 1; } # done", 7),
        ("+".join(["1"] * 3000), 3000),
        ("$NFRAMES + $TEND + $TSTART", 250),
        ('property("../control/ty", 9) + property("../control/absent", 9) + chexist("../control/on")', 12),
        ('ch("../control/r") + ch("../control/r2value") + ch("../control/r1interp")', 7),
        ('vlength(vector3(3, 0, 4) * 2) + cross(vector("[1,0,0]"), vector3(0, 1, 0))[2]', 11),
        ('explodematrix(mlookat(vector3(0, 0, 0), vector3(-1, 0, 0)), "SRT", "XYZ", "RY")', 90),
        ("vlength(vector3(1, 0, 0) * dihedral(vector3(1, 0, 0), vector3(0, 3, 4)) - vector3(0, 0.6, 0.8))", 0),
        ("(vector3(1, 0, 0) * dihedral(vector3(1, 0, 0), vector3(-2, 0, 0)))[0]", -1),
        ('(vector3(1, 0, 0) * rotate(90, "z") * scale(1, 3, 1) * translate(0, 2, 0))[1]', 5),
        ("(vector3(1, 0, 0) * transpose(rotaxis(120, vector3(1, 1, 1))))[2]", 1),
        ("vangle(vector3(1, 0, 0), vscale(vector3(1, 1, 0), 3)) + vsize(vector4(0, 0, 0, 0))", 49),
        ('rgb(270, 0.5, 1, "r") + hsv(0.3, 0.6, 0.3, "h") + hsv(0.3, 0.6, 0.3, "s")', 121.25),
        ('modblend(355, 5, 360, 0.75) + strlen(strdup(3, "ab"))', 8.5),
        ("eval(\"1 + ch('../control/ty')\") + strlen(evals(\"opname('.')\"))", 10),
        # Values that Houdini left in saved scenes.
        ("fit01(rand(17), -360, 360)", 223.5304069519043),
        ("rand(9.1)", 0.31064820289611816),
    ],
    ids=lambda case: str(case)[:30],
)
def test_numbers(value, source, expected):
    assert value(expression(source), 13.25) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$OS.$F4.${F}x `padzero(5, 126)`", "probe12.0003.3x 00126"),
        ('`chs("../control/mode")` `chsop("../control/path")`', "high /obj/geo/probe12"),
        ('op:`opinputpath(".", 0)`', "op:/obj/geo/control"),
        ('`ifs(strmatch("p*", chs("../control/word")), "a" + "b", "")` `substr("STRING", 0, 3)`', "ab STR"),
        ('`fpadzero(3, 2, 1.5)` `opcreator(".")` `optype("..")`', "001.50 /obj/geo geo"),
        ("\\$F $UNSET `1 / 4`", "$F $UNSET 0.25"),
    ],
)
def test_text(value, text, expected):
    assert value(text, 3) == expected


@pytest.mark.parametrize(
    ("curve", "frames", "expected"),
    [
        ("linear()", [-5, 5, 7, 13, 15, 99], [0, 0, 1, 4, 3, 2]),
        ("constant()", [12, 13], [0, 4]),
        ("cubic()", [7], [4 * (3 / 16 - 2 / 64)]),
        ("ease()", [7], [2 - math.sqrt(2)]),
    ],
)
def test_keyframes(value, curve, frames, expected):
    channel = keys((5, 0), (13, 4), (17, 2), curve=curve)
    assert [value(channel, frame) for frame in frames] == pytest.approx(expected)


@pytest.mark.parametrize(("kind", "expected"), [("cycle", 1), ("cycleoffset", 5), ("oscillate", 3), ("hold", 4)])
def test_beyond_the_last_key(value, kind, expected):
    assert value(keys((1, 0), (5, 4), extra=f"righttype = {kind}"), 6) == pytest.approx(expected)


def test_a_spline_is_the_natural_one_through_its_keys(value):
    points, frames = ((1, 0), (4, 2), (10, -1), (12, 3)), [2.5, 4, 9, 11]
    expected = CubicSpline(*zip(*points, strict=True), bc_type="natural")(frames)
    assert [value(keys(*points, curve="spline()"), frame) for frame in frames] == pytest.approx(expected)


@pytest.mark.parametrize(("source", "expected"), [("cycle(1, 5)", 1), ("cycle(5, 1)", 3), ("cycleoffset(1, 5)", 9)])
def test_a_key_may_repeat_earlier_frames(value, source, expected):
    first = "segment { length = 0.16666666666666666 value = 0 4 expr = linear() }"
    assert value(Channel(f'{first} segment {{ length = 0 value = 4 4 expr = "{source}" }}'), 10) == pytest.approx(
        expected
    )


def test_our_own_maths_is_the_platforms_but_for_the_last_bits():
    rng, of_degrees = random.Random(1), {name: getattr(math, name) for name in ("sin", "cos", "tan")}
    for _ in range(200):
        x, y, angle = rng.uniform(-1, 1), rng.uniform(-9, 9), rng.uniform(-800, 800)
        pairs = [(getattr(maths, name)(angle), each(math.radians(angle))) for name, each in of_degrees.items()]
        pairs += [(getattr(maths, name)(x), math.degrees(getattr(math, name)(x))) for name in ("asin", "acos")]
        pairs += [(getattr(maths, name)(abs(y)), getattr(math, name)(abs(y))) for name in ("log", "log10")]
        pairs += [(getattr(maths, name)(y), getattr(math, name)(y)) for name in ("exp", "sinh", "cosh", "tanh")]
        pairs += [(maths.atan2(x, y), math.degrees(math.atan2(x, y))), (maths.power(abs(y), x), abs(y) ** x)]
        np.testing.assert_allclose(*zip(*pairs, strict=True), rtol=1e-11)
    assert (maths.sin(30), maths.cos(90), maths.atan2(-1, 0), maths.power(-2, 3), maths.log10(1000)) == (
        0.5,
        0,
        -90,
        -8,
        3,
    )


@pytest.mark.parametrize("order", matrices.AXIS_ORDERS)
def test_a_transform_comes_apart_into_what_made_it(order):
    parts = (1.0, 2.0, 3.0), (20.0, -50.0, 70.0), (2.0, 0.5, 3.0)
    matrix = matrices.composed("srt", order, *parts, (0, 0, 0), (0, 0, 0))
    turn = Rotation.from_euler(order, [parts[1]["xyz".index(axis)] for axis in order], degrees=True)
    np.testing.assert_allclose(np.reshape(matrix, (4, 4))[:3, :3], turn.apply(np.diag(parts[2])), atol=1e-14)
    found = [matrices.exploded(matrix, "SRT", order, step + axis) for step in "trs" for axis in "xyz"]
    assert found == pytest.approx(np.ravel(parts))


def test_a_bezier_passes_through_its_parametric_point(value):
    # Handles of length 0.5 at slope 3/4 reach (0.4, 0.3), so the controls are (0, 0) (0.4, 0.3) (0.9, 1) (1, 1).
    channel = Channel(
        "segment { length = 1 value = 0 1 slope = 0.75 0 accel = 0.5 0.1 expr = bezier() }\n"
        "segment { length = 0 value = 1 1 expr = bezier() }"
    )
    time, expected = (27 * 0.4 + 9 * 0.9 + 1) / 64, (27 * 0.3 + 9 + 1) / 64
    assert value(channel, 1 + 24 * time) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('ch("y")', r"refers to itself: \S+/y -> \S+/x -> \S+/y"),
        ('system("ls")', r"system\(\) is not supported"),
        ('ch("../control/tq")', "unknown parm 'tq'"),
        ('ch("../gone/t")', "/obj/geo/gone, which is not in the scene"),
        ('ch("../control/word") > 0', "does not record its position"),
        ("$CEW", r"\$CEW is not known"),
        ("@P.x", "@P.x varies by element"),
        ("9 ^ 9 ^ 9 ^ 9 ^ 9", "not a finite number"),
        ("(" * 5000 + "1", "nests more than"),
        ("1 +", "ends early"),
        ('eval(chsraw("x"))', "eval.. calls itself"),
        ("{ while (1) {} }", "loop"),
    ],
    ids=lambda case: case[:30],
)
def test_what_cannot_be_evaluated_is_named(value, source, message):
    with pytest.raises(Error, match=message):
        value(expression(source), y=expression('ch("x") + 1'))


def test_python_is_never_run(value, tmp_path):
    with pytest.raises(Error, match="Python, which vopgen never runs"):
        value(expression(f"open({str(tmp_path / 'ran')!r}, 'w')", "python"))
    assert not (tmp_path / "ran").exists()


def test_shared_references_are_evaluated_once(value):
    doubling = {f"p{n}_": expression(f'ch("p{n + 1}_") + ch("p{n + 1}_")') for n in range(40)}
    assert value(expression('ch("p0_")'), 3, p40_=expression("$F"), **doubling) == 3 * 2**40
