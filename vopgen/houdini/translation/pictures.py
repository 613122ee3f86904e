"""The pictures that VEX looks up. Each takes the place of an input with no wire."""

from __future__ import annotations

import posixpath
import re

from vopgen.errors import Error, located
from vopgen.houdini.description import Parm, resolve
from vopgen.houdini.translation.job import Feed, Network
from vopgen.houdini.translation.parms import Timeline, text_of

# As in vopgen/formats/images.py, which needs NumPy, and the exporter runs without that.
_READABLE = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".tga", ".bmp")
_FRAME = re.compile(r"\$\{?F([1-9]?)(?![A-Za-z0-9])")


def of_file(network: Network, name: str) -> str:
    """The input that will hold a picture, as VEX names it. One that we cannot read is left for the user to supply."""
    if name.lower().endswith(_READABLE) and not re.match(r"op(def|lib)?:|\$", name) and "<UDIM>" not in name:
        feed = Feed(file=name)
    else:
        why = f"the picture {name}, which cannot be read here" if name else "a picture that the scene does not name"
        feed = Feed(lack=f"it is {why}")
    return f'"opinput:{network.number_of(feed, name)}"'


def of_parm(network: Network, base: str, path: str) -> str:
    """The same for the picture that a parm names."""
    node_path, name = posixpath.split(resolve(base, path))
    node = network.job.scene.node(node_path)
    if node is None or name not in node.parms:
        return of_file(network, "")
    try:
        node.parms[name].at(network.job.timeline.start)
    except Error as error:
        feed = Feed(lack=f"it is the picture that {node_path}/{name} names, but {error}")
        return f'"opinput:{network.number_of(feed, path)}"'
    with located(f"{node_path}/{name}"):
        return of_file(network, _file_or_sequence(node.parms[name], network.job.timeline))


def _file_or_sequence(parm: Parm, timeline: Timeline) -> str:
    names = {int(frame): text_of(value) for frame, value in Timeline(timeline.start, timeline.end).samples(parm)}
    first = names[timeline.start]
    if len(names) == 1:
        return first
    for digits in _FRAME.findall(parm.raw or ""):
        head, _, tail = first.rpartition(str(timeline.start).zfill(int(digits or 1)))
        fits = all(name == head + str(frame).zfill(int(digits or 1)) + tail for frame, name in names.items())
        if fits and not tail[:1].isalnum() and "/" not in tail:
            return f"{head}$F{digits}{tail}"
    raise Error("a picture's name can change only by one $F, or $F4 and the like")
