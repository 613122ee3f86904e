"""A file that lacks what a network reads often leaves it doing nothing, so an import says what that is."""

from tests.core.test_commands import command, finished
from tests.houdini.scene_writer import SceneWriter


def test_an_import_names_what_a_supplied_geometry_should_hold(tmp_path):
    scene = SceneWriter()
    code = "@P += @N * f@push * @Time * v@rest.x; f@made = @ptnum; @Cd = f@made;"
    path = scene.node("wrangle", "attribwrangle", {"input1": "shape"}, ["output1"], {"snippet": code})
    scene.node("shape", "studio::shape", outputs=["output1"])
    printed = finished(command("import", scene.save(tmp_path), "--node", path, "-o", tmp_path / "g.json"))
    assert "these are read from input0, or else take defaults: push, rest\n" in printed
