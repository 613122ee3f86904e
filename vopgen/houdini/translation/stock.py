"""The stock SOPs that become networks, so that they can run in a solver as well as ahead of a network."""

from __future__ import annotations

import re
from collections.abc import Callable

from vopgen.errors import Error
from vopgen.houdini.description import Node
from vopgen.houdini.translation import transfers, wrangles
from vopgen.houdini.translation.containers import Pass, translate_container
from vopgen.houdini.translation.job import Job, Network, feeds_of
from vopgen.houdini.translation.parms import Reader

_WORDS = {"point": "point", "primitive": "prim", "vertex": "vertex"}
_MERGES = {"replace": "{1}", "union": "{0} || {1}", "intersect": "{0} && {1}", "subtract": "{0} && !({1})"}
_MEASURES = {"area": "measuredarea", "perimeter": "measuredperimeter"}
_MOST_NAMES = 1000
_IN_BOX = """int in_box(vector position) {
    return max(abs(position - chv("t")) - chv("size") / 2) <= 0;
}
"""


def translate_pass(job: Job, node: Node) -> Pass:
    """A container, or one of `STOCK`. Problems go to the job, so that all are found."""
    if node.type not in STOCK:
        return translate_container(job, node)
    network = Network(job, node, feeds_of(job, node), computed={})
    result = Pass({"description": node.path, "nodes": {}}, {"class": "point"}, network.feeds)
    with job.problems.at(node.path):
        result.step["class"], body = STOCK[node.type](network, job.read(node))
        content = {"vex": wrangles.adopt(network, body)} if isinstance(body, str) else {"nodes": body}
        result.network = network.in_graph(content)
    return result


def _require(read: Reader, **settings: str) -> None:
    for name, wanted in settings.items():
        if (given := read.text(name, wanted).strip()) != wanted and (wanted != "off" or read.number(name)):
            raise Error(f"parm {name}: {given!r} is not supported")


def _name(read: Reader, parm: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name := read.text(parm).strip(), re.ASCII):
        raise Error(f"parm {parm}: {name!r} is not a valid name")
    return name


def _pattern(read: Reader, parm: str, runs_over: str) -> tuple[str, str]:
    """Statements that stop at what VEX would take for an empty group, and the test of an element."""
    word, checks = _WORDS[runs_over], ""
    for term in read.text(parm).split():
        if found := re.fullmatch(r"[!^]?(?:([A-Za-z_]\w*)|@(?!(?:pt|prim|vtx)num\b)(\w+).*)", term, re.ASCII):
            kind, name = (f"{word}group", found[1]) if found[1] else (word, found[2])
            what = f"{runs_over} {'group' if found[1] else 'attribute'} {name}"
            checks += f'if (!hasattrib(0, "{kind}", "{name}")) error("parm {parm}: there is no {what}");\n'
    return checks, f'in{word}group(0, chs("{parm}"), @elemnum)' if parm in read.node.parms else "1"


def _group(network: Network, read: Reader) -> tuple[str, str]:
    runs_over = read.choice("grouptype", ("primitive", "point", "edge", "vertex"), "primitive")
    if runs_over == "edge":
        raise Error("parm grouptype: edge groups are not supported")
    _require(read, ordered="off", geotype="all", groupnormal="off", groupedges="off", grouprandom="off")
    is_based, is_bounded = read.number("groupbase", 1), read.number("groupbounding")
    code, test = _pattern(read, "basegroup", runs_over) if is_based else ("", "1" if is_bounded else "0")
    code += f"int member = {test};\n"
    if is_bounded:
        _require(read, boundtype="usebbox", includenotwhollycontained="off")
        each = 'foreach (int corner; primpoints(0, @primnum)) member &= in_box(point(0, "P", corner));\n'
        code = _IN_BOX + code + (each if runs_over == "primitive" else "member &= in_box(@P);\n")
    name, merge = _name(read, "groupname"), _MERGES[read.choice("mergeop", list(_MERGES), "replace")]
    before = f'in{_WORDS[runs_over]}group(0, "{name}", @elemnum)'
    return runs_over, f"{code}i@group_{name} = {merge.format(before, 'member')};"


def _measure(network: Network, read: Reader) -> tuple[str, str]:
    _require(read, group="", grouptype="prims", integrationdomain="element", usecustompos="off", usetotalattrib="off")
    _require(read, userangegroup="off", bakeintooutput="off", useremaprange="off", divideelementarea="off")
    if (measure := read.text("measure", "area")) not in _MEASURES:
        raise Error(f"parm measure: {measure!r} is not supported, only area and perimeter")
    return "primitive", f'f@{_name(read, "attribname")} = primintrinsic(0, "{_MEASURES[measure]}", @primnum);'


def _enumerate(network: Network, read: Reader) -> tuple[str, str]:
    _require(read, group="", usepieceattrib="off")
    runs_over, name = read.choice("grouptype", ("primitive", "point", "vertex"), "primitive"), _name(read, "attribname")
    is_text = read.choice("attribtype", ("int", "string"), "int") == "string"
    return runs_over, f's@{name} = chs("prefix") + itoa(@elemnum);' if is_text else f"i@{name} = @elemnum;"


def _names(network: Network, read: Reader) -> tuple[str, str]:
    _require(read, donamefromgroup="off", numrenames="0")
    runs_over, name = read.choice("class", ("primitive", "point"), "primitive"), _name(read, "attribname")
    if (count := int(read.number("numnames"))) > _MOST_NAMES:
        raise Error(f"parm numnames: the limit is {_MOST_NAMES:,}")
    code = f"string @{name};\n"
    for number in range(1, count + 1):
        checks, test = _pattern(read, f"group{number}", runs_over)
        code += f'{checks}if ({test}) @{name} = chs("name{number}");\n'
    return runs_over, code


# Each gives the class that it runs over, and VEX or nodes.
STOCK: dict[str, Callable[[Network, Reader], tuple[str, object]]] = {
    "attribcopy": transfers.copy,
    "attribtransfer": transfers.transfer,
    "enumerate": _enumerate,
    "groupcreate": _group,
    "measure::2.0": _measure,
    "name": _names,
}
