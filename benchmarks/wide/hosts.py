"""The host's side of each case, for the peers that are kernels alone: those of kernels.h, and of numba_kernels.py.

Each function takes a `Device` before the case's arrays.
"""

import itertools
import math
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np

from benchmarks.wide import cases as c


class Device:
    """`xp` is NumPy or CuPy."""

    xp, chunk = np, 4096

    def bind(self, name, count, *arguments):
        """What launches a kernel, given the time."""
        raise NotImplementedError

    def chain(self, *launches):
        """What does some launches that do not follow the time."""
        return lambda: [launch(0.0) for launch in launches]

    def running_sum(self, values):
        self.bind("running_sum", len(values), values)(0.0)

    def rows(self, values):
        return self.xp.array(np.ascontiguousarray(values))

    def zeros(self, *shape, type="float32"):
        return self.xp.zeros(shape, type)

    def packed(self, rows, room=1):
        values = np.zeros((room * rows.shape[1], 4), np.float32)
        values[: rows.shape[1], :3] = rows.T
        return self.rows(values)

    def reader(self, values):
        """With a row for each element."""
        return lambda: values.get() if hasattr(values, "get") else values


def source(**constants):
    """kernels.h, with the constants of the cases."""

    def spelt(value):
        if isinstance(value, tuple):
            return f"{{{', '.join(f'{each}u' if isinstance(each, int) else spelt(each) for each in value)}}}"
        return f"{value!r}f" if isinstance(value, float) else str(value)

    constants |= {
        name: value for name, value in vars(c).items() if name.isupper() and not isinstance(value, dict | list)
    }
    definitions = "".join(f"#define {name} {spelt(value)}\n" for name, value in constants.items())
    return definitions + Path(__file__).with_name("kernels.h").read_text()


_winners = {}


def on_the_faster(devices, case, **arrays):
    """On a processor, small work may be faster on one thread."""

    def seconds(device):
        frame, _ = globals()[case](device, **arrays)
        frame()
        return min(timeit(frame, number=1) for _ in range(5))

    first = next(iter(arrays.values()))
    size = first if isinstance(first, int) else first.size
    if (key := (case, size)) not in _winners:
        _winners[key] = min(devices, key=seconds) if size < 200_000 else devices[-1]
    return globals()[case](_winners[key], **arrays)


def clocked(*launches):
    """A frame of launches, each of which is given the time."""
    frames = itertools.count()

    def frame():
        time = next(frames) * c.DT
        for launch in launches:
            launch(time)

    return frame


def _streaming(name, ins, outs, k, **arrays):
    """A kernel of some of the arrays, and then of new ones, each of so many rows. The last is the result."""
    count = arrays[ins[0]].shape[-1]
    held = [k.rows(arrays[each]) for each in ins] + [k.zeros(abs(rows), count, type=_TYPES[rows < 0]) for rows in outs]
    result = held[0] if not outs else held[-1].T if abs(outs[-1]) > 1 else held[-1][0]
    return clocked(k.bind(name, count, *held)), k.reader(result if outs else result.T)


_TYPES = ("float32", "int32")  # a row of ints counts as -1
advect, smoke = (partial(_streaming, name, ["P", "v"], []) for name in ("advect", "smoke"))
divergent, fractal = (partial(_streaming, name, ["P"], [-1]) for name in ("divergent", "fractal"))
wrangle, twist, pairs = (partial(_streaming, name, ["P"], [3]) for name in ("wrangle", "twist", "pairs"))
displace = partial(_streaming, "displace", ["rest", "rest", "N"], [])
colours = partial(_streaming, "colours", ["P"], [1, 3])
orient = partial(_streaming, "orient", ["P", "v"], [4, 3])
orbit = partial(_streaming, "orbit", ["P", "v"], [3])
tangents = partial(_streaming, "tangents", ["P"], [1, 3])
median = partial(_streaming, "median", ["P"], [1])


def ramp(k, P):
    places, values = np.float32(c.FALLOFF).T
    keys, Cd = np.stack([places[:-1], values[:-1], np.diff(values) / np.diff(places)], 1), k.rows(P)
    return clocked(k.bind("ramp", P.shape[1], k.rows(P), Cd, k.rows(keys))), k.reader(Cd.T)


def boxed(k, P, v):
    count, moved, Cd, box = P.shape[1], k.rows(P), k.rows(P), k.zeros(6)
    move = k.bind("drift", count, k.rows(P), k.rows(v), moved, box)
    return clocked(lambda _: box.fill(0), move, k.bind("boxed", count, moved, box, Cd)), k.reader(Cd.T)


def lookup(k, P, v, target):
    moved = k.rows(P)
    return clocked(k.bind("lookup", len(target), k.rows(P), k.packed(v), k.rows(target), moved)), k.reader(moved.T)


def neighbours(k, P, triangles):
    ends = np.stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()]).astype(np.int64)
    edges = np.sort(np.concatenate([ends[0] << 32 | ends[1], ends[1] << 32 | ends[0]]))
    edges = edges[np.diff(edges, prepend=-1) != 0]
    starts = np.searchsorted(edges >> 32, np.arange(P.shape[1] + 1))
    return P.shape[1], k.rows(starts.astype(np.int32)), k.rows(edges.astype(np.int32))


def _to_and_fro(k, name, *arguments):
    """Two launches, which swap the last two arguments."""
    *others, now, following = arguments
    return [k.bind(name, *others, now, following), k.bind(name, *others, following, now)]


def _in_turn(launches):
    """Frames that each take the next launch. Results are read after an even number."""
    turns = itertools.cycle(launches)
    return lambda: next(turns)(0.0)


def blur(k, P, triangles):
    now = k.packed(P)
    return _in_turn(_to_and_fro(k, "blur", *neighbours(k, P, triangles), now, now.copy())), k.reader(now[:, :3])


def _among_neighbours(name, rows, k, P, triangles):
    made = k.zeros(rows, P.shape[1])
    return clocked(k.bind(name, *neighbours(k, P, triangles), k.packed(P), made)), k.reader(made.T.squeeze())


curvature, highest = (partial(_among_neighbours, name, 1) for name in ("curvature", "highest"))
inertia = partial(_among_neighbours, "inertia", 3)


def uvs(k, P, triangles):
    uv, owners = k.zeros(3, triangles.size), k.rows(np.arange(triangles.size, dtype=np.int32) // 3)
    return clocked(k.bind("uvs", triangles.size, k.rows(triangles.ravel()), owners, k.packed(P), uv)), k.reader(uv.T)


def areas(k, P, triangles):
    corners, area, mass = triangles.ravel(), k.zeros(len(triangles)), k.zeros(P.shape[1])
    lists = np.arange(0, corners.size + 1, 3), corners, np.cumsum([0, *np.bincount(corners)]), corners.argsort() // 3
    starts, corners, own_starts, own = (k.rows(each.astype(np.int32)) for each in lists)
    measure = k.bind("measure", len(area), starts, corners, k.packed(P), area)
    return clocked(measure, k.bind("share", len(mass), own_starts, own, area, mass)), k.reader(mass)


def life(k, alive):
    now = k.rows(alive)
    return _in_turn(_to_and_fro(k, "life", len(now), math.isqrt(len(now)), now, now.copy())), k.reader(now)


def match(k, P, v, id):
    last, waiting, moved = (1 << (2 * len(id)).bit_length()) - 1, np.arange(len(id)), k.rows(P)
    table, places = np.full((last + 1, 2), -1, np.int32), id.astype(np.uint32) * np.uint32(0x9E3779B1) >> 7
    while len(waiting):
        is_free = table[at := places[waiting] & last, 1] < 0
        table[at[is_free]] = np.stack([id[waiting], waiting], 1)[is_free]
        waiting = waiting[table[at, 1] != waiting]
        places[waiting] += 1
    return clocked(k.bind("match", len(id), k.rows(P), k.packed(v), last, k.rows(table), moved)), k.reader(moved.T)


def faces(k, P, triangles):
    starts, facing = k.rows(np.arange(0, triangles.size + 1, 3, np.int32)), k.zeros(len(triangles))
    return clocked(k.bind("faces", len(triangles), starts, k.rows(triangles.ravel()), k.packed(P), facing)), k.reader(
        facing
    )


def reaction(k, P, triangles):
    now = k.rows(np.stack(list(c.chemicals(P).values()), 1))
    steps = _to_and_fro(k, "reaction", *neighbours(k, P, triangles), now, now.copy())
    return k.chain(*steps * (c.RELAXATIONS // 2)), k.reader(now[:, 1])


def cloth(k, P, triangles):
    rest, now, last, following = (k.packed(P) for _ in range(4))
    steps = _to_and_fro(k, "cloth", *neighbours(k, P, triangles), rest, now, following)
    predict = k.bind("predict", P.shape[1], rest, now, last)
    return k.chain(predict, *steps * (c.RELAXATIONS // 2)), k.reader(now[:, :3])


class Grid:
    def __init__(self, k, radius, room, across=None):
        """If the cells that the points span are not known, the numbering mixes them."""
        cells = 1 << (across**3 if across else 2 * room).bit_length()
        steps = (across, across**2) if across else (1103, 50821)
        self._k, self._starts, self._ranks = k, k.zeros(cells + 1, type="int32"), k.zeros(room, type="int32")
        self.arguments = radius, *steps, cells - 1, self._starts, k.zeros(room, 4)

    @staticmethod
    def over_the_box(k, radius, count):
        return Grid(k, radius, count, int(2.1 / radius) + 3)

    def filling(self, P, count):
        """The launches that sort the points into it."""
        tally, place = (self._k.bind(name, count, *self.arguments, P, self._ranks) for name in ("tally", "place"))
        return lambda _: self._starts.fill(0), tally, lambda _: self._k.running_sum(self._starts), place


def _among_drifting(name, k, P, v, radius, *arrays):
    count = P.shape[1]
    grid, moved = Grid.over_the_box(k, radius, count), k.packed(P)
    move = k.bind("drift_packed", count, k.rows(P), k.rows(v), moved)
    return clocked(move, *grid.filling(moved, count), k.bind(name, count, *grid.arguments, *arrays))


def radius(k, P, v, radius, name="within_radius"):
    density = k.zeros(P.shape[1])
    return _among_drifting(name, k, P, v, radius, density), k.reader(density)


def pcfilter(k, P, v, radius, name="pcfilter"):
    mean = k.packed(v)
    return _among_drifting(name, k, P, v, radius, k.packed(v), mean), k.reader(mean[:, :3])


radius_in_order, pciterate = partial(radius, name="within_radius_in_order"), partial(pcfilter, name="pciterate")


def nearpoint(k, P, v, radius):
    count, Cd = P.shape[1], k.rows(P)
    grid = Grid.over_the_box(k, radius, count)
    clocked(*grid.filling(k.packed(P), count))()
    return clocked(k.bind("nearpoint", count, *grid.arguments, k.rows(P), k.packed(v), Cd)), k.reader(Cd.T)


def flock(k, P, v, radius):
    count, now = P.shape[1], k.packed(P)
    grid = Grid.over_the_box(k, radius, count)
    steer = _in_turn(_to_and_fro(k, "flock", count, *grid.arguments, now, k.packed(v), k.packed(v)))
    return clocked(*grid.filling(now, count), lambda _: steer()), k.reader(now[:, :3])


def growth(k, P):
    count = first = P.shape[1]
    grid, splits, sides = (
        Grid(k, 2.5, 5 * count),
        k.zeros(5 * count + 1, type="int32"),
        [k.packed(P, 5), k.packed(P, 5)],
    )
    before, after = (k.rows(np.tile(np.roll(np.arange(count, dtype=np.int32), by), 5)) for by in (1, -1))

    def frame(time):
        nonlocal count
        sides.reverse()
        for launch in grid.filling(sides[1], count):
            launch(time)
        k.bind("relax", count, *grid.arguments, before, after, sides[1], sides[0])(time)
        k.bind("choose_edges", count, after, sides[0], splits)(time)
        k.running_sum(splits[: count + 1])
        k.bind("split_edges", count, before, after, sides[0], splits)(time)
        count += int(splits[count])

    return clocked(frame), lambda: k.reader(sides[0][:first, :3])()


def _tree(k, corners, triangles):
    """Each node is split at the median of its widest axis, and triangles are repeated to fill the leaves."""
    leaves = 1 << (len(triangles) // 4).bit_length()
    each = math.ceil(len(triangles) / leaves)
    held = corners.T[triangles[np.arange(leaves * each) * len(triangles) // (leaves * each)]]
    boxes = [np.zeros((1, 2, 3), np.float32)]
    for level in range(leaves.bit_length()):
        held = held.reshape(1 << level, -1, 3, 3)
        boxes.append(np.stack([held.min(axis=(1, 2)), held.max(axis=(1, 2))], 1))
        widest = (boxes[-1][:, 1] - boxes[-1][:, 0]).argmax(axis=1)
        nodes = np.arange(len(held))
        held = held[nodes[:, None], held[nodes, :, :, widest].sum(axis=2).argsort(axis=1)]
    held[:, :, 1:] -= held[:, :, :1]
    return leaves, each, k.packed(np.concatenate(boxes).reshape(-1, 3).T), k.packed(held.reshape(-1, 3).T)


def xyzdist(k, P, corners, triangles):
    distance, tree = k.zeros(P.shape[1]), _tree(k, corners, triangles)
    return clocked(k.bind("xyzdist", len(distance), *tree, k.rows(P), k.rows(P), distance)), k.reader(distance)


def intersect(k, P, corners, triangles):
    moved = k.rows(P)
    return clocked(k.bind("intersect", P.shape[1], *_tree(k, corners, triangles), k.rows(P), moved)), k.reader(moved.T)


def primuvconvert(k, P, curve):
    lengths = np.cumsum([0, *np.linalg.norm(np.diff(curve), axis=0)]).astype(np.float32)
    arguments = k.rows(P), len(lengths), k.rows(lengths), k.packed(curve), (moved := k.rows(P))
    return clocked(k.bind("primuvconvert", P.shape[1], *arguments)), k.reader(moved.T)


def tornado(k, P):
    air, P = k.zeros(c.RESOLUTION**3, 4), k.rows(P)
    swirl = k.bind("swirl", len(air), c.RESOLUTION, air)
    return clocked(swirl, k.bind("tornado", P.shape[1], c.RESOLUTION, air, P)), k.reader(P.T)


def _sweeps(k, side, source, pressure):
    return _to_and_fro(k, "jacobi", side**3, side, source, pressure, pressure.copy()) * (c.SWEEPS // 2)


def jacobi(k, source):
    pressure = k.zeros(source.size)
    return k.chain(*_sweeps(k, len(source), k.rows(source.ravel()), pressure)), k.reader(pressure)


def collide(k, P, v, surface):
    arguments = len(surface), k.rows(surface), k.rows(P), k.rows(v), (moved := k.rows(P)), k.rows(v)
    return clocked(k.bind("collide", P.shape[1], *arguments)), k.reader(moved.T)


def backtrace(k, density, vel):
    now = k.rows(density.ravel())
    return _in_turn(_to_and_fro(k, "backtrace", len(now), len(density), k.rows(vel), now, now.copy())), k.reader(now)


def march(k, P, surface):
    gone = k.zeros(P.shape[1])
    return clocked(k.bind("march", len(gone), len(surface), k.rows(surface), k.rows(P), gone)), k.reader(gone)


def soften(k, density):
    now = k.rows(density.ravel())
    return _in_turn(_to_and_fro(k, "soften", len(now), len(density), now, now.copy())), k.reader(now)


def _of_voxels(name, numbers, k, density):
    made = k.zeros(density.size)
    return clocked(k.bind(name, density.size, len(density), *numbers, k.rows(density), made)), k.reader(made)


blobs, slope = (partial(_of_voxels, name, []) for name in ("blobs", "slope"))
smear = partial(_of_voxels, "smear", [c.REACH])


def plume(k, density):
    count, side = density.size, len(density)
    density, source, pressure, vel, both = *(k.zeros(count) for _ in range(3)), k.zeros(3, count), k.zeros(count, 4)
    feed, carry = (k.bind(name, count, side, density, vel, both) for name in ("feed", "carry"))
    diverge, project = k.bind("diverge", count, side, vel, source), k.bind("project", count, side, vel, pressure)
    return k.chain(feed, carry, diverge, *_sweeps(k, side, source, pressure), project), k.reader(vel.T)


def deposit(k, P, v, target):
    start, mass = k.rows(v[0]), k.rows(v[0])
    add = k.bind("deposit", len(target), k.rows(P[0]), k.rows(target), mass)
    return clocked(lambda _: k.xp.copyto(mass, start), add), k.reader(mass)


def _keep(k, count, test, limit, starts, rows, kept):
    """Moves the columns of `rows` whose `test` is within a limit, and returns how many they are."""
    chunks = -(-count // k.chunk)
    k.bind("count_kept", chunks, count, test, limit, starts)(0.0)
    k.running_sum(starts[: chunks + 1])
    k.bind("move_kept", chunks, count, test, limit, starts, *rows.shape, rows, kept)(0.0)
    return int(starts[chunks])


def cull(k, P, v):
    rows, frames, left = k.rows(np.concatenate([P, v])), itertools.count(1), 0
    kept, starts = rows.copy(), k.zeros(P.shape[1] + 1, type="int32")

    def frame():
        nonlocal left
        left = _keep(k, P.shape[1], rows[0], 0.01 * (next(frames) % 2), starts, rows, kept)

    return frame, lambda: k.reader(kept[3:, :left].T)()


def hairs(k, P, v):
    count = P.shape[1]
    made = k.zeros(3, 2 * count), k.zeros(3, 2 * count), *(k.zeros(n, type="int32") for n in (count + 1, 2 * count))
    return clocked(k.bind("hairs", count, k.rows(P), k.rows(v), *made)), k.reader(made[0].T)


def sparks(k, count, surface):
    born, side, surface, frames = c.births(count) // c.TRAIL, len(surface), k.rows(surface), itertools.count()
    room = 36 * born
    sides, trails = [k.zeros(7, room) for _ in range(2)], [k.zeros(7, c.TRAIL * room) for _ in range(2)]
    starts, counts = k.zeros(room + 1, type="int32"), [0]

    def frame():
        number, alive = next(frames), counts[0]
        k.bind("sparks", alive + born, side, surface, alive, number * born, room, sides[0])(0.0)
        left = _keep(k, alive + born, sides[0][6], 0.0, starts, *sides)
        sides.reverse()
        trails.reverse()
        counts[:] = [left, *(counts if number else [left] * c.TRAIL)][: c.TRAIL]
        now, older = sides[0][:, :left], sum(counts[1:])
        trails[0][:, :left] = now
        trails[0][:, left : left + older] = trails[1][:, :older] if number else k.xp.tile(now, c.TRAIL - 1)

    return frame, lambda: k.reader(trails[0][:3, : sum(counts)].T)()


def lorenz(k, count):
    P = k.zeros(3, count)
    return clocked(k.bind("lorenz", count, P, k.zeros(count, type="int32"))), k.reader(P.T)


def peak(k, P):
    who = k.zeros(1, type="int32")
    return clocked(k.bind("peak", P.shape[1], k.rows(P), who)), k.reader(who)


def total(k, P, name="total"):
    mean = k.zeros(1)
    return clocked(k.bind(name, P.shape[1], k.rows(P), mean)), k.reader(mean)


total_in_order = partial(total, name="total_in_order")
