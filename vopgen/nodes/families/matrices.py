"""Matrices as such. Vectors are rows."""

from vopgen.library import arithmetic, matrices
from vopgen.nodes.declaration import FLOATS, MATRICES, VECTORS, Input, T, U, over, simple
from vopgen.types import FLOATING_BY_SHAPE, Type

_OUTER = {name: (type, FLOATING_BY_SHAPE[type.size, type.size]) for name, (type,) in over(*VECTORS).items()}

simple(
    "invert",
    "The inverse of a matrix, or the matrix itself if it is singular. Of a float or vector, one over each component.",
    lambda value: matrices.invert(value) if value.type.is_matrix else arithmetic.divide(1.0, value),
    inputs=[Input("val", T, 1)],
    outputs={"inverse": T},
    signatures={**over(*MATRICES, *FLOATS), "v3": (Type.VECTOR,)},
)
simple(
    "transpose",
    "A matrix with its rows as columns.",
    matrices.transpose,
    inputs=[Input("val", T, 1)],
    outputs={"transpose": T},
    signatures=over(*MATRICES),
)
simple(
    "determinant",
    "The determinant of a matrix.",
    matrices.determinant,
    inputs=[Input("mat", T, 1)],
    outputs={"det": Type.FLOAT},
    signatures=over(*MATRICES),
)
simple(
    "outerproduct",
    "The matrix whose rows are `b` times each component of `a`.",
    matrices.outer_product,
    inputs=[Input("a", T, 0), Input("b", T, 0)],
    outputs={"result": U},
    signatures=_OUTER,
)
