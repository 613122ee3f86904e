"""Checks statements, and reports the mistakes of all of them together."""

from collections.abc import Callable, Iterator, Sequence

from vopgen.errors import Error, Problems
from vopgen.types import Type
from vopgen.vex import syntax, typed
from vopgen.vex.expressions import AttributeType, Expressions
from vopgen.vex.overloads import likeliest, only
from vopgen.vex.parser import room_to_recurse
from vopgen.vex.scope import Scope, constant, is_prototype
from vopgen.vex.source import MAX_PROBLEMS, Place
from vopgen.vex.types import ArrayType, StructType, VexType

_LONGEST_CHAIN = 16  # of `else if`; a longer one is cut into pieces, so that it does not nest deeply


def check(
    program: syntax.Program, given: Sequence[typed.Variable] = (), attribute_type: AttributeType | None = None
) -> typed.Program:
    """Type a snippet in which the variables `given` are already declared. What has mistakes is left out."""
    if program.missing_includes:
        missing = (place.marked(f"cannot find the include {name!r}") for name, place in program.missing_includes)
        raise Error(*missing, *program.problems)
    checker = _Checker(Scope(program), attribute_type)
    checker.problems.found += program.problems
    for variable in given:
        checker.scope.declare(variable)
    with room_to_recurse(), checker.problems.at():
        body = checker.block(program.place, _needed(program.statements))
        return typed.Program(body, list(checker.scope.attributes.values()), checker.problems.found)
    raise Error(*dict.fromkeys(checker.problems.found))


def _needed(statements: Sequence[syntax.Statement]) -> list[syntax.Statement]:
    """Without the functions of headers that nothing calls. What they use need not be supported."""

    def is_optional(node: syntax.Statement) -> bool:
        return isinstance(node, syntax.Function) and bool(node.place.source.name)

    uncalled: dict[str, list[syntax.Statement]] = {}
    for node in statements:
        if isinstance(node, syntax.Function) and is_optional(node):
            uncalled.setdefault(node.name, []).append(node)
    pending = [node for node in statements if not is_optional(node)]
    while pending and uncalled:
        for part in pending.pop().walk():
            pending += uncalled.pop(part.name, []) if isinstance(part, syntax.Call) else []
    dropped = {id(node) for nodes in uncalled.values() for node in nodes}
    return [node for node in statements if id(node) not in dropped]


class _Checker(Expressions):
    def __init__(self, scope: Scope, attribute_type: AttributeType | None) -> None:
        super().__init__(scope, attribute_type)
        self.problems = Problems()
        self.returns: VexType = Type.VOID
        self.in_loop = False

    def block(self, place: Place, nodes: Sequence[syntax.Statement]) -> typed.CompoundStatement:
        with self.scope.nested():
            return typed.CompoundStatement(place, self._statements(nodes))

    def _statements(self, nodes: Sequence[syntax.Statement]) -> list[typed.Node]:
        statements: list[typed.Node] = []
        for node in nodes:
            if len(self.problems.found) < MAX_PROBLEMS:
                with self.problems.at():
                    statements += self._statement(node)
        return statements

    def _statement(self, node: syntax.Statement) -> list[typed.Node]:
        match node:
            case syntax.Evaluate():
                value = self.value(node.expression)
                for name in _standing_alone(node.expression):
                    self.scope.attributes[name].declared = True
                return [value]
            case syntax.CompoundStatement():
                return [self.block(node.place, node.statements)] if node.scoped else self._statements(node.statements)
            case syntax.If():
                return [self._chain(node)]
            case syntax.Loop():
                return [self._loop(node)]
            case syntax.Foreach():
                return [self._foreach(node)]
            case syntax.Jump():
                return [self._jump(node)]
        assert isinstance(node, syntax.Declare | syntax.Function | syntax.Struct)
        try:
            return self._definition(node)
        except Error:
            if not (isinstance(node, syntax.Declare) and node.name in self.scope.names):
                self.scope.faulty.add(node.name)
            raise

    def _definition(self, node: syntax.Declare | syntax.Function | syntax.Struct) -> list[typed.Node]:
        if isinstance(node, syntax.Function):
            self._function(node)
        elif isinstance(node, syntax.Struct):
            self._struct(node)
        elif is_prototype(node):
            self._prototype(node)
        else:
            variable = self._variable(node)
            value = self._or_mistake(node.place, variable.type, lambda: self._initial(node, variable.type))
            self.scope.declare(variable)
            return [typed.Declare(node.place, variable, value)]
        return []

    def _or_mistake(self, place: Place, type: VexType, check: Callable[[], typed.Expression]) -> typed.Expression:
        with self.problems.at():
            return check()
        return typed.Mistake(place, type)

    def _test(self, node: syntax.Expression) -> typed.Expression:
        return self._or_mistake(node.place, Type.INT, lambda: self.condition(node))

    def _variable(self, node: syntax.Declare) -> typed.Variable:
        return typed.Variable(node.name, self.scope.value_type(node.type), node.place, node.type.const)

    def _initial(self, node: syntax.Declare, type: VexType) -> typed.Expression:
        return self.value(node.value, type) if node.value else self.scope.default(type, node.place)

    def _prototype(self, node: syntax.Declare) -> None:
        variable = self.scope.attribute(node.name[1:], node.place)
        variable.declared = True
        if node.value:
            variable.default = self._constant(node, variable.type)

    def _constant(self, node: syntax.Declare, type: VexType) -> typed.Expression:
        for part in node.value.walk() if node.value else ():
            is_variable = isinstance(part, syntax.Name) and part.name.removeprefix("$") in self.scope.names
            is_call = isinstance(part, syntax.Call) and (is_prototype(node) or part.name in self.scope.functions)
            if is_variable or is_call or isinstance(part, syntax.Binding):
                raise part.place.error(f"the default of {node.name!r} must be a constant")
        return self._initial(node, type)

    def _chain(self, node: syntax.If) -> typed.Node:
        place = node.place
        arms = [(self._test(arm.condition), self.block(arm.place, [arm.body])) for arm in node.arms]
        otherwise = self.block(place, [node.otherwise]) if node.otherwise else None
        if len(arms) <= _LONGEST_CHAIN:
            return _nested(arms, otherwise)
        reached = typed.Variable("reached", Type.INT, place)
        read = typed.Read(place, Type.INT, reached)
        statements: list[typed.Node] = [typed.Declare(place, reached, constant(place, 0))]
        for start in range(0, len(arms), _LONGEST_CHAIN):
            end = start + _LONGEST_CHAIN
            passed = typed.Assign(place, Type.INT, read, constant(place, end)) if end < len(arms) else otherwise
            here = self._apply(place, "==", read, constant(place, start))
            statements.append(typed.If(place, here, _nested(arms[start:end], passed)))
        return typed.CompoundStatement(place, statements)

    def _apply(self, place: Place, name: str, *arguments: typed.Expression) -> typed.Expression:
        return self.converted(place, self.apply(place, name, [only(argument) for argument in arguments]), None)

    def _body(self, node: syntax.Statement) -> typed.CompoundStatement:
        outer, self.in_loop = self.in_loop, True
        try:
            return self.block(node.place, [node])
        finally:
            self.in_loop = outer

    def _loop(self, node: syntax.Loop) -> typed.Node:
        with self.scope.nested():
            start = self._statements([node.start] if node.start else [])
            condition = self._test(node.condition) if node.condition else None
            step = next(iter(self._statements([syntax.Evaluate(node.place, node.step)] if node.step else [])), None)
            own = {statement.variable for statement in start if isinstance(statement, typed.Declare)}
            calls = any(isinstance(part, syntax.Call) for part in node.step.walk()) if node.step else False
            counts = not calls and own.issuperset(step.writes if step else ()) and not (condition and condition.writes)
            loop = typed.Loop(node.place, condition, self._body(node.body), step, node.tests_first, counts)
            return typed.CompoundStatement(node.place, [*start, loop])

    def _foreach(self, node: syntax.Foreach) -> typed.Node:
        """A counted loop. The length is taken once, and each item when its turn comes."""
        place, readings = node.place, self.readings(node.array)
        item = self._variable(node.item).type if isinstance(node.item, syntax.Declare) else self.value(node.item).type
        want = None if isinstance(item, ArrayType) else ArrayType(item)
        type = want if want and want in readings else likeliest(readings)
        if not isinstance(type, ArrayType) and type is not Type.STRING:
            raise node.array.place.error(f"foreach needs an array or a string, but this is {type}")
        statements: list[typed.Node] = []

        def hidden(name: str, value: typed.Expression) -> typed.Expression:
            variable = typed.Variable(name, value.type, place)
            statements.append(typed.Declare(place, variable, value))
            return typed.Read(place, value.type, variable)

        array = readings[type].build()
        array = array if isinstance(array, typed.Read) else hidden("items", array)
        count, position = hidden("count", self._apply(place, "len", array)), hidden("i", constant(place, 0))
        with self.scope.nested():
            names = [(node.index, position), (node.item, self._apply(place, "getcomp", array, position))]
            given = [self._loop_name(name, value) for name, value in names if name]
            body = typed.CompoundStatement(place, [*given, self._body(node.body)])
        step = typed.Assign(place, Type.INT, position, self._apply(place, "+", position, constant(place, 1)))
        loop = typed.Loop(place, self._apply(place, "<", position, count), body, step, counts=True)
        return typed.CompoundStatement(place, [*statements, loop])

    def _loop_name(self, name: syntax.Declare | syntax.Expression, value: typed.Expression) -> typed.Node:
        if isinstance(name, syntax.Expression):
            return self.assign(syntax.Assign(name.place, "", name, name), only(value))
        self.scope.declare(variable := self._variable(name))
        return typed.Declare(name.place, variable, self.converted(name.place, only(value), variable.type))

    def _jump(self, node: syntax.Jump) -> typed.Node:
        if node.kind != "return" and not self.in_loop:
            raise node.place.error(f"{node.kind!r} is outside any loop")
        if node.kind == "return" and (node.value is None) != (self.returns is Type.VOID):
            raise node.place.error("there is no value to return here" if node.value else f"expected {self.returns}")
        return typed.Jump(node.place, node.kind, self.value(node.value, self.returns) if node.value else None)

    def _function(self, node: syntax.Function, struct: StructType | None = None) -> None:
        """A method is a function whose first parameter is `this`."""
        returns = self.scope.type(node.returns)
        variables = [typed.Variable("this", struct, node.place)] if struct else []
        variables += map(self._variable, node.parameters)
        outer = self.returns, self.in_loop
        self.returns, self.in_loop = returns, False
        self.defining.append(node.name)
        try:
            with self.scope.nested():
                for which, (name, type) in enumerate(struct.fields.items() if struct else ()):
                    this = typed.Read(node.place, variables[0].type, variables[0])
                    self.scope.names[name] = typed.Field(node.place, type, this, which)
                with self.scope.nested():
                    for variable in variables:
                        self.scope.declare(variable)
                    body = self.block(node.body.place, node.body.statements)
        finally:
            self.returns, self.in_loop = outer
            self.defining.pop()
        function = typed.Function(node.name, returns, variables, body)
        siblings = self.scope.functions.maps[0].setdefault(node.name, [])
        if any(_types(other) == _types(function) for other in siblings):
            raise node.place.error(f"{function} is already defined")
        siblings.append(function)

    def _struct(self, node: syntax.Struct) -> None:
        if node.name in self.scope.structs:
            raise node.place.error(f"the struct {node.name!r} is already defined")
        struct = StructType(node.name)
        defaults = []
        for field in node.fields:
            if field.name in struct.fields or is_prototype(field):
                raise field.place.error(f"{field.name!r} cannot be a field here: each needs a plain name of its own")
            type = struct.fields[field.name] = self.scope.value_type(field.type)
            struct.size += type.size if isinstance(type, StructType) else 1
            defaults.append(self._constant(field, type))
        self.scope.defaults[struct] = typed.Build(node.place, struct, defaults)
        self.scope.structs[node.name] = struct
        for method in node.methods:
            self._function(method, struct)


def _standing_alone(node: syntax.Expression) -> Iterator[str]:
    """The attributes that a statement such as `f@heat;` names and does nothing with."""
    if isinstance(node, syntax.Binding):
        yield node.name
    elif isinstance(node, syntax.Binary) and node.operator == ",":
        yield from (*_standing_alone(node.left), *_standing_alone(node.right))


def _types(function: typed.Function) -> list[VexType]:
    return [function.returns, *(variable.type for variable in function.variables)]


def _nested(arms: Sequence[tuple[typed.Expression, typed.Node]], otherwise: typed.Node | None) -> typed.Node:
    for condition, body in reversed(arms):
        otherwise = typed.If(condition.place, condition, body, otherwise)
    assert otherwise
    return otherwise
