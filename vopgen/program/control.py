"""Programs inside programs: branches, loops, and tables that are kept between cooks.

Values pass in and out as trees: columns, scalars and geometries, in any tuples, lists and dicts.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from vopgen.program.casts import widened
from vopgen.program.geometry import Geometry
from vopgen.program.instructions import Call, If, Program, Repeat, Together
from vopgen.program.operations import most_elements
from vopgen.program.tracing import Column, Number, Register, Scalar, Trace, scalar

Tree = TypeVar("Tree")
Arguments = ParamSpec("Arguments")


def rebuilt(tree: Any, new: Callable[[Any], Any]) -> Any:
    """A tree with each register replaced."""
    if isinstance(tree, Scalar):
        return Scalar(new(tree.register), tree.type, tree.name)
    if isinstance(tree, Column):
        return Column(new(tree.register), tree.form, rebuilt(tree.count, new), tree.name)
    if isinstance(tree, dict):
        made = {key: rebuilt(tree[key], new) for key in sorted(tree, key=repr)}  # so that equal dicts pair up
        return {key: made[key] for key in tree}
    if isinstance(tree, tuple | list):
        return getattr(tree, "_make", type(tree))([rebuilt(each, new) for each in tree])
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        fields = {each.name: rebuilt(getattr(tree, each.name), new) for each in dataclasses.fields(tree)}
        return dataclasses.replace(tree, **fields)
    return tree


def _registers(tree: Any) -> list[Register]:
    found: list[Register] = []
    rebuilt(tree, found.append)
    return found


def _shape(tree: Any) -> str:
    return repr(rebuilt(tree, lambda _: None))


def _as_wide_as(tree: Any, other: Any) -> Any:
    """With 64 bits wherever a tree of the same shape has them."""
    if type(tree) is not type(other):
        return tree
    if isinstance(tree, Column):
        return widened(tree, other.bits, other.name)
    if isinstance(tree, Geometry):
        tree = dataclasses.replace(tree, precision=tree.precision or other.precision)
        tree = tree if len(tree.agreed) == len(other.agreed) else dataclasses.replace(tree, agreed=())
        for key, held in tree.attributes.items():
            if key in other.attributes and other.attributes[key].bits > held.bits:
                tree = tree.with_column(*key, tree.columns[key], held._replace(bits=64))
    elif isinstance(tree, dict):
        return {key: _as_wide_as(each, other.get(key)) for key, each in tree.items()}
    elif isinstance(tree, tuple | list) and len(tree) == len(other):
        return getattr(tree, "_make", type(tree))(list(map(_as_wide_as, tree, other)))
    return tree


def _check_alike(a: Any, b: Any) -> None:
    if rebuilt(a, lambda _: None) != rebuilt(b, lambda _: None):
        raise TypeError(f"the paths give {_shape(a)} and {_shape(b)}")


def finished(traces: list[Trace], results: list[list[Register]]) -> tuple[tuple[Program, ...], list[Register]]:
    """Programs that all take the same registers of the outer trace, and those registers."""
    for trace, outputs in zip(traces, results, strict=True):
        trace.finish(outputs)
    captured = list(dict.fromkeys(register for trace in traces for register in trace.captured))
    return tuple(trace.finish(outputs, captured) for trace, outputs in zip(traces, results, strict=True)), captured


def when(condition: Scalar | bool, then: Callable[[], Tree], otherwise: Callable[[], Tree]) -> Tree:
    """The results of one side. Only that side runs."""
    outer, condition = Trace.current(), scalar(condition)
    if condition.literal is not None:
        return then() if condition.literal else otherwise()
    traces, results = [Trace(outer), Trace(outer)], []
    for trace, side in zip(traces, (then, otherwise), strict=True):
        with trace.active():
            results.append(side())
    for own in (0, 1):
        with traces[own].active():
            results[own] = _as_wide_as(results[own], results[1 - own])
    _check_alike(*results)
    pairs = list(zip(*map(_registers, results), strict=True))
    differing = list(dict.fromkeys(pair for pair in pairs if pair[0] is not pair[1]))
    programs, captured = finished(traces, [[pair[side] for pair in differing] for side in (0, 1)])
    made = dict(zip(differing, outer.emit(If(programs), [condition.register, *captured], len(differing)), strict=True))
    chosen = (made.get(pair, pair[0]) for pair in pairs)
    tree: Tree = rebuilt(results[0], lambda _: next(chosen))
    return tree


def together(build: Callable[[], Tree]) -> Tree:
    """What `build` gives. For many small steps that wait for each other's counts, which a GPU then does by itself."""
    outer = Trace.current()
    with Trace(outer).active() as trace:
        results = build()
    own = list(dict.fromkeys(each for each in _registers(results) if each.trace is trace and each.literal is None))
    if not own and not any(each.op.has_effects for each in trace.instructions):
        return results
    programs, captured = finished([trace], [own])
    made = dict(zip(own, outer.emit(Together(programs * 2), [scalar(True).register, *captured], len(own)), strict=True))
    tree: Tree = rebuilt(results, lambda register: made.get(register, register))
    return tree


def loop(initial: Tree, test: Callable[[Tree], Scalar], body: Callable[[Tree], Tree]) -> Tree:
    """While `test` holds of the values, replace them by what `body` makes of them. The body must see to an end."""
    outer, starts = Trace.current(), _registers(initial)
    # Places that hold one register, or that the body leaves alone, stay so. That keeps counts known to be equal.
    kinds: list[Any] = [None] * len(starts)
    while True:
        distinct = list(dict.fromkeys(kind for kind in kinds if kind is not None))
        traces, results = [Trace(outer), Trace(outer)], []
        for trace, build in zip(traces, (test, body), strict=True):
            with trace.active():
                inputs = {kind: trace.input() for kind in distinct}
                given = [inputs.get(kind, start) for kind, start in zip(kinds, starts, strict=True)]
                results.append(build(_filled_with(initial, given)))
        with traces[1].active():
            results[1] = _as_wide_as(results[1], initial)
        if _registers(initial := _as_wide_as(initial, results[1])) != starts:
            return loop(initial, test, body)
        _check_alike(initial, results[1])
        ends = _registers(results[1])
        signs = [
            None if kind is None and end is start else (start, kind, end)
            for start, kind, end in zip(starts, kinds, ends, strict=True)
        ]
        found = [None if sign is None else signs.index(sign) for sign in signs]
        if found == kinds:
            break
        kinds = found
    programs, captured = finished(traces, [[results[0].register], [ends[at] for at in distinct]])  # type: ignore[attr-defined]
    made = outer.emit(Repeat(programs), [*(starts[at] for at in distinct), *captured], len(distinct))
    last = dict(zip(distinct, made, strict=True))
    return _filled_with(initial, [last.get(kind, start) for kind, start in zip(kinds, starts, strict=True)])


def repeat(count: Number, initial: Tree, body: Callable[[Scalar, Tree], Tree]) -> Tree:
    """Replace the values by `body(i, values)` for each i below `count`."""
    return loop((scalar(0), initial), lambda now: now[0] < count, lambda now: (now[0] + 1, body(*now)))[1]


def _filled_with(tree: Tree, registers: list[Register]) -> Tree:
    remaining = iter(registers)
    filled: Tree = rebuilt(tree, lambda _: next(remaining))
    return filled


def derived(function: Callable[Arguments, Tree]) -> Callable[Arguments, Tree]:
    """Keep a function's results for as long as its arguments stay the same, across nodes and frames.

    That suits a table which is worked out from the topology, or from a column. The results live and die with the
    first column among the arguments, so none may be that column. It is traced once, and can use only its arguments.
    """
    known: dict[str, tuple[Call, Any]] = {}

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Tree:
        numbers: dict[Register, int] = {}
        columns = _first_column(arguments)
        numbers.update((column.register, 0) for column in columns)
        template = rebuilt((arguments, options), lambda register: numbers.setdefault(register, len(numbers)))
        name = f"{function.__module__}.{function.__qualname__} {_unnamed(template)!r} {most_elements.get()}"
        if name not in known:
            known[name] = _traced(function, name, _unnamed(template), len(numbers))
        op, results = known[name]
        made = Trace.current().emit(op, list(numbers), len(op.programs[0].outputs))
        registers = [*numbers, *made]
        tree: Tree = rebuilt(results, registers.__getitem__)
        return tree

    return call


def _first_column(tree: Any) -> list[Column]:
    if isinstance(tree, Column):
        return [tree]
    parts = tree if isinstance(tree, tuple | list) else ()
    return next(filter(None, map(_first_column, parts)), [])


def _unnamed(tree: Any) -> Any:
    if isinstance(tree, Scalar):
        return Scalar(tree.register, tree.type)
    if isinstance(tree, Column):
        return Column(tree.register, tree.form, _unnamed(tree.count))
    if isinstance(tree, dict):
        return {key: _unnamed(each) for key, each in tree.items()}
    if isinstance(tree, tuple | list):
        return getattr(tree, "_make", type(tree))([_unnamed(each) for each in tree])
    return tree


def _traced(function: Callable[..., Any], name: str, template: Any, inputs: int) -> tuple[Call, Any]:
    """The call, and its results with each register as a place among the call's inputs and then its outputs."""
    with Trace().active() as trace:
        registers = [trace.input() for _ in range(inputs)]
        arguments, options = rebuilt(template, registers.__getitem__)
        places = {register: at for at, register in enumerate(registers)}
        results = rebuilt(function(*arguments, **options), lambda register: places.setdefault(register, len(places)))
        program = trace.finish(list(places)[inputs:])
    if program.reads_time:
        raise TypeError(f"{function.__qualname__} reads the time, so its results cannot be kept")
    return Call(name, (program,)), results
