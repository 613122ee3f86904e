"""The two ends of a block. Each hands `NAME_in` on as `NAME_out`; `vopgen.lowering.blocks` runs what lies between."""

from collections.abc import Sequence
from typing import Any

from vopgen import ir
from vopgen.errors import Error
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import ANY, Input, Setting, Wired, node
from vopgen.types import Type

_CARRIED = Input("*", ANY, arrays=True)
_CONDITION = Input("condition_in", Type.INT)
_PATH = Setting("blockpath", "")
_SENSE = Setting("condition", "true", ("true", "false"))


def _declare(*own: Input, settings: Sequence[Setting] = ()) -> dict[str, Any]:
    outputs = {each.name.replace("_in", "_out"): each.type for each in own} | {"*_out": ANY}
    return {
        "inputs": [*own, _CARRIED],
        "outputs": outputs,
        "settings": [_PATH, *settings],
        "ignored": ["encloseinputs"],
    }


def _hand_on(call: Call) -> dict[str, Wired]:
    names = dict.fromkeys([*(each.name for each in call.declared.inputs if each is not _CARRIED), *call.node.inputs])
    if wrong := [name for name in names if not name.endswith("_in")]:
        raise Error(f"input {wrong[0]!r}: a block's inputs end in '_in', as '{wrong[0]}_in'")
    outputs = {f"{name[:-3]}_out": call.arrays.get(name) or call[name] for name in names}
    if _SENSE in call.declared.settings and call.setting("condition") == "false":
        outputs["condition_out"] = ir.to_int(ir.eq(call["condition_in"], 0))
    return outputs


@node("block_begin", **_declare())
def begin(call: Call) -> dict[str, Wired]:
    """Begins a block that runs at least once."""
    return _hand_on(call)


@node("block_begin_if", **_declare(_CONDITION, settings=[_SENSE]))
def begin_if(call: Call) -> dict[str, Wired]:
    """Begins a block that runs only where the condition is not 0; or only where it is, if `condition` is `false`."""
    return _hand_on(call)


@node("block_begin_for", **_declare(Input("length_in", Type.INT), Input("index_in", Type.INT, 0)))
def begin_for(call: Call) -> dict[str, Wired]:
    """Begins a block that runs once for each index from `index_in` up to, but not including, `length_in`."""
    return _hand_on(call)


@node(
    "block_begin_foreach",
    **_declare(Input("array_in", ANY, arrays=True), Input("element_in", ANY, 0), Input("index_in", Type.INT, 0)),
)
def begin_for_each(call: Call) -> dict[str, Wired]:
    """Begins a block that runs once for each item of `array_in`, which it gives as `element_out`."""
    array = call.array("array_in")
    return _hand_on(call) | {"element_out": ir.zero(array.type), "length_out": array.length}


@node("block_end", **_declare())
def end(call: Call) -> dict[str, Wired]:
    """Ends the block whose begin node is named in `blockpath`, and gives the last value of all that it carries."""
    return _hand_on(call)


@node("block_end_while", **_declare(_CONDITION, settings=[_SENSE]))
def end_while(call: Call) -> dict[str, Wired]:
    """Ends a block, which runs again while the condition is not 0; or while it is, if `condition` is `false`."""
    return _hand_on(call)


@node("block_end_breakif", **_declare(_CONDITION))
def end_break_if(call: Call) -> dict[str, Wired]:
    """Ends a block, which runs again until the condition is not 0 or its begin node's count is used up."""
    return _hand_on(call)
