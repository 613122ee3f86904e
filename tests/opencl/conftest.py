import pytest

from vopgen import Error
from vopgen.targets import open_target


@pytest.fixture(scope="session")
def opencl():
    try:
        return open_target("opencl")
    except Error as error:
        pytest.skip(str(error))
