"""Runs, chains and sets of elements, and rows of vectors. Sums have a fixed order, which NumPy's products do not."""

import numpy as np

from vopgen.data import Array


def dot(a: Array, b: Array) -> Array:
    return np.asarray(a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2])


def cross(a: Array, b: Array) -> Array:
    made = np.empty((*(first := a[..., 1] * b[..., 2]).shape, 3), first.dtype)
    for axis, (i, j) in enumerate(((1, 2), (2, 0), (0, 1))):
        np.subtract(a[..., i] * b[..., j] if axis else first, a[..., j] * b[..., i], out=made[..., axis])
    return made


def length(vectors: Array) -> Array:
    return np.asarray(np.sqrt(dot(vectors, vectors)))


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(length(vectors), 1e-300)[..., None])


def flattened(places: Array, normals: Array) -> Array:
    """Two coordinates across a normal, in which what turns anticlockwise about it still does."""
    across = unit(cross(np.eye(3)[np.abs(normals).argmin(axis=-1)], normals))
    return np.stack([dot(places, across), dot(places, cross(unit(normals), across))], axis=-1)


def rows_at(rows: Array, chosen: Array) -> Array:
    """As `rows[chosen]`, for indices or flags, in a fraction of the time if they lie one after another."""
    return rows.compress(chosen, axis=0) if chosen.dtype == bool else rows.take(chosen, axis=0)


def across(combine: np.ufunc, rows: Array) -> Array:
    """Of the three in each row. NumPy is slow to reduce so short an axis."""
    return np.asarray(combine(combine(rows[:, 0], rows[:, 1]), rows[:, 2]))


def sums(places: Array, rows: Array, count: int) -> Array:
    """For each number below a count, the sum of the rows that have it as their place."""
    return np.stack([np.bincount(places, column, count) for column in rows.T], axis=1).astype(np.float64, copy=False)


def starts(sizes: Array) -> Array:
    """The offsets of runs, with one more for the end."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


def runs(sizes: Array) -> tuple[Array, Array]:
    """For each item of some runs, its run and its number there."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) - starts(sizes)[owners]


def spans(firsts: Array, sizes: Array) -> Array:
    """So many numbers from each of some first ones on, end to end."""
    offsets = starts(sizes)
    return np.asarray(np.repeat(firsts - offsets[:-1], sizes) + np.arange(offsets[-1]))


def flagged(places: Array, count: int) -> Array:
    flags = np.zeros(count, bool)
    flags[places] = True
    return flags


def distinct(keys: Array) -> Array:
    """In rising order. Sorting is many times as quick as the hash table of `np.unique`."""
    keys = np.sort(keys, axis=None)
    return np.asarray(keys[np.diff(keys, prepend=keys[:1] - 1) != 0])


def among(keys: Array, others: Array) -> Array:
    """As `np.isin`, by sorting."""
    others = np.sort(others, axis=None)
    return np.asarray(np.searchsorted(others, keys, side="right") > np.searchsorted(others, keys))


def edge_keys(a: Array, b: Array) -> Array:
    """One int for each pair of points, whichever way round."""
    return np.asarray(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))


def shuffled(count: int, seed: int) -> Array:
    """Distinct numbers below 2**32 with no pattern, for breaking ties so that many neighbours can win at once."""
    mixed = (np.arange(count, dtype=np.uint32) + np.uint32(seed * 7919 + 1)) * np.uint32(0x9E3779B1)
    return np.asarray((mixed ^ mixed >> 15) * np.uint32(0x85EBCA6B), np.int64)


def least_at(places: Array, values: Array, count: int) -> Array:
    """For each number below a count, the least of the ints that have it as their place."""
    found = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(found, places, values)
    return found


def connected(a: Array, b: Array, count: int) -> Array:
    """For each element, the least that links join it to."""
    roots = np.arange(count)
    while len(a):
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while ((higher := roots[roots]) != roots).any():
            roots = higher
        a, b = roots[a], roots[b]
        a, b = a[differs := a != b], b[differs]
    return roots


def chains(following: Array) -> tuple[Array, Array]:
    """The sizes and elements of the paths and cycles that a link from each makes. One of -1 ends a path.

    A cycle starts at its least element, and they come in the order of their starts.
    """
    count, own = len(following), np.arange(len(following))
    before = own.copy()
    before[following[following >= 0]] = own[following >= 0]
    heads, back = np.where(before == own, own - count, own), before
    while not np.array_equal(lower := np.minimum(heads, heads[back]), heads):
        heads, back = lower, back[back]
    heads = np.where(heads < 0, heads + count, heads)
    back, steps = np.where(heads == own, own, before), (heads != own).astype(np.int64)
    while not np.array_equal(back, heads):
        back, steps = back[back], steps + steps[back]
    sizes, order = np.bincount(heads, minlength=count), np.empty(count, np.int64)
    order[starts(sizes)[heads] + steps] = own
    return sizes[sizes > 0], order
