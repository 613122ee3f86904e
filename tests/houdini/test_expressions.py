import math

import pytest

from tests.houdini.scene_writer import Channel, SceneWriter, expression, keys, ramp
from vopgen import Error
from vopgen.houdini.hip import SavedScene

MENU = 'parm { name "mode" type ordinal menu { "low" "Low" "high" "High" } }'


@pytest.fixture
def value(tmp_path):
    """Evaluates a parm on /obj/geo/probe12."""

    def evaluate(parm, frame=1, **more):
        writer = SceneWriter()
        parms = {"t": (1, 2, expression("$F * 10")), "on": "on", "mode": "high", "word": "poly", "path": "../probe12"}
        writer.node("control", "null", parms=parms | ramp("r", (0, 2, "linear"), (1, 4, "linear")), spares=MENU)
        writer.node("probe12", "null", {"input1": "control"}, parms={"x": parm, **more})
        with SavedScene(writer.save(tmp_path)) as scene:
            return scene.node("/obj/geo/probe12").parms["x"].at(frame)[0]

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
        ('ch("y")', r"refers to itself: \S+/x -> \S+/y -> \S+/x"),
        ('npoints("../control")', r"npoints\(\) is supported only in a number that"),
        ('system("ls")', r"system\(\) is not supported"),
        ('ch("../control/tq")', "unknown parm 'tq'"),
        ('ch("../gone/t")', "/obj/geo/gone, which is not in the scene"),
        ('ch("../control/word") > 0', "does not record its position"),
        ("$CEX", r"\$CEX is not known"),
        ("9 ^ 9 ^ 9 ^ 9 ^ 9", "not a finite number"),
        ("(" * 5000 + "1", "nests more than"),
        ("1 +", "ends early"),
        ("{ while (1) {} }", "loop"),
    ],
    ids=lambda case: case[:30],
)
def test_what_cannot_be_evaluated_is_named(value, source, message):
    with pytest.raises(Error, match=message):
        value(expression(source), y=expression('ch("x") + 1'))


def test_python_is_never_run(value, tmp_path):
    with pytest.raises(Error, match="Python, which an import never runs"):
        value(expression(f"open({str(tmp_path / 'ran')!r}, 'w')", "python"))
    assert not (tmp_path / "ran").exists()


def test_shared_references_are_evaluated_once(value):
    doubling = {f"p{n}_": expression(f'ch("p{n + 1}_") + ch("p{n + 1}_")') for n in range(40)}
    assert value(expression('ch("p0_")'), 3, p40_=expression("$F"), **doubling) == 3 * 2**40
