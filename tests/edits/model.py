"""Edits made one by one on Python lists, written from Houdini's documentation."""

import numpy as np

from vopgen.data import GeometryData, Topology
from vopgen.types import Owner

COMBINE = {
    "set": lambda old, new: new,
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "mult": np.multiply,
    "toggle": lambda old, new: type(old)(old == 0),
}


def strip(quads):
    """A row of quads, with an int `n` on each point, vertex and primitive, and a float `x` on each point."""
    count = 2 * quads + 2
    corners = (2 * np.arange(quads)[:, None] + [0, 1, 3, 2]).ravel().astype(np.int32)
    positions = np.stack([np.arange(count) // 2, np.arange(count) % 2, np.zeros(count)], 1).astype(np.float32)
    return GeometryData(
        {
            Owner.POINT: {"P": positions, "n": np.arange(count), "x": np.linspace(1, 2, count, dtype=np.float32)},
            Owner.VERTEX: {"n": np.arange(4 * quads)},
            Owner.PRIMITIVE: {"n": np.arange(quads)},
        },
        Topology(4 * np.arange(quads + 1, dtype=np.int32), corners, np.ones(quads, bool)),
    )


def polygons(geometry):
    topology = geometry.topology
    return [part.tolist() for part in np.split(topology.points, topology.offsets[1:-1])][: len(topology.closed)]


class Element(dict):
    removal = None  # the flags that it was removed with
    __eq__ = object.__eq__


class Model:
    def __init__(self, data):
        def elements(owner):
            columns = data.attributes[owner]
            return [Element({name: columns[name][at] for name in columns}) for at in range(data.count(owner))]

        self.points, self.vertices, self.prims = map(elements, (Owner.POINT, Owner.VERTEX, Owner.PRIMITIVE))
        for vertex, point in zip(self.vertices, data.topology.points, strict=True):
            vertex.point = self.points[point]
        for at, prim in enumerate(self.prims):
            prim.vertices, prim.closed = self.vertices[slice(*data.topology.offsets[at : at + 2])], True

    @staticmethod
    def at(elements, number):
        return elements[number] if 0 <= number < len(elements) else None

    def vertex(self, prim, which):
        if -1 in (prim, which):
            return self.at(self.vertices, which if prim == -1 else prim)
        return self.at(self.prims[prim].vertices, which) if self.at(self.prims, prim) else None

    def addpoint(self, given):
        if np.ndim(given):
            self.points.append(Element(P=np.float32(given), n=0, x=np.float32(0)))
        elif self.at(self.points, given):
            self.points.append(Element(self.points[given]))
        else:
            return -1
        return len(self.points) - 1

    def addprim(self, closed):
        self.prims.append(Element(n=0))
        self.prims[-1].vertices, self.prims[-1].closed = [], closed
        return len(self.prims) - 1

    def addvertex(self, prim, point):
        if not (self.at(self.prims, prim) and self.at(self.points, point)):
            return -1
        self.vertices.append(Element(n=0))
        self.vertices[-1].point = self.points[point]
        self.prims[prim].vertices.append(self.vertices[-1])
        return len(self.vertices) - 1

    def rewire(self, vertex, point):
        if vertex and self.at(self.points, point):
            vertex.point = self.points[point]

    @staticmethod
    def set(element, name, value, mode="set"):
        if element:
            element[name] = COMBINE[mode](element[name], value)

    @staticmethod
    def remove(element, flag=0):
        if element:
            element.removal = {*(element.removal or ()), flag}

    def finish(self):
        for prim in self.prims:
            prim.vertices = [vertex for vertex in prim.vertices if not vertex.removal]
        loose = {id(vertex.point) for prim in self.prims if prim.removal == {1} for vertex in prim.vertices}
        self.prims = [prim for prim in self.prims if not prim.removal]
        loose -= {id(vertex.point) for prim in self.prims for vertex in prim.vertices}
        for prim in self.prims:
            is_strict = any(1 in (vertex.point.removal or ()) for vertex in prim.vertices)
            prim.vertices = [vertex for vertex in prim.vertices if not vertex.point.removal]
            prim.removal = is_strict and len(prim.vertices) < (3 if prim.closed else 2)
        self.prims = [prim for prim in self.prims if not prim.removal]
        self.points = [point for point in self.points if not point.removal and id(point) not in loose]
        self.vertices = [vertex for prim in self.prims for vertex in prim.vertices]

    def check(self, geometry):
        self.finish()
        data, numbers = geometry.data(), {id(point): at for at, point in enumerate(self.points)}
        assert polygons(data) == [[numbers[id(vertex.point)] for vertex in prim.vertices] for prim in self.prims]
        assert data.topology.closed.tolist() == [prim.closed for prim in self.prims]
        owners = {Owner.POINT: self.points, Owner.VERTEX: self.vertices, Owner.PRIMITIVE: self.prims}
        for owner, elements in owners.items():
            assert data.count(owner) == len(elements)
            for name in elements[0] if elements else ():
                np.testing.assert_array_equal(data.attributes[owner][name], [each[name] for each in elements], name)
