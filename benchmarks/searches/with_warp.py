"""Warp's hash grid, with threads in the order of its cells, and its mesh queries. Its CPU kernels use one thread."""

import os

import warp as wp

from benchmarks.searches.cases import MOST, ROOM

wp.set_module_options({"enable_backward": False, "fast_math": True})
wp.set_device(os.environ["BENCHMARK_DEVICE"])

Vectors, Floats = wp.array(dtype=wp.vec3), wp.array(dtype=float)
Distances, Numbers = wp.types.vector(MOST, wp.float32), wp.types.vector(MOST, wp.int32)


@wp.kernel
def add_nearest(grid: wp.uint64, P: Vectors, radius: float, out: Vectors):
    i = wp.hash_grid_point_id(grid, wp.tid())
    p = P[i]
    best, numbers = Distances(radius * radius), Numbers(-1)
    for other in wp.hash_grid_query(grid, p, radius):
        squared, number = wp.length_sq(P[other] - p), other
        if squared < best[MOST - 1]:
            for k in range(MOST):  # unrolled, so that the list stays in registers
                held, held_number = best[k], numbers[k]
                wins = squared < held
                best[k] = wp.where(wins, squared, held)
                numbers[k] = wp.where(wins, number, held_number)
                squared, number = wp.where(wins, held, squared), wp.where(wins, held_number, number)
    total = wp.vec3()
    for k in range(MOST):
        if numbers[k] >= 0:
            total += P[numbers[k]]
    out[i] = total


@wp.kernel
def add_within(grid: wp.uint64, P: Vectors, radius: float, out: Vectors):
    i = wp.hash_grid_point_id(grid, wp.tid())
    p, listed = P[i], int(0)  # noqa: RUF046, UP018 - which makes it a variable
    best, numbers = wp.zeros(ROOM, dtype=float), wp.zeros(ROOM, dtype=int)
    for other in wp.hash_grid_query(grid, p, radius):
        squared = wp.length_sq(P[other] - p)
        if squared <= radius * radius and listed < ROOM:
            to = listed
            while to > 0 and best[wp.max(to - 1, 0)] > squared:
                best[to] = best[to - 1]
                numbers[to] = numbers[to - 1]
                to -= 1
            best[to] = squared
            numbers[to] = other
            listed += 1
    total = wp.vec3()
    for k in range(listed):
        total += P[numbers[k]]
    out[i] = total


@wp.kernel
def add_unordered(grid: wp.uint64, P: Vectors, radius: float, out: Vectors):
    i = wp.hash_grid_point_id(grid, wp.tid())
    p, total = P[i], wp.vec3()
    for other in wp.hash_grid_query(grid, p, radius):
        if wp.length_sq(P[other] - p) <= radius * radius:
            total += P[other]
    out[i] = total


@wp.kernel
def to_surface(mesh: wp.uint64, P: Vectors, out: Floats):
    p = P[wp.tid()]
    found = wp.mesh_query_point_no_sign(mesh, p, 1e6)
    out[wp.tid()] = wp.length(wp.mesh_eval_position(mesh, found.face, found.u, found.v) - p)


@wp.kernel
def to_centre(mesh: wp.uint64, P: Vectors, out: Floats):
    way = wp.vec3(0.5) - P[wp.tid()]
    found = wp.mesh_query_ray(mesh, P[wp.tid()], wp.normalize(way), wp.length(way))
    out[wp.tid()] = wp.where(found.result, found.t, wp.length(way))


def _with_grid(kernel, P, radius):
    P, side = wp.array(P, dtype=wp.vec3), int(1 / radius) + 3
    grid, out = wp.HashGrid(side, side, side), wp.zeros_like(P)

    def frame():
        grid.build(P, radius)
        wp.launch(kernel, len(P), [grid.id, P, radius, out])
        wp.synchronize()

    return frame, out.numpy


def _with_mesh(kernel, P, vertices, triangles):
    P, out = wp.array(P, dtype=wp.vec3), wp.zeros(len(P))
    mesh = wp.Mesh(wp.array(vertices, dtype=wp.vec3), wp.array(triangles.ravel(), dtype=int))

    def frame():
        mesh.refit()  # which is less work than building it again
        wp.launch(kernel, len(P), [mesh.id, P, out])
        wp.synchronize()

    return frame, out.numpy


def nearest(**given):
    return _with_grid(add_nearest, **given)


def within(**given):
    return _with_grid(add_within, **given)


def unordered(**given):
    return _with_grid(add_unordered, **given)


def surface(**given):
    return _with_mesh(to_surface, **given)


def rays(**given):
    return _with_mesh(to_centre, **given)
