"""Runs the stages of templates/trees/build.cpp.j2, which sort items along a curve and then put boxes around them."""

import functools
import struct
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from vopgen.codegen.signature import Field, Signature
from vopgen.codegen.templates import render_once
from vopgen.ir import Slot
from vopgen.library import assumptions
from vopgen.library.searches import PIECE_WORDS
from vopgen.targets.base import DeviceMemory, Launch, Target
from vopgen.targets.buffer import Buffer
from vopgen.targets.columns import NO_BOUND, Columns
from vopgen.targets.tape import Proviso, note, untaped
from vopgen.types import Type

# As in templates/trees/.
_POINT_ROWS, _PIECE_ROWS, _NODE_ROWS, _HEADER = 4, 11, 7, 32
_CROWD = 32

_UNBOUNDED = np.array([NO_BOUND], np.int32)
_FEW = 512  # items, of which even the worst crowd is soon searched
_MOST_TAPED = 2**15  # items. A tape sees a crowd only after a frame, which more would make too long
_SAMPLES = 4096
_MOST_ROUNDS = 24  # each tells apart ten more bits, and no two floats need more
_HEAD, _TAIL, _NO_TABLE = struct.Struct("=6i"), struct.Struct("=4if12x"), bytes(16)
# Each stage, and roughly its instructions an item.
_COSTS = {
    "sample": 30,
    "place": 30,
    "curve": 10,
    "find_crowd": 4,
    "bound_crowds": 60,
    "fill_leaves": 30,
    "fill_nodes": 100,
}


def build_source() -> str:
    return render_once("trees/build.cpp.j2", stages=_COSTS)


def tree_stages(target: Target) -> "Stages":
    return Stages(target, build_source(), "tree", _COSTS, _HEAD.size + 9 * len(_NO_TABLE) + _TAIL.size)


class Stages(dict[str, Launch]):
    """The kernels PREFIX_STAGE_run of one text, each loaded when it is first asked for."""

    def __init__(self, target: Target, source: str, prefix: str, costs: Mapping[str, int], argument_bytes: int) -> None:
        self.target = target
        self._binary, self._prefix, self._costs = target.compile(source), prefix, costs
        self._blank = (Field("", Slot(), Type.TABLE),) * (argument_bytes // 16 - 1)

    def __missing__(self, stage: str) -> Launch:
        cost = self._costs[stage]
        signature = Signature(
            f"{self._prefix}_{stage}", (), self._blank, (), (), False, (), cost, cost, 1, is_map=False
        )
        return self.setdefault(stage, self.target.load(self._binary, signature))


@dataclass
class Items:
    """Points, or else pieces, and which points or primitives count, if not all."""

    positions: Buffer
    pieces: Buffer | None = None
    members: Buffer | None = None

    @property
    def count(self) -> int:
        return self.pieces.count // PIECE_WORDS if self.pieces else self.positions.count


@dataclass
class TreeBuilder:
    """Builds one tree. It holds no items, so as not to keep the buffer that it is kept with."""

    stages: Stages
    columns: Columns
    fan: int  # the children of a node, as in templates/trees/layout.h
    is_enclosed = False

    def sort(self, items: Items, answer: Buffer) -> None:
        """Leave the items' numbers, in the order of the curve, as `order`. `answer` is an int that outlasts a frame."""
        self.items, count = Items(weakref.proxy(items.positions), items.pieces, items.members), items.count
        self.order, keys, cells = self._ints(count), self._ints(count), None
        self.tree = self.order  # until it is enclosed; with no items both are empty
        for level in range(_MOST_ROUNDS if count else 0):
            bounds = self._ints(6 * (count // _CROWD + 1) if level else 6)
            self.columns.fill(bounds, _UNBOUNDED)
            if level:
                self._run("bound_crowds", count, level - 1, keys, cells, crowds := self._ints(count), bounds)
                cells = crowds
            else:
                samples = count if items.members else min(count, _SAMPLES)
                self._run("sample", samples, bounds=bounds, samples=samples)
            self._run("place", count, level, keys, cells, bounds=bounds)
            self._run("curve", count, level, keys)
            keys = self._sort_by(keys, cells)
            if count <= _FEW:
                break
            self.columns.fill(answer, _UNBOUNDED)
            self._run("find_crowd", count, level, keys, cells, bounds=answer)
            is_spread = functools.partial(_is_spread, answer)
            if is_spread():
                note(Proviso(is_spread) if count <= _MOST_TAPED and not level else None)
                break
            note(None)

    def enclose(self) -> None:
        """Make the `tree` of the items that have been sorted."""
        fan, rows = self.fan, _PIECE_ROWS if self.items.pieces else _POINT_ROWS
        blocks = [-(-self.items.count // fan)]
        if not blocks[0]:
            return
        while len(blocks) < 2 or blocks[-1] > 1:
            blocks.append(-(-blocks[-1] // fan))
        self.tree = self._ints(_HEADER + fan * (rows * blocks[0] + _NODE_ROWS * sum(blocks[1:])))
        self.tree.table(True)
        start = _HEADER
        self._run("fill_leaves", blocks[0] * fan, rows=rows, start=start)
        for level, children in enumerate(blocks[:-1], 1):
            below, start = start, start + children * rows * fan
            self._run("fill_nodes", blocks[level] * fan, level, rows=rows, children=children, below=below, start=start)
            rows = _NODE_ROWS
        self.is_enclosed = True

    def _sort_by(self, keys: Buffer, cells: Buffer | None) -> Buffer:
        """Order the items by cell, and then by key. It returns the keys in that order; the cells were in it already."""
        sort, rising = self.columns.sort, self._ints(keys.count)
        if not cells:
            sort(keys, self.order, rising)
            return rising
        by_key, by_cell = self._ints(keys.count), self._ints(keys.count)
        sort(keys, by_key, rising)
        sort(self._taken(cells, by_key), by_cell)
        self.order = self._taken(self._taken(self.order, by_key), by_cell)
        return self._taken(rising, by_cell)

    def _taken(self, source: Buffer, indices: Buffer) -> Buffer:
        self.columns.take(source, indices, np.zeros(1, np.int32), taken := self._ints(indices.count))
        return taken

    def _ints(self, count: int) -> Buffer:
        return self.columns.pool.take(Type.INT, count)

    def _run(
        self,
        stage: str,
        threads: int,
        level: int = 0,
        keys: Buffer | None = None,
        cells: Buffer | None = None,
        next_cells: Buffer | None = None,
        bounds: Buffer | None = None,
        **numbers: int,
    ) -> None:
        items, given = self.items, numbers.get
        tables = items.positions, items.pieces, items.members, self.order, keys, cells, next_cells, bounds, self.tree
        head = 0, threads, items.positions.type.size, given("samples", 0), level, 0
        tail = given("rows", 0), given("children", 0), given("below", 0), given("start", 0)
        ending = _TAIL.pack(*tail, assumptions.RAYS_MEET_CURVES_WITHIN)
        self.stages[stage](_HEAD.pack(*head) + packed_tables(tables) + ending, threads, 1, False)


class HostTreeBuilder:
    """For a device that can search trees but not build them. The CPU builds, and the device gets a copy."""

    def __init__(self, builder: TreeBuilder, memory: DeviceMemory) -> None:
        self._builder = builder
        self.is_enclosed = False
        self.order, self.tree = Buffer(Type.INT, memory), Buffer(Type.INT, memory)

    def sort(self, items: Items, answer: Buffer) -> None:
        pieces, members = (each and _on_host(each) for each in (items.pieces, items.members))
        self._positions = _on_host(items.positions)
        self._builder.sort(Items(self._positions, pieces, members), Buffer(Type.INT, None, 1))
        self.order.assign(self._builder.order.values())

    def enclose(self) -> None:
        self._builder.enclose()
        self.tree.assign(self._builder.tree.values())
        self.is_enclosed = True


def _is_spread(answer: Buffer) -> bool:
    """Whether the last look for a crowd found none."""
    with untaped():
        answer.peek(word := np.empty(1, np.int32))
    return bool(word[0])


def _on_host(buffer: Buffer) -> Buffer:
    return Buffer.of(buffer.values(), buffer.type, None)


def packed_tables(buffers: Iterable[Buffer | None]) -> bytes:
    return b"".join([each.table(False) if each else _NO_TABLE for each in buffers])
