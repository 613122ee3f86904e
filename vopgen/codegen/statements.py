"""IR blocks as the statements of the generic code."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from vopgen.codegen.names import Names, literal, spell
from vopgen.codegen.stragglers import Impatient
from vopgen.codegen.stretches import Stretch, hasty_spelling, is_opened, stretch_of
from vopgen.ir import Block, Function, Value
from vopgen.ir.ops import COMPARISONS, OPS
from vopgen.library.arithmetic import is_guarded_quotient
from vopgen.passes.counters import step_of
from vopgen.types import Type

LONGEST = 88  # characters in an expression that is written where it is used
_MOST_READS = 24  # by index, between one VOPGEN_FENCE and the next
_ATOM, _UNARY, _PRODUCT, _SUM, _OTHER = range(5)
_LOOSENESS = {"negate": _UNARY, "not": _UNARY, "multiply": _PRODUCT, "divide": _PRODUCT, "add": _SUM, "subtract": _SUM}
# The operations that the prelude can do `once` for all lanes, by the type of their last operand.
_ONCE = {
    Type.INT: ("add", "subtract", "multiply", "negate", "min", "max", "select", *COMPARISONS),
    Type.BOOL: ("and", "or"),
}


class _Text(NamedTuple):
    code: str
    looseness: int = _ATOM


def takes_mask(function: Function) -> bool:
    return function.ordered or any(
        value.blocks or (value.op == "call" and takes_mask(value.attr)) for value in function.body.values
    )


def _reads(value: Value) -> int:
    """How many reads by index it makes, not counting those in blocks of its own."""
    if value.op == "call":
        return sum(map(_reads, value.attr.body.walk()))
    return value.op.startswith(("gather", "fetch"))


def _is_free(block: Block) -> bool:
    return all(value.op in ("float_bits", "bits_to_float", "component", "make") for value in block.values)


class Statements:
    """Writes one function's body. `field` spells a load, uniform or table."""

    def __init__(
        self,
        block: Block,
        names: Names,
        functions: Mapping[Function, str],
        varying: set[Value],
        field: Callable[[Value], str],
        impatient: Mapping[Value, Impatient],
        consecutive: Collection[Value] = (),
        mask: str = "active",
    ) -> None:
        self._impatient, self._consecutive = impatient, consecutive
        self._names, self._functions, self._varying, self._field = names, functions, varying, field
        self._lines: list[str] = []
        self._hasty = ""  # in the first try at a stretch, the name of what divides and takes roots
        self._within: dict[Value, str] = {}  # and the spellings of the gathers that are known to be in range
        self._depth, self._bits = 1, block.bits
        self._unfenced = 0  # reads by index
        self._texts: dict[Value, _Text] = {}
        self._results: dict[Value, list[str]] = {}  # the variables that a branch, loop or call leaves
        self._labels = {(v.args[0], v.attr): v.label for v in block.walk() if v.op == "result"}
        self._counted: set[Value] = set()  # the counters that all lanes share, and the scalars made from them
        self._uses: Counter[Value] = Counter()
        self._count_uses(block)
        self.parameters = [self._variable(parameter, parameter.label or "value") for parameter in block.parameters]
        self._block(block, mask)
        self.results = [self._code(result) for result in block.results]

    def text(self, ending: Sequence[str]) -> str:
        return "\n".join([*self._lines, *(f"    {line}" for line in ending)])

    def _count_uses(self, block: Block) -> None:
        """A use from a nested block counts as many, so that work never moves into a loop."""
        here = set(block.values)
        for used in [arg for value in block.values for arg in value.args] + list(block.results):
            self._uses[used] += 1 if used in here else 2
        for value in block.values:
            for inner in value.blocks:
                self._count_uses(inner)

    def _line(self, text: str) -> None:
        self._depth -= text.startswith("}")
        self._lines.append("    " * self._depth + text)
        self._depth += text.endswith("{")

    def _variable(self, value: Value, hint: str) -> str:
        self._texts[value] = _Text(self._names.new(hint))
        return self._texts[value].code

    def _define(self, type: Type | None, hint: str, code: str) -> str:
        name = self._names.new(hint)
        self._line(f"const {spell(type) if type else 'auto'} {name} = {code};")
        return name

    def _code(self, value: Value, loosest: int = _OTHER) -> str:
        if value.is_constant:
            return literal(value, self._bits)
        code, looseness = self._texts[value]
        if value in self._counted and value.op != "parameter":
            return f"{spell(value.type)}({code})"
        return code if looseness <= loosest else f"({code})"

    def _once(self, value: Value, loosest: int = _OTHER) -> str:
        """As `_code`, for an operand of scalar work."""
        if value not in self._counted or value.op == "parameter":
            return f"once({self._code(value)})"
        code, looseness = self._texts[value]
        return code if looseness <= loosest else f"({code})"

    def _is_counted(self, value: Value) -> bool:
        is_shared = self._bits == 32 and value not in self._varying and not self._counted.isdisjoint(value.args)
        return is_shared and value.op in _ONCE.get(value.args[-1].type, ())

    def _block(self, block: Block, mask: str) -> None:
        for value in block.values:
            if reads := _reads(value) * (value in self._varying):
                if self._unfenced >= _MOST_READS:
                    self._line("VOPGEN_FENCE;")
                    self._unfenced = 0
                self._unfenced += reads
            if value.op == "branch":
                self._branch(value, mask)
            elif value.op == "loop":
                self._loop(value, mask)
            elif value.op == "stopped":  # `_loop` asks
                self._texts[value] = _Text("Mask(false)")
            elif value.op == "and" and value.args[0].op == "not" and value.args[0].args[0].op == "stopped":
                self._place(value, _Text(self._code(value.args[1]), _OTHER))
            elif value.op == "result":
                self._texts[value] = _Text(self._results[value.args[0]][value.attr])
            elif value.type is Type.VOID:
                self._line(f"{self._expression(value, mask).code};")
            else:
                self._counted.update([value] * self._is_counted(value))
                self._place(value, self._expression(value, mask))

    def _place(self, value: Value, text: _Text) -> None:
        """Keep an expression for its one use, or give it a variable."""
        ordered = OPS[value.op].ordered or (value.op == "call" and value.attr.ordered)
        trivial = value.op in ("index", "table") or (value.op == "component" and len(text.code) < 32)
        passing = self._uses[value] <= 1 and len(text.code) <= LONGEST and not ordered and value.op != "load"
        if ordered and not self._uses[value]:
            self._line(f"{text.code};")
        elif (trivial or passing) and not (value.label and value.op != "index"):
            self._texts[value] = text
        else:
            hint = value.label or (self._field(value).rpartition(".")[2] if value.op in ("load", "uniform") else "")
            type = None if value in self._counted else value.type
            self._texts[value] = _Text(self._define(type, hint, text.code))

    def _expression(self, value: Value, mask: str) -> _Text:
        op, args = value.op, value.args
        if op in ("load", "table", "uniform"):
            return _Text(self._field(value) + (".get()" if op == "uniform" else ""))
        if op == "index":
            return _Text(value.attr or "index")
        if op == "component":
            return _Text(f"{self._code(args[0], _ATOM)}[{value.attr}]")
        if op == "make":
            return _Text(f"{spell(value.type)}{{{', '.join(map(self._code, args))}}}")
        if op == "call":
            return self._opened(value, mask) if self._hasty and is_opened(value) else _Text(self._call(value, mask))
        spelling, operand = OPS[op].spelling, self._once if value in self._counted else self._code
        if value in self._within:
            spelling = self._within[value]
        elif self._hasty and (hasty := hasty_spelling(value)):
            spelling = f"{self._hasty}.{hasty}"
            args = args[0].args if hasty.startswith("clamped") else args
        if op == "divide" and value.type is Type.INT and (args[1].literal or 0) > 0:
            spelling = "divide_by<{1}>({0})"
        elif value.type.shape and self._bits == 32 and not self._hasty and is_guarded_quotient(value):
            spelling, args = "divide_or_zero({0}, {1})", args[2].args
        elif op == "divide" and value.type is Type.INT and args[1] not in self._varying:
            spelling = "divide_along({0}, {1})" if args[0] in self._consecutive else "divide_all({0}, {1})"
        if spelling.endswith(")") or not args:
            codes = [operand(arg) for arg in args]
            if op in ("gather", "fetch") and args[1] not in self._varying and not args[1].is_constant:
                codes[1] = f"shared({codes[1]})"
            elif op == "gather" and args[1] in self._consecutive:
                spelling = spelling.replace("gather", "gather_along")
                codes[1] = ", ".join(map(self._code, args[1].args if args[1].op == "add" else args[1:]))
            elif op == "write" and args[1] in self._consecutive:
                spelling = spelling.replace("write", "write_along")
            elif op == "gather_either":
                codes[2] += f", {mask}"
            elif op == "fetch_pair" and args[1].op == "add" and self._varying & {*args[1].args} == {args[1].args[0]}:
                codes[1] = "{}, {mask}, shared(Int({}))".format(*map(self._code, args[1].args), mask=mask)
            elif op in ("gather", "fetch", "fetch_pair") and args[1] in self._varying:
                codes[1] += f", {mask}"
            return _Text(spelling.format(*codes, type=spell(value.type), mask=mask))
        looseness = _LOOSENESS.get(op, _OTHER)
        left, right = (looseness, looseness - 1) if looseness in (_PRODUCT, _SUM) else (min(looseness - 1, _UNARY),) * 2
        return _Text(spelling.format(*map(operand, args, (left, right))), looseness)

    def _call(self, value: Value, mask: str) -> str:
        function = value.attr
        arguments = [self._code(arg) for arg in value.args]
        if is_narrower := function.body.bits < self._bits:
            arguments = [f"narrowed({each})" for each in arguments]
        if takes_mask(function):
            # A uniform result must be right in every lane.
            arguments.append(mask if value in self._varying else "true")
        if value.type is Type.VOID:
            results = self._declare_results(value, function.body.results)
            arguments += [f"cells::Widening({each})" for each in results] if is_narrower else results
        call = f"{self._functions[function]}({', '.join(arguments)})"
        return f"widened({call})" if is_narrower and value.type is not Type.VOID else call

    def _declare_results(self, whole: Value, like: Sequence[Value]) -> list[str]:
        names = [self._names.new(self._labels.get((whole, at)) or value.label) for at, value in enumerate(like)]
        for name, value in zip(names, like, strict=True):
            self._line(f"{spell(value.type)} {name}{{}};")
        self._results[whole] = names
        return names

    def _branch(self, value: Value, mask: str) -> None:
        names = self._declare_results(value, value.blocks[0].results)
        diverges = value.args[0] in self._varying
        condition = self._define(Type.BOOL, "condition", self._code(value.args[0]))
        # A side that only hands values on needs no test, and comes first.
        sides = sorted(enumerate(value.blocks), key=lambda each: not _is_free(each[1]))
        for turn, (is_second, side) in enumerate(sides):
            if not turn and _is_free(side):
                self._block(side, mask)
                for name, result in zip(names, side.results, strict=True):
                    self._line(f"{name} = {self._code(result)};")
                continue
            taking = mask
            if diverges:
                taking = self._define(Type.BOOL, "taking", f"{mask} & {'~' * is_second}{condition}")
                if (impatient := self._impatient.get(value)) and impatient.side == is_second:
                    asking, taking = taking, self._names.new("taking")
                    going = f"element.stragglers.unless_few({asking}, active, {impatient.few})"
                    self._line(f"const Mask {taking} = {going};")
                self._line(f"if (any({taking})) {{")
            else:
                self._line(f"if ({'!' * is_second}shared({condition})) {{")
            self._block(side, taking)
            for name, result in zip(names, side.results, strict=True):
                code = self._code(result)
                self._line(f"{name} = {f'select({taking}, {code}, {name})' if diverges and turn else code};")
            self._line("}")

    def _loop(self, value: Value, mask: str) -> None:
        test, names = value.blocks[0], []
        # A counter that all lanes share is a scalar. As a vector, it can make each turn wait for the last one.
        steps = {each: step for each in test.parameters if each not in self._varying and (step := step_of(value, each))}
        for at, (carried, start) in enumerate(zip(test.parameters, value.args, strict=True)):
            names.append(self._variable(carried, carried.label or self._labels.get((value, at), "")))
            if carried in steps:
                self._line(f"Tally {names[-1]}{{shared(Int({self._code(start)}))}};")
                self._texts[carried] = _Text(f"{names[-1]}.get()")
                self._counted.add(carried)
            else:
                self._line(f"{spell(carried.type)} {names[-1]} = {self._code(start)};")
        self._results[value] = [self._texts[carried].code for carried in test.parameters]
        diverges = test.results[0] in self._varying
        running = self._names.new("running") if diverges else mask
        if impatient := self._impatient.get(value):
            patience = self._names.new("patience")
            self._line(f"Patience {patience}(element.stragglers, {impatient.first_look});")
        unrolling = "VOPGEN_FOURFOLD " if impatient and impatient.is_tight else ""
        self._line(f"{unrolling}for (Running {running} = {mask};; go_on({running})) {{" if diverges else "for (;;) {")
        self._block(test, running)
        if diverges:
            self._line(f"{running} = {running} & {self._code(test.results[0], _UNARY)};")
        self._line(
            f"if (!any({running})) break;" if diverges else f"if (!shared({self._code(test.results[0])})) break;"
        )
        if impatient:
            self._line(f"if ({patience}.runs_out({running}, active)) break;")
        if stretch := None if diverges or self._bits != 32 else stretch_of(value):
            self._stretch(value, stretch, names, mask)
        else:
            self._turn(value, names, running, [each for each in test.values if each.op == "stopped"])
        self._line("}")
        if impatient:
            self._line("if (!any(active)) return;")

    def _turn(self, loop: Value, names: Sequence[str], running: str, looks: Sequence[Value] = ()) -> None:
        test, body = loop.blocks
        self._block(body, running)
        # All lanes leave together, so this needs no place in the mask. Beside the test, it would slow CUDA down.
        for look in looks:
            self._line(f"if ({self._expression(look, running).code}) break;")
        updates = []
        for at, (name, carried, result) in enumerate(zip(names, test.parameters, body.results, strict=True)):
            if carried not in self._varying and step_of(loop, carried):
                updates.append(f"{name}.step({literal(result.args[1], self._bits)});")
            elif result is not carried:
                # All the next values are worked out before any is assigned, since one may use another.
                code = self._define(carried.type, f"next_{name}", self._code(result))
                frozen = self._varying >= {test.results[0], carried} and (loop, at) in self._labels
                updates.append(f"{name} = {f'advance({running}, {code}, {name})' if frozen else code};")
        for update in updates:
            self._line(update)

    def _stretch(self, loop: Value, stretch: Stretch, names: Sequence[str], mask: str) -> None:
        """The turns up to the next look: hastily, and then again with care if that would not do."""
        counter, end = names[loop.blocks[0].parameters.index(stretch.counter)], self._names.new("stretch_end")
        self._line(f"const int {end} = {counter}.next({stretch.turns}, shared(Int({self._code(stretch.limit)})));")
        tables = dict.fromkeys(self._field(read.args[0]) for read in stretch.reads)
        self._line(f"if ({' && '.join(f'spans({each}, {counter}.count, {end})' for each in tables)}) {{")
        hasty, before = self._names.new("hasty"), [self._names.new(f"{name}_before") for name in names]
        turn, readers = self._names.new("turn"), {read: self._names.new("in_order") for read in stretch.reads}
        self._line(f"Hasty {hasty};")
        for read, reader in readers.items():
            self._line(f"InOrder<{spell(read.type)}> {reader}{{{hasty}, {{}}}};")
        for name, saved in zip(names, before, strict=True):
            self._line(f"const auto {saved} = {name};")
        self._line(f"VOPGEN_ROLLED while ({end} - {counter}.count >= {stretch.together}) {{")
        self._line(f"VOPGEN_OVERLAPPED for (int {turn} = 0; {turn} < {stretch.together}; ++{turn}) {{")
        self._hasty, self._within = (
            hasty,
            {read: f"{name}.fetch_at({{0}}, {{1}}, {turn})" for read, name in readers.items()},
        )
        self._turn(loop, names, mask)
        self._hasty, self._within = "", {}
        self._line("}")
        self._line("}")
        self._line(f"if (!{hasty}.is_right) {', '.join(map('{} = {}'.format, names, before))};")
        self._line("}")
        self._line(f"VOPGEN_ROLLED while ({counter}.count < {end}) {{")
        self._turn(loop, names, mask)
        self._line("}")
        self._line("if (stopped({0}, {1} | {2}, {2})) break;".format(*map(self._code, stretch.look.args)))

    def _opened(self, call: Value, mask: str) -> _Text:
        """A function's statements in place of a call."""
        body = call.attr.body
        self._count_uses(body)
        for parameter, argument in zip(body.parameters, call.args, strict=True):
            self._texts[parameter] = _Text(self._define(parameter.type, parameter.label, self._code(argument)))
        self._block(body, mask)
        return _Text(self._code(body.results[0], _ATOM))
