"""SOPs that show what a volume holds, as trails or as a slice."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.derive import derive
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.merging import merge
from vopgen.algorithms.primitives import lattice, split
from vopgen.algorithms.removal import only_points
from vopgen.algorithms.runs import expand, reduce, where
from vopgen.algorithms.selection import flags_of
from vopgen.algorithms.volumes import by_names, picked, samples
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp, divide, efit, length, lerp
from vopgen.library.arrays import pick
from vopgen.program import Geometry, Topology, Writable, counted, each, filled, floor, greatest, indices, read, take
from vopgen.tracing import ANY_TYPE, Fixed, Float, Group, Int, Menu, Name, Parms, Ramp, Toggle, Vector, optional, sop
from vopgen.types import Owner, Type

GREYS = Ramp(tuple({"position": at, "value": [at] * 3} for at in (0, 1)))

_PALETTES = {
    "false": ((0.2, 0, 1), (0, 0.85, 1), (0, 1, 0.1), (0.95, 1, 0), (1, 0, 0)),
    "pink": ((1, 1, 1), (1, 0, 0)),
    "mono": ((0, 0, 0), (1, 1, 1)),
    "blackbody": ((0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1)),
    "bipartite": ((0, 1, 1), (0, 0, 1), (1, 1, 1), (1, 0, 0), (1, 1, 0)),
}


def _colour(parms: Parms, palette: str, share: Value) -> Value:
    if palette not in _PALETTES:
        return ir.spread(parms.cdramp.at(share), Type.VECTOR)
    colours = [ir.vector(*map(float, each)) for each in _PALETTES[palette]]
    place = clamp(share, 0.0, 1.0) * float(len(colours) - 1)
    first = ir.minimum(ir.to_int(place), len(colours) - 2)
    return lerp(pick(colours, first), pick(colours, first + 1), place - ir.to_float(first))


@sop(
    "volumetrail",
    inputs=2,
    parms={
        "group": Group(),
        "velfield": Group(),
        "advectionchoice": Menu("advectbydistance advectbytime"),
        "traillen": Float(1.0),
        **optional("usecfl", "cfl", Float(0.5, 1e-3), True),
        "numsteps": Int(10, 1),
        **optional("usemaxsteps", "maxsteps", Int(1000, 1), True),
        "keep": Toggle(),
        "visenable": Toggle(True),
        "detectrange": Toggle(True),
        "vismax": Float(1.0),
        "visramp": Menu([*_PALETTES, "custom"]),
        "cdramp": GREYS,
    },
    order="unconfirmed",
    keeps="point detail",
    examples=[{"maxsteps": 2, "cfl": 0.1}],
    takes=ANY_TYPE,
)
def volumetrail(parms: Parms, geometry: Geometry, other: Geometry) -> Geometry:
    """A polyline from each point along a velocity, by Euler's steps, coloured by its speed in ramps of our own."""
    volumes = list(picked(other, by_names(other, parms.velfield)).values())
    if sum(each.kind.type.size for each in volumes) < 3:
        raise Error("its second input needs a volume of vectors, or three of floats")
    starts = where(flags_of(geometry, parms.group, Owner.POINT))
    scales = geometry.typed_column(Owner.POINT, "traillen", Type.FLOAT)

    def follow(trail: Value, visit: Callable[[Value, Value, Value], None]) -> Value:
        whole = parms.traillen * (scales[starts[trail]] if scales else 1.0)
        most = parms.numsteps if parms.cfl is None else 100_000 if parms.maxsteps is None else parms.maxsteps

        def step(number: Value, left: Value, position: Value, _: Value) -> list[Value]:
            velocity = ir.vector(*samples(volumes, position)[:3])
            visit(number, position, speed := length(velocity))
            pace = speed if parms.advectionchoice == "advectbytime" else ir.lift(1.0)
            if parms.cfl is None:
                taken, goes_on = ir.absolute(whole) / ir.to_float(most), number < most
            else:
                taken = ir.minimum(left, length(grid_of(volumes[0]).voxel_size) * parms.cfl / pace)
                goes_on = (number < most) & (left > 0.0) & (speed > 0.0)
            moved = position + velocity * (divide(taken * pace, speed) * ir.select(whole < 0.0, -1.0, 1.0))
            return [number + 1, left - taken, moved, goes_on]

        start = [ir.lift(0), ir.absolute(whole), geometry.positions[starts[trail]], ir.lift(True)]
        return ir.loop(start, lambda *now: now[3], step)[0]

    points = expand(each(starts.count, lambda trail: follow(trail, lambda *_: None)), "points")
    places, speeds = Writable(filled(points.total, (0, 0, 0))), Writable(filled(points.total, 0.0))

    def record(trail: Value) -> None:
        def visit(number: Value, position: Value, speed: Value) -> None:
            places[points.offsets[trail] + number], speeds[points.offsets[trail] + number] = position, speed

        follow(trail, visit)

    each(starts.count, record)
    mesh = Topology(points.offsets, indices(points.total), filled(starts.count, 0))
    made = derive(only_points(geometry), points=take(starts, points.owners), topology=mesh, positions=places.column)
    if parms.visenable:
        fastest = reduce(speeds.column, ir.maximum) if parms.detectrange else filled(1, 1.0)
        made = assign(
            made,
            Owner.POINT,
            "Cd",
            lambda at: _colour(parms, parms.visramp, divide(speeds.column[at], fastest[0] * parms.vismax)),
        )
    return merge([geometry, made]) if parms.keep else made


@sop(
    "volumeslice",
    inputs=1,
    parms={
        "group": Group(),
        "method": Menu("volume mesh points", "mesh", without="volume"),
        "plane": Menu("xy yz zx"),
        "planeoffset": Float(),
        "attrib": Name("density"),
        "visualize": Toggle(True),
        "vismode": Menu(["none", *_PALETTES, "custom"], "false"),
        "visrange": Vector((0.0, 1.0)),
        "cdramp": GREYS,
        "keep": Toggle(),
        "relative": Fixed(True),
        "voxelsnap": Fixed(False),
    },
    ignored="createvarmap lvar planepos",
    order="unconfirmed",
    keeps="",
    takes=ANY_TYPE,
)
def volumeslice(parms: Parms, geometry: Geometry) -> Geometry:
    """A plane through the first volume, with a point for each voxel. Three volumes or a vector give a vector."""
    if not (volumes := list(picked(geometry, parms.group).values())):
        return geometry if parms.keep else Geometry.empty()
    u = ("xy", "yz", "zx").index(parms.plane)
    counts = read(each(1, lambda _: grid_of(volumes[0]).counts))
    columns, rows = floor(counts[u]), floor(counts[(u + 1) % 3])

    def place(at: Value) -> Value:
        grid = grid_of(volumes[0])
        depth = (parms.planeoffset + 1.0) * 0.5 * grid.counts[(u + 2) % 3] - 0.5
        parts = [*map(ir.to_float, split(at, columns)[::-1]), depth]
        return grid.to_world(grid.first + ir.vector(*(parts[axis - u] for axis in range(3))))

    def value(at: Value) -> Value:
        found = samples(volumes, places[at])
        return ir.vector(*found[: 3 if len(found) == 3 else 1])

    def colour(at: Value) -> Value:
        own = values[at] if parms.vismode == "none" or not values.type.shape else length(values[at])
        share = efit(own, parms.visrange.x, parms.visrange.y, 0.0, 1.0)
        return ir.spread(share, Type.VECTOR) if parms.vismode == "none" else _colour(parms, parms.vismode, share)

    places = each(counted(rows * columns, "points"), place)
    values = each(places.count, value)
    made = Geometry.of(
        places, lattice(greatest(rows, 1), greatest(columns, 1), "quads") if parms.method == "mesh" else None
    )
    made = assign(made, Owner.POINT, parms.attrib, values)
    made = assign(made, Owner.POINT, "Cd", colour) if parms.visualize else made
    return merge([geometry, made]) if parms.keep else made
