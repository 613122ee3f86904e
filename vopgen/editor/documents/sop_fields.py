"""The fields of a SOP, from its declaration, and those of the graph itself."""

import re
from collections.abc import Iterator
from dataclasses import replace

from vopgen.editor.documents import code
from vopgen.editor.documents.fields import Field, by_shape, following, of_parameter
from vopgen.editor.documents.outline import OutlineNode
from vopgen.editor.documents.trees import Keys, at
from vopgen.graph import Frames
from vopgen.graph.model import OBJECT, Json
from vopgen.tracing import parms
from vopgen.tracing.declaration import SopType, is_layout, sop_types

_MOST_INSTANCES = 100  # of a multiparm, that are shown
_UNCOUNTED = range(1, 5)  # the instances of a parm that no other counts: one for each input
_MOST_FRAMES = 1_000_000
_PLUMBING = re.compile(r"vex_\w+|(group)?(auto)?bind(?!class|group$|grouptype)\w*|exportlist|vexsrc|vexsnippet|draws")
_OBJECT_PARMS = ("t", "r", "s", "p", "scale")


def graph_fields(document: Json) -> list[Field]:
    start = at(document, ("frames", "start")) or Frames.start
    clock = [
        Field(
            "start", "int", ("frames", "start"), Frames.start, least=-_MOST_FRAMES, most=_MOST_FRAMES, slider=(1, 240)
        ),
        Field("end", "int", ("frames", "end"), start, least=start, most=_MOST_FRAMES, slider=(1, 240)),
        Field("fps", "float", ("frames", "fps"), Frames.fps, least=0.01, slider=(1, 60)),
        Field("substeps", "int", ("frames", "substeps"), Frames.substeps, least=1, most=10_000),
        Field("maths", "menu", ("maths",), "exact", menu=("exact", "fast")),
        Field(
            "stand_ins", "toggle", ("stand_ins",), False, help="Use shapes of vopgen's own for SideFX's test geometry."
        ),
    ]
    own = [of_parameter(document, name) for name, given in document.get("parameters", {}).items() if "type" in given]
    return [*(replace(each, group="spare") for each in own), *(replace(each, forms="literals") for each in clock)]


def sop_fields(document: Json, entry: OutlineNode, declared: SopType | None) -> list[Field]:
    node, is_object = entry.node, entry.type.startswith(OBJECT)
    given = node.get("parms", {})
    fields = {each.name: each for each in (_declared(entry, declared) if declared else ())}
    for name, raw in given.items():
        if name not in fields and not is_layout(name) and not (declared and declared.ignores(name)):
            is_main = name in _OBJECT_PARMS if is_object else not declared
            fields[name] = replace(
                by_shape(name, (*entry.keys, "parms", name), raw), group="main" if is_main else "more"
            )
    for name, raw in node.get("spare", {}).items():
        if not is_layout(name):
            field = by_shape(name, (*entry.keys, "spare", name), raw)
            fields.setdefault(name, replace(field, group="more" if is_object else "spare"))
    for name in fields.keys() & node.get("settled", ()):
        fields[name] = replace(fields[name], lock="It decides how the graph is wired, so only Houdini can change it.")
    if "file" in node:
        fields["snippet"] = code.file_field(node["file"])
    network: Keys = ("networks", node.get("network", ""))
    if at(document, (*network, "vex")) is not None:
        fields["vex"] = Field("vex", "code", (*network, "vex"))
    return [following(each, document) for each in with_parameters_read(document, list(fields.values()), network)]


def with_parameters_read(document: Json, fields: list[Field], network: Keys = ("networks", "")) -> list[Field]:
    """With a field for each of the graph's parameters that their code or a network reads."""
    named = {each.name: each for each in fields}
    for name in code.parameters_read(document, fields, network):
        named.setdefault(name, replace(of_parameter(document, name), group="spare"))
    return list(named.values())


def _declared(entry: OutlineNode, declared: SopType) -> Iterator[Field]:
    given, numbers = entry.node.get("parms", {}), _UNCOUNTED
    instances: list[str] = []
    for name, parm in [*declared.parms.items(), ("", None)]:
        if "#" in name:
            instances.append(name)
            continue
        for number in numbers[:_MOST_INSTANCES]:
            for each in instances:
                if "#" not in (own := each.replace("#", str(number), 1)):
                    yield _field(entry, declared, own, declared.parms[each])
        instances = []
        if isinstance(parm, parms.Count):
            count = given.get(name, parm.default)
            numbers = range(parm.first, parm.first + (int(count) if isinstance(count, int | float) else 0))
        if parm and (name in given or not isinstance(parm, parms.Fixed)):
            yield _field(entry, declared, name, parm)


def _field(entry: OutlineNode, declared: SopType, name: str, parm: parms.Parm) -> Field:
    field = Field(name, "json", (*entry.keys, "parms", name), parm.default, help=parm.help)
    if parm.toggle:
        toggle = entry.node.get("parms", {}).get(parm.toggle, getattr(declared.parm(parm.toggle), "default", 1))
        field = replace(field, is_idle=toggle in (0, "off"))
    if _PLUMBING.fullmatch(name):
        field = replace(field, group="more")
    match parm:
        case parms.Float():
            kind = replace(field, kind="int" if isinstance(parm, parms.Int) else "float")
            return replace(kind, least=parm.least, most=parm.most, slider=parm.slider)
        case parms.Vector():
            kind = replace(field, kind="int" if isinstance(parm, parms.Ints) else "float")
            return replace(kind, size=len(parm.default), is_colour=parm.is_color)
        case parms.Count():
            return replace(field, kind="int", least=0, most=parms.MOST_INSTANCES, forms="literals")
        case parms.Toggle():
            return replace(field, kind="toggle")
        case parms.Menu():
            return replace(field, kind="menu", menu=parm.tokens)
        case parms.Text():
            return replace(field, kind="code" if parm.kind == "vex" else "text")
        case parms.Ramp():
            return replace(field, kind="ramp")
        case parms.Fixed():
            shaped = by_shape(
                name, field.keys, field.raw({}) if (raw := at(entry.node, ("parms", name))) is None else raw
            )
            return replace(shaped, default=parm.default, group="more", help="Only its default is supported.")
    return field


def declaration(type: str) -> SopType | None:
    return sop_types().get("loop" if type == "block_end" else type)
