"""The places where kernels run, and the buffers that hold their data."""

from collections.abc import Callable

from vopgen.errors import Error
from vopgen.targets.base import Target
from vopgen.targets.buffer import Buffer
from vopgen.targets.cpu import CpuTarget, DebugTarget
from vopgen.targets.cuda import CudaTarget
from vopgen.targets.emulate import EmulatedTarget

__all__ = ["TARGETS", "Buffer", "Target", "open_target"]

TARGETS: dict[str, Callable[[], Target]] = {
    "cpu": CpuTarget,
    "debug": DebugTarget,
    "emulate": EmulatedTarget,
    "cuda": CudaTarget,
}


def open_target(name: str | Target) -> Target:
    """A target by name. One that this machine lacks raises `Error`, saying why; `auto` then takes the CPU."""
    if isinstance(name, Target):
        return name
    if name == "auto":
        try:
            return CudaTarget()
        except Error:
            return CpuTarget()
    if name not in TARGETS:
        raise Error(f"unknown target {str(name)!r}; expected one of {', '.join(['auto', *TARGETS])}")
    return TARGETS[name]()
