"""Loops: by count or by piece, with feedback or gathering their results."""

from collections.abc import Mapping

import numpy as np

from vopgen.cook.context import Scope
from vopgen.cook.cycles import FEWEST_TURNS, TurnTape
from vopgen.cook.engine import Cooking, Pull
from vopgen.cook.pieces import PIECE_PARMS, Pieces, gathered
from vopgen.cook.regions import Region
from vopgen.data import GeometryData, Values, as_stored
from vopgen.errors import Error
from vopgen.graph.bodies import METADATA
from vopgen.graph.model import Limits
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import sop
from vopgen.tracing.parms import Float, Int, Menu, Text, Toggle
from vopgen.types import Owner


@sop(
    "loop",
    inputs=(0, 1),
    parms={
        "itermethod": Menu("auto pieces count"),
        "method": Menu("feedback merge"),
        "iterations": Int(10, 0),
        "startvalue": Float(1.0),
        "increment": Float(1.0),
        **PIECE_PARMS,
        "usemaxiter": Toggle(),
        "maxiter": Int(10, 0),
        "dosinglepass": Toggle(),
        "singlepass": Int(0, 0),
        "stopcondition": Int(0),
        "stopattrib": Text(),
    },
    ignored="resetcookpass multithread",
    takes_any_parm=True,
)
def loop(cooking: Cooking) -> Pull[dict[str, Cooked]]:
    """Runs its body for a count, or for each piece of its input. A Block End and its Block Begins become one of these.

    Its parms are a Block End's. Unless `method` is given, a loop with a state feeds back, and any other merges.
    With no `attrib`, each primitive or point is a piece.
    """
    engine, node = cooking.engine, cooking.node
    turns = yield from _Turns.of(cooking)
    roots = [
        *(node.results[:1] or [next(iter(node.state.values())).next]),
        *(state.next for state in node.state.values()),
    ]
    region = engine.worker((node.path, Region), lambda: Region(engine, node, roots))
    merges = cooking.parm("method") == "merge" if cooking.is_given("method") else not node.state
    states = yield from _starts(cooking)
    results: list[Cooked] = [] if merges else [next(iter(states.values()), engine.empty)]
    can_stop, stop_attribute = cooking.is_given("stopcondition"), cooking.parm("stopattrib")
    may_repeat = not (merges or can_stop or stop_attribute or turns.pieces or engine.check.is_running)
    count, done = len(turns.numbers), 0
    with TurnTape(engine.runtime, may_repeat and count >= FEWEST_TURNS) as taped:
        while done < count:
            if done >= engine.graph.limits.iterations and not turns.pieces:
                raise Error(too_many(cooking.engine.graph.limits, "it has not stopped after"))
            scope = turns.scope(turns.numbers[done], states)
            step = Cooking(engine, node, cooking.context.inside(scope))
            stops = can_stop and step.parm("stopcondition") and not engine.check.is_running
            if stops or (stop_attribute and results and _is_set(results[-1], stop_attribute)):
                cooking.mask |= step.mask & ~scope.bit
                break
            inputs = region.direct_inputs(step, scope) if region.is_direct else None
            made = region.run(step, (yield from region.inputs(step)) if inputs is None else inputs)
            states = dict(zip(states, made[1:], strict=True))
            results[len(results) if merges else 0 :] = made[:1]
            cooking.mask |= step.mask & ~scope.bit
            done += 1 + taped.repeat(made, count - done - 1)
    region.warn()
    return {"0": gathered(cooking, results) if merges else results[0], **states}


def too_many(limits: Limits, what: str) -> str:
    most = limits.iterations
    return (
        f"{what} {most:,} iterations, which is the limit; if that is meant, raise 'iterations' in the graph's 'limits'"
    )


def _is_set(geometry: Cooked, name: str) -> bool:
    key = Owner.DETAIL, name
    return bool(geometry.values) and key in geometry.schema.attributes and bool(geometry.buffer(key).values().any())


def _starts(cooking: Cooking) -> Pull[dict[str, Cooked]]:
    states = {}
    for name, state in cooking.node.state.items():
        states[name] = yield from cooking.pull(state.start)
    return states


def first_variable(cooking: Cooking, port: str) -> Pull[Cooked]:
    """What a loop binds on its first turn."""
    turns = yield from _Turns.of(cooking)
    return turns.scope(next(iter(turns.numbers), 0), (yield from _starts(cooking))).variable(port)


class _Turns:
    def __init__(self, cooking: Cooking, cut: dict[str, Pieces]) -> None:
        self._cooking, self._cut = cooking, cut
        self._bit = cooking.engine.bit_of(cooking.node.path)
        self.pieces = {} if cooking.parm("itermethod") == "count" else cut
        self._total, self.numbers = 2, range(2)  # enough for a check to see what is fed back
        if cooking.engine.check.is_running:
            return
        self._total = next(iter(cut.values())).count if self.pieces else cooking.parm("iterations")
        self._total = min(self._total, cooking.parm("maxiter")) if cooking.parm("usemaxiter") else self._total
        self.numbers = range(self._total)
        self.numbers = self.numbers[cooking.parm("singlepass") :][:1] if cooking.parm("dosinglepass") else self.numbers
        may_stop = isinstance(cooking.node.parms.get("stopcondition"), Mapping) or cooking.parm("stopattrib")
        if len(self.numbers) > cooking.engine.graph.limits.iterations and not (self.pieces or may_stop):
            raise Error(too_many(cooking.engine.graph.limits, f"{len(self.numbers):,} are more than"))

    @staticmethod
    def of(cooking: Cooking) -> Pull["_Turns"]:
        if cooking.parm("itermethod") == "pieces" and not cooking.node.pieces:
            raise Error("loops over pieces, but has no geometry to cut them from")
        cut = {}
        for port, wire in cooking.node.pieces.items():
            cut[port] = Pieces(cooking, (yield from cooking.pull(wire)))
        return _Turns(cooking, cut)

    def scope(self, turn: int, states: dict[str, Cooked]) -> Scope:
        scope = Scope(self._cooking.node.path, self._bit, dict(states))
        scope.missing = lambda port: self._metadata(turn) if port == METADATA else self._piece(port, turn)
        return scope

    def _piece(self, port: str, turn: int) -> Cooked:
        """Another geometry gives its piece that has the value of the first's."""
        first, own = next(iter(self._cut.values())), self._cut[port]
        return own.piece(turn if own is first else own.number_of(first.value(turn)))

    def _metadata(self, turn: int) -> Cooked:
        cooking = self._cooking
        value = (
            next(iter(self.pieces.values())).value(turn)
            if self.pieces
            else cooking.parm("startvalue") + turn * cooking.parm("increment")
        )
        details = {"iteration": turn, "numiterations": self._total, "value": value} | (
            {} if self.pieces else {"ivalue": int(value)}
        )
        arrays: dict[str, Values] = {
            name: np.array([each], object) if isinstance(each, str) else as_stored(np.array([each]), 32)
            for name, each in details.items()
        }
        return Cooked.load(GeometryData({Owner.DETAIL: arrays}), cooking.engine.runtime)
