"""Packed primitives and quadrics that recur, as copies of one shape."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vopgen.algorithms.packing import full_transform
from vopgen.algorithms.removal import remove_primitives
from vopgen.data import Array, GeometryData, Topology
from vopgen.formats.converting import changed
from vopgen.geometry import POSITIONS
from vopgen.geometry.intrinsics import intrinsic_key
from vopgen.geometry.packed import bounds_of, contents_of, intrinsic, types_of
from vopgen.geometry.primitives import PLACED, QUADRICS, TYPE, PrimType
from vopgen.program import Geometry, each
from vopgen.types import Owner
from vopgen.view.shapes import Copies, Cut, Cutter, Shape, numeric, of_points, shading
from vopgen.view.volumes import of_volumes

MOST_TRIANGLES = 20_000_000  # in the copies of one geometry
_WORTH_SHARING = 20_000  # vertices
_SPRITE = 8  # triangles' worth, since copies of loose points are drawn one by one
_CORNERS = np.array(list(np.ndindex(2, 2, 2)))
_SIDES = np.array([[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]])
_FULL, _COPIED = intrinsic_key("packedfulltransform"), (Owner.PRIMITIVE, "__copied")


class _Kind(NamedTuple):
    model: GeometryData
    primitives: Array
    is_sphere: bool = False


def shapes_of(data: GeometryData, cutter: Cutter = Cut) -> list[Shape]:
    """All of a geometry. The first has whatever is neither a copy nor a volume, and is the one that `cutter` is for.

    If the copies have too many triangles, the worst become boxes, or spheres become sprites.
    """
    if not (kinds := list(_kinds(data))):
        return [of_points(data, cutter), *of_volumes(data.volumes)]
    held, flags = data.attributes[Owner.PRIMITIVE], np.zeros(data.count(Owner.PRIMITIVE), np.int32)
    flags[np.concatenate([kind.primitives for kind in kinds])] = 1
    rest = changed(replace(data, attributes=data.attributes | {Owner.PRIMITIVE: held | {_COPIED[1]: flags}}), _uncopied)
    shapes, transforms = (
        [of_points(rest, cutter), *of_volumes(data.volumes)],
        changed(data, _placed).attributes[_FULL[0]][_FULL[1]],
    )
    models = [shapes_of(kind.model) for kind in kinds]
    costs = np.array([len(kind.primitives) * sum(map(_cost, own)) for kind, own in zip(kinds, models, strict=True)])
    order, spent = np.argsort(costs), np.zeros(len(costs))
    spent[order] = np.cumsum(costs[order], dtype=float)
    for kind, model, is_affordable in zip(kinds, models, spent <= MOST_TRIANGLES, strict=True):
        copies, skipped = _copies(data, kind.primitives, np.asarray(transforms))
        own = [_copied(each, copies) for each in model] if is_affordable else [_stand_in(kind, copies)]
        shapes += [replace(own[0], skipped=own[0].skipped + skipped), *own[1:]]
    return shapes


def _kinds(data: GeometryData) -> Iterator[_Kind]:
    """Those that are worth it, and those that cannot be unpacked."""
    if not np.isin(types := types_of(data), list(PLACED)).any():
        return
    distinct, numbers = contents_of(data)
    for contents, rows in zip(distinct, _by_number(numbers), strict=False):
        if contents and (
            contents.schema.volumes
            or (len(rows) - (contents.depth == 1)) * contents.unpacked_size > _WORTH_SHARING * (1 + (len(rows) < 4) * 9)
        ):
            yield _Kind(contents.data, rows)
    for type in QUADRICS:
        every = np.flatnonzero(types == type)
        forms = np.nan_to_num(intrinsic(data, "tubetaper")[every]) + 1j * data.topology.closed[every]
        for rows in _by_number(np.unique(forms, return_inverse=True)[1]):
            if len(rows) > 50:
                first = every[rows[:1]]
                own = {TYPE[1]: types[first], intrinsic_key("tubetaper")[1]: intrinsic(data, "tubetaper")[first]}
                one = Topology(np.arange(2, dtype=np.int32), np.zeros(1, np.int32), data.topology.closed[first])
                model = GeometryData({Owner.POINT: {"P": np.zeros((1, 3), np.float32)}, Owner.PRIMITIVE: own}, one)
                yield _Kind(model, every[rows], type is PrimType.SPHERE)


def _by_number(numbers: Array) -> list[Array]:
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def _uncopied(geometry: Geometry) -> Geometry:
    return remove_primitives(replace(geometry, volumes={}), geometry.columns[_COPIED]).without([_COPIED])


def _placed(geometry: Geometry) -> Geometry:
    transforms = each(geometry.count(Owner.PRIMITIVE), lambda at: full_transform(geometry, at))
    return geometry.without(geometry.attributes.keys() - {POSITIONS}).with_column(*_FULL, transforms)


def _copies(data: GeometryData, primitives: Array, transforms: Array) -> tuple[Copies, int]:
    """And how many are nowhere."""
    transforms = transforms[primitives][..., :3].astype(np.float32)
    is_finite = np.isfinite(transforms).all(axis=(1, 2))
    vertices = data.topology.offsets[primitives[is_finite]]
    rows = {Owner.PRIMITIVE: primitives[is_finite], Owner.POINT: data.topology.points[vertices], Owner.VERTEX: vertices}
    found = {name: values[at] for owner, at in rows.items() for name, values in numeric(data.attributes[owner]).items()}
    return Copies(transforms[is_finite], *shading(found)), int(np.count_nonzero(~is_finite))


def _cost(shape: Shape) -> int:
    own = len(shape.triangles) + len(shape.lines) + len(shape.sprites) * _SPRITE
    return own * (len(shape.copies.transforms) if shape.copies else 1)


def _copied(shape: Shape, copies: Copies) -> Shape:
    if not _cost(shape) or not len(copies.transforms):
        return Shape(shape.positions[:0])
    if inner := shape.copies:
        count, each = len(copies.transforms), len(inner.transforms)
        transforms = inner.transforms @ copies.transforms[:, None, :3]
        transforms[:, :, 3] += copies.transforms[:, None, 3]
        copies = Copies(transforms.reshape(-1, 4, 3), *copies.over(inner, slice(count), each))
    shape = replace(shape, copies=copies)
    return shape.expanded() if shape.sprites.size else shape


def _stand_in(kind: _Kind, copies: Copies) -> Shape:
    if kind.is_sphere:
        radii, rows = np.linalg.norm(copies.transforms[:, :3], axis=2).mean(axis=1), np.arange(len(copies.transforms))
        shape = Shape(
            copies.transforms[:, 3], copies.values, copies.colours, sprites=rows, radii=radii, alphas=copies.alphas
        )
    else:
        corners = np.nan_to_num(bounds_of(kind.model), posinf=0, neginf=0)[_CORNERS, range(3)].astype(np.float32)
        shape = _copied(Shape(corners, triangles=_SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)), copies)
    return replace(shape, stands_in=True)
