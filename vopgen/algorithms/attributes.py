"""Finding, setting and renaming attributes."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.connectivity import point_vertices, vertex_primitives
from vopgen.algorithms.derive import at_default
from vopgen.algorithms.runs import Lists
from vopgen.errors import Error, Lacking, located, unknown
from vopgen.geometry import Attribute, group_key
from vopgen.ir import Value
from vopgen.library.conversion import conversion_cost, convert, described
from vopgen.patterns import matching
from vopgen.program import Column, Form, Geometry, concat, each, filled, indices, require, take
from vopgen.program.casts import widened
from vopgen.program.geometry import form_of
from vopgen.program.maps import Output, kernel_over
from vopgen.types import Owner, Type

KEYS = (Type.INT, Type.STRING)  # the types by which elements are matched
NUMBERS = (Type.FLOAT, Type.INT, Type.VECTOR2, Type.VECTOR, Type.VECTOR4)
PRECEDENCE = (Owner.VERTEX, Owner.POINT, Owner.PRIMITIVE, Owner.DETAIL)
_RIVALS = {Owner.POINT: Owner.VERTEX, Owner.VERTEX: Owner.POINT}


def assign(
    geometry: Geometry,
    owner: Owner,
    name: str,
    values: Column | Callable[[Value], Value],
    within: Column | None = None,
    attribute: Attribute | None = None,
) -> Geometry:
    """Set or add an attribute, from a column or a kernel. Elements not `within` keep their values, or get the default.

    Points and vertices cannot share a name, so an attribute of the other class gives way.
    """
    column = values if isinstance(values, Column) else each(geometry.count(owner), values)
    if name == "P" and (owner is Owner.VERTEX or (owner is Owner.POINT and column.form.at(32) != Form(Type.VECTOR))):
        raise Error("'P' must stay a vector on the points")
    result = geometry.with_column(owner, name, column, attribute)
    if within:
        kept, before = result.attributes[owner, name], found(geometry, owner, name, (owner, _RIVALS.get(owner, owner)))
        before = conformed(before, kept) if before and _can_be(before, kept) else None
        result = result.with_column(
            owner, name, either(within, result.columns[owner, name], before or at_default(kept, column.count)), kept
        )
    return result.without([(_RIVALS[owner], name)]) if owner in _RIVALS else result


def either(flags: Column, chosen: Column, otherwise: Column) -> Column:
    """The rows of one column where there are flags, and else those of another."""
    if chosen.form.items:
        return take(concat([otherwise, chosen]), each(flags.count, lambda at: at + flags[at] * otherwise.count))
    chosen = widened(chosen, otherwise.bits, otherwise.name)
    return each(chosen.count, lambda at: ir.select(ir.ne(flags[at], 0), chosen[at], otherwise[at]), like=chosen)


def with_group(geometry: Geometry, owner: Owner, name: str, flags: Column) -> Geometry:
    return geometry.with_column(*group_key(owner, name), flags)


def required(geometry: Geometry, owner: Owner, name: str, types: Collection[Type], parm: str) -> Column:
    """The column of an attribute that a parm names, which must have one of some types."""
    with located(f"parm {parm}"):
        if not (column := geometry.column(owner, name)):
            raise Lacking(missing(geometry, owner, name))
        if geometry.type_of(owner, name) not in types:
            raise Error(f"the attribute {name!r} must be {' or '.join(map(described, types))}")
    return column


def missing(geometry: Geometry, owner: Owner, name: str) -> str:
    """Word the lack of an attribute, which has often only the wrong class."""
    if others := [each for each in PRECEDENCE if geometry.column(each, name)]:
        return f"{name!r} is a {others[0]} attribute, and no {owner} attribute; an Attribute Promote can move it"
    return unknown(f"{owner} attribute", name, [each for each in geometry.names(owner) if " " not in each])


def require_as_many_points(first: Geometry, other: Geometry) -> None:
    """For two inputs whose points are matched by number."""
    require(first.count().equals(other.count()), "its inputs have {:,} and {:,} points", first.count(), other.count())


def found(geometry: Geometry, owner: Owner, name: str, among: Iterable[Owner] = PRECEDENCE) -> Column | None:
    """An attribute as a class sees it: its own, or else that of the first element of another which each one touches."""
    for other in (owner, *among):
        if column := geometry.column(other, name):
            if other is owner:
                return column
            return take(column, first_touching(geometry, other, owner), geometry.attributes[other, name].default)
    return None


def first_touching(geometry: Geometry, source: Owner, target: Owner) -> Column:
    """For each element of the target class, one of the source class; -1 if it touches none."""
    if Owner.DETAIL in (source, target):
        return filled(geometry.count(target), 0)
    mesh = geometry.topology
    if target is Owner.VERTEX:
        return of_vertices(geometry, source)
    lists = (
        point_vertices(mesh, geometry.count())
        if target is Owner.POINT
        else Lists(mesh.offsets, of_vertices(geometry, Owner.VERTEX))
    )
    return take(of_vertices(geometry, source), each(geometry.count(target), lists.first), (-1,))


def of_vertices(geometry: Geometry, owner: Owner) -> Column:
    """The element of a class that each vertex belongs to."""
    mesh = geometry.topology
    if owner is Owner.PRIMITIVE:
        return vertex_primitives(mesh)
    if owner is Owner.DETAIL:
        return filled(mesh.points.count, 0)
    return mesh.points if owner is Owner.POINT else indices(mesh.points.count)


def conformed(column: Column, attribute: Attribute) -> Column:
    """The same values as another type, in the attribute's width or else in their own, if that is more."""
    column = column.at(max(column.bits, attribute.bits))
    if column.form.at(32) == form_of(attribute).at(32):
        return column
    if not _can_be(column, attribute):
        forms = column.form, form_of(attribute)
        kinds = (f"an array of {form.items}" if form.items else described(form.type) for form in forms)
        raise Error("is {} in one input and {} in another".format(*kinds))
    with kernel_over(column.count, column.bits) as kernel:
        block = ir.trace(lambda: [convert(replace(column, name="")[ir.index()], attribute.type)])
    return kernel.finish(block, [Output(block.results[0], bits=column.bits)])[0]


def _can_be(column: Column, attribute: Attribute) -> bool:
    is_plain = not (column.form.items or attribute.is_array or column.type.is_interned or attribute.type.is_interned)
    return column.form.at(32) == form_of(attribute).at(32) or (
        is_plain and conversion_cost(column.type, attribute.type) < 1e9
    )


def renamed(pattern: str, new_pattern: str | None, names: Iterable[str]) -> dict[str, str]:
    """The names that fit a pattern, each with its new name. A wildcard there stands for what the old one fitted."""
    chosen = matching(pattern, names)
    if new_pattern is None:
        return {name: name for name in chosen}
    words = [word for word in pattern.replace(",", " ").split() if not word.startswith("^")]
    if len(new_words := new_pattern.replace(",", " ").split()) != len(words):
        raise Error(f"{pattern!r} cannot be renamed to {new_pattern!r}: each name needs one new name")
    new_names = {}
    for word, new_word in zip(words, new_words, strict=True):
        for name in matching(word, chosen):
            parts = re.fullmatch(re.escape(word).replace(r"\*", "(.*)").replace(r"\?", "(.)"), name)
            filling = iter(parts.groups() if parts else ())
            new_names[name] = re.sub(r"[*?]", lambda wildcard: next(filling, wildcard[0]), new_word)  # noqa: B023
            if not new_names[name].isidentifier():
                raise Error(f"{new_names[name]!r} is not a valid name")
    return new_names


def numbers_of(geometry: Geometry, owner: Owner, name: str) -> Column | None:
    column = found(geometry, owner, name)
    return column if column and not (column.form.items or column.type.is_interned or column.type.is_matrix) else None
