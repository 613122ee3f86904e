"""Matrices as such. Vectors are rows."""

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import arithmetic, decompositions, matrices
from vopgen.types import Type
from vopgen.vex.evaluation import Call
from vopgen.vex.signatures import builtin, pure

_SIZES = {Type.MATRIX3: Type.VECTOR, Type.MATRIX: Type.VECTOR4, Type.MATRIX2: Type.VECTOR2}


def _of_each_size(signature: str) -> str:
    return "; ".join(signature.format(m=matrix, v=vector) for matrix, vector in _SIZES.items())


@builtin("M ident()")
def identity(call: Call) -> Value:
    """The identity matrix."""
    return matrices.identity(call.type)


pure("M transpose(M m)", "With its rows as columns.", matrices.transpose)
pure("M invert(M m)", "The inverse, or the matrix itself if it is singular.", matrices.invert)
pure("float determinant(M m)", "The determinant.", matrices.determinant)
pure(_of_each_size("{m} outerproduct({v} a, {v} b)"), "`b` times each component of `a`.", matrices.outer_product)
pure(_of_each_size("{v} diag({m} m)"), "A matrix's diagonal.", matrices.diagonal)
pure(_of_each_size("{m} diag({v} v)"), "The matrix with a diagonal, and zeros elsewhere.", matrices.from_diagonal)
pure(
    _of_each_size("{m} diagonalizesymmetric({m} symmetric, {v} &values)"),
    "Unit eigenvectors as rows, and their eigenvalues, largest first.",
    lambda matrix, _: decompositions.diagonalize(matrix),
)
pure(
    _of_each_size("void svddecomp({m} m, {m} &u, {v} &s, {m} &v)"),
    "`m` as `u * diag(s) * transpose(v)`. `s` is never negative, and has the largest first.",
    lambda matrix, *_: decompositions.singular_values(matrix),
)
pure(_of_each_size("{v} svddecomp({m} m)"), "`s` alone.", lambda matrix: decompositions.singular_values(matrix)[1])
pure("matrix3 polardecomp(matrix3 m)", "The nearest orthogonal matrix.", decompositions.nearest_orthogonal)
pure("float tr(M m)", "The sum of the diagonal.", lambda m: arithmetic.total(list(ir.components(matrices.diagonal(m)))))
