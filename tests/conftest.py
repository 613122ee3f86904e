import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of outside files, with corpus/ and meshes/ in it."""
    folder = os.environ.get("VOPGEN_CORPUS")
    if not folder:
        pytest.skip("VOPGEN_CORPUS is not set")
    return Path(folder)
