"""Sparse volumes from NumPy arrays, and back."""

import numpy as np

from tests.cook.graphs import cooked
from vopgen.data import GeometryData
from vopgen.houdini.live.worker.geometries import sparse

__all__ = ["sparse"]

GIVEN = {"type": "input"}


def active_voxels(volume):
    """Their indices, and their values."""
    leaf, z, y, x = np.nonzero(volume.active)
    return volume.leaves[leaf] * 8 + np.stack([x, y, z], axis=1), volume.values[volume.active]


def centres(volume):
    return active_voxels(volume)[0] @ volume.transform[:3] + volume.transform[3]


def result(nodes, **given):
    """The last node's. Each keyword is an input node, with a geometry or with volumes by name."""
    inputs = {name: GeometryData(volumes=own) if isinstance(own, dict) else own for name, own in given.items()}
    return cooked(dict.fromkeys(given, GIVEN) | nodes, inputs=inputs).data()
