"""The parms of one VOP. They are dumped as they are, less those that cannot matter."""

from __future__ import annotations

import re
from typing import Any

from vopgen.errors import Error, located
from vopgen.houdini.description import Node, Ramp
from vopgen.houdini.translation import computed
from vopgen.houdini.translation.job import Network
from vopgen.houdini.translation.parameters import SIZES, TYPE_OF_SIZE
from vopgen.houdini.translation.parms import Reader, components, text_of, tidy
from vopgen.houdini.translation.wrangles import adopt

# The graph's type for each choice of a `parmtype` menu, in the menu's order.
PARM_TYPES = {
    "float": "float",
    "int": "int",
    "toggle": "int",
    "angle": "float",
    "logfloat": "float",
    "float2": "vector2",
    **dict.fromkeys(("float3", "vector", "normal", "point", "direction"), "vector"),
    "float4": "vector4",
    "floatm2": "matrix2",
    "float9": "matrix3",
    "float16": "matrix",
    **dict.fromkeys(("string", "file", "image", "geometry"), "string"),
    "color": "vector",
    "color4": "vector4",
}
NAMED_BY_USER = ("bind", "parameter", "rampparm", "constant")

_LAYOUT = re.compile(r"(stdswitcher|folder|sepparm|(out)?label)[0-9_]*")
_SLOT = re.compile(r"(name|outname|outtype)[0-9]+")
# Stock assets work these out from their signature, in Python.
_DERIVED = {"unifiednoise": ("ui_foldername", "pfx", "ptype", "rtype", "dim")}
_TEXT = re.compile(r".*_s|(string|file|image|geometry)def|group|attrib(ute)?|format|(out)?name[0-9]*")
_VARIANT = re.compile(r"(.+)_(f|i|s|u|v|p|n|c|m|v[234]|m[234]|u[fvpncm]|[fisuvpm]a|m[23]a)")


def users_name(network: Network, node: Node) -> str:
    """What a Bind, Parameter, Ramp Parameter or Constant calls its value."""
    read = network.job.read(node)
    if node.base_type == "constant":
        return read.text("constname", "Value")
    return read.text("parmprefix") + read.text("parmname") + read.text("parmpostfix")


def note_definer(network: Network, node: Node) -> None:
    """Binds and Parameters of one name are one variable. One of them gives its type and default to all."""
    if node.base_type in ("bind", "parameter"):
        read = network.job.read(node)
        if read.number("useasparmdefiner") and read.text("parmscope") != "subnet":
            network.definers.setdefault(users_name(network, node), node)


def dump(network: Network, node: Node, wired: set[str], parms: dict[str, Any]) -> None:
    """Fill in `parms`. Each that fails adds a problem of its own."""
    if node.base_type in NAMED_BY_USER:
        _named(network, node, parms)
        return
    read = network.job.read(node)
    ports = {port.name for port in node.inputs}
    signature = read.text("signature")
    for name in node.parms:
        variant = _VARIANT.fullmatch(name)
        port = variant[1] if variant and name not in ports and variant[1] in ports else name
        in_use = f"{port}_{signature}" if f"{port}_{signature}" in node.parms else port
        if port in wired or (name != in_use and signature and in_use in node.parms):
            continue
        with network.job.problems.at(f"{node.path}: parm {name}"):
            if _is_idle(read, name):
                continue
            if name in ("code", "outercode"):
                raw = None if read.number("expandcode") else node.parms[name].raw
                parms[name] = adopt(network, read.code(name) if raw is None else raw)
                continue
            value = setting(network, node, name, is_value=port in ports or node.base_type.endswith("const"))
            if value != []:
                parms[name] = value


def _is_idle(read: Reader, name: str) -> bool:
    """Whether a parm is only part of the interface, or an unused slot."""
    if _LAYOUT.fullmatch(name) or name in _DERIVED.get(read.node.base_type.removesuffix("_static"), ()):
        return True
    if name == "contexttype":  # the container decides, and a node that was pasted keeps its old value
        return True
    if name in ("file", "filename"):
        return read.text("opinput", "file") != "file"
    return read.text(name) in ("", "undef") if _SLOT.fullmatch(name) else read.node.parms[name].spare


def setting(network: Network, node: Node, name: str, *, is_value: bool, type: str | None = None) -> Any:
    """A literal, or a graph parameter if the parm is animated or is a value that follows a promoted parm."""
    job, parm = network.job, node.parms[name]
    if computed.formulas(network, node, name):
        own_name = f"{node.path.removeprefix(network.container.path)}/{name}"
        computed.declare(network, own_name, node, name, type, None)
        return {"parameter": own_name}
    samples = job.timeline.samples(parm)
    value = samples[0][1]
    if isinstance(value, Ramp):
        return _refer(network, job.parameters.of(node, name, "ramp", f"{node.name}_{name}"))
    parts = [tidy(part) for part in value]
    if _TEXT.fullmatch(name) or (len(parts) == 1 and isinstance(parts[0], str) and parts[0] not in ("on", "off")):
        return network.as_input(node, text_of(job.timeline.steady(parm)))
    type = type or TYPE_OF_SIZE.get(len(parts), "float")
    leader = parm.follows and job.scene.node(parm.follows[0])
    if is_value and parm.follows and leader and not leader.path.startswith(f"{network.container.path}/"):
        return _refer(network, job.parameters.of(leader, parm.follows[1], type, parm.follows[1]))
    if len(samples) > 1:
        return _refer(network, job.parameters.of(node, name, type, f"{node.name}_{name}"))
    return parts[0] if len(parts) == 1 else parts


def _refer(network: Network, parameter: str) -> dict[str, str]:
    return {"parameter": network.refer(parameter)}


def _named(network: Network, node: Node, parms: dict[str, Any]) -> None:
    job, read, name = network.job, network.job.read(node), users_name(network, node)
    if node.base_type == "rampparm":
        kind = read.choice("ramptype", ("rgb", "flt"), "rgb")
        parms.update(parmname=name, ramptype=kind)
        _promote(network, node, name, "ramp", "rampcolordefault" if kind == "rgb" else "rampfloatdefault")
        if kind == "rgb" and read.text("rampcolortype", "rgb").lower() not in ("rgb", "0"):
            if read.text("rampcolortype").lower() not in ("hsv", "1"):
                raise Error("parm rampcolortype: only rgb and hsv are supported")
            job.parameters.declared[network.names[name]]["color_space"] = "hsv"
        return

    menu = "consttype" if node.base_type == "constant" else "parmtype"
    is_local = menu == "consttype" or read.text("parmscope") == "subnet"
    definer = node if is_local else network.definers.get(name, node)
    kind = job.read(definer).text(menu, "float")
    kind = job.read(definer).choice(menu, list(PARM_TYPES), "float") if kind.isdigit() else kind
    parms.update({"constname" if menu == "consttype" else "parmname": name, menu: kind})
    default = f"{kind}def"
    if node.base_type == "parameter":
        if kind not in PARM_TYPES:
            raise Error(f"parm parmtype: a parameter of type {kind!r} is not supported")
        _promote(network, definer, name, PARM_TYPES[kind], default)
    elif default in definer.parms:
        with located(f"parm {default}"):
            type = PARM_TYPES.get(kind)
            reads_geometry = computed.formulas(network, definer, default)
            if reads_geometry or components(definer.parms[default].at(job.timeline.start)):
                parms[default] = setting(network, definer, default, is_value=True, type=type if type in SIZES else None)
    if node.base_type != "constant":
        parms["exportparm"] = read.choice("exportparm", ("off", "on", "whenconnected"), "off")
        if read.number("usebound"):
            parms["usebound"] = "on"
    if read.number("overridetype"):
        parms["overridetype"] = "on"


def _promote(network: Network, node: Node, name: str, type: str, default: str) -> None:
    """The value lives on the container; the node holds only its default."""
    if name in network.names:
        return
    scoped = network.job.read(node).text("parmscope") == "subnet"
    holder = (scoped and network.job.scene.node(node.parent)) or network.container
    holder, parm = (holder, name) if name in holder.parms else (node, default)
    if parm not in holder.parms:
        raise Error(f"{network.container.path} has no parm {name!r}, and this node has no default for it")
    with located(f"{holder.path}/{parm}"):
        reads_geometry = computed.formulas(network, holder, parm)
    if reads_geometry:
        computed.declare(network, name, holder, parm, type, None)
    else:
        network.names[name] = network.job.parameters.of(holder, parm, type, name, rewrite=network.as_input)
