"""Small geometries on which any SOP can be tried, by the self-check and by the tests.

Every element has a `mark_CLASS` of its own, and a string, an array and a group that follow from it. So a result shows
whether those have stayed together.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from vopgen.data import Array, GeometryData, Ragged, SparseVolume, Topology, Volume, box_transform
from vopgen.formats.volume_rows import as_primitives
from vopgen.geometry import ELEMENTS
from vopgen.geometry.intrinsics import INTRINSICS
from vopgen.geometry.packed import Embedded
from vopgen.geometry.primitives import PrimType
from vopgen.types import Owner

_CUBE = [[1, 5, 4, 0], [2, 6, 5, 1], [3, 7, 6, 2], [0, 4, 7, 3], [2, 1, 0, 3], [5, 6, 7, 4]]
CORNERS = [[0, 0, 0], [1, 0, 0], [1, 0, 1], [0, 0, 1], [0, 1, 0], [1, 1, 0], [1, 1, 1], [0, 1, 1]]
floats, ints = partial(np.array, dtype=np.float32), partial(np.array, dtype=np.int32)


def plain(positions: Any, faces: Any = (), closed: Any = True) -> GeometryData:
    offsets, corners = np.cumsum([0, *map(len, faces)]), [point for face in faces for point in face]
    topology = Topology(ints(offsets), ints(corners), np.broadcast_to(closed, len(faces)).astype(bool))
    return GeometryData({Owner.POINT: {"P": floats(positions).reshape(-1, 3)}}, topology)


def with_marks(geometry: GeometryData) -> GeometryData:
    for owner in (*ELEMENTS, Owner.DETAIL):
        marks = np.arange(1, geometry.count(owner) + 1, dtype=np.int32)
        held = geometry.attributes[owner]
        held[f"mark_{owner}"] = marks
        held[f"text_{owner}"] = np.array([f"e{mark}" for mark in marks], object)
        held[f"list_{owner}"] = Ragged(np.arange(len(marks) + 1, dtype=np.int32), marks)
        if owner is not Owner.DETAIL:
            held[f"group_odd_{owner}"] = marks % 2
    return geometry


def rich(positions: Any, faces: Any = (), closed: Any = True, seed: int = 0) -> GeometryData:
    geometry, random = with_marks(plain(positions, faces, closed)), np.random.default_rng(seed)

    def shares(owner: Owner, *shape: int) -> Any:
        return floats(random.uniform(0.1, 1, (geometry.count(owner), *shape)))

    for owner in (Owner.POINT, Owner.PRIMITIVE):
        names = np.array([f"piece{mark % 3}" for mark in range(1, geometry.count(owner) + 1)], object)
        geometry.attributes[owner] |= {"name": names, "heat": shares(owner)}
    geometry.points.update({name: shares(Owner.POINT, 3) for name in ("N", "v", "Cd", "rest")})
    marks = np.asarray(geometry.points["mark_point"])
    geometry.points.update(mark=marks // 2, group_none=marks * 0)
    geometry.attributes[Owner.VERTEX]["uv"] = shares(Owner.VERTEX, 3)
    return geometry


def sheet(seed: int) -> tuple[Array, list[Any]]:
    """Four bent quads, a concave pentagon that a seam parts from them, a loose point and a cube."""
    z, x = np.indices((3, 3)).reshape(2, -1) - 1.0
    bumpy = np.stack([x, np.random.default_rng(seed).uniform(0, 0.6, 9), z], axis=1)
    pentagon = [bumpy[8], bumpy[5] + 4e-4, [3, 0, -1], [1.8, 0, 0.5], [3, 0, 2]]
    faces = [[0, 1, 4, 3], [1, 2, 5, 4], [3, 4, 7, 6], [4, 5, 8, 7], [9, 10, 11, 12, 13], *(np.array(_CUBE) + 15)]
    return np.vstack([bumpy, pentagon, [[0, 2, 0]], np.array(CORNERS) * [1.5, 1.2, 1] - [3, 0, 0]]), faces


def usual(seed: int = 0) -> dict[str, GeometryData]:
    """Another seed gives the same kinds, with other values."""
    random = np.random.default_rng(seed)
    cloud, bare, shaded = (
        rich(random.normal(size=(7, 3)), seed=seed),
        plain(*sheet(seed)),
        rich(*sheet(seed), seed=seed),
    )
    cloud.points.update(orient=floats(random.normal(size=(7, 4))), pscale=cloud.points["heat"])
    cloud.points["Alpha"] = cloud.points["heat"]
    shaded.attributes[Owner.VERTEX]["N"] = np.asarray(shaded.points.pop("N"))[shaded.topology.points]
    curves = rich(random.normal(size=(12, 3)), [[0, 1, 2, 3], [4, 5, 6], [7, 8], [8, 9, 10]], [0, 1, 0, 0], seed)
    curves.attributes[Owner.PRIMITIVE]["segment_length"] = curves.attributes[Owner.PRIMITIVE]["heat"]
    fog = Volume(floats(random.uniform(0, 1, (3, 4, 5))), box_transform([-1, -1, -1], [1, 2, 1]))
    return {
        "mesh": rich(*sheet(seed), seed=seed),
        "curves": curves,
        "cloud": cloud,
        "bare": bare,
        "shaded": shaded,
        "volume": GeometryData(volumes={"density": fog}),
        "others": of_other_types(PrimType.PACKED, PrimType.FRAGMENT, PrimType.SPHERE, PrimType.MESH, PrimType.SOUP),
    }


def faulty() -> GeometryData:
    """A sheet of nine quads, two triangles that are wound unlike, one sliver twice, and a point that is nowhere."""
    z, x = np.indices((4, 4)).reshape(2, -1)
    quads = [[at, at + 1, at + 5, at + 4] for at in range(11) if at % 4 < 3]
    more: Any = [[0, 1, 0], [1, 1, 0], [1, 1, 1], [0, 1, 1], [0, 2, 0], [1, 2, 0], [2, 2, 0], [1, 2, 1], [np.nan, 0, 0]]
    faces = [[16, 17, 18], [16, 19, 18], [20, 21, 22, 23], [20, 21, 22], [20, 21, 22], [24, 19, 23]]
    return rich(np.vstack([np.stack([x, x * 0, z], axis=1), more]), quads + faces)


def vdbs(seed: int) -> dict[str, GeometryData]:
    """Each has one leaf."""
    random, places = np.random.default_rng(seed), np.moveaxis(np.indices((8, 8, 8)), 0, -1)
    distances = (np.linalg.norm(places - 3.4 - seed / 3, axis=-1) - 2.2) / 4
    flows, active = random.normal(size=(2, 8, 8, 8, 3)), random.random((8, 8, 8)) < 0.9
    held = {
        "surface": sparse(
            distances.clip(None, 0.5), distances < 0.5, size=0.25, background=0.5, grid_class="level set"
        ),
        "density": sparse(random.random((8, 8, 8)), active, size=0.25, grid_class="fog volume"),
        **{
            name: sparse(own, active, size=0.25, background=(0.0,) * 3)
            for name, own in zip(("v", "w"), flows, strict=True)
        },
    }
    moved = {name: replace(each, transform=each.transform * 1.3) for name, each in held.items()}
    alone = {"sdf": "surface", "fog": "density", "flow": "v"}
    every: dict[str, Any] = {"vdbs": held, "moved": moved} | {kind: {name: held[name]} for kind, name in alone.items()}
    every["dense"] = {
        "a": usual(seed)["volume"].volumes["density"],
        "b": Volume(floats(flows[0, :1, :4, :5, 0]), box_transform([0] * 3, [1] * 3)),
    }
    ground = {name: Volume(random.random((1, 4, 3), np.float32), box_transform([0] * 3, [3, 4, 1])) for name in "ab"}
    every["terrain"] = {"height": ground["a"], "mask": ground["b"]}
    return {kind: with_marks(as_primitives(GeometryData(volumes=volumes))) for kind, volumes in every.items()}


def step() -> GeometryData:
    """A sheet that is flat in one half, and bumpy in the other, with a seam across both."""
    z, x = np.indices((7, 7)).reshape(2, -1)
    heights = np.random.default_rng(0).uniform(0, 1, 49) * (x > 3)
    quads = [[at, at + 1, at + 8, at + 7] for at in range(41) if at % 7 < 6]
    sheet = rich(np.stack([x, heights, z + heights], axis=1), quads)
    sheet.attributes[Owner.VERTEX]["uv"] = floats(np.repeat([[0, 0, 0], [1, 1, 0]], 72, axis=0))
    return sheet


def crossing(seed: int) -> GeometryData:
    """Two cubes that pass through each other, and through those of another seed."""
    shifts = np.random.default_rng(seed).uniform(0, 0.7, (2, 1, 3))
    return rich((CORNERS + shifts).reshape(-1, 3), [*_CUBE, *(np.array(_CUBE) + 8)], seed=seed)


def of_other_types(*types: PrimType) -> GeometryData:
    """A quad, and then one primitive of each of some types, or of all but the foreign. Each has its own points."""
    random, t = np.random.default_rng(0), PrimType
    lattice, turn = {"nu": 4, "uorder": 3, "vorder": 3}, {"transform": random.normal(size=(3, 3))}
    whole = Embedded.of(rich(*sheet(1)))
    kinds: dict[PrimType, tuple[int, Any]] = {
        t.POLYGON: (4, {}),
        t.PACKED: (1, turn | {"geometry": Embedded.of(rich(CORNERS, _CUBE)), "pivot": [0.5, 0, 1]}),
        t.FRAGMENT: (1, turn | {"geometry": whole.fragment("name", "piece1")}),
        t.SPHERE: (1, turn),
        t.TUBE: (1, turn | {"tubetaper": 0.5}),
        t.CIRCLE: (1, turn),
        t.NURBS_CURVE: (6, {"uorder": 4}),
        t.BEZIER_CURVE: (7, {"uorder": 4}),
        t.MESH: (12, lattice | {"uwrap": 1}),
        t.NURBS_SURFACE: (12, lattice),
        t.BEZIER_SURFACE: (12, lattice | {"uorder": 4}),
        t.SOUP: (5, {"faces": [0, 1, ~2, 0, 2, 3, ~4]}),
        t.TETRAHEDRON: (4, {}),
        t.METABALL: (1, {"transform": np.eye(3) / 4, "metaweight": 3}),
    }
    kinds = {type: kinds[type] for type in ((t.POLYGON, *types) if types else kinds)}
    ends = np.cumsum([size for size, _ in kinds.values()])
    closed = [type in (t.POLYGON, t.TUBE, t.CIRCLE) for type in kinds]
    geometry = rich(random.normal(size=(ends[-1], 3)), np.split(np.arange(ends[-1]), ends[:-1]), closed)
    held = geometry.attributes[Owner.PRIMITIVE]
    held["intrinsic:type"] = ints(list(kinds))
    for name in dict.fromkeys(name for _, own in kinds.values() for name in own):
        attribute = INTRINSICS[name].attribute
        default: Any = (
            []
            if attribute.is_array
            else ""
            if name == "geometry"
            else np.reshape(attribute.default, attribute.type.shape)
        )
        rows = [own.get(name, default) for _, own in kinds.values()]
        held[f"intrinsic:{name}"] = (
            Ragged(ints(np.cumsum([0, *map(len, rows)])), ints([each for row in rows for each in row]))
            if attribute.is_array
            else np.array(rows, object if name == "geometry" else attribute.type.dtype)
        )
    return geometry


def with_seams(geometry: GeometryData) -> GeometryData:
    """With the edge group `seams`, of the edges whose points' numbers do not add up to a multiple of three."""
    mesh = geometry.topology
    ends = [np.roll(face, -1) for face in np.split(mesh.points, mesh.offsets[1:-1])]
    flags = ints((mesh.points + np.concatenate(ends)) % 3 > 0)
    flags[mesh.offsets[1:][~mesh.closed] - 1] = 0
    vertices = geometry.attributes[Owner.VERTEX] | {"edgegroup:seams": flags}
    return replace(geometry, attributes=geometry.attributes | {Owner.VERTEX: vertices})


def sparse(
    values: Array, active: Any = True, first: Any = (0, 0, 0), size: float = 1.0, background: Any = 0.0, **facts: Any
) -> SparseVolume:
    """`values[x, y, z]` has whole leaves, and starts at the leaf `first`. Those with no active voxel are left out."""

    def in_leaves(array: Array) -> Array:
        x, y, z = (count // 8 for count in array.shape[:3])
        parts = array.reshape(x, 8, y, 8, z, 8, *array.shape[3:])
        return parts.transpose(4, 2, 0, 5, 3, 1, *range(6, parts.ndim))

    flags = in_leaves(np.broadcast_to(active, values.shape[:3]))
    is_used = flags.any(axis=(3, 4, 5))
    return SparseVolume(
        ints(np.argwhere(is_used)[:, ::-1] + first),
        floats(in_leaves(values)[is_used]),
        np.packbits(flags[is_used], axis=-1, bitorder="little")[..., 0],
        np.vstack([np.eye(3) * size, np.zeros(3)]),
        background,
        **facts,
    )
