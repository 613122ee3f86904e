"""Grid, Line, Circle, Sphere, Tube, Torus, Metaball and Box."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.bounds import box_around
from vopgen.algorithms.boxes import box_cage, box_corners, box_sides
from vopgen.algorithms.conversion import replaced
from vopgen.algorithms.derive import derive
from vopgen.algorithms.geodesic import geodesic
from vopgen.algorithms.merging import merge
from vopgen.algorithms.normals import vertex_normals
from vopgen.algorithms.primitives import SURFACES, lattice, polygons, split
from vopgen.algorithms.removal import without_repeats
from vopgen.algorithms.soups import as_soups
from vopgen.errors import Error
from vopgen.geometry.intrinsics import CONNECTIVITIES, HIGHEST_ORDER
from vopgen.geometry.primitives import POLYGONS, PrimType
from vopgen.ir import Operand, Value
from vopgen.library import euler, exponentials, matrices
from vopgen.library.arithmetic import clamp, divide, lerp, multiply, normalize, radians, sign
from vopgen.library.trigonometry import sincos_degrees, sincospi
from vopgen.program import (
    Column,
    Geometry,
    Number,
    Scalar,
    Topology,
    concat,
    counted,
    each,
    filled,
    greatest,
    scalar,
    take,
)
from vopgen.tracing import ANY_TYPE, Fixed, FixedMenu, Float, Int, Ints, Menu, Parms, Text, Toggle, Vector, sop
from vopgen.types import Owner, Type

_LATER = "nurbs bezier"
_ORDER = Int(4, 2, HIGHEST_ORDER)
_FOR_SPLINES = "order* interp? imperfect"
PLACE = {"t": Vector(), "r": Vector()}
_SURFACE = {"surftype": Menu(SURFACES, "quads")}
_TIP_RADIUS = 1e-5  # what a tube's radius of 0 becomes, to judge by the volume of Houdini's cones


def placed(parms: Parms, position: Value, scale: Operand = 1.0, centre: Value | None = None) -> Value:
    turn = euler.to_matrix(parms.r, ir.lift(0), in_degrees=True)
    return multiply(position * scale, turn) + (parms.t if centre is None else centre)


def _around(axis: str, x: Operand, y: Operand, z: Operand) -> Value:
    """Round shapes are built around Z, and then turned to an axis, or to the one across a plane."""
    x, y, z = map(ir.lift, (x, y, z))
    return ir.vector(
        *{"y": (x, z, -y), "x": (z, y, -x), "z": (x, y, z)}[{"zx": "y", "yz": "x", "xy": "z"}.get(axis, axis)]
    )


def _share(number: Value, steps: Number | Value) -> Value:
    return ir.to_float(number) / ir.to_float(ir.maximum(steps, 1))


def _round(number: Value, count: Number) -> tuple[Value, Value]:
    """One of some points on a unit circle."""
    sine, cosine = sincospi(2.0 * _share(number, count))
    return cosine, sine


def _points(rows: Number, columns: Number, place: Callable[[Value, Value], Value]) -> Column:
    return each(counted(scalar(rows) * columns, "points"), lambda at: place(*split(at, columns)))


def _primitive(
    parms: Parms, type: PrimType, axis: Callable[[Value], Value], is_closed: bool = False, **intrinsics: Column
) -> Geometry:
    """`axis` says where a unit vector of its own space goes, before the parms turn and move it."""

    def transform(_: Value) -> Value:
        rows = matrices.rows(matrices.identity(Type.MATRIX3))
        return matrices.from_rows([placed(parms, axis(row), centre=ir.zero(Type.VECTOR)) for row in rows])

    made = Geometry.of(filled(1, parms.t), polygons(1, 1, lambda at, _: at, closed=is_closed))
    return made.as_type(type, None, transform=each(1, transform), **intrinsics)


def _finished(parms: Parms, geometry: Geometry, *, has_normals: bool = False) -> Geometry:
    geometry = assign(geometry, Owner.VERTEX, "N", vertex_normals(geometry)) if has_normals else geometry
    if parms.type != "polysoup":
        return geometry
    faces = geometry.topology.closed
    return replaced(geometry, POLYGONS, lambda part: as_soups(part, []), faces, shares_points=True)


def _lattice(parms: Parms, positions: Column, rows: Scalar, columns: Scalar, wraps: tuple[bool, bool]) -> Geometry:
    """Of points that are numbered row by row: polygons, or one mesh or NURBS surface."""
    if parms.type not in ("mesh", "nurbs"):
        return Geometry.of(positions, lattice(rows, columns, parms.surftype, wraps))
    given: dict[str, Number] = {
        "nu": columns,
        "vwrap": wraps[0],
        "uwrap": wraps[1],
        "connectivity": CONNECTIVITIES.index(parms.surftype),
    }
    given |= {"uorder": parms.orderu, "vorder": parms.orderv} if parms.type == "nurbs" else {}
    made = Geometry.of(positions, polygons(1, positions.count, lambda _, at: at, closed=False))
    type = PrimType.MESH if parms.type == "mesh" else PrimType.NURBS_SURFACE
    return made.as_type(type, None, **{name: filled(1, each) for name, each in given.items()})


@sop(
    "grid",
    parms={
        "type": Menu("poly mesh nurbs bezier points polysoup", without="bezier"),
        **_SURFACE,
        **dict.fromkeys(("orderu", "orderv"), _ORDER),
        **dict.fromkeys(("interpu", "interpv"), Fixed(True, lambda parms: parms.type == "nurbs")),
        "orient": Menu("xy yz zx", "zx"),
        "size": Vector((10.0, 10.0)),
        **PLACE,
        "rows": Int(10, 1),
        "cols": Int(10, 1),
    },
    ignored=_FOR_SPLINES,
    order="confirmed",
)
def grid(parms: Parms) -> Geometry:
    """A flat grid. Its order has been seen in Houdini for the planes `zx` and `xy`."""

    def centred(number: Value, count: Value, size: Value) -> Value:
        steps = ir.maximum(count - 1, 1)
        return ir.to_float(2 * number - steps) * size / ir.to_float(2 * steps)

    def place(row: Value, column: Value) -> Value:
        a, b = centred(column, parms.cols, parms.size.x), centred(row, parms.rows, parms.size.y)
        zero = ir.lift(0.0)
        return placed(parms, ir.vector(*{"xy": (a, b, zero), "yz": (zero, a, b), "zx": (a, zero, b)}[parms.orient]))

    positions = _points(parms.rows, parms.cols, place)
    if parms.type == "points":
        return Geometry.of(positions)
    return _finished(parms, _lattice(parms, positions, parms.rows, parms.cols, (False, False)))


@sop(
    "line",
    parms={
        "type": Menu("poly nurbs bezier points", without="bezier"),
        "order": _ORDER,
        "origin": Vector(),
        "dir": Vector((0.0, 1.0, 0.0)),
        "dist": Float(1.0),
        "points": Int(2, 1),
    },
    ignored=_FOR_SPLINES,
    order="confirmed",
)
def line(parms: Parms) -> Geometry:
    """Evenly spaced points on a straight line."""

    def place(at: Value) -> Value:
        along = ir.to_float(at) * parms.dist / ir.to_float(ir.maximum(parms.points - 1, 1))
        return ir.lift(parms.origin + normalize(parms.dir) * along)

    positions = each(counted(parms.points, "points"), place)
    if parms.type == "points":
        return Geometry.of(positions)
    made = Geometry.of(positions, polygons(1, parms.points, lambda _, at: at, closed=False))
    return made.as_type(PrimType.NURBS_CURVE, uorder=filled(1, parms.order)) if parms.type == "nurbs" else made


@sop(
    "circle",
    parms={
        "type": Menu("prim poly nurbs bezier", without="bezier"),
        "order": Fixed(4, lambda parms: parms.type == "nurbs"),
        "imperfect": Fixed(True, lambda parms: parms.type == "nurbs"),
        "orient": Menu("xy yz zx"),
        "reverse": Toggle(True, formerly=False),
        "rad": Vector((1.0, 1.0)),
        **PLACE,
        "scale": Float(1.0),
        "divs": Int(12, 1),
        "arc": Menu("closed openarc closedarc slicedarc"),
        "angle": Vector((0.0, 360.0)),
    },
    ignored=_FOR_SPLINES,
    order="unconfirmed",
    examples=[{"type": "poly"}],
)
def circle(parms: Parms) -> Geometry:
    """A circle or an arc, whose `divs` counts edges. `closedarc` is a pie, and `slicedarc` a triangle for each edge.

    A NURBS circle is whole or an open arc, with as many vertices as the polygon. Its hull is our own.
    """
    if parms.type == "prim":

        def axis(unit: Value) -> Value:
            across = unit.y * (parms.rad.y if parms.reverse else -parms.rad.y)
            return _around(parms.orient, unit.x * parms.rad.x, across, unit.z) * ir.lift(parms.scale)

        return _primitive(parms, PrimType.CIRCLE, axis, is_closed=True)
    divisions, arc = parms.divs, parms.arc
    centres, is_spline = int(arc in ("closedarc", "slicedarc")), parms.type == "nurbs"
    divisions = greatest(divisions, 3) if is_spline and arc == "openarc" else divisions
    if is_spline and centres:
        raise Error(f"parm arc: a NURBS circle cannot be a {arc}")

    def place(at: Value) -> Value:
        if arc == "closed":
            x, y = _round(at, divisions)
            x, y = (each * 3.0 / (2.0 + _round(ir.lift(1), divisions)[0]) if is_spline else each for each in (x, y))
        elif is_spline:
            x, y = _hull_of_arc(at, divisions - 2, parms.angle)
        else:
            y, x = sincos_degrees(lerp(parms.angle.x, parms.angle.y, _share(at - centres, divisions)))
        position = _around(parms.orient, x * parms.rad.x, (-y if parms.reverse else y) * parms.rad.y, 0.0)
        return placed(parms, ir.select(at < centres, 0.0, position), parms.scale)

    positions = each(counted(divisions + centres + int(arc != "closed"), "points"), place)
    if arc == "slicedarc":
        return Geometry.of(positions, polygons(divisions, 3, lambda at, which: ir.select(which > 0, at + which, 0)))
    made = Geometry.of(positions, polygons(1, positions.count, lambda _, at: at, closed=arc != "openarc"))
    return made.as_type(PrimType.NURBS_CURVE, uorder=filled(1, 4)) if is_spline else made


def _hull_of_arc(at: Value, spans: Scalar, angles: Value) -> tuple[Value, Value]:
    """A vertex of the cubic that reaches both ends of an arc of the unit circle, by de Boor and Fix's formula."""
    low, middle, high = (
        lerp(angles.x, angles.y, _share(clamp(at - back, 0, ir.lift(spans)), spans)) for back in (2, 1, 0)
    )
    (y, x), before, after = sincos_degrees(middle), radians(middle - low), radians(high - middle)
    outwards, along = 1.0 + before * after / 6.0, (after - before) / 3.0
    return x * outwards - y * along, y * outwards + x * along


@sop(
    "sphere",
    parms={
        "type": Menu("prim poly polymesh mesh nurbs bezier polysoup", without=_LATER),
        **_SURFACE,
        "rad": Vector((1.0, 1.0, 1.0)),
        **PLACE,
        "scale": Float(1.0),
        "orient": Menu("x y z", "y"),
        "freq": Int(2, 1),
        "rows": Int(13, 3),
        "cols": Int(24, 3),
        "upole": Toggle(),
        "triangularpoles": Toggle(True),
    },
    ignored=f"{_FOR_SPLINES} accurate",
    order="confirmed",
    examples=[{"type": "poly"}, {"type": "polymesh"}],
)
def sphere(parms: Parms) -> Geometry:
    """A sphere. Its order has been seen in Houdini for `polymesh`, and for `poly` round `y` at frequencies 1 and 2."""
    if parms.type == "prim":
        return _primitive(
            parms, PrimType.SPHERE, lambda unit: _around(parms.orient, *ir.components(unit)) * parms.rad * parms.scale
        )
    is_globe = parms.type != "poly"
    unit = _globe(parms, has_triangles=not parms.upole and parms.triangularpoles) if is_globe else geodesic(parms.freq)

    def place(at: Value) -> Value:
        x, y, z = ir.components(unit.positions[at])
        turned = _around(parms.orient, *((x, y, z) if is_globe else (x, -z, y)))  # for Y, the corners stay on Z
        return placed(parms, turned * parms.rad, parms.scale)

    return _finished(parms, unit.with_positions(each(unit.count(), place, replaces=unit.positions)))


@sop(
    "superquad",
    parms={
        "type": Menu("poly mesh"),
        **_SURFACE,
        "rad": Vector((1.0, 1.0, 1.0)),
        **PLACE,
        "orient": Menu("x y z", "y"),
        "rows": Int(13, 3),
        "cols": Int(24, 3),
        **dict.fromkeys(("expxy", "expz"), Float(1.0, 0.0)),
        "upole": Toggle(),
        "cusp": Fixed(False),
    },
    ignored="angle",
    order="unconfirmed",
)
def superquad(parms: Parms) -> Geometry:
    """A superellipsoid. Exponents under 1 make a sphere squarer, round its axis and along it."""
    unit = _globe(parms, has_triangles=parms.type == "poly")

    def raised(value: Value, exponent: Value) -> Value:
        return sign(value) * exponentials.pow(ir.absolute(value), exponent)

    def place(at: Value) -> Value:
        x, y, z = ir.components(unit.positions[at])
        radius = ir.sqrt(x * x + y * y)
        x, y = (raised(divide(each, radius), parms.expxy) * raised(radius, parms.expz) for each in (x, y))
        return placed(parms, _around(parms.orient, x, y, raised(z, parms.expz)) * parms.rad)

    return unit.with_positions(each(unit.count(), place, replaces=unit.positions))


def _globe(parms: Parms, *, has_triangles: bool) -> Geometry:
    """Rings from the top down. Shared poles come first."""
    rows, columns = parms.rows, parms.cols

    def place(row: Value, column: Value) -> Value:
        (radius, height), (x, y) = sincospi(_share(row, rows - 1)), _round(column, columns)
        return ir.vector(x * radius, y * radius, height)

    def shared(at: Value) -> Value:
        return place(*split(ir.select(at < 2, at * last_ring, at - 2 + columns), columns))

    def point(old: Value) -> Value:
        return ir.select(old < columns, 0, ir.select(old < last_ring, old - columns + 2, 1))

    whole, last_ring = (
        _lattice(parms, _points(rows, columns, place), rows, columns, (False, True)),
        (rows - 1) * columns,
    )
    if parms.upole:
        return whole
    mesh, globe = whole.topology, derive(whole, positions=each(last_ring - columns + 2, shared))
    if has_triangles and parms.surftype == "quads" and parms.type != "mesh":
        return globe.with_topology(_with_triangular_poles(rows, columns, point))
    globe = globe.with_topology(mesh._replace(points=each(mesh.points.count, lambda at: point(mesh.points[at]))))
    return without_repeats(globe)[0] if has_triangles else globe


def _with_triangular_poles(rows: Scalar, columns: Scalar, point: Callable[[Value], Value]) -> Topology:
    """The quads of a closed lattice, of which the first row lacks its first corners and the last its last."""
    count, last_row = (rows - 1) * columns, (rows - 2) * columns
    at_bottom = last_row * 4 - columns

    def corner(at: Value) -> Value:
        def in_triangle() -> list[Value]:
            is_top = at < columns * 3
            face, which = split(ir.select(is_top, at, at - at_bottom), 3)
            return [ir.select(is_top, face, face + last_row), which + ir.to_int(is_top)]

        is_quad = (at >= columns * 3) & (at < at_bottom)
        face, which = ir.branch(is_quad, lambda: split(at + columns, 4), in_triangle)
        is_right = ir.eq((which ^ which >> 1) & 1, 1)
        step = ir.select(split(face, columns)[1] + 1 < columns, 1, 1 - columns)
        return point(face + (which >> 1) * columns + ir.select(is_right, step, 0))

    offsets = each(count + 1, lambda at: at * 4 - ir.minimum(at, columns) - ir.maximum(at - last_row, 0))
    return Topology(offsets, each(count * 4 - columns * 2, corner), filled(count, 1))


@sop(
    "tube",
    parms={
        "type": Menu("prim poly mesh nurbs bezier polysoup", without=_LATER),
        **_SURFACE,
        "orient": Menu("x y z", "y"),
        "cap": Toggle(),
        "consolidatepts": Toggle(True),
        "vertexnormals": Toggle(),
        **PLACE,
        "rad": Vector((1.0, 1.0)),
        "radscale": Float(1.0),
        "height": Float(1.0),
        "rows": Int(2, 2),
        "cols": Int(12, 3),
    },
    ignored=_FOR_SPLINES,
    order="confirmed",
    examples=[{"type": "poly"}],
)
def tube(parms: Parms) -> Geometry:
    """A tube or a cone. The first radius is the top's, and a radius of 0 is 0.00001. Its caps come first."""

    def radii() -> list[Value]:
        return [ir.select(ir.eq(each, 0.0), _TIP_RADIUS, each) for each in ir.components(parms.rad * parms.radscale)]

    def axis(unit: Value) -> Value:
        return _around(parms.orient, unit.x * radii()[1], unit.y * radii()[1], unit.z * parms.height)

    if parms.type == "prim":
        taper = each(1, lambda _: parms.rad.x * parms.radscale / radii()[1])
        return _primitive(parms, PrimType.TUBE, axis, is_closed=parms.cap, tubetaper=taper)
    rows, columns = parms.rows, parms.cols

    def place(row: Value, column: Value) -> Value:
        top, bottom = radii()
        down, (x, y) = _share(row, rows - 1), _round(column, columns)
        radius = top * (1.0 - down) + bottom * down
        return placed(parms, _around(parms.orient, x * radius, y * radius, (0.5 - down) * parms.height))

    made = _lattice(parms, positions := _points(rows, columns, place), rows, columns, (False, True))
    if parms.cap:
        caps = polygons(2, columns, lambda cap, at: ir.select(cap > 0, (rows - 1) * columns + at, columns - 1 - at))
        if not parms.consolidatepts:
            own = each(caps.points.count, lambda at: at + positions.count)
            positions, caps = concat([positions, take(positions, caps.points)]), caps._replace(points=own)
        made = merge([Geometry.of(positions, caps), made], shares_points=True)
    return _finished(parms, made, has_normals=parms.type != "mesh" and parms.vertexnormals)


@sop(
    "torus",
    parms={
        "type": Menu("poly mesh nurbs bezier polysoup", without=_LATER),
        **_SURFACE,
        "orient": Menu("x y z", "y"),
        "rad": Vector((1.0, 0.5)),
        **PLACE,
        "scale": Float(1.0),
        "rows": Int(12, 3),
        "cols": Int(24, 3),
        **dict.fromkeys(("angleu", "anglev"), Vector((0.0, 360.0))),
        **dict.fromkeys(("closeu", "closev"), Toggle(True)),
        "capu": Fixed(False, lambda parms: not parms.closeu),
        "capv": Fixed(False, lambda parms: not parms.closev),
    },
    ignored=_FOR_SPLINES,
    order="unconfirmed",
)
def torus(parms: Parms) -> Geometry:
    """A torus, whose rows go round the tube. Where its angles start has not been compared with Houdini."""

    def turned(number: Value, count: Value, way: str) -> tuple[Value, Value]:
        start, end = ir.components(parms[f"angle{way}"] / 180.0)
        sine, cosine = sincospi(start + (end - start) * _share(number, count - int(not parms[f"close{way}"])))
        return cosine, sine

    def place(row: Value, column: Value) -> Value:
        (outwards, down), (x, y) = turned(row, parms.rows, "v"), turned(column, parms.cols, "u")
        radius = parms.rad.x + parms.rad.y * outwards
        return placed(parms, _around(parms.orient, x * radius, y * radius, -down * parms.rad.y), parms.scale)

    positions = _points(parms.rows, parms.cols, place)
    return _finished(parms, _lattice(parms, positions, parms.rows, parms.cols, (parms.closev, parms.closeu)))


@sop(
    "metaball",
    parms={
        "mode": FixedMenu("field threshold", without="threshold"),
        "rad": Vector((1.0, 1.0, 1.0)),
        **PLACE,
        "metaweight": Float(2.0),
        "kernel": Text("wyvill"),
        **dict.fromkeys(("expxy", "expz"), Float(1.0, 0.01)),
    },
    order="confirmed",
)
def metaball(parms: Parms) -> Geometry:
    """A metaball. The fields of all add up, and their surface is where that is 1."""
    given = {"metaweight": filled(1, parms.metaweight)}
    if parms.kernel != "wyvill":
        given["metakernel"] = each(1, lambda _: ir.text(parms.kernel))
    if (exponents := (parms.known("expxy"), parms.known("expz"))) != (1, 1):
        given["metaexponents"] = filled(1, exponents)
    return _primitive(parms, PrimType.METABALL, lambda unit: unit * parms.rad, False, **given)


@sop(
    "box",
    inputs=(0, 1),
    parms={
        "type": Menu("poly polymesh mesh nurbs bezier points prim", without=f"{_LATER} mesh prim"),
        **_SURFACE,
        "consolidatepts": Toggle(True),
        "size": Vector((1.0, 1.0, 1.0)),
        **PLACE,
        "scale": Float(1.0),
        "divrate": Ints((4, 4, 4), least=2),
        "dodivs": Toggle(),
        "divs": Ints((3, 3, 3), least=1),
        "rebar": Fixed(False, lambda parms: parms.type != "polymesh" and parms.dodivs),
        "orientedbbox": Fixed(False),
        "vertexnormals": Toggle(),
    },
    ignored=_FOR_SPLINES,
    order="confirmed",
    keeps="",
    takes=ANY_TYPE,
)
def box(parms: Parms, around: Geometry | None) -> Geometry:
    """A box, or the box round its input. With `dodivs` it is a cage of open lines, whose order is unconfirmed."""
    if parms.type != "polymesh" and parms.dodivs:
        unit = box_cage(parms.divs)
    elif parms.type == "poly":
        unit = box_corners(is_joined=parms.consolidatepts)
    else:
        surface = parms.surftype if parms.type == "polymesh" else "quads"
        unit = box_sides(parms.divrate, surface, is_joined=parms.consolidatepts)

    def place(at: Value) -> Value:
        if not around:
            return placed(parms, unit.positions[at] * parms.size, parms.scale)
        low, high = box_around(around)
        return placed(parms, unit.positions[at] * (high - low), parms.scale, (low + high) * 0.5)

    made = Geometry.of(each(unit.count(), place), None if parms.type == "points" else unit.topology)
    return _finished(parms, made, has_normals=made.has_primitives and parms.vertexnormals)
