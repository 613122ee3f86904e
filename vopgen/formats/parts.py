"""The parts of a scene, such as USD's prims or glTF's meshes, as one geometry; and the other way."""

from collections.abc import Mapping, Sequence

import numpy as np

from vopgen.data import Array, GeometryData, Ragged, Values
from vopgen.errors import Error
from vopgen.formats.arrays import merged, only_primitives, take
from vopgen.formats.files import warn
from vopgen.formats.names import listed
from vopgen.geometry import Key
from vopgen.types import ATTRIBUTE_OWNERS, Owner


def combined(parts: Sequence[GeometryData], label: str, labels: Sequence[str | None]) -> GeometryData:
    """Each part's primitives, or else its points, get its text in the attribute `label`, unless it has its own."""
    for name in dict.fromkeys(name for part in parts for owned in part.attributes.values() for name in owned):
        _give_one_class(parts, name)
    for part, text in zip(parts, labels, strict=True):
        if text is not None and len(part.positions):
            give_text(part, label, text)
    return merged(parts)


def by_path(parts: Mapping[str, GeometryData], *, are_told_apart: bool) -> GeometryData:
    """A scene's objects as one geometry, with the attribute `path` if they are to be told apart."""
    paths = [each for each, part in parts.items() if len(part.positions)] or list(parts)[:1]
    return combined([parts[each] for each in paths], "path", [each if are_told_apart else None for each in paths])


def refuse_any(refused: Mapping[str, int], supported: str) -> None:
    """`refused` counts a scene's objects of each kind that cannot be read."""
    if held := " and ".join(f"{count} {kind}" for kind, count in refused.items()):
        raise Error(f"holds {held}; only {supported} are supported")


def separated(geometry: GeometryData, format: str) -> list[tuple[str, GeometryData]]:
    """A mesh holds all points, as does a cloud. Curves hold one for each vertex, so loose ones need a cloud beside."""
    closed = geometry.topology.closed
    parts = [("Mesh", only_primitives(geometry, closed))] if closed.any() else []
    loose = np.ones(len(geometry.positions), bool)
    if not closed.all():
        lines = only_primitives(geometry, ~closed)
        loose[lines.topology.points] = False
        unshared = {name: take(values, lines.topology.points) for name, values in geometry.points.items()}
        if hidden := [name for name in lines.attributes[Owner.VERTEX] if name in unshared]:
            warn(f"{format}'s curves cannot hold the vertex attributes {listed(hidden)} beside the points' so named")
        attributes = lines.attributes | {Owner.POINT: lines.attributes[Owner.VERTEX] | unshared, Owner.VERTEX: {}}
        roles: dict[Key, str] = {
            (Owner.POINT if owner is Owner.VERTEX else owner, name): each
            for (owner, name), each in geometry.roles.items()
        }
        parts.append(("BasisCurves", GeometryData(attributes, lines.topology, roles=roles)))
    if not parts or (not closed.any() and loose.any()):
        points = (
            geometry.points if not parts else {n: take(v, np.flatnonzero(loose)) for n, v in geometry.points.items()}
        )
        attributes = {Owner.POINT: points, Owner.DETAIL: geometry.attributes[Owner.DETAIL]}
        parts.append(("Points", GeometryData(attributes, roles=geometry.roles)))
    return parts


def give_text(part: GeometryData, name: str, text: str) -> None:
    owner = Owner.PRIMITIVE if part.count(Owner.PRIMITIVE) else Owner.POINT
    part.attributes[owner].setdefault(name, np.broadcast_to(np.array(text, object), part.count(owner)))


def _give_one_class(parts: Sequence[GeometryData], name: str) -> None:
    """Or one part's constant would stand for all, and the defaults in one class would hide the values in another."""
    held = [(part, owner) for part in parts for owner in ATTRIBUTE_OWNERS if name in part.attributes[owner]]
    owners = {owner for _, owner in held}
    if len({id(part) for part, _ in held}) < len(held):
        return  # a part has it in several classes, which stay apart
    if owners == {Owner.DETAIL}:
        is_shared = len(held) == len(parts) and len({_bits(p.attributes[Owner.DETAIL][name]) for p in parts}) == 1
        if is_shared:
            return
    elif len(owners) == 1:
        return
    if any(not part.count(Owner.PRIMITIVE) for part, _ in held):
        owners.add(Owner.POINT)
    owners.discard(Owner.DETAIL)
    finest = Owner.VERTEX if len(owners) > 1 else next(iter(owners), Owner.PRIMITIVE)
    for part, owner in held:
        wanted = finest if part.count(Owner.PRIMITIVE) else Owner.POINT
        if wanted is not owner:
            part.attributes[wanted][name] = take(part.attributes[owner].pop(name), _rows(part, owner, wanted))


def _rows(part: GeometryData, owner: Owner, finer: Owner) -> Array:
    if owner is Owner.DETAIL:
        return np.zeros(part.count(finer), np.int32)
    if owner is Owner.POINT:
        return part.topology.points
    return part.topology.vertex_primitives()


def _bits(values: Values) -> object:
    items = values.values if isinstance(values, Ragged) else values
    return tuple(items.flat) if items.dtype == object else items.tobytes()
