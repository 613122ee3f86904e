"""What a node's trace asks about the node, and what its program is fed."""

import json
import math
import zlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from vopgen.cook import channels, dops, objects, patterns
from vopgen.cook.context import TIME
from vopgen.cook.engine import Cooking, Undecided
from vopgen.cook.expressions import Place, node_named_by, text
from vopgen.cook.keyframes import keyframe_segments, sampled_segments
from vopgen.cook.node_functions import wire_named
from vopgen.cook.offers import declare
from vopgen.cook.varying import Outline
from vopgen.errors import Error, located
from vopgen.graph import Network, Node, Parameter, Sop
from vopgen.graph.expressions import as_number, as_text
from vopgen.graph.model import Json, Wire
from vopgen.library.ramp_segments import segments
from vopgen.program import Form
from vopgen.tracing.declaration import SopType
from vopgen.tracing.fragments import Feed, Question
from vopgen.tracing.parms import Int, Menu, Text, Toggle
from vopgen.types import Type

_FLOATS = Form(Type.FLOAT)
_MARGIN = 100  # frames beyond the graph's, at which a kernel may read an expression


def answer(cooking: Cooking, declared: SopType, question: Question) -> Any:
    """Any question but one about a geometry, which only the node's region can answer."""
    node, graph, (kind, name, default) = cooking.node, cooking.engine.graph, question
    if kind == "parm":
        return channels.declared_value(cooking, node, name, declared.parm(name))
    if kind == "zero":
        return _is_zero(cooking, declared, name)
    if kind == "outline":
        return Outline(cooking, name).trees
    if kind == "group":
        return patterns.outline(cooking, declared, name)
    if kind.startswith("dop"):
        return dops.answer(cooking, question)
    if kind == "given":
        return cooking.is_given(name)
    if kind == "has geometry":
        return wire_named(cooking, node, name) is not None
    if kind == "network":
        if node.problems:  # which a check has noted, and which may be in the network
            raise Undecided
        return None if node.network is None else (_network(cooking, graph.networks[node.network]), graph.definitions)
    if kind == "observer":
        return graph.observers.get(node.path)
    if kind == "maths":
        return graph.maths
    if kind == "volumes":
        return graph.volumes
    if kind == "precision":
        return graph.precision
    if kind == "folder":
        return graph.folder
    if kind == "named":
        return name in node.named
    if kind == "in scene":
        return node.is_from_scene
    if kind == "object":
        return objects.object_of(cooking, channels.find_node(cooking, _base(cooking), name)) is not None
    if kind == "full path":
        return other.path if (other := channels.find_node(cooking, _base(cooking), name)) else ""
    if kind == "raw text":
        return _as_typed(Place(cooking, _base(cooking, name)).parm(name).raw(cooking))
    if kind in ("text", "node path", "literal"):
        with located(f"parm {name}"):
            known = _known(place := Place(cooking, _base(cooking, name)), kind, name)
        if place.trail.is_undecided:
            raise Undecided
        return known
    if kind == "channels":
        own = [*node.spare, *(each for each in node.parms if not declared.parm(each))]
        return sorted({*cooking.engine.parameters, *own, *(each for each in cooking.engine.offered if "/" not in each)})
    assert kind in ("channel", "ramp parm"), kind
    if default and not default.values:
        declare(cooking, name, default)
    if (found := channel(cooking, declared, name, kind == "ramp parm")) is None and default and default.values:
        cooking.engine.parameters[name] = cooking.engine.declared[name] = default
        found = node, {"parameter": name}
    parameter = found and channels.as_parameter(cooking, *found)
    if parameter is None or parameter.type is Type.STRING:
        return parameter and replace(parameter, values=((as_text(parameter.values[0][0]),),))
    frames = (0.0, 1.0) if parameter.is_animated else (0.0,)
    return replace(parameter, values=(), frames=frames, interpolations=())


def _is_zero(cooking: Cooking, declared: SopType, name: str) -> bool:
    """Only a literal is, so that the answer holds on every frame."""
    raw = channels.setting(cooking, cooking.node, name)
    return (
        _is_plain(raw)
        and not isinstance(raw, Mapping)
        and not any(np.ravel(answer(cooking, declared, Question("parm", name))))
    )


def _known(place: Place, kind: str, name: str) -> Any:
    if kind != "literal":
        return (text if kind == "text" else node_named_by)(place, name)
    found = place.parm(name)
    parts = channels.components(place.cooking, found.node, found.raw(place.cooking))
    parts = tuple(int(part) if isinstance(part, float) and part.is_integer() else part for part in parts)
    return parts[0] if len(parts) == 1 else list(parts)


def _as_typed(raw: Json) -> str:
    raw = raw[0] if isinstance(raw, list | tuple) and raw else raw
    if not isinstance(raw, Mapping):
        return as_text(raw)
    if not (
        texts := [
            each[form]
            for each in (raw, *raw.get("keys", ())[:1])
            if isinstance(each, Mapping)
            for form in ("expr", "expand")
            if form in each
        ]
    ):
        raise Error("only a literal or an expression can be read as it was typed")
    return str(texts[0])


def _network(cooking: Cooking, network: Network) -> Network:
    """Each parm of a VOP that has been set, or is an expression, refers to the node that holds it."""
    nodes, changed = cooking.engine.graph.nodes, dict[str, Node]()
    for name, vop in network.nodes.items():
        if holder := nodes.get(f"{cooking.node.path}/{name}"):
            held = {
                parm: {"channel": f"{holder.path}/{parm}"}
                for parm, raw in vop.parms.items()
                if channels.given(cooking, holder, parm) != raw or not _is_plain(raw)
            }
            changed |= {name: replace(vop, parms={**vop.parms, **held})} if held else {}
    return replace(network, nodes={**network.nodes, **changed}) if changed else network


def _is_plain(raw: Json) -> bool:
    if isinstance(raw, list | tuple):
        return not any(isinstance(each, Mapping) for each in raw)
    return not isinstance(raw, Mapping) or "parameter" in raw


def _base(cooking: Cooking, name: str = "") -> Sop:
    """The node from which the paths in a node's code start. The parms of a network's VOPs are always its own."""
    raw = None if name.startswith("/") else channels.given(cooking, cooking.node, "vex_cwdpath")
    path = as_text(channels.components(cooking, cooking.node, raw)[0]) if raw else ""
    if path and cooking.node.network and name[:1] not in ("", ".") and channels.find_parm(cooking, cooking.node, name):
        return cooking.node
    return (path and channels.find_node(cooking, cooking.node, path)) or cooking.node


def wire_of(cooking: Cooking, name: str) -> Wire:
    is_path = name.startswith("op:") and name not in cooking.node.named
    if not (wire := wire_named(cooking, _base(cooking) if is_path else cooking.node, name)):
        raise Error(f"reads the geometry {name!r}, which names no node")
    return wire


def channel(cooking: Cooking, declared: SopType, name: str, is_declared: bool) -> tuple[Sop, Json] | None:
    """A name is that of one of the node's spare parms, or a path to another node's parm, or else a parameter's.

    A second line is an expression for all its keys, or with no first line the path of an object whose transform it is.
    """
    node, (name, _, more) = cooking.node, name.partition("\n")
    if more and not name:
        return _base(cooking), {"type": "matrix", "expr": f"optransform({json.dumps(more)})"}
    if more:
        return _with_segments(cooking, channel(cooking, declared, name, is_declared), more)
    if is_declared and (parm := declared.parm(name)):
        return node, channels.given(cooking, node, name) or parm.default
    found = channels.find_parm(cooking, _base(cooking, name), name)
    if not found or (found.node is node and declared.parm(found.parm) and not node.is_from_scene):
        return (node, {"parameter": name}) if channels.parameter_named(cooking, name) else None
    raw, parm = found.raw(cooking), channels.declaration(found.node, found.parm)
    is_choice = isinstance(raw, str) and (raw in ("on", "off") or raw.isdecimal()) and found.node.is_from_scene
    if isinstance(parm, Menu | Toggle) or (is_choice and not isinstance(parm, Text)):
        return found.node, {"type": "int", "expr": f'ch("{found.parm}")'}
    is_retyped = isinstance(parm, Int | Text) and not (isinstance(raw, Mapping) and "parameter" in raw)
    return found.node, {"type": "int" if isinstance(parm, Int) else "string", "value": raw} if is_retyped else raw


def _with_segments(cooking: Cooking, found: tuple[Sop, Json] | None, expression: str) -> tuple[Sop, Json] | None:
    if not found or not isinstance(raw := found[1], Mapping) or "keys" not in raw:
        return found
    if not all(isinstance(key, Mapping) and "expr" in key for key in raw["keys"]):
        raise Error("only keys that have an expression each, as a scene's do, can be given another")
    changed = {**raw, "keys": [{**key, "expr": expression, "language": "hscript"} for key in raw["keys"]]}
    return found[0], cooking.engine.known.setdefault((id(raw), expression), (changed, raw))[0]


def supply(cooking: Cooking, declared: SopType, feed: Feed, last: Any) -> Any:
    """A feed's value. `last` is what this returned before, and tables that have not changed are not made again."""
    kind, name, type = feed
    if kind == "memory":
        scope = cooking.context.scope(cooking.node.solver)
        cooking.mask |= scope.bit if scope else 0
        return scope.memory.get((cooking.node.path, name), 0.0) if scope else 0.0
    if kind.startswith("dop"):
        return dops.supply(cooking, feed)
    if kind.startswith("group "):
        return patterns.supply(cooking, declared, feed)
    if kind == "term":
        parm, number = name.split()
        with located(f"parm {parm}"):
            return Outline(cooking, parm).term(int(number))
    if kind == "identity":
        return identity_of(cooking.node.path)
    if kind.startswith("object "):
        return objects.fact(cooking, Place(cooking, _base(cooking)).other(name), kind.removeprefix("object "))
    with located(f"parm {name}" if kind == "parm" or cooking.node.is_from_scene else f"parameter {name!r}"):
        if kind == "parm":
            return channels.declared_value(cooking, cooking.node, name, declared.parm(name))
        found = channel(cooking, declared, name, kind == "ramp parm")
        assert found
        if kind == "channel":
            assert type
            parts = [
                as_number(each) if isinstance(each, str) else each for each in channels.components(cooking, *found)
            ]
            return (
                tuple([*parts * type.size][: type.size])
                if type.shape
                else int(parts[0])
                if type is Type.INT
                else parts[0]
            )
        parameter = channels.as_parameter(cooking, *found)
        is_sampled = kind in ("keys", "first key") and not parameter.values
        frames = _sampled_frames(cooking, *found) if is_sampled else parameter.frames
        if kind == "first key":
            return float(frames[0])
        source: Any = (frames, cooking.engine.revision) if is_sampled else parameter
        source = source if kind == "keys" else channels.components(cooking, *found)
        if last is not None and last.derived == {Parameter: source}:
            return last
        if is_sampled:
            words = sampled_segments(partial(_sample, cooking, *found), frames)
        else:
            words = keyframe_segments(source) if kind == "keys" else segments(source, parameter.color_space)
        table = cooking.engine.runtime.column(words, _FLOATS)
        table.derived = {Parameter: source}
        return table


def identity_of(path: str) -> int:
    """The number that sets one node's random draws apart from another's."""
    return zlib.crc32(path.encode(errors="replace")) >> 1


def _sampled_frames(cooking: Cooking, owner: Sop, raw: Json) -> range:
    """Those between which a table of cubics stands in for an expression."""
    probe, frames = Cooking(cooking.engine, cooking.node, cooking.context, cooking.reader), cooking.engine.graph.frames
    channels.components(probe, owner, raw)
    cooking.mask |= probe.mask
    if not probe.mask & TIME:
        return range(1)
    beyond = math.ceil(max(cooking.frame - frames.end, 0) / _MARGIN) * _MARGIN
    return range(frames.start - _MARGIN, frames.end + beyond + _MARGIN + 1)


def _sample(cooking: Cooking, owner: Sop, raw: Json, frame: float) -> list[float]:
    then = Cooking(cooking.engine, cooking.node, cooking.context.at(frame), cooking.reader)
    return list(map(as_number, channels.components(then, owner, raw)))
