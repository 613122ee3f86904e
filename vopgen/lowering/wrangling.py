"""What a VOP network or a wrangle does as a SOP."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from vopgen import ir
from vopgen.context import Context
from vopgen.context.groups import in_group_of
from vopgen.context.other_inputs import of_other_input
from vopgen.errors import Error
from vopgen.geometry.volumes import unnumbered
from vopgen.graph import Network
from vopgen.graph.model import Definition
from vopgen.ir import Value
from vopgen.lowering.networks import compute, lower_network
from vopgen.lowering.routines import Run, only_if, over_voxels
from vopgen.patterns import matches
from vopgen.program import Geometry
from vopgen.types import Owner, Type

_UNBOUND = "unbound:"


@dataclass(frozen=True)
class Wrangle:
    network: Network
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    group: str = ""  # only its elements are changed
    group_owner: Owner | None = None  # the class that it picks from, if that is not the one that runs
    is_due: Callable[[Context], Value] = lambda context: ir.lift(True)  # else nothing changes, but attributes are made
    volumes: Mapping[str, int | str] = field(default_factory=dict)  # that names bind to: a number, or "each"
    among: Sequence[str] | None = None  # the keys of the volumes that may bind, if not all
    aliases: Mapping[str, str] = field(default_factory=dict)  # as in `Context`; they follow from the two before
    update_normals: bool = False
    bindings: Mapping[str, str] = field(default_factory=dict)  # the attribute behind each of some names
    by_name: str = "*"  # a pattern of the other names that bind; the rest are plain variables
    exports: str = "*"  # and of those that VEX may change
    mask: str = "*"  # and of the attributes that are stored

    def result(self, run: Run) -> Geometry:
        run = replace(run, settings=replace(run.settings, renames=self.network.parameters))
        if run.owner is Owner.VOXEL:
            return self._over_voxels(run)
        if self.volumes:
            raise Error("has 'volumes', but does not run over voxels")
        traced = run.traced(self._build)
        geometry, written = traced.result(), {key.name for key in traced.context.stores}
        run.settings.parms.looks_for -= written
        if self.update_normals and geometry.has_primitives and "P" in written and "N" not in written:
            for owner in (owner for owner in (Owner.POINT, Owner.VERTEX) if geometry.type_of(owner, "N")):
                geometry = Run(geometry, owner, run.settings, bits=run.bits).result(self._update_normals)
        return geometry

    def _build(self, context: Context) -> None:
        context.aliases = self.aliases
        compute(self.network, context)
        member = self.is_due(context)
        if context.owner is Owner.VOXEL:
            member &= context.grid.is_active(ir.index())
        if self.group.strip():
            member &= in_group_of(self.group_owner or context.owner, self.group, context)
        only_if(member, context, lambda: self._lower(context))

    def _numbered(self, geometry: Geometry) -> list[str]:
        """Its volumes, with a vector as three if Houdini counts it so, or if it is bound a component at a time."""
        by_parts = any("." in name for name in self.volumes)
        return [
            f"{key}.{letter}" if by_parts and volume.kind.primitives > 1 else key
            for key, volume in geometry.volumes.items()
            for letter in "xyz"[: volume.kind.primitives if by_parts or geometry.volume_rows else 1]
        ]

    def _lower(self, context: Context) -> None:
        def bound(name: str) -> str:
            is_own = context.builtin(name) is not None or (name == "P" and context.owner is Owner.VOXEL)
            is_own |= f"{name}.x" in self.bindings
            if (other := of_other_input(name)) and not of_other_input(self.bindings.get(name, name)):
                return f"opinput{other[0]}_{self.bindings[name]}"  # the parameter still says which input
            return self.bindings.get(name) or (name if is_own or matches(self.by_name, name) else _UNBOUND + name)

        context.binding = bound if self.bindings or self.by_name != "*" else str
        lower_network(self.network, context, self.definitions, self.exports)
        context.binding = str
        kept = f"{self.mask} ^{_UNBOUND}*"
        context.stores = {key: value for key, value in context.stores.items() if matches(kept, key.name)}

    def _update_normals(self, context: Context) -> None:
        only_if(self.is_due(context), context, lambda: context.write("N", context.computed_normal()))

    def _over_voxels(self, run: Run) -> Geometry:
        geometry, volumes = run.geometry, run.geometry.volumes
        if not volumes:
            if run.needs_inputs:
                raise Error("runs over voxels, but the geometry has no volumes")
            return geometry
        keys, numbered = list(volumes if self.among is None else self.among), self._numbered(geometry)
        fixed = {name: int(number) for name, number in self.volumes.items() if number != "each"}
        for name, number in fixed.items():
            if not 0 <= number < len(numbered):
                raise Error(f"binds {name!r} to volume {number}, but the geometry has only {len(numbered)}")
        given = {name: own for name, own in self.bindings.items() if "." in name}
        given |= {name: numbered[number] for name, number in fixed.items()}
        for own, changing in self._rounds(keys, [name for name in self.volumes if name not in fixed]):
            if len(fixed) < len(self.volumes) and volumes[changing[0]].kind.type is not Type.FLOAT:
                raise Error(f"binds each volume in turn, which is not supported for the vector volume {changing[0]!r}")
            bound = replace(self, aliases=dict.fromkeys(volumes, "") | own | given)
            geometry = over_voxels(run, bound._build, geometry, changing[0], changing)
        return geometry

    @staticmethod
    def _rounds(keys: Sequence[str], to_each: Sequence[str]) -> list[tuple[dict[str, str], list[str]]]:
        """What names bind to, and the volumes that may change. One with no name is `density`."""
        by_name: dict[str, list[str]] = {}
        for key in sorted(keys, key=lambda key: not unnumbered(key)):
            by_name.setdefault(unnumbered(key) or "density", []).append(key)
        firsts = {name: own[0] for name, own in by_name.items()}
        if to_each:
            return [(firsts | dict.fromkeys(to_each, key), [key]) for key in keys]
        turns = range(max(map(len, by_name.values()), default=0))
        rounds = [{name: own[turn] for name, own in by_name.items() if turn < len(own)} for turn in turns]
        return [(firsts | each, list(each.values())) for each in rounds]
