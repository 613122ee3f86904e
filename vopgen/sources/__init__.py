"""Simple SOPs, cooked with NumPy, as a geometry's source.

Houdini's own Python imports `declarations` through this package, so NumPy is imported on first use.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vopgen.sources.checking import check, is_animated

if TYPE_CHECKING:
    from vopgen.data import GeometryData
    from vopgen.sources.distance_fields import RunNetwork

__all__ = ["check", "cook", "is_animated"]


def cook(source: Mapping[str, Any], folder: Path, frame: int = 1, run: RunNetwork | None = None) -> GeometryData:
    """The geometry of a graph's `source`. A File SOP's path is relative to `folder`. `run` cooks the network SOPs."""
    from vopgen.sources.cooking import cook_nodes

    return cook_nodes(check(source, frame), folder, run)
