"""Geometries as JSON and flat arrays that depend on no target. Users keep these, so they must be read for ever.

A geometry is its schema and its values, each under the name that `Schema.labels` gives it. So a new kind of column
needs nothing here, and a new kind of value only a line in `_CLASSES`. A field that is added to one needs a default.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from vopgen import dictionaries
from vopgen.data import Array, GeometryData, Ragged, SparseVolume, Topology, Volume, type_of
from vopgen.dictionaries import Dictionary
from vopgen.farm.columns import concatenated, overlap, sliced, values_in
from vopgen.farm.shares import Share, SplitRuntime
from vopgen.formats.arrays import components, string_table
from vopgen.geometry import Attribute, Role, Schema
from vopgen.geometry.packed import Embedded
from vopgen.geometry.schema import VolumeKind
from vopgen.geometry.volumes import OwnRows
from vopgen.graph import Parameter, RampPoint
from vopgen.runtime.geometry import Cooked, column_of
from vopgen.runtime.runtime import Runtime
from vopgen.targets import Buffer
from vopgen.types import Owner, Type

Json = Any
SaveArray = Callable[[Array], Json]  # keeps a flat array, and returns what names it
Fetch = Callable[[Json], Array]

_CLASSES: dict[str, Any] = {
    "attribute": Attribute,
    "geometry data": GeometryData,
    "own rows": OwnRows,
    "owner": Owner,
    "parameter": Parameter,
    "ragged": Ragged,
    "ramp point": RampPoint,
    "role": Role,
    "sparse volume": SparseVolume,
    "topology": Topology,
    "type": Type,
    "volume": Volume,
    "volume kind": VolumeKind,
}
_NAMES = {each: name for name, each in _CLASSES.items()}


class Part(NamedTuple):
    """What one rank saved."""

    described: Json
    fetch: Fetch


class Saver:
    """Each value is a literal, a list, or an object whose one key says what it is. A column is stored once.

    Every rank saves the same values. Each keeps its own rows in `shares`, and only the first has the other columns.
    """

    def __init__(self, store: SaveArray, is_first: bool = True) -> None:
        self.shares: list[Json] = []
        self._store, self._is_first = store, is_first
        self._columns: dict[int, tuple[Buffer, Json]] = {}
        self._packed: set[Embedded] = set()

    def schema(self, schema: Schema) -> Json:
        return {name: self.value(each) for name, each in schema.arguments.items()}

    def geometry(self, geometry: Cooked) -> Json:
        schema, runtime = geometry.schema, geometry.runtime
        values = [
            self._column(each, runtime) if isinstance(each, Buffer) else self.value(each) for each in geometry.values
        ]
        return {"schema": self.schema(schema), "values": dict(zip(schema.labels, values, strict=True))}

    def _column(self, buffer: Buffer, runtime: Runtime) -> Json:
        if id(buffer) not in self._columns and isinstance(buffer, Share):
            self._columns[id(buffer)] = buffer, {"share": len(self.shares)}
            self.shares.append({"count": buffer.own.count, "column": self.value(values_in(buffer.own, runtime))})
        elif id(buffer) not in self._columns:
            self._columns[id(buffer)] = buffer, {"column": self._is_first and self.value(values_in(buffer, runtime))}
        return self._columns[id(buffer)][1]

    def value(self, value: Any) -> Json:
        match value:
            case Cooked():
                return {"geometry": self.geometry(value)}
            case Schema():
                return {"schema": self.schema(value)}
            case Embedded() if value.whole:
                return {"fragment": [self.value(value.whole), value.attribute, value.name]}
            case Embedded():
                is_new = value not in self._packed
                self._packed.add(value)
                return {"packed": [str(value), self.value(value.data) if is_new else None]}
            case np.ndarray() if value.dtype == object:
                texts, numbers = string_table(value)
                if type_of(value) is Type.DICT:
                    return {"dictionaries": [[Dictionary.of(each).text for each in texts], self._store(numbers)]}
                return {"strings": [list(map(self.value, texts)), self._store(numbers)]}
            case np.ndarray() if value.dtype == np.float64 and value.size <= 16:
                return {"doubles": value.tolist()}
            case np.ndarray():
                return {"array": [value.shape[1:], [self._store(row) for row in components(value)]]}
            case np.generic():
                return value.item()
            case Enum():
                return {_NAMES[type(value)]: value.value}
            case dict():
                return {"dict": [[self.value(key), self.value(each)] for key, each in value.items()]}
            case None | str() | int() | float():
                return value
        if type(value) in (list, tuple):
            return [self.value(each) for each in value]
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        return {_NAMES[type(value)]: {name: self.value(getattr(value, name)) for name in names}}


def _packed_in(saved: Json) -> Iterator[tuple[str, Any]]:
    """Each packed geometry is saved where it first occurs, which need not be loaded first."""
    if isinstance(saved, dict) and isinstance(own := saved.get("packed"), list) and len(own) == 2 and own[1]:
        yield own[0], own[1]
    for each in saved.values() if isinstance(saved, dict) else saved if isinstance(saved, list) else ():
        yield from _packed_in(each)


class Loader:
    def __init__(self, parts: Sequence[Part], runtime: Runtime) -> None:
        self._parts, self._fetch, self._runtime = parts, parts[0].fetch, runtime
        self._columns: dict[str, Buffer] = {}
        self._packed = dict(_packed_in(parts[0].described))

    def schema(self, saved: Json) -> Schema:
        return Schema(**{name: self.value(each) for name, each in saved["schema"].items()})

    def geometry(self, saved: Json) -> Cooked:
        schema = self.schema(saved)
        return Cooked(schema, [self.value(saved["values"][label]) for label in schema.labels], self._runtime)

    def value(self, saved: Json) -> Any:
        if not isinstance(saved, dict):
            return tuple(map(self.value, saved)) if isinstance(saved, list) else saved
        ((kind, content),) = saved.items()
        match kind:
            case "geometry":
                return self.geometry(content)
            case "column" | "share":
                if (key := repr(content)) not in self._columns:
                    is_whole = kind == "column"
                    self._columns[key] = (
                        column_of(self.value(content), self._runtime) if is_whole else self._joined(content)
                    )
                return self._columns[key]
            case "schema":
                return self.schema(saved)
            case "fragment":
                return self.value(content[0]).fragment(*content[1:])
            case "packed":
                if not isinstance(held := self._packed[content[0]], Embedded):
                    self._packed[content[0]] = Embedded.of(self.value(held))
                return self._packed[content[0]]
            case "doubles":
                return np.array(content, np.float64)
            case "strings":
                return np.array(list(map(self.value, content[0])), object)[self._fetch(content[1])]
            case "dictionaries":
                return dictionaries.column(content[0])[self._fetch(content[1])]
            case "array":
                rows = np.stack([self._fetch(name) for name in content[1]])
                return rows.T.reshape(rows.shape[1], *content[0])
            case "dict":
                return {self.value(key): self.value(each) for key, each in content}
        if isinstance(content, dict):
            return _CLASSES[kind](**{name: self.value(each) for name, each in content.items()})
        return _CLASSES[kind](content)

    def _joined(self, number: int) -> Buffer:
        """The rows of all the parts in turn, of which a rank reads only its own."""
        runtime, shares = self._runtime, [part.described["shares"][number] for part in self._parts]
        total, first, pieces = sum(share["count"] for share in shares), 0, list[Any]()
        wanted = runtime.world.share(total) if isinstance(runtime, SplitRuntime) else range(total)
        for part, share in zip(self._parts, shares, strict=True):
            if (rows := overlap(wanted, first, share["count"])) or (not pieces and part is self._parts[-1]):
                pieces.append(sliced(Loader([part], runtime).value(share["column"]), rows))
            first += share["count"]
        column = column_of(concatenated(pieces), runtime)
        return Share(column, runtime.evenly(total), runtime) if isinstance(runtime, SplitRuntime) else column
