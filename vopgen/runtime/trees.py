"""The tables behind searches. Each is made where the data lives, and again only when what it depends on has changed."""

from collections.abc import Hashable
from typing import Any

from vopgen.runtime.grids import Fit
from vopgen.runtime.runtime import Runtime
from vopgen.targets import Buffer
from vopgen.targets.grids import MOST_POINTS, GridBuilder
from vopgen.targets.trees import HostTreeBuilder, Items, TreeBuilder
from vopgen.types import Type

_FEW = 2048  # points, whose searches stay in the cache in any order
_SHALLOW = 8192  # points, in whose tree the nearest is found sooner than the host can ask whether a grid suited


def _versions(*buffers: Buffer | None) -> Hashable:
    return tuple(each and each.version for each in buffers)


class Searches:
    """Those of one launch. A tree stays with its positions, so every node that searches them shares it."""

    def __init__(self, runtime: Runtime, *, makes_lists: bool) -> None:
        self._runtime, self._makes_lists = runtime, makes_lists
        self._nothing = Buffer(Type.INT, runtime.target.memory)
        self._crowding = Buffer(Type.INT, runtime.target.memory, 1)
        self._fits: dict[Hashable, Fit] = {}  # by the operands of each grid
        self._grids: dict[Hashable, GridBuilder] = {}

    def fit(self, operands: Hashable) -> Fit:
        return self._fits.setdefault(operands, Fit(self._runtime))

    def tree(self, positions: Buffer, members: Buffer | None, pieces: Buffer | None = None) -> Buffer:
        if pieces and not pieces.count:
            return self._nothing
        builder = self._sorted(positions, members, pieces)
        if not builder.is_enclosed:
            builder.enclose()
        return builder.tree

    def grid(self, fit: Fit, operands: Hashable, positions: Buffer, members: Buffer | None) -> Buffer:
        if fit.width is None or not self._suits_a_grid(positions):
            fit.in_use = None
            return self.tree(positions, members)
        fit.in_use = self._gridded(fit, operands, positions, members) if fit.width else fit.blank()
        return fit.in_use

    def order(self, operands: tuple[Any, ...], positions: Buffer, *searched: Buffer) -> Buffer:
        """The order in which a kernel visits the points; empty for that of their numbers."""
        if self._runtime.launching.begin or positions.count < _FEW:
            return self._nothing
        fit = self._fits.get(operands[1:])
        if fit and fit.width is not None and self._suits_a_grid(searched[0]) and positions.count <= MOST_POINTS:
            return self._gridded(fit, (operands[0], None), positions, None) if fit.width else self._nothing
        return self._sorted(positions, None, None).order

    def _suits_a_grid(self, positions: Buffer) -> bool:
        return (0 if self._makes_lists else _SHALLOW) < positions.count <= MOST_POINTS

    def _sorted(
        self, positions: Buffer, members: Buffer | None, pieces: Buffer | None
    ) -> TreeBuilder | HostTreeBuilder:
        runtime, target = self._runtime, self._runtime.target

        def make() -> TreeBuilder | HostTreeBuilder:
            builder = target.tree_builder(runtime.columns())
            builder.sort(Items(positions, pieces, members), self._crowding)
            return builder

        # Trees of several groups may be wanted at once, so each launch has its own of those.
        return positions.kept((target, members and self, bool(pieces)), _versions(members, pieces), make)

    def _gridded(self, fit: Fit, operands: Hashable, positions: Buffer, members: Buffer | None) -> Buffer:
        if (fit, operands) not in self._grids:
            self._grids[fit, operands] = self._runtime.target.grid_builder(self._runtime.columns())
        assert fit.width
        items, versions = Items(positions, None, members), _versions(positions, members)
        return self._grids[fit, operands].grid(items, fit.width, versions, fit.since)
