"""What particles collide with: planes, distance fields and polygons, which may all move."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from vopgen import ir
from vopgen.context import Context, Input
from vopgen.context.surfaces import Place, Surface, attribute_at, normal_at
from vopgen.errors import Error
from vopgen.graph.dops import BEFORE, SOURCE
from vopgen.ir import Operand, Value
from vopgen.ir.slots import Clock
from vopgen.library import matrices
from vopgen.library.arithmetic import cross, divide, dot, length, multiply, normalize
from vopgen.library.conversion import convert
from vopgen.sops.pops.declaration import Other, ask
from vopgen.types import Owner, Type


class Contact(NamedTuple):
    """A particle at `position` lies `depth` below a surface, or above it if that is negative."""

    position: Value
    depth: Value
    normal: Value
    travel: Value  # of the surface there, during the step
    primitive: Value  # -1 if it has none
    uv: Value
    place: Value  # on the surface


@dataclass(frozen=True)
class Collider(ABC):
    context: Context
    name: str
    path: str  # as `hitpath` and `pospath` have it
    is_there: Value

    @abstractmethod
    def nearest(self, start: Value, position: Value, radius: Operand) -> Contact:
        """With the nearest place, for a sphere that has come from `start`."""

    def hit(self, start: Value, position: Value, radius: Value, gap: Operand) -> Contact:
        """With the place that it has run into, if the depth is above 0. Polygons keep particles `gap` away."""
        return self.nearest(start, position, radius)

    def touch(self, start: Value, position: Value, radius: Value) -> Contact:
        """As `hit`, but a sphere that only touches polygons counts too."""
        return self.nearest(start, position, radius)

    def carried(self, position: Value, primitive: Value, uv: Value) -> tuple[Value, Value]:
        """Where a place of the surface is now, which was at `position` a step ago, and how far it has come."""
        travel = self.nearest(position, position, 0.0).travel
        return position + travel, travel


def _flat(position: Value, depth: Value, normal: Value, travel: Value, radius: Operand) -> Contact:
    place = position + normal * (depth - radius)
    return Contact(position, depth, normal, travel, ir.lift(-1), ir.zero(Type.VECTOR), place)


@dataclass(frozen=True)
class Plane(Collider):
    parms: Other

    def nearest(self, start: Value, position: Value, radius: Operand) -> Contact:
        now, earlier = self.parms.place, self.parms.before.place
        x, _, z, origin = (convert(row, Type.VECTOR) for row in matrices.rows(now))
        normal = normalize(cross(z, x))
        travel = ir.zero(Type.VECTOR)
        if ask(self.context.settings.parms, "moves", self.parms.path):
            travel = position - multiply(multiply(position, matrices.invert(now)), earlier)
        return _flat(position, radius - dot(position - origin, normal), normal, travel, radius)


def _share(context: Context) -> Value:
    """Of one of the network's steps, that which a solver's step is."""
    return divide(ir.uniform(Clock.TIME_STEP, Type.FLOAT), Other(context.settings.parms, "network").timestep)


@dataclass(frozen=True)
class DistanceField(Collider):
    now: Input
    earlier: Input | None
    sign: float
    offset: Value

    def nearest(self, start: Value, position: Value, radius: Operand) -> Contact:
        def distance(volumes: Input) -> Value:
            return volumes.from_volume(ir.lift(0), Type.FLOAT, lambda grid: grid.sample(position)) * self.sign

        slope = self.now.about_volume(ir.lift(0), Type.VECTOR, lambda grid: grid.gradient(position))
        normal, above = normalize(slope) * self.sign, distance(self.now)
        rise = (distance(self.earlier) - above) * _share(self.context) if self.earlier else 0.0
        depth = ir.select(ir.eq(normal, 0.0), -1e30, radius + self.offset - above)
        return _flat(position, depth, normal, normal * rise, radius)


@dataclass(frozen=True)
class Polygons(Collider):
    now: Input
    earlier: Input | None
    group: str = ""

    @property
    def _surface(self) -> Surface:
        return Surface(self.context, self.now, self.group)

    def _travel(self, primitive: Value, uv: Value) -> Value:
        """None where the topology has changed."""
        if not self.earlier:
            return ir.zero(Type.VECTOR)
        here, there = (attribute_at(each, "P", primitive, uv, Type.VECTOR) for each in (self.now, self.earlier))
        is_alike = ir.eq(self.now.count(Owner.VERTEX), self.earlier.count(Owner.VERTEX))
        return ir.select(is_alike, (here - there) * _share(self.context), 0.0)

    def _facing(self, place: Place, side: Value) -> Value:
        normal = normalize(normal_at(self.now, place.primitive, place.uvw))
        return ir.select(dot(normal, side) < 0.0, -normal, normal)

    def nearest(self, start: Value, position: Value, radius: Operand) -> Contact:
        place, _ = self._surface.nearest(position)
        travel = self._travel(place.primitive, place.uvw)
        normal, offset = self._facing(place, start + travel - place.position), position - place.position
        # Beyond an edge, the way out leads away from it.
        normal = ir.select((dot(offset, normal) >= 0.0) & (length(offset) > 1e-5), normalize(offset), normal)
        depth = ir.select(place.is_found, radius - dot(offset, normal), -1e30)
        return Contact(position, depth, normal, travel, place.primitive, place.uvw, place.position)

    def hit(self, start: Value, position: Value, radius: Value, gap: Operand) -> Contact:
        """A path is followed as the nearest place of the surface sees it."""
        surface, travel = self._surface, ir.zero(Type.VECTOR)
        if self.earlier:
            near, _ = surface.nearest(start)
            travel = self._travel(near.primitive, near.uvw)
        origin = start + travel
        place = surface.hit(origin, position - origin)

        def contact() -> list[Value]:
            normal = self._facing(place, origin - position)
            depth = dot(place.position - position, normal) + gap
            # Sliding along the surface must not carry it through another.
            is_blocked = surface.hit(origin, position + normal * depth - origin).is_found
            return [ir.select(is_blocked, origin - normal * depth, position), depth, normal]

        end, depth, normal = ir.branch(place.is_found, contact, lambda: [position, 0.0, ir.zero(Type.VECTOR)])
        return Contact(end, depth, normal, self._travel(place.primitive, place.uvw), *place)

    def touch(self, start: Value, position: Value, radius: Value) -> Contact:
        crossing, near = self.hit(start, position, radius, radius), self.nearest(start, position, radius)
        is_touching = length(position - near.place) < radius
        near = near._replace(depth=ir.select(is_touching, near.depth, 0.0))
        return Contact(*(ir.select(crossing.depth > 0.0, *pair) for pair in zip(crossing, near, strict=True)))

    def carried(self, position: Value, primitive: Value, uv: Value) -> tuple[Value, Value]:
        here = attribute_at(self.now, "P", primitive, uv, Type.VECTOR)
        return ir.select(self.now.holds(Owner.PRIMITIVE, primitive), here, position), self._travel(primitive, uv)


def own_polygons(context: Context, *, moves: bool) -> Collider:
    """Those of the SOP that the node's own parms name."""
    parms = context.settings.parms
    now, earlier = Input(parms.geometry(SOURCE)).polygons, Input(parms.geometry(BEFORE)).polygons if moves else None
    return Polygons(context, "", f"op:{ask(parms, 'source')}", ir.lift(True), now, earlier)


def colliders_of(context: Context, pattern: str | None = None) -> list[tuple[Other, Collider]]:
    """Each object that the network's merges put in the way of the particles, or whose name fits a pattern."""
    parms = context.settings.parms
    objects = [Other(parms, path) for path in ask(parms, "colliders", pattern)]
    return [(each, _collider(context, each)) for each in objects if each.kind == "groundplane" or not each.intangible]


def _collider(context: Context, body: Other) -> Collider:
    parms, settings = context.settings.parms, context.settings
    network, name = ask(parms, "name", body.path)
    known = context, name, f"op:{network}:{name}"
    if body.kind == "groundplane":
        return Plane(*known, ir.lift(True), body)
    made = ask(parms, "creation", body.path)
    is_there = ir.lift(True) if made is None else settings.frame >= float(made)
    now = Input(parms.geometry(f"{body.path}/{SOURCE}"))
    earlier = Input(parms.geometry(f"{body.path}/{BEFORE}")) if ask(parms, "moves", body.path) else None
    if body.usevolume and body.mode == "volume" and body.collisiondetection != "surface":
        return DistanceField(*known, is_there, now, earlier, -1.0 if body.invert else 1.0, body.offset)
    if body.known("offset"):
        raise Error(f"the static object {name!r}: parm offset: it is supported only for a distance field")
    if body.usevolume and body.collisiondetection != "surface":
        parms.warn(f"particles collide as points with the polygons of {name!r}, not with a volume")
    return Polygons(*known, is_there, now.polygons, earlier and earlier.polygons, body.primgroup)
