"""A step's group field, as a test of the running element."""

import operator
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from vopgen import ir
from vopgen.context import Context
from vopgen.data import GROUP_PREFIX
from vopgen.errors import Error, located, unknown
from vopgen.ir import Value
from vopgen.types import Type

_TESTS: dict[str, Callable[[Value, Value], Value]] = {
    "==": ir.eq,
    "=": ir.eq,
    "!=": ir.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_TERM = re.compile(r'(?:[^\s",]|"[^"]*"|,(?=[\d-]))+')


def in_group(pattern: str, context: Context) -> Value:
    member = ir.lift(pattern.lstrip().startswith("^"))
    for term in _TERM.findall(pattern):
        with located(f"group {term!r}"):
            found = _matches(term.lstrip("^!"), context)
            member = member & ~found if term[0] == "^" else member | (~found if term[0] == "!" else found)
    return member


def _matches(term: str, context: Context) -> Value:
    if term == "*":
        return ir.lift(True)
    if match := re.fullmatch(r"@(\w+)(?:\.([xyzwrgba]))?(==|=|!=|<=|>=|<|>)(.+)", term):
        return _compare(context, *match.groups())
    if term[:1].isdigit():
        return _among(ir.index(), term)
    contents = context.geometry.contents
    keys = [*contents.attributes, *contents.later]
    groups = [name.removeprefix(GROUP_PREFIX) for _, name in keys if name.startswith(GROUP_PREFIX)]
    names = [name for name in groups if fnmatchcase(name, term)] if "*" in term else [term]
    member = ir.lift(False)
    for name in names:
        if context.type_of(GROUP_PREFIX + name) is None:
            raise Error(unknown(f"{context.owner} group", name, groups))
        member = member | ir.ne(context.read(GROUP_PREFIX + name, Type.INT), 0)
    return member


def _among(number: Value, ranges: str) -> Value:
    member = ir.lift(False)
    for part in re.split(r"[,\s]+", ranges.strip()):
        if not (match := re.fullmatch(r"(-?\d{1,9})(?:-(\d{1,9})(?::([1-9]\d{0,8}))?)?", part)):
            raise Error("expected numbers or ranges such as 3, 0-9 or 0-99:2")
        low, high = sorted((int(match[1]), int(match[2] or match[1])))
        step, offset = int(match[3] or 1), number - low
        member = member | ((number >= low) & (number <= high) & ir.eq(offset / step * step, offset))
    return member


def _compare(context: Context, name: str, letter: str | None, test: str, text: str) -> Value:
    builtin = context.builtin(name)
    type = context.type_of(name) if builtin is None else builtin.type
    if type is None and name != "P":
        raise Error(f"there is no attribute {name!r}")
    value, text = context.read(name, type or Type.VECTOR), text.strip('"')
    if value.type is Type.STRING:
        if test not in ("=", "==", "!=") or "*" in text:
            raise Error("a string can only be tested for being equal to one whole text")
        return _TESTS[test](value, ir.text(text))
    if value.type is Type.INT and test in ("=", "==", "!="):
        return ~_among(value, text) if test == "!=" else _among(value, text)
    parts, which = ir.components(value), "xyzwrgba".index(letter or "x") % 4
    if which >= len(parts):
        raise Error(f"{name!r} has no component {letter!r}")
    try:
        return _TESTS[test](ir.to_float(parts[which]), ir.lift(float(text)))
    except ValueError:
        raise Error(f"{text!r} is not a number") from None
