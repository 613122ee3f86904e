"""The VOP node types. Each module of `families` declares its own, and is found by being there."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping

from vopgen.errors import Error, unknown
from vopgen.nodes import families
from vopgen.nodes.declaration import REGISTRY, NodeType


@functools.cache
def node_types() -> Mapping[str, NodeType]:
    """Every type, under its name and its aliases."""
    for module in pkgutil.iter_modules(families.__path__):
        importlib.import_module(f"{families.__name__}.{module.name}")
    return REGISTRY


def node_type(name: str) -> NodeType:
    if name not in node_types():
        raise Error(unknown("node type", name, node_types()))
    return node_types()[name]
