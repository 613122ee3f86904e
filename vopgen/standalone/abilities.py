"""What the C++ runtime can do. Anything else keeps a graph from being a standalone program."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields

from vopgen.cook.outputs import written_names
from vopgen.formats.encoders import WRITABLE
from vopgen.formats.files import extension_of
from vopgen.formats.obj_writer import LISTS
from vopgen.geometry import Schema, group_name
from vopgen.geometry.primitives import EDGE_GROUP, POLYGONS, is_hidden
from vopgen.geometry.volumes import unnumbered
from vopgen.graph import Graph, Output
from vopgen.ir import Slot, Value
from vopgen.ir.slots import Argument, Clock, Grid, Interleaved, Journal, Order, Scattered, Text, Tree, Words, Workspace
from vopgen.program import instructions as op
from vopgen.program.instructions import Op, Program
from vopgen.resources import TEMPLATES
from vopgen.standalone import instructions as own
from vopgen.standalone.instructions import Unit
from vopgen.types import Owner, Type

FORMATS = {".obj": "OBJ", ".ply": "PLY", ".ascii.ply": "ASCII_PLY", ".bgeo": "BGEO", ".vdb": "VDB"}

# Those of templates/standalone/runtime/graph.h. A `Map` becomes a `Launch`.
_OPS = (
    *(op.Constant, op.Compute, op.Now, op.Size, op.Read, op.Require, op.Map, op.Fill, op.Resize, op.Take, op.Concat),
    *(op.Compact, op.Scan, op.Sort, op.Accumulate, op.Bounds, op.Interleave, op.IsOnDevice),
    *(op.If, op.Together, op.Repeat, op.Call),
    *(own.Cook, own.Solve, own.Choose, own.Recall, own.Remember, own.Look, own.Load),
)
_SLOTS = (Argument, Scattered, Tree, Grid, Interleaved, Order, Text, Words, Journal, Clock)
_WORKSPACE = (
    *(Workspace.SIGNALS, Workspace.CANCEL_FLAG, Workspace.SCRATCH, Workspace.SCRATCH_TOPS),
    *(Workspace.STRING_RANKS, Workspace.ARRAY_ITEMS, Workspace.NEW_ARRAY_ITEMS),
)
_OUTPUT_FIELDS = ("geometry", "file", "attribute", "attributes", "every", "is_optional")


def _lacking_reads(instruction: Op) -> list[Value]:
    reads = instruction.routine.reads() if isinstance(instruction, op.Map) else ()
    return [value for value in reads if type(value.attr) not in _SLOTS and value.attr not in _WORKSPACE]


@functools.cache
def compiled_functions() -> frozenset[str]:
    """Those of `Compute` that the runtime has. The names of expressions' begin with "hscript"."""
    text = "".join(
        (TEMPLATES / "standalone/runtime" / name).read_text("utf-8") for name in ("scalars.cpp", "hscript.cpp")
    )
    found = re.findall(r'^ +(VOPGEN_FUNCTION|HSCRIPT)\("([^"]+)"', text, re.MULTILINE)
    return frozenset(f"hscript {name}" if table == "HSCRIPT" else name for table, name in found)


def needs_python(instruction: Op) -> bool:
    if isinstance(instruction, op.Compute):
        return instruction.function not in compiled_functions()
    return type(instruction) not in _OPS or bool(_lacking_reads(instruction))


def is_seldom_reached(instruction: Op) -> bool:
    """Whether a program may hold it behind a branch that its data decides, and stop if it ever gets there."""
    return isinstance(instruction, op.Host) and instruction.function.is_seldom_reached


def reason(instruction: Op) -> str:
    """Why it `needs_python`."""
    if isinstance(instruction, op.Host):
        name = instruction.function.function.__name__.strip("_")
        return instruction.function.work or f"runs the Python function {name} on values that change"
    if isinstance(instruction, op.Compute):
        return f"needs the function {instruction.function!r} on values that change"
    if not (reads := _lacking_reads(instruction)):
        return f"needs the instruction {type(instruction).__name__}"
    assert isinstance(instruction, op.Map)
    slot: Slot = reads[0].attr
    users = (value for value in instruction.routine.body.walk() if any(each.attr == slot for each in value.args))
    origin = next((f"{value.origin}: " for value in users if value.origin), "")
    is_host_call = slot.hint.startswith("host")
    return origin + ("works with text as it runs" if is_host_call else f"needs the table {slot.hint!r}")


def _of_program(program: Program, labels: Sequence[str], place: str, *, is_branch: bool = False) -> Iterator[str]:
    for each in program.instructions:
        here = labels[each.nodes[0] - 1] if each.nodes[0] else place
        if needs_python(each.op) and not (is_branch and is_seldom_reached(each.op)):
            yield f"{here}: {reason(each.op)}"
        for inner in each.op.programs:
            yield from _of_program(inner, labels, here, is_branch=is_branch or type(each.op) is op.If)


def obstacles(graph: Graph, units: Sequence[Unit]) -> list[str]:
    """Each names a node."""
    labels = [node.label for node in graph.nodes.values()]
    found = [unit.obstacle for unit in units if unit.obstacle]
    found += [each for unit in units for each in _of_program(unit.program, labels, unit.name)]
    return list(dict.fromkeys(found))


def output_obstacles(outputs: Sequence[Output], schemas: Mapping[str, Sequence[Schema | None]]) -> list[str]:
    pairs = [(output, schema) for output in outputs for schema in schemas[output.geometry] or [None]]
    return list(
        dict.fromkeys(f"the output {each.file!r} {why}" for each, held in pairs for why in _of_output(each, held))
    )


def _of_output(output: Output, schema: Schema | None) -> Iterator[str]:
    for field in fields(output):
        if field.name not in _OUTPUT_FIELDS and getattr(output, field.name) != field.default:
            yield f"needs its {field.name!r}"
    if (extension := extension_of(output.file, WRITABLE)) not in FORMATS:
        yield f"is {extension}, not one of {', '.join(FORMATS)}"
    if extension not in FORMATS or not schema:
        return
    names = written_names(output, schema.places)
    if extension == ".vdb":
        yield from _of_grids(schema, names)
        return
    for name, kind in schema.volumes.items() if extension == ".bgeo" else ():
        if names is None or name in names:
            yield f"holds the volume {name!r}{'; write .vdb instead' * kind.is_sparse}"
    for type in sorted(schema.types - POLYGONS):
        yield f"may hold {type.plural}; unpack or convert them first"
    for (owner, name), attribute in schema.attributes.items():
        if is_hidden(name):
            yield from [f"holds the edge group {group_name((owner, name))!r}"] * (
                name.startswith(EDGE_GROUP) and names is None
            )
            continue
        if names is not None and name not in names:
            continue
        if attribute.is_array:
            yield f"holds the array attribute {name!r}; list the others as its 'attributes'"
        elif attribute.type is Type.DICT:
            yield f"holds the dictionary attribute {name!r}; list the others as its 'attributes'"
        elif attribute.type is Type.STRING and (
            (extension == ".obj" and name in LISTS) or (owner, name) == (Owner.POINT, output.attribute)
        ):
            yield f"needs numbers in {name!r}, which holds text"


def _of_grids(schema: Schema, names: Sequence[str] | None) -> Iterator[str]:
    kinds = {key: kind for key, kind in schema.volumes.items() if names is None or unnumbered(key) in names}
    yield from ["has no volume"] * (not kinds)
    yield from (
        f"holds the dense volume {key!r}; convert it to a VDB" for key, own in kinds.items() if not own.is_sparse
    )
    for owner, name in schema.attributes:
        if owner is Owner.PRIMITIVE and name != "name" and not is_hidden(name) and (names is None or name in names):
            yield f"holds the primitive attribute {name!r}; list the volumes as its 'attributes'"
