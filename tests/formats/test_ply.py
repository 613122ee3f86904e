import io

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from vopgen import Error, formats
from vopgen.types import Owner

HEADER = "ply\nformat ascii 1.0\nelement vertex 3\n" + "".join(f"property float {axis}\n" for axis in "xyz")
TRIANGLE = HEADER + "element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"


def parse(text):
    return formats.read_bytes(text if isinstance(text, bytes) else text.encode(), "a.ply")


@pytest.mark.parametrize("options", [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}])
@pytest.mark.parametrize("real", ["f4", "f8"])
def test_reads_what_plyfile_writes(options, real):
    names = ["x", "y", "z", "flow_x", "flow_y", "heat"]
    columns = [(name, real) for name in names] + [(name, "u1") for name in ("red", "green", "blue")] + [("id", "i2")]
    points = np.array([(i, 0.5, -i, 1, 2, 0.1, 255, 0, 51, -i) for i in range(4)], columns)
    faces = np.array([([0, 1, 2], 7), ([3, 2, 1, 0], 8)], [("vertex_indices", object), ("part", "u1")])
    edges = np.array([(0, 3)], [("vertex1", "i4"), ("vertex2", "i4")])
    camera = np.array([(35,)], [("focal", real)])
    tables = {"camera": camera, "vertex": points, "face": faces, "edge": edges}
    stream = io.BytesIO()
    PlyData([PlyElement.describe(rows, name) for name, rows in tables.items()], **options).write(stream)
    geometry = parse(stream.getvalue())
    last = {name: values[3].tolist() for name, values in geometry.points.items()}
    assert last == {"P": [3, 0.5, -3], "flow": [1, 2], "heat": np.float32(0.1), "Cd": [1, 0, np.float32(0.2)], "id": -3}
    assert geometry.topology.points.tolist() == [0, 2, 1, 3, 0, 1, 2, 0, 3]
    assert geometry.topology.closed.tolist() == [True, True, False]
    assert geometry.attributes[Owner.PRIMITIVE]["part"].tolist() == [7, 8, 0]
    assert geometry.attributes[Owner.DETAIL]["camera_focal"].values.tolist() == [35]


@pytest.mark.filterwarnings("ignore:PLY cannot hold", "ignore:loadtxt")
@pytest.mark.parametrize("name", ["a.ply", "a.ascii.ply"])
def test_plyfile_reads_what_we_write(tmp_path, rich, name):
    geometry = rich(volumes=False)
    formats.write(tmp_path / name, geometry)
    theirs = PlyData.read(tmp_path / name)
    assert theirs.text == ("ascii" in name)
    assert theirs["vertex"]["vy"].tobytes() == geometry.points["v"][:, 1].tobytes()
    assert theirs["vertex"]["a_matrix3_5"].tobytes() == geometry.points["a_matrix3"][:, 1, 2].tobytes()
    assert theirs["vertex"]["a_int"].tolist() == geometry.points["a_int"].tolist()
    assert theirs["face"]["vertex_indices"][1].tolist() == geometry.topology.points[[3, 6, 5, 4]].tolist()


@pytest.mark.parametrize(
    "text", [TRIANGLE.replace("\n", end) for end in ("\r\n", "\r", " \n\n")] + ["\ufeff" + TRIANGLE, TRIANGLE.strip()]
)
def test_variations_read_like_the_clean_file(contents, text):
    assert contents(parse(text)) == contents(parse(TRIANGLE))


def test_undeclared_numbers_at_the_end_of_lines_are_reported(contents):
    with pytest.warns(UserWarning, match="more numbers"):
        assert contents(parse(TRIANGLE.replace("1 0 0\n", "1 0 0 9\n"))) == contents(parse(TRIANGLE))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TRIANGLE[:40], "no 'end_header'"),
        (TRIANGLE[:-3], "face 0 has 3 of its 4 numbers"),
        (TRIANGLE.replace("vertex 3", "vertex 999999999999"), "fewer than the 999999999999 rows"),
        (TRIANGLE.replace("3 0 1 2", "3 0 1 3"), "point 3, but there are only 3"),
        (TRIANGLE.replace("3 0 1 2", "3 0 1 1.5"), "holds 1.5"),
        (TRIANGLE.replace("1 0 0", "1,5 0 0"), "line 11.*'1,5'"),
        (TRIANGLE.replace("float y", "quad y"), "line 5"),
        (TRIANGLE + "1 2 3\n", "more than its header"),
        (TRIANGLE.replace("element face", "elemnt face"), "line 7: cannot understand"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_files_are_named(text, message):
    with pytest.raises(Error, match=f"a.ply: .*{message}"):
        parse(text)


@pytest.mark.filterwarnings("ignore:some lines")
def test_real_files_agree_with_trimesh(shared):
    import trimesh

    paths = sorted((shared / "meshes").glob("*.ply"))
    assert paths
    for path in paths:
        theirs = trimesh.load(path, process=False, fix_texture=False, skip_materials=True)
        assert formats.read(path).positions.tolist() == np.float32(theirs.vertices).tolist(), path.name
