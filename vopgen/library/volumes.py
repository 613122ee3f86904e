"""Dense volumes: where their voxels are, and trilinear sampling."""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from vopgen import ir
from vopgen.data import Border
from vopgen.ir import Operand, Value
from vopgen.library import assumptions
from vopgen.library.arithmetic import dot, length, multiply, total
from vopgen.library.polynomials import ROUNDER
from vopgen.types import Type

MOST_VOXELS_ACROSS = 2**20  # so that floats count them with room to spare


@dataclass(frozen=True)
class Grid:
    """A volume inside a kernel. In index space the centre of voxel (i, j, k) is at (i, j, k)."""

    values: Value  # a table in which x runs fastest
    interleaved: Value  # a copy of vectors, with one more voxel on each axis, which holds what follows the last
    type: Type
    resolution: tuple[Value, Value, Value]
    corner: Value
    axes: Value  # a matrix3 whose rows are one voxel's edges
    inverse: Value
    is_aligned: bool  # whether both matrices are diagonal
    border: Border
    border_value: Value
    part: int = 0  # the component of a vector whose gradient is wanted
    is_staggered: bool = False
    running: "Grid | None" = None  # the volume whose voxels the kernel runs over, if both are dense

    @property
    def counts(self) -> Value:
        return ir.vector(*map(ir.to_float, self.resolution))

    @property
    def first(self) -> Value:
        """The index at which its box begins."""
        return ir.zero(Type.VECTOR)

    @property
    def voxel_size(self) -> Value:
        return ir.vector(*(length(self.edge(axis)) for axis in range(3)))

    def edge(self, axis: int) -> Value:
        return ir.vector(*ir.components(self.axes)[3 * axis : 3 * axis + 3])

    def to_world(self, place: Value) -> Value:
        return self._transformed(place + 0.5, self.axes) + self.corner

    def to_index(self, position: Value) -> Value:
        return self._transformed(position - self.corner, self.inverse) - 0.5

    def coordinates(self, number: Value) -> tuple[Value, Value, Value]:
        """The (i, j, k) of a voxel's number."""
        x, y, _ = self.resolution
        rows, layer = number / x, number / (x * y)
        return number - rows * x, rows - layer * y, layer

    def place(self, number: Value) -> Value:
        """The same as a vector."""
        return ir.vector(*map(ir.to_float, self.coordinates(number)))

    def is_active(self, number: Value) -> Value:
        return ir.lift(True)

    def sample(self, position: Value) -> Value:
        return self._unless_own(position, lambda: self.near([0, 0, 0]), lambda: self.blended(self.to_index(position)))

    @property
    def own_centre(self) -> Value:
        """In a kernel over its own voxels, where the running one is."""
        return self.to_world(self.place(ir.index()))

    def _unless_own(self, position: Value, of_own: Callable[[], Value], of_any: Callable[[], Value]) -> Value:
        """The centre of the running voxel needs no blending, and is spared the rounding of the way there and back."""
        if self.is_staggered:
            return of_any()
        if position is self.own_centre:
            return of_own()
        if not self.running or position is not self.running.own_centre:
            return of_any()
        are_alike = functools.reduce(operator.and_, map(ir.eq, self._numbers, self.running._numbers))
        return ir.branch(are_alike, lambda: [of_own()], lambda: [of_any()])[0]

    @property
    def _numbers(self) -> list[Value]:
        """All that says where its voxels are."""
        return [*self.resolution, *ir.components(self.corner), *ir.components(self.axes)]

    def gradient(self, position: Value) -> Value:
        """By central differences along the volume's own axes."""
        slopes = self._unless_own(position, self._own_slopes, lambda: self._slopes(self.to_index(position)))
        rows = ir.components(self.inverse)
        return ir.vector(*(dot(ir.vector(*rows[at : at + 3]), slopes) for at in (0, 3, 6)))

    def _own_slopes(self) -> Value:
        reach = assumptions.GRADIENT_REACH
        steps = ([[side * reach * (axis == each) for each in range(3)] for side in (1, -1)] for axis in range(3))
        return ir.vector(
            *(ir.components(self.near(on) - self.near(back))[self.part] * (0.5 / reach) for on, back in steps)
        )

    def _slopes(self, place: Value) -> Value:
        reach = float(assumptions.GRADIENT_REACH)

        def add(axis: Value, slopes: Value) -> list[Value]:
            unit = ir.vector(*(ir.select(ir.eq(axis, each), 1.0, 0.0) for each in range(3)))
            rise = self.blended(place + unit * reach) - self.blended(place - unit * reach)
            return [slopes + unit * (ir.components(rise)[self.part] * (0.5 / reach))]

        return ir.repeat(3, [ir.zero(Type.VECTOR)], add)[0]

    def voxel(self, index: Value) -> Value:
        """The value of the voxel with the nearest index."""
        own = self.coordinates(ir.index())
        steps = [_steps_from(coordinate, index, axis) for axis, coordinate in enumerate(own)]
        if None in steps:
            return self._any_voxel(index)
        return self._beside(index, own, [step for step in steps if step is not None])

    def near(self, steps: Sequence[Operand]) -> Value:
        """In a kernel over its own voxels, the value of the one that lies so many steps along each axis."""
        own, lifted = self.coordinates(ir.index()), [ir.lift(step) for step in steps]
        return self._beside(ir.vector(*(ir.to_float(a + b) for a, b in zip(own, lifted, strict=True))), own, lifted)

    def _beside(self, index: Value, own: Sequence[Value], steps: Sequence[Value]) -> Value:
        """A voxel so many steps from the running one. Within the volume, that is a fixed way along the table."""
        resx, resy, _ = self.resolution
        shifts = [steps[0], steps[1] * resx, steps[2] * (resx * resy)]
        fits = [
            ((at >= -step) | bool(step.is_constant and step.literal >= 0))
            & ((at < count - step) | bool(step.is_constant and step.literal <= 0))
            for at, step, count in zip(own, steps, self.resolution, strict=True)
        ]

        def shifted(shift: Value) -> Value:
            return ir.gather(self.values, ir.index() + shift, self.type)

        def streaked(axis: int, shift: Value) -> Value:
            if axis == 3:
                return shifted(shift)
            is_last = ir.eq(own[axis], ir.select(steps[axis] < 0, 0, self.resolution[axis] - 1))
            return ir.select(is_last, streaked(axis + 1, shift), streaked(axis + 1, shift + shifts[axis]))

        def held() -> list[Value]:
            """As `streaked`, for steps of any length. A row's ends stand for all that lies beyond them."""
            y, z = (ir.minimum(ir.maximum(steps[at], -own[at]), self.resolution[at] - 1 - own[at]) for at in (1, 2))
            to_row = y * resx + z * (resx * resy)
            end = ir.gather(self.values, ir.index() - own[0] + to_row + ir.select(steps[0] < 0, 0, resx - 1), self.type)
            return [ir.select(fits[0], shifted(to_row + steps[0]), end)]

        def unless_outside() -> list[Value]:
            return ir.branch(is_inside, lambda: [self._inside(shifted(shift))], lambda: [self._any_voxel(index)])

        is_inside, shift = fits[0] & fits[1] & fits[2], total(shifts)
        if self.border == "constant":
            return ir.select(is_inside, shifted(shift), self.border_value)
        if self.border != "streak":
            return unless_outside()[0]
        x, y, z = ((step >= -1) & (step <= 1) for step in steps)
        return ir.branch(x & y & z, lambda: [streaked(0, ir.lift(0))], held, is_shortcut=True)[0]

    def _inside(self, value: Value) -> Value:
        """What `_with_border` makes of a value within the volume."""
        return value + 0.0 if self.border == "sdf" else value

    def _any_voxel(self, index: Value) -> Value:
        place, (resx, resy, _) = whole(index), self.resolution
        x, y, z = (
            _neighbours(place[at], count, self.border == "repeat")[0] for at, count in enumerate(self.resolution)
        )
        return self._with_border(ir.fetch(self.values, (z * resy + y) * resx + x, self.type), place)

    def centre(self, index: Value) -> Value:
        return self.to_world(whole(index))

    def voxel_at(self, position: Value) -> Value:
        return whole(self.to_index(position))

    def has_voxel(self, index: Value) -> Value:
        return ir.to_int(self._has(index))

    def _has(self, index: Value) -> Value:
        x, y, z = (
            (at >= 0.0) & (at < count)
            for at, count in zip(*map(ir.components, (whole(index), self.counts)), strict=True)
        )
        return ir.lift(x & y & z)

    def blended(self, place: Value) -> Value:
        values = self.interleaved if self.type.shape else self.values
        inside = _trilinear(values, place, *self.resolution, type=self.type, wraps=self.border == "repeat")
        return self._with_border(inside, place)

    def _with_border(self, inside: Value, place: Value) -> Value:
        if self.border == "constant":
            return _bordered(inside, place, self.counts, self.border_value)
        if self.border == "sdf":
            beyond = ir.maximum(ir.maximum(-0.5 - place, place - self.counts + 0.5), 0.0)
            return inside + length(beyond * self.voxel_size)
        return inside

    def _transformed(self, vector: Value, matrix: Value) -> Value:
        return vector * ir.vector(matrix[0], matrix[4], matrix[8]) if self.is_aligned else multiply(vector, matrix)


def _steps_from(coordinate: Value, index: Value, axis: int) -> Value | None:
    """The int that has been added to a coordinate to make one component of an index; None if it is made otherwise."""
    terms = list(_terms(index, coordinate, axis, 1))
    if len(terms) > 4 or (1, coordinate) not in terms:
        return None
    terms.remove((1, coordinate))
    wholes = [sign * term.literal for sign, term in terms if term.is_constant]
    others = [term * sign for sign, term in terms if not term.is_constant]
    # Then sums of floats are exact, or else lie far outside the volume however they are rounded.
    if len(others) > 1 or any(term.type is not Type.INT for term in others):
        return None
    if not all(abs(whole) < MOST_VOXELS_ACROSS and whole % 1 == 0 for whole in wholes):
        return None
    return total([ir.lift(int(sum(wholes))), *others])


def _terms(value: Value, whole: Value, axis: int, sign: int, depth: int = 0) -> Iterator[tuple[int, Value]]:
    """The signed terms of a sum, for one component. The term `whole` is not taken apart."""
    if value.op in ("add", "subtract") and depth < 4 and value is not whole:
        yield from _terms(value.args[0], whole, axis, sign, depth + 1)
        yield from _terms(value.args[1], whole, axis, sign if value.op == "add" else -sign, depth + 1)
    elif value.op == "to_float":
        yield from _terms(value.args[0], whole, axis, sign, depth)
    elif value.op == "component" and value.args[0].op in ("add", "subtract"):
        yield from _terms(value.args[0], whole, value.attr, sign, depth)
    elif value.type.shape and (value.op == "make" or value.is_constant):
        yield from _terms(value[axis], whole, axis, sign, depth)
    else:
        yield sign, value


def whole(place: Value) -> Value:
    return ir.floor(place + 0.5)


def _neighbours(place: Value, count: Value, wraps: bool) -> tuple[Value, Value, Value]:
    """The two voxels around a place on one axis, in range for any float at all, and the weight of the second."""
    size = ir.to_float(count)
    if wraps:
        place = place - ir.floor(place / size) * size
    place = ir.minimum(size if wraps else size - 1.0, ir.maximum(0.0, place))  # in this order, NaN becomes 0
    start = ir.minimum(ir.floor(place), size - 1.0) if wraps else ir.floor(place)
    below = rounded(start)
    above = ir.select(below + 1 < count, below + 1, 0) if wraps else ir.minimum(below + 1, count - 1)
    return below, above, place - start


def rounded(x: Value) -> Value:
    """The nearest int to a number within twice MOST_VOXELS_ACROSS of 0, with none of the checks of `to_int`."""
    return ir.float_bits(x + ROUNDER) - ir.float_bits(ROUNDER)


def blend(a: Value, b: Value, weight: Value) -> Value:
    return ir.fma(b - a, ir.spread(weight, a.type), a)


@ir.function
def _trilinear(values: Value, place: Value, resx: Value, resy: Value, resz: Value, *, type: Type, wraps: bool) -> Value:
    """Blend the eight voxels around a place in index space."""
    (x0, x1, tx), (y0, y1, ty), (z0, z1, tz) = (
        _neighbours(place[axis], count, wraps) for axis, count in enumerate((resx, resy, resz))
    )
    if type.shape:
        row, layer = resx + 1, (resx + 1) * (resy + 1)
        return ir.blend_interleaved(values, z0 * layer + y0 * row + x0, row, layer, ir.vector(tx, ty, tz))

    def wrapped(y: Value, z: Value) -> Value:
        row = z * (resy * resx) + y * resx
        return blend(ir.fetch(values, row + x0, type), ir.fetch(values, row + x1, type), tx)

    if wraps:
        return blend(blend(wrapped(y0, z0), wrapped(y1, z0), ty), blend(wrapped(y0, z1), wrapped(y1, z1), ty), tz)

    # The four rows lie a fixed way apart. In the last row or layer, the second stands for the first.
    y, z = ir.minimum(y0, ir.maximum(resy - 2, 0)), ir.minimum(z0, ir.maximum(resz - 2, 0))
    first, up, on = (z * resy + y) * resx + x0, ir.select(resy > 1, resx, 0), ir.select(resz > 1, resy * resx, 0)

    def along_x(shift: Operand) -> Value:
        pair = ir.fetch_pair(values, first + shift)
        return blend(pair.x, ir.select(x0 < resx - 1, pair.y, pair.x), tx)

    def along_y(shift: Operand) -> Value:
        low, high = along_x(shift), along_x(up + shift)
        return blend(ir.select(y < y0, high, low), high, ty)

    low, high = along_y(0), along_y(on)
    return blend(ir.select(z < z0, high, low), high, tz)


@ir.function
def _bordered(inside: Value, place: Value, counts: Value, border: Value) -> Value:
    """A sample, as if every voxel outside the volume held the border value."""
    depth = ir.minimum(place + 1.0, counts - place)
    if not assumptions.CONSTANT_BORDER_BLENDS:
        return ir.select((depth.x >= 0.5) & (depth.y >= 0.5) & (depth.z >= 0.5), inside, border)
    cover = ir.minimum(1.0, ir.maximum(0.0, depth))
    weight = (cover.x * cover.y * cover.z).named("weight")
    return ir.select(weight < 1.0, ir.select(weight > 0.0, ir.fma(inside - border, weight, border), border), inside)
