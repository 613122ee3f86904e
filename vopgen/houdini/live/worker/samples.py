"""The geometry that the self-check's networks run over, and the small language in which its cases are written."""

from pathlib import Path
from typing import Any

import numpy as np

from vopgen import formats
from vopgen.data import Array, GeometryData, Topology, Volume, box_transform
from vopgen.types import ATTRIBUTE_TYPES, Owner, Type

Nodes = dict[str, dict[str, Any]]
Case = dict[str, Any]

VARIANTS = 6  # attributes of each type, so that a node's inputs differ
_SIDE = 32


def node(type: str, parms: dict[str, Any] | None = None, **inputs: str) -> dict[str, Any]:
    """A wire is a node's name, and then the name or position of its output if that is not the first: "global 2"."""
    return {"type": type, "parms": parms or {}, "inputs": inputs}


def sop(type: str, parms: dict[str, Any], *inputs: str, **more: Any) -> dict[str, Any]:
    return {**node(type, parms), "inputs": {str(index): name for index, name in enumerate(inputs)}, **more}


def read(folder: Path, *samples: str) -> Nodes:
    return {name: sop("file", {"file": (folder / f"{name}.bgeo").as_posix()}) for name in samples}


def over(folder: Path, samples: tuple[str, ...], type: str, parms: dict[str, Any], **more: Any) -> Nodes:
    """A SOP with one of the samples on each input."""
    return {**read(folder, *samples), "network": sop(type, parms, *samples, **more)}


def write_samples(folder: Path) -> None:
    bare, flat, rich = _sheet(4, 1), _sheet(4, 0), _sheet(_SIDE, 1)
    bare.attributes[Owner.VERTEX]["corner"] = np.arange(bare.count(Owner.VERTEX), dtype=np.float32) + 1
    bare.attributes[Owner.PRIMITIVE]["face"] = np.arange(bare.count(Owner.PRIMITIVE), dtype=np.float32) + 1
    for stream, (type, variant) in enumerate((type, each) for type in ATTRIBUTE_TYPES for each in range(VARIANTS)):
        rich.points[f"{type}{variant}"] = _values(type, stream)
    voxels = np.random.default_rng(0).random(60).reshape(5, 4, 3).astype(np.float32) + 1
    fog = GeometryData(volumes={"density": Volume(voxels, box_transform([-1, -1, -1], [1, 1, 1]))})
    cloud = {
        name: _values(Type.VECTOR, at)[:40] * scale for at, (name, scale) in enumerate((("P", 1), ("v", 4), ("w", 1)))
    }
    flow = Volume(np.stack([voxels, -voxels, voxels**2], axis=-1), box_transform([-3, -3, -3], [3, 3, 3]))
    samples = {
        "particles": GeometryData({Owner.POINT: {**cloud, "id": np.arange(40, dtype=np.int32)}}),
        "flow": GeometryData(volumes={"vel": flow}),
        "bare": bare,
        "flat": flat,
        "rich": rich,
        "loose": GeometryData({Owner.POINT: {"P": bare.positions}}),
        "fog": fog,
    }
    segment = Topology(np.array([0, 2], np.int32), np.array([0, 1], np.int32), np.array([False]))
    samples["curve"] = GeometryData({Owner.POINT: {"P": np.array([[0, 0, 0], [1, 0, 0]], np.float32)}}, segment)
    for name, geometry in samples.items():
        formats.write(folder / f"{name}.bgeo", geometry)


def _sheet(side: int, roughness: float) -> GeometryData:
    z, x = np.indices((side, side)).reshape(2, -1) * 0.75 - 1
    positions = np.stack([x, np.random.default_rng(1).random(side * side) * roughness, z], axis=1)
    firsts = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    corners = np.add(firsts, [0, 1, side + 1, side]).astype(np.int32).ravel()
    quads = Topology(np.arange(len(firsts) + 1, dtype=np.int32) * 4, corners, np.ones(len(firsts), np.bool_))
    return GeometryData({Owner.POINT: {"P": positions.astype(np.float32)}}, quads)


def _values(type: Type, stream: int) -> Array:
    numbers = np.random.default_rng([2, stream]).random(_SIDE * _SIDE * type.size).reshape(-1, *type.shape)
    if type is Type.STRING:
        return np.array(["", "a", "ab", "b_12"], object).take((numbers * 4).astype(int))
    return (numbers * 4).astype(np.int32) if type is Type.INT else (numbers * 4 - 2).astype(np.float32)
