import numpy as np
import pytest

from tests.harness import run_command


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
