"""Changing a value's type, and taking vectors and matrices apart and putting them together."""

import functools
from collections.abc import Sequence

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import matrices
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


# Houdini's names for the vector and matrix of each size.
VECTOR_NAMES = {"vec2": Type.VECTOR2, "vec": Type.VECTOR, "hvec": Type.VECTOR4}
MATRIX_NAMES = {"matx2": Type.MATRIX2, "matx": Type.MATRIX3, "hmatx": Type.MATRIX}

for (_vector, _row), (_matrix, _square) in zip(VECTOR_NAMES.items(), MATRIX_NAMES.items(), strict=True):
    _side, _identity = _row.size, matrices.identity(_square)
    _entries = {port: Type.FLOAT for row in _numbered("fval", _side) for port in _numbered(row, _side)}
    _regroup(f"{_vector}tofloat", {_vector: _row}, _numbered("fval", _side))
    _regroup(f"floatto{_vector}", _numbered("fval", _side), {_vector: _row})
    _regroup(f"{_matrix}tofloat", {_matrix: _square}, _entries, [1])
    _regroup(f"floatto{_matrix}", _entries, {_matrix: _square}, _identity.literal)
    _regroup(f"{_matrix}to{_vector}", {"matx": _square}, _numbered("row", _side, _row), [1])
    _axes = [row.literal for row in matrices.rows(_identity)]
    _regroup(f"{_vector}to{_matrix}", _numbered("vval", _side, _row), {"matx": _square}, _axes)
    for _other in MATRIX_NAMES.values():
        if _other is not _square:
            _source, _target = f"m{_side}", f"m{_other.shape[0]}"
            simple(
                f"{_source}to{_target}",
                f"A {_square} as a {_other}, cut down or padded from the identity.",
                functools.partial(convert, type=_other),
                inputs=[Input(_source, _square, 1)],
                outputs={_target: _other},
            )

_regroup("vectohvec", {"vec": Type.VECTOR, "fval4": Type.FLOAT}, {"hvec": Type.VECTOR4})
_regroup("hvectovec", {"hvec": Type.VECTOR4}, {"vec": Type.VECTOR, "fval4": Type.FLOAT})
_regroup("vec2tovec", {"vec2": Type.VECTOR2, "fval3": Type.FLOAT}, {"vec": Type.VECTOR})
_regroup("vectovec2", {"vec": Type.VECTOR}, {"vec2": Type.VECTOR2, "fval3": Type.FLOAT})
_regroup("vec2tohvec", {"vec": Type.VECTOR2, "avec": Type.VECTOR2}, {"hvec": Type.VECTOR4})
_regroup("hvectovec2", {"hvec": Type.VECTOR4}, {"vec2": Type.VECTOR2, "avec2": Type.VECTOR2})
_regroup("inttovec", _numbered("int", 3, Type.INT), {"vec": Type.VECTOR})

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
