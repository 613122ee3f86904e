import sys

import numpy as np
import pytest

from vopgen import Error, formats
from vopgen.data import GeometryData
from vopgen.formats.vdb import _suits_numpy, binding


@pytest.fixture
def vdb():
    try:
        return binding()
    except Error as error:
        pytest.skip(str(error))


def test_a_missing_binding_is_named_before_the_run(monkeypatch):
    for name in ("openvdb", "pyopenvdb"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(Error, match=r"a\.vdb: .*conda-forge"):
        formats.check_writable("a.vdb")


def test_a_binding_that_crashes_is_refused(tmp_path, monkeypatch):
    (tmp_path / "pyopenvdb.py").write_text("import os\ndef FloatGrid(): os._exit(139)")
    monkeypatch.setitem(sys.modules, "openvdb", None)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr("vopgen.formats.vdb._suits_numpy", _suits_numpy.__wrapped__)
    with pytest.raises(Error, match="NumPy 2"):
        formats.check_writable("a.vdb")


def test_volumes_survive_and_lie_where_openvdb_says(vdb, tmp_path, rich):
    volumes = rich().volumes
    volumes["density"].values[:, :, -1] = 0.5  # the background: this edge is inactive
    volumes["density"].values[0, 0, 0] = np.nan
    volumes["vel"].values[0, 0, 0] = -0.0
    formats.write(tmp_path / "a.vdb", GeometryData(volumes=volumes))
    back = formats.read(tmp_path / "a.vdb").volumes
    for name, volume in volumes.items():
        assert (back[name].values.tobytes(), back[name].border) == (volume.values.tobytes(), volume.border)
        np.testing.assert_allclose(back[name].transform, volume.transform, atol=1e-12)
    grid = vdb.read(str(tmp_path / "a.vdb"), "density")
    assert grid.getAccessor().getValue((20, 16, 1)) == volumes["density"].values[1, 16, 20]
    assert grid.transform.indexToWorld((20, 16, 1)) == pytest.approx((20.5 / 33, 2 * 16.5 / 17, 2))


def test_a_level_set_keeps_its_inside(vdb, tmp_path):
    sphere = vdb.createLevelSetSphere(radius=2, center=(1, 0, 0), voxelSize=0.25)
    sphere.name = "surface"
    vdb.write(str(tmp_path / "a.vdb"), grids=[sphere])
    volume = formats.read(tmp_path / "a.vdb").volumes["surface"]
    cells = (np.moveaxis(np.indices(volume.values.shape), 0, -1)[..., ::-1] + 0.5) / volume.resolution
    distances = np.linalg.norm(cells @ volume.transform[:3] + volume.transform[3] - (1, 0, 0), axis=-1) - 2
    np.testing.assert_allclose(volume.values, np.clip(distances, -0.75, 0.75), atol=1e-5)


def test_bad_files_are_named(vdb, tmp_path, rich):
    grid = vdb.FloatGrid()
    for place in (0, 10**6):
        grid.getAccessor().setValueOn((place,) * 3, 1)
    vdb.write(str(tmp_path / "wide.vdb"), grids=[grid])
    with pytest.raises(Error, match="span 1000001"):
        formats.read(tmp_path / "wide.vdb")
    formats.write(tmp_path / "a.vdb", GeometryData(volumes=rich().volumes))
    whole = (tmp_path / "a.vdb").read_bytes()
    for length in [*range(5, len(whole), len(whole) // 40), len(whole) - 1]:
        (tmp_path / "cut.vdb").write_bytes(whole[:length])
        with pytest.raises(Error, match="cut off"):
            formats.read(tmp_path / "cut.vdb")
