"""Clusters by Lloyd's method."""

from vopgen import ir
from vopgen.algorithms.nearest import point_tree
from vopgen.algorithms.promotion import combined
from vopgen.algorithms.runs import Lists, group_by
from vopgen.algorithms.sampling import Dice
from vopgen.library.searches import LARGEST_FLOAT
from vopgen.program import Column, Geometry, Scalar, each, least, repeat


def k_means(values: Column, most: Scalar, iterations: Scalar, seed: Scalar) -> tuple[Column, Lists]:
    """Each vector's cluster, and each cluster's vectors. The first centres are drawn from among them."""
    count = least(most, values.count)

    def nearest(centres: Column) -> Column:
        tree = point_tree(Geometry.of(centres))
        return each(values.count, lambda at: ir.maximum(tree.nearest_point(values[at], LARGEST_FLOAT), 0))

    def step(_: Scalar, centres: Column) -> Column:
        lists = group_by(nearest(centres), count)
        means = combined(values, lists, "mean")
        return each(count, lambda at: ir.select(lists.length(at) > 0, means[at], centres[at]))

    first = each(count, lambda at: values[Dice(seed).shuffled(at, values.count)])
    clusters = nearest(repeat(iterations, first, step))
    return clusters, group_by(clusters, count)
