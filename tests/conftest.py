import os
from pathlib import Path

import pytest

from tests.harness import has_target


@pytest.fixture(scope="session")
def shared():
    """The folder of outside files, with corpus/ and meshes/ in it."""
    folder = os.environ.get("VOPGEN_CORPUS")
    if not folder:
        pytest.skip("VOPGEN_CORPUS is not set")
    return Path(folder)


@pytest.fixture(params=["cpu", "debug", "cuda"])
def target(request):
    """Each target that this machine has."""
    if not has_target(request.param):
        pytest.skip(f"no {request.param} here")
    return request.param


@pytest.fixture(params=["cpu", "cuda"])
def fast_target(request):
    """Each optimising target that this machine has, for tests that are too many to compile twice."""
    if not has_target(request.param):
        pytest.skip(f"no {request.param} here")
    return request.param
