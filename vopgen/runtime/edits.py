"""Applies a step's edits. `templates/support/edits.h` does the work, and this sizes the memory between its stages."""

import ctypes
import functools
from ctypes import c_int, c_int64, c_void_p
from itertools import pairwise
from typing import Any

import numpy as np

from vopgen import toolchain
from vopgen.codegen.templates import render_once
from vopgen.context.array_attributes import from_column_name
from vopgen.context.contents import AttributeKey
from vopgen.context.edits import GROUP_CHANGES_COLUMN
from vopgen.data import Array, Ragged, Topology
from vopgen.errors import Error
from vopgen.library.edit_queue import HEAD, OWNERS, Edit
from vopgen.lowering.actions import EditPlan
from vopgen.runtime.edit_queue import queue_of
from vopgen.runtime.geometry import Geometry
from vopgen.runtime.named_groups import make_named_groups
from vopgen.runtime.state import State
from vopgen.targets import Buffer
from vopgen.types import Owner, Type

POINT, VERTEX, PRIMITIVE = range(3)
_POSITIONS = (Owner.POINT, "P")
_PLURALS = ("points", "vertices", "primitives")


def _fields(type: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, type) for name in names.split()]


class _Column(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *_fields(c_int64, "stride size is_float is_matrix owner takes_default"),
        ("defaults", c_int * 16),
    )


class _Job(ctypes.Structure):
    _fields_ = (
        *_fields(c_void_p, "queue keys"),
        ("records", c_int64),
        ("tally", c_int64 * 4 * 8),
        ("appends", c_int64),
        *_fields(c_int64 * 4, "before after"),
        ("made", c_void_p * 3),
        *_fields(c_void_p, "touched old_offsets sizes closed offsets points new_primitives vertices columns"),
        ("column_count", c_int64),
        ("marks", c_void_p * 3),
        ("joins", c_void_p),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    return toolchain.load(render_once("support/edits.cpp"))


def _call(stage: str, *arguments: _Job | Array | int) -> None:
    def passed(each: _Job | Array | int) -> Any:
        if isinstance(each, np.ndarray):
            return c_void_p(each.ctypes.data)
        return c_int64(each) if isinstance(each, int) else ctypes.byref(each)

    getattr(_library(), f"vopgen_{stage}")(*map(passed, arguments))


def apply_edits(state: State, geometry: Geometry, plan: EditPlan) -> None:
    new = {(owner, name) for owner, name, _ in plan.columns} - geometry.buffers.keys()
    for owner, name, type in plan.columns:
        if (owner, name) in new:
            geometry.defaults[owner, name] = (0,) * type.size
            geometry.create((owner, name), type, filled=False).fill(geometry.defaults[owner, name])
    if plan.queue is None:
        keep = geometry.scratch("keep", Type.INT, geometry.count())
        if not geometry.count(Owner.PRIMITIVE):
            geometry.keep_points(keep)
        elif not keep.values().all():
            _Editing(geometry).remove_points((1 - keep.values()) * (1 + plan.drops_degenerate))
    elif (queue := queue_of(state, *plan.queue)).used:
        _Editing(geometry).run(queue.buffer.values(), plan, new)
    for owner, name, _ in plan.columns:
        if name == GROUP_CHANGES_COLUMN:
            make_named_groups(geometry, owner, plan)


class _Editing:
    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self.job = _Job()
        self.job.before[:] = self.job.after[:] = [geometry.count(owner) for owner in OWNERS]
        self._held: dict[Any, Array] = {}  # what the job points to

    def run(self, queue: Array, plan: EditPlan, new: set[AttributeKey]) -> None:
        job = self.job
        keys = np.empty((2, len(queue) // (HEAD + 1)), np.uint64)
        job.queue, job.keys = queue.ctypes.data, keys.ctypes.data
        self._hold("touched", np.zeros(len(plan.columns), np.int32))
        _call("order", job, len(queue), keys[1])
        tally = np.array(job.tally)
        asked = tally[: Edit.REWIRE].sum(axis=0).tolist()
        removes = bool(tally[Edit.REMOVE].any())
        reshapes = bool(tally[Edit.ADD_PRIMITIVE : Edit.REMOVE].any()) or (removes and job.before[PRIMITIVE] > 0)
        needs_topology = reshapes or removes or bool(tally[Edit.SET, VERTEX])
        if needs_topology:
            self._take_topology(asked)
        job.made[:] = [self._hold(owner, np.empty(asked[owner], np.int32)) for owner in range(3)]
        _call("resolve", job)
        self._grow(plan.most_elements)
        if needs_topology:
            self._lay_out()
        self._set_values(plan, new, adds=bool(tally[Edit.ADD_POINT].any()), copies=bool(tally[Edit.COPY_POINT].any()))
        if reshapes or removes:
            self._sweep()

    def remove_points(self, marks: Array) -> None:
        self._take_topology([0, 0, 0])
        self._lay_out()
        self._held["marks", POINT][:] = marks
        self._sweep()

    def _hold(self, name: Any, array: Array) -> int:
        """Keep an array alive, and point the job's field of that name at it, if there is one."""
        self._held[name] = array
        if isinstance(name, str):
            setattr(self.job, name, array.ctypes.data)
        return int(array.ctypes.data)

    def _take_topology(self, asked: list[int]) -> None:
        topology = self.geometry.topology

        def extended(values: Array, owner: int) -> Array:
            return np.concatenate([values, np.empty(asked[owner], np.int32)], dtype=np.int32)

        self._hold("old_offsets", np.ascontiguousarray(topology.offsets, np.int32))
        self._hold("sizes", extended(np.diff(topology.offsets), PRIMITIVE))
        self._hold("closed", extended(topology.closed, PRIMITIVE))
        self._hold("points", extended(topology.points, VERTEX))
        self._hold("new_primitives", np.empty(asked[VERTEX], np.int32))

    def _grow(self, most: int) -> None:
        before, after = self.job.before, self.job.after
        for owner, plural in enumerate(_PLURALS):
            if after[owner] > max(most, before[owner]):
                raise Error(
                    f"its edits would make {after[owner]:,} {plural}, which is over the limit of {most:,}; does the "
                    "geometry grow without end? If not, raise 'elements' in the graph's 'limits'"
                )
        for key, buffer in self.geometry.buffers.items():
            if key[0] in OWNERS and buffer.count < (count := after[OWNERS.index(key[0])]):
                first = buffer.count
                buffer.resize(count)
                buffer.fill(self.geometry.default(key), first)

    def _lay_out(self) -> None:
        after = self.job.after
        self._hold("offsets", np.empty(after[PRIMITIVE] + 1, np.int32))
        self._hold("vertices", np.empty(after[VERTEX], np.int32))
        self.job.marks[:] = [self._hold(("marks", owner), np.zeros(after[owner], np.int32)) for owner in range(3)]
        _call("lay_out", self.job)

    def _set_values(self, plan: EditPlan, new: set[AttributeKey], *, adds: bool, copies: bool) -> None:
        """Only the attributes that change come to the host."""
        job, geometry = self.job, self.geometry
        named = [(owner, name) for owner, name, _ in plan.columns]
        wanted = {key for key, is_touched in zip(named, self._held["touched"], strict=True) if is_touched}
        wanted |= {
            key for key in geometry.buffers if (copies and key[0] is Owner.POINT) or (adds and key == _POSITIONS)
        }
        keys = list(dict.fromkeys([*named, _POSITIONS, *wanted]))
        columns = (_Column * len(keys))()
        for at, key in enumerate(keys):
            if key in wanted:
                rows, type = geometry.buffers[key].rows(), geometry.buffers[key].type
                shape = (rows.strides[0] // 4, type.size, type.is_floating, type.is_matrix)
                columns[at] = _Column(rows.ctypes.data, *shape, OWNERS.index(key[0]), key in new)
        job.columns, job.column_count = ctypes.addressof(columns), len(keys)
        self._hold("joins", np.empty((job.appends, 3), np.int32))
        _call("apply", job, keys.index(_POSITIONS))
        for key, column in zip(named, columns, strict=False):
            buffer = geometry.buffers[key]
            if key in new:
                words = np.array(column.defaults[: buffer.type.size], np.int32)
                geometry.defaults[key] = tuple(words.view(buffer.type.dtype).tolist())
            if job.appends and key in wanted and (buffer.type is Type.STRING or from_column_name(key[1])):
                self._join(buffer.rows()[0, : buffer.count], key[1], plan.most_elements)

    def _join(self, cells: Array, column: str, most: int) -> None:
        """Replace each cell that was appended to by a string or array of all its pieces."""
        joins, chosen = self._held["joins"], np.flatnonzero(cells < 0)
        bounds = np.concatenate([[0], np.cumsum(joins[~cells[chosen], 2], dtype=np.int64)])

        def check(count: int) -> None:
            if count > most:
                raise Error(
                    f"its edits would join over {most:,} items or characters in the attribute {column!r}; does that "
                    "grow without end? If not, raise 'elements' in the graph's 'limits'"
                )

        check(bounds[-1] - len(chosen))
        pieces = np.empty(bounds[-1], np.int32)
        _call("list_pieces", joins, cells[chosen], bounds[1:], len(chosen), pieces)
        if array := from_column_name(column):
            items = self.geometry.array_items
            check(items.buffer.values()[pieces].sum(dtype=np.int64))
            parts = items.decode(pieces, array[1])
            cells[chosen] = items.encode(Ragged(parts.offsets[bounds], parts.values))
        else:
            strings = self.geometry.strings
            texts = strings.decode(pieces).tolist()
            check(sum(map(len, texts)))
            cells[chosen] = [strings.number("".join(texts[start:end])) for start, end in pairwise(bounds.tolist())]

    def _sweep(self) -> None:
        geometry, held, left = self.geometry, self._held, self.job.after
        _call("sweep", self.job, np.empty(left[POINT], np.int32))
        vertices = held["vertices"][: left[VERTEX]]
        for number, owner in enumerate(OWNERS[:3]):
            buffers = [buffer for key, buffer in geometry.buffers.items() if key[0] is owner]
            if owner is not Owner.VERTEX and buffers and left[number] < buffers[0].count:
                geometry.target.compact(Buffer.of(held["marks", number], Type.INT, geometry.target.memory), buffers)
            for buffer in buffers:
                if owner is Owner.VERTEX:
                    for row in buffer.rows():
                        row[: len(vertices)] = row[vertices]
                buffer.resize(left[number])
        closed = held["closed"][: left[PRIMITIVE]].astype(np.bool_)
        geometry.set_topology(Topology(held["offsets"][: left[PRIMITIVE] + 1], held["points"][vertices], closed))
