"""Taichi has no search, so this is the usual one: positions sorted by counting into a grid over the unit cube."""

import os

import taichi as ti
from taichi.math import vec3

from benchmarks.searches.cases import MOST, ROOM
from vopgen.toolchain import thread_count


def _with_grid(P, radius, search_for):
    arch = ti.cuda if os.environ["BENCHMARK_DEVICE"] == "cuda" else ti.cpu
    ti.init(arch=arch, enable_fallback=False, log_level=ti.ERROR, cpu_max_num_threads=thread_count())
    count, side = len(P), int(1 / radius) + 4  # with empty cells on each side
    points, placed, out = (ti.Vector.field(3, ti.f32, count) for _ in range(3))
    numbers, ranks = ti.field(ti.i32, count), ti.field(ti.i32, count)
    starts, rows, slabs = (ti.field(ti.i32, side**power) for power in (3, 2, 1))
    points.from_numpy(P)

    @ti.func
    def cell_of(p):
        at = ti.cast(p / radius, ti.i32) + 1
        return (at.x * side + at.y) * side + at.z

    @ti.func
    def sum_before(counts: ti.template(), run):
        total = 0
        for at in range(run * side, (run + 1) * side):
            counts[at], total = total, total + counts[at]
        return total

    @ti.kernel
    def search():
        for cell in starts:
            starts[cell] = 0
        for i in points:
            ranks[i] = ti.atomic_add(starts[cell_of(points[i])], 1)
        for row in rows:
            rows[row] = sum_before(starts, row)
        for slab in slabs:
            slabs[slab] = sum_before(rows, slab)
        for whole in range(1):
            sum_before(slabs, whole)
        for cell in starts:
            starts[cell] = starts[cell] + rows[cell // side] + slabs[cell // (side * side)]
        for i in points:
            at = starts[cell_of(points[i])] + ranks[i]
            placed[at], numbers[at] = points[i], i
        for i in placed:
            p, total = placed[i], vec3(0)
            room = ti.static(ROOM if search_for == "within" else MOST)
            best, found, listed = ti.Vector([radius * radius] * room), ti.Vector([-1] * room), 0
            for x, y in ti.ndrange((-1, 2), (-1, 2)):
                middle = cell_of(p) + (x * side + y) * side
                for other in range(starts[middle - 1], starts[middle + 2]):
                    squared, number = (placed[other] - p).norm_sqr(), other
                    if ti.static(search_for == "unordered"):
                        total += ti.select(squared <= radius * radius, placed[other], vec3(0))
                    elif ti.static(search_for == "within"):
                        best[listed], found[listed] = squared, other
                        listed = ti.min(listed + ti.cast(squared <= radius * radius, ti.i32), ROOM - 1)
                    elif squared < best[MOST - 1]:
                        for k in ti.static(range(MOST)):
                            wins = squared < best[k]
                            best[k], squared = ti.min(best[k], squared), ti.max(best[k], squared)
                            found[k], number = ti.select(wins, number, found[k]), ti.select(wins, found[k], number)
            if ti.static(search_for == "within"):
                for k in range(1, listed):  # an insertion sort
                    squared, number, to = best[k], found[k], k
                    while to > 0 and best[ti.max(to - 1, 0)] > squared:
                        best[to], found[to] = best[to - 1], found[to - 1]
                        to -= 1
                    best[to], found[to] = squared, number
                for k in range(listed):
                    total += placed[found[k]]
            for k in ti.static(range(MOST * (search_for == "nearest"))):
                if found[k] >= 0:
                    total += placed[found[k]]
            out[numbers[i]] = total

    def frame():
        search()
        ti.sync()

    return frame, out.to_numpy


def nearest(P, radius):
    return _with_grid(P, radius, "nearest")


def within(P, radius):
    return _with_grid(P, radius, "within")


def unordered(P, radius):
    return _with_grid(P, radius, "unordered")
