"""The POPs that make particles."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from vopgen import ir
from vopgen.algorithms.derive import derive
from vopgen.algorithms.emission import Emitter
from vopgen.algorithms.merging import merge
from vopgen.algorithms.removal import keep, keep_points, without_unused_points
from vopgen.algorithms.runs import expand
from vopgen.algorithms.selection import class_of, select
from vopgen.context import Context, Input
from vopgen.context.point_clouds import Cloud
from vopgen.data import GROUP_PREFIX
from vopgen.graph.dops import BEFORE, as_name
from vopgen.ir import Value
from vopgen.ir.slots import Clock
from vopgen.library import directions, quaternions, transforms
from vopgen.library.arithmetic import divide, frac, length, multiply, normalize, rint
from vopgen.library.exponentials import cbrt
from vopgen.library.noise import fractal
from vopgen.library.random import rand
from vopgen.program import Geometry, Scalar, choose, each, floor, greatest, least, now, require
from vopgen.sops import particles
from vopgen.sops.pops import hits
from vopgen.sops.pops.colliders import own_polygons
from vopgen.sops.pops.declaration import ACTING, Choice, DopSettings, Other, ask, from_a_sop, pop, source, time_scale
from vopgen.sops.pops.goals import points_in
from vopgen.sops.pops.particle import Particle, columns_of, for_all
from vopgen.tracing import AS_POLYGONS
from vopgen.tracing.fragments import Parms
from vopgen.tracing.parms import Class, Fixed, Float, Group, Int, Text, Toggle, Vector
from vopgen.types import Owner, Type

_ONES = (1.0, 1.0, 1.0)
_BIRTH = {
    "impulseactiveate": Float(1.0),
    "impulserate": Float(0.0, 0.0),
    "constantactivate": Float(1.0),
    "constantrate": Float(5000.0, 0.0),
    "probemit": Toggle(True),
    "group": Text(),
    "seed": Float(),
    "life": Float(100.0),
    "lifevar": Float(),
    "jitterbirthtime": Choice("none negative positive"),
    "vel": Vector(),
    "var": Vector(_ONES),
    "doid": Fixed(1),
    "streamname": Text(),
}
_INHERITING = {"inheritattrib": Text("*"), "initvel": Choice("use add set"), "inheritvel": Float(1.0)}
_INTERPOLATING = {"jittersource": Choice("none forward back")}
Start = Callable[[Particle], object]


def _due(parms: Parms, step: Any) -> Any:
    """How many particles a step asks for, on the host or in a kernel."""
    with ir.outside():
        count = choose(parms.impulseactiveate.equals(0.0), 0.0, parms.impulserate)
        rate = choose(parms.constantactivate.equals(0.0), 0.0, parms.constantrate)
    return rate * step + count


def _count(parms: Parms, scale: Scalar | float = 1) -> Scalar:
    return particles.whole_births(parms, _due(parms, now(Clock.TIME_STEP) * time_scale(parms)) * scale, parms.probemit)


def _emitter(parms: Parms, shape: str, origin: Geometry | None = None, **fields: Any) -> Emitter:
    mode = parms.initvel if origin else "set"
    own = {} if mode == "use" else {"velocity": parms.vel, "variance": parms.var}
    inherited = parms.inheritvel if mode != "set" else 0.0
    seed = floor(parms.seed * 1000 + 0.5) % 2**24
    lives = {"life": parms.life, "life_variance": parms.lifevar}
    return Emitter(shape, origin, seed, inherit_velocity=inherited, is_round=True, **lives, **own, **fields)


def _is_interpolated(parms: Parms) -> bool:
    return parms.jitterbirthtime != "none" and parms.jittersource not in ("none", False)


def _starting(parms: Parms, start: Start | None, motion: Callable[[Particle], Value]) -> Callable[[Context], None]:
    """What a new particle gets besides the emitter's own attributes. `motion` is the velocity of its place of birth."""

    def build(context: Context) -> None:
        particle = Particle(context)
        for name in filter(None, (ask(parms, "stream"), as_name(parms.group))):
            particle[GROUP_PREFIX + name] = 1
        if start:
            start(particle)
        if parms.jitterbirthtime != "none":
            age = rand(ir.vector(ir.to_float(particle["id"]), parms.seed)) * particle.step
            particle["age"] = -age if parms.jitterbirthtime == "negative" else age
            lead = particle["v"] - motion(particle) if _is_interpolated(parms) else particle["v"]
            particle["P"] += lead * particle["age"]

    return build


def _ready(parms: Parms, geometry: Geometry) -> Geometry:
    """With ids, and with the group of the just born emptied, unless an earlier node of the step has done that."""
    if (born := as_name(parms.group)) and born not in ask(parms, "born groups"):
        geometry = for_all(parms, geometry, lambda particle: particle.set(GROUP_PREFIX + born, 0))
    return particles.with_ids(geometry)


def _emitted(
    parms: Parms,
    geometry: Geometry,
    emitter: Emitter,
    count: Scalar,
    start: Start | None = None,
    motion: Callable[[Particle], Value] = lambda particle: particle["sourcev"],
) -> Geometry:
    return particles.with_births(
        _ready(parms, geometry), emitter, count, DopSettings(parms), _starting(parms, start, motion)
    )


@pop("poplocation", {"t": Vector(), **_BIRTH, **_INTERPOLATING}, order="different")
def poplocation(parms: Parms, geometry: Geometry) -> Geometry:
    """Emits particles from a position."""
    emitter = _emitter(parms, "box", center=parms.t)
    return _emitted(
        parms, geometry, emitter, _count(parms), motion=lambda new: divide(parms.t - Other(parms).before.t, new.step)
    )


@pop(
    "popsource popsource::2.0",
    {
        "emittype": Choice("allpoint allgeo point surface", "surface"),
        **from_a_sop("usecontextgeo", own="none"),
        "usetransform": Toggle(True),
        "source": Group(typed_by="sourcegrouptype"),
        "sourcegrouptype": Class("guess breakpoints edges points prims"),
        "emitattrib": Text(),
        "relaxpoints": Toggle(),
        "scalebyarea": Toggle(),
        "areascale": Float(10.0),
        "removeoverlap": Choice("none existing"),
        "usesimpointlimit": Toggle(),
        "simpointlimit": Float(1e6, 0.0),
        "useframepointlimit": Toggle(),
        "framepointlimit": Float(1e6, 0.0),
        **_BIRTH,
        **_INTERPOLATING,
        "jittermethod": Choice("topology velocity"),
        "initialstate": Choice("free stopped stuck sliding"),
        **_INHERITING,
    },
    ignored="dopobjects relaxiterations scaleradiiby usemaxradius maxradius",
    order="different",
)
def popsource(parms: Parms, geometry: Geometry) -> Geometry:
    """Emits particles from a geometry's surface, from some of its points or from all, or brings in the whole of it."""
    origin, before = source(parms, as_surface=parms.emittype == "surface"), geometry.count()
    origin = _source_group(parms, _with_motion(parms, origin))
    inherit = parms.inheritattrib + " sourcev" * _is_interpolated(parms)
    shape = {"point": "points", "surface": "surface"}.get(parms.emittype, "every_point")
    emitter = _emitter(parms, shape, origin, inherit=inherit, density=parms.emitattrib * (shape == "surface"))
    if shape == "surface" and not origin.has_primitives:
        problem = "its source has only points, and so no surface; set emittype to point or allpoint"
        require(origin.count().equals(0), problem, is_warning=True)
    room, state = emitter.room(), parms.initialstate if shape == "surface" else "free"
    if shape == "every_point":
        count = choose(parms.impulseactiveate.equals(0.0), 0, room)
    else:
        scale = room / greatest(parms.areascale, 1e-30) if shape == "surface" and parms.scalebyarea else 1
        count = choose(room > 0, _count(parms, scale), 0)
    if shape == "surface" and parms.relaxpoints:
        parms.warn("new particles have Houdini's density, but are not relaxed")
    if parms.useframepointlimit:
        share = now(Clock.TIME_STEP) * now(Clock.FPS) / Other(parms, "network").timescale
        count = least(count, floor(parms.framepointlimit * share + 1e-6))
    if parms.usesimpointlimit:
        count = least(count, greatest(floor(parms.simpointlimit) - before, 0))
    if state in ("stuck", "sliding"):
        geometry = for_all(parms, geometry, lambda old: hits.hold(old, own_polygons(old.context, moves=True), old["P"]))
    if parms.emittype == "allgeo":
        grown = _with_whole(parms, geometry, emitter, keep_points(origin, each(origin.count(), lambda at: at < count)))
    else:
        grown = _emitted(parms, geometry, emitter, count, None if state == "free" else _begin)
    return _without_overlaps(parms, geometry, grown) if parms.removeoverlap == "existing" else grown


def _begin(new: Particle) -> None:
    """In another state than free flight."""
    new[new.parms.initialstate] = 1
    if new.parms.initialstate != "stopped":
        surface = own_polygons(new.context, moves=False)
        contact = surface.nearest(new["P"], new["P"], 0.0)
        new["pospath"], new["posuv"] = ir.text(surface.path), contact.uv
        new.set("posprim", contact.primitive, -1)


def _with_motion(parms: Parms, origin: Geometry) -> Geometry:
    """With the velocity of each place of birth in `sourcev`, if that is wanted."""
    if not _is_interpolated(parms):
        return origin

    def moved(point: Particle) -> None:
        if parms.jittermethod == "velocity":
            point["sourcev"] = point["v"]
            return
        earlier = parms.geometry(BEFORE, AS_POLYGONS if parms.emittype == "surface" else None)
        travel = divide(
            point["P"] - earlier.positions[ir.index()], Other(parms, "network").timestep * time_scale(parms)
        )
        point["sourcev"] = ir.select(ir.eq(earlier.count(), origin.count()), travel, 0.0)

    return for_all(parms, origin, moved)


def _source_group(parms: Parms, origin: Geometry) -> Geometry:
    if not (group := parms.source):
        return origin
    if class_of(origin, group, Owner.PRIMITIVE if parms.emittype == "surface" else Owner.POINT) is not Owner.PRIMITIVE:
        return points_in(origin, group)
    return without_unused_points(keep(origin, primitives=select(origin, group, Owner.PRIMITIVE)))


def _with_whole(parms: Parms, geometry: Geometry, emitter: Emitter, origin: Geometry) -> Geometry:
    """The source's points become particles, and keep their primitives."""
    geometry = _ready(parms, geometry)
    first, start = (
        replace(Geometry.empty(), next_id=geometry.next_id),
        _starting(parms, None, lambda new: new["sourcev"]),
    )
    new = particles.with_births(first, emitter, origin.count(), DopSettings(parms), start)
    whole = origin.without(key for key in origin.attributes if key[0] is Owner.POINT)
    for key, column in new.columns.items():
        whole = whole.with_column(*key, column, new.attributes[key])
    return replace(merge([geometry, whole]), next_id=new.next_id)


def _without_overlaps(parms: Parms, old: Geometry, grown: Geometry) -> Geometry:
    def is_clear(new: Particle) -> list[Value]:
        def search() -> list[Value]:
            cloud, radius = (
                Cloud(new.context, Input(old)),
                new["pscale"] * (1.0 if old.column(Owner.POINT, "pscale") else 2.0),
            )
            return [ir.eq(cloud.find_spheres(new["P"], radius, ir.lift(1), "pscale", ir.lift(1.0)).length, 0)]

        return ir.branch(ir.index() >= old.count(), search, lambda: [True])

    return keep_points(grown, *columns_of(parms, grown, is_clear))


def _in_disc(u: Value) -> tuple[Value, Value]:
    disc = directions.in_ball(ir.vector(u.x, u.y)) * 0.5
    return disc.x, disc.y


_CLOUDS: dict[str, Callable[[Value], Value]] = {  # each fills a box 1 wide from three random numbers, along z
    "box": lambda u: u - 0.5,
    "sphere": lambda u: directions.in_ball(u) * 0.5,
    "cylinder": lambda u: ir.vector(*_in_disc(u), u.z - 0.5),
    "cone": lambda u: ir.vector(*(part * cbrt(u.z) for part in _in_disc(u)), 0.5 - cbrt(u.z)),
    "grid": lambda u: ir.vector(u.x - 0.5, u.y - 0.5, 0.0),
    "circle": lambda u: ir.vector(*_in_disc(u), 0.0),
    "line": lambda u: ir.vector(0.0, 0.0, u.z - 0.5),
    "point": lambda u: u * 0.0,
}
_PLANES = {"xy": (0, 1, 2), "yz": (2, 0, 1), "zx": (1, 2, 0)}


@pop(
    "popreplicate",
    {
        **ACTING,
        **_BIRTH,
        "genfromattrib": Toggle(),
        "attrib": Text(),
        "killorig": Toggle(),
        "jittersource": Toggle(),
        "shape": Choice(" ".join(_CLOUDS), "sphere"),
        "orientation": Choice(" ".join(_PLANES)),
        "t": Vector(),
        "size": Vector(_ONES),
        "scale": Float(1.0),
        "velstretch": Choice("none scaled ignore"),
        "velscale": Float(1.0),
        "donoise": Toggle(),
        "type": Choice(" ".join(fractal.TURBULENCES), "xnoise"),
        "freq": Vector(_ONES),
        "offset": Vector(),
        "amp": Float(1.0),
        "rough": Float(0.5),
        "atten": Float(1.0),
        "turb": Int(3),
        **_INHERITING,
        "radialvel": Float(),
    },
    order="different",
)
def popreplicate(parms: Parms, geometry: Geometry) -> Geometry:
    """Emits particles in a shape around each of those that it acts on. The rate is for each parent."""
    (counts,) = columns_of(parms, geometry, lambda parent: [_children(parent)])
    parents = derive(geometry, points=expand(counts, "particles").owners)
    parents = for_all(parms, parents, lambda parent: parent.set("sourcev", parent["v"]))
    if parms.killorig:
        geometry = for_all(
            parms, geometry, lambda each: each.set("dead", ir.select(counts[ir.index()] > 0, 1, each["dead"]))
        )
    born = [f"^{GROUP_PREFIX}{name}" for name in ask(parms, "born groups")]
    inherit = " ".join([parms.inheritattrib, "sourcev", f"^{GROUP_PREFIX}stream_*", "^dead", *born])
    return _emitted(parms, geometry, _emitter(parms, "every_point", parents, inherit=inherit), parents.count(), _place)


def _children(parent: Particle) -> Value:
    parms, settings = parent.parms, parent.context.settings
    wanted = _due(parms, parent.step)
    if parms.genfromattrib and parms.attrib:
        wanted *= parent.read(parms.attrib, Type.FLOAT)
    if parms.probemit:
        luck = rand(ir.vector(ir.to_float(parent["id"]), settings.frame, parms.seed))
    else:  # whole particles at even intervals
        luck = frac(wanted * (rint(divide(settings.simulation_time, parent.step)) + 1e-3))
    return ir.select(parent.is_chosen, ir.to_int(ir.maximum(wanted, 0.0) + luck), 0)


def _place(child: Particle) -> None:
    """Moves a child from its parent's place to its own."""
    parms, parent_velocity = child.parms, child["sourcev"]
    spot = _CLOUDS[parms.shape](rand(ir.vector(ir.to_float(child["id"]), parms.seed, 1.0), type=Type.VECTOR))
    order = _PLANES[parms.orientation if parms.shape in ("grid", "circle", "line") else "xy"]
    spot = ir.vector(*(spot[axis] for axis in order)) * parms.size * parms.scale + parms.t
    if parms.donoise:
        place = fractal.placed(
            spot + child.read("rest" if child.has("rest") else "P", Type.VECTOR), parms.freq, parms.offset
        )
        total = fractal.turbulence(fractal.TURBULENCES[parms.type], place, parms.turb, parms.rough, type=Type.VECTOR)
        spot += fractal.amplified(total, parms.amp, parms.atten)
    x, y, z = ir.components(child["scale"] * child["pscale"])
    if parms.velstretch != "none":
        z = length(parent_velocity) * parms.velscale * (z if parms.velstretch == "scaled" else 1.0)
    spot *= ir.vector(x, y, z)
    if child.has("orient"):
        spot = quaternions.rotate(child["orient"], spot)
    else:
        aim = child.get("N", parent_velocity)
        spot = ir.select(length(aim) > 0.0, multiply(spot, transforms.alignment(aim, child["up"])), spot)
    child["P"] += spot
    if parms.initvel != "use":
        child["v"] += normalize(spot) * parms.radialvel
