import base64
import csv
import random

import pytest

from tests.houdini.scene_writer import SceneWriter, expression, keys, ramp
from vopgen import Error
from vopgen.houdini.description import Input, Ramp, RampPoint, Wire
from vopgen.houdini.hip import SavedScene
from vopgen.houdini.translate import NETWORK_TYPES, attempt

KINDS = ["hip", "hipnc", "hiplc", "text"]
CODE = '// 位置 ) [ "\n@P.y = chf("a"); s@s = "\\n";'


def sample():
    scene = SceneWriter()
    scene.node("grid", "grid", outputs=["output1"], parms={"size": (2, 3.5)})
    scene.sections["obj/geo/dot.networkdotinit"] = '{"input": "(inner) 0 1"}'
    scene.sections["obj/geo/inner.networkdotinit"] = '{"input": "grid 0 1"}'
    colours = ramp("tint2", (0, (1, 0, 0), "linear"), (expression("$F / 8"), (0, 0, 1), 3))
    spares = 'parm { name "tint2" type ramp_rgb parmtag { "rampcolortype" "hsv" } }'
    scene.wrangle("w", CODE, "(dot)", None, flags="display on", spares=spares, a=keys((1, 0), (3, 1)), **colours)
    scene.node("vop", "attribvop", {"input1": "w"}, parms={"amp": expression('ch("../w/a") * 2')})
    scene.node("vop/amp", "parameter", outputs=["amp"], parms={"parmname": '`opname(".")`', "floatdef": 0})
    scene.node("vop/out", "geometryvopoutput", {"P": "amp"})
    return scene


@pytest.mark.parametrize("kind", KINDS)
def test_each_container_gives_the_same_description(tmp_path, kind):
    with SavedScene(sample().save(tmp_path, kind)) as scene:
        assert (scene.settings.version, scene.settings.fps, scene.settings.frames) == ((20, 5, 278), 24, range(1, 5))
        assert [node.name for node in scene.children("/obj/geo")] == ["grid", "w", "vop"]
        node = scene.node("/obj/geo/w")
        assert node.inputs == [Input("input1", Wire("grid", 0)), Input("input2")]
        assert node.displayed and not node.bypassed
        assert list(node.parms) == ["class", "group", "snippet", "a", "tint2"]
        assert node.parms["snippet"].at(1) == (CODE,)
        points = (RampPoint(0, (1, 0, 0), "linear"), RampPoint(0.5, (0, 0, 1), "monotonecubic"))
        assert node.parms["tint2"].at(4) == Ramp(points, "hsv")
        assert node.parms["tint2"].animated and not node.parms["snippet"].animated


def test_bare_values_hold_escapes_and_brackets(tmp_path):
    writer = SceneWriter()
    writer.node("n", "null")
    values = {"a": '`chs(\\"b\\")`', "b": "x", "c": ")", "d": "[", "e": "(", "f": "007", "g": "1\t2"}
    writer.sections["obj/geo/n.parm"] = "".join(f"{name}\t[ 0 locks=0 ]\t(\t{v}\t)\n" for name, v in values.items())
    with SavedScene(writer.save(tmp_path)) as scene:
        read = [parm.at(1) for parm in scene.node("/obj/geo/n").parms.values()]
    assert read == [("x",), ("x",), (")",), ("[",), ("(",), ("007",), (1, 2)]


def test_locked_and_stashed_geometry(tmp_path):
    writer = SceneWriter()
    writer.node("locked", "mountain", flags="lock hard")
    writer.sections["obj/geo/locked.data"] = b"\x7fNSJb one"
    writer.node("stash", "stash", parms={"stash": "geometry:" + base64.b64encode(b"\x7fNSJb two").decode()})
    writer.node("unused", "stash", parms={"stash": ""})
    with SavedScene(writer.save(tmp_path)) as scene:
        stored = [node.stored_geometry and node.stored_geometry() for node in scene.children("/obj/geo")]
    assert stored == [b"\x7fNSJb one", b"\x7fNSJb two", None]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("kept", [0.1, 0.5, 0.97])
def test_a_cut_off_scene_is_refused(tmp_path, kind, kept):
    path = sample().save(tmp_path, kind)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(Error, match=r"scene\.hip.*cut off"):
        SavedScene(path)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"),
        (b"", "empty"),
        (b'{"version": 1}', "not a Houdini scene"),
        (sample().data().replace(b"\n", b"\r\n"), "damaged"),
        (None, "cannot be read"),
    ],
    ids=["pointer", "empty", "other", "line endings", "missing"],
)
def test_what_is_no_scene_is_named(tmp_path, contents, message):
    if contents is not None:
        (tmp_path / "a.hip").write_bytes(contents)
    with pytest.raises(Error, match=message):
        SavedScene(tmp_path / "a.hip")


def translate_all(path):
    with SavedScene(path) as scene:
        return [attempt(scene, path) for path, type in scene.types().items() if type in NETWORK_TYPES]


def mutated(data, rng):
    words = [b'"', b"\\", b"{", b"}", b"(", b")", b"[", b"]", b"`", b"-1", b"1e999", b"nan", b"99999999", b"\xff", b"$"]
    start = rng.randrange(len(data) + 1)
    other = rng.randrange(len(data) + 1)
    piece = rng.choice([b"", rng.choice(words), rng.choice(words), data[other : other + rng.randrange(30)]])
    return data[:start] + piece + data[start + rng.choice([0, 1, 1, 2, 20]) :]


def test_a_damaged_scene_gives_only_our_error(tmp_path):
    rng = random.Random(3)
    refused = 0
    for trial in range(1500):
        writer = sample()
        for name in rng.sample([name for name, text in writer.sections.items() if text], 2):
            writer.sections[name] = mutated(writer.sections[name].encode(), rng)
        data = writer.data(rng.choice(KINDS[:3]))
        path = tmp_path / "fuzz.hip"
        path.write_bytes(mutated(data, rng) if trial % 5 == 0 else data)
        try:
            refused += any(problems for _, problems in translate_all(path))
        except Error:
            refused += 1
    assert 100 < refused < 1400


def test_every_network_of_the_corpus_is_found(shared):
    with (shared / "corpus/NETWORKS.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for name in {row["file"] for row in rows}:
        with SavedScene(shared / "corpus" / name) as scene:
            for row in (row for row in rows if row["file"] == name):
                (network,) = attempt(scene, row["node_path"])[0].graph["networks"].values()
                assert ("vex" in network) == (row["kind"] == "vex")
