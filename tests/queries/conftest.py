import pytest

from tests.harness import has_target
from vopgen.targets.trees import TreeBuilder


@pytest.fixture(params=["cpu", "emulate", "cuda"])
def any_tree(request):
    """The targets whose trees and walks differ."""
    if not has_target(request.param):
        pytest.skip(f"no {request.param} here")
    return request.param


@pytest.fixture
def trees(monkeypatch):
    """The size of each tree that has been built."""
    built, sort = [], TreeBuilder.sort
    monkeypatch.setattr(TreeBuilder, "sort", lambda *given: built.append(given[1].count) or sort(*given))
    return built
