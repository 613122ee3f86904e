"""A VOP network as one flat set of nodes: those that reach an output or have an effect of their own.

Subnets, nulls and bypassed nodes dissolve into the wires. The old If, For and While subnets become blocks.
"""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from vopgen.errors import Error
from vopgen.houdini.description import Node
from vopgen.houdini.translation import vop_assets, vop_parms
from vopgen.houdini.translation.blocks import CONTROL_SUBNETS, BlockTranslation
from vopgen.houdini.translation.vop_parms import Network

OUTPUTS = ("geometryvopoutput", "volumevopoutput", "output")
_EFFECTS = re.compile(
    r"add(attrib|group|point|prim|vertex|pointtogroup|varmapping)|remove(point|prim|pointgroup|vertex|attrib)"
    r"|set(attrib|pointgroup|primgroup|primintrinsic|primvertex|packedtransform|agent\w+)|creategroup|pcwrite"
)
# Nodes whose first output is their first value, changed: a bypass passes that value on.
_FILTERS = re.compile(
    r"(add|sub|mul|div|madd)const|add|subtract|multiply|divide|e?fit|clamp|abs|negate|complement|pow|min|max|avg|mix"
    r"|colormix|normalize|switch|twoway|modulo|floor|ceiling|rint|frac|sign|sqrt|exp|logarithm|sine|cosine|trig|smooth"
    r"|xform|cross|and|or|xor|not|invert|transpose|rotate|scale|translate|vecsetcompon|degtorad|radtodeg|hsvtorgb"
    r"|rgbtohsv|colorcorrection|hueshift|displacenml|rampparm|bind"
)
_SELECTORS = ("switcher", "condition", "file", "filename", "group", "attribute", "attrib", "ptnum", "primnum", "handle")
_SIGNATURES = {"i": "int", "s": "string", "u": "float2", "v": "vector", "v4": "float4", "m3": "float9", "m": "float16"}

Link = tuple[Node, int]  # an input, by its node and position


class Flattening:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.job, self.problems = network.job, network.problems
        self.nodes: dict[str, dict[str, Any]] = {}
        self.blocks = BlockTranslation(self)
        self._wanted: set[object] = set()
        self._work: deque[tuple[str, Callable[[], None]]] = deque()

    def run(self) -> dict[str, dict[str, Any]]:
        for node in self._descendants():
            with self.problems.at(node.path):
                vop_parms.note_definer(self.network, node)
                if self._has_effect(node):
                    self.include(node)
        while self._work:
            path, work = self._work.popleft()
            with self.problems.at(path):
                work()
        later = [self.job.scene.node(f"{self.network.container.path}/{name}") for name in sorted(self.nodes)]
        for node in filter(None, later):
            entry = self.nodes[self.name(node)]
            if not entry["type"].startswith("block_") and not vop_assets.interface_of(self.job, node):
                with self.problems.at(node.path):
                    vop_parms.dump(self.network, node, set(entry["inputs"]), entry["parms"])
        for name, entry in self.nodes.items():
            if entry["type"] == "ch":
                with self.problems.at(f"{self.network.container.path}/{name}"):
                    self._add_channel(name, entry)
        self.blocks.finish()
        return {name: {key: value for key, value in self.nodes[name].items() if value} for name in sorted(self.nodes)}

    def _add_channel(self, name: str, entry: dict[str, Any]) -> None:
        """The paths of a Channel VOP start from itself, where all others start from the container."""
        if (operator := self._text(name, entry, "op")) not in ("", ".."):
            path = f"{operator}/{self._text(name, entry, 'parm')}"
            self.network.names[path] = posixpath.normpath(posixpath.join("vop", path))

    def _text(self, name: str, entry: dict[str, Any], port: str) -> str:
        """The text on an input: its own, or that of the Constant or Parameter that is wired to it."""
        container = self.network.container
        node = self.job.scene.node(f"{container.path}/{entry['inputs'].get(port, f'{name}.').rpartition('.')[0]}")
        if node and port not in entry["inputs"]:
            return self.job.read(node).text(port)
        if not node or node.base_type not in ("parameter", "constant"):
            raise Error(f"its input {port} must come straight from a Constant or a Parameter")
        default = self.job.read(node).text("stringdef")
        is_promoted = node.base_type == "parameter"
        return (
            self.job.read(container).text(vop_parms.users_name(self.network, node), default) if is_promoted else default
        )

    def name(self, node: Node) -> str:
        return self.network.name(node)

    def later(self, key: object, node: Node, work: Callable[[], None]) -> None:
        """Queue work once. A queue, so that a long chain of nodes does not recurse."""
        if key not in self._wanted:
            self._wanted.add(key)
            self._work.append((node.path, work))

    def add(self, name: str, place: Node, type: str, **fields: Any) -> dict[str, Any]:
        """A graph node that stands where `place` does."""
        self.nodes[name] = {"type": type, "block": self.blocks.around(place), "inputs": {}, "parms": {}, **fields}
        return self.nodes[name]

    def include(self, node: Node) -> None:
        def work() -> None:
            if not node.type:
                raise Error("damaged: it has no type")
            if node.type.startswith("block_"):
                self.blocks.add_flat(node)
                return
            if interface := vop_assets.interface_of(self.job, node):
                vop_assets.add_inline(self, node, interface)
                return
            type = "efit::1.0" if node.type == "efit" and "smin" in node.parms else node.type
            inputs = self.add(self.name(node), node, type)["inputs"]
            if node.parent == self.network.container.path:  # inside a subnet, places have another origin
                self.nodes[self.name(node)]["position"] = list(node.position)
            for index, port in enumerate(node.inputs):
                if wire := self.wire(node, index):
                    inputs[port.name] = wire

        self.later(node.path, node, work)

    def _descendants(self) -> Iterator[Node]:
        pending = [self.network.container.path]
        while pending:
            for node in sorted(self.job.scene.children(pending.pop()), key=lambda node: node.path):
                if not node.bypassed:
                    yield node
                    pending += [node.path] if self._is_subnet(node) else []

    def _is_subnet(self, node: Node) -> bool:
        interface = vop_assets.interface_of(self.job, node)
        return not interface.code if interface else node.type in ("subnet", *CONTROL_SUBNETS)

    def _has_effect(self, node: Node) -> bool:
        read, wired = self.job.read(node), any(port.wire for port in node.inputs)
        if own := self.job.own_types.get(node.type):
            return not own.outputs
        if interface := vop_assets.interface_of(self.job, node):
            return bool(interface.code) and not interface.outputs
        if node.base_type in ("bind", "parameter"):
            export = read.choice("exportparm", ("off", "on", "whenconnected"), "off")
            return export == "on" or (export == "whenconnected" and wired)
        if node.base_type == "print":
            return bool(read.number("output"))
        if node.base_type == "snippet":
            return bool(read.number("forcecodegeneration"))
        if node.base_type == "inline":
            return not node.outputs and read.text("outtype1", "undef") == "undef"
        return node.base_type in OUTPUTS or bool(_EFFECTS.fullmatch(node.base_type))

    def parent(self, node: Node) -> Node:
        parent = self.job.scene.node(node.parent)
        if parent is None or node.parent == self.network.container.path:
            raise Error("it reads an input of a subnet, and is not in one")
        return parent

    def suboutput(self, subnet: Node) -> Node:
        for child in self.job.scene.children(subnet.path):
            if child.type == "suboutput":
                return child
        raise Error(f"{subnet.path} has no Subnet Output")

    def wire(self, node: Node, index: int) -> str | None:
        """The graph's "node.port" behind an input, if it has one."""
        link: Link | str | None = (node, index)
        passed = set()
        while isinstance(link, tuple):
            node, index = link
            if (node.path, index) in passed:
                raise Error(f"the wires through {node.path} form a cycle")
            passed.add((node.path, index))
            wire = node.inputs[index].wire if 0 <= index < len(node.inputs) else None
            if wire is None:
                # What a Subnet Output leaves unwired passes through unchanged.
                link = self._from_outside(self.parent(node), index) if node.type == "suboutput" else None
            elif wire.node is None:
                link = self._from_outside(self.parent(node), wire.output)
            else:
                link = self._behind(self.job.sibling(node, wire.node), wire.output)
        return link

    def _from_outside(self, subnet: Node, index: int) -> Link | str | None:
        if (interface := vop_assets.interface_of(self.job, subnet)) and index < len(interface.inputs):
            port = interface.inputs[index]
            wired = [at for at, each in enumerate(subnet.inputs) if each.name == port and each.wire]
            return (subnet, wired[0]) if wired else vop_assets.unwired(self, subnet, interface, port)
        return self.blocks.inside(subnet, index) if subnet.type in CONTROL_SUBNETS else (subnet, index)

    def _behind(self, source: Node, output: int) -> Link | str | None:
        if source.type == "subinput":
            return self._from_outside(self.parent(source), output)
        if source.type == "null":
            return source, output
        if not 0 <= output < len(source.outputs):
            raise Error(f"it is wired to output {output + 1} of {source.name}, which the scene does not name")
        port = source.outputs[output]
        if self._is_subnet(source):
            inner = self.suboutput(source)
            index = self._subnet_output(inner, port)
            if source.bypassed:
                return source, index
            return self.blocks.after(source, index) if source.type in CONTROL_SUBNETS else (inner, index)
        if source.bypassed:
            return self._bypass(source, output)
        if source.base_type == "parameter" and self.job.read(source).text("parmscope") == "subnet":
            subnet, name = self.parent(source), vop_parms.users_name(self.network, source)
            for index, outer in enumerate(subnet.inputs):
                if outer.name == name and outer.wire:
                    return subnet, index
        self.include(source)
        if source.base_type in vop_parms.NAMED_BY_USER and output == 0:
            port = vop_parms.variable_name(self.network, source)
        return f"{self.name(source)}.{port}"

    def _subnet_output(self, inner: Node, port: str) -> int:
        """A subnet may show only some of its outputs, so they go by name."""
        read = self.job.read(inner)
        names = [input.name for input in inner.inputs]
        for known in (names, [read.text(f"name{number + 1}") for number in range(len(names))]):
            if port in known:
                return known.index(port)
        raise Error(f"{posixpath.basename(inner.parent)} has an output {port!r} that its Subnet Output lacks")

    def _bypass(self, source: Node, output: int) -> Link | str:
        """Houdini passes on the first input of the output's type, or else zero. Scenes do not record types."""
        port, names = source.outputs[output], [input.name for input in source.inputs]
        read = self.job.read(source)
        twins = [source.bypass_inputs.get(port), port, port.removeprefix("out"), port.removesuffix("out") + "in"]
        is_noise = "noise" in source.type and "pos" in names and output == 0
        if is_noise and ("curl" in source.type or read.text("signature").startswith("v")):
            twins.append("pos")
        values = [i for i, name in enumerate(names) if name not in _SELECTORS and not (is_noise and name == "pos")]
        passed = [names.index(name) for name in twins if name in names]
        passed += values[:1] if output == 0 and _FILTERS.fullmatch(source.base_type) else []
        if passed and source.inputs[passed[0]].wire:
            return source, passed[0]
        if not passed and any(source.inputs[index].wire for index in values):
            raise Error(
                f"it is wired to the bypassed {source.path}, and the scene does not say which input that passes on: "
                "wire around it"
            )
        self.job.notes[self.network.container.path].append(
            f"{source.path} is bypassed and has nothing to pass on, so it gives zero"
        )
        kind = read.text("consttype") or read.text("parmtype")
        return self.zero(
            f"{self.name(source)}:bypassed", source, kind or _SIGNATURES.get(read.text("signature"), "float")
        )

    def zero(self, name: str, place: Node, kind: str) -> str:
        if kind.endswith("a"):  # an array
            self.add(name, place, "constant", parms={"consttype": kind})
            return f"{name}.Value"
        if kind not in vop_parms.PARM_TYPES:
            raise Error(f"an unwired value of type {kind!r} is not supported")
        value = "" if vop_parms.PARM_TYPES[kind] == "string" else 0
        self.add(name, place, "constant", parms={"consttype": kind, f"{kind}def": value})
        return f"{name}.Value"
