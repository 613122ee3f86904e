"""Changing a value's type, and taking vectors and matrices apart and putting them together."""

from collections.abc import Sequence

from vopgen import ir
from vopgen.ir import Value
from vopgen.library.conversion import convert, described
from vopgen.nodes.declaration import Input, over, simple
from vopgen.types import Type

Ports = dict[str, Type]


def _numbered(stem: str, count: int, type: Type = Type.FLOAT) -> Ports:
    return {f"{stem}{number}": type for number in range(1, count + 1)}


def _listed(ports: Ports) -> str:
    types = list(ports.values())
    if len(types) > 1 and len(set(types)) == 1:
        return f"{len(types)} {types[0]}s"
    return " and ".join(map(described, types))


def _regroup(name: str, sources: Ports, targets: Ports, defaults: Sequence[object] = ()) -> None:
    """Declare a node that deals the components of its inputs out to its outputs."""

    def deal(*values: Value) -> list[Value]:
        parts = iter([ir.to_float(part) for value in values for part in ir.components(value)])
        return [ir.make(type, [next(parts) for _ in range(type.size)]) for type in targets.values()]

    simple(
        name,
        f"Turns {_listed(sources)} into {_listed(targets)}, keeping the order of the components.",
        deal,
        inputs=[Input(port, type, defaults[at] if defaults else 0) for at, (port, type) in enumerate(sources.items())],
        outputs=targets,
        signatures=over(Type.VECTOR) if name in ("vectofloat", "floattovec") else {},
    )


_regroup("vectofloat", {"vec": Type.VECTOR}, _numbered("fval", 3))
_regroup("floattovec", _numbered("fval", 3), {"vec": Type.VECTOR})
_regroup("vectohvec", {"vec": Type.VECTOR, "fval4": Type.FLOAT}, {"hvec": Type.VECTOR4})

simple(
    "inttofloat",
    "An int as a float.",
    ir.to_float,
    inputs=[Input("ival", Type.INT, 0)],
    outputs={"fval": Type.FLOAT},
)
simple(
    "floattoint",
    "A float as an int, rounded toward zero. NaN gives 0.",
    lambda value: convert(value, Type.INT),
    inputs=[Input("fval", Type.FLOAT, 0)],
    outputs={"ival": Type.INT},
)
