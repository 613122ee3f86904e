"""Lowers expressions to the IR."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from vopgen import ir
from vopgen.context import Context, Input
from vopgen.errors import Error, Problems
from vopgen.ir import Value
from vopgen.ir.builder import resume
from vopgen.library import arrays, conversion
from vopgen.library.arrays import Array
from vopgen.library.dicts import Dict
from vopgen.types import Type
from vopgen.vex import typed
from vopgen.vex.mistakes import follows_from_a_mistake, mistake
from vopgen.vex.signatures import Declaration, Overload, Parameter
from vopgen.vex.source import MAX_NESTING, MAX_OPERATIONS, Place, PlacedError, placed
from vopgen.vex.state import (
    Carried,
    Data,
    Reference,
    State,
    Step,
    by_field,
    closed,
    lent,
    opened,
    part_of,
    truth,
    zero,
)
from vopgen.vex.types import ArrayType, StructType, VexType, item_of, struct_of

_MOST_NOTED = 1000  # mistakes, of which a function or an unrolled loop may repeat one many times


@dataclass(frozen=True)
class Call:
    """What a `builtin` gets before its arguments."""

    context: Context
    returns: VexType  # of the overload that was chosen
    name: str
    place: Place
    draw: Value | None = None

    def warn(self, cause: str) -> None:
        self.context.warn(self.place.marked(cause))

    @property
    def type(self) -> Type:
        """The type of the result, or of its items."""
        return item_of(self.returns)


class NotConstantError(PlacedError):
    """An argument is not known at compile time. It may become known if the loop around it is unrolled."""


class Evaluation:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.state = State()
        self.state.declare(typed.DRAWS, context.draws.first())
        self.problems = Problems()
        self.nesting = 0
        self.may_unroll = False  # whether a loop around this point could be unrolled
        self._spent = 0
        self._old: list[Reference] = []

    def inline(self, function: typed.Function, place: Place) -> Data:
        """Run a function's body, with its parameters bound."""
        raise NotImplementedError

    def value(self, node: typed.Expression) -> Value:
        value = self.data(node)
        assert isinstance(value, Value)
        return value

    def test(self, node: typed.Expression) -> Value:
        data = closed(self.data(node), node.type)
        assert isinstance(data, Value | Array)
        return data.length > 0 if isinstance(data, Array) else truth(data)

    def spend(self, place: Place) -> None:
        self._spent += 1
        if self._spent > 2 * MAX_OPERATIONS:
            raise place.error(f"the code has over {MAX_OPERATIONS:,} operations with its loops unrolled")

    def data(self, node: typed.Expression) -> Data:
        self.spend(node.place)
        match node:
            case typed.Constant(value=None):
                return zero(node.type)
            case typed.Constant(value=str(text)):
                return ir.text(text)
            case typed.Constant(type=Type() as type):
                return ir.constant(node.value, type)
            case typed.Mistake():
                return mistake(node.type)
            case typed.Read() | typed.Part() if typed.root(node):
                return lent(self.state.load(self.reference(node)))
            case typed.Part():
                return part_of(self.data(node.base), self._step(node))
            case typed.Old():
                return lent(self.state.load(self._old[-1]))
            case typed.Convert():
                return convert(self.data(node.value), node.type)
            case typed.Build():
                return _build(node.type, [self.data(item) for item in node.items])
            case typed.Test():
                return ir.to_int(self.test(node.value))
            case typed.Choose():
                return self._choose(node)
            case typed.Sequence():
                self.data(node.first)
                return self.data(node.value)
            case typed.Assign():
                return self.assign(node)
            case typed.Call(callee=typed.Function() as function):
                return self._call_function(node, function)
            case typed.Call(callee=Overload() as overload):
                return self._call_builtin(node, overload)
        raise AssertionError(node)

    def _step(self, node: typed.Part) -> Step:
        return Step(
            node, self.value(node.index) if isinstance(node, typed.Item | typed.KeyedItem) else None, self.context
        )

    def reference(self, node: typed.Expression) -> Reference:
        """Where an expression's value is kept. One that is no variable is put in a new one."""
        if isinstance(node, typed.Read):
            return self.state.reference(node.variable)
        if isinstance(node, typed.Part) and typed.root(node):
            variable, path = self.reference(node.base)
            return Reference(variable, (*path, self._step(node)))
        variable = typed.Variable("", node.type, node.place)
        self.state.declare(variable, self.data(node))
        return Reference(variable)

    def store(self, reference: Reference, data: Data) -> None:
        self.state.assign(reference, data)

    def assign(self, node: typed.Assign, is_statement: bool = False) -> Data:
        target = self.reference(node.target)
        old = self.state.load(target) if node.gives_old else None
        self._old.append(target)
        try:
            new = self.data(node.value)
        finally:
            self._old.pop()
        self.store(target, new)
        if old is not None or isinstance(new, Value) or is_statement:
            return new if old is None else old
        return lent(self.state.load(target))

    def branch(
        self, place: Place, condition: Value, written: Iterable[typed.Variable], *sides: Callable[[], object]
    ) -> None:
        """Run the first side if the condition holds, and else the second, if there is one."""
        then, otherwise = sides[0], sides[1] if len(sides) > 1 else tuple
        if condition.is_constant:
            (then if condition.literal else otherwise)()
            return
        carried = Carried(self.state, written, keeps_short=True)
        before, ends = carried.held(), []

        def run(side: Callable[[], object]) -> list[Value]:
            carried.put(before)
            self.nested(place, side)
            ends.append(carried.held())
            return []

        blocks = [ir.trace(partial(run, side), nested=True) for side in (then, otherwise)]

        def finish(side: int) -> list[Value]:
            resume(blocks[side])
            carried.reconcile(ends[side], ends[1 - side])
            return carried.values()

        carried.restore(ir.branch(condition, partial(finish, 0), partial(finish, 1)))

    def nested(self, place: Place, build: Callable[[], object]) -> None:
        if self.nesting >= MAX_NESTING:
            raise place.error(f"branches and loops are nested over {MAX_NESTING} deep")
        self.nesting += 1
        try:
            build()
        finally:
            self.nesting -= 1

    def _choose(self, node: typed.Choose) -> Data:
        condition = self.test(node.condition)
        if condition.is_constant:
            return self.data(node.then if condition.literal else node.otherwise)
        sides = (node.then, node.otherwise)
        if isinstance(node.type, Type) and node.type is not Type.DICT and all(map(_is_cheap, sides)):
            return _select(condition, *map(self.value, sides))
        result = typed.Variable("", node.type, node.place)
        self.state.declare(result, () if node.type is Type.VOID else zero(node.type))
        self.branch(
            node.place,
            condition,
            [result, *node.then.writes, *node.otherwise.writes],
            lambda: self.store(Reference(result), self.data(node.then)),
            lambda: self.store(Reference(result), self.data(node.otherwise)),
        )
        return lent(self.state.held.pop(result))

    def _call_function(self, node: typed.Call, function: typed.Function) -> Data:
        references = [self._argument(argument) for argument in node.arguments]
        self.state.parameters.update(zip(function.variables, references, strict=True))
        return self.inline(function, node.place)

    def _argument(self, node: typed.Expression) -> Reference:
        """A const variable goes as a copy, in case the function changes it."""
        variable = typed.root(node)
        return self.reference(typed.Convert(node.place, node.type, node) if variable and variable.const else node)

    def _call_builtin(self, node: typed.Call, overload: Overload) -> Data:
        declaration = overload.declaration
        draw = None
        if declaration.draws:
            draw = self.state.held[typed.DRAWS] = self.state.flag(typed.DRAWS) + 1
        call = Call(self.context, node.type, declaration.name, node.place, draw)
        arguments: list[Any] = [call] * declaration.takes_call
        changed: dict[int, Reference] = {}
        to_know: dict[int, tuple[Parameter, Place]] = {}
        given = list(zip(overload.taking(len(node.arguments)) or (), node.arguments, strict=True))
        for parameter, argument in given:
            if parameter.kind and parameter.kind != "entries":
                to_know[len(arguments)] = parameter, argument.place
            if parameter.changed:
                changed[len(arguments)] = self._argument(argument)
                arguments.append(None)
            else:
                arguments.append(self.data(argument))
        for position, reference in changed.items():  # last, since another argument may have changed them
            arguments[position] = self.state.load(reference)
        for at, (parameter, argument) in enumerate(given, declaration.takes_call):
            if argument.type is Type.DICT:
                arguments[at] = Dict(*arguments[at]) if parameter.kind else closed(arguments[at], Type.DICT)
        try:
            known = [self._known(*to_know[at], each) if at in to_know else each for at, each in enumerate(arguments)]
            with placed(node.place):
                returned = _built(node, declaration, known)
        except Error as error:
            if isinstance(error, NotConstantError) and self.may_unroll:
                raise
            if len(self.problems.found) < _MOST_NOTED and not follows_from_a_mistake(arguments):
                self.problems.found += error.problems
            return mistake(node.type)
        results = list(returned)
        result = () if node.type is Type.VOID else results.pop(0)
        for reference, new in zip(changed.values(), results, strict=bool(changed)):
            self.store(reference, new)
        return ir.to_int(result) if isinstance(result, Value) and result.type is Type.BOOL else result

    def _known(self, parameter: Parameter, place: Place, value: Value) -> Input | str | Value:
        known = ir.text_of(value) if value.type is Type.STRING else value.literal
        if known is None and parameter.kind == "key" and not self.may_unroll:
            return value
        if known is None:
            cause = f"the {parameter.name.replace('_', ' ')} must be known when the code is compiled"
            raise NotConstantError(place.marked(f"{cause}: a constant, chs(), or something made of these"))
        if parameter.kind != "geometry":
            return str(known)
        with placed(place):
            return self.context.input_named(known) if isinstance(known, str) else self.context.input(known)


def _built(node: typed.Call, declaration: Declaration, arguments: list[Any]) -> list[Data]:
    """The result of a function, if it has one, and the arguments that it changes. A struct goes field by field."""
    types = [each.type for each in node.arguments]

    def build(struct: StructType | None, arguments: list[Any]) -> list[Data]:
        if not struct:
            returned = declaration.build(*arguments)
            is_one = isinstance(returned, Dict) or not isinstance(returned, tuple | list)
            return list(map(opened, [returned] if is_one else returned))
        each_field = []
        for at, field in enumerate(struct.fields.values()):
            parts = [
                whole if not struct_of(type) else whole[at] if isinstance(type, ArrayType) else closed(whole[at], field)
                for whole, type in zip(arguments, types, strict=True)
            ]
            each_field.append(build(struct_of(field), parts))
        results: list[Data] = list(zip(*each_field, strict=True))
        return results if node.type is Type.VOID or struct_of(node.type) else [each_field[0][0], *results[1:]]

    return build(next(filter(None, map(struct_of, types)), None), arguments)


def _is_cheap(node: typed.Node) -> bool:
    """Whether working it out for elements that do not want it is harmless, and costs less than a branch."""
    if node.writes or node.has_arrays or node.size > 24 or getattr(node, "type", None) is Type.STRING:
        return isinstance(node, typed.Constant | typed.Read)
    if isinstance(node, typed.Call) and not (isinstance(node.callee, Overload) and node.callee.declaration.is_operator):
        return False
    compares_strings = isinstance(node, typed.Call) and node.arguments[0].type is Type.STRING
    return not compares_strings and all(map(_is_cheap, node.children()))


def _select(condition: Value, then: Value, otherwise: Value) -> Value:
    """`a && b` and `a || b` come out as one operation on masks."""
    if then.type is Type.INT and all(_is_flag(side) for side in (then, otherwise)):
        if otherwise.literal == 0:
            return ir.to_int(condition & truth(then))
        if then.literal == 1:
            return ir.to_int(condition | truth(otherwise))
    return ir.select(condition, then, otherwise)


def _is_flag(value: Value) -> bool:
    return all(part.literal in (0, 1) for part in (value.args[1:] if value.op == "select" else [value]))


def convert(data: Data, type: VexType) -> Data:
    if isinstance(data, Array) and isinstance(type, ArrayType) and data.type is not type.item:
        return arrays.mapped(data, item_of(type), lambda item: conversion.convert(item, item_of(type)))
    return conversion.convert(data, type) if isinstance(data, Value) and isinstance(type, Type) else data


def _build(type: VexType, items: list[Any]) -> Data:
    if isinstance(type, StructType):
        return tuple(items)
    if isinstance(type, ArrayType):
        literal: Callable[..., Array] = arrays.literal
        return by_field(type, lambda own, *parts: literal(own.item, [closed(each, own.item) for each in parts]), *items)
    if type is Type.DICT:
        return zero(type)
    return ir.make(type, [component for item in items for component in ir.components(item)])
