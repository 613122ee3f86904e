"""Each case gives the name of a search and its arguments. Points come in random order, as particles do.

nearest    each point adds up the positions of the 8 nearest within a radius that holds 16 on average
within     the same of all within a radius that holds 30, nearest first, as VEX lists them
unordered  `within`, but the grids add the points up as they meet them, which VEX has no way to ask for
clustered  `nearest`, where half the points lie in 100 balls that are 50 times as dense
awkward    the 8 nearest at any distance, among far outliers, a flat sheet, a tiny cluster and heaps of duplicates
surface    the distance from each point to a knobbly ball of a tenth as many triangles
one mesh   `surface`, where the ball always has 50,000 triangles
rays       how far a ray from each point gets towards that ball's centre
"""

import numpy as np

MOST = 8
ROOM = 80  # in the peers' lists of all within a radius


def _cloud(count):
    return np.random.default_rng(0).random((count, 3), np.float32)


def _radius(count, holds):
    return float(np.float32((holds / count / (4 / 3 * np.pi)) ** (1 / 3)))


def _clustered(count):
    random, points = np.random.default_rng(1), _cloud(count)
    around = random.normal(size=(count // 2, 3))
    around *= random.random((count // 2, 1)) ** (1 / 3) / np.linalg.norm(around, axis=1, keepdims=True)
    centres = random.uniform(0.1, 0.9, (100, 3))
    points[: count // 2] = centres[random.integers(0, 100, count // 2)] + around * _radius(100 * 50, 1)
    return random.permutation(points)


def _awkward(count):
    random, points, part = np.random.default_rng(2), _cloud(count), count // 5
    points[:part, 1] = -3
    points[part : 2 * part] *= 1e-6
    points[2 * part : 3 * part] = points[2 * part + random.integers(0, part // 100, part)]
    points[-100:] = random.normal(0, 1e9, (100, 3))
    return random.permutation(points)


def _ball(count, triangles):
    side = int(np.sqrt(triangles / 2))
    up, round_ = np.meshgrid(np.linspace(0.01, np.pi - 0.01, side + 1), np.linspace(0, 2 * np.pi, side + 1))
    outward = np.stack([np.sin(up) * np.cos(round_), np.cos(up), np.sin(up) * np.sin(round_)], -1).reshape(-1, 3)
    vertices = 0.5 + outward * (0.35 + 0.05 * np.sin(outward * 9).prod(axis=1, keepdims=True))
    first = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    triangles = (first + np.array([0, 1, side + 2, 0, side + 2, side + 1])).reshape(-1, 3)
    return {"P": _cloud(count), "vertices": vertices.astype(np.float32), "triangles": triangles.astype(np.int32)}


CASES = {
    "nearest": lambda count: ("nearest", {"P": _cloud(count), "radius": _radius(count, 16)}),
    "within": lambda count: ("within", {"P": _cloud(count), "radius": _radius(count, 30)}),
    "unordered": lambda count: ("unordered", {"P": _cloud(count), "radius": _radius(count, 30)}),
    "clustered": lambda count: ("nearest", {"P": _clustered(count), "radius": _radius(count, 16)}),
    "awkward": lambda count: ("unbounded", {"P": _awkward(count)}),
    "surface": lambda count: ("surface", _ball(count, count / 10)),
    "one mesh": lambda count: ("surface", _ball(count, 50_000)),
    "rays": lambda count: ("rays", _ball(count, count / 10)),
}
