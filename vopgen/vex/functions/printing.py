"""Messages."""

from functools import partial

from vopgen.library.printing import printf
from vopgen.vex.signatures import pure

pure("void printf(string format, ...)", "Prints once the step ends, in order of element.", printf)
pure(
    "void warning(string format, ...)",
    "Warns on standard error; each different message once a step.",
    partial(printf, channel="warning"),
)
pure(
    "void error(string format, ...)",
    "Stops the run once the step ends, with the first element's message.",
    partial(printf, channel="error"),
)
