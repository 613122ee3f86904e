"""Convert Line, PolyPath, PolyWire and Wireframe."""

from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.attributes import assign, required
from vopgen.algorithms.clusters import leaders, welded
from vopgen.algorithms.connectivity import hedge_ends, vertex_primitives
from vopgen.algorithms.cuts import divided
from vopgen.algorithms.derive import derive
from vopgen.algorithms.frames import Frames, bend, tangents
from vopgen.algorithms.lengths import lengths_reached
from vopgen.algorithms.merging import merge
from vopgen.algorithms.paths import as_lines, as_paths, first_hedges, valences
from vopgen.algorithms.primitives import lines_between, polygons, sides_of
from vopgen.algorithms.removal import keep, remove_primitives, without_unused_points
from vopgen.algorithms.runs import marked, where
from vopgen.algorithms.selection import flags_of, select
from vopgen.algorithms.sheets import Faces, Sheets, spread
from vopgen.geometry.primitives import OUTLINES, PrimType
from vopgen.ir import Value
from vopgen.library import euclid, matrices
from vopgen.library.arithmetic import clamp, divide, dot, lerp
from vopgen.library.trigonometry import sincospi
from vopgen.program import Column, Geometry, each, filled, indices, sort, take
from vopgen.tracing import Float, Group, Int, Menu, Name, Parms, Toggle, Vector, is_varying, optional, sop, varying
from vopgen.types import Owner, Type

_RADIUS, _CAPPED, _SIDES = ((Owner.POINT, f"wire's {name}") for name in ("radius", "caps", "sides"))


def chosen_part(parms: Parms, geometry: Geometry, name: str = "group") -> Geometry:
    """The primitives of a group, over all the points."""
    chosen = select(geometry, parms[name], Owner.PRIMITIVE)
    geometry = replace(geometry.with_topology(geometry.topology), volumes={}, is_only_volumes=False)
    return keep(geometry, primitives=chosen) if chosen else geometry


def beside_the_rest(parms: Parms, geometry: Geometry, made: Geometry) -> Geometry:
    """What was made, after all that the `group` leaves out."""
    if not parms.group:
        return replace(made, volumes=geometry.volumes)
    return merge(
        [
            remove_primitives(geometry, flags_of(geometry, parms.group, Owner.PRIMITIVE)),
            made,
        ]
    )


@sop(
    "convertline",
    inputs=1,
    parms={
        "group": Group(),
        "keeporder": Toggle(True, formerly=False),
        "connectpath": Toggle(),
        "closeloops": Toggle(),
        "remove": Toggle(),
        **optional("computelength", "lengthname", Name("restlength"), True),
    },
    order="unconfirmed",
    keeps="point detail",
    takes=OUTLINES,
)
def convertline(parms: Parms, geometry: Geometry) -> Geometry:
    """A line for each edge, in place of the primitives. Without `keeporder`, they are in the order of their points."""
    source = chosen_part(parms, geometry)
    source = source.without(key for key in source.attributes if key[0] in (Owner.VERTEX, Owner.PRIMITIVE))
    hedges = first_hedges(source.topology)
    if parms.connectpath:
        made = as_paths(source, closes_loops=parms.closeloops)
    elif parms.keeporder:
        made = as_lines(source, hedges)
    else:
        a, b = (take(ends, hedges) for ends in hedge_ends(source.topology))
        lows, highs = each(a.count, lambda at: [ir.minimum(a[at], b[at]), ir.maximum(a[at], b[at])])
        order = sort(lows, highs)
        made = source.with_topology(lines_between(take(lows, order), take(highs, order)))
    if parms.lengthname:
        mesh = made.topology
        reached = lengths_reached(mesh, made.positions)
        made = assign(
            made, Owner.PRIMITIVE, parms.lengthname, lambda at: reached[mesh.offsets[at + 1] - 2 + mesh.closed[at]]
        )
    return without_unused_points(made) if parms.remove else made


@sop(
    "polypath",
    inputs=1,
    parms={
        **optional("connectends", "maxendptdist", Float(0.01, 0.0)),
        "connectonlytoends": Toggle(True),
        "closeloops": Toggle(),
    },
    order="unconfirmed",
    examples=[{"connectends": 1, "maxendptdist": 1.5}],
)
def polypath(parms: Parms, geometry: Geometry) -> Geometry:
    """Joins edges into curves that run until they end or branch. Each has the attributes of its first edge."""
    geometry = geometry.with_topology(geometry.topology)
    if parms.maxendptdist is not None:
        counts = valences(geometry)
        chosen = each(counts.count, lambda at: ir.eq(counts[at], 1) if parms.connectonlytoends else counts[at] > 0)
        near = leaders(geometry.positions, parms.maxendptdist, chosen)
        has_end = each(
            near.count, lambda at: ir.select(ir.eq(counts[at], 1) | ir.eq(counts[near[at]], 1), near[at], at)
        )
        geometry = welded(geometry, has_end)
    return as_paths(geometry, closes_loops=parms.closeloops)


def _scaled(name: str, attribute: str) -> dict[str, Menu | Name]:
    return {f"use{name}attrib": Menu("constant attrib"), f"{name}attrib": Name(attribute)}


def _of_points(parms: Parms, geometry: Geometry, name: str, stem: str = "") -> Column:
    """A parm for each point, times an attribute if that is asked for and there."""
    value, stem = varying(parms, name, geometry, Owner.POINT), stem or name
    is_scaled = parms[f"use{stem}attrib"] == "attrib" and geometry.column(Owner.POINT, parms[f"{stem}attrib"])
    if not is_scaled:
        return each(geometry.count(), lambda at: ir.to_float(value(at)))
    scales = required(geometry, Owner.POINT, parms[f"{stem}attrib"], [Type.FLOAT, Type.INT], f"{stem}attrib")
    return each(scales.count, lambda at: ir.to_float(value(at)) * ir.to_float(scales[at]))


def _is_always(parms: Parms, name: str, value: float) -> bool:
    return not is_varying(parms, name) and parms[f"use{name}attrib"] == "constant" and parms.known(name) == value


@sop(
    "polywire",
    inputs=1,
    parms={
        "group": Group(),
        "radius": Float(0.1),
        **_scaled("scale", "pscale"),
        **optional("jointcorrect", "maxscale", Float(2.0, 1.0), True),
        "smooth": Int(1),
        **_scaled("smooth", "smooth"),
        "div": Int(4),
        **_scaled("div", "div"),
        "segs": Int(1),
        **_scaled("segs", "segs"),
        **optional("usesegscale", "segscale", Vector(({"expr": "1.0 / $NSEG"}, {"expr": "1.0 - 1.0 / $NSEG"})), True),
        "dotexture": Toggle(True),
        "uoff": Float(),
        "textu": Vector((0.0, 1.0)),
        "usetextvattrib": Menu("constant attrib"),
        "textvattrib": Name("arc"),
        "textv": Vector((0.0, 1.0)),
        "upenable": Menu("off on attrib"),
        "upvector": Vector((0.0, 1.0, 0.0)),
        "upattrib": Name("up"),
    },
    ignored="maxvalence",
    order="different",
    examples=[
        {"div": 5, "segs": 4, "segscale": [0.2, 0.7], "maxscale": 1.05, "upenable": "attrib", "upattrib": "v"}
        | {f"use{name}attrib": "attrib" for name in ("scale", "smooth", "div", "segs", "textv")}
        | {f"{name}attrib": "mark" for name in ("smooth", "textv")}
        | {f"{name}attrib": "heat" for name in ("scale", "div", "segs")}
    ],
)
def polywire(parms: Parms, geometry: Geometry) -> Geometry:
    """A capped tube round each path of edges, with as many sides as its first point asks for.

    Where three or more edges meet, their tubes overlap, while Houdini joins them into one surface.
    """
    source, smooth = chosen_part(parms, geometry), _of_points(parms, geometry, "smooth")
    stops = each(smooth.count, lambda at: ir.eq(smooth[at], 0.0))
    sides = _of_points(parms, geometry, "div")
    source = source.with_column(*_RADIUS, _of_points(parms, geometry, "radius", "scale"))
    source = source.with_column(*_CAPPED, each(stops.count, lambda at: stops[at] ^ 1))
    source = source.with_column(*_SIDES, each(sides.count, lambda at: clamp(ir.to_int(sides[at] + 0.5), 3, 2**20)))
    source = as_paths(source, closes_loops=True, stops=None if _is_always(parms, "smooth", 1) else stops)
    shares = filled(source.count(Owner.VERTEX), 0.0)
    if not _is_always(parms, "segs", 1):
        source, shares = _in_segments(parms, source, geometry)
    mesh = source.topology

    def shape(curve: Value) -> list[Value]:
        return [sides_of(mesh, curve), source.columns[_SIDES][mesh.points[mesh.offsets[curve]]]]

    rows, columns = each(mesh.closed.count, shape)
    sheets = Sheets.of(rows, columns, mesh.closed, filled(rows.count, 1))
    faces = sheets.faces("quads") + sheets.caps(each(rows.count, lambda at: mesh.closed[at] ^ 1))
    made = spread(source, sheets.points.owners, faces.sheets, faces, _rings(parms, source, sheets))
    if parms.dotexture:
        made = assign(made, Owner.VERTEX, "uv", _wire_uvs(parms, source, sheets, faces, shares))
    if not _is_always(parms, "smooth", 1):
        new, caps = (
            made.topology,
            faces.sheets.count - where(each(rows.count, lambda at: mesh.closed[at] ^ 1)).count * 2,
        )
        capped = made.columns[_CAPPED]
        made = keep(
            made, primitives=each(new.closed.count, lambda at: (at < caps) | (capped[new.points[new.offsets[at]]] > 0))
        )
    return beside_the_rest(parms, geometry, made.without([_RADIUS, _CAPPED, _SIDES]))


def _in_segments(parms: Parms, paths: Geometry, geometry: Geometry) -> tuple[Geometry, Column]:
    wanted, points = _of_points(parms, geometry, "segs"), paths.topology.points
    counts = each(wanted.count, lambda at: clamp(ir.to_int(wanted[at] + 0.5), 1, 2**30))
    ends = (
        varying(parms, "segscale", geometry.with_column(Owner.POINT, "$NSEG", counts), Owner.POINT)
        if parms.usesegscale
        else None
    )

    def share(vertex: Value, which: Value) -> Value:
        count = ir.to_float(counts[points[vertex]])
        if not ends:
            return ir.to_float(which + 1) / count
        first, last = ir.components(ends(points[vertex]))
        return clamp(lerp(first, last, divide(ir.to_float(which), count - 2.0)), 0.0, 1.0)

    return divided(paths, each(points.count, lambda at: counts[points[at]] - 1), share)


def _rings(parms: Parms, paths: Geometry, sheets: Sheets) -> Column:
    mesh, owners = paths.topology, vertex_primitives(paths.topology)
    along = tangents(paths)
    frames = Frames.along(mesh, along, lambda _: euclid.axis(1))
    closings = each(mesh.closed.count, lambda at: ir.select(mesh.closed[at] > 0, frames.degrees_to_close(at), 0.0))
    up = None if parms.upenable != "on" else varying(parms, "upvector", paths, Owner.POINT)
    if parms.upenable == "attrib":
        up = required(paths, Owner.POINT, parms.upattrib, [Type.VECTOR], "upattrib").__getitem__

    def ring(vertex: Value) -> list[Value]:
        curve, point = owners[vertex], mesh.points[vertex]
        roll = closings[curve] * ir.to_float(vertex - mesh.offsets[curve]) / ir.to_float(sides_of(mesh, curve))
        x, y, _ = euclid.frame(along[vertex], up(point)) if up else frames.axes(vertex, roll)
        (way, cosine), radius = bend(paths, vertex), paths.columns[_RADIUS][point]
        squeeze = ir.vector(dot(way, x), dot(way, y)) * ir.sqrt(ir.maximum(1.0 - cosine * cosine, 0.0))
        return [paths.positions[point], x * radius, y * radius, squeeze, 2.0 / ir.to_float(sheets.sizes[1][curve])]

    centres, xs, ys, squeezes, steps = each(along.count, ring)

    def position(point: Value) -> Value:
        """At a joint, a point moves outwards until it is on both tubes."""
        vertex, column = sheets.points.place(point)
        sine, cosine = sincospi(ir.to_float(column) * steps[vertex])
        offset = xs[vertex] * cosine - ys[vertex] * sine
        if parms.maxscale is not None:
            lost = dot(squeezes[vertex], ir.vector(cosine, -sine))
            offset *= ir.minimum(1.0 / ir.sqrt(ir.maximum(1.0 - lost * lost, 1e-12)), parms.maxscale)
        return centres[vertex] + offset

    return each(sheets.points.total, position)


def _wire_uvs(parms: Parms, paths: Geometry, sheets: Sheets, faces: Faces, shares: Column) -> Column:
    """V starts again on each edge, unless it is an attribute."""
    mesh, owners, (rows, columns) = paths.topology, vertex_primitives(faces.mesh), faces.places
    us, vs, shifts = (varying(parms, name, paths, Owner.POINT) for name in ("textu", "textv", "uoff"))
    is_given = parms.usetextvattrib == "attrib"
    given = is_given and required(paths, Owner.POINT, parms.textvattrib, [Type.FLOAT, Type.INT], "textvattrib")

    def uv(at: Value) -> Value:
        curve = faces.sheets[owners[at]]
        vertex = mesh.offsets[curve] + ir.select(rows[at] < sheets.sizes[0][curve], rows[at], 0)
        point, sides = mesh.points[vertex], ir.to_float(sheets.sizes[1][curve])
        down = ir.select((rows[at] > faces.cells[0][owners[at]]) & ir.eq(shares[vertex], 0.0), 1.0, shares[vertex])
        u = lerp(us(point).x, us(point).y, (ir.to_float(columns[at]) + ir.round_even(shifts(point) * sides)) / sides)
        return ir.vector(u, ir.to_float(given[point]) if given else lerp(vs(point).x, vs(point).y, down), 0.0)

    return each(owners.count, uv)


@sop(
    "wire",
    inputs=1,
    parms={
        "group": Group(),
        "radius": Float(0.01),
        **_scaled("scale", "pscale"),
        "corners": Toggle(),
        "caps": Toggle(),
        "remove": Toggle(True),
    },
    order="unconfirmed",
    keeps="point primitive detail groups",
    examples=[{"usescaleattrib": "attrib", "scaleattrib": "mark"}],
)
def wire(parms: Parms, geometry: Geometry) -> Geometry:
    """A primitive tube on each edge, and with `corners` a primitive sphere on each point."""
    source, radii = chosen_part(parms, geometry), _of_points(parms, geometry, "radius", "scale")
    mesh, hedges = source.topology, first_hedges(source.topology)
    a, b = (take(ends, hedges) for ends in hedge_ends(mesh))

    def tube(at: Value) -> list[Value]:
        start, end = source.positions[a[at]], source.positions[b[at]]
        x, y, _ = euclid.frame(end - start, euclid.axis(1))
        radius = ir.select(ir.eq(radii[a[at]], 0.0), 1e-5, radii[a[at]])
        return [(start + end) * 0.5, matrices.from_rows([x * radius, y * radius, end - start]), radii[b[at]] / radius]

    centres, transforms, tapers = each(hedges.count, tube)
    single = polygons(hedges.count, 1, lambda at, _: at, closed=parms.caps)
    owners = take(vertex_primitives(mesh), hedges)
    tubes = derive(source, points=a, vertices=hedges, primitives=owners, topology=single, positions=centres)
    parts = [tubes.as_type(PrimType.TUBE, transform=transforms, tubetaper=tapers)]
    if parms.corners:
        points = where(marked(mesh.points, source.count())) if parms.group else indices(source.count())
        balls = derive(source, points=points, topology=polygons(points.count, 1, lambda at, _: at, closed=False))
        sizes = each(points.count, lambda at: matrices.identity(Type.MATRIX3) * radii[points[at]])
        parts.append(balls.as_type(PrimType.SPHERE, transform=sizes))
    return beside_the_rest(parms, geometry, merge(parts)) if parms.remove else merge([geometry, *parts])
