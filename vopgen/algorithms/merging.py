"""Several geometries as one."""

from collections.abc import Sequence

from vopgen.algorithms.attributes import conformed
from vopgen.algorithms.derive import at_default
from vopgen.algorithms.primitives import concat_topologies, shifted
from vopgen.algorithms.runs import constants
from vopgen.errors import located
from vopgen.geometry import ELEMENTS, group_name
from vopgen.geometry.primitives import TYPE
from vopgen.geometry.schema import united
from vopgen.geometry.volumes import FIELD, check_count, keyed, unnumbered
from vopgen.program import Geometry, Scalar, Topology, Volume, concat, counted, scalar, take
from vopgen.types import Owner


def merge(parts: Sequence[Geometry], *, shares_points: bool = False) -> Geometry:
    """An attribute that some parts lack has its default there. The first part's detail attributes win.

    With `shares_points`, the primitives of all parts use the points of the first.
    """
    if len(parts) < 2:
        return parts[0] if parts else Geometry.empty()
    agrees, parts = all(part.agrees() for part in parts), _with_fields_in_a_row(parts)
    parts = parts if shares_points else _with_points_promoted(parts)
    shared = (Owner.POINT, Owner.DETAIL) if shares_points else (Owner.DETAIL,)
    counts = {owner: sum((part.count(owner) for part in parts[1:]), parts[0].count(owner)) for owner in ELEMENTS}
    counts[Owner.POINT] = parts[0].count() if shares_points else counted(counts[Owner.POINT], "points")
    topology, is_only_volumes = _joined(parts, counts, shares_points), all(part.is_only_volumes for part in parts)
    merged = Geometry(counts, {}, {}, topology, _volumes(parts), is_only_volumes)
    for key in dict.fromkeys(key for part in parts for key in part.attributes):
        having = [part for part in parts if key in part.attributes]
        if key[0] in shared:
            merged = merged.with_column(*key, having[0].columns[key], having[0].attributes[key])
            continue
        attribute = united([part.attributes[key] for part in having])
        if key == TYPE:
            types = {type.value for part in parts if part.has_primitives for type in part.types}
            attribute = attribute._replace(types=tuple(sorted(types)))
        with located(f"the attribute {key[1]!r}"):
            columns = [
                conformed(part.columns[key], attribute)
                if key in part.columns
                else at_default(attribute, part.count(key[0]))
                for part in parts
            ]
        merged = merged.with_column(*key, concat(columns), attribute)
    return merged.as_agreed() if agrees else merged


def _with_points_promoted(parts: Sequence[Geometry]) -> list[Geometry]:
    """A name that is on the points of one part and the vertices of another ends on the vertices."""
    on_vertices = {name for part in parts for name in part.names(Owner.VERTEX)} - {"P"}
    promoted = []
    for part in parts:
        for key in [
            key for key in part.attributes if key[0] is Owner.POINT and key[1] in on_vertices and not group_name(key)
        ]:
            if not part.column(Owner.VERTEX, key[1]):
                part = part.with_column(
                    Owner.VERTEX, key[1], take(part.columns[key], part.topology.points), part.attributes[key]
                )
            part = part.without([key])
        promoted.append(part)
    return promoted


def _joined(parts: Sequence[Geometry], counts: dict[Owner, Scalar], shares_points: bool) -> Topology | None:
    meshes, points = [], scalar(0)
    for part in parts:
        if mesh := part.primitives:
            meshes.append(mesh._replace(points=shifted(mesh.points, points)))
        points += 0 if shares_points else part.count()
    if not meshes:
        return None
    sizes = counts[Owner.PRIMITIVE] + 1, counts[Owner.VERTEX], counts[Owner.PRIMITIVE]
    return Topology(*(column.as_long_as(size) for column, size in zip(concat_topologies(meshes), sizes, strict=True)))


def _with_fields_in_a_row(parts: Sequence[Geometry]) -> list[Geometry]:
    """Each part's primitives count their volumes from after those of the parts before."""
    renumbered, first = [], 0
    for part in parts:
        own = sum(volume.kind.primitives for volume in part.volumes.values())
        if first and FIELD in part.columns:
            part = part.with_column(
                *FIELD, take(constants([0, *range(first + 1, first + own + 1)]), part.columns[FIELD])
            )
        renumbered.append(part)
        first += own
    return renumbered


def _volumes(parts: Sequence[Geometry]) -> dict[str, Volume]:
    names = [unnumbered(key) for part in parts for key in part.volumes]
    volumes = [volume for part in parts for volume in part.volumes.values()]
    check_count(len(volumes))
    return dict(zip(keyed(names, (volume.kind for volume in volumes)), volumes, strict=True))
