"""The data-parallel instructions of each target, against NumPy."""

import numpy as np
import pytest

from tests.harness import assert_same_bits, has_target
from vopgen.runtime.runtime import Runtime
from vopgen.targets import Buffer, CpuTarget, open_target
from vopgen.targets.columns import Columns
from vopgen.targets.pool import Pool
from vopgen.types import Type

SIZES = [0, 1, 2, 17, 255, 512, 513, 2047, 2048, 2049, 4097, 70_001]
LARGE = {"cpu": [600_011], "seven threads": [300_007, 1_000_003], "cuda": [300_007, 3_000_017]}
LOWEST, HIGHEST = -(2**31), 2**31 - 1
KEYS = {
    "any": lambda random, n: random.integers(LOWEST, HIGHEST, n, endpoint=True),
    "extreme": lambda random, n: random.choice([LOWEST, -1, 0, HIGHEST], n),
    "few": lambda random, n: random.integers(-3, 200, n),
    "as many as there are": lambda random, n: random.integers(0, n + 1, n),
    "sorted": lambda random, n: np.arange(n) // 3 - 50,
    "reversed": lambda random, n: (n - np.arange(n)) // 2,
    "jittered": lambda random, n: np.arange(n) + random.integers(0, 5, n),
    "with strays": lambda random, n: np.where(random.random(n) < 0.002, random.integers(0, n + 1, n), np.arange(n)),
    "crowded": lambda random, n: np.where(random.random(n) < 0.01, 2**30, random.integers(0, 5000, n)),
}


@pytest.fixture(scope="module", params=["numpy", "cpu", "seven threads", "debug", "emulate", "opencl", "cuda"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def columns(kind):
    if kind == "numpy":
        yield Columns(Pool(None))
        return
    if kind != "seven threads" and not has_target(kind):
        pytest.skip(f"no {kind} here")
    target = CpuTarget(threads=7) if kind == "seven threads" else open_target(kind)
    yield target.columns(Pool(target.memory))


@pytest.fixture
def sizes(kind):
    return LARGE.get(kind, []) + (SIZES if kind != "emulate" else [0, 1, 257, 2048, 2049])


def held(columns, words, type=Type.INT):
    """A buffer of these very bits, which has a row of `words` for each element."""
    buffer = Buffer(type, columns.pool.memory, len(words))
    buffer.rows()[...] = 0x5A5A5A5A
    buffer.rows()[:, : len(words)] = np.reshape(words, (len(words), type.size)).T
    return buffer


def blank(columns, count, type=Type.INT):
    return held(columns, np.full((count, type.size), -77), type)


def words_of(buffer):
    return buffer.readable_rows()[:, : buffer.count].T


def random_words(random, count, type):
    return random.integers(LOWEST, HIGHEST, (count, type.size), np.int32)


def check_sort(columns, keys):
    order, rising = blank(columns, len(keys)), blank(columns, len(keys))
    columns.sort(held(columns, keys), order, rising if len(keys) % 2 else None)
    assert np.array_equal(order.values(), np.argsort(keys, kind="stable"))
    assert len(keys) % 2 == 0 or np.array_equal(rising.values(), np.sort(keys))


@pytest.mark.parametrize("keys", KEYS)
def test_sort(columns, sizes, keys):
    for size in sizes:
        check_sort(columns, KEYS[keys](np.random.default_rng(size), size))


def test_sort_of_many_tiles(columns):
    check_sort(columns, np.random.default_rng(0).integers(0, 300, 67_001))


def test_scan(columns, sizes):
    for size in sizes:
        counts, offsets = np.random.default_rng(size).integers(0, 9, size), blank(columns, size + 1)
        columns.scan(held(columns, counts), offsets)
        assert np.array_equal(offsets.values(), [0, *np.cumsum(counts)])


@pytest.mark.parametrize(
    ("large", "total"),
    [([HIGHEST - 1, 1], HIGHEST), ([HIGHEST, 1], -1), ([HIGHEST, HIGHEST, 7], -1), ([2**30] * 8, -1)],
)
def test_a_total_that_no_int_holds(columns, sizes, large, total):
    for size in (size for size in sizes if size >= len(large)):
        counts, offsets = np.zeros(size, int), blank(columns, size + 1)
        counts[np.linspace(0, size - 1, len(large)).astype(int)] = large
        columns.scan(held(columns, counts), offsets)
        assert offsets.values()[-1] == total


@pytest.mark.parametrize("type", [Type.INT, Type.VECTOR, Type.MATRIX3])
def test_take_fill_and_join(columns, sizes, type):
    for size in sizes:
        random = np.random.default_rng(size)
        source, (default,) = random_words(random, size // 2, type), random_words(random, 1, type)
        at, result = random.integers(-size // 8, size // 2 + 2, size), blank(columns, size, type)
        columns.take(held(columns, source, type), held(columns, at), default, result)
        expected = np.vstack([source, default])[np.where((at >= 0) & (at < len(source)), at, -1)]
        assert np.array_equal(words_of(result), expected)
        columns.fill(result, default)
        parts = np.split(source, sorted(random.integers(0, size // 4 + 1, size % 7)))
        columns.join(result, size // 3, size // 3 + size // 5, [held(columns, part, type) for part in parts])
        expected[:] = default
        expected[size // 3 :][: size // 5] = source[: size // 5]
        assert np.array_equal(words_of(result), expected)


@pytest.mark.parametrize("type", [Type.INT, Type.VECTOR2])
def test_sums_go_in_order(columns, sizes, type):
    for size in sizes:
        random, length = np.random.default_rng(size), size // 50 + 1
        at = random.integers(-1, length + 1, size)
        values = (random.normal(size=(size if size % 3 else 1, type.size)) * 1e8).astype(type.dtype)
        if type.is_floating:
            values[5:9, 0], at[5:9] = [np.inf, -np.inf, 1, 2][: max(len(values) - 5, 0)], 0
        expected, order = np.zeros((length + 2, type.size), type.dtype), np.argsort(at, kind="stable")
        with np.errstate(invalid="ignore"):
            for run in filter(len, np.split(order, np.flatnonzero(np.diff(at[order])) + 1)):
                expected[at[run[0]]] = np.cumsum(values[run % len(values)], 0, type.dtype)[-1]
        column = held(columns, np.zeros((length, type.size)), type)
        columns.accumulate(column, held(columns, at), held(columns, values.view(np.int32), type))
        assert_same_bits(words_of(column).view(type.dtype), expected[:length])


@pytest.mark.parametrize("share", [0, 0.03, 0.5, 0.9999])
def test_compaction(columns, sizes, share):
    for size in filter(None, sizes):
        random = np.random.default_rng(size)
        flags, types = random.random(size) < share, (Type.VECTOR, Type.INT, Type.VECTOR2, Type.INT, Type.FLOAT)
        given = [random_words(random, size, type) for type in types]
        keep, sources = held(columns, flags), [held(columns, *each) for each in zip(given, types, strict=True)]
        results = [blank(columns, size, type) for type in types]
        results[0] = sources[0] if columns.moves_in_place else results[0]
        left, known = columns.count_kept(keep)
        columns.move_kept(keep, known, list(zip(sources, results, strict=True)))
        assert left == flags.sum()
        assert all(np.array_equal(words_of(a)[:left], b[flags]) for a, b in zip(results, given, strict=True))


def test_bounds(columns, sizes):
    for size in sizes:
        random = np.random.default_rng(size)
        points = random.normal(size=(size, 3)).astype(np.float32)
        points[1::7, 1] = np.nan
        positions, chosen = held(columns, points.view(np.int32), Type.VECTOR), random.integers(0, size, size // 3)
        expected = [np.nanmin(points, 0), np.nanmax(points, 0)] if size else np.full((2, 3), np.nan)
        np.testing.assert_array_equal(columns.corners(positions), expected)
        some, copied = blank(columns, 6), blank(columns, 6)
        columns.bounds(positions, held(columns, chosen), some)
        columns.bounds(held(columns, points[chosen].view(np.int32), Type.VECTOR), None, copied)
        assert np.array_equal(some.values(), copied.values())


@pytest.mark.parametrize("wraps", [False, True])
def test_packing(columns, wraps):
    voxels = random_words(np.random.default_rng(0), 5 * 7 * 11, Type.VECTOR)
    interleaved = blank(columns, 6 * 8 * 12, Type.VECTOR4)
    interleaved.is_interleaved = True
    columns.interleave(held(columns, voxels, Type.VECTOR), (11, 7, 5), wraps, interleaved)
    padded = np.pad(voxels.reshape(5, 7, 11, 3), [(0, 1)] * 3 + [(0, 0)], "wrap" if wraps else "edge")
    found = interleaved.readable_rows().reshape(-1, 4)[: interleaved.count]
    assert np.array_equal(found, np.pad(padded.reshape(-1, 3), [(0, 0), (0, 1)]))


class Wide:
    """A column of 64-bit vectors, in the memory of one with twice as many elements."""

    type, width = Type.VECTOR, 2

    def __init__(self, columns, values):
        words = np.ascontiguousarray(values.T).view(np.int32).T
        self.buffer = held(columns, words, self.type)
        self.count, self.stride, self.address = len(values), self.buffer.stride // 2, self.buffer.address

    def table(self, writing):
        return self.buffer.table(writing)[:8] + np.array([self.count, self.stride], np.int32).tobytes()

    def values(self):
        return np.ascontiguousarray(words_of(self.buffer).T).view(np.int64).T


def test_components_of_64_bits(columns, kind):
    if kind == "numpy":
        pytest.skip("it takes a buffer's rows as they come")
    random = np.random.default_rng(0)
    values, default = np.split(random.integers(-(2**63), 2**63, (1001, 3)), [1000])
    source, result = Wide(columns, values), Wide(columns, values * 0)
    columns.fill(result, default[0].view(np.int32))
    assert (result.values() == default).all()
    at, flags = random.integers(-1, 1000, 1000), random.random(1000) < 0.7
    columns.take(source, held(columns, at), default[0].view(np.int32), result)
    assert np.array_equal(result.values(), np.vstack([values, default])[at])
    left, known = columns.count_kept(keep := held(columns, flags))
    columns.move_kept(keep, known, [(source, result)])
    assert np.array_equal(result.values()[:left], values[flags])


def test_small_columns_do_not_wait_for_a_compiler(monkeypatch):
    monkeypatch.setenv("VOPGEN_COMPILE", "auto")
    runtime = Runtime(CpuTarget())
    monkeypatch.setattr(runtime.compiled, "warm_up", lambda: False)
    assert type(runtime.columns(1000)) is Columns
    assert type(runtime.columns(10_000_000)) is not Columns
