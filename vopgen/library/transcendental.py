"""Our own transcendental functions, which give the same bits on every target. See docs/maths.md for their errors.

Each takes floats, ints or vectors, and goes component by component. `sincos` takes one float.
"""

from vopgen.library.exponentials import cbrt, cosh, exp, exp2, log, log2, log10, pow, sinh, tanh
from vopgen.library.trigonometry import acos, asin, atan, atan2, cos, sin, sincos, tan

__all__ = [
    "acos",
    "asin",
    "atan",
    "atan2",
    "cbrt",
    "cos",
    "cosh",
    "exp",
    "exp2",
    "log",
    "log2",
    "log10",
    "pow",
    "sin",
    "sincos",
    "sinh",
    "tan",
    "tanh",
]
