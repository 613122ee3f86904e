"""Loops as a `Repeat`, which carries the number of the turn, the result so far, and the states."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from vopgen import ir
from vopgen.algorithms.merging import merge
from vopgen.algorithms.runs import where
from vopgen.cook.loops import too_many
from vopgen.cook.pieces import STARTS, laid_out_by_piece
from vopgen.errors import Error
from vopgen.geometry import ELEMENTS
from vopgen.graph import Sop
from vopgen.graph.bodies import METADATA
from vopgen.program import (
    Column,
    Form,
    Geometry,
    Scalar,
    Topology,
    choose,
    concat,
    each,
    filled,
    greatest,
    least,
    read,
    require,
    scalar,
    take,
)
from vopgen.program.control import finished
from vopgen.program.instructions import Repeat
from vopgen.program.tracing import Trace, compute
from vopgen.standalone import variants
from vopgen.standalone.applying import applied
from vopgen.standalone.instructions import Baked
from vopgen.standalone.parms import Parms
from vopgen.standalone.translation import TRANSLATORS, Scope, Translation
from vopgen.standalone.variants import NOTHING, Failed, Held, Ports, Varied, together, with_each
from vopgen.types import Owner, Type

_VALUE = Owner.POINT, "value"


def repeated(
    first: Scalar, initial: Varied, goes_on: Callable[[Scalar, Varied], Scalar], turn: Callable[..., Varied]
) -> tuple[Varied, list[variants.Form]]:
    """The geometries after the last turn, and the forms that a turn can leave them in."""
    known = variants.joined(initial.variants)
    while True:
        with variants.inner_trace() as body:
            number, carried = Scalar(body.input(), Type.INT), Varied.from_registers(known, iter(body.input, None))
            result = variants.attempted(partial(carried.each, lambda *held: {"": turn(number, *held)}))  # noqa: B023
            ended = None if isinstance(result, Failed) else result[""]
            if variants.are_settled(known, found := variants.joined([*known, *(ended.variants if ended else ())])):
                outputs = [(number + 1).register, *(ended or carried).to_registers(known)]
                break
        known = found
    with variants.inner_trace() as test:
        holds = goes_on(Scalar(test.input(), Type.INT), Varied.from_registers(known, iter(test.input, None)))
    programs, captured = finished([test, body], [[holds.register], outputs])
    made = Trace.current().emit(
        Repeat(programs), [first.register, *initial.to_registers(known), *captured], len(outputs)
    )
    return Varied.from_registers(known, iter(made[1:])), ended.forms if ended else []


def appended(pile: Geometry | None, part: Geometry) -> Geometry:
    """As `gathered` joins them. The columns of the first grow in place, so many parts take no longer than one."""
    if pile is None or pile.schema is not part.schema or pile.volumes:
        return merge([pile, part]) if pile else part
    whole = replace(merge([each.without(each.attributes) for each in (pile, part)]), next_id=pile.next_id)
    whole = replace(whole, attributes=pile.attributes, is_only_volumes=pile.is_only_volumes)
    for key, column in pile.columns.items():
        whole = whole.with_column(*key, column if key[0] is Owner.DETAIL else concat([column, part.columns[key]]))
    return whole


def _piece(whole: Geometry, table: Geometry, number: Scalar) -> Geometry:
    """As `Pieces.piece`."""
    exists = number < table.count() - 1
    firsts = [choose(exists, read(table.columns[Owner.POINT, name], number), 0) for name in STARTS]
    ends = [choose(exists, read(table.columns[Owner.POINT, name], number + 1), 0) for name in STARTS]
    counts = {owner: end - first for owner, first, end in zip(ELEMENTS, firsts, ends, strict=True)}

    def rows(first: Scalar, count: Scalar) -> Column:
        return each(count, lambda at: at + ir.lift(first))

    spans = {owner: rows(first, counts[owner]) for owner, first in zip(ELEMENTS, firsts, strict=True)}
    columns = {key: take(column, spans[key[0]]) if key[0] in spans else column for key, column in whole.columns.items()}
    if mesh := whole.primitives:
        offsets = take(mesh.offsets, rows(firsts[2] + choose(exists, number, 0), counts[Owner.PRIMITIVE] + 1))
        mesh = Topology(offsets, take(mesh.points, spans[Owner.VERTEX]), take(mesh.closed, spans[Owner.PRIMITIVE]))
    return replace(whole, counts=counts, columns=columns, primitives=mesh)


def _namesake(whole: Geometry, table: Geometry, first: Geometry, number: Scalar) -> Geometry:
    """The piece that has the value of another geometry's piece."""
    values, wanted = table.columns[_VALUE], first.columns[_VALUE]
    if values.form != wanted.form:
        return _piece(whole, table, table.count())
    found = where(each(table.count() - 1, lambda at: ir.eq(values[at], wanted[ir.lift(number)])))
    return _piece(whole, table, choose(found.count > 0, read(found), table.count()))


def _metadata(turn: Scalar, total: Scalar, value: Scalar, *, is_counted: bool) -> Geometry:
    details = {"iteration": turn, "numiterations": total, "value": value}
    details |= {"ivalue": compute("trunc", Type.INT, value)} if is_counted else {}
    geometry = Geometry.empty()
    for name, number in details.items():
        geometry = geometry.with_column(Owner.DETAIL, name, filled(1, number, Form(number.type)))
    return geometry


def _is_set(name: str, geometry: Geometry | None) -> Scalar:
    if not geometry or not (column := geometry.column(Owner.DETAIL, name)):
        return scalar(False)
    value, result = read(column), scalar(False)
    for part in [value[at] for at in range(column.type.size)] if column.type.shape else [value]:
        result |= ~part.equals(0)
    return result


class _Loop:
    """As `cook/loops.py`, given the geometries that it cuts up."""

    def __init__(self, translation: Translation, node: Sop, sources: Sequence[Held]) -> None:
        self.translation, self.node, self.parms = translation, node, (parms := Parms(translation, node))
        owner = Owner(parms.structural("class"))
        name = parms.structural("attrib") if parms.structural("useattrib") else None
        if any(source.schema and source.schema.volumes for source in sources):
            raise variants.Refusal("loops over the pieces of a geometry with volumes that changes")
        cuts = (applied(partial(laid_out_by_piece, owner=owner, name=name), source) for source in sources)
        self.cuts: Mapping[str, tuple[Held, Held]] = dict(zip(node.pieces, cuts, strict=True))
        self.is_counted = parms.structural("itermethod") == "count" or not sources
        self.merges = parms.structural("method") == "merge" if parms.is_given("method") else not node.state
        self.stop_attribute = parms.structural("stopattrib")
        if self.is_counted:
            total, self.values = parms.number("iterations"), (parms.number("startvalue"), parms.number("increment"))
            fewest = total.literal or 0
        else:
            total = applied(lambda table: table.count() - 1, self._table)
            count = sources[0].registers[ELEMENTS.index(owner)].literal
            fewest = min(count.value, 1) if isinstance(count, Baked) else 0
        if parms.structural("usemaxiter"):
            most = parms.number("maxiter")
            total, fewest = least(total, most), min(fewest, most.literal or 0)
        self.total, self.first, self.end = total, scalar(0), total
        if parms.structural("dosinglepass"):
            self.first = parms.number("singlepass")
            self.end, fewest = least(total, self.first + 1), 0
        self.can_stop = parms.is_given("stopcondition") and node.parms.get("stopcondition") != 0
        self.is_sure_to_turn = fewest > 0 and not self.can_stop and not self.stop_attribute

    @property
    def _table(self) -> Held:
        return next(iter(self.cuts.values()))[1]

    def results(self) -> Ports:
        translation, node, graph = self.translation, self.node, self.translation.graph
        if self.is_counted and not (isinstance(node.parms.get("stopcondition"), Mapping) or self.stop_attribute):
            turns = greatest(self.end - self.first, 0)
            require(turns <= graph.limits.iterations, too_many(graph.limits, "{:,} are more than"), turns)
        starts = translation.pull_all([state.start for state in node.state.values()])
        if self.merges or not starts:
            initial = together([Varied.of(NOTHING) if self.merges else translation.pull(None), *starts])
        else:
            initial = with_each(starts, lambda *held: {"": Varied.of(held[0], *held)})[""]
        last, ended = repeated(self.first, initial, self._goes_on, self._turn)

        def ports(result: Held, *states: Held) -> Ports:
            first = Varied.of(result) if result.schema else translation.pull(None)
            return {"0": first, **dict(zip(node.state, map(Varied.of, states), strict=True))}

        return (last.only(ended) if self.is_sure_to_turn and ended else last).each(ports)

    def _inside(self, turn: Scalar, states: Sequence[Held]) -> AbstractContextManager[Scope]:
        named = dict(zip(self.node.state, states, strict=True))
        return self.translation.inside(self.node, named, makes=partial(self._variable, turn), turn=turn.register)

    def _goes_on(self, turn: Scalar, carried: Varied) -> Scalar:
        if not (self.can_stop or self.stop_attribute):
            return turn < self.end  # type: ignore[no-any-return]
        limits = self.translation.graph.limits

        def has_not_stopped(result: Held, *states: Held) -> Scalar:
            with self._inside(turn, states):
                stops = ~self.parms.number("stopcondition").equals(0)
            return ~(stops | applied(partial(_is_set, self.stop_attribute), result))  # type: ignore[no-any-return]

        def asked() -> Scalar:
            if self.is_counted:
                require(turn - self.first < limits.iterations, too_many(limits, "it has not stopped after"))
            return variants.scalar_of(carried, has_not_stopped, Type.BOOL)

        return variants.picked(turn < self.end, [lambda: scalar(False), asked], Type.BOOL)

    def _turn(self, turn: Scalar, pile: Held, *states: Held) -> Varied:
        nexts = [state.next for state in self.node.state.values()]
        roots = [*(self.node.results[:1] or nexts[:1]), *nexts]
        wires = list(dict.fromkeys(roots))

        def carried(*held: Held) -> Ports:
            result, *following = (held[wires.index(wire)] for wire in roots)
            return {"": Varied.of(applied(appended, pile, result) if self.merges else result, *following)}

        with self._inside(turn, states):
            return with_each(self.translation.pull_all(wires), carried)[""]

    def _variable(self, turn: Scalar, port: str) -> Varied:
        if port != METADATA:
            whole, table = self.cuts[port]
            arguments = (_piece, whole, table) if table is self._table else (_namesake, whole, table, self._table)
            return Varied.of(applied(*arguments, turn))
        if self.is_counted:
            value = self.values[0] + turn * self.values[1]
        else:
            value = applied(lambda table, at: read(table.columns[_VALUE], at), self._table, turn)
        return Varied.of(applied(partial(_metadata, is_counted=self.is_counted), turn, self.total, value))


def _loop(translation: Translation, node: Sop) -> Ports:
    if Parms(translation, node).structural("itermethod") == "pieces" and not node.pieces:
        raise Error("loops over pieces, but has no geometry to cut them from")
    sources = translation.pull_all(list(node.pieces.values()))
    return with_each(sources, lambda *held: _Loop(translation, node, held).results())


TRANSLATORS["loop"] = _loop
