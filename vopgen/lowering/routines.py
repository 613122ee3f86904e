"""Running code over a geometry's elements: from what it writes and edits to the geometry that results."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from vopgen import ir
from vopgen.algorithms.derive import at_default
from vopgen.context import Context, Input, Settings, Written
from vopgen.errors import Error
from vopgen.geometry import Attribute, Key
from vopgen.ir import Block, Value
from vopgen.library.conversion import convert
from vopgen.library.edits import Edit, edits_in
from vopgen.library.fast_maths import approximated
from vopgen.lowering import widths
from vopgen.lowering.edits import Editing, Plan, with_own_settings_stored
from vopgen.lowering.neighbour_reads import with_interleaved_reads
from vopgen.passes.stages import varying_values
from vopgen.program import Form, Geometry, Number, Scalar, scalar
from vopgen.program.maps import KernelBuilder, Output, kernel_over
from vopgen.tracing.fragments import Question
from vopgen.types import Owner

Build = Callable[[Context], object]


@dataclass(frozen=True)
class Run:
    """What code runs over. `inputs` are Houdini's inputs from 1 on, with None for one that is not wired."""

    geometry: Geometry
    owner: Owner
    settings: Settings
    inputs: Sequence[Geometry | None] = ()
    count: Scalar | None = None  # over numbers
    volume: str = ""  # over voxels, a volume whose voxels they are
    begin: Number = 0  # the first element
    draws: Number = 0  # sets its unseeded random numbers apart from those of other nodes
    needs_inputs: bool = False  # so that reading one that is not wired is an error, and not an empty geometry
    edited: set[Key] = field(default_factory=set)  # gains the attributes that its edits name
    first_input: Geometry | None = None  # what its code reads as input 0, if not the geometry that it runs over
    bits: int = 32  # its precision

    def result(self, build: Build) -> Geometry:
        return self.traced(build).result()

    def traced(self, build: Build) -> "Traced":
        made: dict[Key, Form] = {}
        traced = self._traced(build, made)
        stores = traced.context.stores.items()
        made = {(self.owner, key.name): Form(value.type, key.items) for key, value in stores if not key.is_mark}
        if self.owner is not Owner.VOXEL and any(
            made.get(key, form) != form for key, form in traced.context.edits.columns.items()
        ):
            traced = self._traced(build, made)  # its own writes come first, so they decide a new attribute's type
        return traced

    def _traced(self, build: Build, made: dict[Key, Form]) -> "Traced":
        geometry = self.geometry
        if self.owner is Owner.VOXEL:
            count = geometry.volumes[self.volume].voxels.count
        else:
            count = geometry.count(self.owner) if self.count is None else self.count
        inputs = [Input(each) if each else None for each in (geometry, *self.inputs)]
        context = Context(self.owner, count, inputs, self.settings, self.volume, self.draws, self.needs_inputs)
        context.edits.made = made
        inputs[0] = Input(self.first_input) if self.first_input else inputs[0]
        for each in filter(None, inputs) if self.owner is Owner.VOXEL else ():
            each.running = geometry.volumes[self.volume]

        def body() -> list[Value]:
            build(context)
            return list(context.stores.values())

        with kernel_over(count, self.bits) as kernel:
            block, rewrites = with_own_settings_stored(ir.trace(body), context)
        if context.observer:
            context.observer.end(block, rewrites)
        return Traced(self, context, kernel, block)


@dataclass(frozen=True)
class Traced:
    run: Run
    context: Context
    kernel: KernelBuilder
    block: Block  # whose results are the context's stores

    def result(self, geometry: Geometry | None = None, names: Collection[str] | None = None) -> Geometry:
        """With the stores, or those that are named, put on another geometry than the one that it read."""
        run, context, before = self.run, self.context, geometry or self.run.geometry
        stores = {key: value for key, value in context.stores.items() if names is None or key.name in names}
        changed = [*((run.owner, key.name) for key in stores), *context.edits.columns]
        geometry = widths.widened_for(before, changed, run.bits)
        attributes = {key: self._attribute(key, value, geometry) for key, value in stores.items()}
        outputs = []
        for key, value in stores.items():
            base = (
                geometry.volumes[key.name].voxels if run.owner is Owner.VOXEL else geometry.column(run.owner, key.name)
            )
            output = Output(value, base, key.items, key.name, min(run.bits, attributes[key].bits))
            if not isinstance(run.begin, int) and not (base and base.form == output.form):
                output = replace(output, base=at_default(attributes[key]._replace(bits=output.bits), self.kernel.end))
            outputs.append(output)
        block, values = self.block, [each.value for each in outputs]
        if run.bits == 32:
            block, values = with_interleaved_reads(block, context.inputs_read, values)
        if run.bits == 32 and context.settings.parms.ask(Question("maths")) == "fast":
            block, values = approximated(block, varying_values([block]), values)
        outputs = [replace(each, value=value) for each, value in zip(outputs, values, strict=True)]
        editing = None
        run.edited.update(context.edits.columns)
        if edits_in(block):
            stored = (
                {}
                if run.owner is Owner.VOXEL
                else {(context.owner, key.name): each for key, each in attributes.items() if not key.is_mark}
            )
            plan = Plan(block, geometry, stored, context.edits.columns, run.owner, scalar(run.begin), self.kernel.end)
            if run.owner is Owner.POINT and plan.kinds != {Edit.REMOVE}:
                context.settings.parms.edited = geometry.schema
            columns = (editing := Editing(plan, geometry, context.settings.parms.limits)).run(outputs)
        else:
            columns = self.kernel.finish(block, outputs, begin=run.begin, element=str(run.owner))
        made = dict(zip(stores, columns, strict=True))
        for key, column in widths.restored(before, run.owner, made, changed, self.block).items():
            is_voxels = run.owner is Owner.VOXEL
            geometry = (
                geometry.with_voxels(key.name, column)
                if is_voxels
                else geometry.with_column(run.owner, key.name, column, attributes[key])
            )
        for warning in context.warnings:
            context.settings.parms.warn(warning)
        geometry = widths.narrowed_after(editing.land(geometry) if editing else geometry, before, changed, run.bits)
        return context.edits.settled(geometry)

    def _attribute(self, key: Written, value: Value, geometry: Geometry) -> Attribute:
        """A new one takes the default that its declaration gave it, and the width of the routine."""
        type, is_plain = key.items or value.type, not key.is_group and self.run.owner is not Owner.VOXEL
        fresh = Attribute.named(key.name, type, key.items is not None, type.bits_in(self.run.bits if is_plain else 32))
        if key.is_mark:
            return fresh._replace(default=(0,))
        if (held := self.run.geometry.attributes.get((self.run.owner, key.name))) and held[:2] == fresh[:2]:
            return held._replace(bits=geometry.attributes.get((self.run.owner, key.name), held).bits)
        default = self.context.lasting.get(key)
        if default is None or not default.is_constant or value.type.is_interned or key.is_group:
            return fresh
        with ir.precision(self.run.bits):
            return fresh._replace(default=convert(default, value.type).attr)


def only_if(condition: Value, context: Context, build: Callable[[], object]) -> None:
    """Elements for which the condition does not hold stay as they are."""

    def inside() -> list[Value]:
        build()
        return list(context.stores.values())

    def outside() -> list[Value]:
        return [before[key] if key in before else context.unchanged(key) for key in context.stores]

    before = dict(context.stores)
    results = ir.branch(condition, inside, outside)
    context.stores = dict(zip(context.stores, results, strict=True))


def over_voxels(run: Run, build: Build, geometry: Geometry, first: str, among: Collection[str]) -> Geometry:
    """One kernel for each layout of voxels among the volumes that it writes. All read the volumes as they were.

    Only those `among` some are changed. If it writes none, it runs over the `first`.
    """
    volumes, probe = run.geometry.volumes, replace(run, volume=first).traced(build)
    written = [key.name for key in probe.context.stores if key.name in among]
    layouts = {volumes[name].layout: name for name in written or [first] * (geometry is run.geometry)}
    if len(layouts) > 1 and edits_in(probe.block):
        raise Error("edits geometry and writes volumes whose voxels differ; use two nodes")
    for layout, name in layouts.items():
        traced = probe if name == first else replace(run, volume=name).traced(build)
        geometry = traced.result(geometry, [each for each in written if volumes[each].layout == layout])
    return geometry
