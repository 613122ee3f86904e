"""The table of edge cases in docs/maths.md, both folded at compile time and worked out by kernels."""

import math

import numpy as np

from tests.vex.running import run

LEAST, GREATEST, NAN, INF = -(2**31), 2**31 - 1, math.nan, math.inf
# An expression in a and b, their values, and its result.
CASES = [
    ("a + b", GREATEST, 1, LEAST),
    ("abs(a - b)", -GREATEST, 1, LEAST),
    ("(a - 1) / b", -GREATEST, -1, LEAST),
    ("a / b", -7, 2, -3),
    ("a / b", 7, 0, 0),
    ("a % b", 7, 0, 0),
    ("a % b", -3, 5, 2),
    ("shl(a, b)", 1, 33, 2),
    ("a / b", 7.0, 0.0, 0.0),
    ("a % b", 7.0, 0.0, 0.0),
    ("a % b", 3.0, -5.0, -2.0),
    ("int(a)", -1.9, 0.0, -1),
    ("int(a)", INF, 0.0, GREATEST),
    ("int(a)", NAN, 0.0, 0),
    ("min(a, b)", 1.0, NAN, 1.0),
    ("max(a, b)", NAN, 1.0, NAN),
    ("min(a, b)", 0.0, -0.0, 0.0),
    ("(a < b) + (a >= b) + (a == b) + 2 * (a != b)", NAN, NAN, 2),
    ("clamp(a, b, 1.0)", NAN, 0.0, NAN),
    ("clamp(a, b, 1.0)", 2.0, 3.0, 3.0),
    ("fit(a, b, b, 2.0, 4.0)", 9.0, 1.0, 3.0),
    ("rint(a) * 10 + rint(b)", 2.5, -2.5, 28.0),
    ("sign(a)", NAN, 0.0, 0.0),
    ("length(normalize(set(a, b, a)))", 0.0, 0.0, 0.0),
    ("sqrt(a) + log(a) + log10(b)", -1.0, 0.0, 0.0),
    ("asin(a)", 2.0, 0.0, math.pi / 2),
    ("sin(a)", INF, 0.0, NAN),
    ("atan2(a, b)", 0.0, -0.0, math.pi),
    ("pow(a, b)", -2.0, 2.4, 4.0),
    ("pow(a, b)", NAN, 0.0, 1.0),
    ("pow(a, b)", 0.0, -1.0, INF),
    ("erf_inv(a)", 1.0, 0.0, 3.8325069),
    ("noise(a, b)", INF, 0.0, NAN),
    ("anoise(set(a, b, b))", NAN, 0.0, NAN),
    ("snoise(set(a, b, b))", INF, 0.0, NAN),
]


def literal(number):
    return {"nan": "(1e30 * 1e30 - 1e30 * 1e30)", "inf": "(1e30 * 1e30)"}.get(repr(number), repr(number))


def test_each_edge_case_has_its_one_result(target):
    code, attributes = "", {"P": np.zeros((1, 3), np.float32)}
    for number, (text, a, b, result) in enumerate(CASES):
        type, prefix = a.__class__.__name__, result.__class__.__name__[0]
        attributes |= {f"{name}{number}": np.array([x], f"{type}32") for name, x in (("a", a), ("b", b))}
        code += f"{{ {type} a = {literal(a)}, b = {literal(b)}; {prefix}@folded{number} = {text}; }}\n"
        code += f"{{ {type} a = {type[0]}@a{number}, b = {type[0]}@b{number}; {prefix}@run{number} = {text}; }}\n"
    found = run(code, attributes, target)
    for number, case in enumerate(CASES):
        for name in (f"folded{number}", f"run{number}"):
            tolerance = 0 if isinstance(case[-1], int) else 3e-7
            np.testing.assert_allclose(found[name], case[-1], rtol=tolerance, err_msg=f"{name}: {case}")
            assert np.signbit(found[name][0]) == np.signbit(case[-1]), (name, case)
