"""Nodes that only choose which inputs are cooked."""

from collections.abc import Callable
from operator import eq, ge, gt, le, lt, ne
from typing import Any

from vopgen.cook.context import TIME
from vopgen.cook.engine import Cooking, Pull
from vopgen.cook.node_functions import wire_named
from vopgen.patterns import matching
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import sop
from vopgen.tracing.parms import Count, Fixed, Float, Int, Menu, Text, Toggle
from vopgen.types import ATTRIBUTE_OWNERS, Owner

_MOST_FRAMES = 2000  # that a check looks through
_LOGIC: dict[str, Callable[[list[bool]], bool]] = {
    "all": all,
    "any": any,
    "none": lambda tests: not any(tests),
    "notall": lambda tests: not all(tests),
}
_OWNERS = {
    "any": ATTRIBUTE_OWNERS,
    "detail": (Owner.DETAIL,),
    "prim": (Owner.PRIMITIVE,),
    "point": (Owner.POINT,),
    "vertex": (Owner.VERTEX,),
    "pointvertex": (Owner.POINT, Owner.VERTEX),
}
_COUNTED = {"points": Owner.POINT, "prims": Owner.PRIMITIVE, "vertices": Owner.VERTEX}
_COMPARISONS = {"equal": eq, "nequal": ne, "greater": gt, "less": lt, "gequal": ge, "lequal": le}


@sop("switch", inputs=(0, None), parms={"input": Int(0)}, may_skip_frames=True)
def switch(cooking: Cooking) -> Pull[Cooked]:
    """Passes on one input, and cooks no other. A number beyond the last gives the last."""
    chosen = _choice(cooking)
    if cooking.engine.check.is_running:
        cooking.engine.check.may_miss_names |= bool(cooking.mask and cooking.context.scopes)
        yield from _check_others(cooking, chosen)
    return (yield from cooking.input(chosen))


@sop(
    "switchif",
    inputs=(0, 2),
    parms={
        "mergecondition": Menu(list(_LOGIC)),
        "testinput": Menu("first second spare"),
        "tests": Count(1),
        "enable#": Toggle(True),
        "type#": Menu("expr attrib count attribval hasinput", without="attribval"),
        "expr#": Float(1.0),
        "attribtype#": Menu(list(_LOGIC)),
        "attribowner#": Menu(list(_OWNERS), "point"),
        "attributes#": Text(),
        "counttype#": Menu(list(_COUNTED)),
        "countgroup#": Fixed(""),
        "countcomp#": Menu(list(_COMPARISONS)),
        "countval#": Int(),
        "hasinputtype#": Menu("wired notwired"),
    },
    ignored="attribval* attribsval* attribfloatcomp* attribstringcomp*",
    may_skip_frames=True,
)
def switchif(cooking: Cooking) -> Pull[Cooked]:
    """Passes on its second input if its tests hold, and else its first."""
    results = []
    for number in cooking.parm("tests"):
        if cooking.parm(f"enable{number}"):
            results.append((yield from _holds(cooking, number)))
    return (yield from cooking.input(int(_LOGIC[cooking.parm("mergecondition")](results))))


def _holds(cooking: Cooking, number: int) -> Pull[bool]:
    def parm(name: str) -> Any:
        return cooking.parm(f"{name}{number}")

    if parm("type") == "expr":
        return bool(parm("expr"))
    wire = wire_named(cooking, cooking.node, {"first": 0, "second": 1, "spare": -1}[cooking.parm("testinput")])
    if parm("type") == "hasinput":
        return (wire is not None) is (parm("hasinputtype") == "wired")
    if wire:
        cooking.engine.use(wire)
    geometry = yield from cooking.pull(wire)
    if parm("type") == "count":
        parm("countgroup")  # which refuses any
        count = cooking.values_of(geometry).count(_COUNTED[parm("counttype")]) if wire else 0
        return bool(_COMPARISONS[parm("countcomp")](count, parm("countval")))
    held = {name for owner, name in geometry.schema.attributes if owner in _OWNERS[parm("attribowner")]}
    return _LOGIC[parm("attribtype")]([bool(matching(name, held)) for name in parm("attributes").split()])


def _choice(cooking: Cooking) -> int:
    return min(max(int(cooking.parm("input")), 0), len(cooking.node.inputs) - 1)


def _check_others(cooking: Cooking, chosen: int) -> Pull[None]:
    """A check follows each input that some frame chooses. If more than the time decides, it traces only one."""
    engine, node, frames = cooking.engine, cooking.node, cooking.engine.graph.frames
    first_frames: dict[int, int] = {}
    if cooking.mask & ~TIME or (cooking.mask and engine.reads.get(node.path)):  # geometry is traced for each frame
        return
    for frame in range(frames.start, frames.end + 1)[:_MOST_FRAMES] if cooking.mask else ():
        first_frames.setdefault(_choice(Cooking(engine, node, cooking.context.at(frame))), frame)
    wires = [wire for at, wire in enumerate(node.inputs) if wire and at in (chosen, *first_frames)]
    engine.check.chosen[node.path] = wires
    for number in first_frames.keys() - {chosen}:
        yield from Cooking(engine, node, cooking.context).input(number, first_frames[number])


@sop("subnet", inputs=(0, None), takes_any_parm=True)
def subnet(cooking: Cooking) -> Pull[dict[str, Cooked]]:
    """Holds nodes, and gives those that `result` names."""
    outputs = {}
    for port, wire in enumerate(cooking.node.results):
        outputs[str(port)] = yield from cooking.pull(wire)
    return outputs or {"0": cooking.engine.empty}


@sop("compile_end", inputs=(0, None), ignored="docompile unload primarypath forcerecompile delayillegal fallback")
def compile_end(cooking: Cooking) -> Pull[tuple[Cooked, ...]]:
    """Passes each input on to the output of its number. Every chain of SOPs is compiled, in a block or not."""
    outputs = []
    for number in range(len(cooking.node.inputs) or 1):
        outputs.append((yield from cooking.input(number)))
    return tuple(outputs)
