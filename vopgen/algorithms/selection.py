"""Groups: which elements a pattern such as `0-99:2 arm* ^@P.y<0` picks. `library/group_terms.py` reads its terms.

A selection is a column of 0 and 1, or None for everything.
"""

import functools
import itertools
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vopgen import ir
from vopgen.algorithms.attributes import of_vertices
from vopgen.algorithms.connectivity import topology_tables, vertex_primitives, vertices_after
from vopgen.algorithms.edges import Edges, edge_ends
from vopgen.algorithms.runs import constants, count_below, marked
from vopgen.errors import Error, located, unknown
from vopgen.geometry import ELEMENTS, group_key
from vopgen.geometry.intrinsics import SOURCES
from vopgen.geometry.primitives import INTRINSIC, is_hidden
from vopgen.geometry.volumes import Field, fields
from vopgen.ir import Value
from vopgen.ir.ops import INT_MAX
from vopgen.library.group_terms import (
    ANY_NUMBER,
    OF_PRIMITIVES,
    PATH,
    TERM,
    Comparison,
    fits_wildcards,
    group_names,
    has_wildcards,
    is_in_range,
    is_numbers,
    range_table,
    ranges,
    signs,
)
from vopgen.patterns import fits
from vopgen.program import Column, Geometry, concat, each, filled, take
from vopgen.types import Owner, Type

NUMBER_NAMES = {Owner.POINT: "ptnum", Owner.PRIMITIVE: "primnum", Owner.VERTEX: "vtxnum"}
_BY_NUMBER = re.compile(rf"[!^]*(p?\d+(?!\w\w*[a-z_])|\*:|@({'|'.join([*NUMBER_NAMES.values(), ANY_NUMBER])})\b)")
GROUP_CLASSES = (*ELEMENTS, Owner.EDGE)
_MOST_SPELT_OUT = 8  # ranges; more are looked up in a table
_TESTS: dict[str, Callable[[Value, Value], Value]] = {
    "==": ir.eq,
    "=": ir.eq,
    "!=": ir.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}


class Fed(NamedTuple):
    """The parts of a pattern that change as frames or turns go by. Its outline has `#` and a number for each."""

    spelled: Callable[[], str]  # the whole text, for each of which the node is then traced
    supplied: Callable[[int, Type], Any]  # a part, as a `range_table`, a float, or a column of strings

    def value(self, text: str, type: Type) -> Any:
        """None if the text stands for itself."""
        _, mark, number = text.partition("#")
        return self.supplied(int(number), type) if mark and number.isdecimal() else None


@dataclass(frozen=True)
class Pattern:
    """What a `Group` parm holds. It is false if it is empty, which stands for everything."""

    outline: str
    owner: Owner | None  # the class that it picks from; None to guess
    warn: Callable[[str], None]  # of a name that finds nothing
    fed: Fed | None = None

    def __bool__(self) -> bool:
        return bool(self.outline)

    @property
    def text(self) -> str:
        return self.fed.spelled() if self.fed else self.outline

    @property
    def has_numbers(self) -> bool:
        """Whether it picks any element by its number."""
        return any(_BY_NUMBER.match(term) for term in TERM.findall(self.outline))


def select(geometry: Geometry, group: Pattern, owner: Owner) -> Column | None:
    """The elements of a class that a group picks, or that touch those which it picks from another."""
    if not group:
        return None
    own = group.owner or owner

    def is_member(at: Value) -> Value:
        return in_group(group.outline, FieldElement(geometry, own, at, group.warn, fed=group.fed))

    flags = each(geometry.count(own), is_member)
    return converted(geometry, Edges.of(geometry, flags).flags(geometry) if own is Owner.EDGE else flags, own, owner)


def class_of(geometry: Geometry, group: Pattern, otherwise: Owner = Owner.PRIMITIVE) -> Owner:
    """The class that a group picks from: its own, or that of the first group or attribute which it names.

    Where there are no primitives, numbers alone are those of points.
    """
    if group.owner:
        return group.owner
    for term in TERM.findall(group.outline):
        with located(f"group {term!r}"):
            if owners := [each for each in (otherwise, *GROUP_CLASSES) if _knows(geometry, each, term.lstrip("^!"))]:
                return owners[0]
    return Owner.POINT if group.has_numbers and not (geometry.has_primitives or geometry.volumes) else otherwise


def points_of(geometry: Geometry, group: Pattern, otherwise: Owner = Owner.POINT) -> Column | None:
    """The points of a group, whatever its class. `otherwise` is that of numbers alone."""
    owner = class_of(geometry, group, otherwise)
    chosen = select(geometry, group, owner)
    return chosen and converted(geometry, chosen, owner, Owner.POINT)


def converted(geometry: Geometry, flags: Column, source: Owner, target: Owner, *, every: bool = False) -> Column:
    """The elements of another class that touch a flagged one; with `every`, those that touch no other."""
    if source is target:
        return flags
    if every:
        whole = inverted(converted(geometry, inverted(flags), source, target))
        return both(whole, Edges.of(geometry).flags(geometry)) if target is Owner.EDGE else whole
    if target is Owner.EDGE:
        own, after = converted(geometry, flags, source, Owner.VERTEX), vertices_after(geometry.topology)
        touched = each(own.count, lambda at: own[at] | own[after[at]] * int(source is Owner.POINT))
        return Edges.of(geometry, touched).flags(geometry)
    if source is Owner.EDGE:
        starts, ends = edge_ends(geometry)
        flags = both(flags, each(starts.count, lambda at: starts[at] >= 0))
        if target is Owner.POINT:
            return marked(concat([starts, ends]), geometry.count(), concat([flags, flags]))
    through = None if source in (Owner.EDGE, Owner.VERTEX) else of_vertices(geometry, source)
    if target is Owner.VERTEX:
        return take(flags, through) if through else flags
    return marked(of_vertices(geometry, target), geometry.count(target), flags, through)


def inverted(flags: Column) -> Column:
    return each(flags.count, lambda at: ir.eq(flags[at], 0))


def both(a: Column | None, b: Column) -> Column:
    return b if a is None else each(b.count, lambda at: a[at] & b[at])


def any_flagged(a: Column | None, b: Column) -> Column:
    return b if a is None else each(b.count, lambda at: a[at] | b[at])


def intersection(flags: Sequence[Column]) -> Column:
    return each(flags[0].count, lambda at: functools.reduce(operator.and_, (own[at] for own in flags)))


def union(flags: Sequence[Column]) -> Column:
    return each(flags[0].count, lambda at: functools.reduce(operator.or_, (own[at] for own in flags)))


def as_flags(geometry: Geometry, owner: Owner, chosen: Column | None) -> Column:
    return chosen or filled(geometry.count(owner), 1)


def flags_of(geometry: Geometry, group: Pattern, owner: Owner) -> Column:
    """As `select`, with flags even for an empty group."""
    return as_flags(geometry, owner, select(geometry, group, owner))


def is_chosen(chosen: Column | None, at: Value) -> Value:
    """Inside a kernel."""
    return ir.lift(True) if chosen is None else ir.ne(chosen[at], 0)


def known_fields(geometry: Geometry, group: Pattern, *, guesses_numbers: bool = False) -> list[Field] | None:
    """The volumes' primitives that a group picks, if that is known while tracing: by name, by group, and by number
    if there are no others."""
    every = fields({key: volume.kind for key, volume in geometry.volumes.items()})
    if not group or not every:
        return every
    unknown_terms = [] if group.owner in (None, Owner.PRIMITIVE) else [group.text]

    def hits(number: int, field: Field, term: str) -> Value:
        comparison, groups = Comparison.of(term), geometry.volumes[field.key].kind.groups
        if is_numbers(term) and (geometry.is_only_volumes or guesses_numbers):
            return _among(ir.lift(number), term)
        if comparison and comparison.name == "name" and comparison.test in ("=", "==", "!="):
            names = [field.name] if geometry.volume_rows else [field.name, field.key]
            found = any(fits(text, name) for text in comparison.texts() for name in names)
            return ir.lift(found != (comparison.test == "!=") and (any(each.name for each in every)))
        is_others = any(_knows(geometry, owner, term) for owner in GROUP_CLASSES if owner is not Owner.PRIMITIVE)
        unknown_terms.extend([term] * bool(comparison or is_numbers(term) or is_others))
        return ir.lift(term == "*" or not set(group_names(term, groups)).isdisjoint(groups))

    chosen = [each for at, each in enumerate(every) if _combined(group.text, functools.partial(hits, at, each)).literal]
    return None if unknown_terms and geometry.volume_rows else chosen


def known_volumes(geometry: Geometry, group: Pattern) -> list[str] | None:
    """The same as keys, if they are whole volumes."""
    if (chosen := known_fields(geometry, group)) is None:
        return None
    keys = list(dict.fromkeys(field.key for field in chosen))
    if len(chosen) == sum(geometry.volumes[key].kind.primitives for key in keys):
        return keys
    if not geometry.volume_rows:
        raise Error(f"group {group.text!r}: picking only some components of a volume is not supported")
    return None


@dataclass
class Element:
    """An element by its number, inside a kernel. It is in no group that does not exist, as in VEX."""

    geometry: Geometry
    owner: Owner
    number: Value
    fed: Fed | None = field(default=None, kw_only=True)

    @property
    def known_as(self) -> Value:
        """Its number before other primitives were converted to polygons."""
        sources = self.geometry.columns.get(SOURCES[self.owner]) if self.owner in SOURCES else None
        return sources[self.number] if sources else self.number

    def find(self, name: str) -> Value | None:
        if name in (NUMBER_NAMES.get(self.owner), ANY_NUMBER, f"{INTRINSIC}indexorder"):
            return self.known_as
        if name.startswith(INTRINSIC):
            from vopgen.algorithms.intrinsics import intrinsic  # which needs much that needs this module

            found = intrinsic(self.geometry, name.removeprefix(INTRINSIC), self.number)
            return found if self.owner is Owner.PRIMITIVE and isinstance(found, Value) else None
        if self.owner is Owner.EDGE:
            flags = self.geometry.column(Owner.VERTEX, name) if is_hidden(name) else None
            return flags[self.number] if flags else None
        return self.geometry.columns[self.owner, name][self.number] if self.geometry.type_of(self.owner, name) else None

    def groups(self) -> list[str]:
        return self.geometry.groups(self.owner)

    def lacks(self, term: str, problem: str) -> Value:
        """Whether it is a member after all, of a group or by an attribute that its class does not have."""
        return ir.lift(False)

    def among(self, term: str, owner: Owner) -> Value:
        """Whether it touches what a term picks from another class."""
        with ir.outside():
            chosen = select(self.geometry, Pattern(term, owner, lambda _: None, self.fed), self.owner)
        return is_chosen(chosen, self.number)


@dataclass
class FieldElement(Element):
    """One that a node's group field tests. There, a term may be about another class, and a stray name is a warning."""

    warn: Callable[[str], None]

    def find(self, name: str) -> Value | None:
        if (self.owner, name) == (Owner.PRIMITIVE, "P") and not self.geometry.type_of(self.owner, name):
            return topology_tables(self.geometry).centre(self.geometry.positions.table, self.number)
        return super().find(name)

    def groups(self) -> list[str]:
        return list(dict.fromkeys(name for owner in GROUP_CLASSES for name in self.geometry.groups(owner)))

    def lacks(self, term: str, problem: str) -> Value:
        others = [owner for owner in GROUP_CLASSES if owner is not self.owner and _knows(self.geometry, owner, term)]
        if others and self.owner in GROUP_CLASSES:
            return self.among(term, others[0])
        if self.geometry.volume_rows or not (self.geometry.volumes and term.startswith("@name")):
            self.warn(f"group: {problem}")
        return ir.lift(False)


def in_group(pattern: str, element: Element) -> Value:
    return _combined(pattern, functools.partial(_hits, element))


def _combined(pattern: str, hits: Callable[[str], Value]) -> Value:
    member = ir.lift(pattern.lstrip().startswith("^"))
    for term in _terms(pattern):
        with located(f"group {term[:60]!r}"):
            bare, removes, negates = signs(term)
            found = ~hits(bare) if negates else hits(bare)
            member = member & ~found if removes else member | found
    return member


def _terms(pattern: str) -> Iterator[str]:
    """Numbers in a row count as one term, as do edges, since a selection by hand may have thousands."""
    for kind, run in itertools.groupby(TERM.findall(pattern), lambda term: is_numbers(term) or _spelled_class(term)):
        terms = list(run)
        yield from [" ".join(terms)] if kind else terms


def _spelled_class(term: str) -> Owner | None:
    """That of a term such as `p0-1`, `0e2` or `0v2`."""
    if parts := OF_PRIMITIVES.fullmatch(term):
        return Owner.EDGE if parts[2] == "e" else Owner.VERTEX
    return Owner.EDGE if PATH.fullmatch(term) else None


def _spelled(geometry: Geometry, terms: Sequence[str], vertex: Value) -> Value:
    """Whether a vertex, or the half-edge that leaves it, is among those that such terms give."""
    mesh, found = geometry.topology, ir.lift(False)
    parts = [each for each in map(OF_PRIMITIVES.fullmatch, terms) if each]
    paths = [list(map(int, each[1].split("-"))) for each in map(PATH.fullmatch, terms) if each]
    if pairs := [pair for path in paths for pair in itertools.pairwise(path)]:
        with ir.outside():
            these, those = map(constants, zip(*pairs, strict=True))
            flags = Edges.between(these, those, geometry.count()).flags(geometry)
        found = ir.ne(flags[vertex], 0)
    primitive = vertex_primitives(mesh)[vertex]
    for places in dict.fromkeys(part[3] for part in parts):
        is_there = ir.lift(True) if places == "*" else _among(vertex - mesh.offsets[primitive], places)
        found |= is_there & _among(primitive, " ".join(part[1] for part in parts if part[3] == places))
    return found


def _knows(geometry: Geometry, owner: Owner, term: str) -> bool:
    if term == "*" or is_numbers(term) or _spelled_class(term):
        return _spelled_class(term) is owner
    if comparison := Comparison.of(term):
        if comparison.name.startswith(INTRINSIC):
            return owner is Owner.PRIMITIVE
        return comparison.name == NUMBER_NAMES.get(owner) or bool(geometry.type_of(owner, comparison.name))
    return not set(group_names(term, geometry.groups(owner))).isdisjoint(geometry.groups(owner))


def _hits(element: Element, term: str) -> Value:
    if term == "*":
        return ir.lift(True)
    if spelled := _spelled_class(term.partition(" ")[0]):
        if element.owner not in GROUP_CLASSES:
            raise Error(f"edges and vertices cannot pick from the class {element.owner.value!r}")
        with ir.outside():
            flags = each(element.geometry.count(spelled), functools.partial(_spelled, element.geometry, term.split()))
            flags = Edges.of(element.geometry, flags).flags(element.geometry) if spelled is Owner.EDGE else flags
            flags = converted(element.geometry, flags, spelled, element.owner)
        return is_chosen(flags, element.number)
    if is_numbers(term):
        is_edge = element.owner is Owner.EDGE
        return element.among(term, Owner.PRIMITIVE) if is_edge else _among(element.known_as, term, element.fed)
    if element.owner is Owner.EDGE and re.fullmatch(r"p\d+", term) and term not in element.groups():
        return element.among(term[1:], Owner.POINT)
    if comparison := Comparison.of(term):
        if (held := element.geometry.column(element.owner, comparison.name)) and held.form.cell_bits > ir.bits():
            with ir.outside():
                flags = each(held.count, lambda at: _compare(held[at], comparison, element.fed), like=held)
            return ir.ne(flags[element.number], 0)
        if (value := element.find(comparison.name)) is None:
            return element.lacks(term, f"there is no attribute {comparison.name!r}")
        return _compare(value, comparison, element.fed)
    member, known = ir.lift(False), element.groups()
    for name in group_names(term, element.geometry.groups(element.owner)) or group_names(term, known):
        flag = element.find(group_key(element.owner, name)[1])
        problem = unknown(f"{element.owner} group", name, known) if re.fullmatch(r"\w+", name) else _stray(name)
        member |= element.lacks(name, problem) if flag is None else ir.ne(flag, 0)
    return member


def _stray(term: str) -> str:
    what = f"{term!r} is no number, test or name, and" if term else "a ! or ^ that a space follows"
    return f"{what} stands for nothing. Spaces part the terms, which add up; `A ^!B` picks what is in both"


def _among(number: Value, text: str, fed: Fed | None = None) -> Value:
    if not (table := fed and fed.value(text, Type.INT)):
        listed = list(ranges(text))
        if len(listed) <= _MOST_SPELT_OUT or number.is_constant or max(map(max, listed)) >= INT_MAX:
            return functools.reduce(operator.or_, (is_in_range(number, *each) for each in listed))
        with ir.outside():
            table = constants(range_table(text))

    def test(i: Value, found: Value) -> list[Value]:
        return [found | is_in_range(number, *(table[i * 4 + word] for word in range(1, 5)))]

    first = table[0] * 4 + 1
    bounds_passed = count_below(table, number, first, ir.size(table.table), or_equal=True) - first
    return ir.repeat(table[0], [ir.ne(bounds_passed & 1, 0)], test)[0]


def _compare(value: Value, comparison: Comparison, fed: Fed | None) -> Value:
    test = comparison.test
    if value.type is Type.DICT:
        raise Error(f"the attribute {comparison.name!r} is a dict, which cannot be compared")
    if value.type is Type.STRING:
        found, texts = ir.lift(False), comparison.texts()
        if table := fed and fed.value(comparison.value, Type.STRING):
            (found,) = ir.repeat(ir.size(table.table), [found], lambda i, found: [found | ir.eq(value, table[i])])
        for text in () if table else texts:
            wanted = ir.text(text)
            found |= ir.ne(fits_wildcards.value(wanted, value), 0) if has_wildcards(text) else ir.eq(value, wanted)
    elif value.type is Type.INT and test in ("=", "==", "!="):
        found = _among(value, comparison.value, fed)
    else:
        part = ir.components(value)[comparison.place_in(value.type)]
        number = fed.value(comparison.value, Type.FLOAT) if fed else None
        return _TESTS[test](ir.to_float(part), ir.lift(comparison.number() if number is None else number))
    return ~found if test == "!=" else found
