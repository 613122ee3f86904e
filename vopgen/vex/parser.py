"""From text to a syntax tree. The parser is LALR and builds each node as it reduces, so it never recurses."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any, cast

import lark

from vopgen.errors import Error, Problems
from vopgen.vex import syntax
from vopgen.vex.preprocessor import FindInclude, Preprocessor
from vopgen.vex.recovery import given_names, mend_for
from vopgen.vex.source import MAX_DEPTH, MAX_PROBLEMS, MAX_TOKENS, Place, Source
from vopgen.vex.syntax import Declare, Expression, Statement, TypeName
from vopgen.vex.tables import parser_with
from vopgen.vex.tokens import BACKTICKS, Token, number_value, string_value
from vopgen.vex.types import TYPE_NAMES

_FRAMES_A_LEVEL = 12  # at most, in any walk over the tree
_CLOSING = (")", "]", "}", "++", "--")  # the symbols that may end a value
_STRAYS = {
    '"': "this string is never closed",
    "'": "this string is never closed",
    "`": BACKTICKS,
    "@": "expected an attribute's name after '@'",
}


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Let a walk reach the bottom of the deepest tree that we accept."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + MAX_DEPTH * _FRAMES_A_LEVEL)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def parse(
    text: str, find_include: FindInclude | None = None, before: Mapping[str, str] | None = None
) -> syntax.Program:
    """Parse a snippet. `find_include` gives the text of an included file, and `before` has texts to read first.

    Syntax errors are raised only if they leave nothing to check. Otherwise they are the program's `problems`.
    """
    source = Source.of(text)
    preprocessor = Preprocessor(lambda tokens, place: _parse(tokens, "expression", place), find_include)
    with room_to_recurse():
        sources = [*(Source.of(text, name) for name, text in (before or {}).items()), source]
        tokens = [token for each in sources for token in preprocessor.run(each)]
    return replace(_program(tokens, Place(source, 1, 1)), missing_includes=tuple(preprocessor.missing))


class _UnexpectedError(Error):
    """The token with the number `at` cannot stand there. Its innermost statement starts at `begin`."""

    def __init__(self, cause: Error, begin: int, at: int, lacks_semicolon: bool = False) -> None:
        super().__init__(*cause.problems)
        self.begin, self.at, self.lacks_semicolon = begin, at, lacks_semicolon


def _program(tokens: list[Token], start: Place) -> syntax.Program:
    """After a mistake that can be mended or left out, the text is parsed again to find the next."""
    problems, lost = Problems(), set[str]()
    with problems.at():
        for _ in range(min(MAX_PROBLEMS, 1 + MAX_TOKENS // (1 + len(tokens)))):
            try:
                statements = _parse(tokens, "program", start)
            except _UnexpectedError as error:
                if (mend := mend_for(tokens, error.begin, error.at, error.lacks_semicolon)) is None:
                    raise
                problems.add(str(error))
                lost.update(given_names(tokens[mend.begin : mend.end]))
                tokens = [*tokens[: mend.begin], *mend.tokens, *tokens[mend.end :]]
            else:
                return syntax.Program(start, statements, problems=tuple(problems.found), lost_names=frozenset(lost))
    raise Error(*dict.fromkeys(problems.found))


@cache
def _grammar() -> tuple[lark.Lark, dict[str, str]]:
    """The parser, and the terminal of each keyword and symbol."""
    grammar = parser_with(_Builder())
    return grammar, {terminal.pattern.value: terminal.name for terminal in grammar.terminals}


def _parse(tokens: list[Token], rule: str, start: Place) -> Any:
    grammar, terminals = _grammar()
    parser: Any = grammar.parse_interactive(start=rule)
    last, begin = Token("", "", start), 0
    for at, token in enumerate([*tokens, Token("$END", "", start)]):
        if terminals["if"] in parser.choices():  # so any statement may start here
            begin = at
        if token.type == "STRAY":
            cause = _STRAYS.get(token.text, f"unexpected character {token.text!r}")
            raise _UnexpectedError(token.place.error(cause), begin, at)
        if last.text == "typedef" and token.type == "NAME":
            raise last.place.error("typedef is not supported; use #define")
        type = "TYPE" if token.text in TYPE_NAMES else terminals.get(token.text, token.type)
        if token.text == "{" and type not in parser.choices() and "LIST" in parser.choices():
            type = "LIST"
        try:
            result = parser.feed_token(token._replace(type=type))
        except lark.UnexpectedToken:
            accepted = parser.copy(deepcopy_values=False).accepts()
            wanted = [text for text in ";)]}:(" if terminals[text] in accepted]
            ends_a_value = last.type != "SYMBOL" or last.text in _CLOSING
            error = _syntax_error(last, token, wanted)
            raise _UnexpectedError(error, begin, at, ends_a_value and ";" in wanted) from None
        last = token
    return result


def _syntax_error(last: Token, token: Token, wanted: list[str]) -> Error:
    found = repr(token.text[:40]) if token.text else "the end of the code"
    after = last.place._replace(column=last.place.column + len(last.text))
    if after.column > len(after.source.lines[after.line - 1]) + 1:  # the token came out of a macro, or spans lines
        after = last.place
    starts_anew = wanted == ["("] or wanted == [";", "("] or wanted == [";", "}", "("]
    if last.type == "SYMBOL" and last.text not in _CLOSING and starts_anew and token.text:
        return token.place.error(f"unexpected {found}")
    if not token.text and "}" in wanted:
        return after.error("expected '}' before the end of the code")
    if wanted and (wanted != ["("] or last.type == "NAME"):
        on_a_new_line = not token.text or token.place.line != last.place.line
        return (after if on_a_new_line else token.place).error(f"expected {wanted[0]!r} before {found}")
    return token.place.error(f"unexpected {found}") if token.text else after.error("the code ends too early")


def _nodes(parts: tuple[Any, ...]) -> list[Any]:
    """The parts of a rule without its punctuation."""
    return [part for part in parts if not isinstance(part, Token)]


def _with_brackets(type: TypeName, brackets: object) -> TypeName:
    if brackets and type.array:
        raise type.place.error("VEX has no arrays of arrays")
    return replace(type, array=True) if brackets else type


@lark.v_args(inline=True)
class _Builder(lark.Transformer[Any, Any]):
    """A method for each rule of grammar.lark."""

    def program(self, *statements: Statement) -> list[Statement]:
        return list(statements)

    def first(self, statement: Statement) -> Statement:
        return statement

    def evaluate(self, expression: Expression) -> Statement:
        return syntax.Evaluate(expression.place, expression)

    def block(self, *parts: Any) -> Statement:
        return syntax.CompoundStatement(parts[0].place, _nodes(parts), scoped=len(parts) > 1)

    def if_(self, word: Token, *parts: Any) -> Statement:
        condition, body, *rest = _nodes(parts)
        otherwise = rest[0] if rest else None
        arm = syntax.Arm(word.place, condition, body)
        if isinstance(otherwise, syntax.If) and len(otherwise.arms) < MAX_DEPTH:
            return syntax.If(word.place, [arm, *otherwise.arms], otherwise.otherwise)
        if isinstance(otherwise, syntax.If):
            raise word.place.error(f"this chain of 'else if' has over {MAX_DEPTH} branches")
        return syntax.If(word.place, [arm], otherwise)

    def while_(self, word: Token, *parts: Any) -> Statement:
        condition, body = _nodes(parts)
        return syntax.Loop(word.place, None, condition, None, body)

    def do(self, word: Token, *parts: Any) -> Statement:
        body, condition = _nodes(parts)
        return syntax.Loop(word.place, None, condition, None, body, tests_first=False)

    def for_(self, word: Token, *parts: Any) -> Statement:
        return syntax.Loop(word.place, *_nodes(parts))

    def foreach(self, word: Token, *parts: Any) -> Statement:
        *index, item, array, body = _nodes(parts)
        return syntax.Foreach(word.place, index[0] if index else None, item, array, body)

    def loop_name(self, first: Any, name: Token | None = None) -> Any:
        return Declare(name.place, first, name.text) if name else first

    def return_(self, word: Token, value: Expression | None, _: Token) -> Statement:
        return syntax.Jump(word.place, "return", value)

    def jump(self, word: Token, _: Token) -> Statement:
        return syntax.Jump(word.place, word.text)

    def declaration(self, type: TypeName, *declarators: tuple[Token, object, Expression | None]) -> Statement:
        declared: list[Statement] = [
            Declare(name.place, _with_brackets(type, brackets), name.text[max(0, name.text.find("@")) :], value)
            for name, brackets, value in declarators
        ]
        return syntax.CompoundStatement(type.place, declared, scoped=False)

    def declarator(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    brackets = parameter = declarator

    def next_parameter(self, name: Token, brackets: object) -> tuple[Any, ...]:
        return None, name, brackets

    def parameters(self, *parameters: tuple[TypeName | None, Token, object]) -> list[Declare]:
        declared, type = [], None
        for given, name, brackets in parameters:
            type = given or type
            if type is None:
                raise name.place.error(f"the parameter {name.text!r} needs a type")
            declared.append(Declare(name.place, _with_brackets(type, brackets), name.text))
        return declared

    def no_parameters(self, type: TypeName) -> list[Declare]:
        if type.name != "void":
            raise type.place.error("a parameter needs both a type and a name")
        return []

    def function(
        self, returns: TypeName, name: Token, parameters: list[Declare], body: syntax.CompoundStatement
    ) -> Statement:
        if not body.scoped:  # a prototype
            return body
        return syntax.Function(name.place, returns, name.text, parameters, body)

    def struct(self, name: Token, *members: Any) -> Statement:
        fields = [
            field for member in members if isinstance(member, syntax.CompoundStatement) for field in member.statements
        ]
        methods = [member for member in members if isinstance(member, syntax.Function)]
        return syntax.Struct(name.place, name.text, cast(list[Declare], fields), methods)

    def builtin(self, name: Token, brackets: Token | None) -> TypeName:
        return TypeName(name.place, name.text, bool(brackets))

    def type(self, first: Any, brackets: Token | None = None) -> TypeName:
        return first if isinstance(first, TypeName) else self.builtin(first, brackets)

    def qualified(self, word: Token, type: TypeName) -> TypeName:
        return replace(type, const=type.const or word.text == "const")

    def binary(self, left: Expression, operator: Token, right: Expression) -> Expression:
        return syntax.Binary(operator.place, operator.text, left, right)

    def assign(self, target: Expression, operator: Token, value: Expression) -> Expression:
        return syntax.Assign(operator.place, operator.text[:-1], target, value)

    def ternary(self, condition: Expression, then: Expression, otherwise: Expression) -> Expression:
        return syntax.Ternary(condition.place, condition, then, otherwise)

    def prefix(self, operator: Token, operand: Expression) -> Expression:
        if operator.text == "-" and isinstance(operand, syntax.Literal) and isinstance(operand.value, float):
            return syntax.Literal(operator.place, -operand.value)
        return syntax.Unary(operator.place, operator.text, operand)

    def step_before(self, operator: Token, target: Expression) -> Expression:
        return syntax.Assign(operator.place, operator.text[0], target, syntax.Literal(operator.place, 1))

    def step_after(self, target: Expression, operator: Token) -> Expression:
        return syntax.Assign(operator.place, operator.text[0], target, syntax.Literal(operator.place, 1), True)

    def cast(self, type: TypeName, operand: Expression) -> Expression:
        return syntax.Cast(type.place, type, [operand])

    def construct(self, type: TypeName, arguments: list[Expression]) -> Expression:
        return syntax.Cast(type.place, type, arguments)

    def member(self, base: Expression, name: Token) -> Expression:
        return syntax.Member(name.place, base, name.text)

    def method(self, base: Expression, name: Token, arguments: list[Expression]) -> Expression:
        return syntax.Call(name.place, name.text, [base, *arguments], method=True)

    def index(self, base: Expression, index: Expression) -> Expression:
        return syntax.Index(base.place, base, index)

    def slice(self, base: Expression, *bounds: Expression | None) -> Expression:
        return syntax.Slice(base.place, base, *bounds)

    def number(self, token: Token) -> Expression:
        return syntax.Literal(token.place, number_value(token))

    def string(self, *tokens: Token) -> Expression:
        return syntax.Literal(tokens[0].place, "".join(map(string_value, tokens)))

    def name(self, token: Token) -> Expression:
        return syntax.Name(token.place, token.text.replace("{", "").replace("}", ""))

    def binding(self, token: Token) -> Expression:
        prefix, _, name = token.text.partition("@")
        return syntax.Binding(token.place, prefix, name)

    def call(self, name: Token, arguments: list[Expression]) -> Expression:
        return syntax.Call(name.place, name.text, arguments)

    def braces(self, opening: Token, *items: Expression) -> Expression:
        return syntax.Braces(opening.place, list(items))

    def arguments(self, *arguments: Expression) -> list[Expression]:
        return list(arguments)
