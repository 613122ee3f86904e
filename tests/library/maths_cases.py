"""Arguments for the maths functions, with NumPy's float64 results."""

import numpy as np

NUMPY_NAMES = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "atan2": "arctan2", "pow": "power"}


def ulps(found, expected):
    """The error in units of the last place of a float32. Everything from 2**128 up counts as infinity."""
    found, expected = (np.clip(np.float64(each), -(2.0**128), 2.0**128) for each in (found, expected))
    exponent = np.frexp(np.clip(np.abs(expected), 2.0**-126, 2.0**127))[1]
    return np.abs(found - expected) / np.ldexp(1.0, exponent - 24)


def cases(count):
    """Rows of name, domain in words, arguments, expected results. Half of the arguments are of everyday size."""
    rng = np.random.default_rng(1)

    def floats(everyday, limit=3.4e38, signed=True):
        any_bits = rng.integers(1, np.float32(limit).view(np.int32), count // 2, np.int32).view(np.float32)
        sizes = np.concatenate([any_bits, rng.uniform(1e-9, everyday, count // 2)])
        return np.float32(sizes * rng.choice([-1, 1], len(sizes)) if signed else sizes)

    base = floats(2, signed=False)
    base[base == 1] = 2
    exponent = np.float32(rng.uniform(-155, 130, len(base)) / np.log2(np.float64(base)))
    rows = [
        *((name, "up to 2^19 in size", [floats(100, 2**19)]) for name in ("sin", "cos", "tan")),
        *((name, "-1 to 1", [floats(1, 1)]) for name in ("asin", "acos")),
        ("atan", "all", [floats(4)]),
        ("atan2", "all", [floats(4), floats(4)]),
        *((name, "all", [floats(150)]) for name in ("exp", "exp2", "cbrt")),
        *((name, "all", [floats(4)]) for name in ("sinh", "cosh", "tanh")),
        *((name, "above 0", [floats(3, signed=False)]) for name in ("log", "log2", "log10")),
        ("pow", "base above 0, exponent up to 16 in size", [base, floats(16, 16)]),
        ("pow", "base above 0, results of every size", [base, exponent]),
        ("pow", "whole exponent up to 8 in size", [floats(10), np.float32(rng.integers(-8, 9, len(base)))]),
    ]
    for name, domain, arguments in rows:
        with np.errstate(over="ignore"):
            expected = getattr(np, NUMPY_NAMES.get(name, name))(*map(np.float64, arguments))
        yield name, domain, arguments, expected
