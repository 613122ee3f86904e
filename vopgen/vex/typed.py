"""The checked tree: names are resolved, conversions are explicit, and an operator is a call like any other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from vopgen.types import Type
from vopgen.vex.signatures import Overload, Parameter
from vopgen.vex.source import MAX_DEPTH, MAX_OPERATIONS, Place, Source
from vopgen.vex.types import StructType, VexType


@dataclass(eq=False)
class Variable:
    name: str  # an attribute's starts with "@"
    type: VexType
    place: Place
    const: bool = False
    changed: bool = False  # anywhere after its declaration
    default: Expression | None = None  # from an attribute's prototype
    declared: bool = False  # by a prototype, or a binding that stands alone
    mentions: int = 0  # of an attribute


# Counts the calls that draw random numbers with no seed.
DRAWS = Variable("draws", Type.INT, Place(Source("", ""), 1, 0))


@dataclass(eq=False)
class Node:
    """Each node sums up those below it, so that lowering knows what a branch or loop must carry before it starts."""

    place: Place
    writes: dict[Variable, None] = field(init=False)  # an ordered set, so that the generated code is always the same
    exits: set[str] = field(init=False)  # the kinds of jump that may leave it
    size: int = field(init=False)
    depth: int = field(init=False)
    has_arrays: bool = field(init=False)
    has_loops: bool = field(init=False)

    def __post_init__(self) -> None:
        children = list(self.children())
        self.writes = {variable: None for child in children for variable in child.writes}
        self.exits = {kind for child in children for kind in child.exits}
        type = getattr(self, "type", None)
        self.size = sum(child.size for child in children) + (type.size if isinstance(type, StructType) else 1)
        self.depth = max((child.depth for child in children), default=0) + 1
        self.has_arrays = type is Type.DICT or not isinstance(type, str | None)
        self.has_arrays |= any(child.has_arrays for child in children)
        self.has_loops = isinstance(self, Loop) or any(child.has_loops for child in children)
        self.summarise()
        if self.size > MAX_OPERATIONS:
            raise self.place.error(f"the code has over {MAX_OPERATIONS:,} operations with its functions inlined")
        if self.depth > MAX_DEPTH:
            raise self.place.error(f"the code is nested over {MAX_DEPTH} deep with its functions inlined")

    def children(self) -> Iterator[Node]:
        for value in vars(self).values():
            yield from (part for part in (value if isinstance(value, list) else [value]) if isinstance(part, Node))

    def summarise(self) -> None:
        """Add what the node itself does."""

    def changes(self, target: Expression) -> None:
        if variable := root(target):
            variable.changed = True
            self.writes[variable] = None


@dataclass(eq=False)
class Expression(Node):
    type: VexType


@dataclass(eq=False)
class Constant(Expression):
    value: int | float | str | None  # None is the zero of any type


@dataclass(eq=False)
class Mistake(Expression):
    """Stands for what could not be checked, so that the rest can still be lowered for its own mistakes."""


@dataclass(eq=False)
class Read(Expression):
    variable: Variable


@dataclass(eq=False)
class Part(Expression):
    base: Expression


@dataclass(eq=False)
class Components(Part):
    which: tuple[int, ...]


@dataclass(eq=False)
class Field(Part):
    which: int


@dataclass(eq=False)
class Item(Part):
    """An item of an array, a component of a vector, or a row of a matrix."""

    index: Expression


@dataclass(eq=False)
class KeyedItem(Part):
    """What a dictionary holds for a key."""

    index: Expression


@dataclass(eq=False)
class Convert(Expression):
    value: Expression
    is_cast: bool = False  # whether the code asks for it


@dataclass(eq=False)
class Build(Expression):
    """A vector, matrix, array or struct from its parts. A matrix may be given by rows."""

    items: list[Expression]
    in_braces: bool = False


@dataclass(eq=False)
class Test(Expression):
    """1 if the value is not zero or empty."""

    value: Expression


@dataclass(eq=False)
class Choose(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(eq=False)
class Sequence(Expression):
    first: Expression
    value: Expression


@dataclass(eq=False)
class Old(Expression):
    """In the value of `x += y`, what x held."""


@dataclass(eq=False)
class Assign(Expression):
    target: Expression
    value: Expression
    gives_old: bool = False

    def summarise(self) -> None:
        self.changes(self.target)


@dataclass(eq=False)
class Call(Expression):
    callee: Overload | Function
    arguments: list[Expression]

    def summarise(self) -> None:
        for parameter, argument in zip(self.callee.taking(len(self.arguments)) or (), self.arguments, strict=True):
            if parameter.changed:
                self.changes(argument)
        if isinstance(self.callee, Overload) and self.callee.declaration.draws:
            self.writes[DRAWS] = None
        if isinstance(self.callee, Function):
            body = self.callee.body
            self.writes |= {variable: None for variable in body.writes if variable not in self.callee.variables}
            self.size += body.size
            self.depth = max(self.depth, body.depth + 1)
            self.has_arrays |= body.has_arrays
            self.has_loops |= body.has_loops


@dataclass(eq=False)
class Declare(Node):
    variable: Variable
    value: Expression


@dataclass(eq=False)
class CompoundStatement(Node):
    statements: list[Node]

    def summarise(self) -> None:
        for statement in self.statements:
            if isinstance(statement, Declare):
                self.writes.pop(statement.variable, None)


@dataclass(eq=False)
class If(Node):
    condition: Expression
    then: Node
    otherwise: Node | None = None


@dataclass(eq=False)
class Loop(Node):
    condition: Expression | None
    body: Node
    step: Node | None = None
    tests_first: bool = True
    counts: bool = False  # the test changes no variable, and the step only the loop's own

    def summarise(self) -> None:
        self.exits -= {"break", "continue"}


@dataclass(eq=False)
class Jump(Node):
    kind: str
    value: Expression | None = None

    def summarise(self) -> None:
        self.exits.add(self.kind)


@dataclass(eq=False)
class Function:
    name: str
    returns: VexType
    variables: list[Variable]
    body: CompoundStatement

    def taking(self, count: int) -> tuple[Parameter, ...] | None:
        parameters = tuple(Parameter(variable.type, variable.name, variable.changed) for variable in self.variables)
        return parameters if len(parameters) == count else None

    def __str__(self) -> str:
        return f"{self.returns} {self.name}({', '.join(f'{each.type} {each.name}' for each in self.variables)})"


@dataclass(eq=False)
class Program:
    body: CompoundStatement
    attributes: list[Variable]
    problems: list[str]


def root(expression: Expression) -> Variable | None:
    """The variable that an expression is, or is a part of."""
    while isinstance(expression, Part):
        expression = expression.base
    return expression.variable if isinstance(expression, Read) else None
