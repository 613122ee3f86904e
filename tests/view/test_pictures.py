import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from tests.harness import graph_of
from tests.sops import samples
from tests.view.pixels import BLUE, GREEN, MAGENTA, RED, YELLOW, centre, check_copies, check_veiled, where
from vopgen import formats
from vopgen.data import GeometryData, Topology, Volume, box_transform
from vopgen.geometry.packed import Embedded
from vopgen.geometry.primitives import PrimType
from vopgen.types import Owner
from vopgen.view import instances
from vopgen.view.shapes import of_points

FRONT = ("--size", "160x120", "--orbit", "0,0")


def test_things_appear_where_they_are(cli, balls):
    assert "frame 3" in cli("view", balls, "-o", "front.png", *FRONT)
    cli("view", balls, "-o", "back.png", "--size", "160x120", "--orbit", "180,0")
    front, back = Image.open("front.png"), Image.open("back.png")
    assert front.size == (160, 120)
    (red_x, red_y), (green_x, green_y) = centre(front, RED), centre(front, GREEN)
    assert (red_y - green_y) / (red_x - green_x) == pytest.approx(2, rel=0.05)
    assert red_x > green_x
    assert centre(back, RED)[0] < centre(back, GREEN)[0]
    assert len(where(front, BLUE)) > 1.3 * len(where(back, BLUE))  # nearer is larger


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.PNG"])
def test_a_range_is_an_animation_from_one_camera(cli, balls, name):
    cli("view", balls, "--frames", "1-3", "-o", name, *FRONT)
    frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(Image.open(name))]
    reds, greens = ([centre(frame, colour)[0] for frame in frames] for colour in (RED, GREEN))
    assert len(frames) == 3
    assert np.diff(reds).min() > 20
    assert np.ptp(greens) < 1


def test_frame_numbers_in_names(cli, balls):
    cli("view", balls / "ball.$F4.npz", "--frames", "2-3", "-o", "out/é.$F2.jpg", *FRONT)
    assert sorted(file.name for file in Path("out").iterdir()) == ["é.02.jpg", "é.03.jpg"]


def test_colour_by_an_attribute_marks_the_highest_and_nan(cli, balls):
    cli("view", balls, "-o", "plain.png", *FRONT)
    cli("view", balls, "-o", "heat.png", "--color", "heat", *FRONT)
    plain, heat = Image.open("plain.png"), Image.open("heat.png")
    np.testing.assert_allclose(centre(heat, YELLOW), centre(plain, GREEN), atol=2)
    np.testing.assert_allclose(centre(heat, MAGENTA), centre(plain, BLUE), atol=2)


@pytest.mark.parametrize("faces", ["f 1 2 3\nf 4 5 6", "f 6 5 4\nf 3 2 1"])
def test_near_polygons_hide_far_ones_in_any_order_and_winding(cli, faces):
    corners = [
        f"v {x} {y} {z} {colour}\n"
        for z, colour in ((1, "1 0 0"), (0, "0 1 0"))
        for x, y in ((-1, -1), (1, -1), (0, 1))
    ]
    Path("two.obj").write_text("".join(corners) + faces)
    cli("view", "two.obj", "-o", "two.png", *FRONT)
    assert len(where(Image.open("two.png"), RED)) > 2000
    assert not len(where(Image.open("two.png"), GREEN))


def test_a_graph_looks_like_the_frames_that_it_writes(cli):
    Path("in.obj").write_text("v 0 0 0 1 0 0\nv 0 1 0 0 1 0\n")
    graph = graph_of(
        '@P.x += @P.y * chf("lean");', frames={"end": 3}, parameters={"lean": {"type": "float", "value": 0}}
    )
    Path("g.json").write_text(json.dumps(graph))
    options = ("--input", "g=in.obj", "--set", "lean=0.3", "--target", "cpu")
    cli("run", "g.json", "-o", "frames", *options)
    for source, frame, name, more in (("g.json", 2, "a", options), ("frames", 2, "b", ()), ("frames", 3, "c", ())):
        cli("view", source, "--frame", frame, "-o", f"{name}.png", *FRONT, *more)
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes() != Path("c.png").read_bytes()


@pytest.mark.parametrize("border", ["constant", "sdf"])
def test_a_ball_in_a_volume_is_a_disc(cli, border):
    distance = np.linalg.norm(np.indices((20, 20, 20)) - 9.5, axis=0).astype(np.float32) - 6
    volume = Volume(distance if border == "sdf" else np.float32(distance < 0), box_transform([-1] * 3, [1] * 3), border)
    formats.write("ball.bgeo", GeometryData(volumes={"density": volume}))
    cli("view", "ball.bgeo", "-o", "ball.png", *FRONT)
    lit = np.argwhere(np.asarray(Image.open("ball.png").convert("L")) > 100)
    np.testing.assert_allclose(lit.mean(axis=0), (60, 80), atol=5)
    assert 0.65 < len(lit) / np.ptp(lit, axis=0).prod() < 0.9  # pi / 4


@pytest.mark.parametrize(
    ("text", "note"),
    [("", "no points"), ("v nan 0 0\nv 1 1 1", "1 points a frame are left out"), ("v 3e38 0 0\nv -3e38 1 0", "wrote")],
)
@pytest.mark.parametrize("out", ["a.png", "a.html"])
def test_awkward_geometry(cli, text, note, out):
    Path("a.obj").write_text(f"# points\n{text}\n")
    assert note in cli("view", "a.obj", "-o", out, *FRONT)
    assert Path(out).stat().st_size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["balls", "--frame", "9", "-o", "a.png"], "no frame 9; its frames run from 1 to 3"),
        (["balls", "--color", "haet", "-o", "a.html"], "did you mean 'heat'"),
        (["balls", "--geometry", "bal", "-o", "a.png"], "did you mean 'ball'"),
        (["balls", "--frames", "1-2", "-o", "a.jpg"], "a JPEG holds one frame"),
        (["balls", "-o", "a.mp4"], "'.mp4' is not supported"),
        (["balls", "--size", "big", "-o", "a.png"], "--size big"),
        (["balls", "--set", "a=1", "-o", "a.png"], "are for a graph"),
        (["missing.obj", "-o", "a.png"], "missing.obj"),
        ([".", "-o", "a.png"], "no geometry files"),
    ],
)
def test_mistakes_are_named_and_leave_no_file(cli, balls, arguments, message):
    assert message in cli("view", *arguments, status=1)
    assert list(balls.parent.iterdir()) == [balls]


def test_a_primitive_of_one_vertex_draws_nothing():
    points = {"P": np.float32([[0, 0, 0], [1, 0, 0], [2, 0, 0], [3, 0, 0], [4, 0, 0]])}
    topology = Topology(np.int32([0, 1, 3, 4]), np.int32([0, 1, 2, 3]), np.array([False, False, True]))
    shape = of_points(GeometryData({Owner.POINT: points}, topology))
    assert (shape.sprites.tolist(), shape.lines.tolist()) == ([4], [[1, 2]])


@pytest.mark.parametrize("name", ["copies.bgeo", "nested.bgeo"])
@pytest.mark.parametrize("way", ["shared", "unpacked", "boxes"])
def test_packed_copies_are_drawn_where_they_are(cli, copies, monkeypatch, name, way):
    monkeypatch.setattr(instances, "_WORTH_SHARING", 10**9 if way == "unpacked" else 1000)
    monkeypatch.setattr(instances, "MOST_TRIANGLES", 1000 if way == "boxes" else 10**9)
    assert ("boxes" in cli("view", name, "-o", "a.png", *FRONT)) == (way == "boxes")
    check_copies(Image.open("a.png"))
    assert any(shape.copies for shape in instances.shapes_of(formats.read(Path(name)))) == (way != "unpacked")


@pytest.mark.parametrize("count, most", [(3, 10**9), (60, 10**9), (60, 10)])
def test_spheres_are_drawn_round(cli, monkeypatch, count, most):
    monkeypatch.setattr(instances, "MOST_TRIANGLES", most)
    spheres = samples.plain([[0, 0, 0], [4, 0, 0], *[[0, 3, 0]] * (count - 2)], [[at] for at in range(count)], False)
    spheres.points["Cd"] = np.eye(count, 3, dtype=np.float32)
    spheres.attributes[Owner.PRIMITIVE]["intrinsic:type"] = np.full(count, PrimType.SPHERE, np.int32)
    formats.write(Path("spheres.bgeo"), spheres)
    cli("view", "spheres.bgeo", "-o", "a.png", *FRONT)
    picture = Image.open("a.png")
    radius = (centre(picture, GREEN) - centre(picture, RED))[0] / 4
    assert len(where(picture, RED)) == pytest.approx(np.pi * radius**2, rel=0.2)


def test_every_type_of_primitive_and_a_packed_volume_are_drawn(cli):
    mixed = samples.of_other_types()
    mixed.attributes[Owner.PRIMITIVE]["intrinsic:geometry"][1] = Embedded.of(samples.usual()["volume"])
    formats.write(Path("mixed.bgeo"), mixed)
    cli("view", "mixed.bgeo", "-o", "a.png", *FRONT)
    shapes = instances.shapes_of(mixed)
    assert set(shapes[0].values["mark_primitive"]) == {1, *range(3, 15)}
    assert len(shapes[-1].values["density"]) == len(shapes[-1].sprites) > 50


def test_alpha_lets_what_is_behind_show(cli, veiled):
    cli("view", veiled, "-o", "a.png", *FRONT)
    check_veiled(Image.open("a.png"))
