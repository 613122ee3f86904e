"""The searches as VEX. A step before each stores the positions, so that every tree is built again."""

import os

import numpy as np

import vopgen
from benchmarks.searches.cases import MOST
from vopgen.data import GeometryData, Topology
from vopgen.types import Owner

_SUM = (
    'vector sum = 0; foreach (int other; nearpoints(0, @P, chf("radius"){})) sum += point(0, "P", other); v@out = sum;'
)


def _start(code, inputs, radius=0):
    graph = {
        "version": 1,
        "parameters": {"radius": {"type": "float", "value": radius}, "one": {"type": "float", "value": 1}},
        "geometry": {name: {} for name in inputs},
        "networks": {"move": {"vex": '@P *= chf("one");'}, "search": {"vex": code}},
        "steps": [
            *({"run": "move", "over": name} for name in inputs),
            {"run": "search", "over": "points", "inputs": list(inputs)[1:]},
        ],
    }
    simulation = vopgen.Simulation(graph, os.environ["BENCHMARK_DEVICE"], inputs)

    def frame():
        simulation.step()
        simulation.target.synchronize()

    return frame, lambda: simulation.geometry["points"]["out"]


def nearest(P, radius):
    return _start(_SUM.format(f", {MOST}"), {"points": {"P": P}}, radius)


def unbounded(P):
    return nearest(P, 1e30)


def within(P, radius):
    return _start(_SUM.format(""), {"points": {"P": P}}, radius)


unordered = within


def _with_mesh(code, P, vertices, triangles):
    offsets = np.arange(len(triangles) + 1, dtype=np.int32) * 3
    topology = Topology(offsets, triangles.ravel(), np.ones(len(triangles), bool))
    return _start(code, {"points": {"P": P}, "mesh": GeometryData({Owner.POINT: {"P": vertices}}, topology)})


def surface(**given):
    return _with_mesh("f@out = xyzdist(1, @P);", **given)


def rays(**given):
    return _with_mesh("vector p = 0.5, uv; intersect(1, @P, 0.5 - @P, p, uv); f@out = distance(p, @P);", **given)
