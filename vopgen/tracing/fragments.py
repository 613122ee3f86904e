"""Tracing one node into a fragment of a program."""

import functools
import itertools
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from vopgen import ir
from vopgen.algorithms.conversion import as_polygons, limited_to, plain
from vopgen.algorithms.selection import Fed, Pattern
from vopgen.errors import Error, Lacking, Problems, located
from vopgen.geometry import Schema
from vopgen.graph import Parameter
from vopgen.graph.model import Limits
from vopgen.program import Column, Form, Geometry, Scalar, floor, require
from vopgen.program.instructions import Map, Program
from vopgen.program.operations import most_elements
from vopgen.program.tracing import Register, Trace
from vopgen.toolchain.cache import digest
from vopgen.tracing import ramps
from vopgen.tracing.declaration import Late, SopType, Takes
from vopgen.tracing.parms import Class, Fixed, FixedMenu, Group, Ints, Ramp
from vopgen.types import Type

Difference = Literal["order", "chance", "noise"]


class Question(NamedTuple):
    """Something that a trace depends on, besides the schemas of the node's inputs. `cook/asking.py` answers it."""

    kind: str
    name: str = ""
    default: Any = None


class Feed(NamedTuple):
    """An input of a fragment beyond the node's wired ones. `cook/asking.py` supplies each `kind`."""

    kind: str
    name: str
    type: Type | None = None


class Parms:
    """A node's parms while it is traced. `parms.rows` or `parms["rows"]` is one of them.

    A structural parm is a Python value. A number is a `Scalar`, and inside a kernel a `Value`. Only those that are
    read count, so a parm that does not matter may hold anything.
    """

    def __init__(self, declared: SopType, ask: Callable[[Question], Any], limits: Limits) -> None:
        self.declared, self.limits = declared, limits
        self.asked: dict[Question, Any] = {}
        self.feeds: dict[Feed, Any] = {}
        self.remembered: dict[str, Scalar] = {}
        self.warnings: list[str] = []
        self.edited: Schema | None = None  # what its code over points edits, beyond removing them
        self.looks_for: set[int | str] = set()  # the inputs that its code reads, and the attributes that it misses
        self.sure: list[str] = []  # the causes of mistakes that no other input would mend
        self.led_by = 0  # the input without whose points it makes nothing
        self.picks_by_number = False  # so that its result depends on the order of its input's elements
        self.differs_in: Difference | None = None  # from Houdini's result, with these settings
        self.may_narrow = False  # its input's attributes, without a warning
        self.is_volatile = False  # it depends on something that is no answer, so it must be traced every time
        self._ask, self._trace = ask, Trace.current()
        self._taken: dict[tuple[str, Takes], Geometry] = {}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> Any:
        if (parm := self.declared.parm(name)) is None:
            raise KeyError(f"{self.declared.name} declares no parm {name!r}")
        if parm.toggle and not self.known(parm.toggle):
            return None
        if isinstance(parm, Group):
            with located(f"parm {name}"):
                text, is_fed = self.ask(Question("group", name))
            fed = Fed(lambda: self.known(name).strip(), functools.partial(self._group_feed, name)) if is_fed else None
            group = Pattern(text, self[parm.typed_by] if text and parm.typed_by else None, self.warn, fed)
            self.picks_by_number |= group.has_numbers
            return group
        if isinstance(parm, Class):
            return parm.owner(self.known(name))
        if isinstance(parm, Ramp):
            if not (found := self.ask(Question("ramp parm", name))).is_ramp:
                raise Error(f"parm {name}: expected a ramp")
            return ramps.Ramp(name, found, self.table(Feed("ramp parm", name)))
        if parm.type is None:
            return self.known(name)
        value = self.scalar(Feed("parm", name, parm.type))
        if ir.is_building():
            return value.lifted()
        return tuple(floor(value[at]) for at in range(value.type.size)) if isinstance(parm, Ints) else value

    def _group_feed(self, name: str, number: int, type: Type) -> Any:
        if type is Type.FLOAT:
            return self.scalar(Feed("group number", f"{name} {number}", type))
        if type is Type.INT and ir.bits() == 64:
            return self.table(Feed("group long ranges", f"{name} {number}"), type, 64)
        return self.table(Feed("group ranges" if type is Type.INT else "group texts", f"{name} {number}"), type)

    def known(self, name: str) -> Any:
        """Any parm as a Python value. The node is traced again for each value, so do this only where that is few."""
        with located(f"parm {name}"):
            return self.ask(Question("parm", name))

    def bits(self, name: str, geometry: Geometry | None) -> int:
        """A parm of "auto", "32" or "64". Auto is the precision that a geometry prefers, or else the graph's."""
        chosen = self[name] if self.declared.parm(name) else "auto"
        return int(chosen if chosen != "auto" else (geometry and geometry.precision) or self.ask(Question("precision")))

    def is_zero(self, name: str) -> bool:
        """Whether a parm is a plain zero, and no expression or parameter, so that work can be left out."""
        with located(f"parm {name}"):
            return bool(self.ask(Question("zero", name)))

    def is_given(self, name: str) -> bool:
        """Whether the graph gives the parm at all."""
        return bool(self.ask(Question("given", name)))

    def geometry(self, name: str, takes: Takes | None = None) -> Geometry:
        """That of a node which a path names, of a spare input, or of one of the node's `named` wires."""
        feed, takes = Feed("geometry", name), takes or self.declared.takes[-1]
        with self._trace.active():
            if feed not in self.feeds:
                self.feeds[feed] = Geometry.from_registers(self.ask(Question("geometry", name)), self._trace.input)
            if (name, takes) not in self._taken:
                self._taken[name, takes] = _taken(self.feeds[feed], takes)
        return self._taken[name, takes]

    def recall(self, name: str) -> Scalar:
        """A float that `remember` left on the last step of the solver around the node; at first, 0."""
        return self.scalar(Feed("memory", name, Type.FLOAT))

    def remember(self, name: str, value: Scalar) -> None:
        self.remembered[name] = value

    def warn(self, message: str) -> None:
        """Tell users once, if this trace is ever run for good."""
        self.warnings.append(message)

    def ask(self, question: Question) -> Any:
        if question not in self.asked:
            with ir.outside(), self.surely():
                self.asked[question] = self._ask(question)
        return self.asked[question]

    @contextmanager
    def surely(self) -> Iterator[None]:
        """What goes wrong inside does not depend on the node's inputs, so a check reports it behind other problems."""
        try:
            yield
        except Error as error:
            self.sure += error.problems
            raise

    def scalar(self, feed: Feed) -> Scalar:
        assert feed.type
        if feed not in self.feeds:
            self.feeds[feed] = Scalar(self._trace.input(), feed.type, feed.name.rpartition("/")[2])
        value: Scalar = self.feeds[feed]
        return value

    def table(self, feed: Feed, type: Type = Type.FLOAT, bits: int = 32) -> Column:
        if feed not in self.feeds:
            with self._trace.active():
                self.feeds[feed] = replace(Column.sized(self._trace.input(), Form(type, bits=bits)), name=feed.kind)
        column: Column = self.feeds[feed]
        return column

    def find(self, name: str, default: Parameter | None = None) -> Parameter | None:
        """What `ch(name)` would read, without its numbers. A `default` declares it as a parameter if there is none."""
        found: Parameter | None = self.ask(Question("channel", name, default))
        return found


class TraceError(Error):
    def __init__(self, problems: Sequence[str], causes: Sequence[str]) -> None:
        super().__init__(*problems)
        self.sure = [problem for problem in problems if problem.endswith(tuple(causes))]


class Shape(NamedTuple):
    """Among the arguments of a `Late`, a geometry or a scalar that the program gives."""

    schema: Schema | None


@dataclass(frozen=True)
class Fragment:
    """A node as a program. That takes the values of its inputs and then its feeds.

    It gives the values of each of `schemas`, or of the arguments of `late`, and then each number that it `remembers`.
    """

    pickled: bytes
    key: str
    asked: dict[Question, Any]
    feeds: tuple[Feed, ...]
    schemas: tuple[Schema, ...]
    late: Late | None
    remembers: tuple[str, ...]
    warnings: tuple[str, ...]
    reads_time: bool
    does_work: bool
    is_volatile: bool
    edited: Schema | None
    looks_for: frozenset[int | str]
    picks_by_number: bool
    differs_in: Difference | None
    lacks: tuple[str, ...]  # why it can only pass on an empty input

    @functools.cached_property
    def program(self) -> Program:
        program: Program = pickle.loads(self.pickled)
        return program


def trace_node(
    declared: SopType, schemas: Sequence[Schema | None], ask: Callable[[Question], Any], limits: Limits
) -> Fragment:
    token = most_elements.set(limits.elements)
    try:
        with Trace().active() as trace:
            inputs = [Geometry.from_registers(schema, trace.input) if schema else None for schema in schemas]
            parms, lacks = Parms(declared, ask, limits), tuple[str, ...]()
            try:
                _check_fixed(parms)
                pairs = zip(inputs, itertools.chain(declared.takes, itertools.repeat(declared.takes[-1])), strict=False)
                result = declared.function(parms, *(each and _taken(each, takes) for each, takes in pairs))
            except Error as error:
                if not (
                    isinstance(error, Lacking) and inputs and (result := inputs[parms.led_by]) and not result.volumes
                ):
                    raise TraceError(error.problems, parms.sure) from None
                require(result.count().equals(0), str(error).replace("{", "{{").replace("}", "}}"))
                lacks = error.problems
            late = result if isinstance(result, Late) else None
            values = late.arguments if late else result if isinstance(result, tuple) else (result,)
            values = [_with_precision(value, inputs) for value in values]
            values = [plain(value) if isinstance(value, Geometry) else value for value in values]
            late = late or _unless_volumes_agree(values)
            outputs = [register for value in (*values, *parms.remembered.values()) for register in _registers(value)]
            program = trace.finish(outputs)
            _warn_of_lost_bits(parms, inputs, values, program)
    finally:
        most_elements.reset(token)
    shapes = [
        Shape(value.schema) if isinstance(value, Geometry) else Shape(None) if isinstance(value, Scalar) else value
        for value in values
    ]
    return Fragment(
        pickled := pickle.dumps(program),
        digest(pickled),
        parms.asked,
        tuple(parms.feeds),
        () if late else tuple(shape.schema for shape in shapes),  # type: ignore[misc]
        late and late._replace(arguments=shapes),
        tuple(parms.remembered),
        tuple(dict.fromkeys(parms.warnings)),
        program.reads_time,
        any(op.does_work for op in program.ops()),
        parms.is_volatile,
        parms.edited,
        frozenset(parms.looks_for),
        parms.picks_by_number,
        parms.differs_in,
        lacks,
    )


def _unless_volumes_agree(results: Sequence[Geometry]) -> Late | None:
    """The engine settles the volumes of whatever is late. If they have only moved, a check can go on."""
    if all(each.agrees() for each in results):
        return None
    return Late(_as_they_are, results, 0 if len(results) == 1 and results[0].agrees(first=4) else None)


def _as_they_are(_: object, *results: Any) -> tuple[Any, ...]:
    return results


def _with_precision(result: Any, inputs: Sequence[Geometry | None]) -> Any:
    inherits = isinstance(result, Geometry) and not result.precision and inputs and inputs[0]
    return replace(result, precision=inherits.precision) if inherits else result


def _warn_of_lost_bits(
    parms: Parms, inputs: Sequence[Geometry | None], results: Sequence[Any], program: Program
) -> None:
    """Of the 64-bit attributes that it works out in 32, whether it then stores them in 64 or not."""
    names = [op.loses for op in program.ops() if isinstance(op, Map) and op.loses]
    for key, held in inputs[0].attributes.items() if inputs and inputs[0] and not parms.may_narrow else ():
        made = [each.attributes.get(key, held) for each in results if isinstance(each, Geometry) and not each.volumes]
        names += [key[1] for each in made if each.bits < held.bits and each[:2] == held[:2]]
    for name in names:
        parms.warn(f"it works out the 64-bit attribute {name!r} in 32 bits, which keep about 7 digits")


def _taken(geometry: Geometry, takes: Takes) -> Geometry:
    return as_polygons(geometry) if isinstance(takes, str) else limited_to(geometry, takes)


def _registers(value: Any) -> list[Register]:
    return value.registers() if isinstance(value, Geometry) else [value.register] if isinstance(value, Scalar) else []


def _check_fixed(parms: Parms) -> None:
    """An instance of a multiparm is for its SOP to ask about, by reading it."""
    problems = Problems()
    for name, parm in parms.declared.parms.items():
        with problems.at():
            if "#" not in name and (isinstance(parm, FixedMenu) or (isinstance(parm, Fixed) and parm.matters(parms))):
                parms.known(name)
    problems.raise_any()
