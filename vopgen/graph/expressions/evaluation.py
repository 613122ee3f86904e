"""Evaluates an expression's tree, and expands the variables and backticks of text."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from vopgen.errors import Error
from vopgen.graph.expressions.functions import (
    ARITHMETIC,
    FUNCTIONS,
    Function,
    Scalar,
    Value,
    as_number,
    as_text,
    as_vector,
    joined,
    of_vectors,
)
from vopgen.graph.expressions.parser import Tree, parse

_CONVERSIONS: dict[str, Callable[[Value], Value]] = {
    "n": as_number,
    "i": lambda value: int(as_number(value)),
    "s": as_text,
    "v": as_vector,
    "?": lambda value: value,
}
_EXPANSION = re.compile(r"\\([$`])|\$(\w+)|\$\{(\w+)\}|`([^`]*)`", re.ASCII)
LOCAL = re.compile(
    "N|T?PT|N?CY|PR|VTX|NVTX|ID|AGE|LIFE|PSCALE|WEIGHT|WIDTH|CREASE|C[RGBA]|MAP[UVW]|(T|N|V|UP|BB|CE)[XYZ]"
)
_SAME_IN_PYTHON = re.compile(
    r"""\s*(ch\(("[^"$`\\]*"|'[^'\\]*')\)|(constant|linear|bezier|cubic|spline|ease(in|out)?)\(\))\s*"""
)
_COMMENT_OR_STRING = re.compile(r'//.*|/\*[\s\S]*?(?:\*/|\Z)|("(?:[^"\\\n]|\\.)*"?)')


MOST_TURNS = 100_000  # of all the loops in one expression
_TEST = re.compile(r"(?<!\S)[!^]*@[\w:.\[\]]+[=!<>]=?\Z")  # of a group field, up to its value
DETAIL_VARIABLE = "@"  # names the function that reads `@name` where there is no element, or gives None


class Context(ABC):
    """The place and the time at which an expression is evaluated."""

    @property
    @abstractmethod
    def frame(self) -> float: ...

    @property
    @abstractmethod
    def fps(self) -> float: ...

    @abstractmethod
    def at(self, frame: float) -> "Context":
        """The same place at another frame."""

    @abstractmethod
    def variable(self, name: str) -> Scalar | None: ...

    @abstractmethod
    def function(self, name: str) -> Function | None:
        """One that reads the scene."""


def evaluate_in(language: str, source: str, context: Context) -> Value:
    if language != "hscript" and not _SAME_IN_PYTHON.fullmatch(source):
        raise Error("its expression is Python, which vopgen never runs; set the parm, or export from inside Houdini")
    return evaluate(source, context)


def evaluate(source: str, context: Context) -> Value:
    return evaluate_tree(parse(source), context)


def evaluate_tree(tree: Tree, context: Context) -> Value:
    try:
        result = Evaluation(context).run(tree)
    except (ValueError, OverflowError, IndexError):
        result = math.nan
    if result is None:
        raise Error("the expression returns nothing")
    if not isinstance(result, str) and not all(map(math.isfinite, as_vector(result))):
        raise Error("the result is not a finite number")
    return result


def expand(text: str, context: Context, *, code: bool = False) -> str:
    """Unknown variables stay as they are. So do backticks in the comments of `code` that hold no expression.

    A number has six digits. In a group's test it has them all, or else `@area==` its own maximum would pick nothing.
    """
    pieces, done = [], 0
    comments = [found.span() for found in _COMMENT_OR_STRING.finditer(text) if not found[1]] if code else []
    for match in _EXPANSION.finditer(text):
        escaped, name, braced, source = match.groups()
        value: Value | None = escaped
        if source is not None:
            try:
                value = evaluate(source, context) if source.strip() else ""
            except Error:
                if not any(start <= match.start() < end for start, end in comments):
                    raise
        elif not escaped:
            value = context.variable(name or braced)
        before, after = text[done : match.start()], text[match.end() : match.end() + 1]
        if isinstance(value, float) and not value.is_integer() and _TEST.search(before) and not after.strip():
            value = repr(float(value))
        pieces += [before, match[0] if value is None else as_text(value)]
        done = match.end()
    return joined(*pieces, text[done:])


def pieces(quoted: str) -> list[Tree]:
    """What `expand` would join, of the text between an expression's double quotes."""
    text, found, done = _unescaped(quoted), list[Tree](), 0
    for match in _EXPANSION.finditer(text):
        escaped, _, _, source = match.groups()
        is_plain = escaped or (source is not None and not source.strip())
        piece = Tree("plain", escaped or "") if is_plain else parse(source) if source else Tree("variable", match[0])
        found, done = [*found, Tree("plain", text[done : match.start()]), piece], match.end()
    return [*found, Tree("plain", text[done:])]


def _unescaped(quoted: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", quoted)


class Evaluation:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.locals: dict[str, Value] = {}
        self.turns = 0
        self.jump = ""  # a break or a continue that is on its way to its loop

    def run(self, tree: Tree) -> Value | None:
        """What a statement returns, if it does."""
        if tree.kind == "block":
            return next((result for result in map(self.run, tree.parts) if result is not None or self.jump), None)
        if tree.kind in ("break", "continue"):
            self.jump = tree.kind
            return None
        if tree.kind == "while":
            return self._loop(*tree.parts)
        if tree.kind == "if":
            return self.run(tree.parts[1 if self.number(tree.parts[0]) else 2])
        if tree.kind == "assign":
            self.locals[tree.text] = self.value(tree.parts[0])
            return None
        return self.value(tree.parts[0] if tree.kind == "return" else tree)

    def _loop(self, test: Tree, body: Tree, step: Tree) -> Value | None:
        while self.number(test):
            self.turns += 1
            if self.turns > MOST_TURNS:
                raise Error(f"its loops take more than the limit of {MOST_TURNS:,} turns")
            result = self.run(body)
            jump, self.jump = self.jump, ""
            if result is not None or jump == "break":
                return result
            self.run(step)
        return None

    def number(self, tree: Tree) -> float:
        return as_number(self.value(tree))

    def value(self, tree: Tree) -> Value:
        if tree.kind == "number":
            return float(tree.text)
        if tree.kind == "text":
            return expand(_unescaped(tree.text), self.context)
        if tree.kind == "plain":
            return tree.text
        if tree.kind == "name":  # a bare word is a string
            return self.locals.get(tree.text, tree.text)
        if tree.kind == "variable":
            found: Value | None = self.context.variable(tree.text.strip("${}"))
            if found is None and tree.text[0] == "@" and (detail := self.context.function(DETAIL_VARIABLE)):
                found = detail[1](tree.text[1:])
            if found is None:
                is_local = tree.text[0] == "@" or LOCAL.fullmatch(tree.text.strip("${}"))
                why = "varies by element, which this parm cannot" if is_local else "is not known outside Houdini"
                raise Error(f"the variable {tree.text} {why}")
            return found
        if tree.kind == "index":
            whole, at = as_vector(self.value(tree.parts[0])), int(self.number(tree.parts[1]))
            return whole[4 * at : 4 * at + 4] if len(whole) == 16 else whole[at] if 0 <= at < len(whole) else 0.0
        if tree.kind == "unary":
            if isinstance(value := self.value(tree.parts[0]), tuple):
                return of_vectors(tree.text, 0.0, value)
            number = as_number(value)
            return {"-": 0.0 - number, "+": number, "!": float(not number)}[tree.text]
        return self.chain(tree.parts) if tree.kind == "chain" else self.call(tree.text, tree.parts)

    def chain(self, parts: tuple[Tree, ...]) -> Value:
        left = self.value(parts[0])
        for (_, mark, _), operand in zip(parts[1::2], parts[2::2], strict=True):
            if mark in ("&&", "||"):
                decided = bool(as_number(left)) == (mark == "||")
                left = float(bool(as_number(left) if decided else self.number(operand)))
                continue
            right = self.value(operand)
            if mark == "+" and (isinstance(left, str) or isinstance(right, str)):
                left = joined(as_text(left), as_text(right))
            elif isinstance(left, tuple) or isinstance(right, tuple):
                left = of_vectors(mark, left, right)
            elif mark in ("==", "!=") and isinstance(left, str) and isinstance(right, str):
                left = float((left == right) == (mark == "=="))
            else:
                left = float(ARITHMETIC[mark](as_number(left), as_number(right)))
        return left

    def call(self, name: str, arguments: tuple[Tree, ...]) -> Value:
        if name in ("if", "ifs") and len(arguments) == 3:
            chosen = self.value(arguments[1 if self.number(arguments[0]) else 2])
            return as_text(chosen) if name == "ifs" else chosen
        found = self.context.function(name) or FUNCTIONS.get(name)
        if not found:
            raise Error(f"the expression function {name}() is not supported")
        letters, function = found
        if len(arguments) != len(letters):
            raise Error(f"{name}() takes {len(letters)} arguments, not {len(arguments)}")
        values = [_CONVERSIONS[letter](self.value(tree)) for letter, tree in zip(letters, arguments, strict=True)]
        result = function(*values)
        return result if isinstance(result, str | tuple) else float(result)
