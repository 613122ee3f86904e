"""Lowers statements to the IR, whose branches and loops have one way out.

So `break`, `continue` and `return` each set a flag, which is carried like a variable, and the statements after one run
only where no flag is set. Functions are inlined.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import cast

from vopgen import ir
from vopgen.context import Context
from vopgen.ir import Value
from vopgen.ir.builder import resume
from vopgen.ir.control import cost
from vopgen.library import scratch
from vopgen.library.changing import MOST_WORDS, is_short
from vopgen.library.signals import stoppable_loop
from vopgen.types import Type
from vopgen.vex import typed
from vopgen.vex.evaluation import Evaluation, NotConstantError
from vopgen.vex.source import Place
from vopgen.vex.state import Carried, Data, Reference, leaves, lent, zero

_MOST_UNROLLED = 256
_MOST_PEELED = 8000  # instructions in all, where those of nested loops count for each
_FLAG_NAMES = {"break": "broken", "continue": "skipping", "return": "returned"}


class Statements(Evaluation):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._flags: dict[str, typed.Variable] = {}  # of the innermost loop and function
        self._result: typed.Variable | None = None
        self._origin = ir.current_origin()
        self._peelable = _MOST_PEELED

    def inline(self, function: typed.Function, place: Place) -> Data:
        outer = self._flags, self._result
        result = self._result = typed.Variable(function.name, function.returns, place)
        self._flags = {}
        self._lower_flags(place, "return")
        self.state.declare(result, () if function.returns is Type.VOID else zero(function.returns))
        try:
            self.run(function.body)
        finally:
            self._flags, self._result = outer
        return lent(self.state.held.pop(result))

    def _lower_flags(self, place: Place, *kinds: str) -> None:
        self._flags = self._flags | {kind: typed.Variable(_FLAG_NAMES[kind], Type.BOOL, place) for kind in kinds}
        for kind in kinds:
            self.state.declare(self._flags[kind], ir.lift(False))

    def _written(self, nodes: Iterable[typed.Node | None]) -> list[typed.Variable]:
        written: list[typed.Variable] = []
        for node in filter(None, nodes):
            written += [*node.writes, *(self._flags[kind] for kind in sorted(node.exits))]
            written += [self._result] if self._result and "return" in node.exits else []
        return written

    def _going(self, exits: Iterable[str]) -> Value:
        left = ir.lift(False)
        for kind in sorted(exits):
            left |= self.state.flag(self._flags[kind])
        return ~left

    def run(self, node: typed.Node | None) -> None:
        if node is None:
            return
        self.spend(node.place)
        with ir.origin(f"{self._origin} {node.place}".lstrip()):
            match node:
                case typed.Assign():
                    self.assign(node, is_statement=True)
                    self._show(node.writes)
                case typed.Expression():
                    self.data(node)
                    self._show(node.writes)
                case typed.Declare():
                    self.state.declare(node.variable, self.data(node.value))
                    self._show([node.variable, *node.writes])
                case typed.CompoundStatement():
                    self._sequence(node.statements, set())
                    for statement in node.statements:
                        if isinstance(statement, typed.Declare):
                            self.state.held.pop(statement.variable, None)
                case typed.If():
                    sides = (node.then, node.otherwise)
                    condition = self.test(node.condition)
                    self.branch(node.place, condition, self._written(sides), *(partial(self.run, s) for s in sides))
                case typed.Jump():
                    if node.value and self._result:
                        self.store(Reference(self._result), self.data(node.value))
                    self.state.held[self._flags[node.kind]] = ir.lift(True)
                case typed.Loop():
                    self._loop(node)

    def _show(self, variables: Iterable[typed.Variable]) -> None:
        """Show a debugger what a statement left in these variables."""
        if observe := self.context.observe:
            for variable in dict.fromkeys(self.state.reference(each).variable for each in variables):
                if isinstance(value := self.state.held.get(variable), Value):
                    observe(f"{ir.current_origin()}: {variable.name!r}", value)

    def _sequence(self, statements: Sequence[typed.Node], exits: set[str]) -> None:
        """Run statements where none of `exits` has been taken.

        Each stretch up to the next jump gets its own guard, so that many jumps do not nest deeply. But a stretch
        that declares something takes all the rest inside its guard, where the variable is in scope.
        """
        at = 0
        while at < len(statements):
            end = next((after for after in range(at + 1, len(statements)) if statements[after - 1].exits), None)
            stretch = statements[at:end]
            if not exits:
                for statement in stretch:
                    self.run(statement)
            else:
                stretch = statements[at:] if any(isinstance(each, typed.Declare) for each in stretch) else stretch
                self._guarded(stretch[0].place, exits, stretch, partial(self._sequence, stretch, set()))
            exits = exits | stretch[-1].exits
            at += len(stretch)

    def _guarded(
        self, place: Place, exits: set[str], nodes: Sequence[typed.Node | None], build: Callable[[], None]
    ) -> None:
        def unflagged() -> None:
            for variable in lowered:
                self.state.held[variable] = ir.lift(False)
            build()

        lowered = [self._flags[kind] for kind in sorted(exits)]
        self.branch(place, self._going(exits), [*self._written(nodes), *lowered], unflagged)

    def _loop(self, node: typed.Loop) -> None:
        outer = self._flags
        self._lower_flags(node.place, "break", "continue")
        if self._peel(node):
            self._flags = outer
            return
        before = dict(self.state.held)
        turns, could_unroll = self._turns(node), self.may_unroll
        self.may_unroll |= turns is not None
        try:
            self._rolled(node, is_counted=turns is not None)
        except NotConstantError:
            self.state.held, self.may_unroll = before, could_unroll
            if turns is None:
                raise
            for _ in range(turns):
                self._written_out(node)
        finally:
            self._flags, self.may_unroll = outer, could_unroll

    def _written_out(self, node: typed.Loop) -> list[Value]:
        self._guarded(node.place, node.body.exits - {"continue"}, [node.body], partial(self._turn, node))
        self.run(node.step)
        return []

    def _peel(self, node: typed.Loop) -> bool:
        """Write out the turns of a short loop for as long as that keeps an array in registers. Say if none is left."""

        def changes_a_short_array() -> bool:
            variables = (self.state.reference(variable).variable for variable in node.body.writes)
            return any(map(is_short, leaves(self.state.held.get(variable, ()) for variable in variables)))

        if not changes_a_short_array() or (left := self._turns(node, keeps_short=True)) is None or left > MOST_WORDS:
            return False
        while (going := self._goes_on(node)) and changes_a_short_array() and self._peelable > 0 and left:
            turn = ir.trace(partial(self._written_out, node), nested=True)
            resume(turn)
            self._peelable, left = self._peelable - cost(turn) - 1, left - 1
            if cost(turn) * left > self._peelable:
                return False
        return going is False

    def _goes_on(self, node: typed.Loop) -> bool | None:
        """The loop's condition, if that is a constant."""
        before = dict(self.state.held)
        (going,) = ir.trace(
            lambda: [self.test(node.condition) if node.condition else ir.lift(True)], nested=True
        ).results
        self.state.held = before
        return cast("bool | None", going.literal)

    def _turn(self, node: typed.Loop) -> None:
        self.run(node.body)
        self.state.held[self._flags["continue"]] = ir.lift(False)

    def _rolled(self, node: typed.Loop, is_counted: bool) -> None:
        place, condition, broken = node.place, node.condition, self._flags["break"]
        # A test that changes something, or that comes last, is part of the body, and breaks.
        test_inside = condition is not None and (bool(condition.writes) or not node.tests_first)
        exits = (node.body.exits - {"continue"}) | ({"break"} if test_inside else set())
        written = [*self._written([condition, node.body, node.step]), *[broken] * test_inside]
        carried = Carried(self.state, [variable for variable in written if variable is not self._flags["continue"]])

        def test(*values: Value) -> Value:
            carried.restore(values)
            going = self._going(exits)
            if condition is None or test_inside:
                return going
            return ir.branch(going, lambda: [self.test(condition)], lambda: [False])[0]

        def break_unless_true() -> None:
            assert condition
            self.state.held[broken] = ~self.test(condition)

        def body(*values: Value) -> list[Value]:
            carried.restore(values)
            for kind in exits:
                self.state.held[self._flags[kind]] = ir.lift(False)
            top = scratch.mark() if node.has_arrays else None
            allocations = scratch.allocations()
            if test_inside and node.tests_first:
                break_unless_true()
            self._guarded(place, exits, [node.body], partial(self._turn, node))
            if test_inside and not node.tests_first:
                self._guarded(place, exits, [condition], break_unless_true)
            # A plain counter steps on after a break, so that it stays the same in every lane.
            self._guarded(place, set() if node.counts else exits, [node.step], partial(self.run, node.step))
            if top is not None and scratch.allocations() > allocations:
                scratch.release(top, carried.arrays())
            return carried.values()

        innermost = not any(part and part.has_loops for part in (condition, node.body, node.step))
        loop = ir.loop if is_counted and innermost else partial(stoppable_loop, innermost=innermost)
        self.nested(place, lambda: carried.restore(loop(carried.values(), test, body)))

    def _turns(self, node: typed.Loop, keeps_short: bool = False) -> int | None:
        """How often a loop runs, if that is known and small. It is counted in a block that is thrown away."""
        turns = None

        def count() -> list[Value]:
            nonlocal turns
            unknown = Carried(self.state, node.body.writes, keeps_short=keeps_short)
            unknown.restore([Value("parameter", value.type) for value in unknown.values()])
            for turn in range(_MOST_UNROLLED + 1):
                going = self.test(node.condition).literal if node.condition else None
                if not going:
                    turns = None if going is None else turn
                    break
                self.run(node.step)
            return []

        before = dict(self.state.held)
        if node.counts and node.tests_first:
            ir.trace(count, nested=True)
        self.state.held = before
        return turns
