"""A stand-in for `hou`, fed from a saved scene. Every call to it is checked against the types-houdini stubs,
and it raises where SideFX's page for the call says that Houdini does.

It imports NumPy only to look inside a geometry, so the rest also works in a bare Python 3.9.
"""

import dataclasses
import itertools
import json
import posixpath
import re
import types
from pathlib import Path

from tests.houdini import standin_errors, stubs
from tests.houdini import standin_scene as description
from tests.houdini.standin_geometry import Geometry, Volume
from tests.houdini.stubs import checked
from vopgen import errors

_VOP_HOLDERS = ("attribvop", "volumevop", "vopsop", "popvop", "voppop", "geometryvop", "gasfieldvop")
_BASES = dict(
    zip(
        description.RAMP_INTERPOLATIONS,
        ("Constant", "Linear", "CatmullRom", "MonotoneCubic", "Bezier", "BSpline", "Hermite"),
    )
)
_ids = itertools.count(1)


class State:
    """The session, which tests read and change directly."""

    def reset(self):
        self.settings = description.Settings("untitled.hip", (21, 0, 512), 24.0, 1, 10)
        self.saved = self.records = None
        self.nodes = {}
        self.frame, self.cooking, self.selected = 1.0, None, ()
        self.messages, self.chosen_file, self.interrupt = [], "", lambda: False
        self.cook = lambda node, frame: None  # what a SOP gives: .bgeo bytes
        self.furnish = lambda node: None  # gives a new node its ports and parms
        self.calls = []
        self.locked = set()  # the paths of locked assets
        self.add("/obj", "obj")

    def load(self, path):
        from vopgen.houdini.hip.records import Records

        self.reset()
        self.saved, self.records = description.Saved(path), Records(Path(path))
        self.settings, self.nodes = self.saved.settings, {}

    def add(self, path, type, *inputs, outputs=(), **parms):
        """An input is a sibling's name, or a (port, sibling, output)."""
        if posixpath.dirname(path) != "/" and not self.node(posixpath.dirname(path)):
            self.add(posixpath.dirname(path), "subnet")
        ports = [("", port, 0) if isinstance(port, str) else port for port in inputs]
        wired = [description.Input(name, description.Wire(node, output)) for name, node, output in ports]
        node = self.adopt(description.Node(path, type, wired, outputs, {}))
        for name, value in parms.items():
            node._set(name, value)
        return node

    def adopt(self, described):
        parent = self.node(described.parent) if described.parent != "/" else None
        inside = parent._described.base_type if parent else ""
        if isinstance(parent, VopNode) or inside in _VOP_HOLDERS:
            kind = VopNode
        elif described.type == "geo" or described.is_object:
            kind = ObjNode
        elif inside == "geo" or described.parent.endswith("/d/s"):
            kind = SopNode
        else:
            kind = SopNode if isinstance(parent, SopNode) and "net" not in inside.replace("subnet", "") else OpNode
        self.nodes[described.path] = node = _new(kind, _described=described, _parms={}, _cache={}, _callbacks=[])
        node._id, node._cooks, node._moves, node._notes, node._output = next(_ids), 1, False, [], Geometry()
        return node

    def node(self, path):
        if path not in self.nodes and self.saved and (described := self.saved.node(path)):
            self.adopt(described)
        return self.nodes.get(path)


state = State()


@dataclasses.dataclass
class Still:
    """A parm's value at every frame, in a form that can be pickled for another Python."""

    value: object

    def __call__(self, frame):
        return self.value


def _new(cls, **fields):
    """Houdini's own objects have no public constructor."""
    made = cls.__new__(cls)
    vars(made).update(fields)
    return made


def _read_only(data):
    return _new(Geometry, _bytes=data, _edits=[], _is_writable=False)


@checked
class EnumValue:
    def name(self):
        return self._name


class Enumeration:
    def __init__(self, title):
        self._title = title

    def __getattr__(self, name):
        stubs.member(self._title, name)
        return vars(self).setdefault(name, _new(EnumValue, _name=name))


class Vector2(tuple): ...


@checked
class OpNodeType:
    def name(self):
        return self._name

    def definition(self):
        return HDADefinition() if self._is_asset else None


class HDADefinition: ...


@checked
class ParmTemplate:
    def type(self):
        return getattr(hou.parmTemplateType, self._type)


@checked
class StringParmTemplate(ParmTemplate):
    def __init__(self, name, label, num_components, default_value=(), **options):
        self._name, self._default = name, default_value[0] if default_value else ""


@checked
class ParmTemplateGroup:
    def insertBefore(self, name_or_parm_template_or_indices, parm_template):
        if not self._node.parmTuple(name_or_parm_template_or_indices):
            raise hou.OperationFailed("There is no such parm template")
        self._added.append(parm_template)


@checked
class Ramp:
    def __init__(self, basis, keys, values):
        if len(keys) != len(values) or any(isinstance(value, (tuple, list)) and len(value) != 3 for value in values):
            raise hou.InvalidSize("Each key needs one number or three")
        kinds = [{name: kind for kind, name in _BASES.items()}[each.name()] for each in basis]
        self._ramp = description.Ramp(tuple(map(description.RampPoint, keys, values, kinds)))

    def basis(self):
        return tuple(getattr(hou.rampBasis, _BASES[point.interpolation]) for point in self._ramp.points)

    def keys(self):
        return tuple(float(point.position) for point in self._ramp.points)

    def values(self):
        return tuple(point.value for point in self._ramp.points)

    def isColor(self):
        return any(isinstance(point.value, (tuple, list)) for point in self._ramp.points)

    def colorType(self):
        if not self.isColor():
            raise hou.OperationFailed("This ramp is not a color ramp")
        return getattr(hou.colorType, self._ramp.color_space.upper())


class BaseKeyframe: ...


@checked
class Parm:
    def _value(self, frame):
        try:
            value = self._tuple._described.at(frame)
        except errors.Error as error:
            raise hou.OperationFailed(str(error)) from None
        return value if isinstance(value, description.Ramp) else value[self._index]

    def tuple(self):
        return self._tuple

    def isTimeDependent(self):
        return self._tuple._described.animated

    def _source(self):
        return [*self._tuple._described.sources, *[None] * 16][self._index] or ("", "", 0)

    def keyframes(self):
        return (BaseKeyframe(),) * self._source()[2]

    def expression(self):
        if self._source()[2] != 1:
            raise hou.OperationFailed("The parm must have exactly one keyframe")
        return self._source()[1]

    def expressionLanguage(self):
        return getattr(hou.exprLanguage, self.expression() and self._source()[0].title())

    def unexpandedString(self):
        if self._tuple._type != "String" or self.keyframes():
            raise hou.OperationFailed("Only string parms without keyframes have an unexpanded string")
        return self._tuple._described.raw or self.evalAsStringAtFrame(state.frame) * (
            self._tuple._described.raw is None
        )

    def menuItems(self):
        if self._tuple._type != "Menu":
            raise hou.OperationFailed("The parm is not a menu")
        return self._tuple._described.menu

    def multiParmInstances(self):
        return (self,)  # the saved scene says of a whole ramp whether it moves

    def evalAsFloatAtFrame(self, frame):
        value = self._value(frame)
        if isinstance(value, str):
            raise TypeError(f"{value!r} is not a number")
        return float(value)

    def evalAsIntAtFrame(self, frame):
        value = self._value(frame)
        if isinstance(value, str) and value not in ("on", "off"):
            raise TypeError(f"{value!r} is not a number")
        return int(value == "on") if value in ("on", "off") else int(value)

    def evalAsStringAtFrame(self, frame):
        value, menu = self._value(frame), self._tuple._described.menu
        return menu[int(value)] if menu and str(value) not in menu else str(value)

    def evalAsRampAtFrame(self, frame):
        if self._tuple._type != "Ramp":
            raise TypeError("The parm is not a ramp")
        return _new(Ramp, _ramp=self._value(frame))

    def set(self, value):
        if isinstance(value, Ramp) and value.isColor() != self.evalAsRampAtFrame(state.frame).isColor():
            raise hou.OperationFailed("The ramp's type does not match the parm's")
        self._tuple._node._set(self._tuple._name, value._ramp if isinstance(value, Ramp) else value)


@checked
class ParmTuple:
    def _describe(self, node, name, described):
        """A saved scene does not give the types of built-in parms, so they follow from the values."""
        try:
            value = described.at(state.settings.start)
        except errors.Error:
            value = (described.raw or 0,) * max(len(described.sources) % 16, 1)
        self._node, self._name, self._described = node, name, described
        if isinstance(value, description.Ramp):
            self._type, value = "Ramp", (0,)
        elif described.menu or not value:
            self._type = "Menu" if value else "Separator"
        elif described.kind != "string" and value[0] in ("on", "off"):
            self._type = "Toggle"
        elif described.kind == "string" or any(isinstance(part, str) for part in value):
            self._type = "String"
        else:
            self._type = "Int" if described.kind == "int" else "Float"
        self._parms = [_new(Parm, _tuple=self, _index=index) for index in range(len(value))]
        return self

    def __getitem__(self, index):
        return self._parms[index]

    def name(self):
        return self._name

    def node(self):
        return self._node

    def parmTemplate(self):
        return _new(ParmTemplate, _type=self._type)

    def deleteAllKeyframes(self):
        self._described = dataclasses.replace(self._described, sources=())

    def parentMultiParm(self):
        return None

    def isSpare(self):
        return self._described.spare


@dataclasses.dataclass
class SubnetIndirectInput:
    """It has no `number`, which the pages of some versions count from 1 and those of others from 0."""

    _subnet: str
    _index: int


def _item(parent, source):
    if not source.startswith("("):
        return state.node(f"{parent}/{source}") if source else None
    name = source.strip("()")
    if name.isdigit():
        return SubnetIndirectInput(parent, int(name))
    words = json.loads(state.records.archive.text(f"{parent[1:]}/{name}.networkdotinit")).get("input", "").split()
    state.calls.append("dot")
    source, output = (words[0].strip('"'), int(words[1])) if words else ("", 0)
    return _new(NetworkDot, _item=_item(parent, source), _output=output)


@checked
class NetworkDot:
    def inputItem(self):
        return self._item

    def inputItemOutputIndex(self):
        return self._output


@checked
class OpNodeConnection(NetworkDot):
    def inputIndex(self):
        return self._index


@checked
class Node:
    def path(self):
        return self._described.path

    def name(self):
        return self._described.name

    def parent(self):
        return state.node(self._described.parent)

    def sessionId(self):
        return self._id

    def node(self, node_path):
        return state.node(self._described.resolve(node_path))

    def relativePathTo(self, base_node):
        return posixpath.relpath(base_node.path(), self.path())

    def children(self):
        saved = state.saved.scene.paths_in(self.path()) if state.saved else ()
        paths = [*saved] + [path for path in state.nodes if posixpath.dirname(path) == self.path()]
        return tuple(state.node(path) for path in dict.fromkeys(paths))

    def inputNames(self):
        return tuple(port.name for port in self._described.inputs)

    def outputNames(self):
        return tuple(self._described.outputs)

    def inputAncestors(self):
        inputs = [self.node(f"../{port.wire.node}") for port in self._described.inputs if port.wire]
        return tuple(other for node in inputs if node for other in (node, *node.inputAncestors()))

    def isFlagReadable(self, flag):
        return flag is hou.nodeFlag.Bypass or not isinstance(self, VopNode)

    def isGenericFlagSet(self, flag):
        return flag.name().lower() in self._described.flags

    def errors(self):
        return ()

    def setInput(self, input_index, item_to_become_input, output_index=0):
        if isinstance(item_to_become_input, SubnetIndirectInput):
            network, wire = item_to_become_input._subnet, description.Wire(None, item_to_become_input._index)
        else:
            source = item_to_become_input._described
            network, wire = source.parent, description.Wire(source.name, output_index)
            if source.outputs and not 0 <= output_index < len(source.outputs):
                raise hou.InvalidInput("There is no such output")
        if network != self._described.parent:
            raise hou.OperationFailed("The nodes are not in the same network")
        inputs = list(self._described.inputs)
        inputs += [description.Input(f"input{n + 1}") for n in range(len(inputs), input_index + 1)]
        inputs[input_index] = inputs[input_index]._replace(wire=wire)
        self._described = dataclasses.replace(self._described, inputs=inputs)
        for events, callback in self._callbacks:
            if hou.nodeEventType.InputRewired in events:
                callback(node=self, event_type=hou.nodeEventType.InputRewired, input_index=input_index)

    def moveToGoodPosition(self):
        return Vector2((0, 0))

    def setPosition(self, position): ...

    def destroy(self):
        for path in [path for path in state.nodes if f"{path}/".startswith(f"{self.path()}/")]:
            del state.nodes[path]


@checked
class OpNode(Node):
    def _tuple(self, name):
        if name not in self._parms and name in self._described.parms:
            self._parms[name] = _new(ParmTuple)._describe(self, name, self._described.parms[name])
        return self._parms.get(name)

    def _set(self, name, value):
        """A function of the frame stands for an expression in Python."""

        def at(frame):
            now = value(frame) if callable(value) else value
            return (
                tuple(now) if isinstance(now, (tuple, list)) else now if isinstance(now, description.Ramp) else (now,)
            )

        sources = (("python", "scripted()", 1),) * 16 * callable(value)
        described = description.Parm(
            at, animated=callable(value), raw=value if isinstance(value, str) else None, sources=sources
        )
        self._parms[name] = _new(ParmTuple)._describe(self, name, described)
        self._cooks += 1

    def type(self):
        return _new(OpNodeType, _name=self._described.type, _is_asset=self._described.is_unlocked)

    def isLockedHDA(self):
        return False

    def parmTuple(self, parm_path):
        return self._tuple(parm_path)

    def parmTuples(self):
        return tuple(map(self._tuple, dict.fromkeys([*self._described.parms, *self._parms])))

    def parm(self, parm_path):
        return self._tuple(parm_path) and self._tuple(parm_path)[0]

    def evalParm(self, parm_path):
        return self._tuple(parm_path)[0]._value(state.frame)

    def setParms(self, parm_dict):
        for name, value in parm_dict.items():
            self._set(name, value)

    def setParmExpressions(self, parm_dict):
        for name, expression in parm_dict.items():
            described = description.Parm(Still((0.0,)), animated=True, sources=(("hscript", expression, 1),))
            self._parms[name] = _new(ParmTuple)._describe(self, name, described)

    def parmTemplateGroup(self):
        return _new(ParmTemplateGroup, _node=self, _added=[])

    def setParmTemplateGroup(self, parm_template_group):
        for template in parm_template_group._added:
            if self._tuple(template._name):
                raise hou.OperationFailed(f"There is already a parm {template._name}")
            self._set(template._name, template._default)

    def inputConnections(self):
        record = state.records and state.records.get(self.path())
        if record:
            rows = [(row.source, row.output) for row in record.definition.inputs]
        else:
            wires = [port.wire or ("", 0) for port in self._described.inputs]
            rows = [(f"({output})", 0) if source is None else (source, output) for source, output in wires]
        return tuple(
            _new(OpNodeConnection, _index=index, _item=_item(self._described.parent, source), _output=output)
            for index, (source, output) in enumerate(rows)
            if source
        )

    def indirectInputs(self):
        if not self.children():
            raise hou.InvalidNodeType("The node is not a subnetwork")
        return tuple(SubnetIndirectInput(self.path(), index) for index in range(max(len(self.inputNames()), 4)))

    def createNode(self, node_type_name, node_name=None, exact_type_name=False):
        if self.path() in state.locked:
            raise hou.PermissionError("Cannot create a node inside a locked asset")
        if node_name and not re.fullmatch(r"[\w.-]+", node_name, re.ASCII):
            raise hou.OperationFailed("Invalid node name")
        names = (f"{self.path()}/{node_name or node_type_name.split(':')[0]}{n or ''}" for n in itertools.count())
        node = state.add(next(name for name in names if not state.node(name)), node_type_name)
        state.furnish(node)
        return node

    def setNamedInput(self, input_name, item_to_become_input, output_name_or_index):
        if input_name not in self.inputNames():
            raise hou.OperationFailed(f"Invalid input name: {input_name}")
        output = output_name_or_index
        output = item_to_become_input.outputNames().index(output) if isinstance(output, str) else output
        self.setInput(self.inputNames().index(input_name), item_to_become_input, output)

    def cookCount(self):
        return self._cooks

    def isTimeDependent(self):
        return self._moves

    def asCode(self, brief=False, recurse=False):
        return repr({name: parms._described.at(1) for name, parms in self._parms.items()})

    def cachedUserData(self, name):
        return self._cache.get(name)

    def setCachedUserData(self, name, value):
        self._cache[name] = value

    def addMessage(self, message=None):
        assert self is state.cooking, "only the node that is cooking may be given a message"
        self._notes.append(message)

    def addEventCallback(self, event_types, callback):
        if not event_types:
            raise hou.OperationFailed("No event types are given")
        self._callbacks.append((event_types, callback))

    def invalidateOutput(self):
        state.calls.append(f"invalidate {self.path()}")


@checked
class Matrix4:
    def asTuple(self):
        return self._numbers


@checked
class ObjNode(OpNode):
    def preTransform(self):
        return _new(Matrix4, _numbers=tuple(self._described.pretransform) or description.IDENTITY)


@checked
class VopNode(OpNode):
    def outputDataTypes(self):
        return ("float",) * len(self.outputNames())

    def findBypassInputName(self, output_name):
        return self._described.bypass_inputs.get(output_name, "")


@checked
class SopNode(OpNode):
    def isHardLocked(self):
        return bool(self._described.stored_geometry) and self._described.type != "stash"

    def isSoftLocked(self):
        return False

    def geometry(self, output_index=0):
        return self._output if self is state.cooking else self.geometryAtFrame(state.frame, output_index)

    def geometryAtFrame(self, frame, output_index=0):
        stored = self._described.stored_geometry
        data = stored() if stored else state.cook(self, frame + 1000 * output_index)
        return None if data is None else _read_only(data)

    def setDisplayFlag(self, on):
        self._described = dataclasses.replace(self._described, flags=("display",) * on)


@checked
class InterruptableOperation:
    def __init__(self, operation_name, open_interrupt_dialog=False): ...

    def __enter__(self):
        return self

    def __exit__(self, *_): ...

    def updateProgress(self, percentage=-1.0):
        if state.interrupt():
            raise hou.OperationInterrupted("Interrupted")


@checked
class UndosDisabler:
    def __enter__(self): ...

    def __exit__(self, *_): ...


@checked
class undos:
    @staticmethod
    def disabler():
        return UndosDisabler()


@checked
class playbar:
    @staticmethod
    def playbackRange():
        return Vector2((float(state.settings.start), float(state.settings.end)))


@checked
class hipFile:
    @staticmethod
    def path():
        return state.settings.file


@checked
class text:
    @staticmethod
    def expandString(str):
        file = Path(state.settings.file)
        return str.replace("$HIPNAME", file.stem).replace("$HIP", file.parent.as_posix())


@checked
class ui:
    @staticmethod
    def displayMessage(text, severity=None, details=None):
        state.messages.append("\n".join(filter(None, [text, details])))
        return 0

    @staticmethod
    def selectFile(**options):
        return state.chosen_file


def node(path):
    return state.node(description.resolve(state.cooking.path() if state.cooking else "/", path)) if path else None


def pwd():
    return state.cooking


def frame():
    return float(state.frame)


def fps():
    return state.settings.fps


def applicationVersion():
    return (*state.settings.version, 0, 0, 0)[:3]


def getenv(name, default_value=None):
    return str(state.settings.variables[name]) if name in state.settings.variables else default_value


def selectedNodes():
    return state.selected


hou = types.ModuleType("hou")
for _class in (
    *(standin_errors.Error, *standin_errors.Error.__subclasses__()),
    *(Node, OpNode, ObjNode, SopNode, VopNode, NetworkDot, SubnetIndirectInput, Geometry, Volume, Ramp),
    *(InterruptableOperation, StringParmTemplate, undos, playbar, hipFile, text, ui),
):
    setattr(hou, stubs.member("", _class.__name__).name, _class)
for _function in (node, pwd, frame, fps, applicationVersion, getenv, selectedNodes):
    setattr(hou, _function.__name__, stubs.function(_function))
for _title in (
    *("parmTemplateType", "nodeFlag", "rampBasis", "colorType", "attribType", "nodeEventType", "severityType"),
    *("stringParmType", "fileChooserMode", "exprLanguage"),
):
    setattr(hou, _title, Enumeration(_title))
state.reset()
