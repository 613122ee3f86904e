"""The ways in which a GPU saves time give what NumPy does the plain way."""

import itertools

import numpy as np
import pytest

from tests.harness import assert_same_bits, has_target
from tests.vex.running import run, simulation
from vopgen.runtime import tables
from vopgen.targets import cuda


@pytest.fixture(params=["cpu", "emulate", "cuda"])
def any_target(request):
    if not has_target(request.param):
        pytest.skip(f"no {request.param} here")
    return request.param


PAIRS = """
for (int i = chi("first"); i < chi("end"); i++) {
    vector to = point(1, "P", i) - @P;
    v@pull += normalize(to);
    f@steep += sqrt(to.y) / to.x;
}"""


def test_a_loop_over_all_points_is_exact_whatever_it_meets(any_target):
    random = np.random.default_rng(0)
    others = random.uniform(-1, 1, (900, 3)).astype(np.float32) + np.float32([0, 2, 0])
    others[256:512, 2] = 0
    others[600] = 1e-30, 1e-41, 1e-22
    P = np.float32(
        [*random.uniform(-1, 1, (60, 3)) * (1, 1, 0), *others[::97], (0, 0, 0), (3e19, 0, 0), (np.nan, 0, 0)]
    )
    parameters = {name: {"type": "int", "value": 0} for name in ("first", "end")}
    for first, end in ((0, 900), (-3, 1000), (5, 5)):
        made = simulation(PAIRS, {"P": P}, any_target, others=[{"P": others}], parameters=parameters)
        made.parameters["first"], made.parameters["end"] = first, end
        made.step()
        pull, steep = np.zeros_like(P), np.zeros_like(P[:, 0])
        with np.errstate(all="ignore"):
            for at in range(first, end):
                x, y, z = (to := (others[at] if 0 <= at < len(others) else 0) - P).T
                size = np.sqrt(x * x + y * y + z * z)[:, None]
                pull += np.where(size == 0, 0, to / size)
                steep += np.where(x == 0, 0, np.sqrt(np.where(y < 0, 0, y)) / x)
        assert_same_bits(made.geometry["g"]["pull"], pull)
        assert_same_bits(made.geometry["g"]["steep"], steep)


def test_hasty_quotients_and_roots_are_exact(any_target):
    """A stretch of one turn, so that no sum hides a last place."""
    code = """for (int i = 0; i < npoints(1); i++) {
        vector x = @P * point(1, "one", i);
        f@root = sqrt(x.x);
        f@quotient = x.y / x.z;
    }"""
    count, random = 2**21 if any_target == "cuda" else 2**12, np.random.default_rng(1)
    P = random.integers(0, 2**32, (count, 3), np.uint32).view(np.float32)
    P[:8, 1:] = list(itertools.product([0.0, -0.0], [3, -3, 0, np.inf]))
    found = run(code, {"P": P}, any_target, others=[{"P": np.zeros((1, 3)), "one": np.ones((1, 3), np.float32)}])
    with np.errstate(all="ignore"):
        assert_same_bits(found["root"], np.sqrt(np.where(P[:, 0] < 0, 0, P[:, 0])))
        assert_same_bits(found["quotient"], np.where(P[:, 2] == 0, 0, P[:, 1] / P[:, 2]))


def test_vectors_are_divided_exactly(any_target):
    random = np.random.default_rng(4)
    q = np.float32(random.normal(size=(4000, 4)) * 2.0 ** random.integers(-140, 126, (4000, 1)))
    q[::5, 1], by = -0.0, np.float32(random.normal(size=4000) * 2.0 ** random.integers(-70, 70, 4000))
    by[::9] = 0
    found = run("p@q /= f@by; @P /= f@by;", {"P": q[:, :3], "q": q, "by": by}, any_target)
    with np.errstate(all="ignore"):
        expected = np.where(by[:, None] == 0, 0, q / by[:, None])
    assert_same_bits(found["q"], expected)
    assert_same_bits(found["P"], expected[:, :3])


def test_launches_that_go_either_way_read_copies_only_while_those_are_current(any_target, monkeypatch):
    monkeypatch.setattr(cuda, "_MANY", 100)
    monkeypatch.setattr(tables, "_CACHED", 100)
    random = np.random.default_rng(2)
    at, v = random.integers(-9, 1009, 777, np.int32), random.random((1000, 3), np.float32)
    made = simulation('@P += point(1, "v", i@at);', {"P": v[:777] * 0, "at": at}, any_target, [{"P": v, "v": v}])
    P = v[:777] * 0
    for frame in range(12):
        if frame == 8:
            made.geometry["in0"]["v"] = v = v[::-1].copy()
        made.step()
        P += np.where(((at >= 0) & (at < 1000))[:, None], v[at % 1000], 0)
    assert_same_bits(made.geometry["g"]["P"], P)


def test_stacks_outgrow_a_threads_own_memory(any_target):
    code = "vector all[]; for (int i = 0; i < i@count; i++) append(all, set(1, i, @ptnum)); v@total = sum(all);"
    for most in (9, 32, 43, 700):
        count = np.arange(300) * most // 299
        found = run(code, {"P": np.zeros((300, 3)), "count": count}, any_target)
        np.testing.assert_array_equal(found["total"].T, [count, count * (count - 1) // 2, count * np.arange(300)])


@pytest.mark.parametrize("length", [3, 7, 9, 13, 16])
def test_short_arrays_sort_as_a_stable_sort_does(length, interpreted):
    """A network that sorts every mixture of two numbers sorts anything."""
    rows = (np.arange(2**length)[:, None] >> np.arange(length) & 1) * 2.0 - 1
    rows = np.float32([*rows, *np.random.default_rng(3).choice([-0.0, 0.0, 1, -1], (200, length))])
    listed = ", ".join(f"f@in{at}" for at in range(length))
    code = f"float a[] = sort(array({listed})); int b[] = sort(array({listed.replace('f@', '(int)f@')}));"
    code += "".join(f"f@a{at} = a[{at}]; i@b{at} = b[{at}];" for at in range(length))
    found = run(code, {"P": rows[:, :3]} | {f"in{at}": column for at, column in enumerate(rows.T)})
    for at, column in enumerate(np.sort(rows, kind="stable").T):
        assert_same_bits(found[f"a{at}"], column)
        np.testing.assert_array_equal(found[f"b{at}"], column)
