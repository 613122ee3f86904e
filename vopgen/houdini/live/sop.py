"""The Python SOP that cooks a network through vopgen.

It exports the network as a farm run would get it, has the worker process run that, and takes the geometry back.
"""

from __future__ import annotations

import json
import math
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import hou

from vopgen.errors import Error
from vopgen.houdini.live import handback
from vopgen.houdini.live.exporter import Snapshot, find
from vopgen.houdini.live.process import Worker
from vopgen.houdini.live.scene import Operator

_KEY = "vopgen"


def cook(sop: hou.Node, network: str | hou.Node, target: str = "auto") -> None:
    """Fill a Python SOP's geometry with the network's result at this frame. A failure becomes the node's error."""
    assert isinstance(sop, hou.SopNode), "vopgen can cook only in a Python SOP"
    session = sop.cachedUserData(_KEY)
    if session is None:
        session = Session(sop)
        sop.setCachedUserData(_KEY, session)
    try:
        with hou.InterruptableOperation("Cooking in vopgen") as operation:
            session.cook(find(network), target, operation)
    except Error as error:
        raise hou.NodeError(str(error)) from None


class Session:
    """What one SOP keeps between cooks."""

    def __init__(self, sop: hou.SopNode) -> None:
        self.sop = sop
        self.worker = Worker()
        self._snapshot: Snapshot | None = None
        self._stamps: tuple[object, object] = (None, None)
        self._revision = 0  # of the inputs
        self._watched: set[int] = set()

    def cook(self, network: hou.Node, target: str, operation: hou.InterruptableOperation) -> None:
        frame = math.floor(hou.frame() + 1e-4)
        snapshot, graph = self._export(network, frame)
        geometry = self.sop.geometry()
        assert geometry is not None
        geometry.clear()
        if frame < snapshot.frames[0]:  # a Solver SOP is empty before it starts
            return
        snapshot.write_inputs_for(graph, frame, operation.updateProgress)
        feed = snapshot.feeds.get(snapshot.result)
        start = feed.geometry(frame if feed.per_frame else snapshot.frames[0]) if feed else hou.Geometry()
        request = {
            "do": "cook",
            "graph": str(graph),
            "target": target,
            "frame": frame,
            "start": str(snapshot.input_file(graph, snapshot.result, frame)) if feed else None,
            "counts": handback.counts(start),
        }
        handback.apply(geometry, start, self.worker.ask(request, operation.updateProgress))
        if not snapshot.carries_over and frame != snapshot.frames[0]:
            snapshot.discard_inputs(graph, frame)
        for note in snapshot.notes:
            self.sop.addMessage(note)

    def _export(self, network: hou.Node, frame: int) -> tuple[Snapshot, Path]:
        """The graph goes to a new folder whenever its inputs change, which tells the worker to read them again."""
        fresh = Snapshot(network, frame, watch=self._watch)
        if any(feed.sop == self.sop or self.sop in feed.sop.inputAncestors() for feed in fresh.feeds.values()):
            raise Error(f"{network.path()} is fed by this node, so this node cannot cook it")
        for name, geometry in fresh.graph["geometry"].items():
            if geometry.get("required") and name not in fresh.feeds:
                raise Error(f"{network.path()}: a SOP cannot supply its {name}. {geometry['description']}")
        stamps = json.dumps(fresh.graph), fresh.stamp_of_inputs()
        if self._snapshot is None or stamps[1] != self._stamps[1]:
            shutil.rmtree(self._graph().parent, ignore_errors=True)
            self._revision += 1
        else:
            fresh.stored = self._snapshot.stored
        if stamps != self._stamps or self._snapshot is None:
            fresh.write_graph(self._graph())
        self._snapshot, self._stamps = fresh, stamps
        return fresh, self._graph()

    def _graph(self) -> Path:
        return self.worker.folder / str(self._revision) / "graph.json"

    def _watch(self, node: Operator) -> None:
        """Houdini recooks a SOP when a parm that it has read changes, but not when such a node is rewired."""
        if node.sessionId() not in self._watched and node != self.sop:
            self._watched.add(node.sessionId())
            events = hou.nodeEventType
            node.addEventCallback(
                (events.InputRewired, events.FlagChanged, events.ChildCreated, events.ChildDeleted),
                _Invalidator(self.sop),
            )


class _Invalidator:
    """It must not hold the session, whose worker ends when the SOP is deleted."""

    def __init__(self, sop: hou.SopNode) -> None:
        self.sop = sop

    def __call__(self, **event: Any) -> None:
        with suppress(hou.ObjectWasDeleted):
            if hasattr(self.sop, "invalidateOutput"):  # older versions of Houdini need a recook by hand
                self.sop.invalidateOutput()
