"""Triangle meshes in, through trimesh: STL and glTF."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from vopgen.data import Array, GeometryData, Topology, Values
from vopgen.errors import Error, located
from vopgen.formats.arrays import check_indices, merged, offsets_of, utf8
from vopgen.types import Owner

EXTENSIONS = (".stl", ".glb", ".gltf")


def decode(data: bytes, extension: str, folder: Path | None) -> GeometryData:
    """Every part of the scene, in world space. `folder` holds the buffers that a .gltf names."""
    import trimesh

    if extension == ".stl":
        data = _whole_stl(data)
    elif extension != ".glb":
        data = utf8(data)
    if extension != ".stl" and (packing := re.search(rb'"(KHR_draco_mesh|(?:EXT|KHR)_meshopt)_compression"', data)):
        raise Error(f"its meshes are packed with {packing[0].decode()}, which is not supported; export them unpacked")
    resolver = trimesh.resolvers.FilePathResolver(str(folder)) if folder else None
    try:
        scene = trimesh.load(io.BytesIO(data), extension[1:], resolver, force="scene", process=False)
        nodes: list[Any] = [(str(node), *scene.graph[node]) for node in scene.graph.nodes_geometry]
        parts = [_part(name, scene.geometry[key], matrix) for name, matrix, key in nodes]
    except Error:
        raise
    except Exception as error:  # trimesh has no error type of its own
        raise Error(f"the file is damaged or cut off ({type(error).__name__}: {error})") from None
    for (name, _, _), part in zip(nodes, parts, strict=True) if len(parts) > 1 else ():
        part.attributes[Owner.PRIMITIVE]["name"] = np.full(part.count(Owner.PRIMITIVE), name, object)
    return merged(parts)


def _part(name: str, mesh: Any, matrix: Array) -> GeometryData:
    if hasattr(mesh, "entities"):
        raise Error(f"{name!r} is made of lines, which are read only from OBJ, PLY and Houdini's formats")
    linear = matrix[:3, :3]
    moved = not np.array_equal(matrix, np.eye(4))
    attributes: dict[str, Values] = {
        "P": np.asarray(mesh.vertices @ linear.T + matrix[:3, 3] if moved else mesh.vertices)
    }
    faces = np.asarray(getattr(mesh, "faces", ()), np.int64).reshape(-1, 3)
    with located("a face"):
        check_indices(faces, len(mesh.vertices), "point")
    if "vertex_normals" in mesh._cache:  # only those of the file: the property would make some up
        normals = np.asarray(mesh.vertex_normals)
        if moved:
            normals = normals @ np.linalg.pinv(linear)
            normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
        attributes["N"] = normals
    if getattr(mesh.visual, "uv", None) is not None:
        attributes["uv"] = np.pad(np.asarray(mesh.visual.uv), ((0, 0), (0, 1)))
    colours = getattr(mesh.visual, "vertex_attributes", {}).get("color")
    if mesh.visual.kind == "vertex":
        colours = mesh.visual.vertex_colors
    if colours is not None and len(colours):
        attributes["Cd"] = np.asarray(colours[:, :3]) / (
            np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 1
        )
    corners = faces if np.linalg.det(linear) < 0 else faces[:, [0, 2, 1]]
    topology = Topology(offsets_of(np.full(len(faces), 3)), corners.ravel(), np.ones(len(faces), bool))
    return GeometryData({Owner.POINT: attributes}, topology)


def _whole_stl(data: bytes) -> bytes:
    """trimesh reads a cut-off STL as an empty one."""
    promised = 84 + 50 * int.from_bytes(data[80:84], "little")
    if len(data) == promised:
        return data
    text = utf8(data)
    if b"\0" not in text and text[:1024].lstrip().lower().startswith(b"solid"):
        if b"endsolid" not in text[-1024:].lower():
            raise Error("the file is cut off: it does not end with 'endsolid'")
        return text
    if len(data) < promised:
        raise Error(f"the file is cut off, or is no STL: its header promises {promised} bytes, but it has {len(data)}")
    return data[:promised]
