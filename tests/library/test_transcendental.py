import functools
import math

import numpy as np
import pytest

from tests.harness import assert_same_bits, evaluate
from tests.library.maths_cases import NUMPY_NAMES, cases, ulps
from vopgen.library import transcendental as maths

UNARY = [name for name in maths.__all__ if name not in ("pow", "atan2", "sincos")]
EDGES = np.float32([0.0, 1e-45, 1e-39, 0.5, 1, 2, 2.5, 3, 7, 89, 200, 2**24 - 1, 1e12, 3.4e38, np.inf, np.nan])
EDGES = np.concatenate([EDGES, -EDGES])
CONSTANT_EXPONENTS = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, -1.0, 0.5]
BOUNDS = {"tan": 4, "pow": 4}


def everything(x, y):
    results = {name: getattr(maths, name)(x) for name in UNARY}
    results |= {f"pow {exponent}": maths.pow(x, exponent) for exponent in CONSTANT_EXPONENTS}
    return results | {"pow": maths.pow(x, y), "atan2": maths.atan2(x, y)}


def run(x, y=0.0, target="cpu"):
    return evaluate(everything, *np.broadcast_arrays(np.float32(x), np.float32(y)), target=target)


@functools.cache
def all_pairs():
    return [grid.ravel() for grid in np.meshgrid(EDGES, EDGES)]


def test_errors_against_float64():
    for name, domain, arguments, expected in cases(40_000):
        assert ulps(run(*arguments)[name], expected).max() <= BOUNDS.get(name, 2.5), (name, domain)


def test_huge_angles():
    angles = np.float32(2 ** np.random.default_rng(0).uniform(18, 127.99, 50_000))
    found = run(angles)
    np.testing.assert_allclose(found["sin"], np.sin(np.float64(angles)), atol=1.5e-7)
    np.testing.assert_allclose(found["cos"], np.cos(np.float64(angles)), atol=1.5e-7)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_edge_cases(target):
    x, y = map(np.float64, all_pairs())
    found = run(x, y, target)
    expected = {name: getattr(np, NUMPY_NAMES.get(name, name))(x) for name in UNARY}
    expected |= {name: np.where(x <= 0, 0, expected[name]) for name in ("log", "log2", "log10")}
    expected |= {"asin": np.arcsin(np.clip(x, -1, 1)), "acos": np.arccos(np.clip(x, -1, 1)), "atan2": np.arctan2(x, y)}
    expected["pow"] = np.where(np.isnan(y), np.nan, np.power(x, np.where(x < 0, np.floor(y + 0.5), y)))
    for name, values in expected.items():
        values = np.float32(values)
        np.testing.assert_allclose(found[name], values, rtol=2e-6, atol=0, err_msg=name)
        numbers = ~np.isnan(values)
        np.testing.assert_array_equal(np.signbit(found[name][numbers]), np.signbit(values[numbers]), name)


def test_targets_agree_on_any_bits(fast_target):
    x, y = np.random.default_rng(2).integers(0, 2**32, (2, 20_000), np.uint32).view(np.float32)
    plain = run(x, y, "debug")
    for name, values in run(x, y, fast_target).items():
        assert_same_bits(values, plain[name])


@pytest.mark.parametrize("exponent", CONSTANT_EXPONENTS)
def test_a_constant_exponent_gives_the_same_bits(exponent):
    found = run(np.concatenate([EDGES, np.random.default_rng(3).normal(0, 5, 2000)]), exponent)
    assert_same_bits(found[f"pow {exponent}"], found["pow"])


def test_whole_results_are_exact():
    base, exponent = np.array([(b, e) for b in range(1, 200) for e in range(25) if b**e < 2**24]).T
    assert_same_bits(run(base, exponent)["pow"], base**exponent)
    whole = np.arange(1, 250)
    assert_same_bits(run(whole**2)["pow 0.5"], whole)
    assert_same_bits(run(whole**3)["cbrt"], whole)
    assert_same_bits(run(10.0 ** np.arange(-30, 39))["log10"], np.arange(-30, 39))
    twos = np.arange(-149, 128)
    assert_same_bits(run(2.0**twos)["log2"], twos)
    assert_same_bits(run(twos)["exp2"], 2.0**twos)
    assert_same_bits(run([0, math.pi])["cos"], [1, -1])


def test_vectors_and_ints():
    vectors, ints = np.float32([[0.1, 0.2, 0.3]]), np.int32([5])
    sines, powers = evaluate(lambda v, i: [maths.sin(v), maths.pow(v, i)], vectors, ints)
    np.testing.assert_allclose(sines, np.sin(vectors), rtol=1e-6)
    np.testing.assert_allclose(powers, vectors**5, rtol=1e-6)
