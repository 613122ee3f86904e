"""Runs the stages of templates/trees/grid.cu.j2, which sort points into the cells of templates/trees/cells.h."""

import math
import struct
from collections.abc import Hashable

import numpy as np

from vopgen.codegen.signature import CUDA_BLOCK
from vopgen.codegen.templates import render_once
from vopgen.targets.base import DeviceMemory, Target
from vopgen.targets.buffer import Buffer
from vopgen.targets.columns import Columns
from vopgen.targets.trees import Items, Stages, packed_tables
from vopgen.types import Type

MOST_POINTS = 2**27  # so that an int can count a grid's words
_MOST_TO_SPREAD = 2**24  # cells, of which a sparse cloud may have more

# As in templates/trees/.
_MARK, _HEADER, _REASONS, _SLICES, _TILE = -1, 8, 2, 4, 2048
_HEAD = struct.Struct("=3if2I")


def make_blank(grid: Buffer) -> None:
    """A grid with no cells."""
    grid.assign(np.array([_MARK, 0, 0, 0, np.float32("inf").view(np.int32), 0, 0, 0], np.int32))


def complaints(grid: Buffer, memory: DeviceMemory) -> tuple[float, bool] | None:
    """If searches gave up on it since the last call: how far they looked, and whether no grid would do."""
    memory.download(reasons := np.zeros(2, np.int32), place := grid.address() + 4 * _REASONS)
    if not reasons.any():
        return None
    memory.fill(place, len(reasons), 0)
    return float(reasons.view(np.float32)[0]), bool(reasons[1])


def grid_stages(target: Target) -> Stages:
    source = render_once("trees/grid.cu.j2", block=CUDA_BLOCK)
    return Stages(target, source, "grid", dict.fromkeys(("tally", "sum", "place"), 0), _HEAD.size + 5 * 16)


class GridBuilder:
    """Keeps its buffers from one build to the next."""

    def __init__(self, stages: Stages, columns: Columns) -> None:
        self._stages, self._columns = stages, columns
        self._grid, self._counts, self._turns = (Buffer(Type.INT, stages.target.memory) for _ in range(3))
        self._built_for: Hashable = None  # while a build is under way, nothing; and its counts are not all 0
        self._numberings: dict[Hashable, tuple[int, int, int]] = {}

    def grid(self, items: Items, width: float, depends_on: Hashable, term: Hashable) -> Buffer:
        """The box around the points is looked at once in each `term`."""
        count, was_built_for = items.count, self._built_for
        if was_built_for == (width, depends_on):
            return self._grid
        fewest, self._built_for = max(1 << (2 * count - 1).bit_length(), _TILE), None
        if (occasion := (term, fewest, width)) not in self._numberings:
            self._numberings = {occasion: _numbering(self._columns, items.positions, width, fewest)}
        cells, *steps = self._numberings[occasion]
        if not was_built_for or self._counts.count != cells + 1:
            self._counts.resize_unset(cells + 1)
            self._counts.fill([0])
        self._grid.resize_unset(_HEADER + 4 * count + cells // _TILE * (_TILE + 4))
        self._turns.resize_unset(count)
        tables = packed_tables([items.positions, items.members, self._counts, self._turns, self._grid])
        arguments = _HEAD.pack(0, count, items.positions.type.size, 1 / width, *steps) + tables
        for stage, threads in (("tally", count), ("sum", cells // _TILE * CUDA_BLOCK), ("place", count)):
            self._stages[stage](arguments, threads, 1, False)
        self._built_for = width, depends_on
        return self._grid


def _numbering(columns: Columns, positions: Buffer, width: float, fewest: int) -> tuple[int, int, int]:
    """How many cells there are, and how far apart the numbers of neighbouring columns are, along x and y.

    Where the cloud's box fits they follow space, which suits the cache. Roberts's sequence spreads any other evenly.
    """
    if positions.type.size >= 3:
        low, high = columns.corners(positions).astype(float)
        with np.errstate(invalid="ignore"):
            x, y, z = ((high - low) / width + 4).tolist()
        for cells in (fewest, 2 * fewest, 4 * fewest) if fewest <= _MOST_TO_SPREAD else (fewest,):
            if (room := math.cbrt(cells / (x * y * z * _SLICES))) >= 1:
                return cells, int(y * room) * int(z * room * _SLICES), int(z * room * _SLICES)
    return fewest, int(0.7548777 * fewest), int(0.5698403 * fewest)
