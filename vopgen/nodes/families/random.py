"""Random numbers from a seed."""

from vopgen.ir import Value
from vopgen.library import assumptions, random
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import Input, Setting, T, U, node
from vopgen.types import Type

# T is the seed, and U the result. A signature names the seed and then the result, in which a "p" has four components.
_SEEDS = {"f": Type.FLOAT, "i": Type.INT, **dict.fromkeys("vpnc", Type.VECTOR), "v4": Type.VECTOR4}
_SEEDS |= {f"u{letter}": _SEEDS[letter] for letter in "fvpnc"}
_RESULTS = {"1d": Type.FLOAT, "v": Type.VECTOR, "c": Type.VECTOR, "p": Type.VECTOR4}
SIGNATURES = (
    {"default": (Type.FLOAT, Type.FLOAT)}
    | {seed + result: (_SEEDS[seed], _RESULTS[result]) for result in _RESULTS for seed in _SEEDS}
    | {"i": (Type.INT, Type.FLOAT if assumptions.RANDOM_OF_AN_INT_IS_A_FLOAT else Type.VECTOR)}
)


@node(
    "random",
    inputs=[Input("pos", T, 0)],
    outputs={"rand": U},
    settings=[Setting("roundtoint", True)],
    signatures=SIGNATURES,
)
def random_number(call: Call) -> Value:
    """A number from 0 up to 1 that depends only on `pos`, rounded down unless `roundtoint` is off. The signatures fv,
    iv and vv give a vector from a float, an int and a vector."""
    return (random.random if call.setting("roundtoint") else random.rand)(call["pos"], type=call.type(U))
