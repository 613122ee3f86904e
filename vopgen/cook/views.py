"""A geometry as a mapping of arrays, under the keys of the .npz format."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

import numpy as np

from vopgen.cook.arguments import as_array, attribute_values, in_bits
from vopgen.data import Array, GeometryData, Ragged, Topology, Values
from vopgen.errors import Error, located, unknown
from vopgen.formats import npz
from vopgen.geometry import Key, Schema
from vopgen.geometry.packed import facts_of
from vopgen.geometry.schema import key_text
from vopgen.geometry.volumes import unnumbered
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.runtime import Runtime
from vopgen.targets.tensors import HOST, Tensors
from vopgen.types import ATTRIBUTE_OWNERS, Owner

_LOOKUP = (Owner.POINT, Owner.VOXEL, Owner.VERTEX, Owner.PRIMITIVE, Owner.DETAIL)
_PREFIXES = {str(owner): owner for owner in ATTRIBUTE_OWNERS} | {"volume": Owner.VOXEL}
_TOPOLOGY = ("topology/offsets", "topology/points", "topology/closed")


class UnknownName(Error, KeyError):
    """A name that one of a simulation's mappings lacks."""


class View:
    """An attribute where it lies, for any library's `from_dlpack`. It stays as it is, and is not to be written."""

    __slots__ = ("_array", "_tensors")

    def __init__(self, array: Any, tensors: Tensors) -> None:
        self._array, self._tensors = array, tensors

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._array.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self._array.dtype
        return dtype

    def __len__(self) -> int:
        return len(self._array)

    def __repr__(self) -> str:
        return f"<view of {self.dtype} {self.shape} on the {'host' if self._tensors.xp is np else 'GPU'}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        device: tuple[int, int] = self._array.__dlpack_device__()
        return device

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Consumers from before DLPack 1.0, such as JAX, may refuse gaps, so they get a copy if there are any."""
        array, tensors = self._array, self._tensors
        tensors.begin()
        if copy or (max_version is None and not array.flags.c_contiguous):
            if copy is False:
                raise BufferError("its components lie apart, and a consumer from before DLPack 1.0 needs a copy")
            return array.copy(order="C").__dlpack__(stream=stream, max_version=max_version, dl_device=dl_device)
        return tensors.exported(array, stream=stream, max_version=max_version, dl_device=dl_device, copy=copy)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        self._tensors.begin()
        interface: dict[str, Any] = self._array.__cuda_array_interface__
        return interface

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(read_only(HOST.array(self._array)), dtype, copy=copy)


class GeometryView(Mapping[str, Any]):
    """`geometry["P"]` is a read-only NumPy array that never changes. An array attribute is a `Ragged`.

    Its keys are those of the .npz format, such as "primitive/Cd" and "topology/points". A plain name also finds an
    attribute of any class, or a volume.
    """

    _assign: Callable[[Key, Values], None] | None = None
    _frame: Callable[[], float] | None = None

    def __init__(
        self,
        current: Callable[[], Cooked],
        assign: Callable[[Key, Values], None] | None = None,
        precision: int = 32,
        frame: Callable[[], float] | None = None,
    ) -> None:
        self._current, self._assign, self._precision, self._frame = current, assign, precision, frame

    @property
    def cooked(self) -> Cooked:
        return self._current()

    @property
    def runtime(self) -> Runtime:
        return self.cooked.runtime

    @property
    def schema(self) -> Schema:
        return self.cooked.schema

    def __getitem__(self, name: str) -> Any:
        cooked = self.cooked
        with cooked.runtime.lock:
            cooked.runtime.tensors.begin()
            if name in _TOPOLOGY:
                values: Values = getattr(cooked.topology, name.partition("/")[2])
            elif (key := _find(cooked.schema, name)) and key[0] is Owner.VOXEL and name.endswith("/voxels"):
                values = cooked.volume(key[1]).values
            elif key:
                values = _on_host(cooked, key)
            elif name in (others := _others(cooked)):
                values = others[name]
            else:
                raise self._unknown(name)
        return values if isinstance(values, Ragged) else read_only(values)

    def view(self, name: str) -> View:
        """Numbers where they lie, on the host or a GPU, for `torch.from_dlpack` and its like."""
        cooked = self.cooked
        runtime, schema, key = cooked.runtime, cooked.schema, _find(cooked.schema, name)
        if not key and not (name in _TOPOLOGY and schema.has_primitives):
            return View(np.array(self[name]), HOST)
        buffer = cooked.buffer(key) if key else cooked.values[schema.topology_place + _TOPOLOGY.index(name)]
        with runtime.lock, located(f"the attribute {name!r}"):
            (tensors := runtime.tensors).begin()
            if key and key[0] is Owner.VOXEL and schema.volumes[key[1]].is_sparse and not name.endswith("/voxels"):
                raise Error(f"it is sparse; read its box with [], or view its leaves as {npz.key_of(*key)!r}")
            if (buffer.items or buffer.type).is_interned:
                raise Error("only numbers have a view; read it with [] instead")
            if (array := runtime.array_items.rows(buffer, tensors) if buffer.items else tensors.of(buffer)) is None:
                raise Error("only arrays that are all of one length have a view; read it with [] instead")
        return View(
            array.reshape(cooked.volume(key[1], is_hollow=True).values.shape)
            if key and key[0] is Owner.VOXEL
            else array,
            tensors,
        )

    def __setitem__(self, name: str, given: Any) -> None:
        if not self._assign:
            raise Error("a cooked geometry cannot be changed; make another, as with {**geometry, name: values}")
        cooked = self.cooked
        with located(f"the attribute {name!r}"):
            if not isinstance(name, str):
                raise Error("its name must be text")
            key = _find(cooked.schema, name) or _split(name) or (Owner.POINT, name)
            held, tensors = cooked.schema.attributes.get(key), cooked.runtime.tensors
            tensors.begin()
            values = as_array(given, tensors) if key[0] is Owner.VOXEL else attribute_values(key[1], given, tensors)
            values = in_bits(values, held.bits if held else 32 if self._precision == 32 else None)
            values = _checked(cooked, key, values)
            del cooked
            self._assign(key, values)
            tensors.end()

    def __contains__(self, name: object) -> bool:
        return name in _TOPOLOGY or _find(self.schema, name) is not None or name in list(self)

    def __iter__(self) -> Iterator[str]:
        schema = self.schema
        keys = [npz.key_of(*key) for key in schema.attributes]
        if schema.volumes or schema.has_primitives or _wide(schema) or any(facts_of(dict(schema.attributes)).values()):
            cooked = self.cooked
            keys += [*_TOPOLOGY * bool(cooked.count(Owner.PRIMITIVE))]
            keys += [*(npz.key_of(Owner.VOXEL, name) for name in schema.volumes), *_others(cooked)]
        return iter(keys)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def topology(self) -> Topology:
        return self.cooked.topology

    def count(self, owner: Owner | str = Owner.POINT) -> int:
        """How many points there are, or vertices, primitives or details."""
        if owner not in ATTRIBUTE_OWNERS:
            raise Error(unknown("class", str(owner), map(str, ATTRIBUTE_OWNERS)))
        return self._count(Owner(owner))

    def _count(self, owner: Owner) -> int:
        return self.cooked.count(owner)

    def data(self, names: Collection[str] | None = None) -> GeometryData:
        """A copy on the host of everything, or of P and the named attributes and volumes."""
        cooked = self.cooked
        with cooked.runtime.lock:
            cooked.runtime.tensors.begin()
            return cooked.data(names)

    def _unknown(self, name: object) -> UnknownName:
        return UnknownName(unknown("attribute", str(name), self))


def read_only(values: Array) -> Array:
    (values := values.view()).flags.writeable = False
    return values


def _on_host(cooked: Cooked, key: Key) -> Values:
    """Tuples come with a row for each element."""
    buffer, held = cooked.buffer(key), cooked.schema.attributes.get(key)
    if held and held.is_tuple and not held.type.is_interned:
        rows = cooked.runtime.array_items.rows(buffer, HOST)
        return cooked.column(key) if rows is None else rows
    values = cooked.column(key, lambda _, buffer: buffer.values().copy(order="C"))
    rows = values.as_rows() if isinstance(values, Ragged) and values.is_tuple else None
    return values if rows is None else rows


def _others(cooked: Cooked) -> dict[str, Array]:
    """What a file would hold besides columns: where volumes are, and what the schema says."""
    found = npz.other_entries(GeometryData(volumes=cooked.volumes, **facts_of(dict(cooked.schema.attributes))))
    return found | {npz.WIDE: np.array(wide)} if (wide := _wide(cooked.schema)) else found


def _wide(schema: Schema) -> list[str]:
    return [key_text(key) for key, each in schema.attributes.items() if each.bits == 64]


def _split(name: object) -> Key | None:
    prefix, _, rest = str(name).partition("/")
    rest = rest.removesuffix("/voxels") if prefix == "volume" else rest
    return (_PREFIXES[prefix], unquote(rest)) if rest and prefix in _PREFIXES else None


def _find(schema: Schema, name: Any) -> Key | None:
    if (Owner.POINT, name) in schema.places:
        return Owner.POINT, name
    keys = [*((owner, name) for owner in _LOOKUP), _split(name), (Owner.POINT, unquote(str(name)))]
    keys += [key for key in schema.places if name == "density" and not unnumbered(key[1])]  # as in a wrangle
    return next((key for key in keys if key in schema.places), None)


def _checked(geometry: Cooked, key: Key, values: Values) -> Values:
    owner, held = key[0], geometry.schema.attributes.get(key)
    if key in geometry.schema.places and isinstance(values, Ragged) != bool(held and held.is_array):
        raise Error("an array attribute takes a Ragged, and no other does")
    if owner is Owner.VOXEL:
        if key not in geometry.schema.places or isinstance(values, Ragged):
            raise Error("there is no such volume")
        if geometry.schema.volumes[key[1]].is_sparse:
            raise Error("it is sparse, so only a node can change it")
        if values.shape != (shape := geometry.volumes[key[1]].values.shape):
            raise Error(f"expected the shape {shape}, not {values.shape}")
        return values.reshape(-1, *shape[3:])
    if isinstance(values, Ragged) and len(values) != geometry.count(owner):
        raise Error(f"expected {geometry.count(owner)} arrays, one for each {owner}, not {len(values)}")
    if not isinstance(values, Ragged) and values.shape[:1] != (count := geometry.count(owner),):
        raise Error(f"expected {count} rows, one for each {owner}, not the shape {values.shape}")
    return values
