"""Where calls are cooked. Each target has one runtime for the whole process, so that results go from call to call."""

import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from vopgen import formats
from vopgen.cook.arguments import ALWAYS_FLOAT
from vopgen.cook.files import has_gpu_data, taken_in
from vopgen.cook.views import GeometryView
from vopgen.data import GeometryData
from vopgen.errors import Error
from vopgen.geometry import ELEMENTS, POSITIONS, Attribute, Schema
from vopgen.graph.paths import is_sequence, user_path
from vopgen.program import Form
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.interleaved import Cloud
from vopgen.runtime.runtime import Runtime
from vopgen.targets import Target, open_target
from vopgen.targets.tensors import FLOATS, is_on_gpu
from vopgen.types import FLOATING_BY_SHAPE, Owner, Type

_MOST_SCHEMAS = 1024


class Workshop:
    def __init__(self, target: Target) -> None:
        self.runtime = Runtime(target)
        self.runtime.console.source = "vopgen"
        if not os.environ.get("VOPGEN_COMPILE"):  # so that it is the first call that compiles, and no later one
            self.runtime.compiled.policy = "always"
        self.plans: dict[Hashable, list[Any]] = {}
        self.known: dict[Hashable, Any] = {}  # that the plans' engines share
        self._schemas: dict[Hashable, Schema | None] = {}

    def cloud(self, given: Mapping[Any, Any]) -> Cloud | None:
        """A dict's tensors as they lie, if they are all plain attributes of points. Else `load` must see to it."""
        tensors, held, addresses, kinds = self.runtime.tensors, [], [], [*given]
        count = None
        try:
            for each in given.values():
                if not (lent := tensors.lent(each)) or not (shape := lent[2]) or count not in (None, shape[0]):
                    return None
                count = shape[0]
                held.append(lent[0])
                addresses.append(lent[3])
                kinds += lent[1] is FLOATS, shape[1:]
        except Error:
            return None
        if (key := tuple(kinds)) not in self._schemas:
            if len(self._schemas) > _MOST_SCHEMAS:
                self._schemas.clear()
            self._schemas[key] = _schema([*given], kinds[len(given) :: 2], kinds[len(given) + 1 :: 2])
        if count is None or not (schema := self._schemas[key]):
            return None
        if "P" not in given:
            positions, address = tensors.empty((count, 3), FLOATS)
            positions[...] = 0
            held, addresses = [positions, *held], [address, *addresses]
        return Cloud(schema, count, held, addresses, self.runtime, False)

    def load(self, given: Any, precision: int = 32, may_mix: bool = False) -> Cooked:
        """A copy of whatever stands for a geometry. Unless it `may_mix` them, a dict's arrays are on one device."""
        if isinstance(given, str | os.PathLike):
            if is_sequence(path := user_path(given)):
                raise Error(f"{path} names a sequence; give one frame's file, or read it with sop.file(..., frame=N)")
            given = formats.read(path)
        elif given is None:
            given = GeometryData()
        elif isinstance(given, Mapping) and not isinstance(given, GeometryView) and not may_mix:
            _check_devices(given)
        return taken_in(given, self.runtime, precision)


def cooked_of(cloud: Cloud) -> Cooked:
    runtime, types = cloud.runtime, [each.type for each in cloud.schema.attributes.values()]
    columns = [
        runtime.column(runtime.tensors.array(tensor), Form(type))
        for tensor, type in zip(cloud.tensors, types, strict=True)
    ]
    return Cooked(cloud.schema, [cloud.count, *[0] * (len(ELEMENTS) - 1), *columns], runtime)


_workshops: dict[str | Target, Workshop] = {}
if hasattr(os, "register_at_fork"):  # a fork leaves the compilers' threads behind
    os.register_at_fork(after_in_child=_workshops.clear)


def workshop_for(target: str | Target | None, inputs: Sequence[Any]) -> Workshop:
    """Unless a target is named, work is done where the data is."""
    if target is None or target == "auto":
        target = "cpu"
        for each in inputs:
            if has_gpu_data(each):
                target = "cuda"
    elif not isinstance(target, str | Target):
        raise Error(f"target: expected a name such as 'cpu' or 'cuda', not {target!r:.60}")
    return _workshops.get(target) or _workshops.setdefault(target, Workshop(open_target(target)))


def _schema(names: list[Any], are_floats: list[bool], shapes: list[tuple[int, ...]]) -> Schema | None:
    attributes = {} if "P" in names else {POSITIONS: Attribute.named("P", Type.VECTOR)}
    for name, is_float, shape in zip(names, are_floats, shapes, strict=True):
        type = FLOATING_BY_SHAPE.get(shape) if is_float else None if shape or name in ALWAYS_FLOAT else Type.INT
        if not (type and isinstance(name, str) and name.isidentifier()) or (name == "P" and type is not Type.VECTOR):
            return None
        attributes[Owner.POINT, name] = Attribute.named(name, type)
    return Schema(attributes.items())


def _check_devices(given: Mapping[str, Any]) -> None:
    """Lists, text and small facts are always on the host."""
    if not (there := next((key for key, each in given.items() if is_on_gpu(each)), None)):
        return
    for key, each in given.items():
        is_numbers = each.dtype.kind in "biuf" if isinstance(each, np.ndarray) else hasattr(each, "__dlpack__")
        is_small = str(key).startswith("detail/") or str(key).endswith(("/transform", "/border_value"))
        if is_numbers and not is_small and not is_on_gpu(each):
            raise Error(f"the key {key!r} is on the host, but {there!r} is on a GPU; move one, or give target='cuda'")
