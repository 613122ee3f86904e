"""The parms of one VOP. They are kept as they are, less those that cannot matter."""

import posixpath
import re
from dataclasses import dataclass, field

from vopgen.errors import Error, Problems
from vopgen.graph.expressions import as_text
from vopgen.graph.model import Json
from vopgen.houdini.description import Node
from vopgen.houdini.translation.job import Job, Reader
from vopgen.tracing.declaration import is_layout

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
    **dict.fromkeys(("color4", "coloralpha"), "vector4"),
}
NAMED_BY_USER = ("bind", "parameter", "rampparm", "constant")

_SLOT = re.compile(r"(name|outname|outtype|outlabel)[0-9]+")
# Stock assets work these out from their signature, in Python.
_DERIVED = {"unifiednoise": ("ui_foldername", "pfx", "ptype", "rtype", "dim"), "efit": ("ui_foldername", "pfx")}
_TEXT = re.compile(r".*_s|(string|file|image|geometry)def|group|attrib(ute)?|format|(out)?name[0-9]*")
_VARIANT = re.compile(r"(.+)_(f|i|s|u|v|p|n|c|m|v[234]|m[234]|u[fvpncm]|[fisuvpm]a|m[23]a)")


@dataclass
class Network:
    """A VOP network on its way into the graph."""

    job: Job
    container: Node
    problems: Problems = field(default_factory=Problems)
    names: dict[str, str] = field(default_factory=dict)  # the parm behind each name, where that is not the container's
    promoted: dict[str, Json] = field(default_factory=dict)  # the container's parms for its Parameter VOPs
    definers: dict[str, Node] = field(default_factory=dict)  # the node that declares each variable, where it is marked

    def name(self, node: Node) -> str:
        return node.path[len(self.container.path) + 1 :]


def users_name(network: Network, node: Node) -> str:
    """What a Bind, Parameter, Ramp Parameter or Constant calls its value."""
    read = network.job.read(node)
    if node.base_type == "constant":
        return read.text("constname", "Value")
    return read.text("parmprefix") + read.text("parmname") + read.text("parmpostfix")


def variable_name(network: Network, node: Node) -> str:
    """As `users_name`, but a parm of a VOP asset is another variable in each node of that type."""
    name, around = users_name(network, node), network.job.scene.node(node.parent)
    if around and around.interface and network.job.read(node).text("parmscope") == "subnet":
        return re.sub(r"\W", "_", f"{network.name(around)}_{name}")
    return name


def note_definer(network: Network, node: Node) -> None:
    """Binds and Parameters of one name are one variable. One of them gives its type and default to all."""
    if node.base_type in ("bind", "parameter"):
        read = network.job.read(node)
        if read.number("useasparmdefiner") and read.text("parmscope") != "subnet":
            network.definers.setdefault(users_name(network, node), node)


def dump(network: Network, node: Node, wired: set[str], parms: dict[str, Json]) -> None:
    if node.base_type in NAMED_BY_USER:
        _named(network, node, parms)
        return
    read = network.job.read(node)
    ports = {port.name for port in node.inputs}
    signature = read.text("signature")
    formulas = " ".join(
        str(raw) for name in node.parms if name not in wired and isinstance(raw := node.parms[name], dict)
    )
    for name in node.parms:
        variant = _VARIANT.fullmatch(name)
        port = variant[1] if variant and name not in ports and variant[1] in ports else name
        in_use = f"{port}_{signature}" if f"{port}_{signature}" in node.parms else port
        is_hidden = port in wired and not re.search(rf"""["']{name}\b""", formulas)  # unless another parm reads it
        if is_hidden or (name != in_use and signature and in_use in node.parms) or _is_idle(read, name):
            continue
        value = signature if name == "signature" else setting(network, node, name)
        if name in ("code", "outercode") and isinstance(value, dict) and "expand" in value:
            is_raw = node.base_type == "inline" and not read.number("expandcode")
            value = value["expand"] if is_raw else value | {"code": True}
        if value != []:
            parms[name] = value


def _is_idle(read: Reader, name: str) -> bool:
    """Whether a parm is only part of the interface, or an unused slot."""
    if is_layout(name) or name in _DERIVED.get(read.node.base_type.removesuffix("_static"), ()):
        return True
    if name == "contexttype":  # the container decides, and a node that was pasted keeps its old value
        return True
    if name in ("file", "filename"):
        return read.text("opinput", "file") != "file"
    if _SLOT.fullmatch(name):
        return name.startswith("outlabel") or read.text(name) in ("", "undef")
    return name in read.node.spare


def setting(network: Network, node: Node, name: str) -> Json:
    raw = network.job.parm(node, name)
    if _TEXT.fullmatch(name) and isinstance(raw, int | float):
        return as_text(raw)
    return {"parameter": f"{network.name(node)}/{name}"} if isinstance(raw, dict) and "value" in raw else raw


def held_by(network: Network, node: Node, name: str) -> Json:
    """A parm, for another node of the network."""
    raw = setting(network, node, name)
    is_plain = not any(isinstance(each, dict) for each in (raw if isinstance(raw, list) else [raw]))
    return raw if is_plain else {"parameter": f"{network.name(node)}/{name}"}


def _named(network: Network, node: Node, parms: dict[str, Json]) -> None:
    job, read, name = network.job, network.job.read(node), variable_name(network, node)
    if node.base_type == "rampparm":
        kind = read.choice("ramptype", ("rgb", "flt"), "rgb")
        parms.update(parmname=name, ramptype=kind)
        _promote(network, node, name, "ramp", "rampcolordefault" if kind == "rgb" else "rampfloatdefault")
        if kind == "rgb" and (space := read.text("rampcolortype", "rgb").lower()) not in ("rgb", "0"):
            if space not in ("hsv", "1"):
                raise Error("parm rampcolortype: only rgb and hsv are supported")
            if isinstance(ramp := network.promoted.get(name), dict):
                ramp["color_space"] = "hsv"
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
    elif default in definer.parms and definer.parms[default] != []:
        parms[default] = (setting if definer is node else held_by)(network, definer, default)
    if node.base_type != "constant":
        parms["exportparm"] = read.choice("exportparm", ("off", "on", "whenconnected"), "off")
        if read.number("usebound"):
            parms["usebound"] = "on"
    if read.number("overridetype"):
        parms["overridetype"] = "on"


def _promote(network: Network, node: Node, name: str, type: str, default: str) -> None:
    """The value lives on the container, or on a subnet. The node holds only its default."""
    job, container = network.job, network.container
    if name in network.names or name in network.promoted:
        return
    scoped = job.read(node).text("parmscope") == "subnet"
    holder = (scoped and job.scene.node(node.parent)) or container
    own = users_name(network, node)
    prefix = f"xn__{re.sub(r'[^A-Za-z0-9_]', '', own)}_"  # Houdini spells a name that has spaces as in Punycode
    spelled = [own] if own in holder.parms else [each for each in holder.parms if each.startswith(prefix)]
    holder, parm = (holder, spelled[0]) if len(spelled) == 1 else (node, default)
    if parm not in holder.parms:
        raise Error(f"{container.path} has no parm {name!r}, and this node has no default for it")
    if holder is not container or parm != name:
        network.names[name] = posixpath.join(network.name(holder), parm)
        return
    raw = job.parm(holder, parm)
    if type == "int" and not isinstance(raw, list):
        raw = {"type": "int"} | (raw if isinstance(raw, dict) else {"value": {"on": 1, "off": 0}.get(raw, raw)})
    network.promoted[name] = dict(raw) if isinstance(raw, dict) else raw
