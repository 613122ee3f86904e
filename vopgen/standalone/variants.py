"""Geometry whose schema is one of a few, as after an animated switch, or while a solver's body adds attributes.

Whatever reads it is traced once for each, and the program chooses as it runs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from vopgen.errors import Error
from vopgen.geometry import Schema
from vopgen.program import Scalar
from vopgen.program.control import finished
from vopgen.program.instructions import Compute, Constant, Require
from vopgen.program.tracing import Register, Trace
from vopgen.standalone.instructions import Baked, Choose
from vopgen.types import Type

MOST_VARIANTS = 32


class Failed(Exception):
    """The instructions so far stop the program whenever it gets here."""


class Refusal(Exception):
    """Something that `vopgen run` can do, and a program cannot."""


class Held(NamedTuple):
    """A geometry's values in a trace. With no schema, they are any values."""

    schema: Schema | None
    registers: Sequence[Register]


NOTHING = Held(None, ())
Form = tuple[tuple[Schema | None, int], ...]  # of several geometries: the schema of each, and how many values it has


class Variant(NamedTuple):
    form: Form
    known: tuple[Any, ...]  # each value that is a constant, and None for the others


Variants = tuple[Variant | None, ...]  # None for one that cannot come about


class Varied(NamedTuple):
    """Some geometries. The first register numbers their variant, and the others are their values end to end."""

    variants: Variants
    registers: Sequence[Register]

    @staticmethod
    def of(*geometries: Held) -> "Varied":
        values = [register for each in geometries for register in each.registers]
        form = tuple((each.schema, len(each.registers)) for each in geometries)
        return Varied((Variant(form, tuple(each.literal for each in values)),), [constant(0), *values])

    @staticmethod
    def from_registers(variants: Variants, registers: Iterator[Register]) -> "Varied":
        """The inverse of `to_registers`."""
        return Varied(variants, [next(registers) if each is None else constant(each) for each in _fixed(variants)])

    @property
    def forms(self) -> list[Form]:
        return [each.form for each in self.variants if each]

    def to_registers(self, variants: Variants) -> list[Register]:
        """As one of some variants, which include its own: the registers in which those may differ."""
        forms = [each and each.form for each in variants]
        numbers = [forms.index(each.form) if each else 0 for each in self.variants]
        tag = self.registers[0]
        if len(possible := {forms.index(form) for form in self.forms}) == 1:
            tag = constant(possible.pop())
        elif numbers != list(range(len(numbers))):
            table = computed("make", *map(constant, numbers))
            tag = computed("component", table, tag)
        values = [tag, *self.registers[1:]]
        places = (at for at, each in enumerate(_fixed(variants)) if each is None)
        return [values[at] if at < len(values) else constant(0) for at in places]

    def held(self, number: int) -> list[Held]:
        """The geometries, given that they are of one variant."""
        variant = self.variants[number]
        assert variant
        pairs = zip(variant.known, self.registers[1:], strict=False)
        values = iter([register if known is None else constant(known) for known, register in pairs])
        return [Held(schema, [next(values) for _ in range(size)]) for schema, size in variant.form]

    def only(self, forms: Sequence[Form]) -> "Varied":
        """The same, for a caller that knows more."""
        return self._replace(variants=tuple(each if each and each.form in forms else None for each in self.variants))

    def each(self, use: Callable[..., "Ports"]) -> "Ports":
        """What a function makes of the geometries, whichever variant they are of."""
        if len(numbers := [at for at, each in enumerate(self.variants) if each]) == 1:
            return use(*self.held(numbers[0]))

        def arm(number: int) -> Ports:
            if number not in numbers:
                raise Failed
            return use(*self.held(number))

        return choose(self.registers[0], [partial(arm, at) for at in range(len(self.variants))])


Ports = dict[str, Varied]


def constant(value: Any) -> Register:
    return Trace.current().emit(Constant(value, repr(value)), (), 1)[0]


def computed(function: str, *operands: Register) -> Register:
    """Never worked out while tracing, so the operands may be baked."""
    return Trace.current().emit(Compute(function), operands, 1)[0]


def width(variants: Variants) -> int:
    """How many registers `to_registers` gives."""
    return _fixed(variants).count(None)


def _common(values: Sequence[Any]) -> Any:
    return values[0] if all(each is values[0] or repr(each) == repr(values[0]) for each in values) else None


def _fixed(variants: Variants) -> list[Any]:
    """For each register, the constant that it is in all the variants that have it, or else None."""
    rows = [each.known for each in variants if each]
    return [None, *(_common([row[at] for row in rows if at < len(row)]) for at in range(max(map(len, rows))))]


def joined(variants: Iterable[Variant | None]) -> Variants:
    """One for each form, which knows only what all those of its form agree on."""
    alike: dict[Form, list[tuple[Any, ...]]] = {}
    for each in filter(None, variants):
        alike.setdefault(each.form, []).append(each.known)
    if len(alike) > MOST_VARIANTS:
        raise Refusal(f"its attributes come in over {MOST_VARIANTS} different sets")
    return tuple(Variant(form, tuple(map(_common, zip(*rows, strict=True)))) for form, rows in alike.items())


def are_settled(before: Variants, after: Variants) -> bool:
    """Whether joining more variants to some has changed nothing."""
    gaps = [[[value is None for value in each.known] for each in some if each] for some in (before, after)]
    return gaps[0] == gaps[1]


@contextmanager
def inner_trace() -> Iterator[Trace]:
    outer = Trace.current()
    with Trace(outer).active() as trace:
        trace.nodes = outer.nodes
        yield trace


def fail(problem: str) -> Failed:
    """Stop the program with a message."""
    Trace.current().emit(Require(problem.replace("{", "{{").replace("}", "}}")), [constant(False)], 0)
    return Failed(problem)


def attempted(trace: Callable[[], Ports]) -> Ports | Failed:
    """A mistake that tracing finds is an error only if the program gets there, as it is for `vopgen run`."""
    try:
        return trace()
    except Error as error:
        return fail("\n".join(error.problems))
    except Failed as failure:
        return failure


def choose(number: Register, arms: Sequence[Callable[[], Ports]]) -> Ports:
    """The results of one arm. Only that arm runs."""
    if isinstance(number.literal, int):
        return arms[number.literal]()
    traces, results = [], []
    for arm in arms:
        with inner_trace() as trace:
            results.append(attempted(arm))
        traces.append(trace)
    reached = [each for each in results if not isinstance(each, Failed)]
    ports = [port for port in (reached[0] if reached else ()) if all(port in each for each in reached)]
    variants = {port: joined(variant for each in reached for variant in each[port].variants) for port in ports}
    count, outputs = sum(map(width, variants.values())), []
    for trace, result in zip(traces, results, strict=True):
        with trace.active():
            is_failed = isinstance(result, Failed)
            outputs.append([constant(0)] * count if is_failed else to_registers(result, variants))  # type: ignore[arg-type]
    programs, captured = finished(traces, outputs)
    made = iter(Trace.current().emit(Choose(programs), [number, *captured], count))
    if not reached:
        raise Failed(*(problem for each in results if isinstance(each, Failed) for problem in each.args))
    return {port: Varied.from_registers(each, made) for port, each in variants.items()}


def to_registers(ports: Ports, variants: dict[str, Variants]) -> list[Register]:
    return [register for port, each in variants.items() for register in ports[port].to_registers(each)]


def with_each(given: Sequence[Varied], use: Callable[..., Ports], chosen: Sequence[Held] = (), ways: int = 1) -> Ports:
    """`Varied.each` for several at once."""
    chosen = list(chosen)
    for at, varied in enumerate(given):
        if len(varied.forms) == 1:
            chosen += varied.held(next(number for number, each in enumerate(varied.variants) if each))
        elif (ways := ways * len(varied.forms)) > MOST_VARIANTS:
            raise Refusal(f"the attributes of its inputs come in over {MOST_VARIANTS} different sets")
        else:
            return varied.each(lambda *held: with_each(given[at + 1 :], use, [*chosen, *held], ways))  # noqa: B023
    return use(*chosen)


def together(given: Sequence[Varied]) -> Varied:
    return with_each(given, lambda *held: {"": Varied.of(*held)})[""]


def apart(varied: Varied, ports: Sequence[str]) -> Ports:
    return varied.each(lambda *held: dict(zip(ports, map(Varied.of, held), strict=True)))


def scalar_of(varied: Varied, read: Callable[..., Scalar], type: Type = Type.FLOAT) -> Scalar:
    """A number that a function makes of the geometries."""
    result = varied.each(partial(_as_ports, read))
    return Scalar(result[""].registers[1], type)


def picked(number: Scalar, arms: Sequence[Callable[[], Scalar]], type: Type = Type.FLOAT) -> Scalar:
    """`choose`, for arms that give a number."""
    result = choose(number.register, [partial(_as_ports, arm) for arm in arms])
    return Scalar(result[""].registers[1], type)


def _as_ports(read: Callable[..., Scalar], *held: Held) -> Ports:
    return {"": Varied.of(Held(None, [_unbaked(read(*held).register)]))}


def _unbaked(register: Register) -> Register:
    return computed("float", register) if isinstance(register.literal, Baked) else register


def count_up_to(rising: Any, number: Scalar) -> Scalar:
    """How many of a constant's numbers are not above another."""
    return Scalar(computed("count_up_to", constant(rising), number.register), Type.INT)
