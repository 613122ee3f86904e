"""Kernels as source files: Python makes the decisions here, and the templates lay them out."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from vopgen.codegen.layout import Layout
from vopgen.codegen.names import Names, spell
from vopgen.codegen.signature import CUDA_BLOCK, TEAM_BLOCK, Field
from vopgen.codegen.statements import Statements, takes_mask
from vopgen.codegen.stragglers import impatient_places
from vopgen.codegen.stretches import stretch_of
from vopgen.codegen.templates import render
from vopgen.ir import Block, Function, Value
from vopgen.ir.control import cost
from vopgen.ir.ops import OPS
from vopgen.ir.slots import Planned
from vopgen.passes.runs import LIMITS, SHORTEST_ROW
from vopgen.passes.stages import consecutive_values, functions_used, varying_values
from vopgen.passes.wide_loops import widen_loops
from vopgen.toolchain import host, nvrtc

INLINING_BUDGET = 12_000  # instructions in a kernel, beyond which its larger functions are called
SMALL_FUNCTION = 40
LONG_PREPARE = 400  # instructions, beyond which a CPU's lanes cost more to compile than a second prelude does

FILES = {
    "platform.h": "prelude/platform.h",
    "prelude.h": "prelude.h.j2",
    **{name: f"kernels/{name}.j2" for name in ("arguments.h", "generic.h", "cpu.h", "cpu.cpp", "cuda.cuh", "cuda.cu")},
}


class _Body(NamedTuple):
    name: str
    prepare: str
    body: str


class _Run(NamedTuple):
    name: str
    fields: list[Field]
    plan: str
    body: str


def _launch_bounds(layout: Layout) -> str:
    """Searches wait for memory, and so gain from more threads. Stretches gain from registers for their next turns."""
    signature, loops = layout.signature, (each for block in layout.blocks for each in block.walk() if each.op == "loop")
    blocks = 3 if signature.searches else 2 if any(map(stretch_of, loops)) else 0
    return f"__launch_bounds__(VOPGEN_BLOCK, {blocks}) " if blocks and signature.cost <= INLINING_BUDGET else ""


class Module:
    """Some kernels, and the library functions that they use."""

    def __init__(self, layouts: Sequence[Layout]) -> None:
        prepares = [routine.prepare for layout in layouts for routine in layout.routines if routine.prepare]
        self._widened = {block: wide for block in prepares if (wide := widen_loops(block))}
        blocks = [*(block for layout in layouts for block in layout.blocks), *self._widened.values()]
        self._names = Names()
        self._varying = varying_values(blocks)
        self._functions = {function: self._names.new(function.name) for function in functions_used(blocks)}
        every_block = blocks + [function.body for function in self._functions]
        impatient = {layout.signature.name: impatient_places(layout, self._varying) for layout in layouts}
        self._impatient = {loop: how for loops in impatient.values() for loop, how in loops.items()}
        crowded = max((layout.signature.cost for layout in layouts), default=0) > INLINING_BUDGET
        self._context: dict[str, Any] = {
            "functions": [self._function(function, crowded) for function in self._functions],
            "kernels": [layout.signature for layout in layouts],
            "bodies": {layout.signature.name: self._routines(layout) for layout in layouts},
            "runs_of_kernels": lambda: {each.signature.name: self._runs(each) for each in layouts if each.runs},
            "prepares_much": sum(map(cost, prepares)) > LONG_PREPARE and not self._widened,
            "shortest_row": SHORTEST_ROW,
            "regrouped": {name for name, loops in impatient.items() if loops},
            "approximates": any(OPS[value.op].approximates for block in every_block for value in block.walk()),
            "has_64_bits": any(block.bits == 64 for block in blocks),
            "block": CUDA_BLOCK,
            "bounds": {layout.signature.name: _launch_bounds(layout) for layout in layouts},
            "team_block": TEAM_BLOCK,
            "host_flags": " ".join(host.FLAGS),
            "cuda_flags": " ".join(nvrtc.FLAGS),
        }

    def file(self, name: str) -> str:
        """One of `FILES`, which includes the others by name."""
        return self._render(name, lambda other: f'#include "{other}"')

    def whole(self, name: str) -> str:
        """One of `FILES` or another wrapper, with all that it includes written out."""
        return self._render(name, self.whole)

    def _render(self, name: str, include: Any) -> str:
        return render(FILES.get(name) or f"kernels/{name}.j2", include=include, **self._context)

    def _function(self, function: Function, crowded: bool) -> str:
        def no_field(value: Value) -> str:
            raise AssertionError(f"the library function {function.name} reaches for {value.attr}")

        names, body, mask = Names(self._names), function.body, "active" if takes_mask(function) else "true"
        written = Statements(body, names, self._functions, self._varying, no_field, {}, mask=mask)
        parameters = [f"{spell(p.type)} {name}" for p, name in zip(body.parameters, written.parameters, strict=True)]
        parameters += ["Mask active"] * takes_mask(function)
        if len(body.results) == 1:
            returns, ending = spell(body.results[0].type), [f"return {written.results[0]};"]
        else:
            outs = [names.new(f"out_{result.label}") for result in body.results]
            parameters += [f"{spell(result.type)}& {out}" for result, out in zip(body.results, outs, strict=True)]
            returns, ending = "void", [f"{out} = {code};" for out, code in zip(outs, written.results, strict=True)]
        linkage = "VOPGEN_CALLED" if crowded and function.cost > SMALL_FUNCTION else "VOPGEN_INLINE"
        comment = f"// {function.summary}\n" if function.summary else ""
        heading = f"{linkage} {returns} {self._functions[function]}({', '.join(parameters)})"
        text = f"{comment}{heading} {{\n{written.text(ending)}\n}}"
        return text if body.bits == 32 else f"namespace bits64 {{\n{text}\n}}"

    def _routines(self, layout: Layout) -> list[_Body]:
        names = Names(self._names)
        bodies = []
        is_in_order = not (layout.signature.order or impatient_places(layout, self._varying))
        for number, routine in enumerate(layout.routines):

            def write(block: Block, endings: list[str], number: int = number) -> str:
                field = functools.partial(layout.spell, number)
                along = consecutive_values(block, self._varying) if is_in_order else ()
                written = Statements(block, Names(names), self._functions, self._varying, field, self._impatient, along)
                return written.text([end.format(code) for end, code in zip(endings, written.results, strict=True)])

            name = names.new(f"{layout.titles[number]}_step" if layout.titles[number] else "routine")
            sets = [f"uniforms.{field.name}.set({{}});" for field in layout.hoisted_by(number)]
            stores = [f"element.{layout.column(slot).name} = {{}};" for slot in routine.stores]
            prepare = write(routine.prepare, sets) if routine.prepare else ""
            if routine.prepare in self._widened:
                wide = write(self._widened[routine.prepare], sets)
                prepare = f"#if VOPGEN_LANES > 1\n{wide}\n#else\n{prepare}\n#endif"
            bodies.append(_Body(name, prepare, write(routine.body, stores)))
        return bodies

    def _runs(self, layout: Layout) -> list[_Run]:
        """The routines once more, for a CPU that goes run by run."""
        members, runs = Names(), []
        for number, (plan, body) in enumerate(layout.runs):
            planned = enumerate(plan.results[LIMITS:])
            fields = [Field(members.new(each.label or "planned"), Planned(at), each.type) for at, each in planned]

            def field(value: Value, number: int = number, fields: list[Field] = fields) -> str:
                is_planned = isinstance(value.attr, Planned)
                return f"plan.{fields[value.attr.number].name}.in(lane)" if is_planned else layout.spell(number, value)

            planning = Statements(plan, Names(self._names), {}, varying_values([plan]), field, {})
            sets = [
                f"plan.{each.name}.set({code});" for each, code in zip(fields, planning.results[LIMITS:], strict=True)
            ]
            sets.append(f"limits.narrow({', '.join(planning.results[:LIMITS])});")
            varying = varying_values([body])
            along = consecutive_values(body, varying)
            following = Statements(body, Names(self._names), self._functions, varying, field, {}, along)
            stored = zip(layout.routines[number].stores, following.results, strict=True)
            stores = [f"element.{layout.column(slot).name} = {code};" for slot, code in stored]
            name = self._context["bodies"][layout.signature.name][number].name
            runs.append(_Run(name, fields, planning.text(sets), following.text(stores)))
        return runs
