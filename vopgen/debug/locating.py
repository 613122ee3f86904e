"""From a frame on which two targets differ to the step, element and node where they part."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from vopgen.data import Ragged, Values
from vopgen.debug import watching
from vopgen.debug.differences import Found, columns, contrast, in_columns
from vopgen.graph import Graph
from vopgen.lowering.actions import Action
from vopgen.runtime.console import Batch
from vopgen.runtime.simulation import Simulation
from vopgen.targets import Target

Start = Callable[[Graph, Target], Simulation]


def locate(start: Start, graph: Graph, targets: Sequence[Target], frame: int, seen: Found) -> str:
    """Run both targets again with every wire watched, to find the first step that differs, its first element that
    does, and then that element's first wire."""
    traced = watching.tracing(graph)

    def replay(look: Callable[[int, Simulation, Action], Any], element: int = -1) -> list[list[Any]]:
        return [_replay(start(traced, target), frame, look, element) for target in targets]

    digests = replay(lambda _, simulation, action: (action.label, _digest(_held(simulation, action))))
    number = next((n for n, (a, b) in enumerate(zip(*digests, strict=False)) if a != b), None)
    step, found = "", seen
    if number is not None:
        held = replay(lambda n, simulation, action: _held(simulation, action) if n == number else None)
        step, found = f"step {digests[0][number][0]!r}: ", in_columns(held[0][number], held[1][number]) or seen
    if found.element is not None:
        traces = replay(lambda *_: None, found.element)
        wires = [[(each, m) for each in trace if isinstance(each, Batch) for m in each.messages] for trace in traces]
        for (batch, a), (_, b) in zip(*wires, strict=False):
            if repr(a) != repr(b):
                where = f"step {batch.action.label!r}: {batch.action.owner} {a.element}"
                if a.values[0] != b.values[0]:
                    return f"{where}: one goes on to {a.values[0]}, the other to {b.values[0]}"
                return f"{where}: {a.values[0]} is {contrast(a.values[1], b.values[1])}"
    if number is None:
        return "no node is to blame: the difference goes away when the wires are watched"
    return f"{step}{found.text}, though no wire of that element differs"


def _replay(
    simulation: Simulation, frame: int, look: Callable[[int, Simulation, Action], Any], element: int
) -> list[Any]:
    """What `look` makes of each action of the frame, and among those what the element reports."""
    seen: list[Any] = []
    console = simulation.console
    console.receive = lambda batch: seen.append(batch) if batch.channel == "watch" else None
    simulation.step(frame - 1 - simulation.frame)
    simulation.parameters[watching.ELEMENT] = element
    console.after_action = lambda action: seen.append(look(len(seen), simulation, action))
    simulation.step()
    return seen


def _held(simulation: Simulation, action: Action) -> dict[Any, Values]:
    return columns(simulation.geometry[action.geometry].data())


def _digest(held: dict[Any, Values]) -> bytes:
    digest = hashlib.sha256()
    for key in sorted(held):
        values = held[key]
        for part in (values.offsets, values.values) if isinstance(values, Ragged) else (values,):
            digest.update(repr(part.tolist()).encode() if part.dtype.kind == "O" else part.tobytes())
    return digest.digest()
