"""The objects and cameras that VEX names. Their parms become parameters, and their transforms computed values."""

from __future__ import annotations

from dataclasses import dataclass

from vopgen.errors import Error, located
from vopgen.houdini.description import Node
from vopgen.houdini.translation.job import Network

_PLAIN = ("geo", "null", "cam", "subnet", "dopnet", "hlight", "envlight", "instance")  # moved by their parms alone
_STEPS, _AXES = ("srt", "str", "rst", "rts", "tsr", "trs"), ("xyz", "xzy", "yxz", "yzx", "zxy", "zyx")
_NOT_STEERED = {"lookatpath": "", "pathobjpath": "", "constraints_on": "off"}
_NOT_CROPPED = {"cropl": "0", "cropr": "1", "cropb": "0", "cropt": "1", "cropmask": "", "winmask": ""}
_READERS = {"float": "chf", "vector2": "chu", "vector": "chv"}
_MOST_PARENTS = 32


@dataclass(frozen=True)
class Objects:
    network: Network

    def is_object(self, node: Node) -> bool:
        """Whether it lies in /obj, or in subnets there."""
        holder = self.network.job.scene.node(node.parent)
        return node.parent == "/obj" or (holder is not None and holder.type == "subnet" and self.is_object(holder))

    def declare_transform(self, name: str, node: Node) -> None:
        self._compute(f"{name}_transform", "matrix", self._world(node))

    def declare_camera(self, name: str, camera: Node) -> None:
        """Positions are in the space of the object that holds the network."""
        holder: Node | None = self.network.container
        while holder and not self.is_object(holder):
            holder = self.network.job.scene.node(holder.parent)
        back = f" * invert({self._world(holder)})" if holder else ""
        self._compute(f"{name}_place", "matrix", self._world(camera) + back)
        with located(camera.path):
            self._require(camera, _NOT_CROPPED)
            if (projection := self.network.job.read(camera).text("projection", "perspective")) in ("ortho", "1"):
                self._compute(f"{name}_ortho", "int", "1")
                width = self._read(camera, "orthowidth", "float", "2.0")
            elif projection in ("perspective", "0"):
                width = self._read(camera, "aperture", "float", "41.4214")
                width += f" / {self._read(camera, 'focal', 'float', '50.0')}"
            else:
                raise Error(f"parm projection: {projection!r} is not supported, only perspective and ortho")
        pixels = self._read(camera, "res", "vector2", "set(1280.0, 720.0)")
        centre = self._read(camera, "win", "vector2", "set(0.0, 0.0)")
        size = self._read(camera, "winsize", "vector2", "set(1.0, 1.0)")
        shape = f"{pixels}.y / ({pixels}.x * {self._read(camera, 'aspect', 'float', '1.0')})"
        left, bottom = (f"{centre}.{axis} - {size}.{axis} / 2" for axis in "xy")
        window = f"set({left}, ({bottom}) * {shape}, {size}.x, {size}.y * {shape}) * ({width})"
        self._compute(f"{name}_window", "vector4", window)

    def _compute(self, name: str, type: str, code: str) -> None:
        if self.network.computed is None:
            raise Error("objects and cameras are supported only in wrangles and VOP networks")
        self.network.computed[name] = {"type": type, "vex": code}

    def _world(self, node: Node) -> str:
        factors: list[str] = []
        above: Node | None = node
        while above:
            if len(factors) > _MOST_PARENTS:
                raise Error(f"{node.path}: its parents form a cycle, or are more than {_MOST_PARENTS}")
            with located(above.path):
                factors.append(self._local(above))
                above = self._parent(above)
        return " * ".join(factors)

    def _parent(self, node: Node) -> Node | None:
        job = self.network.job
        wire = node.inputs[0].wire if node.inputs else None
        if wire is None:
            return None if node.parent == "/obj" else job.scene.node(node.parent)
        if wire.node is None or (parent := job.sibling(node, wire.node)).type == "subnet":
            raise Error("a parent that is wired into or out of a subnet is not supported")
        return parent

    def _local(self, node: Node) -> str:
        if node.base_type not in _PLAIN:
            raise Error(f"the transform of a {node.type} object is not supported")
        if node.has_pretransform:
            raise Error("a pre-transform is not supported")
        self._require(node, _NOT_STEERED)
        read = self.network.job.read(node)
        orders = _STEPS.index(read.choice("xOrd", _STEPS, "srt")), _AXES.index(read.choice("rOrd", _AXES, "xyz"))
        t, r, p, pr = (self._read(node, name, "vector", "{0, 0, 0}") for name in ("t", "r", "p", "pr"))
        s = f"{self._read(node, 's', 'vector', '{1, 1, 1}')} * {self._read(node, 'scale', 'float', '1.0')}"
        return f"maketransform({orders[0]}, {orders[1]}, {t}, {r}, {s}, {p}, {pr})"

    def _read(self, node: Node, name: str, type: str, default: str) -> str:
        """VEX for a parm's value."""
        if name not in node.parms:
            return default
        path = f"{node.path}/{name}"
        self.network.names[path] = self.network.job.parameters.of(node, name, type, f"{node.name}_{name}")
        return f'{_READERS[type]}("{path}")'

    def _require(self, node: Node, settings: dict[str, str]) -> None:
        read = self.network.job.read(node)
        for name, wanted in settings.items():
            if (given := read.text(name, wanted)) != wanted and (wanted != "off" or read.number(name)):
                raise Error(f"parm {name}: {given!r} is not supported")
