"""Random points on primitives or in volumes, with the attributes of where they land."""

from dataclasses import dataclass

from vopgen import ir
from vopgen.algorithms.attributes import NUMBERS, assign, found
from vopgen.algorithms.connectivity import topology_tables
from vopgen.algorithms.conversion import CURVED, exactly, source_place
from vopgen.algorithms.derive import Blend, Origin, carried
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.runs import where
from vopgen.algorithms.sampling import Dice, Draws, WeightedCells, even, in_cube, in_simplex, independent
from vopgen.algorithms.selection import is_chosen
from vopgen.algorithms.triangles import simplices
from vopgen.errors import Lacking, unknown
from vopgen.geometry import POSITIONS
from vopgen.geometry.primitives import is_hidden
from vopgen.ir import Operand, Value
from vopgen.library import matrices, surfaces
from vopgen.library.arithmetic import multiply, total
from vopgen.library.arrays import pick
from vopgen.patterns import matching
from vopgen.program import (
    Column,
    Geometry,
    Scalar,
    Volume,
    choose,
    concat,
    counted,
    each,
    filled,
    greatest,
    least,
    require,
    scalar,
)
from vopgen.program.tracing import compute
from vopgen.program.volume import as_matrix
from vopgen.types import Owner, Type


@dataclass(frozen=True)
class Scattering:
    """How many points are wanted, how they are spaced, and what they get."""

    dice: Dice
    count: Scalar | None  # or else it follows the density
    density: Scalar | None
    patterns: dict[Owner, str]  # of the attributes that the points inherit
    number_name: str | None
    uvw_name: str | None
    density_name: str | None = None
    limit: Scalar | None = None
    relaxation: tuple[Scalar, Scalar, Scalar] | None = None  # the iterations, the radii's scale and their limit
    is_shuffled: bool = False

    def draws(self, cells: WeightedCells, places: Column) -> tuple[Draws, Scalar]:
        """And their jitter. `places` has a position for each cell."""
        count = self.count if self.density is None else greatest(self.dice.poisson(cells.total * self.density), 0)
        count = choose(cells.total > 0, count, 0)
        if self.limit is not None:
            cut = "the emergency limit cut {:,} points to {:,}; raise emergencylimit to get them all"
            require(count <= self.limit, cut, count, self.limit, is_warning=True)
            count = least(count, self.limit)
        count = counted(count, "points")
        if not self.relaxation:
            return independent(cells, count, self.dice, is_shuffled=self.is_shuffled), scalar(1.0)
        iterations, scale, most = self.relaxation
        scale = least(scale, most / compute("sqrt", Type.FLOAT, cells.total / count / 4))
        return even(cells, places, count, self.dice, is_shuffled=self.is_shuffled), 1 / (
            1 + 0.4 * iterations * scale * scale
        )


def in_volumes(volumes: list[Volume], request: Scattering) -> Column:
    weights, corners, owners = map(concat, zip(*map(_filled_voxels, volumes, range(len(volumes))), strict=True))
    draws, jitter = request.draws(WeightedCells.weighing(weights.count, weights.__getitem__), corners)

    def place(at: Value) -> Value:
        axes = pick([as_matrix(volume.placement.axes).lifted() for volume in volumes], owners[draws.cells[at]])
        return corners[draws.cells[at]] + multiply(in_cube(draws, at, request.dice, jitter), axes)

    return each(draws.cells.count, place)


def _filled_voxels(volume: Volume, number: int) -> list[Column]:
    """The mass of each, its low corner, and its volume's number. A vector counts as three volumes, as in Houdini."""

    def density(at: Value) -> Value:
        return ir.select(grid_of(volume).is_active(at), total(ir.components(ir.maximum(0.0, volume.voxels[at]))), 0.0)

    def voxel(at: Value) -> list[Operand]:
        grid = grid_of(volume)
        mass = density(chosen[at]) * ir.absolute(matrices.determinant(grid.axes))
        return [mass, multiply(grid.place(chosen[at]) - 0.5 * bool(volume.region), grid.axes) + grid.corner, number]

    chosen = where(each(volume.voxels.count, lambda at: density(at) > 0.0))
    return each(chosen.count, voxel)


def on_primitives(original: Geometry, geometry: Geometry, chosen: Column | None, request: Scattering) -> Geometry:
    mesh, positions = geometry.topology, geometry.positions
    parts, densities = simplices(positions, mesh), found(geometry, Owner.VERTEX, request.density_name or "")
    if request.density_name and (not densities or densities.form.items or densities.type not in NUMBERS):
        known = [name for _, name in geometry.attributes if name != request.density_name and not is_hidden(name)]
        raise Lacking(f"parm densityattrib: {unknown('numeric attribute', request.density_name, known)}")

    def places(part: Value) -> list[Value]:
        return [positions[mesh.points[vertex]] for vertex in parts.corners(part)]

    def density(part: Value) -> Value:
        if not densities:
            return ir.vector(1.0, 1.0, 1.0)
        return ir.maximum(
            0.0, ir.vector(*(ir.to_float(ir.components(densities[each])[0]) for each in parts.corners(part)))
        )

    def weight(part: Value) -> Value:
        a, b, c = ir.components(density(part))
        mean = ir.select(parts.is_segment(part), (a + b) / 2.0, (a + b + c) / 3.0) if densities else a
        return ir.select(is_chosen(chosen, parts.primitives[part]), parts.size(part, mesh, positions) * mean, 0.0)

    draws, jitter = request.draws(
        WeightedCells.weighing(parts.a.count, weight), each(parts.a.count, lambda part: total(places(part)))
    )

    def sample(at: Value) -> list[Value]:
        part = draws.cells[at]
        a, b, c = places(part)
        s, t = ir.components(
            in_simplex([a, b, c], density(part), parts.is_segment(part), draws, at, request.dice, jitter)
        )
        return [a + (b - a) * s + (c - a) * t, parts.primitives[part], *parts.corners(part), 1.0 - s - t, s, t]

    made, primitives, *shares = each(draws.cells.count, sample)
    blend = Blend(shares[:3], shares[3:])
    origins: dict[Owner, Origin] = {
        Owner.VERTEX: blend,
        Owner.POINT: blend.through(mesh.points),
        Owner.PRIMITIVE: primitives,
    }
    made = made if positions.bits == 32 else carried(positions, geometry.attributes[POSITIONS], origins[Owner.POINT])
    points = with_inherited(made, geometry, request, origins)

    def place(at: Value) -> tuple[Value, Value]:
        which, s, t = shares[0][at] - mesh.offsets[primitives[at]], shares[4][at], shares[5][at]
        uvw = surfaces.coordinates(
            topology_tables(geometry),
            lambda vertex: positions[mesh.points[vertex]],
            primitives[at],
            which,
            s,
            t,
            made[at],
        )
        return source_place(original, geometry, primitives[at], uvw)

    numbers, uvws = each(made.count, place) if request.uvw_name or geometry is not original else (primitives, made)
    if original.types & CURVED:
        points = points.with_positions(each(made.count, lambda at: exactly(original, numbers[at], uvws[at], made[at])))
    points = assign(points, Owner.POINT, request.number_name, numbers) if request.number_name else points
    return assign(points, Owner.POINT, request.uvw_name, uvws) if request.uvw_name else points


def with_inherited(positions: Column, source: Geometry, request: Scattering, origins: dict[Owner, Origin]) -> Geometry:
    points, origins = Geometry.of(positions), origins | {Owner.DETAIL: filled(positions.count, 0)}
    for owner, origin in origins.items():
        for name in matching(request.patterns.get(owner, ""), source.names(owner)):
            if not points.column(Owner.POINT, name):
                attribute = source.attributes[owner, name]
                points = points.with_column(
                    Owner.POINT, name, carried(source.columns[owner, name], attribute, origin), attribute
                )
    return points
