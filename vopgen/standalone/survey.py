"""A planned graph with its inputs loaded: what may change as it runs, and so what can be worked out now."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from vopgen.codegen.plan import Plan
from vopgen.data import GeometryData
from vopgen.graph import Graph
from vopgen.ir import Slot
from vopgen.runtime.geometry import Geometry
from vopgen.runtime.inputs import Supplied
from vopgen.runtime.sequences import sequences
from vopgen.runtime.state import State
from vopgen.targets import Target

# What templates/standalone/runtime/topology.cpp works out. The rest needs a topology that stays the same.
LIVE_CONNECTIVITY = (
    *("vertex_point", "vertex_primitive", "vertex_after", "vertex_before", "vertex_next", "vertex_previous"),
    *("primitive_points", "point_vertices", "point_primitives", "point_neighbours"),
)


class Survey:
    def __init__(
        self, graph: Graph, plan: Plan, inputs: Mapping[str, Supplied], sources: Mapping[str, GeometryData], cpu: Target
    ) -> None:
        self.graph, self.plan, self.inputs = graph, plan, inputs
        self.actions = plan.setup + plan.steps
        self.sequences = sequences(graph, inputs)
        self.state = state = State(cpu, graph.frames, dict(plan.parameters))
        state.geometry |= {name: Geometry(data, cpu, state.strings) for name, data in sources.items()}
        for signature in plan.kernels.values():
            for field in signature.uniforms:
                if field.slot.kind == "string":
                    state.strings.number(str(field.slot.key[0]))

    def origins(self, name: str) -> list[Geometry]:
        """A geometry, and those that may be copied into it, as they start."""
        names = [name]
        for each in names:
            names += {a.source for a in self.actions if a.kind == "copy" and a.geometry == each} - set(names)
        return [self.state.geometry[each] for each in names]

    def is_steady(self, geometry: object, *attributes: object) -> bool:
        """Whether a geometry keeps its topology and its number of points, and these attributes their values."""
        reshaped = (action.geometry for action in self.actions if action.kind != "launch")
        written = {
            field.slot.key[-1]
            for signature in self.plan.kernels.values()
            for field in signature.columns + signature.tables
            if field.changed and field.slot.kind == "attribute" and field.slot.key[0] == geometry
        }
        return geometry not in (*self.sequences, *reshaped) and written.isdisjoint(attributes)

    def has_ngons(self, name: str) -> bool:
        topologies = (geometry.topology for geometry in self.origins(name))
        return any((each.closed & (each.offsets[1:] - each.offsets[:-1] > 4)).any() for each in topologies)

    def to_bake(self, slot: Slot) -> Slot | None:
        """The table that the C++ runtime needs for a slot, if it cannot make that and it never changes."""
        kind, key = slot
        if kind == "tree" and key[4] == "primitive":
            return self.to_bake(Slot("pieces", key[:3]))
        match kind:
            case "words":
                is_baked = True
            case "connectivity":
                is_baked = key[1] not in LIVE_CONNECTIVITY and self.is_steady(key[0])
            case "pieces":
                is_baked = self.has_ngons(str(key[0])) and self.is_steady(key[0], key[2])
            case "emission":
                is_baked = self.is_steady(key[0], "P", key[1])
            case "paths":
                is_baked = not key[3] and self.is_steady(key[0], key[2])
            case "by_value":
                is_baked = self.is_steady(key[0], key[2])
            case "array_items":
                is_baked = key[0] not in self.sequences and len(self.origins(str(key[0]))) == 1
            case _:
                is_baked = False
        return slot if is_baked else None

    @cached_property
    def baked(self) -> list[Slot]:
        return list(dict.fromkeys(filter(None, map(self.to_bake, self.tables()))))

    def tables(self) -> Iterator[Slot]:
        return (field.slot for signature in self.plan.kernels.values() for field in signature.tables)
