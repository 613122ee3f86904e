"""The tree of a snippet as it was written. Nothing here has a type yet."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from vopgen.vex.source import MAX_DEPTH, Place


@dataclass(eq=False)
class Node:
    place: Place
    depth: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        self.depth = 1 + max((child.depth for child in self.children()), default=0)
        if self.depth > MAX_DEPTH:
            raise self.place.error(f"the code is nested over {MAX_DEPTH} deep")

    def children(self) -> Iterator[Node]:
        for value in vars(self).values():
            if isinstance(value, Node):
                yield value
            elif isinstance(value, list):
                yield from value

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in the order of the text."""
        stack: list[Node] = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(list(node.children()))


class Expression(Node):
    pass


class Statement(Node):
    pass


@dataclass(eq=False)
class TypeName(Node):
    name: str
    array: bool = False
    const: bool = False


@dataclass(eq=False)
class Literal(Expression):
    value: int | float | str


@dataclass(eq=False)
class Name(Expression):
    name: str


@dataclass(eq=False)
class Binding(Expression):
    prefix: str  # "", "v", "i[]"...
    name: str


@dataclass(eq=False)
class Braces(Expression):
    items: list[Expression]


@dataclass(eq=False)
class Unary(Expression):
    operator: str
    operand: Expression


@dataclass(eq=False)
class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


@dataclass(eq=False)
class Ternary(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(eq=False)
class Assign(Expression):
    """`++x` is `x += 1`, and `x++` is the same with `gives_old`."""

    operator: str  # "" for plain assignment, "+" for +=
    target: Expression
    value: Expression
    gives_old: bool = False


@dataclass(eq=False)
class Cast(Expression):
    type: TypeName
    arguments: list[Expression]


@dataclass(eq=False)
class Call(Expression):
    name: str
    arguments: list[Expression]
    method: bool = False  # `a->f(b)`, whose arguments are a and b


@dataclass(eq=False)
class Member(Expression):
    base: Expression
    name: str


@dataclass(eq=False)
class Index(Expression):
    base: Expression
    index: Expression


@dataclass(eq=False)
class Slice(Expression):
    base: Expression
    start: Expression | None
    end: Expression | None
    step: Expression | None


@dataclass(eq=False)
class Evaluate(Statement):
    expression: Expression


@dataclass(eq=False)
class Declare(Statement):
    """One variable, parameter or field. A name that starts with "@" makes it an attribute's prototype."""

    type: TypeName
    name: str
    value: Expression | None = None


@dataclass(eq=False)
class CompoundStatement(Statement):
    statements: list[Statement]
    scoped: bool = True  # not so for the declarations of `int a, b;`


@dataclass(eq=False)
class Arm(Node):
    condition: Expression
    body: Statement


@dataclass(eq=False)
class If(Statement):
    """A whole chain of `else if`, so that a long one is not deep."""

    arms: list[Arm]
    otherwise: Statement | None


@dataclass(eq=False)
class Loop(Statement):
    start: Statement | None
    condition: Expression | None
    step: Expression | None
    body: Statement
    tests_first: bool = True


@dataclass(eq=False)
class Foreach(Statement):
    index: Declare | Expression | None
    item: Declare | Expression
    array: Expression
    body: Statement


@dataclass(eq=False)
class Jump(Statement):
    kind: str  # "break", "continue" or "return"
    value: Expression | None = None


@dataclass(eq=False)
class Function(Statement):
    returns: TypeName
    name: str
    parameters: list[Declare]
    body: CompoundStatement


@dataclass(eq=False)
class Struct(Statement):
    name: str
    fields: list[Declare]
    methods: list[Function]


@dataclass(eq=False)
class Program(Node):
    statements: list[Statement]
    missing_includes: tuple[tuple[str, Place], ...] = ()
    problems: tuple[str, ...] = ()  # of syntax; the statements are then only those that could be read
    lost_names: frozenset[str] = frozenset()  # that the rest may have declared
