"""A graph's programs as plain data, which goes into graph.cpp and into the manifest.

The fields are those of templates/standalone/runtime/graph.h, in its order. It says what each means.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

import vopgen
from vopgen.codegen.layout import Layout
from vopgen.codegen.names import Names
from vopgen.codegen.signature import Field
from vopgen.cook.outputs import written_names
from vopgen.formats.encoders import WRITABLE
from vopgen.formats.files import extension_of
from vopgen.geometry import Schema
from vopgen.geometry.volumes import unnumbered
from vopgen.graph import Frames, Output, Parameter
from vopgen.graph.paths import name_parts
from vopgen.ir.slots import Clock, Journal, Order, Scattered, Text, Tree, Words, Workspace
from vopgen.library import assumptions
from vopgen.library.ramps import FRAME_WIDTH
from vopgen.program import instructions as op
from vopgen.program.instructions import Form, Instruction, Launch, Program
from vopgen.program.kernels import Kernel
from vopgen.runtime.journal import heading_of
from vopgen.standalone import instructions as own
from vopgen.standalone.abilities import FORMATS, reason
from vopgen.standalone.baking import Bakery
from vopgen.standalone.data_files import TYPES, pattern_of
from vopgen.standalone.instructions import Baked, Recording, Unit
from vopgen.standalone.translation import Root
from vopgen.targets import Buffer
from vopgen.types import Owner, Type

Json = Any
Key = TypeVar("Key", bound=Hashable)


class Choice(str):
    """A member of an enum of graph.h, such as `Op::FILL`."""


class _Numbered(Generic[Key]):
    """Things in the order in which they were first described."""

    def __init__(self) -> None:
        self.numbers: dict[Key, int] = {}
        self.items: list[Json] = []

    def number(self, key: Key, describe: Callable[[], Json]) -> int:
        if key not in self.numbers:
            item = describe()
            self.numbers[key] = len(self.items)
            self.items.append(item)
        return self.numbers[key]


class KernelNames:
    """Each distinct kernel, under a name that tells of the first node to use it."""

    def __init__(self) -> None:
        self.layouts: dict[str, Layout] = {}
        self._names = Names()

    def name(self, kernel: Kernel, label: str) -> str:
        if kernel.key not in self.layouts:
            hint = re.findall(r"[^\s'\"/]+", label)[-1][:32] if label.strip("'\"/ ") else "node"
            self.layouts[kernel.key] = kernel.layout.named(self._names.new(f"{hint} kernel"))
        return self.layouts[kernel.key].signature.name


class Description:
    def __init__(self, bakery: Bakery, units: Sequence[Unit], frozen: Iterable[str]) -> None:
        self._bakery, self._graph, self._runtime = bakery, bakery.engine.graph, bakery.engine.runtime
        self._labels = [node.label for node in self._graph.nodes.values()]
        self.kernels = KernelNames()
        self.baked, self.recordings = _Numbered[Hashable](), _Numbered[Recording]()
        self._programs, self._launches, self._solvers = _Numbered[Hashable](), _Numbered[str](), _Numbered[Hashable]()
        self._parameters, self._places = _Numbered[Hashable](), _Numbered[str]()
        self._headings: dict[int, Json] = {}
        self._places.number("", str)
        self.baked.number(Workspace.ARRAY_ITEMS, lambda: self._runtime.array_items.buffer)
        for name, parameter in bakery.engine.parameters.items():
            self._parameters.number(name, partial(_parameter, name, parameter, name in frozen))
        self._named = len(self._parameters.items)
        for unit in units:
            self._unit(unit)

    def whole(self, roots: Mapping[str, tuple[Root, Root]], outputs: Sequence[Output]) -> Json:
        graph, texts = self._graph, self._runtime.strings.texts
        if (at := self.baked.numbers.get(Workspace.STRING_RANKS)) is not None:
            ranks = np.argsort(sorted(range(len(texts)), key=texts.__getitem__))
            self.baked.items[at] = self._runtime.column(ranks, Form(Type.INT))
        return {
            "graph": graph.name,
            "generator": f"vopgen {vopgen.__version__}",
            "frames": _clock(graph.frames),
            "named_parameters": self._named,
            "parameters": self._parameters.items,
            "geometry": [
                {"name": name, "before": self._root(before), "after": self._root(after)}
                for name, (before, after) in roots.items()
            ],
            "outputs": [_output(output, roots[output.geometry][1].schemas) for output in outputs],
            "programs": self._programs.items,
            "launches": self._launches.items,
            "solvers": self._solvers.items,
            "sequences": self.recordings.items,
            "nodes": self._places.items,
            "strings": texts,
            "headings": list(self._headings.values()),
            "assumptions": {
                "catmull_rom_end_slope": float(assumptions.CATMULL_ROM_END_SLOPE),
                "monotone_cubic_end_slope": float(assumptions.MONOTONE_CUBIC_END_SLOPE),
                "curve_thickness": float(assumptions.RAYS_MEET_CURVES_WITHIN),
                "frame_width": FRAME_WIDTH,
            },
        }

    def data_forms(self) -> str:
        """What the programs take the data files to hold."""
        baked = [(each.type, each.items, each.bits) if isinstance(each, Buffer) else None for each in self.baked.items]
        return repr((baked, [self._bakery.recorded(each.node)[1] for each in self.recordings.numbers]))

    def _root(self, root: Root) -> Json:
        return {"program": self._unit(root.unit), "schemas": [_schema(each) for each in root.schemas]}

    def _unit(self, unit: Unit | None) -> int:
        if unit is None:
            return -1
        reach = unit.reach
        keeps = "NOTHING" if not unit.is_kept else "TURN" if reach.bodies else "FRAME" if reach.time else "ALWAYS"
        fields = {
            "keeps": Choice(f"Keeps::{keeps}"),
            "parameters": sorted(self._parameters.numbers[name] for name in reach.parameters),
            "time_step": float(unit.clock.time_step),
        }
        return self._programs.number(unit, lambda: self._program(unit.program, unit.name, unit.name, fields))

    def _program(self, program: Program, name: str, label: str, fields: Json) -> Json:
        numbers: dict[int, int] = {}

        def numbered(registers: Iterable[int]) -> list[int]:
            return [numbers.setdefault(each, len(numbers)) for each in registers]

        def described(each: Instruction) -> Json:
            labels = [self._labels[node - 1] for node in each.nodes if node]
            kind, given, text = self._op(each, labels[0] if labels else label)
            node = "" if isinstance(each.op, op.Constant | op.Compute) else " + ".join(dict.fromkeys(labels))
            registers = {"inputs": numbered(each.inputs), "outputs": numbered(each.outputs)}
            place = self._places.number(node, lambda: node)
            return {"op": Choice(f"Op::{kind}"), **registers, "numbers": given, "node": place, "text": text}

        inputs, instructions = numbered(program.inputs), list(map(described, program.instructions))
        return {
            "name": name,
            **fields,
            "inputs": inputs,
            "outputs": numbered(program.outputs),
            "instructions": instructions,
        }

    def _op(self, instruction: Instruction, label: str) -> tuple[str, list[Any], str | None]:
        """Its kind, its numbers and its text."""
        each, kind = instruction.op, type(instruction.op).__name__.upper().replace("TOGETHER", "IF")
        match each:
            case op.Constant(value=bool() | int() | float() as number):
                return "REAL" if isinstance(number, float) else "WHOLE", [float(number)], None
            case op.Constant(value=tuple() as parts) if all(type(part) is float for part in parts):
                return "PARTS", list(parts), None
            case op.Constant(value=value):
                held = value.value if isinstance(value, Baked) else value
                return "BAKED", [self.baked.number(id(held) if isinstance(held, Buffer) else value, lambda: held)], None
            case op.IsOnDevice():
                return "IS_ON_DEVICE", [], None
            case op.Compute():
                return kind, [], each.function
            case op.Now():
                return "NOW", [], each.clock.value
            case own.Moment():
                return "NOW", [], Clock.FRAME.value
            case op.Require():
                return "WARN" if each.is_warning else kind, [], each.message
            case op.Host():
                return "STOP", [], f"it {reason(each)}, which a standalone program cannot do"
            case op.Launch():
                launch = self._launch(each, label)
                return kind, [self._launches.number(repr(launch), lambda: launch)], None
            case op.Fill():
                return kind, _form(each.form), None
            case op.Take():
                return kind, list(map(float, each.default)), None
            case op.Interleave():
                return kind, [int(each.wraps)], None
            case own.Cook():
                return "SHIFT" if each.is_shifted else kind, [self._unit(each.unit)], None
            case own.Solve():
                return kind, [self._solvers.number(each, lambda: self._solver(each))], None
            case own.Recall() | own.Remember():
                return kind, [each.number], None
            case own.Look():
                number = self._parameters.number(each.name or each.parameter, lambda: _parameter(None, each.parameter))
                return kind, [number], each.part
            case own.Load():
                return kind, [self.recordings.number(each.recording, lambda: self._sequence(each.recording))], None
        name = each.name.partition(" ")[0].removeprefix("vopgen.") if isinstance(each, op.Call) else label
        fields = {"keeps": Choice("Keeps::NOTHING"), "parameters": [], "time_step": 0.0}
        describe = partial(self._program, name=name, label=label, fields=fields)
        keys = [each.name] if isinstance(each, op.Call) else each.programs
        numbers = [
            self._programs.number(key, partial(describe, inner)) for key, inner in zip(keys, each.programs, strict=True)
        ]
        return kind, numbers, None

    def _sequence(self, recording: Recording) -> Json:
        is_needed = recording.node.path in self._bakery.needed_whole
        return {"file": _name_parts(pattern_of(recording)), "is_always_needed": is_needed}

    def _solver(self, solve: own.Solve) -> Json:
        def repeats(step: Unit | None) -> bool:
            launches = [each.op for each in step.program.instructions] if step else []
            return any(isinstance(each, Launch) and each.kernel.signature.repeatable for each in launches)

        return {
            "clock": _clock(solve.clock),
            "start": self._unit(solve.start),
            "forgets": solve.forgets,
            "memory": list(solve.memory),
            "phases": [
                {"reset": self._unit(each.reset), "step": self._unit(each.step), "repeats": repeats(each.step)}
                for each in solve.phases
            ],
        }

    def _launch(self, launch: Launch, label: str) -> Json:
        signature, name = launch.kernel.signature, self.kernels.name(launch.kernel, label)
        tables = [field.slot for field in signature.tables if not isinstance(field.slot, Scattered)]
        taken = {at for slot in tables for at in slot.operands}
        if signature.may_overflow:  # and so run again
            taken |= {*launch.loads, *launch.scattered}
        stores = []
        for form, base in launch.stores:
            is_free = base is not None and base not in taken and base not in launch.scattered
            stores.append({"form": _form(form), "base": -1 if base is None else base, "may_reuse": is_free})
            taken.add(base)
        traffic = 4 * sum(each.type.size * each.loaded + each.changed.bit_count() for each in signature.columns)
        if any(isinstance(slot, Journal) for slot in tables):
            self._note_headings(field.slot.text for field in signature.uniforms if isinstance(field.slot, Text))
        return {
            "name": name,
            "kernel": list(self.kernels.layouts).index(launch.kernel.key),
            "element": launch.element,
            "loads": list(launch.loads),
            "stores": stores,
            "scattered": [
                {"base": at, "may_reuse": at not in taken and at not in launch.loads} for at in launch.scattered
            ],
            "tables": list(map(self._field, signature.tables)),
            "uniforms": list(map(self._field, signature.uniforms)),
            "uniform_words": signature.uniform_words,
            "bits": signature.bits,
            "repeatable": signature.repeatable,
            "prepare_reads_tables": bool(signature.prepared_from),
            "work": min(signature.work, 2**30),
            "traffic": traffic,
        }

    def _field(self, field: Field) -> Json:
        slot, runtime = field.slot, self._runtime
        numbers = [-1 if at is None else at for at in slot.operands]
        kind = slot.name if isinstance(slot, Clock | Workspace) else type(slot).__name__.upper()
        if isinstance(slot, Text):
            numbers = [runtime.strings.constant(slot.text)]
        elif isinstance(slot, Words) or slot is Workspace.STRING_RANKS:
            words = np.array(getattr(slot, "words", ()), np.int32)
            kind, numbers = "BAKED", [self.baked.number(slot, lambda: Buffer.of(words, Type.INT, None))]
        elif isinstance(slot, Journal):
            kind, numbers = slot.part.upper(), [CHANNELS.index(slot.channel)]
        elif isinstance(slot, Tree | Order):  # a tree may stand in for any grid
            kind, numbers = ("TREE", [*numbers, -1][:3]) if isinstance(slot, Tree) else ("ORDER", numbers[:1])
        return {
            "slot": Choice(f"Slot::{kind}"),
            "numbers": numbers,
            "type": field.type,
            "is_changed": bool(field.changed),
        }

    def _note_headings(self, texts: Iterable[str]) -> None:
        """Of a printing kernel's strings, some describe its records."""
        for text in texts:
            with suppress(ValueError, TypeError):
                origin, types, bits = heading_of(text)
                values = [{"type": type, "is_array": bool(many)} for type, many in types]
                number = self._runtime.strings.constant(text)
                self._headings[number] = {"string": number, "origin": str(origin), "values": values, "bits": bits}


CHANNELS = ("once", "print", "watch", "warning", "error")  # as in runtime/journal.h


def _form(form: Form) -> list[int]:
    return [TYPES.index(form.type), TYPES.index(form.items) if form.items else -1, form.bits]


def _clock(clock: Frames) -> Json:
    whole = {"start": clock.start, "end": clock.end, "substeps": clock.substeps}
    whole["first_substeps"] = len(clock.moments(clock.start))
    return {name: int(number) for name, number in whole.items()} | {"fps": float(clock.fps)}


def _parameter(name: str | None, parameter: Parameter, is_frozen: bool = False) -> Json:
    keys = []
    for frame, how, value in zip(parameter.frames, parameter.interpolations, parameter.values, strict=True):
        bases = [point.interpolation for point in value] if parameter.is_ramp else []
        numbers = [part for point in value for part in (point.position, *point.value)] if parameter.is_ramp else value
        numbers = [] if parameter.type is Type.STRING else list(map(float, numbers))
        keys.append({"frame": float(frame), "interpolation": how, "value": numbers, "bases": bases})
    flags = {"is_ramp": parameter.is_ramp, "is_hsv": parameter.color_space == "hsv", "is_compiled_in": is_frozen}
    return {"name": name, "type": parameter.type, **flags, "keys": keys}


def _schema(schema: Schema | None) -> Json:
    """Places count the number of the schema, which comes first."""
    if schema is None:
        return {"topology": -1, "attributes": [], "volumes": []}
    types = {key: each.type for key, each in schema.attributes.items() if not each.is_array}
    types |= {key: schema.volumes[key[1]].type for key in schema.places if key not in schema.attributes}
    return {
        "topology": 1 + schema.topology_place if schema.has_primitives else -1,
        "attributes": [
            {"class": key[0], "name": key[1], "type": type, "place": 1 + schema.places[key]}
            for key, type in types.items()
        ],
        "volumes": [
            [unnumbered(key), kind.grid_class, kind.vector_type, 1 + schema.places[Owner.VOXEL, key]]
            for key, kind in schema.volumes.items()
            if kind.is_sparse
        ],
    }


def _name_parts(name: str) -> Json:
    return [{"text": text, "digits": digits} for text, digits in name_parts(name)]


def _output(output: Output, schemas: Sequence[Schema | None]) -> Json:
    names = written_names(output, [key for schema in schemas if schema for key in schema.places])
    return {
        "geometry": output.geometry,
        "file": _name_parts(output.file),
        "format": Choice(f"Output::{FORMATS[extension_of(output.file, WRITABLE)]}"),
        "attribute": output.attribute,
        "attributes": list(dict.fromkeys(names or ())),
        "every": int(output.every),
    }
