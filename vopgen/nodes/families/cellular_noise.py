"""Noise from the distances to scattered points."""

from vopgen import ir
from vopgen.library.arithmetic import distance, divide, fit
from vopgen.library.noise import fractal, worley
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import FLOATS, Input, Outputs, T, node, over
from vopgen.nodes.families.noise import period, place
from vopgen.types import Type

_PLACE = [Input("pos", T, 0), Input("freq", T, 1), Input("offset", T, 0)]
_METRIC = Input("metric", Type.STRING, "wnoise")
_WORLEY = {
    "outputs": {f"dist{number}": Type.FLOAT for number in range(1, 5)} | {"seed": Type.INT},
    "ignored": ["four"],
    "signatures": over(*FLOATS),
}


def _worley(call: Call) -> Outputs:
    metric = worley.METRICS[call.text("metric", list(worley.METRICS))]

    def search(count: int) -> worley.Nearest:
        return worley.nearest(place(call), *period(call), metric=metric, count=count)

    return {
        "dist1": lambda: search(2).distances[0],
        "dist2": lambda: search(2).distances[1],
        "dist3": lambda: search(4).distances[2],
        "dist4": lambda: search(4).distances[3],
        "seed": lambda: search(2).seed,
    }


@node("worleynoise", inputs=[*_PLACE, _METRIC], **_WORLEY)
def worley_noise(call: Call) -> Outputs:
    """The distances to the four nearest of some scattered points, one to a unit cell, and a number that stands for the
    nearest. `metric` is wnoise (Euclidean), mwnoise (Manhattan) or cwnoise (Chebyshev)."""
    return _worley(call)


@node("pworleynoise", inputs=[*_PLACE, Input("period", T, 0), _METRIC], **_WORLEY)
def periodic_worley_noise(call: Call) -> Outputs:
    """As `worleynoise`, repeating along each axis whose `period` is 1 or more."""
    return _worley(call)


@node(
    "voronoise",
    inputs=[*_PLACE, Input("jitter", T, 1), Input("period", T, 0)],
    outputs={"dist1": Type.FLOAT, "dist2": Type.FLOAT, "near1": T, "near2": T, "seed": Type.INT},
    signatures=over(*FLOATS),
)
def voronoi(call: Call) -> Outputs:
    """As `worleynoise`, with the two nearest points too, in the space of pos * freq. With no `jitter` they lie at the
    centres of the cells."""
    found = worley.nearest(place(call), *period(call), jitter=call["jitter"], points=True)
    return dict(zip(call.declared.outputs, [*found.distances, *found.points, found.seed], strict=True))


@node(
    "cellnoise::2.0",
    inputs=[
        Input("uv", Type.VECTOR2),
        Input("freq", Type.VECTOR2, 1),
        Input("offset", Type.VECTOR2, 0),
        Input("jitter", Type.VECTOR2, 1),
        Input("bwidth", Type.FLOAT, 0.07),
        Input("bsoft", Type.FLOAT, 0.3),
    ],
    outputs={"border": Type.FLOAT, "dist1": Type.FLOAT, "dist2": Type.FLOAT, "center": Type.VECTOR2, "id": Type.INT},
)
def cells(call: Call) -> Outputs:
    """Cells in a plane: that of `uv`, or else of P's x and y. `border` is 1 on their edges, which are `bwidth` wide,
    and blurred over the share `bsoft` of that."""
    position = fractal.placed(call.or_attribute("uv", "P"), call["freq"], call["offset"])
    found = worley.nearest(position, jitter=call["jitter"], points=True)
    first, second = found.distances
    across = divide(second * second - first * first, distance(*found.points))
    blur = ir.maximum(ir.absolute(call["bwidth"] * call["bsoft"]), 1e-6)
    border = fit(across, call["bwidth"] - blur, call["bwidth"] + blur, 1.0, 0.0)
    return {"border": border, "dist1": first, "dist2": second, "center": found.points[0], "id": found.seed}
