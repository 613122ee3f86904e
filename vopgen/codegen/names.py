"""C++ names and literals. Users' text reaches generated code only through `Names`."""

import functools
import math
import re
from collections import Counter

import numpy as np

from vopgen.ir import Value
from vopgen.resources import TEMPLATES
from vopgen.types import Type

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch
    template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile
    wchar_t while xor xor_eq
"""
_MACROS = "linux unix i386 errno stdin stdout stderr assert offsetof alloca math_errhandling cdecl near far pascal"
_OURS = """
    own_stack
    vopgen fast lanes trees thread element uniforms tables index visit active begin end prepare_all run_all run_some
    stragglers Element Uniforms Tables bits32 bits64 plan limits lane InRuns
    cells narrowed widened Table64
"""


@functools.cache
def _reserved() -> frozenset[str]:
    prelude = "".join(path.read_text(encoding="utf-8") for path in (TEMPLATES / "prelude").iterdir())
    declared = re.findall(r"\b(\w+)\(", prelude) + re.findall(r"\b[A-Z]\w+", re.sub(r"//.*", "", prelude))
    return frozenset([*f"{_KEYWORDS} {_MACROS} {_OURS}".split(), *declared])


class Names:
    """Hands out identifiers that clash with nothing in this scope, the outer ones, the prelude or the language."""

    def __init__(self, outer: "Names | None" = None) -> None:
        self._taken: set[str] = set(outer._taken if outer else _reserved())
        self._counts: Counter[str] = Counter()

    def new(self, hint: str) -> str:
        # Words in capitals may be macros; P and Cd are not.
        words = re.findall(r"[A-Za-z0-9]+", hint)
        stem = "_".join(words)[:48].rstrip("_")
        stem = stem if re.fullmatch(r"[A-Z][a-z0-9]*", stem) else stem.lower()
        stem = stem if stem[:1].isalpha() else f"t{stem}"
        name = stem if words else ""
        while not name or name in self._taken:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem] + 1}" if words else f"t{self._counts[stem]}"
        self._taken.add(name)
        return name


def spell(type: Type) -> str:
    return "Mask" if type is Type.BOOL else "String" if type.is_interned else type.capitalize()


def literal(value: Value, bits: int = 32) -> str:
    parts = ", ".join(map(_number if bits == 32 else _long_number, value.attr))
    return f"{spell(value.type)}{{{parts}}}" if value.type.shape else parts


def _number(number: float) -> str:
    if isinstance(number, bool):
        return str(number).lower()
    if isinstance(number, int):
        return "(-2147483647 - 1)" if number == -(2**31) else str(number)
    if math.isfinite(number):
        return f"{np.float32(number)!s}f"
    return "not_a_number()" if math.isnan(number) else "infinity()" if number > 0 else "-infinity()"


def _long_number(number: float) -> str:
    if isinstance(number, bool) or not math.isfinite(number):
        return _number(number)
    if isinstance(number, int):
        return "(-9223372036854775807LL - 1)" if number == -(2**63) else f"{number}LL"
    return repr(number)
