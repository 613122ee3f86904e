"""The tables behind searches. Each is made where the data lives, and again only when what it depends on has changed."""

from collections.abc import Callable, Hashable

import numpy as np

from vopgen.data import GROUP_PREFIX, Array, Topology
from vopgen.library.searches import TreeKey
from vopgen.runtime.geometry import Geometry
from vopgen.runtime.grids import MOST_POINTS, Fit, GridBuilder, grid_stages
from vopgen.runtime.host_trees import HostTreeBuilder
from vopgen.runtime.state import State
from vopgen.runtime.surface_paths import find_paths
from vopgen.runtime.topology import topology_table
from vopgen.runtime.tree_building import SEGMENT, TRIANGLE, Items, TreeBuilder, tree_stages
from vopgen.targets import Buffer, open_target
from vopgen.types import Owner, Type

_FEW = 2048  # points, whose searches stay in the cache in any order


def _nothing(held: Geometry) -> Buffer:
    return held.scratch("no items", Type.INT, 0)


def _items(state: State, key: TreeKey) -> tuple[Items, Hashable]:
    """What is searched, and what that depends on."""
    held = state.geometry[key.geometry]
    items = Items(held.buffers[key.owner, key.positions])  # type: ignore[index]
    if key.items == Owner.PRIMITIVE:
        items.pieces = _pieces(state, *key[:3])
    if key.group:
        items.members = held.scratch(key.members, Type.INT, held.count(key.items))
    return items, (items.positions.version, items.pieces and items.pieces.version, _group_versions(held, key))


def _sorted(state: State, key: TreeKey) -> tuple[TreeBuilder | HostTreeBuilder, Hashable]:
    """A builder whose entries are up to date, and what they depend on."""
    if "tree stages" not in state.kept:
        state.kept["tree stages"] = tree_stages(open_target("cpu") if state.target.name == "opencl" else state.target)
    if key not in state.kept:
        stages = state.kept["tree stages"]
        is_native = stages.target is state.target
        state.kept[key] = TreeBuilder(stages) if is_native else HostTreeBuilder(stages, state.target.memory)
    builder: TreeBuilder | HostTreeBuilder = state.kept[key]
    items, depends_on = _items(state, key)
    state.geometry[key.geometry].derived(("sorted", key), depends_on, lambda: builder.sort(items))
    return builder, depends_on


def _group_versions(held: Geometry, key: TreeKey) -> tuple[int, ...]:
    """Those of every attribute that a pattern may be about."""
    return tuple(
        buffer.version
        for (owner, name), buffer in (held.buffers.items() if key.group else ())
        if owner == key.items
        and (name.removeprefix(GROUP_PREFIX) in key.group or ("*" in key.group and name.startswith(GROUP_PREFIX)))
    )


def _tree(state: State, *parts: str) -> Buffer:
    key = TreeKey(*parts)
    held = state.geometry[key.geometry]
    if (Owner(key.owner), key.positions) not in held.buffers:
        return _nothing(held)
    builder, depends_on = _sorted(state, key)
    held.derived(("tree", key), depends_on, builder.enclose)
    return builder.tree


def fit_of(state: State, *key: str) -> Fit:
    """For the step under way."""
    assert state.action
    if not (fit := state.kept.get(name := ("fit", state.action.kernel, key))):
        fit = state.kept[name] = Fit(state)
    return fit


def _gridded(state: State, key: TreeKey, fit: Fit) -> Buffer:
    if "grid stages" not in state.kept:
        state.kept["grid stages"] = grid_stages(state.target)
    if not (builder := state.kept.get((fit, key))):
        builder = state.kept[fit, key] = GridBuilder(state.kept["grid stages"], fit)
    return builder.grid(*_items(state, key))


def _grid(state: State, *parts: str) -> Buffer:
    fit, key = fit_of(state, *parts), TreeKey(*parts)
    positions = state.geometry[key.geometry].buffers.get((Owner(key.owner), key.positions))
    if fit.width is None or not positions or not 0 < positions.count <= MOST_POINTS:
        fit.in_use = None
        return _tree(state, *parts)
    fit.in_use = _gridded(state, key, fit) if fit.width else fit.blank()
    return fit.in_use


def _order(state: State, geometry: str, owner: str, name: str, *grid: str) -> Buffer:
    """The order in which a kernel visits the points; empty for that of their numbers."""
    held, key = state.geometry[geometry], TreeKey(geometry, owner, name, "", owner)
    if state.first_element or (count := held.count()) < _FEW:
        return _nothing(held)
    if grid and (fit := fit_of(state, *grid)).width is not None and count <= MOST_POINTS:
        return _gridded(state, key, fit) if fit.width else _nothing(held)
    return _sorted(state, key)[0].entries


def _pieces(state: State, geometry: str, owner: str, name: str) -> Buffer:
    held = state.geometry[geometry]
    topology, positions = held.topology, held.buffers.get((Owner(owner), name))
    if positions is None:
        return _nothing(held)
    corners = topology.points if owner == Owner.POINT else np.arange(len(topology.points))

    def make() -> Buffer:
        pieces = pieces_of(topology, corners, lambda: positions.values()[corners])
        return Buffer.of(pieces.ravel(), Type.INT, held.target.memory)

    has_ngons = held.derived("has n-gons", None, lambda: (topology.closed & (np.diff(topology.offsets) > 4)).any())
    return held.derived(("pieces", owner, name), has_ngons and positions.version, make)


def pieces_of(topology: Topology, corners: Array, places: Callable[[], Array]) -> Array:
    """A row for each triangle and segment, as templates/trees/build.cpp.j2 reads them, in the order of the primitives.

    `corners` says where each vertex finds its position. Only how n-gons are cut depends on those `places`.
    """
    sides = np.diff(topology.offsets)
    is_face = topology.closed & (sides > 2)
    counts = np.where(is_face, sides - 2, np.maximum(sides - 1, np.minimum(sides, 1)))
    primitive = np.repeat(np.arange(len(counts)), counts)
    which = np.arange(len(primitive)) - (np.cumsum(counts) - counts)[primitive]
    first, sides, is_face = topology.offsets[primitive], sides[primitive], is_face[primitive]
    second = first + np.minimum(which + 1, sides - 1)
    vertices = np.where(is_face, first + np.arange(3)[:, None], [first + which, second, second]).T
    if (in_ngon := is_face & (sides > 4)).any():
        vertices[in_ngon] = _cut_ngons(topology, places())
    is_quad = is_face & (sides == 4)
    fourth = np.where(is_quad, corners[first + 3 * is_quad], np.where(is_face, TRIANGLE, SEGMENT))
    return np.column_stack([corners[vertices], fourth, primitive, which]).astype(np.int32)


def _cut_ngons(topology: Topology, places: Array) -> Array:
    from vopgen.sources.triangles import triangulate

    sides = np.diff(topology.offsets)
    primitive = topology_table(topology, "primitives", 0)
    first = topology.offsets[primitive]
    following = first + (np.arange(len(first)) - first + 1) % sides[primitive]
    places = _as_vectors(places).astype(np.float64)
    with np.errstate(all="ignore"):
        areas = np.cross(places[following] - places[first], places - places[first])
        normals = np.column_stack([np.bincount(primitive, part, len(sides)) for part in areas.T])
        return triangulate(Topology(topology.offsets, topology.points, topology.closed & (sides > 4)), places, normals)


def _paths(state: State, *parts: str) -> Buffer:
    """The key is that of a tree of points, and then a metric."""
    key = TreeKey(*parts[:-1])
    held = state.geometry[key.geometry]
    if (positions := held.buffers.get((Owner.POINT, key.positions))) is None:
        return _nothing(held)

    def make() -> Buffer:
        members = held.scratch(key.members, Type.INT, held.count()).values() if key.group else np.ones(held.count())
        paths = find_paths(held.topology, _as_vectors(positions.values()), members, parts[-1] == "surface")
        return Buffer.of(paths, Type.INT, held.target.memory)

    return held.derived(("paths", *parts), (positions.version, _group_versions(held, key)), make)


def _as_vectors(places: Array) -> Array:
    return np.pad(places[:, :3], [(0, 0), (0, max(3 - places.shape[1], 0))])


def _extremes(state: State, geometry: str, owner: str, name: str) -> Buffer:
    """The least and the greatest of 0 and an attribute's first components."""
    held = state.geometry[geometry]
    values = held.buffers.get((Owner(owner), name)) or _nothing(held)

    def make() -> Buffer:
        firsts = values.values().reshape(values.count, values.type.size)[:, 0]
        both = [np.fmin.reduce(firsts, initial=0), np.fmax.reduce(firsts, initial=0)]
        return Buffer.of(np.array(both, np.float32), Type.FLOAT, held.target.memory)

    return held.derived(("extremes", owner, name), values.version, make)


TABLES: dict[str, Callable[..., Buffer]] = {
    "tree": _tree,
    "grid": _grid,
    "order": _order,
    "pieces": _pieces,
    "paths": _paths,
    "extremes": _extremes,
}
