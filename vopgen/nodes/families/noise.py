"""Perlin and simplex noise, and sums of their octaves. An import names the nodes of every family called *noise*."""

from vopgen.ir import Value
from vopgen.library.noise import bases, fractal
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import Input, T, U, node
from vopgen.types import Type

BASES = {"noise": "perlin", "xnoise": "simplex"}
# T is the position, and U the result. A signature's letters are the result's and then the position's.
_SPACES = {"v": Type.VECTOR, "f": Type.FLOAT, "p": Type.VECTOR4}
_SIGNATURES = {"default": (Type.VECTOR, Type.FLOAT)} | {
    result + space: (_SPACES[space], _SPACES[result]) for result in "fv" for space in _SPACES
}
_PLACE = [Input("pos", T, 0), Input("freq", T, 1), Input("offset", T, 0)]
_WEIGHTS = [Input("amp", Type.FLOAT, 1), Input("rough", Type.FLOAT, 0.5)]


def place(call: Call) -> Value:
    return fractal.placed(call["pos"], call["freq"], call["offset"])


@node(
    "turbnoise",
    inputs=[
        Input("type", Type.STRING, "anoise"),
        Input("pos", Type.VECTOR, 0),
        Input("freq", Type.VECTOR, 1),
        Input("offset", Type.VECTOR, 0),
        *_WEIGHTS,
        Input("atten", Type.FLOAT, 1),
        Input("turb", Type.INT, 5),
    ],
    outputs={"noise": T},
    signatures={"default": (Type.FLOAT,), "f": (Type.FLOAT,), "v": (Type.VECTOR,)},
)
def turbulent(call: Call) -> Value:
    """Octaves of noise, raised to the power `atten`. `type` is pnoise (Perlin, from 0 up), correctnoise (Perlin around
    0), xnoise (simplex), onoise (original Perlin), snoise (sparse convolution) or anoise (alligator). The signature v
    gives a vector."""
    kind = fractal.TURBULENCES[call.text("type", list(fractal.TURBULENCES))]
    total = fractal.turbulence(kind, place(call), call["turb"], call["rough"], type=call.type(T))
    return fractal.amplified(total, call["amp"], call["atten"])


@node(
    "aanoise",
    inputs=[*_PLACE, *_WEIGHTS, Input("maxoctave", Type.INT, 8), Input("noisetype", Type.STRING, "noise")],
    outputs={"noise": U},
    signatures=_SIGNATURES,
)
def antialiased(call: Call) -> Value:
    """Octaves of Perlin (noise) or simplex (xnoise) noise, from about -0.5 to 0.5. Geometry has no filter width, so all
    `maxoctave` octaves count. The signature vv gives a vector."""
    basis = BASES[call.text("noisetype", list(BASES))]
    return fractal.brownian(basis, place(call), call["maxoctave"], call["rough"], call.type(U)) * call["amp"]


@node(
    "aaflownoise",
    inputs=[
        *_PLACE,
        *_WEIGHTS,
        Input("maxoctave", Type.INT, 8),
        Input("flow", Type.FLOAT, 0),
        Input("flowrate", Type.FLOAT, 1),
        Input("advect", Type.FLOAT, 0),
    ],
    outputs={"noise": U},
    signatures=_SIGNATURES,
)
def antialiased_flow(call: Call) -> Value:
    """As `aanoise`, swirling once as `flow` grows by 1. Each octave swirls `flowrate` times as fast as the last, and is
    carried along by it as far as `advect` says."""
    controls = (call[name] for name in ("maxoctave", "rough", "flow", "flowrate", "advect"))
    return fractal.brownian_flow(place(call), *controls, type=call.type(U)) * call["amp"]


@node(
    "dampennoise",
    inputs=[*_PLACE, *_WEIGHTS, Input("maxoctaves", Type.INT, 8)],
    outputs={"fbm": U},
    signatures=_SIGNATURES,
)
def dampened(call: Call) -> Value:
    """As `aanoise`, with less detail in the valleys. It samples at pos * freq + offset."""
    position = call["pos"] * call["freq"] + call["offset"]
    return fractal.dampened(position, call["maxoctaves"], call["rough"], call.type(U)) * call["amp"]


def period(call: Call) -> list[Value]:
    """The period, if the node has one."""
    return [call["period"]] if call.declared.input("period") and call.given("period") else []


# In these a signature's letters are the position's and then the result's.
_ONE_OCTAVE = {
    space + result: (position, Type.FLOAT if result == "f" else Type.VECTOR)
    for space, position in (("f", Type.FLOAT), ("p", Type.VECTOR), ("v", Type.VECTOR), ("v4", Type.VECTOR4))
    for result in "fpvc"
}


@node(
    "periodicnoise",
    inputs=[Input("pos", T, 0), Input("period", T, 0), Input("noisetype", Type.STRING, "noise")],
    outputs={"noise": U},
    signatures={"default": (Type.FLOAT, Type.FLOAT)} | _ONE_OCTAVE,
)
def periodic(call: Call) -> Value:
    """One octave of Perlin (noise) or simplex (xnoise) noise from 0 to 1, which repeats along each axis whose `period`
    is 1 or more. The signature pp gives a vector."""
    basis = BASES[call.text("noisetype", list(BASES))]
    return bases.in_unit_range(bases.octave(call["pos"], *period(call), basis=basis, type=call.type(U)))


@node(
    "flownoise",
    inputs=[Input("pos", T, 0), Input("period", T, 0), Input("flow", Type.FLOAT, 0)],
    outputs={"noise": U},
    signatures={"default": (Type.VECTOR, Type.FLOAT)} | {k: v for k, v in _ONE_OCTAVE.items() if v[0].shape},
)
def flow(call: Call) -> Value:
    """As `periodicnoise`, swirling once as `flow` grows by 1."""
    return bases.in_unit_range(bases.flowing(call["pos"], call["flow"], *period(call), type=call.type(U)))
