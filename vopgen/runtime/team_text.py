"""A linked program as one CUDA kernel, in the terms of templates/support/team.h."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from vopgen.codegen.signature import TEAM_BLOCK
from vopgen.ir.slots import Argument, Clock, Scattered, Slot, Words, Workspace
from vopgen.program import instructions as op
from vopgen.program.instructions import Form, Program
from vopgen.program.kernels import Kernel
from vopgen.toolchain.memo import remembered
from vopgen.types import Type

_MOST_BYTES, _MOST_MOVED, _MOST_ARGUMENTS = 32_000, 8, 500  # of registers in shared memory; columns; and of 8 bytes
_WAYS = 4  # results that a function keeps
_MOVING = 8  # instructions for each word

# The text of each of `scalars.FUNCTIONS`, and whether it gives an int: always, never, or if its operands are.
_FUNCTIONS: dict[str, tuple[str, bool | None]] = {
    "add": ("{0} + {1}", None),
    "subtract": ("{0} - {1}", None),
    "multiply": ("{0} * {1}", None),
    "divide": ("divide({0}, {1})", False),
    "floor_divide": ("team::floor(divide({0}, {1}))", True),
    "negate": ("-{0}", None),
    "min": ("{1} < {0} ? {1} : {0}", None),
    "max": ("{1} > {0} ? {1} : {0}", None),
    "sqrt": ("{0} > 0 ? __dsqrt_rn({0}) : 0", False),
    "floor": ("team::floor({0})", True),
    "ceil": ("0 - team::floor(-{0})", True),
    "float": ("{0}", False),
    "less": ("{0} < {1}", True),
    "less_equal": ("{0} <= {1}", True),
    "equal": ("{0} == {1}", True),
    "and": ("{0} != 0 && {1} != 0", True),
    "or": ("{0} != 0 || {1} != 0", True),
    "not": ("{0} == 0", True),
}


class Unfit(Exception):
    """Only the host can do it."""


@dataclass(frozen=True)
class Number:
    """Each is held as a double."""

    code: str
    is_whole: bool
    literal: Any = None


@dataclass(frozen=True)
class Column:
    code: str
    type: Type


class _Function(NamedTuple):
    name: str
    parameters: tuple[Any, ...]
    results: tuple[Any, ...]
    lines: list[tuple[str, bool]]


def leaves(value: Any) -> list[Any]:
    """The parts of tuples within tuples."""
    parts = []
    for each in value if isinstance(value, tuple) else (value,):
        if isinstance(each, tuple):
            parts += leaves(each)
        else:
            parts.append(each)
    return parts


class TeamText:
    """`inputs` has a `Type` for each column, `int` or `float` for each number, and tuples of those.

    The kernel takes its barrier, the cancel flag, the arena, the inputs' `leaves` and what is `supplied`. After the
    barrier it leaves doubles: the outcome, and then each number of the `outputs`, or each column's serial number,
    start, size and stride.
    """

    def __init__(self, program: Program, inputs: Sequence[Any]) -> None:
        self._lines: list[tuple[str, bool]] = []  # and whether each is for leaders alone
        self._kernels: dict[str, Kernel] = {}
        self._functions: dict[str, _Function] = {}
        self._columns = self._numbers = 0
        self._parameters = ["unsigned* barrier", "int* flag", "long long flag_shape", "int* arena", "long long room"]
        self._given = 0  # columns, whose serial numbers count from 1
        self._taking: list[str] = []  # the lines that put them in registers
        self.supplied: dict[Clock | Words, Any] = {}  # further inputs, which the runtime has
        given = self._parameter(tuple(inputs))
        self.outputs = self._run(program, given)[0]
        if not self._kernels or None in leaves(self.outputs) or len(self._parameters) > _MOST_ARGUMENTS:
            raise Unfit
        if 24 * self._columns + 8 * self._numbers > _MOST_BYTES:
            raise Unfit
        self._text = self._entry_points()

    @property
    def words(self) -> int:
        """Its arguments, in eight bytes."""
        return len(self._parameters)

    @property
    def ingredients(self) -> list[str]:
        return [self._text, *self._kernels]

    def source(self) -> str:
        def whole() -> str:
            from vopgen.codegen.module import Module

            layouts = [kernel.layout.named(f"kernel{at}") for at, kernel in enumerate(self._kernels.values())]
            words = max(layout.signature.uniform_words for layout in layouts)
            sizes = f"TEAM_COLUMNS = {self._columns + 1}, TEAM_NUMBERS = {self._numbers + 1}, TEAM_WORDS = {words}"
            return "\n".join([f"enum {{ {sizes} }};", Module(layouts).whole("team.cu"), self._text])

        return remembered(self.ingredients, whole)

    def _entry_points(self) -> str:
        """Each stretch for leaders is a function, since one long function is far slower to compile."""
        reported = ["books.outcome"]
        for each in leaves(self.outputs):
            parts = ("{}.serial", "{0}.lot ? {0}.data - books.arena : 0", "{}.size", "{}.stride")
            reported += [part.format(each.code) for part in parts] if isinstance(each, Column) else [each.code]
        for at, code in enumerate(reported):
            self._lead(f"if (!blockIdx.x) reinterpret_cast<double*>(books.barrier + 32)[{at}] = {code};")
        functions: list[str] = []

        def function(name: str, lines: Iterable[str]) -> None:
            functions.append("\n".join([f"VOPGEN_CALLED void {name}() {{", *lines, "}"]))

        def statements(lines: Iterable[tuple[str, bool]]) -> Iterator[str]:
            for is_led, run in itertools.groupby(lines, lambda line: line[1]):
                texts = [line for line, _ in run]
                if is_led:
                    function(name := f"lead{len(functions)}", texts)
                yield from [f"if (LEADS) {name}();"] if is_led else texts

        for each in self._functions.values():
            function(each.name, [*statements(each.lines)])
        body = [*statements(self._lines)]
        rows = [each.type.size for each in leaves(self.outputs) if isinstance(each, Column)]
        tables = [f"int* {side}{at}, long long {side}_shape{at}" for at in range(len(rows)) for side in ("from", "to")]
        lines = [
            "#define c books.columns\n#define n books.numbers\nusing namespace team;",
            *functions,
            f'extern "C" __global__ void __launch_bounds__({TEAM_BLOCK}) team_run({", ".join(self._parameters)}) {{',
            f"start(barrier, arena, int(room), {self._given});",
            "if (LEADS) {\nc[0] = {table(flag, flag_shape), 0, 0};",
            *self._taking,
            "}",
            *body,
            f'}}\n\nextern "C" __global__ void team_copy_out({", ".join(tables)}) {{',
            *(f"copy_out(table(from{n}, from_shape{n}), table(to{n}, to_shape{n}), {r});" for n, r in enumerate(rows)),
            "}\n",
        ]
        return "\n".join(lines)

    def _lead(self, line: str) -> None:
        self._lines.append((line, True))

    def _all(self, line: str) -> None:
        self._lines.append((line, False))

    # Registers

    def _column(self, type: Type) -> Column:
        self._columns += 1
        return Column(f"c[{self._columns}]", type)

    def _number(self, is_whole: bool, code: str = "") -> Number:
        self._numbers += 1
        if code:
            self._lead(f"n[{self._numbers}] = {code};")
        return Number(f"n[{self._numbers}]", is_whole)

    def _parameter(self, kind: Any) -> Any:
        name = f"given{len(self._parameters)}"
        if isinstance(kind, tuple):
            return tuple(map(self._parameter, kind))
        if not isinstance(kind, Type):
            self._parameters.append(f"double {name}")
            self._taking.append(f"{(number := self._number(kind is int)).code} = {name};")
            return number
        self._parameters += [f"int* {name}", f"long long {name}_shape"]
        column, self._given = self._column(kind), self._given + 1
        self._taking.append(f"{column.code} = {{table({name}, {name}_shape), 0, {self._given}}};")
        return column

    def _slot(self, slot: Slot, given: Sequence[Any]) -> Any:
        if isinstance(slot, Argument):
            return given[slot.operands[0]]
        if slot is Workspace.CANCEL_FLAG:
            return Column("c[0]", Type.INT)
        if not isinstance(slot, Clock | Words):
            raise Unfit
        if slot not in self.supplied:
            self.supplied[slot] = self._parameter(float if isinstance(slot, Clock) else Type.INT)
        return self.supplied[slot]

    def _made(self, form: Form, count: str) -> Column:
        if form.items or form.bits != 32:
            raise Unfit
        column = self._column(form.type)
        self._lead(f"make({column.code}, {form.type.size}, {count});")
        return column

    def _like(self, *values: Any) -> Any:
        """Registers that can hold any of some values."""
        if all(isinstance(each, tuple) and len(each) == len(values[0]) for each in values):
            return tuple(map(self._like, *values))
        if all(isinstance(each, Number) for each in values):
            return self._number(all(each.is_whole for each in values))
        if all(isinstance(each, Column) for each in values):
            return self._column(values[0].type)
        raise Unfit

    def _set(self, registers: Any, values: Any) -> None:
        if len(places := leaves(registers)) != len(parts := leaves(values)) or None in parts:
            raise Unfit
        for to, value in zip(places, parts, strict=True):
            if isinstance(to, Number) and to.is_whole and not value.is_whole:
                raise Unfit
            self._lead(f"share({to.code}, {value.code});" if isinstance(to, Column) else f"{to.code} = {value.code};")

    def _drop(self, values: Any) -> None:
        for each in leaves(values):
            if isinstance(each, Column):
                self._lead(f"drop({each.code});")

    # Programs

    def _run(self, program: Program, inputs: Sequence[Any]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """Its outputs, and those among them that the caller must drop."""
        held, owned = dict(zip(program.inputs, inputs, strict=True)), set[int]()
        uses = Counter([*program.outputs, *(number for each in program.instructions for number in each.inputs)])
        fresh: set[Any] = set()  # columns that one instruction alone will read
        for each in program.instructions:
            given, kind = [held[number] for number in each.inputs], type(each.op)
            if None in leaves(tuple(given)) and not each.op.programs:
                raise Unfit
            made = self._launch(each.op, given, fresh) if kind is op.Launch else self._other(each.op, given)
            held.update(zip(each.outputs, made, strict=True))
            owned.update(each.outputs)
            fresh.update(held[number] for number in each.outputs if kind in (op.Launch, op.Fill) and uses[number] == 1)
            uses.subtract(each.inputs)
            self._drop(tuple(held[n] for n in dict.fromkeys(each.inputs + each.outputs) if n in owned and not uses[n]))
        return tuple(held[n] for n in program.outputs), tuple(held[n] for n in sorted(owned & {*program.outputs}))

    def _other(self, instruction: Any, given: list[Any]) -> Sequence[Any]:
        match instruction:
            case op.Constant(value=value):
                return [_constant(value)]
            case op.Compute(function=function):
                return [self._compute(function, given)]
            case op.Now(clock=clock):
                return [self._slot(clock, ())]
            case op.IsOnDevice():
                return [_constant(True)]
            case op.Size():
                return [self._number(True, f"{given[0].code}.size")]
            case op.Require():
                self._lead(f"if ({given[0].code} == 0) stop(GAVE_UP);")
                return []
            case op.Read():
                return [self._read(*given)]
            case op.Fill(form=form):
                column = self._made(form, f"as_int({given[0].code})")
                self._copy("{}", column, f"{column.code}.size", words=_words(given[1], form.type))
                return [column]
            case op.Take(default=default):
                column = self._made(Form(given[0].type), f"{given[1].code}.size")
                words = _words(_constant(tuple(default)), column.type)
                self._copy(given[0].code, column, f"{column.code}.size", guide=given[1].code, words=words)
                return [column]
            case op.Concat():
                return [self._concat(given)]
            case op.Compact() if len(given) <= _MOST_MOVED:
                return self._compact(*given)
            case op.Bounds() if len(given) == 1:
                keys = self._made(Form(Type.INT), "6")
                self._lead(f"books.from[0] = {given[0].code}, books.to[0] = {keys.code}, plan(1, 1);")
                self._all("find_bounds();")
                return [keys]
            case op.Together(programs=(program, _)):
                outputs, owned = self._run(program, given[1:])
                self._set(results := self._like(outputs), outputs)
                self._drop(owned)
                return results  # type: ignore[no-any-return]
            case op.If(programs=programs):
                return self._branch(programs, given[0], given[1:])
            case op.Repeat(programs=(test, body)):
                return self._loop(test, body, given)
            case op.Call():
                return self._call(instruction, given)
        raise Unfit

    def _compute(self, function: str, given: list[Any]) -> Any:
        if function == "make":
            return tuple(given)
        if function == "component" and given[1].literal is not None:
            return given[0][given[1].literal]
        if function == "select":
            results = self._like(*given[1:])
            for to, a, b in zip(*map(leaves, (results, *given[1:])), strict=True):
                self._lead(f"{to.code} = {given[0].code} != 0 ? {a.code} : {b.code};")
            return results
        if function not in _FUNCTIONS or not all(isinstance(each, Number) for each in given):
            raise Unfit
        (text, is_whole), are_whole = _FUNCTIONS[function], all(each.is_whole for each in given)
        if function == "floor_divide" and not are_whole:
            raise Unfit
        unsigned = " + 0.0" * (are_whole and function in ("multiply", "negate"))  # as no int is -0
        return self._number(
            are_whole if is_whole is None else is_whole, text.format(*(n.code for n in given)) + unsigned
        )

    def _read(self, column: Column, at: Number) -> Any:
        self._lead(f"open({self._column(column.type).code}, {column.code});")
        words = [f"word({column.code}, {at.code}, {row})" for row in range(column.type.size)]
        is_whole = not column.type.is_floating
        parts = tuple(self._number(is_whole, each if is_whole else f"__int_as_float({each})") for each in words)
        return parts if column.type.shape else parts[0]

    def _set_words(self, words: Sequence[str]) -> None:
        for at, word in enumerate(words):
            self._lead(f"books.words[{at}] = {word};")

    def _copy(
        self, source: str, to: Column, count: str, *, guide: str = "{}", words: Sequence[str] = (), at: str = "0"
    ) -> None:
        self._set_words(words)
        self._lead(
            f"books.from[0] = {source}, books.to[0] = {to.code}, books.to[0].data += {at}, books.guide = {guide};"
        )
        self._lead(f"books.rows[0] = {to.type.size}, plan({count}, {_MOVING * to.type.size});")
        self._all("copy_rows();")

    def _concat(self, parts: Sequence[Column]) -> Column:
        sizes = [f"{part.code}.size" for part in parts]
        whole = self._made(Form(parts[0].type), " + ".join(sizes))
        for at, part in enumerate(parts):
            self._copy(part.code, whole, sizes[at], at=" + ".join(["0", *sizes[:at]]))
        return whole

    def _compact(self, flags: Column, *columns: Column) -> list[Any]:
        count = f"{flags.code}.size"
        kept = [self._made(Form(column.type), count) for column in columns]
        for at, (column, to) in enumerate(zip(columns, kept, strict=True)):
            self._lead(
                f"books.from[{at}] = {column.code}, books.to[{at}] = {to.code}, books.rows[{at}] = {to.type.size};"
            )
        self._lead(f"books.guide = {flags.code}, plan({count}, 1024, true);")
        self._all(f"compact({len(columns)});")
        for column, to in zip(columns, kept, strict=True):
            self._lead(f"if (({to.code}.size = books.total) == {count}) share({to.code}, {column.code});")
        return [self._number(True, "books.total"), *kept]

    def _launch(self, launch: Any, given: list[Any], fresh: set[Any]) -> list[Column]:
        kernel, signature = launch.kernel, launch.kernel.signature
        if given[1].literal != 0 or {*signature.argument_bits, signature.bits} != {32}:
            raise Unfit
        count, scattered = f"as_int({given[0].code})", dict[int, Column]()
        read = {*launch.loads, *(field.slot.operands[0] for field in signature.tables if type(field.slot) is Argument)}
        for at in launch.scattered:
            if given[at] in fresh and at not in read:
                self._set(scattered.setdefault(at, self._like(given[at])), given[at])
            else:
                scattered[at] = self._concat([given[at]])
        stores = [self._made(store.form, count) for store in launch.stores]
        self._set_words(
            [word for each in signature.uniforms for word in _words(self._slot(each.slot, given), each.type)]
        )
        tables = [each.code for each in (*(given[at] for at in launch.loads), *stores)]
        for slot in (field.slot for field in signature.tables):
            tables.append(
                (scattered[slot.operands[0]] if isinstance(slot, Scattered) else self._slot(slot, given)).code
            )
        self._kernels.setdefault(kernel.key, kernel)
        name = f"kernel{[*self._kernels].index(kernel.key)}"
        # With no sets of uniforms to go through, it runs each element once and puts none off.
        self._lead(f"arguments.{name} = {{0, {count}, {', '.join(['{books.words, 0, 0}', *tables])}}};")
        self._lead(f"plan({count}, {min(signature.work, 4 * signature.cost) + _MOVING * len(signature.columns)});")
        self._all(f"{name}();")
        return [*stores, *scattered.values()]

    def _branch(self, programs: Sequence[Program], condition: Number, given: list[Any]) -> Sequence[Any]:
        """A side that only the host can do ends the launch if it is taken."""
        before, sides = self._lines, []
        for program in programs:
            self._lines, kernels, functions = [], self._kernels.copy(), self._functions.copy()
            try:
                sides.append((self._lines, *self._run(program, given)))
            except Unfit:
                sides.append(([("stop(GAVE_UP);", True)], (), ()))
                self._kernels, self._functions = kernels, functions
        self._lines, fit = before, [outputs for lines, outputs, _ in sides if len(outputs) == len(programs[0].outputs)]
        if not fit:
            raise Unfit
        results: Sequence[Any] = self._like(*fit)
        self._lead(f"books.choice = {condition.code} != 0;")
        for opening, (lines, outputs, owned) in zip(("if (chosen()) {", "} else {"), sides, strict=True):
            self._all(opening)
            self._lines += lines
            self._set(results[: len(outputs)], outputs)
            self._drop(owned)
        self._all("}")
        return results

    def _loop(self, test: Program, body: Program, given: list[Any]) -> Sequence[Any]:
        starts, others = tuple(given[: len(body.outputs)]), given[len(body.outputs) :]
        self._set(carried := self._like(starts), starts)
        self._all("for (;;) {")
        self._lead(f"books.choice = {self._run(test, [*carried, *others])[0][0].code} != 0;")
        self._all("if (!chosen()) break;")
        outputs, owned = self._run(body, [*carried, *others])
        if {*leaves(carried)} & {*leaves(outputs)}:  # one may be set before it is read
            self._set(copies := self._like(outputs), outputs)
            outputs, owned = copies, (owned, copies)
        self._set(carried, outputs)
        self._drop(owned)
        self._all("}")
        return carried  # type: ignore[no-any-return]

    def _call(self, call: op.Call, given: list[Any]) -> Sequence[Any]:
        """All the places that make it share one function."""
        if call.name not in self._functions:
            before, self._lines = self._lines, []
            try:
                self._functions[call.name] = self._function(call.programs[0], self._like(tuple(given)))
            finally:
                self._lines = before
        name, parameters, results, _ = self._functions[call.name]
        self._set(parameters, tuple(given))
        self._all(f"{name}();")
        self._set(own := self._like(results), results)
        return own  # type: ignore[no-any-return]

    def _function(self, program: Program, parameters: tuple[Any, ...]) -> _Function:
        """It keeps its last few results, each under the numbers and the serial numbers that it was given."""
        key = [f"{each.code}.serial" if isinstance(each, Column) else each.code for each in leaves(parameters)]
        way, first = self._number(True).code, self._numbers + 1
        for code in (*key, "1"):  # so that no key is like a blank one
            self._number(True, code)
        self._numbers += _WAYS * (len(key) + 1) + 1
        self._lead(f"books.choice = !recall({way}, &n[{first}], {len(key) + 1}, {_WAYS});")
        self._all("if (chosen()) {")
        outputs, owned = self._run(program, parameters)

        def kept(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(kept, value))
            ways = [self._like(value) for _ in range(_WAYS)]
            return replace(ways[0], code=f"{ways[0].code[:-1]} + int({way})]")

        self._set(results := kept(outputs), outputs)
        self._drop(owned)
        self._all("}")
        self._drop(parameters)
        return _Function(f"function{len(self._functions)}", parameters, results, self._lines)


def _constant(value: Any) -> Any:
    """None for what is no number."""
    if isinstance(value, tuple):
        return tuple(map(_constant, value))
    if not isinstance(value, int | float):
        return None
    code = float(value).hex() if math.isfinite(value) else f"double(__int_as_float({np.float32(value).view(np.int32)}))"
    return Number(f"({code})", isinstance(value, int), value)


def _words(value: Any, type: Type) -> list[str]:
    """Of a tuple, or of one number in every component."""
    parts = leaves(value)
    text = "__float_as_int(float({}))" if type.is_floating else "as_int({})"
    return [text.format(each.code) for each in (parts * type.size if len(parts) == 1 else parts)]
