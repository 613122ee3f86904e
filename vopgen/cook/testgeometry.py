"""SideFX's test geometry, which vopgen does not hold: the user's own copies, or else shapes that stand in."""

import itertools
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vopgen import formats
from vopgen.algorithms.stand_ins import stand_in
from vopgen.cook.engine import Cooking, Pull
from vopgen.data import GeometryData
from vopgen.errors import Error
from vopgen.graph.bodies import shown
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import sop, sop_type
from vopgen.tracing.parms import Fixed, Float, Menu, Parm, Toggle, Vector
from vopgen.types import Owner

PREFIX = "testgeometry_"
_MATERIAL = Owner.PRIMITIVE, "shop_materialpath"
_DIFFICULTY = {"difficulty": Menu("easy medium hard", "medium")}
_SHADER = {"addshader": Toggle(True)}
_BALL = {"seam": Toggle(), "screws": Toggle()}


class Model(NamedTuple):
    shape: str  # that stands in for it
    variants: Mapping[str, Parm] = {}  # the menus and toggles that choose among its files
    others: Mapping[str, Parm] = {}
    scale: str = "scale"


MODELS = {
    "pighead": Model("pighead", _DIFFICULTY, _SHADER, "uniformscale"),
    "rubbertoy": Model("rubbertoy", {"difficulty": Menu("hard")}, _SHADER, "uniformscale"),
    "squab": Model("squab", _DIFFICULTY, _SHADER, "uniformscale"),
    "templatehead": Model("templatehead"),
    "templatebody": Model("templatebody"),
    "tommy": Model("tommy", {"res": Menu("0 1"), "switch_clothing": Toggle(True)}),
    "crag": Model("crag", {"hammer": Toggle(True), "restpose": Toggle()}, _SHADER | {"frame": Float({"expr": "$FF"})}),
    "capybara": Model("capybara", {"output": Menu("skin muscle bone")}, _SHADER | {"outputclip": Fixed(False)}),
    "electra": Model("templatebody", {}, _SHADER | {"output": Menu("skin scene character", without="scene character")}),
    "shaderball": Model("shaderball", _BALL),
    "shaderball::2.0": Model("shaderball", {"model": Menu("0 1"), **_BALL}),
}
_IGNORED = {
    "tommy": "switch_textures",
    "capybara": "addnormalmap sss_enable clip frame applylocomotion numloops",
    "electra": "texture configure* ragdoll* enablemotionmixerconfig useskincontrols",
    "shaderball": "shop_materialpath_* use_pedestal",
}


def folder() -> Path:
    """Where the user's copies are."""
    if chosen := os.environ.get("VOPGEN_TEST_GEOMETRY"):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_data_path("vopgen", appauthor=False) / "test_geometry"


def _file(name: str, settings: Mapping[str, Any]) -> Path:
    words = (
        value if isinstance(value, str) and value.isalpha() else f"{parm}{int(value)}"
        for parm, value in settings.items()
    )
    return folder() / f"{'.'.join([name.replace('::', '-'), *words])}.bgeo.sc"


def is_saved(name: str) -> bool:
    return any(folder().glob(f"{name.replace('::', '-')}.*"))


def _moves(name: str, settings: Mapping[str, Any]) -> bool:
    return "frame" in MODELS[name].others and not settings["restpose"]


def files_to_save(frames: Mapping[str, Sequence[float]]) -> Iterator[tuple[str, dict[str, Any], str]]:
    """The type, the parms and the file of each variant; if it moves, at each of the `frames` of its type."""
    for name, model in MODELS.items():
        choices = [parm.tokens if isinstance(parm, Menu) else (False, True) for parm in model.variants.values()]
        for values in itertools.product(*choices):
            still: dict[str, Any] = dict(zip(model.variants, values, strict=True))
            moving = [still | {"frame": frame} for frame in sorted(set(map(_nearest, frames.get(PREFIX + name, ()))))]
            for settings in moving if _moves(name, still) else [still]:
                places = {
                    parm: kind.tokens.index(settings[parm]) if isinstance(kind, Menu) else int(settings[parm])
                    for parm, kind in model.variants.items()
                }
                yield PREFIX + name, settings | places, _file(name, settings).as_posix()


def _nearest(frame: float) -> int:
    return math.floor(frame + 0.5)


@dataclass
class _Held:
    """So that a model which is moved on every frame is loaded once."""

    source: object = None
    geometry: Cooked | None = None

    def release(self) -> None:
        self.source = self.geometry = None


def model(cooking: Cooking) -> Pull[Cooked]:
    """SideFX's model, from [your own copy, or else a stand-in](../import.md#test-geometry)."""
    yield from ()
    engine, node = cooking.engine, cooking.node
    own = MODELS[name := node.type.removeprefix(PREFIX)]
    settings = {parm: cooking.parm(parm) for parm in own.variants}
    if isinstance(own.others.get("output"), Menu):
        cooking.parm("output")
    if _moves(name, settings) and (not engine.graph.stand_ins or any(folder().glob(f"{name}.*.frame*"))):
        settings["frame"] = _nearest(cooking.parm("frame"))
    stamp = cooking.note_file(path := _file(name, settings), settings.get("frame"))
    if not stamp and not engine.graph.stand_ins:
        raise Error(
            f"{node.type} is SideFX's model, and there is no copy of it at {path}. Press Save Test Geometry on the "
            f"shelf in Houdini, supply it with --input {shown(node.path)}=FILE, or let a shape of vopgen's own stand "
            "in with --stand-ins or stand_ins=True"
        )
    if not stamp:
        engine.runtime.console.warn(f"{node.place}: a shape of vopgen's own stands in for SideFX's {name}")
    held, source = engine.worker((node.path, _Held), _Held), stamp and (path, stamp)
    if not held.geometry or held.source != source:
        held.source = source
        held.geometry = Cooked.load(formats.read(path) if stamp else _dressed(own.shape), engine.runtime)
    is_bare = "addshader" in own.others and not cooking.parm("addshader")
    geometry = held.geometry.without([_MATERIAL]) if is_bare else held.geometry
    pose = {"t": cooking.parm("t"), "r": cooking.parm("r"), "scale": cooking.parm(own.scale)}
    is_at_rest = pose == {"t": (0, 0, 0), "r": (0, 0, 0), "scale": 1}
    return geometry if is_at_rest else cooking.apply(sop_type("xform"), [geometry], **pose)[0]


def _dressed(shape: str) -> GeometryData:
    """With the attributes by which scenes pick a model's primitives."""
    data = stand_in(shape)
    names = [*[_MATERIAL[1]] * ("template" not in shape), *["name"] * (shape in ("crag", "capybara"))]
    texts = dict.fromkeys(names, np.full(data.count(Owner.PRIMITIVE), shape, object))
    return replace(data, attributes=data.attributes | {Owner.PRIMITIVE: dict(texts)})


for _name, _model in MODELS.items():
    _parms = {"t": Vector(), "r": Vector(), _model.scale: Float(1.0), **_model.variants, **_model.others}
    sop(PREFIX + _name, parms=_parms, ignored=_IGNORED.get(_name.partition("::")[0], ""))(model)
