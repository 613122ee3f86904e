"""The element that a network runs for: what it reads, and what it writes."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from vopgen import ir
from vopgen.algorithms.grids import value_at_voxel
from vopgen.context.builtins import builtin, element_number
from vopgen.context.draws import Draws
from vopgen.context.edits import Edits
from vopgen.context.inputs import Input
from vopgen.context.observer import Observer
from vopgen.context.other_inputs import of_other_input, read_other_input
from vopgen.context.settings import Settings
from vopgen.errors import Error, located, unknown
from vopgen.geometry import default_of, group_name
from vopgen.geometry.primitives import FACETED, LATTICES, OUTLINES, PLACED
from vopgen.ir import Value
from vopgen.library import assumptions
from vopgen.library.arithmetic import divide
from vopgen.library.conversion import convert, described
from vopgen.library.volumes import Grid
from vopgen.program import Geometry, Number, Scalar
from vopgen.tracing.fragments import Question
from vopgen.types import Owner, Type

# Where an element looks for an attribute, in order.
_THROUGH_A_VERTEX = (Owner.VERTEX, Owner.PRIMITIVE) if assumptions.POINTS_READ_THROUGH_THEIR_FIRST_VERTEX else ()
_SEARCH = {
    Owner.POINT: (Owner.POINT, *_THROUGH_A_VERTEX, Owner.DETAIL),
    Owner.VERTEX: (Owner.VERTEX, Owner.POINT, Owner.PRIMITIVE, Owner.DETAIL),
    Owner.PRIMITIVE: (Owner.PRIMITIVE, Owner.DETAIL),
}


class Written(NamedTuple):
    """An attribute of the running element, or a volume, that a routine stores."""

    name: str
    items: Type | None = None  # if it holds arrays
    is_mark: bool = False  # it only says that an attribute which is wider than the routine has been set

    @property
    def is_group(self) -> bool:
        return group_name((Owner.POINT, self.name)) is not None


class Context:
    """One for each routine. Reads give the element as it was when the routine began; writes land at its end."""

    def __init__(
        self,
        owner: Owner,
        count: Scalar,
        inputs: Sequence[Input | None],
        settings: Settings,
        volume: str = "",
        draws: Number = 0,
        needs_inputs: bool = False,
    ) -> None:
        self.count: Scalar = count
        self.owner = owner
        self.settings: Settings = settings
        self.volume = volume  # over voxels, a volume whose voxels they are
        self.aliases: Mapping[str, str] = {}  # over voxels, the key that each of some names binds to, or ""
        self.binding: Callable[[str], str] = str  # the attribute behind each name in the code
        self.match = "id"  # the attribute by which elements of other inputs correspond
        self.stores: dict[Written, Value] = {}
        self.defaults: dict[Written, Value] = {}  # what a stored attribute is for an element that the step skips
        self.observer: Observer | None = None
        self.observe: Callable[[str, Value], None] | None = None  # shows it a value, with the way in to own nodes
        self.warnings: list[str] = []
        self.lasting: dict[Written, Value] = {}  # the defaults that stay with their attributes
        self._places: list[str] = []
        self.draws = Draws(settings, draws)
        self._inputs, self._needs_inputs = inputs, needs_inputs
        self._named: dict[str, Input] = {}
        self.geometry: Input = self.input(0)
        self.edits = Edits(self.geometry)

    def name_of(self, input: Input) -> str:
        """For messages."""
        names = [f"input {number}" for number, each in enumerate(self._inputs) if each is input]
        names += [f"the geometry {name!r}" for name, each in self._named.items() if each is input]
        return names[0] if names else "an input that is not wired"

    def path_of(self, input: Input) -> str:
        """The inverse of `input_named`."""
        paths = [f"opinput:{number}" for number, each in enumerate(self._inputs) if each is input]
        return [*paths, *(name for name, each in self._named.items() if each is input), "opinput:99"][0]

    def input(self, number: int) -> Input:
        """A negative number is a spare input."""
        self.settings.parms.looks_for.add(number)
        if found := self._inputs[number] if 0 <= number < len(self._inputs) else None:
            return found
        if self._needs_inputs:
            raise Error(f"reads input {number}, but the step's 'inputs' list, which starts at input 1, gives none")
        if number < 0 and self.settings.parms.ask(Question("has geometry", str(number))):
            return self.input_named(str(number))
        return self.nothing()

    @staticmethod
    def nothing() -> Input:
        """What an input that is not wired holds."""
        return Input(Geometry.empty())

    def warn(self, cause: str) -> None:
        self.warnings.append(": ".join(filter(None, [*self._places, cause])))

    @contextmanager
    def within(self, place: str) -> Iterator[None]:
        """Put a network or a node before the warnings inside."""
        self._places.append(place)
        try:
            yield
        finally:
            self._places.pop()

    @property
    def inputs_read(self) -> list[Input]:
        return [*filter(None, self._inputs), *self._named.values()]

    def has_input(self, number: int) -> bool:
        return 0 <= number < len(self._inputs) and self._inputs[number] is not None

    def input_named(self, text: str) -> Input:
        """The geometry that a file port names: "opinput:N", one of the node's `named` wires, or a node's path."""
        if match := re.fullmatch(r"opinput:(-?\d{1,4})", text):
            return self.input(int(match[1]))
        if text in ("", "op:") and self.settings.parms.ask(Question("in scene")):
            return Input(Geometry.empty())
        if text not in self._named and (match := re.fullmatch(r"unwrap:(\w+)[: ] *(.*)", text)):
            self._named[text] = self.input_named(match[2]).unwrapped(match[1])
        if text not in self._named:
            self._named[text] = Input(self.settings.parms.geometry(text))
        return self._named[text]

    @property
    def grid(self) -> Grid:
        return self.geometry.grid(self.volume)

    def number(self, owner: Owner) -> Value:
        """The point, vertex or primitive that goes with this element, or -1."""
        return element_number(self, owner)

    def builtin(self, name: str) -> Value | None:
        """One of Houdini's own variables, such as ptnum, Time or ix; None for any other name."""
        return builtin(self, name)

    def type_of(self, name: str) -> Type | None:
        """The type of the attribute or volume that a name binds to, if there is one."""
        name = self.binding(name)
        if self.owner is Owner.VOXEL and (kind := self.geometry.volumes.get(self.aliases.get(name, name))):
            return kind.type
        return next(filter(None, (self.geometry.type_of(owner, name) for owner in self._owners)), None)

    def item_type(self, name: str) -> Type | None:
        """The type of the items of the array attribute that a name binds to, if there is one."""
        return next(filter(None, (self.geometry.item_type(owner, self.binding(name)) for owner in self._owners)), None)

    def array_place(self, name: str, items: Type) -> Value:
        return self._read_attribute(self.binding(name), Type.INT, ir.lift(0), self._owners, items)

    def is_bound(self, name: str) -> Value:
        """Whether a name finds an attribute, of arrays or not, or a volume."""
        name = self.binding(name)
        bound = ir.lift(self.owner is Owner.VOXEL and bool(self._volumes_of(name)))
        for owner in self._owners:
            bound = bound | self.geometry.has(owner, name)
        return bound

    def read(self, name: str, type: Type, default: Value | None = None) -> Value:
        """A built-in variable, attribute or volume as `type`. If there is none, `default` or the name's own."""
        with located(f"the attribute {(name := self.binding(name))!r}"):
            if (value := self.builtin(name)) is not None:
                return convert(value, type)
            if other := of_other_input(name):
                return read_other_input(self, *other, type, default)
            if self.owner is Owner.VOXEL and (volumes := self._volumes_of(name)):
                parts = [self._read_volume(volume) for volume in volumes]
                return convert(parts[0] if len(parts) == 1 else ir.vector(*parts), type)
            return self._read_attribute(name, type, default, self._owners)

    def write(
        self,
        name: str,
        value: Value,
        default: Value | None = None,
        *,
        for_good: bool = False,
        items: Type | None = None,
    ) -> None:
        """Set an attribute, which is made if need be, or a volume, which must exist. The last write stays.

        A new attribute has `default` where the step skips an element, and with `for_good` on those added later too.
        """
        name = self.binding(name)
        if self.owner is Owner.NUMBER:
            raise Error(f"cannot write {name!r}: a step over numbers has no element to hold it")
        if of_other_input(name):
            raise Error(f"cannot write {name!r}, which is an attribute of another input")
        if self.builtin(name) is not None:
            raise Error(f"cannot write {name!r}, which is read-only in a step over the class {self.owner.value!r}")
        if self.owner is Owner.VOXEL:
            volumes = self._volumes_of(name)
            if not volumes:
                problem = f"cannot write an {unknown('volume', name, self.geometry.volumes)} (a step makes no volumes)"
                if name not in self.aliases and not self.settings.parms.ask(Question("in scene")):
                    raise Error(problem)
                if name not in self.aliases:
                    self.warn(problem)
                return
            parts = [value] if len(volumes) == 1 else ir.components(convert(value, Type.VECTOR))
            for volume, part in zip(volumes, parts, strict=True):
                self._store(Written(volume), part, self.geometry.volumes[volume].type)
            return
        if name == "P" and self.owner is not Owner.POINT:
            raise Error("cannot write 'P' except in a step over points")
        own_type = Type.INT if value.type is Type.BOOL else value.type
        self._store(
            slot := Written(name, items), value, (not items and self.geometry.type_of(self.owner, name)) or own_type
        )
        if self._is_wider(name):
            self.stores[Written(name, is_mark=True)] = ir.lift(1)
        if default is not None:
            self.defaults[slot] = default
            self.lasting |= {slot: default} if for_good else {}

    def own(self, name: str, type: Type) -> Value:
        """An attribute of the element's own class, or else the name's default."""
        return self._read_attribute(name, type, ir.constant(default_of(name, type), type), [self.owner])

    def unchanged(self, slot: Written) -> Value:
        """What a stored attribute holds for an element that the step skips."""
        if self.owner is Owner.VOXEL:
            return self.geometry.traced.volumes[slot.name].voxels[ir.index()]
        if slot.is_mark:
            return ir.lift(0)
        default = ir.lift(0) if slot.items else _made_again(self.defaults[slot]) if slot in self.defaults else None
        return self._read_attribute(slot.name, self.stores[slot].type, default, [self.owner], slot.items)

    @property
    def _owners(self) -> Sequence[Owner]:
        return _SEARCH.get(self.owner, (Owner.DETAIL,))

    def _is_wider(self, name: str) -> bool:
        return (held := self.geometry.attributes.get((self.owner, name))) is not None and held.bits > ir.bits()

    def _store(self, slot: Written, value: Value, type: Type) -> None:
        with located(f"the attribute {slot.name!r}"):
            if value.type.shape and not type.shape:
                raise Error(f"is {described(type)}, so it cannot take {described(value.type)}")
            self.stores[slot] = convert(value, type)

    def _volumes_of(self, name: str) -> list[str]:
        volumes, own = self.geometry.volumes, self.aliases.get(name, name)
        parts = [self.aliases.get(f"{name}.{letter}", f"{name}.{letter}") for letter in "xyz"]
        if (whole := parts[0].removesuffix(".x")) in volumes and parts == [f"{whole}.{letter}" for letter in "xyz"]:
            parts = [whole] * (f"{name}.x" in self.aliases and parts[0] not in volumes) or parts
        if own in volumes and (f"{name}.x" not in self.aliases or f"{name}.x" in volumes):
            return [own]
        return parts if all(part in volumes for part in parts) else []

    def _read_volume(self, key: str) -> Value:
        volumes = self.geometry.traced.volumes
        return value_at_voxel(volumes[key], volumes[self.volume], ir.index())

    def _read_attribute(
        self, name: str, type: Type, default: Value | None, owners: Sequence[Owner], items: Type | None = None
    ) -> Value:
        for owner in owners:
            if column := self.geometry.column(owner, name, items):
                return convert(column[0 if owner is Owner.DETAIL is not self.owner else self.number(owner)], type)
        self.settings.parms.looks_for.add(name)
        return self._fallback(name, type) if default is None else convert(default, type)

    def _fallback(self, name: str, type: Type) -> Value:
        """What an element works out for itself, where no attribute says."""
        geometry = self.geometry
        if name == "nage":
            return convert(divide(self.read("age", Type.FLOAT), self.read("life", Type.FLOAT)), type)
        if geometry.has_primitives and self.owner in _SEARCH and type.is_floating:
            if name == "P" and self.owner is Owner.PRIMITIVE:
                return convert(geometry.topology.centre(geometry.positions, ir.index()), type)
            if name == "N" and assumptions.MISSING_NORMALS_ARE_COMPUTED:
                return convert(self.computed_normal(), type)
        return ir.constant(default_of(name, type), type)

    def computed_normal(self) -> Value:
        """The normal that the polygons give this point, vertex or primitive."""
        topology, positions = self.geometry.topology, self.geometry.positions
        if self.owner is Owner.POINT:
            hull = self.geometry.hull if self.geometry.traced.types & (LATTICES | FACETED) else self.geometry
            return hull.topology.point_normal(positions, ir.index())
        flat = topology.primitive_normal(positions, self.number(Owner.PRIMITIVE))
        self.geometry.of_polygons("give normals to the primitives or vertices of", OUTLINES | PLACED)
        return topology.point_normal(positions, self.number(Owner.POINT), flat) if self.owner is Owner.VERTEX else flat


def _made_again(value: Value) -> Value:
    """A value that was worked out from parameters inside a branch or loop, for use outside it."""
    if value.is_constant or value.blocks:
        return value
    return ir.emit(value.op, value.type, [_made_again(arg) for arg in value.args], value.attr)
