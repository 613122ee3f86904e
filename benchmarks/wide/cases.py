"""The cases, and the arrays that they start from. `with_vopgen.py` says what each computes.

A contender is a `with_*` module with a function for each case that it takes part in. That function takes the starting
arrays and returns `frame`, which simulates one frame, and `result`, which gives the values that are compared. No
contender is given more than one frame at a time. Each may lay its data out as suits it best, and work out beforehand
whatever no frame changes, such as a mesh's lists of neighbours or its tree.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

DT = 1 / 24
GRAVITY = (0.1, -9.8, 0.2)  # no zero, so that everyone stores all of v
WIND = (0.5, 1.0, 0.0)
SUBSTEPS = 4
OCTAVES = 6
AMPLITUDE = 0.3
RESOLUTION = 64
HALF = 4.0  # the volume and the points span -HALF..HALF
TURNS = 256
FRAMES = 36
SWEEPS = 20  # of Jacobi's method
RELAXATIONS = 10  # of the cloth, and steps of the reaction, in a frame
TRAIL = 4
REACH = 2  # voxels, of `smear`
FALLOFF = [(0, 1), (0.2, 0.9), (0.5, 0.3), (0.7, 0.6), (1, 0)]  # a ramp's positions and values

# The noise of vopgen/library/noise/perlin.py. A cell's key on an axis is (cell + ORIGIN) * STRIDE, in 32 bits.
ORIGINS = (0x4B400000 + 21713, 0x4B400000 + 47279, 0x4B400000 + 35543)
STRIDES = (0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D)
CHANNELS = (1, 0x2C1B3C6D, 0x297A2D39)
NOISE_SIZE = 0.1 / (2.0**31 * 0.1914)
CURL_SIZE = NOISE_SIZE * 0.945

# A new point's x, z and life are the top 24 bits of its id times these.
SCATTER = (0x61C88647, 0x7A143589, 0x3D4D51C3)


def signed(word):
    return word - (word >> 31 << 32)


def sway(frame):
    """Where the tornado's centre is, and how strong its updraft."""
    return 0.5 * math.sin((frame - 1) * DT)


def births(count):
    """Points a frame, for about `count` alive."""
    return count // 24


def spread(count, half=1.0, seed=0):
    """Like all vectors here, these have a row for each component."""
    return (np.random.default_rng(seed).random((3, count), np.float32) - 0.5) * np.float32(2 * half)


def points(count):
    return {"P": spread(count)}


def moving(count, half=1.0):
    return {"P": spread(count, half), "v": spread(count, seed=1)}


def crowd(count, holds):
    """With a radius that holds so many points on average."""
    return moving(count) | {"radius": float(np.float32((8 * holds / count / (4 / 3 * np.pi)) ** (1 / 3)))}


def _lattice(count):
    """The coordinates, from 0 to 1, and the triangles of a square mesh."""
    side = math.isqrt(count)
    first = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).reshape(-1, 1)
    triangles = (first + np.array([0, 1, side + 1, 0, side + 1, side])).reshape(-1, 3).astype(np.int32)
    return *np.linspace(0, 1, side)[np.indices((side, side)).reshape(2, -1)], triangles


def sheet(count):
    u, v, triangles = _lattice(count)
    return {"P": np.float32([u, 0 * u, v]) + spread(len(u), 0.2 / math.sqrt(count)), "triangles": triangles}


def near_a_ball(count):
    """Points in a box, and a knobbly ball of a tenth as many triangles."""
    u, v, triangles = _lattice(max(count // 20, 16))
    up, around = 0.01 + u * (np.pi - 0.02), v * 2 * np.pi
    outward = np.array([np.sin(up) * np.cos(around), np.cos(up), np.sin(up) * np.sin(around)])
    corners = np.float32(outward * (0.7 + 0.1 * np.sin(outward * 9).prod(axis=0)))
    return {"P": spread(count), "corners": corners, "triangles": triangles}


def spiral(count):
    angle = np.linspace(0, 1, count) ** 2 * 40
    return np.float32([np.cos(angle), angle / 20, np.sin(angle)])


def ring(count):
    """A wavy loop whose points are about a unit apart."""
    angle = np.arange(count) * (2 * np.pi / count)
    coil = np.arange(count) * 0.15
    P = np.float32([np.cos(angle * 3), np.sin(angle * 4), np.sin(angle * 5 + 1)]) * np.float32(count / 60)
    return {"P": P + np.float32([np.cos(coil), np.sin(coil), np.sin(coil * 0.7)]) * 4 + spread(count, 0.1)}


def voxels(count):
    """The centres, by z, y and x, in a cube that spans -1..1."""
    side = round(count ** (1 / 3))
    return np.float32((np.indices((side,) * 3)[::-1] + 0.5) * (2 / side) - 1)


def bumpy_field(count):
    P = voxels(count)
    return np.sqrt((P * P).sum(axis=0)) - np.float32(0.5) + np.sin(P * 7).prod(axis=0) * np.float32(0.05)


def links(count):
    return moving(count) | {"target": np.random.default_rng(2).integers(0, count, count, np.int32)}


def swirling(count):
    x, y, z = voxels(count)
    return {"density": np.abs(bumpy_field(count)), "vel": np.array([-z, np.sin(x * 3) * np.cos(y), x])}


def chemicals(P):
    return {"a": np.ones_like(P[0]), "b": np.float32(np.sin(P[0] * 40) * np.sin(P[2] * 40) > 0.5) * 0.5 + 0.01}


class Case(NamedTuple):
    arrays: Callable[[int], dict]
    count: Callable[[int], float] = lambda size: size  # the elements for one of the benchmark's sizes
    frames: int = 0  # of a shot, whose work changes as it goes: these are timed from the start, after one more
    is_serial: bool = False  # so that its peers are on the CPU, whatever the device


def tenth(size):
    return size / 10


def quarter(size):
    return size / 4


KERNELS = {
    "advect": Case(lambda count: moving(count, HALF)),
    "smoke": Case(lambda count: moving(count, HALF)),
    "displace": Case(lambda count: {"rest": spread(count, HALF), "N": spread(count, seed=1)}),
    "tornado": Case(lambda count: {"P": spread(count, 0.7 * HALF)}),
    "divergent": Case(lambda count: {"P": spread(count, 1.25) - np.float32([[0.75], [0], [0]])}),
    "wrangle": Case(lambda count: {"P": spread(count, 0.7 * HALF)}),
    "whole": Case(lambda count: {"count": count}, tenth),
    "colours": Case(points),
    "ramp": Case(points),
    "orient": Case(moving),
    "twist": Case(points),
    "orbit": Case(moving),
    "fractal": Case(points, quarter),
    "pairs": Case(points, lambda size: 12 * math.sqrt(size)),
    "median": Case(points),
    "boxed": Case(moving),
    "lookup": Case(links),
    "blur": Case(sheet),
    "curvature": Case(sheet),
    "faces": Case(sheet),
    "radius": Case(lambda count: crowd(count, 30), quarter),
    "pcfilter": Case(lambda count: crowd(count, 16), quarter),
    "nearpoint": Case(lambda count: crowd(count, 4), quarter),
    "xyzdist": Case(near_a_ball, tenth),
    "intersect": Case(near_a_ball, quarter),
    "primuvconvert": Case(lambda count: {"P": spread(count), "curve": spiral(count // 10)}, quarter),
    "jacobi": Case(lambda count: {"source": bumpy_field(count)}),
    "collide": Case(lambda count: moving(count, 0.9) | {"surface": bumpy_field(64**3)}),
    "backtrace": Case(swirling),
    "blobs": Case(lambda count: {"density": bumpy_field(count)}),
    "tangents": Case(lambda count: {"P": spiral(count)}),
    "uvs": Case(sheet, quarter),
    "areas": Case(sheet, quarter),
    "life": Case(lambda count: {"alive": np.int32(spread(math.isqrt(count) ** 2)[0] > 0)}),
    "march": Case(lambda count: points(count) | {"surface": bumpy_field(64**3)}, quarter),
    "soften": Case(lambda count: {"density": bumpy_field(count)}),
    "smear": Case(lambda count: {"density": bumpy_field(count)}, quarter),
    "slope": Case(lambda count: {"density": bumpy_field(count)}),
    "highest": Case(sheet, quarter),
    "inertia": Case(sheet, quarter),
    "match": Case(
        lambda count: moving(count) | {"id": np.random.default_rng(2).permutation(count).astype(np.int32) * 3}
    ),
    "pciterate": Case(lambda count: crowd(count, 16), quarter),
    "deposit": Case(links),
    "cull": Case(moving),
    "hairs": Case(moving, quarter),
    "lorenz": Case(lambda count: {"count": count}, tenth, is_serial=True),
    "peak": Case(points, is_serial=True),
    "total": Case(points, is_serial=True),
}
SHOTS = {
    "sparks": Case(lambda count: {"count": count, "surface": bumpy_field(64**3)}, frames=48),
    "growth": Case(ring, lambda size: size / 20, frames=24),
    "reaction": Case(sheet, quarter, frames=48),
    "cloth": Case(sheet, quarter, frames=48),
    "plume": Case(lambda count: {"density": 0 * bumpy_field(count)}, frames=48),
    "flock": Case(lambda count: crowd(count, 12), tenth, frames=48),
}
# The same graphs, beside peers that add up in the order that VEX does. They count in no mean.
IN_ORDER = {f"{name}_in_order": KERNELS[name] for name in ("radius", "total")}
CASES = KERNELS | SHOTS | IN_ORDER


class Writer:
    """Saves a frame while the next is computed, as vopgen does."""

    def __init__(self, folder):
        self._folder, self._thread, self._saving = folder, ThreadPoolExecutor(1), None

    def save(self, frame, **arrays):
        self.wait()
        self._saving = self._thread.submit(np.savez, self._folder / f"{frame:04}.npz", **arrays)

    def wait(self):
        if self._saving:
            self._saving.result()


def last_frame(folder):
    with np.load(folder / f"{FRAMES:04}.npz") as saved:
        P = saved["P"]
        return (P if P.shape[1] == 3 else P.T)[np.argsort(saved["id"])]
