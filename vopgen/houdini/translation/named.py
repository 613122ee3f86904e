"""What VEX names outside the network, apart from parms and geometry: pictures, objects, cameras and colour spaces."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import PureWindowsPath

from vopgen.errors import Error, located
from vopgen.houdini.description import resolve
from vopgen.houdini.translation import pictures
from vopgen.houdini.translation.code import COMMENT_OR_STRING, without_comments
from vopgen.houdini.translation.job import Network
from vopgen.houdini.translation.objects import Objects

_QUOTED = r"""["']([^"'\\\n]*)["']"""
_NAME = re.compile(rf"{_QUOTED}|chs?\s*\(\s*{_QUOTED}\s*\)")  # a literal, or a string parm
_LOOKS_UP = r"\b(?:raw)?colormap\s*\(\s*"


def adopt(network: Network, base: str, code: str) -> str:
    """Declare them, and return the code with the names that the graph has for them. Paths start at `base`."""
    if "chsop" in code:
        code = _replace(network, base, code, rf"""((?:["']op:["']\s*\+\s*)?)chsop\s*\(\s*{_QUOTED}\s*\)""", _path)
    if "colormap" in code:
        for start in (_LOOKS_UP, *(rf"\bstring\s+{name}\s*=\s*" for name in _picture_variables(code))):
            code = _replace(network, base, code, rf"({start})({_NAME.pattern})(?=\s*[,;])", _picture)
    bare = without_comments(code)
    calls = re.findall(rf"\b(optransform|toNDC|fromNDC)\s*\(\s*({_NAME.pattern}|\w+)\s*[,)]", bare)
    for function, argument, literal, parm in dict.fromkeys(calls):
        given = re.findall(rf"\b{argument}\s*=\s*(?:{_NAME.pattern})\s*[,;]", bare) if argument.isidentifier() else None
        for path, parm_path in [(literal, parm)] if given is None else given:
            with network.job.problems.at(network.container.path):
                _object(network, base, function, _text(network, base, parm_path)[1] if parm_path else path)
    if re.search(r"\bocio_transform\s*\(", bare):
        with network.job.problems.at(network.container.path):
            _own_colour_spaces(network)
    return code


def _replace(network: Network, base: str, code: str, pattern: str, new: Callable[..., str]) -> str:
    """Outside comments and strings, and keeping the lines' numbers. `new` gets the pattern's first two groups."""

    def replaced(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        text = found[0]
        with network.job.problems.at(network.container.path):
            text = new(network, base, found[2], found[3])
        return text + "\n" * (found[0].count("\n") - text.count("\n"))

    return re.sub(f"({pattern})|{COMMENT_OR_STRING.pattern}", replaced, code)


def _picture_variables(code: str) -> Iterator[str]:
    """Those that serve only to name a picture, and perhaps to ask whether there is one."""
    bare = COMMENT_OR_STRING.sub(lambda found: "''" if found[0] in ('""', "''") else " ", code)
    for name in dict.fromkeys(re.findall(rf"{_LOOKS_UP}([A-Za-z_]\w*)\s*,", bare)):
        rest = re.sub(rf"{_LOOKS_UP}{name}\s*,|\bstring\s+{name}\s*=|\b{name}\s*[=!]=\s*''", " ", bare)
        if not re.search(rf"(?<![@.\w]){name}\b", rest):
            yield name


def _text(network: Network, base: str, path: str) -> tuple[str, str]:
    """The node that a string parm lies on, and its value, which is empty if there is no such parm."""
    node_path, name = posixpath.split(resolve(base, path))
    node = network.job.scene.node(node_path)
    with located(node_path):
        return node_path, network.job.read(node).text(name).strip() if node else ""


def _path(network: Network, base: str, prefix: str, parm: str) -> str:
    """What `chsop` gives."""
    holder, named = _text(network, base, parm)
    path = resolve(holder, named) if named else ""
    if re.search(r"""["'\\\s]""", path):
        raise Error(f"chsop({parm!r}) must name one node, not {named!r}")
    return f'"{"op:" * bool(prefix)}{path}"'


def _picture(network: Network, base: str, start: str, argument: str) -> str:
    name = _NAME.fullmatch(argument)
    assert name
    if name[2] is not None:
        return start + pictures.of_parm(network, base, name[2])
    return start + (argument if name[1].startswith("opinput:") else pictures.of_file(network, name[1]))


def _object(network: Network, base: str, function: str, path: str) -> None:
    objects, node = Objects(network), network.job.scene.node(resolve(base, path))
    if not path or node is None or not objects.is_object(node):
        raise Error(f"{function}: {path!r} is not an object of the scene")
    if function == "optransform":
        objects.declare_transform(path, node)
    elif node.type == "cam":
        objects.declare_camera(path, node)
    else:
        raise Error(f"{function}: {node.path} is a {node.type}, and only a cam is supported")


def _own_colour_spaces(network: Network) -> None:
    configuration = os.environ.get("OCIO", "")
    if configuration and not PureWindowsPath(configuration).name.startswith("houdini-config"):
        raise Error(f"ocio_transform knows only Houdini's own colour spaces, and OCIO is set to {configuration}")
    network.job.notes.append(f"{network.container.path}: ocio_transform takes scene_linear to be linear Rec. 709")
