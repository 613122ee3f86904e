"""vopgen's own SOPs for a particle system: birth, ageing and death."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from vopgen import ir
from vopgen.algorithms.emission import Emitter
from vopgen.algorithms.removal import keep_points
from vopgen.algorithms.runs import reduce
from vopgen.errors import Error, located
from vopgen.ir.slots import Clock
from vopgen.program import (
    Geometry,
    Scalar,
    choose,
    counted,
    each,
    filled,
    floor,
    greatest,
    indices,
    least,
    now,
    read,
    require,
    resized,
    scalar,
)
from vopgen.program.tracing import compute
from vopgen.sops.code import amount, wrangled
from vopgen.tracing import ANY_TYPE, AS_POLYGONS
from vopgen.tracing.declaration import Late, sop
from vopgen.tracing.fragments import Parms, Question
from vopgen.tracing.parms import Float, Int, Menu, Text, Toggle, Vector
from vopgen.types import Owner, Type

if TYPE_CHECKING:
    from vopgen.context import Context, Settings

_FOR_EVER = float(np.finfo(np.float32).max)
_FROM_A_GEOMETRY = ("surface", "points", "every_point")


@sop("particles", inputs=1, takes=ANY_TYPE)
def particles(parms: Parms, geometry: Geometry) -> Geometry:
    """Makes points ready to be joined by emitted ones: they get ids, and live for ever unless they have a `life`."""
    return with_ids(replace(geometry, next_id=None))


def with_ids(geometry: Geometry) -> Geometry:
    if geometry.next_id is not None:
        return geometry
    count, next_id = geometry.count(), scalar(0)
    if not (ids := geometry.column(Owner.POINT, "id")):
        geometry, next_id = geometry.with_column(Owner.POINT, "id", indices(count)), count
    elif geometry.type_of(Owner.POINT, "id") in (Type.INT, Type.FLOAT):
        highest = read(reduce(each(count, lambda at: ir.maximum(ir.to_int(ids[at]), 0)), ir.maximum))
        next_id = choose(count > 0, highest + 1, 0)
    if not geometry.column(Owner.POINT, "life"):
        geometry = geometry.with_column(Owner.POINT, "life", filled(count, _FOR_EVER))
    return replace(geometry, next_id=next_id)


@sop(
    "emit",
    inputs=(0, 4),
    parms={
        "name": Text(),
        "shape": Menu("box sphere surface points every_point"),
        "from": Text(kind="node"),
        "density": Text(),
        "per_area": Toggle(),
        "inherit": Text("*"),
        "inherit_velocity": Float(1.0),
        "most_at_once": Float(),
        "most_in_all": Float(),
        "center": Vector(),
        "size": Vector((1.0, 1.0, 1.0)),
        "rate": Float(),
        "count": Float(),
        "probabilistic": Toggle(),
        "velocity": Vector(),
        "variance": Vector(),
        "variance_shape": Menu("box sphere"),
        "life": Float(100.0),
        "life_variance": Float(),
        "seed": Int(),
        "draws": Int(),
    },
    takes=ANY_TYPE,
)
def emit(parms: Parms, geometry: Geometry | None, *inputs: Geometry | None) -> Geometry | Late:
    """Adds points at the end, in a box or a sphere or on another geometry. Any `network` then runs over those."""
    from vopgen.context import Settings

    geometry = with_ids(geometry or Geometry.empty())
    with located(f"emitter {parms.name!r}" if parms.name else ""):
        emitter, before = _emitter(parms), geometry.count()
        geometry = with_births(geometry, emitter, _births(parms, geometry, emitter), Settings(parms))
    if not (found := parms.ask(Question("network"))):
        return geometry
    options = {"definitions": found[1], "begin": before, "draws": parms.draws, "needs_inputs": True}
    return wrangled(parms, [geometry, *inputs], Owner.POINT, found[0], **options)


def with_births(
    geometry: Geometry,
    emitter: Emitter,
    born: Scalar,
    settings: "Settings",
    then: Callable[["Context"], object] = lambda context: None,
) -> Geometry:
    """With more points at the end. `then` goes on with the kernel that sets their attributes."""
    from vopgen.lowering import particles as births
    from vopgen.lowering.routines import Run

    assert geometry.next_id is not None
    before = geometry.count()
    total, next_id, offset = counted(before + born, "points"), geometry.next_id + born, geometry.next_id - before
    require(next_id <= 2**31, "the geometry has used all 2,147,483,648 ids")
    columns = {key: resized(column, total) for key, column in geometry.columns.items() if key[0] is Owner.POINT}
    grown = replace(geometry, counts=geometry.counts | {Owner.POINT: total}, columns=geometry.columns | columns)

    def build(context: "Context") -> None:
        births.emit(emitter, offset, context)
        then(context)

    return Run(replace(grown, next_id=next_id, is_only_volumes=False), Owner.POINT, settings, begin=before).result(
        build
    )


def _emitter(parms: Parms) -> Emitter:
    shape = _shape(parms)
    source = parms.geometry(parms["from"], AS_POLYGONS if shape == "surface" else None) if parms["from"] else None
    names = "seed velocity variance life life_variance " + (
        "density inherit inherit_velocity" if source else "center size"
    )
    return Emitter(
        shape, source, is_round=parms.variance_shape == "sphere", **{name: parms[name] for name in names.split()}
    )


def _shape(parms: Parms) -> str:
    """Which its other parms must suit."""
    if not parms.is_given("rate") and not parms.is_given("count"):
        raise Error("needs a 'rate' or a 'count'")
    shape: str = "surface" if parms["from"] and not parms.is_given("shape") else parms.shape
    if (shape in _FROM_A_GEOMETRY) != bool(parms["from"]):
        raise Error(f"a 'from' geometry goes with the shapes {', '.join(_FROM_A_GEOMETRY)}, and they need one")
    idle = ["center", "size"] if parms["from"] else ["inherit", "inherit_velocity"]
    if unsuited := [name for name in idle + ["density", "per_area"] * (shape != "surface") if parms.is_given(name)]:
        raise Error(f"{unsuited[0]!r} does not go with the shape {shape!r}")
    return shape


def whole_births(parms: Parms, due: Scalar, is_probabilistic: bool) -> Scalar:
    """The fraction of a point that is left over carries over, unless chance rounds it."""
    if is_probabilistic:  # on the frames on which Houdini's POPs round up
        return floor(due + compute("hscript_rand", Type.FLOAT, 123 * now(Clock.FRAME)))
    owed = parms.recall("owed") + due
    count = floor(owed + 1e-6)  # so that 24 substeps of 1/24 make a whole point
    parms.remember("owed", owed - count)
    return count


def _births(parms: Parms, geometry: Geometry, emitter: Emitter) -> Scalar:
    room = emitter.room()
    scale = room if parms.per_area else 1
    due = amount(parms, "rate") * now(Clock.TIME_STEP) * scale + amount(parms, "count") * scale
    count = whole_births(parms, due, parms.probabilistic)
    if emitter.source:
        count = count * room if emitter.shape == "every_point" else choose(room > 0, count, 0)
    for name, taken in (("most_at_once", scalar(0)), ("most_in_all", geometry.count())):
        count = least(count, greatest(floor(amount(parms, name)) - taken, 0)) if parms.is_given(name) else count
    return count


@sop("age", inputs=1, takes=ANY_TYPE)
def age(parms: Parms, geometry: Geometry) -> Geometry:
    """Adds the time step to each point's `age`."""
    from vopgen.context import Settings
    from vopgen.lowering import particles as life
    from vopgen.lowering.routines import Run

    return Run(geometry, Owner.POINT, Settings(parms)).result(life.age)


@sop("reap", inputs=1, takes=ANY_TYPE)
def reap(parms: Parms, geometry: Geometry) -> Geometry:
    """Removes the points whose `dead` is not 0 or whose `age` exceeds their `life`, and their primitives."""
    from vopgen.context import Context, Input, Settings
    from vopgen.lowering import particles as life

    context = Context(Owner.POINT, geometry.count(), [Input(geometry)], Settings(parms))
    return keep_points(geometry, each(geometry.count(), lambda _: life.survives(context)))
