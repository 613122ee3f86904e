"""Arithmetic on numbers, and on vectors component by component."""

from vopgen import ir
from vopgen.library import arithmetic
from vopgen.vex.signatures import pure

pure("N abs(N x)", "Without its sign.", ir.absolute)
pure("float length(F v)", "The length of a vector.", arithmetic.length)
