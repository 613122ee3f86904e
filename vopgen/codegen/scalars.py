"""IR blocks as OpenCL C, which has no operators or templates of our own: each component is a plain variable."""

import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence

from vopgen.ir import Block, Function, Value
from vopgen.ir.ops import float64_bits
from vopgen.types import Type

Parts = Sequence[str]  # a name or a literal for each component

# One component of an operation, where it is the same for floats and ints. templates/opencl/prelude.cl has the rest.
_SPELLINGS = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "negate": "-{0}",
    "fma": "fma({0}, {1}, {2})",
    "sqrt": "sqrt({0})",
    "abs": "fabs({0})",
    "floor": "ROUNDED(floor, {0})",
    "ceil": "ROUNDED(ceil, {0})",
    "trunc": "ROUNDED(trunc, {0})",
    "round_even": "ROUNDED(rint, {0})",
    "min": "LESSER({0}, {1})",
    "max": "GREATER({0}, {1})",
    "less": "{0} < {1}",
    "less_equal": "{0} <= {1}",
    "equal": "{0} == {1}",
    "not_equal": "{0} != {1}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "not": "!{0}",
    "shift_left": "as_int((uint){0} << ({1} & 31))",
    "shift_right": "{0} >> ({1} & 31)",
    "shift_right_unsigned": "as_int((uint){0} >> ({1} & 31))",
    "to_float": "(float){0}",
    "to_int": "to_int({0})",
    "float_bits": "as_int({0})",
    "bits_to_float": "as_float({0})",
    "select": "{0} ? {1} : {2}",
    "fast_multiply_add": "mad({0}, {1}, {2})",
    "fast_reciprocal": "native_recip({0})",
    "fast_inverse_sqrt": "native_rsqrt({0})",
    **{f"fast_{name}": f"native_{name}({{0}})" for name in ("sqrt", "sin", "cos", "exp2", "log2")},
    "size": "{0}.size",
    "string_number": "{0}",
    "atomic_add": "add_word({0}, {1}, {2})",
    "atomic_max": "raise_word({0}, {1}, {2})",
    "stopped": "stopped({0}, {1}, {2})",
}
_FOR_INTS = {
    "add": "as_int((uint){0} + (uint){1})",
    "subtract": "as_int((uint){0} - (uint){1})",
    "multiply": "as_int((uint){0} * (uint){1})",
    "divide": "quotient({0}, {1})",
    "negate": "as_int(0u - (uint){0})",
    "abs": "{0} < 0 ? as_int(0u - (uint){0}) : {0}",
    "not": "~{0}",
}
# In 64 bits these words of a spelling change. templates/opencl/bits64.cl has the functions.
_IN_64_BITS = {
    "as_int": "as_long",
    "uint": "ulong",
    "float": "double",
    "as_float": "as_double",
    "31": "63",
    "0u": "0ul",
}
_IN_64_BITS |= {name: f"{name}64" for name in ("ROUNDED", "to_int", "quotient", "add_word", "raise_word", "stopped")}
_READS = ("gather", "gather_either", "fetch", "read")
# Functions of the templates that take whole vectors: what each returns, and how many operands it takes.
_WHOLE = {
    "fetch_pair": ("float2", 2),
    "gather_interleaved": ("float3", 2),
    "blend_interleaved": ("float3", 5),
    "nearest_point": ("int", 3),
    "nearest_points": ("int", 8),
    "nearest_place": ("float16", 3),
    "next_hit": ("float16", 6),
}
_STRUCTURE = "constant parameter component make load uniform table index write prefetch call branch loop result"
KNOWN_OPS = {*_SPELLINGS, *_READS, *_WHOLE, *_STRUCTURE.split()}


def c_type(type: Type, bits: int = 32) -> str:
    if bits == 64 and type is not Type.BOOL:
        return "Table64" if type is Type.TABLE else "double" if type.is_floating else "long"
    return "Table" if type is Type.TABLE else "float" if type.is_floating else "int"


def from_word(type: Type, word: str, bits: int = 32) -> str:
    return f"as_{c_type(type, bits)}({word})" if type.is_floating else f"{word} != 0" if type is Type.BOOL else word


def to_word(type: Type, part: str, bits: int = 32) -> str:
    return f"stored_{c_type(type, bits)}({part})" if type.is_floating else part


def reading(how: str, type: Type, bits: int, *place: object) -> str:
    """One component from a table, given its row and the element."""
    where = ", ".join(map(str, place))
    if bits == 32:
        return from_word(type, f"{how}_word({where})")
    return f"read_double({where})" if type.is_floating else from_word(type, f"read_long({where})")


def writing(how: str, type: Type, bits: int, *place: object, part: str) -> str:
    where = ", ".join(map(str, place))
    if bits == 32:
        return f"{how}_word({where}, {to_word(type, part)});"
    return f"write_{'double' if type.is_floating else 'long'}({where}, {part});"


def _long_literal(number: float) -> str:
    if isinstance(number, int):
        return _literal(number) if isinstance(number, bool) else f"as_long({number % 2**64}ul)"
    return f"as_double({float64_bits(number) % 2**64}ul)"


def _literal(number: float) -> str:
    if isinstance(number, int):
        return "(-2147483647 - 1)" if number == -(2**31) else f"({number})" if number < 0 else str(int(number))
    if math.isnan(number):
        return "as_float(0x7fc00000)"
    text = f"{abs(number).hex()}f" if math.isfinite(number) else "as_float(0x7f800000)"  # exact, on any compiler
    return f"(-{text})" if math.copysign(1, number) < 0 else text


class Scalars:
    """Writes statements. Every variable is v and a number, so no name can meet one of a driver's own."""

    def __init__(self, functions: Mapping[Function, str], depth: int = 1, bits: int = 32) -> None:
        self.lines: list[str] = []
        self._functions, self._depth, self._bits = functions, depth, bits
        self._numbers = itertools.count()
        self._parts: dict[Value, Parts] = {}
        self._results: dict[Value, Sequence[Parts]] = {}  # what a branch, loop or call leaves

    def names(self, value: Value) -> Parts:
        """New variables, which stand for this value from now on."""
        self._parts[value] = [f"v{next(self._numbers)}" for _ in range(value.type.size)]
        return self._parts[value]

    def parts(self, value: Value) -> Parts:
        literal = _literal if self._bits == 32 else _long_literal
        return [*map(literal, value.attr)] if value.is_constant else self._parts[value]

    def type_name(self, type: Type) -> str:
        return c_type(type, self._bits)

    def line(self, text: str) -> None:
        self._depth -= text.startswith("}")
        self.lines.append("    " * self._depth + text)
        self._depth += text.endswith("{")

    def block(self, block: Block, field: Callable[[Value], Parts]) -> None:
        """`field` gives the code of a load, uniform or table."""
        for value in block.values:
            if value.op == "branch":
                self._branch(value, field)
            elif value.op == "loop":
                self._loop(value, field)
            elif value.op in ("load", "uniform", "table"):
                self._parts[value] = self._define(value.type, field(value))
            else:
                self._parts[value] = self._operation(value, [self.parts(arg) for arg in value.args if _has_parts(arg)])

    def _define(self, type: Type, codes: Parts, qualifier: str = "const ") -> Parts:
        names = [f"v{next(self._numbers)}" for _ in codes]
        self.line(f"{qualifier}{self.type_name(type)} {', '.join(map('{} = {}'.format, names, codes))};")
        return names

    def _blank(self, like: Sequence[Value]) -> list[Parts]:
        return [self._define(value.type, ["0"] * value.type.size, "") for value in like]

    def _assign(self, variables: Sequence[Parts], values: Sequence[Parts]) -> None:
        for names, codes in zip(variables, values, strict=True):
            self.line(" ".join(map("{} = {};".format, names, codes)))

    def _operation(self, value: Value, args: Sequence[Parts]) -> Parts:
        op, type, components = value.op, value.type, range(value.type.size)
        if op == "result":
            return self._results[value.args[0]][value.attr]
        if op == "component":
            return [args[0][value.attr]]
        if op == "make":
            return [parts[0] for parts in args]
        if op == "index":
            return [f"{'(long)' * (self._bits == 64)}{value.attr or 'index'}"]
        if op == "call" and value.attr.body.bits < self._bits:
            return self._narrower_call(value, args)
        if op == "call":
            results = self._results[value] = self._blank(value.attr.body.results)
            arguments = [*itertools.chain(*args), *(f"&{name}" for name in itertools.chain(*results))]
            self.line(f"{self._functions[value.attr]}({', '.join(arguments)});")
            return results[0] if results else ()
        if op == "prefetch":
            return ()
        if op == "write":
            for row, part in enumerate(args[2]):
                self.line(writing("write", value.args[2].type, self._bits, args[0][0], row, args[1][0], part=part))
            return ()
        if op in _READS:
            op = op.removesuffix("_either")
            return self._define(type, [reading(op, type, self._bits, args[0][0], c, args[1][0]) for c in components])
        if op in _WHOLE:
            (returned, count), name = _WHOLE[op], f"v{next(self._numbers)}"
            operands = [f"(float3)({', '.join(parts)})" if len(parts) > 1 else parts[0] for parts in args[:count]]
            self.line(f"const {returned} {name} = {op}({', '.join(operands)});")
            return [f"{name}.s{row}" for row in components] if type.shape else [name]
        spelling = _FOR_INTS[op] if type is Type.INT and op in _FOR_INTS else _SPELLINGS[op]
        if self._bits == 64:
            spelling = "{0}.words.size" if op == "size" else spelling
            spelling = re.sub(r"\w+", lambda word: _IN_64_BITS.get(word[0], word[0]), spelling)
        return self._define(type, [spelling.format(*(parts[row % len(parts)] for parts in args)) for row in components])

    def _narrower_call(self, value: Value, args: Sequence[Parts]) -> Parts:
        """C narrows the numbers by itself."""
        like, self._bits = value.attr.body.results, 32
        pairs = zip(value.args, args, strict=True)
        self._operation(value, [[f"{parts[0]}.words"] if arg.type is Type.TABLE else parts for arg, parts in pairs])
        self._bits = 64
        results = [self._define(each.type, parts) for each, parts in zip(like, self._results[value], strict=True)]
        self._results[value] = results
        return results[0] if results else ()

    def _branch(self, value: Value, field: Callable[[Value], Parts]) -> None:
        results = self._results[value] = self._blank(value.blocks[0].results)
        for opening, side in zip((f"if ({self.parts(value.args[0])[0]}) {{", "} else {"), value.blocks, strict=True):
            self.line(opening)
            self.block(side, field)
            self._assign(results, [self.parts(result) for result in side.results])
        self.line("}")

    def _loop(self, value: Value, field: Callable[[Value], Parts]) -> None:
        test, body = value.blocks
        carried = self._results[value] = [self._define(start.type, self.parts(start), "") for start in value.args]
        self._parts.update(zip(test.parameters, carried, strict=True))
        self.line("for (;;) {")
        self.block(test, field)
        self.line(f"if (!{self.parts(test.results[0])[0]}) break;")
        self.block(body, field)
        # All the next values are copied before any is assigned, since one may be another's variable.
        self._assign(carried, [self._define(result.type, self.parts(result)) for result in body.results])
        self.line("}")


def _has_parts(value: Value) -> bool:
    return value.type is not Type.VOID
