import numpy as np
import pytest

from vopgen.data import GeometryData, Ragged, Topology, Volume, box_transform
from vopgen.types import FLOATING_BY_SHAPE, Owner


def _every_type(random, count):
    def floats(*shape):
        bits = random.integers(0, 2**32, shape, dtype=np.uint32)
        values = np.where(np.isnan(bits.view(np.float32)), 0, bits).astype(np.uint32).view(np.float32)
        values.flat[:4] = [-0.0, np.inf, np.nan, 1e-45][: values.size]
        return values

    words = np.array(["", "a b", 'é "nan" \\ \n', "inf"], object)
    offsets = np.concatenate([[0], np.cumsum(random.integers(0, 4, count))]).astype(np.int32)
    # As in the runtime, each component is contiguous and has room to spare.
    attributes = {
        f"a_{type}": np.moveaxis(floats(*shape, count + 3), -1, 0)[:count] for shape, type in FLOATING_BY_SHAPE.items()
    }
    return attributes | {
        "a_int": random.integers(-(2**31), 2**31, count, dtype=np.int32),
        "a_string": random.choice(words, count),
        "ints": Ragged(offsets, random.integers(-9, 9, offsets[-1], dtype=np.int32)),
        "vectors": Ragged(offsets, floats(offsets[-1], 3)),
        "strings": Ragged(offsets, random.choice(words, offsets[-1])),
        "five": Ragged(np.arange(count + 1, dtype=np.int32) * 5, floats(count * 5), is_tuple=True),
        "group_some": random.integers(0, 2, count, dtype=np.int32),
    }


@pytest.fixture(scope="session")
def rich():
    """Makes a geometry with every type of attribute on every class of element."""

    def make(points=40, volumes=True):
        random = np.random.default_rng(points)
        sizes = np.array([3, 4, 300, 3, 2, 5])
        indices = random.integers(0, points, sizes.sum(), dtype=np.int32)
        topology = Topology(np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32), indices, np.arange(6) < 4)
        counts = {Owner.POINT: points, Owner.VERTEX: len(indices), Owner.PRIMITIVE: 6, Owner.DETAIL: 1}
        geometry = GeometryData({owner: _every_type(random, count) for owner, count in counts.items()}, topology)
        for name in ("P", "Cd", "N", "v", "uv"):
            geometry.points[name] = random.random((3, points + 5), np.float32).T[:points]
        if volumes:
            density = random.random((3, 17, 33), np.float32)
            density[:, :16, :16] = 2
            geometry.volumes["density"] = Volume(density, box_transform([0, 0, 0], [1, 2, 4]), "constant", 0.5)
            sheared = np.array([[1, 0.5, 0], [0, 2, 0], [0, 0, 3], [-1, 0, 8]])
            geometry.volumes["vel"] = Volume(random.random((2, 3, 4, 3), np.float32), sheared, "streak")
        return geometry

    return make


@pytest.fixture(scope="session")
def contents():
    """Turns a geometry into a flat dict that is equal only for the same types and bits."""

    def plain(values):
        if isinstance(values, Ragged):
            return values.offsets.tolist(), plain(values.values), values.is_tuple
        return values.dtype.name, values.shape, values.tolist() if values.dtype == object else values.tobytes()

    def flatten(geometry):
        found = {(str(owner), n): plain(v) for owner, owned in geometry.attributes.items() for n, v in owned.items()}
        found |= {("topology", part): plain(values) for part, values in vars(geometry.topology).items()}
        for name, volume in geometry.volumes.items():
            found["volume", name] = plain(volume.values), volume.transform.tolist(), volume.border, volume.border_value
        return found

    return flatten
