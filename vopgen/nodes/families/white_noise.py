"""Random numbers whose values, unlike those of `random`, are not meant to be Houdini's."""

import math

from vopgen import ir
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library import distributions, random
from vopgen.library.transcendental import cos, log
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import ANY, FLOATS, Input, T, U, node, over, simple
from vopgen.nodes.families.random import SIGNATURES
from vopgen.types import Type


@node(
    "nrandom",
    inputs=[Input("type", Type.STRING, "default"), Input("scheme", Type.STRING, "default")],
    outputs={"nrand": T},
    signatures=over(*FLOATS),
)
def unseeded(call: Call) -> Value:
    """Numbers from 0 up to 1 that differ by element, frame and node, and are the same in every run."""
    random.check_scheme(call.text("type" if call.given("type") else "scheme"))
    return call.context.draws.fresh(call.type(T))


@node(
    "grandom",
    inputs=[Input("seed", ANY), Input("sigma", Type.FLOAT, 1)],
    outputs={"nrand": T},
    signatures=over(*FLOATS),
)
def gaussian(call: Call) -> Value:
    """Gaussian numbers around 0 with the standard deviation `sigma`. With no `seed` they vary as `nrandom` does."""
    if not call.given("seed"):
        return distributions.normal(call.context.draws.fresh(call.type(T))) * call["sigma"]
    if call["seed"].type is Type.STRING:
        raise Error("input 'seed' expects a number or a vector, not a string")
    return distributions.normal(random.rand(call["seed"], type=call.type(T))) * call["sigma"]


simple(
    "grandomuv",
    "A Gaussian number from two uniform ones, by the Box-Muller transform.",
    lambda u, v, sigma: ir.sqrt(ir.maximum(log(u) * -2.0, 0.0)) * cos(v * math.tau) * sigma,
    inputs=[Input("u", Type.FLOAT, 0), Input("v", Type.FLOAT, 0), Input("sigma", Type.FLOAT, 1)],
    outputs={"nrand": Type.FLOAT},
)


@node(
    "random_sobol",
    inputs=[Input("seed", T, 0), Input("offset", Type.INT, 0)],
    outputs={"rand": U},
    signatures=SIGNATURES,
)
def sobol(call: Call) -> Value:
    """Numbers from 0 up to 1 that spread evenly as `offset` counts up. Each `seed` shuffles them its own way."""
    return random.sobol(call["seed"], call["offset"], type=call.type(U))
