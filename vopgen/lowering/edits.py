"""How a routine's edits are made: in its own columns where that gives the same result, and else by the queue."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from vopgen import ir
from vopgen.context import Context, attribute_slot, default_of
from vopgen.context.edits import GROUP_CHANGES_COLUMN, Site
from vopgen.ir import Block, Slot, Value
from vopgen.ir.rewrite import Rewriter
from vopgen.library.edit_queue import Edit, Mode, combined
from vopgen.lowering.actions import Action, EditPlan
from vopgen.types import Owner, Type

_ADDS = (Edit.ADD_POINT, Edit.COPY_POINT, Edit.ADD_PRIMITIVE, Edit.ADD_VERTEX)
_noted: ContextVar[dict[Value, Value] | None] = ContextVar("noted", default=None)


@contextmanager
def noting_rewrites() -> Iterator[dict[Value, Value]]:
    """What stands for each value of the routines that are settled inside."""
    rewrites: dict[Value, Value] = {}
    token = _noted.set(rewrites)
    try:
        yield rewrites
    finally:
        _noted.reset(token)


def settle(block: Block, context: Context, action: Action, most_elements: int) -> tuple[Block, Action | None]:
    """The routine's body, whose results are `context.stores`, and the action that must follow it."""
    edits = context.edits
    sites = {value: edits.sites[value] for value in block.walk() if value in edits.sites}
    if not sites:
        return block, None
    own = _own_settings(block, sites, context)
    queued = {call: site for call, site in sites.items() if call not in own}
    marks = action.kind == "launch" and _only_remove_themselves(block, queued, context.owner)
    lifting = _Lifting(own | (queued if marks else {}), _numbers_are_seen(block, sites))

    def body() -> list[Value]:
        lifting.inline(block.values)
        context.stores = dict(zip(context.stores, lifting(block.results), strict=True))
        for call, (has_run, value) in sorted(lifting.found.items(), key=lambda pair: list(sites).index(pair[0])):
            _store(context, sites[call], has_run, value)
        return list(context.stores.values())

    settled = ir.trace(body)
    if (rewrites := _noted.get()) is not None:
        rewrites.update(lifting.new)
    if not queued:
        return settled, None
    plan = EditPlan(edits.queue, tuple((*key, type) for key, type in edits.columns.items()), most_elements)
    if marks:
        plan = replace(plan, queue=None, drops_degenerate=bool(next(iter(queued.values())).operands[-1].literal))
    contents = context.geometry.contents
    contents.attributes |= {key: type for key, type in edits.columns.items() if key[1] != GROUP_CHANGES_COLUMN}
    contents.any_groups |= {owner for owner, column in edits.columns if column == GROUP_CHANGES_COLUMN}
    contents.has_primitives |= any(site.edit is Edit.ADD_PRIMITIVE for site in sites.values())
    contents.is_only_volumes &= not any(site.edit is Edit.ADD_POINT for site in sites.values())
    return settled, Action("edit", action.label, action.geometry, edits=plan)


def _outside_loops(block: Block) -> Iterator[Value]:
    for value in block.values:
        yield value
        for side in value.blocks if value.op == "branch" else ():
            yield from _outside_loops(side)


def _is_own(site: Site, running: Owner) -> bool:
    is_linear = site.owner is not Owner.VERTEX or site.refers_to[0] is Owner.VERTEX
    return site.owner is running and is_linear and (running is Owner.DETAIL or site.operands[0].op == "index")


def _own_settings(block: Block, sites: Mapping[Value, Site], context: Context) -> dict[Value, Site]:
    """The sites of each attribute that elements set only for themselves, unless a copy could catch it halfway."""
    if any(site.edit is Edit.COPY_POINT for site in sites.values()):
        return {}
    once, known = set(_outside_loops(block)), context.geometry.contents.attributes

    def can_store(call: Value, site: Site) -> bool:
        type = site.operands[-1].type
        starts_alike = (site.owner, site.column) in known or not any(default_of(site.column, type))
        is_plain = site.mode is Mode.SET or not (site.mode is Mode.APPEND or type.is_matrix)
        return site.edit is Edit.SET and _is_own(site, context.owner) and call in once and starts_alike and is_plain

    shared = {(site.owner, site.column) for call, site in sites.items() if not can_store(call, site)}
    return {call: site for call, site in sites.items() if (site.owner, site.column) not in shared}


def _only_remove_themselves(block: Block, sites: Mapping[Value, Site], running: Owner) -> bool:
    once = set(_outside_loops(block))
    others = {site.operands[-1] for site in sites.values()}
    return (
        running is Owner.POINT
        and all(site.edit is Edit.REMOVE and _is_own(site, running) and call in once for call, site in sites.items())
        and len(others) == 1
        and others.pop().is_constant
    )


def _store(context: Context, site: Site, has_run: Value, value: Value) -> None:
    stores, geometry = context.stores, context.geometry.name
    if site.edit is Edit.REMOVE:
        slot = Slot("keep", (geometry, str(Owner.POINT)))
        stores[slot] = ir.select(has_run, 0, stores.get(slot, ir.lift(1)))
        return
    slot = attribute_slot(geometry, site.owner, site.column)
    if slot not in stores:
        stores[slot] = context.defaults[slot] = ir.zero(value.type)
        stores[slot] = context.unchanged(slot)
    stores[slot] = ir.select(has_run, combined(site.mode, stores[slot], value), stores[slot])


def _numbers_are_seen(block: Block, sites: Mapping[Value, Site]) -> bool:
    """Whether the number of a new element can reach anything but an edit that takes it for what it is."""
    flows: dict[Value, list[Value]] = defaultdict(list)
    takes: dict[Value, set[Owner | None]] = defaultdict(set, {value: {None} for value in block.results})
    for value in block.walk():
        used = value.args
        if site := sites.get(value):
            used = site.operands[len(site.refers_to) :]
            for operand, owner in zip(site.operands, site.refers_to, strict=False):
                takes[operand].add(owner)
        elif value.op == "select":
            used = ()
            for side in value.args[1:]:
                flows[side].append(value)
        elif value.op == "result" and value.args[0].op == "branch":
            for taken in value.args[0].blocks:
                flows[taken.results[value.attr]].append(value)
        elif value.op == "result" and value.args[0].op == "loop":
            flows[value.args[0].blocks[1].parameters[value.attr]].append(value)
        elif value.op == "loop":
            used, body = (), value.blocks[1]
            for start, result, carried in zip(value.args, body.results, body.parameters, strict=True):
                flows[start].append(carried)
                flows[result].append(carried)
        for operand in used:
            takes[operand].add(None)
    waiting = [(call, site.owner) for call, site in sites.items() if site.edit in _ADDS]
    reached = set()
    while waiting:
        value, owner = pair = waiting.pop()
        if takes[value] - {owner}:
            return True
        if pair not in reached:
            reached.add(pair)
            waiting += [(onward, owner) for onward in flows[value]]
    return False


class _Lifting(Rewriter):
    """Drops some sites. `found` gains whether each ran and its last operand, carried out of the branches around it."""

    def __init__(self, sites: Mapping[Value, Site], true_numbers: bool) -> None:
        super().__init__()
        self.found: dict[Value, tuple[Value, Value]] = {}
        self._sites, self._true_numbers = sites, true_numbers

    def rewrite(self, value: Value) -> Value | None:
        if site := self._sites.get(value):
            self.found[value] = ir.lift(True), self(site.operands)[-1]
            return None
        if value.op == "table" and value.attr.kind == "provisional_numbers" and self._true_numbers:
            return ir.table(Slot("true_numbers", value.attr.key))
        inside = [each for side in value.blocks for each in side.walk() if each in self._sites]
        return self._branch(value, inside) if inside else super().rewrite(value)

    def _branch(self, value: Value, inside: list[Value]) -> Value:
        around = self.found

        def side(block: Block) -> Block:
            def build() -> list[Value]:
                self.found = {call: (ir.lift(False), ir.zero(self._sites[call].operands[-1].type)) for call in inside}
                self.inline(block.values)
                return [*self(block.results), *(each for pair in self.found.values() for each in pair)]

            return ir.trace(build, nested=True)

        whole = ir.emit("branch", Type.VOID, self(value.args), blocks=[side(block) for block in value.blocks])
        results = whole.blocks[0].results
        added = [
            ir.emit("result", results[at].type, [whole], at) for at in range(len(value.blocks[0].results), len(results))
        ]
        self.found = around | dict(zip(inside, zip(added[::2], added[1::2], strict=True), strict=True))
        return whole
