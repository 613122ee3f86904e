"""Text from values."""

import re

from vopgen import ir
from vopgen.errors import Error
from vopgen.library import strings
from vopgen.library.printing import printf
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import ANY, Input, Outputs, Setting, node
from vopgen.types import Type

_SPELLINGS = {"%": "%g", r"\%": "%%", r"\n": "\n", r"\t": "\t", "\\\\": "\\"}
_SPECIAL = re.compile(r"\\[%nt\\]|%")


@node(
    "print",
    inputs=[Input("value", ANY, many=True)],
    outputs={"text": Type.STRING},
    settings=[Setting("format", ""), Setting("output", False)],
)
def print_values(call: Call) -> Outputs:
    r"""Puts the inputs in place of each `%` in `format`, and adds the rest as `name: value`. With `output` on, each
    element also prints that line. `\%`, `\n`, `\t` and `\\` stand for a percent sign, a new line, a tab and a
    backslash."""
    format = call.setting("format")
    has_values = any(name.startswith("value") for name in (*call.wires, *call.node.parms))
    names = call.numbered("value") if has_values else []
    if (places := _SPECIAL.findall(format).count("%")) > len(names):
        raise Error(rf"parm 'format' has {places} '%' for {len(names)} inputs; a percent sign is written \%")
    labels = [call.node.inputs[name].port if name in call.wires else name for name in names[places:]]
    parts = [_SPECIAL.sub(lambda found: _SPELLINGS[found[0]], format)] * bool(format)
    template = "\t".join(parts + [f"{label.replace('%', '%%')}: %g" for label in labels])
    values = [call[name] for name in names]
    if call.setting("output"):
        printf(f"{template}\n", *values)
    return {"text": lambda: strings.sprintf.value(ir.text(template), *values) if values else ir.text(template % ())}
