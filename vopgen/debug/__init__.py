"""Looking into a run, and comparing runs. docs/debugging.md is the manual."""

from vopgen.debug.comparing import Report, assert_parity, parity

__all__ = ["Report", "assert_parity", "parity"]
