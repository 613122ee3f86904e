"""How vopgen's geometry differs from the one that Houdini cooked."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from vopgen import formats
from vopgen.cook.regions import traced_members
from vopgen.data import Array, GeometryData, Ragged, Values
from vopgen.formats.volume_rows import apart
from vopgen.houdini.live.worker.cooking import result_of, simulation_of
from vopgen.houdini.live.worker.scene import Ask
from vopgen.tracing.declaration import sop_type
from vopgen.types import Owner

TOLERANCE = 1e-4  # relative, and absolute below 1: our transcendental functions are not Houdini's
SPREAD_TOLERANCE = 0.25  # of the standard deviation, for noise, whose pattern is our own


def compare(ask: Ask, houdini: str, frame: int, statistics: bool) -> list[str]:
    simulation = simulation_of(ask, ask("plan"), "cpu")
    simulation.seek(frame)
    ours, members = result_of(simulation), traced_members(simulation.engine)
    statistics |= any(each.fragment.differs_in or sop_type(each.node.type).order == "different" for each in members)
    return list(differences(apart(formats.read(Path(houdini))), ours, statistics=statistics))


def differences(theirs: GeometryData, ours: GeometryData, *, statistics: bool = False) -> Iterator[str]:
    for owner in (Owner.POINT, Owner.VERTEX, Owner.PRIMITIVE):
        if theirs.count(owner) != ours.count(owner):
            yield f"the {owner} count is {theirs.count(owner)} in Houdini and {ours.count(owner)} in vopgen"
            return
    their_arrays, our_arrays = dict(_arrays(theirs)), dict(_arrays(ours))
    for name in {**their_arrays, **our_arrays}:
        if name not in their_arrays or name not in our_arrays:
            yield f"{name} exists only in {'Houdini' if name in their_arrays else 'vopgen'}"
            continue
        a, b = their_arrays[name], our_arrays[name]
        if a.shape != b.shape or (a.dtype.kind == "f") != (b.dtype.kind == "f"):
            yield f"{name} is {a.dtype} {a.shape} in Houdini and {b.dtype} {b.shape} in vopgen"
        elif a.size and (found := _in_spread(a, b) if statistics and a.dtype.kind in "fi" else _in_values(a, b)):
            yield f"{name} {found}"


def _arrays(geometry: GeometryData) -> Iterator[tuple[str, Array]]:
    def flat(name: str, values: Values) -> list[tuple[str, Array]]:
        if isinstance(values, Ragged):
            return [(name, values.values), (f"the length of {name}", np.diff(values.offsets))]
        return [(name, values)]

    yield "the point of a vertex", geometry.topology.points
    yield "the size of a primitive", np.diff(geometry.topology.offsets)
    yield "whether a primitive is closed", geometry.topology.closed
    for owner, attributes in geometry.attributes.items():
        for name, values in attributes.items():
            if name != "varmap":  # Houdini's own table of local variables
                yield from flat(f"{owner} attribute {name}", values)
    for name, volume in geometry.volumes.items():
        yield f"volume {name}", volume.values
        yield f"the box of volume {name}", volume.transform


def _in_values(a: Array, b: Array) -> str | None:
    same = np.isclose(a, b, TOLERANCE, TOLERANCE, equal_nan=True) if a.dtype.kind == "f" else a == b
    wrong = np.flatnonzero(~same.reshape(len(a), -1).all(axis=1))
    if not len(wrong):
        return None
    first = wrong[0]
    example = f"number {first} is {_shown(a[first])} in Houdini and {_shown(b[first])} in vopgen"
    return f"differs in {len(wrong)} of {len(a)}; {example}"


def _in_spread(a: Array, b: Array) -> str | None:
    (mean_a, spread_a), (mean_b, spread_b) = ((each.mean(dtype=float), each.std(dtype=float)) for each in (a, b))
    allowed = SPREAD_TOLERANCE * max(spread_a, spread_b) + TOLERANCE
    if abs(mean_a - mean_b) <= allowed and abs(spread_a - spread_b) <= allowed:
        return None
    return f"is {mean_a:.3g} ± {spread_a:.3g} in Houdini and {mean_b:.3g} ± {spread_b:.3g} in vopgen"


def _shown(value: Any) -> str:
    return " ".join(np.array2string(np.asarray(value), precision=6, threshold=16).split())
