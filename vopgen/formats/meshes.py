"""Triangle meshes in, through trimesh: STL and glTF."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from vopgen.data import Array, GeometryData, Topology, Values
from vopgen.errors import Error, located
from vopgen.formats import native
from vopgen.formats.arrays import check_indices, components, even_offsets, merged, utf8
from vopgen.formats.winding import turned_over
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
        if extension == ".stl":
            return _solids(trimesh.exchange.stl.load_stl(io.BytesIO(data)))
        scene = trimesh.load(io.BytesIO(data), extension[1:], resolver, force="scene", process=False)
        nodes: list[Any] = [(str(node), *scene.graph[node]) for node in scene.graph.nodes_geometry]
        parts = [_part(name, scene.geometry[key], matrix) for name, matrix, key in nodes]
    except Error:
        raise
    except Exception as error:  # trimesh has no error type of its own
        raise Error(f"the file is damaged or cut off ({type(error).__name__}: {error})") from None
    return _named([name for name, _, _ in nodes], parts)


def _named(names: list[str], parts: list[GeometryData]) -> GeometryData:
    for name, part in zip(names, parts, strict=True) if len(parts) > 1 else ():
        part.attributes[Owner.PRIMITIVE]["name"] = np.full(part.count(Owner.PRIMITIVE), name, object)
    return merged(parts)


def _triangles(points: dict[str, Values], corners: Array) -> GeometryData:
    count = len(corners) // 3
    return GeometryData({Owner.POINT: points}, Topology(even_offsets(count, 3), corners, np.ones(count, bool)))


def _solids(loaded: dict[str, Any]) -> GeometryData:
    """STL repeats a position for each triangle that uses it. Equal ones become one point."""
    solids = loaded.get("geometry", {"": loaded})
    parts = []
    for solid in solids.values():
        positions = np.add(solid["vertices"], 0, dtype=np.float32)  # -0 + 0 is 0
        corners, firsts = native.number_rows(components(positions))
        parts.append(turned_over(_triangles({"P": positions.take(firsts, axis=0)}, corners)))
    return _named(list(solids), parts)


def _part(name: str, mesh: Any, matrix: Array) -> GeometryData:
    if hasattr(mesh, "entities"):
        raise Error(f"{name!r} is made of lines, which are read only from OBJ, PLY and Houdini's formats")
    linear = matrix[:3, :3]
    moved = not np.array_equal(matrix, np.eye(4))
    attributes: dict[str, Values] = {
        "P": np.asarray(mesh.vertices @ linear.T + matrix[:3, 3] if moved else mesh.vertices)
    }
    faces = np.asarray(getattr(mesh, "faces", ()), np.int32).ravel()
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
    geometry = _triangles(attributes, faces)
    return geometry if np.linalg.det(linear) < 0 else turned_over(geometry)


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
