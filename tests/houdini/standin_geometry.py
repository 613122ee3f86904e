"""The stand-in's `hou.Geometry`: the bytes of a .bgeo file, and the edits made since."""

import array
import re
from pathlib import Path

from tests.houdini.stubs import checked, function

_OWNERS = {"Point": "point", "Vertex": "vertex", "Prim": "primitive", "Global": "detail"}


class Attrib: ...


@checked
class Volume:
    def setAllVoxelsFromString(self, values):
        self._geometry._edits.append(("voxels", self._number, None, values))


@checked
class Geometry:
    def __init__(self):
        self._bytes, self._edits = b"", []

    def data(self):
        return self._bytes

    def saveToFile(self, file_name):
        assert not self._edits
        Path(file_name).write_bytes(self._bytes)

    def loadFromFile(self, file_name):
        self._bytes, self._edits = Path(file_name).read_bytes(), []

    def clear(self):
        self._bytes, self._edits = b"", []

    def merge(self, geometry):
        assert not self._bytes and not self._edits
        self._bytes = geometry._bytes

    def vexAttribDataId(self):
        return (hash(self._bytes),)

    def intrinsicValue(self, intrinsic_name):
        """A count, from the file's header: its name, a token for the integer's width, and the integer."""
        found = re.search(intrinsic_name.encode() + rb"(?:&.)?([\x11-\x13])", self._bytes, re.DOTALL)
        return int.from_bytes(self._bytes[found.end() :][: 1 << found[1][0] - 0x11], "little") if self._bytes else 0

    def prims(self):
        """Only the volumes."""
        from vopgen.formats.geo.volumes import scalar_volumes

        volumes = [Volume() for _ in scalar_volumes(self._read().volumes)]
        for number, volume in enumerate(volumes):
            volume._geometry, volume._number = self, number
        return tuple(volumes)

    def addAttrib(self, type, name, default_value, transform_as_normal=False, create_local_variable=False):
        self._edits.append(("add", _OWNERS[type.name()], name, default_value))
        return Attrib()

    def setGlobalAttribValue(self, name_or_attrib, attrib_value):
        values = list(attrib_value) if isinstance(attrib_value, (tuple, list)) else [attrib_value]
        self._edits.append(("set", "detail", name_or_attrib, values))

    def _read(self):
        """As vopgen's own geometry. Like Houdini, it refuses values of the wrong type or number."""
        import numpy as np

        from vopgen import formats
        from vopgen.data import GeometryData
        from vopgen.formats.geo.volumes import scalar_volumes

        geometry = formats.read_bytes(self._bytes, "geometry.bgeo") if self._bytes else GeometryData()
        for action, owner, name, values in self._edits:
            if action == "voxels":
                voxels = scalar_volumes(geometry.volumes)[owner][1].values
                voxels[...] = np.frombuffer(values, np.float32).reshape(voxels.shape)
                continue
            attributes = geometry.attributes[owner]
            kind = {float: "f4", int: "i4", str: "O"}[
                type(values[0] if np.size(values) > 1 else np.ravel(values).item())
            ]
            if action == "add":
                assert name not in attributes
                shape = {9: (3, 3), 16: (4, 4)}.get(np.size(values), np.shape(values))
                attributes[name] = np.zeros((geometry.count(owner), *shape), kind)
            else:
                assert attributes[name].dtype == kind
                attributes[name] = np.array(values, kind).reshape(attributes[name].shape)
        return geometry


def _setter(method, owner, code):
    def setter(self, name, values):
        self._edits.append(("set", owner, name, list(array.array(code, values) if code else values)))

    setter.__name__ = method
    return setter


for _title, _owner in list(_OWNERS.items())[:3]:
    for _ending, _code in {
        "FloatAttribValuesFromString": "f",
        "IntAttribValuesFromString": "i",
        "StringAttribValues": "",
    }.items():
        _method = f"set{_title}{_ending}"
        setattr(Geometry, _method, function(_setter(_method, _owner, _code)))
