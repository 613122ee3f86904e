"""Any other node that the engine cooks itself, traced by running its generator on stand-ins.

That works for one which passes results on, applies SOPs to them, and compares the frame with constants. At each
comparison, and each geometry whose schema varies, the generator is run again for every outcome.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from vopgen.cook.engine import Pull
from vopgen.geometry import Key, Schema
from vopgen.graph import Sop
from vopgen.graph.model import Json, Wire
from vopgen.program import Scalar, require, scalar
from vopgen.standalone.applying import applied
from vopgen.standalone.baking import Varies
from vopgen.standalone.parms import Parms, Probe
from vopgen.standalone.translation import Translation
from vopgen.standalone.variants import Held, Ports, Refusal, Varied, choose
from vopgen.tracing.declaration import SopType, sop_type

_MOST_FORKS = 8


class _Fork(Exception):
    """Carries a function, which calls another with each outcome."""


@dataclass(frozen=True)
class _Frame:
    """The frame plus a constant."""

    run: "_Run"
    offset: float = 0.0

    def __add__(self, other: float) -> "_Frame":
        if self.offset:
            raise Varies
        return replace(self, offset=other)

    def __lt__(self, other: float) -> bool:
        return not self >= other

    def __ge__(self, other: float) -> bool:
        run = self.run

        def fork(go_on: Callable[[bool], Ports]) -> Ports:
            holds = run.parms.frame() + self.offset >= other
            if other <= run.translation.graph.frames.start + self.offset and not run.translation.may_be_early(run.node):
                require(holds, "it is asked for before the graph's first frame, which a program cannot do")
                return go_on(True)
            return choose(holds.register, [partial(go_on, False), partial(go_on, True)])

        is_so: bool = run.outcome(fork)
        return is_so

    def __float__(self) -> float:
        raise Varies


@dataclass(frozen=True)
class _Result:
    """Stands for a cooked geometry."""

    run: "_Run"
    varied: Varied

    @property
    def held(self) -> Held:
        if len(self.varied.variants) == 1:
            return self.varied.held(0)[0]
        held: Held = self.run.outcome(self.varied.each)
        return held

    @property
    def schema(self) -> Schema | None:
        return self.held.schema

    def without(self, keys: Collection[Key]) -> "_Result":
        return _Result(self.run, Varied.of(applied(lambda geometry: geometry.without(keys), self.held)))

    def __getattr__(self, name: str) -> Any:
        raise Varies


class _Run(Probe):
    """`outcomes` are those of the steps that an earlier run got through."""

    parms: Parms
    outcomes: list[Any]
    taken = 0

    def outcome(self, fork: Callable[[Callable[[Any], Ports]], Ports]) -> Any:
        self.taken += 1
        if self.taken > len(self.outcomes):
            raise _Fork(fork)
        return self.outcomes[self.taken - 1]

    def _once(self, make: Callable[[], Any]) -> Any:
        if self.taken == len(self.outcomes):
            self.outcomes.append(make())
        self.taken += 1
        return self.outcomes[self.taken - 1]

    @property
    def frame(self) -> Any:
        return _Frame(self)

    def pull(self, wire: Wire | None, frame: float | None = None, *, is_kept: bool = False) -> Pull[Any]:
        yield from ()
        at: Scalar | None = None if frame is None else scalar(float(frame))
        return _Result(self, self._once(lambda: self.translation.pull(wire, at)))

    def standing_for(self, varied: Varied) -> Any:
        return _Result(self, varied)

    def apply(self, declared: SopType, geometries: Sequence[Any], **parms: Json) -> tuple[Any, ...]:
        held = {Wire("", str(at)): each.held for at, each in enumerate(geometries)}
        node = Sop(f"{self.node.path}#", declared.name, self.node.place, self.node.label, parms=parms)
        ports = self._once(lambda: self.translation.sop(node, declared, list(held), held))
        return tuple(_Result(self, each) for each in ports.values())


def explored(
    translation: Translation, node: Sop, cook: Callable[[Any], Any], outcomes: Sequence[Any] = (), forks: int = 0
) -> Ports:
    """What a function makes of a stand-in for the node's `Cooking`."""
    parms, known, result = Parms(translation, node), list(outcomes), None

    def run(probe: Any) -> Any:
        probe.parms, probe.outcomes = parms, known
        return cook(probe)

    try:
        result = parms.constant(run, _Run)
    except _Fork as raised:
        if forks < _MOST_FORKS:
            ports: Ports = raised.args[0](lambda each: explored(translation, node, cook, [*known, each], forks + 1))
            return ports
    except (Varies, TypeError):  # the latter from other arithmetic on the frame
        pass
    results = result if isinstance(result, dict) else dict(enumerate(result if isinstance(result, tuple) else [result]))
    if not all(isinstance(each, _Result) or each is translation.engine.empty for each in results.values()):
        translation.pull_all(node.wires)  # for what they depend on
        raise Refusal(f"a program cannot cook the {node.type} SOP, and a parameter or a solver changes it")
    return {
        str(at): each.varied if isinstance(each, _Result) else translation.pull(None) for at, each in results.items()
    }


def generator(translation: Translation, node: Sop) -> Ports:
    """One that reads no other node, as a file does not, is left to the engine at once."""
    engine = translation.engine
    is_leaf = not (node.wires or node.path in engine.check.chosen or node.path in engine.reads)
    return explored(translation, node, lambda run: None if is_leaf else engine.drive(sop_type(node.type).function(run)))
