import pytest

from tests.standalone.workshop import Workshop


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("workshop"), "-DVOPGEN_CUDA=OFF")
