"""The nodes that a node's parms may name. A path that an expression works out is seen only through its parts."""

import posixpath
import re
from collections.abc import Iterator

from vopgen.graph.channel_names import fits, is_pattern, resolved
from vopgen.graph.model import Json
from vopgen.houdini.description import Scene

_WORD = re.compile(r"""(?:^|(?<=["'\s]))(?:op:)?([\w./*?-]{1,1000})(?=$|["'\s])""")
_QUOTED = re.compile(r"""["'](?:op:)?([\w./*?-]{1,1000})["']""")
_OF_WIRES = re.compile(r"\bop(input|ninputs)")
_COMPUTED = re.compile(r"""["'](?:op:)?(\.\./|/obj/)[^"'\n]{0,200}["']\s*\+|\.\./[\w./]{0,200}[$`]""")


def texts_in(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from () if isinstance(each, int | float) else texts_in(each)


def _fitting(scene: Scene, pattern: str) -> list[str]:
    names = pattern.split("/")
    found = ["/".join(names[:2])]
    for depth in range(3, len(names) + 1):
        found = [path for each in found for path in scene.paths_in(each) if fits("/".join(names[:depth]), path)]
    return found


def _is_subnet(scene: Scene, path: str) -> bool:
    node = scene.node(path)
    return bool(node and not node.is_object and (node.type == "subnet" or node.library))


def references(scene: Scene, base: str, parms: Json) -> Iterator[tuple[str, bool]]:
    """The path of each, and whether more than its parms may be wanted."""
    has_children = bool(scene.paths_in(base))
    for text in texts_in(parms):
        if "/" not in text and not has_children and not _OF_WIRES.search(text):
            continue
        for word in (_QUOTED if '"' in text or "'" in text else _WORD).findall(text):
            folder = posixpath.dirname(path := resolved(base, word))
            if path in scene:
                is_around = f"{base}/".startswith(f"{path}/")
                yield path, not is_around or (bool(_OF_WIRES.search(text)) and path != base and _is_subnet(scene, path))
            elif "/" in word and is_pattern(word):
                yield from ((each, True) for each in _fitting(scene, path))
            elif folder in scene:
                yield folder, False
        if _COMPUTED.search(text):
            yield from ((each, True) for each in scene.paths_in(posixpath.dirname(base)))
