import pytest

from tests.harness import has_target


@pytest.fixture(params=["cpu", "emulate", "cuda"])
def any_tree(request):
    """The targets whose trees and walks differ."""
    if not has_target(request.param):
        pytest.skip(f"no {request.param} here")
    return request.param
