"""Each SOP as a function of its inputs and its parms: `sop.xform(sop.grid(rows=50), t=(0, 1, 0))`."""

from typing import Any

from vopgen.errors import Error
from vopgen.python.calls import function_of
from vopgen.python.catalogue import callable_types
from vopgen.tracing.declaration import sop_types, unknown_sop
from vopgen.tracing.reference import sections


class _Unknown(Error, AttributeError):
    pass


def __getattr__(name: str) -> Any:
    if not (declared := callable_types().get(name)):
        is_known = name in sop_types()
        raise _Unknown(f"{name} has a meaning only in a graph" if is_known else unknown_sop(name, __dir__()))
    function = globals()[name] = function_of(name, declared)
    listed = [f"{heading}:\n    " + "\n    ".join(items) for heading, items in sections(declared).items()]
    function.__doc__ = "\n\n".join([declared.summary, *listed])
    return function


def __dir__() -> list[str]:
    return [name for name in callable_types() if name.isidentifier()]
