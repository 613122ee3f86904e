import numpy as np
import pytest

from tests.harness import run_command
from tests.sops.samples import plain
from vopgen import formats
from vopgen.geometry.packed import Embedded
from vopgen.geometry.primitives import PrimType
from vopgen.types import Owner


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, check its exit status, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        code, printed = run_command(capsys, *arguments)
        assert code == status, printed
        return printed

    return run


@pytest.fixture
def balls(tmp_path):
    """A folder of frames 1 to 3: a red ball that moves to the right, a green one above it, and a blue one in front."""
    (tmp_path / "balls").mkdir()
    for frame in (1, 2, 3):
        np.savez(
            tmp_path / "balls" / f"ball.{frame:04}.npz",
            P=np.array([[frame - 2, 0, 0], [0, 2, 0], [0, 1, 1]], np.float32),
            Cd=np.eye(3, dtype=np.float32),
            pscale=np.full(3, 0.3, np.float32),
            heat=np.array([0, 10, np.nan], np.float32),
        )
    return tmp_path / "balls"


@pytest.fixture
def copies(tmp_path):
    """A file with 60 packed copies of a square of 400 quads. Most are specks. `nested.bgeo` has them all in one.

    The red one is 2 wide and 1 high, at (2, 0). The green one is turned upright, at (0, 2). The blue one is 0.5 by 0.5.
    """
    y, x = np.indices((21, 21)).reshape(2, -1) / 20 - 0.5
    faces = [[at, at + 1, at + 22, at + 21] for at in range(420) if at % 21 < 20]
    square = Embedded.of(plain(np.stack([x + 5, y, 0 * x], axis=1), faces))
    geometry = plain([[2, 0, 0], [0, 2, 0], [0, 0, 0], *[[1, 1, 0]] * 57], [[at] for at in range(60)], closed=False)
    axes = [np.diag([2, 1, 1]), [[0, 2, 0], [-1, 0, 0], [0, 0, 1]], np.eye(3) / 2, *[np.eye(3) / 1000] * 57]
    geometry.points.update(Cd=np.eye(60, 3, dtype=np.float32), heat=np.eye(60, dtype=np.float32)[1])
    geometry.attributes[Owner.PRIMITIVE] |= {
        "intrinsic:type": np.full(60, PrimType.PACKED, np.int32),
        "intrinsic:geometry": np.array([square] * 60, object),
        "intrinsic:transform": np.float32(axes),
        "intrinsic:pivot": np.float32([[5, 0, 0]] * 60),
    }
    outer = plain([[7, 7, 7]], [[0]], closed=False)
    outer.attributes[Owner.PRIMITIVE] |= {
        "intrinsic:type": np.int32([PrimType.PACKED]),
        "intrinsic:geometry": np.array([Embedded.of(geometry)], object),
    }
    formats.write(tmp_path / "copies.bgeo", geometry)
    formats.write(tmp_path / "nested.bgeo", outer)
    return tmp_path / "copies.bgeo"


@pytest.fixture(params=["polygons", "copies", "lines"])
def veiled(request, tmp_path):
    """A file in which red of `Alpha` 0.5 lies before a green square, and an invisible blue before both."""
    y, x = np.indices((21, 21)).reshape(2, -1) / 20 - 0.5
    faces = [[at, at + 1, at + 22, at + 21] for at in range(420) if at % 21 < 20]
    square = np.stack([x, y, 0 * x], axis=1)
    colours, alphas = np.eye(3, dtype=np.float32)[[2, 0, 1]], np.float32([0, 0.5, 1])
    places, sizes = np.float32([[0, 0, 0.2], [0, 0, 0.1], [0, 0, 0]]), [0.8, 0.5, 1]
    if request.param == "copies":  # most are invisible, and only make it worth sharing the square
        rows = [0, 1, 2, *[0] * 57]
        geometry = plain(places[rows], [[at] for at in range(60)], closed=False)
        geometry.attributes[Owner.PRIMITIVE] |= {
            "intrinsic:type": np.full(60, PrimType.PACKED, np.int32),
            "intrinsic:geometry": np.array([Embedded.of(plain(square, faces))] * 60, object),
            "intrinsic:transform": np.float32([np.eye(3) * sizes[at] for at in rows]),
        }
    else:
        rows = np.repeat(range(3), 441)
        is_line = request.param == "lines"
        front = [list(range(at, at + 21)) for at in range(0, 441, 84)] if is_line else faces
        primitives = [
            [at + 441 * layer for at in each] for layer, own in enumerate([front, front, faces]) for each in own
        ]
        geometry = plain(
            np.concatenate([square * size + at for size, at in zip(sizes, places, strict=True)]), primitives
        )
        geometry.topology.closed[: 2 * len(front)] = not is_line
        geometry.points["pscale"] = np.zeros(len(rows), np.float32)  # for the points between the lines
    geometry.points.update(Cd=colours[rows], Alpha=alphas[rows])
    formats.write(tmp_path / "veiled.bgeo", geometry)
    return tmp_path / "veiled.bgeo"
