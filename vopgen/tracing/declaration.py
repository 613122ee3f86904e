"""Declaring a SOP. Checking, import, the reference and the tests all come from the declaration."""

import functools
import importlib
import inspect
import pkgutil
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal, NamedTuple, TypeVar

from vopgen.errors import Error, Problems, unknown
from vopgen.geometry.primitives import ANY_TYPE, POLYGONS, Types
from vopgen.graph import Sop
from vopgen.graph.channel_names import find_channel, with_component
from vopgen.patterns import matches
from vopgen.toolchain.memo import remembered
from vopgen.tracing.parms import Count, Parm

Function = TypeVar("Function", bound=Callable[..., Any])
Order = Literal["confirmed", "unconfirmed", "different"]
AS_POLYGONS: Final = "as polygons"
# The types of primitive that a SOP gets as they are, or that all reach it as fine polygons.
Takes = Types | Literal["as polygons"]
EVERYTHING = "point vertex primitive detail groups"
_declared: dict[str, "SopType"] = {}
_homes: dict[str, str] = {}  # the module that declared each
_LAYOUT = re.compile(
    r"(stdswitcher|folder|sepparm|_?separator|_?label)[0-9_]*|parmgroup_\w+|\w+folder[0-9_]*|\w+_spacerparm\d*"
    r"|num_visualizers|vis_(active|data)\d+"
)
_NUMBERS = re.compile(r"\d+")


@dataclass(frozen=True)
class SopType:
    name: str
    function: Callable[..., Any]
    inputs: tuple[int, int | None]  # how many it needs, and how many it takes
    parms: Mapping[str, Parm]
    ignored: str  # a pattern of the parms that do not change the result
    takes_any_parm: bool  # as a spare one, for code and expressions to read
    order: Order | None  # whether the elements that it makes are numbered as Houdini's are; None if it makes none
    is_pulling: bool  # the engine cooks it, and it asks for its own inputs
    takes: tuple[Takes, ...] = (ANY_TYPE,)  # for each input. The last is for all further ones too
    keeps: str = EVERYTHING  # which of its first input's attributes and groups it carries over
    examples: Sequence[Mapping[str, Any]] = ()  # settings that tests try, beside the defaults
    may_skip_frames: bool = False  # whether it may be cooked at a frame, and one of its inputs not

    @property
    def summary(self) -> str:
        return inspect.getdoc(self.function) or ""

    def parm(self, name: str) -> Parm | None:
        """An instance of a multiparm, such as `pt3`, is declared as `pt#`."""
        if name in self.parms:
            return self.parms[name]
        patterns = [f"{name[: found.start()]}#{name[found.end() :]}" for found in _NUMBERS.finditer(name)]
        return next((self.parms[each] for each in (*patterns, _NUMBERS.sub("#", name)) if each in self.parms), None)

    def ignores(self, name: str) -> bool:
        return (matches(self.ignored, name) or is_layout(name)) and not self.parm(name)

    def count_short_of(self, name: str, given: Mapping[str, Any]) -> str | None:
        """For an instance of a multiparm, the parm that counts it, if that is given a number which leaves it out."""
        counter, pattern, number = "", _NUMBERS.sub("#", name), _NUMBERS.search(name)
        for each, parm in self.parms.items():
            if isinstance(parm, Count):
                counter, first, count = each, parm.first, given.get(each, parm.default)
            elif counter and number and each == pattern and isinstance(count, int):
                return None if int(number[0]) in range(first, first + count) else counter
        return None


def is_layout(name: str) -> bool:
    """Houdini saves tabs, separators, labels and visualizers as if they were parms."""
    return bool(_LAYOUT.fullmatch(name))


def sop(
    names: str,
    *,
    inputs: int | tuple[int, int | None] = 0,
    parms: Mapping[str, Parm] | None = None,
    ignored: str = "",
    takes_any_parm: bool = False,
    order: Order | None = None,
    takes: Takes | tuple[Takes, ...] = POLYGONS,
    keeps: str = EVERYTHING,
    examples: Sequence[Mapping[str, Any]] = (),
    may_skip_frames: bool = False,
) -> Callable[[Function], Function]:
    """Declare a SOP under one or more of Houdini's names, such as "fuse::2.0".

    The function takes its `Parms` and its inputs, with None for one that is not wired. If it takes any number, they
    come without gaps. It returns a `Geometry`, a tuple with one for each output, or `Late`.

    A generator is cooked by the engine instead, and takes a `Cooking`: see `vopgen/cook/engine.py`.
    """

    def declare(function: Function) -> Function:
        span = (inputs, inputs) if isinstance(inputs, int) else inputs
        for name in names.split():
            assert name not in _declared, name
            is_pulling = inspect.isgeneratorfunction(function)
            each_takes = (ANY_TYPE,) if is_pulling else takes if isinstance(takes, tuple) else (takes,)
            facts = ignored, takes_any_parm, order, is_pulling, each_takes, keeps, examples, may_skip_frames
            _declared[name] = SopType(name, function, span, parms or {}, *facts)
            _homes[name] = _module_being_imported()
        return function

    return declare


class Late(NamedTuple):
    """A SOP's result whose schema depends on its data, as a file's does.

    Once the geometries are cooked and the scalars known, the engine calls a module's `function` with its `Runtime`
    and those, and that returns the cooked result. `guess` stands in for it during a check.
    """

    function: Callable[..., Any]
    arguments: Sequence[Any]  # geometries, scalars, and plain values
    guess: int | None = None  # the place of a geometry among them
    may_add: bool = False  # attributes or groups to that, so a check cannot tell that one is missing


class _Types(Mapping[str, SopType]):
    """A module is imported only for a graph that uses one of its types, since all of them take a while."""

    def __getitem__(self, name: str) -> SopType:
        if name not in _declared:
            importlib.import_module(_modules()[name])
        return _declared[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_modules() | _declared)

    def __len__(self) -> int:
        return len(_modules() | _declared)


@functools.cache
def _modules() -> dict[str, str]:
    """The module that declares each of vopgen's own types."""

    def find() -> dict[str, str]:
        families = importlib.import_module("vopgen.sops")
        for module in pkgutil.iter_modules(families.__path__):
            importlib.import_module(f"{families.__name__}.{module.name}")
        return {name: home for name, home in _homes.items() if home.startswith("vopgen.sops.")}

    return remembered(["the modules of SOPs"], find)


def _module_being_imported() -> str:
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


@functools.cache
def sop_types() -> Mapping[str, SopType]:
    return _Types()


def whole_parms(node: Sop, parms: Mapping[str, Any]) -> Mapping[str, Any]:
    """A node's parms, with each component such as `ty` put into its vector. A scene saves vectors whole."""
    if node.is_from_scene or not (declared := sop_types().get(node.type)):
        return parms

    def size_of(name: str) -> int:
        return (parm.type.size if parm.type else 1) if (parm := declared.parm(name)) else int(declared.ignores(name))

    whole = dict(parms)
    for name in parms:
        if (found := find_channel(name, size_of)) and found[0] != name and (parm := declared.parm(found[0])):
            before = whole.get(found[0], parm.default)
            whole[found[0]] = with_component(before, size_of(found[0]), found[1], whole.pop(name))
    return parms if whole.keys() == parms.keys() else whole


def checked_type(node: Sop) -> SopType:
    """A node's type, if that declares or ignores each of its parms, and nothing else is wrong with it."""
    problems = Problems()
    problems.found += node.problems
    with problems.at():
        declared = sop_type(node.type, may_be_misspelled=not node.is_from_scene)
        for name in () if declared.takes_any_parm else node.parms:
            if not declared.parm(name) and not declared.ignores(name):
                is_saved = node.is_from_scene  # so that the name is no slip of the pen
                refusal = f"the parm {name!r} is not supported" if is_saved else unknown("parm", name, declared.parms)
                problems.add(f"{node.type.rpartition('/')[2]}: {refusal}")
            elif not node.is_from_scene and (counter := declared.count_short_of(name, node.parms)):
                problems.add(f"parm {name} lies beyond the count in {counter!r}")
    problems.raise_any()
    return declared


def sop_type(name: str, *, may_be_misspelled: bool = True) -> SopType:
    types = sop_types()
    if name in types:
        return types[name]
    category, _, bare = name.rpartition("/")
    alike = [each.rpartition("/")[2] for each in types if each.rpartition("/")[0] == category]
    refusal = f"the {bare} {category.upper() or 'SOP'} is not supported"
    if versions := [each for each in alike if each.partition("::")[0] == bare.partition("::")[0]]:
        raise Error(f"{refusal}; {' and '.join(versions)} {'are' if versions[1:] else 'is'}")
    hint = unknown_sop(bare, alike).partition(";")[2] if may_be_misspelled else ""
    raise Error(f"{refusal}{';' if hint else ''}{hint}")


def unknown_sop(name: str, known: Collection[str], what: str = "SOP") -> str:
    """Users often give the label that Houdini's menus show, such as `Transform` for `xform`."""
    short = re.sub(r"[\s_]", "", name.lower()).replace("andtransform", "xform").replace("attribute", "attrib")
    meant = [each for each in (short, short.replace("transform", "xform")) if each in known]
    return f"unknown {what} {name!r}; did you mean {meant[0]!r}?" if meant else unknown(what, name, known)
