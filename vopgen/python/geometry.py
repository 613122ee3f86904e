"""`vopgen.Geometry`."""

import os
import sys
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from vopgen import formats
from vopgen.cook.views import GeometryView, View, read_only
from vopgen.data import GeometryData, Ragged, Values, Volume
from vopgen.errors import Error, printable
from vopgen.geometry import Schema
from vopgen.geometry.primitives import POLYGONS, VOLUMES, is_hidden
from vopgen.graph.paths import at_frame, has_frame, user_path
from vopgen.python import meshes
from vopgen.python.history import Call, Source, graph_of
from vopgen.python.workshops import cooked_of, workshop_for
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.interleaved import Cloud
from vopgen.runtime.runtime import Runtime
from vopgen.types import ATTRIBUTE_OWNERS, Owner

if TYPE_CHECKING:
    from PIL.Image import Image

    from vopgen.python.display import Page


class _Mesh(Protocol):
    @property
    def vertices(self) -> Any: ...


class _Tensor(Protocol):
    def __dlpack_device__(self) -> Any: ...


GeometryLike: TypeAlias = Mapping[str, Any] | GeometryData | str | os.PathLike[str] | _Mesh | _Tensor


class Geometry(GeometryView):
    """Points, primitives and volumes with their attributes, as a mapping of arrays. docs/python.md is its manual.

    It is made from a dict of arrays or tensors under the keys of the .npz format, a file's path, or a trimesh, and
    holds a copy. That is on the GPU if the tensors are, or on the `target`. With `precision=64`, doubles stay doubles.
    """

    _cloud: Cloud | None = None  # what a kernel left as tensors
    _cooked: Cooked | None = None
    _source: Source | None = None

    def __init__(self, given: GeometryLike | None = None, *, target: Any = None, precision: int = 32) -> None:
        if precision not in (32, 64):
            raise Error(f"precision: expected 32 or 64, not {precision!r:.60}")
        workshop = workshop_for(target, [given])
        with workshop.runtime.lock:
            workshop.runtime.tidy()
            self._cooked = workshop.load(self.plain(given), precision, target is not None)

    @classmethod
    def of(cls, held: Cooked | Cloud, source: Source) -> "Geometry":
        """The result of a call."""
        self = cls.__new__(cls)
        self._source = source
        if type(held) is Cloud:
            self._cloud = held
        else:
            self._cooked = held  # type: ignore[assignment]
        return self

    @classmethod
    def following(cls, *arguments: Any, **keywords: Any) -> "Geometry":
        """One of a simulation's. It takes what a `GeometryView` does."""
        GeometryView.__init__(self := cls.__new__(cls), *arguments, **keywords)
        return self

    @staticmethod
    def plain(given: Any) -> Any:
        """A trimesh, or a lone array of positions, as a dict of arrays; and anything else as it is."""
        if hasattr(given, "__dlpack__"):
            return {"P": given}
        trimesh = sys.modules.get("trimesh")
        return meshes.arrays_of(given) if trimesh and isinstance(given, trimesh.parent.Geometry) else given

    @property
    def cooked(self) -> Cooked:
        if not self._cooked and (cloud := self._cloud):
            with cloud.runtime.lock:
                cloud.runtime.tensors.begin()
                self._cooked = cooked_of(cloud)
        return self._cooked or self._current()

    @property
    def runtime(self) -> Runtime:
        return (self._cloud or self.cooked).runtime

    @property
    def schema(self) -> Schema:
        return (self._cloud or self.cooked).schema

    @property
    def source(self) -> Source:
        self._source = self._source or (Call(), 0)
        return self._source

    def held_in(self, runtime: Runtime) -> Cooked | Cloud | None:
        """What a call can take with no copy."""
        held = self._cloud or self._cooked
        return held if held and held.runtime is runtime else None

    def __getitem__(self, name: str) -> Any:
        if not (cloud := self._cloud) or (array := cloud.find(name)) is None:
            return super().__getitem__(name)
        with cloud.runtime.lock:
            (tensors := cloud.runtime.tensors).begin()
            return read_only(tensors.on_host(array))

    def view(self, name: str) -> View:
        """Numbers where they lie, on the host or a GPU, for `torch.from_dlpack` and its like."""
        if not (cloud := self._cloud) or (array := cloud.find(name)) is None:
            return super().view(name)
        return View(array, cloud.runtime.tensors)

    def _count(self, owner: Owner) -> int:
        return self._cloud.count if self._cloud and owner is _POINT else super()._count(owner)

    def vex(self, code: str, *inputs: GeometryLike | None, **keywords: Any) -> "Geometry":
        """`vopgen.vex(code, self, ...)`, for a chain of calls."""
        from vopgen.python.calls import vex

        return vex(code, self, *inputs, **keywords)

    def graph(self) -> dict[str, Any]:
        """The calls that made it, as a graph. Whatever they were given from outside is `input1`, `input2` and so on."""
        return graph_of(self.source)

    def save(self, path: str | os.PathLike[str], frame: int | None = None) -> None:
        """Write a file, whose extension chooses the format.

        `$F4` in its name is the `frame`, which by default is that of the simulation or the call that gave the geometry.
        """
        file = user_path(path)
        if has_frame(file.name):
            number = self._own_frame() if frame is None else frame
            if not isinstance(number, Real) or number % 1:
                raise Error(f"{file}: the name needs a whole frame number; give one as frame=")
            file = file.with_name(at_frame(file.name, int(float(number))))
        formats.write(file, self.data())

    def _own_frame(self) -> float | None:
        return self._frame() if self._frame else self.source[0].frame

    def to_trimesh(self) -> Any:
        """Its polygons as a `trimesh.Trimesh` with the same points, or else its points as a `trimesh.PointCloud`.

        It needs the extra `trimesh`. Faces are turned to trimesh's winding, and a warning names what is left out.
        """
        return meshes.trimesh_of(self.data())

    def picture(
        self, size: tuple[int, int] = (640, 480), *, color: str | None = None, orbit: tuple[float, float] | None = None
    ) -> "Image":
        """As `vopgen view` draws it: coloured by an attribute, from so many degrees round and up."""
        from vopgen.python import display

        return display.picture(self.data(), size, color, orbit)

    def show(self, *, color: str | None = None, orbit: tuple[float, float] | None = None, height: int = 480) -> "Page":
        """A view that orbits, for a notebook. It needs no network."""
        from vopgen.python import display

        return display.Page(self.data(), color, orbit, height)

    def _repr_html_(self) -> str:
        from vopgen.python import display

        return display.html_of(self.picture(), repr(self))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def __repr__(self) -> str:
        return summary(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Geometry, (self.data(),)

    def __eq__(self, other: object) -> bool:
        """The same keys, and the same values under them. NaN equals NaN."""
        if not isinstance(other, GeometryView):
            return NotImplemented
        return self.keys() == other.keys() and all(_same(self[key], other[key]) for key in self)


_POINT = Owner.POINT


def summary(geometry: Geometry) -> str:
    """Its counts, and the name and type of all that it holds. No values are fetched."""
    schema, target = geometry.schema, geometry.runtime.target.name
    counts = [(geometry.count(), "point")]
    counts += [(geometry.count("primitive"), "primitive")] if schema.has_primitives else []
    counts += [(len(schema.volumes), "volume")] if schema.volumes else []
    lines = [f"Geometry on {target}: " + ", ".join(f"{count:,} {word}{'s' * (count != 1)}" for count, word in counts)]
    kinds = [each.name.lower().replace("_", " ") for each in sorted(schema.types - VOLUMES - POLYGONS)]
    lines += [f"  {'types':<9}  {', '.join(kinds)}"] * bool(kinds)
    for owner in ATTRIBUTE_OWNERS:
        held = {name: schema.attributes[owner, name] for name in schema.names(owner) if not is_hidden(name)}
        kinds = [f"{name} {each.type}{'64' * (each.bits == 64)}{'[]' * each.is_array}" for name, each in held.items()]
        lines += [f"  {owner:<9}  {', '.join(kinds)}"] * bool(kinds)
    for name, volume in geometry.cooked.volumes.items() if schema.volumes else ():
        is_dense = isinstance(volume, Volume)
        size = " x ".join(map(str, volume.values.shape[2::-1])) if is_dense else f"in {len(volume.values):,} leaves"
        lines.append(f"  {'volume':<9}  {name} {volume.type} {size}")
    return printable("\n".join(lines))


def _same(first: Values, second: Values) -> bool:
    if isinstance(first, Ragged) or isinstance(second, Ragged):
        are_ragged = isinstance(first, Ragged) and isinstance(second, Ragged)
        return are_ragged and all(_same(getattr(first, part), getattr(second, part)) for part in ("offsets", "values"))
    return np.array_equal(first, second, equal_nan=first.dtype.kind == second.dtype.kind == "f")
