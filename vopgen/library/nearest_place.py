"""The nearest place on one triangle, for searches that no tree can serve."""

from vopgen import ir
from vopgen.ir import Value
from vopgen.library.arithmetic import cross, dot


def _unit(x: Value) -> Value:
    return ir.minimum(1.0, ir.maximum(0.0, x))  # in this order, NaN becomes 0


@ir.function
def on_triangle(a: Value, b: Value, c: Value, position: Value) -> tuple[Value, Value]:
    """The s and t of the place a + s (b - a) + t (c - a): the best of each edge and the inside."""
    ab, ac, bc, ap = b - a, c - a, c - b, position - a
    normal = cross(ab, ac)
    along = _unit(dot(position - b, bc) / dot(bc, bc))
    inside = _unit(dot(cross(ap, ac), normal) / dot(normal, normal))
    candidates = [
        ir.vector(0.0, _unit(dot(ap, ac) / dot(ac, ac))),
        ir.vector(1.0 - along, along),
        ir.vector(inside, ir.minimum(_unit(dot(cross(ab, ap), normal) / dot(normal, normal)), 1.0 - inside)),
    ]

    def away(place: Value) -> Value:
        miss = ap - ab * place.x - ac * place.y
        return dot(miss, miss)

    best = ir.vector(_unit(dot(ap, ab) / dot(ab, ab)), 0.0)
    for other in candidates:
        best = ir.select(away(other) <= away(best), other, best)
    return best.x, best.y
