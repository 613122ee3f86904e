"""Places that follow one another, or lie close, are read in other ways than scattered ones. All give the same."""

import numpy as np
import pytest

import vopgen
from tests.harness import graph_of, kernels_of
from tests.vex.running import lists, run
from vopgen.data import GeometryData, Topology, Volume, box_transform
from vopgen.types import Owner

COUNT = 2500
READS = """
v@there = point(0, "P", i@at);
i@twice = point(0, "at", i@at);
v@before = point(0, "P", @ptnum - 70) + point(0, "P", @ptnum + int(@Frame));
if (i@at % 3 == 0) f@some = vector(point(0, "P", i@at + 1)).y;
int stack[];
resize(stack, 5 + int(@Frame));
stack[@ptnum / 100 % 6] = @ptnum;
stack[abs(i@at) % 2] += 1;
i@kept = stack[@ptnum / 100 % 6] - stack[5];
"""


def check_reads(target):
    random, numbers = np.random.default_rng(0), np.arange(COUNT)
    steps = [numbers, numbers + random.integers(-9, 9, COUNT), COUNT - numbers, numbers % 400 * 6 + 104, numbers // 7]
    at = np.choose(numbers // 256 % 6, [*steps, random.integers(-50, COUNT + 50, COUNT)])
    at[-64:] = numbers[-64:] + 20
    P = random.random((COUNT, 3), np.float32)

    def read(values, places):
        return (values[places.clip(0, COUNT - 1)].T * ((places >= 0) & (places < COUNT))).T

    found = run(READS, {"P": P, "at": at}, target)
    np.testing.assert_array_equal(found["there"], read(P, at))
    np.testing.assert_array_equal(found["twice"], read(at, at))
    np.testing.assert_array_equal(found["before"], read(P, numbers - 70) + read(P, numbers + 1))
    np.testing.assert_array_equal(found["some"], read(P, at + 1)[:, 1] * (at % 3 == 0))
    slot = numbers // 100 % 6
    np.testing.assert_array_equal(found["kept"], (numbers + (slot == abs(at) % 2)) * (slot != 5))


def test_reads(target):
    check_reads(target)


def test_reads_with_other_compilers_and_instruction_sets(other_cpu):
    check_reads(other_cpu)


STENCIL = """
vector at = set(@ix, @iy, @iz);
int far = int(@Frame) + 1;
@a = volumeindex(0, "values", at + {1, 0, 0}) - volumeindex(0, "values", set(@ix, @iy - 1, @iz + 1));
@b = volumeindex(0, "values", set(@ix - far, @iy, far + @iz));
@c = volumeindex(0, "values", at - set(0, 3, -far) + 0.25) - volumeindex(0, "values", set(@iy, @ix, -@iz));
@d = 0;
for (int y = -1; y <= 1; y++) for (int x = -2; x <= 1; x++)
    @d += volumeindex(0, "values", set(@ix + x, @iy + y, @iz - y));
"""


@pytest.mark.parametrize(("border", "mode"), [("constant", "constant"), ("streak", "edge"), ("repeat", "wrap")])
@pytest.mark.parametrize("row", [9, 53])
def test_voxels_beside_the_running_one(fast_target, border, mode, row):
    values, box = np.random.default_rng(1).random((5, 7, row), np.float32), box_transform([0] * 3, [1] * 3)
    given = GeometryData(volumes={name: Volume(values, box, border) for name in ("a", "values", "b", "c", "d")})
    found, padded, (z, y, x) = run(STENCIL, given, fast_target), np.pad(values, 60, mode), np.indices(values.shape)

    def at(i, j, k):
        return padded[k + 60, j + 60, i + 60]

    np.testing.assert_array_equal(found["a"], at(x + 1, y, z) - at(x, y - 1, z + 1))
    np.testing.assert_array_equal(found["b"], at(x - 2, y, z + 2))
    np.testing.assert_array_equal(found["c"], at(x, y - 3, z + 2) - at(y, x, -z))
    np.testing.assert_array_equal(found["d"], sum(at(x + i, y + j, z - j) for j in (-1, 0, 1) for i in range(-2, 2)))


ROWS = """
int side = chi("side"), y = @ptnum / side, x = @ptnum - y * side;
@P.y += point(0, "value", (y + 1) % side * side + (x - 2) % side)
    + point(0, "value", max(x - 1, 0) + min(y, 3) * side) + point(0, "value", min(@ptnum + 200, 1500))
    + point(0, "value", x == 7 || x > 40 ? @ptnum - side : @ptnum + 1)
    + point(0, "value", (@ptnum - 99) / side + @ptnum);
for (int left = point(0, "value", y * side + x) % 3; left > 0; left--) @P.y += 1;
"""


def truncated(a, b):
    return np.trunc(a / b).astype(int) if b else 0 * a


def left_over(a, b):
    return a % b if b else 0 * a


def check_rows(target, sides):
    """Places that are worked out from the point's number are planned row by row."""
    values, at = np.random.default_rng(2).integers(1, 1000, COUNT, np.int32), np.arange(COUNT)
    for side in sides:
        y = truncated(at, side)
        x = at - y * side
        wrapped = left_over(y + 1, side) * side + left_over(x - 2, side)
        held = np.maximum(x - 1, 0) + np.minimum(y, 3) * side, np.minimum(at + 200, 1500)
        places = wrapped, *held, np.where((x == 7) | (x > 40), at - side, at + 1), truncated(at - 99, side) + at
        expected = sum(np.where((each >= 0) & (each < COUNT), values[each % COUNT], 0) for each in places) + values % 3
        graph = graph_of(ROWS, parameters={"side": {"type": "int", "value": side}})
        simulation = vopgen.Simulation(graph, target, {"g": {"value": values, "P": np.ones((COUNT, 3), np.float32)}})
        simulation.step()
        assert any(kernel.layout.runs for kernel in kernels_of(simulation))
        np.testing.assert_array_equal(simulation.geometry["g"]["P"].T, [at * 0 + 1, expected + 1, at * 0 + 1])


def test_rows(target):
    check_rows(target, [50, 64, 131, 3000, 5, 0, -70])


def test_rows_with_other_compilers_and_instruction_sets(other_cpu):
    check_rows(other_cpu, [50, 131])


def test_a_point_with_many_neighbours(target):
    fan = np.int32([[0, at, at + 1] for at in range(1, 30)])
    topology = Topology(np.arange(0, fan.size + 1, 3, dtype=np.int32), fan.ravel(), np.ones(len(fan), bool))
    given = GeometryData({Owner.POINT: {"P": np.zeros((32, 3), np.float32)}}, topology)
    found = run("i[]@all = neighbours(0, @ptnum); i@third = neighbour(0, @ptnum, @ptnum % 4 - 1);", given, target)
    expected = [[*range(1, 31)], [0, 2], *([0, at - 1, at + 1] for at in range(2, 30)), [0, 29], []]
    assert lists(found["all"]) == expected
    assert found["third"].tolist() == [[-1, *each, -1, -1, -1][at % 4] for at, each in enumerate(expected)]


@pytest.mark.parametrize("ids", [[5], [7, 7, 7], [2**31 - 1, -(2**31), 0, 1, 0], [9, 3, 10**6, 4, 3, -2, 8]])
def test_finding_values_however_they_are_spread(interpreted, ids):
    code = """i@first = findattribval(0, "point", "id", i@id);
        i@others = findattribvalcount(0, "point", "id", i@id ^ 1) + 10 * findattribvalcount(0, "point", "id", ~i@id);"""
    found = run(code, {"id": np.int32(ids)})
    assert found["first"].tolist() == [ids.index(each) for each in ids]
    assert found["others"].tolist() == [ids.count(each ^ 1) + 10 * ids.count(~each) for each in ids]
