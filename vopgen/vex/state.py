"""What the variables hold as lowering goes along, and how that is carried through the IR's branches and loops."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from vopgen import ir
from vopgen.context import Context
from vopgen.context.dict_attributes import record_in
from vopgen.ir import Value
from vopgen.library import arrays, changing, dicts, scratch
from vopgen.library.arrays import Array
from vopgen.library.dicts import Dict
from vopgen.library.scratch import Stored
from vopgen.types import FLOATING_BY_SHAPE, Type
from vopgen.vex import typed
from vopgen.vex.types import ArrayType, VexType, fields_of, item_of, struct_of

# A struct is the tuple of its fields, an array of structs that of their arrays, and a dictionary the pair of a `Dict`.
# An array is `Stored` only inside a variable, once it cannot stay in registers.
Data: TypeAlias = Value | Array | Stored | tuple["Data", ...]


class Step(NamedTuple):
    part: typed.Part
    at: Value | None = None
    context: Context | None = None  # for an entry


class Reference(NamedTuple):
    """A variable or a part of one, with its indices worked out. A function's parameter stands for one of these."""

    variable: typed.Variable
    path: tuple[Step, ...] = ()


def zero(type: VexType) -> Data:
    if struct_of(type):
        return tuple(map(zero, fields_of(type)))
    return arrays.literal(item_of(type), []) if isinstance(type, ArrayType) else opened(ir.zero(item_of(type)))


def opened(data: Data) -> Data:
    """As variables hold it, from how arrays and attributes do. Only dictionaries differ."""
    return Dict.of(data) if isinstance(data, Value) and data.type is Type.DICT else data


def closed(data: Data, type: VexType) -> Data:
    """The inverse of `opened`."""
    return _as_dict(data).stored() if type is Type.DICT else data


def _as_dict(data: Any) -> Dict:
    return Dict(*data)


def by_field(type: VexType, build: Callable[..., Data], *wholes: Any) -> Data:
    """`build(type, *parts)` for each field of some structs or arrays of them, or else for the wholes."""
    if not struct_of(type):
        return build(type, *wholes)
    return tuple(by_field(field, build, *parts) for field, *parts in zip(fields_of(type), *wholes, strict=True))


def lent(data: Data) -> Data:
    """What an expression gets when it reads a variable."""
    return tuple(map(lent, data)) if isinstance(data, tuple) else data.view() if isinstance(data, Stored) else data


def _on_the_stack(data: Data, stays: Callable[[Array], bool]) -> Data:
    if isinstance(data, tuple):
        return tuple(_on_the_stack(each, stays) for each in data)
    return scratch.copy(data) if isinstance(data, Array) and not stays(data) else data


def _kept(data: Data) -> Data:
    return (
        tuple(map(_kept, data)) if isinstance(data, tuple) else scratch.kept(data) if isinstance(data, Array) else data
    )


def assigned(old: "Data | None", new: Data) -> Data:
    """What a variable holds after `new` is assigned. Arrays are values, but one that cannot change is not copied."""
    if isinstance(new, tuple):
        fields = list(map(_kept, new))  # they may be swapping places
        return tuple(map(assigned, old if isinstance(old, tuple) else [None] * len(new), fields))
    if not isinstance(new, Array):
        return new
    return scratch.assign(old, new) if isinstance(old, Stored) else scratch.copy(new) if new.borrowed else new


def leaves(data: Iterable[Data]) -> Iterator[Value | Array | Stored]:
    for each in data:
        yield from leaves(each) if isinstance(each, tuple) else [each]


def _rows(whole: Value) -> list[Value]:
    """The components of a vector, or the rows of a matrix."""
    parts, type = ir.components(whole), FLOATING_BY_SHAPE[whole.type.shape[1:]]
    return [ir.make(type, parts[start : start + type.size]) for start in range(0, len(parts), type.size)]


def part_of(whole: Data, step: Step) -> Data:
    part = step.part
    if isinstance(part, typed.Field):
        assert isinstance(whole, tuple)
        return whole[part.which]
    if isinstance(part, typed.Components):
        assert isinstance(whole, Value)
        return ir.vector(*(whole[which] for which in part.which))
    at = step.at
    assert at is not None
    if isinstance(part, typed.KeyedItem):
        record = record_in(_as_dict(whole), at, step.context)
        return opened(dicts.value_of(record, item_of(part.type), isinstance(part.type, ArrayType)))
    if isinstance(whole, Value):
        rows = _rows(whole)
        whole = Array(rows[0].type, ir.lift(len(rows)), lambda at: arrays.pick(rows, at))
    return by_field(part.type, lambda _, array: opened(arrays.get(array, at)), lent(whole))


def _with_part(whole: Data, step: Step, new: Data) -> Data:
    part = step.part
    if isinstance(part, typed.Field):
        assert isinstance(whole, tuple)
        return (*whole[: part.which], new, *whole[part.which + 1 :])
    if isinstance(part, typed.KeyedItem):
        assert step.at is not None
        value = closed(lent(new), part.type)
        assert isinstance(value, Value | Array)
        return _as_dict(whole).with_record(step.at, dicts.record_of(value))
    if not isinstance(whole, Value):
        set_item: Callable[..., Data] = changing.set_item
        return by_field(part.type, lambda type, array, item: set_item(array, step.at, closed(item, type)), whole, new)
    assert isinstance(new, Value)
    if isinstance(part, typed.Components):
        parts = dict(enumerate(ir.components(whole))) | dict(zip(part.which, ir.components(new), strict=True))
        return ir.make(whole.type, list(parts.values()))
    assert step.at is not None
    at = arrays.from_start(step.at, whole.type.shape[0])
    rows = [ir.select(ir.eq(at, number), new, row) for number, row in enumerate(_rows(whole))]
    return ir.make(whole.type, [component for row in rows for component in ir.components(row)])


class State:
    def __init__(self) -> None:
        self.held: dict[typed.Variable, Data] = {}
        self.parameters: dict[typed.Variable, Reference] = {}

    def reference(self, variable: typed.Variable) -> Reference:
        return self.parameters.get(variable) or Reference(variable)

    def load(self, reference: Reference) -> Data:
        data = self.held[reference.variable]
        for step in reference.path:
            data = part_of(data, step)
        return data

    def update(self, reference: Reference, change: Callable[[Data], Data]) -> None:
        def inside(data: Data, path: Sequence[Step]) -> Data:
            return _with_part(data, path[0], inside(part_of(data, path[0]), path[1:])) if path else change(data)

        variable = reference.variable
        self.held[variable] = _named(inside(self.held[variable], reference.path), variable)

    def assign(self, reference: Reference, new: Data) -> None:
        variable, path = reference
        if path and isinstance(path[-1].part, typed.KeyedItem):  # whose old value is not looked up
            self.update(Reference(variable, path[:-1]), lambda whole: _with_part(whole, path[-1], new))
        else:
            self.update(reference, lambda old: assigned(old, new))

    def declare(self, variable: typed.Variable, data: Data) -> None:
        self.held[variable] = _named(assigned(None, data), variable)

    def flag(self, variable: typed.Variable) -> Value:
        value = self.held[variable]
        assert isinstance(value, Value)
        return value


def _named(data: Data, variable: typed.Variable) -> Data:
    return data.named(variable.name.lstrip("@")) if isinstance(data, Value) else data


class Carried:
    """The variables that a branch or loop may change, as the flat list of values that the IR wants."""

    def __init__(self, state: State, written: Iterable[typed.Variable], *, keeps_short: bool = False) -> None:
        """If it `keeps_short` arrays in registers, their lengths must not change, or else see `reconcile`."""
        roots = dict.fromkeys(state.reference(variable).variable for variable in written)
        self._state = state
        self._variables = [variable for variable in roots if variable in state.held]
        self.put([_on_the_stack(data, lambda array: keeps_short and changing.is_short(array)) for data in self.held()])
        self._like = self.held()

    def held(self) -> list[Data]:
        return [self._state.held[variable] for variable in self._variables]

    def put(self, held: Sequence[Data]) -> None:
        for variable, data in zip(self._variables, held, strict=True):
            self._state.held[variable] = _named(data, variable)

    def arrays(self) -> list[Stored]:
        return [leaf for leaf in leaves(self.held()) if isinstance(leaf, Stored)]

    def reconcile(self, own: Sequence[Data], other: Sequence[Data]) -> None:
        """Hold what one side of a branch left. An array stays in registers if the other side left one as long there."""

        def alike(this: Data, that: Data) -> Data:
            if isinstance(this, tuple) and isinstance(that, tuple):
                return tuple(map(alike, this, that))
            agree = changing.is_short(this) and changing.is_short(that) and this.length is that.length
            return _on_the_stack(this, lambda _: agree)

        self.put(list(map(alike, own, other)))
        self._like = self.held()

    def values(self) -> list[Value]:
        flat: list[Value] = []
        for leaf in leaves(self.held()):
            flat += leaf.values if isinstance(leaf, Stored) else leaf.items or () if isinstance(leaf, Array) else [leaf]
        return flat

    def restore(self, values: Iterable[Value]) -> None:
        flat = iter(values)

        def rebuilt(like: Data) -> Data:
            if isinstance(like, tuple):
                return tuple(map(rebuilt, like))
            if isinstance(like, Array):
                return arrays.literal(like.type, [next(flat) for _ in like.items or ()])
            return Stored(like.type, next(flat), next(flat), next(flat)) if isinstance(like, Stored) else next(flat)

        self.put(list(map(rebuilt, self._like)))


def truth(value: Value) -> Value:
    """Whether a value is not zero. A comparison's 1 or 0 turns back into the comparison."""
    if value.op == "select" and value.type is Type.INT and {arg.literal for arg in value.args[1:]} == {0, 1}:
        return value.args[0] if value.args[1].literal else ~value.args[0]
    return ir.ne(value, ir.zero(value.type))
