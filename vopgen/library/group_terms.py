"""The terms of a group pattern, and the table of them that Python makes for a pattern that code has put together."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from vopgen import ir
from vopgen.data import GROUP_PREFIX
from vopgen.errors import Error, located
from vopgen.ir import Operand, Value
from vopgen.ir.ops import INT_MAX, bits_of_float
from vopgen.library.host_calls import on_host
from vopgen.patterns import fits, matching
from vopgen.types import Type

TERM = re.compile(r'[!^]*@(?:[^\s",]|"[^"]*"|,(?![\s@!^]|$))+|(?:\{[^{}]*\}|[^\s",]|"[^"]*"|,(?=[\d-]))+')
_RANGE = re.compile(r"(-?\d{1,18})(?:-(-?\d{1,18})(?::(?:(\d{1,9}),)?([1-9]\d{0,8}))?)?")
_NUMBERS = re.compile(r"-?\d|\*:\d")  # how they start
_WILDCARDS = re.compile(r"(?:[\w*?]|\[[^]]*])+")
PATH = re.compile(r"p(\d{1,9}(?:-\d{1,9})+)")  # the edges from point to point
OF_PRIMITIVES = re.compile(r"(\d[-\d:,]*)([ev])(\*|\d[-\d:,]*)")  # some edges or vertices of some primitives
_COMPARISON = re.compile(r"@((?:intrinsic:)?\w+)(\.[xyzwrgbauv]|\[[0-3]\])?(==|=|!=|<=|>=|<|>)(.+)")
_COMPONENTS = {letter: at for letters in ("xyzw", "rgba", "uv", "0123") for at, letter in enumerate(letters)}
ANY_NUMBER = "elemnum"  # stands for the number of an element of any class
HEADER = 3  # words: whether it starts with everything, and the lowest and highest numbers that can be members

Test = IntEnum("Test", "NEVER RANGE NONZERO EQUAL LESS AT_MOST MORE AT_LEAST TEXT WILDCARD")
Ending = IntEnum("Ending", "NONE ADD REMOVE")  # what a term does with its hits, on its last row
_OF_FLOATS = {"<": Test.LESS, "<=": Test.AT_MOST, ">": Test.MORE, ">=": Test.AT_LEAST}


class Row(NamedTuple):
    """A term hits if any of its rows does."""

    test: int
    column: int = 0  # 0 is the element's number
    low: int = 0  # or a float's bits, or for a string the number of the term
    high: int = 0  # or for a float its component, or for a string which of the term's
    step: int = 1
    keep: int = 1
    ending: int = Ending.NONE
    inverts: int = 0


class Comparison(NamedTuple):
    """A term such as `@P.y>0`."""

    name: str
    component: str
    test: str
    value: str

    @classmethod
    def of(cls, term: str) -> "Comparison | None":
        """None if the term gives numbers or names groups."""
        if match := _COMPARISON.fullmatch(term):
            return cls(match[1], (match[2] or "x").strip(".[]"), match[3], match[4])
        if re.search("[@<>=]", term):
            raise Error("write a test with an @, an attribute's name and no spaces, as in @P.y>0")
        return None

    def place_in(self, type: Type) -> int:
        is_of_uvw = self.component == "w" and type.size == 3
        if (place := 2 if is_of_uvw else _COMPONENTS[self.component]) >= type.size:
            raise Error(f"{self.name!r} has no component {self.component!r}")
        return place

    def number(self) -> float:
        try:
            return float(self.value.strip('"'))
        except ValueError:
            raise Error(f"{self.value!r} is not a number") from None

    def texts(self) -> list[str]:
        if self.test in _OF_FLOATS:
            raise Error("a string can only be tested with == or !=")
        return [text.replace('"', "") for text in re.findall(r'(?:[^",]|"[^"]*")+', self.value)]


def has_wildcards(text: str) -> bool:
    return "*" in text or "?" in text


@on_host(Type.INT)
def fits_wildcards(wanted: str, text: str) -> int:
    """Only `*` and `?` are special."""
    return fits(wanted.replace("[", "[[]"), text)


def is_numbers(term: str) -> bool:
    """Whether a term gives elements by number."""
    return bool(_NUMBERS.match(term)) and not OF_PRIMITIVES.fullmatch(term)


def signs(term: str) -> tuple[str, bool, bool]:
    """A term without its `^` and `!`, whether it takes elements away, and whether those are the ones that it misses."""
    bare = term.lstrip("^!")
    return bare, term[0] == "^", term.removesuffix(bare).count("!") % 2 == 1


def group_names(term: str, known: Iterable[str]) -> list[str]:
    """Those that a term such as `arm*` or `{arm* ^arm3}` stands for. A plain name stands for itself, known or not."""
    if term[:1] + term[-1:] == "{}":
        return matching(term[1:-1], known)
    if re.search("[{}]", term):
        raise Error("braces must enclose a whole term, as in {arm* ^arm3}")
    return matching(term, known) if re.search(r"[*?[]", term) and _WILDCARDS.fullmatch(term) else [term]


class Range(NamedTuple):
    """The first `keep` numbers of every `step`, from `low` up to and including `high`."""

    low: int
    high: int
    step: int
    keep: int


def written_ranges(text: str) -> Iterator[Range]:
    """As `ranges`, but one that was written backwards has its ends that way."""
    most = ir.by_precision(INT_MAX - 1, 10**18)
    for part in re.findall(r"[^,\s]+:\d+,\d+(?![\d-])|[^,\s]+", text.strip('" ')) or [""]:
        if not (match := _RANGE.fullmatch(part.replace("*:", f"0-{most}:"))):
            raise Error("expected numbers or ranges such as 3, 0-9, 0-99:2 or 0-99:2,5")
        first, last = int(match[1]), int(match[2] or match[1])
        if abs(first) > most:
            raise Error(f"{first} is too large for 32 bits")
        yield Range(first, min(max(last, -most), most), int(match[4] or 1), int(match[3] or 1))


def ranges(text: str) -> Iterator[Range]:
    return (each._replace(low=min(each[:2]), high=max(each[:2])) for each in written_ranges(text))


def range_table(text: str) -> list[int]:
    """How many `Range`s skip numbers; those; and then where each run of the others begins and ends, in rising order."""
    listed, bounds = list(ranges(text)), list[int]()
    for low, high, *_ in sorted(each for each in listed if each.keep >= each.step):
        if bounds and low <= bounds[-1]:
            bounds[-1] = max(bounds[-1], high + 1)
        else:
            bounds += [low, high + 1]
    skipping = [each for each in listed if each.keep < each.step]
    return [len(skipping), *(word for each in skipping for word in each), *bounds]


def is_in_range(number: Value, low: Operand, high: Operand, step: Operand, keep: Operand) -> Value:
    inside, offset = (number >= low) & (number <= high), number - low
    return (
        inside
        if ir.lift(step).literal == 1 == ir.lift(keep).literal
        else inside & (offset - offset / step * step < keep)
    )


@on_host(Type.INT, many=True)
def group_table(pattern: str, listing: str) -> list[int]:
    """The header and the rows. Each line of `listing` is a column's type and name."""
    lines = [line.split(" ", 1) for line in listing.split("\n")]
    columns = {name: (number, Type(type)) for number, (type, name) in enumerate(lines)}
    terms = TERM.findall(pattern.strip() or "*")
    starts_full = bool(terms) and terms[0].startswith("^")
    spans = [(0, INT_MAX)] * starts_full
    words: list[int] = []
    for number, term in enumerate(terms):
        bare, removes, negates = signs(term)
        with located(f"group {term!r}"):
            rows, inverts = _rows(bare, number, columns)
        inverts ^= negates
        *first, last = rows or [Row(Test.NEVER)]
        for row in (*first, last._replace(ending=Ending.REMOVE if removes else Ending.ADD, inverts=inverts)):
            words += map(int, row)
        if not removes:
            is_numbers = not inverts and all(row.test == Test.RANGE and not row.column for row in rows)
            spans += [(row.low, row.high) for row in rows] if is_numbers else [(0, INT_MAX)]
    lows, highs = zip(*spans or [(0, -1)], strict=True)
    return [int(starts_full), min(lows), max(highs), *words]


@on_host(Type.STRING)
def compared_text(pattern: str, number: int, which: int) -> str:
    """One of the texts that a term compares a string with."""
    terms = TERM.findall(pattern)
    comparison = Comparison.of(terms[number].lstrip("^!")) if 0 <= number < len(terms) else None
    texts = comparison.texts() if comparison else []
    return texts[which] if 0 <= which < len(texts) else ""


def _rows(term: str, number: int, columns: dict[str, tuple[int, Type]]) -> tuple[list[Row], bool]:
    """And whether the term hits where they do not."""
    if term == "*":
        return [], True
    if is_numbers(term):
        return [Row(Test.RANGE, 0, *each) for each in ranges(term)], False
    if PATH.fullmatch(term) or OF_PRIMITIVES.fullmatch(term) or term.startswith("@intrinsic:"):
        raise Error("such a term is supported only in a pattern that is known before the code runs")
    if not (comparison := Comparison.of(term)):
        groups = {
            name.removeprefix(GROUP_PREFIX): at for name, (at, _) in columns.items() if name.startswith(GROUP_PREFIX)
        }
        return [Row(Test.NONZERO, groups[name]) for name in group_names(term, groups) if name in groups], False
    if not (found := columns.get(comparison.name, (0, Type.INT) if comparison.name == ANY_NUMBER else None)):
        return [], False
    (column, type), test = found, comparison.test
    if type is Type.STRING:
        tests = [Test.WILDCARD if has_wildcards(text) else Test.TEXT for text in comparison.texts()]
        return [Row(each, column, number, which) for which, each in enumerate(tests)], test == "!="
    if type is Type.INT and test not in _OF_FLOATS:
        return [Row(Test.RANGE, column, *each) for each in ranges(comparison.value)], test == "!="
    bits = bits_of_float(comparison.number())
    return [Row(_OF_FLOATS.get(test, Test.EQUAL), column, bits, comparison.place_in(type))], test == "!="


@on_host(Type.INT, many=True)
def listed_numbers(pattern: str) -> list[int]:
    """The `Range`s of a pattern that is only numbers, unless they are in increasing order anyway."""
    if not re.fullmatch(r"[\d\s,:-]*\d\s*", pattern):
        return []
    listed = list(written_ranges(pattern))
    ends = [end for each in listed for end in each[:2]]
    return [min(word, INT_MAX - 1) for each in listed for word in each] if ends != sorted(ends) else []
