"""Checks expressions."""

from collections.abc import Callable
from functools import partial
from itertools import repeat

from vopgen.errors import Error, unknown
from vopgen.types import FLOATING_BY_SHAPE, Owner, Type
from vopgen.vex import syntax, typed
from vopgen.vex.overloads import (
    Reading,
    Readings,
    beside_a_number,
    best,
    built,
    fit,
    fit_all,
    likeliest,
    only,
    rank,
    resolve,
)
from vopgen.vex.refusals import why_missing
from vopgen.vex.scope import Scope, can_be_item, constant
from vopgen.vex.signatures import declarations, overloads, overloads_for
from vopgen.vex.source import MAX_PROBLEMS, Place
from vopgen.vex.types import LOSSY, MATRICES, VALUE_TYPES, VECTORS, ArrayType, StructType, VexType, struct_of

AttributeType = Callable[[int | None, Owner, str], VexType | None]  # from an input's number if known, an owner, a name

_COMPONENTS = {letter: number for letters in ("xyzw", "rgba", "uv") for number, letter in enumerate(letters)}


class FollowOnError(Error):
    """A use of something whose own error has been reported."""


class Expressions:
    def __init__(self, scope: Scope, attribute_type: AttributeType | None) -> None:
        self.scope = scope
        self.attribute_type = attribute_type
        self.defining: list[str] = []  # the functions around this point

    def value(self, node: syntax.Expression, want: VexType | None = None) -> typed.Expression:
        """The expression as a `want`, or else as the type that it most likely has."""
        return self.converted(node.place, self.readings(node), want)

    def converted(self, place: Place, readings: Readings, want: VexType | None) -> typed.Expression:
        if found := fit(readings, want or likeliest(readings)):
            return found.build()
        if want and (as_set := self._through_set(place, readings, want)):
            return as_set
        raise place.error(f"expected {want}, but this is {likeliest(readings)}")

    def _through_set(self, place: Place, readings: Readings, want: VexType) -> typed.Expression | None:
        """An array of floats as a vector or a matrix, or the other way."""
        have = likeliest(readings)
        other = want if have == ArrayType(Type.FLOAT) else have if want == ArrayType(Type.FLOAT) else None
        if other not in (*VECTORS, *MATRICES):
            return None
        return resolve(place, overloads("set"), [{have: readings[have]}])[want].build()

    def condition(self, node: syntax.Expression) -> typed.Expression:
        value = self.value(node)
        if not rank(value.type):
            raise node.place.error(f"a condition cannot be {value.type}")
        return typed.Test(node.place, Type.INT, value)

    def readings(self, node: syntax.Expression) -> Readings:
        place = node.place
        match node:
            case syntax.Literal():
                return only(constant(place, node.value))
            case syntax.Name():
                self._unless_faulty(node.name)
                return only(self.scope.look_up(node.name, place))
            case syntax.Binding():
                if not node.prefix:
                    self._unless_faulty(f"@{node.name}")
                variable = self.scope.attribute(node.name, place)
                return only(typed.Read(place, variable.type, variable))
            case syntax.Braces():
                return self._literal(place, node.items, in_braces=True)
            case syntax.Unary(operator="!"):
                return only(self._choose(self.condition(node.operand), constant(place, 0), constant(place, 1)))
            case syntax.Unary():
                return self._operator(place, node.operator, [self.readings(node.operand)])
            case syntax.Binary(operator="&&"):
                return only(self._choose(self.condition(node.left), self.condition(node.right), constant(place, 0)))
            case syntax.Binary(operator="||"):
                return only(self._choose(self.condition(node.left), constant(place, 1), self.condition(node.right)))
            case syntax.Binary(operator=","):
                first, second = self.value(node.left), self.value(node.right)
                return only(typed.Sequence(place, second.type, first, second))
            case syntax.Binary():
                return self._operator(place, node.operator, self._each([node.left, node.right]))
            case syntax.Ternary():
                return self._ternary(node)
            case syntax.Assign():
                return only(self.assign(node, self.readings(node.value)))
            case syntax.Cast():
                return only(self._cast(node))
            case syntax.Call():
                return self._call(node)
            case syntax.Member():
                return only(self._member(node))
            case syntax.Index():
                return self._index(node)
            case syntax.Slice():
                bounds = [
                    only(value)
                    for bound in (node.start, node.end, node.step)
                    for value in (constant(place, int(bool(bound))), self._bound(place, bound))
                ]
                return self.apply(place, "slice", [self.readings(node.base), *bounds])
        raise AssertionError(node)

    def _each(self, nodes: list[syntax.Expression]) -> list[Readings]:
        """The readings of each, or else the mistakes of all."""
        found, problems = [], list[str]()
        for node in nodes:
            try:
                found.append(self.readings(node))
            except Error as error:
                problems += error.problems
            if len(problems) >= MAX_PROBLEMS:
                break
        if len(found) < len(nodes):
            raise Error(*problems)
        return found

    def _unless_faulty(self, name: str) -> None:
        if name in self.scope.faulty:
            raise FollowOnError

    def _bound(self, place: Place, node: syntax.Expression | None) -> typed.Expression:
        return self.value(node, Type.INT) if node else constant(place, 0)

    def _choose(self, test: typed.Expression, then: typed.Expression, otherwise: typed.Expression) -> typed.Expression:
        return typed.Choose(test.place, then.type, test, then, otherwise)

    def _ternary(self, node: syntax.Ternary) -> Readings:
        test = self.condition(node.condition)
        sides = self._each([node.then, node.otherwise])
        readings = best(
            (type, 0, fits, lambda values: self._choose(test, *values))
            for type in sides[0] | sides[1]
            if (fits := fit_all(sides, repeat(type)))
        )
        if not readings:
            raise node.place.error(f"the two sides of '?:' are {likeliest(sides[0])} and {likeliest(sides[1])}")
        return readings

    def _operator(self, place: Place, symbol: str, operands: list[Readings]) -> Readings:
        if readings := resolve(place, overloads(symbol), beside_a_number(operands)):
            return readings
        raise place.error(f"cannot apply {symbol!r} to {' and '.join(str(likeliest(each)) for each in operands)}")

    def assign(self, node: syntax.Assign, value: Readings) -> typed.Expression:
        targets = self.readings(node.target)
        type = likeliest(value if len(targets) > 1 else targets)  # a dictionary's entry takes the type of the value
        if len(targets) > 1 and isinstance(value[type].build(), typed.KeyedItem) and not node.operator:
            raise node.value.place.error("this may have any type; say which with a cast, such as float(...)")
        target = self.converted(node.target.place, targets, type if type in targets else None)
        variable = typed.root(target)
        if variable is None or variable.const:
            cause = f"{variable.name!r} is const" if variable else "only a variable or a part of one can be assigned"
            raise node.place.error(cause)
        if node.operator:
            value = self._operator(node.place, node.operator, [only(typed.Old(node.place, target.type)), value])
        new = self.converted(node.value.place, value, target.type)
        return typed.Assign(node.place, target.type, target, new, node.gives_old)

    def _cast(self, node: syntax.Cast) -> typed.Expression:
        want = self.scope.value_type(node.type)
        if not node.arguments:
            return self.scope.default(want, node.place)
        if len(node.arguments) != 1:
            return self.converted(node.place, self._literal(node.place, node.arguments), want)
        readings = self.readings(node.arguments[0])
        if isinstance(want, Type) and not fit(readings, want) and ArrayType(want) in readings:
            want = ArrayType(want)  # as in vector(unserialize(floats))
        value = self.converted(node.place, readings, want)
        if isinstance(value, typed.Convert):
            value.is_cast = True
        return value

    def _literal(
        self, place: Place, nodes: list[syntax.Expression], arrays_only: bool = False, in_braces: bool = False
    ) -> Readings:
        """Everything that `{...}` could be."""
        items = self._each(nodes)
        count = len(items)
        shapes: list[tuple[VexType, list[VexType]]] = []
        if not arrays_only:
            shapes += [(type, [Type.FLOAT] * count) for type in (Type.FLOAT, *VECTORS, *MATRICES) if type.size == count]
            shapes += [(type, [FLOATING_BY_SHAPE[(count,)]] * count) for type in MATRICES if type.shape[0] == count]
            structs = self.scope.structs.values()
            shapes += [(type, list(type.fields.values())) for type in structs if len(type.fields) == count]
            shapes += [(Type.DICT, [])] * (not count)
        kinds: list[Type | StructType] = [*VALUE_TYPES, *filter(can_be_item, self.scope.structs.values())]
        shapes += [(ArrayType(type), [type] * count) for type in kinds]
        readings: Readings = {}
        for type, wanted in shapes:
            fits = fit_all(items, wanted)
            worst = max((each.cost for each in fits or ()), default=0)
            rows_of_numbers = type in MATRICES and wanted[0] in VECTORS and worst >= 20
            if fits is not None and worst < 2 * LOSSY and not rows_of_numbers and type not in readings:
                reluctance = (
                    (rank(type) or 50 * isinstance(type, ArrayType))
                    + 2 * worst
                    + max((each.reluctance for each in fits), default=0)
                )
                build = partial(lambda type, fits: typed.Build(place, type, built(fits), in_braces), type, fits)
                readings[type] = Reading(reluctance, build)
        if not readings:
            raise place.error("these items make no vector, matrix, array or struct")
        return readings

    def _call(self, node: syntax.Call) -> Readings:
        self._unless_faulty(node.name)
        if struct := self.scope.structs.get(node.name):
            return only(self._construct(node, struct))
        if node.name == "array" and "array" not in self.scope.functions:
            return self._literal(node.place, node.arguments, arrays_only=True)
        if not overloads(node.name) and node.name not in self.scope.functions and node.name not in self.defining:
            known = [name for name in (*self.scope.functions, *declarations(), "array") if name.isidentifier()]
            raise node.place.error(why_missing(node.name, known))
        arguments = self._each(node.arguments)
        return self.apply(node.place, node.name, arguments, self._attribute_read(node))

    def _attribute_read(self, node: syntax.Call) -> VexType | None:
        """The type of the attribute that a call reads, where the text alone tells."""
        owner = next((each.reads for each in declarations().get(node.name, ())), None)
        match node.arguments[:2]:
            case [input, syntax.Literal(value=str(name))] if owner and self.attribute_type:
                number = input.value if isinstance(input, syntax.Literal) else None
                return self.attribute_type(number if isinstance(number, int) else None, owner, name)
        return None

    def apply(self, place: Place, name: str, arguments: list[Readings], prefer: VexType | None = None) -> Readings:
        own = [function for functions in self.scope.functions.maps for function in functions.get(name, ())]
        structs = {struct_of(type): None for each in arguments for type in each if isinstance(type, ArrayType)}
        generic = [overload for struct in structs if struct for overload in overloads_for(name, struct)]
        if readings := resolve(place, [*own, *overloads(name), *generic], arguments, prefer):
            return readings
        if name in self.defining:
            raise place.error(f"{name!r} calls itself, and VEX has no recursion")
        forms = [*map(str, own), *(form for each in declarations().get(name, ()) for form in each.signatures)]
        given = ", ".join(str(likeliest(argument)) for argument in arguments)
        changes = any("&" in form for form in forms) or any(each.changed for f in own for each in f.variables)
        note = " (an argument that it changes must be a variable of exactly that type)" * changes
        raise place.error(f"no form of {name!r} takes ({given}){note}; it has {'; '.join(forms)}")

    def _construct(self, node: syntax.Call, struct: StructType) -> typed.Expression:
        if not node.arguments:
            return self.scope.default(struct, node.place)
        if len(node.arguments) != len(struct.fields):
            raise node.place.error(f"{struct} has {len(struct.fields)} fields, not {len(node.arguments)}")
        return typed.Build(node.place, struct, list(map(self.value, node.arguments, struct.fields.values())))

    def _entry(self, place: Place, base: typed.Expression, key: typed.Expression) -> Readings:
        is_assignable = only(base)[Type.DICT].assignable
        types: list[VexType] = [*VALUE_TYPES, *map(ArrayType, VALUE_TYPES)]
        return {
            type: Reading(rank(type), partial(typed.KeyedItem, place, type, base, key), is_assignable, looked_up=True)
            for type in types
        }

    def _base(self, place: Place, readings: Readings, usable: Callable[[VexType], bool]) -> typed.Expression:
        """What stands before "." or "[", as a type that can stand there if it has such a reading."""
        readings = {type: reading for type, reading in readings.items() if usable(type)} or readings
        return self.converted(place, readings, None)

    def _member(self, node: syntax.Member) -> typed.Expression:
        base = self._base(
            node.base.place,
            self.readings(node.base),
            lambda type: isinstance(type, StructType) or bool(_components(type, node.name)),
        )
        if isinstance(base.type, StructType):
            fields = base.type.fields
            if node.name not in fields:
                raise node.place.error(unknown(f"field of {base.type}", node.name, fields))
            return typed.Field(node.place, fields[node.name], base, list(fields).index(node.name))
        if which := _components(base.type, node.name):
            type = FLOATING_BY_SHAPE[(len(which),)] if len(which) > 1 else Type.FLOAT
            return typed.Components(node.place, type, base, which)
        hint = ""
        if isinstance(node.base, syntax.Binding) and not node.base.prefix and base.type is Type.FLOAT:
            hint = f"; did you mean 'v@{node.base.name}'?"
        raise node.place.error(f"{base.type} has no component {node.name!r}{hint}")

    def _index(self, node: syntax.Index) -> Readings:
        bases, indices = self._each([node.base, node.index])
        if Type.DICT in bases and (likeliest(bases) is Type.DICT or likeliest(indices) is Type.STRING):
            return self._entry(
                node.place, bases[Type.DICT].build(), self.converted(node.index.place, indices, Type.STRING)
            )
        base = self._base(node.place, bases, lambda type: type not in (Type.FLOAT, Type.INT))
        index = self.converted(node.index.place, indices, Type.INT)
        if base.type is Type.STRING:
            return self.apply(node.place, "getcomp", [only(base), only(index)])
        if isinstance(base.type, ArrayType):
            return only(typed.Item(node.place, base.type.item, base, index))
        if isinstance(base.type, Type) and base.type.shape:
            return only(typed.Item(node.place, FLOATING_BY_SHAPE[base.type.shape[1:]], base, index))
        raise node.place.error(f"{base.type} cannot be indexed")


def _components(type: VexType, letters: str) -> tuple[int, ...]:
    """The components that a swizzle, or a matrix's row and column, names; none if it is not valid."""
    if not isinstance(type, Type) or not type.shape or len(letters) > 4:
        return ()
    which = tuple(_COMPONENTS.get(letter, 4) for letter in letters)
    if max(which) >= type.shape[0]:
        return ()
    return which if type.is_vector else (which[0] * type.shape[0] + which[1],) if len(which) == 2 else ()
