"""Attribute String Edit."""

import re

import numpy as np

from vopgen.data import Array
from vopgen.errors import Error
from vopgen.library import regular_expressions
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, host
from vopgen.tracing import ANY_TYPE, Count, Parms, Text, Toggle, optional, sop
from vopgen.types import Owner, Type

_LISTS = {
    Owner.DETAIL: ("detailattribs", "detailattriblist"),
    Owner.PRIMITIVE: ("primitiveattribs", "primattriblist"),
    Owner.POINT: ("pointattribs", "pointattriblist"),
    Owner.VERTEX: ("vertexattribs", "vertexattriblist"),
}
_WILDCARD = re.compile(r"[*?](?:\((\d+)\))?")


def _renamed(text: str, old: str, new: str) -> str:
    """By the first word that fits. A wildcard in the new one takes what the next old one fitted, or `*(n)` the nth."""
    for word, new_word in zip(old.split(), new.split() or [""], strict=False):
        pattern = re.escape(word).replace(r"\*", "(.*?)").replace(r"\?", "(.)")
        if fitted := regular_expressions.groups.compute(f"^{pattern}$", text):
            parts, (first, *rest) = fitted[1:], _WILDCARD.split(new_word)
            numbers = [int(number or at) for at, number in enumerate(rest[::2])]
            return first + "".join(
                "".join(parts[n : n + 1]) + after for n, after in zip(numbers, rest[1::2], strict=True)
            )
    return text


@host(Type.STRING)
def _edited(texts: Array, *, old: str, new: str, is_regular: bool, is_global: bool) -> Array:
    def edit(text: str) -> str:
        return (
            regular_expressions.replace.compute(old, new, text, int(not is_global))
            if is_regular
            else _renamed(text, old, new)
        )

    distinct, which = np.unique(np.asarray(texts, str), return_inverse=True)
    return np.array([*map(edit, distinct.tolist())], object)[which]


def _filtered(parms: Parms, texts: Column) -> Column:
    for n in (n for n in parms.filters if parms[f"filter{n}"] and parms[f"from{n}"]):
        texts = replaced_texts(parms, n, texts, is_regular=parms[f"regex{n}"])
    return texts


def replaced_texts(parms: Parms, n: int, texts: Column, *, is_regular: bool = False) -> Column:
    """By one instance of the parms `from#` and `to#`."""
    old, new = parms[f"from{n}"], parms[f"to{n}"]
    if not is_regular and "[" in old + new:
        raise Error(f"parm from{n}: ranges in brackets are not supported")
    how = {"old": old, "new": new, "is_regular": is_regular, "is_global": is_regular and parms[f"global{n}"]}
    made: Column = _edited(texts, **how)
    return made.as_long_as(texts.count)


@sop(
    "attribstringedit",
    inputs=1,
    parms={
        **{name: parm for names in _LISTS.values() for name, parm in optional(*names, Text()).items()},
        "filters": Count(1, first=0),
        "filter#": Toggle(True),
        **dict.fromkeys(("regex#", "global#"), Toggle()),
        **dict.fromkeys(("from#", "to#"), Text()),
    },
    ignored="cardswitcher",
    examples=[
        {"primitiveattribs": 1, "primattriblist": "name", "from0": "piece*", "to0": "part_*"},
        {"pointattribs": 1, "vertexattribs": 1, "detailattribs": 1, "regex0": 1, "from0": "e", "to0": "o"},
    ],
    takes=ANY_TYPE,
)
def attribstringedit(parms: Parms, geometry: Geometry) -> Geometry:
    """Replaces the values of string attributes, by wildcards or by regular expressions. An empty list means all."""
    for owner, (_, listed) in _LISTS.items():
        for name in matching(parms[listed].strip() or "*", geometry.names(owner)) if parms[listed] is not None else ():
            if geometry.type_of(owner, name) is Type.STRING:
                geometry = geometry.with_column(owner, name, _filtered(parms, geometry.columns[owner, name]))
    return geometry
